//! What a schedule's block takes from a multiprocessor, and so how many blocks fit one.

use super::block_schedule::ScheduledKernel;
use super::exchange::Exchange;
use super::lookahead::line_bytes;
use super::pass::{Handoff, Pass};
use crate::planner::kernel::{End, Orientation};
use crate::planner::limits::{Limits, REGISTERS, WARP, element_bytes};

/// A multiprocessor's warps and registers are split evenly among this many schedulers.
pub const SCHEDULERS: u32 = 4;
const PER_LANE: u32 = REGISTERS / SCHEDULERS / WARP;
const MOST_REGISTERS_PER_THREAD: u32 = 255;
/// Registers are given to a thread this many at a time.
const REGISTER_GRAIN: u32 = 8;
/// A thread gets a grain of spare registers if this many blocks, and this much data, stay resident all
/// the same. On an H200, some kernels ran 5 to 15% slower without it, and others with less resident.
const ENOUGH_BLOCKS: u32 = 3;
const ENOUGH_BYTES: u32 = 96 << 10;
/// An expression of more instructions has a power or several complex functions, which need registers of their own.
const HEAVY_COST: u32 = 128;
/// No thread whose values take at most so many bytes was seen to spill.
const LIGHT_THREAD_BYTES: u32 = 96;
/// A load or a store adds a signed constant of 24 bits to its address.
const FURTHEST_OFFSET: u64 = 1 << 23;

#[derive(Debug)]
pub struct Footprint {
    pub shared_bytes: u32,
    /// The shared memory that padding may bring an exchange to.
    pub budget: u32,
    /// The sum over the exchanges, if they have been laid out.
    pub conflict_share: f64,
    pub resident_blocks: u32,
    /// Those that a thread wants.
    pub registers: u32,
    /// The registers that a thread wants, and cannot have even when its block is alone.
    pub spilled_registers: u32,
}

impl Footprint {
    /// A quick estimate, which leaves the exchanges out and assumes no padding.
    pub fn unpadded<T>(scheduled: &ScheduledKernel, limits: &Limits) -> Self {
        let (warps, registers) = (scheduled.threads.div_ceil(WARP), registers::<T>(scheduled));
        let available = allotted(warps);
        let fitting = |registers: u32| {
            PER_LANE / registers.next_multiple_of(REGISTER_GRAIN).min(available) * SCHEDULERS
                / warps
        };
        let block_bytes = scheduled.elements() * element_bytes::<T>();
        let enough = ENOUGH_BYTES.div_ceil(block_bytes).max(ENOUGH_BLOCKS);
        let by_registers = fitting(registers).min(enough).max(fitting(registers + REGISTER_GRAIN));
        let by_threads = limits.threads_per_multiprocessor / WARP / warps;
        let has_exchange = scheduled.exchanges() > 0;
        let shared_bytes = if has_exchange { block_bytes } else { 0 };
        Self {
            shared_bytes,
            budget: shared_bytes,
            conflict_share: 0.0,
            resident_blocks: by_registers.min(by_threads).min(limits.blocks_fitting(shared_bytes)),
            registers,
            spilled_registers: registers.saturating_sub(available),
        }
    }

    /// With the exchanges laid out. Their padding may cost up to a quarter of the resident blocks.
    pub fn padded<T>(scheduled: &ScheduledKernel, limits: &Limits) -> Self {
        let unpadded = Self::unpadded::<T>(scheduled, limits);
        // Rader's algorithm keeps a value of each line aside, at the end.
        let reordering = scheduled.passes.iter().filter(|pass| pass.reorders);
        let [reordered, aside] = reordering
            .fold([0, 0], |[values, lines], pass| {
                [values.max(pass.lines * pass.length), lines.max(pass.lines)]
            })
            .map(|values| values * element_bytes::<T>());
        let budget = limits
            .shared_for_each((3 * unpadded.resident_blocks).div_ceil(4))
            .saturating_sub(aside);
        let moves =
            scheduled.passes.windows(2).filter(|pair| pair[1].handoff != Handoff::InRegisters);
        let post_processing = (scheduled.passes.iter()).filter_map(|&pass| {
            Some(Exchange::post_processing::<T>(pass, pass.post_processing?, budget))
        });
        let (shared_bytes, conflict_share) = moves
            .map(|pair| Exchange::between::<T>(pair[0], pair[1], budget))
            .chain(post_processing)
            .fold((reordered, 0.0), |(bytes, share), one| {
                (one.bytes.max(bytes), share + one.conflict_share)
            });
        let shared_bytes = shared_bytes + aside;
        let resident_blocks = unpadded.resident_blocks.min(limits.blocks_fitting(shared_bytes));
        Self { shared_bytes, budget, conflict_share, resident_blocks, ..unpadded }
    }

    /// Whether a thread has hardly a spare register, many values, and several rounds between two exchanges. `ptxas` 13.0
    /// spilled in 5 of 85 such kernels, and in 7 of some 700 others for which no spill was expected.
    pub fn may_spill<T>(&self, scheduled: &ScheduledKernel) -> bool {
        let ScheduledKernel { kernel, passes, threads, .. } = *scheduled;
        // The estimate is rougher for these.
        let is_rough = kernel.has_expressions() || kernel.program_at(End::Source).0.taps.is_some();
        let middle = passes.get(1..passes.len() - 1).unwrap_or_default();
        allotted(self.resident_blocks * threads.div_ceil(WARP))
            < self.registers + REGISTER_GRAIN / 2
            && scheduled.values_per_thread() * element_bytes::<T>() > LIGHT_THREAD_BYTES
            && (is_rough || middle.iter().any(|pass| pass.rounds(threads) > 1))
    }
}

/// The registers of a thread, if so many warps are resident.
fn allotted(warps: u32) -> u32 {
    let most = PER_LANE / warps.div_ceil(SCHEDULERS).max(1);
    (most / REGISTER_GRAIN * REGISTER_GRAIN).min(MOST_REGISTERS_PER_THREAD)
}

/// The registers that a thread needs so as not to spill: its values, and room to work. The room is fitted
/// to where `ptxas` 13.0 began to spill, in 4,400 kernels for sm_90.
fn registers<T>(scheduled: &ScheduledKernel) -> u32 {
    let ScheduledKernel { kernel, passes, threads, .. } = *scheduled;
    let words = element_bytes::<T>() / 4;
    let held = scheduled.values_per_thread();
    let mut room = 6 + 3 * words + held * words / 8;
    // Each round has addresses of its own, but for a flat pass's where these are evenly spaced.
    let addresses = |pass: &Pass| match pass.orientation {
        Orientation::Flat if threads.is_power_of_two() => 0,
        _ => pass.rounds(threads) / 3,
    };
    room += passes.iter().map(addresses).max().unwrap_or(0);
    // Post-processing and the four-step twiddle each hold roots and more addresses beside the values.
    let post_processing = passes.iter().find(|pass| pass.post_processing.is_some());
    room += post_processing.map_or(0, |pass| 5 + 2 * pass.rounds(threads) / 3);
    room += if kernel.has_four_step_twiddle() { held * words / 14 } else { 0 };
    // Values that lie further apart than an instruction's offset reaches have addresses of their own, which a
    // kernel in place keeps for its store.
    let is_in_place = kernel.lines.source.buffer == kernel.lines.target.buffer;
    room += if is_in_place && line_bytes::<T>(kernel, End::Target) > FURTHEST_OFFSET {
        REGISTER_GRAIN
    } else {
        0
    };
    // Totals last from iteration to iteration, and a filter holds its taps and the samples that are
    // on their way.
    let first_program = kernel.program_at(End::Source).0;
    let totals = match (kernel.program_at(End::Target).0.has_complex_totals(), post_processing) {
        (false, _) => held * words / 2,
        // With many values, `ptxas` also loads their operands early.
        (true, None) if held > 16 => held * words * 3 / 2,
        (true, None) => held * words,
        (true, Some(_)) => held * words * 5 / 4,
    };
    room += if kernel.iterations() > 1 { totals + REGISTER_GRAIN } else { 0 };
    room += first_program.taps.as_ref().map_or(0, |taps| taps.each * words + first_program.length);
    // Partials are joined beside the values that wait for their result.
    room += if kernel.spreads().next().is_some() { REGISTER_GRAIN } else { 0 };
    // The product between two transforms in a program holds its entries.
    room += if passes[1..].iter().any(|pass| pass.handoff == Handoff::InRegisters) { 7 } else { 0 };
    // Each round of a reordering has a spare value and places on their way, in the room of any post-processing.
    let reordering = passes.iter().find(|pass| pass.reorders && post_processing.is_none());
    room += reordering.map_or(0, |pass| pass.rounds(threads) * words);
    // A heavy expression has many values on their way.
    room += if kernel.evaluations().any(|it| it.cost > HEAVY_COST) { REGISTER_GRAIN } else { 0 };
    // A line's values are joined in pairs, and a thread with many has more pairs on their way.
    let joins = kernel.program_at(End::Target).0.reduction().is_some();
    room += if joins && held > 16 { 2 * words } else { 0 };
    // A prime's butterfly reads every input for each output. Beside a flat pass, and for the largest
    // primes in f64, `ptxas` keeps most of both in registers.
    // With no twiddles and no partners, it makes do with about 200 bytes of spills instead.
    let flat = passes.iter().any(|pass| pass.orientation == Orientation::Flat);
    let is_bare = passes.iter().all(|pass| pass.is_prime_factor) && post_processing.is_none();
    let greedy: &[u32] = if flat {
        &[17, 19, 23, 29, 31]
    } else if words == 4 && !is_bare {
        &[29, 31]
    } else {
        &[]
    };
    if passes.iter().any(|pass| greedy.contains(&pass.radix)) {
        room += held * words * 3 / 4;
    }
    // It does the same with the partners in post-processing, where a thread has a whole line.
    let is_short = post_processing.is_some_and(|pass| pass.butterflies_per_line() == 1);
    room += if flat && is_short { held * words } else { 0 };
    // The largest odd products have the most values on their way between two steps.
    room += if passes.iter().any(|pass| pass.is_odd_power()) { 6 } else { 0 };
    held * words + room
}
