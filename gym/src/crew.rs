//! Standing threads that do rounds of very short jobs, each on its own piece of state.
//!
//! A round may last well under a millisecond, and waking a thread takes a tenth of that. So workers
//! stay awake between close rounds, and the caller waits for jobs but never for a worker.

use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, Sender, bounded};
use crossbeam::utils::CachePadded;

/// How long a thread keeps looking before it goes to sleep.
const PATIENCE: Duration = Duration::from_micros(300);

pub(crate) trait Job<State>: Send + 'static {
    type Output: Send;

    fn run(self, state: &mut State) -> Self::Output;
}

struct Desk<State, J: Job<State>> {
    state: State,
    job: Option<J>,
    output: Option<J::Output>,
}

type Desks<State, J> = [CachePadded<Mutex<Desk<State, J>>>];

pub(crate) struct Crew<State, J: Job<State>> {
    desks: Arc<Desks<State, J>>,
    /// One for each thread but the caller's. A worker ends when its bell is dropped.
    bells: Vec<Sender<()>>,
}

impl<State: Send + 'static, J: Job<State>> Crew<State, J> {
    pub fn new(states: Vec<State>, threads: usize) -> std::io::Result<Self> {
        let threads = threads.min(states.len()).max(1);
        let desk = |state| Mutex::new(Desk { state, job: None, output: None }).into();
        let desks: Arc<Desks<State, J>> = states.into_iter().map(desk).collect();
        let spawn = |worker| {
            let ((bell, ear), desks) = (bounded(1), desks.clone());
            std::thread::Builder::new().spawn(move || {
                while hears(&ear) {
                    work(&desks, worker, threads);
                }
            })?;
            Ok(bell)
        };
        Ok(Self { bells: (1..threads).map(spawn).collect::<std::io::Result<_>>()?, desks })
    }

    pub fn size(&self) -> usize {
        self.desks.len()
    }

    pub fn threads(&self) -> usize {
        self.bells.len() + 1
    }

    /// Does at most one job on each state, and gives the outputs in order; `None` after a panic.
    pub fn run(&mut self, jobs: impl Iterator<Item = Option<J>>) -> Option<Vec<J::Output>> {
        for (desk, job) in self.desks.iter().zip(jobs) {
            lock(desk)?.job = job;
        }
        // A bell that is still ringing need not be rung again.
        self.bells.iter().for_each(|bell| bell.try_send(()).unwrap_or_default());
        work(&self.desks, 0, self.threads());
        let mut outputs = Vec::with_capacity(self.size());
        for desk in self.desks.iter() {
            let mut desk = lock(desk)?;
            desk.do_job();
            outputs.extend(desk.output.take());
        }
        Some(outputs)
    }
}

impl<State, J: Job<State>> Desk<State, J> {
    fn do_job(&mut self) {
        if let Some(job) = self.job.take() {
            self.output = Some(job.run(&mut self.state));
        }
    }
}

/// A thread does its own share first, which keeps those states in its cache. Then it helps the
/// others, from the far ends of their shares.
fn work<State, J: Job<State>>(desks: &Desks<State, J>, worker: usize, threads: usize) {
    let [start, end] = [worker, worker + 1].map(|index| index * desks.len() / threads);
    for index in (start..end).chain((0..start).rev()).chain((end..desks.len()).rev()) {
        if let Ok(mut desk) = desks[index].try_lock() {
            desk.do_job();
        }
    }
}

fn hears(ear: &Receiver<()>) -> bool {
    soon(|| ear.try_recv().ok()).or_else(|| ear.recv().ok()).is_some()
}

fn lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    let attempt = || match mutex.try_lock() {
        Err(TryLockError::WouldBlock) => None,
        result => Some(result.ok()),
    };
    attempt().or_else(|| soon(attempt)).unwrap_or_else(|| mutex.lock().ok())
}

/// What `attempt` gives, if it gives something within [`PATIENCE`].
fn soon<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(found) = attempt() {
            return Some(found);
        }
        std::thread::yield_now();
    }
    None
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Waits until every other job has begun, and fails if asked to on a worker.
    struct Meeting(Arc<Barrier>, bool);

    impl Job<usize> for Meeting {
        type Output = usize;

        fn run(self, state: &mut usize) -> usize {
            self.0.wait();
            assert!(!self.1 || std::thread::current().name().is_some());
            *state += 10;
            *state
        }
    }

    #[test]
    fn jobs_run_at_once_and_a_workers_panic_reaches_the_caller() {
        let (mut crew, barrier) = (Crew::new(vec![1, 2], 2).unwrap(), Arc::new(Barrier::new(2)));
        let mut round = |fails| crew.run((0..2).map(|_| Some(Meeting(barrier.clone(), fails))));
        assert_eq!(round(false), Some(vec![11, 12]));
        std::thread::sleep(10 * PATIENCE);
        assert_eq!(round(false), Some(vec![21, 22]));
        assert_eq!(round(true), None);
    }
}
