//! A task that is ready to run.

use crate::Result;
use crate::backend::cpu::elements::Sources;
use crate::backend::run::List;

pub trait Step<T>: Send + Sync {
    /// How many items are a good share for a core. It is 0 if one is more than that.
    fn group(&self) -> usize;

    /// Computes some items. The targets are in the order of [`Work::targets`](crate::planner::task::Work).
    fn run(&self, sources: Sources<T>, targets: List<&mut [u8]>) -> Result<()>;
}
