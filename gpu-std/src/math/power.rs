//! Powers, as `exp(b·log(a))` or as products.

use super::arithmetic::divide;
use super::bits::{Float, from_integer, number, select};
use super::exponential::{complex_exp, exp_of_double_word};
use super::logarithm::{Logarithm, complex_log};
use super::reduction::Angles;
use crate::{Complex, Real, Times};

/// As in NumPy, a complex power by an integer below this is a product, so that `i²` is exactly −1.
const SMALL_EXPONENTS: u32 = 100;

/// `a` to the power of `b`, within 1.5 ulps. A negative `a` gives NaN unless `b` is an integer.
#[inline(always)]
pub fn powf<T: Real>(a: T, b: T) -> T {
    let magnitude = exp_of_double_word(Logarithm::of(a.abs()).precise().scale(b));
    let is_odd = is_integer(b) & !is_integer(b * number(0.5));
    let is_one = b.is_zero() | (a == T::one()) | ((a == -T::one()) & b.is_infinite());
    let is_complex = (a < T::zero()) & a.is_finite() & !is_integer(b);
    let signed = select(is_odd, magnitude.copysign(a), magnitude);
    select(is_one, T::one(), select(is_complex, number(f64::NAN), signed))
}

/// `x` to the power of `n`, by squaring and multiplying, so its error is up to `|n|` ulps. A constant `n`
/// leaves only the products.
#[inline(always)]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let (mut product, mut square, mut bits) = (T::one(), x, n.unsigned_abs());
    while bits != 0 {
        product = select(bits & 1 == 1, product * square, product);
        (square, bits) = (square * square, bits >> 1);
    }
    if n < 0 { T::one() / product } else { product }
}

/// An infinity counts as one.
#[inline(always)]
fn is_integer<T: Real>(x: T) -> bool {
    let all_are = T::power_of_two(T::DIGITS - 1);
    (x.abs() >= all_are) | (x.abs() + all_are - all_are == x.abs())
}

/// `a` to the power of `b`. Its error grows with `|b·ln(a)|`.
#[inline(always)]
pub fn complex_power<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let zero = Complex::from(T::zero());
    if b == zero {
        T::one().into()
    } else if a == zero {
        if b.re > T::zero() { zero } else { Complex::new(number(f64::NAN), number(f64::NAN)) }
    } else if b.im.is_zero() && b.re.abs() < number(SMALL_EXPONENTS.into()) && is_integer(b.re) {
        integer_power(a, b.re.rounded_product(T::one()).1)
    } else {
        // A power that vanishes in no direction is 0 − 0i in NumPy on x86, whose own NaN is negative.
        let Complex { re, im } = times_keeping_infinities(b, complex_log(a));
        let im = select(im.is_nan() & (re == -T::infinity()), re, im);
        complex_exp(Complex::new(re, im), Angles::Any)
    }
}

/// The product of C's Annex G, which is infinite if a factor is and the other is not zero.
#[inline(always)]
fn times_keeping_infinities<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let product = a.times(b);
    let is_lost = product.re.is_nan() & product.im.is_nan();
    let recovered = direction(a).times(direction(b)).scale(T::infinity());
    select(is_lost & (is_infinite(a) | is_infinite(b)), recovered, product)
}

#[inline(always)]
fn is_infinite<T: Real>(z: Complex<T>) -> bool {
    z.re.is_infinite() | z.im.is_infinite()
}

/// A finite value that points the same way, where NaN counts as zero.
#[inline(always)]
fn direction<T: Real>(z: Complex<T>) -> Complex<T> {
    let part = |x: T| {
        select(is_infinite(z) | x.is_nan(), from_integer::<T>(x.is_infinite()).copysign(x), x)
    };
    Complex::new(part(z.re), part(z.im))
}

/// Squares and multiplies. The first three powers have no factor of 1, which would spoil an infinity.
#[inline(always)]
fn integer_power<T: Real>(a: Complex<T>, exponent: i32) -> Complex<T> {
    let one = Complex::from(T::one());
    let (mut product, mut square) = (one, a);
    for bit in 0..=SMALL_EXPONENTS.ilog2() {
        product = select(exponent.unsigned_abs() >> bit & 1 == 1, product.times(square), product);
        square = square.times(square);
    }
    match exponent {
        ..=-1 => divide(one, product),
        1 => a,
        2 => a.times(a),
        3 => a.times(a.times(a)),
        _ => product,
    }
}
