//! The row-column method reduces a transform along several axes to one along each. Two axes that fit a
//! block together make a tile, which takes one kernel however often it goes along one and then the other.

use super::bluestein::program_lengths;
use super::fold::Folding;
use super::four_step::division::{self, Target};
use super::four_step::transposing;
use super::four_step::{self, Intermediate};
use super::subproblem::{Core, Subproblem};
use super::{bluestein, rader, real, round_trip};
use crate::Real;
use crate::planner::kernel::{BlockProgram, Division, Ends, Kernel, Lines, StridedView};
use crate::planner::limits::element_bytes;
use crate::planner::schedule::radices::has_radices;
use crate::planner::schedule::search::spilled_registers;
use crate::planner::solvers::context::{Context, Outline};
use crate::planner::solvers::forms::interleave;
use gpu_std::stage::Buffer;

/// How many of Bluestein's padded lengths are costed.
const PADDINGS: usize = 4;
/// A block that has room for only less than this of each row wastes sectors, and two kernels may win.
const LEAST_COLUMN_BYTES: u32 = 32;
/// A tile spills at every pass, which costs more than the model knows. One of 105×114 in `f64` was predicted to
/// take 1.8 copies, and took 2.9 on an H200 and 2.5 on an H100. Fewer registers than this do little harm.
const SPILLING_TILE: f64 = 1.5;
const HEAVY_SPILL: u32 = 16;

/// Where the values lie before, between and after the kernels.
pub struct Arrays<'a> {
    pub ends: &'a Ends<StridedView>,
    /// Between them, if they are ever complex there, and if they are ever real.
    pub complex: Option<StridedView>,
    pub real: Option<StridedView>,
    /// Whether the last target may hold other values once the first source has been read.
    pub target_is_free: bool,
}

/// The kernels that take an array through runs of subproblems, each run along one axis.
pub fn solve<T: Real>(context: Context, runs: &[&[Subproblem]], arrays: &Arrays) -> Vec<Kernel> {
    let before = |number: usize| match runs.get(number) {
        _ if number == 0 => &arrays.ends.source,
        Some(run) => {
            let between = if run[0].prologue.complex { &arrays.complex } else { &arrays.real };
            between.as_ref().expect("there is one for each kind of value")
        }
        None => &arrays.ends.target,
    };
    let is_own =
        |view: &StridedView| matches!(view.buffer, Buffer::Scratch(id) if id >= context.scratch);
    let uses_scratch = arrays.complex.iter().chain(&arrays.real).any(is_own);
    let (capacity, scratch) = (context.capacity::<T>(), context.scratch + 2);

    let (mut kernels, mut first) = (Vec::new(), 0);
    while let Some(run) = runs.get(first) {
        let views = |end| Ends::new(before(first), before(end));
        let mut longest_first = (first + 2..=runs.len()).rev();
        let tiled = longest_first.find_map(|end| {
            let tile = tile::<T>(&runs[first..end], views(end), capacity)?;
            // One that is a whole way there and back saves two passes and all scratch, however it lies.
            let is_round_trip = end - first == runs.len() && runs.len() > 2;
            (is_round_trip || tile.lines.iter().all(is_innermost)).then_some((tile, end))
        });
        if let Some((mut tile, end)) = tiled {
            let mut all = runs[first..end].iter().copied().flatten();
            // The order in which a tile is reduced depends on its being one.
            if !all.any(Subproblem::has_rider) {
                let apart = |number| {
                    untiled::<T>(runs[number], Ends::new(before(number), before(number + 1)))
                };
                let kernels = (first..end).map(apart).collect();
                tile.divisions = [Division { kernels, replaces: 1, runs_in_place: true }].into();
            }
            kernels.extend(tiled_or_apart::<T>(context, tile));
            first = end;
            continue;
        }
        let views @ Ends { source, target } = views(first + 1);
        let (run, lines) = placed(run, views, None, folding(&[run]));
        if let [subproblem] = &run[..] {
            let use_of_target =
                match source.buffer != target.buffer && subproblem.epilogue.is_plain(target) {
                    false => Target::Taken,
                    true if is_own(target) || first > 0 && arrays.target_is_free => Target::Spare,
                    true => Target::SpareOutOfPlace,
                };
            // A second scratch array is not needed if the target can stand in.
            let target_is_spare = uses_scratch && use_of_target == Target::Spare;
            let uses = (use_of_target, target_is_spare);
            let mut candidates = along_one_axis::<T>(context, subproblem, &lines, scratch, uses);
            let by_rader = rader::kernels::<T>(subproblem, &lines, context);
            candidates.extend(by_rader.into_iter().map(|kernel| vec![kernel]));
            let is_free = arrays.target_is_free;
            transposing::revise::<T>(
                &mut candidates,
                subproblem,
                views,
                scratch,
                is_free,
                capacity,
            );
            let mut chosen = context.choose::<T>(candidates);
            if context.limits.plans_small_batches {
                let halved = real::halved(subproblem);
                chosen[0].divisions =
                    division::of_line(&halved, &chosen, &lines, use_of_target, scratch).into();
            }
            kernels.extend(chosen);
        } else {
            kernels.extend(round_trip::kernels::<T>(&run, &lines, scratch, capacity));
        }
        first += 1;
    }
    kernels
}

/// The programs that fit a block, from the padded length that looks cheapest.
pub fn programs(halved: &Subproblem, capacity: u32) -> impl Iterator<Item = BlockProgram> {
    let lengths = program_lengths(halved.length, halved.pruning(), capacity).into_iter();
    lengths.map(|padded| halved.program(padded)).filter(move |program| program.room() <= capacity)
}

/// The candidates for one axis, in one kernel or in several. There is at least one.
fn along_one_axis<T>(
    context: Context,
    subproblem: &Subproblem,
    lines @ Ends { source, target }: &Ends<Lines>,
    scratch: usize,
    (use_of_target, target_is_spare): (Target, bool),
) -> Vec<Vec<Kernel>> {
    let (halved, capacity) = (real::halved(subproblem), context.capacity::<T>());
    let programs = programs(&halved, capacity).enumerate();
    let kernels: Vec<_> = programs
        .take_while(|(rank, _)| *rank < PADDINGS || context.model.is_some())
        .filter(|(rank, program)| *rank < PADDINGS || context.model_has(&[Outline::of(program)]))
        .map(|(_, program)| Kernel::of_lines(source.clone(), program, target.clone()))
        .collect();
    let cramped = |kernel: &Kernel| {
        kernel.has_columns()
            && kernel.iterations() == 1
            && capacity / kernel.room() * element_bytes::<T>() < LEAST_COLUMN_BYTES
    };

    let mut candidates = Vec::new();
    if kernels.iter().all(cramped) {
        let in_target = Intermediate::in_target(&halved, target);
        let in_scratch = Intermediate::in_scratch(source, halved.length, scratch);
        let bytes =
            source.apart() as f64 * f64::from(halved.length) * f64::from(element_bytes::<T>());
        let has_room = interleave::has_room(bytes, context.limits);
        // Columns that outgrow the cache together may still go through it in strips.
        let may_have_strips = !has_room && source.apart() > 1 && halved.core == Core::Complex;
        let may_overlay = use_of_target != Target::Taken && (has_room || may_have_strips);
        let like_target =
            in_target.as_ref().filter(|_| may_overlay).and_then(|it| it.imitated(&in_scratch));
        let can_overlay = like_target.is_some();
        let intermediate =
            in_target.filter(|_| target_is_spare).or(like_target).unwrap_or(in_scratch);
        candidates.extend(four_step::splits(&halved, capacity).into_iter().map(|factors| {
            let mut kernels = four_step::split(&halved, lines, &intermediate, &factors);
            kernels[factors.len() - 1].overlaid_kernels =
                if can_overlay { factors.len() } else { 0 };
            match may_have_strips {
                true => four_step::mark_columns(&mut kernels),
                false => four_step::mark_strands(&mut kernels, &factors),
            }
            kernels
        }));
        candidates.extend(round_trip::to_rows(&halved, lines, scratch, capacity));
        if !has_radices(halved.length as usize) {
            candidates.extend(bluestein::long::candidates(subproblem, lines, scratch, capacity));
        }
    }
    candidates.extend(kernels.into_iter().map(|kernel| vec![kernel]));
    candidates
}

/// Runs along two axes in turn as one kernel, if they need no padding and fit a block.
pub fn tile<T: Real>(
    runs: &[&[Subproblem]],
    views: Ends<&StridedView>,
    capacity: u32,
) -> Option<Kernel> {
    let (mut programs, mut all_lines) = (Vec::<(BlockProgram, u32)>::new(), Vec::new());
    for (number, run) in runs.iter().enumerate() {
        let (axis, across) = (runs[number % 2][0].axis, runs[1 - number % 2][0].axis);
        let (count, length) = (run[0].counts[across], real::halved(&run[0]).length);
        // A later program takes the radices of the one before the last.
        let is_alike = number < 2 || programs[number - 2].0.length == length;
        let is_small = (2..=2 * capacity as usize).contains(&count) && length <= capacity;
        if run[0].axis != axis
            || axis == across
            || !(is_alike && is_small && has_radices(length as usize))
        {
            return None;
        }
        let (run, lines) = placed(run, views, Some(across), folding(runs));
        let halved: Vec<_> = run.iter().map(real::halved).collect();
        programs.push((round_trip::program::<T>(&halved), count as u32));
        all_lines.push(lines);
    }
    let Ends { source: first, target: last } = Ends::of_chain(&all_lines);
    let lines = Ends::new(first.source.clone(), last.target.clone());
    Some(Kernel::new(lines, programs)).filter(|tile| tile.fits(capacity))
}

/// A tile, unless it spills, and its runs are faster apart and need no more scratch so.
fn tiled_or_apart<T>(context: Context, tile: Kernel) -> Vec<Kernel> {
    // The ones that were timed apart nearly fill a block's shared memory.
    let spills = 4 * tile.room() > 3 * context.capacity::<T>()
        && spilled_registers::<T>(&tile, context.limits) >= HEAVY_SPILL;
    let apart =
        tile.divisions.iter().find(|division| spills && division.stays_within(&tile)).cloned();
    let tile = vec![tile];
    let is_faster = |kernels: &Vec<Kernel>| {
        context.cost::<T>(kernels) < SPILLING_TILE * context.time::<T>(&tile)
    };
    apart.map(|division| division.kernels).filter(is_faster).unwrap_or(tile)
}

/// One of a tile's runs as a kernel of its own.
fn untiled<T: Real>(run: &[Subproblem], views: Ends<&StridedView>) -> Kernel {
    let (run, Ends { source, target }) = placed(run, views, None, None);
    let halved: Vec<_> = run.iter().map(real::halved).collect();
    Kernel::of_lines(source, round_trip::program::<T>(&halved), target)
}

/// Whether the lines of a tile hold the array's neighbouring elements.
fn is_innermost(lines: &Lines) -> bool {
    let nearest = lines.stride.abs().min(lines.inner[0].stride.abs());
    lines.outer.iter().all(|outer| outer.stride == 0 || outer.stride.abs() >= nearest)
}

/// The fold that a kernel with these runs ends with.
fn folding<'a>(runs: &[&'a [Subproblem]]) -> Option<&'a Folding> {
    runs.last()?.last()?.folding()
}

/// A run's subproblems with an order of their lines, and where those lie in two views. The target is
/// already as a fold leaves it.
fn placed(
    run: &[Subproblem],
    views: Ends<&StridedView>,
    tile_axis: Option<usize>,
    folding: Option<&Folding>,
) -> (Vec<Subproblem>, Ends<Lines>) {
    let folded = |one: &Subproblem| folding.map_or_else(|| one.clone(), |it| one.folded(it));
    let mut run: Vec<_> = run.iter().map(folded).collect();
    let source = folding.map(|it| views.source.folded(it.axis, it.step));
    let views = Ends { source: source.as_ref().unwrap_or(views.source), ..views };
    let order = run[0].line_order(views, tile_axis);
    run.iter_mut().for_each(|subproblem| subproblem.order = order.clone());
    (run, views.map(|view| order.lines_in(view)))
}
