//! Many envs stepped together on worker threads.

use anyhow::{Context, Result, ensure};

use crate::worker_pool::{Job, WorkerPool};
use crate::{Action, ActionSpace, Bounds, Env, Start, Step};

/// A batch of envs whose results do not depend on the number of threads.
///
/// Like a single env, it never resets by itself: the caller sees each final observation and then
/// names the envs to reset.
pub struct VectorEnv {
    pool: WorkerPool<Box<dyn Env>, Command>,
    observation_space: Bounds,
    action_space: ActionSpace,
    has_graded_starts: bool,
}

enum Command {
    Reset(Start),
    Step(Action),
    Snapshot,
    Restore(Vec<u8>),
}

enum Reply {
    Observation(Vec<f32>),
    Step(Step),
    Snapshot(Option<Vec<u8>>),
}

impl Job<Box<dyn Env>> for Command {
    type Output = Result<Reply>;

    fn run(self, env: &mut Box<dyn Env>) -> Result<Reply> {
        match self {
            Self::Reset(start) => env.reset(start).map(Reply::Observation),
            Self::Step(action) => env.step(&action).map(Reply::Step),
            Self::Snapshot => env.snapshot().map(Reply::Snapshot),
            Self::Restore(snapshot) => env.restore(&snapshot).map(Reply::Observation),
        }
    }
}

impl VectorEnv {
    pub fn new(envs: Vec<Box<dyn Env>>, threads: usize) -> Result<Self> {
        let first = envs.first().context("a vector env needs at least one env")?;
        let (observation_space, action_space) = (first.observation_space(), first.action_space());
        ensure!(
            envs.iter().all(|env| env.observation_space() == observation_space
                && env.action_space() == action_space),
            "the envs of a vector env must share their spaces"
        );
        let has_graded_starts = first.has_graded_starts();
        let pool = WorkerPool::new(envs, threads)?;
        Ok(Self { pool, observation_space, action_space, has_graded_starts })
    }

    pub fn size(&self) -> usize {
        self.pool.size()
    }

    pub fn threads(&self) -> usize {
        self.pool.threads()
    }

    pub fn observation_space(&self) -> Bounds {
        self.observation_space.clone()
    }

    pub fn action_space(&self) -> ActionSpace {
        self.action_space
    }

    pub fn has_graded_starts(&self) -> bool {
        self.has_graded_starts
    }

    /// Resets the envs that are given a start, and returns their observations in order.
    pub fn reset(&mut self, starts: &[Option<Start>]) -> Result<Vec<Vec<f32>>> {
        let replies = self.dispatch(starts.iter().map(|start| start.map(Command::Reset)))?;
        let observation = |reply| if let Reply::Observation(it) = reply { Some(it) } else { None };
        Ok(replies.into_iter().filter_map(observation).collect())
    }

    pub fn step(&mut self, actions: Vec<Action>) -> Result<Vec<Step>> {
        let replies = self.dispatch(actions.into_iter().map(Command::Step).map(Some))?;
        let step = |reply| if let Reply::Step(step) = reply { Some(step) } else { None };
        Ok(replies.into_iter().filter_map(step).collect())
    }

    /// One for each env, or `None` if they cannot be saved.
    pub fn snapshots(&mut self) -> Result<Option<Vec<Vec<u8>>>> {
        let replies = self.dispatch((0..self.size()).map(|_| Some(Command::Snapshot)))?;
        let snapshot = |reply| if let Reply::Snapshot(snapshot) = reply { snapshot } else { None };
        Ok(replies.into_iter().map(snapshot).collect())
    }

    pub fn restore(&mut self, snapshots: Vec<Vec<u8>>) -> Result<()> {
        self.dispatch(snapshots.into_iter().map(Command::Restore).map(Some)).map(drop)
    }

    fn dispatch(
        &mut self,
        commands: impl ExactSizeIterator<Item = Option<Command>>,
    ) -> Result<Vec<Reply>> {
        ensure!(
            commands.len() == self.size(),
            "expected one entry for each of {} envs, got {}",
            self.size(),
            commands.len()
        );
        self.pool.run(commands).context("an env panicked on a worker thread")?.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chain, Status, stream};

    fn chains(threads: usize) -> VectorEnv {
        let envs = (0..10).map(|_| Box::new(Chain::new(6, 4)) as Box<dyn Env>);
        VectorEnv::new(envs.collect(), threads).unwrap()
    }

    #[test]
    fn any_thread_count_matches_stepping_envs_one_by_one() {
        for threads in [1, 2, 7, 30] {
            let mut vector = chains(threads);
            let mut singles = vec![Chain::new(6, 4); 10];
            let mut starts: Vec<_> = (0..10).map(|seed| Some(Start::seeded(seed))).collect();
            let mut rng = stream(0, "actions", 0);
            for _ in 0..30 {
                let resets = singles.iter_mut().zip(&starts);
                let expected: Vec<_> =
                    resets.filter_map(|(env, start)| Some(env.reset((*start)?).unwrap())).collect();
                assert_eq!(vector.reset(&starts).unwrap(), expected);
                let actions: Vec<_> =
                    (0..10).map(|_| vector.action_space().sample(&mut rng)).collect();
                let expected: Vec<_> =
                    singles.iter_mut().zip(&actions).map(|(env, a)| env.step(a).unwrap()).collect();
                assert_eq!(vector.step(actions).unwrap(), expected);
                starts = expected
                    .iter()
                    .map(|step| (step.status != Status::Running).then_some(Start::UNSEEDED))
                    .collect();
            }
        }
    }

    #[test]
    fn an_error_on_a_worker_reaches_the_caller_and_leaves_the_batch_usable() {
        let mut vector = chains(3);
        let starts = [Some(Start::seeded(1)); 10];
        let first = vector.reset(&starts).unwrap();
        let mut actions = vec![Action::Discrete(0); 10];
        actions[5] = Action::Discrete(9);
        assert!(vector.step(actions).unwrap_err().to_string().contains("below 2"));
        assert_eq!(vector.reset(&starts).unwrap(), first);
    }
}
