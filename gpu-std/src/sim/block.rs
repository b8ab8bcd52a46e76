//! The state of the block that is running, and of any others in its cluster.

use super::shared_memory::SharedMemory;
use super::slots::{Places, Slot, Slots, grown_to};
use super::traffic::{Access, Space};
use super::{Cause, Launch, Memory};
use crate::Dim3;
use crate::warp::WARP_SIZE;
use std::cell::RefCell;

thread_local! {
    pub static BLOCK: RefCell<Block> = RefCell::default();
}

#[derive(Debug, Default)]
pub struct Block {
    /// That of the cluster's first block.
    pub index: u32,
    pub grid: Dim3,
    pub size: Dim3,
    pub threads: Vec<Thread>,
    pub shared: Vec<SharedMemory>,
    pub memory: Memory,
    /// What the lanes that have just met gave.
    pub words: [u32; WARP_SIZE as usize],
    /// How many atomics in a row have been polls: those that changed nothing, and could be waiting for a change.
    pub polls: u32,
    /// Those that the running thread has made in this turn.
    pub atomics: u32,
    places: Places,
    /// Kept only when traffic is counted.
    pub log: Option<Vec<Access>>,
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub stage: &'static str,
    /// Which of the kernel's calls the thread is in.
    pub site: u32,
    /// The slots of this call.
    shown: Slots,
    /// The accesses that it has made in this call.
    accesses: u32,
    slots: Vec<Slot>,
    pub cursor: Cursor,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub line: Option<u64>,
    pub room: Option<u32>,
    pub position: Option<u32>,
    pub index: Option<i64>,
    pub lap: Option<u32>,
    pub block: Option<u32>,
}

impl Block {
    pub fn new(launch: Launch, memory: Memory, keep_log: bool) -> Self {
        Self {
            grid: launch.blocks,
            size: launch.threads,
            threads: vec![Thread::default(); (launch.cluster * launch.threads.product()) as usize],
            shared: (0..launch.cluster)
                .map(|_| SharedMemory::new(launch.shared_bytes as usize))
                .collect(),
            memory,
            log: keep_log.then(Vec::new),
            ..Self::default()
        }
    }

    /// Becomes block `index`, with nothing left from the one before.
    pub fn start(&mut self, index: u32) {
        (self.index, self.polls) = (index, 0);
        self.memory.clock.start_cluster();
        self.shared.iter_mut().for_each(SharedMemory::forget);
        for thread in &mut self.threads {
            thread.slots.fill(Slot::default());
            thread.cursor = Cursor::default();
        }
    }

    #[inline]
    pub fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.memory.clock.thread as usize]
    }

    /// A slot of the stage that the current thread is in, and the thread's number for it.
    #[inline]
    pub fn slot(&mut self, slot: usize) -> Result<(usize, &mut Slot), Cause> {
        let thread = &mut self.threads[self.memory.clock.thread as usize];
        let number = thread.shown.number(slot)?;
        Ok((number, grown_to(&mut thread.slots, self.places.of(number))))
    }

    #[inline]
    pub fn record(&mut self, space: Space, address: u64, size: usize) {
        if let Some(log) = &mut self.log {
            let (block, number) = self.memory.clock.place();
            let thread = &mut self.threads[self.memory.clock.thread as usize];
            thread.accesses += 1;
            let instruction = (thread.site, thread.accesses);
            log.push(Access {
                instruction,
                space,
                thread: block << 10 | number,
                address,
                size: size as u64,
            });
        }
    }
}

impl Thread {
    #[inline]
    pub fn enter(&mut self, site: u32, stage: &'static str, slots: &Slots) {
        (self.site, self.stage, self.shown, self.accesses) = (site, stage, slots.clone(), 0);
    }
}
