//! Writes the load and the store of a shared kernel, which test each value that may lie past its line's end.

use crate::Real;
use crate::planner::emit::block::Block;
use crate::planner::emit::round::{Round, each_round, only_if};
use crate::planner::emit::transfer::{Direction, Memory, Portion, Transfer};
use crate::planner::kernel::{Cut, Mirror, Part, Side};
use crate::recipe::{Condition, Step};
use gpu_kernels::any_length::{
    Counts, Mirrored, Steps, load_mirrored, seek_cut, seek_room, store_mirrored, store_with_partner,
};
use gpu_kernels::layout::Subtransforms;
use gpu_std::stage::{Batch, Call, lifted, lifted_if};
use std::ops::Range;

pub fn transfer<T: Real>(block: &mut Block<T>, direction: Direction, side: &Side) {
    let (rounds, per_block) = (&block.rounds(), block.launch.grid.per_block);
    let may_run_out = !u64::from(side.typical.columns).is_multiple_of(per_block)
        || matches!(side.cut, Cut::Lifted { .. });
    let transfer = Transfer { direction, memory: Memory::Global(&side.lines), rounds, may_run_out };
    if let Direction::Load = direction {
        block.add(transfer.zeros::<T>());
    }
    block.add(transfer.by_alignment::<T>(side.part == Part::Pair, |paired| {
        each_round(rounds, |round| moves::<T>(transfer, round, side, paired))
    }));
}

/// Leaves in the cursor how many of the elements before a `bound` the line has, from the butterfly's
/// first on. An item has so many `lines`.
pub fn count_room(round: &Round, positions: Subtransforms, bound: u32, lines: u64) -> Vec<Step> {
    let counts = lifted(counts(positions.element_step, bound, lines));
    let room = seek_room::bind(round.mapping, positions.element_step, counts, Batch);
    [round.locate(positions), vec![round.call(room)]].concat()
}

/// Calls on each value that the cursor has room for, which are given its distance from the first. A line
/// has at least and at most so many `elements`, unless the batch `may_run_out` before it.
pub fn each_value_with_room(
    round: &Round,
    elements: &Range<u32>,
    may_run_out: bool,
    stages: impl Fn(u32) -> Vec<Call>,
) -> Vec<Step> {
    let apart = round.pass.butterflies_per_line();
    let calls = |r: u32| stages(r * apart).into_iter().map(move |call| round.call_on(r, call));
    let tested = |r: u32| only_if(Some(Condition::RoomOver(r * apart)), calls(r).collect());
    let (sure, all) = (elements.start / apart, elements.end.div_ceil(apart));
    let mut steps =
        only_if(may_run_out.then_some(Condition::RoomOver(0)), (0..sure).flat_map(calls).collect());
    steps.extend((sure..all).flat_map(tested));
    steps
}

fn counts(element_step: u32, bound: u32, lines: u64) -> Counts {
    Counts { lines, whole: bound / element_step, rest: bound % element_step }
}

fn moves<T: Real>(transfer: Transfer, round: &Round, side: &Side, paired: bool) -> Vec<Step> {
    let (lines, per_item) = (&side.lines, side.lines_per_item());
    // Each with the real numbers from the element to it.
    let portions: &[(Portion, i64)] = match side.part {
        Part::Pair if !paired => &[(Some(0), 0), (Some(1), lines.stride)],
        Part::Whole | Part::Pair => &[(None, 0)],
        _ => &[(Some(0), 0)],
    };
    let index_reals = if portions[0].0.is_none() { 2 } else { 1 };
    let stride = if side.part == Part::Pair { 2 * lines.stride } else { lines.stride };
    // The stages for a real spectrum find each place from the position.
    let (spectrum, is_lifted) = match side.cut {
        Cut::Constant(_) => (side.filled, false),
        Cut::Lifted { mirror, places, .. } => (mirror.map(|mirror| mirror.n), places.element > 1),
    };
    let (seek, element_step) = match side.cut {
        Cut::Constant(positions) => {
            let (slope, step) = spectrum.map_or((stride, 1), |_| (0, positions.element_step));
            let index = transfer.seek(round, slope / index_reals, index_reals);
            let room = count_room(round, positions, side.bound, per_item);
            ([round.locate(Subtransforms::single()), index, room].concat(), step)
        }
        Cut::Lifted { digits, places, positions, mirror } => {
            let mirrored = |Mirror { n, period }| Mirrored { period, count: n / positions.element };
            let seek = seek_cut::bind(
                round.mapping,
                lifted(digits),
                lifted(lines.dimensions()[0].stride / index_reals),
                stride / index_reals,
                lifted_if(mirror.is_none(), mirror.map_or(places, |_| Steps::default())),
                lifted(positions),
                lifted(counts(positions.element, side.bound, per_item)),
                lifted_if(mirror.is_some(), mirror.map(mirrored).unwrap_or_default()),
                Batch,
            );
            (vec![round.call(round.seek_line.clone()), round.call(seek)], places.element)
        }
    };
    let accesses = |element: u32| {
        let place = element * element_step;
        if let Some(n) = spectrum {
            let (place, n, stride) = (lifted_if(is_lifted, place), lifted(n), stride / 2);
            return vec![match (transfer.direction, side.filled) {
                (Direction::Load, _) => load_mirrored::bind::<T>(lines.buffer, place, n, stride),
                (_, None) => store_mirrored::bind::<T>(lines.buffer, place, n, stride),
                _ => store_with_partner::bind::<T>(lines.buffer, place, n, stride),
            }];
        }
        let access = |&(portion, past): &(Portion, i64)| {
            // A step that wraps is that of a value past the line's end.
            let step = stride.wrapping_mul(place.into()).wrapping_add(lines.origin + past);
            transfer.access::<T>(portion, lifted_if(is_lifted, step / index_reals))
        };
        portions.iter().map(access).collect()
    };
    [seek, each_value_with_room(round, &side.elements, transfer.may_run_out, accesses)].concat()
}
