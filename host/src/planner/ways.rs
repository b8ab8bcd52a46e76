//! Lists the ways to transform along one axis, in one sweep or in several.

use super::bluestein::{leg_lengths, padded_lengths, shortest};
use super::line::{Core, Line};
use super::long::{self, Factor, Stay};
use super::piece::Part;
use super::port::Port;
use super::radices::has_radices;
use super::{Limits, Sweep, element_bytes};

/// How many padded lengths, and how many splits into each number of factors, are costed.
const PADDINGS: usize = 4;
const SPLITS: usize = 8;
/// A block that has room for only less than this of each row wastes sectors, and two sweeps may win.
const LEAST_COLUMN_BYTES: u32 = 32;
/// The rows of a long Bluestein transform are a power of two. These many are tried, up to this.
const ROW_CHOICES: u32 = 5;
const LONGEST_ROWS: u32 = 4096;

/// One axis of a transform.
pub struct Axis {
    pub line: Line,
    /// Its source and its target.
    pub ports: [Port; 2],
    /// The real numbers of each item's scratch that hold an array, and that it must leave alone.
    pub reserved: i64,
}

impl Axis {
    /// There is at least one.
    pub fn ways<T>(&self, limits: &Limits) -> Vec<Vec<Sweep>> {
        let (line, capacity) = (self.line.halved(), limits.block_capacity::<T>() as u32);
        let [source, target] = &self.ports;
        let legs = leg_lengths(line.length, line.live(), capacity)
            .into_iter()
            .map(|padded| line.leg(padded));
        let legs = legs.filter(|leg| leg.room() <= capacity).take(PADDINGS);
        let sweeps: Vec<_> =
            legs.map(|leg| Sweep::of_lines(source.clone(), leg, target.clone())).collect();
        let cramped = |sweep: &Sweep| {
            sweep.has_columns()
                && capacity / sweep.room() * element_bytes::<T>() < LEAST_COLUMN_BYTES
        };

        let mut ways = Vec::new();
        if sweeps.iter().all(cramped) {
            let stay = self.stay(&line);
            let splits = splits(&line, capacity).into_iter();
            ways.extend(splits.map(|factors| long::split(&line, &self.ports, &stay, &factors)));
            if !has_radices(line.length as usize) {
                ways.extend(self.chirped(capacity));
            }
        }
        ways.extend(sweeps.into_iter().map(|sweep| vec![sweep]));
        ways
    }

    /// Scratch, unless that is taken and the target is free. A target that may be the input is not.
    fn stay(&self, line: &Line) -> Stay {
        let [source, target] = &self.ports;
        let part = line.store.widest().part;
        if self.reserved > 0 && source.buffer != target.buffer && part != Part::Re {
            return Stay { port: target.clone(), complex: part == Part::Whole };
        }
        self.in_scratch(line.length)
    }

    fn in_scratch(&self, length: u32) -> Stay {
        Stay { port: self.ports[0].in_scratch(length, self.reserved), complex: true }
    }

    fn chirped(&self, capacity: u32) -> Vec<Vec<Sweep>> {
        let line = self.line.unhalved();
        let (least, longest) = (shortest(line.live()), capacity.min(LONGEST_ROWS).ilog2());
        let mut ways = Vec::new();
        for rows in (longest + 1 - ROW_CHOICES..=longest).map(|bits| 1 << bits) {
            let mut heights = padded_lengths(least.div_ceil(rows).max(2));
            heights.drain(1..heights.len().max(2) - 1);
            for height in heights {
                let plain = |length| (length <= capacity).then_some(length);
                let fewest = (1..)
                    .map(|count| factorings(height, count, &plain))
                    .find(|found| !found.is_empty());
                let lengths = fewest.into_iter().flatten().next().into_iter().flatten();
                let lengths: Vec<_> = lengths.map(|factor| factor.length).chain([rows]).collect();
                ways.push(long::chirped(
                    &line,
                    &self.ports,
                    &self.in_scratch(height * rows),
                    &lengths,
                ));
            }
        }
        ways
    }
}

/// The most even splits into the fewest factors that fit a block, and into three if two would do.
fn splits(line: &Line, capacity: u32) -> Vec<Vec<Factor>> {
    let padded = |length| leg_lengths(length, [length; 2], capacity).first().copied();
    // The sweep with the mirror step takes two strands at a time.
    let fits = |factors: &Vec<Factor>| {
        let twins = |factor: &Factor| 2 * factor.padded.max(factor.length + 1) <= capacity;
        match line.core {
            Core::ToPairs => twins(&factors[0]),
            Core::FromPairs => twins(&factors[factors.len() - 1]),
            _ => true,
        }
    };
    let mut splits = Vec::new();
    for count in 2..=line.length.ilog2() {
        splits
            .extend(factorings(line.length, count, &padded).into_iter().filter(fits).take(SPLITS));
        if !splits.is_empty() && count > 2 {
            break;
        }
    }
    splits
}

/// The ways to write `n` as `count` factors above 1 that have a `padded` length, from the most even.
fn factorings(n: u32, count: u32, padded: &dyn Fn(u32) -> Option<u32>) -> Vec<Vec<Factor>> {
    let small = (1..=n.isqrt()).filter(|&divisor| n.is_multiple_of(divisor));
    let mut divisors: Vec<u32> = small.flat_map(|divisor| [divisor, n / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    let factor = |&length: &u32| Some(Factor { length, padded: padded(length)? });
    let factors: Vec<_> = divisors[1..].iter().filter_map(factor).collect();
    let largest = factors.last().map_or(0, |factor| u64::from(factor.length));

    let mut partial = vec![(n, Vec::new())];
    for left in (0..count).rev() {
        let mut longer = Vec::new();
        for (rest, chosen) in partial {
            let leaves_room = |factor: &&Factor| {
                rest % factor.length == 0
                    && u64::from(rest / factor.length) <= largest.saturating_pow(left)
            };
            let next = factors.iter().filter(leaves_room);
            longer.extend(
                next.map(|&factor| (rest / factor.length, [&chosen[..], &[factor]].concat())),
            );
        }
        partial = longer;
    }
    let mut ways: Vec<_> = partial.into_iter().map(|(_, factors)| factors).collect();
    ways.sort_by_key(|factors| factors.iter().map(|factor| factor.padded).sum::<u32>());
    ways
}
