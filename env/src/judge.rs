//! Whether one run of a skill succeeded.

use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Predicate, has_fallen};
use crate::outcome::LIFTED;
use crate::scene::Scene;
use crate::situation::Situation;

/// Every run ends with this many still control steps, after which its facts are judged.
pub const SETTLE_STEPS: usize = 2;

/// Watches a run that aims for one fact, and allows it no side effects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judge {
    outcome: Fact,
    before: Situation,
    fallen: usize,
    lifted: bool,
}

impl Judge {
    pub fn new(outcome: Fact, scene: &Scene) -> Self {
        Self { outcome, before: Situation::of(scene), fallen: count_fallen(scene), lifted: false }
    }

    /// Call this after every control step.
    pub fn watch(&mut self, scene: &Scene) {
        if self.outcome.predicate == Predicate::Near {
            let mut blocks = scene.blocks().iter().zip(self.before.places());
            self.lifted |=
                blocks.any(|(block, &place)| place.is_on_counter() && block.bottom() > LIFTED);
        }
    }

    /// Whether the run has done harm that cannot be undone.
    pub fn is_ruined(&self, scene: &Scene) -> bool {
        self.lifted || count_fallen(scene) > self.fallen
    }

    /// Whether a fact that is none of this skill's business differs from the start, `near` aside.
    pub fn has_side_effects(&self, scene: &Scene) -> bool {
        let block = self.outcome.blocks().first().copied();
        let piece = self.outcome.piece().filter(|_| block.is_none());
        self.is_ruined(scene) || self.before.has_changed(&Situation::of(scene), block, piece)
    }

    pub fn succeeded(&self, scene: &Scene) -> bool {
        self.outcome.holds(scene) && !self.has_side_effects(scene)
    }
}

pub fn count_fallen(scene: &Scene) -> usize {
    scene.objects.iter().filter(|object| has_fallen(object)).count()
}
