//! Keeps inputs within what training saw, and standardises them.

/// Keeps noise in a nearly constant input, such as a resting block's speed, from being magnified.
const LEAST_SPREAD: f32 = 0.03;
/// The share of training values that is clipped at each end.
const TAIL: f32 = 0.03;
const SAMPLES: usize = 8000;

#[derive(Clone, Debug)]
struct Column {
    low: f32,
    high: f32,
    mean: f32,
    spread: f32,
}

/// An input that hardly varied in training hardly varies afterwards either. No network could have
/// learned what to do with it, and one rolling ball would otherwise swamp all the rest.
#[derive(Clone, Debug)]
pub(crate) struct Scaler(Vec<Column>);

impl Scaler {
    /// Each table has one or more rows of `width`.
    pub fn fit<'a>(width: usize, tables: impl Iterator<Item = &'a [f32]>) -> Self {
        let tables: Vec<&[f32]> = tables.collect();
        let sampled = tables.iter().step_by(tables.len().div_ceil(SAMPLES));
        let rows: Vec<&[f32]> = sampled.flat_map(|table| table.chunks(width)).collect();
        let column = |index: usize| {
            let mut values: Vec<f32> = rows.iter().map(|row| row[index]).collect();
            values.sort_by(f32::total_cmp);
            let (count, tail) = (values.len() as f32, (TAIL * values.len() as f32) as usize);
            let (low, high) = (values[tail], values[values.len() - 1 - tail]);
            let clipped = || values.iter().map(|value| value.max(low).min(high));
            let mean = clipped().sum::<f32>() / count;
            let spread =
                (clipped().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt();
            Column { low, high, mean, spread: spread.max(LEAST_SPREAD) }
        };
        Self((0..width).map(column).collect())
    }

    pub fn apply(&self, rows: &mut [f32]) {
        for row in rows.chunks_mut(self.0.len()) {
            for (value, Column { low, high, mean, spread }) in row.iter_mut().zip(&self.0) {
                *value = (value.max(*low).min(*high) - mean) / spread;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_standardised_and_held_to_their_usual_range() {
        let mut table = [1.0, 0.0, 5.0, 0.0].repeat(100);
        table[1] = 9.0;
        let mut rows = [1.0, 0.0, 100.0, 9.0];
        Scaler::fit(2, [&table[..]].into_iter()).apply(&mut rows);
        assert_eq!(rows, [-1.0, 0.0, 1.0, 0.0]);
    }
}
