//! Predicts how long a schedule takes, in copies: 1 is the time to copy what it loads and stores.
//!
//! A schedule makes [`Demands`], which the [`Constants`] price for a card's bandwidth, cache and arithmetic. Those are
//! fitted to the timings in `host/bench/timings`, as docs/measuring.md describes. A cost is no promise of a time.
//! Small batches have a model of their own, in `latency.rs`.

mod arithmetic;
mod constants;
mod demands;
mod expressions;
mod fitted;
mod interleaved;
mod latency;
mod launch;
mod pace;
mod runs;
mod spectrum;

pub use constants::Constants;
pub use demands::Demands;
pub use fitted::FITTED;
pub use interleaved::Interleaved;
pub use latency::Latency;
pub use launch::Prices;
pub use pace::Pace;

use super::block_schedule::ScheduledKernel;
use super::footprint::Footprint;
use super::radices::factorings;
use crate::planner::kernel::Kernel;
use crate::planner::limits::Limits;
use arithmetic::butterfly_instructions;
use demands::Traits;
use std::marker::PhantomData;

/// About how many instructions an exchange is worth, for each value.
const EXCHANGE_INSTRUCTIONS: u32 = 16;

/// The costs of one kernel's schedules.
pub struct Model<'a, T> {
    limits: &'a Limits,
    traits: Traits,
    pub prices: Prices<'static>,
    is_between_launches: bool,
    precision: PhantomData<fn(T)>,
}

impl<'a, T> Model<'a, T> {
    pub fn new(kernel: &Kernel, limits: &'a Limits) -> Self {
        let (traits, prices) =
            (Traits::of::<T>(kernel, limits), Prices::new(&FITTED, Pace::of::<T>(limits)));
        Self { limits, traits, prices, is_between_launches: false, precision: PhantomData }
    }

    /// The model that compares launches, and not the schedules of one.
    pub fn between_launches(self) -> Self {
        Self { is_between_launches: true, ..self }
    }

    pub fn demands(&self, scheduled: &ScheduledKernel, footprint: &Footprint) -> Demands {
        Demands::of::<T>(self.traits, scheduled, footprint, self.limits)
    }

    pub fn cost(&self, scheduled: &ScheduledKernel, footprint: &Footprint) -> f64 {
        self.price(&self.demands(scheduled, footprint))
    }

    pub fn price(&self, demands: &Demands) -> f64 {
        let preference =
            if self.is_between_launches { 0.0 } else { self.prices.preference(demands) };
        self.prices.time(demands) + preference
    }
}

/// A rough measure, in instructions, of one transform's arithmetic and exchanges.
pub fn work_estimate(length: u32) -> u32 {
    let pass = |&radix: &u32| {
        length / radix * butterfly_instructions(radix, 2) + length * EXCHANGE_INSTRUCTIONS
    };
    let sets = factorings(length);
    sets.iter().map(|radices| radices.iter().map(pass).sum()).min().unwrap_or(u32::MAX)
}
