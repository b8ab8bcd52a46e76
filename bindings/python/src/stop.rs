//! Which runs are long, and how the main thread stops the thread that does one for it.

use ptxfft::program::{Node, NodeId, Op};
use ptxfft::{Device, Program};
use pyo3::prelude::*;
use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// One core transforms so many points in 3 to 100 ms, beside which a thread's start does not count.
pub const LONG_POINTS: usize = 1 << 20;
/// On 16 cores they take 1 ms, and the start a quarter of that. So a long run has as many for each core, up to a
/// number for which one long line of a prime length, which takes one core, still ends within a second.
const MOST_CORES: usize = 6;
/// A direct sum adds about so many terms in the time that a transform takes for a point.
const TERMS_PER_POINT: usize = 16;
/// The simulator takes about so many times as long.
const SIMULATOR_SLOWNESS: usize = 256;

thread_local! {
    static OBEYED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// A flag that ends runs.
#[pyclass(frozen, module = "ptxfft._native")]
pub struct Stop(Arc<AtomicBool>);

#[pymethods]
impl Stop {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    /// Makes it the flag of this thread, for the rest of its life.
    fn obey(&self) {
        OBEYED.with(|flag| _ = flag.set(self.0.clone()));
    }

    fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// About how many points the largest step of an item has, or would have if it were a transform.
pub fn points_of(program: &Program) -> usize {
    let nodes = program.nodes();
    let points = |node: &Node| {
        let is_summed = |_: &&NodeId| matches!(node.op, Op::Convolve(_));
        let terms = node.operands.iter().filter(is_summed).map(|&id| nodes[id].count()).min();
        node.count().saturating_mul(terms.unwrap_or(1).div_ceil(TERMS_PER_POINT))
    };
    nodes.iter().map(points).max().unwrap_or(0)
}

/// The points of a long run.
pub fn long_points(device: &Device) -> usize {
    let is_simulator = device.card().is_none() && device.limits().is_some();
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_CORES));
    if is_simulator { LONG_POINTS / SIMULATOR_SLOWNESS } else { LONG_POINTS * cores }
}

/// This thread's flag, if it has one.
pub fn flag() -> Option<Arc<AtomicBool>> {
    OBEYED.with(|flag| flag.get().cloned())
}
