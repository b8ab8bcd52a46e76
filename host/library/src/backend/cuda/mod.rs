//! The GPU back end. Nothing outside this module names `cust`.

mod capture;
mod cluster;
mod context;
mod discovery;
mod error;
mod loader;
mod memory;
mod module;
mod pinned;
mod pool;
mod program;
mod queue;
mod scratch;
mod spare;
mod symbols;

pub use capture::drop_released;
pub use context::Gpu;
pub use discovery::{Card, Driver};
pub use error::GpuError;
pub use loader::check_not_inherited;
pub use memory::Allocation;
pub use pinned::Pinned;
pub use program::{Addresses, Program};
pub use queue::Queue;
