//! Stages that change one value.

use gpu_std::{Complex, Real, kernel, value};

/// Sets the value to zero.
#[kernel(T = [f32, f64])]
pub fn zero<T: Real>() {
    value::set(Complex::new(T::zero(), T::zero()));
}

/// Multiplies the value by a real factor.
#[kernel(T = [f32, f64])]
pub fn scale<T: Real>(factor: T) {
    value::set(value::get::<T>().scale(factor));
}

/// Swaps the real and imaginary parts. A forward transform between two swaps is an inverse one.
#[kernel(T = [f32, f64])]
pub fn swap_parts<T: Real>() {
    let Complex { re, im } = value::get::<T>();
    value::set(Complex::new(im, re));
}
