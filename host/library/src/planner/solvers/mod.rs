//! Each solver reduces a problem to simpler ones, and in the end to kernels.

pub mod candidate;
pub mod cluster;
pub mod context;
pub mod direct;
pub mod element_wise;
mod explanation;
pub mod forms;
pub mod padding;
pub mod permutation;
pub mod polyphase;
pub mod portions;
pub mod reduced_chain;
pub mod reduction;
mod shared;
pub mod textbook;
pub mod transform;
