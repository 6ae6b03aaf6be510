//! The table as a landscape, which is how built-in skills see any number of objects of any shape.

use valuespace_env::Vec2;
use valuespace_env::observation::Percept;

use crate::obstacles::{self, Obstacle};

/// Each obstacle is a hill that is as high as the obstacle and falls away at 45°, so a probe feels
/// it before touching it, and feels tall things from further off.
pub(crate) struct HeightMap {
    hills: Vec<Obstacle>,
}

impl HeightMap {
    /// The furniture and every object but the `ignored` and the one in the hand.
    pub fn new(percept: &Percept, ignored: &[usize]) -> Self {
        Self { hills: obstacles::all(&percept.furniture, &percept.objects, ignored) }
    }

    pub fn heights<const N: usize>(&self, probes: [Vec2; N]) -> [f32; N] {
        let mut heights = [0f32; N];
        let spread = probes.iter().map(|it| it.distance(probes[0])).fold(0.0, f32::max);
        for hill in self.hills.iter().filter(|hill| hill.gap(probes[0]) < hill.top + spread) {
            for (height, probe) in heights.iter_mut().zip(probes) {
                *height = height.max(hill.top - hill.gap(probe).max(0.0));
            }
        }
        heights
    }
}
