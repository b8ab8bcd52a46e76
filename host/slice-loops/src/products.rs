//! The sums of a filter that slides over some samples. Its products are taken in `f64`, and never stored.

use crate::sums::{Sums, join};
use gpu_std::Real;
use multiversion::multiversion;

/// The products of each kind that are summed side by side, and how many are summed plainly before
/// their sum joins the others'.
const LANES: usize = 4;
const RUN: usize = 64 * LANES;

/// Real or complex values.
#[derive(Clone, Copy)]
pub struct Factors<'a, T> {
    /// A complex value takes two places.
    pub values: &'a [T],
    /// Whether they are.
    pub complex: bool,
}

pub fn add_products<T: Real>(sums: Sums, taps: Factors<T>, samples: Factors<T>, hop: usize) {
    let slide = match (taps.complex, samples.complex) {
        (false, false) => slide::<T, 1, 1>,
        (false, true) => slide::<T, 1, 2>,
        (true, false) => slide::<T, 2, 1>,
        (true, true) => slide::<T, 2, 2>,
    };
    slide(sums.rounded, sums.lost, taps.values, samples.values, hop);
}

/// A tap has `A` parts, and a sample `B`.
#[multiversion(targets("x86_64+avx2"))]
fn slide<T: Real, const A: usize, const B: usize>(
    sums: &mut [f64],
    lost: &mut [f64],
    taps: &[T],
    samples: &[T],
    hop: usize,
) {
    let (taps, samples, parts) = (taps.as_chunks::<A>().0, samples.as_chunks::<B>().0, A.max(B));
    for output in 0..sums.len() / parts {
        for (number, taps) in taps.chunks(RUN).enumerate() {
            let total = dot(taps, &samples[output * hop + number * RUN..][..taps.len()]);
            for part in 0..parts {
                let at = output * parts + part;
                join::<T>(&mut sums[at], &mut lost[at], total[part], -0.0);
            }
        }
    }
}

/// The real and the imaginary part of the sum of the products.
#[inline(always)]
fn dot<T: Real, const A: usize, const B: usize>(taps: &[[T; A]], samples: &[[T; B]]) -> [f64; 2] {
    let mut lanes = [[[0.0; LANES]; B]; A];
    let mut add = |lane: usize, tap: [T; A], sample: [T; B]| {
        for a in 0..A {
            for b in 0..B {
                lanes[a][b][lane] += tap[a].widen() * sample[b].widen();
            }
        }
    };
    let ((taps, last_taps), (samples, last_samples)) =
        (taps.as_chunks::<LANES>(), samples.as_chunks::<LANES>());
    for row in 0..taps.len() {
        for lane in 0..LANES {
            add(lane, taps[row][lane], samples[row][lane]);
        }
    }
    for k in 0..last_taps.len() {
        add(0, last_taps[k], last_samples[k]);
    }
    let mut total = [0.0; 2];
    for a in 0..A {
        for b in 0..B {
            let sum: f64 = lanes[a][b].iter().sum();
            // Two imaginary parts make a real one, times i² = −1.
            total[(a + b) % 2] += if a + b == 2 { -sum } else { sum };
        }
    }
    total
}
