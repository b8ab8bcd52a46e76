//! The choice among the candidates that solvers offer, and what it depends on.

use super::cluster::clusters;
use crate::fork::in_parallel;
use crate::planner::kernel::Kernel;
use crate::planner::limits::Limits;
use crate::planner::schedule::search::estimate;
use rayon::prelude::*;

/// Kernels that fit a cluster can also be interleaved. On an H200 they then take about this share of their time.
const INTERLEAVED: f64 = 0.88;

/// What every choice of kernels depends on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub limits: &'a Limits,
    /// How far down its list each choice goes. It is 0, but for surveys and tests.
    pub choice: usize,
    /// The number of the first scratch array that is not taken.
    pub scratch: usize,
    /// The [`lengths`] of the program's model, if it has one.
    pub model: &'a [u32],
}

/// The length of each transform in a block, in the order in which some kernels do them.
pub fn lengths(kernels: &[Kernel]) -> Vec<u32> {
    kernels.iter().flat_map(Kernel::programs).map(|(program, _)| program.length).collect()
}

impl Context<'_> {
    pub fn capacity<T>(self) -> u32 {
        self.limits.block_capacity::<T>() as u32
    }

    /// The cheapest of several candidates, or the one that is as far down the list as `choice` says.
    pub fn choose<T>(self, candidates: Vec<Vec<Kernel>>) -> Vec<Kernel> {
        self.choose_by(candidates, |kernels| kernels, |kernels| self.cost::<T>(kernels))
    }

    /// The same for candidates of any kind. One with the model's lengths wins, unless it takes more kernels.
    pub fn choose_by<C: Send>(
        self,
        mut candidates: Vec<C>,
        kernels: impl Fn(&C) -> &[Kernel],
        cost: impl Fn(&C) -> f64 + Sync,
    ) -> C {
        if candidates.len() == 1 {
            return candidates.swap_remove(0);
        }
        let with_cost = |candidate: C| (cost(&candidate), candidate);
        let mut costed: Vec<_> =
            in_parallel(|| candidates.into_par_iter().map(with_cost).collect());
        costed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = kernels(&costed[0].1).len();
        let is_like = |own: &[Kernel]| own.len() == count && self.model_has(&lengths(own));
        let like = costed.iter().position(|(_, candidate)| is_like(kernels(candidate)));
        costed.swap_remove(like.unwrap_or(self.choice).min(costed.len() - 1)).1
    }

    fn model_has(self, lengths: &[u32]) -> bool {
        !lengths.is_empty() && self.model.windows(lengths.len()).any(|part| part == lengths)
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
            let cost = |kernels: &Vec<Kernel>| {
                let may_interleave = kernels.len() > 1 && self.limits.interleaves_passes;
                self.time::<T>(kernels) * if may_interleave { INTERLEAVED } else { 1.0 }
            };
            joined.extend(self.choose_by(candidates, |kernels| kernels, cost));
            kernels = &kernels[run.len()..];
        }
        joined
    }
}
