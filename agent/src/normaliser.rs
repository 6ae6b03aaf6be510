//! Networks learn from observations that are centred and scaled by what was seen of each entry, so
//! that units do not matter. Declared bounds say too little: they are often infinite or loose.
//! The normaliser then goes into each network's first layer, and what is kept takes plain observations.

use serde::{Deserialize, Serialize};
use valuespace_gym::Bounds;
use valuespace_nn::Mlp;

/// No entry that was seen is further than this many spreads from its centre.
const FURTHEST: f64 = 8.0;
/// The rows that medians are taken over.
const MEDIAN_ROWS: usize = 512;
/// A network has to relearn an entry that is rescaled, so one stays unless it is this far off.
const TOLERANCE: f32 = 4.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Normaliser {
    centres: Vec<f32>,
    factors: Vec<f32>,
}

impl Normaliser {
    /// The centre is the median, and the spread is the root mean square of the deviations that are
    /// not zero. So a flag stays 0 or 1, however rare it is. `rows` must not be empty.
    pub fn fit(rows: &[impl AsRef<[f32]>], bounds: &Bounds) -> Self {
        let sample = Vec::from_iter(rows.iter().step_by(rows.len().div_ceil(MEDIAN_ROWS)));
        let median = |entry: usize| {
            let mut column = Vec::from_iter(sample.iter().map(|row| row.as_ref()[entry]));
            *column.select_nth_unstable_by(sample.len() / 2, f32::total_cmp).1
        };
        let centres: Vec<f32> = (0..bounds.size()).map(median).collect();
        let mut deviations = vec![(0.0, 0.0, 0.0); centres.len()];
        for row in rows {
            for ((count, squares, largest), (&entry, &centre)) in
                deviations.iter_mut().zip(row.as_ref().iter().zip(&centres))
            {
                let deviation = (f64::from(entry) - f64::from(centre)).abs();
                *count += f64::from(deviation > 0.0);
                *squares += deviation * deviation;
                *largest = deviation.max(*largest);
            }
        }
        let factor = |(&(count, squares, largest), [low, high]): (&(f64, f64, f64), &[f32; 2])| {
            let seen = (squares / count).sqrt().max(largest / FURTHEST) as f32;
            // An entry that has not varied yet has only its bounds to go by.
            1.0 / [seen, high - low].into_iter().find(|it| it.is_normal()).unwrap_or(1.0)
        };
        Self { factors: deviations.iter().zip(&bounds.0).map(factor).collect(), centres }
    }

    /// A convolution takes every pixel alike, so the first `count` entries get the widest's scale.
    pub fn with_one_scale_for(mut self, count: usize) -> Self {
        let factor = self.factors[..count].iter().copied().fold(f32::MAX, f32::min);
        self.factors[..count].fill(2.0 * factor);
        self
    }

    pub fn width(&self) -> usize {
        self.centres.len()
    }

    /// Takes those entries of `newer` for which its own no longer fit.
    pub fn update(&mut self, newer: &Self) {
        let ours = self.centres.iter_mut().zip(&mut self.factors);
        for ((centre, factor), (&new_centre, &new_factor)) in
            ours.zip(newer.centres.iter().zip(&newer.factors))
        {
            let drift = (new_centre - *centre).abs() * new_factor;
            if drift.max(*factor / new_factor).max(new_factor / *factor) > TOLERANCE {
                (*centre, *factor) = (new_centre, new_factor);
            }
        }
    }

    pub fn apply(&self, entries: &mut [f32]) {
        for (entry, (centre, factor)) in
            entries.iter_mut().zip(self.centres.iter().zip(&self.factors))
        {
            *entry = (*entry - centre) * factor;
        }
    }

    /// A network whose last inputs were normalised, as one that takes them plain.
    pub fn folded_into(&self, net: Mlp) -> Mlp {
        net.after_normalising(&self.centres, &self.factors)
    }
}

#[cfg(test)]
mod tests {
    use valuespace_gym::stream;

    use super::*;

    #[test]
    fn any_units_come_out_alike_and_fold_into_a_network() {
        let row = |it: usize| [it as f32, 300.0 + it as f32, it as f32 * 1e-20, f32::from(it == 0)];
        let rows: Vec<_> = (0..101).map(row).collect();
        let normaliser = Normaliser::fit(&rows, &Bounds::uniform(4, f32::MIN, f32::MAX));
        let mut first = rows[0];
        normaliser.apply(&mut first);
        assert!(
            first[..3].iter().all(|it| (it + 1.707).abs() < 0.01) && first[3] == 1.0,
            "{first:?}"
        );

        let net = Mlp::new(5, &[8], 1, &mut stream(0, "weights", 0));
        let expected = net.predict(&[&[0.5], &first[..]].concat()).unwrap()[0];
        let folded = normaliser.folded_into(net).predict(&[&[0.5], &rows[0][..]].concat()).unwrap();
        assert!((folded[0] - expected).abs() < 1e-5);
    }
}
