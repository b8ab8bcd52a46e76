//! Runs the threads of a block from barrier to barrier, one warp after another. The blocks of a cluster go in step.

use super::Cause;
use super::block::BLOCK;
use super::coroutine::{Barrier, Exchange, Thread, Wait};
use super::stacks::Stacks;
use crate::warp::WARP_SIZE;

/// A thread's number in its cluster, and what it did.
type Culprit = (u32, Cause);

#[derive(Clone, Copy)]
enum State {
    /// With the answer to its last wait.
    Ready(u32),
    Waiting(Wait),
    Ended,
}

struct Lane {
    /// In the cluster.
    number: u32,
    state: State,
    thread: Thread,
}

struct Scheduler<'a> {
    kernel: &'a dyn Fn(),
    stacks: &'a mut Stacks,
    /// The first thread to stop since the last barrier, and where all the others must stop. `None` is the end.
    meeting: Option<(u32, Option<Barrier>)>,
}

/// Runs every thread to its end, or returns the first one at fault.
pub fn run_cluster(
    blocks: u32,
    block_threads: u32,
    kernel: &dyn Fn(),
    stacks: &mut Stacks,
) -> Result<(), Culprit> {
    let new = |number| Lane { number, state: State::Ready(0), thread: Thread::default() };
    let mut lanes: Vec<_> = (0..blocks * block_threads).map(new).collect();
    let mut scheduler = Scheduler { kernel, stacks, meeting: None };
    loop {
        let mut wants_turn = false;
        for block in lanes.chunks_mut(block_threads as usize) {
            for warp in block.chunks_mut(WARP_SIZE as usize) {
                wants_turn |= scheduler.run_warp(warp)?;
            }
        }
        if wants_turn {
            continue;
        }
        let Some((_, Some((scope, ..)))) = scheduler.meeting.take() else {
            let unsettled = BLOCK.with_borrow(|block| block.memory.clock.unsettled);
            return unsettled.map_or(Ok(()), |block| Err((0, Cause::AbsentBlock(block))));
        };
        BLOCK.with_borrow_mut(|block| block.memory.clock.pass_barrier(scope));
        for block in lanes.chunks_mut(block_threads as usize) {
            let is_counted =
                |lane: &&Lane| matches!(lane.state, State::Waiting(Wait::Barrier(_, true)));
            let count = block.iter().filter(is_counted).count() as u32;
            block.iter_mut().for_each(|lane| lane.state = State::Ready(count));
        }
    }
}

impl Scheduler<'_> {
    /// Runs a warp as far as it can go alone, and says whether a lane has given up its turn.
    fn run_warp(&mut self, warp: &mut [Lane]) -> Result<bool, Culprit> {
        let mut wants_turn = false;
        loop {
            for lane in warp.iter_mut() {
                if let State::Ready(answer) = lane.state {
                    self.advance(lane, answer).map_err(|cause| (lane.number, cause))?;
                    self.check_meeting(lane)?;
                    wants_turn |= matches!(lane.state, State::Waiting(Wait::Turn));
                }
            }
            match first_group(warp) {
                Ok(Some((exchange, lanes))) => release(warp, exchange, lanes),
                Err(culprit) if !wants_turn => return Err(culprit),
                _ => break,
            }
        }
        let yielded =
            warp.iter_mut().filter(|lane| matches!(lane.state, State::Waiting(Wait::Turn)));
        yielded.for_each(|lane| lane.state = State::Ready(0));
        Ok(wants_turn)
    }

    fn advance(&mut self, lane: &mut Lane, answer: u32) -> Result<(), Cause> {
        BLOCK.with_borrow_mut(|block| {
            block.memory.clock.switch_to(lane.number);
            block.atomics = 0;
        });
        // SAFETY: `run_cluster` drops every thread before it returns.
        let wait = unsafe { lane.thread.advance(answer, self.kernel, self.stacks) }?;
        lane.state = wait.map_or(State::Ended, State::Waiting);
        if wait.is_none() {
            BLOCK.with_borrow_mut(|block| block.polls = 0);
        }
        Ok(())
    }

    fn check_meeting(&mut self, lane: &Lane) -> Result<(), Culprit> {
        let stop = match lane.state {
            State::Waiting(Wait::Barrier(barrier, _)) => Some(barrier),
            State::Ended => None,
            _ => return Ok(()),
        };
        let missed = |absent, (.., barrier): Barrier, waiting| {
            Err((absent, Cause::MissedBarrier { barrier, waiting }))
        };
        match (*self.meeting.get_or_insert((lane.number, stop)), stop) {
            ((first, Some(barrier)), _) if stop != Some(barrier) => {
                missed(lane.number, barrier, first)
            }
            ((first, None), Some(barrier)) => missed(first, barrier, lane.number),
            _ => Ok(()),
        }
    }
}

fn exchange_of(lane: &Lane) -> Option<Exchange> {
    if let State::Waiting(Wait::Lanes(exchange)) = lane.state { Some(exchange) } else { None }
}

/// The first exchange that all its lanes have come to, and their mask. If each lacks a lane, the first is a fault.
///
/// Lanes may come to it at different places in the source, as they may on a card.
fn first_group(warp: &[Lane]) -> Result<Option<(Exchange, u32)>, Culprit> {
    let (mut unmasked, mut fault) = (None, None);
    for (waiting, exchange) in (0..).zip(warp).filter_map(|(n, lane)| Some((n, exchange_of(lane)?)))
    {
        let Exchange { operation, place, mask, .. } = exchange;
        let is_alike = |other: Exchange| {
            (other.operation, other.mask) == (operation, mask)
                && (mask.is_some() || other.place == place)
        };
        let bit = |(number, lane)| u32::from(exchange_of(lane).is_some_and(is_alike)) << number;
        let lanes: u32 = warp.iter().enumerate().map(bit).sum();
        let Some(mask) = mask else {
            unmasked.get_or_insert((exchange, lanes));
            continue;
        };
        let Some(absent) = warp.get((mask & !lanes).trailing_zeros() as usize) else {
            return Ok(Some((exchange, lanes)));
        };
        fault.get_or_insert((absent.number, Cause::MissedMask { operation, place, waiting, mask }));
    }
    // One without a mask goes last, so that all the lanes that can join it have.
    fault.filter(|_| unmasked.is_none()).map_or(Ok(unmasked), Err)
}

/// Lets the lanes of an exchange go on, and shows them each other's words.
fn release(warp: &mut [Lane], exchange: Exchange, lanes: u32) {
    let members = (0..warp.len()).filter(|number| lanes >> number & 1 == 1);
    BLOCK.with_borrow_mut(|block| {
        if exchange.orders_memory {
            block.memory.clock.sync_warp(members.clone().map(|member| warp[member].number));
        }
        for member in members {
            block.words[member] = exchange_of(&warp[member]).map_or(0, |exchange| exchange.word);
            warp[member].state = State::Ready(lanes);
        }
    });
}
