//! Transposes and bit reversal.

use crate::{BitReversal, Complex, Real, Transpose};
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use rustfft_nd::{Stop, Transform};

/// The rows of a transpose's output that one task fills.
const BAND_ROWS: usize = 16;

pub fn transpose<T: Real>(Transpose { rows, columns }: Transpose) -> Box<dyn Transform<T>> {
    on_complex_values(move |input, output| {
        let input = input.expect("a plan refuses to transpose in place");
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
    })
}

pub fn bit_reversal<T: Real>(BitReversal { length }: BitReversal) -> Box<dyn Transform<T>> {
    let unused_bits = usize::BITS - length.ilog2();
    on_complex_values(move |input, output| {
        output.par_chunks_mut(length).enumerate().for_each(|(number, line)| {
            if let Some(input) = input {
                line.copy_from_slice(&input[number * length..][..length]);
            }
            for here in 1..length {
                let there = here.reverse_bits() >> unused_bits;
                if here < there {
                    line.swap(here, there);
                }
            }
        });
    })
}

fn on_complex_values<T: Real>(
    run: impl Fn(Option<&[Complex<T>]>, &mut [Complex<T>]) + Send + Sync + 'static,
) -> Box<dyn Transform<T>> {
    Box::new(move |input: Option<&[T]>, output: &mut [T], stop: Stop| {
        stop.check().map(|()| run(input.map(cast_slice), cast_slice_mut(output)))
    })
}
