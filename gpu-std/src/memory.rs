//! Arrays in device memory.
//!
//! An element moves in one instruction, so it has 1, 2, 4, 8 or 16 bytes and is aligned to its size.

use crate::atomic::{Atomic, Number};
use crate::body;
use crate::instruction::Address;
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// An element's position in an array, as a sum of two parts.
///
/// The access adds `step` in its own instruction. When `step` is a constant of the recipe, all the
/// accesses with one `base` therefore share one address register.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    /// The part that differs from thread to thread.
    pub base: i64,
    /// The part that differs from value to value.
    pub step: i64,
}

macro_rules! index_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Index {
            #[inline(always)]
            fn from(index: $integer) -> Self {
                Self { base: index as i64, step: 0 }
            }
        }
    )*};
}
index_from!(u8, u16, u32, u64, usize, i32, i64);

/// An array in device memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Global<E> {
    address: u64,
    element: PhantomData<E>,
}

impl<E: Pod> Global<E> {
    /// The element at an index.
    #[inline(always)]
    pub fn read(self, at: impl Into<Index>) -> E {
        let at = at.into();
        body::read_global(self.offset(at.base).address, at.step)
    }

    /// Replaces the element at an index.
    #[inline(always)]
    pub fn write(self, at: impl Into<Index>, element: E) {
        let at = at.into();
        body::write_global(self.offset(at.base).address, at.step, element);
    }

    /// Asks the L2 cache to fetch what lies around an element, without waiting for it.
    #[inline(always)]
    pub fn prefetch(self, at: u64) {
        body::prefetch(self.offset(at as i64).address);
    }

    /// The array that starts `count` elements further on.
    #[inline(always)]
    pub fn offset(self, count: i64) -> Self {
        let bytes = count.wrapping_mul(size_of::<E>() as i64);
        Self { address: self.address.wrapping_add_signed(bytes), ..self }
    }

    /// The same memory, as elements of another type.
    #[inline(always)]
    pub fn cast<Other>(self) -> Global<Other> {
        Global { address: self.address, element: PhantomData }
    }
}

impl<E: Number> Global<E> {
    /// The element at an index, for atomic access.
    #[inline(always)]
    pub fn atomic(self, at: impl Into<Index>) -> Atomic<E> {
        let at = at.into();
        Atomic(Address::Global(self.offset(at.base).offset(at.step).address), PhantomData)
    }
}

/// An array in device memory that the running launch does not write, read through the read-only data cache.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Table<E>(Global<E>);

impl<E: Pod> Table<E> {
    /// The entry at an index.
    #[inline(always)]
    pub fn read(self, at: impl Into<Index>) -> E {
        let at = at.into();
        body::read_table(self.0.offset(at.base).address, at.step)
    }

    /// The table that starts `count` entries further on.
    #[inline(always)]
    pub fn offset(self, count: i64) -> Self {
        Self(self.0.offset(count))
    }

    /// The same memory, as entries of another type.
    #[inline(always)]
    pub fn cast<Other>(self) -> Table<Other> {
        Table(self.0.cast())
    }
}
