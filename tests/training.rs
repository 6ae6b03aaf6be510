//! Training, from nothing, makes skills that work.

use valuespace::agent::{Machine, Recipe, Training, assess};

#[test]
fn a_short_run_learns_to_pick_a_block_up_and_put_it_down() {
    let recipe = Recipe { seed: 3, effort: 0.1, scenario: None, pixels_for: None };
    let mut training = Training::new(recipe).unwrap();
    let phases = training.progress().0;
    for _ in phases.iter().take_while(|&&phase| phase != "planners") {
        training.advance(&Machine::cpu(2)).unwrap();
    }
    for skill in assess(&training.agent(), 40, 0, 2, || ()).unwrap() {
        // The other skills need more practice than this.
        let least = match skill.name {
            "pick" => 0.75,
            "place_on_counter" => 0.5,
            _ => continue,
        };
        assert!(skill.runs >= 50 && skill.success >= least, "{skill:?}");
    }
}
