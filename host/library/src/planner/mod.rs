//! Turns a program into a recipe.
//!
//! This is a pure function of the program and the card's [`Limits`], so it runs without a GPU, for
//! any card. It never sees the batch. A launch may have a second form for small batches, with the same bits.
//!
//! A program has [`Candidate`]s, which are lists of [`Kernel`]s: passes through device memory. Each
//! kernel of the cheapest gets the [`Schedule`] that the cost model likes best, and becomes a
//! launch.

mod emit;
mod kernel;
pub(crate) mod lower;
pub(crate) mod programs;
mod schedule;
pub(crate) mod solvers;
pub mod survey;
mod tabulation;
pub(crate) mod task;

pub use crate::problem::planning::{candidate, check, plan};
pub use kernel::Kernel;
pub use limits::Limits;
pub(crate) use programs::estimate;
pub use schedule::block_schedule::Schedule;
pub use schedule::cost::Latency;
pub use schedule::radices::has_radices;
pub use schedule::search::ranked;
pub use solvers::candidate::{Candidate, Trial};
pub use tabulation::tabulation;
pub(crate) use tabulation::tabulations;

use crate::recipe::limits;
