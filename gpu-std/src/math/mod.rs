//! Float maths for `f32` and `f64`, inline and with no stack frame.
//!
//! ```text
//! let (sin, cos) = math::sin_cos_pi(-2.0 * k as f32 / n as f32);
//! ```
//!
//! The functions' results come from operations that IEEE 754 rounds correctly. So the GPU and the simulator give
//! the same bits, but for the sign and payload of a NaN. Zeros, infinities and NaN give what C's
//! functions give. [`GpuFloat`](crate::GpuFloat) has them as methods, and [`approx`] has the card's
//! fast approximations.

pub mod approx;
mod arithmetic;
mod basic;
mod bits;
mod double_word;
mod error_function;
mod exponent;
mod exponential;
mod hyperbolic;
mod inverse_hyperbolic;
mod inverse_trigonometric;
mod logarithm;
mod moderate;
mod power;
mod reduction;
mod root;
mod rounding;
mod trigonometric;

pub use arithmetic::hypot;
pub use basic::*;
pub use error_function::{erf, erfc, norm_cdf};
pub use exponent::{frexp, ilogb, ldexp};
pub use exponential::{exp, exp_m1, exp2, exp10};
pub use hyperbolic::{cosh, sinh, tanh};
pub use inverse_hyperbolic::{acosh, asinh, atanh};
pub use inverse_trigonometric::{acos, asin, atan, atan2};
pub use logarithm::{ln, ln_1p, log, log2, log10};
pub use power::{powf, powi};
pub use reduction::Angles;
pub use root::{cbrt, inv_cbrt, inv_sqrt, sqrt};
pub use rounding::*;
pub use trigonometric::{cos, cos_pi, sin, sin_cos, sin_cos_pi, sin_pi, tan};

/// Functions of complex values. An error is in ulps of the result's larger part.
pub mod complex {
    pub use super::arithmetic::{divide, magnitude as abs, squared_abs};
    pub use super::exponential::complex_exp as exp;
    pub use super::hyperbolic::{
        complex_cos as cos, complex_cosh as cosh, complex_sin as sin, complex_sinh as sinh,
        complex_tan as tan, complex_tanh as tanh,
    };
    pub use super::inverse_trigonometric::angle;
    pub use super::logarithm::{complex_log as ln, complex_log10 as log10};
    pub use super::power::complex_power as pow;
    pub use super::root::complex_sqrt as sqrt;
    pub use super::trigonometric::cis;
}
