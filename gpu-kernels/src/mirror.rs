//! The step between a real transform of length 2M and a complex one of length M.
//!
//! Take the reals in pairs as complex values, and let Z be their transform. Value k of the real
//! spectrum then needs only `Z[k]` and its mirror image `Z[M − k]`, which meet in shared memory.
//! The same step, on the conjugate of a real spectrum, gives half the conjugate of Z.
//!
//! When a transform is cut into P strands, the images of strand s are in its twin, P − s. Strands 0
//! and P/2 hold their own.

use crate::divisor::Divisor;
use crate::layout::{Deal, Lines, Place, SharedLayout, Strands};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Real, Table, Times, cursor, kernel, thread, value};

/// `X[k] = Z′ + (Z[k] − Z′)·(1 − i·w^k)/2`, where Z′ is the conjugate of `Z[M − k]` and
/// `w = exp(-2πi/2M)`. The cursor's entry in the table, times `further`, is `−i·w^k/2`.
#[kernel(T = [f32, f64])]
pub fn untangle<T: Real>(step: i64, roots: Table<Complex<T>>, further: Complex<T>) {
    let image = dynamic_shared_mem::<Complex<T>>().read(cursor::plus(step)).conj();
    let half = Complex::new(T::narrow(0.5), T::zero());
    let weight = roots.read(cursor::position()).times_plus(further, half);
    value::set((value::get::<T>() - image).times_plus(weight, image));
}

/// Finds the mirror image of this thread's butterfly, in lines of `length` and one more element. Twins
/// lie `twins_apart` lines apart, a power of two.
#[kernel]
pub fn seek_image(
    deal: Deal,
    layout: SharedLayout,
    strands: Strands,
    length: u32,
    twins_apart: u32,
) {
    let Place { line, butterfly } = deal.place(thread::thread_idx_x());
    let strand = strands.of(cursor::line());
    let alone = strand == 0 || 2 * strand == strands.count.get() as u32;
    let twin = if alone { line } else { line ^ twins_apart };
    let last = if strand == 0 { length } else { length - 1 };
    let image = (last as i32 - butterfly as i32) * layout.butterflies.step;
    cursor::set_index((layout.lines.position(twin) + image).into());
}

/// Finds this thread's line, when the second half of a block takes the twins of the first. There are
/// `pairs` in a transform. Strand 0 is paired with P/2 or, if P is odd, with a line that has no room.
#[kernel]
pub fn seek_twin_line(deal: Deal, lines: Lines, strands: Strands, pairs: Divisor, batch: u64) {
    let (half, count) = (lines.per_block / 2, strands.count.get());
    let line = u64::from(deal.place(thread::thread_idx_x()).line);
    let pair = u64::from(thread::block_idx_x()) * half + (line & (half - 1));
    let (rest, inner) = strands.apart.div_rem_wide(pair);
    let (outer, first) = pairs.div_rem_wide(rest);
    let (strand, exists) = match (line < half, first) {
        (true, _) => (first, true),
        (false, 0) if count % 2 == 1 => (0, false),
        (false, 0) => (count / 2, true),
        (false, _) => (count - first, true),
    };
    let room = exists && pair < batch * (lines.per_item / 2);
    cursor::set_line((outer * count + strand) * strands.apart.get() + inner, room.into());
}
