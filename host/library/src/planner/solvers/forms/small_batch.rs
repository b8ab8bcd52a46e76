//! Gives a kernel a second **form**, for batches that would leave much of the card idle.
//!
//! It keeps the radices, and so the bits. What changes is the size of the blocks, and whether an item is in one
//! block, in a cluster, or in several launches.

use crate::planner::kernel::{Division, Kernel};
use crate::planner::limits::{Limits, element_bytes};
use crate::planner::schedule::block_schedule::{Schedule, ScheduledKernel};
use crate::planner::schedule::cost::Latency;
use crate::planner::schedule::search::for_small_batches;
use crate::planner::solvers::cluster;
use crate::recipe::SmallBatch;
use std::iter::{repeat, successors, zip};

/// A second form takes time to compile, so for some batch it must save so many microseconds, and this share of
/// the time. Less is within the error of [`Latency`].
const LEAST_SAVING: f64 = 0.4;
const LEAST_SHARE_SAVED: f64 = 0.1;
/// It takes the batches for which it needs less than this share of the time. At a tie the first form is the safer.
const CLEAR_WIN: f64 = 0.95;
/// What a further launch is charged for the host's time, in microseconds.
const HOST_LAUNCH: f64 = 0.3;
/// A small batch takes at most this part of the L2 cache, as [`Latency`] knows nothing of device memory.
const CACHE_SHARE: f64 = 0.4;

/// Kernels that can run in the place of one, each with its schedules.
pub struct Form {
    pub parts: Vec<(Kernel, Vec<(Latency, Schedule)>)>,
    runs_in_place: bool,
}

/// The form that gains the most over all small batches, if one gains enough.
pub fn fastest<T>(
    kernel: &Kernel,
    schedule: &Schedule,
    limits: &Limits,
) -> Option<SmallBatch<(Kernel, Schedule)>> {
    let item_bytes =
        kernel.moved::<T>() * kernel.units_per_item() as f64 * f64::from(element_bytes::<T>());
    let most = (CACHE_SHARE * f64::from(limits.cache_bytes) / item_bytes) as u64;
    if !limits.plans_small_batches || most == 0 {
        return None;
    }
    let batches: Vec<u64> = successors(Some(1), |batch| Some(batch + 1 + batch / 3))
        .take_while(|&batch| batch <= most)
        .collect();
    let own =
        Latency::of::<T>(&ScheduledKernel::new(kernel, schedule, &schedule.passes(kernel)), limits);
    let own: Vec<_> = batches.iter().map(|&batch| own.microseconds(batch)).collect();

    let (forms, mut best) = (forms::<T>(kernel, schedule, limits), (1.0, None));
    for (form, &batch) in forms.iter().flat_map(|form| zip(repeat(form), batches.iter().step_by(2)))
    {
        let chosen = form.tuned_for(batch);
        let time = |&batch: &u64| {
            chosen.iter().map(|(latency, _)| latency.microseconds(batch) + HOST_LAUNCH).sum::<f64>()
                - HOST_LAUNCH
        };
        let wins: Vec<_> = zip(&own, batches.iter().map(time))
            .take_while(|&(own, time)| time < CLEAR_WIN * own)
            .collect();
        let gain: f64 = wins.iter().map(|(own, time)| *own / time).product();
        let is_clear =
            wins.iter().any(|&(own, time)| own - time >= LEAST_SAVING.max(LEAST_SHARE_SAVED * own));
        // Rader's algorithm gains more than expected: one line of 601 points took 2.8 µs and not 3.5 on an H100.
        if (is_clear || kernel.has_rader()) && gain > best.0 {
            best = (gain, Some((form, chosen, batches[wins.len() - 1])));
        }
    }
    let (Form { parts, runs_in_place }, chosen, most_items) = best.1?;
    let launches =
        zip(parts, chosen).map(|((kernel, _), (_, schedule))| (kernel.clone(), schedule.clone()));
    Some(SmallBatch { most_items, runs_in_place: *runs_in_place, launches: launches.collect() })
}

/// All that keep the radices of a schedule, and name no array that its kernel does not.
pub fn forms<T>(kernel: &Kernel, schedule: &Schedule, limits: &Limits) -> Vec<Form> {
    let whole = |kernel| Division { kernels: vec![kernel], replaces: 1, runs_in_place: true };
    let (mut all, divisions) = match &kernel.cluster {
        None => (vec![whole(kernel.clone())], divisions(std::slice::from_ref(kernel))),
        Some(cluster) => {
            let kernels: Vec<_> = cluster.subkernels.iter().map(|it| it.kernel.clone()).collect();
            let apart = divisions(&kernels).pop();
            let own = Division { replaces: kernels.len(), kernels, runs_in_place: true };
            (Vec::new(), vec![apart.unwrap_or(own)])
        }
    };
    let programs = schedule.each_programs_radices().take(kernel.programs().count());
    let radices: Vec<u32> = programs.flatten().collect();
    for division in divisions.into_iter().filter(|it| deal(&radices, &it.kernels).is_some()) {
        let clusters = cluster::of_each_size::<T>(&division.kernels, limits);
        all.extend(clusters.into_iter().map(Kernel::of_cluster).map(whole));
        if division.stays_within(kernel) {
            all.push(division);
        }
    }
    let form = |Division { kernels, runs_in_place, .. }| {
        let radices = deal(&radices, &kernels)?;
        let part = |(kernel, radices): (Kernel, _)| {
            let schedules = for_small_batches::<T>(&kernel, radices, limits);
            (!schedules.is_empty()).then_some((kernel, schedules))
        };
        Some(Form {
            parts: kernels.into_iter().zip(radices).map(part).collect::<Option<_>>()?,
            runs_in_place,
        })
    };
    all.into_iter().filter_map(form).collect()
}

/// Those that stand for all of a run of kernels.
fn divisions(run: &[Kernel]) -> Vec<Division> {
    run[0].divisions.iter().filter(|division| division.replaces == run.len()).cloned().collect()
}

/// For each program of each kernel, the next of these radices, if their product is its length.
fn deal(radices: &[u32], kernels: &[Kernel]) -> Option<Vec<Vec<Vec<u32>>>> {
    let mut radices = radices.iter().copied();
    let mut take = |length: u32| {
        let mut own = vec![radices.next()?];
        while own.iter().product::<u32>() < length {
            own.push(radices.next()?);
        }
        (own.iter().product::<u32>() == length).then_some(own)
    };
    kernels
        .iter()
        .map(|kernel| kernel.programs().map(|(program, _)| take(program.length)).collect())
        .collect()
}

impl Form {
    /// Each part's fastest schedule.
    fn tuned_for(&self, batch: u64) -> Vec<&(Latency, Schedule)> {
        let time = |(latency, _): &(Latency, _)| latency.microseconds(batch);
        let parts =
            self.parts.iter().map(|(_, all)| all.iter().min_by(|a, b| time(a).total_cmp(&time(b))));
        parts.flatten().collect()
    }
}
