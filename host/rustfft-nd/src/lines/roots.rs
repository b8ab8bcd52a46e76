//! Roots of unity.

use crate::memory::with_room;
use crate::{Number, Result};
use num_complex::Complex;
use rustfft::FftDirection;
use std::f64::consts::FRAC_PI_2;

/// `exp(∓2πi·power/order)`. It takes the nearest quarter turn exactly, so that the angle left is small.
pub fn root(power: usize, order: usize, direction: FftDirection) -> Complex<f64> {
    let (quarters, order) = (4 * (power % order) as i64, order as i64);
    let whole = (quarters + order / 2) / order;
    let (sin, cos) = (FRAC_PI_2 * ((quarters - whole * order) as f64 / order as f64)).sin_cos();
    let (re, im) = [(cos, sin), (-sin, cos), (-cos, -sin), (sin, -cos)][whole as usize % 4];
    Complex::new(re, if direction == FftDirection::Forward { -im } else { im })
}

pub fn rounded<T: Number>(value: Complex<f64>) -> Complex<T> {
    Complex::new(T::nearest(value.re), T::nearest(value.im))
}

/// A function's first so many values.
pub fn table<T: Number>(
    len: usize,
    value: impl Fn(usize) -> Complex<f64>,
) -> Result<Vec<Complex<T>>> {
    let mut table = with_room(len)?;
    table.extend((0..len).map(|at| rounded::<T>(value(at))));
    Ok(table)
}
