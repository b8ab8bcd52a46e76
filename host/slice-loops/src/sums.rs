//! Sums in `f64` whose error does not grow with their length.

use gpu_kernels::reduce::{Partial, SUM};
use gpu_std::Real;
use multiversion::multiversion;

/// The sums that a long run is dealt to in turn, so that their additions overlap.
pub(crate) const LANES: usize = 16;

/// Some sums. Those of `f32` terms are precise enough to lose nothing.
pub struct Sums<'a> {
    /// Each as it was rounded.
    pub rounded: &'a mut [f64],
    /// What rounding took from each. It is NaN if the sum is not finite.
    pub lost: &'a mut [f64],
}

#[multiversion(targets("x86_64+avx2"))]
pub fn add_across<T: Real>(sums: &mut [f64], lost: &mut [f64], rows: &[T]) {
    for row in rows.chunks(sums.len()) {
        add_row(sums, lost, row);
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn add_along<T: Real>(sums: &mut [f64], lost: &mut [f64], parts: usize, runs: &[T]) {
    for (element, run) in runs.chunks(runs.len() / sums.len() * parts).enumerate() {
        let (rows, rest) = run.as_chunks::<LANES>();
        let (mut lanes, mut lanes_lost) = ([0.0; LANES], [0.0; LANES]);
        for row in rows {
            add_row(&mut lanes, &mut lanes_lost, row);
        }
        add_row(&mut lanes, &mut lanes_lost, rest);
        for half in [LANES / 2, LANES / 4, LANES / 8] {
            for lane in 0..half {
                let (other, other_lost) = (lanes[half + lane], lanes_lost[half + lane]);
                join::<T>(&mut lanes[lane], &mut lanes_lost[lane], other, other_lost);
            }
        }
        for lane in 0..2 {
            let at = element * parts + lane.min(parts - 1);
            join::<T>(&mut sums[at], &mut lost[at], lanes[lane], lanes_lost[lane]);
        }
    }
}

#[inline(always)]
fn add_row<T: Real>(sums: &mut [f64], lost: &mut [f64], row: &[T]) {
    let (sums, lost) = (&mut sums[..row.len()], &mut lost[..row.len()]);
    for k in 0..row.len() {
        join::<T>(&mut sums[k], &mut lost[k], row[k].widen(), -0.0);
    }
}

/// Adds another sum of terms of type `T`. Adding a loss of −0 costs nothing.
#[inline(always)]
pub(crate) fn join<T>(sum: &mut f64, lost: &mut f64, other: f64, other_lost: f64) {
    if size_of::<T>() < size_of::<f64>() {
        return *sum += other;
    }
    let partial =
        |sum: f64, lost: f64| Partial::<f64, SUM> { value: sum.into(), lost: lost.into() };
    let joined = partial(*sum, *lost).join(partial(other, other_lost));
    (*sum, *lost) = (joined.value.re, joined.lost.re);
}
