//! The registers that pass from stage to stage.

use super::Cause;
use crate::{Complex, Real};
use std::rc::Rc;

/// Which of the thread's slots a stage sees as its own 0, 1, 2 and so on.
#[derive(Clone, Debug)]
pub enum Slots {
    /// Those from this one on.
    From(u32),
    /// These. One may come twice.
    Listed(Rc<[u32]>),
}

impl Default for Slots {
    fn default() -> Self {
        Self::From(0)
    }
}

impl Slots {
    /// The thread's number for a slot of the stage.
    #[inline]
    pub(super) fn number(&self, slot: usize) -> Result<usize, Cause> {
        match self {
            Self::From(first) => Ok(*first as usize + slot),
            Self::Listed(list) if slot < list.len() => Ok(list[slot] as usize),
            Self::Listed(_) => Err(Cause::UnlistedSlot { slot }),
        }
    }
}

/// Where threads keep each slot: in the order of first use, so that gaps in the numbers cost nothing.
#[derive(Debug, Default)]
pub struct Places {
    by_number: Vec<Option<u32>>,
    count: u32,
}

impl Places {
    #[inline]
    pub fn of(&mut self, number: usize) -> usize {
        *grown_to(&mut self.by_number, number).get_or_insert_with(|| {
            self.count += 1;
            self.count - 1
        }) as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    value: [u8; 16],
    /// Zero until the value is written.
    value_size: u8,
    pub integer: Option<i64>,
}

impl Slot {
    /// The value, if it was written in this precision.
    #[inline]
    pub fn value<T: Real>(&self) -> Option<Complex<T>> {
        let size = size_of::<Complex<T>>();
        (size == self.value_size.into()).then(|| bytemuck::pod_read_unaligned(&self.value[..size]))
    }

    #[inline]
    pub fn set_value<T: Real>(&mut self, value: Complex<T>) {
        let bytes = bytemuck::bytes_of(&value);
        self.value[..bytes.len()].copy_from_slice(bytes);
        self.value_size = bytes.len() as u8;
    }
}

/// An element of a list, which grows to have it.
#[inline]
pub fn grown_to<E: Clone + Default>(list: &mut Vec<E>, index: usize) -> &mut E {
    if index >= list.len() {
        grow(list, index + 1);
    }
    &mut list[index]
}

#[cold]
fn grow<E: Clone + Default>(list: &mut Vec<E>, len: usize) {
    list.resize(len, E::default());
}
