//! Takes a run on the host's data through a card.
//!
//! The batch is cut into pieces. Several threads each take a piece at a time to a slot of their own on the card,
//! run it and bring it back, so copies in both directions overlap with each other and with the kernels. A piece
//! that is one large item has a team of threads to copy it.

mod copies;
mod threads;

use super::depot::Depot;
use super::pieces::{self, Piece};
use super::staging::{PIECE, PIECE_BYTES, Slot, Staging};
use crate::backend::cuda::{Allocation, Lane, Queue};
use crate::backend::run::{Input, List, Run};
use crate::{Device, Result};
use copies::{Placed, Team};
use rustfft_nd::threads::Jobs;
use std::panic::resume_unwind;
use std::thread;

/// Less memory than this is not worth the wait that growing it takes.
const LEAST_MEMORY: usize = 4 << 20;

/// Queues a plan's work on the arrays of a slot.
type Enqueue<'a> = dyn Fn(&Slot, &Queue, &Run) -> Result<()> + Sync + 'a;

/// What a run needs of its plan.
pub struct Transfer<'a> {
    pub device: &'a Device,
    pub depot: &'a Depot,
    pub staging: Staging<'a>,
    /// Whether an output must be sent, to keep what lies between its elements.
    pub has_gaps: &'a (dyn Fn(usize) -> bool + Sync),
    pub enqueue: &'a Enqueue<'a>,
}

/// How a run is shared out.
#[derive(Clone, Copy)]
struct Split {
    /// The most in a piece.
    items: usize,
    /// The pieces that are under way at once.
    slots: usize,
}

impl Transfer<'_> {
    pub fn run(&self, run: Run) -> Result<()> {
        // While a thread of the caller's pool waited for ours, it would start on the caller's other tasks.
        if rayon::current_thread_index().is_some()
            && threads::worth(self.staging.bytes(run.batch)) > 1
        {
            return thread::scope(|scope| {
                let apart = thread::Builder::new().spawn_scoped(scope, || self.run(run))?;
                apart.join().unwrap_or_else(|panic| resume_unwind(panic))
            });
        }
        let (split, memory) = self.claim(run.batch)?;
        let outcome = self.depot.with_lane(|lane| self.run_in(&memory, split, lane, run));
        self.depot.keep(memory);
        outcome
    }

    /// Memory that was kept needs no call to the driver.
    fn claim(&self, batch: usize) -> Result<(Split, Allocation)> {
        let Self { device, depot, ref staging, .. } = *self;
        let bytes_of = |split: Split| staging.allocation_bytes(split.items, split.slots);
        let ideal = self.split(batch, usize::MAX);
        if bytes_of(ideal) <= device.memory_cap() / 2
            && let Some(memory) = depot.take(bytes_of(ideal))?
        {
            return Ok((ideal, memory));
        }
        let room = staging.room(device)?;
        let split = self.split(batch, room);
        let needed = bytes_of(split);
        if let Some(memory) = depot.take(needed)? {
            return Ok((split, memory));
        }
        // What will be kept grows by doubling.
        let roomy = needed.max(LEAST_MEMORY).next_power_of_two().min(room).min(depot.cap());
        if needed <= depot.cap() {
            depot.retire_oldest()?;
        }
        let allocate = || Allocation::unfilled(&depot.gpu, PIECE, needed.max(roomy));
        Ok((split, device.making_room(allocate)?))
    }

    /// For a run that may take so many bytes of the card, or one item's.
    fn split(&self, batch: usize, room: usize) -> Split {
        let staging = &self.staging;
        let own = |items| staging.bytes(items).saturating_sub(staging.shared_bytes()).max(1);
        let threads = threads::worth(own(batch));
        let items = staging.items_of_a_piece(PIECE_BYTES.min(own(batch).div_ceil(threads)));
        let items = items.min(staging.items_within(room / threads)).min(batch).max(1);
        // Two large pieces keep the bus busy in both directions.
        let teams = (threads / own(items).div_ceil(2 * PIECE_BYTES)).max(2).min(threads);
        let fitting = room.saturating_sub(staging.shared_bytes()) / own(items);
        Split { items, slots: teams.min(fitting).min(batch.div_ceil(items)).max(1) }
    }

    fn run_in(&self, memory: &Allocation, split: Split, lane: &mut Lane, run: Run) -> Result<()> {
        let (Split { items, slots }, signature, stop) = (split, self.staging.signature, run.stop);
        let team = |threads| Team { depot: self.depot, memory, threads, stop };
        team(threads::most())
            .upload(lane, &self.inputs(&self.staging.slot(memory, items, 0), &run, true))?;
        if slots > 1 && !lane.is_idle() {
            lane.wait()?;
        }
        let carry = |number, lane: &mut Lane, pieces: &mut Jobs<Result<Piece>>| {
            let slot = self.staging.slot(memory, items, number);
            let team = team((threads::most() + number) / slots);
            for piece in pieces {
                self.carry(&team, lane, &slot, piece?.run()?)?;
            }
            Ok(())
        };
        let help = |number, pieces: &mut Jobs<Result<Piece>>| {
            self.depot.with_lane(|lane| carry(number, lane, pieces))
        };
        threads::share(
            slots,
            pieces::cut(signature, run, items),
            |pieces| carry(0, lane, pieces),
            help,
        )
    }

    /// Sends a piece to the card, runs it and brings it back.
    fn carry(&self, team: &Team, lane: &mut Lane, slot: &Slot, mut piece: Run) -> Result<()> {
        let mut sent = self.inputs(slot, &piece, false);
        for (number, bytes) in piece.outputs.iter().enumerate() {
            if (self.has_gaps)(number) || piece.inputs.contains(&Input::InOutput(number)) {
                sent.push((slot.output(number), bytes));
            }
        }
        team.upload(lane, &{ sent })?;
        (self.enqueue)(slot, lane.queue(), &piece)?;
        let outputs = piece.outputs.iter_mut().enumerate();
        team.download(
            lane,
            outputs.map(|(number, bytes)| (slot.output(number), &mut **bytes)).collect(),
        )
    }

    /// Those of a run that lie in no output, and are `shared` or are not.
    fn inputs<'r>(&self, slot: &Slot, run: &'r Run, shared: bool) -> List<Placed<&'r [u8]>> {
        let signature = self.staging.signature;
        let inputs = run.inputs.iter().zip(&signature.inputs).enumerate();
        let placed = inputs.filter_map(|(number, (input, &extent))| match *input {
            Input::Apart(bytes) if extent.is_shared() == shared => {
                Some((slot.input(number), &bytes[..signature.bytes(extent, run.batch)]))
            }
            _ => None,
        });
        placed.collect()
    }
}
