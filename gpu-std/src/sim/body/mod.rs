//! The body of gpu-std for the simulator: the twin of `ptx`.

mod atomic;
mod carried;
mod memory;
mod threads;

pub use {atomic::*, carried::*, memory::*, threads::*};

use super::block::{BLOCK, Block};
use super::{Cause, coroutine};

/// Does something as the current thread, or ends that thread with the fault.
#[inline]
pub(super) fn checked<R>(action: impl FnOnce(&mut Block) -> Result<R, Cause>) -> R {
    BLOCK.with_borrow_mut(action).unwrap_or_else(|cause| coroutine::fail(cause))
}

#[inline]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

#[inline]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

#[inline]
pub fn negate_f32(value: f32) -> f32 {
    -value
}

#[inline]
pub fn negate_f64(value: f64) -> f64 {
    -value
}

#[inline]
pub fn sqrt_f32(value: f32) -> f32 {
    value.sqrt()
}

#[inline]
pub fn sqrt_f64(value: f64) -> f64 {
    value.sqrt()
}

#[inline]
pub fn f16_to_f32(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

#[inline]
pub fn f32_to_f16(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}
