//! Simulated shared memory, which remembers who touched each word since the last barrier.

use super::fault::{Cause, check_access};
use std::ops::Range;

const WORD: usize = 4;

#[derive(Debug, Default)]
pub struct SharedMemory {
    bytes: Vec<u8>,
    words: Vec<History>,
    /// Counts from 1, and goes up at each barrier.
    interval: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct History {
    last_write: Touch,
    /// Threads run in order, so a later one that writes the word races with its first reader.
    first_read: Touch,
}

#[derive(Clone, Copy, Debug, Default)]
struct Touch {
    /// Zero for never.
    interval: u32,
    thread: u32,
}

impl Touch {
    fn races_with(self, other: Touch) -> bool {
        self.interval == other.interval && self.thread != other.thread
    }
}

impl SharedMemory {
    pub fn new(bytes: usize) -> Self {
        let words = vec![History::default(); bytes.div_ceil(WORD)];
        Self { bytes: vec![0; bytes], words, interval: 1 }
    }

    pub fn forget(&mut self) {
        self.words.fill(History::default());
        self.interval = 1;
    }

    pub fn pass_barrier(&mut self) {
        self.interval += 1;
    }

    #[inline]
    pub fn read(&mut self, thread: u32, offset: i64, size: usize) -> Result<&[u8], Cause> {
        let (bytes, now) = (self.range(offset, size)?, Touch { interval: self.interval, thread });
        let offset = bytes.start;
        for word in &mut self.words[offset / WORD..][..size.div_ceil(WORD)] {
            if word.last_write.interval == 0 {
                return Err(Cause::UnwrittenShared { offset });
            }
            if now.races_with(word.last_write) {
                let other = word.last_write.thread;
                return Err(Cause::Race { offset, action: "read", other, other_action: "wrote" });
            }
            if word.first_read.interval != now.interval {
                word.first_read = now;
            }
        }
        Ok(&self.bytes[bytes])
    }

    #[inline]
    pub fn write(&mut self, thread: u32, offset: i64, data: &[u8]) -> Result<(), Cause> {
        let (bytes, now) =
            (self.range(offset, data.len())?, Touch { interval: self.interval, thread });
        let offset = bytes.start;
        for word in &mut self.words[offset / WORD..][..data.len().div_ceil(WORD)] {
            for (earlier, other_action) in [(word.last_write, "wrote"), (word.first_read, "read")] {
                if now.races_with(earlier) {
                    let other = earlier.thread;
                    return Err(Cause::Race { offset, action: "wrote", other, other_action });
                }
            }
            word.last_write = now;
        }
        self.bytes[bytes].copy_from_slice(data);
        Ok(())
    }

    #[inline]
    fn range(&self, offset: i64, size: usize) -> Result<Range<usize>, Cause> {
        let start = check_access("shared memory", self.bytes.len(), offset, size)?;
        Ok(start..start + size)
    }
}
