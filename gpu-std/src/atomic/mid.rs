//! Atomics on raw pointers, under Rust-CUDA's names. The simulator cannot check them.

use super::{Atomic, Number};
use crate::thread::device_fence;
use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

/// An atomic, between the fences that its ordering asks for.
///
/// # Safety
/// As for [`Atomic::from_ptr`].
#[inline(always)]
pub(super) unsafe fn ordered<E: Number, R>(
    pointer: *mut E,
    ordering: Ordering,
    access: impl FnOnce(Atomic<E>) -> R,
) -> R {
    if !matches!(ordering, Relaxed | Acquire) {
        device_fence();
    }
    // SAFETY: the caller's promise is the same.
    let result = access(unsafe { Atomic::from_ptr(pointer) });
    if !matches!(ordering, Relaxed | Release) {
        device_fence();
    }
    result
}

macro_rules! functions {
    ($($method:ident: $($type:ty = $name:ident),*;)*) => {$($(
        #[doc = concat!("[`Atomic::", stringify!($method), "`].")]
        ///
        /// # Safety
        /// As for [`Atomic::from_ptr`].
        #[inline(always)]
        pub unsafe fn $name(pointer: *mut $type, ordering: Ordering, operand: $type) -> $type {
            // SAFETY: the caller's promise is the same.
            unsafe { ordered(pointer, ordering, |element| element.$method(operand)) }
        }
    )*)*};
}
functions! {
    fetch_add: u32 = atomic_fetch_add_u32_device, u64 = atomic_fetch_add_u64_device,
        i32 = atomic_fetch_add_i32_device, i64 = atomic_fetch_add_i64_device,
        f32 = atomic_fetch_add_f32_device, f64 = atomic_fetch_add_f64_device;
    fetch_sub: u32 = atomic_fetch_sub_u32_device, u64 = atomic_fetch_sub_u64_device,
        i32 = atomic_fetch_sub_i32_device, i64 = atomic_fetch_sub_i64_device,
        f32 = atomic_fetch_sub_f32_device, f64 = atomic_fetch_sub_f64_device;
    fetch_min: u32 = atomic_fetch_min_u32_device, u64 = atomic_fetch_min_u64_device,
        i32 = atomic_fetch_min_i32_device, i64 = atomic_fetch_min_i64_device;
    fetch_max: u32 = atomic_fetch_max_u32_device, u64 = atomic_fetch_max_u64_device,
        i32 = atomic_fetch_max_i32_device, i64 = atomic_fetch_max_i64_device;
    fetch_and: u32 = atomic_fetch_and_u32_device, u64 = atomic_fetch_and_u64_device,
        i32 = atomic_fetch_and_i32_device, i64 = atomic_fetch_and_i64_device;
    fetch_or: u32 = atomic_fetch_or_u32_device, u64 = atomic_fetch_or_u64_device,
        i32 = atomic_fetch_or_i32_device, i64 = atomic_fetch_or_i64_device;
    fetch_xor: u32 = atomic_fetch_xor_u32_device, u64 = atomic_fetch_xor_u64_device,
        i32 = atomic_fetch_xor_i32_device, i64 = atomic_fetch_xor_i64_device;
    swap: u32 = atomic_fetch_exch_u32_device, u64 = atomic_fetch_exch_u64_device,
        i32 = atomic_fetch_exch_i32_device, i64 = atomic_fetch_exch_i64_device;
}
