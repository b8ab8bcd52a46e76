//! Predicts how long a launch takes when its batch is small: in the L2 cache, and too few blocks to hide a wait.
//!
//! The busiest multiprocessor waits for each wave of its blocks, and then shares its arithmetic and its way to the
//! cache among them. The cache takes stores at a pace of its own.
//!
//! All times are microseconds. They are fitted to `survey --batches` on an H200, in a CUDA graph.
//!
//! The fit was by least squares, to 2,100 timings with 1, 4, 16 and 64 items. On average the model's choice was 5%
//! slower than the best of those.

use super::arithmetic::instructions;
use super::runs::{Runs, sends};
use crate::planner::kernel::{End, Ends};
use crate::planner::limits::{
    CACHE_LINE_BYTES, Limits, PORTABLE_CLUSTER_BLOCKS, SECTOR_BYTES, element_bytes,
};
use crate::planner::schedule::block_schedule::ScheduledKernel;
use crate::planner::schedule::footprint::Footprint;

/// A launch that does nothing, if it starts early and if it waits its turn.
const LAUNCH: f64 = 1.0;
const LATE_LAUNCH: f64 = 1.4;
/// Placing each block of a cluster.
const CLUSTERED_BLOCK: f64 = 3.7e-3;
/// The share of the multiprocessors that clusters reach, and that large ones do.
const REACH: f64 = 0.9;
const LARGE_REACH: f64 = 0.85;

// A wave's wait.
const OWN_INSTRUCTION: f64 = 0.84e-3;
const EXCHANGE: f64 = 0.12;
const SEND: f64 = 0.68;
const FOUR_STEP_TWIDDLE: f64 = 0.3;

// A block's share of its multiprocessor.
const INSTRUCTION: f64 = 0.63e-5;
const SPILLED_REGISTER: f64 = 0.53e-4;
/// For each byte of the sectors that it loads or sends, and of the cache lines that it stores to.
const LOADED: f64 = 0.23e-5;
const SENT: f64 = 1.9e-5;
const STORED: f64 = 0.67e-5;

// A block's share of the L2 cache: for each byte of its sectors, and of the lines that it stores to.
const CACHE_SECTORS: Ends<f64> = Ends { source: 0.05e-6, target: 0.27e-6 };
const CACHE_LINES: f64 = 0.055e-6;

/// The time of one schedule, for any small batch.
#[derive(Clone, Debug)]
pub struct Latency {
    blocks_per_item: f64,
    multiprocessors: f64,
    resident_blocks: f64,
    launch: f64,
    /// What each block adds to the launch, to its multiprocessor's time, and to the cache's.
    placing: f64,
    work: f64,
    cache: f64,
    wait: f64,
}

impl Latency {
    pub(crate) fn of<T>(scheduled: &ScheduledKernel, limits: &Limits) -> Self {
        let ScheduledKernel { kernel, units, threads, .. } = *scheduled;
        let (footprint, sends) =
            (Footprint::unpadded::<T>(scheduled, limits), sends::<T>(scheduled));
        let ([instructions, busiest_thread], width) =
            (instructions::<T>(scheduled), size_of::<T>() as f64 / 4.0);
        let runs = Ends::from_fn(|end| Runs::of::<T>(end, scheduled));
        let touched = |end: End, granule| {
            let bytes =
                kernel.access[end].moved * f64::from(units * kernel.lines[end].real_bytes::<T>());
            bytes * (1.0 + runs[end].waste(granule))
        };
        let sent = sends.iter().map(|runs| 1.0 + runs.waste(SECTOR_BYTES)).sum::<f64>()
            * f64::from(scheduled.elements() * element_bytes::<T>());
        let (placing, reach) = match &kernel.cluster {
            None => (0.0, 1.0),
            Some(cluster) if cluster.blocks <= PORTABLE_CLUSTER_BLOCKS => (CLUSTERED_BLOCK, REACH),
            Some(_) => (CLUSTERED_BLOCK, LARGE_REACH),
        };
        Self {
            blocks_per_item: kernel.units_per_item() as f64 / f64::from(units),
            multiprocessors: (reach * f64::from(limits.multiprocessors)).max(1.0),
            resident_blocks: footprint.resident_blocks.into(),
            launch: if limits.overlaps_launches { LAUNCH } else { LATE_LAUNCH },
            placing,
            work: f64::from(kernel.iterations())
                * (INSTRUCTION * instructions * width
                    + SPILLED_REGISTER * f64::from(footprint.spilled_registers * threads)
                    + LOADED * touched(End::Source, SECTOR_BYTES))
                + SENT * sent
                + STORED * touched(End::Target, CACHE_LINE_BYTES),
            cache: CACHE_SECTORS.source
                * touched(End::Source, SECTOR_BYTES)
                * f64::from(kernel.iterations())
                + CACHE_SECTORS.target * touched(End::Target, SECTOR_BYTES)
                + CACHE_LINES * touched(End::Target, CACHE_LINE_BYTES),
            wait: f64::from(kernel.iterations())
                * (OWN_INSTRUCTION * busiest_thread * width.sqrt()
                    + EXCHANGE * f64::from(scheduled.exchanges())
                    + SEND * sends.len() as f64
                    + FOUR_STEP_TWIDDLE * f64::from(kernel.has_four_step_twiddle())),
        }
    }

    /// The time of a launch for so many items.
    pub fn microseconds(&self, batch: u64) -> f64 {
        let blocks = (self.blocks_per_item * batch as f64).ceil();
        let each = (blocks / self.multiprocessors).ceil();
        let busiest = (each / self.resident_blocks).ceil() * self.wait + each * self.work;
        self.launch
            + blocks * self.placing
            + (busiest.powi(2) + (blocks * self.cache).powi(2)).sqrt()
    }
}
