//! Convolution as a product of spectra. Each array is padded and transformed whole.

use super::phase::Surveyed;
use super::phase::Whitening;
use super::region::Region;
use super::{Planned, scaled};
use crate::backend::cpu::unary::Item;
use crate::backend::cpu::{Unary, UnaryRun, fourier};
use crate::{
    Complex, Convolution, Error, Extent, Layout, Mode, Operation, Real, Result, host_memory,
};
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use rustfft_nd::{FftDirection, Stop, Transform};
use std::sync::Arc;

/// The transforms of a problem. They are real if its result is.
struct Grid {
    /// In ascending order.
    axes: Vec<usize>,
    /// The shape of the result before it is cut.
    padded: Vec<usize>,
    complex: bool,
}

/// From the signal or the filter to its spectrum.
struct Analysis<T> {
    input: Extent,
    padding: Region,
    /// The real numbers in an element of the padded array.
    parts: usize,
    transform: Box<dyn Transform<T>>,
    spectrum_len: usize,
    conjugate: bool,
    /// Divides each bin by its magnitude. Doing so before the product keeps that in range.
    whitening: Option<Whitening>,
}

struct Convolver<T> {
    signal: Analysis<T>,
    /// Where the product's bins are in the signal's spectrum, and in the filter's.
    factors: [Region; 2],
    inverse: Box<dyn Transform<T>>,
    kept: Region,
}

pub fn plan_filter<T: Real>(problem: &Convolution) -> Planned<T> {
    let [_, filter, result] = problem.layouts()?;
    let analysis = Analysis {
        conjugate: problem.operation != Operation::Convolve,
        ..Grid::new(problem, &result)?.analysis(problem, &filter)?
    };
    Ok((Item::new(filter.extent, Extent::complex(analysis.spectrum_len)), Arc::new(analysis)))
}

pub fn plan<T: Real>(problem: &Convolution) -> Planned<T> {
    let [signal, filter, result] = problem.layouts()?;
    let grid = Grid::new(problem, &result)?;
    let factor = |layout: &Layout| {
        Region::new(&grid.bins_of(&result.shape), &grid.bins_of(&layout.shape), |_| 0)
    };
    // The product with a conjugate puts the first m − 1 values of a full correlation at the end.
    let start = |axis| match problem.operation {
        _ if !grid.axes.contains(&axis) => 0,
        Operation::Convolve => problem.offset(axis),
        _ => problem.offset(axis) + grid.padded[axis] + 1 - problem.filter[axis],
    };
    let convolver = Convolver {
        signal: grid.analysis(problem, &signal)?,
        factors: [factor(&signal), factor(&filter)],
        inverse: fourier(&grid.padded, &grid.axes, grid.complex, FftDirection::Inverse)?,
        kept: Region::new(&result.shape, &grid.padded, |axis| start(axis) as isize),
    };
    let mut item = Item::new(signal.extent, result.extent);
    item.operand_len = convolver.factors[1].whole_len();
    Ok((item, Arc::new(convolver)))
}

impl Grid {
    fn new(problem: &Convolution, result: &Layout) -> Result<Self> {
        let (axes, mut padded) = (problem.summed_axes(), result.shape.clone());
        for &axis in axes.iter().filter(|_| problem.mode != Mode::Circular) {
            let (n, m, offset) = (problem.signal[axis], problem.filter[axis], problem.offset(axis));
            // Values before the offset are cut, so the end may wrap around onto them.
            padded[axis] = fast_length((n + m - 1 - offset).max(m));
        }
        let Layout { shape: padded, extent, .. } =
            Layout::new(&padded, None, result.extent.complex)?;
        Ok(Self { axes, padded, complex: extent.complex })
    }

    fn pad(&self, shape: &[usize]) -> Vec<usize> {
        let mut padded = shape.to_vec();
        self.axes.iter().for_each(|&axis| padded[axis] = self.padded[axis]);
        padded
    }

    /// The shape of an array's spectrum.
    fn bins_of(&self, shape: &[usize]) -> Vec<usize> {
        let mut bins = self.pad(shape);
        if let Some(&halved) = self.axes.last().filter(|_| !self.complex) {
            bins[halved] = bins[halved] / 2 + 1;
        }
        bins
    }

    fn analysis<T: Real>(&self, problem: &Convolution, layout: &Layout) -> Result<Analysis<T>> {
        let (padded, bins) = (self.pad(&layout.shape), self.bins_of(&layout.shape));
        Ok(Analysis {
            input: layout.extent,
            padding: Region::new(&layout.shape, &padded, |_| 0),
            parts: 1 + usize::from(self.complex),
            transform: fourier(&padded, &self.axes, self.complex, FftDirection::Forward)?,
            spectrum_len: bins.iter().product(),
            conjugate: false,
            whitening: (problem.operation == Operation::PhaseCorrelate)
                .then(|| Whitening::new::<T>(&Surveyed::new(problem, layout), padded, bins)),
        })
    }
}

/// The least length from `least` on that is a power of two times a small odd number.
fn fast_length(least: usize) -> usize {
    let multiple_of = |odd: usize| least.div_ceil(odd).next_power_of_two() * odd;
    [3, 5, 9, 15, 27].map(multiple_of).into_iter().fold(multiple_of(1), usize::min)
}

impl<T: Real> Analysis<T> {
    fn analyse(
        &self,
        input: &[u8],
        item: usize,
        spectrum: &mut [Complex<T>],
        stop: Stop,
    ) -> Result<()> {
        let given_parts = self.input.parts();
        let values = &cast_slice::<u8, T>(input)[item * self.input.pitch * given_parts..];
        let mut padded = host_memory::zeros::<T>(self.padding.whole_len() * self.parts)?;
        self.padding.for_each_run(|from, to| {
            let targets =
                padded[scaled(to, self.parts)].iter_mut().step_by(self.parts / given_parts);
            targets.zip(&values[scaled(from, given_parts)]).for_each(|(to, &from)| *to = from);
        });
        let floors =
            self.whitening.as_ref().map(|whitening| whitening.level(&mut padded, self.parts));
        let floors = floors.transpose()?;
        self.transform.run(Some(&padded), cast_slice_mut(spectrum), stop)?;
        if self.conjugate {
            spectrum.iter_mut().for_each(|bin| *bin = bin.conj());
        }
        if let Some((whitening, floors)) = self.whitening.as_ref().zip(floors) {
            whitening.whiten(spectrum, &floors);
        }
        Ok(())
    }
}

impl<T: Real> Unary<T> for Analysis<T> {
    fn run(&self, UnaryRun { input, output, stop, .. }: UnaryRun<T>) -> Result<()> {
        let input = input.ok_or(Error::NotInPlace)?;
        let spectra = cast_slice_mut::<T, Complex<T>>(output).par_chunks_mut(self.spectrum_len);
        spectra
            .enumerate()
            .try_for_each(|(item, spectrum)| self.analyse(input, item, spectrum, stop))
    }
}

impl<T: Real> Unary<T> for Convolver<T> {
    fn run(&self, UnaryRun { input, output, operand, stop, .. }: UnaryRun<T>) -> Result<()> {
        let (input, parts) = (input.ok_or(Error::NotInPlace)?, self.signal.parts);
        output.par_chunks_mut(self.kept.len() * parts).enumerate().try_for_each(|(item, result)| {
            let product = self.product(input, item, operand, stop)?;
            let mut padded = host_memory::zeros(self.kept.whole_len() * parts)?;
            self.inverse.run(Some(cast_slice(&product)), &mut padded, stop)?;
            self.kept.for_each_run(|to, from| {
                result[scaled(to, parts)].copy_from_slice(&padded[scaled(from, parts)]);
            });
            Ok(())
        })
    }
}

impl<T: Real> Convolver<T> {
    fn product(
        &self,
        input: &[u8],
        item: usize,
        filter: &[Complex<T>],
        stop: Stop,
    ) -> Result<Vec<Complex<T>>> {
        let [in_signal, in_filter] = &self.factors;
        let mut product = host_memory::zeros(self.signal.spectrum_len)?;
        self.signal.analyse(input, item, &mut product, stop)?;
        if in_signal.len() > product.len() {
            let spectrum = std::mem::replace(&mut product, host_memory::zeros(in_signal.len())?);
            in_signal.for_each_run(|to, from| product[to].copy_from_slice(&spectrum[from]));
        }
        in_filter.for_each_run(|to, from| {
            product[to].iter_mut().zip(&filter[from]).for_each(|(bin, gain)| *bin = *bin * gain);
        });
        Ok(product)
    }
}
