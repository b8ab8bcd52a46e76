//! Transposes and bit reversal, which are not programs.

use super::planned::{Planned, Routine};
use crate::backend::run::{Input, Run};
use crate::backend::signature::Signature;
use crate::program::{Cut, Explained, Explanation};
use crate::{BitReversal, Complex, Extent, Format, Real, Result, Transpose};
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::sync::Arc;

/// The rows of a transpose's output that one task fills.
const BAND_ROWS: usize = 16;

trait Permutation: Send + Sync + 'static {
    const NAME: &str;

    /// The complex values of an item.
    fn count(&self) -> usize;

    /// Works on whole items, in place if there is no `input`.
    fn apply<T: Real>(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]);
}

struct Permuter<P> {
    permutation: P,
    precision: Format,
}

pub fn transpose(transpose: Transpose, precision: Format) -> Planned {
    plan(transpose, precision)
}

pub fn bit_reversal(reversal: BitReversal, precision: Format) -> Planned {
    plan(reversal, precision)
}

fn plan<P: Permutation>(permutation: P, precision: Format) -> Planned {
    let item = Extent::complex(permutation.count());
    let mut pass = Explained::new(P::NAME.into(), Vec::new(), Cut::OwnKernel);
    pass.add_bytes(item.own_bytes(precision).saturating_mul(2), false);
    Planned {
        signature: Signature::new(vec![item], vec![item], precision),
        routine: Arc::new(Permuter { permutation, precision }),
        explanation: Explanation(vec![pass]),
        table_bytes: 0,
    }
}

impl<P: Permutation> Routine for Permuter<P> {
    fn run(&self, Run { inputs, mut outputs, stop, .. }: Run) -> Result<()> {
        stop.check()?;
        let input = if let Input::Apart(bytes) = inputs[0] { Some(bytes) } else { None };
        match self.precision {
            Format::F32 => {
                self.permutation.apply::<f32>(input.map(cast_slice), cast_slice_mut(outputs[0]))
            }
            _ => self.permutation.apply::<f64>(input.map(cast_slice), cast_slice_mut(outputs[0])),
        }
        Ok(())
    }
}

impl Permutation for Transpose {
    const NAME: &str = "transpose";

    fn count(&self) -> usize {
        self.rows * self.columns
    }

    fn apply<T: Real>(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        let (&Self { rows, columns }, input) =
            (self, input.expect("a plan refuses to transpose in place"));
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

impl Permutation for BitReversal {
    const NAME: &str = "bit reversal";

    fn count(&self) -> usize {
        self.length
    }

    fn apply<T: Real>(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        let (length, unused_bits) = (self.length, usize::BITS - self.length.ilog2());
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
    }
}
