//! The moments of one episode, and the playhead that moves through them.

use anyhow::{Result, ensure};
use valuespace::agent::Poke;
use valuespace::dashboard::Dashboard;
use valuespace::env::robot::{Command, STILL};
use valuespace::env::{CONTROL_PERIOD, Scene, Touch};
use valuespace::recording::{Input, Moment, Pilot};

use crate::simulation::{Request, Simulation};

pub(crate) const SPEEDS: [f32; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
/// Half an hour of control steps, which bounds the memory that an episode takes.
const MAX_MOMENTS: usize = 18_000;
/// While paused, things get this many control steps to come to rest after a poke.
const SETTLE_STEPS: usize = 8;

pub struct Player {
    simulation: Simulation,
    moments: Vec<Moment>,
    /// Moments that have been asked for and have not arrived.
    pending: usize,
    /// In control steps.
    playhead: f32,
    /// While paused, the moment that the playhead stops at.
    stop: Option<usize>,
    /// Whether the playhead was moved back, and has not yet caught up.
    is_rewound: bool,
    /// The moment that the next request goes back to.
    branch: Option<usize>,
    /// An index into [`SPEEDS`].
    pub(crate) speed: usize,
    /// What the person has done since the last request.
    pokes: Vec<Poke>,
    touch: Option<Touch>,
    command: Option<Command>,
    /// What is left of [`SETTLE_STEPS`].
    settling: usize,
    /// While paused and running a clicked skill, the moment that it began from.
    clicked_at: Option<usize>,
    pub(crate) is_left_alone: bool,
}

impl Player {
    pub(crate) fn new(simulation: Simulation) -> Self {
        Self {
            moments: vec![simulation.start.clone()],
            simulation,
            pending: 0,
            playhead: 0.0,
            stop: None,
            is_rewound: false,
            branch: None,
            speed: SPEEDS.partition_point(|&speed| speed < 1.0),
            pokes: Vec::new(),
            touch: None,
            command: None,
            settling: 0,
            clicked_at: None,
            is_left_alone: true,
        }
    }

    /// The moment on show, which the scene is moving towards.
    pub fn position(&self) -> usize {
        self.playhead.ceil() as usize
    }

    pub fn last(&self) -> usize {
        self.moments.len() - 1
    }

    pub fn now(&self) -> &Moment {
        &self.moments[self.position()]
    }

    pub fn dashboard(&self) -> Dashboard<'_> {
        Dashboard { legend: &self.simulation.legend, moments: &self.moments[..=self.position()] }
    }

    /// The scene at the playhead, between two control steps.
    pub fn scene(&self) -> Scene {
        let before = &self.moments[self.playhead as usize].scene;
        before.towards(&self.now().scene, self.playhead.fract())
    }

    pub fn is_playing(&self) -> bool {
        self.stop.is_none()
    }

    /// Whether nothing more will move unless the person does something.
    pub fn is_at_rest(&self) -> bool {
        let has_arrived = match self.stop {
            Some(stop) => {
                self.playhead >= stop as f32 && self.settling == 0 && self.clicked_at.is_none()
            }
            None => self.playhead >= self.last() as f32 && self.has_ended(),
        };
        has_arrived && self.pending == 0 && !self.is_meddled_with()
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        self.stop = (!is_playing).then(|| self.stop.unwrap_or(self.position()));
        if is_playing {
            (self.settling, self.clicked_at) = (0, None);
        }
    }

    /// Plays on to a later moment and pauses there, or at the end.
    pub fn play_until(&mut self, moment: usize) {
        self.stop = Some(moment.max(self.position()));
    }

    pub fn step(&mut self) {
        self.play_until(self.stop.unwrap_or(self.position()) + 1);
    }

    /// Pauses at a moment that has already been played.
    pub fn seek(&mut self, moment: usize) {
        let moment = moment.min(self.last());
        (self.playhead, self.stop, self.is_rewound) = (moment as f32, Some(moment), true);
        (self.settling, self.clicked_at, self.is_left_alone) = (0, None, false);
    }

    pub fn poke(&mut self, poke: Poke) {
        match poke {
            Poke::Touch(touch) => self.touch = Some(touch),
            _ => self.pokes.push(poke),
        }
    }

    /// Takes the robot from the agent, which pauses it.
    pub fn drive(&mut self, command: Command) {
        self.set_playing(false);
        self.command = Some(command);
    }

    /// Lets `seconds` pass. It never waits for the simulation.
    pub(crate) fn update(&mut self, seconds: f32) -> Result<()> {
        self.receive()?;
        let pace = seconds * SPEEDS[self.speed] / CONTROL_PERIOD;
        let limit = self.stop.unwrap_or(usize::MAX).min(self.last());
        self.playhead = (self.playhead + pace).min(limit as f32).max(self.playhead);
        self.is_rewound &= self.position() < self.last();
        if self.is_meddled_with() {
            self.is_left_alone = false;
            if self.is_rewound {
                // Moments of the old future must arrive before they can be dropped.
                if self.pending > 0 {
                    return Ok(());
                }
                self.moments.truncate(self.position() + 1);
                (self.branch, self.is_rewound) = (Some(self.last()), false);
            }
            // A pause can leave the playhead short of what has been simulated.
            self.stop = self.stop.map(|stop| stop.max(self.last() + self.pending));
        }
        self.request_up_to(self.playhead + 2.0 * pace)
    }

    /// Takes in the moments that have arrived. An error pauses.
    fn receive(&mut self) -> Result<()> {
        for reply in self.simulation.replies.try_iter() {
            self.pending -= 1;
            self.moments.extend(reply.inspect_err(|_| self.stop = Some(0))?);
        }
        let last = self.last();
        self.clicked_at.take_if(|&mut start| start < last && self.moments[last].plan.is_none());
        if self.pending == 0 && self.has_ended() {
            self.stop = self.stop.map(|stop| stop.min(last));
        }
        Ok(())
    }

    fn request_up_to(&mut self, horizon: f32) -> Result<()> {
        let first = self.last() + self.pending;
        for from in first..=horizon as usize {
            let Some(pilot) = self.pilot(from) else { break };
            ensure!(from < MAX_MOMENTS, "this episode has run for half an hour: restart it");
            let mut pokes = std::mem::take(&mut self.pokes);
            pokes.extend(self.touch.map(Poke::Touch));
            let branch = self.branch.take();
            self.simulation.requests.send(Request { branch, input: Input { pilot, pokes } })?;
            self.stop = self.stop.map(|stop| stop.max(from + 1));
            self.pending += 1;
        }
        if self.last() + self.pending > first {
            (self.touch, self.command) = (None, None);
        }
        Ok(())
    }

    /// Who takes the step after moment `from`, if anyone does.
    fn pilot(&mut self, from: usize) -> Option<Pilot> {
        let is_wanted = self.is_meddled_with() || !self.has_ended();
        let Some(stop) = self.stop else { return is_wanted.then_some(Pilot::Planner) };
        if self.pokes.iter().any(|poke| matches!(poke, Poke::RunSkill(_))) {
            self.clicked_at = Some(from);
        }
        if self.clicked_at.is_some() && self.command.is_none() {
            Some(Pilot::Skill)
        } else if self.is_meddled_with() {
            self.settling = SETTLE_STEPS;
            Some(Pilot::Person(self.command.unwrap_or(STILL)))
        } else if self.settling > 0 {
            self.settling -= 1;
            Some(Pilot::Person(STILL))
        } else {
            (from < stop && is_wanted).then_some(Pilot::Planner)
        }
    }

    fn has_ended(&self) -> bool {
        self.moments[self.last()].ending.is_some()
    }

    fn is_meddled_with(&self) -> bool {
        !self.pokes.is_empty() || self.touch.is_some() || self.command.is_some()
    }
}
