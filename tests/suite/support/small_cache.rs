//! Cards whose cache is so small that a few small items are interleaved.

use super::{DEVICE, Precision};
use ptxfft::planner::{Limits, plan};
use ptxfft::recipe::{Interleaving, Launch, Recipe};
use ptxfft::{Device, Problem};

pub fn interleavings(recipe: &Recipe) -> impl Iterator<Item = &Interleaving<[Launch; 2]>> {
    recipe.launches.iter().filter_map(|launch| launch.interleaving.as_deref())
}

/// The device under test with blocks of so many KiB and the least cache for which a problem is interleaved, and a
/// batch that all its interleavings take.
pub fn interleaving_device(
    problem: &Problem,
    precision: Precision,
    kib: u32,
) -> Option<(Device, usize)> {
    let with_cache = |bits: u32| {
        let device = DEVICE.with_shared_cap(kib << 10).planning_for(|limits| Limits {
            cache_bytes: 1 << bits,
            multiprocessors: 1,
            // So that only memory holds a pass back.
            bandwidth: 1,
            blocks_per_multiprocessor: 4,
            blocks_per_cluster: 1,
            ..limits
        });
        let plan = if precision == Precision::F32 { plan::<f32> } else { plan::<f64> };
        let recipe = plan(problem, &device.limits()?).unwrap();
        let batch = interleavings(&recipe).map(|it| it.least_items as usize).max()?;
        Some((device, batch))
    };
    (13..=20).find_map(with_cache)
}

/// The same device, whose passes are separate launches.
pub fn apart(device: &Device) -> Device {
    device.planning_for(|limits| Limits { interleaves_passes: false, ..limits })
}
