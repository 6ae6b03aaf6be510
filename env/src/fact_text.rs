//! Facts as people type them.

use anyhow::{Context, Result, bail, ensure};
use valuespace_gym::split_calls;

use crate::facts::{Fact, Predicate};
use crate::scenario::{Item, PALETTE};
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
    pub fn facts(self, text: &str) -> Result<Vec<Fact>> {
        split_calls(text).map(|part| self.fact(&part.to_lowercase())).collect()
    }

    fn fact(self, text: &str) -> Result<Fact> {
        let (head, inside) = match text.split_once('(') {
            Some((head, rest)) => (
                head,
                rest.strip_suffix(')').filter(|it| !it.contains(')')).with_context(|| {
                    format!("`{text:.80}` should end with `)`; separate facts with commas")
                })?,
            ),
            None => (text, ""),
        };
        let words = Vec::from_iter(inside.split(',').map(str::trim).filter(|it| !it.is_empty()));
        if let ("on" | "in" | "inside", &[block, place]) = (head.trim(), &words[..])
            && let Some(meant) = self.furniture_fact(place)
        {
            bail!("`{place}` is not a block: write `{}({block:.40})`", meant.name());
        }
        ensure!(
            !matches!((head.trim(), words.len()), ("in" | "inside", 2)),
            "`{text:.80}` is no fact: only the drawer holds blocks, as in `in_drawer({:.40})`",
            words.first().unwrap_or(&"")
        );
        let predicate =
            Predicate::ALL[look_up("fact", head, &Predicate::ALL.map(Predicate::name))?];
        let (name, arity) = (predicate.name(), predicate.arity());
        ensure!(
            words.len() == arity,
            "`{name}` takes {arity} block(s), but `{text:.80}` has {}",
            words.len()
        );
        let blocks = words.iter().map(|word| self.block(word)).collect::<Result<Vec<_>>>()?;
        ensure!(arity < 2 || blocks[0] != blocks[1], "`{text:.80}` names the same block twice");
        Ok(predicate.of(&blocks))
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
