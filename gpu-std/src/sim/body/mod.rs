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

/// From the bias of the exponent in half precision to that in `f32`, in the place of the latter.
const REBIAS: u32 = (127 - 15) << 23;

/// These two have no branch or call, unlike the `half` crate's, so that the CPU's loops are vectorised.
#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    let (sign, magnitude) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let magnitude = match magnitude {
        ..0x400 => (magnitude as i32 as f32 / (1 << 24) as f32).to_bits(),
        0x7c00.. => magnitude << 13 | f32::INFINITY.to_bits(),
        _ => (magnitude << 13).wrapping_add(REBIAS),
    };
    f32::from_bits(sign | magnitude)
}

#[inline(always)]
pub fn f32_to_f16(value: f32) -> u16 {
    let (sign, bits) = (value.to_bits() >> 16 & 0x8000, value.abs().to_bits());
    // The last place of 0.5 is that of a subnormal half, so the sum rounds to one.
    let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let normal = bits.wrapping_sub(REBIAS).wrapping_add(0xfff + (bits >> 13 & 1)) >> 13;
    let magnitude = if bits < REBIAS + (1 << 23) { subnormal } else { normal.min(0x7c00) };
    (sign | if value.is_nan() { 0x7e00 } else { magnitude }) as u16
}
