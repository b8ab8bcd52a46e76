//! Writes the steps that take a block's lines from their natural order to that of the powers, or back.
//!
//! A table for each order gives every thread the places of its values, and the way back uses the same two.

use super::banks;
use super::order::Order;
use crate::Real;
use crate::planner::emit::block::Block;
use crate::planner::emit::round::Round;
use crate::planner::kernel::Rader;
use crate::planner::limits::{WARP, element_bytes};
use crate::planner::schedule::exchange::BANK_ROW_BYTES;
use gpu_kernels::layout::{Place, Subtransforms};
use gpu_kernels::pointwise::zero;
use gpu_kernels::rader::{PLACE_BITS, gather, gather_parts, scatter, scatter_parts, seek_listed};
use gpu_std::stage::{Call, TableId};
use std::ops::Range;

/// One of the two orders.
#[derive(Clone, Copy)]
pub enum Side {
    Natural,
    Powers,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Natural, Self::Powers];

    /// Those of the values that move. With no padding, a line's last value has taken the slot of its first.
    fn positions(self, rader: Rader) -> Range<u32> {
        let first = u32::from(matches!(self, Self::Natural) && rader.is_padded());
        first..first + rader.values()
    }
}

/// For the pass that a block is at.
pub struct Reordering {
    rader: Rader,
    /// For each side. A row has two accesses of each thread, and starts on a cache line.
    tables: [TableId; 2],
    /// The entries of a row, and the rows of a round.
    pitch: u32,
    rows: u32,
    /// The bytes that a place counts.
    unit: u32,
}

/// One of a thread's accesses, which are numbered through all rounds.
#[derive(Clone, Copy, Default)]
struct Access {
    thread: u32,
    number: u32,
}

impl Reordering {
    pub fn new<T: Real>(block: &mut Block<T>, rader: Rader, order: &Order) -> Self {
        let (pass, threads, each) = (block.passes[0], block.launch.threads, rader.each());
        let (pitch, rows) = (threads.next_multiple_of(WARP), (pass.radix * each).div_ceil(2));
        let element = |side, position, part| match side {
            Side::Powers => order.element(position, part),
            Side::Natural => {
                let own = if position == 0 { rader.values() } else { position };
                if part == 0 { own } else { rader.prime - own }
            }
        };

        // Those of each of the block's elements, on both sides.
        let mut accesses = vec![[Access::default(); 2]; (pass.lines * (rader.prime - 1)) as usize];
        let mapping = pass.mapping(0);
        for (round, thread) in (0..pass.butterflies()).map(|it| (it / threads, it % threads)) {
            let Place { line, butterfly } = mapping.place(round * threads + thread);
            for number in 0..pass.radix * each {
                let position = butterfly + number / each * pass.butterflies_per_line();
                for side in
                    Side::BOTH.into_iter().filter(|it| it.positions(rader).contains(&position))
                {
                    let at = line * (rader.prime - 1) + element(side, position, number % each) - 1;
                    accesses[at as usize][side as usize] =
                        Access { thread, number: 2 * round * rows + number };
                }
            }
        }
        let bytes = element_bytes::<T>() / each;
        let banks = BANK_ROW_BYTES / bytes;
        let group = |Access { thread, number }| (number * pitch + thread) / banks;
        let places = banks::places(&Vec::from_iter(accesses.iter().map(|it| it.map(group))), banks);

        // A place that counts single bytes saves an instruction.
        let unit = if places.len() as u32 * bytes <= 1 << PLACE_BITS { 1 } else { bytes };
        let tables = Side::BOTH.map(|side| {
            let mut table = vec![0u32; (pass.rounds(threads) * rows * pitch) as usize];
            for (both, place) in accesses.iter().zip(&places) {
                let Access { thread, number } = both[side as usize];
                table[(number / 2 * pitch + thread) as usize] |=
                    (place * bytes / unit) << (number % 2 * PLACE_BITS);
            }
            block.recipe.add_entries(&table)
        });
        Self { rader, tables, pitch, rows, unit }
    }

    /// Writes the values to their places, and waits for those of the other threads.
    pub fn store<T: Real>(&self, block: &mut Block<T>, side: Side) {
        self.transfer(block, side, |half| match self.rader.is_real {
            true => scatter_parts::bind::<T>(self.unit),
            false => scatter::bind::<T>(half, self.unit),
        });
        block.barrier();
    }

    /// Any padding is zero.
    pub fn load<T: Real>(&self, block: &mut Block<T>, side: Side) {
        if self.rader.is_padded() {
            block.each_round(|round| round.each_value(0, |_| zero::bind::<T>()));
        }
        self.transfer(block, side, |half| match self.rader.is_real {
            true => gather_parts::bind::<T>(self.unit),
            false => gather::bind::<T>(half, self.unit),
        });
    }

    /// `access` is told which half of the table's entry a value starts at.
    fn transfer<T: Real>(&self, block: &mut Block<T>, side: Side, access: impl Fn(u32) -> Call) {
        let (whole, Range { start, end }) = (Subtransforms::single(), side.positions(self.rader));
        let of_value = |round: &Round, value: u32| {
            let (row, half) = (value * self.rader.each() / 2, value * self.rader.each() % 2);
            let apart = round.pass.butterflies_per_line();
            let own = (value * apart).max(start).into()..((value + 1) * apart).min(end).into();
            let moves = round.each_value_in(whole, own, |_| access(half));
            let row = i64::from((round.number * self.rows + row) * self.pitch);
            let seek = (half == 0 && !moves.is_empty())
                .then(|| round.call(seek_listed::bind(self.tables[side as usize], row)));
            seek.into_iter().chain(moves)
        };
        block.located(whole, |round| {
            (0..round.pass.radix).flat_map(|r| of_value(round, r)).collect()
        });
    }
}
