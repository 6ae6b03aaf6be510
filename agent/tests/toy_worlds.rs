//! The whole upper layer on small worlds with exact values: explore, learn, plan and execute.

use std::sync::Arc;

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use valuespace_agent::explore;
use valuespace_gym::{
    Action, ActionSpace, Bounds, Env, Rng, Start, Status, Step, check_contract, stream,
};
use valuespace_nn::{Learner, Mlp, decayed};
use valuespace_planners::{
    Controller, Experience, Memory, Model, Order, Planner, Policy, PolicyLearner, Prediction,
    Query, RelationalModel, Search, Shooter, Verdict,
};
use valuespace_vfs::{
    Estimator, Goal, GroundedSkills, Scale, Schema, SkillEnv, Skills, StopRule, Values,
};

const UNLOCK: usize = 0;
const LOCK: usize = 1;

/// Lamps whose switches are behind a lock. The observation is `[unlocked, lamps..]`, and action
/// `i` does what skill `i` aims for, if it can; the last action does nothing.
struct Lamps {
    state: Vec<f32>,
    rng: Rng,
    /// The lock looks as if it would open, but does not.
    is_jammed: bool,
}

impl Lamps {
    fn new(lamps: usize) -> Self {
        Self { state: vec![0.0; 1 + lamps], rng: Rng::seed_from_u64(0), is_jammed: false }
    }
}

impl Env for Lamps {
    fn observation_space(&self) -> Bounds {
        Bounds::uniform(self.state.len(), 0.0, 1.0)
    }

    fn action_space(&self) -> ActionSpace {
        ActionSpace::Discrete(self.state.len() + 2)
    }

    fn reset(&mut self, start: Start) -> Result<Vec<f32>> {
        self.rng = start.seed.map_or(self.rng.clone(), Rng::seed_from_u64);
        self.state.fill_with(|| f32::from(self.rng.random_bool(0.2)));
        Ok(self.state.clone())
    }

    fn step(&mut self, action: &Action) -> Result<Step> {
        match action.discrete(self.state.len() + 2)? {
            UNLOCK => self.state[0] = f32::from(!self.is_jammed),
            LOCK => self.state[0] = 0.0,
            light if light <= self.state.len() && self.state[0] == 1.0 => {
                self.state[light - 1] = 1.0
            }
            _ => {}
        }
        Ok(Step { observation: self.state.clone(), reward: 0.0, status: Status::Running })
    }
}

#[derive(Clone)]
struct Switches(GroundedSkills);

fn schemas() -> Vec<Schema> {
    vec![Schema::new("unlock", 0), Schema::new("lock", 0), Schema::new("light", 1)]
}

fn switches(lamps: usize) -> Switches {
    Switches(
        GroundedSkills::new(schemas(), (0..lamps).map(|lamp| lamp.to_string()).collect()).unwrap(),
    )
}

impl Skills for Switches {
    fn grounded(&self) -> &GroundedSkills {
        &self.0
    }

    fn stop_rule(&self, _: usize) -> StopRule {
        StopRule { finished: 1.0, patience: 1, collapsed: 0.1, max_steps: 2, settle_steps: 1 }
    }

    fn rest(&self) -> Action {
        Action::Discrete(self.0.len())
    }

    fn act(&mut self, skill: usize, _: &[f32]) -> Result<Action> {
        Ok(Action::Discrete(skill))
    }
}

impl Values for Switches {
    fn scale(&self) -> Scale {
        Scale::OUTCOME
    }

    fn value(&mut self, skill: usize, observation: &[f32]) -> Result<f32> {
        let unlocked = observation[0];
        Ok(match skill {
            UNLOCK => 0.5 + unlocked / 2.0,
            LOCK => 1.0 - unlocked / 2.0,
            light => observation[light - 1].max(unlocked / 2.0),
        })
    }
}

impl Estimator for Switches {}

/// A model and a policy learned from trajectories with each of `sets`.
fn learn(sets: &[Switches]) -> Result<[Arc<Mlp>; 2]> {
    let (mut rng, schemas) = (stream(0, "lamps", 0), sets[0].0.schemas());
    let trajectory = |skills: &Switches| {
        let mut env = Lamps::new(skills.0.len() - 2);
        let observation = env.reset(Start::seeded(rng.random()))?;
        Ok(explore(env, observation, Box::new(skills.clone()), 8, &mut rng)?.snapped(skills))
    };
    let trajectories = sets.iter().cycle().take(300).map(trajectory).collect::<Result<Vec<_>>>()?;
    let experience = Experience::new(schemas, 0, &trajectories)?;
    let mut model = Learner::new(RelationalModel::untrained_net(schemas, &mut rng));
    let mut policy = PolicyLearner::new(schemas, 0, &mut rng);
    for tenth in 0..10 {
        let rate = decayed(2e-3, tenth as f32 / 10.0);
        RelationalModel::fit(&mut model, &experience, 50, rate, &mut rng)?;
        policy.fit(&experience, 200, rate, &mut rng)?;
    }
    Ok([model.net.into(), policy.net().clone().into()])
}

fn planners([model, policy]: &[Arc<Mlp>; 2], skills: Switches) -> [Box<dyn Planner>; 3] {
    let model =
        || Box::new(RelationalModel::new(model.clone(), skills.0.clone(), Scale::OUTCOME).unwrap());
    [
        Box::new(Shooter::new(model())),
        Box::new(Search::new(model())),
        Box::new(Policy::new(policy.clone(), skills.0.clone(), Scale::OUTCOME, 0).unwrap()),
    ]
}

/// Lights every lamp and locks up, given that as an example. Returns the skills that were run.
fn light_all(mut env: Lamps, planner: Box<dyn Planner>) -> (Vec<usize>, Verdict) {
    let mut skills = switches(env.state.len() - 1);
    let example: Vec<f32> = (0..env.state.len()).map(|entry| f32::from(entry > 0)).collect();
    let goal = Goal::like(&example, &mut skills).unwrap();
    let mut controller =
        Controller::new(Box::new(skills), planner, goal, stream(0, "planner", 0)).unwrap();
    let mut runs = Vec::new();
    while runs.len() < 50 {
        match controller.next(&env.state).unwrap() {
            Order::Act(action) => drop(env.step(&action).unwrap()),
            Order::Report(record) => runs.push(record.skill()),
            Order::Halt(verdict) => {
                assert_eq!(verdict == Verdict::Done, env.state == example);
                return (runs, verdict);
            }
        }
    }
    panic!("it never stopped: {runs:?}");
}

#[test]
fn every_planner_carries_over_to_more_objects_and_gives_up_on_a_jammed_lock() {
    let nets = learn(&[1, 2, 3].map(switches)).unwrap();
    for planner in planners(&nets, switches(7)) {
        let (runs, verdict) = light_all(Lamps::new(7), planner);
        assert_eq!(
            (runs.len(), runs[0], runs[8], verdict),
            (9, UNLOCK, LOCK, Verdict::Done),
            "{runs:?}"
        );
    }
    for planner in planners(&nets, switches(2)) {
        let (runs, verdict) = light_all(Lamps { is_jammed: true, ..Lamps::new(2) }, planner);
        assert_eq!(runs, [UNLOCK; 3]);
        assert_eq!(
            Verdict::words(Some(&verdict)),
            "no plan reaches light(0), light(1): unlock did not work 3 times running"
        );
    }
}

#[test]
fn skills_without_arguments_are_the_simple_case() {
    let schemas = ["unlock", "lock", "light_left", "light_right"].map(|name| Schema::new(name, 0));
    let skills = [Switches(GroundedSkills::new(schemas.to_vec(), Vec::new()).unwrap())];
    for planner in planners(&learn(&skills).unwrap(), skills[0].clone()) {
        let (runs, verdict) = light_all(Lamps::new(2), planner);
        assert_eq!((runs.len(), verdict), (4, Verdict::Done), "{runs:?}");
    }
}

#[test]
fn the_skill_level_env_keeps_the_contract() {
    check_contract(&mut SkillEnv::new(Lamps::new(3), Box::new(switches(3)))).unwrap();
}

/// A number line with no affordances: steps of +1, −1 and +3, and an unreliable +2.
struct Line;

impl Model for Line {
    fn skill_count(&self) -> usize {
        4
    }

    fn predict(&mut self, state: &[f32], skill: usize) -> Result<Prediction> {
        let (step, chance) = [(1.0, 1.0), (-1.0, 1.0), (3.0, 1.0), (2.0, 0.5)][skill];
        Ok(Prediction {
            state: vec![state[0] + step],
            expected: vec![state[0] + step * chance],
            chance,
        })
    }
}

#[test]
fn the_model_planners_work_on_any_vector_and_prefer_likely_plans() {
    let goal = Goal::within(vec![(0, [3.9, 4.1])]);
    for mut planner in [
        Box::new(Shooter::new(Box::new(Line))) as Box<dyn Planner>,
        Box::new(Search::new(Box::new(Line))),
    ] {
        let query = Query { state: &[0.0], goal: &goal, memory: &Memory::default() };
        let mut skills = planner.plan(query, &mut stream(0, "planner", 0)).unwrap().unwrap().skills;
        skills.sort();
        assert_eq!(skills, [0, 2], "two steps of +2 are as short, but less likely");
    }
}
