//! Which thread holds which value, and where those values lie in memory.
//!
//! A block works on several lines of one length N. In a pass of radix R, a line has N/R butterflies,
//! and **value r of butterfly j is element `j + r·N/R` of its line**. A thread keeps a butterfly's
//! values in R slots in a row. When there are more butterflies than threads, it takes several rounds.

use crate::divisor::Divisor;
use bytemuck::{Pod, Zeroable};

/// How one round of butterflies is dealt to the threads of a block.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Deal {
    /// The range of whichever changes from one thread to the next: the butterfly, or the line.
    pub run: Divisor,
    /// How many butterflies earlier rounds have dealt.
    pub dealt: u32,
    /// 1 if neighbouring threads take neighbouring lines, 0 if neighbouring butterflies.
    pub across: u32,
}

/// One butterfly of a block.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Its line, counted from the block's first.
    pub line: u32,
    /// Its number within that line.
    pub butterfly: u32,
}

impl Deal {
    /// The butterfly that a thread gets.
    #[inline(always)]
    pub fn place(self, thread: u32) -> Place {
        let (slow, fast) = self.run.div_rem(self.dealt + thread);
        match self.across {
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
    pub step: u32,
    /// What is added to the step after each group.
    pub jump: u32,
}

impl Spacing {
    /// Position number `i`.
    #[inline(always)]
    pub fn position(self, i: u32) -> u32 {
        i * self.step + self.group.div_rem(i).0 * self.jump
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
    pub fn index(self, place: Place) -> u32 {
        self.lines.position(place.line) + self.butterflies.position(place.butterfly)
    }
}

/// Where lines lie in device memory.
///
/// Lines are numbered through the whole batch, and come in slabs. Along the last axis of an array a
/// slab is one row. Along any other it is a matrix, and the lines are its columns.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GlobalLayout {
    /// How many lines a slab has. Their first elements are neighbours.
    pub lines_per_slab: Divisor,
    /// From one slab to the next.
    pub slab_stride: i64,
    /// From one element of a line to the next.
    pub element_stride: i64,
    /// How many lines an item of the batch has.
    pub lines_per_item: u64,
    /// How many lines a block takes.
    pub lines_per_block: u64,
}

impl GlobalLayout {
    /// The index of an element of a line.
    #[inline(always)]
    pub fn index(self, line: u64, element: u32) -> i64 {
        let (slab, column) = self.lines_per_slab.div_rem_wide(line);
        slab as i64 * self.slab_stride + column as i64 + i64::from(element) * self.element_stride
    }
}
