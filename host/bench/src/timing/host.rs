//! Times what starts and ends on the host: rustfft, and our kernels with their transfers.

use super::median::median_ms;
use crate::cases::{Case, Operation};
use crate::data::noise::Noise;
use crate::data::numbers::{self, per_item, zeros};
use anyhow::Result;
use ptxfft::{Algorithm, Plan, Real};
use rustfft_nd::{FftDirection, Job, Kind, Stop};
use std::time::{Duration, Instant};

const MOST_RUNS: usize = 3;
/// No further run starts once this much time has gone.
const PATIENCE: Duration = Duration::from_millis(100);
/// One core is timed on about this much of the batch, and its time is scaled up.
const ONE_CORE_BYTES: usize = 32 << 20;

/// Its memory is kept from one case to the next, so that no timing includes fresh pages.
pub struct Host<T> {
    output: Vec<T>,
}

impl<T> Default for Host<T> {
    fn default() -> Self {
        Self { output: Vec::new() }
    }
}

impl<T: Real> Host<T> {
    /// The milliseconds for a batch of Fourier transforms on one core and on all, as the CPU back
    /// end takes them through rustfft.
    pub fn time_rustfft(
        &mut self,
        case: &Case,
        batch: usize,
        noise: &mut Noise<T>,
    ) -> Result<Option<(f64, f64)>> {
        let kind = match case.operation {
            Operation::C2c => Kind::Complex(FftDirection::Forward),
            Operation::R2c => Kind::Real(FftDirection::Forward),
            Operation::C2r => Kind::Real(FftDirection::Inverse),
            _ => return Ok(None),
        };
        let axes: Vec<usize> = (0..case.shape.len()).collect();
        let plan = T::plan(&Job { kind, shape: &case.shape, axes: &axes, scale: 1.0 })?;
        let run = |input: &[T], output: &mut [T]| Ok(plan.run(Some(input), output, Stop::NEVER)?);
        let item_lens = case.problem(Algorithm::Fused).layouts()?.map(|side| per_item(side.extent));
        let all_cores = self.time(item_lens.map(|len| batch * len), noise, run)?;

        let part = case.batch_in(ONE_CORE_BYTES).min(batch);
        let [input_len, output_len] = item_lens.map(|len| part * len);
        let (input, output) = (noise.numbers(input_len)?, &mut self.output[..output_len]);
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let alone = one_core.install(|| time(|| run(input, output)))?;
        Ok(Some((alone * batch as f64 / part as f64, all_cores)))
    }

    /// The milliseconds that a plan takes from one slice of the host to another.
    pub fn time_with_transfers(
        &mut self,
        plan: &Plan<T>,
        batch: usize,
        noise: &mut Noise<T>,
    ) -> Result<f64> {
        let lens = [plan.input(), plan.output()].map(|extent| batch * per_item(extent));
        self.time(lens, noise, |input, output| numbers::run(plan, input, output))
    }

    fn time(
        &mut self,
        [input_len, output_len]: [usize; 2],
        noise: &mut Noise<T>,
        run: impl Fn(&[T], &mut [T]) -> ptxfft::Result<()>,
    ) -> Result<f64> {
        if self.output.len() < output_len {
            self.output = zeros(output_len)?;
        }
        let input = noise.numbers(input_len)?;
        time(|| run(input, &mut self.output[..output_len]))
    }
}

fn time(mut run: impl FnMut() -> ptxfft::Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    while times.len() < MOST_RUNS && times.iter().sum::<Duration>() < PATIENCE {
        let start = Instant::now();
        run()?;
        times.push(start.elapsed());
    }
    Ok(median_ms(times))
}
