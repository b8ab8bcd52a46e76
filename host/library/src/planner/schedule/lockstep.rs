//! Finds schedules for kernels that are to be the passes of one launch. They must agree on the threads of a block,
//! and share what a multiprocessor holds.

use super::block_schedule::{Schedule, ScheduledKernel};
use super::cost::{FITTED, Interleaved, Model, Pace, Prices};
use super::footprint::Footprint;
use super::search::{Radices, each_schedule, padded_demands};
use crate::planner::kernel::{End, Kernel};
use crate::planner::limits::{Limits, WARP, element_bytes};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::zip;

/// How many of the locksteps that look cheapest are laid out and costed in full.
const SHORTLIST: usize = 16;
/// With more slack fewer blocks wait, and more data must stay in the cache.
pub const SLACKS: [f64; 4] = [0.625, 0.9375, 1.25, 1.75];

/// Kernels that are to be the passes of one launch.
pub struct Passes<'a> {
    pub kernels: &'a [Kernel],
    /// The units that each has for a group.
    pub units: Vec<u64>,
    /// Whether what each but the last stores is scratch that no later one overwrites.
    pub leaves_scratch: Vec<bool>,
    /// For each whose groups are strips of columns, how many columns that is. A block stays within one strip.
    pub widths: Vec<Option<u32>>,
}

/// Schedules that agree, one for each pass.
#[derive(Clone, Debug)]
pub struct Lockstep {
    /// In copies of what the passes load and store.
    pub cost: f64,
    pub schedules: Vec<Schedule>,
    /// The tickets between the passes of a group, over the card's resident blocks.
    pub slack: f64,
}

impl Passes<'_> {
    /// The bytes of a group that each pass leaves to the next.
    pub fn passed_on<T>(&self) -> impl Iterator<Item = f64> {
        zip(self.kernels, &self.units[..self.units.len() - 1]).map(|(kernel, &units)| {
            kernel.bytes::<T>(End::Target) as f64 * units as f64 / kernel.units_per_item() as f64
        })
    }

    /// The bytes of a group that each loads and stores.
    fn traffic<T>(&self) -> impl Iterator<Item = f64> {
        let bytes = f64::from(2 * element_bytes::<T>());
        zip(self.kernels, &self.units)
            .map(move |(kernel, &units)| kernel.moved::<T>() * units as f64 * bytes)
    }

    /// The groups that the card's resident blocks work on, if each multiprocessor holds so many.
    pub fn wave(&self, schedules: &[Schedule], resident_blocks: u32, limits: &Limits) -> f64 {
        let blocks =
            zip(&self.units, schedules).map(|(&units, it)| units as f64 / f64::from(it.units));
        f64::from(resident_blocks * limits.multiprocessors) / blocks.sum::<f64>()
    }

    /// Their time as separate launches, in the unit of a lockstep's cost.
    pub fn cost_apart<T>(&self, schedules: &[Schedule], limits: &Limits) -> f64 {
        let prices = Prices::new(&FITTED, Pace::of::<T>(limits));
        let times = zip(self.kernels, schedules)
            .map(|(kernel, it)| prices.time(&padded_demands::<T>(kernel, it, limits)));
        zip(times, self.traffic::<T>()).map(|(time, bytes)| time * bytes).sum::<f64>()
            / self.traffic::<T>().sum::<f64>()
    }

    /// The best for each size of block and number of resident blocks, from the cheapest. Each pass has one of its
    /// choices of radices.
    pub fn ranked<T>(&self, choices: &[Vec<Radices>], limits: &Limits) -> Vec<Lockstep> {
        let prices = Prices::new(&FITTED, Pace::of::<T>(limits));
        let in_full = |schedules: Vec<Schedule>| {
            let costs = self
                .demands::<T, _>(&schedules, SLACKS, limits)
                .map(|it| (it.time(&prices), it.slack));
            let (cost, slack) = costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
            Some(Lockstep { cost, schedules, slack })
        };
        let mut ranked = Vec::from_iter(self.shortlist::<T>(choices, limits).filter_map(in_full));
        ranked.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        ranked
    }

    /// What a launch with these schedules asks of a card, for each of some slacks.
    pub fn demands<T, const N: usize>(
        &self,
        schedules: &[Schedule],
        slacks: [f64; N],
        limits: &Limits,
    ) -> [Interleaved; N] {
        let passes =
            Vec::from_iter(zip(self.kernels, schedules).map(|(kernel, it)| it.passes(kernel)));
        let scheduled = |number: usize| {
            ScheduledKernel::new(&self.kernels[number], &schedules[number], &passes[number])
        };
        let footprints = Vec::from_iter(
            (0..passes.len()).map(|it| Footprint::padded::<T>(&scheduled(it), limits)),
        );
        let shared_bytes = footprints.iter().map(|it| it.shared_bytes).fold(0, u32::max);
        let resident_blocks =
            footprints.iter().map(|it| it.resident_blocks).fold(u32::MAX, u32::min);

        let total: f64 = self.traffic::<T>().sum();
        let pass = |(number, (own, bytes)): (usize, (Footprint, f64))| {
            let footprint = Footprint { shared_bytes, resident_blocks, ..own };
            (
                bytes / total,
                Model::<T>::new(&self.kernels[number], limits)
                    .demands(&scheduled(number), &footprint),
            )
        };
        let passes = Vec::from_iter(zip(footprints, self.traffic::<T>()).enumerate().map(pass));
        let passed_on: f64 = self.passed_on::<T>().sum();
        let left = zip(self.passed_on::<T>(), &self.leaves_scratch).filter(|(_, leaves)| **leaves);
        let left_in_scratch = left.map(|(bytes, _)| bytes / total).sum();
        let wave = self.wave(schedules, resident_blocks, limits);
        slacks.map(|slack| Interleaved {
            passes: passes.clone(),
            passed_on: passed_on / total,
            left_in_scratch,
            waiting: passed_on * (1.0 + slack * wave) / f64::from(limits.cache_bytes),
            slack,
        })
    }

    /// Those that look cheapest when each pass is costed alone, without padding.
    fn shortlist<T>(
        &self,
        choices: &[Vec<Radices>],
        limits: &Limits,
    ) -> impl Iterator<Item = Vec<Schedule>> {
        let each = |((kernel, choices), width): ((_, &Vec<_>), &Option<u32>)| {
            let mut all = each_schedule::<T>(kernel, choices, limits);
            all.retain(|it| width.is_none_or(|width| width.is_multiple_of(it.units)));
            all
        };
        let all = Vec::from_iter(zip(self.kernels, choices).zip(&self.widths).map(each));
        let threads =
            BTreeSet::from_iter(all.iter().flatten().map(|it| it.threads.next_multiple_of(WARP)));
        let mut listed = Vec::<(f64, Vec<Schedule>)>::new();
        for threads in threads {
            let best = zip(self.kernels, &all)
                .map(|(kernel, all)| self.by_residents::<T>(kernel, all, threads, limits));
            let best = Vec::from_iter(best);
            for resident in best[0].keys() {
                let Some(each) =
                    Option::<Vec<_>>::from_iter(best.iter().map(|best| best.get(resident)))
                else {
                    break;
                };
                let cost = zip(&each, self.traffic::<T>()).map(|(it, bytes)| it.0 * bytes).sum();
                listed.push((cost, each.iter().map(|it| it.1.clone()).collect()));
            }
        }
        listed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut seen = HashSet::new();
        listed.into_iter().map(|it| it.1).filter(move |it| seen.insert(it.clone())).take(SHORTLIST)
    }

    /// For each number of resident blocks, the cheapest schedule that has room for them and can have so many threads.
    fn by_residents<T>(
        &self,
        kernel: &Kernel,
        schedules: &[Schedule],
        threads: u32,
        limits: &Limits,
    ) -> BTreeMap<u32, (f64, Schedule)> {
        let (model, mut best) = (Model::<T>::new(kernel, limits), BTreeMap::new());
        for schedule in
            schedules.iter().filter(|it| (it.threads..2 * it.threads).contains(&threads))
        {
            let schedule = Schedule { threads, ..schedule.clone() };
            let passes = schedule.passes(kernel);
            let scheduled = ScheduledKernel::new(kernel, &schedule, &passes);
            let footprint = Footprint::unpadded::<T>(&scheduled, limits);
            for resident_blocks in 1..=footprint.resident_blocks {
                let demands =
                    model.demands(&scheduled, &Footprint { resident_blocks, ..footprint });
                let cost = Interleaved::time_of_pass(&model.prices, &demands, self.kernels.len());
                if best.get(&resident_blocks).is_none_or(|(known, _)| cost < *known) {
                    best.insert(resident_blocks, (cost, schedule.clone()));
                }
            }
        }
        best
    }
}
