//! Accesses that many threads may make to one element at once.
//!
//! ```text
//! bins.atomic(byte).fetch_add(1);
//! ```
//!
//! They order no other access: that takes a barrier, a [fence](crate::thread::device_fence) or a
//! [release](Atomic::add_release). An atomic and a plain access to one element race unless one of those lies
//! between them.

mod float;
pub mod mid;

pub use float::{AtomicF32, AtomicF64};

use crate::body;
use crate::instruction::{Address, Class, Update, Word};
use core::marker::PhantomData;

/// `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
pub trait Number: Word {}
impl<E: Word> Number for E {}

/// One element, from [`Global::atomic`](crate::Global::atomic), [`Shared::atomic`](crate::Shared::atomic) or a
/// pointer. Each method that changes it returns what it held before.
#[derive(Clone, Copy, Debug)]
pub struct Atomic<E>(pub(crate) Address, pub(crate) PhantomData<E>);

impl<E: Number> Atomic<E> {
    /// The element that a pointer leads to, in device or shared memory. The simulator cannot check it.
    ///
    /// # Safety
    /// As long as the result is used, the pointer is valid and aligned, and no plain access races with it.
    #[inline(always)]
    pub unsafe fn from_ptr(pointer: *mut E) -> Self {
        Self(Address::Pointer(pointer.cast()), PhantomData)
    }

    /// What it holds now, whoever wrote that.
    #[inline(always)]
    pub fn load(self) -> E {
        body::atomic(self.0, Update::Load)
    }

    /// Replaces it.
    #[inline(always)]
    pub fn store(self, new: E) {
        body::atomic(self.0, Update::Store(new));
    }

    /// Replaces it.
    #[inline(always)]
    pub fn swap(self, new: E) -> E {
        body::atomic(self.0, Update::Swap(new))
    }

    /// Replaces it if it has the bits of `expected`.
    #[inline(always)]
    pub fn compare_and_swap(self, expected: E, new: E) -> E {
        body::atomic(self.0, Update::CompareAndSwap { expected, new })
    }

    /// Adds to it. An integer wraps. In device memory a card takes a subnormal `f32` for zero.
    #[inline(always)]
    pub fn fetch_add(self, operand: E) -> E {
        body::atomic(self.0, Update::Add(operand))
    }

    /// Subtracts from it, as [`fetch_add`](Self::fetch_add) adds.
    #[inline(always)]
    pub fn fetch_sub(self, operand: E) -> E {
        self.fetch_add(operand.minus())
    }

    /// Replaces it if `operand` is less. For a float it is an [`update`](Self::update).
    #[inline(always)]
    pub fn fetch_min(self, operand: E) -> E {
        match E::CLASS {
            Class::Float => self.update(|old| if operand < old { operand } else { old }),
            _ => body::atomic(self.0, Update::Min(operand)),
        }
    }

    /// Replaces it if `operand` is greater. For a float it is an [`update`](Self::update).
    #[inline(always)]
    pub fn fetch_max(self, operand: E) -> E {
        match E::CLASS {
            Class::Float => self.update(|old| if operand > old { operand } else { old }),
            _ => body::atomic(self.0, Update::Max(operand)),
        }
    }

    /// Keeps only the bits that `operand` has.
    #[inline(always)]
    pub fn fetch_and(self, operand: E) -> E {
        body::atomic(self.0, Update::And(operand))
    }

    /// Sets the bits that `operand` has.
    #[inline(always)]
    pub fn fetch_or(self, operand: E) -> E {
        body::atomic(self.0, Update::Or(operand))
    }

    /// Flips the bits that `operand` has.
    #[inline(always)]
    pub fn fetch_xor(self, operand: E) -> E {
        body::atomic(self.0, Update::Xor(operand))
    }

    /// Replaces it by any function of itself. It tries again whenever another thread got in between.
    #[inline(always)]
    pub fn update(self, mut function: impl FnMut(E) -> E) -> E {
        let mut old = body::atomic(self.0, Update::Peek);
        loop {
            let new = function(old);
            let found =
                if new.bits() == old.bits() { old } else { self.compare_and_swap(old, new) };
            if found.bits() == old.bits() {
                return old;
            }
            old = found;
        }
    }
}

impl Atomic<u32> {
    /// Adds to a counter in device memory. What the block did before its last barrier is then over for a thread
    /// that [acquires](Self::load_acquire) the sum.
    #[inline(always)]
    pub fn add_release(self, operand: u32) {
        body::atomic(self.0, Update::Release(operand));
    }

    /// What a counter holds now. The thread sees all that its additions have [released](Self::add_release), and
    /// after a barrier its block does.
    #[inline(always)]
    pub fn load_acquire(self) -> u32 {
        body::atomic(self.0, Update::Acquire)
    }
}
