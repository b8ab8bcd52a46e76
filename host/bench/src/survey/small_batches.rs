//! Times the launches that might run for a small batch, which the model of latency is fitted to.

use super::stopwatch::{Stopwatch, item_bytes};
use super::timings::schedule_text;
use crate::timing::graph;
use anyhow::{Context, Result};
use ptxfft::planner::{self, Limits, Trial, ranked};
use ptxfft::{Device, Plan, Problem, Real};

pub const COLUMNS: &str = "case,launch,form,part,name,schedule,batch,predicted,microseconds";

/// A line of CSV for each launch that might run for a small batch, and each batch that is small for it.
pub fn survey<T: Real>(
    device: &Device,
    limits: &Limits,
    bench: Option<&Stopwatch<T>>,
    problem: &Problem,
    batches: &[usize],
) -> Result<Vec<String>> {
    let candidate = planner::candidate::<T>(problem, limits, 0)?.context("it has no candidate")?;
    let mut lines = Vec::new();
    for (launch, kernel) in candidate.kernels().iter().enumerate() {
        let (_, schedule) = &ranked::<T>(kernel, limits, 24)[0];
        for Trial { form, part, schedule: own, latency, recipe } in
            candidate.small_batch_trials(T::FORMAT, kernel, schedule, limits)
        {
            let name = recipe.launches[0].name.clone();
            // SAFETY: the launch is the planner's. Alone, it only computes from other numbers.
            let plan = unsafe { Plan::<T>::from_recipe(device, recipe) }?;
            let Some(bench) = bench else { continue };
            let plan = bench.with_operand(plan)?;
            let most = bench.bytes.min(limits.cache_bytes as usize)
                / 2
                / item_bytes::<T>([plan.input(), plan.output()])[0];
            for &batch in batches.iter().filter(|&&batch| batch <= most) {
                let time =
                    graph::microseconds(device, &bench.stream, || bench.enqueue(&plan, batch))?;
                let (schedule, predicted) =
                    (schedule_text(&own), latency.microseconds(batch as u64));
                lines.push(format!(
                    "{launch},{form},{part},{name},{schedule},{batch},{predicted:.2},{time:.2}"
                ));
            }
        }
    }
    Ok(lines)
}
