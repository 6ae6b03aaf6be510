use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const MAX_SKILLS: usize = 100_000;

/// One skill, before it is applied to objects: `pick` rather than `pick(blue)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub name: String,
    /// The number of objects that it takes: 0, 1 or 2.
    pub arity: usize,
}

impl Schema {
    pub fn new(name: &str, arity: usize) -> Self {
        Self { name: name.into(), arity }
    }
}

/// A skill applied to objects. It is both something to run and one entry of `Z`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroundedSkill {
    pub schema: usize,
    pub arguments: Vec<usize>,
}

impl GroundedSkill {
    /// Its slot of a [latent](crate::Estimator::latent): its first object's, or else the scene's.
    pub fn slot(&self) -> usize {
        self.arguments.first().map_or(0, |object| object + 1)
    }
}

/// Every way to apply some schemas to distinct objects, in the order of `Z`: by schema, then by
/// first argument, then by second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroundedSkills {
    schemas: Vec<Schema>,
    objects: Vec<String>,
    grounded: Vec<GroundedSkill>,
}

impl GroundedSkills {
    pub fn new(schemas: Vec<Schema>, objects: Vec<String>) -> Result<Self> {
        Self::typed(schemas, objects, |_, _, _| true)
    }

    /// `fits(schema, place, object)` says whether an object can be that argument of that schema.
    pub fn typed(
        schemas: Vec<Schema>,
        objects: Vec<String>,
        fits: impl Fn(usize, usize, usize) -> bool,
    ) -> Result<Self> {
        let mut grounded = Vec::new();
        for (schema, Schema { name, arity }) in schemas.iter().enumerate() {
            ensure!(*arity <= 2, "`{name}` takes {arity} objects; the limit is 2");
            let mut lists = vec![Vec::new()];
            for place in 0..*arity {
                let fitting =
                    Vec::from_iter((0..objects.len()).filter(|&it| fits(schema, place, it)));
                ensure!(
                    grounded.len() + lists.len() * fitting.len() <= MAX_SKILLS,
                    "with {} objects, `{name}` would bring the skills to over {MAX_SKILLS}",
                    objects.len()
                );
                let extended = |list: &Vec<usize>| {
                    (fitting.iter().copied())
                        .filter(|next| !list.contains(next))
                        .map(|next| [&list[..], &[next]].concat())
                        .collect::<Vec<_>>()
                };
                lists = lists.iter().flat_map(extended).collect();
            }
            grounded.extend(lists.into_iter().map(|arguments| GroundedSkill { schema, arguments }));
        }
        ensure!(!grounded.is_empty(), "there is no skill to run");
        Ok(Self { schemas, objects, grounded })
    }

    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    pub fn objects(&self) -> &[String] {
        &self.objects
    }

    pub fn find(&self, schema: usize, arguments: &[usize]) -> Option<usize> {
        self.binary_search_by(|axis| (axis.schema, &axis.arguments[..]).cmp(&(schema, arguments)))
            .ok()
    }

    /// Ascending `skills`, in one group for each schema.
    pub fn by_schema(&self, skills: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let skills = Vec::from_iter(skills);
        skills.chunk_by(|&a, &b| self[a].schema == self[b].schema).map(<[usize]>::to_vec).collect()
    }

    /// Such as `stack(red, blue)`.
    pub fn name(&self, axis: usize) -> String {
        let GroundedSkill { schema, arguments } = &self[axis];
        let schema = &self.schemas[*schema].name;
        let objects: Vec<_> =
            arguments.iter().map(|&object| self.objects[object].as_str()).collect();
        if objects.is_empty() {
            schema.clone()
        } else {
            format!("{schema}({})", objects.join(", "))
        }
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.len()).map(|axis| self.name(axis)).collect()
    }
}

impl std::ops::Deref for GroundedSkills {
    type Target = [GroundedSkill];

    fn deref(&self) -> &[GroundedSkill] {
        &self.grounded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_ordered_named_and_found() {
        let schemas = vec![Schema::new("open", 0), Schema::new("pick", 1), Schema::new("stack", 2)];
        let grounded = GroundedSkills::new(schemas, vec!["a".into(), "b".into()]).unwrap();
        assert_eq!(grounded.names(), ["open", "pick(a)", "pick(b)", "stack(a, b)", "stack(b, a)"]);
        for (index, axis) in grounded.iter().enumerate() {
            assert_eq!(grounded.find(axis.schema, &axis.arguments), Some(index));
        }
        assert_eq!(grounded.find(2, &[1, 1]), None);
    }
}
