//! Reduces two or three neighbouring launches to one, whose passes meet in the L2 cache and not in device memory.
//!
//! It is chosen for a batch that the cache cannot hold, if that falls into groups that it can: items, or the planes
//! of a volume. The passes keep their radices, and so their bits. [`gpu_kernels::interleave`] has the protocol.

use crate::planner::emit::interleave;
use crate::planner::kernel::{End, Ends, Kernel};
use crate::planner::limits::Limits;
use crate::planner::schedule::block_schedule::Schedule;
use crate::planner::schedule::lockstep::{self, Lockstep, Member};
use crate::recipe::{Interleaving, Launch, Recipe};
use crate::{Extent, Real};
use gpu_kernels::interleave::MOST_PASSES;
use gpu_std::stage::{Buffer, Variable};
use std::iter::zip;

/// What waits between passes takes at most this share of the cache.
const CACHE_SHARE: f64 = 0.36;
/// Between a group's last ticket in one pass and its first in the next, so many times the card's resident blocks
/// draw theirs. With fewer, blocks wait.
pub const SLACK: f64 = 1.25;
const LEAST_SLACK: f64 = 0.5;
/// A batch passes on at least this share of the cache. Less stays there between separate launches.
const LEAST_BATCH: f64 = 0.75;
const LEAST_GROUPS: f64 = 4.0;
/// It must be predicted to take less than this, in copies of what its passes load and store.
const CLEAR_WIN: f64 = 0.95;

/// Neighbouring kernels, and their launches.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub kernels: &'a [Kernel],
    /// Those whose radices the passes must keep. With none, they take any.
    pub schedules: &'a [Schedule],
    pub launches: &'a [Launch],
    /// Whether many lengths share them. Each kernel is then only a representative.
    pub is_shared: bool,
}

/// Gives interleavings to the recipe's last launches, which are those of these kernels. `emit` writes the launch of
/// the kernel with a number, for another schedule.
pub fn add<T: Real>(
    recipe: &mut Recipe,
    (kernels, schedules): (&[Kernel], &[Schedule]),
    is_shared: bool,
    limits: &Limits,
    emit: impl Fn(&mut Recipe, usize, &Schedule) -> Launch,
) {
    let mut launches = recipe.launches.split_off(recipe.launches.len() - kernels.len());
    let mut first = 0;
    while first < kernels.len() {
        let interleaved = |end: usize| {
            let (kernels, schedules) = (&kernels[first..end], &schedules[first..end]);
            let run = Run { kernels, schedules, launches: &launches[first..end], is_shared };
            let best = run.locksteps::<T>(limits).into_iter().next()?;
            let emit = |(number, schedule)| emit(recipe, number, schedule);
            let passes =
                (best.cost < CLEAR_WIN).then(|| zip(first.., &best.schedules).map(emit))?;
            let passes = passes.collect();
            run.interleaving::<T>(recipe, passes, SLACK, limits)
        };
        let longest =
            (first + 2..=kernels.len().min(first + MOST_PASSES)).rev().find_map(interleaved);
        let count = longest.as_ref().map_or(1, |interleaving| interleaving.replaces);
        launches[first].interleaving = longest.map(Box::new);
        first += count;
    }
    recipe.launches.extend(launches);
}

impl Run<'_> {
    /// The schedules that it could take, from the cheapest. There are none if it cannot be interleaved.
    pub fn locksteps<T>(self, limits: &Limits) -> Vec<Lockstep> {
        let has_room = self.group_bytes::<T>() <= CACHE_SHARE * f64::from(limits.cache_bytes);
        let is_plain = |kernel: &Kernel| kernel.cluster.is_none() && kernel.iterations() == 1;
        if !(limits.interleaves_passes
            && has_room
            && self.kernels.iter().all(is_plain)
            && self.keeps_scratch_apart())
        {
            return Vec::new();
        }
        let member = |(number, kernel): (usize, _)| Member {
            kernel,
            like: self.schedules.get(number),
            units: self.launches[number].grid.per_item,
        };
        let members: Vec<_> = self.kernels.iter().enumerate().map(member).collect();
        lockstep::ranked::<T>(&members, limits)
    }

    /// Of launches that have the schedules of a lockstep, unless the cache has no room for the least slack.
    pub fn interleaving<T: Real>(
        self,
        recipe: &Recipe,
        passes: Vec<Launch>,
        slack: f64,
        limits: &Limits,
    ) -> Option<Interleaving<[Launch; 2]>> {
        let (groups, bytes, cache) =
            (self.groups(), self.group_bytes::<T>(), f64::from(limits.cache_bytes));
        let grids: Vec<_> = passes.iter().map(|pass| pass.grid).collect();
        let blocks: f64 = grids.iter().map(|it| it.per_item as f64 / it.per_block as f64).sum();
        let resident = passes.iter().filter_map(|pass| pass.resident_blocks).min().unwrap_or(1);
        // The groups that the resident blocks work on.
        let wave = f64::from(resident * limits.multiprocessors) * f64::from(groups) / blocks;
        let room = (CACHE_SHARE * cache / bytes - 1.0) / wave;
        let slack = (room >= LEAST_SLACK).then_some(slack.min(room))?;
        let order = interleave::order(&grids, groups, slack * wave);
        let least_groups =
            (LEAST_BATCH * cache / self.passed_on::<T>().fold(1.0, f64::max)).max(LEAST_GROUPS);
        let least_items = (least_groups / f64::from(groups)).ceil() as u64;

        let passes = passes.into_iter().enumerate().map(|(number, launch)| {
            let later: Vec<_> = self.launches[number + 1..].iter().flat_map(arrays).collect();
            let is_done = |array: &Buffer| {
                !later.contains(array) && (groups > 1 || is_of_each_item(extent(recipe, *array)))
            };
            let streamed = arrays(&launch).into_iter().filter(is_done).collect();
            (launch, streamed)
        });
        let last = &self.kernels[self.kernels.len() - 1];
        let overlay = (last.lines.source.buffer, last.lines.target.buffer);
        Some(Interleaving {
            replaces: self.kernels.len(),
            least_items,
            runs_in_place: self.runs_in_place::<T>(recipe),
            overlay: (last.overlaid_kernels == self.kernels.len()).then_some(overlay),
            counters: interleave::counters(&order),
            launches: interleave::launches(passes.collect(), order, self.is_shared, least_items),
        })
    }

    /// The bytes of a group that each pass leaves to the next.
    fn passed_on<T>(self) -> impl Iterator<Item = f64> {
        let groups = f64::from(self.groups());
        zip(self.kernels, &self.launches[..self.launches.len() - 1]).map(move |(kernel, launch)| {
            let units = launch.grid.per_item as f64 / kernel.units_per_item() as f64;
            kernel.bytes::<T>(End::Target) as f64 * units / groups
        })
    }

    fn group_bytes<T>(self) -> f64 {
        self.passed_on::<T>().sum()
    }

    /// Whether each two of its scratch arrays are live at once in separate launches too, and so have their own memory.
    fn keeps_scratch_apart(self) -> bool {
        let named: Vec<Vec<_>> = self.launches.iter().map(arrays).collect();
        let scratch = || named.iter().flatten().filter(|it| matches!(it, Buffer::Scratch(_)));
        let born = scratch().map(|array| named.iter().position(|own| own.contains(array))).max();
        let dead = scratch().map(|array| named.iter().rposition(|own| own.contains(array))).min();
        born <= dead
    }

    /// Those of an item: the planes of its slowest dimension, if all passes take the same ones in turn.
    fn groups(self) -> u32 {
        let ends = || {
            self.kernels
                .iter()
                .flat_map(|kernel| [End::Source, End::Target].map(|end| (kernel, end)))
        };
        let planes: Option<Vec<_>> = ends().map(|(kernel, end)| Planes::of(kernel, end)).collect();
        let Some(planes) = planes.filter(|_| !self.is_shared) else { return 1 };
        let agrees = |one: &Planes| {
            one.count == planes[0].count
                && planes.iter().all(|other| other.buffer != one.buffer || other == one)
        };
        if planes.iter().all(agrees) { planes[0].count } else { 1 }
    }

    /// Whether a group has the same place in each input and output. Else a late pass could overwrite what an early one
    /// has yet to read.
    fn runs_in_place<T: Real>(self, recipe: &Recipe) -> bool {
        let named = Vec::from_iter(self.launches.iter().flat_map(arrays));
        let inputs = named.iter().filter(|it| matches!(it, Buffer::Input(_)));
        let outputs = || named.iter().filter(|it| matches!(it, Buffer::Output(_)));
        let planes = |array: Buffer| {
            let ends = self.kernels.iter().flat_map(|kernel| kernel.lines.iter());
            let lines = ends.filter(|_| self.groups() > 1).find(|lines| lines.buffer == array)?;
            Some(
                [lines.origin, lines.outer.last()?.stride]
                    .map(|it| it * i64::from(lines.real_bytes::<T>())),
            )
        };
        let place = |array: Buffer| {
            let extent = extent(recipe, array);
            (is_of_each_item(extent), extent.pitch * extent.element_bytes(T::FORMAT), planes(array))
        };
        let is_read_once =
            |input: &&Buffer| self.groups() > 1 || !extent(recipe, **input).is_shared();
        inputs
            .filter(is_read_once)
            .all(|&input| outputs().all(|&output| place(input) == place(output)))
    }
}

/// The parts of an item's memory, at one end of a kernel, that its lines go through one after another.
#[derive(PartialEq)]
struct Planes {
    buffer: Buffer,
    origin: i64,
    count: u32,
    stride: i64,
}

impl Planes {
    /// There are none if expressions may read elsewhere, or a unit or another dimension reaches across them.
    fn of(kernel: &Kernel, end: End) -> Option<Self> {
        let (lines, (program, _)) = (&kernel.lines[end], kernel.program_at(end));
        let (slowest, others) = lines.outer.split_last()?;
        let elements = Ends::new(&program.load, &program.store)[end].ranges.elements();
        let others = || lines.inner.iter().chain(others);
        let reach: i64 = others().map(|it| it.span() - it.stride).sum();
        let is_inside = lines.stride > 0
            && others().all(|it| it.stride >= 0)
            && reach + (elements - 1) * lines.stride < slowest.stride;
        let is_plain = !kernel.has_expressions() && kernel.stack.is_none() && !lines.is_computed;
        let count = u32::try_from(slowest.count).ok()?;
        (is_inside && is_plain && kernel.units_per_item().is_multiple_of(slowest.count)).then_some(
            Self { buffer: lines.buffer, origin: lines.origin, count, stride: slowest.stride },
        )
    }
}

/// Those that a launch names, once each.
fn arrays(launch: &Launch) -> Vec<Buffer> {
    let mut arrays = Vec::new();
    for variable in launch.variables() {
        if let Variable::Buffer(array) = variable
            && !arrays.contains(&array)
        {
            arrays.push(array);
        }
    }
    arrays
}

fn extent(recipe: &Recipe, array: Buffer) -> Extent {
    match array {
        Buffer::Input(number) => recipe.inputs[number],
        Buffer::Output(number) => recipe.outputs[number],
        Buffer::Scratch(number) => recipe.scratch[number],
    }
}

/// Whether each item has its own part of an array.
fn is_of_each_item(extent: Extent) -> bool {
    extent.span <= extent.pitch
}
