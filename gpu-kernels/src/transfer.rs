//! Stages that move values between a thread's slots and memory.
//!
//! The stages of [`seek`](crate::seek) put the cursor on a butterfly's first value. A load or a store
//! for each of its values follows, each with its own constant step from there.

use crate::sample::Encoding;
use crate::seek::alternating_bits;
use bytemuck::{Pod, Zeroable};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::{Complex, Global, Real, Table, cursor, kernel, thread, value};

/// What the caches fetch and tag as one.
pub const CACHE_LINE_BYTES: u32 = 128;

/// Reads the value from device memory.
#[kernel(T = [f32, f64])]
pub fn load<T: Real>(source: Global<Complex<T>>, step: i64) {
    value::set(source.read(cursor::plus(step)));
}

/// Reads the value from an array that this launch does not write, or not before it has read there.
#[kernel(T = [f32, f64])]
pub fn read<T: Real>(source: Table<Complex<T>>, step: i64) {
    value::set(source.read(cursor::plus(step)));
}

/// The same for a real value.
#[kernel(T = [f32, f64])]
pub fn read_real<T: Real>(source: Table<T>, step: i64) {
    value::set(Complex::from(source.read(cursor::plus(step))));
}

/// Writes the value to device memory.
#[kernel(T = [f32, f64])]
pub fn store<T: Real>(target: Global<Complex<T>>, step: i64) {
    target.write(cursor::plus(step), value::get());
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

/// Reads one part of the value from device memory: 0 is the real part, and 1 the imaginary.
#[kernel(T = [f32, f64], PART = [0, 1])]
pub fn load_part<T: Real, const PART: usize>(source: Global<T>, step: i64) {
    set_part::<T, PART>(source.read(cursor::plus(step)));
}

/// Writes one part of the value to device memory.
#[kernel(T = [f32, f64], PART = [0, 1])]
pub fn store_part<T: Real, const PART: usize>(target: Global<T>, step: i64) {
    target.write(cursor::plus(step), part::<T, PART>());
}

/// Reads the value from two numbers of a stream.
#[kernel(T = [f32, f64])]
pub fn load_sample<T: Real>(source: Table<u8>, encoding: Encoding, step: i64) {
    value::set::<T>(encoding.complex(source, cursor::plus(step)));
}

/// Reads one part of the value from a number of a stream.
#[kernel(T = [f32, f64], PART = [0, 1])]
pub fn load_sample_part<T: Real, const PART: usize>(
    source: Table<u8>,
    encoding: Encoding,
    step: i64,
) {
    set_part::<T, PART>(encoding.real(source, cursor::plus(step)));
}

/// Reads one part of the value from shared memory.
#[kernel(T = [f32, f64], PART = [0, 1])]
pub fn load_shared_part<T: Real, const PART: usize>(step: i64) {
    set_part::<T, PART>(dynamic_shared_mem().read(cursor::plus(step)));
}

/// Writes one part of the value to shared memory.
#[kernel(T = [f32, f64], PART = [0, 1])]
pub fn store_shared_part<T: Real, const PART: usize>(step: i64) {
    dynamic_shared_mem().write(cursor::plus(step), part::<T, PART>());
}

/// Where a later block's data lies, if blocks take equal parts of their source in order.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Lookahead {
    /// How many blocks later it is.
    pub blocks: u64,
    /// A block's part.
    pub block_bytes: u64,
    /// From one item to the next.
    pub item_bytes: u64,
    /// What the last item may lack of that.
    pub gap_bytes: u64,
}

/// Asks the L2 cache for a later block's data, from its byte `first` on: a cache line for each thread. Where
/// items [alternate](fn@crate::seek::alternate_items), that block is nearer in its own item.
#[kernel]
pub fn prefetch(source: Global<u8>, ahead: Lookahead, first: u32, most_bits: u32, batch: u64) {
    let within = first + CACHE_LINE_BYTES * thread::thread_idx_x();
    let block =
        u64::from(thread::block_idx_x()) + (ahead.blocks >> alternating_bits(batch, most_bits));
    let at = block * ahead.block_bytes + u64::from(within);
    if within < ahead.block_bytes as u32 && at + ahead.gap_bytes < batch * ahead.item_bytes {
        source.prefetch(at);
    }
}

/// Waits for the rest of the block.
#[kernel]
pub fn barrier() {
    thread::sync_threads();
}

#[inline(always)]
fn part<T: Real, const PART: usize>() -> T {
    let Complex { re, im } = value::get();
    [re, im][PART]
}

#[inline(always)]
fn set_part<T: Real, const PART: usize>(part: T) {
    let Complex { re, im } = value::get();
    value::set([Complex::new(part, im), Complex::new(re, part)][PART]);
}
