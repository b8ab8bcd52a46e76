//! A batch of white noise on the host, its right answer, and rustfft's time for it.

use super::direct;
use crate::case::{Case, Operation};
use anyhow::{Context, Result};
use ptxfft::{Algorithm, Complex, Device, DeviceChoice, Plan, Real, cast};
use rayon::prelude::*;
use rustfft_nd::{Aim, FftDirection, Job, Kind};
use std::time::{Duration, Instant};

const CPU_RUNS: usize = 3;
/// One core is timed on about this much of the batch, and its time is scaled up.
const ONE_CORE_BYTES: usize = 32 << 20;
/// An error that is over its limit and under this may be the reference's own, so direct sums decide.
const IN_DOUBT: f64 = 2e-15;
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
        let problem = case.problem(Algorithm::Fused);
        let plan = Plan::new(&Device::open(DeviceChoice::Cpu)?, problem.clone())?;
        match problem.runs_in_place() {
            true => plan.run_in_place(reference)?,
            false => plan.run(&Vec::from(&*reference), reference)?,
        }
        Ok(())
    }

    /// `‖result − reference‖₂ / ‖reference‖₂`, for the result that `produce` writes over NaN.
    pub fn error(
        &mut self,
        case: &Case,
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
        let error = (off.iter().sum::<f64>() / whole.iter().sum::<f64>()).sqrt();
        if case.error_limit() < error && error < IN_DOUBT && case.operation == Operation::C2c {
            return Ok(direct::error(
                &case.shape,
                &self.input[..case.points()],
                &output[..case.points()],
            ));
        }
        Ok(error)
    }

    /// rustfft's milliseconds for the batch, on one core and on all, with its own choice of algorithm.
    pub fn time_rustfft(&mut self, shape: &[usize]) -> Result<(f64, f64)> {
        let axes: Vec<usize> = (0..shape.len()).collect();
        let kind = Kind::Complex(FftDirection::Forward);
        let plan = T::plan(&Job { kind, shape, axes: &axes, scale: 1.0, aim: Aim::Speed });
        let run = |input: &[Complex<T>], output: &mut [Complex<T>]| {
            plan.run(Some(bytemuck::cast_slice(input)), bytemuck::cast_slice_mut(output));
            Ok(())
        };
        let part = (ONE_CORE_BYTES / size_of::<Complex<T>>())
            .next_multiple_of(shape.iter().product())
            .min(self.len);
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let alone = one_core.install(|| self.time(part, run))?;
        Ok((alone * self.len as f64 / part as f64, self.time(self.len, run)?))
    }

    /// The milliseconds that a plan takes from one slice of the host to another.
    pub fn time_with_transfers(&mut self, plan: &Plan<T>) -> Result<f64> {
        self.time(self.len, |input, output| plan.run(input, output))
    }

    fn time(
        &mut self,
        len: usize,
        run: impl Fn(&[Complex<T>], &mut [Complex<T>]) -> ptxfft::Result<()>,
    ) -> Result<f64> {
        let timed = |_| {
            let start = Instant::now();
            run(&self.input[..len], &mut self.output[..len]).map(|()| start.elapsed())
        };
        Ok(median_ms((0..CPU_RUNS).map(timed).collect::<Result<_, _>>()?))
    }
}

pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]).as_secs_f64() * 1e3 / 2.0
}

fn grow<T: Real>(values: &mut Vec<Complex<T>>, len: usize) -> Result<()> {
    let more = len.saturating_sub(values.len());
    values.try_reserve_exact(more).context("the batch does not fit the host's memory")?;
    values.par_extend(rayon::iter::repeat_n(Complex::new(T::zero(), T::zero()), more));
    Ok(())
}
