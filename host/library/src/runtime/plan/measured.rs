//! Plans by timing the planner's runners-up on the card.
//!
//! A few candidates are timed, each with its cheapest schedules. The kernels of the fastest then try other
//! schedules, one kernel at a time. The winner meets the planner's own recipe in a last timing, since
//! the least of many times is also the luckiest.

#[cfg(test)]
mod tests;

use super::{Plan, Program};
use crate::bindings::Bindings;
use crate::kernels::Kernels;
use crate::planner::{self, Candidate, Kernel, Limits, Schedule};
use crate::recipe::Recipe;
use crate::{Buffer, Device, Error, Problem, Real, Result, Stream};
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

impl<T: Real> Plan<T> {
    /// As [`new`](Self::new), but it times other kernels for the problem on a GPU, and keeps the
    /// fastest. That takes seconds, and room on the card for the input, output and scratch of `batch`
    /// items. The plan runs any batch.
    ///
    /// The choice is not cached, and may differ from one call to the next. So the results of two such
    /// plans are the same only within the error limits.
    pub fn measured(device: &Device, problem: impl Into<Problem>, batch: usize) -> Result<Self> {
        let problem = problem.into();
        let plan = Self::new(device, problem.clone())?;
        if device.gpu().is_none() || batch == 0 {
            return Ok(plan);
        }
        let mut track = None;
        plan.fastest(&problem, |recipe| {
            let track = match &mut track {
                Some(track) => track,
                empty => empty.insert(Track::new(&plan, batch)?),
            };
            track.time(&plan.alone_with(recipe)?)
        })
    }

    /// This plan of `problem`, with the recipe that `time` clearly prefers if there is one.
    fn fastest(
        &self,
        problem: &Problem,
        time: impl FnMut(&Recipe) -> Result<Duration>,
    ) -> Result<Self> {
        let Some(limits) = self.device.limits() else { return Ok(self.clone()) };
        let Some(recipe) = winner::<T>(problem, &limits, time)? else { return Ok(self.clone()) };
        let partners = self.partners.iter().map(|partner| partner.alone_with(&recipe));
        Ok(Self { partners: partners.collect::<Result<_>>()?, ..self.alone_with(&recipe)? })
    }

    /// Without its partners, and with another of the planner's recipes for its problem.
    fn alone_with(&self, recipe: &Recipe) -> Result<Self> {
        #[allow(unsafe_code)]
        // SAFETY: the planner's recipes have no faults, which the suite checks in the simulator.
        let kernels = unsafe { Kernels::new::<T>(&self.device, recipe.clone()) }?;
        let (item, program) = (kernels.item, Program::Kernels(kernels));
        Ok(Self { item, program, partners: Vec::new(), ..self.clone() })
    }
}

/// The recipe that clearly beats the planner's own, if one does.
fn winner<T: Real>(
    problem: &Problem,
    limits: &Limits,
    mut time: impl FnMut(&Recipe) -> Result<Duration>,
) -> Result<Option<Recipe>> {
    // A convolution and its filter's spectrum agree on where that lies only on the same candidate.
    let is_paired = matches!(problem, Problem::Convolution(_) | Problem::FilterSpectrum(_));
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
    let mut leader = None;
    for choice in 0..if is_paired { 1 } else { CANDIDATES } {
        let Some(candidate) = Candidate::new::<T>(problem, limits, choice)? else { break };
        let lists: Vec<_> = candidate.kernels().iter().map(cheapest).collect();
        let schedules: Vec<_> = lists.iter().map(|list| list[0].clone()).collect();
        if takes_the_lead(candidate.recipe::<T>(&schedules, limits))? {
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

    let (default, rival) = (planner::plan::<T>(problem, limits)?, best.1);
    let wins = rival != default && time(&rival)? < time(&default)?.mul_f64(CLEAR_WIN);
    Ok(wins.then_some(rival))
}

/// Zeros on the card, for the plans of one problem to run on.
struct Track<T> {
    stream: Stream,
    input: Buffer<u8>,
    output: Buffer<u8>,
    bindings: Bindings<T>,
    batch: usize,
}

impl<T: Real> Track<T> {
    fn new(plan: &Plan<T>, batch: usize) -> Result<Self> {
        let (device, [input, output, _]) = (&plan.device, plan.item.bytes(batch));
        let operand = Some(device.zeros(plan.operand_len())?.into());
        Ok(Self {
            stream: device.stream()?,
            input: device.zeros(input)?,
            output: device.zeros(output)?,
            bindings: Bindings { operand, ..Bindings::NONE },
            batch,
        })
    }

    /// The median of some runs.
    fn time(&mut self, plan: &Plan<T>) -> Result<Duration> {
        let Self { ref stream, ref bindings, batch, .. } = *self;
        let (program, mut scratch) =
            (plan.gpu_program().ok_or(Error::WrongDevice)?, plan.scratch(batch)?);
        let mut median = |runs: usize| -> Result<Duration> {
            let mut times = stream.time(runs, || {
                let (input, output) = (self.input.allocation()?, self.output.allocation_mut()?);
                let scratch = Some(scratch.allocation_mut()?);
                program.enqueue(stream.0.as_ref(), bindings, Some(input), output, scratch, batch)
            })?;
            Ok(*times.select_nth_unstable(runs / 2).1)
        };
        let runs = TURN.div_duration_f64(median(WARM_UP)?) as usize;
        median(runs.clamp(RUNS.0, RUNS.1))
    }
}
