//! What the CPU makes of a program or a permutation.

use crate::Result;
use crate::backend::run::Run;
use crate::backend::signature::Signature;
use crate::program::Explanation;
use std::sync::Arc;

pub struct Planned {
    pub signature: Signature,
    pub routine: Arc<dyn Routine>,
    pub explanation: Explanation,
    /// About what its tables take.
    pub table_bytes: usize,
}

/// Work that is ready to run.
pub trait Routine: Send + Sync {
    /// An item's result does not depend on the other items, or on how many there are.
    fn run(&self, run: Run) -> Result<()>;
}
