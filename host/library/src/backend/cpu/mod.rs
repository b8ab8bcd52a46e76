//! The CPU back end: rustfft, realfft and rustdct on all cores. It shares no transform with the kernels.

mod arrays;
mod channels;
mod convolution;
#[allow(dead_code, reason = "for the interpreter of programs")]
mod formats;
mod gather;
mod permutation;
mod samples;
mod spectra;
mod strided;

use crate::item::Item;
use crate::planner::has_radices;
use crate::{Complex, Error, Problem, Real, Result};
use rustfft_nd::{Aim, FftDirection, Job, Kind, Stop, Transform};
use std::sync::Arc;

/// A problem, ready to run.
pub trait Program<T>: Send + Sync {
    /// An item's result does not depend on the other items, or on how many there are.
    fn run(&self, run: Run<T>) -> Result<()>;
}

/// The data of a run, which has been checked against the plan.
pub struct Run<'a, T> {
    /// The bytes of a slice of the input's samples. There are none in place.
    pub input: Option<&'a [u8]>,
    /// A complex value takes two places.
    pub output: &'a mut [T],
    pub batch: usize,
    /// The number of the first item in its stream.
    pub start: u64,
    /// The values that all items share.
    pub operand: &'a [Complex<T>],
    /// Each task checks it before it starts.
    pub stop: Stop<'a>,
}

pub fn plan<T: Real>(problem: &Problem) -> Result<(Item, Arc<dyn Program<T>>)> {
    let layouts = problem.layouts()?;
    let item = Item::new::<T>(layouts[0].extent, layouts[1].extent);
    let shape = layouts[0].shape.clone();
    let program = match problem {
        Problem::Fft(fft) => {
            arrays::plan(T::plan(&arrays::job(fft))?, layouts, arrays::shape_taken(fft)?)
        }
        Problem::Transpose(transpose) => {
            arrays::plan(permutation::transpose(*transpose), layouts, shape)
        }
        Problem::BitReversal(reversal) => {
            arrays::plan(permutation::bit_reversal(*reversal), layouts, shape)
        }
        Problem::Spectra(spectra) => spectra::plan(spectra)?,
        Problem::Channels(channels) => channels::plan(channels)?,
        Problem::Extraction(extraction) => gather::plan_extraction(extraction)?,
        Problem::OverlapAdd(overlap_add) => Arc::new(overlap_add.clone()),
        Problem::Convolution(convolution) => return convolution::plan(convolution),
        Problem::FilterSpectrum(convolution) => return convolution::plan_filter(convolution),
        Problem::Pipeline(_) => {
            return Err(Error::NotForStages { reason: "they run on a GPU or in the simulator" });
        }
    };
    Ok((item, program))
}

/// About what the program of a problem holds. rustfft does not tell, so this goes by its algorithms:
/// a root for each point of a length with small factors, and the padded tables of Bluestein's for others.
pub fn table_bytes<T: Real>(problem: &Problem) -> Result<usize> {
    const PADDED_TABLES: usize = 8;
    let lengths: Vec<usize> = match problem {
        Problem::Fft(fft) => fft.axes.iter().map(|&axis| fft.shape[axis]).collect(),
        _ => problem.layouts()?.into_iter().flat_map(|layout| layout.shape).collect(),
    };
    let values = |&length: &usize| match has_radices(length) {
        true => length,
        false => length * PADDED_TABLES,
    };
    Ok(lengths.iter().map(values).sum::<usize>() * size_of::<Complex<T>>() + problem.table_bytes())
}

/// A complex or a real transform. The inverse is divided by the number of points.
fn fourier<T: Real>(
    shape: &[usize],
    axes: &[usize],
    complex: bool,
    direction: FftDirection,
) -> Result<Box<dyn Transform<T>>> {
    let kind = if complex { Kind::Complex(direction) } else { Kind::Real(direction) };
    let points: f64 = axes.iter().map(|&axis| shape[axis] as f64).product();
    let scale = if direction == FftDirection::Inverse { 1.0 / points } else { 1.0 };
    Ok(T::plan(&Job { kind, shape, axes, scale, aim: Aim::Accuracy })?)
}
