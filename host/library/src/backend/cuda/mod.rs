//! The GPU back end. Nothing outside this module names `cust`.

mod context;
mod driver;
mod executable;
mod functions;
pub mod fuser;
mod identity;
pub mod kernel;
mod lane;
mod loaded;
mod memory;
pub mod per_card;
mod pinned;
mod queue;
mod scratch;
mod store;

pub use context::Gpu;
pub use driver::capture::drop_released;
pub use driver::discovery::{Card, Driver};
pub use driver::loader::check_not_inherited;
pub use executable::Executable;
pub use functions::Functions;
pub use lane::Lane;
pub use memory::{Allocation, OnCard};
pub use queue::Queue;
