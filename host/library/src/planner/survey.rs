//! What the benchmark needs to time the planner's choices, and to fit the cost model to those times.
//!
//! Nothing here is generic, so that only this crate compiles the search.

pub use super::schedule::cost::{Constants, FITTED};
pub use super::solvers::context::LARGE_BATCHES_ONLY;

use super::emit::launch::for_small_batches;
use super::kernel::Kernel;
use super::limits::{Limits, element_bytes};
use super::schedule::block_schedule::Schedule;
use super::schedule::cost::{Demands, Interleaved, Pace, Prices};
use super::schedule::lockstep::{Lockstep, SLACKS};
use super::schedule::search::padded_demands;
use super::solvers::candidate::Candidate;
use super::solvers::forms::interleave::{Run, likeliest_run};
use crate::recipe::{Interleaving, Recipe};
use crate::{Format, Real};
use std::iter::zip;

/// A candidate on a card.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// All its launches are kernels.
    pub candidate: &'a Candidate,
    /// That which it was made for.
    pub precision: Format,
    /// Those that it was made for.
    pub limits: &'a Limits,
}

/// One way to interleave neighbouring kernels.
pub struct InterleavedTrial {
    /// The number of the first.
    pub first: usize,
    /// One for each.
    pub schedules: Vec<Schedule>,
    /// The tickets between the passes of a group, over the card's resident blocks.
    pub slack: f64,
    /// It has their launches alone.
    pub recipe: Recipe,
}

/// What one launch asks of a card, whatever the constants.
#[derive(Clone, Debug)]
pub struct Sample {
    demands: Launched,
    pace: Pace,
    /// What it loads and stores for an item.
    pub bytes: f64,
}

#[derive(Clone, Debug)]
enum Launched {
    Alone(Demands),
    Interleaved(Interleaved),
}

impl Sample {
    /// In copies of its bytes: its time, and what ranks it among the schedules of its kernel.
    pub fn costs(&self, constants: &Constants) -> [f64; 2] {
        let prices = Prices::new(constants, self.pace);
        match &self.demands {
            Launched::Alone(it) => [0.0, prices.preference(it)].map(|more| prices.time(it) + more),
            Launched::Interleaved(it) => [it.time(&prices); 2],
        }
    }
}

macro_rules! in_precision {
    ($subject:ident.$method:ident($($argument:expr),*)) => {
        match $subject.precision {
            Format::F32 => $subject.$method::<f32>($($argument),*),
            _ => $subject.$method::<f64>($($argument),*),
        }
    };
}

impl Subject<'_> {
    /// One of its kernels with a schedule.
    ///
    /// # Panics
    /// May panic if the schedule is not one for that kernel. So may the next.
    pub fn sample(self, kernel: usize, schedule: &Schedule) -> Sample {
        in_precision!(self.alone(&self.candidate.kernels()[kernel], schedule))
    }

    /// Its kernels from one on in a single launch, with a schedule for each and a slack, if they can be interleaved.
    pub fn interleaved_sample(
        self,
        first: usize,
        schedules: &[Schedule],
        slack: f64,
    ) -> Option<Sample> {
        let kernels = self.candidate.kernels().get(first..first + schedules.len())?;
        in_precision!(self.interleaved(kernels, schedules, slack))
    }

    /// The cheapest ways to interleave its kernels, or two of them, for any large batch. The first comes with every slack.
    pub fn interleavings(self, count: usize) -> Vec<InterleavedTrial> {
        in_precision!(self.trials(count)).unwrap_or_default()
    }

    fn alone<T>(self, kernel: &Kernel, schedule: &Schedule) -> Sample {
        let demands = Launched::Alone(padded_demands::<T>(kernel, schedule, self.limits));
        Sample { demands, pace: Pace::of::<T>(self.limits), bytes: bytes::<T>(kernel) }
    }

    fn interleaved<T>(
        self,
        kernels: &[Kernel],
        schedules: &[Schedule],
        slack: f64,
    ) -> Option<Sample> {
        let Run { passes, .. } = Run::possible::<T>(kernels, None, self.limits)?;
        let [demands] = passes.demands::<T, 1>(schedules, [slack], self.limits);
        let (pace, bytes) = (Pace::of::<T>(self.limits), kernels.iter().map(bytes::<T>).sum());
        Some(Sample { demands: Launched::Interleaved(demands), pace, bytes })
    }

    fn trials<T: Real>(self, count: usize) -> Option<Vec<InterleavedTrial>> {
        let Self { candidate, limits, .. } = self;
        let (at, run) = likeliest_run::<T>(candidate.kernels(), limits).filter(|_| count > 0)?;
        let (ranked, mut trials) = (run.ranked::<T>(limits), Vec::new());
        for (rank, found) in ranked.iter().take(count).enumerate() {
            for slack in SLACKS.into_iter().filter(|&slack| rank == 0 || slack == found.slack) {
                let (lockstep, mut recipe) =
                    (Lockstep { slack, ..found.clone() }, candidate.start().clone());
                let emit = |(kernel, schedule)| {
                    for_small_batches::<T>(&mut recipe, kernel, schedule, limits)
                };
                let mut passes =
                    Vec::from_iter(zip(run.passes.kernels, &found.schedules).map(emit));
                let it = run.interleaving::<T>(&recipe, passes.clone(), &lockstep, limits);
                passes[0].interleaving = Some(Interleaving { least_items: 1, ..it }.into());
                recipe.launches = passes;
                trials.push(InterleavedTrial {
                    first: at.start,
                    schedules: lockstep.schedules,
                    slack,
                    recipe,
                });
            }
        }
        Some(trials)
    }
}

/// Its name and, if it is a cluster, its blocks. That tells it from the others that a problem may have in its place.
pub fn label(kernel: &Kernel) -> String {
    let blocks = kernel.cluster.as_ref().map(|cluster| format!("/{}", cluster.blocks));
    kernel.name() + &blocks.unwrap_or_default()
}

fn bytes<T>(kernel: &Kernel) -> f64 {
    let units = kernel.units_per_item() as f64 * f64::from(kernel.iterations());
    kernel.moved::<T>() * units * f64::from(2 * element_bytes::<T>())
}
