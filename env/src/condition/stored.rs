//! A goal in snapshots, checkpoints and pickles: its formulas as one flat list, in prefix order.
//!
//! A fact is stored as it is anywhere else, so the lists of facts that the first versions of those
//! formats hold are read as they stand.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use valuespace_vfs::Formula;

use super::Condition;
use crate::facts::{Fact, Predicate};

/// A predicate's number and its blocks, or a connective and how many parts follow it.
type Token = (u32, [usize; 2]);

/// Users' own predicates are numbered from here.
const OWN: u32 = 64;
const NOT: u32 = 125;
const AND: u32 = 126;
const OR: u32 = 127;
/// Deeper than any goal that can be typed. A damaged file must not overflow the stack.
const MAX_DEPTH: usize = 128;

pub fn serialize<S: Serializer>(goal: &[Condition], serializer: S) -> Result<S::Ok, S::Error> {
    let mut tokens = Vec::new();
    goal.iter().for_each(|condition| write(&condition.0, &mut tokens));
    tokens.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Condition>, D::Error> {
    let (mut tokens, mut goal) = (Vec::deserialize(deserializer)?.into_iter(), Vec::new());
    while tokens.len() > 0 {
        let formula =
            read(&mut tokens, 0).ok_or_else(|| Error::custom("its goal is no formula"))?;
        goal.extend(Condition::list(&formula));
    }
    Ok(goal)
}

fn write(formula: &Formula<Fact>, tokens: &mut Vec<Token>) {
    let (connective, parts) = match formula {
        Formula::And(parts) => (AND, parts),
        Formula::Or(parts) => (OR, parts),
        Formula::Literal(fact, sign) => {
            tokens.extend((!sign).then_some((NOT, [1, 0])));
            let code = match fact.predicate {
                Predicate::Own(index) => OWN + u32::from(index),
                built_in => Predicate::BUILT_IN.partition_point(|&it| it < built_in) as u32,
            };
            return tokens.push((code, fact.arguments));
        }
    };
    tokens.push((connective, [parts.len(), 0]));
    parts.iter().for_each(|part| write(part, tokens));
}

fn read(tokens: &mut impl Iterator<Item = Token>, depth: usize) -> Option<Formula<Fact>> {
    let (code, arguments) = tokens.next().filter(|_| depth <= MAX_DEPTH)?;
    let mut parts =
        || (0..arguments[0]).map(|_| read(tokens, depth + 1)).collect::<Option<Vec<_>>>();
    Some(match code {
        NOT => !Formula::all(parts()?),
        AND => Formula::all(parts()?),
        OR => Formula::any(parts()?),
        OWN..NOT => Formula::atom(Predicate::Own((code - OWN) as u8).about(&arguments)),
        _ => Formula::atom(Predicate::BUILT_IN.get(code as usize)?.about(&arguments)),
    })
}

#[cfg(test)]
mod tests {
    use valuespace_gym::envelope::Format;

    use super::*;

    const FORMAT: Format = Format { name: "goal", version: 1 };

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Stored(#[serde(with = "super")] Vec<Condition>);

    #[test]
    fn a_list_of_facts_reads_as_the_goal_that_asks_for_them() {
        let facts = Predicate::STANDARD.map(|predicate| predicate.of(&[3, 1])).to_vec();
        let goal = Stored(facts.iter().copied().map(Condition::from).collect());
        assert_eq!(FORMAT.open::<Stored>(&FORMAT.seal(&facts).unwrap()).unwrap(), goal);
    }

    #[test]
    fn tokens_that_make_no_formula_are_refused() {
        let fact: Token = (0, [0, 0]);
        let deep = [vec![(NOT, [1, 0]); 1_000_000], vec![fact]].concat();
        for tokens in [vec![(OR, [usize::MAX, 0]), fact], vec![(50, [0, 0])], deep] {
            assert!(FORMAT.open::<Stored>(&FORMAT.seal(&tokens).unwrap()).is_err());
        }
    }
}
