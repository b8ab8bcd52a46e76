//! Writes the reductions that ride on a transform's kernel.

pub mod fold;
mod join;
pub mod line;
