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
    /// The whole runs that earlier rounds have dealt.
    pub runs_dealt: u32,
    /// The butterflies that they have dealt of the next. When that is none, `ptxas` sees that the
    /// rounds can share their arithmetic.
    pub dealt: u32,
    /// 1 if neighbouring threads take neighbouring lines, 0 if neighbouring butterflies.
    pub across: u64,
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
        let slow = slow + self.runs_dealt;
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

/// How the lines of a batch are dealt to blocks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Lines {
    /// How many an item of the batch has.
    pub per_item: u64,
    /// How many a block takes.
    pub per_block: u64,
}

/// Where the elements of a block's lines belong in a transform.
///
/// A transform that is too long for a block is cut into **strands**, and each is one line. Element e
/// of strand s has the position `s·strand_step + e·element_step`. A short transform is one strand.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Strands {
    /// How many lines, of other transforms, go by from one strand to the next.
    pub apart: Divisor,
    /// How many strands a transform has.
    pub count: Divisor,
    /// From one strand to the next.
    pub strand_step: u32,
    /// From one element of a strand to the next.
    pub element_step: u32,
}

impl Strands {
    /// Each line is a whole transform.
    pub fn single() -> Self {
        Self::interleaved(1, 1)
    }

    /// Strand s has the positions s, s + count, s + 2·count and so on.
    pub fn interleaved(apart: u64, count: u32) -> Self {
        let (apart, element_step) = (Divisor::new(apart), count);
        Self { apart, count: Divisor::new(count), strand_step: 1, element_step }
    }

    /// Each strand has the next `length` positions.
    pub fn consecutive(apart: u64, count: u32, length: u32) -> Self {
        Self { strand_step: length, element_step: 1, ..Self::interleaved(apart, count) }
    }

    /// Which strand a line is.
    #[inline(always)]
    pub fn of(self, line: u64) -> u32 {
        self.count.div_rem_wide(self.apart.div_rem_wide(line).0).1 as u32
    }
}
