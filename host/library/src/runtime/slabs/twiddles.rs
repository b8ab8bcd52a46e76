//! The factors between the two halves of the four-step algorithm.
//!
//! Bin k of column n takes `w(k·n)`, where w is the line's root of unity. A table of those would be as large as the
//! line. So with m for the middle column of a slab, the host sends the exact `w(k·m)` of each bin, and the kernel
//! computes `w(k·(n − m))`. That angle is small, so rounding it loses nothing.

use crate::program::{Array, Builder, Value};
use crate::runtime::transfer::Gather;
use crate::{Complex, Direction, Format};
use bytemuck::bytes_of;
use gpu_kernels::roots::{narrow, root};
use std::f64::consts::TAU;

/// A slab has at most one in so many of the columns, which keeps the kernel's angle under 0.4.
const FEWEST_SLABS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Twiddles {
    /// That of the bins. The columns lie along the last.
    pub axis: usize,
    /// That of the whole line.
    pub length: usize,
    pub direction: Direction,
}

impl Twiddles {
    /// The most of so many columns that a slab may have.
    pub fn widest(columns: usize) -> usize {
        columns.div_ceil(FEWEST_SLABS)
    }

    /// A slab times its factors. It adds the input that [`of_slab`](Self::of_slab) fills.
    pub fn apply<'p>(self, p: &'p Builder, x: Value<'p>) -> Value<'p> {
        let shape = x.shape();
        let (bins, width) = (shape[self.axis], shape[shape.len() - 1]);
        let mut of_bins = vec![1; shape.len()];
        of_bins[self.axis] = bins;
        let exact = p.input_from(Array::new(&*of_bins, true));
        let (k, n) = (p.index(bins).reshape(of_bins), p.index(width) - (width / 2) as f64);
        let factors = exact * (k * n * (-TAU / self.length as f64)).cis();
        x * if self.direction == Direction::Forward { factors } else { factors.conj() }
    }

    /// The exact factors of the slab of a shape from an index on.
    pub fn of_slab(self, start: &[usize], shape: &[usize], precision: Format) -> Powers {
        let last = shape.len() - 1;
        let (bins, middle) = (shape[self.axis], start[last] + shape[last] / 2);
        Powers { bins, step: middle as u64, length: self.length as u64, precision }
    }
}

/// `w(k·step)` for each of so many bins k.
pub struct Powers {
    bins: usize,
    step: u64,
    length: u64,
    precision: Format,
}

impl Gather for Powers {
    fn bytes(&self) -> usize {
        self.bins * 2 * self.precision.bytes()
    }

    /// A root takes as long as a copy of a kilobyte, so each is a product of two from far shorter lists.
    fn read(&self, offset: usize, into: &mut [u8]) {
        let power = |k: usize| root(k as u64 * self.step, self.length);
        let (size, period) = (2 * self.precision.bytes(), self.bins.isqrt());
        let fine: Vec<_> = (0..period).map(power).collect();
        let coarse: Vec<_> = (0..self.bins).step_by(period).map(power).collect();
        for (k, bytes) in (offset / size..).zip(into.chunks_mut(size)) {
            let factor: Complex<f64> = coarse[k / period] * fine[k % period];
            match self.precision {
                Format::F32 => bytes.copy_from_slice(bytes_of(&narrow::<f32>(factor))),
                _ => bytes.copy_from_slice(bytes_of(&factor)),
            }
        }
    }
}
