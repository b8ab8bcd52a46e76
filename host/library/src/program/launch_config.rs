//! The grid and the blocks of a kernel of one's own.

use crate::recipe::limits::block_refusal;
use crate::{Error, Result};
use gpu_std::Dim3;

/// What CUDA C writes between `<<<` and `>>>`, but for the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchConfig {
    blocks: [u64; 3],
    threads: [u64; 3],
    shared_bytes: usize,
}

/// A size along x, or an array or a tuple of the sizes along x, y and perhaps z.
pub trait Dimensions {
    /// All three. One that is left out is 1.
    fn sizes(self) -> [u64; 3];
}

macro_rules! dimensions {
    ($($integer:ty),*) => {$(
        dimensions!($integer => x: [x, 1, 1]);
        dimensions!([$integer; 2] => [x, y]: [x, y, 1]);
        dimensions!([$integer; 3] => [x, y, z]: [x, y, z]);
        dimensions!(($integer, $integer) => (x, y): [x, y, 1]);
        dimensions!(($integer, $integer, $integer) => (x, y, z): [x, y, z]);
    )*};
    ($type:ty => $parts:tt: $sizes:expr) => {
        impl Dimensions for $type {
            fn sizes(self) -> [u64; 3] {
                let $parts = self;
                $sizes.map(|size| size.try_into().unwrap_or(u64::MAX))
            }
        }
    };
}
dimensions!(i32, u32, usize);

impl LaunchConfig {
    /// A grid of so many blocks, each of so many threads. A grid of no blocks runs nothing.
    pub fn new(blocks: impl Dimensions, threads: impl Dimensions) -> Self {
        Self { blocks: blocks.sizes(), threads: threads.sizes(), shared_bytes: 0 }
    }

    /// The fewest blocks of so many threads that have a thread for each element. Some threads may be left over.
    pub fn covering(elements: impl Dimensions, threads: impl Dimensions) -> Self {
        let (elements, threads) = (elements.sizes(), threads.sizes());
        let blocks = std::array::from_fn(|axis| elements[axis].div_ceil(threads[axis].max(1)));
        Self { blocks, threads, shared_bytes: 0 }
    }

    /// Gives each block so many bytes of dynamic shared memory.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Refuses what no card would take.
    pub(crate) fn checked(self, kernel: &str) -> Result<Geometry> {
        let Self { blocks, threads, shared_bytes } = self;
        let reason = if let Some(reason) = block_refusal(product(threads), shared_bytes) {
            reason
        } else if threads[2] > 64 {
            "a block has at most 64 threads along z"
        } else if blocks[0] > i32::MAX as u64 || blocks[1].max(blocks[2]) > u16::MAX.into() {
            "a grid has at most 2^31 - 1 blocks along x, and 65,535 along y and z"
        } else {
            let [blocks, threads] = [blocks, threads]
                .map(|sizes| sizes.map(|size| size as u32))
                .map(|[x, y, z]| Dim3 { x, y, z });
            return Ok(Geometry { blocks, threads, shared_bytes: shared_bytes as u32 });
        };
        Err(Error::ImpossibleLaunch { name: kernel.into(), reason })
    }
}

/// A configuration that has been checked.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub blocks: Dim3,
    pub threads: Dim3,
    pub shared_bytes: u32,
}

impl Geometry {
    pub fn block_count(&self) -> u64 {
        product([self.blocks.x, self.blocks.y, self.blocks.z].map(u64::from))
    }
}

fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}
