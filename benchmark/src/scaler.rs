//! Standardises inputs by their spread in training.

/// Keeps noise in a nearly constant input, such as a resting block's speed, from being magnified.
const LEAST_SPREAD: f64 = 0.01;
/// In standard deviations, so that an unseen value cannot swamp the rest.
const LIMIT: f32 = 4.0;

/// The mean of each column, and the factor that scales it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scaler(Vec<(f32, f32)>);

impl Scaler {
    /// A column that never varies is dropped: no network could have learned what to do with it.
    pub fn fit<'a>(width: usize, tables: impl Iterator<Item = &'a [f32]>) -> Self {
        let (mut sums, mut count) = (vec![[0f64; 2]; width], 0.0);
        for row in tables.flat_map(|table| table.chunks(width)) {
            count += 1.0;
            for ([sum, squares], &value) in sums.iter_mut().zip(row) {
                *sum += f64::from(value);
                *squares += f64::from(value).powi(2);
            }
        }
        let column = |[sum, squares]: [f64; 2]| {
            let spread = (squares / count - (sum / count).powi(2)).max(0.0).sqrt();
            let factor = if spread < 1e-5 { 0.0 } else { 1.0 / spread.max(LEAST_SPREAD) };
            ((sum / count) as f32, factor as f32)
        };
        Self(sums.into_iter().map(column).collect())
    }

    pub fn apply(&self, rows: &mut [f32]) {
        for row in rows.chunks_mut(self.0.len()) {
            for (value, (mean, factor)) in row.iter_mut().zip(&self.0) {
                *value = ((*value - mean) * factor).clamp(-LIMIT, LIMIT);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_standardised_clipped_and_dropped_if_constant() {
        let scaler = Scaler::fit(2, [&[1.0, 0.04, 5.0, 0.04][..]].into_iter());
        let mut rows = [5.0, 0.04, 100.0, 0.07];
        scaler.apply(&mut rows);
        assert_eq!(rows, [1.0, 0.0, LIMIT, 0.0]);
    }
}
