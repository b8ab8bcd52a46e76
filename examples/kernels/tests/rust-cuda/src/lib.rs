//! Kernels that use only Rust-CUDA's names. There is no `no_std` and no `PTX` here.

#![allow(improper_ctypes_definitions, clippy::missing_safety_doc, unused_unsafe)]

use core::sync::atomic::{AtomicU32, Ordering};
use cuda_std::atomic::{mid, AtomicF32};
use cuda_std::prelude::*;
use cuda_std::{bf16, shared, shared_array, warp, GpuFloat};

/// It has padding, and so is not `Pod`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wave {
    pub is_damped: bool,
    pub frequency: f64,
    pub amplitude: f32,
}

#[kernel]
pub unsafe fn wave(times: &[f32], wave: Wave, _: (), skipped: u8, gain: &f32, out: *mut f32) {
    let i: u32 = thread::index_1d();
    if i >= skipped.into() && i < times.len() as u32 {
        let t = times[i as usize];
        let damping = if wave.is_damped { GpuFloat::exp(-t) } else { 1.0 };
        *out.add(i as usize) =
            gain * wave.amplitude * damping * (wave.frequency * t as f64).sin() as f32;
    }
}

#[kernel]
pub unsafe fn transpose(source: *const f16, target: *mut bf16, width: usize, height: usize) {
    let tile = shared_array![f32; 8 * 9];
    let (thread, place) = (thread::thread_idx(), thread::index_2d());
    let (x, y) = (thread.x as usize, thread.y as usize);
    *tile.add(y * 9 + x) = (*source.add(place.y as usize * width + place.x as usize)).to_f32();
    thread::sync_threads();
    let (row, column) =
        (thread::block_idx_x() as usize * 8 + y, thread::block_idx_y() as usize * 8 + x);
    *target.add(row * height + column) = bf16::from_f32(*tile.add(x * 9 + y));
}

#[kernel]
pub unsafe fn totals(data: &[f32], sum: *mut AtomicF32, warps: &AtomicU32, positives: *mut u32) {
    let staged = shared::dynamic_shared_mem::<f32>();
    let thread = thread::thread_idx_x() as usize;
    *staged.add(thread) = data[thread::index() as usize];
    thread::sync_threads();
    let mut value = *staged.add(thread::block_dim_x() as usize - 1 - thread);
    let votes = warp::warp_vote_ballot(u32::MAX, value > 0.0);
    for delta in [16, 8, 4, 2, 1] {
        value += warp::warp_shuffle_down(u32::MAX, value, delta, thread::warp_size()).0;
    }
    if warp::lane_id() == 0 {
        (*sum).fetch_add(value, Ordering::Relaxed);
        warps.fetch_add(1, Ordering::Relaxed);
        mid::atomic_fetch_add_u32_device(positives, Ordering::SeqCst, votes.count_ones());
    }
}

/// The first lane of each warp adds 1 with plain accesses, under a lock of `core`'s atomics.
#[kernel]
pub unsafe fn locked(lock: &AtomicU32, count: *mut u32) {
    if warp::lane_id() == 0 {
        while lock.swap(1, Ordering::Acquire) == 1 {
            thread::nanosleep(20);
        }
        *count += 1;
        lock.fetch_sub(1, Ordering::Release);
    }
}
