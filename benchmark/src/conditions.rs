//! What every method is tested on.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use valuespace_env::{Observe, Scenario, Shift, Task};

pub(crate) const SHORT_TASKS: [Task; 3] = [Task::Stow, Task::Retrieve, Task::Swap];
const DISTRACTOR_COUNTS: [usize; 5] = [0, 2, 4, 8, 16];
const TIDY_BLOCKS: [usize; 5] = [2, 3, 4, 5, 6];
/// More task blocks than training ever has.
const MANY_BLOCKS: usize = 6;

/// Where a condition belongs in the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Series {
    Distractors(usize),
    PlanLength(usize),
    AllShifts,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub name: String,
    pub label: String,
    pub series: Series,
    pub tasks: Vec<Task>,
    pub blocks: usize,
    pub distractors: usize,
    pub shifts: Vec<Shift>,
}

impl Condition {
    pub fn scenario(&self, task: Task, observe: Observe) -> Result<Scenario> {
        Scenario { observe, ..Scenario::of_task(task, Some(self.blocks))? }
            .with_distractors(self.distractors)?
            .with_shifts(&self.shifts)
    }

    fn plain(name: impl Into<String>, label: impl Into<String>) -> Self {
        let (name, label) = (name.into(), label.into());
        Self {
            name,
            label,
            series: Series::Other,
            tasks: SHORT_TASKS.into(),
            blocks: 2,
            distractors: 0,
            shifts: Vec::new(),
        }
    }

    fn with_distractors(distractors: usize) -> Self {
        let label = match distractors {
            0 => "No shift".into(),
            _ => format!("{distractors} distractors"),
        };
        Self {
            series: Series::Distractors(distractors),
            distractors,
            ..Self::plain(format!("distractors-{distractors}"), label)
        }
    }

    fn tidy(blocks: usize) -> Self {
        let label = format!("tidy {blocks} ({} skills)", 2 * blocks + 2);
        Self {
            series: Series::PlanLength(2 * blocks + 2),
            tasks: vec![Task::Tidy],
            blocks,
            ..Self::plain(format!("tidy-{blocks}"), label)
        }
    }

    pub fn all_shifts() -> Self {
        let plain = Self::plain("all", "All shifts together");
        Self {
            series: Series::AllShifts,
            blocks: MANY_BLOCKS,
            distractors: 16,
            shifts: Shift::PHYSICAL.into(),
            ..plain
        }
    }

    fn alone(shift: Shift) -> Self {
        let (label, distractors) = match shift {
            Shift::OddDistractors => ("8 odd distractors", 8),
            Shift::OddBlocks => ("Odd blocks", 0),
            Shift::Physics => ("Mass and friction", 0),
            Shift::InDrawer => ("Distractors in the drawer", 2),
            Shift::Beside => ("Distractors beside the target", 2),
            Shift::Moving => ("Moving distractors", 4),
            Shift::HandStart => ("Gripper start", 0),
            Shift::Table => ("Table colour and texture", 0),
            Shift::Light => ("Lighting", 0),
            Shift::Camera => ("Camera jitter", 0),
        };
        Self { distractors, shifts: vec![shift], ..Self::plain(shift.name(), label) }
    }

    /// Each shift but the number of distractors on its own, then all together.
    fn shifted() -> Vec<Self> {
        let crowd =
            Self::plain(format!("blocks-{MANY_BLOCKS}"), format!("{MANY_BLOCKS} task blocks"));
        let crowd = Self { blocks: MANY_BLOCKS, ..crowd };
        Shift::PHYSICAL.map(Self::alone).into_iter().chain([crowd, Self::all_shifts()]).collect()
    }

    pub fn all(observe: Observe) -> Vec<Self> {
        match observe {
            Observe::State => Self::state_track(),
            Observe::Pixels => Self::image_track(),
        }
    }

    fn image_track() -> Vec<Self> {
        let shifts = [&[Shift::OddDistractors], &Shift::VISUAL[..]].concat();
        let mut conditions = vec![Self::with_distractors(0)];
        conditions.extend(shifts.iter().copied().map(Self::alone));
        conditions.push(Self { blocks: 2, distractors: 8, shifts, ..Self::all_shifts() });
        conditions
    }

    fn state_track() -> Vec<Self> {
        // The drawer has no room for more than four blocks beside its distractors.
        let long = Self {
            name: "all-tidy-4".into(),
            label: "All shifts, tidy 4".into(),
            series: Series::Other,
            tasks: vec![Task::Tidy],
            blocks: 4,
            ..Self::all_shifts()
        };
        let counts = DISTRACTOR_COUNTS.map(Self::with_distractors).into_iter();
        counts.chain(Self::shifted()).chain(TIDY_BLOCKS.map(Self::tidy)).chain([long]).collect()
    }
}
