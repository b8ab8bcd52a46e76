//! Writes the launch that does the work of several in turns, and the one that clears its counters.

use crate::recipe::{Arm, Grid, Launch, Step};
use bytemuck::Zeroable;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::interleave::{
    MOST_PASSES, Order, Pass, SHARE_BITS, Turn, clear_counters, hand_on, take_turn,
    transpose_blocks,
};
use gpu_std::stage::{Batch, Buffer, Counters, lifted, lifted_if};

const CLEARING_THREADS: u32 = 256;
/// The blocks of a pass that rounding may cost its lead.
const ROUNDING: f64 = 4.0;
/// The parts into which the grid counts a block.
const BLOCK_PARTS: u64 = 1 << 16;

/// The order in which each pass starts on a group so many groups after the pass before has been given all of it.
pub fn order(grids: &[Grid], groups: u32, slack: f64) -> Order {
    let mut order = Order { count: grids.len() as u32, groups, ..Order::zeroed() };
    let blocks = |grid: Grid| grid.per_item as f64 / f64::from(groups) / grid.per_block as f64;
    let (mut earlier, mut lead) = (0.0, 0.0);
    for number in 0..MOST_PASSES {
        let [before, grid] =
            [number.saturating_sub(1), number].map(|at| grids[at.min(grids.len() - 1)]);
        let lag = 1.0 + slack.max(1.0 / blocks(grid) + ROUNDING / blocks(before));
        lead = (lead + lag * earlier).ceil();
        let share = earlier / (earlier + blocks(grid));
        order.passes[number] = Pass {
            per_group: Divisor::new(grid.per_item / u64::from(groups)),
            per_block: Divisor::new(grid.per_block),
            lead: lead as u64,
            earlier_share: (share * (1u64 << SHARE_BITS) as f64).ceil() as u64,
        };
        earlier += blocks(grid);
    }
    order
}

/// Makes a pass finish each group before the next, if its units go so many sweeps through so many groups of a line, with
/// a `width` of units in each.
pub fn group_by_group(launch: &mut Launch, sweeps: u32, groups: u32, width: u32) {
    let run = u64::from(width) / launch.grid.per_block;
    let [run, sweeps, groups] = [run, sweeps.into(), groups.into()].map(Divisor::new);
    launch.steps.insert(0, transpose_blocks::bind(run, groups, sweeps).into());
    launch.steps.push(transpose_blocks::bind(run, sweeps, groups).into());
}

/// The counters of an item.
pub fn counters(order: &Order) -> u64 {
    u64::from(order.groups) * u64::from(order.count - 1)
}

/// For batches of at least so many items. Each pass comes with the arrays that it [streams](Arm::streamed).
pub fn launches(
    passes: Vec<(Launch, Vec<Buffer>)>,
    order: Order,
    is_lifted: bool,
    least_items: u64,
) -> [Launch; 2] {
    let grid = Grid { per_item: counters(&order), per_block: CLEARING_THREADS.into() };
    let clear = clear_counters::bind(Counters, lifted(grid.per_item), Batch);
    let clear = Launch::of(clear, grid, CLEARING_THREADS, 0);

    let all = || passes.iter().map(|(launch, _)| launch);
    let first = &passes[0].0;
    let mut launch = Launch {
        name: Vec::from_iter(all().map(|launch| launch.name.as_str())).join("_and_"),
        grid: tickets(all().map(|launch| launch.grid), least_items),
        shared_bytes: all().map(|it| it.shared_bytes).fold(size_of::<Turn>() as u32, u32::max),
        resident_blocks: all().filter_map(|launch| launch.resident_blocks).min(),
        starts_early: first.starts_early,
        ..Launch::of_steps("", grid, first.threads, 0, Vec::new())
    };
    let (count, order) = (passes.len(), lifted_if(is_lifted, order));
    let mut hand_ons = (0..count - 1).map(|pass| hand_on::bind(pass, Counters, order, Batch));
    let arm = |(Launch { mut steps, .. }, streamed)| {
        steps.extend(hand_ons.next().map(Step::from));
        Arm { steps, streamed }
    };
    let arms = passes.into_iter().map(arm).collect();
    launch.steps = vec![take_turn::bind(Counters, order, Batch).into(), Step::Select(arms)];
    [Launch { starts_early: launch.starts_early, ..clear }, launch]
}

/// At least as many blocks as the grids have together. Each of those may end with a block that is partly idle.
fn tickets(grids: impl Iterator<Item = Grid>, least_items: u64) -> Grid {
    let parts = |Grid { per_item, per_block }| {
        let idle = if per_item % per_block == 0 { 0 } else { BLOCK_PARTS.div_ceil(least_items) };
        (per_item * BLOCK_PARTS).div_ceil(per_block) + idle
    };
    Grid { per_item: grids.map(parts).sum(), per_block: BLOCK_PARTS }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_gets_one_ticket_and_waits_only_for_lower_ones() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let (groups, batch) = (random.u32(1..4), random.u64(1..40));
            let grid = |_| Grid {
                per_item: u64::from(groups) * random.u64(1..200),
                per_block: random.u64(1..40),
            };
            let grids: Vec<_> = (0..2 + batch % 2).map(grid).collect();
            let slack = [0.0, 0.3, 5.0][random.usize(..3)];
            let (order, all) = (order(&grids, groups, slack), batch * u64::from(groups));
            let mut given = vec![0; grids.len()];
            let tickets = tickets(grids.iter().copied(), random.u64(1..=batch)).blocks(batch);
            for ticket in 0..tickets.unwrap() {
                let Turn { pass, block } = order.turn(ticket.into(), all);
                let pass = pass as usize;
                if pass == MOST_PASSES {
                    continue;
                }
                assert_eq!(block, given[pass], "{grids:?}");
                given[pass] += 1;
                if let Some(before) = pass.checked_sub(1) {
                    let needed = order.passes[pass].groups_of(block, all).end;
                    let needed = order.passes[before].blocks(needed);
                    assert!(u64::from(given[before]) >= needed, "{grids:?}");
                }
            }
            assert_eq!(given, Vec::from_iter(grids.iter().map(|it| it.blocks(batch).unwrap())));
        }
    }
}
