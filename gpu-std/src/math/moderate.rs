//! Square roots and reciprocals of numbers that are far from the ends of the range.
//!
//! In `f32`, the GPU rounds these correctly by one step of Newton's method from its approximation. `ptxas` puts a
//! test, a branch and a call for extreme operands around that step, which double its cost. These have only the step.

use super::approx;
use super::bits::Float;
use crate::Real;
use bytemuck::cast;

/// Whether this is `f32` on the GPU, for which [`approx`] has an instruction.
#[inline(always)]
pub fn has_approximations<T: Real>() -> bool {
    cfg!(target_os = "cuda") && T::SINGLE
}

/// The correctly rounded square root of NaN, or of a finite number from 2⁻¹⁰¹ up.
#[inline(always)]
pub fn moderate_sqrt<T: Real>(x: T) -> T {
    if !has_approximations::<T>() {
        return x.square_root();
    }
    let x: f32 = cast(x);
    let inverse = approx::inv_sqrt(x);
    let root = x * inverse;
    cast((-root).fma(root, x).fma(inverse * 0.5, root))
}

/// The correctly rounded reciprocal of a number whose magnitude is from 2⁻¹²⁵ to 2¹²⁵.
#[inline(always)]
pub fn moderate_recip<T: Real>(x: T) -> T {
    if !has_approximations::<T>() {
        return T::one() / x;
    }
    let x: f32 = cast(x);
    let inverse = approx::recip(x);
    cast((-x).fma(inverse, 1.0).fma(inverse, inverse))
}
