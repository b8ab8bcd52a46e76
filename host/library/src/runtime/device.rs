//! Where plans run.

use super::buffer::Storage;
use super::cache::Cache;
use super::compiled::{self, Compiled};
use super::depot::Depot;
use crate::backend::cuda::{Allocation, Gpu};
use crate::planner::Limits;
use crate::program::error::MOST_DEVICES;
use crate::recipe::Recipe;
use crate::{Buffer, Card, Error, Format, GpuError, Result, Stream, host_memory};
use bytemuck::Pod;
use std::fmt;
use std::mem::discriminant;
use std::str::FromStr;
use std::sync::Arc;

/// Which device to open. It parses from `auto`, `gpu`, `gpu:N`, `cpu`, `sim` and lists such as `gpu:0,gpu:1`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The first GPU, or the CPU if there is no driver or no card. A GPU that fails is an error.
    ///
    /// Beside a GPU, the CPU takes the runs on slices whose items are not worth the trip to the card.
    #[default]
    Auto,
    /// The card with this number.
    Gpu(u32),
    /// rustfft, on all cores. Only a user's own stages run in the simulator.
    Cpu,
    /// The kernels, run and checked on the CPU as an H100 would plan them. Slow.
    Simulator,
    /// Devices of one kind that share all work on the host's data. Buffers and streams are the first one's.
    Several(Vec<DeviceChoice>),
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
        if text.contains(',') {
            return text.split(',').map(str::parse).collect::<Result<_>>().map(Self::Several);
        }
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
///
/// It has a cache of recent plans. Its clones share that, and so do all devices of one card.
#[derive(Clone, Debug)]
pub struct Device {
    backend: Backend,
    limits: Option<Limits>,
    memory_cap: usize,
    cache: Arc<Cache>,
    /// Whether `auto` chose it.
    is_automatic: bool,
    /// The other devices that share its work.
    partners: Vec<(Backend, Arc<Cache>)>,
}

#[derive(Clone, Debug)]
enum Backend {
    Gpu(Arc<Depot>),
    Simulator,
    /// With the reason that there is no GPU, if `auto` chose it.
    Cpu(Option<GpuError>),
}

impl Device {
    /// Opens a device.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        let is_automatic = choice == DeviceChoice::Auto;
        let backend = match choice {
            DeviceChoice::Auto => match Gpu::open(0) {
                Err(absence) if absence.is_absence() => Backend::Cpu(Some(absence)),
                gpu => Backend::Gpu(Depot::of(gpu?)),
            },
            DeviceChoice::Gpu(index) => Backend::Gpu(Depot::of(Gpu::open(index)?)),
            DeviceChoice::Cpu => Backend::Cpu(None),
            DeviceChoice::Simulator => Backend::Simulator,
            DeviceChoice::Several(choices) => return Self::open_several(choices),
        };
        Ok(Self { is_automatic, ..Self::new(backend) })
    }

    /// All plan for the least of their limits, so that an item's result is the same on each.
    fn open_several(choices: Vec<DeviceChoice>) -> Result<Self> {
        use DeviceChoice::{Cpu, Gpu, Simulator};
        let kind = choices.first().filter(|first| matches!(first, Gpu(_) | Cpu | Simulator));
        let is_alike = |choice| kind.map(discriminant) == Some(discriminant(choice));
        if kind.is_none() || choices.len() > MOST_DEVICES || !choices.iter().all(is_alike) {
            return Err(Error::UnlikeDevices);
        }
        let mut devices = choices.into_iter().map(Self::open).collect::<Result<Vec<_>>>()?;
        let limits = devices.iter().filter_map(Self::limits).reduce(Limits::least);
        let partners = devices.drain(1..).map(|other| (other.backend, other.cache)).collect();
        Ok(Self { limits, partners, ..devices.remove(0) })
    }

    fn new(backend: Backend) -> Self {
        let (limits, cache) = match &backend {
            Backend::Gpu(depot) => {
                let card = &depot.gpu.card;
                (Some(card.limits), Cache::of_card(card.index))
            }
            Backend::Simulator => (Some(Limits::SM_90), Cache::new()),
            Backend::Cpu(_) => (None, Cache::new()),
        };
        Self {
            backend,
            limits,
            memory_cap: usize::MAX,
            cache,
            is_automatic: false,
            partners: Vec::new(),
        }
    }

    /// Opens the device that `PTXFFT_DEVICE` names, or else [`DeviceChoice::Auto`].
    pub fn from_env() -> Result<Self> {
        Self::open(DeviceChoice::from_env()?.unwrap_or_default())
    }

    /// The simulator, planning for a card with these limits.
    pub fn simulator(limits: Limits) -> Self {
        Self { limits: Some(limits), ..Self::new(Backend::Simulator) }
    }

    /// The same device, planning as if a block had at most `bytes` of shared memory. Tests use this to
    /// reach the paths of several launches at small sizes. It means nothing to the CPU.
    pub fn with_shared_cap(&self, bytes: u32) -> Self {
        self.planning_for(|limits| Limits {
            shared_per_block: limits.shared_per_block.min(bytes),
            ..limits
        })
    }

    /// The same device, planning as if it had other limits. It is for the suite.
    #[doc(hidden)]
    pub fn planning_for(&self, change: impl Fn(Limits) -> Limits) -> Self {
        Self { limits: self.limits.map(change), ..self.clone() }
    }

    /// The same device, acting as if at most `bytes` of its memory were free. That bounds each buffer,
    /// the tables of each new plan, and the pieces and slabs in which the host's slices go through it.
    pub fn with_memory_cap(&self, bytes: usize) -> Self {
        Self { memory_cap: bytes, ..self.clone() }
    }

    /// What the tables and code in the plan cache take. The CPU caches only pipelines.
    pub fn cache_bytes(&self) -> usize {
        self.cache.bytes()
    }

    /// Caps the plan cache, which starts with 128 MiB. It evicts what was planned least recently,
    /// and all that is unused when the card is full. Plans and captured graphs keep what they use.
    ///
    /// Up to 32 MiB of the kernels that many lengths share are kept besides, but never more than the cap.
    pub fn set_cache_cap(&self, bytes: usize) {
        self.cache.set_cap(bytes);
        self.partners().for_each(|partner| partner.set_cache_cap(bytes));
    }

    /// Empties the plan cache, and keeps its cap. It also frees the memory that is kept between runs.
    pub fn clear_cache(&self) {
        self.cache.clear();
        self.free_kept_memory();
        self.partners().for_each(|partner| partner.clear_cache());
    }

    /// The card, if this is a GPU.
    pub fn card(&self) -> Option<&Card> {
        self.gpu().map(|gpu| &gpu.card)
    }

    /// The same device, whose plans have only the kernels for a batch that fills the card. They are made
    /// sooner and give the same bits, but a small batch may take twice as long.
    pub fn for_large_batches(&self) -> Self {
        self.planning_for(|limits| Limits { plans_small_batches: false, ..limits })
    }

    /// The limits that plans must fit. The CPU has none.
    pub fn limits(&self) -> Option<Limits> {
        self.limits
    }

    /// The bytes of the card's memory that are free, if this is a GPU. That includes the memory that is
    /// kept between runs, which gives way to this library's allocations.
    pub fn free_memory(&self) -> Result<Option<usize>> {
        self.depot().map(Depot::free_memory).transpose()
    }

    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self.gpu())
    }

    /// A buffer of `len` zeros.
    pub fn zeros<E: Pod>(&self, len: usize) -> Result<Buffer<E>> {
        const WHAT: &str = "a buffer";
        const { assert!(size_of::<E>() > 0, "the elements of a buffer must have a size") };
        let bytes = len.saturating_mul(size_of::<E>());
        self.check_room(WHAT, bytes)?;
        Ok(Buffer(match self.gpu() {
            Some(gpu) => Storage::Gpu(self.making_room(|| Allocation::zeroed(gpu, WHAT, bytes))?),
            None => Storage::Host(host_memory::zeros(len)?),
        }))
    }

    /// A buffer with a copy of `data`.
    pub fn upload<E: Pod>(&self, data: &[E]) -> Result<Buffer<E>> {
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

    /// A recipe for the card if this is a GPU, and otherwise for the simulator.
    ///
    /// # Safety
    /// For every batch, the recipe must run in the simulator without a fault.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn compile(&self, recipe: Recipe, precision: Format) -> Result<Compiled> {
        recipe.check()?;
        self.check_room("the plan's tables", compiled::table_bytes(&recipe))?;
        match self.gpu() {
            Some(gpu) => self.making_room(|| {
                // SAFETY: the caller's promise is the same.
                self.cache.with_functions(|functions| unsafe {
                    Compiled::for_gpu(gpu, functions, &recipe, precision)
                })
            }),
            None => Compiled::for_simulator(recipe, precision),
        }
    }

    /// The bytes that are free, if they are enough for `what`.
    pub(crate) fn check_room(&self, what: &'static str, needed: usize) -> Result<usize> {
        self.making_room(|| {
            let free = self.free_memory()?.unwrap_or(usize::MAX).min(self.memory_cap);
            if needed <= free {
                Ok(free)
            } else {
                Err(Error::OutOfDeviceMemory { what, needed, free })
            }
        })
    }

    /// If `allocate` finds the card full, frees the kept memory and tries again, and then does the same with the
    /// cached plans that nothing uses. An attempt that lacks memory must leave nothing behind.
    pub(crate) fn making_room<R>(&self, mut allocate: impl FnMut() -> Result<R>) -> Result<R> {
        let remedies: [fn(&Self); 2] = [Self::free_kept_memory, |it| it.cache.evict_unused()];
        for remedy in remedies {
            match allocate() {
                Err(error) if self.eviction_may_cure(&error) => remedy(self),
                outcome => return outcome,
            }
        }
        allocate()
    }

    fn free_kept_memory(&self) {
        if let Some(depot) = self.depot() {
            depot.empty();
            depot.gpu.free_scratch();
        }
    }

    fn eviction_may_cure(&self, error: &Error) -> bool {
        match error {
            Error::OutOfDeviceMemory { needed, .. } => {
                self.card().is_some_and(|card| *needed <= card.memory.min(self.memory_cap))
            }
            Error::Gpu(error) => error.is_no_room_for_code(),
            _ => false,
        }
    }

    /// The other devices that share its work, each alone and with this one's limits.
    pub(crate) fn partners(&self) -> impl Iterator<Item = Self> {
        let Self { limits, memory_cap, .. } = *self;
        let partners = self.partners.iter().cloned();
        partners.map(move |(backend, cache)| Self {
            backend,
            limits,
            memory_cap,
            cache,
            is_automatic: false,
            partners: Vec::new(),
        })
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.cache
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<Gpu>> {
        self.depot().map(|depot| &depot.gpu)
    }

    pub(crate) fn depot(&self) -> Option<&Depot> {
        if let Backend::Gpu(depot) = &self.backend { Some(depot) } else { None }
    }

    /// The most of its memory that counts as free.
    pub(crate) fn memory_cap(&self) -> usize {
        self.memory_cap
    }

    /// The most memory that could be free on each of the devices that share its work.
    pub(crate) fn capacity(&self) -> usize {
        let own = self.card().map_or(usize::MAX, |card| card.memory).min(self.memory_cap);
        self.partners().map(|partner| partner.capacity()).fold(own, usize::min)
    }

    pub(crate) fn is_automatic(&self) -> bool {
        self.is_automatic
    }

    /// Whether it is a card that leaves some runs to the CPU.
    pub(crate) fn routes(&self) -> bool {
        self.is_automatic && self.gpu().is_some()
    }

    /// The CPU that takes those runs.
    pub(crate) fn automatic_cpu() -> Self {
        Self { is_automatic: true, ..Self::new(Backend::Cpu(None)) }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.backend {
            Backend::Gpu(depot) => {
                write!(f, "gpu:{} ({})", depot.gpu.card.index, depot.gpu.card.name)
            }
            Backend::Simulator => f.write_str("sim (the GPU kernels, simulated on the CPU)"),
            Backend::Cpu(None) => f.write_str("cpu (rustfft)"),
            Backend::Cpu(Some(GpuError::NoCard)) => {
                f.write_str("cpu (rustfft; the NVIDIA driver sees no card)")
            }
            Backend::Cpu(Some(_)) => f.write_str("cpu (rustfft; no NVIDIA driver was found)"),
        }?;
        self.partners().try_for_each(|partner| write!(f, " and {partner}"))
    }
}
