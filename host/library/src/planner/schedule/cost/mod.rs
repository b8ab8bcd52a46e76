//! Predicts how long a schedule takes, in copies: 1 is the time to copy what it loads and stores.
//!
//! A multiprocessor is held back by the slowest of three things: device memory, its own arithmetic
//! and exchanges, and the wait for a block's loads when too few other blocks are there to fill it.
//!
//! The constants are fitted to what `host/bench/src/survey.rs` measured on an H200, so that the schedule
//! with the least cost is fast. docs/measuring.md says how well they fit. A cost is no promise of a time.
//!
//! The fit minimised the time of each transform's cheapest-looking candidate and schedules, plus a little of the
//! error of the predictions. A few more constants were fitted to the loops of `bindings/python/benchmarks/fused`,
//! on an H100 and an H200. They apply only to kernels with a prologue or an epilogue. For those the model also
//! knows the card's bandwidth, so an H100 takes more clusters than an H200. Small batches have a model of their
//! own, in `latency.rs`.

mod arithmetic;
mod latency;
mod runs;
mod spectrum;

pub use latency::Latency;

use super::block_schedule::ScheduledKernel;
use super::footprint::{Footprint, SCHEDULERS};
use super::lookahead::{has_tall_columns, prefetch_pays};
use super::pass::Pass;
use super::radices::factorings;
use crate::planner::kernel::{End, Ends, Kernel, Orientation};
use crate::planner::limits::{
    CACHE_LINE_BYTES, Limits, PORTABLE_CLUSTER_BLOCKS, SECTOR_BYTES, WARP, element_bytes,
};
use arithmetic::{butterfly_instructions, instructions};
use runs::{Runs, sends};
use spectrum::{scattered_spectrum, spectrum_reals};
use std::marker::PhantomData;

/// An H200's bandwidth for each multiprocessor, in GB/s. An H100 has 0.7 of that, and no slower card was timed.
const FITTED_BANDWIDTH: f64 = 36.0;
const SLOWEST_PACE: f64 = 0.7;

// Device memory.
/// Columns whose loads, and whose stores, only half use the cache lines that they touch.
const HALF_USED_COLUMN_LINES: Ends<f64> = Ends { source: 0.1, target: 0.048 };
/// Stores that fill only half of their sectors. Those that waste more than this cost no more.
const HALF_WRITTEN_SECTORS: f64 = 2.4;
const MOST_SECTOR_WASTE: f64 = 0.6;
/// The same again in another buffer than the loads', where the cache must first fetch the other half.
const HALF_WRITTEN_ELSEWHERE: f64 = 0.19;
const MOST_WASTE_ELSEWHERE: f64 = 1.5;
/// A four-step twiddle's table, if it had a root for each value. It has one for each butterfly, and
/// is too large for L1.
const FOUR_STEP_TABLE: f64 = 0.18;
/// Partners, which lie at both ends of their rows.
const PARTNERS: f64 = 0.12;
/// Columns that reach across much of the L2 cache, loaded and stored one cache line wide. Wider
/// ones cost less.
const TALL_COLUMNS: Ends<f64> = Ends { source: 0.11, target: 0.05 };

// Work on the multiprocessor.
/// One floating-point instruction for each element. A double one takes twice as long, as its copy does.
const INSTRUCTION: f64 = 0.0075;
/// With this many resident warps, arithmetic runs at half its speed.
const HALF_SPEED_WARPS: f64 = 0.5;
/// One trip through shared memory, and what post-processing adds to its own.
const EXCHANGE: f64 = 0.12;
const POST_PROCESSING: f64 = 0.11;
/// Bank conflicts that make one side of an exchange take twice as long.
const CONFLICTS: f64 = 0.06;
/// Cache lines that loads or stores touch and only half use, and the same for a filter's spectrum.
const HALF_USED_LINES: f64 = 0.053;
const HALF_USED_SPECTRUM: f64 = 0.21;
/// What sending the values through a cluster adds to an exchange.
const SEND: f64 = 0.51;
/// Sends that half fill their sectors, and their cache lines, each with the waste past which it
/// costs no more.
const HALF_SENT: [(u32, f64, f64); 2] = [(SECTOR_BYTES, 0.2, 1.5), (CACHE_LINE_BYTES, 0.25, 4.0)];

// Waiting.
/// A lone block moves its data in this share of a copy's time, as the other multiprocessors compute.
const LONE_TRANSFER: f64 = 0.59;
const LONE_TRANSFER_PREFETCHED: f64 = 0.46;
/// The share of a lone block's work that its own transfers do not overlap.
const LONE_WORK: f64 = 0.44;
/// A block's delays, as the bytes that a multiprocessor could have moved meanwhile: for each pass, each
/// send, and each instruction of its busiest thread.
const PASS_BYTES: f64 = 11_000.0;
const SEND_BYTES: f64 = 39_000.0;
const INSTRUCTION_BYTES: f64 = 21.0;

// What nothing hides.
/// Columns that wait, halfway through, for a spectrum of more than so many bytes: far too large for L1.
const DISTANT_SPECTRUM: f64 = 0.29;
const NEAR_SPECTRUM_BYTES: i64 = 1 << 20;
/// Spilling as many registers as the thread's values take.
const SPILL: f64 = 1.2;
/// Shared memory that leaves the L1 cache at its smallest, where it holds few loads in flight.
const CROWDED_CACHE: f64 = 0.14;
/// A pass whose last round, of several, leaves threads idle.
const RAGGED_PASS: f64 = 0.041;
/// Each further time that a thread runs so many instructions, which outgrow their cache.
const LONG_CODE: f64 = 0.08;
const CACHED_INSTRUCTIONS: f64 = 4000.0;
/// The same where expressions make them outgrow the next cache too, of 128 KiB. On an H100 such kernels took
/// 2.7 to 3.8 times as long as with twice the threads.
const VERY_LONG_CODE: f64 = 8.0;
const MOST_INSTRUCTIONS: f64 = 5600.0;
/// The next two are shares of the work, and rank the schedules of a kernel with expressions. They are fitted
/// to fused loops on an H100 and an H200. Between launches, the other constants allow for them.
///
/// Each further time that a lone warp runs so many instructions. The warps of a block that run side by side
/// fetch them together.
const FETCHING: f64 = 0.5;
const NEAR_INSTRUCTIONS: f64 = 2200.0;
/// Resident warps that the schedulers cannot share evenly, if the busiest had twice its share.
const IDLE_SCHEDULERS: f64 = 0.25;
/// Each KiB of a block in Rader's algorithm, whose tables of places grow with the block. It too only ranks schedules.
/// On an H100, blocks of about 60 KiB took 12 to 23% longer than those of half that or less.
const REORDERED_KIB: f64 = 0.003;
/// Each wait for a cluster, and each warp of the block that waits. The first is not fitted: it keeps a
/// cluster that looks only a little cheaper from being chosen, as those were often slower.
const CLUSTER_WAIT: f64 = 0.1;
const SENDING_WARP: f64 = 0.012;
/// A cluster of 9 to 15 blocks leaves multiprocessors of its group idle. On an H200 those took so much longer.
const UNEVEN_CLUSTER: f64 = 1.12;
/// Each doubling of a block's data, or of a thread's. Among equals, the small do better.
const DOUBLING: f64 = 0.003;

/// The costs of one kernel's schedules. It holds what they have in common, since a search tries
/// thousands.
pub struct Model<'a, T> {
    limits: &'a Limits,
    /// The complex values that a unit loads and stores.
    moved: f64,
    has_four_step_twiddle: bool,
    has_expressions: bool,
    /// Its reorderings make the code as long as expressions do.
    has_rader: bool,
    partners: bool,
    prefetches: bool,
    has_distant_spectrum: bool,
    /// What its tall columns cost if they are one cache line wide.
    tall_columns: f64,
    /// What work on the chip costs beside a copy, as a share of what it costs on an H200. It hardly changes
    /// which of a kernel's schedules is best, so it is known only between launches.
    pace: Option<f64>,
    is_interleaved: bool,
    precision: PhantomData<fn(T)>,
}

impl<'a, T> Model<'a, T> {
    pub fn new(kernel: &Kernel, limits: &'a Limits) -> Self {
        let tall = [End::Source, End::Target]
            .into_iter()
            .filter(|&end| has_tall_columns::<T>(kernel, end, limits));
        let spectrum_bytes = spectrum_reals(kernel) * size_of::<T>() as i64;
        Self {
            limits,
            moved: kernel.moved::<T>(),
            has_four_step_twiddle: kernel.has_four_step_twiddle(),
            has_expressions: kernel.has_expressions(),
            has_rader: kernel.programs().any(|(program, _)| program.rader().is_some()),
            partners: kernel.partners().is_some(),
            prefetches: prefetch_pays::<T>(kernel, limits),
            has_distant_spectrum: kernel.has_columns() && spectrum_bytes > NEAR_SPECTRUM_BYTES,
            tall_columns: tall.map(|end| TALL_COLUMNS[end]).sum(),
            pace: None,
            is_interleaved: false,
            precision: PhantomData,
        }
    }

    /// The model that compares launches, and not the schedules of one. It knows the card's bandwidth, but
    /// that has been checked only on kernels with expressions.
    pub fn between_launches(self) -> Self {
        let each = f64::from(self.limits.bandwidth) / f64::from(self.limits.multiprocessors.max(1));
        let slowest = if self.has_expressions { SLOWEST_PACE } else { 1.0 };
        Self { pace: Some((each / FITTED_BANDWIDTH).clamp(slowest, 1.0)), ..self }
    }

    /// The model of a kernel that is a pass of an interleaved launch, and so meets the cache at one end at least.
    pub fn interleaved(self) -> Self {
        let each = f64::from(self.limits.bandwidth) / f64::from(self.limits.multiprocessors.max(1));
        let pace = Some((each / FITTED_BANDWIDTH).clamp(SLOWEST_PACE, 1.0));
        Self { is_interleaved: true, prefetches: false, pace, ..self }
    }

    pub fn cost(&self, scheduled: &ScheduledKernel, footprint: &Footprint) -> f64 {
        let ScheduledKernel { passes, units, threads, .. } = *scheduled;
        let Ends { source: load, target: store } =
            Ends::from_fn(|end| Runs::of::<T>(end, scheduled));
        let (memory, pace) = (self.memory(scheduled, &load, &store), self.pace.unwrap_or(1.0));
        let memory = if self.is_interleaved { 0.67 * memory } else { memory };

        // Work is counted for each complex value that is loaded and stored.
        let moved = f64::from(units) * self.moved;
        let (exchanges, held) =
            (f64::from(scheduled.exchanges()), f64::from(scheduled.elements()) / moved);
        let (resident, warps) =
            (f64::from(footprint.resident_blocks), f64::from(threads.div_ceil(WARP)));
        let ([instructions, busiest_thread], sends) =
            (instructions::<T>(scheduled), sends::<T>(scheduled));
        let on_chip = EXCHANGE * exchanges
            + POST_PROCESSING * f64::from(passes.iter().any(|pass| pass.post_processing.is_some()))
            + CONFLICTS * footprint.conflict_share
            + HALF_USED_SPECTRUM * scattered_spectrum::<T>(scheduled)
            + sends.iter().map(send).sum::<f64>();
        let work = INSTRUCTION * (1.0 + HALF_SPEED_WARPS / (resident * warps)) * instructions
            / moved
            + held * on_chip
            + HALF_USED_LINES * (load.waste(CACHE_LINE_BYTES) + store.waste(CACHE_LINE_BYTES));

        let element = f64::from(element_bytes::<T>());
        let block_bytes = moved * element;
        let thread_bytes = f64::from(scheduled.values_per_thread()) * element;
        let delays = PASS_BYTES * (exchanges + 1.0)
            + SEND_BYTES * sends.len() as f64
            + INSTRUCTION_BYTES * busiest_thread;
        let prefetches = self.prefetches && exchanges > 0.0;
        let transfer = if prefetches { LONE_TRANSFER_PREFETCHED } else { LONE_TRANSFER };
        let waiting =
            (transfer * memory + pace * (LONE_WORK * work + delays / block_bytes)) / resident;

        let is_ragged = |pass: &&Pass| {
            pass.orientation != Orientation::Flat
                && pass.rounds(threads) > 1
                && !pass.butterflies().is_multiple_of(threads)
        };
        let crowded = self.limits.crowds_cache(footprint.resident_blocks, footprint.shared_bytes);
        let blocks = scheduled.kernel.cluster.as_ref().map_or(1, |cluster| cluster.blocks);
        let is_uneven = blocks > PORTABLE_CLUSTER_BLOCKS && !blocks.is_power_of_two();
        soft_maximum([memory, pace * work, waiting]) * if is_uneven { UNEVEN_CLUSTER } else { 1.0 }
            + self.of_expressions(work, busiest_thread, warps, resident)
            + REORDERED_KIB * block_bytes / 1024.0
                * f64::from(self.has_rader && self.pace.is_none())
            + DISTANT_SPECTRUM * f64::from(self.has_distant_spectrum)
            + SPILL * held * f64::from(4 * footprint.spilled_registers) / thread_bytes
            + CROWDED_CACHE * f64::from(crowded)
            + RAGGED_PASS * passes.iter().filter(is_ragged).count() as f64
            + LONG_CODE * (busiest_thread / CACHED_INSTRUCTIONS - 1.0).max(0.0)
            + pace * (CLUSTER_WAIT + SENDING_WARP * warps) * sends.len() as f64
            + DOUBLING * (block_bytes / 4096.0 * thread_bytes / 64.0).log2()
    }

    /// What a kernel with expressions takes besides, for the instructions of its busiest thread and the warps
    /// of its resident blocks.
    fn of_expressions(&self, work: f64, instructions: f64, warps: f64, resident: f64) -> f64 {
        if !self.has_expressions && !self.has_rader {
            return 0.0;
        }
        let schedulers = f64::from(SCHEDULERS);
        let fetching = (instructions / NEAR_INSTRUCTIONS - 1.0).max(0.0) / warps.min(schedulers);
        let idle = (resident * warps / schedulers).ceil() * schedulers / (resident * warps) - 1.0;
        let ranking =
            (FETCHING * fetching + IDLE_SCHEDULERS * idle) * f64::from(self.pace.is_none());
        ranking * work + VERY_LONG_CODE * (instructions / MOST_INSTRUCTIONS - 1.0).max(0.0)
    }

    /// The time of device memory alone.
    fn memory(&self, scheduled: &ScheduledKernel, load: &Runs, store: &Runs) -> f64 {
        let ScheduledKernel { kernel, passes, units, .. } = *scheduled;
        let half_written = store.waste(SECTOR_BYTES);
        let elsewhere = kernel.lines.source.buffer != kernel.lines.target.buffer;
        let width =
            (units * element_bytes::<T>() / (1 + u32::from(self.partners))).max(CACHE_LINE_BYTES);
        (1.0 + spread::<T>(kernel)) / 2.0
            + HALF_USED_COLUMN_LINES.source * load.column_waste()
            + HALF_USED_COLUMN_LINES.target * store.column_waste()
            + HALF_WRITTEN_SECTORS * half_written.min(MOST_SECTOR_WASTE).powi(2)
            + HALF_WRITTEN_ELSEWHERE * half_written.min(MOST_WASTE_ELSEWHERE) * f64::from(elsewhere)
            + FOUR_STEP_TABLE * f64::from(self.has_four_step_twiddle) / f64::from(passes[0].radix)
            + PARTNERS * f64::from(self.partners)
            + self.tall_columns * f64::from(CACHE_LINE_BYTES) / f64::from(width)
    }
}

/// The numbers that a load fetches for each that it wants, where the gaps between elements lie within their sectors.
fn spread<T>(kernel: &Kernel) -> f64 {
    let (lines, (program, _)) = (&kernel.lines.source, kernel.program_at(End::Source));
    let step = lines.inner.first().map_or(lines.stride, |fastest| fastest.stride).unsigned_abs();
    let is_fetched = step * u64::from(lines.real_bytes::<T>()) <= SECTOR_BYTES.into();
    if is_fetched { (step as f64 / program.load.parts() as f64).max(1.0) } else { 1.0 }
}

fn send(runs: &Runs) -> f64 {
    let wasted = HALF_SENT.map(|(granule, half, most)| half * runs.waste(granule).min(most));
    SEND + wasted.iter().sum::<f64>()
}

/// A rough measure, in instructions, of one transform's arithmetic and exchanges.
pub fn work_estimate(length: u32) -> u32 {
    let pass = |&radix: &u32| {
        length / radix * butterfly_instructions(radix, 2) + length * (EXCHANGE / INSTRUCTION) as u32
    };
    let sets = factorings(length);
    sets.iter().map(|radices| radices.iter().map(pass).sum()).min().unwrap_or(u32::MAX)
}

/// Near the largest, and a little more when another is close to it.
fn soft_maximum(times: [f64; 3]) -> f64 {
    times.iter().map(|time| time.powi(8)).sum::<f64>().sqrt().sqrt().sqrt()
}
