//! Stages that compute a plan's tables. Each thread finds one entry in `f64`, and rounds it once.

use crate::divisor::Divisor;
use crate::roots::{narrow, turned};
use bytemuck::{Pod, Zeroable};
use core::f64::consts::FRAC_PI_2;
use gpu_std::{Complex, Global, Real, Table, Times, kernel, thread};

/// The threads of a block.
pub const THREADS: u32 = 256;

/// A matrix of roots whose exponent is of the second degree in the row and the column.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Quadratic {
    /// The entries of a row.
    pub columns: Divisor,
    /// The rows of a group.
    pub group: Divisor,
    /// Those of the column's square, of the row times the column, and of the group's square.
    pub coefficients: [u64; 3],
}

impl Quadratic {
    /// That of an entry. It must be below 2^63.
    #[inline(always)]
    pub fn exponent(self, entry: u64) -> u64 {
        let (row, column) = self.columns.div_rem_wide(entry);
        let ([of_column, of_both, of_group], group) =
            (self.coefficients, self.group.div_rem_wide(row).0);
        (of_column * column + of_both * row) * column + of_group * group * group
    }
}

/// The roots of unity of one order.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Circle {
    order: Divisor,
    /// A quarter of the angle from one root to the next.
    angle: f64,
}

impl Circle {
    /// # Panics
    /// If `order` is zero.
    pub fn new(order: u64) -> Self {
        Self { order: Divisor::new(order), angle: FRAC_PI_2 / order as f64 }
    }

    /// `exp(-2πi·k/order)`. The nearest quarter of a turn is taken out as an integer.
    #[inline(always)]
    fn root(self, k: u64) -> Complex<f64> {
        let half = self.order.get() / 2;
        let (quarters, rest) = self.order.div_rem_wide(4 * self.order.div_rem_wide(k).1 + half);
        turned((rest as i64 - half as i64) as f64 * self.angle, quarters)
    }
}

/// Writes `count` entries of a matrix of roots.
#[kernel(T = [f32, f64])]
pub fn tabulate<T: Real>(target: Global<Complex<T>>, count: u32, matrix: Quadratic, roots: Circle) {
    if let Some(i) = entry(count) {
        target.write(i, narrow(roots.root(matrix.exponent(i.into()))));
    }
}

/// Writes the conjugate chirp from `1 − inputs` to `outputs − 1`, around a circle of `count` entries.
#[kernel]
pub fn chirp_filter(
    target: Global<Complex<f64>>,
    count: u32,
    inputs: u32,
    outputs: u32,
    roots: Circle,
) {
    if let Some(i) = entry(count) {
        let lag = u64::from(if i < outputs { i } else { count - i });
        let is_used = i < outputs || count - i < inputs;
        target
            .write(i, if is_used { roots.root(lag * lag).conj() } else { Complex::new(0.0, 0.0) });
    }
}

/// One pass of Stockham's algorithm, of any radix, by direct sums. The `span` is the product of the
/// radices before, the order of the `roots` is that times this one, and the inputs of a sum are `apart`.
#[kernel]
pub fn direct_pass(
    source: Table<Complex<f64>>,
    target: Global<Complex<f64>>,
    count: u32,
    apart: u32,
    span: Divisor,
    roots: Circle,
) {
    if let Some(i) = entry(count) {
        let (transform, frequency) = roots.order.div_rem(i);
        let mut at = transform * span.get() as u32 + span.div_rem(frequency).1;
        let (mut sum, mut exponent) = (source.read(at), 0);
        while at + apart < count {
            (at, exponent) = (at + apart, exponent + u64::from(frequency));
            sum = source.read(at).times_plus(roots.root(exponent), sum);
        }
        target.write(i, sum);
    }
}

/// Writes the transpose of a matrix of `count` entries, over that count. The result has so many `rows`
/// and `columns`.
#[kernel(T = [f32, f64])]
pub fn mean_transposed<T: Real>(
    source: Table<Complex<f64>>,
    target: Global<Complex<T>>,
    count: u32,
    rows: u32,
    columns: Divisor,
) {
    if let Some(i) = entry(count) {
        let (row, column) = columns.div_rem(i);
        target.write(i, narrow(source.read(column * rows + row).unscale(count.into())));
    }
}

/// This thread's, unless it is past the last.
#[inline(always)]
fn entry(count: u32) -> Option<u32> {
    Some(thread::block_idx_x() * THREADS + thread::thread_idx_x()).filter(|&i| i < count)
}
