//! The index that a thread carries from stage to stage, in a register.
//!
//! One stage works out where a butterfly's first value lies, and leaves the cursor there. The stages
//! that follow reach each value by a constant step from it, with no arithmetic of their own.

use crate::{Index, body};

/// Moves the cursor. `inside` says whether there is data there, which the last block of a launch
/// may run out of.
#[inline(always)]
pub fn set(index: i64, inside: bool) {
    body::set_cursor(index, inside);
}

/// The index `step` elements past the cursor.
#[inline(always)]
pub fn plus(step: i64) -> Index {
    Index { base: body::get_cursor(), step }
}
