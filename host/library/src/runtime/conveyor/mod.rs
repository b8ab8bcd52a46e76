//! Carries a batch of any size from a reader, through a plan, to a sink.
//!
//! The batch is cut into pieces, which are dealt in turn to *lanes*. Each lane has a thread, a stream
//! and buffers of its own. So while the card works on one piece, other cores read the next ones, and
//! the caller's thread hands an earlier one to the sink. The lanes alternate among the cards.

mod batch;
mod lane;

pub use batch::Batch;

use super::staging::{PIECE_BYTES, Staging};
use crate::{Plan, Real, Result};
use bytemuck::cast_slice;
use lane::Lane;
use std::fmt;
use std::num::NonZero;
use std::sync::mpsc::sync_channel;
use std::thread;

/// What the pieces of all lanes take together, unless one alone is larger.
const ALL_BYTES: usize = 256 << 20;
/// One core reads a cached file at a fraction of the bus's speed, so a card has up to this many lanes.
const MOST_LANES: usize = 8;

/// A plan with the lanes that feed it. They are made when first needed, and kept.
pub struct Conveyor<T> {
    plan: Plan<T>,
    lanes: Vec<Lane>,
}

impl<T: Real> Conveyor<T> {
    /// For a plan of one input, beside any operand, and one output with no gaps.
    pub fn new(plan: Plan<T>) -> Self {
        Self { plan, lanes: Vec::new() }
    }

    pub fn plan(&self) -> &Plan<T> {
        &self.plan
    }

    /// Gives the sink the real numbers of the results, in order and in whole items.
    pub fn run(&mut self, batch: Batch, sink: &mut dyn FnMut(&[T]) -> Result<()>) -> Result<()> {
        if batch.items == 0 {
            return Ok(());
        }
        let (piece_items, lanes) = self.prepare(batch.items)?;
        let lanes = if self.plan.executor().needs_this_thread() { 1 } else { lanes };
        let pieces = (0..batch.items).step_by(piece_items);
        let pieces = pieces.map(|first| first..batch.items.min(first + piece_items));
        if let [lane] = &mut self.lanes[..lanes] {
            return pieces.into_iter().try_for_each(|piece| {
                lane.run(batch, piece)?;
                sink(cast_slice(lane.results()?))
            });
        }

        // A lane goes back and forth between its thread and this one. Each stops once the other has gone.
        thread::scope(|scope| {
            let mut routes = Vec::new();
            for (number, lane) in self.lanes[..lanes].iter_mut().enumerate() {
                let ((free, freed), (fill, filled)) = (sync_channel(1), sync_channel(1));
                let own = pieces.clone().skip(number).step_by(lanes);
                _ = free.send(lane);
                thread::Builder::new().spawn_scoped(scope, move || {
                    for (piece, lane) in own.zip(freed) {
                        let lane: &mut Lane = lane;
                        _ = fill.send(lane.run(batch, piece).map(|()| lane));
                    }
                })?;
                routes.push((free, filled));
            }
            for (free, filled) in routes.iter().cycle().take(pieces.len()) {
                // Only a panic ends a thread early, and the scope passes that on.
                let Ok(lane) = filled.recv() else { break };
                let lane = lane?;
                sink(cast_slice(lane.results()?))?;
                _ = free.send(lane);
            }
            Ok(())
        })
    }

    /// Makes the lanes that a batch needs. Returns the items of a piece, and the number of those lanes.
    fn prepare(&mut self, items: usize) -> Result<(usize, usize)> {
        let executor = self.plan.executor();
        let cards = executor.on_each_device().count();
        let even_share = items.div_ceil(cards);
        let used = items.div_ceil(even_share);
        if self.lanes.get(..used).is_some_and(|lanes| lanes.iter().all(|l| l.holds(even_share))) {
            return Ok((even_share, used));
        }

        let (staging, mut room) = (Staging::apart(executor.signature()), ALL_BYTES);
        for each in executor.on_each_device() {
            room = room.min(staging.room(&each.device)?);
        }
        let most = staging.items_of_a_piece(PIECE_BYTES).min(staging.items_within(room / 2));
        let piece_items = most.min(even_share);
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let lanes =
            cores.clamp(2 * cards, MOST_LANES * cards).min(room / staging.bytes(most)).max(cards);
        let lanes = lanes.min(items.div_ceil(piece_items));

        // Chunks of a stream vary in length, so lanes grow by doubling.
        self.lanes.truncate(self.lanes.iter().take_while(|lane| lane.holds(piece_items)).count());
        let capacity = piece_items.next_power_of_two().min(most);
        for each in executor.on_each_device().cycle().take(lanes).skip(self.lanes.len()) {
            self.lanes.push(Lane::new(each, capacity)?);
        }
        Ok((piece_items, lanes))
    }
}

impl<T: Real> Clone for Conveyor<T> {
    fn clone(&self) -> Self {
        Self::new(self.plan.clone())
    }
}

impl<T> fmt::Debug for Conveyor<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.plan.fmt(f)
    }
}
