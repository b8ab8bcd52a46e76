//! Floats with the interface of `core`'s atomic integers, as Rust-CUDA has them.

use super::Atomic;
use super::mid::ordered;
use core::cell::UnsafeCell;
use core::sync::atomic::Ordering;

macro_rules! atomic_floats {
    ($($name:ident: $float:ty),*) => {$(
        /// A float that a kernel's threads may change through a shared reference. The simulator cannot check it.
        #[derive(Debug)]
        #[repr(transparent)]
        pub struct $name(UnsafeCell<$float>);

        // SAFETY: on a GPU each access is atomic. On the host, the simulator's body takes a lock for each.
        unsafe impl Sync for $name {}

        impl $name {
            /// One that holds `value`.
            pub const fn new(value: $float) -> Self {
                Self(UnsafeCell::new(value))
            }

            /// What it holds.
            pub fn into_inner(self) -> $float {
                self.0.into_inner()
            }

            /// [`Atomic::load`].
            #[inline(always)]
            pub fn load(&self, ordering: Ordering) -> $float {
                self.access(ordering, Atomic::load)
            }

            /// [`Atomic::store`].
            #[inline(always)]
            pub fn store(&self, new: $float, ordering: Ordering) {
                self.access(ordering, |element| element.store(new));
            }

            /// [`Atomic::fetch_add`].
            #[inline(always)]
            pub fn fetch_add(&self, operand: $float, ordering: Ordering) -> $float {
                self.access(ordering, |element| element.fetch_add(operand))
            }

            /// [`Atomic::fetch_sub`].
            #[inline(always)]
            pub fn fetch_sub(&self, operand: $float, ordering: Ordering) -> $float {
                self.fetch_add(-operand, ordering)
            }

            #[inline(always)]
            fn access<R>(&self, ordering: Ordering, access: impl FnOnce(Atomic<$float>) -> R) -> R {
                // SAFETY: the cell is borrowed, and has no plain accesses meanwhile.
                unsafe { ordered(self.0.get(), ordering, access) }
            }
        }
    )*};
}
atomic_floats!(AtomicF32: f32, AtomicF64: f64);
