//! The standard table's seven skills, learned again from their outcomes and random weights, beside the built-in
//! ones with their designed inputs and starts. Names after `--` choose some of them.
//!
//! Both are run once from the same states, which chains of the built-in skills have left.

use anyhow::Result;
use rand::seq::IndexedRandom;
use valuespace::agent::{Agent, SKILLS, STANDARD_SKILLS, SkillRecipe, possible_outcomes};
use valuespace::env::{Outcome, Predicate, Scenario, Scene, Task};
use valuespace::gym::{all_cores, parallel_map, stream};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SEED: u64 = 4242;
const CHAINS: u64 = 400;
const RUNS: usize = 400;

fn main() -> Result<()> {
    let (agent, threads) = (Agent::embedded()?, all_cores());
    let states = |distractors| -> Result<Vec<Scene>> {
        let scenario = Scenario::of_task(Task::Random, None)?.with_distractors(distractors)?;
        Ok(parallel_map(threads, 0..CHAINS, |it| agent.hand_off_states(&scenario, SEED, it))?
            .concat())
    };
    let states = [states(0)?, states(16)?];
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    println!(
        "| Skill | Steps | General | Designed | General, 16 distractors | Designed, 16 distractors |"
    );
    for skill in SKILLS[..STANDARD_SKILLS]
        .iter()
        .filter(|it| chosen.is_empty() || chosen.contains(&it.name.into()))
    {
        let predicate = skill.outcome;
        // As among the built-in skills, these two need the most practice.
        let effort =
            if matches!(predicate, Predicate::Holding | Predicate::Near) { 1.0 } else { 0.4 };
        let recipe = SkillRecipe { effort, from_scratch: true, ..SkillRecipe::default() };
        let outcome = Outcome::new("general", predicate.types(), move |it| {
            let is_cheating = predicate == Predicate::Near && it.handling[0].was_lifted;
            Ok(predicate.about(&it.arguments).holds(it.scene) && !is_cheating)
        })?;
        let general = agent.learn_skill(&outcome, &recipe, threads, &mut |_, _| Ok(()))?;
        print!("| `{}` | {:.1} million |", skill.name, general.report().steps as f32 / 1e6);
        for scenes in &states {
            let rng = &mut stream(SEED, "arguments", 0);
            let starts = scenes
                .iter()
                .filter_map(|it| Some((*possible_outcomes(predicate, it).choose(rng)?, it)));
            let starts = Vec::from_iter(starts);
            let results = parallel_map(threads, starts.sample(rng, RUNS), |&(fact, scene)| {
                Ok([general.succeeds(fact.arguments, scene)?, agent.succeeds(fact, scene)?])
            })?;
            for column in 0..2 {
                print!(
                    " {} of {} |",
                    results.iter().filter(|it| it[column]).count(),
                    results.len()
                );
            }
        }
        println!();
    }
    Ok(())
}
