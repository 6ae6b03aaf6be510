//! Facts, and formulas of them, as people type them.

use anyhow::{Result, bail, ensure};
use valuespace_vfs::{Formula, Lexicon};

use crate::cast::Cast;
use crate::facts::{Fact, Predicate, Type};
use crate::item::{Item, PALETTE};
use crate::words::look_up;

const COUNTER_WORDS: [&str; 4] = ["table", "counter", "desk", "floor"];
/// These leave out their drawer, which serves where there is only one.
const SHORT_FORMS: [Predicate; 3] =
    [Predicate::DrawerOpen, Predicate::DrawerClosed, Predicate::InDrawer];

impl Fact {
    /// Reads facts such as `on(red, blue)`, separated by commas, semicolons or line ends. Letter
    /// case and spaces do not matter.
    pub fn parse_list(text: &str, cast: &Cast) -> Result<Vec<Self>> {
        FactReader { cast, props: &[], most_blocks: 0 }.facts(text)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FactReader<'a> {
    pub cast: &'a Cast,
    /// The objects that facts cannot name.
    pub props: &'a [Item],
    /// How many blocks the task could be given, or 0 if there is no task.
    pub most_blocks: usize,
}

/// One way to write a predicate: a word, and the types of the arguments that follow it.
type Form<'a> = (&'a str, Predicate, &'a [Type]);

impl<'a> FactReader<'a> {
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

    /// The forms that begin with `name`, if they take as many arguments as there are `words`.
    fn forms(self, name: &str, words: &[&str]) -> Result<Vec<Form<'a>>> {
        let drawers = self.cast.members(Type::Drawer).len();
        let short = SHORT_FORMS.map(|it| (it.name(), it, &it.types()[..it.arity()]));
        if let Some((_, meant, _)) = short.iter().find(|it| it.0 == name && drawers != 1) {
            let example = if meant.arity() == 0 { "DRAWER" } else { "BLOCK, DRAWER" };
            bail!(
                "`{name}` needs exactly one drawer, but there are {drawers}: write `{}({example})`",
                meant.word()
            );
        }
        let own = (self.cast.outcomes.iter().zip(0..))
            .map(|(outcome, index)| (outcome.name(), Predicate::Own(index), outcome.types()));
        let named = Predicate::BUILT_IN.into_iter().filter(|&it| it != Predicate::LockedBy);
        let all = (short.into_iter().filter(|_| drawers == 1))
            .chain(named.map(|it| (it.word(), it, it.types())))
            .chain(own);
        let mut all = Vec::from_iter(all);
        let mut known: Vec<&str> = Vec::new();
        for (word, ..) in &all {
            known.extend((!known.contains(word)).then_some(word));
        }
        let name = known[look_up("fact", name, &known)?];
        all.retain(|form| form.0 == name);
        let (types, count) = (all[0].2, words.len());
        if count != types.len() {
            let text =
                if count == 0 { name.into() } else { format!("{name}({})", words.join(", ")) };
            let noun = if types.iter().all(|&it| it == Type::Block) { "block" } else { "argument" };
            let is_shorter = |it: &&Form| drawers == 1 && it.1 == all[0].1 && it.2.len() == count;
            let hint = short
                .iter()
                .find(is_shorter)
                .map_or(String::new(), |it| format!(": write `{}`", it.0));
            bail!("`{name}` takes {} {noun}(s), but `{text:.80}` has {count}{hint}", types.len());
        }
        Ok(all)
    }

    /// The things that can stand at `position` of any of `forms`.
    fn things(self, forms: &[Form], position: usize) -> Vec<(Type, usize)> {
        let mut types = Vec::from_iter(forms.iter().map(|form| form.2[position]));
        types.dedup();
        let members = |of| self.cast.members(of).into_iter().map(move |index| (of, index));
        types.into_iter().flat_map(members).collect()
    }

    fn piece(self, word: &str, forms: &[Form], position: usize) -> Result<(Type, usize)> {
        let things = self.things(forms, position);
        let names = Vec::from_iter(things.iter().map(|&(of, index)| self.cast.name(of, index)));
        let kinds = Vec::from_iter(forms.iter().map(|form| form.2[position].name())).join(" or ");
        ensure!(!names.is_empty(), "`{}` takes a {kinds}, and this scene has none", forms[0].0);
        ensure!(
            names.contains(&word) || !self.has_object(word),
            "`{}` takes a {kinds} there, which `{word}` is not (valid here: {})",
            forms[0].0,
            names.join(", ")
        );
        Ok(things[look_up(&kinds, word, &names)?])
    }

    fn block(self, word: &str) -> Result<usize> {
        let blocks = &self.cast.blocks;
        if let Some(block) = blocks.iter().position(|name| name == word) {
            return Ok(block);
        }
        ensure!(
            self.props.iter().all(|prop| prop.name != word),
            "`{word:.40}` is one of the scenario's `objects`, which are only distractors: \
             list it under `blocks` for skills to act on it"
        );
        ensure!(
            !COUNTER_WORDS.contains(&word) && !self.has_object(word),
            "`{word}` is not a block: only `on_counter(a)` and `in(a, c)` put a block there"
        );
        let names = blocks.join(", ");
        match PALETTE[..self.most_blocks].iter().position(|&(colour, _)| colour == word) {
            Some(index) => bail!(
                "unknown block {word:?}: this scene has {names}; a task needs {} blocks (--blocks) to have it",
                index + 1
            ),
            _ => look_up("block", word, blocks),
        }
    }
}

impl Lexicon for FactReader<'_> {
    type Atom = Fact;

    fn atom(&self, name: &str, words: &[&str]) -> Result<Fact> {
        if let ("on" | "in", &[block, place]) = (name, words) {
            ensure!(
                !COUNTER_WORDS.contains(&place) || self.has_object(place),
                "`{place}` is not a block: write `on_counter({block:.40})`"
            );
            ensure!(
                name == "in" || self.cast.pieces.iter().all(|it| it != place),
                "`{place}` is not a block: write `in({block:.40}, {place})`"
            );
        }
        let (mut forms, mut arguments) = (self.forms(name, words)?, Vec::new());
        for (position, word) in words.iter().enumerate() {
            let (of, index) = match forms[0].2[position] {
                Type::Block => (Type::Block, self.block(word)?),
                _ => self.piece(word, &forms, position)?,
            };
            forms.retain(|form| form.2[position] == of);
            arguments.push(index);
        }
        let (_, predicate, types) = forms[0];
        ensure!(
            words.len() < 2 || words[0] != words[1],
            "`{name}({:.80})` names the same {} twice",
            words.join(", "),
            types[0].name()
        );
        if types.len() < predicate.types().len() {
            arguments.extend(self.cast.members(Type::Drawer));
        }
        Ok(predicate.about(&arguments))
    }

    fn candidates(
        &self,
        name: &str,
        words: &[Option<&str>],
        position: usize,
    ) -> Result<Vec<String>> {
        // With too few things to go round, `atom` would never see a mistake here.
        let forms =
            self.forms(name, &Vec::from_iter(words.iter().map(|word| word.unwrap_or("_"))))?;
        let things = self.things(&forms, position).into_iter();
        Ok(things.map(|(of, index)| self.cast.name(of, index).into()).collect())
    }

    fn has_object(&self, name: &str) -> bool {
        let props = self.props.iter().map(|prop| &prop.name);
        self.cast.blocks.iter().chain(&self.cast.pieces).chain(props).any(|it| it == name)
    }
}
