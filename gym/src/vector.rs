//! Many envs stepped together on worker threads.

use anyhow::{Context, Result, ensure};
use crossbeam::channel::{Receiver, Sender, bounded};

use crate::{Action, ActionSpace, Bounds, Env, Start, Status, Step};

enum Command {
    Reset(Start),
    Step(Action),
    Snapshot,
    Restore(Vec<u8>),
    Skip,
}

enum Reply {
    Step(Step),
    Snapshot(Option<Vec<u8>>),
}

impl Reply {
    fn step(self) -> Option<Step> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }
}

type Replies = Result<Vec<Reply>>;

struct Worker {
    commands: Sender<Vec<Command>>,
    replies: Receiver<Replies>,
    envs: usize,
}

/// A batch of envs whose results do not depend on the number of threads.
///
/// Like a single env, it never resets by itself: the caller sees each final observation and then
/// names the envs to reset.
pub struct VectorEnv {
    /// The first envs, stepped on the calling thread.
    local: Vec<Box<dyn Env>>,
    /// Each worker ends when its channel is dropped.
    workers: Vec<Worker>,
    size: usize,
}

impl VectorEnv {
    pub fn new(mut envs: Vec<Box<dyn Env>>, threads: usize) -> Result<Self> {
        let spaces = |env: &dyn Env| (env.observation_space(), env.action_space());
        let first = spaces(envs.first().context("a vector env needs at least one env")?.as_ref());
        ensure!(
            envs.iter().all(|env| spaces(env.as_ref()) == first),
            "the envs of a vector env must share their spaces"
        );
        let size = envs.len();
        let share = size.div_ceil(threads.max(1));
        let mut workers = Vec::new();
        while envs.len() > share {
            workers.push(Worker::spawn(envs.split_off(share.max(envs.len() - share)))?);
        }
        workers.reverse();
        Ok(Self { local: envs, workers, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn observation_space(&self) -> Bounds {
        self.local[0].observation_space()
    }

    pub fn action_space(&self) -> ActionSpace {
        self.local[0].action_space()
    }

    pub fn has_graded_starts(&self) -> bool {
        self.local[0].has_graded_starts()
    }

    /// Resets the envs that are given a start, and returns their observations in order.
    pub fn reset(&mut self, starts: &[Option<Start>]) -> Result<Vec<Vec<f32>>> {
        let commands = starts.iter().map(|start| start.map_or(Command::Skip, Command::Reset));
        let steps = self.dispatch(commands.collect())?;
        Ok(steps.into_iter().filter_map(Reply::step).map(|step| step.observation).collect())
    }

    pub fn step(&mut self, actions: Vec<Action>) -> Result<Vec<Step>> {
        let replies = self.dispatch(actions.into_iter().map(Command::Step).collect())?;
        Ok(replies.into_iter().filter_map(Reply::step).collect())
    }

    /// One for each env, or `None` if they cannot be saved.
    pub fn snapshots(&mut self) -> Result<Option<Vec<Vec<u8>>>> {
        let replies = self.dispatch((0..self.size).map(|_| Command::Snapshot).collect())?;
        let snapshot = |reply| if let Reply::Snapshot(snapshot) = reply { snapshot } else { None };
        Ok(replies.into_iter().map(snapshot).collect())
    }

    pub fn restore(&mut self, snapshots: Vec<Vec<u8>>) -> Result<()> {
        self.dispatch(snapshots.into_iter().map(Command::Restore).collect()).map(drop)
    }

    fn dispatch(&mut self, mut commands: Vec<Command>) -> Replies {
        const DEAD: &str = "an env panicked on its worker thread";
        ensure!(
            commands.len() == self.size,
            "expected one entry for each of {} envs, got {}",
            self.size,
            commands.len()
        );
        for worker in self.workers.iter().rev() {
            let share = commands.split_off(commands.len() - worker.envs);
            worker.commands.send(share).ok().context(DEAD)?;
        }
        // Hear every worker before reporting an error, or a stale reply would answer the next call.
        let mut replies = vec![execute(&mut self.local, commands)];
        replies.extend(self.workers.iter().map(|worker| worker.replies.recv().context(DEAD)?));
        let shares = replies.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(shares.into_iter().flatten().collect())
    }
}

impl Worker {
    fn spawn(mut envs: Vec<Box<dyn Env>>) -> Result<Self> {
        let (commands, inbox) = bounded(1);
        let (outbox, replies) = bounded(1);
        let worker = Self { commands, replies, envs: envs.len() };
        std::thread::Builder::new().spawn(move || {
            inbox.iter().try_for_each(|share| outbox.send(execute(&mut envs, share)))
        })?;
        Ok(worker)
    }
}

fn execute(envs: &mut [Box<dyn Env>], commands: Vec<Command>) -> Replies {
    let begun =
        |observation| Reply::Step(Step { observation, reward: 0.0, status: Status::Running });
    let obey = |(env, command): (&mut Box<dyn Env>, Command)| match command {
        Command::Reset(start) => Some(env.reset(start).map(begun)),
        Command::Step(action) => Some(env.step(&action).map(Reply::Step)),
        Command::Snapshot => Some(env.snapshot().map(Reply::Snapshot)),
        Command::Restore(snapshot) => Some(env.restore(&snapshot).map(begun)),
        Command::Skip => None,
    };
    envs.iter_mut().zip(commands).filter_map(obey).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chain, stream};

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
