//! The threads that copy between the caller's memory and the lanes.
//!
//! They are a pool of their own, as the threads of rayon's may all be waiting for runs on cards.

use crate::Result;
use crate::runtime::depot::MOST_LANES;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustfft_nd::threads::{self, Jobs};
use std::num::NonZero;
use std::sync::LazyLock;

/// A thread is woken only for so many bytes. On a Xeon with an H200, half or twice as many made little difference.
const LEAST_SHARE: usize = 512 << 10;

/// How many threads can work on one run, with the caller's.
pub fn most() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_LANES)
    });
    *COUNT
}

/// The share of each of so many cards that work at once.
pub fn of_each(cards: usize) -> usize {
    most().div_ceil(cards)
}

/// How many are worth waking for so many bytes.
pub fn worth(bytes: usize) -> usize {
    (bytes / LEAST_SHARE).clamp(1, most())
}

/// Shares some jobs among so many threads. This one does `own`, and each other does `help` with its number from 1 up.
pub fn share<J>(
    count: usize,
    mut jobs: impl Iterator<Item = J> + Send,
    own: impl FnOnce(&mut Jobs<J>) -> Result<()>,
    help: impl Fn(usize, &mut Jobs<J>) -> Result<()> + Sync,
) -> Result<()> {
    match (count > 1).then(pool).flatten() {
        None => own(&mut jobs),
        pool => threads::share(pool, count, |_| jobs.next(), own, help),
    }
}

/// There is none if its threads cannot start. A child never finds its parent's, as it is refused the card first.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let named = ThreadPoolBuilder::new().thread_name(|_| "ptxfft-copy".into());
        named.num_threads(most()).build().ok()
    });
    POOL.as_ref()
}
