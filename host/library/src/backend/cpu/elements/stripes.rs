//! An array that several cores write at once.
//!
//! Their places are distinct, but may interleave in any way, so the array cannot be dealt out in slices.
//! It is cut into stripes, and a core locks the one that it is in.

use crate::{Result, host_memory};
use slice_loops::Run;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The elements of a stripe. Two cores are seldom in the same one, and a lock serves many elements.
const STRIPE: usize = 1 << 13;

pub struct Stripes<'a>(Vec<Mutex<&'a mut [u8]>>);

/// A core's way into the stripes. It holds one lock at most, and must not wait for other cores.
pub struct Pen<'s, 'a> {
    stripes: &'s Stripes<'a>,
    held: Option<(usize, MutexGuard<'s, &'a mut [u8]>)>,
}

impl<'a> Stripes<'a> {
    pub fn new(array: &'a mut [u8], element_bytes: usize) -> Result<Self> {
        host_memory::collect(array.chunks_mut(STRIPE * element_bytes).map(Mutex::new)).map(Self)
    }

    pub fn pen(&self) -> Pen<'_, 'a> {
        Pen { stripes: self, held: None }
    }
}

impl Pen<'_, '_> {
    /// Visits each stripe that a run passes through, with the part of the run that lies there.
    pub fn follow(&mut self, mut run: Run, mut visit: impl FnMut(&mut [u8], Run)) {
        while run.len > 0 {
            let (number, place) = (run.place as usize / STRIPE, run.place as usize % STRIPE);
            let room = if run.stride < 0 { place } else { STRIPE - 1 - place };
            let len = match run.place_of(run.len - 1) as usize / STRIPE == number {
                true => run.len,
                false => 1 + room / run.stride.unsigned_abs() as usize,
            };
            visit(self.stripe(number), Run { place: place as i64, len, ..run });
            run = run.part(len..run.len);
        }
    }

    fn stripe(&mut self, number: usize) -> &mut [u8] {
        self.held.take_if(|(held, _)| *held != number);
        let lock = || self.stripes.0[number].lock().unwrap_or_else(PoisonError::into_inner);
        &mut self.held.get_or_insert_with(|| (number, lock())).1
    }
}
