//! The simulator's slots and cursor.

use super::checked;
use crate::sim::Cause;
use crate::sim::block::{BLOCK, Cursor};
use crate::{Complex, Real};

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
pub(in crate::sim) fn cursor<F>(field: impl FnOnce(&Cursor) -> Option<F>) -> F {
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

pub fn set_block(number: u32) {
    BLOCK.with_borrow_mut(|block| block.thread().cursor.block = Some(number));
}
