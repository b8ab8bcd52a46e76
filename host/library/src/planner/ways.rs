//! Lists the ways to transform along one axis, in one sweep or in several.

use super::bluestein::{leg_lengths, padded_lengths, shortest};
use super::factors::{fewest, splits};
use super::line::Line;
use super::long::{self, Stay};
use super::piece::{Part, Piece};
use super::port::Port;
use super::radices::has_radices;
use super::{Limits, Sweep, element_bytes};
use std::collections::BTreeSet;

/// How many of Bluestein's padded lengths are costed.
const PADDINGS: usize = 4;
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
                && sweep.laps() == 1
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
        let Piece { part, from, to, start, .. } = line.store.widest();
        let holds_it = matches!(part, Part::Whole | Part::Pair)
            && (from, start) == (0, 0)
            && to >= line.length.into();
        if self.reserved > 0 && source.buffer != target.buffer && holds_it {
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
            let heights = padded_lengths(least.div_ceil(rows).max(2));
            // The shortest wastes least, and the last is a power of two.
            for height in BTreeSet::from([heights[0], heights[heights.len() - 1]]) {
                let lengths = [fewest(height, capacity), vec![rows]].concat();
                let stay = self.in_scratch(height * rows);
                ways.push(long::chirped(&line, &self.ports, &stay, &lengths));
            }
        }
        ways
    }
}
