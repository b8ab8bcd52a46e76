//! The partial results of one reduction, for some neighbouring outputs. They are kept in `f64`.

use crate::backend::cpu::elements::parts;
use crate::program::Reduction;
use crate::{Complex, Real};
use gpu_kernels::reduce::{GREATEST, LEAST, Partial, SUM};

/// The sums that a long run is dealt to in turn, so that their additions overlap. It is even.
const LANES: usize = 16;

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
            return add_across(&mut self.values, &mut self.extras, rows);
        }
        for (place, row) in (first..).zip(rows.chunks(self.values.len())) {
            for (output, element) in row.iter().enumerate() {
                self.compare(output, element.widen(), place as f64);
            }
        }
    }

    /// Takes a run of elements for each output. Each starts at this place along the reduced axes.
    pub fn take_along<T: Real>(&mut self, runs: &[T], first: usize) {
        if self.reduction.adds() {
            return add_along(&mut self.values, &mut self.extras, self.parts, runs);
        }
        for (output, run) in runs.chunks(runs.len() / self.values.len()).enumerate() {
            for (place, element) in (first..).zip(run) {
                self.compare(output, element.widen(), place as f64);
            }
        }
    }

    /// Takes the elements of others, for the same outputs.
    pub fn join(&mut self, others: &Self) {
        for (at, (&value, &extra)) in others.values.iter().zip(&others.extras).enumerate() {
            if self.reduction.adds() {
                self.extras[at] += extra;
                add::<f64>(&mut self.values[at], &mut self.extras[at], value);
            } else {
                self.compare(at, value, extra);
            }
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

    #[inline]
    fn compare(&mut self, output: usize, element: f64, place: f64) {
        let (value, lost) = (Complex::new(self.values[output], self.extras[output]), Complex::ZERO);
        let element = Complex::new(element, place);
        let winner = match self.reduction {
            Reduction::Max | Reduction::ArgMax => {
                Partial::<_, GREATEST> { value, lost }.with(element).value
            }
            _ => Partial::<_, LEAST> { value, lost }.with(element).value,
        };
        (self.values[output], self.extras[output]) = (winner.re, winner.im);
    }
}

/// Adds a term of a plan in precision `T`. Only if that is `f64` too does the sum's rounding count.
#[inline(always)]
fn add<T>(sum: &mut f64, lost: &mut f64, term: f64) {
    if size_of::<T>() < size_of::<f64>() {
        return *sum += term;
    }
    let partial = Partial::<f64, SUM> { value: (*sum).into(), lost: (*lost).into() };
    let partial = partial.with(term.into());
    (*sum, *lost) = (partial.value.re, partial.lost.re);
}

#[inline(always)]
fn add_row<T: Real>(sums: &mut [f64], lost: &mut [f64], row: &[T]) {
    for ((sum, lost), term) in sums.iter_mut().zip(lost).zip(row) {
        add::<T>(sum, lost, term.widen());
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add_across<T: Real>(sums: &mut [f64], lost: &mut [f64], rows: &[T]) {
    for row in rows.chunks(sums.len()) {
        add_row(sums, lost, row);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add_along<T: Real>(sums: &mut [f64], lost: &mut [f64], parts: usize, runs: &[T]) {
    for (output, run) in runs.chunks(runs.len() / sums.len() * parts).enumerate() {
        let (rows, rest) = run.as_chunks::<LANES>();
        let (mut lanes, mut lanes_lost) = ([0.0; LANES], [0.0; LANES]);
        for row in rows {
            add_row(&mut lanes, &mut lanes_lost, row);
        }
        add_row(&mut lanes, &mut lanes_lost, rest);
        for part in 0..parts {
            let (mut sum, mut sum_lost) =
                (sums[output * parts + part], lost[output * parts + part]);
            for lane in (part..LANES).step_by(parts) {
                sum_lost += lanes_lost[lane];
                add::<T>(&mut sum, &mut sum_lost, lanes[lane]);
            }
            (sums[output * parts + part], lost[output * parts + part]) = (sum, sum_lost);
        }
    }
}
