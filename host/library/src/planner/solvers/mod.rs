//! Each solver reduces a problem to simpler ones, and in the end to kernels.

pub mod axes;
pub mod bluestein;
pub mod boundary;
pub mod candidate;
pub mod chain;
pub mod cluster;
pub mod context;
pub mod cosine;
pub mod direct;
pub mod element_wise;
pub mod four_step;
pub mod inverse;
pub mod long_bluestein;
pub mod padding;
pub mod permutation;
#[allow(dead_code)]
pub mod polyphase;
pub mod real;
pub mod reduction;
pub mod round_trip;
pub mod row_column;
pub mod subproblem;
pub mod textbook;
