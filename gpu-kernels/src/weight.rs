//! A stage for a user's pipeline, where the cursor's index is the number of the element.

use crate::divisor::Divisor;
use gpu_std::{Complex, Real, Table, Times, cursor, kernel, value};

/// Multiplies element i by entry `i mod period` of a table: a window, a gain or a frequency response.
#[kernel(T = [f32, f64])]
pub fn weigh<T: Real>(weights: Table<Complex<T>>, period: Divisor) {
    let (_, entry) = period.div_rem_wide(cursor::index() as u64);
    value::set(value::get().times(weights.read(entry)));
}
