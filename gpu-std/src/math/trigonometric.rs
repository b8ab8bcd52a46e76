//! The sine, cosine and tangent of a real angle, from polynomials within an eighth of a turn.

use super::bits::{Float, Polynomial, number};
use super::double_word::PI;
use super::reduction::{Angles, Reduced, reduce};
use super::rounding::round_ties_even;
use crate::{Complex, Real};

/// `(sin(r)/r − 1)/r²` as a function of `r²`, up to 0.63.
const SIN_FIT: Polynomial<3, 6> = Polynomial {
    single: [-0.16666664, 0.008332723, -0.00019582524],
    double: [
        -0.16666666666666663,
        0.008333333333330684,
        -0.00019841269836362113,
        2.755731589908745e-06,
        -2.5051089888500053e-08,
        1.591513837397633e-10,
    ],
};

/// `(cos(r) − 1)/r²` as a function of `r²`, up to 0.63.
const COS_FIT: Polynomial<4, 7> = Polynomial {
    single: [-0.5, 0.04166665, -0.0013887533, 2.4456634e-05],
    double: [
        -0.5,
        0.04166666666666663,
        -0.0013888888888879873,
        2.480158729299975e-05,
        -2.75573153279315e-07,
        2.0875849349298763e-09,
        -1.136581791379512e-11,
    ],
};

/// `(sin(πr)/r − π)/r²` as a function of `r²`, up to 1/16.
const SIN_PI_FIT: Polynomial<4, 7> = Polynomial {
    single: [-5.1677127, 2.5501635, -0.5992288, 0.081229575],
    double: [
        -5.16771278004997,
        2.550164039877345,
        -0.5992645293206478,
        0.08214588659727676,
        -0.0073704303122948235,
        0.0004662879326147481,
        -2.1742067342478005e-05,
    ],
};

/// `(cos(πr) − 1)/r²` as a function of `r²`, up to 1/16.
const COS_PI_FIT: Polynomial<4, 7> = Polynomial {
    single: [-4.934802, 4.0587106, -1.3351378, 0.23212542],
    double: [
        -4.934802200544679,
        4.058712126416765,
        -1.3352627688538095,
        0.23533063028399223,
        -0.025806887964701878,
        0.001929493874894941,
        -0.00010370082971594627,
    ],
};

/// The sine of an angle in radians, within 2.5 ulps at any size.
#[inline(always)]
pub fn sin<T: Real>(x: T) -> T {
    cis(x, Angles::Any).im
}

/// The cosine of an angle in radians, within 2.5 ulps at any size.
#[inline(always)]
pub fn cos<T: Real>(x: T) -> T {
    cis(x, Angles::Any).re
}

/// The tangent of an angle in radians, within 4 ulps at any size.
#[inline(always)]
pub fn tan<T: Real>(x: T) -> T {
    Angles::Any.tan(x)
}

/// The [`sin`] and the [`cos`], for little more than the cost of one.
#[inline(always)]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    let Complex { re: cos, im: sin } = cis(x, Angles::Any);
    (sin, cos)
}

/// `sin(πx)`, as [`sin_cos_pi`] gives it.
#[inline(always)]
pub fn sin_pi<T: Real>(x: T) -> T {
    sin_cos_pi(x).0
}

/// `cos(πx)`, as [`sin_cos_pi`] gives it.
#[inline(always)]
pub fn cos_pi<T: Real>(x: T) -> T {
    sin_cos_pi(x).1
}

/// `sin(πx)` and `cos(πx)`, within 1.5 ulps, and exact at each multiple of ½.
///
/// It has no branch, and no product with π rounds the angle. So it suits twiddles: those of a transform of
/// length `n` are at `x = −2k/n`.
#[inline(always)]
pub fn sin_cos_pi<T: Real>(x: T) -> (T, T) {
    let (half, two) = (number::<T>(0.5), number::<T>(2.0));
    // Both differences are exact.
    let within_turn = round_ties_even(x.abs() * half).fma(-two, x.abs());
    let (count, quarter_turns) = within_turn.rounded_product(two);
    let rest = count.fma(-half, within_turn);

    let (square, pi) = (rest * rest, PI.narrow::<T>());
    let cos = square.fma(COS_PI_FIT.at(square), T::one());
    let sin = rest.fma(pi.high, rest * square.fma(SIN_PI_FIT.at(square), pi.low));
    let Complex { re: cos, im: sin } = turned(cos, sin, quarter_turns, T::one());
    // A sum with +0 gives each zero the sign that IEEE 754 asks for.
    ((sin + T::zero()).negated_if(x.is_sign_negative()), cos + T::zero())
}

/// `cos(x) + i·sin(x)`, each within 2.5 ulps.
#[inline(always)]
pub fn cis<T: Real>(x: T, angles: Angles) -> Complex<T> {
    let Reduced { quarter_turns, rest } = reduce(x.abs(), angles);
    let square = rest * rest;
    let cos = square.fma(COS_FIT.at(square), T::one());
    let sin = (rest * square).fma(SIN_FIT.at(square), rest);
    turned(cos, sin, quarter_turns, x)
}

/// A point of the circle, so many quarter turns further on. A negative `sign` then conjugates it.
#[inline(always)]
fn turned<T: Real>(cos: T, sin: T, quarter_turns: i32, sign: T) -> Complex<T> {
    let (cos, sin) = if quarter_turns & 1 == 0 { (cos, sin) } else { (-sin, cos) };
    let half_turn = quarter_turns << 30;
    Complex::new(cos.negated_by(half_turn), sin.negated_by(half_turn ^ sign.high_bits()))
}

impl Angles {
    /// The [`tan`] of such an angle.
    #[inline(always)]
    pub fn tan<T: Real>(self, x: T) -> T {
        let Complex { re: cos, im: sin } = cis(x, self);
        sin / cos
    }
}
