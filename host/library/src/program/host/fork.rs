//! What a forked child lacks: its parent's threads, and so rayon's pool, and any use of CUDA that has started.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::error::Error;
use std::mem::forget;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, Once, PoisonError};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between this process and the one that first asked.
pub fn generation() -> usize {
    static WATCH: Once = Once::new();
    WATCH.call_once(watch);
    FORKS.load(Ordering::Relaxed)
}

/// Whether this process is known to be a copy of its parent. Linux also tells of a fork before we first asked.
pub fn is_child() -> bool {
    /// `PF_FORKNOEXEC`, among the flags that are the seventh field after the program's name.
    const FORKED_WITHOUT_EXEC: u32 = 0x40;
    let flags = || {
        let status = std::fs::read_to_string("/proc/self/stat").ok()?;
        status.rsplit_once(')')?.1.split_whitespace().nth(6)?.parse::<u32>().ok()
    };
    generation() > 0 || flags().is_some_and(|flags| flags & FORKED_WITHOUT_EXEC != 0)
}

/// This runs before any use of rayon or of a card, so before anything that could outlive an unload.
fn watch() {
    super::unload::prevent();
    #[cfg(unix)]
    #[allow(unsafe_code)]
    {
        extern "C" fn count() {
            FORKS.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: the handler only adds to an atomic, which a child may do.
        unsafe { libc::pthread_atfork(None, None, Some(count)) };
    }
}

/// Runs work that uses rayon. In a child, the global pool would wait for ever, so the work gets another.
/// So it does if that pool could not start.
pub fn in_parallel<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    match own_pool() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

fn own_pool() -> Option<&'static ThreadPool> {
    // One that is inherited is never dropped, as that would signal threads that are gone.
    static POOL: Mutex<Option<(usize, &ThreadPool)>> = Mutex::new(None);
    let generation = generation();
    if rayon::current_thread_index().is_some() || generation == 0 && has_global_pool() {
        return None;
    }
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    pool.take_if(|(owner, _)| *owner != generation);
    if pool.is_none() {
        match ThreadPoolBuilder::new().build() {
            Ok(started) => *pool = Some((generation, Box::leak(Box::new(started)))),
            // This thread becomes a pool of one, and does its own work from now on.
            Err(_) => forget(ThreadPoolBuilder::new().num_threads(1).use_current_thread().build()),
        }
    }
    pool.map(|(_, pool)| pool)
}

/// Starts rayon's pool unless the program has. With no memory for its threads, rayon would panic.
fn has_global_pool() -> bool {
    static STARTED: LazyLock<bool> = LazyLock::new(|| {
        !ThreadPoolBuilder::new().build_global().is_err_and(|error| error.source().is_some())
    });
    *STARTED
}
