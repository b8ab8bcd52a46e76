//! The index that a thread carries from stage to stage, in a register.
//!
//! One stage works out where a butterfly's first value lies, and leaves the cursor there. The stages
//! that follow reach each value by a constant step from it, with no arithmetic of their own.

use crate::{Index, body};

/// Moves the cursor. `room` counts the lines from there to the end of the batch, up to `u32::MAX`. The
/// last block of a launch may run out of them, so a recipe can make steps depend on it.
#[inline(always)]
pub fn set(index: i64, room: u32) {
    body::set_cursor(index, room);
}

/// The index `step` elements past the cursor.
#[inline(always)]
pub fn plus(step: i64) -> Index {
    Index { base: body::get_cursor(), step }
}
