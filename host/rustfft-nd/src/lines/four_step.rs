//! The four-step algorithm, which shares a long complex line among the cores and keeps to their caches.
//!
//! A line is a matrix. Its columns are transformed into the rows of the output, twiddled there, and the output's
//! own columns are then transformed in place.

use super::roots::{root, rounded, table};
use crate::axis::{Axis, strip_columns};
use crate::line::Line;
use crate::scratch::Scratch;
use crate::tasks::for_each_task_at;
use crate::{Number, Result, Stop, transpose};
use bytemuck::{cast_slice, cast_slice_mut};
use multiversion::multiversion;
use num_complex::Complex;
use rustfft::FftDirection;

/// A row's twiddles are products of so many fine ones and a coarse one for each so many values.
const FINE: usize = 32;

pub struct FourStep<T> {
    /// Those of the input, which the output has the other way round.
    height: usize,
    width: usize,
    first: Box<dyn Line<T>>,
    second: Axis<T>,
    /// The roots of the low `bits` of a power, and those of its other bits.
    low: Vec<Complex<f64>>,
    high: Vec<Complex<f64>>,
    bits: u32,
}

impl<T: Number> FourStep<T> {
    /// For a length that is the product of those of two transforms.
    pub fn new(
        first: Box<dyn Line<T>>,
        second: Box<dyn Line<T>>,
        direction: FftDirection,
    ) -> Result<Self> {
        let [height, width] = [&first, &second].map(|line| line.lens()[0] / 2);
        let length = height * width;
        let bits = length.ilog2().div_ceil(2);
        Ok(Self {
            height,
            width,
            first,
            second: Axis::new(second, [true; 2], height),
            low: table(1 << bits, |power| root(power, length, direction))?,
            high: table((length >> bits) + 1, |power| root(power << bits, length, direction))?,
            bits,
        })
    }

    fn first_steps(&self, input: &[T], output: &mut [T], stop: Stop) -> Result<()> {
        let (height, input) = (self.height, cast_slice::<T, Complex<T>>(input));
        let strip = strip_columns(height, size_of::<Complex<T>>());
        for_each_task_at(2 * height * strip, output, stop, &|first, rows| {
            let mut columns = Scratch::new(height * strip)?;
            for (left, rows) in
                (first * strip..).step_by(strip).zip(rows.chunks_mut(2 * height * strip))
            {
                stop.check()?;
                let columns = &mut columns[..rows.len() / 2];
                transpose::gather(&input[left..], self.width, height, columns);
                for (number, (column, row)) in
                    (left..).zip(columns.chunks(height).zip(rows.chunks_mut(2 * height)))
                {
                    self.first.run(Some(cast_slice(column)), row, stop)?;
                    twiddle(self, number, cast_slice_mut(row));
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn root(&self, power: usize) -> Complex<T> {
        rounded(self.high[power >> self.bits] * self.low[power & ((1 << self.bits) - 1)])
    }
}

/// Multiplies value k of a row by the root of `number·k`.
#[multiversion(targets("x86_64+avx2"))]
fn twiddle<T: Number>(plan: &FourStep<T>, number: usize, row: &mut [Complex<T>]) {
    let mut fine = [Complex::from(T::one()); FINE];
    for k in 1..FINE.min(row.len()) {
        fine[k] = plan.root(number * k);
    }
    for (part, values) in row.chunks_mut(FINE).enumerate() {
        let (coarse, fine) = (plan.root(number * part * FINE), &fine[..values.len()]);
        for k in 0..values.len() {
            values[k] = values[k] * (fine[k] * coarse);
        }
    }
}

impl<T: Number> Line<T> for FourStep<T> {
    fn lens(&self) -> [usize; 2] {
        [2 * self.height * self.width; 2]
    }

    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        let [len, _] = self.lens();
        let mut between = Scratch::new(if input.is_some() { 0 } else { len })?;
        for (number, line) in output.chunks_mut(len).enumerate() {
            match input {
                Some(input) => self.first_steps(&input[number * len..][..len], line, stop)?,
                None => self.first_steps(line, &mut between, stop)?,
            }
            self.second.run(input.is_none().then_some(&between), line, stop)?;
        }
        Ok(())
    }
}
