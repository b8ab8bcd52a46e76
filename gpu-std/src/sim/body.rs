//! The body of gpu-std for the simulator: the twin of `ptx.rs`.

use super::block::{BLOCK, Block, Cursor};
use super::races::Scope;
use super::traffic::Space;
use super::{Cause, scheduler};
use crate::{Complex, Index, Real};
use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use std::panic::Location;

/// Does something as the current thread, or ends that thread with the fault.
#[inline]
pub(super) fn checked<R>(action: impl FnOnce(&mut Block) -> Result<R, Cause>) -> R {
    BLOCK.with_borrow_mut(action).unwrap_or_else(|cause| scheduler::fail(cause))
}

#[inline]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

#[inline]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

#[inline]
pub fn negate_f32(value: f32) -> f32 {
    -value
}

#[inline]
pub fn negate_f64(value: f64) -> f64 {
    -value
}

#[inline]
pub fn sqrt_f32(value: f32) -> f32 {
    value.sqrt()
}

#[inline]
pub fn sqrt_f64(value: f64) -> f64 {
    value.sqrt()
}

#[inline]
pub fn f16_to_f32(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

#[inline]
pub fn f32_to_f16(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}

pub fn thread_idx_x() -> u32 {
    BLOCK.with_borrow(|block| block.memory.clock.place().1)
}

pub fn block_idx_x() -> u32 {
    BLOCK.with_borrow(|block| block.index + block.memory.clock.place().0)
}

pub fn block_dim_x() -> u32 {
    BLOCK.with_borrow(|block| block.memory.clock.block_threads)
}

#[track_caller]
pub fn sync_threads() {
    scheduler::wait(Scope::Block, Location::caller());
}

#[track_caller]
pub fn meet_blocks() {
    scheduler::wait(Scope::Meeting, Location::caller());
}

#[track_caller]
pub fn sync_blocks() {
    scheduler::wait(Scope::Cluster, Location::caller());
}

fn advance<E>(address: u64, step: i64) -> u64 {
    address.wrapping_add_signed(step.wrapping_mul(size_of::<E>() as i64))
}

fn read<E: Pod>(space: Space, address: u64) -> E {
    checked(|block| {
        block.record(space, address, size_of::<E>());
        block.memory.read(address, size_of::<E>()).map(pod_read_unaligned)
    })
}

pub fn read_global<E: Pod>(address: u64, step: i64) -> E {
    read(Space::Global, advance::<E>(address, step))
}

pub fn read_table<E: Pod>(address: u64, step: i64) -> E {
    read(Space::Table, advance::<E>(address, step))
}

pub fn write_global<E: Pod>(address: u64, step: i64, element: E) {
    let address = advance::<E>(address, step);
    checked(|block| {
        block.record(Space::Global, address, size_of::<E>());
        block.memory.write(address, bytes_of(&element))
    });
}

pub fn read_shared<E: Pod>(at: Index) -> E {
    let offset = advance::<E>(advance::<E>(0, at.base), at.step);
    checked(|block| {
        block.record(Space::Shared, offset, size_of::<E>());
        block.shared[block.memory.clock.place().0 as usize]
            .read(&block.memory.clock, offset as i64, size_of::<E>())
            .map(pod_read_unaligned)
    })
}

pub fn write_shared<E: Pod>(at: Index, element: E) {
    let offset = advance::<E>(advance::<E>(0, at.base), at.step);
    checked(|block| {
        block.record(Space::Shared, offset, size_of::<E>());
        let clock = &block.memory.clock;
        block.shared[clock.place().0 as usize].write(clock, offset as i64, bytes_of(&element))
    });
}

pub fn write_cluster<E: Pod>(number: u32, at: Index, element: E) {
    let offset = advance::<E>(advance::<E>(0, at.base), at.step);
    checked(|block| {
        let clock = &mut block.memory.clock;
        let shared = block.shared.get_mut(number as usize).filter(|_| clock.have_met);
        clock.unsettled = Some(number);
        shared.ok_or(Cause::AbsentBlock(number))?.write(clock, offset as i64, bytes_of(&element))
    });
}

pub fn prefetch(address: u64) {
    checked(|block| block.memory.check_address(address));
}

pub fn get_value<T: Real>(slot: usize) -> Complex<T> {
    checked(|block| {
        let (slot, held) = block.slot(slot)?;
        held.value().ok_or(Cause::UnwrittenValue { slot })
    })
}

pub fn set_value<T: Real>(slot: usize, value: Complex<T>) {
    checked(|block| block.slot(slot).map(|(_, held)| held.set_value(value)));
}

pub fn get_integer(slot: usize) -> i64 {
    checked(|block| {
        let (slot, held) = block.slot(slot)?;
        held.integer.ok_or(Cause::UnwrittenInteger { slot })
    })
}

pub fn set_integer(slot: usize, integer: i64) {
    checked(|block| block.slot(slot).map(|(_, held)| held.integer = Some(integer)));
}

/// A part of the current thread's cursor, which a stage must have set.
#[inline]
pub(super) fn cursor<F>(field: impl FnOnce(&Cursor) -> Option<F>) -> F {
    checked(|block| field(&block.thread().cursor).ok_or(Cause::UnsetCursor))
}

pub fn get_lap() -> u32 {
    cursor(|cursor| cursor.lap)
}

pub fn get_line() -> u64 {
    cursor(|cursor| cursor.line)
}

pub fn set_line(line: u64, room: u32) {
    BLOCK.with_borrow_mut(|block| {
        let cursor = &mut block.thread().cursor;
        (cursor.line, cursor.room) = (Some(line), Some(room));
    });
}

pub fn get_position() -> u32 {
    cursor(|cursor| cursor.position)
}

pub fn set_position(position: u32) {
    BLOCK.with_borrow_mut(|block| block.thread().cursor.position = Some(position));
}

pub fn get_index() -> i64 {
    cursor(|cursor| cursor.index)
}

pub fn set_index(index: i64) {
    BLOCK.with_borrow_mut(|block| block.thread().cursor.index = Some(index));
}
