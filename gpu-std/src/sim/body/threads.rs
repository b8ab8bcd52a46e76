//! The simulator's instructions among threads.

use crate::instruction::{Axis, Fence, Place, Shuffle};
use crate::sim::Cause;
use crate::sim::block::BLOCK;
use crate::sim::clock::Scope;
use crate::sim::coroutine::{self, Exchange, Wait};
use crate::warp::WARP_SIZE;
use std::panic::Location;

#[inline]
pub fn place(place: Place, axis: Axis) -> u32 {
    let all = BLOCK.with_borrow(|block| {
        let (neighbour, thread) = block.memory.clock.place();
        match place {
            Place::ThreadIdx => block.size.place_of(thread),
            Place::BlockIdx => {
                let given = block.threads[block.memory.clock.thread as usize].cursor.block;
                block.grid.place_of(given.unwrap_or(block.index + neighbour))
            }
            Place::BlockDim => block.size,
            Place::GridDim => block.grid,
        }
    });
    [all.x, all.y, all.z][axis as usize]
}

pub fn lane_id() -> u32 {
    BLOCK.with_borrow(|block| block.memory.clock.place().1 % WARP_SIZE)
}

#[track_caller]
fn barrier(scope: Scope, predicate: bool) -> u32 {
    let site = BLOCK.with_borrow_mut(|block| block.thread().site);
    coroutine::wait(Wait::Barrier((scope, site, Location::caller()), predicate))
}

#[track_caller]
pub fn sync_threads() {
    barrier(Scope::Block, false);
}

#[track_caller]
pub fn sync_threads_count(predicate: bool) -> u32 {
    barrier(Scope::Block, predicate)
}

#[track_caller]
pub fn meet_blocks() {
    barrier(Scope::Meeting, false);
}

#[track_caller]
pub fn sync_blocks() {
    barrier(Scope::Cluster, false);
}

const SYNC_WARP: &str = "sync_warp";

/// Waits for the lanes of a mask. It returns those that exist, and the word that each gave.
#[track_caller]
fn exchange(
    operation: &'static str,
    mask: Option<u32>,
    word: u32,
) -> (u32, [u32; WARP_SIZE as usize]) {
    let (lane, place) = (lane_id(), Location::caller());
    if let Some(mask) = mask.filter(|mask| mask >> lane & 1 == 0) {
        coroutine::fail(Cause::OutsideMask { operation, place, lane, mask });
    }
    let orders_memory = operation == SYNC_WARP;
    let lanes =
        coroutine::wait(Wait::Lanes(Exchange { operation, place, mask, word, orders_memory }));
    (lanes, BLOCK.with_borrow(|block| block.words))
}

/// The lanes that gave a word.
fn giving(word: u32, (lanes, words): (u32, [u32; WARP_SIZE as usize])) -> u32 {
    lanes & (0..).zip(words).map(|(lane, given)| u32::from(given == word) << lane).sum::<u32>()
}

#[track_caller]
pub fn activemask() -> u32 {
    exchange("activemask", None, 0).0
}

#[track_caller]
pub fn sync_warp(mask: u32) {
    exchange(SYNC_WARP, Some(mask), 0);
}

#[track_caller]
pub fn ballot(mask: u32, predicate: bool) -> u32 {
    giving(1, exchange("vote", Some(mask), predicate.into()))
}

#[track_caller]
pub fn match_any(mask: u32, word: u32) -> u32 {
    giving(word, exchange("match", Some(mask), word))
}

#[track_caller]
pub fn shuffle(mode: Shuffle, mask: u32, word: u32, operand: u32, width: u32) -> u32 {
    let operation = match mode {
        Shuffle::Index => "shuffle",
        Shuffle::Up => "shuffle_up",
        Shuffle::Down => "shuffle_down",
        Shuffle::Xor => "shuffle_xor",
    };
    let (lanes, words) = exchange(operation, Some(mask), word);
    match mode.source(lane_id(), operand, width) {
        None => word,
        Some(lane) if lanes >> lane & 1 == 1 => words[lane as usize],
        Some(lane) => coroutine::fail(Cause::AbsentLane { place: Location::caller(), lane, lanes }),
    }
}

pub fn fence(fence: Fence) {
    if coroutine::is_running() {
        BLOCK.with_borrow_mut(|block| block.memory.clock.fence(fence));
    }
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
}

pub fn nanosleep(_nanos: u32) {
    coroutine::wait(Wait::Turn);
}
