use std::fs;

use crate::{assert_refused, json, output, repository};

#[test]
fn rules_read_as_text_with_their_sketch() {
    let text = output(repository(), "rules");
    for part in
        ["place_on_counter(X) if holding(X)\n", "  no on(_, X)\n", "count[missing in_drawer(x)]"]
    {
        assert!(text.contains(part), "{text}");
    }
    assert_ne!(text, output(repository(), "rules --values critic"));
}

#[test]
fn the_rules_predict_most_changes_among_more_blocks_than_they_saw() {
    let table = output(repository(), "rules --check 10 --task random --blocks 8");
    let row = table.lines().find(|line| line.starts_with("all skills")).unwrap();
    let recall: f32 = row.split_whitespace().nth(3).unwrap().trim_end_matches('%').parse().unwrap();
    assert!(recall > 80.0, "{table}");
}

#[test]
fn an_exported_plan_runs_on_the_robot_and_a_wrong_one_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, scene) = (folder.path(), "--task tower --blocks 3 --seed 5");
    output(folder, &format!("rules --out pddl {scene}"));
    let plan = fs::read_to_string(folder.join("pddl/plan.txt")).unwrap();
    let told = output(folder, &format!("run --plan pddl/plan.txt {scene}"));
    assert!(told.contains("Success"));
    let numbered = |(step, line)| format!("{step}.000: {line} [1.000]\n");
    let shouted =
        |(step, line): (_, &str)| format!("{step:5}: {}\n", line.trim_matches(['(', ')']));
    let ff: String = plan.to_uppercase().lines().enumerate().map(shouted).collect();
    for text in [
        format!("\u{feff}{}; cost = 7", plan.to_uppercase().replace('\n', " \r\n\r\n")),
        plan.lines().enumerate().map(numbered).collect(),
        format!(
            "ff: parsing domain file\nff: found legal plan as follows\n\nstep {ff}\ntime spent: 0\n  0.00 seconds total time"
        ),
    ] {
        fs::write(folder.join("saved.txt"), text).unwrap();
        assert_eq!(output(folder, &format!("run --plan saved.txt {scene}")), told);
    }
    fs::write(folder.join("short.txt"), plan.replace("(open_drawer)", "")).unwrap();
    assert!(
        output(folder, &format!("run --plan short.txt {scene}")).contains("the given plan's pick(")
    );
    assert_refused(folder, "run --plan pddl/domain.pddl", "domain.pddl: line 1");
    assert_refused(folder, "run --plan short.txt --planner mpc", "cannot be used with");
}

#[test]
fn the_symbolic_planner_solves_long_tasks_in_few_skills_and_says_why() {
    for task in ["tidy --blocks 6", "tower --blocks 4", "swap --disturb", "rearrange --blocks 6"] {
        let summary = json(&format!("run --planner symbolic --episodes 20 --task {task}"));
        let number = |key: &str| summary[key].as_f64().unwrap();
        assert!(number("successes") >= 18.0, "{task}: {summary}");
        assert!(number("mean_skills") <= 1.2 * number("mean_optimal_skills"), "{task}: {summary}");
    }
    let story = output(repository(), "run --planner symbolic --task tidy");
    assert!(
        story.contains("subgoal: reduce count[missing in_drawer(x)]\n   rule: pick(X)"),
        "{story}"
    );
}
