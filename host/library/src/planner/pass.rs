//! One pass of the Stockham algorithm, over all the lines of a block.
//!
//! With N the length, R the radix and S the span, butterfly j reads elements `j + r·N/R`, multiplies
//! them by `exp(-2πi·r·(j mod S)/(S·R))`, transforms them, and writes elements
//! `(j div S)·S·R + (j mod S) + r·S`. In the last pass S is N/R, so the result is in natural order,
//! and each value is where a first pass of the same radix would want it.

use super::exchange::Image;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{Deal, Strands};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub course: Course,
    pub length: u32,
    pub radix: u32,
    /// The product of the radices of the earlier passes along this axis.
    pub span: u32,
    /// The lines of the block.
    pub lines: u32,
    pub arrival: Arrival,
    /// The length of the lines on which it also takes the mirror step.
    pub mirror: Option<u32>,
}

/// How a pass's values come to their threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrival {
    /// From device memory, or they are there already.
    Held,
    /// Through shared memory, from the pass before in the same transform.
    Reordered,
    /// Through shared memory, in natural order. The courses are those of the lines in the image:
    /// the last pass's, and this one's.
    Staged(Image, [Course; 2]),
    /// From all the blocks of a cluster, into an image through which this pass's lines take this course.
    Sent(Image, Course),
}

/// Which way a pass's lines run through the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Course {
    /// Lines are rows, and neighbouring threads take neighbouring butterflies.
    Along,
    /// Lines are columns, and neighbouring threads take neighbouring lines.
    Down,
    /// Each element is a line of its own, so nothing is computed. Neighbouring threads take
    /// neighbouring elements, which lets short lines enter or leave device memory in whole runs.
    Flat,
}

impl Pass {
    /// The passes of one transform.
    pub fn of_transform(
        course: Course,
        radices: impl Iterator<Item = u32> + Clone,
        lines: u32,
    ) -> impl Iterator<Item = Self> {
        let length = radices.clone().product();
        radices.scan(1, move |span, radix| {
            let arrival = if *span == 1 { Arrival::Held } else { Arrival::Reordered };
            let pass = Self { course, length, radix, span: *span, lines, arrival, mirror: None };
            *span *= radix;
            Some(pass)
        })
    }

    pub fn flat(image: Image, arrival: Arrival) -> Self {
        let lines = image.reals() / image.grain();
        Self { course: Course::Flat, length: 1, radix: 1, span: 1, lines, arrival, mirror: None }
    }

    /// The butterflies of one line, which is also the step between a butterfly's values.
    pub fn butterflies_per_line(self) -> u32 {
        self.length / self.radix
    }

    /// The positions from one value of a butterfly to the next. In interleaved strands, the first
    /// values have all the positions below it.
    pub fn period(self, strands: Strands) -> u32 {
        self.butterflies_per_line() * strands.element_step
    }

    /// The butterflies of the block.
    pub fn butterflies(self) -> u32 {
        self.butterflies_per_line() * self.lines
    }

    /// The butterflies that the busiest thread holds.
    pub fn rounds(self, threads: u32) -> u32 {
        self.butterflies().div_ceil(threads)
    }

    /// The numbers in their lines of `count` butterflies that follow `dealt` others, or a range that has them.
    pub fn butterflies_among(self, dealt: u32, count: u32) -> Range<u32> {
        let [first, last] = [0, count - 1].map(|thread| self.deal(dealt).place(thread));
        match self.course == Course::Down || first.line == last.line {
            true => first.butterfly..last.butterfly + 1,
            false => 0..self.butterflies_per_line(),
        }
    }

    /// The round that follows `dealt` butterflies.
    pub fn deal(self, dealt: u32) -> Deal {
        let across = self.course == Course::Down;
        let run = if across { self.lines } else { self.butterflies_per_line() };
        Deal {
            run: Divisor::new(run),
            runs_dealt: dealt / run,
            dealt: dealt % run,
            across: across.into(),
        }
    }
}
