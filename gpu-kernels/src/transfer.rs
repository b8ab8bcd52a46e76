//! Stages that move values between a thread's slots and memory.
//!
//! A `seek` puts the cursor on a butterfly's first value. A load or a store for each of its values
//! follows, each with its own constant step from there.

use crate::layout::{Deal, GlobalLayout, SharedLayout};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Global, Real, cursor, kernel, thread, value};

/// Puts the cursor on this thread's butterfly in device memory.
#[kernel]
pub fn seek(deal: Deal, layout: GlobalLayout, batch: u64) {
    let place = deal.place(thread::thread_idx_x());
    let line = u64::from(thread::block_idx_x()) * layout.lines_per_block + u64::from(place.line);
    let room = (batch * layout.lines_per_item).saturating_sub(line);
    cursor::set(layout.index(line, place.butterfly), room.min(u32::MAX.into()) as u32);
}

/// Reads the value from device memory.
#[kernel(T = [f32, f64])]
pub fn load<T: Real>(source: Global<Complex<T>>, step: i64) {
    value::set(source.read(cursor::plus(step)));
}

/// Writes the value to device memory.
#[kernel(T = [f32, f64])]
pub fn store<T: Real>(target: Global<Complex<T>>, step: i64) {
    target.write(cursor::plus(step), value::get());
}

/// Puts the cursor on this thread's butterfly in shared memory.
#[kernel]
pub fn seek_shared(deal: Deal, layout: SharedLayout) {
    cursor::set(layout.index(deal.place(thread::thread_idx_x())).into(), u32::MAX);
}

/// Reads the value from shared memory.
#[kernel(T = [f32, f64])]
pub fn load_shared<T: Real>(step: i64) {
    value::set::<T>(dynamic_shared_mem().read(cursor::plus(step)));
}

/// Writes the value to shared memory.
#[kernel(T = [f32, f64])]
pub fn store_shared<T: Real>(step: i64) {
    dynamic_shared_mem().write(cursor::plus(step), value::get::<T>());
}

/// Waits for the rest of the block.
#[kernel]
pub fn barrier() {
    thread::sync_threads();
}
