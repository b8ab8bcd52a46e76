//! Writes the steps that pass a cluster's values from one subkernel to the next.

use super::block::Block;
use super::round::only_if;
use super::transfer::{Direction, Memory, Transfer};
use crate::Real;
use crate::planner::kernel::{End, IndexRange, Indexing, Part, Subkernel, Transposition};
use crate::planner::schedule::exchange::Exchange;
use crate::recipe::Condition;
use gpu_kernels::cluster::{cluster_barrier, cluster_rendezvous, seek_receiver, send};
use gpu_kernels::layout::Subtransforms;

/// Sends what the last program would store, and loads what the next subkernel's first would load.
pub fn hand_over<'a, T: Real>(
    block: &mut Block<'a, T>,
    next: &'a Subkernel,
    transposition: Transposition,
) {
    let (receivers, value_stride) = next.receivers(transposition);
    let (whole, sent) =
        (Subtransforms::single(), block.kernel.program_at(End::Target).0.store.ranges.bound());
    let has_line = block.may_run_out().then_some(Condition::RoomOver(0));
    // The other blocks must have started, and be done with their last exchange.
    block.claim_shared();
    block.launch.steps.push(cluster_rendezvous::bind().into());
    block.located(whole, |round| {
        let mut steps = vec![round.call(seek_receiver::bind(transposition.senders, value_stride))];
        steps.extend(round.each_value_in(whole, 0..sent.into(), |offset| {
            send::bind::<T>(receivers, offset as u32 * transposition.senders.position_step)
        }));
        only_if(has_line, steps)
    });
    block.launch.steps.push(cluster_barrier::bind().into());

    (block.kernel, block.subkernel) = (&next.kernel, Some(next));
    block.passes = &block.passes[1..];
    let (matrices, orientation) = next.matrices(transposition);
    let memory = Memory::Shared(Exchange::sent::<T>(block.passes[0], matrices, orientation).load);
    let received = next.kernel.program_at(End::Source).0.load.ranges.bound();
    let indexing = Indexing::new([IndexRange::plain(Part::Whole, 0..received.into())], whole, true);
    let (rounds, may_run_out) = (&block.rounds(), block.may_run_out());
    block.add(
        Transfer { direction: Direction::Load, memory, rounds, may_run_out }.ranges::<T>(&indexing),
    );
}
