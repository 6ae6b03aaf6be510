use serde::{Deserialize, Serialize};

/// What a value says about its skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Cannot,
    Can,
    Done,
}

impl Reading {
    pub const ALL: [Self; 3] = [Self::Cannot, Self::Can, Self::Done];

    pub fn name(self) -> &'static str {
        ["cannot", "can", "done"][self as usize]
    }

    /// 0, 0.5 or 1.
    pub fn value(self) -> f32 {
        self as u8 as f32 / 2.0
    }
}

/// The least values that read "can" and "done".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub can: f32,
    pub done: f32,
}

impl Scale {
    /// For values that are 1 where the outcome holds, else half the chance that a run succeeds.
    pub const OUTCOME: Self = Self { can: 0.2, done: 0.75 };

    pub fn read(self, value: f32) -> Reading {
        if value >= self.done {
            Reading::Done
        } else if value >= self.can {
            Reading::Can
        } else {
            Reading::Cannot
        }
    }

    /// The chance that one run succeeds, if values on this scale say so.
    pub fn chance(self, value: f32) -> Option<f32> {
        (self == Self::OUTCOME).then(|| (value / Reading::Can.value()).min(1.0))
    }

    /// `values` with each moved to the value of its reading. States that snap alike are the same
    /// to a planner.
    pub fn snap(self, values: &[f32]) -> Vec<f32> {
        values.iter().map(|&value| self.read(value).value()).collect()
    }
}
