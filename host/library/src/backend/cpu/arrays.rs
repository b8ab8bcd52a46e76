//! Transforms and permutations of arrays.
//!
//! They take arrays in C order. Any other layout is copied to and from one, a few items at a time.

use super::strided::View;
use super::{Unary, UnaryRun};
use crate::{Direction, Fft, Kind, Layout, Norm, Real, Result, Type, host_memory};
use bytemuck::cast_slice;
use rayon::prelude::*;
use rustfft_nd::{Aim, FftDirection, Job, Transform, Trigonometric, Wave};
use std::sync::Arc;

/// The real numbers that are copied and transformed at a time, unless an item has more. They fit L2.
const PIECE_LEN: usize = 1 << 15;

/// A transform, and the layouts on either side of it.
struct Arrays<T> {
    transform: Box<dyn Transform<T>>,
    input: View,
    output: View,
}

/// Runs `transform` on inputs that are padded or cut to the shape `taken`.
pub fn plan<T: Real>(
    transform: Box<dyn Transform<T>>,
    [input, output]: [Layout; 2],
    taken: Vec<usize>,
) -> Arc<dyn Unary<T>> {
    let given = output.shape.clone();
    Arc::new(Arrays { transform, input: View::new(input, taken), output: View::new(output, given) })
}

/// The shape of the input once it is padded or cut.
pub fn shape_taken(fft: &Fft) -> Result<Vec<usize>> {
    let plain = Fft::of(fft.kind, fft.shape.clone()).axes(fft.axes.clone());
    plain.direction(fft.direction).layouts().map(|[input, _]| input.shape)
}

pub fn job(fft: &Fft) -> Job<'_> {
    let inverse = fft.direction == Direction::Inverse;
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let trigonometric = |of_type: Type, [one, two, three, four]: [Wave; 4]| {
        let wave = match if inverse { of_type.inverse() } else { of_type } {
            Type::I => one,
            Type::II => two,
            Type::III => three,
            Type::IV => four,
        };
        let orthogonal = fft.norm == Norm::Ortho;
        rustfft_nd::Kind::Trigonometric(Trigonometric { wave, orthogonal })
    };
    use Wave::*;
    let kind = match fft.kind {
        Kind::Complex => rustfft_nd::Kind::Complex(direction),
        Kind::Real => rustfft_nd::Kind::Real(direction),
        Kind::Cosine(of_type) => trigonometric(of_type, [Dct1, Dct2, Dct3, Dct4]),
        Kind::Sine(of_type) => trigonometric(of_type, [Dst1, Dst2, Dst3, Dst4]),
    };
    Job { kind, shape: &fft.shape, axes: &fft.axes, scale: fft.scale(), aim: Aim::Accuracy }
}

impl<T: Real> Unary<T> for Arrays<T> {
    fn run(&self, UnaryRun { input, output, batch, stop, .. }: UnaryRun<T>) -> Result<()> {
        let input = input.map(|input| &cast_slice(input)[..self.input.len_of(batch)]);
        let output = &mut output[..self.output.len_of(batch)];
        if self.input.is_dense() && self.output.is_dense() {
            return Ok(self.transform.run(input, output, stop)?);
        }
        let items = PIECE_LEN.div_ceil(self.input.dense_len().max(self.output.dense_len()));
        output.par_chunks_mut(items * self.output.pitch()).enumerate().try_for_each(
            |(piece, output)| {
                let count = output.len().div_ceil(self.output.pitch());
                let input = input.map(|input| &input[piece * items * self.input.pitch()..]);
                let dense = self.input.gather(input.unwrap_or(output), count)?;
                if self.output.is_dense() {
                    return Ok(self.transform.run(Some(&dense), output, stop)?);
                }
                let mut result = host_memory::zeros(count * self.output.dense_len())?;
                self.transform.run(Some(&dense), &mut result, stop)?;
                self.output.scatter(&result, output);
                Ok(())
            },
        )
    }
}
