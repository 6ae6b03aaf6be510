use anyhow::Result;

pub fn all_cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}

/// Runs `work` on every job, on up to `threads` threads, and returns the results in job order.
///
/// Jobs are taken from the front, so put the longest first. After a failure no new job starts.
pub fn parallel_map<J: Send, R: Send>(
    threads: usize,
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (sender, queue) = crossbeam::channel::unbounded();
    for job in jobs.into_iter().enumerate() {
        sender.send(job).expect("the queue is open");
    }
    let drain = || {
        let attempt =
            |(index, job)| (index, work(job).inspect_err(|_| queue.try_iter().for_each(drop)));
        queue.try_iter().map(attempt).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(queue.len())).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs two jobs, at once if there are two threads.
pub fn parallel_pair<R: Send>(
    threads: usize,
    first: impl FnOnce() -> Result<R> + Send,
    second: impl FnOnce() -> Result<R> + Send,
) -> Result<[R; 2]> {
    let jobs: [Box<dyn FnOnce() -> Result<R> + Send>; 2] = [Box::new(first), Box::new(second)];
    let mut results = parallel_map(threads, jobs, |job| job())?.into_iter();
    Ok(std::array::from_fn(|_| results.next().expect("each job has a result")))
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;

    use super::*;

    #[test]
    fn results_keep_job_order_and_the_first_error_wins() {
        for threads in [1, 2, 7] {
            let squares = parallel_map(threads, 0..50, |n| Ok(n * n)).unwrap();
            assert_eq!(squares, (0..50).map(|n| n * n).collect::<Vec<_>>());
            let failed = parallel_map(threads, 0..50, |n| {
                ensure!(n < 20, "job {n}");
                Ok(())
            });
            assert_eq!(failed.unwrap_err().to_string(), "job 20");
        }
    }
}
