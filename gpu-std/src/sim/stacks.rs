//! The stacks of simulated threads, which are slow to make and so are kept for the next launch.

use corosensei::stack::DefaultStack;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Room for a panic's backtrace. Pages that a thread never touches cost nothing.
const STACK_BYTES: usize = 256 << 10;
/// How many launches run at once; others wait. A launch holds up to 1024 stacks of two memory mappings
/// each, and Linux gives a process 65,530 mappings.
const LAUNCHES: usize = 16;

static POOLS: [Mutex<Vec<DefaultStack>>; LAUNCHES] = [const { Mutex::new(Vec::new()) }; LAUNCHES];

/// One launch's pool.
pub struct Stacks(MutexGuard<'static, Vec<DefaultStack>>);

impl Stacks {
    pub fn borrow() -> Self {
        static WAITS: AtomicUsize = AtomicUsize::new(0);
        let wait = || {
            POOLS[WAITS.fetch_add(1, Ordering::Relaxed) % LAUNCHES]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        Self(POOLS.iter().find_map(|pool| pool.try_lock().ok()).unwrap_or_else(wait))
    }

    pub fn take(&mut self) -> DefaultStack {
        let new = || {
            DefaultStack::new(STACK_BYTES).expect("address space for a simulated thread's stack")
        };
        self.0.pop().unwrap_or_else(new)
    }

    pub fn give_back(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}
