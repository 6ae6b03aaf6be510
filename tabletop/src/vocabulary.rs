//! The axes of `Z`: which skills there are, and which things each is applied to.

use anyhow::Result;
use valuespace_env::{Cast, Fact, Outcome, Predicate, Type};
use valuespace_vfs::{GroundedSkill, GroundedSkills, Schema};

use crate::catalogue::{SKILLS, STANDARD_SKILLS, schema_of};

/// Each has planners of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    /// Skills leave out the one drawer, as in `open_drawer`.
    Standard,
    /// Skills take furniture as arguments, as in `open_drawer(left)`.
    Furnished,
}

impl Table {
    pub const ALL: [Self; 2] = [Self::Standard, Self::Furnished];
}

/// A predicate for each schema, with that schema's name and the types of its arguments.
#[derive(Clone)]
pub(crate) struct Vocabulary {
    pub table: Table,
    entries: Vec<(Predicate, String, Vec<Type>)>,
}

impl Vocabulary {
    /// For an agent with this many `built_in` skills and these `own`, which only a furnished table has.
    pub fn new(table: Table, built_in: usize, own: &[Outcome]) -> Self {
        let entry = |predicate: Predicate| {
            let name = schema_of(predicate).map_or(predicate.name(), |schema| SKILLS[schema].name);
            let count =
                if table == Table::Standard { predicate.arity() } else { predicate.types().len() };
            (predicate, name.into(), predicate.types()[..count].into())
        };
        let outcomes = SKILLS[..built_in].iter().map(|skill| skill.outcome);
        let own = own
            .iter()
            .zip(0..)
            .map(|(it, index)| (Predicate::Own(index), it.name().into(), it.types().into()));
        let entries = match table {
            Table::Standard => outcomes.take(STANDARD_SKILLS).map(entry).collect(),
            // Planners are shown which button belongs to which drawer, but not what that means.
            Table::Furnished => {
                outcomes.chain([Predicate::LockedBy]).map(entry).chain(own).collect()
            }
        };
        Self { table, entries }
    }

    /// Only its first schemas, up to one that takes two things.
    pub fn without_pairs(mut self) -> Self {
        self.entries.truncate(self.entries.iter().take_while(|entry| entry.2.len() < 2).count());
        self
    }

    pub fn schemas(&self) -> Vec<Schema> {
        self.entries.iter().map(|(_, name, types)| Schema::new(name, types.len())).collect()
    }

    /// For each built-in schema, its name and that of its outcome in the rules.
    pub fn outcome_names(&self) -> impl Iterator<Item = (&str, &str)> {
        let built_in = self.entries.iter().filter(|entry| !matches!(entry.0, Predicate::Own(_)));
        built_in.map(|(predicate, name, types)| {
            (&**name, if types[..] == [Type::Drawer] { predicate.word() } else { predicate.name() })
        })
    }

    /// The axes among the things of `cast`, and the fact that each is about. Blocks come first among
    /// the objects, and then any furniture.
    pub fn ground(&self, cast: &Cast) -> Result<(GroundedSkills, Vec<Fact>)> {
        let (blocks, pieces) =
            (cast.blocks.len(), cast.pieces.iter().filter(|_| self.table == Table::Furnished));
        let kind =
            |object: usize| object.checked_sub(blocks).map(|piece| cast.furniture[piece].kind);
        let fits = |schema: usize, place: usize, object| {
            self.entries[schema].2[place].kind() == kind(object)
        };
        let objects = cast.blocks.iter().chain(pieces).cloned().collect();
        let grounded = GroundedSkills::typed(self.schemas(), objects, fits)?;
        let fact = |GroundedSkill { schema, arguments }: &GroundedSkill| {
            let indices =
                arguments.iter().map(|&object| object.checked_sub(blocks).unwrap_or(object));
            self.entries[*schema].0.about(&Vec::from_iter(indices))
        };
        let facts = grounded.iter().map(fact).collect();
        Ok((grounded, facts))
    }
}
