//! Working memory that a thread takes over from its own earlier work, with no need to clear it.

use crate::Result;
use crate::memory::{take_fitting, workspace};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::take;
use std::ops::{Deref, DerefMut, Range};

/// A cache line.
const ALIGNMENT: usize = 64;
/// A thread with no [`Keeper`] keeps only buffers of up to so many bytes.
const MOST_KEPT_IDLE: usize = 40 << 10;

thread_local! {
    static SHELF: RefCell<Shelf> = const { RefCell::new(Shelf { buffers: Vec::new(), keepers: 0 }) };
}

struct Shelf {
    buffers: Vec<Vec<u64>>,
    keepers: usize,
}

/// Some elements, which at first have any values. It stays on its thread.
pub struct Scratch<E> {
    buffer: Vec<u64>,
    bytes: Range<usize>,
    element: PhantomData<E>,
    _keeper: Keeper,
}

/// While one lives, its thread keeps all the buffers that it gives back.
pub struct Keeper(PhantomData<*mut ()>);

impl<E: Pod> Scratch<E> {
    pub fn new(len: usize) -> Result<Self> {
        let size = len.saturating_mul(size_of::<E>());
        let words = size.saturating_add(ALIGNMENT).div_ceil(size_of::<u64>());
        let buffer = match len {
            0 => Vec::new(),
            _ => on_shelf(|shelf| take_fitting(&mut shelf.buffers, words))
                .flatten()
                .map_or_else(|| workspace(words), Ok)?,
        };
        let start = if len == 0 { 0 } else { buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT };
        Ok(Self {
            buffer,
            bytes: start..start + size,
            element: PhantomData,
            _keeper: Keeper::new(),
        })
    }
}

impl Keeper {
    pub fn new() -> Self {
        on_shelf(|shelf| shelf.keepers += 1);
        Self(PhantomData)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        on_shelf(|shelf| {
            shelf.keepers -= 1;
            if shelf.keepers == 0 {
                shelf.buffers.retain(|buffer| size_of_val(&buffer[..]) <= MOST_KEPT_IDLE);
            }
        });
    }
}

/// A thread that is ending may have none.
fn on_shelf<R>(work: impl FnOnce(&mut Shelf) -> R) -> Option<R> {
    SHELF.try_with(|shelf| work(&mut shelf.borrow_mut())).ok()
}

impl<E: Pod> Deref for Scratch<E> {
    type Target = [E];

    fn deref(&self) -> &[E] {
        cast_slice(&cast_slice::<_, u8>(&self.buffer)[self.bytes.clone()])
    }
}

impl<E: Pod> DerefMut for Scratch<E> {
    fn deref_mut(&mut self) -> &mut [E] {
        cast_slice_mut(&mut cast_slice_mut::<_, u8>(&mut self.buffer)[self.bytes.clone()])
    }
}

impl<E> Drop for Scratch<E> {
    fn drop(&mut self) {
        if !self.buffer.is_empty() {
            on_shelf(|shelf| shelf.buffers.push(take(&mut self.buffer)));
        }
    }
}
