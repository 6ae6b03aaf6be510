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

struct Slot<State, J: Job<State>> {
    state: State,
    job: Option<J>,
    output: Option<J::Output>,
}

type Slots<State, J> = [CachePadded<Mutex<Slot<State, J>>>];

pub(crate) struct WorkerPool<State, J: Job<State>> {
    slots: Arc<Slots<State, J>>,
    /// One for each thread but the caller's. A worker ends when its waker is dropped.
    wakers: Vec<Sender<()>>,
}

impl<State: Send + 'static, J: Job<State>> WorkerPool<State, J> {
    pub fn new(states: Vec<State>, threads: usize) -> std::io::Result<Self> {
        let threads = threads.min(states.len()).max(1);
        let slot = |state| Mutex::new(Slot { state, job: None, output: None }).into();
        let slots: Arc<Slots<State, J>> = states.into_iter().map(slot).collect();
        let spawn = |worker| {
            let ((waker, signal), slots) = (bounded(1), slots.clone());
            std::thread::Builder::new().spawn(move || {
                while is_woken(&signal) {
                    work(&slots, worker, threads);
                }
            })?;
            Ok(waker)
        };
        Ok(Self { wakers: (1..threads).map(spawn).collect::<std::io::Result<_>>()?, slots })
    }

    pub fn size(&self) -> usize {
        self.slots.len()
    }

    pub fn threads(&self) -> usize {
        self.wakers.len() + 1
    }

    /// Does at most one job on each state, and gives the outputs in order; `None` after a panic.
    pub fn run(&mut self, jobs: impl Iterator<Item = Option<J>>) -> Option<Vec<J::Output>> {
        for (slot, job) in self.slots.iter().zip(jobs) {
            lock(slot)?.job = job;
        }
        // A worker with a signal pending needs no other.
        self.wakers.iter().for_each(|waker| waker.try_send(()).unwrap_or_default());
        work(&self.slots, 0, self.threads());
        let mut outputs = Vec::with_capacity(self.size());
        for slot in self.slots.iter() {
            let mut slot = lock(slot)?;
            slot.do_job();
            outputs.extend(slot.output.take());
        }
        Some(outputs)
    }
}

impl<State, J: Job<State>> Slot<State, J> {
    fn do_job(&mut self) {
        if let Some(job) = self.job.take() {
            self.output = Some(job.run(&mut self.state));
        }
    }
}

/// A thread does its own share first, which keeps those states in its cache. Then it helps the
/// others, from the far ends of their shares.
fn work<State, J: Job<State>>(slots: &Slots<State, J>, worker: usize, threads: usize) {
    let [start, end] = [worker, worker + 1].map(|index| index * slots.len() / threads);
    for index in (start..end).chain((0..start).rev()).chain((end..slots.len()).rev()) {
        if let Ok(mut slot) = slots[index].try_lock() {
            slot.do_job();
        }
    }
}

fn is_woken(signal: &Receiver<()>) -> bool {
    soon(|| signal.try_recv().ok()).or_else(|| signal.recv().ok()).is_some()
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
        let (mut pool, barrier) =
            (WorkerPool::new(vec![1, 2], 2).unwrap(), Arc::new(Barrier::new(2)));
        let mut round = |fails| pool.run((0..2).map(|_| Some(Meeting(barrier.clone(), fails))));
        assert_eq!(round(false), Some(vec![11, 12]));
        std::thread::sleep(10 * PATIENCE);
        assert_eq!(round(false), Some(vec![21, 22]));
        assert_eq!(round(true), None);
    }
}
