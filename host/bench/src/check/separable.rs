//! Data whose transform is known at every point, and takes no memory.
//!
//! It is the outer product of a line of noise for each axis. Its transform is the outer product of theirs.

use crate::data::numbers;
use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use ptxfft::{Complex, Device, DeviceChoice, Fft, Kind, Plan, Real};
use rayon::prelude::*;

/// The elements of a row that one thread takes at a time.
const CHUNK: usize = 1 << 14;

/// An outer product, in C order.
pub struct Separable {
    lines: Vec<Vec<Complex<f64>>>,
    /// The real numbers of each element.
    parts: usize,
}

impl Separable {
    /// A signal, and its forward transform along all axes.
    pub fn pair(kind: Kind, shape: &[usize]) -> Result<[Self; 2]> {
        let (cpu, mut random) = (Device::open(DeviceChoice::Cpu)?, fastrand::Rng::with_seed(0));
        let [mut signal, mut spectrum] = Fft::of(kind, shape)
            .layouts()?
            .map(|side| Self { lines: Vec::new(), parts: side.extent.parts() });
        for (axis, &length) in shape.iter().enumerate() {
            let is_whole = kind == Kind::Real && axis + 1 < shape.len();
            let fft = Fft::of(if is_whole { Kind::Complex } else { kind }, [length]);
            let plan = Plan::<f64>::new(&cpu, fft)?;
            let [from, to] = [plan.input(), plan.output()];
            let mut input = vec![0.0; numbers::per_item(from)];
            let drawn = input.iter_mut().step_by(from.parts() / signal.parts);
            drawn.for_each(|number| *number = random.f64() - 0.5);
            let mut output = vec![0.0; numbers::per_item(to)];
            numbers::run(&plan, &input, &mut output)?;
            for (side, numbers, extent) in [(&mut signal, input, from), (&mut spectrum, output, to)]
            {
                side.lines.push(match extent.complex {
                    true => cast_slice(&numbers).to_vec(),
                    false => numbers.into_iter().map(Complex::from).collect(),
                });
            }
        }
        Ok([signal, spectrum])
    }

    pub fn fill<T: Real>(&self, numbers: &mut [T]) {
        self.chunks(numbers).for_each(|(numbers, factor, line)| {
            for at in 0..line.len() {
                let value = factor * line[at];
                match self.parts {
                    1 => numbers[at] = T::narrow(value.re),
                    _ => cast_slice_mut(numbers)[at] = ptxfft::cast::<f64, T>(value),
                }
            }
        });
    }

    /// The relative distance of some numbers from it.
    pub fn error<T: Real>(&self, numbers: &mut [T]) -> f64 {
        let sums = self.chunks(numbers).map(|(numbers, factor, line)| {
            let (mut off, mut whole) = (0.0, 0.0);
            for at in 0..line.len() {
                let im = if self.parts == 1 { 0.0 } else { numbers[2 * at + 1].widen() };
                let (given, exact) =
                    (Complex::new(numbers[self.parts * at].widen(), im), factor * line[at]);
                off += (given - exact).norm_sqr();
                whole += exact.norm_sqr();
            }
            (off, whole)
        });
        let (off, whole) = sums.reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        (off / whole).sqrt()
    }

    /// Parts of rows, each with the factor of its row and its part of the last line.
    fn chunks<'a, T: Real>(
        &'a self,
        numbers: &'a mut [T],
    ) -> impl ParallelIterator<Item = (&'a mut [T], Complex<f64>, &'a [Complex<f64>])> {
        let (last, others) = self.lines.split_last().expect("a case has an axis");
        let rows = numbers.par_chunks_mut(last.len() * self.parts).enumerate();
        rows.flat_map(move |(mut number, row)| {
            let mut factor = Complex::ONE;
            for line in others.iter().rev() {
                (factor, number) = (factor * line[number % line.len()], number / line.len());
            }
            let chunks = row.par_chunks_mut(CHUNK * self.parts).zip(last.par_chunks(CHUNK));
            chunks.map(move |(numbers, line)| (numbers, factor, line))
        })
    }
}
