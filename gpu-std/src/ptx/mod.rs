//! The body of gpu-std for the GPU.

mod atomic;
mod carried;
mod memory;
mod threads;

pub use {atomic::*, carried::*, memory::*, threads::*};

use core::arch::asm;

pub use core::intrinsics::{
    fmaf32 as fma_f32, fmaf64 as fma_f64, sqrtf32 as sqrt_f32, sqrtf64 as sqrt_f64,
};

#[inline(always)]
pub fn negate_f32(mut value: f32) -> f32 {
    // SAFETY: arithmetic on a register.
    unsafe { asm!("neg.f32 {0}, {0};", inout(reg32) value, options(pure, nomem, nostack)) };
    value
}

#[inline(always)]
pub fn negate_f64(mut value: f64) -> f64 {
    // SAFETY: arithmetic on a register.
    unsafe { asm!("neg.f64 {0}, {0};", inout(reg64) value, options(pure, nomem, nostack)) };
    value
}

#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    let value;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) value, in(reg16) bits, options(pure, nomem, nostack))
    };
    value
}

#[inline(always)]
pub fn f32_to_f16(value: f32) -> u16 {
    let bits;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack))
    };
    bits
}
