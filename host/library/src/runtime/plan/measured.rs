//! Plans by timing the planner's runners-up on the card.
//!
//! A few candidates are timed, each with its cheapest schedules. The kernels of the fastest then try other
//! schedules, one kernel at a time. The winner meets the planner's own recipe in a last timing, since
//! the least of many times is also the luckiest.

use super::executor::Executor;
use crate::backend::run::{Input, List, Run};
use crate::planner::{self, Kernel, Limits, Schedule};
use crate::recipe::Recipe;
use crate::runtime::staging::Staging;
use crate::{Complex, Device, Error, Problem, Real, Result, Stream};
use std::time::Duration;

/// How many candidates are timed, and how many schedules for each kernel of the fastest.
const CANDIDATES: usize = 4;
const SCHEDULES: usize = 6;
/// Those schedules are the cheapest of this many, whose rough costs may be in another order.
const RANKED: usize = 4 * SCHEDULES;
/// A rival must take less than this share of the default's time. Times repeat within about 2%.
const CLEAR_WIN: f64 = 0.97;
/// Runs that wake the card after the driver has compiled, and tell how many to time.
const WARM_UP: usize = 4;
/// A recipe is timed for about this long, within the bounds of `RUNS`.
const TURN: Duration = Duration::from_millis(5);
const RUNS: (usize, usize) = (5, 200);

/// The fastest plan of a problem for this batch, if the device is a GPU.
pub fn executor<T: Real>(device: &Device, problem: &Problem, batch: usize) -> Result<Executor> {
    let default = Executor::of_problem(device, problem, T::FORMAT)?;
    if device.gpu().is_none() || batch == 0 {
        return Ok(default);
    }
    let stream = device.stream()?;
    fastest::<T>(&default, problem, |recipe| {
        time_on_zeros(&alone_with(&default, recipe)?, &stream, batch)
    })
}

/// The default plan of `problem`, with the recipe that `time` clearly prefers if there is one.
pub fn fastest<T: Real>(
    default: &Executor,
    problem: &Problem,
    time: impl FnMut(&Recipe) -> Result<Duration>,
) -> Result<Executor> {
    let Some(limits) = default.device.limits() else { return Ok(default.clone()) };
    let Some(recipe) = winner::<T>(problem, &limits, time)? else { return Ok(default.clone()) };
    let partners = default.partners.iter().map(|partner| alone_with(partner, &recipe));
    Ok(Executor { partners: partners.collect::<Result<_>>()?, ..alone_with(default, &recipe)? })
}

/// A plan without its partners, and with another of the planner's recipes for its problem.
fn alone_with(plan: &Executor, recipe: &Recipe) -> Result<Executor> {
    #[allow(unsafe_code)]
    // SAFETY: the planner's recipes have no faults, which the suite checks in the simulator.
    let compiled = unsafe { plan.device.compile(recipe.clone(), plan.signature().precision) }?;
    Ok(Executor { compiled, partners: Vec::new(), ..plan.clone() })
}

/// The recipe that clearly beats the planner's own, if one does.
fn winner<T: Real>(
    problem: &Problem,
    limits: &Limits,
    mut time: impl FnMut(&Recipe) -> Result<Duration>,
) -> Result<Option<Recipe>> {
    // A convolution and its filter's spectrum agree on where that lies only on the same candidate.
    let is_paired = problem.is_paired();
    let mut tried: Vec<Recipe> = Vec::new();
    let mut best = (Duration::MAX, Recipe::default());
    let mut takes_the_lead = |recipe: Recipe| -> Result<bool> {
        if tried.contains(&recipe) {
            return Ok(false);
        }
        tried.push(recipe.clone());
        let time = match time(&recipe) {
            // A rival may need more scratch than the planner's own recipe, which comes first.
            Err(Error::OutOfDeviceMemory { .. }) if tried.len() > 1 => return Ok(false),
            time => time?,
        };
        let leads = time < best.0;
        if leads {
            best = (time, recipe);
        }
        Ok(leads)
    };

    let cheapest = |kernel: &Kernel| -> Vec<Schedule> {
        let ranked = planner::ranked::<T>(kernel, limits, RANKED).into_iter();
        ranked.take(SCHEDULES).map(|(_, schedule)| schedule).collect()
    };
    let (default, mut leader) = (planner::plan::<T>(problem, limits)?, None);
    for choice in 0..if is_paired { 1 } else { CANDIDATES } {
        let Some(candidate) = planner::candidate::<T>(problem, limits, choice)? else { break };
        let lists: Vec<_> = candidate.kernels().iter().map(cheapest).collect();
        let schedules: Vec<_> = lists.iter().map(|list| list[0].clone()).collect();
        let recipe =
            if choice == 0 { default.clone() } else { candidate.recipe::<T>(&schedules, limits) };
        if takes_the_lead(recipe)? {
            leader = Some((candidate, lists, schedules));
        }
    }
    let Some((candidate, lists, mut schedules)) = leader else { return Ok(None) };
    for (kernel, list) in lists.into_iter().enumerate() {
        for schedule in list {
            let mut changed = schedules.clone();
            changed[kernel] = schedule;
            if takes_the_lead(candidate.recipe::<T>(&changed, limits))? {
                schedules = changed;
            }
        }
    }

    let rival = best.1;
    let wins = rival != default && time(&rival)? < time(&default)?.mul_f64(CLEAR_WIN);
    Ok(wins.then_some(rival))
}

/// The median of some runs of a plan on a card.
fn time_on_zeros(plan: &Executor, stream: &Stream, batch: usize) -> Result<Duration> {
    let (signature, queue) = (plan.signature(), stream.queue().ok_or(Error::WrongDevice)?);
    let inputs = signature.inputs.iter().map(|_| Input::Apart(())).collect();
    let staging = Staging { signature, inputs };
    staging.check_room(&plan.device, batch)?;
    plan.prepare(batch)?;
    let memory = staging.allocate(&plan.device, queue.gpu(), batch)?;
    let (slot, scalars) = (staging.slot(&memory, batch, 0), &vec![Complex::ONE; signature.scalars]);
    let run = Run::<(), ()> { scalars, ..Run::new(List::new(), List::new(), batch) };
    let median = |runs: usize| -> Result<Duration> {
        let mut times = stream.time(runs, || plan.enqueue_in(&slot, queue, &run))?;
        Ok(*times.select_nth_unstable(runs / 2).1)
    };
    let runs = TURN.div_duration_f64(median(WARM_UP)?) as usize;
    median(runs.clamp(RUNS.0, RUNS.1))
}
