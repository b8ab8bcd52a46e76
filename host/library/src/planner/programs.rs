//! Takes a program down the layers: to tasks, to kernels, to schedules, and to a recipe.

use super::limits::Limits;
use super::lower::lower;
use super::schedule::block_schedule::Schedule;
use super::schedule::search;
use super::solvers::candidate::Candidate;
use super::solvers::context::{Context, outlines};
use super::solvers::forms::interleave;
use super::task::{Lowered, join_maps_to_chains};
use crate::fork::in_parallel;
use crate::recipe::Recipe;
use crate::{Error, Program, Real, Result};
use rayon::prelude::*;

/// The planner's own recipe.
pub fn cheapest<T: Real>(program: &Program, limits: &Limits) -> Result<Recipe> {
    let (candidate, schedules) = scheduled::<T>(program, limits)?;
    Ok(candidate.recipe::<T>(&schedules, limits))
}

fn scheduled<T: Real>(program: &Program, limits: &Limits) -> Result<(Candidate, Vec<Schedule>)> {
    let model = program.model().map(|model| scheduled::<T>(model, limits)).transpose()?;
    let with_shared = |(it, like): (Candidate, _)| {
        let (kernels, schedules): (Vec<_>, Vec<_>) = it.shared.iter().cloned().unzip();
        ([outlines(it.kernels()), outlines(&kernels)].concat(), [like, schedules].concat())
    };
    let (model, like) = model.map(with_shared).unzip();
    let (model, like) = (model.as_deref(), like.unwrap_or_default());
    let context = Context { limits, choice: 0, scratch: 0, model };
    let candidate = solved::<T>(program, context)?;
    let cheapest = |(number, kernel)| match like.get(number) {
        Some(other) => search::cheapest_like::<T>(kernel, other, limits),
        None => search::cheapest::<T>(kernel, limits),
    };
    let mut schedules: Vec<_> =
        in_parallel(|| candidate.kernels().par_iter().enumerate().map(cheapest).collect());
    for run in candidate.runs() {
        let kernels = &candidate.kernels()[run.clone()];
        if run.start >= like.len() || !context.model_has(&outlines(kernels)) {
            interleave::choose_radices::<T>(kernels, &mut schedules[run.clone()], limits);
        }
    }
    Ok((candidate, schedules))
}

/// The candidate in which each decision goes so far down its list.
pub fn candidate<T: Real>(program: &Program, limits: &Limits, choice: usize) -> Result<Candidate> {
    solved::<T>(program, Context { limits, choice, scratch: 0, model: None })
}

fn solved<T: Real>(program: &Program, context: Context) -> Result<Candidate> {
    Ok(Candidate::new::<T>(program, &lowered::<T>(program, context)?, context))
}

/// The predicted time of a program's transforms, in no unit, for a builder that can write several.
pub fn estimate<T: Real>(program: &Program, limits: &Limits) -> Result<f64> {
    let context = Context { limits, choice: 0, scratch: 0, model: None };
    Ok(Candidate::estimate::<T>(&lowered::<T>(program, context)?, context))
}

fn lowered<T: Real>(program: &Program, context: Context) -> Result<Lowered> {
    Error::check_limits(context.limits)?;
    let mut lowered = lower::<T>(program, false)?;
    join_maps_to_chains(&mut lowered.tasks);
    Ok(lowered)
}
