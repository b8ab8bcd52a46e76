//! What a schedule asks of a card, as plain numbers that no constant enters.

use super::arithmetic::instructions;
use super::runs::{Runs, sends};
use super::spectrum::{meeting_pass, scattered_spectrum, spectrum_reals};
use crate::planner::kernel::{Dimension, End, Ends, Kernel, Op, Orientation};
use crate::planner::limits::{
    CACHE_LINE_BYTES, Limits, PORTABLE_CLUSTER_BLOCKS, SECTOR_BYTES, WARP, element_bytes,
};
use crate::planner::schedule::block_schedule::ScheduledKernel;
use crate::planner::schedule::footprint::Footprint;
use crate::planner::schedule::lookahead::{has_tall_columns, prefetch_pays};
use crate::planner::schedule::pass::Pass;

/// A larger spectrum is far too large for L1.
const NEAR_SPECTRUM_BYTES: i64 = 1 << 20;
/// The waste past which a send costs no more, in its sectors and in its cache lines.
const MOST_SENT_WASTE: [(u32, f64); 2] = [(SECTOR_BYTES, 1.5), (CACHE_LINE_BYTES, 4.0)];

/// What all the schedules of a kernel have in common. A search tries thousands.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// The complex values that a unit loads and stores.
    pub moved: f64,
    /// The numbers that a load fetches from device memory for each that it wants.
    pub spread: f64,
    /// Whether it stores to another buffer than it loads.
    pub stores_elsewhere: bool,
    pub has_tall_columns: Ends<bool>,
    pub has_four_step_twiddle: bool,
    pub has_partners: bool,
    pub has_distant_spectrum: bool,
    pub has_expressions: bool,
    /// Whether it goes there and back between places that an expression works out, as in overlap-save.
    pub filters_blocks: bool,
    pub has_rader: bool,
    pub prefetches: bool,
    pub is_uneven_cluster: bool,
}

/// Waste is the bytes that come along for each that is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Demands {
    pub traits: Traits,
    /// That in the cache lines of columns.
    pub column_waste: Ends<f64>,
    /// That in all cache lines, at both ends together.
    pub line_waste: f64,
    /// That in the sectors of its stores.
    pub sector_waste: f64,
    /// That in the sectors and in the cache lines of all its sends.
    pub sent_waste: [f64; 2],
    pub spectrum_waste: f64,
    /// The entries of a spectrum that one butterfly meets.
    pub spectrum_entries: f64,
    /// How many times its columns would fit a cache line.
    pub narrowness: f64,
    pub radices: Ends<f64>,
    /// The values on the chip, for each complex value that is loaded and stored.
    pub held: f64,
    /// The instructions for each such value.
    pub instructions: f64,
    /// Those of its busiest thread.
    pub code: f64,
    pub exchanges: f64,
    pub sends: f64,
    pub ragged_passes: f64,
    /// The share of the lanes that have no butterfly in the pass that gives a line's spectrum. A tile has none.
    pub idle_lanes: f64,
    pub has_odd_power: bool,
    pub has_post_processing: bool,
    pub conflicts: f64,
    /// The spilled bytes of a thread.
    pub spilled_bytes: f64,
    /// Whether it may spill more than that.
    pub may_spill: bool,
    pub thread_bytes: f64,
    pub block_bytes: f64,
    pub warps: f64,
    pub resident_blocks: f64,
    pub crowds_cache: bool,
}

impl Traits {
    pub fn of<T>(kernel: &Kernel, limits: &Limits) -> Self {
        let spectrum_bytes = spectrum_reals(kernel) * size_of::<T>() as i64;
        let blocks = kernel.cluster.as_ref().map_or(1, |cluster| cluster.blocks);
        let ffts = kernel.program_at(End::Source).0.ops.iter().filter(|op| matches!(op, Op::Fft));
        let is_round_trip = ffts.count() > 1;
        Self {
            moved: kernel.moved::<T>(),
            spread: spread::<T>(kernel) * if is_round_trip { new_share(kernel) } else { 1.0 },
            stores_elsewhere: kernel.lines.source.buffer != kernel.lines.target.buffer,
            has_tall_columns: Ends::from_fn(|end| has_tall_columns::<T>(kernel, end, limits)),
            has_four_step_twiddle: kernel.has_four_step_twiddle(),
            has_partners: kernel.partners().is_some(),
            has_distant_spectrum: kernel.has_columns() && spectrum_bytes > NEAR_SPECTRUM_BYTES,
            has_expressions: kernel.has_expressions(),
            filters_blocks: is_round_trip && kernel.lines.iter().all(|lines| lines.is_computed),
            has_rader: kernel.has_rader(),
            prefetches: prefetch_pays::<T>(kernel, limits),
            is_uneven_cluster: blocks > PORTABLE_CLUSTER_BLOCKS && !blocks.is_power_of_two(),
        }
    }
}

impl Demands {
    pub fn of<T>(
        traits: Traits,
        scheduled: &ScheduledKernel,
        footprint: &Footprint,
        limits: &Limits,
    ) -> Self {
        let ScheduledKernel { passes, units, threads, .. } = *scheduled;
        let Ends { source: load, target: store } =
            Ends::from_fn(|end| Runs::of::<T>(end, scheduled));
        let (moved, element) = (f64::from(units) * traits.moved, f64::from(element_bytes::<T>()));
        let ([instructions, code], sends) = (instructions::<T>(scheduled), sends::<T>(scheduled));
        let width = f64::from(units) * element / (1.0 + f64::from(traits.has_partners));
        let is_ragged = |pass: &&Pass| {
            pass.orientation != Orientation::Flat
                && pass.rounds(threads) > 1
                && !pass.butterflies().is_multiple_of(threads)
        };
        Self {
            traits,
            column_waste: Ends::new(load.column_waste(), store.column_waste()),
            line_waste: load.waste(CACHE_LINE_BYTES) + store.waste(CACHE_LINE_BYTES),
            sector_waste: store.waste(SECTOR_BYTES),
            sent_waste: MOST_SENT_WASTE
                .map(|(granule, most)| sends.iter().map(|it| it.waste(granule).min(most)).sum()),
            spectrum_waste: scattered_spectrum::<T>(scheduled),
            spectrum_entries: meeting_pass(passes).map_or(0.0, |pass| pass.radix.into()),
            narrowness: f64::from(CACHE_LINE_BYTES) / width,
            radices: Ends::of_chain(passes).map(|pass| pass.radix.into()),
            held: f64::from(scheduled.elements()) / moved,
            instructions: instructions / moved,
            code,
            exchanges: scheduled.exchanges().into(),
            sends: sends.len() as f64,
            ragged_passes: passes.iter().filter(is_ragged).count() as f64,
            idle_lanes: idle_lanes(scheduled),
            has_odd_power: passes.iter().any(|pass| pass.is_odd_power()),
            has_post_processing: passes.iter().any(|pass| pass.post_processing.is_some()),
            conflicts: footprint.conflict_share,
            spilled_bytes: f64::from(4 * footprint.spilled_registers),
            may_spill: footprint.may_spill::<T>(scheduled),
            thread_bytes: f64::from(scheduled.values_per_thread()) * element,
            block_bytes: moved * element,
            warps: threads.div_ceil(WARP).into(),
            resident_blocks: footprint.resident_blocks.into(),
            crowds_cache: limits.crowds_cache(footprint.resident_blocks, footprint.shared_bytes),
        }
    }
}

fn idle_lanes(&ScheduledKernel { kernel, passes, threads, .. }: &ScheduledKernel) -> f64 {
    let is_last = |pass: &&Pass| pass.length > 1 && pass.span * pass.radix == pass.length;
    let idle = |pass: &Pass| {
        let lanes = pass.rounds(threads) * threads.next_multiple_of(WARP);
        1.0 - f64::from(pass.butterflies()) / f64::from(lanes)
    };
    passes.iter().find(is_last).filter(|_| kernel.programs().count() == 1).map_or(0.0, idle)
}

/// The gaps between elements are fetched with them if they lie within their sectors.
fn spread<T>(kernel: &Kernel) -> f64 {
    let (lines, (program, _)) = (&kernel.lines.source, kernel.program_at(End::Source));
    let step = lines.inner.first().map_or(lines.stride, |fastest| fastest.stride).unsigned_abs();
    let is_fetched = step * u64::from(lines.real_bytes::<T>()) <= SECTOR_BYTES.into();
    if is_fetched { (step as f64 / program.load.parts() as f64).max(1.0) } else { 1.0 }
}

/// The share of a block of overlap-save that the one before it lacks. The rest comes from the cache.
fn new_share(kernel: &Kernel) -> f64 {
    let (lines, (program, _)) = (&kernel.lines.source, kernel.program_at(End::Source));
    let span = program.load.ranges.elements() * lines.stride;
    // The sub-transforms of a long line lie within each other's spans, but share nothing.
    let is_whole = program.load.subtransforms.count.get() == 1;
    let overlaps =
        |it: &&Dimension| is_whole && it.count > 1 && (lines.stride..span).contains(&it.stride);
    lines.outer.iter().find(overlaps).map_or(1.0, |blocks| blocks.stride as f64 / span as f64)
}
