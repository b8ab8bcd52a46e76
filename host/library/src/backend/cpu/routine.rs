//! What the CPU makes of a problem.

use crate::Result;
use crate::backend::run::Run;

/// A problem, ready to run.
pub trait Routine: Send + Sync {
    /// An item's result does not depend on the other items, or on how many there are.
    fn run(&self, run: Run) -> Result<()>;
}
