//! Reduces two or three neighbouring launches to one, whose passes meet in the L2 cache and not in device memory.
//!
//! It is chosen for a batch that the cache cannot hold, if that falls into [`Groups`] that it can. The passes keep
//! their radices, and so their bits. [`gpu_kernels::interleave`] has the protocol.

use super::groups::{Groups, Strips};
use crate::planner::emit::interleave;
use crate::planner::kernel::{Ends, Kernel, Lines};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::schedule::lockstep::{Lockstep, Passes};
use crate::planner::schedule::search::{self, Radices};
use crate::recipe::{Interleaving, Launch, Recipe};
use crate::{Extent, Real};
use gpu_kernels::interleave::MOST_PASSES;
use gpu_std::stage::Buffer;
use std::iter::zip;
use std::ops::Range;

/// A batch passes on at least this share of the cache. Less stays there between separate launches.
const LEAST_BATCH: f64 = 0.75;
/// The passes of the first group and the last run alone.
const LEAST_GROUPS: f64 = 4.0;
/// It must be expected to take less than this share of the time. A smaller gain is within the error of the cost model.
const CLEAR_WIN: f64 = 0.94;
/// The same with expressions. On an H200, convolutions of 256² and 1024² took a tenth longer than expected.
const CLEAR_FUSED_WIN: f64 = 0.86;

/// Neighbouring kernels.
pub struct Run<'a> {
    pub passes: Passes<'a>,
    groups: Groups,
    /// Whether many lengths share their launches. Each kernel is then only a representative.
    is_shared: bool,
}

/// Gives interleavings to the recipe's last launches, which are those of these kernels and schedules. `emit` writes
/// the launch of the kernel with a number, for another schedule.
pub fn add<T: Real>(
    recipe: &mut Recipe,
    (kernels, schedules): (&[Kernel], &[Schedule]),
    is_shared: bool,
    limits: &Limits,
    emit: impl Fn(&mut Recipe, usize, &Schedule) -> Launch,
) {
    let mut launches = recipe.launches.split_off(recipe.launches.len() - kernels.len());
    let cheaper = |at: Range<usize>| {
        let (own, launches) = (&schedules[at.clone()], &launches[at.clone()]);
        let run = Run::possible::<T>(&kernels[at], is_shared.then_some(launches), limits)?;
        let radices = Vec::from_iter(own.iter().map(|it| vec![it.radices.clone()]));
        let best =
            keeps_scratch_apart(launches).then(|| run.cheaper::<T>(own, &radices, limits))??;
        Some((run, best))
    };
    let interleaving = |(at, (run, best)): (Range<usize>, (Run, Lockstep))| {
        let passes =
            zip(at.clone(), &best.schedules).map(|(number, it)| emit(recipe, number, it)).collect();
        (at.start, run.interleaving::<T>(recipe, passes, &best, limits))
    };
    for (first, found) in
        Vec::from_iter(longest_runs(kernels.len(), cheaper).into_iter().map(interleaving))
    {
        launches[first].interleaving = Some(found.into());
    }
    recipe.launches.extend(launches);
}

/// Gives the kernels that will be interleaved the radices that suit that best. They must have the same in any batch.
pub fn choose_radices<T>(kernels: &[Kernel], schedules: &mut [Schedule], limits: &Limits) {
    let cheaper = |at: Range<usize>| {
        let run = Run::possible::<T>(&kernels[at.clone()], None, limits)?;
        run.cheaper::<T>(&schedules[at], &run.near_radices::<T>(limits), limits)
    };
    for (at, best) in longest_runs(kernels.len(), cheaper) {
        for (number, like) in zip(at, &best.schedules) {
            schedules[number] = search::cheapest_like::<T>(&kernels[number], like, limits);
        }
    }
}

/// Whether passes may be interleaved if a group passes on so many bytes.
pub fn has_room(bytes: f64, limits: &Limits) -> bool {
    limits.interleaves_passes && limits.keeps_in_cache(bytes)
}

/// Which of a solver's kernels could be interleaved, as its choice should know: all, or else two that share strands.
pub fn likeliest_run<'a, T>(
    kernels: &'a [Kernel],
    limits: &Limits,
) -> Option<(Range<usize>, Run<'a>)> {
    let pair = kernels.iter().position(|it| it.strands.is_some()).map(|first| first..first + 2);
    let possible =
        |at: Range<usize>| Some((at.clone(), Run::possible::<T>(kernels.get(at)?, None, limits)?));
    [Some(0..kernels.len()), pair].into_iter().flatten().find_map(possible)
}

/// From the first of so many kernels on, each longest run that gains.
fn longest_runs<G>(
    count: usize,
    gain: impl Fn(Range<usize>) -> Option<G>,
) -> Vec<(Range<usize>, G)> {
    let (mut first, mut runs) = (0, Vec::new());
    while first < count {
        let mut ends = (first + 2..=count.min(first + MOST_PASSES)).rev();
        let longest = ends.find_map(|end| Some((first..end, gain(first..end)?)));
        first = longest.as_ref().map_or(first + 1, |(at, _)| at.end);
        runs.extend(longest);
    }
    runs
}

impl<'a> Run<'a> {
    /// Of kernels that can be interleaved. Their launches are given if many lengths share them.
    pub fn possible<T>(
        kernels: &'a [Kernel],
        shared: Option<&[Launch]>,
        limits: &Limits,
    ) -> Option<Self> {
        let is_plain = |kernel: &Kernel| kernel.cluster.is_none() && kernel.iterations() == 1;
        let is_possible = (2..=MOST_PASSES).contains(&kernels.len())
            && kernels.iter().all(is_plain)
            && (shared.is_some() || keeps_items_apart::<T>(kernels));
        let run = is_possible.then(|| Self::new::<T>(kernels, shared));
        run.filter(|run| has_room(run.passes.passed_on::<T>().sum(), limits))
    }

    fn new<T>(kernels: &'a [Kernel], shared: Option<&[Launch]>) -> Self {
        let groups = shared.map_or_else(|| Groups::of::<T>(kernels), |_| Groups::ITEMS);
        let units = |number: usize| {
            let all = shared
                .map_or_else(|| kernels[number].units_per_item(), |it| it[number].grid.per_item);
            all / u64::from(groups.count)
        };
        let leaves_scratch = |number: usize| {
            let array = kernels[number].lines.target.buffer;
            let is_overwritten =
                kernels[number + 1..].iter().any(|it| it.lines.target.buffer == array);
            matches!(array, Buffer::Scratch(_)) && !is_overwritten && overlay(kernels).is_none()
        };
        let passes = Passes {
            kernels,
            units: (0..kernels.len()).map(units).collect(),
            leaves_scratch: (0..kernels.len() - 1).map(leaves_scratch).collect(),
            widths: (0..kernels.len()).map(|it| Some(groups.strips(it)?.width)).collect(),
        };
        Self { passes, groups, is_shared: shared.is_some() }
    }

    /// The locksteps for which each kernel has radices near its own cheapest, from the cheapest.
    pub fn ranked<T>(&self, limits: &Limits) -> Vec<Lockstep> {
        self.passes.ranked::<T>(&self.near_radices::<T>(limits), limits)
    }

    /// The time that the cheapest of those takes for an item, in complex values copied.
    pub fn estimate<T>(&self, limits: &Limits) -> Option<f64> {
        let moved = |kernel: &Kernel| kernel.moved::<T>() * kernel.units_per_item() as f64;
        Some(
            self.ranked::<T>(limits).first()?.cost
                * self.passes.kernels.iter().map(moved).sum::<f64>(),
        )
    }

    /// Those of each kernel.
    fn near_radices<T>(&self, limits: &Limits) -> Vec<Vec<Radices>> {
        self.passes.kernels.iter().map(|kernel| search::near_radices::<T>(kernel, limits)).collect()
    }

    /// The cheapest lockstep with some radices, if it clearly beats separate launches with these schedules.
    fn cheaper<T>(
        &self,
        apart: &[Schedule],
        radices: &[Vec<Radices>],
        limits: &Limits,
    ) -> Option<Lockstep> {
        let best = self.passes.ranked::<T>(radices, limits).into_iter().next()?;
        let is_fused = self.passes.kernels.iter().any(Kernel::has_expressions);
        let share = if is_fused { CLEAR_FUSED_WIN } else { CLEAR_WIN };
        (best.cost < share * self.passes.cost_apart::<T>(apart, limits)).then_some(best)
    }

    /// Of launches that have the schedules of a lockstep.
    pub fn interleaving<T: Real>(
        &self,
        recipe: &Recipe,
        launches: Vec<Launch>,
        Lockstep { schedules, slack, .. }: &Lockstep,
        limits: &Limits,
    ) -> Interleaving<[Launch; 2]> {
        let (groups, passes) = (self.groups.count, &self.passes);
        let grids = Vec::from_iter(launches.iter().map(|launch| launch.grid));
        let resident =
            launches.iter().filter_map(|launch| launch.resident_blocks).min().unwrap_or(1);
        let order =
            interleave::order(&grids, groups, slack * passes.wave(schedules, resident, limits));
        let filling = LEAST_BATCH * f64::from(limits.cache_bytes)
            / passes.passed_on::<T>().fold(1.0, f64::max);
        let least_items = (filling.max(LEAST_GROUPS) / f64::from(groups)).ceil() as u64;

        let named = Vec::from_iter(launches.iter().map(Launch::arrays));
        let with_streamed = |(number, mut launch): (usize, Launch)| {
            if let Some(Strips { sweeps, count, width }) = self.groups.strips(number) {
                interleave::group_by_group(&mut launch, sweeps, count, width);
            }
            let later = named[number + 1..].concat();
            let is_done = |array: &Buffer| {
                !later.contains(array) && (groups > 1 || is_of_each_item(recipe.extent(*array)))
            };
            let streamed = named[number].iter().copied().filter(is_done).collect();
            (launch, streamed)
        };
        let launches = launches.into_iter().enumerate().map(with_streamed).collect();
        Interleaving {
            replaces: passes.kernels.len(),
            least_items,
            runs_in_place: self.runs_in_place::<T>(recipe, &named.concat()),
            overlay: overlay(passes.kernels),
            counters: interleave::counters(&order),
            launches: interleave::launches(launches, order, self.is_shared, least_items),
        }
    }

    /// Whether a group has the same place in each input and output. Else a late pass could overwrite what an early one
    /// has yet to read.
    fn runs_in_place<T: Real>(&self, recipe: &Recipe, named: &[Buffer]) -> bool {
        let inputs = named.iter().filter(|it| matches!(it, Buffer::Input(_)));
        let outputs = || named.iter().filter(|it| matches!(it, Buffer::Output(_)));
        let planes = |array: Buffer| {
            let ends = self.passes.kernels.iter().flat_map(|kernel| kernel.lines.iter());
            let lines =
                ends.filter(|_| self.groups.count > 1).find(|lines| lines.buffer == array)?;
            Some(
                [lines.origin, lines.outer.last()?.stride]
                    .map(|it| it * i64::from(lines.real_bytes::<T>())),
            )
        };
        let place = |array: Buffer| {
            let extent = recipe.extent(array);
            (is_of_each_item(extent), extent.pitch * extent.element_bytes(T::FORMAT), planes(array))
        };
        let is_read_once =
            |input: &&Buffer| self.groups.count > 1 || !recipe.extent(**input).is_shared();
        // A strip is only a part of a plane, so all its strides must agree.
        let Ends { source: first, target: last } = Ends::of_chain(self.passes.kernels);
        let (source, target) = (&first.lines.source, &last.lines.target);
        let has_its_strips = |input, output| {
            [input, output] == [source.buffer, target.buffer] && source.has_columns_of(target)
        };
        let is_same = |input, output| {
            place(input) == place(output)
                && (!self.groups.are_strips() || has_its_strips(input, output))
        };
        inputs.filter(is_read_once).all(|&input| outputs().all(|&output| is_same(input, output)))
    }
}

/// Whether an item has one place in each array. A later transform may lay out the same scratch anew.
fn keeps_items_apart<T>(kernels: &[Kernel]) -> bool {
    let ends = || kernels.iter().flat_map(|kernel| kernel.lines.iter());
    let pitch = |lines: &Lines| lines.pitch * i64::from(lines.real_bytes::<T>());
    ends().all(|one| ends().all(|other| one.buffer != other.buffer || pitch(one) == pitch(other)))
}

fn overlay(kernels: &[Kernel]) -> Option<(Buffer, Buffer)> {
    let last = kernels.last().filter(|last| last.overlaid_kernels == kernels.len())?;
    Some((last.lines.source.buffer, last.lines.target.buffer))
}

/// Whether each two of their scratch arrays are live at once in separate launches too, and so have their own memory.
fn keeps_scratch_apart(launches: &[Launch]) -> bool {
    let named: Vec<Vec<_>> = launches.iter().map(Launch::arrays).collect();
    let scratch = || named.iter().flatten().filter(|it| matches!(it, Buffer::Scratch(_)));
    let born = scratch().map(|array| named.iter().position(|own| own.contains(array))).max();
    let dead = scratch().map(|array| named.iter().rposition(|own| own.contains(array))).min();
    born <= dead
}

/// Whether each item has its own part of an array.
fn is_of_each_item(extent: Extent) -> bool {
    extent.span <= extent.pitch
}
