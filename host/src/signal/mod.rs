//! Operations on signals, built on plans.

mod filter;

pub use filter::Filter;
