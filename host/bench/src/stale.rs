//! Keeps old PTX from passing for that of an edited kernel.

use anyhow::{Result, anyhow};

/// Fails if the kernels' sources had changed since their PTX was built, when this program was.
/// `build.rs` compares them.
pub fn ensure_current_ptx() -> Result<()> {
    option_env!("PTXFFT_STALE_PTX").map_or(Ok(()), |advice| Err(anyhow!(advice)))
}
