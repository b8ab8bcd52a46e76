//! The memory that the threads of a block share.

use crate::{Index, body};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The block's shared memory, as an array of `E`.
///
/// Between a write and another thread's access to the same element there must be a
/// [barrier](crate::thread::sync_threads).
#[derive(Clone, Copy, Debug)]
pub struct Shared<E>(PhantomData<E>);

/// All the shared memory that the launch asked for.
#[inline(always)]
pub fn dynamic_shared_mem<E: Pod>() -> Shared<E> {
    Shared(PhantomData)
}

impl<E: Pod> Shared<E> {
    /// The element at an index.
    #[inline(always)]
    pub fn read(self, at: impl Into<Index>) -> E {
        body::read_shared(at.into())
    }

    /// Replaces the element at an index.
    #[inline(always)]
    pub fn write(self, at: impl Into<Index>, element: E) {
        body::write_shared(at.into(), element);
    }
}
