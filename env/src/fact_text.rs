//! Facts, and formulas of them, as people type them.

use anyhow::{Result, bail, ensure};
use valuespace_vfs::{Formula, Lexicon};

use crate::facts::{Fact, Predicate};
use crate::item::{Item, PALETTE};
use crate::words::look_up;

const COUNTER_WORDS: [&str; 4] = ["table", "counter", "desk", "floor"];

impl Fact {
    /// Reads facts such as `on(red, blue)`, separated by commas, semicolons or line ends. Letter
    /// case and spaces do not matter.
    pub fn parse_list(text: &str, names: &[String]) -> Result<Vec<Self>> {
        Cast { blocks: names, props: &[], most_blocks: 0 }.facts(text)
    }
}

/// What is on the table: the blocks that facts can name, and objects that they cannot.
#[derive(Clone, Copy)]
pub(crate) struct Cast<'a> {
    pub blocks: &'a [String],
    pub props: &'a [Item],
    /// How many blocks the task could be given, or 0 if there is no task.
    pub most_blocks: usize,
}

impl Cast<'_> {
    pub fn formula(self, text: &str) -> Result<Formula<Fact>> {
        Formula::parse(&text.to_lowercase(), &self)
    }

    /// For a text that must say just what holds.
    pub fn facts(self, text: &str) -> Result<Vec<Fact>> {
        let formula = self.formula(text)?;
        ensure!(
            formula.is_plain(),
            "`{:.80}` is not a list of facts: `or`, `not` and `any` are only for goals",
            text.trim()
        );
        Ok(formula.literals().map(|(&fact, _)| fact).collect())
    }

    /// The fact that puts a block at `place`, if that is a part of the table.
    fn furniture_fact(self, place: &str) -> Option<Predicate> {
        let counter = COUNTER_WORDS.contains(&place).then_some(Predicate::OnCounter);
        let fact = counter.or((place == "drawer").then_some(Predicate::InDrawer));
        fact.filter(|_| self.blocks.iter().all(|name| name != place))
    }

    fn block(self, word: &str) -> Result<usize> {
        if let Some(block) = self.blocks.iter().position(|name| name == word) {
            return Ok(block);
        }
        ensure!(
            self.props.iter().all(|prop| prop.name != word),
            "`{word:.40}` is one of the scenario's `objects`, which are only distractors: \
             list it under `blocks` for skills to act on it"
        );
        ensure!(
            self.furniture_fact(word).is_none(),
            "`{word}` is not a block: only `on_counter(a)` and `in_drawer(a)` put a block there"
        );
        let names = self.blocks.join(", ");
        match PALETTE[..self.most_blocks].iter().position(|&(colour, _)| colour == word) {
            Some(index) => bail!(
                "unknown block {word:?}: this scene has {names}; a task needs {} blocks (--blocks) to have it",
                index + 1
            ),
            _ => look_up("block", word, self.blocks),
        }
    }
}

impl Lexicon for Cast<'_> {
    type Atom = Fact;

    fn atom(&self, name: &str, words: &[&str]) -> Result<Fact> {
        let text = || format!("{name}({})", words.join(", "));
        if let ("on" | "in" | "inside", &[block, place]) = (name, words)
            && let Some(meant) = self.furniture_fact(place)
        {
            bail!("`{place}` is not a block: write `{}({block:.40})`", meant.name());
        }
        if let ("in" | "inside", &[block, _]) = (name, words) {
            bail!(
                "`{:.80}` is no fact: only the drawer holds blocks, as in `in_drawer({block:.40})`",
                text()
            );
        }
        let predicate = predicate(name, words)?;
        let blocks = words.iter().map(|word| self.block(word)).collect::<Result<Vec<_>>>()?;
        ensure!(
            blocks.len() < 2 || blocks[0] != blocks[1],
            "`{:.80}` names the same block twice",
            text()
        );
        Ok(predicate.of(&blocks))
    }

    fn candidates(&self, name: &str, words: &[Option<&str>], _: usize) -> Result<Vec<String>> {
        // With too few blocks to go round, `atom` would never see a mistake here.
        predicate(name, &Vec::from_iter(words.iter().map(|word| word.unwrap_or("_"))))?;
        Ok(self.blocks.to_vec())
    }

    fn has_object(&self, name: &str) -> bool {
        self.blocks.iter().chain(self.props.iter().map(|prop| &prop.name)).any(|it| it == name)
    }
}

/// The predicate with this name, if it takes as many arguments as there are `words`.
fn predicate(name: &str, words: &[&str]) -> Result<Predicate> {
    let predicate = Predicate::ALL[look_up("fact", name, &Predicate::ALL.map(Predicate::name))?];
    let (arity, count) = (predicate.arity(), words.len());
    let text = || if count == 0 { name.into() } else { format!("{name}({})", words.join(", ")) };
    ensure!(count == arity, "`{name}` takes {arity} block(s), but `{:.80}` has {count}", text());
    Ok(predicate)
}
