//! Finds races, by remembering the last write to each word of a memory, and two of the accesses since.
//!
//! Many threads may read a word at once, or make atomic accesses to it. The first of them is kept, and the
//! latest that nothing orders after the first. Threads mostly run in order, so one of the two is the farthest
//! from any later thread.

use super::clock::Clock;
use super::stamp::Stamp;
use super::{Cause, Rival};
use std::ops::Range;

/// The size of a word, until the first narrower access to its memory.
const WORD: usize = 4;

/// Two accesses conflict unless both read or both are atomic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Read,
    Write,
    Atomic,
}

impl Kind {
    fn action(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "wrote",
            Self::Atomic => "atomically accessed",
        }
    }
}

/// Its fields are flat, so that it takes 16 bytes.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    /// The last write, or the last access before a change between reads and atomics.
    sole: Kind,
    sole_time: u32,
    sole_thread: u16,
    /// The accesses since then, which do not conflict with each other. The time is that of the first.
    shared: Kind,
    shared_time: u32,
    first: u16,
    latest: u16,
}

impl Word {
    #[inline(always)]
    fn access(&mut self, clock: &Clock, kind: Kind) -> Result<(), (Rival, Kind)> {
        let stamp = |time, thread: u16| Stamp { time, thread: thread.into() };
        if let Some(rival) = clock.rival(stamp(self.sole_time, self.sole_thread))
            && (kind != self.sole || kind == Kind::Write)
        {
            return Err((rival, self.sole));
        }
        let first_stamp = stamp(self.shared_time, self.first);
        let first = clock.rival(first_stamp);
        let is_alone = self.latest == self.first;
        let latest =
            if is_alone { None } else { clock.rival(stamp(self.shared_time, self.latest)) };
        let (time, thread) = (clock.stamp().time, clock.thread as u16);
        match first.or(latest) {
            Some(rival) if kind != self.shared => return Err((rival, self.shared)),
            Some(_) => {
                let is_nearer =
                    first != Some(Rival::OtherBlock) && latest == Some(Rival::OtherBlock);
                if first.is_some() && !is_nearer && clock.is_of_this_cluster(first_stamp) {
                    self.latest = thread;
                }
            }
            None if kind == Kind::Write => {
                *self = Self { sole: kind, sole_time: time, sole_thread: thread, ..Self::default() }
            }
            None => {
                if kind != self.shared && self.shared_time > 0 {
                    (self.sole, self.sole_time, self.sole_thread) =
                        (self.shared, self.shared_time, self.first);
                }
                (self.shared, self.shared_time, self.first, self.latest) =
                    (kind, time, thread, thread);
            }
        }
        Ok(())
    }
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
        Ok(self.words(bytes)?.iter().all(|word| word.sole_time > 0 || word.shared == Kind::Atomic))
    }

    #[inline(always)]
    pub fn access(&mut self, clock: &Clock, kind: Kind, bytes: Range<usize>) -> Result<(), Cause> {
        let (memory, offset) = (self.memory, bytes.start);
        for word in self.words(bytes)? {
            word.access(clock, kind).map_err(|(rival, rival_kind)| Cause::Race {
                memory,
                offset,
                action: kind.action(),
                rival,
                rival_action: rival_kind.action(),
            })?;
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
