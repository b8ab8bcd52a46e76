//! Cards whose cache is so small that a few small items are interleaved.

use super::{DEVICE, Precision};
use ptxfft::planner::{Limits, plan};
use ptxfft::recipe::{Interleaving, Launch, Recipe};
use ptxfft::{Device, Plan, Problem, Real};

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

/// The device's plan of a problem, and the same with separate launches in any batch.
pub fn interleaved_and_apart<T: Real>(
    device: &Device,
    problem: impl Into<Problem>,
) -> [Plan<T>; 2] {
    let problem = problem.into();
    let mut recipe = plan::<T>(&problem, &device.limits().unwrap()).unwrap();
    recipe.launches.iter_mut().for_each(|launch| launch.interleaving = None);
    // SAFETY: they are the launches that the planner gives a smaller batch.
    [Plan::new(device, problem).unwrap(), unsafe { Plan::from_recipe(device, recipe) }.unwrap()]
}
