//! Batched N-dimensional Fourier, cosine and sine transforms over rustfft, on the cores of the current rayon pool.
//!
//! This is a crate of its own so that its generic code is compiled once, without debug checks.

#![allow(
    clippy::needless_range_loop,
    reason = "with no link-time optimisation, `zip` stays a call"
)]

mod axis;
mod line;
mod lines;
pub mod memory;
mod mirror;
mod plan;
mod scratch;
mod tasks;
pub mod threads;
mod transpose;

pub use axis::panels;
pub use lines::trigonometric::{Trigonometric, Wave};
pub use rustfft::FftDirection;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use std::sync::atomic::{AtomicBool, Ordering};

/// The result of planning or of a run.
pub type Result<T> = std::result::Result<T, Error>;

/// Why planning or a run did not finish.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// There is too little memory for so many elements.
    #[error("cannot allocate {0} elements for rustfft; free some memory, or use a smaller size")]
    NoRoom(usize),
    /// The run's [`Stop`] was set.
    #[error("the run was stopped")]
    Stopped,
}

/// A flag by which another thread ends a run. A line that has been started is finished first.
#[derive(Clone, Copy, Debug)]
pub struct Stop<'a>(pub Option<&'a AtomicBool>);

impl Stop<'_> {
    /// For a run that goes on to its end.
    pub const NEVER: Self = Self(None);

    /// It is an error once the flag is set.
    #[inline]
    pub fn check(self) -> Result<()> {
        let is_set = self.0.is_some_and(|flag| flag.load(Ordering::Relaxed));
        if is_set { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// A transform along some axes of an array in C order.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// What is done along each axis.
    pub kind: Kind,
    /// For a real transform, the shape of the real array.
    pub shape: &'a [usize],
    /// Distinct axes of the shape.
    pub axes: &'a [usize],
    /// What the result is multiplied by.
    pub scale: f64,
}

/// The families of transforms. None is scaled.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Complex to complex.
    Complex(FftDirection),
    /// The same of real values, which takes half the work. There must be an axis. It does not run in place.
    ComplexOfReals(FftDirection),
    /// Real values to half of their spectrum, or back. The last of the axes is halved, and there
    /// must be one. It does not run in place.
    Real(FftDirection),
    /// A cosine or sine transform.
    Trigonometric(Trigonometric),
}

/// A planned job.
pub trait Transform<T>: Send + Sync {
    /// Transforms each array of a batch, in place if there is no `input`. A complex value takes two
    /// places in a slice.
    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()>;
}

/// `f32` or `f64`.
pub trait Precision: Sized {
    /// Plans a job in this precision.
    fn plan(job: &Job) -> Result<Box<dyn Transform<Self>>>;

    /// Multiplies each value by its factor, as between the two transforms of a convolution.
    fn multiply(values: &mut [Complex<Self>], factors: &[Complex<Self>]);

    /// Fills lines of `height` elements, which are `complex` or real, with the first columns of a matrix whose
    /// rows are `pitch` elements apart. It works on this thread.
    fn transpose(source: &[Self], pitch: usize, height: usize, complex: bool, lines: &mut [Self]);
}

macro_rules! precision {
    ($($type:ty),*) => {$(
        impl Precision for $type {
            // Inlining would compile rustfft again in the caller's crate.
            #[inline(never)]
            fn plan(job: &Job) -> Result<Box<dyn Transform<Self>>> {
                plan::new(job)
            }

            #[inline(never)]
            fn multiply(values: &mut [Complex<Self>], factors: &[Complex<Self>]) {
                values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
            }

            #[inline(never)]
            fn transpose(source: &[Self], pitch: usize, height: usize, complex: bool, lines: &mut [Self]) {
                match complex {
                    true => transpose::gather::<Complex<Self>>(cast_slice(source), pitch, height, cast_slice_mut(lines)),
                    false => transpose::gather(source, pitch, height, lines),
                }
            }
        }

        impl Number for $type {
            fn nearest(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn fused(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }
        }
    )*};
}
precision!(f32, f64);

/// All that the transforms ask of a precision.
trait Number: rustfft::FftNum + bytemuck::Pod {
    fn nearest(value: f64) -> Self;

    /// A product and a sum, with one rounding.
    fn fused(self, factor: Self, term: Self) -> Self;
}
