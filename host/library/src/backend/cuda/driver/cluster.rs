//! Asks the driver how many blocks a cluster may have. A small card or MIG slice allows fewer than 16.

use super::error::Attempt;
use super::launch::LaunchConfig;
use super::loader;
use super::module::Module;
use crate::recipe::limits::{Limits, MOST_THREADS, PORTABLE_CLUSTER_BLOCKS};
use crate::{Driver, GpuError};
use cust::sys::{CUfunction, CUresult};
use std::ptr::{null, null_mut};

/// The driver answers only for a kernel.
const PROBE: &str =
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry probe() { ret; }";

type Query = unsafe extern "C" fn(*mut i32, CUfunction, *const LaunchConfig) -> u32;

type SetAttribute = unsafe extern "C" fn(CUfunction, u32, i32) -> u32;

/// `CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED`, which `cust` lacks.
const NON_PORTABLE_SIZE_ALLOWED: u32 = 14;

/// Lets a kernel of a loaded module have clusters of so many blocks. Its context must be current.
pub fn allow(function: CUfunction, blocks: u32) -> Result<(), GpuError> {
    if blocks <= PORTABLE_CLUSTER_BLOCKS {
        return Ok(());
    }
    // SAFETY: this is the function's signature, and the driver checks the handle.
    let code = unsafe {
        let set = loader::find::<SetAttribute>("cuFuncSetAttribute");
        set.map(|set| set(function, NON_PORTABLE_SIZE_ALLOWED, 1))
    };
    loader::outcome(code).attempting("allow a kernel its large clusters")
}

/// At most what `limits` has. Each block of the probe takes a whole multiprocessor, so the answer holds
/// for any kernel. The card's context must be current.
pub fn most_blocks(driver: &Driver, limits: &Limits) -> Result<u32, GpuError> {
    if limits.blocks_per_cluster == 1 {
        return Ok(1);
    }
    let module = Module::compile(driver, PROBE, 1)?;
    let function = module.function("probe", limits.shared_per_block)?;
    let most = allow(function, limits.blocks_per_cluster)
        .map_or(PORTABLE_CLUSTER_BLOCKS, |()| limits.blocks_per_cluster);
    let config = LaunchConfig {
        grid: [most, 1, 1],
        block: [MOST_THREADS, 1, 1],
        shared_bytes: limits.shared_per_block,
        stream: null_mut(),
        attributes: null(),
        attribute_count: 0,
    };
    let mut blocks = 0;
    // SAFETY: this is the function's signature. The kernel is loaded, and the call writes one integer.
    let code = unsafe {
        let query = loader::find::<Query>("cuOccupancyMaxPotentialClusterSize");
        query.map(|query| query(&mut blocks, function, &config))
    };
    match loader::outcome(code) {
        CUresult::CUDA_ERROR_NOT_SUPPORTED => return Ok(1),
        outcome => outcome.attempting("say how large a cluster may be")?,
    }
    Ok((blocks as u32).clamp(1, most))
}
