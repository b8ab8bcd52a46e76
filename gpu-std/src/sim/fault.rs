//! What the simulator reports.

use crate::Dim3;
use std::fmt;
use std::ops::Range;
use std::panic::Location;

/// Something that a kernel did, and that would be undefined on a GPU.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Fault {
    /// The name of the launch.
    pub kernel: String,
    /// The stage that the thread last entered. It is empty in a kernel that is not fused.
    pub stage: &'static str,
    /// The block's number in the grid.
    pub block: u32,
    /// The thread's number in the block.
    pub thread: u32,
    /// What it did.
    pub cause: Cause,
    /// The sizes of the grid and of a block, unless the fault showed only after the launch.
    pub shape: Option<(Dim3, Dim3)>,
}

impl Fault {
    /// One that shows only after the launch, so that its thread is not known.
    pub fn after(kernel: &str, cause: Cause) -> Box<Self> {
        Box::new(Self { kernel: kernel.into(), stage: "", block: 0, thread: 0, cause, shape: None })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = |size: Dim3, number| match size.place_of(number) {
            Dim3 { x, y, z } if size.z > 1 => format!("({x}, {y}, {z})"),
            Dim3 { x, y, .. } if size.y > 1 => format!("({x}, {y})"),
            Dim3 { x, .. } => x.to_string(),
        };
        write!(f, "kernel `{}`", self.kernel)?;
        if !self.stage.is_empty() {
            write!(f, ", stage `{}`", self.stage)?;
        }
        if let Some((grid, block)) = self.shape {
            write!(f, ", block {}, thread {}", place(grid, self.block), place(block, self.thread))?;
        }
        write!(f, ": {}", self.cause)
    }
}

/// The kinds of fault. Offsets and sizes are in bytes.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Cause {
    #[error("out of bounds: {size} bytes at offset {offset} of {memory}, which has {length}")]
    OutOfBounds { memory: &'static str, offset: i64, size: usize, length: usize },

    #[error("misaligned: {size} bytes at offset {offset} of {memory}")]
    Misaligned { memory: &'static str, offset: i64, size: usize },

    #[error("address {0:#x} is in no buffer")]
    WildAddress(u64),

    #[error("wrote offset {offset} of {memory}, which is read-only")]
    ReadOnly { memory: &'static str, offset: usize },

    #[error("read offset {offset} of shared memory, which was never written")]
    UnwrittenShared { offset: usize },

    #[error("read the value in slot {slot}, which was never written in this precision")]
    UnwrittenValue { slot: usize },

    #[error("read the integer in slot {slot}, which was never written")]
    UnwrittenInteger { slot: usize },

    #[error("used its slot {slot}, which is beyond those that the call lists")]
    UnlistedSlot { slot: usize },

    #[error("read a part of the cursor that was never set")]
    UnsetCursor,

    #[error(
        "race on offset {offset} of {memory}: this thread {action} it after {rival} {rival_action} it, with no barrier between"
    )]
    Race {
        memory: &'static str,
        offset: usize,
        action: &'static str,
        rival: Rival,
        rival_action: &'static str,
    },

    #[error("missed the barrier at {barrier}, where thread {waiting} waits")]
    MissedBarrier { barrier: &'static Location<'static>, waiting: u32 },

    #[error(
        "wrote to block {0} of the cluster, which must exist, with a barrier of the cluster before and after"
    )]
    AbsentBlock(u32),

    #[error(
        "missed the {operation} at {place}, where lane {waiting} waits for the mask {mask:#010x}"
    )]
    MissedMask {
        operation: &'static str,
        place: &'static Location<'static>,
        waiting: u32,
        mask: u32,
    },

    #[error("is lane {lane}, which the mask {mask:#010x} of its {operation} at {place} leaves out")]
    OutsideMask { operation: &'static str, place: &'static Location<'static>, lane: u32, mask: u32 },

    #[error(
        "its shuffle at {place} reads lane {lane}, which is absent: those that take part are {lanes:#010x}"
    )]
    AbsentLane { place: &'static Location<'static>, lane: u32, lanes: u32 },

    #[error(
        "waits for an atomic that no thread of its block changes; a later block may not start until this one ends"
    )]
    Stuck,

    #[error("wrote offset {offset} of {memory}, which has {length}, through a raw pointer")]
    Overrun { memory: &'static str, offset: i64, length: usize },

    #[error(
        "its static shared arrays take {bytes} bytes, and the limit is 48 KiB; use `dynamic_shared_mem`"
    )]
    TooMuchShared { bytes: usize },

    #[error("panicked: {0}")]
    Panic(String),

    #[error("the host has no room for the {bytes} bytes of this thread's stack")]
    NoStack { bytes: usize },

    #[error(
        "the host has no room for the {bytes} bytes that it takes to find races among narrow accesses"
    )]
    NoHistory { bytes: usize },
}

/// The other party to a race.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rival {
    /// A thread of the same block.
    Thread(u32),
    /// A thread of another block, which on a GPU may run at any time.
    OtherBlock,
}

impl fmt::Display for Rival {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Thread(thread) => write!(f, "thread {thread}"),
            Self::OtherBlock => f.write_str("another block"),
        }
    }
}

/// The range of an access of `size` bytes, if that is aligned and inside `length` bytes of `memory`.
#[inline]
pub(super) fn check_access(
    memory: &'static str,
    length: usize,
    offset: i64,
    size: usize,
) -> Result<Range<usize>, Cause> {
    if offset < 0 || offset as usize + size > length {
        Err(Cause::OutOfBounds { memory, offset, size, length })
    } else if offset as usize & (size - 1) != 0 {
        Err(Cause::Misaligned { memory, offset, size })
    } else {
        Ok(offset as usize..offset as usize + size)
    }
}
