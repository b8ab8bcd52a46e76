//! Data on the host as plain real numbers, of which a complex value takes two.

use anyhow::{Context, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use ptxfft::{Complex, Device, DeviceChoice, Extent, Fft, Plan, Real};
use rayon::prelude::*;

/// The numbers in an item.
pub fn per_item(extent: Extent) -> usize {
    extent.pitch * extent.parts()
}

/// Zeros that all cores have written, so that their pages are mapped.
pub fn zeros<T: Real>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).context("the batch does not fit the host's memory")?;
    values.par_extend(rayon::iter::repeat_n(T::zero(), len));
    Ok(values)
}

/// Runs a plan on slices of real numbers, whichever elements it takes and gives.
pub fn run<T: Real>(plan: &Plan<T>, input: &[T], output: &mut [T]) -> ptxfft::Result<()> {
    match (plan.input().complex, plan.output().complex) {
        (true, true) => {
            plan.run::<Complex<T>, Complex<T>>(cast_slice(input), cast_slice_mut(output))
        }
        (true, false) => plan.run::<Complex<T>, T>(cast_slice(input), output),
        (false, true) => plan.run::<T, Complex<T>>(input, cast_slice_mut(output)),
        (false, false) => plan.run(input, output),
    }
}

/// The forward transform of one item, taken in f64 on the CPU and then rounded.
pub fn spectrum<T: Real>(fft: Fft, signal: &[f64]) -> Result<Vec<Complex<T>>> {
    let plan = Plan::<f64>::new(&Device::open(DeviceChoice::Cpu)?, fft)?;
    let mut spectrum = vec![Complex::ZERO; plan.output().pitch];
    run(&plan, signal, cast_slice_mut(&mut spectrum))?;
    Ok(spectrum.into_iter().map(ptxfft::cast::<f64, T>).collect())
}
