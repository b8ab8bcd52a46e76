//! Devices, their buffers and streams, and plans that run on them.

pub mod buffer;
mod cache;
mod compiled;
pub mod conveyor;
mod depot;
pub mod device;
mod lending;
mod memory;
mod pieces;
pub mod plan;
pub mod routing;
mod slabs;
pub mod source;
mod staging;
pub mod stream;
mod transfer;
