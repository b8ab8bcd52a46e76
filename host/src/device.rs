//! Where plans run.

use crate::backend::cuda::Gpu;
use crate::planner::Limits;
use crate::{Buffer, Card, Complex, Error, GpuError, Real, Result, Stream};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// Which device to open. It parses from `auto`, `gpu`, `gpu:N`, `cpu` and `sim`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The first GPU, or the CPU if there is no driver or no card. A GPU that fails is an error.
    #[default]
    Auto,
    /// The card with this number.
    Gpu(u32),
    /// rustfft, on all cores.
    Cpu,
    /// The kernels, run and checked on the CPU as an H100 would plan them. Slow.
    Simulator,
}

impl DeviceChoice {
    /// The environment variable that [`Device::from_env`] reads.
    pub const VARIABLE: &str = "PTXFFT_DEVICE";

    /// The choice in `PTXFFT_DEVICE`, unless that is unset or empty.
    pub fn from_env() -> Result<Option<Self>> {
        let text = std::env::var_os(Self::VARIABLE).filter(|text| !text.is_empty());
        text.map(|text| text.to_string_lossy().parse()).transpose()
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu(0)),
            "cpu" => Ok(Self::Cpu),
            "sim" => Ok(Self::Simulator),
            other => {
                (other.strip_prefix("gpu:").and_then(|index| index.parse().ok()).map(Self::Gpu))
                    .ok_or_else(|| Error::UnknownDevice(text.to_owned()))
            }
        }
    }
}

/// A GPU, the simulator or the CPU. It is cheap to clone, and displays as what it is.
#[derive(Clone, Debug)]
pub struct Device(pub(crate) Backend);

#[derive(Clone, Debug)]
pub(crate) enum Backend {
    Gpu(Arc<Gpu>),
    Simulator(Limits),
    /// With the reason that there is no GPU, if `auto` chose it.
    Cpu(Option<GpuError>),
}

impl Device {
    /// Opens a device.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        Ok(match choice {
            DeviceChoice::Auto => match Gpu::open(0) {
                Err(absence) if absence.is_absence() => Self(Backend::Cpu(Some(absence))),
                gpu => Self(Backend::Gpu(gpu?)),
            },
            DeviceChoice::Gpu(index) => Self(Backend::Gpu(Gpu::open(index)?)),
            DeviceChoice::Cpu => Self(Backend::Cpu(None)),
            DeviceChoice::Simulator => Self::simulator(Limits::SM_90),
        })
    }

    /// Opens the device that `PTXFFT_DEVICE` names, or else [`DeviceChoice::Auto`].
    pub fn from_env() -> Result<Self> {
        Self::open(DeviceChoice::from_env()?.unwrap_or_default())
    }

    /// The simulator, planning for a card with these limits.
    pub fn simulator(limits: Limits) -> Self {
        Self(Backend::Simulator(limits))
    }

    /// The card, if this is a GPU.
    pub fn card(&self) -> Option<&Card> {
        self.gpu().map(|gpu| &gpu.card)
    }

    /// The limits that plans must fit. The CPU has none.
    pub fn limits(&self) -> Option<Limits> {
        match &self.0 {
            Backend::Gpu(gpu) => Some(gpu.card.limits),
            Backend::Simulator(limits) => Some(*limits),
            Backend::Cpu(_) => None,
        }
    }

    /// The bytes of the card's memory that are free, if this is a GPU.
    pub fn free_memory(&self) -> Result<Option<usize>> {
        Ok(self.gpu().map(|gpu| gpu.free_memory()).transpose()?)
    }

    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self)
    }

    /// A buffer of `len` zeros.
    pub fn zeros<T: Real>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeros(self, len)
    }

    /// A buffer with a copy of `data`.
    pub fn upload<T: Real>(&self, data: &[Complex<T>]) -> Result<Buffer<T>> {
        let mut buffer = self.zeros(data.len())?;
        buffer.upload(data)?;
        Ok(buffer)
    }

    /// Runs `calls` with the card's CUDA context current, as another CUDA library needs it to be.
    pub fn with_context<R>(&self, calls: impl FnOnce() -> R) -> Result<R> {
        match self.gpu() {
            Some(gpu) => gpu.enter(|| Ok(calls())),
            None => Ok(calls()),
        }
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<Gpu>> {
        if let Backend::Gpu(gpu) = &self.0 { Some(gpu) } else { None }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Backend::Gpu(gpu) => write!(f, "gpu:{} ({})", gpu.card.index, gpu.card.name),
            Backend::Simulator(_) => f.write_str("sim (the GPU kernels, simulated on the CPU)"),
            Backend::Cpu(None) => f.write_str("cpu (rustfft)"),
            Backend::Cpu(Some(GpuError::NoCard)) => {
                f.write_str("cpu (rustfft; the NVIDIA driver sees no card)")
            }
            Backend::Cpu(Some(_)) => f.write_str("cpu (rustfft; no NVIDIA driver was found)"),
        }
    }
}
