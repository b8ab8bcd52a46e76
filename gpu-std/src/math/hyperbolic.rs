//! The hyperbolic functions. Those of a complex value, turned by a quarter, are the trigonometric ones.

use super::bits::{Float, number, select};
use super::exponential::{Exponential, Unbounded, saturation};
use super::reduction::Angles;
use super::trigonometric::cis;
use crate::{Complex, Real};

/// The hyperbolic sine and cosine of a real number, each over `2^exponent`.
#[derive(Clone, Copy)]
struct Hyperbolic<T> {
    sinh: T,
    cosh: T,
    exponent: i32,
}

impl<T: Real> Hyperbolic<T> {
    /// With `exp|x| = 2^n·(1 + p)`, they are `2^(n − 1)·(1 + p ∓ 4^−n/(1 + p))`. The ones cancel exactly.
    #[inline(always)]
    fn of(x: T) -> Self {
        let exponential = Exponential::of(x.within(saturation::<T>(2)).abs(), None);
        let (p, n) = (exponential.excess(), exponential.exponent);
        let (weight, shortfall) = (inverse_square::<T>(n), p / (T::one() + p));
        Self {
            sinh: ((T::one() - weight) + weight.fma(shortfall, p)).copysign(x),
            cosh: (T::one() + weight) + weight.fma(-shortfall, p),
            exponent: n.wrapping_sub(1),
        }
    }

    #[inline(always)]
    fn sinh_times(self, factor: T) -> T {
        Unbounded::new(self.sinh, self.exponent).times(factor)
    }

    #[inline(always)]
    fn cosh_times(self, factor: T) -> T {
        Unbounded::new(self.cosh, self.exponent).times(factor)
    }
}

/// `4^−n`, or a number that is just as negligible beside 1.
#[inline(always)]
fn inverse_square<T: Real>(n: i32) -> T {
    T::power_of_two(n.min(T::DIGITS).wrapping_mul(-2))
}

/// The hyperbolic sine, within 2.5 ulps.
#[inline(always)]
pub fn sinh<T: Real>(x: T) -> T {
    Hyperbolic::of(x).sinh_times(T::one())
}

/// The hyperbolic cosine, within 2 ulps.
#[inline(always)]
pub fn cosh<T: Real>(x: T) -> T {
    Hyperbolic::of(x).cosh_times(T::one())
}

/// The hyperbolic tangent, within 2.5 ulps. It is `u/(u + 2)`, where `u = exp(2x) − 1`.
#[inline(always)]
pub fn tanh<T: Real>(x: T) -> T {
    let rounds_to_one = number(f64::from(T::DIGITS) / 2.0);
    let magnitude = x.within(rounds_to_one).abs();
    let u = Exponential::of(magnitude + magnitude, None).less_one();
    (u / (u + number(2.0))).copysign(x)
}

/// The hyperbolic sine of `x + iy`, within 3.5 ulps: `sinh(x)·cos(y) + i·cosh(x)·sin(y)`.
#[inline(always)]
pub fn complex_sinh<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    let (along, across) = (Hyperbolic::of(z.re), cis(z.im, angles));
    let keeps_re = !z.im.is_finite() & (z.re.is_zero() | z.re.is_infinite());
    Complex::new(
        select(keeps_re, z.re, along.sinh_times(across.re)),
        select(z.im.is_zero(), z.im, along.cosh_times(across.im)),
    )
}

/// The hyperbolic cosine of `x + iy`, within 3.5 ulps: `cosh(x)·cos(y) + i·sinh(x)·sin(y)`.
#[inline(always)]
pub fn complex_cosh<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    let (along, across) = (Hyperbolic::of(z.re), cis(z.im, angles));
    let im = along.sinh_times(across.im);
    let is_limit = z.re.is_infinite() & !z.im.is_finite();
    let is_on_axis = z.re.is_zero() | z.im.is_zero();
    Complex::new(
        select(is_limit, T::infinity(), along.cosh_times(across.re)),
        select(is_on_axis & im.is_nan(), T::zero(), im),
    )
}

/// The hyperbolic tangent of `x + iy`, within 6 ulps.
///
/// It is `(sinh(x)·cosh(x) + i·sin(y)·cos(y))/(sinh²(x) + cos²(y))`, in which nothing cancels.
#[inline(always)]
pub fn complex_tanh<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    let Hyperbolic { sinh, cosh, exponent } = Hyperbolic::of(z.re.within(saturation::<T>(1)));
    let Complex { re: cos, im: sin } = cis(z.im, angles);
    let divisor = sinh.fma(sinh, cos * cos * inverse_square(exponent));
    let re = sinh * cosh / divisor;
    let im = Unbounded::new(cos / divisor, exponent.wrapping_mul(-2)).times(sin);
    let is_limit = z.re.is_infinite() & !z.im.is_finite();
    Complex::new(
        select(is_limit, T::one().copysign(z.re), select(z.re.is_zero(), z.re, re)),
        select(is_limit | z.im.is_zero(), T::zero().copysign(z.im), im),
    )
}

/// The sine, within 3.5 ulps.
#[inline(always)]
pub fn complex_sin<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    over_i(complex_sinh(times_i(z), angles))
}

/// The cosine, within 3.5 ulps.
#[inline(always)]
pub fn complex_cos<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    complex_cosh(times_i(z), angles)
}

/// The tangent, within 6 ulps.
#[inline(always)]
pub fn complex_tan<T: Real>(z: Complex<T>, angles: Angles) -> Complex<T> {
    over_i(complex_tanh(times_i(z), angles))
}

/// `i·z`.
#[inline(always)]
fn times_i<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(-z.im, z.re)
}

/// `z/i`.
#[inline(always)]
fn over_i<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, -z.re)
}
