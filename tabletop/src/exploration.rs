//! Trajectories of random skills, chosen and stopped by their values with no help from the
//! simulator. The model, the policy and the rules learn from these alone.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_agent::explore;
use valuespace_env::{Cast, Ending, Furniture, Scenario, Scene, Tabletop, Task, migration};
use valuespace_gym::Rng;
use valuespace_planners::{Experience, Trajectory};

use crate::networks::ValueKind;
use crate::repertoire::Library;
use crate::vocabulary::{Table, Vocabulary};

/// A snapped trajectory, with the furniture that it was among.
#[derive(Serialize, Deserialize)]
pub(crate) struct Explored {
    trajectory: Trajectory,
    /// `None` for skills that leave out the standard drawer.
    #[serde(deserialize_with = "migration::added")]
    furniture: Option<Furniture>,
}

impl Explored {
    pub fn new(
        library: &Library,
        (table, kind): (Table, ValueKind),
        start: Scene,
        runs: usize,
        rng: &mut Rng,
    ) -> Result<Self> {
        let skills = library.repertoire(table, kind, Cast::numbered(&start))?;
        let furniture = (table == Table::Furnished).then(|| start.furniture.clone());
        // Any scenario would do, since `start` replaces its scene and nothing reads its goal.
        let mut tabletop = Tabletop::new(Scenario::of_task(Task::Stow, None)?, Ending::Never, 0)?;
        let observation = tabletop.begin_at(start);
        let trajectory = explore(tabletop, observation, Box::new(skills.clone()), runs, rng)?;
        Ok(Self { trajectory: trajectory.snapped(&skills), furniture })
    }

    pub fn runs(&self) -> usize {
        self.trajectory.skills.len()
    }
}

/// Trajectories are peers if they have as many blocks, and the same kinds of furniture and locks.
pub(crate) fn experience<'a>(
    vocabulary: &Vocabulary,
    explored: &'a [Explored],
) -> Result<Experience<'a>> {
    let mut groups: BTreeMap<_, Vec<&Explored>> = BTreeMap::new();
    for it in explored {
        let pieces =
            it.furniture.iter().flat_map(|it| it.iter().map(|piece| (piece.kind, piece.locked_by)));
        groups.entry((it.trajectory.objects, Vec::from_iter(pieces))).or_default().push(it);
    }
    let group = |((objects, pieces), peers): ((usize, Vec<_>), Vec<&'a Explored>)| {
        let mut blocks = Vec::from_iter((0..objects).map(|it| it.to_string()));
        let cast = match peers[0].furniture.clone() {
            None => Cast::standard(blocks),
            Some(furniture) => {
                let pieces = blocks.split_off(objects.saturating_sub(pieces.len()));
                Cast { blocks, pieces, furniture, outcomes: Vec::new() }
            }
        };
        Ok((vocabulary.ground(&cast)?.0, peers.iter().map(|it| &it.trajectory).collect()))
    };
    Experience::of_groups(groups.into_iter().map(group).collect::<Result<_>>()?, 0)
}
