//! The GPU's instructions among threads.
//!
//! Those that wait for other threads are intrinsics, because LLVM would copy an `asm!` into the arms of a
//! divergent branch.

use crate::instruction::{Axis, Fence, Place, Shuffle};
use core::arch::{asm, nvptx};

// SAFETY: these are LLVM's signatures. The launch vouches that the threads that they wait for come.
unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    pub safe fn lane_id() -> u32;
    #[link_name = "llvm.nvvm.activemask"]
    pub safe fn activemask() -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    pub safe fn sync_warp(mask: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    pub safe fn ballot(mask: u32, predicate: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    pub safe fn match_any(mask: u32, word: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(mask: u32, word: u32, operand: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    safe fn shuffle_up(mask: u32, word: u32, operand: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(mask: u32, word: u32, operand: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_xor(mask: u32, word: u32, operand: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.barrier.cta.red.popc.aligned.all"]
    safe fn count_at_barrier(barrier: u32, predicate: bool) -> u32;
}

#[inline(always)]
pub fn place(place: Place, axis: Axis) -> u32 {
    use nvptx::*;
    // SAFETY: reads a special register.
    unsafe {
        (match (place, axis) {
            (Place::ThreadIdx, Axis::X) => _thread_idx_x(),
            (Place::ThreadIdx, Axis::Y) => _thread_idx_y(),
            (Place::ThreadIdx, Axis::Z) => _thread_idx_z(),
            (Place::BlockIdx, Axis::X) => _block_idx_x(),
            (Place::BlockIdx, Axis::Y) => _block_idx_y(),
            (Place::BlockIdx, Axis::Z) => _block_idx_z(),
            (Place::BlockDim, Axis::X) => _block_dim_x(),
            (Place::BlockDim, Axis::Y) => _block_dim_y(),
            (Place::BlockDim, Axis::Z) => _block_dim_z(),
            (Place::GridDim, Axis::X) => _grid_dim_x(),
            (Place::GridDim, Axis::Y) => _grid_dim_y(),
            (Place::GridDim, Axis::Z) => _grid_dim_z(),
        }) as _
    }
}

#[inline(always)]
pub fn sync_threads() {
    // SAFETY: the launch vouches that every thread of the block comes here.
    unsafe { nvptx::_syncthreads() }
}

#[inline(always)]
pub fn sync_threads_count(predicate: bool) -> u32 {
    count_at_barrier(0, predicate)
}

#[inline(always)]
pub fn meet_blocks() {
    // SAFETY: the launch vouches that every thread of the cluster comes here.
    unsafe { asm!("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", options(nostack)) };
}

#[inline(always)]
pub fn sync_blocks() {
    // SAFETY: the launch vouches that every thread of the cluster comes here.
    unsafe { asm!("barrier.cluster.arrive; barrier.cluster.wait;", options(nostack)) };
}

#[inline(always)]
pub fn shuffle(mode: Shuffle, mask: u32, word: u32, operand: u32, width: u32) -> u32 {
    // The bits that number a group of lanes, and below them the last lane in range, or for `up` the first.
    let groups = (32 - width) << 8;
    match mode {
        Shuffle::Index => shuffle_index(mask, word, operand, groups | 31),
        Shuffle::Up => shuffle_up(mask, word, operand, groups),
        Shuffle::Down => shuffle_down(mask, word, operand, groups | 31),
        Shuffle::Xor => shuffle_xor(mask, word, operand, groups | 31),
    }
}

#[inline(always)]
pub fn fence(fence: Fence) {
    // SAFETY: only orders accesses.
    unsafe {
        match fence {
            Fence::Block => asm!("membar.cta;", options(nostack)),
            Fence::Device => asm!("membar.gl;", options(nostack)),
            Fence::System => asm!("membar.sys;", options(nostack)),
        }
    }
}

#[inline(always)]
pub fn nanosleep(nanos: u32) {
    // SAFETY: only waits.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanos, options(nostack)) };
}
