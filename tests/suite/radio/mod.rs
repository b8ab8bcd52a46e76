//! The radio operations, against direct sums in `f64`.

mod channelizer;
mod channels;
mod extractor;
mod grid;
mod inverse;
mod refusals;
mod scipy;
mod short_time;
mod signal;
mod sources;
mod spectra;
mod sums;
mod waterfall;
mod welch;

use crate::support::{Precision, error_limit};
use bytemuck::cast_slice;
use ptxfft::{Complex, Element, Real};
use rayon::prelude::*;
use std::fmt::Debug;
use std::ops::Range;

/// What is wrong with a result, if anything is.
type Verdict = Result<(), String>;

/// The shared memory, in KiB, under which problems drawn from a seed are planned.
const CAPS: [u32; 4] = [1, 2, 4, 16];

/// The limits hold for errors that are pooled over this many outputs.
const POOL: usize = 1000;

/// A stream of so many samples has chunks of many items.
const LONG: usize = 40_000;

fn precision(seed: u64) -> Precision {
    if fastrand::Rng::with_seed(!seed).bool() { Precision::F32 } else { Precision::F64 }
}

/// Judges every case, and then fails with all that were wrong.
fn judge_all<C: Debug + Sync>(cases: &[C], judge: impl Fn(&C) -> Verdict + Sync) {
    let failure = |case| judge(case).err().map(|fault| format!("{case:?}: {fault}"));
    let failures: Vec<String> = cases.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {}:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

/// Cuts a stream into chunks: some empty, some of one sample, some about as long as an item, and half
/// of the whole.
fn chunks(len: usize, item: usize, seed: u64) -> Vec<Range<usize>> {
    let (mut random, mut start) = (fastrand::Rng::with_seed(seed), 0);
    let mut sizes = vec![0, 1, 1, 2, item - 1, item, item + 1, len / 2];
    sizes.extend((0..8).map(|_| random.usize(..=item.min(len / 16))));
    random.shuffle(&mut sizes);
    let cut = |size: usize| {
        let chunk = start..len.min(start + size);
        start = chunk.end;
        chunk
    };
    sizes.into_iter().chain([len]).map(cut).collect()
}

fn widen<T: Real>(parts: &[T], complex: bool) -> Vec<Complex<f64>> {
    let value =
        |parts: &[T]| Complex::new(parts[0].widen(), parts.get(1).map_or(0.0, |im| im.widen()));
    parts.chunks(1 + usize::from(complex)).map(value).collect()
}

fn values<O: Element>(elements: &[O]) -> Vec<Complex<f64>> {
    widen::<O::Real>(cast_slice(elements), O::COMPLEX)
}

/// Whether ‖result − expected‖₂ / ‖expected‖₂ is within the limit for precision `T`.
fn compare<T>(result: &[Complex<f64>], expected: &[Complex<f64>]) -> Verdict {
    if result.len() != expected.len() {
        return Err(format!("there are {} values, not {}", result.len(), expected.len()));
    }
    let off = |at: usize| (result[at] - expected[at]).norm_sqr();
    let error = (0..result.len()).map(off).sum::<f64>().sqrt();
    let norm = expected.iter().map(Complex::norm_sqr).sum::<f64>().sqrt();
    let limit = error_limit::<T>(false);
    if error <= limit * norm {
        return Ok(());
    }
    let worst = (0..result.len()).max_by(|&a, &b| off(a).abs().total_cmp(&off(b).abs())).unwrap();
    Err(format!(
        "the error is {:.2e}, and the limit {limit:.0e}; value {worst} of {} is {}, not {}",
        error / norm,
        result.len(),
        result[worst],
        expected[worst]
    ))
}
