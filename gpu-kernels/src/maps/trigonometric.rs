//! The sine, cosine and tangent of a real angle, from polynomials within an eighth of a turn.

use super::float::{Float, Polynomial};
use super::reduction::{Angles, Reduced, reduce};
use gpu_std::{Complex, Real};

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

/// `cos(x) + i·sin(x)`.
#[inline(always)]
pub fn cis<T: Real>(x: T, angles: Angles) -> Complex<T> {
    let Reduced { quarter_turns, rest } = reduce(x.abs(), angles);
    let square = rest * rest;
    let cos = square.fma(COS_FIT.at(square), T::one());
    let sin = (rest * square).fma(SIN_FIT.at(square), rest);
    let (cos, sin) = if quarter_turns & 1 == 0 { (cos, sin) } else { (-sin, cos) };
    let is_opposite = quarter_turns & 2 != 0;
    Complex::new(cos.negated_if(is_opposite), sin.negated_if(is_opposite != x.is_sign_negative()))
}

#[inline(always)]
pub fn tan<T: Real>(x: T, angles: Angles) -> T {
    let Complex { re: cos, im: sin } = cis(x, angles);
    sin / cos
}
