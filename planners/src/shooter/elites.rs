//! The best shot so far of each kind, for later shots to go on from.

use anyhow::Result;
use foldhash::HashMap;
use rand::RngExt;
use valuespace_gym::Rng;

use super::shot::Shot;
use crate::imagination::Outlook;

/// The share of shots that go on from the best of all, and the share of those that leave it early.
const BEST_SHARE: f64 = 0.3;
const EARLIER_SHARE: f64 = 0.3;
/// The others go on from the least used of this many elites.
const TOURNAMENT: usize = 3;

/// What is true where a shot ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Niche {
    /// This axis of the goal is met.
    Meets(usize),
    /// This skill can be run.
    Affords(usize),
}

struct Elite {
    niche: Niche,
    shot: Shot,
    draws: usize,
}

pub(super) struct Elites {
    best: Shot,
    elites: Vec<Elite>,
    /// Where each niche is in `elites`.
    places: HashMap<Niche, usize>,
}

impl Elites {
    pub fn new(root: Shot) -> Self {
        Self { best: root, elites: Vec::new(), places: HashMap::default() }
    }

    pub fn best(&self) -> &Shot {
        &self.best
    }

    /// Keeps `shot` for each niche in which it is the best.
    pub fn offer(&mut self, shot: &Shot, afforded: &[Vec<usize>], outlook: &Outlook) {
        if shot.score() < self.best.score() {
            self.best = shot.clone();
        }
        let affords = afforded.iter().flatten().copied().map(Niche::Affords);
        for niche in outlook.met(shot.end()).map(Niche::Meets).chain(affords) {
            let elite = || Elite { niche, shot: shot.clone(), draws: 0 };
            let place = *self.places.entry(niche).or_insert(self.elites.len());
            match self.elites.get_mut(place) {
                Some(old) if shot.score() < old.shot.score() => *old = elite(),
                Some(_) => {}
                None => self.elites.push(elite()),
            }
        }
    }

    /// The start of a shot. Elites that have seldom been drawn come first.
    pub fn draw(&mut self, outlook: &mut Outlook, rng: &mut Rng) -> Result<Shot> {
        let count = self.elites.len();
        if count == 0 || rng.random_bool(BEST_SHARE) {
            let length = self.best.skills.len();
            let kept =
                if rng.random_bool(EARLIER_SHARE) { rng.random_range(0..=length) } else { length };
            return Ok(self.best.prefix(kept));
        }
        let drawn = (0..TOURNAMENT).map(|_| rng.random_range(0..count));
        let place = drawn.min_by_key(|&place| self.elites[place].draws).unwrap_or(0);
        let Elite { niche, shot, draws } = &mut self.elites[place];
        *draws += 1;
        match *niche {
            Niche::Meets(_) => Ok(shot.clone()),
            Niche::Affords(skill) => shot.clone().following(&[skill], outlook),
        }
    }
}
