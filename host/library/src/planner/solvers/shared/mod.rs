//! Reduces a plain transform whose length has a prime factor above 31 to kernels that many lengths share.
//!
//! Most lengths are of this kind, and the driver takes over 100 ms to compile kernels for one. Bluestein's
//! algorithm pads them all to a few lengths, on which alone these kernels depend. The rest of a length is
//! in the arguments of their launches, and in their tables.
//!
//! The choice among these solvers follows from the problem alone, so results do not depend on what is compiled
//! already.

mod bluestein;
mod four_step;
mod line;
mod long_bluestein;
mod padded;

use super::context::{Context, outlines};
use super::forms::{interleave, small_batch};
use super::transform::{chain, rader, real, row_column};
use crate::fork::in_parallel;
use crate::planner::emit;
use crate::planner::kernel::{Kernel, SharedKernel};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::schedule::search;
use crate::planner::task::Chain;
use crate::recipe::{Launch, Recipe, SmallBatch};
use crate::{Extent, Real};
use gpu_std::stage::Buffer;
use line::Line;
use rayon::prelude::*;
use std::cell::LazyCell;

/// cuFFT has butterflies up to this prime. On an H100 they take 4 to 10 copies for a long line, and often
/// beat Bluestein's algorithm on the whole line, which takes 5 to 8.
const LARGEST_QUICK_PRIME: u32 = 127;
/// A prime has to wait for a kernel of its own, so Rader's algorithm must be expected to take less than this share
/// of the time. A smaller gain is within the error of the cost model.
const CLEAR_GAIN: f64 = 0.9;
/// Those of a thread, in a pass of the four-step algorithm. With twice as many, one took `ptxas` three times as long.
const MOST_VALUES: u32 = 32;

/// The shared kernels of a chain, if it is such a transform.
pub fn kernels<T: Real>(context: Context, chain: &Chain) -> Option<Vec<SharedKernel>> {
    let (subproblem, lines) = chain::lone_subproblem::<T>(context, chain)?;
    let line = Line::of(&subproblem, lines.clone())?;
    let by_rader = rader::kernels::<T>(&subproblem, &lines, context);
    if let Some(kernel) = bluestein::kernel(&line, context.capacity::<T>()) {
        let like = [kernel.representative()];
        let count = lines.source.lines_per_item() as f64;
        let shared = LazyCell::new(|| count * context.time::<T>(&like));
        let is_clear_gain = |own| context.time::<T>(&[own]) < CLEAR_GAIN * *shared;
        let is_chosen = match context.model {
            Some(_) => context.model_has(&outlines(&like)),
            None => !by_rader.into_iter().any(is_clear_gain),
        };
        return is_chosen.then(|| vec![kernel]);
    }
    // Rader's algorithm or a finer padding may just fit a block, and save two trips through memory. A long kernel
    // takes long to compile, so only the few primes that need no padding get one.
    let (halved, capacity) = (real::halved(&subproblem), context.capacity::<T>());
    let is_unpadded =
        |own: &Kernel| own.programs().all(|(it, _)| it.rader().is_some_and(|it| !it.is_padded()));
    let fits = !by_rader.is_empty() || row_column::programs(&halved, capacity).next().is_some();
    if fits && line.n <= bluestein::LONGEST || by_rader.iter().any(is_unpadded) {
        return None;
    }
    let whole = long_bluestein::Padding::of::<T>(&line, context);
    match four_step::Split::cheapest(&line, context) {
        Some(split) if whole.is_none_or(|whole| split.cost < whole.cost(&line)) => {
            Some(split.kernels(&line, context.scratch))
        }
        _ if is_quick(line.n) => None,
        _ => whole.map(|whole| whole.kernels(&line, context.scratch)),
    }
}

/// Adds their launches, and the scratch arrays that they write. It returns a kernel like each, and its schedule.
pub fn add<T: Real>(
    recipe: &mut Recipe,
    kernels: &[SharedKernel],
    limits: &Limits,
) -> Vec<(Kernel, Schedule)> {
    let scheduled = |kernel: &SharedKernel| {
        let representative = kernel.representative();
        let like =
            Schedule { radices: Vec::from_iter(kernel.radices.clone()), ..Schedule::default() };
        let mut schedule = search::cheapest_like::<T>(&representative, &like, limits);
        if kernel.radices.is_some() {
            schedule.threads = schedule.threads.max(schedule.units * kernel.length / MOST_VALUES);
        }
        (schedule, representative)
    };
    let schedules: Vec<_> = in_parallel(|| kernels.par_iter().map(scheduled).collect());
    for (kernel, (schedule, representative)) in kernels.iter().zip(&schedules) {
        let target = &kernel.sides.target.lines;
        if target.buffer == Buffer::Scratch(recipe.scratch.len()) {
            recipe.scratch.push(Extent::complex(target.pitch as usize / 2));
        }
        let launch = emit::shared::launch::<T>(recipe, kernel, representative, schedule, limits);
        // A long line has blocks enough, and three kernels to compile already.
        let is_alone = kernels.len() == 1;
        let small = is_alone.then(|| small_batch::fastest::<T>(representative, schedule, limits));
        let small_batch =
            small.flatten().map(|SmallBatch { most_items, runs_in_place, launches }| {
                let emit = |(representative, schedule): &(_, _)| {
                    emit::shared::for_small_batches::<T>(
                        recipe,
                        kernel,
                        representative,
                        schedule,
                        limits,
                    )
                };
                SmallBatch {
                    most_items,
                    runs_in_place,
                    launches: launches.iter().map(emit).collect(),
                }
            });
        recipe.launches.push(Launch { small_batch, ..launch });
    }
    let (schedules, representatives): (Vec<_>, Vec<_>) = schedules.into_iter().unzip();
    let emit = |recipe: &mut _, number: usize, schedule: &_| {
        let (kernel, representative) = (&kernels[number], &representatives[number]);
        emit::shared::for_small_batches::<T>(recipe, kernel, representative, schedule, limits)
    };
    interleave::add::<T>(recipe, (&representatives, &schedules), true, limits, emit);
    representatives.into_iter().zip(schedules).collect()
}

fn is_quick(n: u32) -> bool {
    let without = |mut rest: u32, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    (2..=LARGEST_QUICK_PRIME).fold(n, without) == 1
}
