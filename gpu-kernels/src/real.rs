//! The post-processing that makes a real transform of length 2M out of a complex one of length M.
//!
//! Take the reals in pairs as complex values, and let Z be their transform. Value k of the real
//! spectrum then needs only `Z[k]` and its **partner** `Z[M − k]`, which meet in shared memory.
//! The same step, on the conjugate of a real spectrum, gives half the conjugate of Z. That is the
//! pre-processing of the inverse.
//!
//! When a transform is cut into P sub-transforms, the partners of the values of number s are in
//! number P − s. Sub-transforms 0 and P/2 hold their own.

use crate::divisor::Divisor;
use crate::layout::{LineCounts, Place, SharedLayout, Subtransforms, ThreadMapping};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Real, Table, Times, cursor, kernel, thread, value};

/// `X[k] = Z′ + (Z[k] − Z′)·(1 − i·w^k)/2`, where Z′ is the conjugate of `Z[M − k]` and
/// `w = exp(-2πi/2M)`. The cursor's entry in the table, times `further`, is `−i·w^k/2`.
#[kernel(T = [f32, f64])]
pub fn real_post_process<T: Real>(step: i64, roots: Table<Complex<T>>, further: Complex<T>) {
    let conjugate = dynamic_shared_mem::<Complex<T>>().read(cursor::plus(step)).conj();
    let half = Complex::new(T::narrow(0.5), T::zero());
    let weight = roots.read(cursor::position()).times_plus(further, half);
    value::set((value::get::<T>() - conjugate).times_plus(weight, conjugate));
}

/// Finds the partner of this thread's butterfly, in lines of `length` and one more element. Partners
/// lie `partners_apart` lines apart, a power of two.
#[kernel]
pub fn seek_partner(
    mapping: ThreadMapping,
    layout: SharedLayout,
    subtransforms: Subtransforms,
    length: u32,
    partners_apart: u32,
) {
    let Place { line, butterfly } = mapping.place(thread::thread_idx_x());
    let subtransform = subtransforms.of(cursor::line());
    let alone = subtransform == 0 || 2 * subtransform == subtransforms.count.get() as u32;
    let partner = if alone { line } else { line ^ partners_apart };
    let last = if subtransform == 0 { length } else { length - 1 };
    let place = (last as i32 - butterfly as i32) * layout.butterflies.step;
    cursor::set_index((layout.lines.position(partner) + place).into());
}

/// Finds this thread's line, when the second half of a block takes the partners of the first. There
/// are `pairs` in a transform. Sub-transform 0 is paired with P/2 or, if P is odd, with a line that
/// has no room.
#[kernel]
pub fn seek_paired_line(
    mapping: ThreadMapping,
    lines: LineCounts,
    subtransforms: Subtransforms,
    pairs: Divisor,
    batch: u64,
) {
    let (half, count) = (lines.per_block / 2, subtransforms.count.get());
    let line = u64::from(mapping.place(thread::thread_idx_x()).line);
    let pair = u64::from(thread::block_idx_x()) * half + (line & (half - 1));
    let (rest, inner) = subtransforms.apart.div_rem_wide(pair);
    let (outer, first) = pairs.div_rem_wide(rest);
    let (subtransform, exists) = match (line < half, first) {
        (true, _) => (first, true),
        (false, 0) if count % 2 == 1 => (0, false),
        (false, 0) => (count / 2, true),
        (false, _) => (count - first, true),
    };
    let room = exists && pair < batch * (lines.per_item / 2);
    cursor::set_line(
        (outer * count + subtransform) * subtransforms.apart.get() + inner,
        room.into(),
    );
}
