//! Tiles whose neighbours in memory are other tiles, as the channels of an image are when they come last.
//!
//! A lone tile would use one number of each sector. So a unit is a **stack** of neighbouring tiles, and at such an
//! end neighbouring threads take neighbouring tiles. That saves the second pass of the row-column method.

use super::subproblem::Subproblem;
use super::{real, round_trip, row_column};
use crate::Real;
use crate::planner::kernel::{Division, Ends, Kernel, Stack, StridedView};
use std::collections::BTreeSet;

/// The highest stacks up to each of these are costed. On an H200 the best was 16 for most tiles, and the
/// others took up to 1.4 times as long.
const MOST_TILES: [usize; 3] = [8, 16, 32];

/// Kernels that each do all the runs, if those make a tile and either end has its fastest axis across it. A small
/// batch may run the kernels that were found `otherwise`.
pub fn kernels<T: Real>(
    runs: &[&[Subproblem]],
    views: &Ends<StridedView>,
    otherwise: &[Kernel],
    capacity: u32,
) -> Vec<Kernel> {
    let views = Ends::new(&views.source, &views.target);
    let mut all = runs.iter().copied().flatten();
    let is_across = |&axis: &usize| all.clone().all(|one| one.axis != axis);
    let fastest = views.map(|view| StridedView::fastest_axis(&view.strides).filter(is_across));
    let axis = fastest
        .target
        .or(fastest.source)
        .filter(|_| runs.len() > 1 && !all.any(Subproblem::has_rider));
    let Some((axis, tile)) =
        axis.and_then(|axis| Some((axis, row_column::tile::<T>(runs, views, capacity)?)))
    else {
        return Vec::new();
    };
    let (count, room) = (runs[0][0].counts[axis], (capacity / tile.room()) as usize);
    let highest = |most: usize| (2..=most.min(room)).rfind(|&tiles| count.is_multiple_of(tiles));
    let heights: BTreeSet<_> = MOST_TILES.into_iter().filter_map(highest).collect();
    let abreast = fastest.map(|fastest| fastest == Some(axis));
    let is_untiled =
        otherwise.len() == runs.len() && otherwise.iter().all(|it| it.programs().count() == 1);
    let apart = || Division { kernels: otherwise.into(), replaces: 1, runs_in_place: true };
    let stacked = |tiles| {
        let mut kernel = kernel::<T>(runs, views, axis, Stack { tiles: tiles as u32, abreast });
        kernel.divisions = is_untiled.then(apart).into_iter().collect();
        kernel
    };
    heights.into_iter().map(stacked).collect()
}

fn kernel<T: Real>(
    runs: &[&[Subproblem]],
    views: Ends<&StridedView>,
    axis: usize,
    stack: Stack,
) -> Kernel {
    let (mut programs, mut orders) = (Vec::new(), Vec::new());
    for (number, run) in runs.iter().enumerate() {
        let across = runs[1 - number % 2][0].axis;
        let order = run[0].line_order(views, Some(across)).stacked(
            axis,
            stack.tiles as usize,
            stack.is_abreast(number, runs.len()),
        );
        let placed = |one| Subproblem { order: order.clone(), ..real::halved(one) };
        let program = round_trip::program::<T>(&Vec::from_iter(run.iter().map(placed)));
        programs.push((program, stack.tiles * run[0].counts[across] as u32));
        orders.push(order);
    }
    let lines = Ends::from_fn(|end| Ends::of_chain(&orders)[end].lines_in(views[end]));
    Kernel::new(lines, programs).stacking(stack)
}
