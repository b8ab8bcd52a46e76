//! The CPU back end: rustfft on all cores. It shares no code with the kernels.

use crate::{BitReversal, Complex, Direction, Error, Problem, Real, Result, Transpose};
use rayon::prelude::*;
use rustfft_nd::{Aim, FftDirection, Transform};

/// The rows of a transpose's output that one task fills.
const BAND_ROWS: usize = 16;

/// rustfft's tables are as long as the line, and it aborts if it cannot allocate them.
const LONGEST: usize = 1 << 28;

pub fn plan<T: Real>(problem: &Problem) -> Result<Box<dyn Transform<T>>> {
    Ok(match problem {
        Problem::Fft(fft) => {
            if let Some(length) =
                fft.axes.iter().map(|&axis| fft.shape[axis]).find(|&length| length > LONGEST)
            {
                return Err(Error::TooLong { length, limit: LONGEST, holder: "the CPU back end" });
            }
            let direction = match fft.direction {
                Direction::Forward => FftDirection::Forward,
                Direction::Inverse => FftDirection::Inverse,
            };
            T::plan(&fft.shape, &fft.axes, direction, fft.scale(), Aim::Accuracy)
        }
        Problem::Transpose(transpose) => Box::new(*transpose),
        Problem::BitReversal(reversal) => Box::new(*reversal),
    })
}

impl<T: Real> Transform<T> for Transpose {
    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        let input = input.expect("a plan refuses to transpose in place");
        let (rows, columns) = (self.rows, self.columns);
        let matrices = output.par_chunks_mut(rows * columns).zip(input.par_chunks(rows * columns));
        matrices.for_each(|(target, source)| {
            target.par_chunks_mut(BAND_ROWS * rows).enumerate().for_each(|(number, band)| {
                for (row, values) in source.chunks(columns).enumerate() {
                    for (target, &value) in band.chunks_mut(rows).zip(&values[number * BAND_ROWS..])
                    {
                        target[row] = value;
                    }
                }
            });
        });
    }
}

impl<T: Real> Transform<T> for BitReversal {
    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        let unused_bits = usize::BITS - self.length.ilog2();
        output.par_chunks_mut(self.length).enumerate().for_each(|(number, line)| {
            if let Some(input) = input {
                line.copy_from_slice(&input[number * self.length..][..self.length]);
            }
            for here in 1..self.length {
                let there = here.reverse_bits() >> unused_bits;
                if here < there {
                    line.swap(here, there);
                }
            }
        });
    }
}
