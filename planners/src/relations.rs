//! Describes a vector over the axes of `Z` in terms whose number does not depend on how many
//! objects there are, so that one network serves any count.

use valuespace_vfs::{Axes, Axis, Family, Goal};

/// Any vector over some axes, regrouped by object.
pub(crate) struct Summary {
    /// For each family, its highest entry. For a family without arguments, that is its entry.
    pub overall: Vec<f32>,
    /// `[objects, object_width]`: for each family and argument position, the highest entry with
    /// the object in that position.
    objects: Vec<f32>,
    /// `[objects, objects, pair_families]`: the entries of the families with two arguments.
    pairs: Vec<f32>,
    count: usize,
    object_width: usize,
    pair_families: usize,
}

impl Summary {
    /// The lengths of what [`object`](Self::object) and [`pair`](Self::pair) write.
    pub fn widths(families: &[Family]) -> (usize, usize) {
        (
            families.iter().map(|family| family.arity).sum(),
            2 * families.iter().filter(|family| family.arity == 2).count(),
        )
    }

    pub fn new(axes: &Axes, entries: &[f32]) -> Self {
        let (count, (object_width, pair_width)) =
            (axes.objects().len(), Self::widths(axes.families()));
        let pair_families = pair_width / 2;
        let mut summary = Self {
            overall: vec![0.0; axes.families().len()],
            objects: vec![0.0; count * object_width],
            pairs: vec![0.0; count * count * pair_families],
            count,
            object_width,
            pair_families,
        };
        let mut entries = axes.iter().zip(entries).peekable();
        let (mut column, mut pair_column) = (0, 0);
        for (family, Family { arity, .. }) in axes.families().iter().enumerate() {
            while let Some((axis, &entry)) = entries.next_if(|(axis, _)| axis.family == family) {
                summary.overall[family] = summary.overall[family].max(entry);
                for (position, object) in axis.arguments.iter().enumerate() {
                    let highest = &mut summary.objects[object * object_width + column + position];
                    *highest = highest.max(entry);
                }
                if let [a, b] = axis.arguments[..] {
                    summary.pairs[(a * count + b) * pair_families + pair_column] = entry;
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
            return row.resize(row.len() + 2 * self.pair_families, 0.0);
        };
        for cell in [a * self.count + b, b * self.count + a] {
            row.extend_from_slice(&self.pairs[cell * self.pair_families..][..self.pair_families]);
        }
    }

    /// Writes both of a skill's arguments and how they stand to each other.
    pub fn arguments(&self, arguments: &[usize], row: &mut Vec<f32>) {
        self.object(arguments.first(), row);
        self.object(arguments.get(1), row);
        self.pair(arguments.first(), arguments.get(1), row);
    }
}

/// Whether `skill` is about two objects that the goal does not pair by that skill, in either order.
pub(crate) fn is_unnamed_pair(axes: &Axes, skill: usize, goal: &Goal) -> bool {
    let axis = &axes[skill];
    let names_it = |wanted: &Axis| {
        wanted.family == axis.family
            && axis.arguments.iter().all(|it| wanted.arguments.contains(it))
    };
    axis.arguments.len() == 2 && !goal.axes().any(|wanted| names_it(&axes[wanted]))
}

pub(crate) fn one_hot(index: usize, size: usize) -> impl Iterator<Item = f32> {
    (0..size).map(move |other| f32::from(other == index))
}
