//! One simulated thread, which runs until it must wait for others.

use super::Cause;
use super::clock::Scope;
use super::stacks::Stacks;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};

/// A barrier is told from the others by the kernel's call and the line of source that reach it.
pub type Barrier = (Scope, u32, &'static Location<'static>);

/// What a thread waits for.
#[derive(Clone, Copy)]
pub enum Wait {
    /// It then learns how many threads of its block came with `true`.
    Barrier(Barrier, bool),
    /// It then learns which lanes took part.
    Lanes(Exchange),
    /// Only for the others to have a turn.
    Turn,
}

/// A lane's part in an instruction of its warp.
#[derive(Clone, Copy)]
pub struct Exchange {
    pub operation: &'static str,
    pub place: &'static Location<'static>,
    /// Without one, it meets whichever lanes come to the same place.
    pub mask: Option<u32>,
    pub word: u32,
    pub orders_memory: bool,
}

/// It holds a stack only while it waits.
#[derive(Default)]
pub struct Thread(Option<Coroutine<u32, Wait, Result<(), Cause>, DefaultStack>>);

thread_local! {
    /// How the running thread hands control back. Null between threads.
    static YIELDER: Cell<*const Yielder<u32, Wait>> = const { Cell::new(std::ptr::null()) };
}

impl Thread {
    /// Starts it, or gives it the answer to its wait. It runs to its next wait, or to its end.
    ///
    /// # Safety
    /// The thread must be dropped before `kernel` is.
    #[inline]
    pub unsafe fn advance(
        &mut self,
        answer: u32,
        kernel: &dyn Fn(),
        stacks: &mut Stacks,
    ) -> Result<Option<Wait>, Cause> {
        let mut running = match self.0.take() {
            Some(waiting) => waiting,
            // SAFETY: the caller's promise is the same.
            None => unsafe {
                Coroutine::with_stack_unchecked(stacks.take()?, move |yielder, _| {
                    run(yielder, kernel)
                })
            },
        };
        let stop = running.resume(answer);
        YIELDER.set(std::ptr::null());
        match stop {
            CoroutineResult::Yield(wait) => {
                self.0 = Some(running);
                Ok(Some(wait))
            }
            CoroutineResult::Return(outcome) => {
                stacks.give_back(running.into_stack());
                outcome.map(|()| None)
            }
        }
    }
}

fn run(yielder: &Yielder<u32, Wait>, kernel: &dyn Fn()) -> Result<(), Cause> {
    YIELDER.set(yielder);
    panic::catch_unwind(AssertUnwindSafe(kernel)).map_err(|payload| {
        if YIELDER.get().is_null() {
            // Another thread's fault ended the block, and this one is being dropped where it waits.
            panic::resume_unwind(payload);
        }
        payload.downcast().map_or_else(|payload| Cause::Panic(message(&*payload)), |cause| *cause)
    })
}

fn message(payload: &dyn Any) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("with no message").to_owned()
}

/// Suspends the current thread, and returns the answer.
pub fn wait(wait: Wait) -> u32 {
    let yielder = YIELDER.get();
    // SAFETY: when not null, it points into the stack of the coroutine that is running.
    let running = unsafe { yielder.as_ref() }.expect("a kernel runs only inside `sim::launch`");
    let answer = running.suspend(wait);
    YIELDER.set(yielder);
    answer
}

/// Whether the caller is a thread of a launch.
pub fn is_running() -> bool {
    !YIELDER.get().is_null()
}

/// Ends the current thread with a fault.
#[cold]
pub fn fail(cause: Cause) -> ! {
    panic::resume_unwind(Box::new(cause))
}
