//! The memory that the threads of a block share. It holds nothing when the block starts.

use crate::atomic::{Atomic, Number};
use crate::instruction::{Address, SharedAddress};
use crate::{Index, body};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The most bytes that a kernel's static arrays may have in all. Dynamic shared memory can be larger.
pub const MOST_STATIC_BYTES: usize = 48 << 10;

/// An array in shared memory, from [`shared!`](crate::shared!) or [`dynamic_shared_mem`]. It is aligned to 16 bytes.
///
/// Between a write and another thread's access to the same element there must be a
/// [barrier](crate::thread::sync_threads).
#[derive(Clone, Copy, Debug)]
pub struct Shared<E>(SharedAddress, PhantomData<E>);

/// All the shared memory that the launch asked for.
#[inline(always)]
pub fn dynamic_shared_mem<E: Pod>() -> Shared<E> {
    Shared(SharedAddress { array: body::dynamic_shared(), offset: 0 }, PhantomData)
}

impl<E: Pod> Shared<E> {
    /// The element at an index.
    #[inline(always)]
    pub fn read(self, at: impl Into<Index>) -> E {
        let at = at.into();
        body::read_shared(self.offset(at.base).0, at.step)
    }

    /// Replaces the element at an index.
    #[inline(always)]
    pub fn write(self, at: impl Into<Index>, element: E) {
        let at = at.into();
        body::write_shared(self.offset(at.base).0, at.step, element);
    }
}

impl<E: Number> Shared<E> {
    /// The element at an index, for atomic access.
    #[inline(always)]
    pub fn atomic(self, at: impl Into<Index>) -> Atomic<E> {
        let at = at.into();
        Atomic(Address::Shared(self.offset(at.base).offset(at.step).0), PhantomData)
    }
}

impl<E> Shared<E> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn of_static(array: u32) -> Self {
        Self(SharedAddress { array, offset: 0 }, PhantomData)
    }

    #[doc(hidden)]
    pub const fn static_bytes(len: usize) -> usize {
        let bytes = len * size_of::<E>();
        assert!(
            0 < bytes && bytes <= MOST_STATIC_BYTES,
            "a static shared array has 1 byte to 48 KiB"
        );
        assert!(align_of::<E>() <= 16, "shared memory is aligned to 16 bytes");
        bytes
    }

    /// The array that starts `count` elements further on.
    #[inline(always)]
    pub fn offset(self, count: i64) -> Self {
        let offset = self.0.offset.wrapping_add(count.wrapping_mul(size_of::<E>() as i64));
        Self(SharedAddress { offset, ..self.0 }, PhantomData)
    }

    /// The same memory, as elements of another type.
    #[inline(always)]
    pub fn cast<Other>(self) -> Shared<Other> {
        Shared(self.0, PhantomData)
    }

    /// A pointer to the first element. The simulator does not see what goes through it.
    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut E {
        body::shared_pointer(self.0).cast()
    }

    /// A pointer to an element, as Rust-CUDA's `dynamic_shared_mem().add(index)` is.
    #[inline(always)]
    #[allow(clippy::should_implement_trait, reason = "a pointer's method has this name")]
    pub fn add(self, index: usize) -> *mut E {
        self.as_mut_ptr().wrapping_add(index)
    }
}

/// A [`Shared`] array of a constant length, as CUDA C's `__shared__ float tile[256]` is `shared![f32; 256]`.
///
/// Each place in the source has one array, however often a thread comes to it.
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {{
        static mut SITE: u8 = 0;
        let array = $crate::static_shared!(SITE, $crate::Shared::<$element>::static_bytes($len));
        $crate::Shared::<$element>::of_static(array)
    }};
}

/// As [`shared!`](crate::shared!), as a raw pointer. The simulator does not see what goes through it.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $len:expr) => {
        $crate::shared![$element; $len].as_mut_ptr()
    };
}
