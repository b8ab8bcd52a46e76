//! The ways in which a block could carry out a sweep.

use super::limits::MOST_THREADS;
use super::pass::{Course, Pass};
use super::{Limits, Sweep};
use gpu_kernels::butterfly::butterfly;

/// The radices of a sweep, and the size of its blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// The radices of the passes down the columns, which come first.
    pub down: Vec<u32>,
    /// The radices of the passes along the rows.
    pub along: Vec<u32>,
    /// Whether the data is loaded in its order in memory, at the cost of one more exchange.
    pub flat_load: bool,
    /// Whether the data is stored in its order in memory, at the cost of one more exchange.
    pub flat_store: bool,
    /// The lines, or the tiles, that a block takes.
    pub units: u32,
    /// The threads of a block.
    pub threads: u32,
}

impl Schedule {
    pub(super) fn passes(&self) -> impl Iterator<Item = Pass> {
        let [height, width] = self.tile();
        let flat = |wanted: bool| wanted.then_some(Pass::flat(self.elements()));
        (flat(self.flat_load).into_iter())
            .chain(Pass::of_axis(Course::Down, &self.down, self.units * width))
            .chain(Pass::of_axis(Course::Along, &self.along, self.units * height))
            .chain(flat(self.flat_store))
    }

    /// The height and the width of a unit.
    pub(super) fn tile(&self) -> [u32; 2] {
        [&self.down, &self.along].map(|radices| radices.iter().product())
    }

    /// The elements that a block holds.
    pub(super) fn elements(&self) -> u32 {
        let [height, width] = self.tile();
        self.units * height * width
    }
}

/// Every schedule that is worth costing. There is at least one, if the sweep fits a block and its
/// lengths have no prime factor above 31.
pub fn schedules<T>(sweep: Sweep, limits: &Limits) -> Vec<Schedule> {
    let (height, width) = match sweep {
        Sweep::Rows { length: 1 } => {
            return vec![Schedule {
                flat_load: true,
                units: 1024,
                threads: 256,
                ..Schedule::default()
            }];
        }
        Sweep::Rows { length } => (1, length),
        Sweep::Columns { length, .. } => (length, 1),
        Sweep::Tile { height, width } => (height, width),
    };
    let most_units = limits.block_capacity::<T>() as u32 / sweep.unit_len();
    let mut all = Vec::new();
    for down in &orders(height) {
        for along in &orders(width) {
            let short = |radix: Option<&u32>| radix.is_some_and(|radix| width / radix < 24);
            let load_short =
                if down.is_empty() { short(along.first()) } else { width > 1 && width < 16 };
            for (flat_load, flat_store) in
                [(false, false), (false, true), (true, false), (true, true)]
            {
                if flat_load && !load_short || flat_store && !short(along.last()) {
                    continue;
                }
                let mut schedule = Schedule {
                    down: down.clone(),
                    along: along.clone(),
                    flat_load,
                    flat_store,
                    units: 1,
                    threads: 0,
                };
                let fewest = schedule.passes().map(Pass::butterflies).min().unwrap_or(1);
                let mut units: Vec<u32> = match sweep {
                    Sweep::Columns { .. } => (0..9)
                        .map(|bit| 1 << bit)
                        .filter(|&u| {
                            u <= most_units
                                && (u * fewest >= 64 || 2 * u > most_units)
                                && (u * fewest <= 1024 || u <= 16)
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
                    for pass in schedule.passes().filter(|pass| pass.radix > 1) {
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
