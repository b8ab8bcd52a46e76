//! How a card's multiprocessors compare with its memory.

use crate::planner::limits::Limits;

/// The card whose times the constants are.
const REFERENCE: Limits = Limits::SM_90;
/// An H100's pace. Memory's own costs are not known to fall any further.
const SLOWEST_TIMED: f64 = 0.7;

/// Each is a time beside that of a copy, over the same on an H200.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// That of a multiprocessor's cycle.
    pub cycle: f64,
    /// That of an instruction in the plan's precision, over that of a cycle.
    pub arithmetic: f64,
}

impl Pace {
    pub fn of<T>(limits: &Limits) -> Self {
        let bytes_per_cycle = |card: &Limits| {
            f64::from(card.bandwidth)
                / (f64::from(card.multiprocessors) * f64::from(card.clock)).max(1.0)
        };
        let lanes = |card: &Limits| {
            f64::from(
                if size_of::<T>() == 4 { card.single_lanes } else { card.double_lanes }.max(1),
            )
        };
        Self {
            cycle: bytes_per_cycle(limits) / bytes_per_cycle(&REFERENCE),
            arithmetic: lanes(&REFERENCE) / lanes(limits),
        }
    }

    /// That of something in the memory system, which follows the cycle by a power.
    pub fn of_memory(self, power: f64) -> f64 {
        self.cycle.max(SLOWEST_TIMED).powf(power)
    }
}
