//! Stages that put the cursor on the first value of a thread's butterfly.
//!
//! They go from the thread to its line, from the line to a position in the transform, and from both
//! to an index in memory.

use crate::divisor::Divisor;
use crate::layout::{LineCounts, SharedLayout, Subtransforms, ThreadMapping};
use gpu_std::{cursor, kernel, thread};

/// The elements before a batch count modulo this, so that an index stays positive whatever the start.
pub const START_MODULUS: u64 = 1 << 62;

/// Finds this thread's line.
#[kernel]
pub fn seek_line(mapping: ThreadMapping, lines: LineCounts, batch: u64) {
    let line = mapping.place(thread::thread_idx_x()).line;
    let first = u64::from(thread::block_idx_x()) * lines.per_block;
    let left = (batch * lines.per_item - first).min(u32::MAX.into()) as u32;
    cursor::set_line(first + u64::from(line), left.saturating_sub(line));
}

/// Finds the position of this thread's butterfly in its transform.
#[kernel]
pub fn seek_position(mapping: ThreadMapping, subtransforms: Subtransforms) {
    let butterfly = mapping.place(thread::thread_idx_x()).butterfly;
    let start = subtransforms.of(cursor::line()) * subtransforms.subtransform_step;
    cursor::set_position(start + butterfly * subtransforms.element_step);
}

/// The same in a line that is a whole transform, whichever line it is.
#[kernel]
pub fn seek_butterfly(mapping: ThreadMapping) {
    cursor::set_position(mapping.place(thread::thread_idx_x()).butterfly);
}

/// Finds an index in device memory, for lines that are evenly spaced.
#[kernel]
pub fn seek(line_stride: i64, position_stride: i64) {
    let start = (cursor::line() as i64).wrapping_mul(line_stride);
    let along = i64::from(cursor::position()).wrapping_mul(position_stride);
    cursor::set_index(start.wrapping_add(along));
}

/// Adds `distance` to the index for each whole group of lines before this one. Each further axis of
/// an array takes one jump, so any rank and any strides will do.
#[kernel]
pub fn jump(group: Divisor, distance: i64) {
    let groups = group.div_rem_wide(cursor::line()).0 as i64;
    cursor::set_index(cursor::index().wrapping_add(groups.wrapping_mul(distance)));
}

/// Moves the index on, by a distance for each lap that the thread has done.
#[kernel]
pub fn seek_lap(distance: i64) {
    cursor::set_index(cursor::index() + i64::from(cursor::lap()) * distance);
}

/// Moves the index on, past the items of a stream that came before this batch. Their elements count
/// modulo [`START_MODULUS`].
#[kernel]
pub fn seek_start(start: u64, pitch: i64) {
    cursor::set_index(cursor::index() + (start.wrapping_mul(pitch as u64) % START_MODULUS) as i64);
}

/// Finds an index in shared memory.
#[kernel]
pub fn seek_shared(mapping: ThreadMapping, layout: SharedLayout) {
    cursor::set_index(layout.index(mapping.place(thread::thread_idx_x())).into());
}

/// Numbers the blocks anew, so that neighbours take the same place in up to `2^most_bits` items. All but the first
/// then find their part of a table in the cache, however large it is.
#[kernel]
pub fn alternate_items(blocks_per_item: Divisor, most_bits: u32, batch: u64) {
    let (block, each) = (thread::block_idx_x(), blocks_per_item.get() as u32);
    let first = blocks_per_item.div_rem(block).0 >> most_bits << most_bits;
    let bits = alternating_bits(batch - u64::from(first), most_bits);
    let number = block - first * each;
    let (item, place) = (first + (number & ((1 << bits) - 1)), number >> bits);
    cursor::set_block(if place < each { item * each + place } else { block });
}

/// The logarithm of how many of the next items alternate. Any that are left over go one by one.
#[inline(always)]
pub fn alternating_bits(items: u64, most_bits: u32) -> u32 {
    (items | 1).ilog2().min(most_bits)
}
