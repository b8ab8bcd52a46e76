//! Finds races, by remembering who last wrote each word of a memory and who first read it.
//!
//! Clusters run in order, and so do their threads between two barriers. So a later access races with some
//! earlier reader exactly when it races with the one that is kept. Most clusters are a single block.

use super::{Cause, Rival};
use std::ops::Range;

/// The size of a word, until the first narrower access to its memory.
const WORD: usize = 4;

/// Stands for readers in several blocks of a cluster.
const SEVERAL_BLOCKS: u32 = u32::MAX;

/// Whose accesses a barrier orders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Block,
    /// The cluster's, up to the barrier before, unless that leaves a write to another block on its way.
    Meeting,
    Cluster,
}

/// Time goes up by one at each barrier, and at the start of each cluster.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    launch_start: u32,
    cluster_start: u32,
    /// What any block of the cluster did before this is over.
    meeting: u32,
    pub have_met: bool,
    now: u32,
    /// The threads of a block.
    pub block_threads: u32,
    /// The thread that is running, counted through the cluster.
    pub thread: u32,
    /// Its block in the cluster, and that block's first thread.
    block: (u32, u32),
    /// A block that another has written to since they last met.
    pub unsettled: Option<u32>,
}

impl Clock {
    pub fn start_launch(&mut self, block_threads: u32) {
        (self.launch_start, self.block_threads) = (self.now + 1, block_threads);
    }

    pub fn start_cluster(&mut self) {
        self.pass_barrier(Scope::Cluster);
        (self.cluster_start, self.have_met) = (self.now, false);
    }

    pub fn pass_barrier(&mut self, scope: Scope) {
        self.have_met |= scope != Scope::Block;
        match scope {
            Scope::Block => self.now += 1,
            Scope::Meeting if self.unsettled.is_none() => self.meeting = self.now,
            Scope::Meeting => {}
            Scope::Cluster => {
                (self.now, self.meeting, self.unsettled) = (self.now + 1, self.now + 1, None)
            }
        }
    }

    pub fn switch_to(&mut self, thread: u32) {
        let block = thread / self.block_threads;
        (self.thread, self.block) = (thread, (block, block * self.block_threads));
    }

    /// The running thread's block in the cluster, and its number in that.
    #[inline]
    pub fn place(&self) -> (u32, u32) {
        (self.block.0, self.thread - self.block.1)
    }

    /// Who made an earlier access, if nothing orders it before one that is made now.
    #[inline]
    fn rival(&self, earlier: Touch) -> Option<Rival> {
        if earlier.time < self.meeting {
            (self.launch_start..self.cluster_start)
                .contains(&earlier.time)
                .then_some(Rival::OtherBlock)
        } else if earlier.thread.wrapping_sub(self.block.1) >= self.block_threads {
            Some(Rival::OtherBlock)
        } else {
            (earlier.time == self.now && earlier.thread != self.thread)
                .then(|| Rival::Thread(earlier.thread - self.block.1))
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
    /// How often each word has been split in two.
    splits: u32,
}

impl History {
    pub fn new(memory: &'static str, bytes: usize) -> Self {
        Self { memory, words: vec![Word::default(); bytes.div_ceil(WORD)], splits: 0 }
    }

    /// For a memory of any size. There is none if the host has no room for it.
    pub fn try_new(memory: &'static str, bytes: usize) -> Option<Self> {
        let (len, mut words) = (bytes.div_ceil(WORD), Vec::new());
        words.try_reserve_exact(len).ok()?;
        words.resize(len, Word::default());
        Some(Self { memory, words, splits: 0 })
    }

    pub fn forget(&mut self) {
        self.words.fill(Word::default());
    }

    #[inline]
    pub fn was_written(&mut self, bytes: Range<usize>) -> Result<bool, Cause> {
        Ok(self.words(bytes)?.iter().all(|word| word.write.time > 0))
    }

    #[inline]
    pub fn read(&mut self, clock: &Clock, bytes: Range<usize>) -> Result<(), Cause> {
        let (memory, offset) = (self.memory, bytes.start);
        for word in self.words(bytes)? {
            if let Some(rival) = clock.rival(word.write) {
                return Err(Cause::Race {
                    memory,
                    offset,
                    action: "read",
                    rival,
                    rival_action: "wrote",
                });
            }
            match clock.rival(word.read) {
                None => word.read = Touch { time: clock.now, thread: clock.thread },
                Some(Rival::OtherBlock) => word.read.thread = SEVERAL_BLOCKS,
                Some(Rival::Thread(_)) => {}
            }
        }
        Ok(())
    }

    #[inline]
    pub fn write(&mut self, clock: &Clock, bytes: Range<usize>) -> Result<(), Cause> {
        let (memory, offset) = (self.memory, bytes.start);
        for word in self.words(bytes)? {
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

    /// The words of an aligned access, which cover it exactly.
    #[inline]
    fn words(&mut self, bytes: Range<usize>) -> Result<&mut [Word], Cause> {
        while bytes.len() << self.splits < WORD {
            self.split()?;
        }
        let word_at = |offset: usize| (offset << self.splits) / WORD;
        Ok(&mut self.words[word_at(bytes.start)..word_at(bytes.end)])
    }

    /// Halves the size of a word. Each half has the past of the whole.
    #[cold]
    fn split(&mut self) -> Result<(), Cause> {
        let (mut halves, bytes) = (Vec::new(), 2 * size_of_val(&self.words[..]));
        halves.try_reserve_exact(2 * self.words.len()).map_err(|_| Cause::NoHistory { bytes })?;
        halves.extend(self.words.iter().flat_map(|&word| [word; 2]));
        (self.words, self.splits) = (halves, self.splits + 1);
        Ok(())
    }
}
