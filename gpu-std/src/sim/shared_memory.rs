//! Simulated shared memory, which holds nothing at the start of a block.
//!
//! The dynamic memory and each static array lie apart, so an overrun never lands in a neighbour.

use super::Guarded;
use super::clock::Clock;
use super::fault::{Cause, check_access};
use super::races::{History, Kind};
use crate::instruction::SharedAddress;
use crate::shared::MOST_STATIC_BYTES;

const NAME: &str = "shared memory";
/// Holds an index that is wrong by a warp of the widest elements.
const LEAST_GUARD: usize = 512;

/// The number of the dynamic memory among the arrays.
pub const DYNAMIC: u32 = 0;

#[derive(Debug)]
pub struct SharedMemory(Vec<Array>);

#[derive(Debug)]
struct Array {
    /// The address of the static that stands for it.
    site: usize,
    contents: Guarded,
    history: History,
    /// Whether this block has a raw pointer to it, and so may have written what the history does not know.
    is_exposed: bool,
}

impl SharedMemory {
    pub fn new(dynamic_bytes: usize) -> Self {
        Self(vec![Array::new(0, dynamic_bytes)])
    }

    pub fn forget(&mut self) {
        for array in &mut self.0 {
            array.history.forget();
            if std::mem::take(&mut array.is_exposed) {
                array.contents.poison();
            }
        }
    }

    /// The number of a static array, which is made on its first use.
    pub fn number(&mut self, site: usize, bytes: usize) -> Result<u32, Cause> {
        let is_it = |array: &mut Array| array.site == site && array.contents.bytes().len() == bytes;
        if let Some(number) = self.0.iter_mut().position(is_it) {
            return Ok(number as u32);
        }
        self.0.push(Array::new(site, bytes));
        match self.0[1..].iter_mut().map(|array| array.contents.bytes().len()).sum() {
            ..=MOST_STATIC_BYTES => Ok(self.0.len() as u32 - 1),
            bytes => Err(Cause::TooMuchShared { bytes }),
        }
    }

    /// The bytes of an access, once it has been checked and recorded. Unless it `replaces` them, they
    /// must have been written.
    #[inline(always)]
    pub fn access(
        &mut self,
        clock: &Clock,
        kind: Kind,
        replaces: bool,
        at: SharedAddress,
        size: usize,
    ) -> Result<&mut [u8], Cause> {
        let Array { contents, history, is_exposed, .. } = &mut self.0[at.array as usize];
        let bytes = contents.bytes();
        let range = check_access(NAME, bytes.len(), at.offset, size)?;
        if !replaces && !*is_exposed && !history.was_written(range.clone())? {
            return Err(Cause::UnwrittenShared { offset: range.start });
        }
        history.access(clock, kind, range.clone())?;
        Ok(&mut bytes[range])
    }

    pub fn pointer(&mut self, at: SharedAddress) -> *mut u8 {
        let array = &mut self.0[at.array as usize];
        array.is_exposed = true;
        array.contents.pointer().wrapping_offset(at.offset as isize)
    }

    pub fn check_guards(&self) -> Result<(), Cause> {
        self.0.iter().filter(|array| array.is_exposed).try_for_each(|array| array.contents.check())
    }
}

impl Array {
    fn new(site: usize, bytes: usize) -> Self {
        let contents =
            Guarded::new(NAME, bytes, bytes.max(LEAST_GUARD)).expect("it is under 1 MiB");
        Self { site, contents, history: History::new(NAME, bytes), is_exposed: false }
    }
}
