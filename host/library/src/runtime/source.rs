//! Samples that are fetched when they are needed.

use crate::Sample;
use std::io;

/// A run of samples that need not be in memory, such as a file's.
///
/// Several threads read it at once, each straight into the memory from which a card takes its data.
/// Neighbouring reads overlap where segments or filters do.
///
/// Each card has up to 8 such threads. Their pieces take at most 256 MiB in all, or one item for each card if that
/// is more. The object that is fed keeps that memory, on the host and on the card, for its next chunk. On the CPU,
/// a call from one of rayon's threads reads on that thread alone.
pub trait Source<S>: Sync {
    /// The number of samples.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fills `samples` from number `first` on. They all lie within [`len`](Self::len).
    fn read(&self, first: usize, samples: &mut [S]) -> io::Result<()>;
}

impl<S: Sample> Source<S> for [S] {
    fn len(&self) -> usize {
        <[S]>::len(self)
    }

    fn read(&self, first: usize, samples: &mut [S]) -> io::Result<()> {
        let part = self.get(first..).and_then(|rest| rest.get(..samples.len()));
        samples.copy_from_slice(part.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}

/// So many samples of another source, from `first` on.
pub struct Part<'a, C: ?Sized> {
    pub whole: &'a C,
    pub first: usize,
    pub len: usize,
}

impl<S, C: Source<S> + ?Sized> Source<S> for Part<'_, C> {
    fn len(&self) -> usize {
        self.len
    }

    fn read(&self, first: usize, samples: &mut [S]) -> io::Result<()> {
        self.whole.read(self.first + first, samples)
    }
}
