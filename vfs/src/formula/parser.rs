//! Formulas as people type them, by recursive descent. From the loosest to the tightest:
//!
//! ```text
//! list   = either { ("," | ";" | line end) either }
//! either = both { "or" both }
//! both   = unit { "and" unit }
//! unit   = "not" unit | "(" list ")" | name [ "(" argument { "," argument } ")" ]
//! ```
//!
//! An argument `all` or `any` ranges over its own atom only, the leftmost first. So
//! `not on(any, red)` says that nothing is on red.

use anyhow::{Result, bail, ensure};

use super::Formula;

/// Of brackets and `not`s inside each other, and of the arguments of one atom.
const MAX_DEPTH: usize = 32;
/// Once `all` and `any` are spelt out.
const MAX_ATOMS: usize = 10_000;
const SEPARATORS: [char; 3] = [',', ';', '\n'];

/// The words of one domain.
pub trait Lexicon {
    type Atom;

    /// The atom that is written `name(arguments)`, or an error that says why there is none.
    fn atom(&self, name: &str, arguments: &[&str]) -> Result<Self::Atom>;

    /// The objects that could be the argument at `position`. Arguments that are still open are
    /// `None`. The parser skips an object that is another argument already.
    fn candidates(
        &self,
        name: &str,
        arguments: &[Option<&str>],
        position: usize,
    ) -> Result<Vec<String>>;

    /// An object that is called `all` or `any` is meant by that word.
    fn has_object(&self, name: &str) -> bool;

    /// Names to take as they stand, even with brackets or keywords in them, such as
    /// `pick and place`. They reach [`atom`](Self::atom) with no arguments.
    fn whole_names(&self) -> &[String] {
        &[]
    }
}

impl<T> Formula<T> {
    /// Reads a text such as `in_drawer(all), not on(any, red) or holding(red)`. Keywords may have
    /// any letter case. An empty text is true.
    pub fn parse(text: &str, lexicon: &impl Lexicon<Atom = T>) -> Result<Self> {
        let mut parser = Parser { rest: text, lexicon, atoms: 0 };
        let formula = parser.list(0)?;
        ensure!(parser.rest.is_empty(), "the `)` at `{:.40}` closes no bracket", parser.rest);
        Ok(formula)
    }
}

struct Parser<'a, L> {
    rest: &'a str,
    lexicon: &'a L,
    atoms: usize,
}

impl<'a, L: Lexicon> Parser<'a, L> {
    /// Stops at the end of the text or before a `)`.
    fn list(&mut self, depth: usize) -> Result<Formula<L::Atom>> {
        let mut parts = Vec::new();
        loop {
            self.rest = self.rest.trim_start_matches(|it| is_blank(it) || SEPARATORS.contains(&it));
            if self.rest.is_empty() || self.rest.starts_with(')') {
                return Ok(Formula::all(parts));
            }
            // As in `a, b, and c`.
            if !parts.is_empty() && self.whole_name().is_none() {
                self.take("and");
            }
            let start = self.rest;
            parts.push(self.either(depth)?);
            ensure!(
                ends_atom(self.rest),
                "`{:.80}` is followed by `{:.40}`: separate facts with commas, `and` or `or`",
                start[..start.len() - self.rest.len()].trim(),
                self.rest.trim()
            );
        }
    }

    fn either(&mut self, depth: usize) -> Result<Formula<L::Atom>> {
        let mut parts = vec![self.both(depth)?];
        while self.take("or") {
            parts.push(self.both(depth)?);
        }
        Ok(Formula::any(parts))
    }

    fn both(&mut self, depth: usize) -> Result<Formula<L::Atom>> {
        let mut parts = vec![self.unit(depth)?];
        while self.take("and") {
            parts.push(self.unit(depth)?);
        }
        Ok(Formula::all(parts))
    }

    fn unit(&mut self, depth: usize) -> Result<Formula<L::Atom>> {
        ensure!(depth <= MAX_DEPTH, "brackets and `not` go more than {MAX_DEPTH} deep");
        self.rest = self.rest.trim_start();
        let start = self.rest;
        if let Some(name) = self.whole_name() {
            self.rest = &start[name.len()..];
            return self.expand(name, &[], &[]);
        }
        if self.take("not") {
            return Ok(!self.unit(depth + 1)?);
        }
        ensure!(!start.is_empty(), "a fact is missing at the end");
        ensure!(!ends_atom(start), "a fact is missing before `{start:.40}`");
        let Some(inside) = start.strip_prefix('(') else { return self.call() };
        ensure!(!inside.trim_start().starts_with(')'), "a fact is missing inside `()`");
        self.rest = inside;
        let formula = self.list(depth + 1)?;
        let Some(rest) = self.rest.strip_prefix(')') else {
            bail!("the `(` at `{start:.40}` is never closed");
        };
        self.rest = rest;
        Ok(formula)
    }

    /// A name, which may have spaces in it, and any arguments.
    fn call(&mut self) -> Result<Formula<L::Atom>> {
        let start = self.rest;
        let ends_name = |&(at, it): &(usize, char)| {
            let is_last_blank = is_blank(it) && !start[at + it.len_utf8()..].starts_with(is_blank);
            "(),;\n".contains(it) || (is_last_blank && ends_atom(&start[at..]))
        };
        let end = start.char_indices().find(ends_name).map_or(start.len(), |(at, _)| at);
        let mut words = Vec::new();
        self.rest = &start[end..];
        if let Some(opened) = self.rest.strip_prefix('(') {
            let Some((inside, rest)) = opened.split_once(')').filter(|it| !it.0.contains('('))
            else {
                bail!("`{start:.80}` should end with `)`; separate facts with commas");
            };
            words.extend(inside.split(',').map(str::trim).filter(|it| !it.is_empty()));
            self.rest = rest;
        }
        ensure!(words.len() <= MAX_DEPTH, "`{start:.80}` has more than {MAX_DEPTH} arguments");
        let is_open = |word: &str| {
            ["all", "any"].iter().any(|it| word.eq_ignore_ascii_case(it))
                && !self.lexicon.has_object(word)
        };
        let arguments = Vec::from_iter(words.iter().map(|&it| (!is_open(it)).then_some(it)));
        self.expand(start[..end].trim_end(), &words, &arguments)
    }

    /// Spells out the first argument that is open, and then the others.
    fn expand(
        &mut self,
        name: &str,
        words: &[&str],
        arguments: &[Option<&str>],
    ) -> Result<Formula<L::Atom>> {
        self.atoms += 1;
        ensure!(self.atoms <= MAX_ATOMS, "the formula has more than {MAX_ATOMS} facts");
        let Some(position) = arguments.iter().position(Option::is_none) else {
            let arguments = Vec::from_iter(arguments.iter().flatten().copied());
            return self.lexicon.atom(name, &arguments).map(Formula::atom);
        };
        let mut parts = Vec::new();
        for object in self.lexicon.candidates(name, arguments, position)? {
            if !arguments.contains(&Some(&object)) {
                let mut bound = arguments.to_vec();
                bound[position] = Some(&object);
                parts.push(self.expand(name, words, &bound)?);
            }
        }
        Ok(Formula::joined(parts, words[position].eq_ignore_ascii_case("all")))
    }

    /// The longest of the lexicon's whole names that comes next.
    fn whole_name(&self) -> Option<&'a str> {
        let is_next = |name: &&String| {
            let rest = self.rest.strip_prefix(name.as_str()).filter(|_| !name.is_empty());
            // `do` is not a name at the start of `door`.
            let is_apart = |rest: &str| !(name.ends_with(is_letter) && rest.starts_with(is_letter));
            rest.is_some_and(|rest| is_apart(rest) && ends_atom(rest))
        };
        self.lexicon
            .whole_names()
            .iter()
            .filter(is_next)
            .map(String::as_str)
            .max_by_key(|it| it.len())
    }

    /// Moves past `keyword` if it comes next, even on a later line.
    fn take(&mut self, keyword: &str) -> bool {
        after(keyword, self.rest.trim_start()).inspect(|rest| self.rest = rest).is_some()
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() && character != '\n'
}

fn is_letter(character: char) -> bool {
    !character.is_whitespace() && !"(),;".contains(character)
}

/// What follows `keyword`, if `text` begins with that word.
fn after<'a>(keyword: &str, text: &'a str) -> Option<&'a str> {
    let (word, rest) = text.split_at_checked(keyword.len())?;
    (word.eq_ignore_ascii_case(keyword) && !rest.starts_with(is_letter)).then_some(rest)
}

/// Whether `text` can come after an atom.
fn ends_atom(text: &str) -> bool {
    let text = text.trim_start_matches(is_blank);
    text.chars().next().is_none_or(|it| it == ')' || SEPARATORS.contains(&it))
        || ["and", "or"].iter().any(|keyword| after(keyword, text).is_some())
}
