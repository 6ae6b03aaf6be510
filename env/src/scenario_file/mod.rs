//! Reads scenarios from TOML.

mod fixtures;
mod items;
mod values;

use anyhow::{Context, Result, anyhow, ensure};
use rand::SeedableRng;
use toml::de::{DeTable, DeValue};
use valuespace_gym::Rng;
use valuespace_vfs::Formula;

use self::items::check_newcomer;
use self::values::{Reader, Value, colour, number, word};
use crate::condition::Condition;
use crate::consistency::{reconcile, reconcile_goal};
use crate::fact_text::FactReader;
use crate::facts::{Fact, Predicate};
use crate::fixture::lay_out;
use crate::geometry::{CROWD_REASON, MAX_BLOCKS, MAX_DISTRACTORS};
use crate::item::Item;
use crate::outcome::Outcome;
use crate::pixels::Observe;
use crate::placement::{Spread, arrange, first_misplaced};
use crate::scenario::{Scenario, TABLE_COLOUR};

const VERSION: f32 = 1.0;
const KEYS: [&str; 8] =
    ["version", "blocks", "distractors", "objects", "furniture", "table_colour", "start", "goal"];

impl Scenario {
    /// Reads the text of a scenario file. `file` names it in errors.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        Self::parse_with(text, file, &[])
    }

    /// The same, where the goal may also name these `outcomes`.
    pub fn parse_with(text: &str, file: &str, outcomes: &[Outcome]) -> Result<Self> {
        let reader = Reader { text, file };
        let table = DeTable::parse(text).map_err(|error| {
            reader.locate(error.span().unwrap_or_default(), anyhow!("{}", error.message()))
        })?;
        reader.scenario(table.get_ref(), outcomes)
    }
}

impl Reader<'_> {
    fn scenario(&self, table: &DeTable, outcomes: &[Outcome]) -> Result<Scenario> {
        let [version, blocks, distractors, objects, furniture, table_colour, start, goal] =
            self.fields(table, KEYS)?;
        self.optional(version, |value| {
            number(value, VERSION..=VERSION).context("this program reads scenario version 1")
        })?;
        let listed = self.list(blocks, (MAX_BLOCKS, CROWD_REASON))?;
        let (mut items, block_count) = (Vec::new(), listed.len());
        ensure!(
            block_count > 0,
            "{}: name at least one block, as in `blocks = [\"red\"]`",
            self.file
        );
        let entries: Vec<_> =
            listed.iter().chain(self.list(objects, (MAX_DISTRACTORS, CROWD_REASON))?).collect();
        for value in &entries {
            let is_block = items.len() < block_count;
            let item = self.item(value, is_block)?;
            self.at(value, |_| check_newcomer(&item, &items, is_block))?;
            items.push(item);
        }
        let names = Vec::from_iter(items.iter().map(|item| item.name.as_str()));
        let fixtures = furniture.map(|list| self.fixtures(list, &names)).transpose()?;
        if let Some(fixtures) = &fixtures {
            self.optional(furniture, |_| lay_out(fixtures, &items, &mut Rng::seed_from_u64(0)))?;
        }
        let props = items.split_off(block_count);
        let mut scenario = Scenario {
            distractors: self
                .optional(distractors, |value| distractor_count(value, props.len()))?
                .unwrap_or(0),
            table_colour: self.optional(table_colour, colour)?.unwrap_or(TABLE_COLOUR),
            observe: Observe::State,
            shifts: Vec::new(),
            task: None,
            start: Vec::new(),
            goal: Vec::new(),
            blocks: items,
            props,
            furniture: fixtures,
            outcomes: outcomes.into(),
        };
        let reader = FactReader { cast: &scenario.cast(), props: &scenario.props, most_blocks: 0 };
        (scenario.start, scenario.goal) =
            (self.start(start, reader, &scenario.blocks)?, self.goal(goal, reader)?);
        ensure!(
            !scenario.goal.is_empty(),
            "{}: give a goal, as in `goal = [\"drawer_open\"]`",
            self.file
        );
        if let Some(index) = first_misplaced(&scenario) {
            let error =
                anyhow!("it overlaps the furniture or an earlier object: change its `position`");
            return Err(self.locate(entries[index].span(), error));
        }
        let rng = &mut Rng::seed_from_u64(0);
        self.optional(start.or(objects).or(blocks), |_| {
            arrange(&scenario, &scenario.start, Spread::ROOMY, rng)
        })?;
        self.optional(goal, |_| scenario.draw(rng))?;
        Ok(scenario)
    }

    fn start(
        &self,
        list: Option<&Value>,
        reader: FactReader,
        blocks: &[Item],
    ) -> Result<Vec<Fact>> {
        let read = |text: &str| {
            let facts = reader.facts(text)?;
            ensure!(facts.iter().all(|fact| !fact.is_own()), "a start takes only built-in facts");
            facts.iter().try_for_each(|&fact| check_pin(fact, blocks)).map(|()| facts)
        };
        let facts = self.fact_texts(list, read)?.concat();
        Ok(self.optional(list, |_| reconcile(&facts, reader.cast))?.unwrap_or_default())
    }

    fn goal(&self, list: Option<&Value>, reader: FactReader) -> Result<Vec<Condition>> {
        let goal = Formula::all(self.fact_texts(list, |text| reader.formula(text))?);
        Ok(self.optional(list, |_| reconcile_goal(&goal, reader.cast))?.unwrap_or_default())
    }

    fn fact_texts<T>(
        &self,
        list: Option<&Value>,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<Vec<T>> {
        let texts = self.list(list, (MAX_BLOCKS * MAX_BLOCKS, "no more facts can hold at once"))?;
        texts.iter().map(|value| self.at(value, |value| read(word(value)?))).collect()
    }
}

fn distractor_count(value: &DeValue, objects: usize) -> Result<usize> {
    let count = number(value, 0.0..=f32::INFINITY)?;
    ensure!(
        count <= (MAX_DISTRACTORS - objects) as f32,
        "the table takes at most {MAX_DISTRACTORS} distractors, `objects` included, because {CROWD_REASON}"
    );
    ensure!(count.fract() == 0.0, "expected a whole number, got {count}");
    Ok(count as usize)
}

/// A block that starts on another, or in the hand, is where that puts it.
fn check_pin(fact: Fact, blocks: &[Item]) -> Result<()> {
    if let (Predicate::On | Predicate::Holding, Some(&block)) =
        (fact.predicate, fact.blocks().first())
    {
        ensure!(
            blocks[block].position.is_none(),
            "this fact places `{}`, so it cannot also have a `position`",
            blocks[block].name
        );
    }
    Ok(())
}
