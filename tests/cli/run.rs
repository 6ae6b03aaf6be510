use std::fs;

use serde_json::Value;

use crate::{json, output, repository};

fn trace(flags: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    output(folder.path(), &format!("run {flags} --trace trace.jsonl"));
    fs::read_to_string(folder.path().join("trace.jsonl")).unwrap()
}

#[test]
fn the_default_run_stows_the_blue_block_and_shows_its_values() {
    let text = output(repository(), "run");
    let chosen: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("   > ")?.split(' ').next()).collect();
    assert_eq!(chosen, ["open_drawer", "pick(blue)", "place_in_drawer(blue)", "close_drawer"]);
    assert!(
        text.contains("██████████··········") && text.contains("Success after 4 skills"),
        "{text}"
    );
}

#[test]
fn the_embedded_agent_solves_every_task() {
    for flags in [
        "--task stow",
        "--task retrieve --planner policy",
        "--task swap --planner search",
        "--task stow --values critic",
        "--task tidy",
        "--task tidy --blocks 6 --planner search",
        "--task tower --planner search",
        "--task rearrange --blocks 6",
        "--task random --planner search",
        "--goal 'holding(red), drawer_open' --distractors 8",
        "--scenario scenarios/unstack.toml",
        "--scenario scenarios/desk.toml",
    ] {
        let summary = json(&format!("run {flags} --episodes 20 --seed 1"));
        let number = |key: &str| summary[key].as_f64().unwrap();
        assert!(number("episodes") == 20.0 && number("successes") >= 17.0, "{flags}: {summary}");
        assert!(
            number("mean_skills") <= 1.25 * number("mean_optimal_skills")
                && number("decision_ms") > 0.0,
            "{flags}: {summary}"
        );
    }
}

#[test]
fn mpc_and_the_policy_build_tall_towers_and_take_others_apart() {
    for planner in ["mpc", "policy"] {
        for task in ["tower --blocks 5", "random --blocks 8", "tidy --blocks 6"] {
            let summary = json(&format!("run --planner {planner} --task {task} --episodes 60"));
            let number = |key: &str| summary[key].as_f64().unwrap();
            assert!(number("successes") >= 55.0, "{task}: {summary}");
            assert!(
                number("mean_skills") <= 1.1 * number("mean_optimal_skills"),
                "{task}: {summary}"
            );
        }
    }
}

#[test]
fn false_claims_are_the_failures_that_were_declared_done() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // The agent has never met blocks so small, and misreads some of their towers.
    let blocks =
        ["blue", "red"].map(|name| format!("{{ name = '{name}', size = 0.02 }}")).join(",");
    fs::write(&file, format!("blocks = [{blocks}]\ngoal = 'on(red, blue)'")).unwrap();
    let words = format!("run --scenario '{}' --episodes 60", file.path().display());
    let text = output(repository(), &words);
    let claims = text.matches("The values say that the goal holds. Failure").count();
    assert!(claims > 0 && text.contains(&format!("claims     {claims} false")), "{text}");
    assert_eq!(json(&words)["false_claims"], claims);
}

#[test]
fn a_blocked_drawer_ends_with_a_reason_and_not_with_the_budget() {
    for planner in ["mpc", "search", "policy", "symbolic"] {
        let command = format!("run --scenario scenarios/blocked-drawer.toml --planner {planner}");
        let many = output(repository(), &format!("{command} --episodes 10"));
        assert!(many.matches("The agent stopped").count() >= 9, "{many}");
        let text = output(repository(), &command);
        let ending = text.lines().last().unwrap();
        assert!(
            ending.contains("no plan reaches place_in_drawer(blue)")
                && ending.contains("open_drawer")
                && ending.contains("Failure"),
            "{text}"
        );
    }
}

#[test]
fn a_trace_is_the_same_on_any_number_of_threads() {
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        trace(&format!(
            "--task swap --disturb --episodes 9 --seed {} --threads {threads}",
            u64::MAX
        ))
    });
    assert!(one == two && two == seven);
    let line: Value = serde_json::from_str(one.lines().next().unwrap()).unwrap();
    assert_eq!(
        (&line["episode"], &line["skill"], &line["objects"][1]["name"]),
        (&0.into(), &"open_drawer".into(), &"red".into())
    );
    for key in ["axes", "before", "predicted", "after"] {
        assert_eq!(line[key].as_array().unwrap().len(), 12, "{key}");
    }
}

#[test]
fn a_trace_from_pixels_is_the_same_on_any_number_of_threads() {
    let flags = "--observe pixels --shift table,light --episodes 3 --threads";
    let [one, two, seven] = [1, 2, 7].map(|threads| trace(&format!("{flags} {threads}")));
    assert!(one == two && two == seven);
}

#[test]
fn a_file_outside_the_repository_adds_objects_and_a_task() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "blocks = [{ name = 'tin' }]\nobjects = [{ name = 'plum', shape = 'ball' }]\n\
                goal = ['holding(tin)']";
    fs::write(&file, text).unwrap();
    let trace = trace(&format!("--scenario '{}'", file.path().display()));
    let last: Value = serde_json::from_str(trace.lines().last().unwrap()).unwrap();
    assert_eq!([&last["skill"], &last["objects"][1]["name"]], ["pick(tin)", "plum"]);
    assert!(last["objects"][0]["position"][2].as_f64().unwrap() > 0.08);
}

#[test]
fn skills_reports_every_skill_in_order() {
    let table = json("skills --chains 40");
    let skills = table["skills"].as_array().unwrap();
    let names: Vec<_> = skills.iter().map(|skill| skill["name"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        [
            "open_drawer",
            "close_drawer",
            "pick",
            "place_in_drawer",
            "place_on_counter",
            "stack",
            "move_near",
            "press",
            "place_in_bin",
            "place_in_region"
        ]
    );
    for skill in skills {
        assert!(
            skill["success"].as_f64().unwrap() > 0.9
                && skill["calibration_error"].as_f64().unwrap() < 0.1,
            "{skill}"
        );
    }
}

#[test]
fn a_video_shows_the_episode_in_real_time_beside_its_bars() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "run --goal drawer_open";
    let told = output(folder.path(), &format!("{flags} --video out.GIF --trace trace.jsonl"));
    assert_eq!(told, output(folder.path(), flags));
    let trace: Value =
        serde_json::from_slice(&fs::read(folder.path().join("trace.jsonl")).unwrap()).unwrap();

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoder =
        options.read_info(fs::File::open(folder.path().join("out.GIF")).unwrap()).unwrap();
    let width = usize::from(decoder.width());
    let frames: Vec<_> = decoder.into_iter().map(Result::unwrap).collect();
    let hundredths: u64 = frames[..frames.len() - 1].iter().map(|it| u64::from(it.delay)).sum();
    // The run, a still second and the moment of the score.
    assert_eq!(hundredths, 10 * (trace["steps"].as_u64().unwrap() + 11));
    // Later frames hold only what changed.
    let count = |frame: usize, right_half: bool, is_wanted: fn(&[u8]) -> bool| {
        let pixels = frames[frame].buffer.chunks(4).enumerate();
        pixels
            .filter(|(at, pixel)| (at % width > width / 2) == right_half && is_wanted(pixel))
            .count()
    };
    for right_half in [false, true] {
        assert!(count(0, right_half, |pixel| pixel[2] / 2 > pixel[0].max(60)) > 100);
        assert!((10..100_000).contains(&count(11, right_half, |pixel| pixel[3] > 0)));
    }
}

#[test]
fn every_planner_reaches_a_goal_that_is_a_formula() {
    for goal in ["near(all, all)", "on(red, any), not on_counter(green) or in_drawer(blue)"] {
        for planner in ["mpc", "search", "policy", "symbolic"] {
            let words = format!("run --blocks 3 --goal '{goal}' --planner {planner} --episodes 10");
            assert!(json(&words)["successes"].as_u64() >= Some(9), "{words}");
        }
    }
}
