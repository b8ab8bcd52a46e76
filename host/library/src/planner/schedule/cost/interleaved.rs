//! The time of a launch that interleaves several passes.
//!
//! Their blocks share the multiprocessors, so one pass's arithmetic hides behind another's transfers. The L2 cache
//! serves all of those, and device memory only what the cache does not keep.

use super::demands::Demands;
use super::launch::{Prices, unevenness};
use crate::planner::schedule::footprint::SCHEDULERS;

/// What such a launch asks of a card.
#[derive(Clone, Debug)]
pub struct Interleaved {
    /// Each with its share of all that they load and store.
    pub passes: Vec<(f64, Demands)>,
    /// The share that one pass stores for the next.
    pub passed_on: f64,
    /// The same for what no later pass overwrites.
    pub left_in_scratch: f64,
    /// The share of the cache that waits between the passes.
    pub waiting: f64,
    /// The tickets between the passes of a group, over the card's resident blocks.
    pub slack: f64,
}

impl Interleaved {
    /// In copies of what its passes load and store.
    pub fn time(&self, prices: &Prices) -> f64 {
        let price = prices.constants;
        let evicted = (price.evicted * (self.waiting - price.cache_room)).clamp(0.0, 1.0);
        let kept = 2.0 * self.passed_on - price.written_back.min(1.0) * self.left_in_scratch;
        let code = self.passes.iter().map(|(_, it)| it.code).sum();
        let lack = (price.enough_slack * self.slowness(prices) - self.slack).max(0.0);
        let mut sums = [0.0; 5];
        for (share, it) in &self.passes {
            let parts =
                parts(prices, it, 1.0 - kept * (1.0 - evicted), code, 1.0 + price.stall * lack);
            sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += share * part);
        }
        total(sums)
    }

    /// The same for one of so many passes, if the others are like it and the cache has room.
    pub fn time_of_pass(prices: &Prices, it: &Demands, count: usize) -> f64 {
        let count = count as f64;
        total(parts(prices, it, 1.0 / count, count * it.code, 1.0))
    }

    /// The longest time of a block that others wait for, over the mean of all. A slower one needs more slack.
    fn slowness(&self, prices: &Prices) -> f64 {
        let blocks: f64 = self.passes.iter().map(|(share, it)| share / it.block_bytes).sum();
        let time: f64 = self.passes.iter().map(|(share, it)| share * lone(prices, it)).sum();
        let awaited = self.passes[..self.passes.len() - 1].iter();
        awaited.map(|(_, it)| lone(prices, it) * it.block_bytes).fold(0.0, f64::max) * blocks / time
    }
}

/// The times of device memory, the cache, the multiprocessors and waiting, and what nothing hides. A pass moves this
/// share of its data through device memory, all passes together have so many instructions, and waits grow by the `stall`.
fn parts(prices: &Prices, it: &Demands, uncached: f64, code: f64, stall: f64) -> [f64; 5] {
    let (price, cycle) = (prices.constants, prices.pace.cycle);
    let missed = (1.0 - price.near_instructions / code).max(0.0);
    let uneven = 1.0 + price.uneven_fetching * unevenness(it.warps.max(SCHEDULERS.into()));
    let fetching = cycle * uneven * price.fetched_bytes * missed * it.code / it.block_bytes;
    [
        uncached * prices.memory(it),
        cache(prices, it),
        price.interleaved_work * prices.work(it) + fetching,
        stall * lone(prices, it) / it.resident_blocks,
        prices.unhidden(it) + price.interleaved_crowding * f64::from(it.crowds_cache),
    ]
}

/// The time of the cache alone.
fn cache(prices: &Prices, it: &Demands) -> f64 {
    let price = prices.constants;
    let waste = price.cached_half_used_loads * it.column_waste.source
        + price.cached_half_used_stores * it.column_waste.target
        + price.cached_half_written_sectors * it.sector_waste;
    price.cached_transfer * prices.pace.of_memory(price.cached_by_pace) * (1.0 + waste)
}

/// That of a block which has its multiprocessor to itself.
fn lone(prices: &Prices, it: &Demands) -> f64 {
    let price = prices.constants;
    price.interleaved_transfer * cache(prices, it)
        + prices.pace.cycle * price.turn_bytes / it.block_bytes
}

/// They overlap less than in a launch of one pass, whose blocks are all alike.
fn total([overlapped @ .., unhidden]: [f64; 5]) -> f64 {
    overlapped.iter().map(|time| time * time).sum::<f64>().sqrt() + unhidden
}
