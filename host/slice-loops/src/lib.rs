//! The inner loops of the CPU back end: strided copies in any format, and long sums.
//!
//! This is a crate of its own so that they are always vectorised, and compiled once without debug checks.

#![allow(
    clippy::needless_range_loop,
    reason = "with no link-time optimisation, `zip` stays a call"
)]

mod formats;
mod products;
mod run;
mod sums;

pub use formats::Numbers;
pub use products::Factors;
pub use run::Run;
pub use sums::Sums;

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
            fn add_products(sums: Sums, taps: Factors<Self>, samples: Factors<Self>, hop: usize) {
                products::add_products(sums, taps, samples, hop);
            }
        }
    )*};
}
loops!(f32, f64);
