//! The time of an access.

/// When an access was made, and by which thread of its cluster.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    /// Zero for never.
    pub time: u32,
    pub thread: u32,
}
