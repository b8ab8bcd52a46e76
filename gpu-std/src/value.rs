//! The values that a thread carries from stage to stage, in registers.
//!
//! A thread has a row of numbered slots, each with one complex value. A recipe calls a stage on a
//! slot. The stage sees that slot, or as many as it asks for from that one on.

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

/// The real number that lies beside this stage's value, for a total that outlasts it.
#[inline(always)]
pub fn total<T: Real>() -> T {
    body::get_total()
}

/// Replaces the real number that lies beside this stage's value.
#[inline(always)]
pub fn set_total<T: Real>(total: T) {
    body::set_total(total);
}
