//! Turns a problem into a recipe.
//!
//! This is a pure function of the problem and the card's [`Limits`], so it runs without a GPU, for
//! any card. It never sees the batch, so an item's result does not depend on the batch either.
//!
//! A problem has [`Candidate`]s, which are lists of [`Kernel`]s: passes through device memory. Each
//! kernel of the cheapest gets the [`Schedule`] that the cost model likes best, and becomes a
//! launch.

mod emit;
mod kernel;
#[allow(dead_code, unused_imports)]
pub(crate) mod lower;
mod schedule;
pub(crate) mod solvers;
#[allow(dead_code, unused_imports)]
pub(crate) mod task;

pub use kernel::Kernel;
pub use limits::Limits;
pub use lower::candidate::Candidate;
pub use schedule::block_schedule::Schedule;
pub use schedule::radices::has_radices;
pub use schedule::search::ranked;

use crate::fork::in_parallel;
use crate::recipe::{Recipe, limits};
use crate::{Algorithm, BitReversal, Error, Format, Problem, Real, Result, Transpose};
use gpu_std::stage::Buffer::{Input, Output};
use lower::gather;
use rayon::prelude::*;
use schedule::search;
use solvers::{direct, permutation, textbook};

/// The recipe for a problem in precision `T`, on a card with these limits.
pub fn plan<T: Real>(problem: &Problem, limits: &Limits) -> Result<Recipe> {
    plan_in(T::FORMAT, problem, limits)
}

/// It is not generic, so that the planner is compiled once, here, and not for 20 s in each crate that uses it.
pub(crate) fn plan_in(precision: Format, problem: &Problem, limits: &Limits) -> Result<Recipe> {
    match precision {
        Format::F32 => cheapest_recipe::<f32>(problem, limits),
        _ => cheapest_recipe::<f64>(problem, limits),
    }
}

fn cheapest_recipe<T: Real>(problem: &Problem, limits: &Limits) -> Result<Recipe> {
    if let Some(candidate) = Candidate::new::<T>(problem, limits, 0)? {
        let cheapest = |kernel| search::cheapest::<T>(kernel, limits);
        let schedules: Vec<_> =
            in_parallel(|| candidate.kernels().par_iter().map(cheapest).collect());
        return Ok(candidate.recipe::<T>(&schedules, limits));
    }
    let mut recipe = Recipe::between(&problem.layouts()?);
    match *problem {
        Problem::Fft(ref fft) => textbook::add::<T>(&mut recipe, fft)?,
        Problem::Transpose(Transpose { rows, columns }) => {
            permutation::add_transpose::<T>(&mut recipe, rows, columns, Input(0), Output(0));
        }
        Problem::BitReversal(BitReversal { length }) => {
            permutation::add_bit_reversal::<T>(&mut recipe, length, Input(0), Output(0));
        }
        Problem::Extraction(ref extraction) => {
            gather::add_extraction::<T>(&mut recipe, extraction, limits)?;
        }
        Problem::OverlapAdd(ref problem) => gather::add_overlap_add::<T>(&mut recipe, problem)?,
        Problem::Convolution(ref problem) => return direct::recipe::<T>(problem),
        Problem::FilterSpectrum(ref problem) => return direct::filter_recipe::<T>(problem),
        _ => unreachable!("it has a candidate"),
    }
    Ok(recipe)
}

/// Whether [`plan`] would succeed, without the work of choosing a candidate and its schedules.
pub fn check<T: Real>(problem: &Problem, limits: &Limits) -> Result<()> {
    problem.layouts()?;
    match problem {
        Problem::Fft(fft) if fft.algorithm == Algorithm::Radix2 => textbook::check(fft),
        _ => Error::check_limits(limits),
    }
}
