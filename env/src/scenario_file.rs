//! Reads scenarios from TOML. Every error gives its line.

use std::ops::{Range, RangeInclusive};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rand::SeedableRng;
use rapier3d::glamx::{Vec2, Vec3};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use valuespace_gym::Rng;
use valuespace_vfs::Formula;

use crate::appearance::Colour;
use crate::condition::Condition;
use crate::consistency::{reconcile, reconcile_goal};
use crate::fact_text::Cast;
use crate::facts::{Fact, Predicate};
use crate::geometry::{CROWD_REASON, MAX_BLOCKS, MAX_DISTRACTORS, REACH};
use crate::item::{Item, PALETTE};
use crate::pixels::Observe;
use crate::placement::{Spread, arrange, first_misplaced};
use crate::scenario::{Scenario, TABLE_COLOUR};
use crate::scene::Shape;
use crate::words::look_up;

const VERSION: f32 = 1.0;
const KEYS: [&str; 7] =
    ["version", "blocks", "distractors", "objects", "table_colour", "start", "goal"];
const ITEM_KEYS: [&str; 8] =
    ["name", "shape", "size", "mass", "friction", "colour", "position", "yaw"];
const SHAPES: [(&str, Shape); 3] =
    [("box", Shape::Box), ("cylinder", Shape::Cylinder), ("ball", Shape::Ball)];
const GREY: Colour = [0.5; 3];
const MAX_NAME: usize = 24;

/// What an object may be like, and why.
struct Limits {
    size: (RangeInclusive<f32>, &'static str),
    mass: (RangeInclusive<f32>, &'static str),
}

const BLOCK_LIMITS: Limits = Limits {
    size: (0.02..=0.05, "a block must fit between the fingers and below the drawer's rim"),
    mass: (0.05..=0.5, "a block must be light enough to hold, and heavy enough to simulate"),
};
const OBJECT_LIMITS: Limits = Limits {
    size: (0.015..=0.2, "an object must fit the work area, and be large enough to simulate"),
    mass: (0.05..=20.0, "contacts between more unequal masses are unstable"),
};

type Value<'a> = Spanned<DeValue<'a>>;

impl Scenario {
    /// Reads the text of a scenario file. `file` names it in errors.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let reader = Reader { text, file };
        let table = DeTable::parse(text).map_err(|error| {
            reader.locate(error.span().unwrap_or_default(), anyhow!("{}", error.message()))
        })?;
        reader.scenario(table.get_ref())
    }
}

struct Reader<'a> {
    text: &'a str,
    file: &'a str,
}

impl Reader<'_> {
    fn locate(&self, span: Range<usize>, error: anyhow::Error) -> anyhow::Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        error.context(format!("{}, line {line}", self.file))
    }

    /// Reads one value, and gives any error its line.
    fn at<T>(&self, value: &Value, read: impl FnOnce(&DeValue) -> Result<T>) -> Result<T> {
        read(value.get_ref()).map_err(|error| self.locate(value.span(), error))
    }

    fn optional<T>(
        &self,
        value: Option<&Value>,
        read: impl FnOnce(&DeValue) -> Result<T>,
    ) -> Result<Option<T>> {
        value.map(|value| self.at(value, read)).transpose()
    }

    /// The value of each of `keys`. Letter case and the spelling "color" do not matter.
    fn fields<'v, 'i, const N: usize>(
        &self,
        table: &'v DeTable<'i>,
        keys: [&str; N],
    ) -> Result<[Option<&'v Value<'i>>; N]> {
        let mut fields = [None; N];
        for (key, value) in table {
            let word = key.get_ref().to_lowercase().replace("color", "colour");
            let index =
                look_up("key", &word, &keys).map_err(|error| self.locate(key.span(), error))?;
            if fields[index].replace(value).is_some() {
                return Err(self.locate(key.span(), anyhow!("`{word}` is given twice")));
            }
        }
        Ok(fields)
    }

    /// One text alone counts as a list of it. `reason` says why there is a limit.
    fn list<'v, 'i>(
        &self,
        value: Option<&'v Value<'i>>,
        (limit, reason): (usize, &str),
    ) -> Result<&'v [Value<'i>]> {
        let Some(value) = value else { return Ok(&[]) };
        match value.get_ref() {
            DeValue::String(_) => Ok(std::slice::from_ref(value)),
            DeValue::Array(list) if list.len() <= limit => Ok(&list[..]),
            DeValue::Array(list) => Err(anyhow!(
                "this list takes at most {limit} entries, not {}, because {reason}",
                list.len()
            )),
            other => Err(anyhow!("expected a list in square brackets, got a {}", other.type_str())),
        }
        .map_err(|error| self.locate(value.span(), error))
    }

    fn scenario(&self, table: &DeTable) -> Result<Scenario> {
        let [version, blocks, distractors, objects, table_colour, start, goal] =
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
        let props = items.split_off(block_count);
        let names: Vec<String> = items.iter().map(|item| item.name.clone()).collect();
        let cast = Cast { blocks: &names, props: &props, most_blocks: 0 };
        let scenario = Scenario {
            distractors: self
                .optional(distractors, |value| distractor_count(value, props.len()))?
                .unwrap_or(0),
            table_colour: self.optional(table_colour, colour)?.unwrap_or(TABLE_COLOUR),
            observe: Observe::State,
            shifts: Vec::new(),
            task: None,
            start: self.start(start, cast, &items)?,
            goal: self.goal(goal, cast)?,
            blocks: items,
            props,
        };
        ensure!(
            !scenario.goal.is_empty(),
            "{}: give a goal, as in `goal = [\"drawer_open\"]`",
            self.file
        );
        if let Some(index) = first_misplaced(&scenario) {
            let error = anyhow!(
                "it overlaps the drawer, the cabinet or an earlier object: change its `position`"
            );
            return Err(self.locate(entries[index].span(), error));
        }
        let rng = &mut Rng::seed_from_u64(0);
        self.optional(start.or(objects).or(blocks), |_| {
            arrange(&scenario, &scenario.start, Spread::ROOMY, rng)
        })?;
        self.optional(goal, |_| scenario.draw(rng))?;
        Ok(scenario)
    }

    fn start(&self, list: Option<&Value>, cast: Cast, blocks: &[Item]) -> Result<Vec<Fact>> {
        let read = |text: &str| {
            let facts = cast.facts(text)?;
            facts.iter().try_for_each(|&fact| check_pin(fact, blocks)).map(|()| facts)
        };
        let facts = self.fact_texts(list, read)?.concat();
        Ok(self.optional(list, |_| reconcile(&facts, cast.blocks))?.unwrap_or_default())
    }

    fn goal(&self, list: Option<&Value>, cast: Cast) -> Result<Vec<Condition>> {
        let goal = Formula::all(self.fact_texts(list, |text| cast.formula(text))?);
        Ok(self.optional(list, |_| reconcile_goal(&goal, cast.blocks))?.unwrap_or_default())
    }

    fn fact_texts<T>(
        &self,
        list: Option<&Value>,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<Vec<T>> {
        let texts = self.list(list, (MAX_BLOCKS * MAX_BLOCKS, "no more facts can hold at once"))?;
        texts.iter().map(|value| self.at(value, |value| read(word(value)?))).collect()
    }

    /// A colour's name alone, or a table of [`ITEM_KEYS`].
    fn item(&self, value: &Value, is_block: bool) -> Result<Item> {
        let Some(table) = value.get_ref().as_table() else {
            return self.at(value, |value| {
                let name = name(value)?;
                let hint = || format!("for a name that is no colour, write {{ name = {name:?} }}");
                Ok(Item::block(&name, colour(value).map_err(|it| anyhow!("{it}; {}", hint()))?))
            });
        };
        let [item_name, shape, size, mass, friction, item_colour, position, yaw] =
            self.fields(table, ITEM_KEYS)?;
        let limits = if is_block { BLOCK_LIMITS } else { OBJECT_LIMITS };
        // Only a block's name has to fit inside a fact.
        let read_name = |value: &DeValue| {
            if is_block { name(value) } else { Ok(word(value)?.trim().to_lowercase()) }
        };
        let label = self.optional(item_name, read_name)?.unwrap_or_default();
        let named_colour =
            PALETTE.iter().find(|(known, _)| *known == label).map_or(GREY, |&(_, colour)| colour);
        let mut item =
            Item::block(&label, self.optional(item_colour, colour)?.unwrap_or(named_colour));
        let object = &mut item.object;
        let read_shape = |value: &DeValue| {
            Ok(SHAPES[look_up("shape", word(value)?, &SHAPES.map(|(name, _)| name))?].1)
        };
        object.shape = self.optional(shape, read_shape)?.unwrap_or(object.shape);
        object.size = self
            .optional(size, |value| dimensions(value, object.shape, limits.size))?
            .unwrap_or(object.size);
        object.mass = self
            .optional(mass, |value| {
                let (range, reason) = limits.mass;
                number(value, range)
                    .with_context(|| format!("`mass` is in kilograms, and {reason}"))
            })?
            .unwrap_or(object.mass);
        object.friction = self
            .optional(friction, |value| {
                number(value, 0.1..=2.0).context("`friction` is a coefficient, from ice to rubber")
            })?
            .unwrap_or(object.friction);
        item.position =
            self.optional(position, |value| spot(value).context("`position` is [x, y] in metres"))?;
        item.yaw = self.optional(yaw, |value| {
            number(value, -360.0..=360.0).map(f32::to_radians).context("`yaw` is in degrees")
        })?;
        Ok(item)
    }
}

fn word<'a>(value: &'a DeValue) -> Result<&'a str> {
    value.as_str().with_context(|| format!("expected text in quotes, got a {}", value.type_str()))
}

fn name(value: &DeValue) -> Result<String> {
    let name = word(value)?.trim().to_lowercase();
    let is_plain = (1..=MAX_NAME).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    ensure!(
        is_plain,
        "each block's name is in quotes of its own, and has 1 to {MAX_NAME} letters, digits, `_` or `-`"
    );
    Ok(name)
}

fn number(value: &DeValue, range: RangeInclusive<f32>) -> Result<f32> {
    let number = match value {
        DeValue::Integer(integer) => i64::from_str_radix(integer.as_str(), integer.radix())? as f32,
        DeValue::Float(float) => float.as_str().parse()?,
        _ => bail!("expected a number, got a {}", value.type_str()),
    };
    ensure!(
        range.contains(&number),
        "expected a number from {} to {}, got {number}",
        range.start(),
        range.end()
    );
    Ok(number)
}

fn numbers<const N: usize>(value: &DeValue, range: RangeInclusive<f32>) -> Result<[f32; N]> {
    let list = value
        .as_array()
        .filter(|list| list.len() == N)
        .with_context(|| format!("expected a list of {N} numbers"))?;
    let numbers = list
        .iter()
        .map(|value| number(value.get_ref(), range.clone()))
        .collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| numbers[index]))
}

fn spot(value: &DeValue) -> Result<Vec2> {
    let spot = Vec2::from_array(numbers(value, -10.0..=10.0)?);
    ensure!(
        REACH.depth(spot) >= 0.0,
        "it must be within reach, from {} to {}",
        REACH.min.truncate(),
        REACH.max.truncate()
    );
    Ok(spot)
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

fn dimensions(
    value: &DeValue,
    shape: Shape,
    (range, reason): (RangeInclusive<f32>, &str),
) -> Result<Vec3> {
    let size = if value.is_array() {
        numbers(value, range).map(Vec3::from_array)
    } else {
        number(value, range).map(Vec3::splat)
    };
    let size = size.with_context(|| {
        format!("`size` is one length or [width, depth, height] in metres, and {reason}")
    })?;
    ensure!(
        shape == Shape::Box || size.x == size.y,
        "a round shape's width and depth must be equal"
    );
    ensure!(shape != Shape::Ball || size.x == size.z, "a ball's three sizes must be equal");
    Ok(size)
}

fn colour(value: &DeValue) -> Result<Colour> {
    let text = word(value)?.trim();
    let Some(digits) = text.strip_prefix('#') else {
        return Ok(PALETTE[look_up("colour", text, &PALETTE.map(|(name, _)| name))?].1);
    };
    ensure!(
        digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
        "expected a colour such as \"#20a0c0\""
    );
    let [_, channels @ ..] = u32::from_str_radix(digits, 16)?.to_be_bytes();
    Ok(channels.map(|channel| f32::from(channel) / 255.0))
}

fn check_newcomer(item: &Item, earlier: &[Item], is_block: bool) -> Result<()> {
    ensure!(!is_block || !item.name.is_empty(), "a block needs a `name`");
    ensure!(
        !is_block || earlier.iter().all(|other| other.name != item.name),
        "there are two blocks named `{}`",
        item.name
    );
    Ok(())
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
