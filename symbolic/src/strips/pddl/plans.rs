//! Plans in the forms that planners print.

use anyhow::{Context, Result, ensure};

use super::names::means;
use super::{Operator, Pddl, list};

/// In all that FF prints, a plan follows one of the openings and ends at one of the closings.
const FF_OPENINGS: [&str; 2] = ["found legal plan as follows", "the empty plan solves it"];
const FF_FAILURES: [&str; 2] = ["no plan will solve it", "problem proven unsolvable"];
const FF_CLOSINGS: [&str; 2] = ["plan cost", "time spent"];

impl Pddl {
    /// One line of a plan.
    pub(crate) fn line(&self, used: &Operator, objects: &[usize]) -> String {
        let action = self.actions.iter().find(|action| {
            let (operator, _) = &self.operators[action.operator];
            (operator.rule, operator.outcome) == (used.rule, used.outcome)
                && action.pins.iter().all(|&(variable, object)| objects[variable] == object)
        });
        list(&action.expect("the plan is for this domain").name, &self.named(objects)) + "\n"
    }

    /// The skills of a plan with one action on each line, as `(pick red)` or `pick(red)`.
    pub fn read_plan(&self, text: &str) -> Result<Vec<usize>> {
        let text = text.trim_start_matches('\u{feff}').to_ascii_lowercase();
        ensure!(!FF_FAILURES.iter().any(|it| text.contains(it)), "it says that there is no plan");
        let opening = text.lines().position(|line| FF_OPENINGS.iter().any(|it| line.contains(it)));
        let is_closing = |line: &str| {
            FF_CLOSINGS
                .iter()
                .any(|it| line.trim().strip_prefix(it).is_some_and(|it| it.starts_with(':')))
        };
        let lines = text.lines().enumerate().skip(opening.map_or(0, |line| line + 1));
        let actions = lines.take_while(|(_, line)| !is_closing(line));
        let actions = actions.map(|(index, line)| (index, action_in(line)));
        let read = |(index, line)| self.skill(line).with_context(|| format!("line {}", index + 1));
        actions.filter(|(_, line)| !line.is_empty()).map(read).collect()
    }

    fn skill(&self, line: &str) -> Result<usize> {
        let is_gap = |it: char| it.is_whitespace() || "(),".contains(it);
        let mut words = line.split(is_gap).filter(|word| !word.is_empty());
        let action = words.next().unwrap_or_default();
        let pinned = || self.actions.iter().find(|it| it.name == action).map(|it| it.operator);
        let operator = self.operators.iter().position(|it| means(action, &it.1)).or_else(pinned);
        let operator = operator.map(|index| &self.operators[index].0).with_context(|| {
            let names: Vec<_> = self.operators.iter().map(|it| it.1.as_str()).collect();
            format!("\"{action:.40}\" is none of the actions {}", names.join(", "))
        })?;
        let object = |word: &str| {
            let found = self.objects.iter().position(|object| means(word, object));
            found.with_context(|| {
                format!("\"{word:.40}\" is none of the objects {}", self.objects.join(", "))
            })
        };
        let objects = words.map(object).collect::<Result<Vec<_>>>()?;
        let (expected, arity) = (operator.variables, self.universe.arity(operator.schema));
        ensure!(
            objects.len() == expected,
            "`{action}` takes {expected} object(s), not {}",
            objects.len()
        );
        let mut skills = self.universe.skills.iter();
        skills
            .position(|it| it.schema == operator.schema && it.objects[..arity] == objects[..arity])
            .with_context(|| format!("`{action}` does not apply to these objects"))
    }
}

/// Without any comment, and the step number and duration of `0: (pick red) [1]`, `1. pick(red)`
/// or `step 0: pick red`.
fn action_in(line: &str) -> &str {
    let action = line.split([';', '[']).next().unwrap_or_default().trim();
    // No action's or object's name starts with a digit.
    let is_number = |text: &&str| text.trim_start().starts_with(|it: char| it.is_ascii_digit());
    let numbered = action
        .strip_prefix("step")
        .filter(|it| is_number(it) && it.starts_with(char::is_whitespace));
    let is_numbering = |it: char| it.is_ascii_digit() || it.is_whitespace() || ".:".contains(it);
    // A number alone is left, to be refused.
    Some(numbered.unwrap_or(action).trim_start_matches(is_numbering))
        .filter(|it| !it.is_empty())
        .unwrap_or(action)
}
