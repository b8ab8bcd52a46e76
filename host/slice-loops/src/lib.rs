//! The inner loops on the host: strided copies in any format, copies past the caches, long sums and extremes.
//!
//! This is a crate of its own so that they are always vectorised, and compiled once without debug checks.

#![allow(
    clippy::needless_range_loop,
    reason = "with no link-time optimisation, `zip` stays a call"
)]

mod extremes;
mod formats;
mod products;
mod run;
mod streams;
mod sums;

pub use extremes::Extremes;
pub use formats::Numbers;
pub use products::Factors;
pub use run::Run;
pub use streams::Streams;
pub use sums::Sums;

use gpu_kernels::reduce::{GREATEST, LEAST};

/// The loops in `f32` or in `f64`. A complex value takes two places in a slice.
pub trait Loops: Sized {
    /// Converts the elements at a run's places in an array to the values with its numbers.
    fn gather(numbers: Numbers, array: &[u8], run: Run, values: &mut [Self]);

    /// The reverse. It ignores the encoding's zero.
    fn scatter(numbers: Numbers, array: &mut [u8], run: Run, values: &[Self]);

    /// Adds rows that have a term for each sum.
    fn add_across(sums: Sums, rows: &[Self]);

    /// Adds a run of equal length for each element, which has so many `parts` and a sum for each.
    fn add_along(sums: Sums, parts: usize, runs: &[Self]);

    /// Takes rows that have an element for each extreme. The first row is at this place.
    fn compare_across(extremes: Extremes, rows: &[Self], first: usize);

    /// Takes a run of equal length for each extreme. Each starts at this place.
    fn compare_along(extremes: Extremes, runs: &[Self], first: usize);

    /// Adds `Σ taps[j]·samples[k·hop + j]` to each element k, which is complex if either factor is.
    fn add_products(sums: Sums, taps: Factors<Self>, samples: Factors<Self>, hop: usize);
}

macro_rules! loops {
    ($($type:ty),*) => {$(
        // Inlining would compile them again in the caller's crate.
        impl Loops for $type {
            #[inline(never)]
            fn gather(numbers: Numbers, array: &[u8], run: Run, values: &mut [Self]) {
                formats::gather(numbers, array, run, values);
            }

            #[inline(never)]
            fn scatter(numbers: Numbers, array: &mut [u8], run: Run, values: &[Self]) {
                formats::scatter(numbers, array, run, values);
            }

            #[inline(never)]
            fn add_across(sums: Sums, rows: &[Self]) {
                sums::add_across(sums.rounded, sums.lost, rows);
            }

            #[inline(never)]
            fn add_along(sums: Sums, parts: usize, runs: &[Self]) {
                sums::add_along(sums.rounded, sums.lost, parts, runs);
            }

            #[inline(never)]
            fn compare_across(Extremes { greatest, values, places }: Extremes, rows: &[Self], first: usize) {
                let across = if greatest { extremes::across::<_, GREATEST> } else { extremes::across::<_, LEAST> };
                across(values, places, rows, first);
            }

            #[inline(never)]
            fn compare_along(Extremes { greatest, values, places }: Extremes, runs: &[Self], first: usize) {
                let along = if greatest { extremes::along::<_, GREATEST> } else { extremes::along::<_, LEAST> };
                along(values, places, runs, first);
            }

            #[inline(never)]
            fn add_products(sums: Sums, taps: Factors<Self>, samples: Factors<Self>, hop: usize) {
                products::add_products(sums, taps, samples, hop);
            }
        }
    )*};
}
loops!(f32, f64);
