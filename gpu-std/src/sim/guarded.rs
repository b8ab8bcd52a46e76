//! Memory that a kernel reaches through raw pointers, whose accesses the simulator cannot see.

use super::Cause;
use bytemuck::cast_slice;
use std::sync::atomic::{AtomicU16, Ordering};

/// That of a card's allocations.
const ALIGNMENT: usize = 256;

/// Bytes between two guards. A stray read there gives NaN, and a stray write harms nothing and is found afterwards.
#[derive(Debug)]
pub struct Guarded {
    name: &'static str,
    halves: Vec<u16>,
    /// It is NaN in every format, and differs among neighbours, so that a copy from one's guard to another's shows.
    poison: u16,
    start: usize,
    len: usize,
}

impl Guarded {
    /// `len` bytes of poison, and guards of at least `guard` each. There is none if the host has no room.
    pub fn new(name: &'static str, len: usize, guard: usize) -> Option<Self> {
        static MADE: AtomicU16 = AtomicU16::new(0);
        let poison = 0xffc0 | MADE.fetch_add(1, Ordering::Relaxed);
        let (count, mut halves) = ((len + ALIGNMENT).div_ceil(2) + guard, Vec::new());
        halves.try_reserve_exact(count).ok()?;
        halves.resize(count, poison);
        let address = halves.as_ptr().addr();
        let start = (address + guard).next_multiple_of(ALIGNMENT) - address;
        Some(Self { name, halves, poison, start, len })
    }

    /// What lies between the guards.
    #[inline]
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: they are inside the vector. No reference covers the rest, so pointers from before stay valid.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.len) }
    }

    /// The start of that.
    #[inline]
    pub fn pointer(&mut self) -> *mut u8 {
        self.halves.as_mut_ptr().cast::<u8>().wrapping_add(self.start)
    }

    /// Finds a write to either guard.
    pub fn check(&self) -> Result<(), Cause> {
        let (bytes, poison): (&[u8], _) = (cast_slice(&self.halves), self.poison.to_ne_bytes());
        let mut guards = (self.start + self.len..bytes.len()).chain((0..self.start).rev());
        guards.find(|&at| bytes[at] != poison[at % 2]).map_or(Ok(()), |at| {
            let offset = at as i64 - self.start as i64;
            Err(Cause::Overrun { memory: self.name, offset, length: self.len })
        })
    }

    pub(super) fn poison(&mut self) {
        self.halves.fill(self.poison);
    }
}
