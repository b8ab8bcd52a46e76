//! The values that a thread carries from stage to stage, in registers.
//!
//! A thread has a row of numbered slots, each with one complex value and one integer. A recipe
//! calls a stage on the slots from some number on, or on a list of them. The stage counts them from 0.

use crate::{Complex, Real, body};

/// The most values that one stage can see.
pub const MOST: usize = 32;

/// The value that this stage was called on.
#[inline(always)]
pub fn get<T: Real>() -> Complex<T> {
    body::get_value(0)
}

/// Replaces the value that this stage was called on.
#[inline(always)]
pub fn set<T: Real>(value: Complex<T>) {
    body::set_value(0, value);
}

/// The value in one of this stage's slots. `slot` must be a constant below [`MOST`].
#[inline(always)]
pub fn get_at<T: Real>(slot: usize) -> Complex<T> {
    body::get_value(slot)
}

/// Replaces the value in one of this stage's slots. `slot` must be a constant below [`MOST`].
#[inline(always)]
pub fn set_at<T: Real>(slot: usize, value: Complex<T>) {
    body::set_value(slot, value);
}

/// The integer in one of this stage's slots. `slot` must be a constant below [`MOST`].
#[inline(always)]
pub fn integer(slot: usize) -> i64 {
    body::get_integer(slot)
}

/// Replaces the integer in one of this stage's slots. `slot` must be a constant below [`MOST`].
#[inline(always)]
pub fn set_integer(slot: usize, integer: i64) {
    body::set_integer(slot, integer);
}

/// The `N` values from the one that this stage was called on.
#[inline(always)]
pub fn get_all<T: Real, const N: usize>() -> [Complex<T>; N] {
    const { assert!(N <= MOST) };
    let mut values = [Complex::new(T::zero(), T::zero()); N];
    for (slot, value) in values.iter_mut().enumerate() {
        *value = body::get_value(slot);
    }
    values
}

/// Replaces the `N` values from the one that this stage was called on.
#[inline(always)]
pub fn set_all<T: Real, const N: usize>(values: [Complex<T>; N]) {
    const { assert!(N <= MOST) };
    for (slot, &value) in values.iter().enumerate() {
        body::set_value(slot, value);
    }
}
