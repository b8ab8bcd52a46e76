//! Lists the schedules of a sweep, and finds the cheapest.

use super::cost::cost;
use super::footprint::Footprint;
use super::pass::{Course, Pass};
use super::{Limits, Schedule, Sweep};
use crate::recipe::MOST_THREADS;
use gpu_kernels::butterfly::butterfly;

/// How many of the schedules that look cheapest are laid out and costed in full.
const SHORTLIST: usize = 24;
/// A block takes as many rows or tiles as give it about one of these numbers of threads.
const BLOCK_SIZES: [u32; 6] = [64, 96, 128, 192, 256, 384];
/// A flat pass is tried where a warp would otherwise move runs shorter than this.
const SHORT_RUN: u32 = 24;

/// The planner's choice. There is one if the sweep fits a block and has no prime factor above 31.
pub fn cheapest<T>(sweep: Sweep, limits: &Limits) -> Schedule {
    let mut best = (f64::INFINITY, Schedule::default());
    for (estimate, schedule) in shortlist::<T>(sweep, limits, SHORTLIST) {
        // Laying out the exchanges is the slow part, and seldom lowers an estimate.
        if estimate >= best.0 {
            break;
        }
        let cost = full_cost::<T>(sweep, &schedule, limits);
        if cost < best.0 {
            best = (cost, schedule);
        }
    }
    best.1
}

/// Up to `count` schedules of a sweep, from the cheapest, each with its predicted time in copies.
///
/// # Panics
/// May panic if [`check`](super::check) would refuse the sweep's transform.
pub fn ranked<T>(sweep: Sweep, limits: &Limits, count: usize) -> Vec<(f64, Schedule)> {
    let mut best = shortlist::<T>(sweep, limits, count);
    best.iter_mut().for_each(|(cost, schedule)| *cost = full_cost::<T>(sweep, schedule, limits));
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    best
}

fn full_cost<T>(sweep: Sweep, schedule: &Schedule, limits: &Limits) -> f64 {
    cost::<T>(sweep, schedule, &Footprint::padded::<T>(schedule, limits), limits)
}

/// The schedules that look cheapest before padding and bank conflicts are counted.
fn shortlist<T>(sweep: Sweep, limits: &Limits, count: usize) -> Vec<(f64, Schedule)> {
    let mut best: Vec<(f64, Schedule)> = Vec::new();
    for_each_schedule::<T>(sweep, limits, |schedule| {
        let estimate =
            cost::<T>(sweep, schedule, &Footprint::unpadded::<T>(schedule, limits), limits);
        let rank = best.partition_point(|(known, _)| *known <= estimate);
        if rank < count {
            best.truncate(count - 1);
            best.insert(rank, (estimate, schedule.clone()));
        }
    });
    best
}

fn for_each_schedule<T>(sweep: Sweep, limits: &Limits, mut visit: impl FnMut(&Schedule)) {
    let (height, width) = match sweep {
        Sweep::Rows { length: 1 } => {
            return visit(&Schedule {
                flat_load: true,
                units: 1024,
                threads: 256,
                ..Schedule::default()
            });
        }
        Sweep::Rows { length } => (1, length),
        Sweep::Columns { length, .. } => (length, 1),
        Sweep::Tile { height, width } => (height, width),
    };
    let most_units = (limits.block_capacity::<T>() as u32 / sweep.unit_len()).max(1);
    let alongs = orders(width);
    for down in orders(height) {
        for along in &alongs {
            let radices = Schedule {
                down: down.clone(),
                along: along.clone(),
                units: 1,
                ..Schedule::default()
            };
            for_each_block(sweep, radices, most_units, &mut visit);
        }
    }
}

/// Tries each size of block and each use of flat passes, given a schedule for one unit.
fn for_each_block(
    sweep: Sweep,
    mut schedule: Schedule,
    most_units: u32,
    visit: &mut impl FnMut(&Schedule),
) {
    let flats = flat_choices(sweep, &schedule.along);
    for units in unit_counts(sweep, &schedule, most_units) {
        schedule.units = units;
        for threads in thread_counts(&schedule) {
            schedule.threads = threads;
            for &flat in &flats {
                (schedule.flat_load, schedule.flat_store) = flat;
                visit(&schedule);
            }
        }
    }
}

/// Whether to load flat, and whether to store flat. Each is tried only where its runs would be short.
fn flat_choices(sweep: Sweep, along: &[u32]) -> Vec<(bool, bool)> {
    // Columns have no passes along the rows, and are never flat.
    let (Some(first), Some(last)) = (along.first(), along.last()) else {
        return vec![(false, false)];
    };
    let width: u32 = along.iter().product();
    // A tile's first pass goes down its columns, so it loads whole rows.
    let load_run = if let Sweep::Tile { .. } = sweep { width } else { width / first };
    let store_run = width / last;
    let mut choices = vec![(false, false), (false, true), (true, false), (true, true)];
    choices.retain(|&(load, store)| {
        (!load || load_run < SHORT_RUN) && (!store || store_run < SHORT_RUN)
    });
    choices
}

/// How many lines or tiles a block might take, given a schedule for one.
fn unit_counts(sweep: Sweep, one: &Schedule, most: u32) -> Vec<u32> {
    let threads_each = one.passes().map(Pass::butterflies).min().unwrap_or(1);
    let mut counts: Vec<u32> = match sweep {
        // A power of two keeps each block's part of a row on whole sectors.
        Sweep::Columns { .. } => {
            let fewest = (BLOCK_SIZES[0] / threads_each).clamp(1, most).ilog2();
            (fewest..=(MOST_THREADS / threads_each).max(16).min(most).ilog2())
                .map(|bit| 1 << bit)
                .collect()
        }
        _ => BLOCK_SIZES.iter().map(|threads| (threads / threads_each).clamp(1, most)).collect(),
    };
    counts.dedup();
    counts
}

/// Those that let some pass finish in its fewest rounds, or in one more, with hardly a thread idle.
fn thread_counts(schedule: &Schedule) -> Vec<u32> {
    let mut counts = Vec::new();
    for pass in schedule.passes().filter(|pass| pass.course != Course::Flat) {
        let fewest = pass.rounds(MOST_THREADS);
        counts.extend([fewest, fewest + 1].map(|rounds| pass.butterflies().div_ceil(rounds)));
    }
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// The radices for a length, in the fewest passes or one more. Each set comes in every rotation, forwards
/// and backwards, which puts each radix first and each last.
fn orders(length: u32) -> Vec<Vec<u32>> {
    let sets = factorings(length, u32::MAX);
    let fewest = sets.iter().map(Vec::len).min().unwrap_or(0);
    let mut orders = Vec::new();
    for mut set in sets.into_iter().filter(|set| set.len() <= fewest + 1) {
        for _ in 0..set.len().max(1) {
            orders.extend([set.clone(), set.iter().rev().copied().collect()]);
            set.rotate_left(usize::from(length > 1));
        }
    }
    orders.sort_unstable();
    orders.dedup();
    orders
}

/// The ways to write `length` as a product of radices up to `largest`, each from the largest down.
fn factorings(length: u32, largest: u32) -> Vec<Vec<u32>> {
    if length == 1 {
        return vec![vec![]];
    }
    let radices = butterfly::R.iter().map(|&radix| radix as u32);
    let starting_with = |radix| {
        factorings(length / radix, radix).into_iter().map(move |rest| [vec![radix], rest].concat())
    };
    radices
        .filter(|&radix| radix <= largest && length.is_multiple_of(radix))
        .flat_map(starting_with)
        .collect()
}
