//! Counts an episode's skill runs against its budget, which grows by what disturbances cost.

use valuespace_env::{Problem, Scene, Situation, shortest_plan};

pub(crate) struct Ledger {
    pub runs: usize,
    /// The situation in which the present run began.
    run_start: Situation,
    /// While a disturbance is being paid for: the runs at which the episode could have ended.
    undisturbed_end: Option<usize>,
    lost_skills: usize,
    /// The runs that were made before the budget was last renewed.
    forgiven: usize,
}

impl Ledger {
    pub fn new(start: &Scene) -> Self {
        let run_start = Situation::of(start);
        Self { runs: 0, run_start, undisturbed_end: None, lost_skills: 0, forgiven: 0 }
    }

    pub fn renew(&mut self) {
        self.forgiven = self.runs;
    }

    pub fn note_disturbance(&mut self, problem: &Problem) {
        if self.undisturbed_end.is_none() {
            self.undisturbed_end = self.earliest_end(problem);
        }
    }

    /// Counts a run that ended in `scene`. A disturbance is priced once all is calm again.
    pub fn count_run(&mut self, problem: &Problem, scene: &Scene, is_calm: bool) {
        self.runs += 1;
        self.run_start = Situation::of(scene);
        if let Some(undisturbed) = self.undisturbed_end.take_if(|_| is_calm) {
            self.lost_skills += self.earliest_end(problem).unwrap_or(0).saturating_sub(undisturbed);
        }
    }

    pub fn is_spent(&self, problem: &Problem) -> bool {
        self.runs - self.forgiven >= problem.budget() + self.lost_skills
    }

    pub fn fewest_skills(&self, problem: &Problem) -> usize {
        problem.fewest_skills + self.lost_skills
    }

    /// The fewest runs in all with which the goal could be reached from the start of this run.
    fn earliest_end(&self, problem: &Problem) -> Option<usize> {
        Some(self.runs + shortest_plan(self.run_start, &problem.goal)?.len())
    }
}
