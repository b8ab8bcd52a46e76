//! Runs kernels on the CPU, and checks their accesses and barriers.
//!
//! Blocks, or their clusters, run one after another. Each thread of a block is a coroutine, which runs until it reaches a
//! barrier or its end. The first thing that would be undefined on a GPU stops the launch with a
//! [`Fault`].

mod block;
pub(crate) mod body;
mod device_memory;
mod fault;
mod races;
mod scheduler;
mod shared_memory;
mod slots;
mod stacks;
mod traffic;

pub use device_memory::Memory;
pub use fault::{Cause, Fault, Rival};
pub use slots::Slots;
pub use traffic::Traffic;

use crate::stage::{Packed, Stage};
use block::{BLOCK, Block};

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// What faults call the kernel.
    pub name: &'a str,
    /// Blocks in the grid.
    pub blocks: u32,
    /// Blocks in a cluster, which divides those in the grid. It is 1 if there are no clusters.
    pub cluster: u32,
    /// Threads in a block, from 1 to 1024.
    pub threads: u32,
    /// Bytes of shared memory in a block.
    pub shared_bytes: u32,
}

/// Runs `kernel` once as each thread of the launch. Adds its accesses to `traffic`, if given.
pub fn launch(
    launch: Launch,
    memory: &mut Memory,
    mut traffic: Option<&mut Traffic>,
    kernel: &dyn Fn(),
) -> Result<(), Fault> {
    let threads = launch.cluster * launch.threads;
    let mut stacks = stacks::Stacks::borrow(threads as usize);
    memory.clock.start_launch(launch.threads);
    BLOCK.set(Block::new(launch, std::mem::take(memory), traffic.is_some()));
    let outcome = (0..launch.blocks).step_by(launch.cluster as usize).try_for_each(|index| {
        BLOCK.with_borrow_mut(|block| block.start(index));
        scheduler::run_block(threads, kernel, &mut stacks).map_err(|(thread, cause)| Fault {
            kernel: launch.name.to_owned(),
            stage: BLOCK.with_borrow(|block| block.threads[thread as usize].stage),
            block: index + thread / launch.threads,
            thread: thread % launch.threads,
            cause,
        })?;
        if let Some(traffic) = &mut traffic {
            BLOCK.with_borrow_mut(|block| traffic.count(block.log.as_mut().expect("asked for")));
        }
        Ok(())
    });
    *memory = BLOCK.take().memory;
    outcome
}

/// Runs a stage on slots of the current thread. `site` tells this call from the kernel's others.
pub fn call(site: u32, stage: &Stage, slots: &Slots, arguments: &[u8]) {
    BLOCK.with_borrow_mut(|block| block.thread().enter(site, stage.name, slots));
    (stage.simulate)(Packed(arguments));
}

/// The room that the current thread's cursor was set with.
pub fn cursor_room() -> u32 {
    body::cursor(|cursor| cursor.room)
}

/// Starts a lap of the steps that the current thread repeats.
pub fn set_lap(lap: u32) {
    BLOCK.with_borrow_mut(|block| block.thread().cursor.lap = Some(lap));
}
