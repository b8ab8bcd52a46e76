//! The choice among the candidates that solvers offer, and what it depends on.

use super::cluster::clusters;
use super::forms::interleave::{self, Run};
use crate::fork::in_parallel;
use crate::planner::kernel::{BlockProgram, Kernel, Op};
use crate::planner::limits::Limits;
use crate::planner::schedule::search::estimate;
use rayon::prelude::*;
use std::mem::{Discriminant, discriminant};
use std::ops::Range;

/// So many of the cheapest candidates are also compared interleaved, if they cost at most so many times the least.
const RIVALS: usize = 4;
const NEAR: f64 = 1.03;
/// Those that have strands are, if they cost at most so many times the least. Two of three passes may then save a third.
const NEAR_WITH_STRANDS: f64 = 1.3;
/// Interleaved kernels are charged so many times their time. A cluster needs no scratch, and gains in any batch.
pub const LARGE_BATCHES_ONLY: f64 = 1.08;

/// What every choice of kernels depends on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub limits: &'a Limits,
    /// How far down its list each choice goes. It is 0, but for surveys and tests.
    pub choice: usize,
    /// The number of the first scratch array that is not taken.
    pub scratch: usize,
    /// The [`outlines`] of the program's model, if it has one.
    pub model: Option<&'a [Outline]>,
}

/// What decides how a transform in a block rounds, besides its radices.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    length: u32,
    /// Its transforms and four-step twiddles, in order.
    ops: Vec<Discriminant<Op>>,
}

impl Outline {
    pub fn of(program: &BlockProgram) -> Self {
        let is_listed =
            |op: &&Op| matches!(op, Op::Fft | Op::Rader(_) | Op::FourStepTwiddle { .. });
        let ops = program.ops.iter().filter(is_listed).map(discriminant).collect();
        Self { length: program.length, ops }
    }
}

/// That of each transform in a block, in the order in which some kernels do them.
pub fn outlines(kernels: &[Kernel]) -> Vec<Outline> {
    kernels.iter().flat_map(Kernel::programs).map(|(program, _)| Outline::of(program)).collect()
}

impl Context<'_> {
    pub fn capacity<T>(self) -> u32 {
        self.limits.block_capacity::<T>() as u32
    }

    /// The cheapest of several candidates, or the one that is as far down the list as `choice` says. Among those that
    /// are about as cheap, it is the one that is cheapest in a large batch, where its kernels may be interleaved.
    pub fn choose<T>(self, candidates: Vec<Vec<Kernel>>) -> Vec<Kernel> {
        let costed = ranked(candidates, |kernels| self.cost::<T>(kernels));
        let least = costed[0].0;
        let is_rival = |(rank, (cost, kernels)): &(usize, (f64, Vec<Kernel>))| {
            let has_strands = kernels.iter().any(|kernel| kernel.strands.is_some());
            *rank < RIVALS && *cost <= NEAR * least
                || has_strands && *cost <= NEAR_WITH_STRANDS * least
        };
        let (rivals, others): (Vec<_>, Vec<_>) = costed.into_iter().enumerate().partition(is_rival);
        let rivals =
            ranked(rivals, |(_, (cost, kernels))| cost.min(self.interleaved::<T>(kernels)));
        let all = rivals.into_iter().map(|(_, rival)| rival).chain(others);
        self.pick(all.map(|(_, costed)| costed).collect(), |kernels| kernels)
    }

    /// The time of some kernels when a run of them takes one launch. It is endless if none can.
    fn interleaved<T>(self, kernels: &[Kernel]) -> f64 {
        let time = |(at, run): (Range<usize>, Run)| {
            let others = self.time::<T>(&kernels[..at.start]) + self.time::<T>(&kernels[at.end..]);
            Some(LARGE_BATCHES_ONLY * run.estimate::<T>(self.limits)? + others)
        };
        interleave::likeliest_run::<T>(kernels, self.limits).and_then(time).unwrap_or(f64::INFINITY)
    }

    /// The same for candidates of any kind, by their cost alone.
    pub fn choose_by<C: Send>(
        self,
        candidates: Vec<C>,
        kernels: impl Fn(&C) -> &[Kernel],
        cost: impl Fn(&C) -> f64 + Sync,
    ) -> C {
        self.pick(ranked(candidates, cost), kernels)
    }

    /// From a list that starts with the best. One with the model's outlines wins, if it takes as many kernels as the best.
    fn pick<C>(self, mut costed: Vec<(f64, C)>, kernels: impl Fn(&C) -> &[Kernel]) -> C {
        let count = kernels(&costed[0].1).len();
        let is_like = |own: &[Kernel]| own.len() == count && self.model_has(&outlines(own));
        let like = costed.iter().position(|(_, candidate)| is_like(kernels(candidate)));
        costed.swap_remove(like.unwrap_or(self.choice).min(costed.len() - 1)).1
    }

    pub fn model_has(self, outlines: &[Outline]) -> bool {
        let model = self.model.unwrap_or_default();
        !outlines.is_empty() && model.windows(outlines.len()).any(|part| part == outlines)
    }

    /// That of some kernels, apart or in a cluster, since they are joined later if that is cheaper.
    pub fn cost<T>(self, kernels: &[Kernel]) -> f64 {
        let joined = clusters::<T>(kernels, self.limits);
        let joined = joined.iter().map(|cluster| estimate::<T>(cluster, self.limits));
        joined.fold(self.time::<T>(kernels), f64::min)
    }

    /// That of some kernels as they are.
    pub fn time<T>(self, kernels: &[Kernel]) -> f64 {
        kernels.iter().map(|kernel| estimate::<T>(kernel, self.limits)).sum()
    }

    /// The kernels, with each run of them that is cheaper so in a cluster.
    pub fn clustered<T>(self, mut kernels: &[Kernel]) -> Vec<Kernel> {
        let mut joined = Vec::new();
        while !kernels.is_empty() {
            let runs = [3, 2].into_iter().filter_map(|count| kernels.get(..count));
            let (run, clusters) = (runs.map(|run| (run, clusters::<T>(run, self.limits))))
                .find(|(_, clusters)| !clusters.is_empty())
                .unwrap_or((&kernels[..1], Vec::new()));
            let mut candidates: Vec<_> =
                clusters.into_iter().map(|cluster| vec![cluster]).collect();
            candidates.push(run.to_vec());
            let cost =
                |kernels: &Vec<Kernel>| self.time::<T>(kernels).min(self.interleaved::<T>(kernels));
            joined.extend(self.choose_by(candidates, |kernels| kernels, cost));
            kernels = &kernels[run.len()..];
        }
        joined
    }
}

/// Each with its cost, from the cheapest. A lone one is not costed.
fn ranked<C: Send>(mut candidates: Vec<C>, cost: impl Fn(&C) -> f64 + Sync) -> Vec<(f64, C)> {
    if candidates.len() == 1 {
        return vec![(0.0, candidates.swap_remove(0))];
    }
    let mut costed: Vec<_> =
        in_parallel(|| candidates.into_par_iter().map(|it| (cost(&it), it)).collect());
    costed.sort_by(|a, b| a.0.total_cmp(&b.0));
    costed
}
