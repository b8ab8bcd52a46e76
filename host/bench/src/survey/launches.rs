//! Times the candidates of a case for a full card: each kernel with several schedules, and those that can be, interleaved.

use super::stopwatch::Stopwatch;
use super::timings::{Timing, kernels_text, schedule_text};
use anyhow::{Context, Result};
use ptxfft::planner::survey::{InterleavedTrial, Subject};
use ptxfft::planner::{self, Candidate, Limits, Schedule, ranked};
use ptxfft::recipe::{Launch, Recipe};
use ptxfft::{Device, Plan, Problem, Real};
use std::collections::BTreeSet;

/// How far down the planner's ranking schedules are drawn from.
const RANKED: usize = 300;
/// The schedules of each kernel, in any candidate but the first.
const FEW: [usize; 2] = [2, 0];
/// The candidates that are interleaved in more than a few ways.
const INTERLEAVED: usize = 3;

/// How much to time.
#[derive(Clone, Copy, clap::Args)]
pub struct Breadth {
    /// How many of each case's cheapest candidates to time.
    #[arg(long, default_value_t = 8)]
    candidates: usize,

    /// How many of the cheapest schedules to time, for each kernel of the first candidate.
    #[arg(long, default_value_t = 4)]
    best: usize,

    /// How many more to draw from the rest, with a bias to the cheap ones.
    #[arg(long, default_value_t = 6)]
    others: usize,

    /// How many ways to interleave a candidate's kernels.
    #[arg(long, default_value_t = 10)]
    interleavings: usize,
}

/// With no stopwatch, it only compiles.
pub fn survey<T: Real>(
    device: &Device,
    stopwatch: Option<&Stopwatch<T>>,
    (case, problem): (&str, &Problem),
    breadth: Breadth,
) -> Result<Vec<Timing>> {
    let limits = device.limits().context("a GPU has limits")?;
    let (mut seen, mut timings) = (BTreeSet::new(), Vec::new());
    for number in 0..breadth.candidates {
        let candidate =
            planner::candidate::<T>(problem, &limits, number)?.context("it has no candidate")?;
        if !seen.insert(format!("{candidate:?}")) {
            break;
        }
        let mut time = |launch, schedules: &[Schedule], slack, recipe| {
            // SAFETY: the launches are the planner's. One alone only computes from other numbers.
            let plan = unsafe { Plan::<T>::from_recipe(device, recipe) }?;
            plan.prepare(1)?;
            let Some(stopwatch) = stopwatch else { return anyhow::Ok(()) };
            let copies = (1e3 * stopwatch.copies(&stopwatch.with_operand(plan)?)?).round() / 1e3;
            let schedules = Vec::from_iter(schedules.iter().map(schedule_text)).join("+");
            let (case, kernels) = (case.to_owned(), kernels_text(&candidate));
            timings.push(Timing { case, kernels, launch, schedules, slack, copies });
            Ok(())
        };
        let wanted = if number == 0 { [breadth.best, breadth.others] } else { FEW };
        for (launch, schedule, recipe) in alone::<T>(&candidate, &limits, wanted) {
            time(launch, &[schedule], None, recipe)?;
        }
        let subject = Subject { candidate: &candidate, precision: T::FORMAT, limits: &limits };
        let count =
            breadth.interleavings.min(if number < INTERLEAVED { usize::MAX } else { FEW[0] });
        for InterleavedTrial { first, schedules, slack, recipe } in subject.interleavings(count) {
            time(first, &schedules, Some(slack), recipe)?;
        }
    }
    Ok(timings)
}

/// For each kernel and each of its sampled schedules, a recipe of that launch alone.
fn alone<T: Real>(
    candidate: &Candidate,
    limits: &Limits,
    [best, others]: [usize; 2],
) -> Vec<(usize, Schedule, Recipe)> {
    let depth = if others > 0 { RANKED } else { 4 * best.max(1) };
    let lists =
        Vec::from_iter(candidate.kernels().iter().map(|kernel| ranked::<T>(kernel, limits, depth)));
    let mut schedules: Vec<Schedule> = lists.iter().map(|list| list[0].1.clone()).collect();
    let plain = Limits { plans_small_batches: false, interleaves_passes: false, ..*limits };
    let mut recipes = Vec::new();
    for (launch, list) in lists.iter().enumerate() {
        let mut random = fastrand::Rng::with_seed(1);
        let other =
            |_| (best as f64 * (list.len() as f64 / best as f64).powf(random.f64())) as usize;
        let ranks: BTreeSet<usize> = (0..best).chain((0..others).map(other)).collect();
        for &rank in ranks.range(..list.len()) {
            schedules[launch] = list[rank].1.clone();
            let mut recipe = candidate.recipe::<T>(&schedules, &plain);
            let only: Launch = recipe.launches.swap_remove(launch);
            recipes.push((launch, list[rank].1.clone(), Recipe { launches: vec![only], ..recipe }));
        }
    }
    recipes
}
