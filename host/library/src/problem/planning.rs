//! Hands a problem to the planner: as a program, unless it has kernels of its own.

use super::{Algorithm, BitReversal, Problem, Transpose};
use crate::planner::solvers::{permutation, textbook};
use crate::planner::{Candidate, Limits, programs};
use crate::recipe::Recipe;
use crate::{Error, Format, Real, Result};
use gpu_std::stage::Buffer::{Input, Output};

/// The recipe for a problem in precision `T`, on a card with these limits.
pub fn plan<T: Real>(problem: &Problem, limits: &Limits) -> Result<Recipe> {
    plan_in(T::FORMAT, problem, limits)
}

/// A candidate for a problem, unless its kernels are fixed ones.
///
/// With `choice` 0 it is the planner's own. With a higher one, each decision takes the candidate that is
/// so far down its list, or else its last.
pub fn candidate<T: Real>(
    problem: &Problem,
    limits: &Limits,
    choice: usize,
) -> Result<Option<Candidate>> {
    candidate_in(T::FORMAT, problem, limits, choice)
}

/// Whether [`plan`] would succeed, without the work of choosing a candidate and its schedules.
pub fn check<T: Real>(problem: &Problem, limits: &Limits) -> Result<()> {
    problem.layouts()?;
    match problem {
        Problem::Fft(fft) if fft.algorithm == Algorithm::Radix2 => {
            textbook::check(&fft.transform(), &fft.shape)
        }
        _ => Error::check_limits(limits),
    }
}

/// These are not generic, so that the planner is compiled once, here, and not for 20 s in each crate that uses it.
pub(crate) fn plan_in(precision: Format, problem: &Problem, limits: &Limits) -> Result<Recipe> {
    (if precision == Format::F32 { recipe::<f32> } else { recipe::<f64> })(problem, limits)
}

fn candidate_in(
    precision: Format,
    problem: &Problem,
    limits: &Limits,
    choice: usize,
) -> Result<Option<Candidate>> {
    let of_program = if precision == Format::F32 {
        programs::candidate::<f32>
    } else {
        programs::candidate::<f64>
    };
    let program = problem.program(precision, Some(limits))?;
    program.map(|program| of_program(&program, limits, choice)).transpose()
}

fn recipe<T: Real>(problem: &Problem, limits: &Limits) -> Result<Recipe> {
    Error::check_limits(limits)?;
    if let Some(program) = problem.program(T::FORMAT, Some(limits))? {
        return programs::cheapest::<T>(&program, limits);
    }
    let mut recipe = Recipe::between(&problem.layouts()?);
    match *problem {
        Problem::Fft(ref fft) => textbook::add::<T>(&mut recipe, &fft.transform(), &fft.shape)?,
        Problem::Transpose(Transpose { rows, columns }) => {
            permutation::add_transpose::<T>(&mut recipe, rows, columns, Input(0), Output(0));
        }
        Problem::BitReversal(BitReversal { length }) => {
            permutation::add_bit_reversal::<T>(&mut recipe, length, Input(0), Output(0));
        }
        _ => unreachable!("it has a program"),
    }
    Ok(recipe)
}
