//! Direct sums in f64 for some of a workload's outputs, and a result's error against them.

use crate::cases::{BLUR_SIDE, Workload, transmission_start};
use anyhow::Result;
use ptxfft::{Complex, Real};
use rayon::prelude::*;
use std::f64::consts::TAU;

/// The outputs that are checked lie in this many runs, from the first output to the last.
const RUNS: usize = 64;
const RUN_LEN: usize = 32;

type Value = Complex<f64>;

#[derive(Clone)]
pub struct Sums {
    /// The real numbers in an output.
    parts: usize,
    /// Where each run starts in the result, and what it should hold. Both count real numbers.
    runs: Vec<(usize, Vec<f64>)>,
}

impl Sums {
    /// `number` gives each real number of the input.
    pub fn new(workload: &Workload, number: impl Fn(usize) -> f64 + Sync) -> Result<Self> {
        let [input, output] = workload.problem()?.layouts()?.map(|side| side.extent);
        let signal = |at: usize| match input.complex {
            true => Value::new(number(2 * at), number(2 * at + 1)),
            false => number(at).into(),
        };
        let (len, parts) = (output.len_of(workload.batch()), output.parts());
        let (sum, run_len) = (definition(workload, &signal), RUN_LEN.min(len));
        let run = |run: usize| {
            let start = run * (len - run_len) / (RUNS - 1);
            let values = (start..start + run_len).map(&sum);
            (
                start * parts,
                values.flat_map(|sum| [sum.re, sum.im].into_iter().take(parts)).collect(),
            )
        };
        Ok(Self { parts, runs: (0..RUNS).into_par_iter().map(run).collect() })
    }

    /// `‖result − sums‖₂ / ‖sums‖₂`. `download` fills a slice with the result's numbers from a start on.
    pub fn error<T: Real>(&self, download: impl Fn(usize, &mut [T]) -> Result<()>) -> Result<f64> {
        let (mut off, mut whole) = (0.0, 0.0);
        let mut result = vec![T::zero(); self.parts * RUN_LEN];
        for (start, sums) in &self.runs {
            download(*start, &mut result[..sums.len()])?;
            for (result, sum) in result.iter().zip(sums) {
                off += (result.widen() - sum).powi(2);
                whole += sum.powi(2);
            }
        }
        Ok((off / whole).sqrt())
    }
}

type Definition<'a> = Box<dyn Fn(usize) -> Value + Sync + 'a>;

/// The output at each index of the whole batch.
fn definition<'a>(
    workload: &'a Workload,
    x: &'a (impl Fn(usize) -> Value + Sync),
) -> Definition<'a> {
    let filter = workload.filter();
    let tap = move |j: usize| Value::new(filter[2 * j], filter[2 * j + 1]);
    match *workload {
        Workload::Circular { ref shape, .. } => circular(shape, tap, x),
        Workload::Propagate { ref shape, batch } => {
            let t = transmission_start(shape, batch);
            circular(shape, tap, move |at| x(t + at) * x(at))
        }
        Workload::Fir { taps, .. } => {
            Box::new(move |at| sum(taps, |j| tap(j) * x(at + taps - 1 - j)))
        }
        Workload::Blur { shape: [rows, columns], .. } => {
            let filter = workload.filter();
            Box::new(move |at| {
                let (image, row, column) = (at / columns / rows, at / columns % rows, at % columns);
                let source = |at: usize, j: usize, length: usize| {
                    (at + BLUR_SIDE / 2).checked_sub(j).filter(|&at| at < length)
                };
                sum(filter.len(), |j| {
                    let place = source(row, j / BLUR_SIDE, rows).zip(source(
                        column,
                        j % BLUR_SIDE,
                        columns,
                    ));
                    place.map_or(Value::ZERO, |(row, column)| {
                        filter[j] * x((image * rows + row) * columns + column)
                    })
                })
            })
        }
        Workload::Spectra { ref spectra, .. } => {
            let (n, group, roots) = (spectra.length, spectra.group(), roots(spectra.length));
            Box::new(move |at| {
                let k = (at + n - n / 2) % n;
                sum(group, |member| {
                    let start = (at / n * group + member) * spectra.hop;
                    sum(n, |j| spectra.window[j] * x(start + j) * roots[j * k % n])
                        .norm_sqr()
                        .into()
                })
            })
        }
        Workload::Channels { ref bank, .. } => {
            let (n, roots) = (bank.channels, roots(bank.channels));
            Box::new(move |at| {
                let (row, frame) = (at / bank.frames, at % bank.frames);
                let (k, start) =
                    ((row + n - n / 2) % n, (row / n * bank.frames + frame) * bank.hop());
                sum(bank.taps.len(), |j| bank.taps[j] * x(start + j) * roots[(start + j) * k % n])
            })
        }
    }
}

/// The circular convolution of each item of `x` with a filter of its shape.
fn circular<'a>(
    shape: &'a [usize],
    tap: impl Fn(usize) -> Value + Sync + 'a,
    x: impl Fn(usize) -> Value + Sync + 'a,
) -> Definition<'a> {
    let points: usize = shape.iter().product();
    Box::new(move |at| {
        sum(points, |j| tap(j) * x(at / points * points + circular_difference(shape, at, j)))
    })
}

/// The index in an array of `a − b`, which wraps along each axis.
fn circular_difference(shape: &[usize], mut a: usize, mut b: usize) -> usize {
    let (mut index, mut stride) = (0, 1);
    for &length in shape.iter().rev() {
        index += (a % length + length - b % length) % length * stride;
        (a, b, stride) = (a / length, b / length, stride * length);
    }
    index
}

/// Kahan's sum, whose error does not grow with the number of terms.
fn sum(terms: usize, term: impl Fn(usize) -> Value) -> Value {
    let add = |(sum, lost): (Value, Value), term: Value| {
        let next = sum + (term + lost);
        (next, (term + lost) - (next - sum))
    };
    (0..terms).map(term).fold((Value::ZERO, Value::ZERO), add).0
}

fn roots(n: usize) -> Vec<Value> {
    let turns = |j: usize| if 2 * j > n { (n - j) as f64 } else { -(j as f64) } / n as f64;
    (0..n).map(|j| Value::cis(TAU * turns(j))).collect()
}
