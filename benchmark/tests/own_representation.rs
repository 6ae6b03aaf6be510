//! A representation from outside the crate, through the whole benchmark.

use std::fs;

use anyhow::Result;
use valuespace_benchmark::representations::{BUILT_IN, Maker};
use valuespace_benchmark::{Config, Report, Representation, Shard, Sweep};
use valuespace_env::observation::Sight;
use valuespace_tabletop::Agent;

/// The drawer's travel, the fingers' gap and each block's position.
struct Positions;

impl Representation for Positions {
    fn name(&self) -> &'static str {
        "positions"
    }

    fn label(&self) -> &'static str {
        "<b>Mine</b>"
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        let Sight { hand, drawer, objects } = Sight::read(observation)?;
        let positions = objects[..blocks].iter().map(|block| block.position.to_array());
        let slot =
            |[x, y, z]: [f32; 3]| [drawer.travel, hand.opening, hand.finger_force[0], x, y, z];
        Ok([[0.0; 3]].into_iter().chain(positions).flat_map(slot).collect())
    }
}

/// Sees nothing, and so shows that a score comes from the state and from nowhere else.
struct Blind;

impl Representation for Blind {
    fn name(&self) -> &'static str {
        "blind"
    }

    fn encode(&self, _agent: &Agent, _observation: &[f32], blocks: usize) -> Result<Vec<f32>> {
        Ok(vec![0.0; 1 + blocks])
    }
}

struct Ragged;

impl Representation for Ragged {
    fn name(&self) -> &'static str {
        "ragged"
    }

    fn encode(&self, _agent: &Agent, observation: &[f32], _blocks: usize) -> Result<Vec<f32>> {
        Ok(observation.to_vec())
    }
}

fn run(representations: &[Maker], effort: f32, folder: &std::path::Path) -> Result<Option<Report>> {
    let config = Config { episodes: 2, effort, ..Config::QUICK };
    Sweep { config, representations, shard: Shard::WHOLE, threads: 2, watch: &|_| {} }.run(folder)
}

#[test]
fn one_trait_adds_a_baseline_whose_score_comes_from_what_it_sees() {
    let folder = tempfile::tempdir().unwrap();
    let entrants: [Maker; 3] = [BUILT_IN[0], || Box::new(Positions), || Box::new(Blind)];
    let report = run(&entrants, 0.15, folder.path()).unwrap().unwrap();
    let unshifted = |row: &str| -> f32 {
        let line = report.summary.lines().find(|line| line.starts_with(row)).unwrap();
        line.split('|').nth(3).unwrap().trim().parse().unwrap()
    };
    for planner in ["mpc", "policy"] {
        assert!(unshifted(&format!("| Value space | {planner}")) > 80.0, "{}", report.summary);
        assert!(unshifted(&format!("| <b>Mine</b> | {planner}")) > 80.0, "{}", report.summary);
        assert!(unshifted(&format!("| blind | {planner}")) < 40.0, "{}", report.summary);
    }
    assert!(report.summary.contains("proving nothing: blind."));
    let page = fs::read_to_string(report.page).unwrap();
    assert!(page.contains("&lt;b&gt;Mine") && !page.contains("<b>Mine"));
}

#[test]
fn a_latent_without_equal_slots_or_a_name_twice_is_refused() {
    let refusal = |entrants: &[Maker]| {
        run(entrants, 0.001, tempfile::tempdir().unwrap().path()).unwrap_err().to_string()
    };
    assert!(refusal(&[|| Box::new(Ragged)]).contains("`ragged` needs equal slots"));
    assert!(refusal(&[BUILT_IN[0], BUILT_IN[0]]).contains("a name of its own"));
}
