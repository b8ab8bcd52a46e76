//! Where a thread is in the data. It carries this from stage to stage, in registers.
//!
//! A few stages work out where a butterfly's first value lies, and leave the cursor there. The stages
//! that follow reach each value by a constant step from it, with no arithmetic of their own.

use crate::{Index, body};

/// Sets the number of the thread's line in the batch. `room` counts the lines from there to the end
/// of the batch, up to `u32::MAX`. The last block may run out of them, so a recipe can test it.
#[inline(always)]
pub fn set_line(line: u64, room: u32) {
    body::set_line(line, room);
}

/// The number of the thread's line in the batch.
#[inline(always)]
pub fn line() -> u64 {
    body::get_line()
}

/// Sets the position in its transform of the butterfly's first value. A recipe can test it.
#[inline(always)]
pub fn set_position(position: u32) {
    body::set_position(position);
}

/// The position in its transform of the butterfly's first value.
#[inline(always)]
pub fn position() -> u32 {
    body::get_position()
}

/// The index in a table of the position `step` further on.
#[inline(always)]
pub fn position_plus(step: i64) -> Index {
    Index { base: position().into(), step }
}

/// Sets the index in memory of the butterfly's first value.
#[inline(always)]
pub fn set_index(index: i64) {
    body::set_index(index);
}

/// The index in memory of the butterfly's first value.
#[inline(always)]
pub fn index() -> i64 {
    body::get_index()
}

/// The index `step` elements further on.
#[inline(always)]
pub fn plus(step: i64) -> Index {
    Index { base: index(), step }
}

/// How many times the thread has been through the steps that a recipe repeats.
#[inline(always)]
pub fn lap() -> u32 {
    body::get_lap()
}

/// Gives the block another number, below that of the grid's blocks. Later stages get it from
/// [`block_idx_x`](crate::thread::block_idx_x).
#[inline(always)]
pub fn set_block(number: u32) {
    body::set_block(number);
}
