//! Finds races, by remembering who last wrote each word of a memory and who first read it.
//!
//! Blocks run in order, and so do the threads between two barriers. So a later access races with some
//! earlier reader exactly when it races with the one that is kept.

use super::{Cause, Rival};
use std::ops::Range;

const WORD: usize = 4;

/// Time goes up by one at each barrier, and at the start of each block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    launch_start: u32,
    block_start: u32,
    now: u32,
    /// The thread that is running.
    pub thread: u32,
}

impl Clock {
    pub fn start_launch(&mut self) {
        self.launch_start = self.now + 1;
    }

    pub fn start_block(&mut self) {
        self.pass_barrier();
        self.block_start = self.now;
    }

    pub fn pass_barrier(&mut self) {
        self.now += 1;
    }

    /// Who made an earlier access, if nothing orders it before one that is made now.
    #[inline]
    fn rival(&self, earlier: Touch) -> Option<Rival> {
        if earlier.time == self.now {
            (earlier.thread != self.thread).then_some(Rival::Thread(earlier.thread))
        } else {
            (self.launch_start..self.block_start)
                .contains(&earlier.time)
                .then_some(Rival::EarlierBlock)
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Touch {
    /// Zero for never.
    time: u32,
    thread: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Word {
    write: Touch,
    read: Touch,
}

#[derive(Debug, Default)]
pub struct History {
    memory: &'static str,
    words: Vec<Word>,
}

impl History {
    pub fn new(memory: &'static str, bytes: usize) -> Self {
        Self { memory, words: vec![Word::default(); bytes.div_ceil(WORD)] }
    }

    /// For a memory of any size. There is none if the host has no room for it.
    pub fn try_new(memory: &'static str, bytes: usize) -> Option<Self> {
        let (len, mut words) = (bytes.div_ceil(WORD), Vec::new());
        words.try_reserve_exact(len).ok()?;
        words.resize(len, Word::default());
        Some(Self { memory, words })
    }

    pub fn forget(&mut self) {
        self.words.fill(Word::default());
    }

    #[inline]
    pub fn was_written(&mut self, bytes: Range<usize>) -> bool {
        self.words(bytes).iter().all(|word| word.write.time > 0)
    }

    #[inline]
    pub fn read(&mut self, clock: &Clock, bytes: Range<usize>) -> Result<(), Cause> {
        let (memory, offset) = (self.memory, bytes.start);
        for word in self.words(bytes) {
            if let Some(rival) = clock.rival(word.write) {
                return Err(Cause::Race {
                    memory,
                    offset,
                    action: "read",
                    rival,
                    rival_action: "wrote",
                });
            }
            if clock.rival(word.read).is_none() {
                word.read = Touch { time: clock.now, thread: clock.thread };
            }
        }
        Ok(())
    }

    #[inline]
    pub fn write(&mut self, clock: &Clock, bytes: Range<usize>) -> Result<(), Cause> {
        let (memory, offset) = (self.memory, bytes.start);
        for word in self.words(bytes) {
            for (earlier, rival_action) in [(word.write, "wrote"), (word.read, "read")] {
                if let Some(rival) = clock.rival(earlier) {
                    return Err(Cause::Race {
                        memory,
                        offset,
                        action: "wrote",
                        rival,
                        rival_action,
                    });
                }
            }
            word.write = Touch { time: clock.now, thread: clock.thread };
        }
        Ok(())
    }

    #[inline]
    fn words(&mut self, bytes: Range<usize>) -> &mut [Word] {
        &mut self.words[bytes.start / WORD..bytes.end.div_ceil(WORD)]
    }
}
