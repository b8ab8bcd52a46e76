//! Shares jobs between the calling thread and those of a rayon pool.
//!
//! rayon's own iterators put a caller from outside the pool to sleep, and wake the pool's threads one after another.
//! In a virtual machine each waking takes about as long as a transform of 20,000 points.

use rayon::{Scope, ThreadPool};
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The caller waits so long for the last jobs before it goes to sleep.
const PATIENCE: Duration = Duration::from_micros(200);
/// Each thread wakes up to so many others before it starts on its jobs. On 16 cores, 2 and 15 did about as well.
const FAN_OUT: usize = 4;
/// Enough jobs for a thread that is late or slow to leave some to the others.
const JOBS_PER_THREAD: usize = 8;

thread_local! {
    /// Within a job, the threads that it may use for its parts.
    static ALLOWED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The jobs of one thread. They end early if any thread has failed.
pub type Jobs<'a, J> = dyn Iterator<Item = J> + 'a;

/// The threads that [`for_each`] would use at most.
pub fn available() -> usize {
    ALLOWED.get().unwrap_or_else(rayon::current_num_threads)
}

/// How many of `count` units make a job, if `least` are worth a thread.
pub fn job_len(count: usize, least: usize) -> usize {
    match count <= least {
        true => count.max(1),
        false => count.div_ceil(available() * JOBS_PER_THREAD).max(least),
    }
}

/// Does a few jobs for each thread of the current pool. Each thread starts on neighbouring ones, since threads that
/// fault on the same huge page all clear one. Threads that are left over go to the jobs' own calls of this.
pub fn for_each<J: Send, E: Send>(
    mut jobs: impl ExactSizeIterator<Item = J>,
    work: &(dyn Fn(J) -> Result<(), E> + Sync),
) -> Result<(), E> {
    let count = jobs.len();
    if count <= 1 || available() == 1 {
        return jobs.try_for_each(work);
    }
    let (available, mut taken) = (available(), 0);
    let (threads, last_round) = (available.min(count), count % available);
    let deal = |thread| jobs.by_ref().take((count + thread) / threads).collect();
    let mut hands: Vec<VecDeque<J>> = (0..threads).map(deal).collect();
    let next = |thread: usize| {
        let job = hands[thread].pop_front();
        let job = job.or_else(|| hands.iter_mut().max_by_key(|hand| hand.len())?.pop_back())?;
        taken += 1;
        Some((job, if taken > count - last_round { available / last_round } else { 1 }))
    };
    let work_through = |jobs: &mut Jobs<(J, usize)>| {
        for (job, allowed) in jobs {
            let outer = ALLOWED.replace(Some(allowed));
            let outcome = work(job);
            ALLOWED.set(outer);
            outcome?;
        }
        Ok(())
    };
    share(None, threads, next, work_through, |_, jobs| work_through(jobs))
}

/// Shares jobs among so many threads, which `next` knows by their numbers. The caller is 0 and does `own`.
/// The others are those of a pool, or else of the current one, and do `help` if they find a job.
pub fn share<J, E: Send>(
    pool: Option<&ThreadPool>,
    threads: usize,
    next: impl FnMut(usize) -> Option<J> + Send,
    own: impl FnOnce(&mut Jobs<J>) -> Result<(), E>,
    help: impl Fn(usize, &mut Jobs<J>) -> Result<(), E> + Sync,
) -> Result<(), E> {
    // The jobs give way to the first failure.
    let state = Mutex::new(Ok(next));
    let lock = &|| state.lock().unwrap_or_else(PoisonError::into_inner);
    let jobs_of = |thread| std::iter::from_fn(move || lock().as_mut().ok()?(thread));
    let finish = |outcome: Result<(), E>| {
        if let Err(error) = outcome
            && let state @ Ok(_) = &mut *lock()
        {
            *state = Err(error);
        }
    };
    let helper = |thread| {
        let mut jobs = jobs_of(thread).peekable();
        if jobs.peek().is_some() {
            finish(help(thread, &mut jobs));
        }
    };
    let (crew, mut own) = (Crew { threads, helper: &helper, done: AtomicUsize::new(1) }, Some(own));
    crew.run(pool, &mut || own.take().into_iter().for_each(|own| finish(own(&mut jobs_of(0)))));
    state.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}

/// The part of [`share`] that is compiled once.
struct Crew<'a> {
    threads: usize,
    helper: &'a (dyn Fn(usize) + Sync),
    done: AtomicUsize,
}

impl Crew<'_> {
    fn run<'s>(&'s self, pool: Option<&ThreadPool>, own: &mut dyn FnMut()) {
        if self.threads <= 1 {
            return own();
        }
        let lead = |scope: &Scope<'s>| {
            self.wake_after(0, scope);
            own();
            let start = Instant::now();
            while self.done.load(Relaxed) < self.threads && start.elapsed() < PATIENCE {
                // A thread of the pool may still hold the helpers that it was to wake.
                if rayon::yield_local() != Some(rayon::Yield::Executed) {
                    std::thread::yield_now();
                }
            }
        };
        match pool {
            Some(pool) => pool.in_place_scope(lead),
            None => rayon::in_place_scope(lead),
        }
    }

    fn wake_after<'s>(&'s self, waker: usize, scope: &Scope<'s>) {
        for thread in (waker * FAN_OUT + 1..self.threads).take(FAN_OUT) {
            scope.spawn(move |scope| {
                self.wake_after(thread, scope);
                (self.helper)(thread);
                self.done.fetch_add(1, Relaxed);
            });
        }
    }
}
