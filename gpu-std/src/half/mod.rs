//! Floats of 16 bits: IEEE half precision, and bfloat16.
//!
//! On the host, [`f16`](struct@f16) and [`bf16`] are the types of the `half` crate. On the GPU they have the same layout, and
//! of that crate's interface they have conversions, comparisons, arithmetic, classes and the limits.
//! Arithmetic goes through `f32` on both. The host's `from_f64` may round twice, so [`from_real`] and
//! [`bf16_from_real`] are the way to the same bits from an `f64`.

#[cfg(target_os = "cuda")]
mod types;

use crate::{Real, body};
#[cfg(not(target_os = "cuda"))]
pub use ::half::{bf16, f16};
#[cfg(target_os = "cuda")]
pub use types::{bf16, f16};

/// The half-precision number with these bits.
#[inline(always)]
pub fn to_f32(bits: u16) -> f32 {
    body::f16_to_f32(bits)
}

/// The bits of the nearest half-precision number, or at a tie, of the even one.
#[inline(always)]
pub fn from_f32(value: f32) -> u16 {
    body::f32_to_f16(value)
}

/// The bfloat16 with these bits, which are the upper half of an `f32`.
#[inline(always)]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// The bits of the nearest bfloat16, or at a tie, of the even one. sm_75 has no instruction for it.
#[inline(always)]
pub fn bf16_from_f32(value: f32) -> u16 {
    const NAN: u16 = 0x7fc0;
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16;
    if value.is_nan() { NAN } else { rounded as u16 }
}

/// As [`from_f32`], from either precision. It rounds once.
#[inline(always)]
pub fn from_real<T: Real>(value: T) -> u16 {
    from_f32(round_to_odd(value))
}

/// As [`bf16_from_f32`], from either precision. It rounds once.
#[inline(always)]
pub fn bf16_from_real<T: Real>(value: T) -> u16 {
    bf16_from_f32(round_to_odd(value))
}

/// The value if an `f32` holds it, and else the odd one of its two neighbours. That is never a tie of a
/// narrower format, so rounding it again gives what rounding once would.
#[inline(always)]
fn round_to_odd<T: Real>(value: T) -> f32 {
    if size_of::<T>() == 4 {
        return bytemuck::cast(value);
    }
    let (value, nearest) = (value.widen(), value.widen() as f32);
    if f64::from(nearest) == value {
        return nearest;
    }
    let went_outwards = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(went_outwards)) | 1)
}
