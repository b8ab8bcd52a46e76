//! The kernels of recent plans, up to a cap in bytes.
//!
//! An entry is one more reference to its kernels. So eviction frees nothing that a plan or a captured
//! graph still uses.

use super::compiled::{Code, Compiled};
use crate::backend::cuda::{self, Functions, per_card::PerCard};
use crate::planner::Limits;
use crate::{Format, Problem, Result};
use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Room for hundreds of kernels, and a small share of any card.
const DEFAULT_CAP: usize = 128 << 20;

/// What is kept of the kernels that lengths share, besides: about 300 of them. It is never over the cap.
const SHARED_CODE_BYTES: usize = 32 << 20;

/// All that a recipe depends on.
#[derive(Debug, PartialEq)]
pub struct Key {
    pub precision: Format,
    pub limits: Limits,
    pub problem: Problem,
}

#[derive(Debug)]
pub struct Cache {
    /// The number of the card that holds the kernels, if one does.
    card: Option<u32>,
    entries: Mutex<Entries>,
    /// They outlast the plans that first needed them, whose tables soon fill the cap.
    functions: Arc<Functions>,
}

#[derive(Debug)]
struct Entries {
    cap: usize,
    bytes: usize,
    /// The most recently used is first.
    recent: VecDeque<(Key, Compiled)>,
}

impl Cache {
    pub fn new() -> Arc<Self> {
        Self::empty(None)
    }

    fn empty(card: Option<u32>) -> Arc<Self> {
        let entries = Entries { cap: DEFAULT_CAP, bytes: 0, recent: VecDeque::new() };
        Arc::new(Self { card, entries: Mutex::new(entries), functions: Arc::default() })
    }

    /// The cache of a card's context, which lasts as long as any device of that card.
    pub fn of_card(index: u32) -> Arc<Self> {
        static OPEN: PerCard<Cache> = PerCard::new();
        let Ok(cache) = OPEN.get_or_make::<Infallible>(index, || Ok(Self::empty(Some(index))));
        cache
    }

    /// The kernels for `key`. Other threads do not wait while they are made.
    pub fn get(&self, key: Key, make: impl FnOnce() -> Result<Compiled>) -> Result<Compiled> {
        if let Some(kernels) = self.lock().touch(&key) {
            return Ok(kernels);
        }
        self.drop_released();
        let mut kernels = make()?;
        // Another device of the card may have a higher cap.
        if matches!(kernels.code, Code::TooLarge(_)) {
            return Ok(kernels);
        }
        kernels.bytes += key.problem.table_bytes();
        self.change(|entries| {
            if kernels.bytes <= entries.cap && entries.touch(&key).is_none() {
                entries.bytes += kernels.bytes;
                entries.recent.push_front((key, kernels.clone()));
            }
        });
        Ok(kernels)
    }

    /// Lends the card's shared kernels to what compiles a recipe, and may add to them.
    pub fn with_functions<R>(&self, compile: impl FnOnce(&Arc<Functions>) -> R) -> R {
        let compiled = compile(&self.functions);
        let cap = self.lock().cap;
        self.functions.trim(cap.min(SHARED_CODE_BYTES));
        compiled
    }

    pub fn bytes(&self) -> usize {
        self.lock().bytes
    }

    pub fn set_cap(&self, cap: usize) {
        self.drop_released();
        self.change(|entries| entries.cap = cap);
        self.functions.trim(cap);
    }

    /// Frees the kernels that no plan or graph holds.
    pub fn evict_unused(&self) {
        self.retain(Compiled::is_shared);
    }

    pub fn clear(&self) {
        self.retain(|_| false);
    }

    fn retain(&self, stays: impl Fn(&Compiled) -> bool) {
        self.drop_released();
        self.functions.trim(0);
        let mut entries = self.lock();
        let evicted: VecDeque<_>;
        (entries.recent, evicted) =
            entries.recent.drain(..).partition(|(_, kernels)| stays(kernels));
        entries.bytes -= evicted.iter().map(|(_, kernels)| kernels.bytes).sum::<usize>();
        // Freeing kernels waits for the card, so the lock goes first.
        drop((entries, evicted));
    }

    fn drop_released(&self) {
        self.card.into_iter().for_each(cuda::drop_released);
    }

    /// Makes a change, and evicts what is then over the cap.
    fn change(&self, change: impl FnOnce(&mut Entries)) {
        let mut entries = self.lock();
        change(&mut entries);
        let evicted: Vec<Compiled> = std::iter::from_fn(|| entries.evict()).collect();
        // Freeing kernels waits for the card, so the lock goes first.
        drop((entries, evicted));
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What graphs have given back holds the card's context, so it must go with the last device.
impl Drop for Cache {
    fn drop(&mut self) {
        self.drop_released();
    }
}

impl Entries {
    /// Finds an entry, and makes it the most recent.
    fn touch(&mut self, key: &Key) -> Option<Compiled> {
        let position = self.recent.iter().position(|(known, _)| known == key)?;
        let (key, kernels) = self.recent.remove(position)?;
        self.recent.push_front((key, kernels.clone()));
        Some(kernels)
    }

    /// Removes the least recent entry, if they are over the cap.
    fn evict(&mut self) -> Option<Compiled> {
        let (_, kernels) = self.recent.pop_back_if(|_| self.bytes > self.cap)?;
        self.bytes -= kernels.bytes;
        Some(kernels)
    }
}
