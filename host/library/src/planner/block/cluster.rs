//! Writes the steps that pass a cluster's values from one member to the next.

use super::Block;
use crate::Real;
use crate::planner::cluster::{Link, Member};
use crate::planner::exchange::Exchange;
use crate::planner::leg::End;
use crate::planner::piece::{Part, Piece};
use crate::planner::round::only_if;
use crate::planner::transfer::{Memory, Transfer, Way};
use crate::recipe::Condition;
use gpu_kernels::cluster::{cluster_barrier, cluster_rendezvous, seek_receiver, send};
use gpu_kernels::layout::Strands;

impl<'a, T: Real> Block<'a, T> {
    /// Sends what the last leg would store, and loads what the next member's first would load.
    pub(super) fn hand_over(&mut self, next: &'a Member, link: Link) {
        let (receivers, value_stride) = next.receivers(link);
        let (line, sent) = (Strands::single(), self.sweep.leg_at(1).0.store.pieces.reach());
        let has_line = self.may_run_out().then_some(Condition::RoomOver(0));
        // The other blocks must have started, and be done with their last exchange.
        self.claim_shared();
        self.launch.steps.push(cluster_rendezvous::bind().into());
        self.located(line, |round| {
            let mut steps = vec![round.call(seek_receiver::bind(link.senders, value_stride))];
            steps.extend(round.each_value_in(line, 0..sent.into(), |offset| {
                send::bind::<T>(receivers, offset as u32 * link.senders.position_step)
            }));
            only_if(has_line, steps)
        });
        self.launch.steps.push(cluster_barrier::bind().into());

        (self.sweep, self.member) = (&next.sweep, Some(next));
        self.passes = &self.passes[1..];
        let (image, course) = next.image(link);
        let memory = Memory::Shared(Exchange::sent::<T>(self.passes[0], image, course).take);
        let received = next.sweep.leg_at(0).0.load.pieces.reach();
        let end = End::new([Piece::plain(Part::Whole, 0..received.into())], line, true);
        let (rounds, may_run_out) = (&self.rounds(), self.may_run_out());
        self.add(Transfer { way: Way::Load, memory, rounds, may_run_out }.pieces::<T>(&end));
    }
}
