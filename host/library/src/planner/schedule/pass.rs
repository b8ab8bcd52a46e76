//! One pass of the Stockham algorithm, over all the lines of a block.
//!
//! With N the length, R the radix and S the span, butterfly j reads elements `j + r·N/R`, multiplies
//! them by `exp(-2πi·r·(j mod S)/(S·R))`, transforms them, and writes elements
//! `(j div S)·S·R + (j mod S) + r·S`. In the last pass S is N/R, so the result is in natural order,
//! and each value is where a first pass of the same radix would want it.

use crate::planner::kernel::{Ends, Matrices, Orientation};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Subtransforms, ThreadMapping};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub orientation: Orientation,
    pub length: u32,
    pub radix: u32,
    /// The product of the radices of the earlier passes along this axis.
    pub span: u32,
    /// The lines of the block.
    pub lines: u32,
    /// Whether neighbouring lines are those of a stack's neighbouring tiles.
    pub is_abreast: bool,
    pub handoff: Handoff,
    /// The length of the lines on which it also does the real transform's post-processing.
    pub post_processing: Option<u32>,
    /// Whether Rader's algorithm adds a trip through shared memory to it, to reorder its lines.
    pub reorders: bool,
    /// Whether its transform is Good and Thomas's, in which each radix has an axis of its own and needs no twiddles.
    pub is_prime_factor: bool,
}

/// How a pass's values come to their threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handoff {
    /// From device memory, or they are there already.
    InRegisters,
    /// Through shared memory, from the pass before in the same transform.
    Stockham,
    /// Through shared memory, in natural order. The orientations are those of the lines in the matrices:
    /// the last pass's, and this one's.
    Staged(Matrices, Ends<Orientation>),
    /// From all the blocks of a cluster, into matrices in which this pass's lines have this orientation.
    ThroughCluster(Matrices, Orientation),
}

impl Pass {
    /// The passes of one transform.
    pub fn of_transform(
        orientation: Orientation,
        radices: impl Iterator<Item = u32> + Clone,
        lines: u32,
    ) -> impl Iterator<Item = Self> {
        let length = radices.clone().product();
        radices.scan(1, move |span, radix| {
            let handoff = if *span == 1 { Handoff::InRegisters } else { Handoff::Stockham };
            let pass = Self {
                orientation,
                length,
                radix,
                span: *span,
                lines,
                is_abreast: false,
                handoff,
                post_processing: None,
                reorders: false,
                is_prime_factor: false,
            };
            *span *= radix;
            Some(pass)
        })
    }

    pub fn flat(matrices: Matrices, handoff: Handoff) -> Self {
        let lines = matrices.reals() / matrices.grain();
        Self {
            orientation: Orientation::Flat,
            length: 1,
            radix: 1,
            span: 1,
            lines,
            is_abreast: false,
            handoff,
            post_processing: None,
            reorders: false,
            is_prime_factor: false,
        }
    }

    /// The span of its twiddles, which is 1 if it has none.
    pub fn twiddled_span(self) -> u32 {
        if self.is_prime_factor { 1 } else { self.span }
    }

    /// Whether its radix is one of the largest powers of an odd prime.
    pub fn is_odd_power(self) -> bool {
        [25, 27].contains(&self.radix)
    }

    /// The butterflies of one line, which is also the step between a butterfly's values.
    pub fn butterflies_per_line(self) -> u32 {
        self.length / self.radix
    }

    /// The positions from one value of a butterfly to the next. In interleaved sub-transforms, the first
    /// values have all the positions below it.
    pub fn period(self, subtransforms: Subtransforms) -> u32 {
        self.butterflies_per_line() * subtransforms.element_step
    }

    /// The butterflies of the block.
    pub fn butterflies(self) -> u32 {
        self.butterflies_per_line() * self.lines
    }

    /// The butterflies that the busiest thread holds.
    pub fn rounds(self, threads: u32) -> u32 {
        self.butterflies().div_ceil(threads)
    }

    /// The numbers in their lines of `count` butterflies that follow `done` others, or a range that
    /// has them.
    pub fn butterflies_among(self, done: u32, count: u32) -> Range<u32> {
        let [first, last] = [0, count - 1].map(|thread| self.mapping(done).place(thread));
        match self.orientation == Orientation::Columns || first.line == last.line {
            true => first.butterfly..last.butterfly + 1,
            false => 0..self.butterflies_per_line(),
        }
    }

    /// The round that follows `done` butterflies.
    pub fn mapping(self, done: u32) -> ThreadMapping {
        let is_columns = self.orientation == Orientation::Columns;
        let run = if is_columns { self.lines } else { self.butterflies_per_line() };
        ThreadMapping {
            run: Divisor::new(run),
            runs_done: done / run,
            done: done % run,
            lines_fastest: is_columns.into(),
        }
    }
}
