//! Which thread holds which value, and where those values lie in memory.
//!
//! A block works on several lines of one length N. In a pass of radix R, a line has N/R butterflies,
//! and **value r of butterfly j is element `j + r·N/R` of its line**. A thread keeps a butterfly's
//! values in R slots in a row. When there are more butterflies than threads, it takes several rounds.

use crate::divisor::Divisor;
use bytemuck::{Pod, Zeroable};

/// Which thread of a block takes which butterfly, in one round.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ThreadMapping {
    /// The range of whichever changes from one thread to the next: the butterfly, or the line.
    pub run: Divisor,
    /// The whole runs that earlier rounds have done.
    pub runs_done: u32,
    /// The butterflies that they have done of the next. When that is none, `ptxas` sees that the
    /// rounds can share their arithmetic.
    pub done: u32,
    /// 1 if neighbouring threads take neighbouring lines, 0 if neighbouring butterflies.
    pub lines_fastest: u64,
}

/// One butterfly of a block.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Its line, counted from the block's first.
    pub line: u32,
    /// Its number within that line.
    pub butterfly: u32,
}

impl ThreadMapping {
    /// The butterfly that a thread gets.
    #[inline(always)]
    pub fn place(self, thread: u32) -> Place {
        let (slow, fast) = self.run.div_rem(self.done + thread);
        let slow = slow + self.runs_done;
        match self.lines_fastest {
            0 => Place { line: slow, butterfly: fast },
            _ => Place { line: fast, butterfly: slow },
        }
    }
}

/// Positions that come in groups, with a jump between one group and the next.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Spacing {
    /// How many positions a group has.
    pub group: Divisor,
    /// From one position to the next within a group.
    pub step: i32,
    /// What is added to the step after each group.
    pub jump: i32,
}

impl Spacing {
    /// Position number `i`.
    #[inline(always)]
    pub fn position(self, i: u32) -> i32 {
        i as i32 * self.step + self.group.div_rem(i).0 as i32 * self.jump
    }
}

/// Where butterflies have their first values in shared memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SharedLayout {
    /// Where each line starts.
    pub lines: Spacing,
    /// Where each butterfly starts within its line.
    pub butterflies: Spacing,
}

impl SharedLayout {
    /// The index of a butterfly's first value.
    #[inline(always)]
    pub fn index(self, place: Place) -> i32 {
        self.lines.position(place.line) + self.butterflies.position(place.butterfly)
    }
}

/// How the lines of a batch are shared among blocks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LineCounts {
    /// How many an item of the batch has.
    pub per_item: u64,
    /// How many a block takes.
    pub per_block: u64,
}

/// Where the elements of a block's lines belong in a transform.
///
/// A transform that is too long for a block is cut into **sub-transforms**, and each is one line.
/// Element e of sub-transform s has the position `s·subtransform_step + e·element_step`. A short
/// transform is one sub-transform.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Subtransforms {
    /// How many lines, of other transforms, go by from one sub-transform to the next.
    pub apart: Divisor,
    /// How many sub-transforms a transform has.
    pub count: Divisor,
    /// From one sub-transform to the next.
    pub subtransform_step: u32,
    /// From one element of a sub-transform to the next.
    pub element_step: u32,
}

impl Subtransforms {
    /// Each line is a whole transform.
    pub fn single() -> Self {
        Self::interleaved(1, 1)
    }

    /// Sub-transform s has the positions s, s + count, s + 2·count and so on.
    pub fn interleaved(apart: u64, count: u32) -> Self {
        let (apart, element_step) = (Divisor::new(apart), count);
        Self { apart, count: Divisor::new(count), subtransform_step: 1, element_step }
    }

    /// Each sub-transform has the next `length` positions.
    pub fn consecutive(apart: u64, count: u32, length: u32) -> Self {
        Self { subtransform_step: length, element_step: 1, ..Self::interleaved(apart, count) }
    }

    /// Which sub-transform a line is.
    #[inline(always)]
    pub fn of(self, line: u64) -> u32 {
        self.count.div_rem_wide(self.apart.div_rem_wide(line).0).1 as u32
    }
}
