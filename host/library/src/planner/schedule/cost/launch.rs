//! The time of one launch.
//!
//! A multiprocessor is held back by the slowest of three things: device memory, its own arithmetic
//! and exchanges, and the wait for a block's loads when too few other blocks are there to fill it.

use super::constants::Constants;
use super::demands::Demands;
use super::expressions;
use super::pace::Pace;
use crate::planner::kernel::End;
use crate::planner::schedule::footprint::SCHEDULERS;

/// Stores into another buffer that waste more of their sectors cost no more.
const MOST_WASTE_ELSEWHERE: f64 = 1.5;
/// The instructions that their cache holds.
const CACHED_INSTRUCTIONS: f64 = 4000.0;
/// Those of 24 complex doubles.
const HEAVY_THREAD_BYTES: f64 = 384.0;
/// Each wait for a cluster. It keeps one that looks only a little cheaper from being chosen, as those were often slower.
const CLUSTER_WAIT: f64 = 0.1;
/// A cluster of 9 to 15 blocks leaves multiprocessors of its group idle. On an H200 those took so much longer.
const UNEVEN_CLUSTER: f64 = 1.12;

// The survey has no fused loops. These are from those of `bindings/python/benchmarks/fused`, on an H100 and an H200.
/// Each further time that expressions make a thread run so many instructions, which outgrow the next cache too. On
/// an H100 such kernels took 2.7 to 3.8 times as long as with twice the threads.
const VERY_LONG_CODE: f64 = 8.0;
const MOST_INSTRUCTIONS: f64 = 5600.0;
/// A share of the work, for each further time that a lone warp runs so many instructions. The warps of a block that
/// run side by side fetch them together.
const FETCHING: f64 = 0.5;
const NEAR_INSTRUCTIONS: f64 = 2200.0;
/// The same for resident warps that the schedulers cannot share evenly, if the busiest had twice its share.
const IDLE_SCHEDULERS: f64 = 0.25;

/// The constants, for one card and precision.
#[derive(Clone, Copy)]
pub struct Prices<'a> {
    pub constants: &'a Constants,
    pub pace: Pace,
    /// What waste in device memory costs, beside that on an H200.
    waste: f64,
}

impl<'a> Prices<'a> {
    pub fn new(constants: &'a Constants, pace: Pace) -> Self {
        Self { constants, pace, waste: pace.of_memory(constants.waste_by_pace) }
    }

    /// In copies of what it loads and stores.
    pub fn time(&self, it: &Demands) -> f64 {
        let Constants { lone_transfer, lone_transfer_prefetched, crowded_cache, .. } =
            *self.constants;
        let memory = self.memory(it);
        let prefetches = it.traits.prefetches && it.exchanges > 0.0;
        let transfer = if prefetches { lone_transfer_prefetched } else { lone_transfer };
        let waiting = (transfer * memory + self.lone_work(it)) / it.resident_blocks;
        let slowness = if it.traits.is_uneven_cluster { UNEVEN_CLUSTER } else { 1.0 };
        soft_maximum([memory, self.work(it), waiting]) * slowness
            + self.waste * crowded_cache * f64::from(it.crowds_cache)
            + self.unhidden(it)
    }

    /// What tells a kernel's schedules apart besides. Between launches, the other constants allow for it.
    pub fn preference(&self, it: &Demands) -> f64 {
        let fetching =
            (it.code / NEAR_INSTRUCTIONS - 1.0).max(0.0) / it.warps.min(SCHEDULERS.into());
        let idle = unevenness(it.resident_blocks * it.warps);
        let share = match has_long_code(it) {
            true => FETCHING * fetching + IDLE_SCHEDULERS * idle,
            false => self.constants.lone_fetching * fetching,
        };
        let of_expressions =
            || expressions::preference(it, self.time(it), self.work(it), self.memory(it));
        share * self.work(it)
            + self.constants.reordered_kib * it.block_bytes / 1024.0
                * f64::from(it.traits.has_rader)
            + if it.traits.has_expressions { of_expressions() } else { 0.0 }
    }

    /// The time of device memory alone.
    pub fn memory(&self, it: &Demands) -> f64 {
        let (price, traits) = (self.constants, &it.traits);
        let is_tall = |end: End| f64::from(traits.has_tall_columns[end]);
        let tall =
            price.tall_loads * is_tall(End::Source) + price.tall_stores * is_tall(End::Target);
        let narrow = (is_tall(End::Source) + is_tall(End::Target)) * (it.narrowness - 1.0).max(0.0);
        let waste = price.half_used_loads * it.column_waste.source
            + price.half_used_stores * it.column_waste.target
            + price.half_written_sectors * it.sector_waste.min(price.most_sector_waste).powi(2)
            + price.half_written_elsewhere
                * it.sector_waste.min(MOST_WASTE_ELSEWHERE)
                * f64::from(traits.stores_elsewhere)
            + price.four_step_table * f64::from(traits.has_four_step_twiddle) / it.radices.source
            + price.partners * f64::from(traits.has_partners)
            + tall * it.narrowness.min(1.0)
            + price.narrow_tall_columns * narrow
            + price.tall_partners
                * f64::from(traits.has_partners)
                * is_tall(End::Target)
                * it.narrowness;
        (1.0 + traits.spread) / 2.0 + self.waste * waste
    }

    /// The time of the multiprocessors alone.
    pub fn work(&self, it: &Demands) -> f64 {
        let price = self.constants;
        let on_chip = price.exchange * it.exchanges
            + price.post_processing * f64::from(it.has_post_processing)
            + price.conflicts * it.conflicts
            + price.half_used_spectrum * it.spectrum_waste
            + price.reordering * f64::from(it.traits.has_rader)
            + price.send * it.sends
            + price.half_sent_sectors * it.sent_waste[0]
            + price.half_sent_lines * it.sent_waste[1]
            + price.half_used_in_cluster
                * it.sends
                * it.column_waste.source.min(it.column_waste.target);
        let slowness = 1.0 + price.half_speed_warps / (it.resident_blocks * it.warps);
        let arithmetic = price.instruction * self.pace.arithmetic * slowness * it.instructions;
        self.pace.cycle * (arithmetic + it.held * on_chip + price.half_used_lines * it.line_waste)
    }

    /// What a block that had its multiprocessor to itself would take, besides its transfers.
    fn lone_work(&self, it: &Demands) -> f64 {
        let price = self.constants;
        let delays = price.pass_bytes * (it.exchanges + 1.0)
            + price.send_bytes * it.sends
            + price.instruction_bytes * it.code;
        price.lone_work * self.work(it) + self.pace.cycle * delays / it.block_bytes
    }

    /// What nothing overlaps.
    pub fn unhidden(&self, it: &Demands) -> f64 {
        let price = self.constants;
        let outgrown = |room: f64| (it.code / room - 1.0).max(0.0);
        let stalls = price.distant_spectrum * f64::from(it.traits.has_distant_spectrum)
            + price.spill * it.held * it.spilled_bytes / it.thread_bytes
            + price.tight_registers * f64::from(it.may_spill)
            + price.ragged_pass * it.ragged_passes
            + price.long_code * outgrown(CACHED_INSTRUCTIONS);
        let wait = CLUSTER_WAIT
            + price.sending_warp * it.warps
            + price.lone_cluster * f64::from(it.resident_blocks < 2.0);
        let reordering =
            price.lone_reordering * f64::from(it.traits.has_rader) / it.resident_blocks;
        let threads = price.last_butterflies * f64::from(it.traits.has_four_step_twiddle)
            / it.radices.target
            + price.heavy_threads * f64::from(it.thread_bytes > HEAVY_THREAD_BYTES);
        self.waste * stalls
            + self.pace.cycle * (wait * it.sends + reordering + threads)
            + f64::from(has_long_code(it)) * VERY_LONG_CODE * outgrown(MOST_INSTRUCTIONS)
            + price.doubling * (it.block_bytes / 4096.0 * it.thread_bytes / 64.0).log2()
    }
}

/// What the busiest scheduler gets of so many warps beyond its share, over that share.
pub fn unevenness(warps: f64) -> f64 {
    let share = warps / f64::from(SCHEDULERS);
    share.ceil() / share - 1.0
}

/// Rader's reorderings make the code as long as expressions do.
fn has_long_code(it: &Demands) -> bool {
    it.traits.has_expressions || it.traits.has_rader
}

/// Near the largest, and a little more when another is close to it.
fn soft_maximum(times: [f64; 3]) -> f64 {
    times.iter().map(|time| time.powi(8)).sum::<f64>().sqrt().sqrt().sqrt()
}
