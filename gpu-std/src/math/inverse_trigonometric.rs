//! Angles, from the inverse tangent of a slope of at most 1.

use super::bits::{Float, Polynomial, number};
use crate::{Complex, Real};
use core::f64::consts::{FRAC_PI_2, PI};

/// `(arctan(t)/t − 1)/t²` as a function of `t²`, up to 1.
const ATAN_FIT: Polynomial<9, 20> = Polynomial {
    single: [
        -0.3333333,
        0.1999974,
        -0.14278568,
        0.110337645,
        -0.0865688,
        0.06250169,
        -0.03587154,
        0.013507771,
        -0.0023869972,
    ],
    double: [
        -0.3333333333333333,
        0.1999999999999753,
        -0.14285714285384132,
        0.11111111093490827,
        -0.09090908590891934,
        0.07692298971033217,
        -0.06666564699289104,
        0.05881506877793656,
        -0.052579733342841106,
        0.04737749579527779,
        -0.04260356632601652,
        0.03749486812535247,
        -0.031277189066996385,
        0.023696731580048622,
        -0.015535152475414177,
        0.008368931178450162,
        -0.0034958859739163094,
        0.0010496035084968515,
        -0.00019996189377901382,
        1.806195461861215e-05,
    ],
};

/// The angle of the point (x, y), from −π to π, within 2 ulps.
#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let is_steep = y.abs() > x.abs();
    let (rise, run) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let of_equals = if run.is_zero() { T::zero() } else { T::one() };
    let slope = if rise == run { of_equals } else { rise / run };

    let square = slope * slope;
    let in_octant = (slope * square).fma(ATAN_FIT.at(square), slope);
    let in_quadrant = if is_steep { number::<T>(FRAC_PI_2) - in_octant } else { in_octant };
    (if x.is_sign_negative() { number::<T>(PI) - in_quadrant } else { in_quadrant }).copysign(y)
}

/// The angle from the positive real axis, from −π to π, within 2 ulps.
#[inline(always)]
pub fn angle<T: Real>(z: Complex<T>) -> T {
    atan2(z.im, z.re)
}

/// The inverse sine, within 2.5 ulps.
#[inline(always)]
pub fn asin<T: Real>(x: T) -> T {
    atan2(x, other_leg(x))
}

/// The inverse cosine, within 2.5 ulps.
#[inline(always)]
pub fn acos<T: Real>(x: T) -> T {
    atan2(other_leg(x), x)
}

/// The inverse tangent, within 2 ulps.
#[inline(always)]
pub fn atan<T: Real>(x: T) -> T {
    atan2(x, T::one())
}

/// `√(1 − x²)`: the cosine of an angle whose sine is `x`, or the reverse.
#[inline(always)]
fn other_leg<T: Real>(x: T) -> T {
    (-x).fma(x, T::one()).square_root()
}
