//! The 32 neighbouring threads of a warp, its **lanes**, which pass values to each other in registers.
//!
//! A `mask` has a bit for each lane that takes part. All of those must make the same call with the same
//! mask, and none may have returned. Only [`sync_warp`] orders their accesses to memory.

use crate::body;
use crate::instruction::Shuffle;
use bytemuck::{Pod, bytes_of, bytes_of_mut};

/// The lanes of a warp.
pub const WARP_SIZE: u32 = 32;

/// The mask of the whole warp. It also serves for the last warp of a block, which may have fewer lanes.
pub const FULL_MASK: u32 = u32::MAX;

/// This thread's number in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    body::lane_id()
}

/// The lanes that happen to run this call together. In the simulator that is all that can.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn activemask() -> u32 {
    body::activemask()
}

/// Waits for the lanes of the mask, and sees what they wrote.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn sync_warp(mask: u32) {
    body::sync_warp(mask);
}

macro_rules! shuffles {
    ($(#[$doc:meta] $mode:ident: $whole:ident, $masked:ident, $operand:ident;)*) => {$(
        #[$doc]
        ///
        /// The whole warp takes part. Where there is no such lane among the 32, a lane keeps its own value.
        #[inline(always)]
        #[cfg_attr(not(target_os = "cuda"), track_caller)]
        pub fn $whole<T: Pod>(value: T, $operand: u32) -> T {
            $masked(FULL_MASK, value, $operand, WARP_SIZE).0
        }

        #[doc = concat!("As [`", stringify!($whole), "`], among the lanes of a mask and within groups of `width` lanes.")]
        ///
        /// It also says whether the other lane was in range. If so, that lane must be in the mask.
        ///
        /// # Panics
        /// If `width` is not a power of two up to 32.
        #[inline(always)]
        #[cfg_attr(not(target_os = "cuda"), track_caller)]
        pub fn $masked<T: Pod>(mask: u32, value: T, $operand: u32, width: u32) -> (T, bool) {
            shuffle_words(Shuffle::$mode, mask, value, $operand, width)
        }
    )*};
}
shuffles! {
    /// The value of the lane with this number.
    Index: shuffle, warp_shuffle_idx, lane;
    /// The value of the lane whose number is `delta` less.
    Up: shuffle_up, warp_shuffle_up, delta;
    /// The value of the lane whose number is `delta` more.
    Down: shuffle_down, warp_shuffle_down, delta;
    /// The value of the lane whose number differs in these bits.
    Xor: shuffle_xor, warp_shuffle_xor, bits;
}

#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
fn shuffle_words<T: Pod>(
    mode: Shuffle,
    mask: u32,
    mut value: T,
    operand: u32,
    width: u32,
) -> (T, bool) {
    assert!(
        width.is_power_of_two() && width <= WARP_SIZE,
        "the width of a shuffle must be a power of two up to 32"
    );
    for bytes in bytes_of_mut(&mut value).chunks_mut(4) {
        let theirs = body::shuffle(mode, mask, word(bytes), operand, width);
        bytes.copy_from_slice(&theirs.to_le_bytes()[..bytes.len()]);
    }
    (value, mode.source(lane_id(), operand, width).is_some())
}

/// Up to four bytes, which is what one instruction passes.
#[inline(always)]
fn word(bytes: &[u8]) -> u32 {
    let mut word = [0; 4];
    word[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(word)
}

/// A bit for each lane of the mask that gave `true`.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    body::ballot(mask, predicate)
}

/// Whether any lane of the mask gave `true`.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    warp_vote_ballot(mask, predicate) != 0
}

/// Whether every lane of the mask gave `true`.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    !warp_vote_any(mask, !predicate)
}

/// A bit for each lane of the mask whose value has the same bits as this one's.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn warp_match_any<T: Pod>(mask: u32, value: T) -> u32 {
    let mut same = mask;
    for bytes in bytes_of(&value).chunks(4) {
        same &= body::match_any(mask, word(bytes));
    }
    same
}

/// The mask, if all of its lanes gave the same bits.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn warp_match_all<T: Pod>(mask: u32, value: T) -> Option<u32> {
    (warp_match_any(mask, value) == warp_vote_ballot(mask, true)).then_some(mask)
}
