//! The numbers that plans take and give.

use crate::Complex;
use bytemuck::Pod;
use std::fmt::Debug;

/// `f32` or `f64`: the precision of a plan and its data.
pub trait Real: gpu_std::Real + rustfft_nd::Precision + Element<Real = Self> {}
impl Real for f32 {}
impl Real for f64 {}

/// What an array holds: a real or a complex value, in either precision.
pub trait Element: Pod + Debug + Send + Sync {
    /// Its precision.
    type Real: Real;
    /// Whether it has an imaginary part.
    const COMPLEX: bool;
}

impl Element for f32 {
    type Real = Self;
    const COMPLEX: bool = false;
}

impl Element for f64 {
    type Real = Self;
    const COMPLEX: bool = false;
}

impl<T: Real> Element for Complex<T> {
    type Real = T;
    const COMPLEX: bool = true;
}

/// A complex value in another precision.
pub fn cast<From: Real, To: Real>(value: Complex<From>) -> Complex<To> {
    Complex::new(To::narrow(value.re.widen()), To::narrow(value.im.widen()))
}
