//! Batched N-dimensional transforms through rustfft, on the cores of the current rayon pool.
//!
//! This is a crate of its own so that rustfft's generic code is compiled once, without debug checks.

use rayon::prelude::*;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftNum, FftPlanner, FftPlannerSse};
use std::sync::Arc;

pub use rustfft::FftDirection;

/// The elements that one task takes at least. They stay in L2 from one axis to the next.
const TASK_ELEMENTS: usize = 1 << 14;
/// The columns that are gathered at once: two or four cache lines from each row.
const STRIP_COLUMNS: usize = 16;
/// The columns that one task takes.
const PANEL_COLUMNS: usize = 4 * STRIP_COLUMNS;

/// A transform of arrays in C order.
pub trait Transform<T>: Send + Sync {
    /// Transforms each array of a batch, in place if there is no `input`.
    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]);
}

/// Which of rustfft's planners to use where they differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    /// The one with the smaller error.
    Accuracy,
    /// The one that rustfft picks.
    Speed,
}

/// `f32` or `f64`.
pub trait Precision: Sized {
    /// Plans the transform of these axes, followed by a multiplication by `scale`.
    fn plan(
        shape: &[usize],
        axes: &[usize],
        direction: FftDirection,
        scale: f64,
        aim: Aim,
    ) -> Box<dyn Transform<Self>>;
}

macro_rules! precision {
    ($($type:ty),*) => {$(
        impl Precision for $type {
            // Inlining would compile rustfft again in the caller's crate.
            #[inline(never)]
            fn plan(shape: &[usize], axes: &[usize], direction: FftDirection, scale: f64, aim: Aim) -> Box<dyn Transform<Self>> {
                Box::new(Plan::new(shape, axes, direction, scale as Self, aim))
            }
        }
    )*};
}
precision!(f32, f64);

struct Plan<T> {
    item_len: usize,
    axes: Vec<Axis<T>>,
    scale: T,
}

struct Axis<T> {
    fft: Arc<dyn Fft<T>>,
    /// From one element of a line to the next.
    stride: usize,
}

impl<T: FftNum> Plan<T> {
    fn new(shape: &[usize], axes: &[usize], direction: FftDirection, scale: T, aim: Aim) -> Self {
        let axis = |&axis: &usize| Axis {
            fft: plan_line(shape[axis], direction, aim),
            stride: shape[axis + 1..].iter().product(),
        };
        let mut axes: Vec<_> = axes.iter().filter(|&&axis| shape[axis] > 1).map(axis).collect();
        axes.sort_by_key(|axis| axis.stride);
        let item_len = axes.iter().map(|axis| axis.fft.len() * axis.stride).max().unwrap_or(1);
        Self { item_len, axes, scale }
    }
}

impl<T: FftNum> Transform<T> for Plan<T> {
    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        for_each_task(self.item_len, input, output, |mut input, items| {
            for axis in &self.axes {
                axis.run(input.take(), items);
            }
            if let Some(untransformed) = input {
                items.copy_from_slice(untransformed);
            }
            if self.scale != T::one() {
                items.iter_mut().for_each(|value| *value = value.scale(self.scale));
            }
        });
    }
}

impl<T: FftNum> Axis<T> {
    fn run(&self, input: Option<&[Complex<T>]>, output: &mut [Complex<T>]) {
        let slab_len = self.fft.len() * self.stride;
        for_each_task(slab_len, input, output, |input, slabs| match (self.stride, input) {
            (1, Some(input)) => {
                let scratch = &mut zeros(self.fft.get_immutable_scratch_len());
                self.fft.process_immutable_with_scratch(input, slabs, scratch);
            }
            (1, None) => self.fft.process(slabs),
            _ => {
                input.inspect(|input| slabs.copy_from_slice(input));
                self.columns(slabs);
            }
        });
    }

    /// Cuts the slabs into panels of columns, and gives each panel to a core.
    fn columns(&self, slabs: &mut [Complex<T>]) {
        let mut panels: Vec<Vec<&mut [Complex<T>]>> = Vec::new();
        panels.resize_with(self.stride.div_ceil(PANEL_COLUMNS), Vec::new);
        for row in slabs.chunks_mut(self.stride) {
            panels
                .iter_mut()
                .zip(row.chunks_mut(PANEL_COLUMNS))
                .for_each(|(rows, part)| rows.push(part));
        }
        panels.into_par_iter().for_each(|mut rows| {
            let length = self.fft.len();
            let mut lines = zeros(STRIP_COLUMNS.min(self.stride) * length);
            let mut scratch = zeros(self.fft.get_inplace_scratch_len());
            for rows in rows.chunks_mut(length) {
                let width = rows[0].len();
                for left in (0..width).step_by(STRIP_COLUMNS) {
                    let strip = left..width.min(left + STRIP_COLUMNS);
                    let lines = &mut lines[..strip.len() * length];
                    for (y, row) in rows.iter().enumerate() {
                        for (x, &value) in row[strip.clone()].iter().enumerate() {
                            lines[x * length + y] = value;
                        }
                    }
                    self.fft.process_with_scratch(lines, &mut scratch);
                    for (y, row) in rows.iter_mut().enumerate() {
                        for (x, value) in row[strip.clone()].iter_mut().enumerate() {
                            *value = lines[x * length + y];
                        }
                    }
                }
            }
        });
    }
}

/// rustfft's AVX planner sends a product of primes from 13 to 31 through Bluestein's algorithm, for an
/// error of 1.2e-15 in f64 at a length of 4199. Its SSE planner has butterflies for them, and gives 4e-16.
fn plan_line<T: FftNum>(length: usize, direction: FftDirection, aim: Aim) -> Arc<dyn Fft<T>> {
    let times =
        |prime: usize| (1..).take_while(|&power| length.is_multiple_of(prime.pow(power))).count();
    let large_factors: usize = [13, 17, 19, 23, 29, 31].map(times).iter().sum();
    match FftPlannerSse::new() {
        Ok(mut planner) if aim == Aim::Accuracy && large_factors > 1 => {
            planner.plan_fft(length, direction)
        }
        _ => FftPlanner::new().plan_fft(length, direction),
    }
}

/// Shares the data among the cores, in whole units.
fn for_each_task<E: Send + Sync>(
    unit: usize,
    input: Option<&[E]>,
    output: &mut [E],
    task: impl Fn(Option<&[E]>, &mut [E]) + Sync,
) {
    let size = TASK_ELEMENTS.next_multiple_of(unit);
    output.par_chunks_mut(size).enumerate().for_each(|(index, output)| {
        task(input.map(|input| &input[index * size..][..output.len()]), output);
    });
}

fn zeros<T: FftNum>(len: usize) -> Vec<Complex<T>> {
    vec![Complex::new(T::zero(), T::zero()); len]
}
