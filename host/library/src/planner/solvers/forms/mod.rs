//! The launches that run in the place of others for some batches, and give the same bits.

mod groups;
pub mod interleave;
pub mod small_batch;
