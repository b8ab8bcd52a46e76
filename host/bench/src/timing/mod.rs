//! Takes times: by events on the card, call by call, and on the host.

pub mod contender;
pub mod graph;
pub mod host;
pub mod latency;
pub mod median;
pub mod pinned;
