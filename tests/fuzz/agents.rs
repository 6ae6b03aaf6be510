//! Agent folders. The manifest's checksums are made to match, so that the other checks are reached.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;
use valuespace::agent::{Agent, Episode, PlannerKind, Settings, ValueKind};
use valuespace::env::{Scenario, Task};
use valuespace::gym::stream;
use valuespace::nn::{Mlp, load_networks, save_networks};

use crate::edits::{edited, of_text};
use crate::json::{mutated, mutations};
use crate::{fuzz, read_or_refused, write_sparse};

const MANIFEST: &[u8] = include_bytes!("../../tabletop/embedded/manifest.json");
const WEIGHTS: &[u8] = include_bytes!("../../tabletop/embedded/weights.safetensors");
const RULES: &[u8] = include_bytes!("../../tabletop/embedded/rules.json");

fn write(folder: &Path, manifest: &[u8], weights: &[u8], rules: &[u8]) {
    let names = ["manifest.json", "weights.safetensors", "rules.json"];
    for (name, bytes) in names.into_iter().zip([manifest, weights, rules]) {
        fs::write(folder.join(name), bytes).unwrap();
    }
}

fn load(manifest: &[u8], weights: &[u8], rules: &[u8]) -> anyhow::Result<Agent> {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), manifest, weights, rules);
    Agent::load(folder.path())
}

fn load_resealed(weights: &[u8], rules: &[u8]) -> anyhow::Result<Agent> {
    let mut manifest: Value = serde_json::from_slice(MANIFEST).unwrap();
    manifest["weights_crc32"] = crc32fast::hash(weights).into();
    manifest["rules_crc32"] = crc32fast::hash(rules).into();
    load(manifest.to_string().as_bytes(), weights, rules)
}

/// An odd agent may fail its task, or stop with an error.
fn play(agent: &Agent, planner: PlannerKind) {
    for (values, task) in ValueKind::ALL.into_iter().zip([Task::Swap, Task::Stow]) {
        let settings = Settings { planner, values, ..Settings::default() };
        let episode = Episode::new(agent, &Scenario::of_task(task, None).unwrap(), settings, 0);
        episode.and_then(|mut episode| episode.finish()).ok();
    }
}

fn weights_are_read(weights: &[u8], planner: PlannerKind) -> bool {
    let agent = read_or_refused(load_resealed(weights, RULES), "weights.safetensors");
    agent.inspect(|agent| play(agent, planner)).is_some()
}

/// A safetensors file is the length of its JSON header, the header, and the numbers.
fn split_weights() -> (&'static [u8], &'static [u8]) {
    let (length, rest) = WEIGHTS.split_first_chunk().unwrap();
    rest.split_at(u64::from_le_bytes(*length) as usize)
}

fn join_weights(header: &[u8], numbers: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header, numbers].concat()
}

#[test]
fn manifests() {
    let manifest = prop_oneof![
        mutations().prop_map(|mutations| mutated(MANIFEST, &mutations)),
        of_text().prop_map(|edits| edited(MANIFEST, &edits)),
    ];
    fuzz(100, manifest, |manifest| {
        read_or_refused(load(&manifest, WEIGHTS, RULES), "cannot load the agent in").is_some()
    });
}

#[test]
fn the_header_of_the_weights() {
    let dtype = select(vec!["F32", "I32", "U32", "F64", "F16", "F4", "BOOL"]);
    fuzz(60, (mutations(), dtype, any::<bool>()), |(mutations, dtype, is_mutated)| {
        let (header, numbers) = split_weights();
        let header = if is_mutated {
            mutated(header, &mutations)
        } else {
            String::from_utf8_lossy(header).replacen("F32", dtype, 1).into()
        };
        weights_are_read(&join_weights(&header, numbers), PlannerKind::Search)
    });
}

#[test]
fn extreme_weights() {
    let number = select(vec![f32::NAN, f32::NEG_INFINITY, f32::MAX, f32::MIN, 1e20]);
    let case = (any::<Index>(), select(vec![1, 100, 100_000]), number, select(&PlannerKind::ALL));
    fuzz(30, case, |(at, count, number, planner)| {
        let (header, mut numbers) = (split_weights().0, split_weights().1.to_vec());
        let first = at.index(numbers.len() / 4);
        for bytes in numbers.chunks_mut(4).skip(first).take(count) {
            bytes.copy_from_slice(&number.to_le_bytes());
        }
        weights_are_read(&join_weights(header, &numbers), planner)
    });
}

#[test]
fn networks_of_other_shapes() {
    let hidden = proptest::collection::vec(select(vec![1, 7]), 0..3);
    let case = (any::<Index>(), [select(&[0, 0, 1]), select(&[0, 0, 1])], hidden);
    fuzz(
        40,
        (case, select(&PlannerKind::ALL)),
        |((which, [more_in, more_out], hidden), planner)| {
            let mut networks = load_networks(WEIGHTS).unwrap();
            let which = which.index(networks.len());
            let net = networks.values_mut().nth(which).unwrap();
            let rng = &mut stream(0, "fuzz", 0);
            *net = Mlp::new(net.inputs() + more_in, &hidden, net.outputs() + more_out, rng);
            weights_are_read(&save_networks(&networks).unwrap(), planner)
        },
    );
}

#[test]
fn layers_that_do_not_fit_together_are_refused() {
    let (header, numbers) = split_weights();
    let header = String::from_utf8_lossy(header)
        .replace("pick.actor.1.", "swapped")
        .replace("pick.critic.0.", "pick.actor.1.")
        .replace("swapped", "pick.critic.0.");
    let error = load_resealed(&join_weights(header.as_bytes(), numbers), RULES).unwrap_err();
    assert!(format!("{error:#}").contains("`pick.actor` in weights.safetensors does not fit"));
}

#[test]
fn rules() {
    fuzz(200, mutations(), |mutations| {
        let agent = load_resealed(WEIGHTS, &mutated(RULES, &mutations));
        let Some(agent) = read_or_refused(agent, "rules.json") else { return false };
        let scenario = Scenario::of_task(Task::Tower, None).unwrap();
        let mut episode = Episode::new(&agent, &scenario, Settings::default(), 0).unwrap();
        let problem = episode.problem().unwrap();
        for theory in ValueKind::ALL.iter().filter_map(|&it| agent.strategy(it).theory.as_ref()) {
            let (pddl, names) = (theory.pddl(&problem).unwrap(), problem.names());
            let predict = theory.predictor(names).unwrap();
            (0..names.len()).for_each(|it| drop(predict(&vec![0.5; names.len()], it).unwrap()));
            drop([theory.to_string(), pddl.domain(), pddl.problem()]);
            theory.pddl_plan(&problem).unwrap();
        }
        play(&agent, PlannerKind::Symbolic);
        true
    });
}

#[test]
fn oversized_files_are_refused_unread() {
    for name in ["manifest.json", "weights.safetensors", "rules.json"] {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), MANIFEST, WEIGHTS, RULES);
        write_sparse(&folder.path().join(name), 1 << 30);
        let refusal = format!("{name} is over the limit");
        assert!(read_or_refused(Agent::load(folder.path()), &refusal).is_none());
    }
    assert!(crate::counting::largest_allocation() < crate::MAX_ALLOCATION);
}
