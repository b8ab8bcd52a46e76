//! Stages for the index arithmetic of views, on the integers in a thread's slots.
//!
//! Slot 0 takes the result, and the operands follow. Sums and products wrap: the index of an element
//! that a bound leaves out may be anything.

use crate::divisor::Divisor;
use gpu_std::value::{integer, set_integer};
use gpu_std::{Complex, Real, cursor, kernel, thread, value};

/// The cursor's line.
#[kernel]
pub fn integer_line() {
    set_integer(0, cursor::line() as i64);
}

/// The number of the block.
#[kernel]
pub fn integer_block() {
    set_integer(0, thread::block_idx_x().into());
}

/// The number of the thread in its block.
#[kernel]
pub fn integer_thread() {
    set_integer(0, thread::thread_idx_x().into());
}

/// The cursor's lap.
#[kernel]
pub fn integer_lap() {
    set_integer(0, cursor::lap().into());
}

/// A constant, or the size of the batch.
#[kernel]
pub fn integer_given(given: u64) {
    set_integer(0, given as i64);
}

/// The first operand, and `factor` times the second.
#[kernel]
pub fn add_multiple(factor: i64) {
    set_integer(0, integer(1).wrapping_add(integer(2).wrapping_mul(factor)));
}

/// The quotient, or for `MODULO` the remainder, of the operand plus `offset`, which is not negative. If that has only
/// 31 bits, as `is_narrow` says, it takes a quarter of the instructions.
#[kernel(MODULO = [0, 1])]
pub fn divide_integer<const MODULO: usize>(offset: i64, divisor: Divisor, is_narrow: u32) {
    let dividend = integer(1).wrapping_add(offset) as u64;
    let (quotient, remainder) = match is_narrow {
        0 => divisor.div_rem_wide(dividend & u64::MAX >> 1),
        _ => {
            let (quotient, remainder) = divisor.div_rem(dividend as u32 & u32::MAX >> 1);
            (quotient.into(), remainder.into())
        }
    };
    set_integer(0, [quotient, remainder][MODULO] as i64);
}

/// Puts the cursor's index on the integer plus `offset`.
#[kernel]
pub fn seek_integer(offset: i64) {
    cursor::set_index(integer(0).wrapping_add(offset));
}

/// Sets the cursor's position to the low bits of the integer plus `offset`, for a recipe to test.
#[kernel]
pub fn seek_narrow_bound(offset: i64) {
    cursor::set_position(integer(0).wrapping_add(offset) as u32);
}

/// Sets it to 0 if that sum is from 0 to below `length`, and else to 1.
#[kernel]
pub fn seek_wide_bound(offset: i64, length: u64) {
    cursor::set_position((integer(0).wrapping_add(offset) as u64 >= length).into());
}

/// The operand plus `offset`, as a real value.
#[kernel(T = [f32, f64])]
pub fn integer_to_real<T: Real>(offset: i64, is_narrow: u32) {
    let sum = integer(1).wrapping_add(offset);
    let real = match is_narrow {
        1 if size_of::<T>() == 4 => T::narrow((sum as i32 as f32).into()),
        _ => T::narrow(sum as f64),
    };
    value::set(Complex::from(real));
}
