//! The names of grounded skills, as the words of a formula.

use anyhow::{Context, Result, ensure};

use crate::formula::Lexicon;

/// An atom is a skill's index. Its arguments are read from its name, so a skill without objects
/// that is called `stack(a, b)` serves as well as a grounding of `stack`.
pub(crate) struct SkillNames<'a> {
    names: &'a [String],
    calls: Vec<(&'a str, Vec<&'a str>)>,
}

impl<'a> SkillNames<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let call = |name: &'a String| match name.strip_suffix(')').and_then(|it| it.split_once('('))
        {
            Some((head, inside)) => (head.trim(), inside.split(',').map(str::trim).collect()),
            None => (name.as_str(), Vec::new()),
        };
        Self { names, calls: names.iter().map(call).collect() }
    }

    fn unknown(&self, name: &str, arguments: &[&str]) -> String {
        const SHOWN: usize = 40;
        let shown = match arguments {
            [] => name.to_owned(),
            _ => format!("{name}({})", arguments.join(", ")),
        };
        let more = if self.names.len() > SHOWN { " and the rest" } else { "" };
        let names = &self.names[..self.names.len().min(SHOWN)];
        format!("the goal names {:?}, which is none of {names:?}{more}", format!("{shown:.80}"))
    }
}

impl Lexicon for SkillNames<'_> {
    type Atom = usize;

    fn atom(&self, name: &str, arguments: &[&str]) -> Result<usize> {
        let whole = self.names.iter().position(|it| arguments.is_empty() && it == name);
        (whole.or_else(|| self.calls.iter().position(|it| it.0 == name && it.1 == arguments)))
            .with_context(|| self.unknown(name, arguments))
    }

    fn candidates(
        &self,
        name: &str,
        arguments: &[Option<&str>],
        position: usize,
    ) -> Result<Vec<String>> {
        let mut found: Vec<String> = Vec::new();
        for (head, objects) in &self.calls {
            let fits = (*head, objects.len()) == (name, arguments.len())
                && arguments
                    .iter()
                    .zip(objects)
                    .all(|(it, object)| it.is_none_or(|it| it == *object));
            if fits && !found.iter().any(|it| it == objects[position]) {
                found.push(objects[position].into());
            }
        }
        // A slip of the pen must not pass for a fact about nothing.
        let shown = Vec::from_iter(arguments.iter().map(|it| it.unwrap_or("_")));
        ensure!(!found.is_empty(), self.unknown(name, &shown));
        Ok(found)
    }

    fn has_object(&self, name: &str) -> bool {
        self.calls.iter().any(|(_, objects)| objects.contains(&name))
    }

    fn whole_names(&self) -> &[String] {
        self.names
    }
}
