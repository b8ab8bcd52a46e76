//! The partial results of one reduction, for some neighbouring outputs. They are kept in `f64`.

use crate::backend::cpu::elements::parts;
use crate::program::Reduction;
use crate::{Complex, Real};
use gpu_kernels::reduce::{GREATEST, LEAST, Partial, SUM};
use slice_loops::{Extremes, Loops, Sums};
use std::ops::Range;

/// For each real number of the outputs, a sum and what rounding took from it, or an extreme and its place.
pub struct Partials {
    reduction: Reduction,
    parts: usize,
    values: Vec<f64>,
    extras: Vec<f64>,
}

impl Partials {
    /// Those of no elements.
    pub fn new(reduction: Reduction, complex: bool, outputs: usize) -> Self {
        let Complex { re: value, im: extra } = match reduction {
            Reduction::Max | Reduction::ArgMax => Partial::<f64, GREATEST>::empty().value,
            Reduction::Min | Reduction::ArgMin => Partial::<f64, LEAST>::empty().value,
            _ => Complex::ZERO,
        };
        let (parts, len) = (parts(complex), outputs * parts(complex));
        Self { reduction, parts, values: vec![value; len], extras: vec![extra; len] }
    }

    /// Takes rows with an element for each output. The first row is at this place along the reduced axes.
    pub fn take_across<T: Real>(&mut self, rows: &[T], first: usize) {
        if self.reduction.adds() {
            return T::add_across(self.sums(0..self.values.len()), rows);
        }
        T::compare_across(self.extremes(), rows, first);
    }

    /// Takes a run of elements for each output. Each starts at this place along the reduced axes.
    pub fn take_along<T: Real>(&mut self, runs: &[T], first: usize) {
        if self.reduction.adds() {
            let parts = self.parts;
            return T::add_along(self.sums(0..self.values.len()), parts, runs);
        }
        T::compare_along(self.extremes(), runs, first);
    }

    /// Takes the elements of others, for the same outputs.
    pub fn join(&mut self, others: &Self) {
        if self.reduction.adds() {
            self.extras.iter_mut().zip(&others.extras).for_each(|(lost, other)| *lost += other);
            return f64::add_across(self.sums(0..self.values.len()), &others.values);
        }
        for (output, (&extreme, &place)) in others.values.iter().zip(&others.extras).enumerate() {
            self.extremes().take(output, extreme, place);
        }
    }

    /// Gives the results of so many elements each. Real ones may become complex.
    pub fn finish<T: Real>(&self, count: usize, results: &mut [T]) {
        let mean = |sum: f64, lost: f64| {
            let partial = Partial::<f64, SUM> { value: sum.into(), lost: lost.into() };
            let (mean, error) = partial.over(count as f64);
            (mean.re, error.re)
        };
        match self.reduction {
            // An infinite sum has lost NaN.
            Reduction::Sum => {
                self.give(results, |sum, lost| if lost.is_nan() { sum } else { sum + lost })
            }
            Reduction::Mean => self.give(results, |sum, lost| mean(sum, lost).0),
            Reduction::MeanError => self.give(results, |sum, lost| {
                let (mean, error) = mean(sum, lost);
                mean - T::narrow(mean).widen() + error
            }),
            Reduction::Max | Reduction::Min => self.give(results, |extreme, _| extreme),
            Reduction::ArgMax | Reduction::ArgMin => self.give(results, |_, place| place),
        }
    }

    /// Those of some of the real numbers, if the reduction adds.
    pub fn sums(&mut self, numbers: Range<usize>) -> Sums<'_> {
        Sums { rounded: &mut self.values[numbers.clone()], lost: &mut self.extras[numbers] }
    }

    fn give<T: Real>(&self, results: &mut [T], result: impl Fn(f64, f64) -> f64) {
        let pairs = self.values.iter().zip(&self.extras);
        let given = pairs.map(|(&value, &extra)| T::narrow(result(value, extra)));
        if results.len() == self.values.len() {
            results.iter_mut().zip(given).for_each(|(result, given)| *result = given);
        } else {
            let pairs = results.as_chunks_mut().0.iter_mut();
            pairs.zip(given).for_each(|(pair, re)| *pair = [re, T::zero()]);
        }
    }

    fn extremes(&mut self) -> Extremes<'_> {
        let greatest = matches!(self.reduction, Reduction::Max | Reduction::ArgMax);
        Extremes { greatest, values: &mut self.values, places: &mut self.extras }
    }
}
