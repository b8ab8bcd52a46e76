//! The error function, and the normal distribution.

use super::bits::{Float, Polynomial, number, select};
use super::double_word::DoubleWord;
use super::exponential::exp_of_double_word;
use crate::Real;
use core::f64::consts::FRAC_1_SQRT_2;

/// `erf(x)/x − 1` as a function of `x²`, up to 1.
const ERF_FIT: Polynomial<7, 13> = Polynomial {
    single: [
        0.12837917,
        -0.37612626,
        0.11283594,
        -0.026854211,
        0.0051890872,
        -0.00080168643,
        7.875875e-05,
    ],
    double: [
        0.1283791670955126,
        -0.3761263890318375,
        0.11283791670954879,
        -0.026866170645076792,
        0.0052239776248180145,
        -0.000854832698083379,
        0.0001205533111164271,
        -1.4925595266831182e-05,
        1.6461000484121368e-06,
        -1.6350312701054695e-07,
        1.4659775274047436e-08,
        -1.1372848856791674e-09,
        5.957176147748911e-11,
    ],
};

/// `(1 + 2x)·exp(x²)·erfc(x) − 1` as a function of `(x − 2)/(x + 2)`, for `x` from 0 to 30.
const ERFC_FIT: Polynomial<11, 25> = Polynomial {
    single: [
        0.2769784,
        -0.09276345,
        -0.16603237,
        0.16404264,
        -0.05419816,
        -0.007975258,
        0.008637718,
        0.0010999065,
        -0.0013180646,
        -0.00021631412,
        0.000120026845,
    ],
    double: [
        0.2769783815525288,
        -0.09276382658574622,
        -0.16603039761531854,
        0.16405128003346559,
        -0.05422000099029828,
        -0.008034015083081552,
        0.008722653834831312,
        0.0012713389724350386,
        -0.0014568134461897934,
        -0.00045434083662339883,
        0.0002063635542438501,
        0.0001510388006712785,
        -1.4927195131244277e-06,
        -3.641995570101056e-05,
        -1.354634530407813e-05,
        3.695699352307968e-06,
        5.336713177462079e-06,
        1.544196874349482e-06,
        -8.552680816120966e-07,
        -9.03368693421213e-07,
        -1.1620682551539602e-07,
        2.1174839313304714e-07,
        8.234588865392118e-08,
        -2.0069392227330364e-08,
        -1.1857185340234025e-08,
    ],
};

/// Beyond this `erfc` rounds to 0 in both precisions.
const VANISHES: f64 = 28.0;

/// The error function, within 2 ulps.
#[inline(always)]
pub fn erf<T: Real>(x: T) -> T {
    if x.abs() < T::one() {
        x.fma(ERF_FIT.at(x * x), x)
    } else {
        (T::one() - erfc(x.abs())).copysign(x)
    }
}

/// `1 − erf(x)`, within 5 ulps, even where it is tiny.
#[inline(always)]
pub fn erfc<T: Real>(x: T) -> T {
    let x = x.within(number(VANISHES));
    complement(x, DoubleWord::product(x, -x))
}

/// The chance that a standard normal variable is below `x`, within 6 ulps.
#[inline(always)]
pub fn norm_cdf<T: Real>(x: T) -> T {
    let (x, half) = (x.within(number(VANISHES / FRAC_1_SQRT_2)), number::<T>(0.5));
    complement(x * number(-FRAC_1_SQRT_2), DoubleWord::product(x, -x * half)) * half
}

/// `erfc(x)`. The exponent is `−x²` with twice the precision, since the exponential magnifies its error.
#[inline(always)]
fn complement<T: Real>(x: T, exponent: DoubleWord<T>) -> T {
    let (a, two) = (x.abs(), number::<T>(2.0));
    let gaussian = exp_of_double_word(exponent);
    let tail = gaussian.fma(ERFC_FIT.at((a - two) / (a + two)), gaussian) / a.fma(two, T::one());
    select(x < T::zero(), two - tail, tail)
}
