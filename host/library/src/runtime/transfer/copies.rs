//! Copies the arrays of a piece to a card and back, in chunks that a team of threads shares.

use super::host::{Gather, Target};
use super::threads;
use crate::Result;
use crate::backend::cuda::{Allocation, Lane};
use crate::backend::run::List;
use crate::runtime::depot::Depot;
use rustfft_nd::Stop;
use rustfft_nd::threads::Jobs;

/// Chunks are multiples of a page.
const PAGE_BYTES: usize = 4 << 10;

/// Some of the host's bytes, with their offset in the card's memory.
pub type Placed<B> = (usize, B);

/// Up to so many threads, of which the caller's is one.
pub struct Team<'a> {
    pub depot: &'a Depot,
    pub memory: &'a Allocation,
    pub threads: usize,
    pub stop: Stop<'a>,
}

impl Team<'_> {
    /// All has arrived by the time that the caller's lane comes to its next work.
    pub fn upload<G: Gather + ?Sized>(&self, lane: &mut Lane, arrays: &[Placed<&G>]) -> Result<()> {
        let (threads, size) = self.split(arrays.iter().map(|(_, array)| array.bytes()).sum());
        let chunks = arrays.iter().flat_map(|&(offset, array)| {
            (0..array.bytes()).step_by(size).map(move |start| (offset, array, start))
        });
        self.share(lane, threads, chunks, |lane, chunks| {
            for (offset, array, start) in chunks {
                self.stop.check()?;
                let end = array.bytes().min(start + size);
                lane.send(self.memory, offset + start..offset + end, |pinned| {
                    array.read(start, pinned);
                    Ok(())
                })?;
            }
            Ok(())
        })
    }

    /// Fills the arrays once the caller's lane has done its work. Each thread faults in the pages that it fills.
    pub fn download(&self, lane: &mut Lane, arrays: List<Placed<impl Target>>) -> Result<()> {
        let (threads, size) = self.split(arrays.iter().map(|(_, array)| array.bytes()).sum());
        if threads > 1 {
            lane.wait()?;
        }
        let chunks = arrays.into_iter().flat_map(|(offset, mut rest)| {
            let offsets = (offset..offset + rest.bytes()).step_by(size);
            offsets.map(move |offset| (offset, rest.take(size.min(rest.bytes()))))
        });
        self.share(lane, threads, chunks, |lane, chunks| {
            // Short chunks share a wait.
            let mut due = List::new();
            for (offset, chunk) in chunks {
                self.stop.check()?;
                if chunk.bytes() > lane.room_to_fetch() {
                    deliver(lane, &mut due)?;
                }
                lane.fetch(self.memory, offset..offset + chunk.bytes())?;
                due.push(chunk);
                if lane.capacity() - lane.room_to_fetch() >= size {
                    deliver(lane, &mut due)?;
                }
            }
            deliver(lane, &mut due)
        })
    }

    /// The threads that so many bytes are worth, and the size of their chunks.
    fn split(&self, bytes: usize) -> (usize, usize) {
        let threads = threads::worth(bytes).min(self.threads);
        let size = bytes.div_ceil(threads).max(1).next_multiple_of(PAGE_BYTES);
        (threads, size.min(self.depot.lane_bytes()))
    }

    fn share<J>(
        &self,
        lane: &mut Lane,
        threads: usize,
        chunks: impl Iterator<Item = J> + Send,
        copy: impl Fn(&mut Lane, &mut Jobs<J>) -> Result<()> + Sync,
    ) -> Result<()> {
        let help = |_, chunks: &mut Jobs<J>| self.depot.with_lane(|lane| copy(lane, chunks));
        threads::share(threads, chunks, |chunks| copy(lane, chunks), help)
    }
}

/// Waits for what a lane has fetched for some chunks, and fills them.
fn deliver(lane: &mut Lane, chunks: &mut List<impl Target>) -> Result<()> {
    if !chunks.is_empty() {
        let mut fetched = lane.wait()?;
        for chunk in chunks.drain(..) {
            let bytes = fetched.split_off(..chunk.bytes()).expect("each was fetched");
            chunk.fill(bytes);
        }
    }
    Ok(())
}
