//! Stages that let one launch do several passes, so that what passes between them stays in the L2 cache.
//!
//! The data falls into **groups**, such as images, that do not depend on each other. Each block draws a ticket,
//! which tells it its pass and its number there. Tickets go to the passes in turn, each pass some groups behind the
//! one before. A block waits until that one has finished its groups.
//!
//! It waits only for lower tickets, whose blocks have started. So the launch ends however few of its blocks run
//! at once, and in whatever order the card starts them.

use crate::divisor::Divisor;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Global, cursor, kernel, thread};

/// The most passes of a launch.
pub const MOST_PASSES: usize = 3;
/// The bits of a [`Pass::earlier_share`] that lie after the point.
pub const SHARE_BITS: u32 = 32;

/// One of the passes of a launch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// The units of work in a group.
    pub per_group: Divisor,
    /// Those that a block takes.
    pub per_block: Divisor,
    /// The tickets that go to earlier passes before its first.
    pub lead: u64,
    /// The share that they get of the tickets after that, leaving out those of later passes.
    pub earlier_share: u64,
}

/// The order in which tickets go to the passes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    /// The first `count` of these are used.
    pub passes: [Pass; MOST_PASSES],
    /// How many passes there are.
    pub count: u32,
    /// The groups of an item.
    pub groups: u32,
}

/// What a ticket stands for.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Turn {
    /// The number of the pass, or [`MOST_PASSES`] if no work is left.
    pub pass: u32,
    /// The block's number in that pass.
    pub block: u32,
}

impl Pass {
    /// Its blocks, for so many groups.
    #[inline(always)]
    pub fn blocks(self, groups: u64) -> u64 {
        self.per_block.div_rem_wide(groups * self.per_group.get() + self.per_block.get() - 1).0
    }

    /// The groups that one of its blocks works on, of so many.
    #[inline(always)]
    pub fn groups_of(self, block: u32, groups: u64) -> Range<u64> {
        let Range { start, end } = self.units_of(block);
        self.per_group.div_rem_wide(start).0..groups.min(self.per_group.div_rem_wide(end - 1).0 + 1)
    }

    #[inline(always)]
    fn units_of(self, block: u32) -> Range<u64> {
        let first = u64::from(block) * self.per_block.get();
        first..first + self.per_block.get()
    }

    /// How many of the first tickets go to earlier passes, which need so many in all.
    #[inline(always)]
    fn earlier(self, tickets: u64, needed: u64) -> u64 {
        let shared = (tickets.saturating_sub(self.lead) * self.earlier_share) >> SHARE_BITS;
        needed.min(tickets.min(self.lead) + shared)
    }
}

impl Order {
    /// Decides between the last pass and those before it, then between the last of those and the rest.
    #[inline(always)]
    pub fn turn(&self, mut ticket: u64, groups: u64) -> Turn {
        let [first, second, third] = self.passes;
        let blocks = first.blocks(groups);
        let mut take = |pass: Pass, number: u32, needed: u64| {
            let (own, earlier) = (ticket, pass.earlier(ticket, needed));
            ticket = earlier;
            let block = own - earlier;
            let number = if block < pass.blocks(groups) { number } else { MOST_PASSES as u32 };
            (pass.earlier(own + 1, needed) == earlier)
                .then_some(Turn { pass: number, block: block as u32 })
        };
        let last =
            if self.count > 2 { take(third, 2, blocks + second.blocks(groups)) } else { None };
        last.or_else(|| take(second, 1, blocks)).unwrap_or(Turn { pass: 0, block: ticket as u32 })
    }

    /// The counter of the units that a pass has finished in a group. Counter 0 gives out the tickets.
    #[inline(always)]
    fn counter(&self, pass: u32, group: u64) -> u64 {
        1 + group * u64::from(self.count - 1) + u64::from(pass)
    }
}

/// Sets all counters to zero. It is launched alone, with a thread for each but the first.
#[kernel]
pub fn clear_counters(counters: Global<u32>, per_item: u64, batch: u64) {
    let first = u64::from(thread::block_idx_x()) * u64::from(thread::block_dim_x());
    let at = first + u64::from(thread::thread_idx_x());
    if at < batch * per_item {
        counters.write(at + 1, 0);
    }
    if at == 0 {
        counters.write(0, 0);
    }
}

/// Draws the block's ticket, and waits for its data. The cursor's position is then the number of its pass, and the
/// block has its number in that pass.
#[kernel]
pub fn take_turn(counters: Global<u32>, order: Order, batch: u64) {
    let board = dynamic_shared_mem::<Turn>();
    if thread::thread_idx_x() == 0 {
        let groups = batch * u64::from(order.groups);
        let turn = order.turn(counters.atomic(0).fetch_add(1).into(), groups);
        let wait = |before: Pass, own: Pass| {
            for group in own.groups_of(turn.block, groups) {
                let finished = counters.atomic(order.counter(turn.pass - 1, group));
                while u64::from(finished.load_acquire()) < before.per_group.get() {}
            }
        };
        let [first, second, third] = order.passes;
        match turn.pass {
            1 => wait(first, second),
            2 => wait(second, third),
            _ => {}
        }
        board.write(0, turn);
    }
    thread::sync_threads();
    let Turn { pass, block } = board.read(0);
    cursor::set_position(pass);
    cursor::set_block(block);
    thread::sync_threads();
}

/// Numbers the blocks anew. They come in runs, which fill matrices row by row and now count column by column.
///
/// A pass whose groups are the columns does so around its work. The second time, rows and columns change places.
#[kernel]
pub fn transpose_blocks(run: Divisor, rows: Divisor, columns: Divisor) {
    let (number, within) = run.div_rem(thread::block_idx_x());
    let (rest, column) = columns.div_rem(number);
    let (matrix, row) = rows.div_rem(rest);
    let number = (matrix * columns.get() as u32 + column) * rows.get() as u32 + row;
    cursor::set_block(number * run.get() as u32 + within);
}

/// Counts the block's units as finished, once all its threads have stored them.
#[kernel(PASS = [0, 1])]
pub fn hand_on<const PASS: usize>(counters: Global<u32>, order: Order, batch: u64) {
    thread::sync_threads();
    if thread::thread_idx_x() == 0 {
        let (pass, block) = (order.passes[PASS], thread::block_idx_x());
        let (units, per_group) = (pass.units_of(block), pass.per_group.get());
        for group in pass.groups_of(block, batch * u64::from(order.groups)) {
            let own = units.end.min((group + 1) * per_group) - units.start.max(group * per_group);
            counters.atomic(order.counter(PASS as u32, group)).add_release(own as u32);
        }
    }
}
