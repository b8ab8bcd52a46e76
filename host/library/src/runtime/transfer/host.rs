//! The host's side of a copy, which is a slice or lies scattered.

use std::ops::Range;

/// Bytes that several threads can read, each a part.
pub trait Gather: Send + Sync {
    fn bytes(&self) -> usize;

    /// Copies them from an offset on, which is a multiple of 16.
    fn read(&self, offset: usize, into: &mut [u8]);
}

/// Bytes that several threads can write, each a part.
pub trait Scatter: Gather {
    /// Whether any of them has a place on the host.
    fn is_wanted(&self) -> bool;

    fn write(&self, offset: usize, from: &[u8]);
}

/// The arrays of one item, in the order of its plan.
pub struct Scattered<'a> {
    pub inputs: Vec<Box<dyn Gather + 'a>>,
    pub outputs: Vec<Box<dyn Scatter + 'a>>,
}

/// Bytes that are yet to be written.
pub trait Target: Send + Sized {
    fn bytes(&self) -> usize;

    /// Gives up its first bytes.
    fn take(&mut self, bytes: usize) -> Self;

    fn fill(self, from: &[u8]);
}

impl Gather for [u8] {
    fn bytes(&self) -> usize {
        self.len()
    }

    fn read(&self, offset: usize, into: &mut [u8]) {
        into.copy_from_slice(&self[offset..][..into.len()]);
    }
}

impl Target for &mut [u8] {
    fn bytes(&self) -> usize {
        self.len()
    }

    fn take(&mut self, bytes: usize) -> Self {
        self.split_off_mut(..bytes).expect("it has so many")
    }

    fn fill(self, from: &[u8]) {
        self.copy_from_slice(from);
    }
}

impl Target for (&dyn Scatter, Range<usize>) {
    fn bytes(&self) -> usize {
        self.1.len()
    }

    fn take(&mut self, bytes: usize) -> Self {
        self.1.start += bytes;
        (self.0, self.1.start - bytes..self.1.start)
    }

    fn fill(self, from: &[u8]) {
        self.0.write(self.1.start, from);
    }
}
