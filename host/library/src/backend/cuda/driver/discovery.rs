//! Finds the driver and its cards, and says whether they will do.

use super::error::{Attempt, last_failure};
use super::loader;
use crate::GpuError;
use crate::fuser::OLDEST_TARGET;
use crate::recipe::limits::{Limits, MOST_CLUSTER_BLOCKS, MOST_SHARED_BYTES};
use cust::sys::{self, CUdevice_attribute::*, CUresult};
use cust::{CudaApiVersion, CudaFlags};

/// The first CUDA version that accepts the PTX that the fuser declares.
const OLDEST_CUDA: (i32, i32) = (11, 8);
/// The first whose PTX has all that our clusters use.
const CUDA_WITH_CLUSTERS: (i32, i32) = (12, 0);
/// The first whose graphs can capture a launch that starts early.
const CUDA_WITH_EARLY_STARTS: (i32, i32) = (12, 3);

/// An NVIDIA driver that has started, and is new enough.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Driver {
    /// The newest version of CUDA that it supports, as major and minor.
    pub cuda_version: (i32, i32),
    /// The cards that it sees: at least one.
    pub cards: u32,
}

/// One GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Card {
    /// The N of `gpu:N`.
    pub index: u32,
    /// Such as "NVIDIA H200".
    pub name: String,
    /// The compute capability, as major and minor.
    pub capability: (u32, u32),
    /// All of its memory, in bytes.
    pub memory: usize,
    /// What the planner needs to know.
    pub limits: Limits,
    pub(crate) has_pools: bool,
}

impl Driver {
    /// Loads and starts the driver.
    pub fn start() -> Result<Self, GpuError> {
        loader::LIBRARY.as_ref().map_err(GpuError::clone)?;
        loader::check_not_inherited()?;
        if cust::init(CudaFlags::empty()).is_err() {
            return Err(match last_failure() {
                (code, message) if code == CUresult::CUDA_ERROR_NOT_INITIALIZED as u32 => {
                    match loader::may_be_inherited() {
                        true => GpuError::Forked,
                        false => GpuError::NotInitialized { message },
                    }
                }
                (code, _) if code == CUresult::CUDA_ERROR_NO_DEVICE as u32 => GpuError::NoCard,
                (code, reason) if code == CUresult::CUDA_ERROR_STUB_LIBRARY as u32 => {
                    GpuError::NoDriver { reason }
                }
                (code, message) => {
                    GpuError::DriverBroken { reason: format!("{message} (CUDA error {code})") }
                }
            });
        }
        loader::note_start();
        let cards = cust::device::Device::num_devices().attempting("be counted")?;
        let version = CudaApiVersion::get().attempting("give its driver's version")?;
        match (version.major(), version.minor()) {
            _ if cards == 0 => Err(GpuError::NoCard),
            (major, minor) if (major, minor) < OLDEST_CUDA => {
                Err(GpuError::DriverTooOld { major, minor })
            }
            cuda_version => Ok(Self { cuda_version, cards }),
        }
    }

    /// Describes a card, without starting to use it. Only a card in use tells how large its clusters may
    /// be, so [`Device::card`](crate::Device::card) may have a lower limit for those.
    pub fn card(&self, index: u32) -> Result<Card, GpuError> {
        const ACTION: &str = "describe itself";
        if index >= self.cards {
            return Err(GpuError::NoSuchCard { index, count: self.cards });
        }
        let device = cust::device::Device::get_device(index).attempting(ACTION)?;
        let get = |attribute| {
            let mut value = 0;
            // SAFETY: writes one integer. cust's own list of attributes lacks the newer ones.
            let outcome =
                unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device.as_raw()) };
            outcome.attempting(ACTION).map(|()| value as u32)
        };
        let major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let capability = (major, get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?);
        // The driver does not tell. NVIDIA's CUDA samples count the same cores for each capability.
        let single_lanes = if capability < (8, 6) { 64 } else { 128 };
        Ok(Card {
            index,
            name: device.name().attempting(ACTION)?,
            capability,
            memory: device.total_memory().attempting(ACTION)?,
            has_pools: get(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0,
            limits: Limits {
                shared_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                    .min(MOST_SHARED_BYTES),
                shared_per_multiprocessor: get(
                    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
                )?,
                threads_per_multiprocessor: get(
                    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                )?,
                blocks_per_multiprocessor: get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
                multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                cache_bytes: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
                // Memory moves data on both edges of its clock, which is in kHz.
                bandwidth: get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)? / 1000
                    * (get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 4)
                    / 1000,
                clock: get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000,
                single_lanes,
                double_lanes: single_lanes
                    / get(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?.max(1),
                // Later generations have clusters and early starts too, but we have not timed them.
                blocks_per_cluster: if major == 9 && self.cuda_version >= CUDA_WITH_CLUSTERS {
                    MOST_CLUSTER_BLOCKS
                } else {
                    1
                },
                overlaps_launches: major == 9 && self.cuda_version >= CUDA_WITH_EARLY_STARTS,
                plans_small_batches: true,
                interleaves_passes: major >= 8,
            },
        })
    }
}

impl Card {
    pub(crate) fn check_age(&self) -> Result<(), GpuError> {
        let (major, minor) = self.capability;
        match 10 * major + minor < OLDEST_TARGET {
            true => Err(GpuError::CardTooOld { name: self.name.clone(), major, minor }),
            false => Ok(()),
        }
    }
}
