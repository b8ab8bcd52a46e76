//! The driver: how it is loaded, what it says of its cards, and the calls that need no open card of ours.

pub mod capture;
pub mod cluster;
pub mod discovery;
pub mod error;
pub mod launch;
pub mod loader;
pub mod module;
mod symbols;

/// The stream that waits for all of ours, and they for it.
pub const DEFAULT_STREAM: cust::sys::CUstream = std::ptr::null_mut();
