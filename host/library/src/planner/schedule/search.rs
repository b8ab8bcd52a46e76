//! Lists the schedules of a kernel, and finds the cheapest.

use super::block_schedule::{Schedule, ScheduledKernel};
use super::cost::{Demands, Latency, Model};
use super::footprint::Footprint;
use super::pass::Pass;
use super::radices::{convolution_orders, orders};
use crate::fork::in_parallel;
use crate::planner::kernel::{Ends, Kernel, Orientation};
use crate::planner::limits::{Limits, MOST_THREADS};
use crate::{Format, Real};
use rayon::prelude::*;

/// How many of the schedules that look cheapest are laid out and costed in full.
const SHORTLIST: usize = 24;
/// Fewer orders of radices than this are not worth waking a thread for.
const CHOICES_PER_TASK: usize = 8;
/// A block takes as many rows or tiles as give it about one of these numbers of threads.
const BLOCK_SIZES: [u32; 6] = [64, 96, 128, 192, 256, 384];
/// In a small batch, a block has about so many threads at the least.
const LEAST_THREADS: u32 = 16;
/// A flat pass is tried where a warp would otherwise move runs shorter than this.
const SHORT_RUN: u32 = 24;

/// Radices are near the cheapest if they are among so many schedules, and take at most so many times as long: on a
/// full card, and for one item.
const NEAR_LIST: usize = 96;
const NEAR_COST: f64 = 1.03;
const NEAR_LATENCY: f64 = 1.15;

/// Those of each program of a kernel.
pub type Radices = Vec<Vec<u32>>;

/// The planner's choice.
pub fn cheapest<T>(kernel: &Kernel, limits: &Limits) -> Schedule {
    cheapest_of::<T>(kernel, radix_choices(kernel), limits)
}

/// The same with the radices of another kernel's schedule, if this one can take them.
pub fn cheapest_like<T>(kernel: &Kernel, other: &Schedule, limits: &Limits) -> Schedule {
    let all = radix_choices(kernel);
    let choices = if all.contains(&other.radices) { vec![other.radices.clone()] } else { all };
    cheapest_of::<T>(kernel, choices, limits)
}

fn cheapest_of<T>(kernel: &Kernel, choices: Vec<Radices>, limits: &Limits) -> Schedule {
    let mut best = (f64::INFINITY, Schedule::default());
    for (estimate, schedule) in
        shortlist(&Model::<T>::new(kernel, limits), kernel, choices, limits, SHORTLIST)
    {
        // Laying out the exchanges is the slow part, and seldom lowers an estimate.
        if estimate >= best.0 {
            break;
        }
        let cost = full_cost::<T>(kernel, &schedule, limits);
        if cost < best.0 {
            best = (cost, schedule);
        }
    }
    best.1
}

/// A quick estimate of the time that a kernel takes for an item, in complex values copied.
pub fn estimate<T>(kernel: &Kernel, limits: &Limits) -> f64 {
    let (copies, _) = shortlist(
        &Model::<T>::new(kernel, limits).between_launches(),
        kernel,
        radix_choices(kernel),
        limits,
        1,
    )[0];
    copies * kernel.moved::<T>() * kernel.units_per_item() as f64 * f64::from(kernel.iterations())
}

/// Those that a thread lacks, in the schedule that looks cheapest.
pub fn spilled_registers<T>(kernel: &Kernel, limits: &Limits) -> u32 {
    let (_, schedule) =
        &shortlist(&Model::<T>::new(kernel, limits), kernel, radix_choices(kernel), limits, 1)[0];
    let passes = schedule.passes(kernel);
    Footprint::unpadded::<T>(&ScheduledKernel::new(kernel, schedule, &passes), limits)
        .spilled_registers
}

/// Up to `count` schedules of a kernel, from the cheapest, each with its predicted time in copies.
/// The limits must be those that the kernel was made for.
pub fn ranked<T: Real>(kernel: &Kernel, limits: &Limits, count: usize) -> Vec<(f64, Schedule)> {
    ranked_in(T::FORMAT, kernel, limits, count)
}

/// It is not generic, so that only this crate compiles the search.
fn ranked_in(
    precision: Format,
    kernel: &Kernel,
    limits: &Limits,
    count: usize,
) -> Vec<(f64, Schedule)> {
    (if precision == Format::F32 { rank::<f32> } else { rank::<f64> })(kernel, limits, count)
}

fn rank<T>(kernel: &Kernel, limits: &Limits, count: usize) -> Vec<(f64, Schedule)> {
    let mut best =
        shortlist(&Model::<T>::new(kernel, limits), kernel, radix_choices(kernel), limits, count);
    in_parallel(|| {
        best.par_iter_mut()
            .for_each(|(cost, schedule)| *cost = full_cost::<T>(kernel, schedule, limits))
    });
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    best
}

fn full_cost<T>(kernel: &Kernel, schedule: &Schedule, limits: &Limits) -> f64 {
    Model::<T>::new(kernel, limits).price(&padded_demands::<T>(kernel, schedule, limits))
}

/// What a schedule asks of a card, with its exchanges laid out.
pub fn padded_demands<T>(kernel: &Kernel, schedule: &Schedule, limits: &Limits) -> Demands {
    let passes = schedule.passes(kernel);
    let scheduled = ScheduledKernel::new(kernel, schedule, &passes);
    Model::<T>::new(kernel, limits).demands(&scheduled, &Footprint::padded::<T>(&scheduled, limits))
}

/// The schedules that look cheapest before padding and bank conflicts are counted.
fn shortlist<T>(
    model: &Model<T>,
    kernel: &Kernel,
    choices: Vec<Radices>,
    limits: &Limits,
    count: usize,
) -> Vec<(f64, Schedule)> {
    let most_units = kernel.most_units(limits.block_capacity::<T>() as u32);
    let try_radices = |mut best: Vec<(f64, Schedule)>, radices| {
        let one = Schedule { radices, units: 1, ..Schedule::default() };
        let units = |one: &[Pass]| unit_counts(kernel, one, most_units);
        for_each_block(kernel, one, units, &mut |schedule, passes| {
            let scheduled = ScheduledKernel::new(kernel, schedule, passes);
            let estimate = model.cost(&scheduled, &Footprint::unpadded::<T>(&scheduled, limits));
            let rank = best.partition_point(|(known, _)| *known <= estimate);
            if rank < count {
                best.truncate(count - 1);
                best.insert(rank, (estimate, schedule.clone()));
            }
        });
        best
    };
    let choices = choices.into_par_iter().with_min_len(CHOICES_PER_TASK);
    let lists: Vec<_> = in_parallel(|| choices.fold(Vec::new, try_radices).collect());
    // The sort is stable, so the result does not depend on how the work was shared out.
    let mut best: Vec<_> = lists.into_iter().flatten().collect();
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    best.truncate(count);
    best
}

/// The schedules of a kernel that have these radices, for blocks of any size, and their times in small batches.
pub fn for_small_batches<T>(
    kernel: &Kernel,
    radices: Radices,
    limits: &Limits,
) -> Vec<(Latency, Schedule)> {
    let most_units = kernel.most_units(limits.block_capacity::<T>() as u32);
    let (one, mut all) = (Schedule { radices, units: 1, ..Schedule::default() }, Vec::new());
    for_each_block(
        kernel,
        one,
        |one| small_unit_counts(kernel, one, most_units),
        &mut |schedule, passes| {
            let latency = Latency::of::<T>(&ScheduledKernel::new(kernel, schedule, passes), limits);
            all.push((latency, schedule.clone()));
        },
    );
    all
}

/// All the schedules of a kernel for a full card that have one of these choices of radices.
pub fn each_schedule<T>(kernel: &Kernel, choices: &[Radices], limits: &Limits) -> Vec<Schedule> {
    let (most_units, mut all) =
        (kernel.most_units(limits.block_capacity::<T>() as u32), Vec::new());
    for radices in choices {
        let one = Schedule { radices: radices.clone(), units: 1, ..Schedule::default() };
        let units = |one: &[Pass]| unit_counts(kernel, one, most_units);
        for_each_block(kernel, one, units, &mut |schedule, _| all.push(schedule.clone()));
    }
    all
}

/// The radices with which a kernel is about as fast as with its cheapest, on a full card and for one item.
pub fn near_radices<T>(kernel: &Kernel, limits: &Limits) -> Vec<Radices> {
    let listed = shortlist(
        &Model::<T>::new(kernel, limits),
        kernel,
        radix_choices(kernel),
        limits,
        NEAR_LIST,
    );
    let (most, mut near) = (NEAR_COST * listed[0].0, Vec::new());
    for (_, Schedule { radices, .. }) in listed.into_iter().take_while(|(cost, _)| *cost <= most) {
        if !near.contains(&radices) {
            near.push(radices);
        }
    }
    let latency = |radices: &Radices| {
        let all = for_small_batches::<T>(kernel, radices.clone(), limits);
        all.iter().map(|(latency, _)| latency.microseconds(1)).fold(f64::INFINITY, f64::min)
    };
    let most = NEAR_LATENCY * latency(&near[0]);
    near.retain(|radices| latency(radices) <= most);
    near
}

/// Each order of radices for the first program, with each for the second.
fn radix_choices(kernel: &Kernel) -> Vec<Radices> {
    kernel.programs().take(kernel.free_programs()).fold(vec![vec![]], |choices, (program, _)| {
        let mut orders = if program.taps.is_some() {
            vec![vec![program.length]]
        } else if program.rader().is_some_and(|rader| !rader.is_padded()) {
            convolution_orders(program.length)
        } else {
            orders(program.length)
        };
        // A cluster has several programs and sizes to try. A spare pass seldom pays there, but to
        // turn a lone one's sends.
        if kernel.cluster.is_some() {
            let most = orders.iter().map(Vec::len).min().unwrap_or(0).max(2);
            orders.retain(|order| order.len() <= most);
        }
        let extended = |earlier: Vec<Vec<u32>>| {
            orders.iter().map(move |order| [&earlier[..], std::slice::from_ref(order)].concat())
        };
        choices.into_iter().flat_map(extended).collect()
    })
}

/// Tries each size of block and each use of flat passes, given a schedule for one unit.
fn for_each_block(
    kernel: &Kernel,
    mut schedule: Schedule,
    unit_counts: impl Fn(&[Pass]) -> Vec<u32>,
    visit: &mut impl FnMut(&Schedule, &[Pass]),
) {
    let one = schedule.passes(kernel);
    let flats = flat_choices(kernel, &one);
    for units in unit_counts(&one) {
        for &flat in &flats {
            (schedule.units, (schedule.flat_load, schedule.flat_store)) = (units, flat);
            let passes = schedule.passes(kernel);
            for threads in thread_counts(&passes) {
                schedule.threads = threads;
                visit(&schedule, &passes);
            }
        }
    }
}

/// Whether to load flat, and whether to store flat. Each is tried only where its runs would be short.
fn flat_choices(kernel: &Kernel, one: &[Pass]) -> Vec<(bool, bool)> {
    let Ends { source: load, target: store } = Ends::from_fn(|end| {
        let (access, pass) = (kernel.access[end], Ends::of_chain(one)[end]);
        let run = if pass.orientation == Orientation::Columns {
            pass.lines
        } else {
            pass.butterflies_per_line()
        };
        access.dense.is_some() && kernel.partners().is_none() && run.min(access.run) < SHORT_RUN
    });
    let mut choices = vec![(false, false), (false, true), (true, false), (true, true)];
    choices.retain(|&(flat_load, flat_store)| (load || !flat_load) && (store || !flat_store));
    choices
}

/// How many lines or tiles a block might take, given the passes for one.
fn unit_counts(kernel: &Kernel, one: &[Pass], most: u32) -> Vec<u32> {
    if kernel.cluster.is_some() {
        return vec![1];
    }
    let threads_each = one.iter().map(|pass| pass.butterflies()).min().unwrap_or(1);
    let least = kernel.least_units();
    let mut counts: Vec<u32> = if kernel.has_columns() || least > 1 {
        // A power of two keeps each block's part of a row on whole sectors.
        let fewest = (BLOCK_SIZES[0] / threads_each).clamp(least, most).ilog2();
        (fewest..=(MOST_THREADS / threads_each).max(16 * least).min(most).ilog2())
            .map(|bit| 1 << bit)
            .collect()
    } else {
        BLOCK_SIZES.iter().map(|threads| (threads / threads_each).clamp(1, most)).collect()
    };
    counts.dedup();
    counts
}

/// The same in a small batch: each power of two that gives a block from a few threads to all. There may be none.
fn small_unit_counts(kernel: &Kernel, one: &[Pass], most: u32) -> Vec<u32> {
    if kernel.cluster.is_some() {
        return vec![1];
    }
    let threads_each = one.iter().map(|pass| pass.butterflies()).min().unwrap_or(1);
    let [fewest, most_bits] = [LEAST_THREADS, MOST_THREADS]
        .map(|threads| (threads / threads_each).min(most).max(kernel.least_units()).ilog2());
    (fewest..=most_bits).map(|bit| 1 << bit).filter(|&units| units <= most).collect()
}

/// Those that let some pass finish in its fewest rounds, or in one more, with hardly a thread idle.
fn thread_counts(passes: &[Pass]) -> Vec<u32> {
    let mut counts = Vec::new();
    for pass in passes.iter().filter(|pass| pass.orientation != Orientation::Flat) {
        let fewest = pass.rounds(MOST_THREADS);
        counts.extend([fewest, fewest + 1].map(|rounds| pass.butterflies().div_ceil(rounds)));
    }
    counts.sort_unstable();
    counts.dedup();
    counts
}
