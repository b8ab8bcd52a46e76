//! The launches that run in the place of others for some batches, and give the same bits.

pub mod interleave;
pub mod small_batch;
