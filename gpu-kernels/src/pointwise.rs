//! Stages that change one value.

use gpu_std::{Complex, Real, Table, Times, cursor, kernel, value};

/// Sets the value to zero.
#[kernel(T = [f32, f64])]
pub fn zero<T: Real>() {
    value::set(Complex::new(T::zero(), T::zero()));
}

/// Sets the value to a constant of the plan, or to a scalar of the run.
#[kernel(T = [f32, f64])]
pub fn number<T: Real>(re: f64, im: f64) {
    value::set(Complex::new(T::narrow(re), T::narrow(im)));
}

/// Multiplies each part of the value by a factor of its own.
#[kernel(T = [f32, f64])]
pub fn scale<T: Real>(re_factor: T, im_factor: T) {
    let Complex { re, im } = value::get::<T>();
    value::set(Complex::new(re * re_factor, im * im_factor));
}

/// Negates the imaginary part. A forward transform between two of these is an inverse one.
#[kernel(T = [f32, f64])]
pub fn conjugate<T: Real>() {
    let Complex { re, im } = value::get::<T>();
    value::set(Complex::new(re, im.negated()));
}

/// Multiplies the real part by a factor and drops the imaginary part, even if that is NaN.
#[kernel(T = [f32, f64])]
pub fn keep_real<T: Real>(factor: T) {
    value::set(Complex::new(value::get::<T>().re * factor, T::zero()));
}

/// Multiplies the value by the entry `step` past the cursor's position: a chirp, its spectrum,
/// or a twiddle between two launches.
#[kernel(T = [f32, f64])]
pub fn multiply<T: Real>(table: Table<Complex<T>>, step: i64) {
    value::set(value::get().times(table.read(cursor::position_plus(step))));
}

/// Multiplies the value by a root whose angle grows evenly with its position. The table has the root
/// for the cursor's position, and `further` is the root from there to this value.
#[kernel(T = [f32, f64])]
pub fn phase_twiddle<T: Real>(table: Table<Complex<T>>, further: Complex<T>) {
    value::set(value::get().times(table.read(cursor::position()).times(further)));
}
