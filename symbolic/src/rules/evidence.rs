//! What trajectories show of each skill, as columns of bits that a rule's scope can be tested on at once.

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rand::seq::IteratorRandom;
use valuespace_gym::stream;
use valuespace_vfs::Reading;

use super::outcomes::Changes;
use super::{Case, Literal, Scope, Term};
use crate::universe::{Pattern, State, Universe, Vocabulary};
use crate::{Log, Map};

/// For each skill, the most cases in which only its reading is looked at.
const MAX_GLANCES: usize = 12_000;
/// Misreadings can show two objects where there is only room for one.
const MAX_CROWDED_SHARE: f64 = 0.03;

struct Moment<'a> {
    universe: usize,
    readings: &'a [f32],
    state: State,
    /// The skill that leads to the next moment.
    skill: Option<usize>,
}

/// Every state of the trajectories, as atoms.
pub(super) struct Record<'a> {
    universes: Vec<Universe>,
    moments: Vec<Moment<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(vocabulary: &Vocabulary, logs: &'a [Log]) -> Result<Self> {
        let mut record = Self { universes: Vec::new(), moments: Vec::new() };
        for (index, log) in logs.iter().enumerate() {
            let universe = Universe::new(vocabulary, &log.names)?;
            for trajectory in &log.trajectories {
                record.moments.extend(trajectory.states.iter().enumerate().map(
                    |(step, readings)| Moment {
                        universe: index,
                        readings,
                        state: universe.state(readings),
                        skill: trajectory.skills.get(step).copied(),
                    },
                ));
            }
            record.universes.push(universe);
        }
        Ok(record)
    }

    /// Whether something fills `pattern` at times, and hardly ever two things at once.
    pub fn is_unique(&self, pattern: Pattern) -> bool {
        let (mut filled, mut crowded) = (0, 0);
        for Moment { universe, state, .. } in &self.moments {
            let universe = &self.universes[*universe];
            let mut anchors: Vec<usize> = (universe.holding(state, pattern.predicate))
                .map(|objects| objects[1 - pattern.blank])
                .collect();
            anchors.sort_unstable();
            for fillers in anchors.chunk_by(|a, b| a == b) {
                filled += 1;
                crowded += usize::from(fillers.len() > 1);
            }
        }
        (crowded as f64) < MAX_CROWDED_SHARE * filled as f64
    }

    pub fn evidence(&self, schema: usize) -> Evidence<'_> {
        let reads = |moment: &Moment, skill: usize, reading: Reading| {
            moment.readings[skill] == reading.value()
        };
        let members: Vec<Vec<usize>> = (self.universes.iter())
            .map(|it| (0..it.skills.len()).filter(|&s| it.skills[s].schema == schema).collect())
            .collect();
        let (mut cases, mut afters) = (Vec::new(), Vec::new());
        for pair in self.moments.windows(2) {
            if let Some(skill) = pair[0].skill
                && self.universes[pair[0].universe].skills[skill].schema == schema
                && reads(&pair[0], skill, Reading::Can)
            {
                cases.push(self.case(&pair[0], skill));
                afters.push(&pair[1].state);
            }
        }
        let glances = (self.moments.iter().filter(|_| !afters.is_empty()))
            .flat_map(|moment| members[moment.universe].iter().map(move |&skill| (moment, skill)))
            .filter(|&(moment, skill)| !reads(moment, skill, Reading::Done))
            .sample(&mut stream(0, "glances", schema as u64), MAX_GLANCES);
        let mut afforded = FixedBitSet::with_capacity(cases.len() + glances.len());
        for (moment, skill) in glances {
            afforded.set(cases.len(), reads(moment, skill, Reading::Can));
            cases.push(self.case(moment, skill));
        }
        Evidence { cases, afters, afforded, columns: Map::default(), frames: Map::default() }
    }

    fn case<'b>(&'b self, moment: &'b Moment, skill: usize) -> Case<'b> {
        let universe = &self.universes[moment.universe];
        Case { universe, state: &moment.state, arguments: universe.skills[skill].objects }
    }
}

/// The cases of one schema: first its runs, then glances at whether it read "can".
pub(super) struct Evidence<'a> {
    pub cases: Vec<Case<'a>>,
    /// The state after each run.
    afters: Vec<&'a State>,
    /// The glances at which it did.
    pub afforded: FixedBitSet,
    columns: Map<Literal, FixedBitSet>,
    /// For some variables: the cases that bind them, and what the runs did to their objects.
    frames: Map<Vec<Term>, (FixedBitSet, Changes)>,
}

impl Evidence<'_> {
    pub fn runs(&self) -> usize {
        self.afters.len()
    }

    /// The cases in `scope`, and the changes as seen through its variables.
    pub fn cover(&mut self, scope: &Scope, unique: &[Pattern]) -> (FixedBitSet, &Changes) {
        let cases = &self.cases;
        let column = |holds: &dyn Fn(Case) -> bool| {
            let mut column = FixedBitSet::with_capacity(cases.len());
            column.extend((0..cases.len()).filter(|&case| holds(cases[case])));
            column
        };
        let (bound, changes) = self.frames.entry(scope.variables.clone()).or_insert_with(|| {
            let runs = cases.iter().copied().zip(self.afters.iter().copied());
            (
                column(&|case| case.bind(&scope.variables).is_some()),
                Changes::new(runs, &scope.variables, unique),
            )
        });
        let mut cover = bound.clone();
        for literal in &scope.context {
            let holds = || column(&|case| literal.holds(case));
            cover &= &*self.columns.entry(literal.clone()).or_insert_with(holds);
        }
        (cover, changes)
    }

    /// The runs that changed nothing.
    pub fn idle(&self) -> FixedBitSet {
        (0..self.runs()).filter(|&run| self.cases[run].state == self.afters[run]).collect()
    }
}
