//! Propositional formulas over any kind of atom. Goals are made of these.

mod parser;

use std::fmt;
use std::ops::Not;

use anyhow::Result;

pub use self::parser::Lexicon;

/// A formula in negation normal form: `not` stands only before atoms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula<T> {
    /// An atom, and whether it is to be true.
    Literal(T, bool),
    /// True if it has no parts.
    And(Vec<Self>),
    /// False if it has no parts.
    Or(Vec<Self>),
}

impl<T> Formula<T> {
    pub fn atom(atom: T) -> Self {
        Self::Literal(atom, true)
    }

    /// The conjunction of `parts`, with needless brackets taken away.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, true)
    }

    /// The disjunction of `parts`, with needless brackets taken away.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, false)
    }

    fn joined(parts: impl IntoIterator<Item = Self>, is_and: bool) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match (part, is_and) {
                (Self::And(inner), true) | (Self::Or(inner), false) => flat.extend(inner),
                (Self::And(inner), false) if inner.is_empty() => return Self::And(inner),
                (Self::Or(inner), true) if inner.is_empty() => return Self::Or(inner),
                (part, _) => flat.push(part),
            }
        }
        match flat.len() {
            1 => flat.remove(0),
            _ if is_and => Self::And(flat),
            _ => Self::Or(flat),
        }
    }

    /// What must all hold: the parts of a conjunction, or else the formula itself.
    pub fn conjuncts(&self) -> &[Self] {
        match self {
            Self::And(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// Every atom from left to right, and whether it stands without `not`.
    pub fn literals(&self) -> impl Iterator<Item = (&T, bool)> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Self::Literal(atom, sign) => return Some((atom, *sign)),
                    Self::And(parts) | Self::Or(parts) => pending.extend(parts.iter().rev()),
                }
            }
        })
    }

    /// Whether it is a list of atoms, with no `or` and no `not`.
    pub fn is_plain(&self) -> bool {
        self.conjuncts().iter().all(|part| matches!(part, Self::Literal(_, true)))
    }

    pub fn holds(&self, is_true: impl Fn(&T) -> bool) -> bool {
        self.cost(&|atom, sign| usize::from(is_true(atom) != sign)) == 0
    }

    /// The cost of the cheapest way to make it true, given each literal's: a sum over `and`, the
    /// least over `or`. It is `usize::MAX` if there is no way.
    pub fn cost(&self, of_literal: &impl Fn(&T, bool) -> usize) -> usize {
        let cost = |part: &Self| part.cost(of_literal);
        match self {
            Self::Literal(atom, sign) => of_literal(atom, *sign),
            Self::And(parts) => parts.iter().map(cost).fold(0, usize::saturating_add),
            Self::Or(parts) => parts.iter().map(cost).min().unwrap_or(usize::MAX),
        }
    }

    /// The literals of that cheapest way.
    pub fn cheapest(&self, of_literal: &impl Fn(&T, bool) -> usize) -> Vec<(&T, bool)> {
        match self {
            Self::Literal(atom, sign) => vec![(atom, *sign)],
            Self::And(parts) => parts.iter().flat_map(|part| part.cheapest(of_literal)).collect(),
            Self::Or(parts) => (parts.iter().min_by_key(|part| part.cost(of_literal)))
                .map_or(Vec::new(), |part| part.cheapest(of_literal)),
        }
    }

    /// The literals of the alternative in which the fewest are wrong.
    pub fn nearest(&self, is_true: impl Fn(&T) -> bool) -> Vec<(&T, bool)> {
        self.cheapest(&|atom, sign| usize::from(is_true(atom) != sign))
    }

    /// With a formula in place of each atom.
    pub fn substitute<U>(
        &self,
        replacement: &mut impl FnMut(&T) -> Result<Formula<U>>,
    ) -> Result<Formula<U>> {
        let mut each = |parts: &[Self]| -> Result<Vec<_>> {
            parts.iter().map(|part| part.substitute(replacement)).collect()
        };
        Ok(match self {
            Self::And(parts) => Formula::all(each(parts)?),
            Self::Or(parts) => Formula::any(each(parts)?),
            Self::Literal(atom, true) => replacement(atom)?,
            Self::Literal(atom, false) => !replacement(atom)?,
        })
    }

    /// With another atom in place of each.
    pub fn map<U>(&self, change: impl Fn(&T) -> U) -> Formula<U> {
        self.map_literals(&|atom, sign| Formula::Literal(change(atom), sign))
    }

    /// With a formula in place of each literal, `not` and all.
    pub fn map_literals<U>(&self, change: &impl Fn(&T, bool) -> Formula<U>) -> Formula<U> {
        match self {
            Self::Literal(atom, sign) => change(atom, *sign),
            Self::And(parts) => Formula::all(parts.iter().map(|part| part.map_literals(change))),
            Self::Or(parts) => Formula::any(parts.iter().map(|part| part.map_literals(change))),
        }
    }

    /// Like [`map`](Self::map), for a change that may fail.
    pub fn try_map<U>(&self, mut change: impl FnMut(&T) -> Result<U>) -> Result<Formula<U>> {
        self.substitute(&mut |atom| change(atom).map(Formula::atom))
    }

    /// The text that [`parse`](Self::parse) reads, such as `a, b or (c and not d)`.
    pub fn named<D: fmt::Display>(&self, name: impl Fn(&T) -> D) -> String {
        let parts = self.conjuncts().iter().map(|part| part.text(&name));
        Vec::from_iter(parts).join(", ")
    }

    fn text<D: fmt::Display>(&self, name: &impl Fn(&T) -> D) -> String {
        let bracketed = |part: &Self| match part {
            Self::Literal(..) => part.text(name),
            _ => format!("({})", part.text(name)),
        };
        match self {
            Self::Literal(atom, true) => name(atom).to_string(),
            Self::Literal(atom, false) => format!("not {}", name(atom)),
            Self::And(parts) => Vec::from_iter(parts.iter().map(bracketed)).join(" and "),
            Self::Or(parts) => Vec::from_iter(parts.iter().map(bracketed)).join(" or "),
        }
    }
}

impl<T> Not for Formula<T> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Literal(atom, sign) => Self::Literal(atom, !sign),
            Self::And(parts) => Self::Or(parts.into_iter().map(Self::not).collect()),
            Self::Or(parts) => Self::And(parts.into_iter().map(Self::not).collect()),
        }
    }
}

/// The conjunction of some atoms.
impl<T> FromIterator<T> for Formula<T> {
    fn from_iter<I: IntoIterator<Item = T>>(atoms: I) -> Self {
        Self::all(atoms.into_iter().map(Self::atom))
    }
}
