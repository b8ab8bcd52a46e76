//! Takes a run on the host's data through a card.
//!
//! The batch is cut into pieces. Several threads each take a piece at a time to a slot of their own on the card,
//! run it and bring it back, so copies in both directions overlap with each other and with the kernels. A piece
//! that is one large item has a team of threads to copy it. The slabs of a larger item go the same way.

mod copies;
mod host;
mod threads;

pub use host::{Gather, Scatter, Scattered};
pub use threads::of_each as threads_of_each;

use super::depot::Depot;
use super::pieces::{self, Piece};
use super::staging::{PIECE, PIECE_BYTES, Slot, Staging};
use crate::backend::cuda::{Allocation, Lane, Queue};
use crate::backend::run::{Input, List, Run};
use crate::{Device, Result};
use copies::{Placed, Team};
use rustfft_nd::Stop;
use rustfft_nd::threads::Jobs;
use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};
use std::thread;

/// Less memory than this is not worth the wait that growing it takes.
const LEAST_MEMORY: usize = 4 << 20;
/// Slots that take fewer scattered items would spend much of a run waiting for the last one.
const ITEMS_PER_SLOT: usize = 16;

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
        let batch = run.batch;
        self.with_memory(
            batch,
            |room| self.split(batch, room),
            |memory, split, lane| self.run_in(memory, split, lane, run),
        )
    }

    /// Runs items whose arrays lie scattered, one at a time in each slot, on up to so many threads.
    pub fn run_scattered<'s>(
        &self,
        items: impl ExactSizeIterator<Item = Scattered<'s>> + Send,
        threads: usize,
        stop: Stop,
    ) -> Result<()> {
        // A thread with a slot of its own never waits for the rest of a team.
        let (count, bytes) = (items.len(), self.staging.allocation_bytes(1, 1));
        let wanted = (count / ITEMS_PER_SLOT).max(2).min(count).min(threads);
        let split = |room: usize| Split { items: 1, slots: (room / bytes).min(wanted).max(1) };
        self.with_memory(count, split, |memory, Split { slots, .. }, lane| {
            let team = Team { depot: self.depot, memory, threads, stop };
            self.run_scattered_in(team, slots, lane, items)
        })
    }

    /// Lends `work` a lane, and memory for what `split` makes of the room on the card.
    fn with_memory(
        &self,
        batch: usize,
        split: impl Fn(usize) -> Split + Send,
        work: impl FnOnce(&Allocation, Split, &mut Lane) -> Result<()> + Send,
    ) -> Result<()> {
        let run = move || {
            let (split, memory) = self.claim(split)?;
            let outcome = self.depot.with_lane(|lane| work(&memory, split, lane));
            self.depot.keep(memory);
            outcome
        };
        // While a thread of the caller's pool waited for ours, it would start on the caller's other tasks.
        if rayon::current_thread_index().is_some() && threads::worth(self.staging.bytes(batch)) > 1
        {
            return thread::scope(|scope| {
                let apart = thread::Builder::new().spawn_scoped(scope, run)?;
                apart.join().unwrap_or_else(|panic| resume_unwind(panic))
            });
        }
        run()
    }

    /// Memory that was kept needs no call to the driver.
    fn claim(&self, split: impl Fn(usize) -> Split) -> Result<(Split, Allocation)> {
        let Self { device, depot, ref staging, .. } = *self;
        let bytes_of = |split: Split| staging.allocation_bytes(split.items, split.slots);
        let ideal = split(usize::MAX);
        if bytes_of(ideal) <= device.memory_cap() / 2
            && let Some(memory) = depot.take(bytes_of(ideal))?
        {
            return Ok((ideal, memory));
        }
        let room = staging.room(device)?;
        let split = split(room);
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

    /// Slots that started together would all send at once and all fetch at once, and leave half of the bus idle. So
    /// half of them are filled beforehand, and each item takes whichever slot is free.
    fn run_scattered_in<'m, 's>(
        &'m self,
        all: Team<'m>,
        slots: usize,
        lane: &mut Lane,
        mut items: impl Iterator<Item = Scattered<'s>> + Send,
    ) -> Result<()> {
        let send = |team: &Team, lane: &mut Lane, slot: &Slot, item: &Scattered| {
            let inputs = item.inputs.iter().enumerate();
            let placed: List<_> = inputs.map(|(at, input)| (slot.input(at), &**input)).collect();
            team.upload(lane, &placed)
        };
        let mut free: Vec<_> = (0..slots).map(|at| self.staging.slot(all.memory, 1, at)).collect();
        let filled: Vec<_> = free.drain(..slots / 2).map(Some).zip(&mut items).collect();
        for (slot, item) in &filled {
            slot.iter().try_for_each(|slot| send(&all, lane, slot, item))?;
        }
        lane.wait()?;

        let free = Mutex::new(free);
        let free = || free.lock().unwrap_or_else(PoisonError::into_inner);
        let carry = |number,
                     lane: &mut Lane,
                     jobs: &mut Jobs<(Option<Slot<'m>>, Scattered<'s>)>| {
            let team = Team { threads: (all.threads + number) / slots, ..all };
            for (filled, item) in jobs {
                let is_sent = filled.is_some();
                let slot = filled.or_else(|| free().pop()).expect("there is one for each thread");
                if !is_sent {
                    send(&team, lane, &slot, &item)?;
                }
                (self.enqueue)(&slot, lane.queue(), &Run::new(List::new(), List::new(), 1))?;
                let outputs = item.outputs.iter().enumerate().filter(|(_, it)| it.is_wanted());
                let placed = outputs.map(|(at, it)| (slot.output(at), (&**it, 0..it.bytes())));
                team.download(lane, placed.collect())?;
                free().push(slot);
            }
            Ok(())
        };
        let jobs = filled.into_iter().chain(items.map(|item| (None, item)));
        let help =
            |number, jobs: &mut Jobs<_>| self.depot.with_lane(|lane| carry(number, lane, jobs));
        threads::share(slots, jobs, |jobs| carry(0, lane, jobs), help)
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
