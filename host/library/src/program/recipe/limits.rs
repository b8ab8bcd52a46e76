//! What the planner knows about a card.

pub(crate) use gpu_kernels::transfer::CACHE_LINE_BYTES;

/// The least that a load fetches from device memory.
pub(crate) const SECTOR_BYTES: u32 = 32;

/// The most threads in a block, on every card that we run on.
pub(crate) const MOST_THREADS: u32 = 1024;
/// The most blocks in a cluster, on a Hopper card. A kernel must ask for more than the portable number.
pub(crate) const MOST_CLUSTER_BLOCKS: u32 = 16;
pub(crate) const PORTABLE_CLUSTER_BLOCKS: u32 = 8;
/// The most shared memory that we give a block: all that a Hopper card has.
pub(crate) const MOST_SHARED_BYTES: u32 = 227 << 10;

pub(crate) const WARP: u32 = gpu_std::warp::WARP_SIZE;
/// The 32-bit registers of a multiprocessor, on every card that we run on.
pub(crate) const REGISTERS: u32 = 1 << 16;

/// Shared memory is given to a block in multiples of at most this.
const SHARED_GRAIN: u32 = 256;

/// Room for two lines of the largest prime radix, and their post-processing, in `f64`.
const LEAST_SHARED_BYTES: u32 = 1 << 10;

/// Shared memory and the L1 cache are one store, and the line between them moves in steps of this.
const CACHE_STEP: u32 = 32 << 10;

/// Why no card would take a block, if none would.
pub(crate) fn block_refusal(threads: u64, shared_bytes: usize) -> Option<&'static str> {
    if !(1..=MOST_THREADS.into()).contains(&threads) {
        Some("a block has from 1 to 1024 threads")
    } else {
        (shared_bytes > MOST_SHARED_BYTES as usize)
            .then_some("a block has at most 227 KiB of shared memory")
    }
}

/// The bytes of a complex value.
pub(crate) const fn element_bytes<T>() -> u32 {
    2 * size_of::<T>() as u32
}

/// The resources of a card that differ from one generation to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most shared memory that one block can ask for, in bytes.
    pub shared_per_block: u32,
    /// The shared memory of a multiprocessor, in bytes.
    pub shared_per_multiprocessor: u32,
    /// The most threads that a multiprocessor holds.
    pub threads_per_multiprocessor: u32,
    /// The most blocks that a multiprocessor holds.
    pub blocks_per_multiprocessor: u32,
    /// The most blocks in a cluster. With 1, no plan uses clusters.
    pub blocks_per_cluster: u32,
    /// The card's multiprocessors.
    pub multiprocessors: u32,
    /// The size of the L2 cache, which bounds that distance and tells which columns are tall.
    pub cache_bytes: u32,
    /// The peak speed of device memory, in GB/s. The slower it is, the more a kernel may do to save a trip.
    pub bandwidth: u32,
    /// The peak clock of the multiprocessors, in MHz.
    pub clock: u32,
    /// The operations in `f32` that a multiprocessor starts in each cycle.
    pub single_lanes: u32,
    /// The same in `f64`.
    pub double_lanes: u32,
    /// Whether a kernel's blocks can take their places while the kernel before it is ending: CUDA's
    /// programmatic dependent launch.
    pub overlaps_launches: bool,
    /// Whether plans have further kernels for batches that would leave much of the card idle.
    pub plans_small_batches: bool,
    /// Whether a large batch may take several passes in one launch, which keeps what lies between them in the cache.
    pub interleaves_passes: bool,
}

impl Limits {
    /// Turing: the T4 and the RTX 20 series.
    pub const SM_75: Self = Self {
        interleaves_passes: false,
        ..Self::new(64, 64, 1024, 16, 40, 4, 320).computing(1590, 64, 2)
    };
    /// Ampere: the A100.
    pub const SM_80: Self = Self::new(163, 164, 2048, 32, 108, 40, 1555).computing(1410, 64, 32);
    /// Ada: the L4, the L40 and the RTX 40 series.
    pub const SM_89: Self = Self::new(99, 100, 1536, 24, 58, 48, 300).computing(2040, 128, 2);
    /// Hopper, with the bandwidth of an H200.
    pub const SM_90: Self = Self {
        blocks_per_cluster: MOST_CLUSTER_BLOCKS,
        overlaps_launches: true,
        ..Self::new(227, 228, 2048, 32, 132, 50, 4800).computing(1980, 128, 64)
    };

    const fn computing(self, clock: u32, single_lanes: u32, double_lanes: u32) -> Self {
        Self { clock, single_lanes, double_lanes, ..self }
    }

    const fn new(
        block_kib: u32,
        multiprocessor_kib: u32,
        threads: u32,
        blocks: u32,
        multiprocessors: u32,
        cache_mib: u32,
        bandwidth: u32,
    ) -> Self {
        Self {
            shared_per_block: block_kib << 10,
            shared_per_multiprocessor: multiprocessor_kib << 10,
            threads_per_multiprocessor: threads,
            blocks_per_multiprocessor: blocks,
            blocks_per_cluster: 1,
            multiprocessors,
            cache_bytes: cache_mib << 20,
            bandwidth,
            clock: 0,
            single_lanes: 0,
            double_lanes: 0,
            overlaps_launches: false,
            plans_small_batches: true,
            interleaves_passes: true,
        }
    }

    /// What two cards both have.
    pub(crate) fn least(self, other: Self) -> Self {
        let least = |amount: fn(Self) -> u32| amount(self).min(amount(other));
        Self {
            shared_per_block: least(|card| card.shared_per_block),
            shared_per_multiprocessor: least(|card| card.shared_per_multiprocessor),
            threads_per_multiprocessor: least(|card| card.threads_per_multiprocessor),
            blocks_per_multiprocessor: least(|card| card.blocks_per_multiprocessor),
            blocks_per_cluster: least(|card| card.blocks_per_cluster),
            multiprocessors: least(|card| card.multiprocessors),
            cache_bytes: least(|card| card.cache_bytes),
            bandwidth: least(|card| card.bandwidth),
            clock: least(|card| card.clock),
            single_lanes: least(|card| card.single_lanes),
            double_lanes: least(|card| card.double_lanes),
            overlaps_launches: self.overlaps_launches && other.overlaps_launches,
            plans_small_batches: self.plans_small_batches && other.plans_small_batches,
            interleaves_passes: self.interleaves_passes && other.interleaves_passes,
        }
    }

    /// Tests may shrink a card, but it must hold one block of any size.
    pub(crate) fn are_possible(&self) -> bool {
        (LEAST_SHARED_BYTES..=self.shared_per_multiprocessor.min(MOST_SHARED_BYTES))
            .contains(&self.shared_per_block)
            && self.threads_per_multiprocessor >= MOST_THREADS
            && self.blocks_per_multiprocessor >= 1
            && (1..=MOST_CLUSTER_BLOCKS).contains(&self.blocks_per_cluster)
    }

    /// The complex values in precision `T` that fit a block: the longest line, or the largest tile.
    pub fn block_capacity<T>(&self) -> usize {
        (self.shared_per_block / element_bytes::<T>()) as usize
    }

    /// How many blocks with this much shared memory a multiprocessor holds.
    pub(crate) fn blocks_fitting(&self, shared_bytes: u32) -> u32 {
        let each = (shared_bytes + self.reserved_shared()).next_multiple_of(SHARED_GRAIN).max(1);
        (self.shared_per_multiprocessor / each).min(self.blocks_per_multiprocessor).max(1)
    }

    /// The most shared memory that each of so many resident blocks can have.
    pub(crate) fn shared_for_each(&self, blocks: u32) -> u32 {
        let each = self.shared_per_multiprocessor / blocks.max(1) / SHARED_GRAIN * SHARED_GRAIN;
        each.saturating_sub(self.reserved_shared()).min(self.shared_per_block)
    }

    /// Whether so many bytes stay in the L2 cache while other data streams through. On an H100, 16 MiB did.
    pub(crate) fn keeps_in_cache(&self, bytes: f64) -> bool {
        const SHARE: f64 = 0.36;
        bytes <= SHARE * f64::from(self.cache_bytes)
    }

    /// Whether so many blocks take the last step of shared memory from the L1 cache.
    pub(crate) fn crowds_cache(&self, blocks: u32, shared_bytes: u32) -> bool {
        blocks * (shared_bytes + self.reserved_shared()) + CACHE_STEP
            > self.shared_per_multiprocessor
    }

    /// The shared memory that the driver keeps for itself in each block.
    fn reserved_shared(&self) -> u32 {
        self.shared_per_multiprocessor.saturating_sub(self.shared_per_block).min(1 << 10)
    }
}
