//! Describes a vector over the axes of `Z` in terms whose number does not depend on how many
//! objects there are, so that one network serves any count.

use std::sync::Arc;

use valuespace_nn::Mlp;
use valuespace_vfs::{Goal, GroundedSkill, GroundedSkills, Reading, Schema};

/// Any vector over some axes, regrouped by object.
pub(crate) struct Summary {
    /// For each schema, its highest entry. For a schema without arguments, that is its entry.
    pub overall: Vec<f32>,
    /// `[objects, object_width]`: for each schema and argument position, the highest entry with
    /// the object in that position.
    objects: Vec<f32>,
    /// `[objects, objects, pair_schemas]`: the entries of the schemas with two arguments.
    pairs: Vec<f32>,
    count: usize,
    object_width: usize,
    pair_schemas: usize,
}

impl Summary {
    /// The lengths of what [`object`](Self::object) and [`pair`](Self::pair) write.
    pub fn widths(schemas: &[Schema]) -> (usize, usize) {
        (
            schemas.iter().map(|schema| schema.arity).sum(),
            2 * schemas.iter().filter(|schema| schema.arity == 2).count(),
        )
    }

    /// The groups of what [`arguments`](Self::arguments) writes. A further schema only lengthens each.
    pub fn argument_groups(schemas: &[Schema]) -> [usize; 4] {
        let (object, pair) = Self::widths(schemas);
        [object, object, pair / 2, pair / 2]
    }

    pub fn new(grounded: &GroundedSkills, entries: &[f32]) -> Self {
        let (count, (object_width, pair_width)) =
            (grounded.objects().len(), Self::widths(grounded.schemas()));
        let pair_schemas = pair_width / 2;
        let mut summary = Self {
            overall: vec![0.0; grounded.schemas().len()],
            objects: vec![0.0; count * object_width],
            pairs: vec![0.0; count * count * pair_schemas],
            count,
            object_width,
            pair_schemas,
        };
        let mut entries = grounded.iter().zip(entries).peekable();
        let (mut column, mut pair_column) = (0, 0);
        for (schema, Schema { arity, .. }) in grounded.schemas().iter().enumerate() {
            while let Some((axis, &entry)) = entries.next_if(|(axis, _)| axis.schema == schema) {
                summary.overall[schema] = summary.overall[schema].max(entry);
                for (position, object) in axis.arguments.iter().enumerate() {
                    let highest = &mut summary.objects[object * object_width + column + position];
                    *highest = highest.max(entry);
                }
                if let [a, b] = axis.arguments[..] {
                    summary.pairs[(a * count + b) * pair_schemas + pair_column] = entry;
                }
            }
            column += arity;
            pair_column += usize::from(*arity == 2);
        }
        summary
    }

    /// Writes what is known of one object, or zeros for an argument that a skill does not have.
    pub fn object(&self, object: Option<&usize>, row: &mut Vec<f32>) {
        match object {
            Some(object) => row.extend_from_slice(
                &self.objects[object * self.object_width..][..self.object_width],
            ),
            None => row.resize(row.len() + self.object_width, 0.0),
        }
    }

    /// Writes the highest of what is known of several objects.
    pub fn highest(&self, objects: &[usize], row: &mut Vec<f32>) {
        let entries =
            |column| objects.iter().map(move |it| self.objects[it * self.object_width + column]);
        row.extend((0..self.object_width).map(|column| entries(column).fold(0.0, f32::max)));
    }

    /// Writes how two objects stand to each other, both ways round.
    pub fn pair(&self, first: Option<&usize>, second: Option<&usize>, row: &mut Vec<f32>) {
        let (Some(a), Some(b)) = (first, second) else {
            return row.resize(row.len() + 2 * self.pair_schemas, 0.0);
        };
        for cell in [a * self.count + b, b * self.count + a] {
            row.extend_from_slice(&self.pairs[cell * self.pair_schemas..][..self.pair_schemas]);
        }
    }

    /// Writes both of a skill's arguments and how they stand to each other.
    pub fn arguments(&self, arguments: &[usize], row: &mut Vec<f32>) {
        self.object(arguments.first(), row);
        self.object(arguments.get(1), row);
        self.pair(arguments.first(), arguments.get(1), row);
    }
}

/// The pairs of objects of which an outcome holds, in the order of its arguments.
pub(crate) fn ties(grounded: &GroundedSkills, state: &[f32]) -> impl Iterator<Item = [usize; 2]> {
    let done = grounded.iter().zip(state).filter(|it| *it.1 == Reading::Done.value());
    done.filter_map(|(axis, _)| axis.arguments[..].try_into().ok())
}

/// For each object, what the schemas of one argument say of those that it is tied to: that the
/// drawer which it lies in is open, say.
pub(crate) struct Surroundings {
    /// `[objects, width]`, with the highest entry where there are several.
    entries: Vec<f32>,
    width: usize,
}

impl Surroundings {
    pub fn width(schemas: &[Schema]) -> usize {
        let count = |arity| schemas.iter().filter(|schema| schema.arity == arity).count();
        count(1) * count(2).min(1)
    }

    pub fn new(grounded: &GroundedSkills, state: &[f32], summary: &Summary) -> Self {
        let width = Self::width(grounded.schemas());
        let mut entries = vec![0f32; grounded.objects().len() * width];
        for [a, b] in ties(grounded, state) {
            let (mut own, mut column) = (entries[a * width..][..width].iter_mut(), 0);
            for schema in grounded.schemas() {
                if let Some(entry) = (schema.arity == 1).then(|| own.next()).flatten() {
                    *entry = entry.max(summary.objects[b * summary.object_width + column]);
                }
                column += schema.arity;
            }
        }
        Self { entries, width }
    }

    pub fn write(&self, object: Option<&usize>, row: &mut Vec<f32>) {
        match object {
            Some(object) => {
                row.extend_from_slice(&self.entries[object * self.width..][..self.width])
            }
            None => row.resize(row.len() + self.width, 0.0),
        }
    }
}

/// Whether `skill` is about two objects that the goal does not pair by that skill, in either order.
pub(crate) fn is_unnamed_pair(grounded: &GroundedSkills, skill: usize, goal: &Goal) -> bool {
    let axis = &grounded[skill];
    let names_it = |wanted: &GroundedSkill| {
        wanted.schema == axis.schema
            && axis.arguments.iter().all(|it| wanted.arguments.contains(it))
    };
    axis.arguments.len() == 2 && !goal.axes().any(|wanted| names_it(&grounded[wanted]))
}

/// Whether there are too many schemas for a network to learn, one by one, which are the same.
pub(crate) fn has_many_schemas(schemas: &[Schema]) -> bool {
    schemas.len() > 16
}

/// Whether a skill that is drawn at random seldom has anything to do with a given one.
pub(crate) fn is_crowded(grounded: &GroundedSkills) -> bool {
    has_many_schemas(grounded.schemas()) || grounded.len() > 128
}

/// `net`, with the inputs that it lacks if an earlier version made it. Each later version `added`
/// some at the end.
pub(crate) fn widened(mut net: Arc<Mlp>, inputs: usize, added: &[usize]) -> Arc<Mlp> {
    let lacking = inputs.saturating_sub(net.inputs());
    if lacking > 0 && (0..added.len()).any(|first| added[first..].iter().sum::<usize>() == lacking)
    {
        Arc::make_mut(&mut net).add_inputs(lacking);
    }
    net
}

pub(crate) fn one_hot(index: usize, size: usize) -> impl Iterator<Item = f32> {
    (0..size).map(move |other| f32::from(other == index))
}
