//! The choice among the candidates that solvers offer, and what it depends on.

use super::cluster::clusters;
use super::forms::interleave;
use crate::fork::in_parallel;
use crate::planner::kernel::Kernel;
use crate::planner::limits::Limits;
use crate::planner::schedule::search::estimate;
use rayon::prelude::*;

/// So many of the cheapest candidates are also compared interleaved, if they cost at most so many times the least.
const RIVALS: usize = 4;
const NEAR: f64 = 1.03;
/// Interleaved kernels are charged so many times their time. A cluster needs no scratch, and gains in any batch.
const LARGE_BATCHES_ONLY: f64 = 1.08;

/// What every choice of kernels depends on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub limits: &'a Limits,
    /// How far down its list each choice goes. It is 0, but for surveys and tests.
    pub choice: usize,
    /// The number of the first scratch array that is not taken.
    pub scratch: usize,
    /// The [`lengths`] of the program's model, if it has one.
    pub model: Option<&'a [u32]>,
}

/// The length of each transform in a block, in the order in which some kernels do them.
pub fn lengths(kernels: &[Kernel]) -> Vec<u32> {
    kernels.iter().flat_map(Kernel::programs).map(|(program, _)| program.length).collect()
}

impl Context<'_> {
    pub fn capacity<T>(self) -> u32 {
        self.limits.block_capacity::<T>() as u32
    }

    /// The cheapest of several candidates, or the one that is as far down the list as `choice` says. Among those that
    /// are about as cheap, it is the one that is cheapest in a large batch, where its kernels may be interleaved.
    pub fn choose<T>(self, candidates: Vec<Vec<Kernel>>) -> Vec<Kernel> {
        let mut costed = ranked(candidates, |kernels| self.cost::<T>(kernels));
        let near =
            costed.iter().take(RIVALS).take_while(|(cost, _)| *cost <= NEAR * costed[0].0).count();
        let rivals = ranked(costed.drain(..near).collect(), |(cost, kernels)| {
            cost.min(self.interleaved::<T>(kernels))
        });
        costed.splice(..0, rivals.into_iter().map(|(_, rival)| rival));
        self.pick(costed, |kernels| kernels)
    }

    /// The time of some kernels in one launch, which is endless if they cannot be interleaved.
    fn interleaved<T>(self, kernels: &[Kernel]) -> f64 {
        interleave::estimate::<T>(kernels, self.limits)
            .map_or(f64::INFINITY, |time| LARGE_BATCHES_ONLY * time)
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

    /// From a list that starts with the best. One with the model's lengths wins, unless it takes more kernels.
    fn pick<C>(self, mut costed: Vec<(f64, C)>, kernels: impl Fn(&C) -> &[Kernel]) -> C {
        let count = kernels(&costed[0].1).len();
        let is_like = |own: &[Kernel]| own.len() == count && self.model_has(&lengths(own));
        let like = costed.iter().position(|(_, candidate)| is_like(kernels(candidate)));
        costed.swap_remove(like.unwrap_or(self.choice).min(costed.len() - 1)).1
    }

    fn model_has(self, lengths: &[u32]) -> bool {
        let model = self.model.unwrap_or_default();
        !lengths.is_empty() && model.windows(lengths.len()).any(|part| part == lengths)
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
