//! Predicts how long a schedule takes, in copies: 1 is the time to copy its data.
//!
//! A multiprocessor is held back by the slowest of three things: device memory, its own arithmetic
//! and exchanges, and the wait for a block's loads when too few other blocks are there to fill it.
//!
//! The constants are fitted to what `host/examples/survey.rs` measured on an H200, so that the schedule
//! with the least cost is fast. docs/benchmark.md has the method. A cost is no promise of a time.

use super::footprint::Footprint;
use super::limits::WARP;
use super::pass::{Course, Pass};
use super::{Limits, Schedule, Sweep, element_bytes};

const SECTOR_BYTES: u32 = 32;
const CACHE_LINE_BYTES: u32 = 128;

/// One floating-point instruction for each element. A double one takes twice as long, as its copy does.
const INSTRUCTION: f64 = 0.0066;
/// With this many resident warps, arithmetic runs at half its speed.
const HALF_SPEED_WARPS: f64 = 2.4;
/// One trip through shared memory.
const EXCHANGE: f64 = 0.16;
/// Bank conflicts that make one side of an exchange take twice as long.
const CONFLICTS: f64 = 0.029;
/// Cache lines that loads or stores touch and only half use.
const HALF_USED_LINES: f64 = 0.06;
/// The same, when the other half is another block's, and so is fetched apart.
const HALF_USED_COLUMN_LINES: f64 = 0.11;
/// Sectors that stores only half fill.
const HALF_WRITTEN_SECTORS: f64 = 0.65;
/// A lone block moves its data in this share of a copy's time, as the other multiprocessors compute.
const LONE_TRANSFER: f64 = 0.35;
/// The share of a lone block's work that its own transfers do not overlap.
const LONE_WORK: f64 = 0.56;
/// A block's delays, as the bytes that a multiprocessor could have moved meanwhile: its start and its
/// first load, each pass, and each instruction of its busiest thread.
const START_BYTES: f64 = 12_000.0;
const PASS_BYTES: f64 = 5_300.0;
const INSTRUCTION_BYTES: f64 = 22.0;
/// Spilling as many registers as the thread's values take.
const SPILL: f64 = 0.85;
/// Shared memory that leaves the L1 cache at its smallest, where it holds few loads in flight.
const CROWDED_CACHE: f64 = 0.086;
/// A pass whose last round, of several, leaves threads idle.
const RAGGED_PASS: f64 = 0.014;
/// Each doubling of a block's data, or of a thread's. Among equals, the small do better.
const DOUBLING: f64 = 0.0058;

pub fn cost<T>(sweep: Sweep, schedule: &Schedule, footprint: &Footprint, limits: &Limits) -> f64 {
    let (threads, element) = (schedule.threads, element_bytes::<T>());
    let (mut instructions, mut busiest_thread, mut passes, mut ragged) = (0, 0, 0.0, 0.0);
    let mut ends: Option<[Pass; 2]> = None;
    for pass in schedule.passes() {
        let (full_rounds, rest) = (pass.butterflies() / threads, pass.butterflies() % threads);
        let lanes = full_rounds * threads.next_multiple_of(WARP) + rest.next_multiple_of(WARP);
        instructions += lanes * butterfly_instructions(pass);
        busiest_thread += pass.rounds(threads) * butterfly_instructions(pass);
        passes += 1.0;
        ragged += f64::from(full_rounds > 0 && rest > 0 && pass.course != Course::Flat);
        ends = Some([ends.map_or(pass, |[first, _]| first), pass]);
    }
    let [load, store] =
        ends.expect("a schedule has a pass").map(|pass| Runs::of(pass, sweep, schedule, element));

    let mut memory = 1.0 + HALF_WRITTEN_SECTORS * store.waste(SECTOR_BYTES).powi(2);
    if let Sweep::Columns { .. } = sweep {
        memory += HALF_USED_COLUMN_LINES * load.waste(CACHE_LINE_BYTES);
    }

    let resident = f64::from(footprint.resident_blocks);
    let stalls = 1.0 + HALF_SPEED_WARPS / (resident * f64::from(threads.div_ceil(WARP)));
    let work = INSTRUCTION * stalls * f64::from(instructions) / f64::from(schedule.elements())
        + EXCHANGE * (passes - 1.0)
        + CONFLICTS
            * footprint.exchanges.iter().map(|exchange| exchange.conflict_share).sum::<f64>()
        + HALF_USED_LINES * (load.waste(CACHE_LINE_BYTES) + store.waste(CACHE_LINE_BYTES));

    let [block_bytes, thread_bytes] =
        [schedule.elements(), schedule.values_per_thread()].map(|count| f64::from(count * element));
    let delays = START_BYTES + PASS_BYTES * passes + INSTRUCTION_BYTES * f64::from(busiest_thread);
    let waiting = (LONE_TRANSFER * memory + LONE_WORK * work + delays / block_bytes) / resident;

    let crowded = limits.crowds_cache(footprint.resident_blocks, footprint.shared_bytes);
    soft_maximum([memory, work, waiting])
        + SPILL * f64::from(4 * footprint.spilled_registers) / thread_bytes
        + CROWDED_CACHE * f64::from(crowded)
        + RAGGED_PASS * ragged
        + DOUBLING * (block_bytes / 4096.0 * thread_bytes / 64.0).log2()
}

/// About how many instructions a butterfly and its twiddles take.
fn butterfly_instructions(pass: Pass) -> u32 {
    let twiddles = if pass.span > 1 { 7 * (pass.radix - 1) } else { 0 };
    twiddles + const { transform_instructions() }[pass.radix as usize]
}

/// For each radix: 2.5 a value for each factor of 2, and p + 2 for each other prime factor p.
const fn transform_instructions() -> [u32; 33] {
    let mut table = [0; 33];
    let mut radix = 2;
    while radix < table.len() {
        let mut prime = 2;
        while radix % prime != 0 {
            prime += 1;
        }
        let first_step = if prime == 2 { radix * 5 / 2 } else { radix * (prime + 2) };
        table[radix] = first_step as u32 + prime as u32 * table[radix / prime];
        radix += 1;
    }
    table
}

/// The runs of neighbouring bytes in which a warp reads or writes device memory.
struct Runs {
    bytes: u32,
    /// Each starts at a multiple of this.
    alignment: u32,
}

impl Runs {
    fn of(pass: Pass, sweep: Sweep, schedule: &Schedule, element_bytes: u32) -> Self {
        let elements = match (pass.course, sweep) {
            (Course::Along, _) => pass.butterflies_per_line(),
            (Course::Down, Sweep::Columns { .. }) => pass.lines,
            (Course::Down, Sweep::Tile { width, .. }) if schedule.units > 1 => width,
            _ => pass.butterflies(),
        };
        // A run that takes several rounds is cut where each begins.
        let cuts = if elements > schedule.threads { schedule.threads } else { 0 };
        Self {
            bytes: elements.min(schedule.threads).min(WARP) * element_bytes,
            alignment: element_bytes << (elements | cuts).trailing_zeros(),
        }
    }

    /// The bytes that come along in units of `unit` bytes, for each that is wanted.
    fn waste(&self, unit: u32) -> f64 {
        f64::from(unit.saturating_sub(self.alignment)) / f64::from(self.bytes)
    }
}

/// Near the largest, and a little more when another is close to it.
fn soft_maximum(times: [f64; 3]) -> f64 {
    times.iter().map(|time| time.powi(8)).sum::<f64>().sqrt().sqrt().sqrt()
}
