//! Turns a problem into a recipe.
//!
//! This is a pure function of the problem and the card's [`Limits`], so it runs without a GPU, for
//! any card. It never sees the batch, so an item's result does not depend on the batch either.
//!
//! A problem takes a [`Route`] of [`Sweep`]s, each one trip through device memory. Each sweep gets
//! the [`Schedule`] that the cost model likes best, and that becomes a launch.

// What each line goes through.
mod bluestein;
mod cosine;
mod leg;
mod line;
mod piece;
mod touch;

// Trips through device memory.
mod access;
mod array;
mod cluster;
mod factors;
mod hop;
mod long;
mod port;
mod relay;
mod route;
mod sweep;
mod trip;
mod ways;

// The route of each problem.
mod channels;
mod convolution;
mod overlap_save;
pub(crate) mod phase;
mod spectra;
mod stretch;
mod transform;

// How a block carries out a trip.
mod cost;
mod exchange;
mod footprint;
mod limits;
mod pass;
mod radices;
mod schedule;
mod search;

// Writing launches.
mod block;
pub(crate) mod direct;
mod gather;
mod permutation;
mod prefetch;
mod round;
mod textbook;
mod transfer;

pub use limits::Limits;
pub use radices::has_radices;
pub use route::Route;
pub use schedule::Schedule;
pub use search::ranked;
pub use sweep::Sweep;

use crate::fork::in_parallel;
use crate::recipe::Recipe;
use crate::{Algorithm, BitReversal, Problem, Real, Result, Transpose};
use gpu_std::stage::Buffer::{Input, Output};
use rayon::prelude::*;

/// The recipe for a problem in precision `T`, on a card with these limits.
pub fn plan<T: Real>(problem: &Problem, limits: &Limits) -> Result<Recipe> {
    T::recipe(problem, limits)
}

pub(crate) fn cheapest_recipe<T: Real>(problem: &Problem, limits: &Limits) -> Result<Recipe> {
    if let Some(route) = Route::new::<T>(problem, limits, 0)? {
        let cheapest = |sweep| search::cheapest::<T>(sweep, limits);
        let schedules: Vec<_> = in_parallel(|| route.sweeps().par_iter().map(cheapest).collect());
        return Ok(route.recipe::<T>(&schedules, limits));
    }
    let mut recipe = Recipe::between(&problem.layouts()?);
    match *problem {
        Problem::Fft(ref fft) => textbook::add::<T>(&mut recipe, fft)?,
        Problem::Transpose(Transpose { rows, columns }) => {
            permutation::add_transpose::<T>(&mut recipe, rows, columns, Input, Output);
        }
        Problem::BitReversal(BitReversal { length }) => {
            permutation::add_bit_reversal::<T>(&mut recipe, length, Input, Output);
        }
        Problem::Extraction(ref extraction) => {
            gather::add_extraction::<T>(&mut recipe, extraction, limits)?;
        }
        Problem::OverlapAdd(ref problem) => gather::add_overlap_add::<T>(&mut recipe, problem)?,
        Problem::Convolution(ref problem) => return direct::recipe::<T>(problem),
        Problem::FilterSpectrum(ref problem) => return direct::filter_recipe::<T>(problem),
        _ => unreachable!("it has a route"),
    }
    Ok(recipe)
}

/// Whether [`plan`] would succeed, without the work of choosing a route and its schedules.
pub fn check<T: Real>(problem: &Problem, limits: &Limits) -> Result<()> {
    problem.layouts()?;
    match problem {
        Problem::Fft(fft) if fft.algorithm == Algorithm::Radix2 => textbook::check(fft),
        _ => limits.check(),
    }
}

/// The bytes of a complex value.
const fn element_bytes<T>() -> u32 {
    2 * size_of::<T>() as u32
}
