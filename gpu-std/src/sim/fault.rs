//! What the simulator reports.

use std::fmt;
use std::ops::Range;
use std::panic::Location;

/// Something that a kernel did, and that would be undefined on a GPU.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("kernel `{kernel}`, stage `{stage}`, block {block}, thread {thread}: {cause}")]
pub struct Fault {
    /// The name of the launch.
    pub kernel: String,
    /// The stage that the thread last entered.
    pub stage: &'static str,
    /// The block's number in the grid.
    pub block: u32,
    /// The thread's number in the block.
    pub thread: u32,
    /// What it did.
    pub cause: Cause,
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

    #[error("panicked, which is a trap on the GPU")]
    Panic,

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
