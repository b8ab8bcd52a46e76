//! Square and cube roots.

use super::arithmetic::{Normalised, squared_abs};
use super::bits::{Float, Polynomial, number, select};
use super::double_word::DoubleWord;
use crate::{Complex, Real};

/// `1/∛m` from 1 to 8, to 8 bits.
const INVERSE_CBRT_FIT: Polynomial<7, 7> = Polynomial {
    single: [
        1.478896,
        -0.71491814,
        0.29903963,
        -0.07512466,
        0.010852833,
        -0.0008304424,
        2.6034477e-05,
    ],
    double: [
        1.4788960205839452,
        -0.7149181219383872,
        0.29903962657323746,
        -0.07512465780891567,
        0.010852833515977007,
        -0.0008304424299961852,
        2.6034477433439637e-05,
    ],
};

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt<T: Real>(x: T) -> T {
    x.square_root()
}

/// `1/√x`, within 1.5 ulps.
#[inline(always)]
pub fn inv_sqrt<T: Real>(x: T) -> T {
    T::one() / x.square_root()
}

/// The cube root, within 1 ulp, and exact for a cube.
#[inline(always)]
pub fn cbrt<T: Real>(x: T) -> T {
    let (significand, exponent) = x.abs().split_any_exponent(T::one());
    let m = significand * T::power_of_two(exponent.rem_euclid(3));
    let third = number::<T>(1.0 / 3.0);
    // Newton's method for the reciprocal of the root needs no division.
    let mut inverse = INVERSE_CBRT_FIT.at(m);
    for _ in 0..if T::SINGLE { 1 } else { 2 } {
        let shortfall = (-m * inverse).fma(inverse * inverse, T::one());
        inverse = (inverse * third).fma(shortfall, inverse);
    }
    // The last step is for the root itself, and has an exact residual.
    let root = m * (inverse * inverse);
    let square = DoubleWord::product(root, root);
    let residual = (-root).fma(square.low, (-root).fma(square.high, m));
    let root = residual.fma(inverse * inverse * third, root);
    select(x.is_ordinary(), (root * T::power_of_two(exponent.div_euclid(3))).copysign(x), x)
}

/// `1/∛x`, within 2 ulps.
#[inline(always)]
pub fn inv_cbrt<T: Real>(x: T) -> T {
    T::one() / cbrt(x)
}

/// The square root, within 2.5 ulps.
///
/// Its larger part is `√((|re| + |z|)/2)`, and twice the product of the two is `im`.
#[inline(always)]
pub fn complex_sqrt<T: Real>(z: Complex<T>) -> Complex<T> {
    let Normalised { value, exponent, is_infinite } = Normalised::new(z);
    let root = ((value.re.abs() + squared_abs(value).square_root()) * number(0.5)).square_root();
    let large = if is_infinite { T::infinity() } else { root * T::power_of_two(exponent >> 1) };
    let has_no_quotient = large.is_zero() | z.im.is_infinite();
    let small = select(has_no_quotient, large, z.im.abs() / (large + large));
    let (re, im) = if z.re < T::zero() { (small, large) } else { (large, small) };
    Complex::new(re, im.copysign(z.im))
}
