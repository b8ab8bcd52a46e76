//! How a block carries out a kernel: its radices, threads and shared memory, and what they cost.

pub mod block_schedule;
pub mod cost;
pub mod exchange;
pub mod footprint;
pub mod lockstep;
pub mod lookahead;
pub mod pass;
pub mod radices;
pub mod search;
