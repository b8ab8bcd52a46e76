//! Finds schedules for kernels that are to be the passes of one launch. They must agree on the threads of a block,
//! and on how many blocks a multiprocessor holds.

use super::block_schedule::{Schedule, ScheduledKernel};
use super::cost::Model;
use super::footprint::Footprint;
use super::search::each_schedule;
use crate::planner::kernel::Kernel;
use crate::planner::limits::{Limits, WARP};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// A kernel that is to be a pass.
pub struct Member<'a> {
    pub kernel: &'a Kernel,
    /// A schedule whose radices it must keep.
    pub like: Option<&'a Schedule>,
    /// The units of an item.
    pub units: u64,
}

/// Schedules that agree, one for each member.
#[derive(Clone, Debug)]
pub struct Lockstep {
    /// In copies of what the members load and store.
    pub cost: f64,
    pub schedules: Vec<Schedule>,
}

/// The best for each size of block and number of resident blocks, from the cheapest.
pub fn ranked<T>(members: &[Member], limits: &Limits) -> Vec<Lockstep> {
    let all: Vec<_> =
        members.iter().map(|it| each_schedule::<T>(it.kernel, it.like, limits)).collect();
    let threads: BTreeSet<u32> =
        all.iter().flatten().map(|schedule| schedule.threads.next_multiple_of(WARP)).collect();
    let moved = |member: &Member| member.kernel.moved::<T>() * member.units as f64;
    let total: f64 = members.iter().map(moved).sum();

    let mut ranked = Vec::new();
    for threads in threads {
        let best: Vec<_> = (members.iter().zip(&all))
            .map(|(member, all)| by_residents::<T>(member.kernel, all, threads, limits))
            .collect();
        for resident in best[0].keys() {
            let each: Option<Vec<_>> = best.iter().map(|best| best.get(resident)).collect();
            ranked.extend(each.map(|each| Lockstep {
                cost:
                    each.iter().zip(members).map(|(it, member)| it.0 * moved(member) / total).sum(),
                schedules: each.iter().map(|it| it.1.clone()).collect(),
            }));
        }
    }
    ranked.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut seen = HashSet::new();
    ranked.retain(|it| seen.insert(it.schedules.clone()));
    ranked
}

/// For each number of resident blocks, the cheapest schedule that has room for them and can have so many threads.
fn by_residents<T>(
    kernel: &Kernel,
    schedules: &[Schedule],
    threads: u32,
    limits: &Limits,
) -> BTreeMap<u32, (f64, Schedule)> {
    let (model, mut best) = (Model::<T>::new(kernel, limits).interleaved(), BTreeMap::new());
    for schedule in schedules.iter().filter(|it| (it.threads..2 * it.threads).contains(&threads)) {
        let schedule = Schedule { threads, ..schedule.clone() };
        let passes = schedule.passes(kernel);
        let scheduled = ScheduledKernel::new(kernel, &schedule, &passes);
        let footprint = Footprint::unpadded::<T>(&scheduled, limits);
        for resident_blocks in 1..=footprint.resident_blocks {
            let cost = model.cost(&scheduled, &Footprint { resident_blocks, ..footprint });
            if best.get(&resident_blocks).is_none_or(|(known, _)| cost < *known) {
                best.insert(resident_blocks, (cost, schedule.clone()));
            }
        }
    }
    best
}
