//! The candidate of a transform, alone or with stages of the user's own.
//!
//! The first kernel reads the input, and the rest work in the output. Only an inverse real transform of
//! several axes cannot, since its output is smaller than its spectrum. It keeps that in scratch.

use super::candidate::Candidate;
use super::touch::Touch;
use super::trip::Trip;
use crate::planner::kernel::{Ends, Kernel, StridedView};
use crate::planner::solvers::axes::subproblems;
use crate::planner::solvers::context::Context;
use crate::planner::solvers::row_column;
use crate::planner::solvers::subproblem::Subproblem;
use crate::recipe::Recipe;
use crate::{Direction, Fft, Kind, Layout, Pipeline, Real, Result};
use gpu_std::stage::{Buffer, Call};

pub fn plain<T: Real>(fft: &Fft, context: Context) -> Result<Candidate> {
    let layouts = fft.layouts()?;
    Ok(Candidate::of::<T>(
        Recipe::between(&layouts),
        one_way::<T>(fft, &layouts, context, |_| ()),
        context,
    ))
}

pub fn with_stages<T: Real>(pipeline: &Pipeline, context: Context) -> Result<Candidate> {
    let Pipeline { fft, before, between, after, tables } = pipeline;
    let layouts @ [input, output] = &pipeline.layouts()?;
    let stages = |stages: &[Call], layout: &Layout| {
        (!stages.is_empty()).then(|| Touch::Stages(stages.to_vec(), StridedView::numbers(layout)))
    };
    let first = |subproblems: &mut [Subproblem]| {
        drop(subproblems[0].prologue.splice(..0, stages(before, input)))
    };
    let last = |subproblems: &mut [Subproblem], touch| {
        subproblems[subproblems.len() - 1].epilogue.extend(touch)
    };

    let kernels = match between {
        None => one_way::<T>(fft, layouts, context, |subproblems| {
            first(subproblems);
            last(subproblems, stages(after, output));
        }),
        Some(between) => {
            let forward = fft.layouts()?;
            let mut trip = Trip::of(fft, &forward, output);
            first(&mut trip.forward);
            last(&mut trip.forward, stages(between, &forward[1]));
            last(&mut trip.back, stages(after, output));
            trip.kernels::<T>(context)
        }
    };
    Ok(Candidate::of::<T>(
        Recipe { tables: tables.clone(), ..Recipe::between(layouts) },
        kernels,
        context,
    ))
}

fn one_way<T>(
    fft: &Fft,
    layouts: &[Layout; 2],
    context: Context,
    change: impl Fn(&mut [Subproblem]),
) -> Vec<Kernel> {
    let (input, output) = (
        StridedView::of(Buffer::Input(0), &layouts[0]),
        StridedView::of(Buffer::Output(0), &layouts[1]),
    );
    let to_reals = fft.kind == Kind::Real && fft.direction == Direction::Inverse;
    let mut subproblems = subproblems(fft, &layouts[0], if to_reals { &input } else { &output });
    change(&mut subproblems);
    match &subproblems[..] {
        // Rows of n/2 + 1 values straddle sectors, so it may pay to store the first axis as rows.
        [first, .., last] if to_reals => {
            let through = |fastest| {
                let spectrum =
                    StridedView::dense(Buffer::Scratch(0), &last.counts, &input, fastest);
                let context = Context { reserved: spectrum.pitch, ..context };
                row_column::solve::<T>(context, &subproblems, Ends::new(&input, &output), &spectrum)
            };
            context.choose::<T>(vec![through(None), through(Some(first.axis))])
        }
        _ => row_column::solve::<T>(context, &subproblems, Ends::new(&input, &output), &output),
    }
}
