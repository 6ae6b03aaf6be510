//! TOML's values as words, numbers and colours. Every error gives its line.

use std::ops::{Range, RangeInclusive};

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::appearance::Colour;
use crate::item::PALETTE;
use crate::words::look_up;

const MAX_NAME: usize = 24;

pub type Value<'a> = Spanned<DeValue<'a>>;

pub struct Reader<'a> {
    pub text: &'a str,
    pub file: &'a str,
}

impl Reader<'_> {
    pub fn locate(&self, span: Range<usize>, error: anyhow::Error) -> anyhow::Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        error.context(format!("{}, line {line}", self.file))
    }

    /// Reads one value, and gives any error its line.
    pub fn at<T>(&self, value: &Value, read: impl FnOnce(&DeValue) -> Result<T>) -> Result<T> {
        read(value.get_ref()).map_err(|error| self.locate(value.span(), error))
    }

    pub fn optional<T>(
        &self,
        value: Option<&Value>,
        read: impl FnOnce(&DeValue) -> Result<T>,
    ) -> Result<Option<T>> {
        value.map(|value| self.at(value, read)).transpose()
    }

    /// The value of each of `keys`. Letter case and the spelling "color" do not matter.
    pub fn fields<'v, 'i, const N: usize>(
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
    pub fn list<'v, 'i>(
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
}

pub fn word<'a>(value: &'a DeValue) -> Result<&'a str> {
    value.as_str().with_context(|| format!("expected text in quotes, got a {}", value.type_str()))
}

pub fn name(value: &DeValue) -> Result<String> {
    let name = word(value)?.trim().to_lowercase();
    let is_plain = (1..=MAX_NAME).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    ensure!(
        is_plain,
        "each name is in quotes of its own, and has 1 to {MAX_NAME} letters, digits, `_` or `-`"
    );
    Ok(name)
}

pub fn number(value: &DeValue, range: RangeInclusive<f32>) -> Result<f32> {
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

pub fn numbers<const N: usize>(value: &DeValue, range: RangeInclusive<f32>) -> Result<[f32; N]> {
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

/// Radians, from degrees.
pub fn angle(value: &DeValue) -> Result<f32> {
    number(value, -360.0..=360.0).map(f32::to_radians).context("`yaw` is in degrees")
}

pub fn colour(value: &DeValue) -> Result<Colour> {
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
