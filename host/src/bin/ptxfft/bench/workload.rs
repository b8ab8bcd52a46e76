//! A batch of white noise on the host, its right answer, and rustfft's time for it.

use crate::case::Case;
use anyhow::{Context, Result};
use ptxfft::{Algorithm, Complex, Device, DeviceChoice, Plan, Real, cast};
use rayon::prelude::*;
use std::time::{Duration, Instant};

const CPU_RUNS: usize = 3;
/// One core is timed on about this much of the batch, and its time is scaled up.
const ONE_CORE_BYTES: usize = 32 << 20;
/// Sums are taken over chunks of this many values, so that they do not depend on the cores.
const CHUNK: usize = 1 << 16;

/// Its memory is kept from one case to the next, so that no timing includes fresh pages.
pub struct Workload<T> {
    input: Vec<Complex<T>>,
    output: Vec<Complex<T>>,
    reference: Vec<Complex<f64>>,
    len: usize,
}

impl<T> Default for Workload<T> {
    fn default() -> Self {
        Self { input: Vec::new(), output: Vec::new(), reference: Vec::new(), len: 0 }
    }
}

impl<T: Real> Workload<T> {
    /// Makes a batch of as many items as fit `points`, and at least one. Returns their number.
    pub fn prepare(&mut self, case: &Case, points: usize) -> Result<usize> {
        let batch = (points / case.points()).max(1);
        self.len = batch * case.points();
        if self.input.len() < self.len {
            let len = self.len.max(points);
            grow(&mut self.input, len)?;
            grow(&mut self.output, len)?;
            self.input.par_chunks_mut(CHUNK).enumerate().for_each(|(seed, chunk)| {
                let mut random = fastrand::Rng::with_seed(seed as u64);
                chunk.fill_with(|| cast(Complex::new(random.f64() - 0.5, random.f64() - 0.5)));
            });
        }
        Ok(batch)
    }

    pub fn input(&self) -> &[Complex<T>] {
        &self.input[..self.len]
    }

    /// Works out the right answer for the whole batch, with rustfft in f64.
    pub fn compute_reference(&mut self, case: &Case) -> Result<()> {
        grow(&mut self.reference, self.input.len())?;
        let reference = &mut self.reference[..self.len];
        reference.par_iter_mut().zip(&self.input).for_each(|(wide, &value)| *wide = cast(value));
        match cpu_plan::<f64>(case)? {
            plan if case.problem(Algorithm::Fused).runs_in_place() => {
                plan.run_in_place(reference)?
            }
            plan => plan.run(&Vec::from(&*reference), reference)?,
        }
        Ok(())
    }

    /// `‖result − reference‖₂ / ‖reference‖₂`, for the result that `produce` writes over NaN.
    pub fn error(
        &mut self,
        produce: impl FnOnce(&[Complex<T>], &mut [Complex<T>]) -> ptxfft::Result<()>,
    ) -> Result<f64> {
        let output = &mut self.output[..self.len];
        output.par_iter_mut().for_each(|value| *value = cast(Complex::new(f64::NAN, f64::NAN)));
        produce(&self.input[..self.len], output)?;
        let squares = |(result, reference): (&[Complex<T>], &[Complex<f64>])| {
            result.iter().zip(reference).fold((0.0, 0.0), |(off, whole), (&result, reference)| {
                (
                    off + (cast::<T, f64>(result) - reference).norm_sqr(),
                    whole + reference.norm_sqr(),
                )
            })
        };
        let (off, whole): (Vec<f64>, Vec<f64>) =
            output.par_chunks(CHUNK).zip(self.reference.par_chunks(CHUNK)).map(squares).unzip();
        Ok((off.iter().sum::<f64>() / whole.iter().sum::<f64>()).sqrt())
    }

    /// rustfft's milliseconds for the batch, on one core and on all.
    pub fn time_cpu(&mut self, case: &Case) -> Result<(f64, f64)> {
        let plan = cpu_plan::<T>(case)?;
        let part = (ONE_CORE_BYTES / size_of::<Complex<T>>())
            .next_multiple_of(case.points())
            .min(self.len);
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let alone = one_core.install(|| self.time_slices(&plan, part))?;
        Ok((alone * self.len as f64 / part as f64, self.time_batch(&plan)?))
    }

    /// The milliseconds that a plan takes from one slice of the host to another.
    pub fn time_batch(&mut self, plan: &Plan<T>) -> Result<f64> {
        self.time_slices(plan, self.len)
    }

    fn time_slices(&mut self, plan: &Plan<T>, len: usize) -> Result<f64> {
        let run = |_| {
            let start = Instant::now();
            plan.run(&self.input[..len], &mut self.output[..len]).map(|()| start.elapsed())
        };
        Ok(median_ms((0..CPU_RUNS).map(run).collect::<Result<_, _>>()?))
    }
}

pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn cpu_plan<T: Real>(case: &Case) -> ptxfft::Result<Plan<T>> {
    Plan::new(&Device::open(DeviceChoice::Cpu)?, case.problem(Algorithm::Fused))
}

fn grow<T: Real>(values: &mut Vec<Complex<T>>, len: usize) -> Result<()> {
    let more = len.saturating_sub(values.len());
    values.try_reserve_exact(more).context("the batch does not fit the host's memory")?;
    values.par_extend(rayon::iter::repeat_n(Complex::new(T::zero(), T::zero()), more));
    Ok(())
}
