//! The stages of Rader's algorithm, which reorders a line of prime length and convolves it.
//!
//! A reordering goes through shared memory, at **places** that a table lists for each thread. An entry has two
//! places of 16 bits, each of which counts a `unit` of so many bytes.

use gpu_std::shared::{Shared, dynamic_shared_mem};
use gpu_std::{Complex, Index, Real, Table, Times, cursor, kernel, thread, value};

/// The bits of a place.
pub const PLACE_BITS: u32 = 16;

/// Makes the cursor's index this thread's entry, in the row of a table that starts at `step`.
#[kernel]
pub fn seek_listed(table: Table<u32>, step: i64) {
    cursor::set_index(table.read(Index { base: thread::thread_idx_x().into(), step }).into());
}

/// Writes the value to the place in one `half` of that entry.
#[kernel(T = [f32, f64])]
pub fn scatter<T: Real>(half: u32, unit: u32) {
    place(half, unit).write(0, value::get::<T>());
}

/// Reads the value from such a place.
#[kernel(T = [f32, f64])]
pub fn gather<T: Real>(half: u32, unit: u32) {
    value::set::<T>(place(half, unit).read(0));
}

/// Writes the value's two parts to the entry's two places.
#[kernel(T = [f32, f64])]
pub fn scatter_parts<T: Real>(unit: u32) {
    let Complex { re, im } = value::get::<T>();
    place(0, unit).write(0, re);
    place(1, unit).write(0, im);
}

/// Reads them from there.
#[kernel(T = [f32, f64])]
pub fn gather_parts<T: Real>(unit: u32) {
    value::set::<T>(Complex::new(place(0, unit).read(0), place(1, unit).read(0)));
}

/// Turns bins k and −k of Hartley's transform into bin k of Fourier's.
#[kernel(T = [f32, f64])]
pub fn from_hartley<T: Real>() {
    let (Complex { re, im }, half) = (value::get::<T>(), T::narrow(0.5));
    value::set(Complex::new(re.fma(half, im * half), re.fma(-half, im * half)));
}

/// Turns the conjugate of that bin back into those two.
#[kernel(T = [f32, f64])]
pub fn to_hartley<T: Real>() {
    let Complex { re, im } = value::get::<T>();
    value::set(Complex::new(re + im, re - im));
}

/// Multiplies the value by the entry `own` past the cursor's position, and adds the conjugate of its partner
/// times the entry `other` past it. The partner is in shared memory, `step` past the cursor's index.
#[kernel(T = [f32, f64])]
pub fn multiply_with_partner<T: Real>(step: i64, table: Table<Complex<T>>, own: i64, other: i64) {
    let conjugate = dynamic_shared_mem::<Complex<T>>().read(cursor::plus(step)).conj();
    let product = value::get::<T>().times(table.read(cursor::position_plus(own)));
    value::set(conjugate.times_plus(table.read(cursor::position_plus(other)), product));
}

/// Brings in the line's first element, which waits in shared memory. It is added to the value at frequency 0,
/// and is replaced by the sum of the line. The second slot has the sum of the other elements, which are real
/// and in both of its parts if there are 2 `EACH`.
#[kernel(T = [f32, f64], EACH = [1, 2])]
pub fn add_first_element<T: Real, const EACH: usize>(step: i64) {
    let shared = dynamic_shared_mem::<Complex<T>>();
    let (mut first, mut others) = (shared.read(cursor::plus(step)), value::get_at::<T>(1));
    if EACH == 2 {
        let twice = |real| Complex::new(real, real);
        (first, others) = (twice(first.re), twice(others.re + others.im));
    }
    shared.write(cursor::plus(step), first + others);
    value::set(value::get::<T>() + first);
}

#[inline(always)]
fn place<E>(half: u32, unit: u32) -> Shared<E> {
    let count = (cursor::index() as u32 >> (PLACE_BITS * half)) & ((1 << PLACE_BITS) - 1);
    dynamic_shared_mem::<u8>().offset((count * unit).into()).cast()
}
