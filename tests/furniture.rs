//! The built-in agent among furniture, and outcomes that cannot become skills.

use anyhow::Result;
use valuespace::agent::{Agent, Episode, PlannerKind, Settings, SkillRecipe, ValueKind};
use valuespace::env::facts::is_on_counter;
use valuespace::env::{Binding, Outcome, Scenario, Task, Type};
use valuespace::gym::parallel_map;
use valuespace::vfs::Skills;

fn successes(scenario: &Scenario, settings: Settings, episodes: u64) -> usize {
    let agent = Agent::embedded().unwrap();
    let scores = parallel_map(2, 0..episodes, |index| {
        Episode::new(&agent, scenario, settings, index)?.finish()
    });
    scores.unwrap().iter().filter(|score| score.succeeded()).count()
}

#[test]
fn every_planner_unlocks_a_drawer_to_move_a_block_into_it() {
    let transfer = Scenario::of_task(Task::Transfer, None).unwrap();
    let kitchen = Scenario::parse(include_str!("../scenarios/kitchen.toml"), "kitchen").unwrap();
    for planner in PlannerKind::ALL {
        for scenario in [&transfer, &kitchen] {
            assert!(
                successes(scenario, Settings { planner, ..Settings::default() }, 30) >= 28,
                "{planner:?}"
            );
        }
    }
    let disturbed = Settings { disturb: true, ..Settings::default() };
    let critics = Settings { values: ValueKind::Critic, ..Settings::default() };
    assert!([disturbed, critics].iter().all(|&settings| successes(&transfer, settings, 30) >= 25));
}

#[test]
fn it_presses_only_the_right_button_wherever_things_stand() {
    let text = "blocks = ['red', 'blue']\nstart = 'in(red, a)'\ngoal = 'in(red, mat), closed(all), not pressed(decoy)'
        furniture = [
            { name = 'a', kind = 'drawer', locked_by = 'knob' }, { name = 'b', kind = 'drawer', locked_by = 'decoy' },
            { name = 'decoy', kind = 'button' }, { name = 'knob', kind = 'button' }, { name = 'mat', kind = 'region' },
        ]";
    assert!(successes(&Scenario::parse(text, "random").unwrap(), Settings::default(), 40) >= 37);
}

#[test]
fn the_rules_say_what_a_button_is_for() {
    let (agent, scenario) =
        (Agent::embedded().unwrap(), Scenario::of_task(Task::Transfer, Some(1)).unwrap());
    let skills = agent.repertoire_for(ValueKind::Outcome, &scenario).unwrap();
    assert_eq!(skills.grounded().names()[..2], ["open_drawer(left)", "open_drawer(right)"]);
    let rules = agent.strategy_for(&skills).theory().unwrap().to_string();
    assert!(rules.contains("open_drawer(X) where locked_by(X, Y) if pressed(Y)"), "{rules}");
}

#[test]
fn an_outcome_that_cannot_be_learned_is_refused_with_the_reason() {
    let agent = Agent::embedded().unwrap();
    type Holds = fn(&Binding) -> bool;
    let cases: [(&str, Holds, &str); 5] = [
        (
            "buried",
            |it| it.block(0).position.z < -1.0,
            "no scene was found in which `buried` holds",
        ),
        ("exists", |_| true, "already holds in every one"),
        (
            "exactly",
            |it| it.scene.hand.grip_target == 0.0 && it.scene.hand.opening == 0.04,
            "once they had settled",
        ),
        ("pick", |it| is_on_counter(it.block(0)), "already has a skill called `pick`"),
        // True of an edited scene, but no run can leave the hand so.
        (
            "untouched",
            |it| it.block(0).position.x > 0.42 && it.scene.hand.yaw == it.block(0).yaw(),
            "has stalled",
        ),
    ];
    for (name, holds, cause) in cases {
        let outcome = Outcome::new(name, &[Type::Block], move |it| Ok(holds(it))).unwrap();
        let (recipe, mut furthest) = (SkillRecipe { effort: 0.03, ..SkillRecipe::default() }, 0.0);
        let mut watch = |_: &str, share: f32| -> Result<()> {
            furthest = share;
            Ok(())
        };
        let error = agent.add_skill(&outcome, &recipe, 2, &mut watch).unwrap_err().to_string();
        assert!(error.contains(cause) && furthest < 0.3, "{error} at {furthest}");
    }
    for name in ["", "two words", "on", "any", "9lives"] {
        assert!(Outcome::new(name, &[], |_| Ok(true)).is_err(), "{name:?}");
    }
}
