//! A report as a table with warnings, in plain text and for notebooks.

use std::fmt;

use maud::html;

use super::{Report, SkillReport};

const HEADINGS: [&str; 6] = [
    "Skill",
    "Succeeded",
    "When it read \"can\"",
    "Calibration error",
    "False \"done\"",
    "Missed \"done\"",
];
/// A value needs about this many successes to learn where its skill works.
const FEW_SUCCESSES: usize = 10;
/// A share of fewer than this says too little to warn of.
const FEW_TESTS: usize = 8;
const LEAST_SUCCESS: f32 = 0.7;
const MOST_FALSE_DONE: f32 = 0.05;
const MOST_MISSED_DONE: f32 = 0.2;
const LEAST_RECALL: f64 = 0.7;

fn share([count, all]: [usize; 2]) -> Option<f32> {
    (all >= FEW_TESTS).then(|| count as f32 / all as f32)
}

fn fraction([count, all]: [usize; 2]) -> String {
    if all == 0 { "-".into() } else { format!("{count} of {all}") }
}

impl SkillReport {
    fn cells(&self) -> [String; 6] {
        let error = self.calibration_error.map_or("-".into(), |it| format!("{it:.2}"));
        let [all, can, wrong, missed] =
            [self.successes, self.successes_at_can, self.false_done, self.missed_done]
                .map(fraction);
        [self.name.clone(), all, can, error, wrong, missed]
    }

    /// The worst thing that is wrong with it.
    fn warning(&self) -> Option<String> {
        let ([successes, runs], is_skill) = (self.successes, !self.is_predicate);
        let fault = if self.held[0] == self.held[1] {
            "held in every state, so nothing shows what it depends on".into()
        } else if is_skill && runs == 0 {
            "never ran: it needs objects of its types, and states in which it is not done".into()
        } else if is_skill && successes == 0 {
            format!("never succeeded in {runs} runs: check its policy, its check and its max_steps")
        } else if self.held[0] == 0 {
            "never held, so it was not learned".into()
        } else if is_skill && successes < FEW_SUCCESSES {
            format!("succeeded in only {successes} of {runs} runs: learn from more")
        } else if share(self.false_done).is_some_and(|it| it > MOST_FALSE_DONE) {
            let wrong = fraction(self.false_done);
            format!(
                "read \"done\" falsely in {wrong} states: does its outcome show in the observation?"
            )
        } else if share(self.missed_done).is_some_and(|it| it > MOST_MISSED_DONE) {
            let missed = fraction(self.missed_done);
            format!("did not read \"done\" in {missed} states where its check held")
        } else if share(self.successes_at_can).is_some_and(|it| it < LEAST_SUCCESS) {
            let worked = fraction(self.successes_at_can);
            format!(
                "worked in only {worked} runs that began at \"can\", so plans will gamble on it"
            )
        } else {
            return None;
        };
        Some(format!("`{}` {fault}", self.name))
    }
}

impl Report {
    /// A plain sentence for each thing that was not learned.
    pub fn warnings(&self) -> Vec<String> {
        let untested = (self.test_episodes == 0).then(|| {
            "there were too few episodes to keep any for testing: learn from more runs".into()
        });
        let model = self.model.filter(|it| it.happened >= FEW_TESTS && it.recall() < LEAST_RECALL);
        let model = model.map(|it| {
            let foreseen = fraction([it.foreseen, it.happened]);
            format!("the model foresaw only {foreseen} changes: a predicate may show what it lacks")
        });
        self.skills.iter().filter_map(SkillReport::warning).chain(untested).chain(model).collect()
    }

    /// The sentences under the table.
    fn notes(&self) -> Vec<String> {
        let Self { episodes, test_episodes, env_steps, .. } = self;
        let data = format!(
            "From {episodes} episodes and {env_steps} env steps. The last four columns are from the \
             {test_episodes} episodes that were kept for testing."
        );
        let model = self.model.map(|it| {
            let (foreseen, wrong) = (fraction([it.foreseen, it.happened]), it.predicted - it.foreseen);
            format!("In those, the model foresaw {foreseen} changes of reading, and predicted {wrong} wrongly.")
        });
        let warnings = self.warnings().into_iter().map(|it| format!("Warning: {it}"));
        [data].into_iter().chain(model).chain(warnings).collect()
    }

    pub fn to_html(&self) -> String {
        let page = html! {
            table {
                thead { tr { @for heading in HEADINGS { th { (heading) } } } }
                tbody { @for skill in &self.skills { tr { @for cell in skill.cells() { td { (cell) } } } } }
            }
            @for note in self.notes() { p { (note) } }
        };
        page.into_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.skills.iter().map(SkillReport::cells);
        let rows = Vec::from_iter([HEADINGS.map(String::from)].into_iter().chain(rows));
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths: [usize; 6] = std::array::from_fn(|column| width(column).unwrap_or(0));
        for row in &rows {
            write!(f, "{:<1$}", row[0], widths[0])?;
            row.iter()
                .zip(widths)
                .skip(1)
                .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
            writeln!(f)?;
        }
        write!(f, "\n{}", self.notes().join("\n"))
    }
}
