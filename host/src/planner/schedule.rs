//! The ways in which a block could carry out a sweep.

use super::limits::MOST_THREADS;
use super::pass::Pass;
use super::{Limits, Sweep};
use gpu_kernels::butterfly::butterfly;

/// The radices of a sweep, and the size of its blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The radices of the passes down the columns, which come first.
    pub down: Vec<u32>,
    /// The radices of the passes along the rows. A 1 at either end only moves the data, in whole runs.
    pub along: Vec<u32>,
    /// The lines, or the tiles, that a block takes.
    pub units: u32,
    /// The threads of a block.
    pub threads: u32,
}

impl Schedule {
    pub(super) fn passes(&self) -> impl Iterator<Item = Pass> + Clone {
        let [height, width] =
            [&self.down, &self.along].map(|radices| radices.iter().product::<u32>());
        let down = Pass::along_axis(&self.down, self.units * width, true);
        down.chain(Pass::along_axis(&self.along, self.units * height, false))
    }

    /// The elements that a block holds.
    pub(super) fn elements(&self) -> u32 {
        self.down.iter().chain(&self.along).product::<u32>() * self.units
    }
}

/// Every schedule that is worth costing. There is at least one, if the sweep fits a block and its
/// lengths have no prime factor above 31.
pub fn schedules<T>(sweep: Sweep, limits: &Limits) -> Vec<Schedule> {
    let (downs, alongs) = match sweep {
        Sweep::Rows { length } => (vec![vec![]], staged(orders(length), true)),
        Sweep::Columns { length, .. } => (orders(length), vec![vec![]]),
        Sweep::Tile { height, width } => (orders(height), staged(orders(width), false)),
    };
    let most_units = limits.block_capacity::<T>() as u32 / sweep.unit_len();
    let mut all = Vec::new();
    for down in &downs {
        for along in &alongs {
            let mut schedule =
                Schedule { down: down.clone(), along: along.clone(), units: 1, threads: 0 };
            let fewest = schedule.passes().map(Pass::butterflies).min().unwrap_or(1);
            let mut units: Vec<u32> = match sweep {
                Sweep::Columns { .. } => (0..9)
                    .map(|bit| 1 << bit)
                    .filter(|&u| {
                        u <= most_units
                            && (u * fewest >= 64 || 2 * u > most_units)
                            && (u * fewest <= 2048 || u <= 16)
                    })
                    .collect(),
                _ => [64, 96, 128, 192, 256, 384, 512]
                    .iter()
                    .map(|threads| (threads / fewest).clamp(1, most_units))
                    .collect(),
            };
            units.dedup();
            for units in units {
                schedule.units = units;
                let mut counts: Vec<u32> = Vec::new();
                for pass in schedule.passes().filter(|pass| pass.radix > 1 || sweep.unit_len() == 1)
                {
                    let least = pass.butterflies().div_ceil(MOST_THREADS);
                    counts.extend(
                        (least..least + 2).map(|rounds| pass.butterflies().div_ceil(rounds)),
                    );
                }
                counts.sort_unstable();
                counts.dedup();
                all.extend(
                    counts.into_iter().map(|threads| Schedule { threads, ..schedule.clone() }),
                );
            }
        }
    }
    all
}

fn staged(orders: Vec<Vec<u32>>, on_load: bool) -> Vec<Vec<u32>> {
    let mut all = Vec::new();
    for radices in orders {
        let length: u32 = radices.iter().product();
        if length == 1 {
            return vec![vec![1]];
        }
        let short = |radix: u32| length / radix < 32;
        let befores: &[&[u32]] = if on_load && short(radices[0]) { &[&[], &[1]] } else { &[&[]] };
        let afters: &[&[u32]] =
            if short(radices[radices.len() - 1]) { &[&[], &[1]] } else { &[&[]] };
        for before in befores {
            all.extend(afters.iter().map(|after| [before, &radices[..], after].concat()));
        }
    }
    all
}

fn orders(length: u32) -> Vec<Vec<u32>> {
    let mut sets = factorings(length, u32::MAX);
    let fewest = sets.iter().map(Vec::len).min().unwrap_or(0);
    sets.retain(|set| set.len() <= fewest + 1);
    let mut all = Vec::new();
    for set in sets {
        for turn in 0..set.len().max(1) {
            let mut order = set.clone();
            order.rotate_left(turn);
            all.push(order.clone());
            order.reverse();
            all.push(order);
        }
    }
    all.sort();
    all.dedup();
    all
}

/// The ways to write `length` as a product of radices up to `largest`, each from the largest down.
fn factorings(length: u32, largest: u32) -> Vec<Vec<u32>> {
    if length == 1 {
        return vec![vec![]];
    }
    let radices = butterfly::R.iter().map(|&radix| radix as u32);
    radices
        .filter(|&radix| radix <= largest && length.is_multiple_of(radix))
        .flat_map(|radix| {
            factorings(length / radix, radix)
                .into_iter()
                .map(move |rest| [vec![radix], rest].concat())
        })
        .collect()
}
