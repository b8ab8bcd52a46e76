//! The transform of a filter on the host, in `f64`, in the order in which the kernels read it.
//!
//! It takes the kernels' own steps down to rows, in place and on all cores. So the longest filter needs
//! no memory but its own, and every root between two steps is as good as those of the tables.

use crate::fork::in_parallel;
use crate::{Complex, Result, host_memory};
use gpu_kernels::roots::root;
use rayon::prelude::*;
use rustfft::{Fft, FftPlannerScalar};
use rustfft_nd::memory::reserved;
use rustfft_nd::panels;

/// How many neighbouring columns are gathered at a time.
const BAND: usize = 64;

/// Transforms `data`, whose length is the product of `factors`. Each value ends at its frequency with
/// the digits reversed: the factors are their bases, from the frequency's lowest.
pub fn transform(data: &mut [Complex<f64>], factors: &[u32]) -> Result<()> {
    // The scalar code rounds alike on every processor, so results repeat from machine to machine.
    let mut planner = FftPlannerScalar::new();
    let mut width = data.len();
    for factor in factors.iter().map(|&factor| factor as usize) {
        // A factor has only small primes, whose twiddles take at most twice its length.
        let fft = reserved::<Complex<f64>, _>(2 * factor, || planner.plan_fft_forward(factor))?;
        let whole = width;
        width /= factor;
        in_parallel(|| {
            data.par_chunks_mut(whole).try_for_each(|matrix| match width {
                1 => {
                    scratch(&*fft).map(|mut scratch| fft.process_with_scratch(matrix, &mut scratch))
                }
                _ => down_columns(matrix, width, &*fft),
            })
        })?;
    }
    Ok(())
}

/// Transforms each column of a matrix, and multiplies row k of column j by `exp(-2πi·j·k/size)`.
fn down_columns(matrix: &mut [Complex<f64>], width: usize, fft: &dyn Fft<f64>) -> Result<()> {
    let size = matrix.len() as u64;
    let mut bands = panels(matrix, width, BAND)?;
    bands.par_chunks_mut(fft.len()).enumerate().try_for_each(|(number, rows)| {
        let mut scratch = scratch(fft)?;
        for at in 0..rows[0].len() {
            let mut column = host_memory::collect(rows.iter().map(|row| row[at]))?;
            fft.process_with_scratch(&mut column, &mut scratch);
            let j = (number * BAND + at) as u64;
            for ((k, row), value) in (0..).zip(&mut *rows).zip(column) {
                row[at] = value * root(j * k, size);
            }
        }
        Ok(())
    })
}

fn scratch(fft: &dyn Fft<f64>) -> Result<Vec<Complex<f64>>> {
    host_memory::zeros(fft.get_inplace_scratch_len())
}
