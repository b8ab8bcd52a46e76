//! IEEE half precision, as the bits of a number. It is for storage, and has no arithmetic.

use crate::body;

/// The number with these bits.
#[inline(always)]
pub fn to_f32(bits: u16) -> f32 {
    body::f16_to_f32(bits)
}

/// The bits of the nearest number, or at a tie, of the even one.
#[inline(always)]
pub fn from_f32(value: f32) -> u16 {
    body::f32_to_f16(value)
}
