//! One episode told as text: each chosen skill, with the values that it was chosen from.

use valuespace_planners::{Reason, RunRecord};
use valuespace_tabletop::{Episode, Event};
use valuespace_vfs::Stop;

use crate::recording::{ending, fact_list};

const BAR_WIDTH: usize = 20;
/// With more axes than two blocks have, only those in the goal or in the plan are shown.
const MAX_FULL_AXES: usize = 12;

pub struct Narrator {
    pub text: String,
    runs: usize,
    /// Disturbances during the present run, which is told once it ends.
    pending: String,
}

impl Narrator {
    pub fn new(episode: &Episode) -> Self {
        let text = format!("goal: {}\n", fact_list(&episode.env().problem().goal, episode));
        Self { text, runs: 0, pending: String::new() }
    }

    pub fn tell(&mut self, event: &Event, episode: &Episode) {
        match event {
            Event::Stepped => {}
            Event::Disturbed(disturbance) => {
                self.pending +=
                    &format!("   ! {}\n", disturbance.describe(&episode.env().scenario().cast()))
            }
            Event::Ran(record) => self.tell_run(record, episode),
            Event::Ended(score) => {
                self.text += &format!("{}\n{}\n", self.pending, ending(score, episode, false))
            }
        }
    }

    fn tell_run(&mut self, record: &RunRecord, episode: &Episode) {
        let (names, plan) = (episode.grounded().names(), &record.plan.skills);
        self.runs += 1;
        self.text += &format!("\n{}. {}", self.runs, names[record.skill()]);
        if plan.len() > 1 {
            self.text += &format!(
                "   (then {})",
                plan[1..].iter().map(|&skill| names[skill].as_str()).collect::<Vec<_>>().join(", ")
            );
        }
        self.text += "\n";
        if let Some(Reason { subgoal, rule }) = &record.plan.reason {
            self.text += &format!("   subgoal: {subgoal}\n   rule: {rule}\n");
        }
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        for (axis, (name, &value)) in names.iter().zip(&record.before).enumerate() {
            let in_goal = episode.goal().formula().literals().find(|(range, _)| range.0 == axis);
            if names.len() <= MAX_FULL_AXES || in_goal.is_some() || plan.contains(&axis) {
                let pointer = if axis == record.skill() { '>' } else { ' ' };
                let line = format!(
                    "   {pointer} {name:width$} {} {value:.2} {:6} {}",
                    bar(value),
                    episode.scale().read(value).name(),
                    in_goal.map_or("", |(_, sign)| if sign { "goal" } else { "goal: not done" })
                );
                self.text += &format!("{}\n", line.trim_end());
            }
        }
        let how = match record.stop {
            Some(Stop::Collapsed) => "stopped, as its value collapsed,",
            Some(Stop::TimedOut) => "ran out of time",
            Some(Stop::Finished) | None => "finished",
        };
        self.text += &std::mem::take(&mut self.pending);
        self.text += &format!(
            "   {how} after {} steps; its value is now {:.2}\n",
            record.steps,
            record.after[record.skill()]
        );
    }
}

fn bar(value: f32) -> String {
    let filled = (value * BAR_WIDTH as f32).round() as usize;
    "█".repeat(filled) + &"·".repeat(BAR_WIDTH - filled)
}
