//! One way in which a block can carry out a sweep.

use super::pass::{Course, Pass};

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

    /// The most values that a thread holds at once.
    pub(super) fn values_per_thread(&self) -> u32 {
        self.passes().map(|pass| pass.rounds(self.threads) * pass.radix).max().unwrap_or(1)
    }

    /// The elements that a block holds.
    pub(super) fn elements(&self) -> u32 {
        let [height, width] = self.tile();
        self.units * height * width
    }
}
