//! The host's memory and threads, used so that a lack of either is no crash.

pub mod fork;
pub mod host_memory;
#[allow(unsafe_code)]
mod unload;
