//! An oscillator whose phase is an integer, and so stays exact however long a stream is.

use crate::roots::{narrow, turned};
use crate::seek::START_MODULUS;
use core::f64::consts::TAU;
use gpu_std::{Complex, Real, Times, cursor, kernel, value};

/// Multiplies the one value of item m of a stream by `exp(-2πi·advance·m/2^64)`. The cursor's index is m,
/// less the high bits of the `start`.
#[kernel(T = [f32, f64])]
pub fn rotate<T: Real>(advance: u64, start: u64) {
    let item = (start - start % START_MODULUS).wrapping_add(cursor::index() as u64);
    value::set(value::get::<T>().times(narrow(rotation(item.wrapping_mul(advance)))));
}

/// `exp(-2πi·phase/2^64)`. The nearest quarter of a turn is taken out as an integer.
#[inline(always)]
fn rotation(phase: u64) -> Complex<f64> {
    let quarters = phase.wrapping_add(1 << 61) >> 62;
    let angle = phase.wrapping_sub(quarters << 62) as i64 as f64 * (TAU / (1u128 << 64) as f64);
    turned(angle, quarters)
}
