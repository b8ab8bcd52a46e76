//! The GPU back end. Nothing outside this module names `cust`.

mod capture;
mod cluster;
mod context;
mod discovery;
mod error;
mod executable;
pub mod fuser;
mod loader;
mod memory;
mod module;
pub mod per_card;
mod pinned;
mod pool;
mod queue;
mod scratch;
mod spare;
mod symbols;

pub use capture::drop_released;
pub use context::Gpu;
pub use discovery::{Card, Driver};
pub use executable::Executable;
pub use loader::check_not_inherited;
pub use memory::Allocation;
pub use pinned::Pinned;
pub use queue::Queue;

use crate::GpuError;
