use serde::{Deserialize, Serialize};

/// How well changes were predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accuracy {
    pub happened: usize,
    pub predicted: usize,
    /// Those that happened just as predicted.
    pub foreseen: usize,
}

impl Accuracy {
    pub fn add<T: PartialEq>(&mut self, [before, predicted, after]: [T; 3]) {
        self.happened += usize::from(after != before);
        self.predicted += usize::from(predicted != before);
        self.foreseen += usize::from(after != before && predicted == after);
    }

    /// The share of the real changes that were predicted.
    pub fn recall(self) -> f64 {
        self.foreseen as f64 / self.happened.max(1) as f64
    }

    /// The share of the predicted changes that were real.
    pub fn precision(self) -> f64 {
        self.foreseen as f64 / self.predicted.max(1) as f64
    }
}
