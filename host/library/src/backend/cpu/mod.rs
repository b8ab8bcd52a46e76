//! The CPU back end: rustfft, realfft and rustdct on all cores. It shares no transform with the kernels.

mod arrays;
mod channels;
mod convolution;
#[allow(dead_code, reason = "for the interpreter of programs")]
mod formats;
mod gather;
mod permutation;
mod routine;
mod samples;
mod spectra;
mod strided;
mod unary;

pub use routine::Routine;

use super::signature::Signature;
use crate::planner::has_radices;
use crate::{Error, Format, Problem, Real, Result};
use rustfft_nd::{Aim, FftDirection, Job, Kind, Transform};
use std::sync::Arc;
use unary::{Item, Unary, UnaryRun};

/// It is not generic, so that this back end is compiled once, here, and not in each crate that uses it.
pub fn plan(problem: &Problem, precision: Format) -> Result<(Signature, Arc<dyn Routine>)> {
    match precision {
        Format::F32 => plan_in::<f32>(problem).map(unary::routine),
        _ => plan_in::<f64>(problem).map(unary::routine),
    }
}

fn plan_in<T: Real>(problem: &Problem) -> Result<(Item, Arc<dyn Unary<T>>)> {
    let layouts = problem.layouts()?;
    let item = Item::new(layouts[0].extent, layouts[1].extent);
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
        Problem::Pipeline(_) | Problem::Program(_) => {
            return Err(Error::NotForStages { reason: "they run on a GPU or in the simulator" });
        }
    };
    Ok((item, program))
}

/// About what the program of a problem holds. rustfft does not tell, so this goes by its algorithms:
/// a root for each point of a length with small factors, and the padded tables of Bluestein's for others.
pub fn table_bytes(problem: &Problem, precision: Format) -> Result<usize> {
    const PADDED_TABLES: usize = 8;
    let lengths: Vec<usize> = match problem {
        Problem::Fft(fft) => fft.axes.iter().map(|&axis| fft.shape[axis]).collect(),
        _ => problem.layouts()?.into_iter().flat_map(|layout| layout.shape).collect(),
    };
    let values = |&length: &usize| match has_radices(length) {
        true => length,
        false => length * PADDED_TABLES,
    };
    Ok(lengths.iter().map(values).sum::<usize>() * 2 * precision.bytes() + problem.table_bytes())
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
