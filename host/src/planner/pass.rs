//! One pass of the Stockham algorithm, over all the lines of a block.
//!
//! With N the length, R the radix and S the span, butterfly j reads elements `j + r·N/R`, multiplies
//! them by `exp(-2πi·r·(j mod S)/(S·R))`, transforms them, and writes elements
//! `(j div S)·S·R + (j mod S) + r·S`. In the last pass S is N/R, so the result is in natural order,
//! and each value is where a first pass of the same radix would want it.

use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::Deal;

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub length: u32,
    /// A pass of radix 1 computes nothing. It lets short lines enter or leave in whole runs.
    pub radix: u32,
    /// The product of the radices of the earlier passes along this axis.
    pub span: u32,
    /// The lines of the block.
    pub lines: u32,
    /// Whether neighbouring threads take neighbouring lines, as they must for columns.
    pub across: bool,
}

impl Pass {
    /// The passes along one axis.
    pub fn along_axis(
        radices: &[u32],
        lines: u32,
        across: bool,
    ) -> impl Iterator<Item = Self> + Clone {
        let length = radices.iter().product();
        radices.iter().scan(1, move |span, &radix| {
            let pass = Self { length, radix, span: *span, lines, across };
            *span *= radix;
            Some(pass)
        })
    }

    /// The butterflies of one line, which is also the step between a butterfly's values.
    pub fn butterflies_per_line(self) -> u32 {
        self.length / self.radix
    }

    /// The butterflies of the block.
    pub fn butterflies(self) -> u32 {
        self.butterflies_per_line() * self.lines
    }

    /// The butterflies that the busiest thread holds.
    pub fn rounds(self, threads: u32) -> u32 {
        self.butterflies().div_ceil(threads)
    }

    /// The round that follows `dealt` butterflies.
    pub fn deal(self, dealt: u32) -> Deal {
        let run = if self.across { self.lines } else { self.butterflies_per_line() };
        Deal { run: Divisor::new(run), dealt, across: self.across.into() }
    }
}
