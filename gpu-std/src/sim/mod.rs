//! Runs kernels on the CPU, and checks their accesses and barriers.
//!
//! Blocks, or their clusters, run one after another. Each thread of a block is a coroutine, which runs until it
//! waits for others or ends. The first thing that would be undefined on a GPU stops the launch with a [`Fault`].

mod block;
pub(crate) mod body;
mod clock;
mod coroutine;
mod device_memory;
mod fault;
mod guarded;
mod handoffs;
mod races;
mod scheduler;
mod shared_memory;
mod slots;
mod stacks;
mod stamp;
mod traffic;

pub use device_memory::Memory;
pub use fault::{Cause, Fault, Rival};
pub use guarded::Guarded;
pub use slots::Slots;
pub use traffic::Traffic;

use crate::Dim3;
use crate::stage::{Packed, Stage};
use block::{BLOCK, Block};

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// What faults call the kernel.
    pub name: &'a str,
    /// Blocks in the grid, fewer than 2^32 in all.
    pub blocks: Dim3,
    /// Blocks in a cluster, which divides those in the grid. It is 1 if there are no clusters.
    pub cluster: u32,
    /// Threads in a block, from 1 to 1024 in all.
    pub threads: Dim3,
    /// Bytes of dynamic shared memory in a block.
    pub shared_bytes: u32,
}

/// Runs `kernel` once as each thread of the launch. Adds its accesses to `traffic`, if given.
pub fn launch(
    launch: Launch,
    memory: &mut Memory,
    mut traffic: Option<&mut Traffic>,
    kernel: &dyn Fn(),
) -> Result<(), Box<Fault>> {
    let threads = launch.threads.product();
    let mut stacks = stacks::Stacks::borrow((launch.cluster * threads) as usize);
    memory.clock.start_launch(threads);
    BLOCK.set(Block::new(launch, std::mem::take(memory), traffic.is_some()));
    let outcome =
        (0..launch.blocks.product()).step_by(launch.cluster as usize).try_for_each(|index| {
            BLOCK.with_borrow_mut(|block| block.start(index));
            let ended = scheduler::run_cluster(launch.cluster, threads, kernel, &mut stacks);
            ended.map_err(|(thread, cause)| Fault {
                kernel: launch.name.to_owned(),
                stage: BLOCK.with_borrow(|block| block.threads[thread as usize].stage),
                block: index + thread / threads,
                thread: thread % threads,
                cause,
                shape: Some((launch.blocks, launch.threads)),
            })?;
            let intact = BLOCK.with_borrow(|block| {
                block.shared.iter().try_for_each(|memory| memory.check_guards())
            });
            intact.map_err(|cause| Fault::after(launch.name, cause))?;
            if let Some(traffic) = &mut traffic {
                BLOCK
                    .with_borrow_mut(|block| traffic.count(block.log.as_mut().expect("asked for")));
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

/// The number of the static shared array that has a site and a size.
#[doc(hidden)]
pub fn static_shared(site: *const u8, bytes: usize) -> u32 {
    body::checked(|block| {
        block.shared[block.memory.clock.place().0 as usize].number(site.addr(), bytes)
    })
}

/// The twin of the GPU's macro.
#[doc(hidden)]
#[macro_export]
macro_rules! static_shared {
    ($site:ident, $bytes:expr) => {
        $crate::sim::static_shared(&raw const $site, const { $bytes })
    };
}

/// The room that the current thread's cursor was set with.
pub fn cursor_room() -> u32 {
    body::cursor(|cursor| cursor.room)
}

/// Starts a lap of the steps that the current thread repeats.
pub fn set_lap(lap: u32) {
    BLOCK.with_borrow_mut(|block| block.thread().cursor.lap = Some(lap));
}
