//! The sums of a filter that slides over some samples. Its products are taken in `f64`, and never stored.

use crate::sums::{LANES, Sums, join};
use gpu_std::Real;
use multiversion::multiversion;

/// The taps whose products are summed plainly, before their sum joins the others'.
const RUN: usize = 512;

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
    let parts = A.max(B);
    for output in 0..sums.len() / parts {
        for (number, taps) in taps.chunks(RUN * A).enumerate() {
            let samples = &samples[(output * hop + number * RUN) * B..];
            let [even, odd] = dot::<T, A, B, 0>(taps, samples);
            let total = match (A, B) {
                (1, 1) => [even + odd, 0.0],
                (2, 2) => [even - odd, dot::<T, A, B, 1>(taps, samples).iter().sum()],
                _ => [even, odd],
            };
            for part in 0..parts {
                let at = output * parts + part;
                join::<T>(&mut sums[at], &mut lost[at], total[part], -0.0);
            }
        }
    }
}

/// Multiplies number by number, and sums the even and the odd products. A real factor meets both parts of a
/// complex one, and with a `SWAP` of 1 a sample's parts change places.
#[inline(always)]
fn dot<T: Real, const A: usize, const B: usize, const SWAP: usize>(
    taps: &[T],
    samples: &[T],
) -> [f64; 2] {
    let (parts, mut lanes) = (A.max(B), [0.0; LANES]);
    let (per_row, count) = (LANES / parts, taps.len() / A);
    let samples = &samples[..count * B];
    let product = |taps: &[T], samples: &[T], lane: usize| {
        taps[lane * A / parts].widen() * samples[(lane * B / parts) ^ SWAP].widen()
    };
    for row in 0..count / per_row {
        let (taps, samples) = (
            &taps[row * per_row * A..][..per_row * A],
            &samples[row * per_row * B..][..per_row * B],
        );
        for lane in 0..LANES {
            lanes[lane] += product(taps, samples, lane);
        }
    }
    for half in [LANES / 2, LANES / 4, LANES / 8] {
        for lane in 0..half {
            lanes[lane] += lanes[half + lane];
        }
    }
    let (mut even, mut odd) = (lanes[0], lanes[1]);
    for k in count / per_row * per_row..count {
        let (tap, sample) = (&taps[k * A..][..A], &samples[k * B..][..B]);
        even += product(tap, sample, 0);
        odd += if parts == 2 { product(tap, sample, 1) } else { 0.0 };
    }
    [even, odd]
}
