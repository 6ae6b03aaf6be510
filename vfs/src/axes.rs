use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// One skill, before it is applied to objects: `pick` rather than `pick(blue)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Family {
    pub name: String,
    /// The number of objects that it takes: 0, 1 or 2.
    pub arity: usize,
}

impl Family {
    pub fn new(name: &str, arity: usize) -> Self {
        Self { name: name.into(), arity }
    }
}

/// A skill applied to objects. It is both something to run and one entry of `Z`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub family: usize,
    pub arguments: Vec<usize>,
}

impl Axis {
    /// Its slot of a [code](crate::SkillSet::code): its first object's, or else the scene's.
    pub fn slot(&self) -> usize {
        self.arguments.first().map_or(0, |object| object + 1)
    }
}

/// Every way to apply some families to distinct objects, in the order of `Z`: by family, then by
/// first argument, then by second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes {
    families: Vec<Family>,
    objects: Vec<String>,
    axes: Vec<Axis>,
}

impl Axes {
    pub fn new(families: Vec<Family>, objects: Vec<String>) -> Result<Self> {
        let mut axes = Vec::new();
        for (family, Family { name, arity }) in families.iter().enumerate() {
            ensure!(*arity <= 2, "`{name}` takes {arity} objects; the limit is 2");
            let mut lists = vec![Vec::new()];
            for _ in 0..*arity {
                let extended = |list: &Vec<usize>| {
                    (0..objects.len())
                        .filter(|next| !list.contains(next))
                        .map(|next| [&list[..], &[next]].concat())
                        .collect::<Vec<_>>()
                };
                lists = lists.iter().flat_map(extended).collect();
            }
            axes.extend(lists.into_iter().map(|arguments| Axis { family, arguments }));
        }
        ensure!(!axes.is_empty(), "there is no skill to run");
        Ok(Self { families, objects, axes })
    }

    pub fn families(&self) -> &[Family] {
        &self.families
    }

    pub fn objects(&self) -> &[String] {
        &self.objects
    }

    pub fn find(&self, family: usize, arguments: &[usize]) -> Option<usize> {
        self.binary_search_by(|axis| (axis.family, &axis.arguments[..]).cmp(&(family, arguments)))
            .ok()
    }

    /// Ascending `skills`, in one group for each family.
    pub fn by_family(&self, skills: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let skills = Vec::from_iter(skills);
        skills.chunk_by(|&a, &b| self[a].family == self[b].family).map(<[usize]>::to_vec).collect()
    }

    /// Such as `stack(red, blue)`.
    pub fn name(&self, axis: usize) -> String {
        let Axis { family, arguments } = &self[axis];
        let family = &self.families[*family].name;
        let objects: Vec<_> =
            arguments.iter().map(|&object| self.objects[object].as_str()).collect();
        if objects.is_empty() {
            family.clone()
        } else {
            format!("{family}({})", objects.join(", "))
        }
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.len()).map(|axis| self.name(axis)).collect()
    }
}

impl std::ops::Deref for Axes {
    type Target = [Axis];

    fn deref(&self) -> &[Axis] {
        &self.axes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_ordered_named_and_found() {
        let families =
            vec![Family::new("open", 0), Family::new("pick", 1), Family::new("stack", 2)];
        let axes = Axes::new(families, vec!["a".into(), "b".into()]).unwrap();
        assert_eq!(axes.names(), ["open", "pick(a)", "pick(b)", "stack(a, b)", "stack(b, a)"]);
        for (index, axis) in axes.iter().enumerate() {
            assert_eq!(axes.find(axis.family, &axis.arguments), Some(index));
        }
        assert_eq!(axes.find(2, &[1, 1]), None);
    }
}
