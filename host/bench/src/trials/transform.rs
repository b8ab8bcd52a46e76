//! Runs one case on a device: our kernels, their inverse and the textbook's, and on a GPU a copy and
//! cuFFT too. They are timed back to back, and then a sample of each result is checked.

use crate::cases::{Case, Operation, Precision};
use crate::check::Reference;
use crate::data::noise::Noise;
use crate::data::numbers::{per_item, zeros};
use crate::data::part;
use crate::peers::cufft::{self, Setting};
use crate::report::{CufftRun, Row};
use crate::timing::contender::{ByCall, Contender, Timed, race};
use crate::timing::latency;
use anyhow::{Context, Result};
use ptxfft::{Algorithm, Buffer, Complex, Device, Direction, Element, Plan, Problem, Real, Stream};
use std::ops::Range;

/// A batch that is only checked has about this many points: a few blocks.
pub const SMALL_BATCH_POINTS: usize = 20_000;
/// A sample is this many runs of items at most, of about `RUN_POINTS` each.
const MOST_RUNS: usize = 16;
const RUN_POINTS: usize = 1 << 16;

pub struct Trial<'a, T> {
    pub device: &'a Device,
    pub case: &'a Case,
    pub plan: &'a Plan<T>,
    pub batch: usize,
    pub timed: bool,
    pub inverse: Option<Problem>,
    pub with_textbook: bool,
}

/// The error of a case in f32 on a small batch.
pub fn error_on(device: &Device, case: &Case) -> Result<f64> {
    let case = &Case { precision: Precision::F32, ..case.clone() };
    let plan = &Plan::<f32>::new(device, case.problem(Algorithm::Fused))?;
    let batch = (SMALL_BATCH_POINTS / case.points()).max(1);
    let mut row = Row::new(case, batch)?;
    Trial { device, case, plan, batch, timed: false, inverse: None, with_textbook: false }
        .run(&mut Noise::new(device), &mut row)?;
    row.error.context("the result was not checked")
}

impl<T: Real> Trial<'_, T> {
    pub fn run(&self, noise: &mut Noise<T>, row: &mut Row) -> Result<()> {
        let (stream, len) = (&self.device.stream()?, self.batch * self.case.points());
        match (self.plan.input().complex, self.plan.output().complex) {
            (true, true) => {
                self.run_on::<Complex<T>, Complex<T>>(stream, &noise.buffer(len)?, noise, row)
            }
            (false, true) => self.run_on::<T, Complex<T>>(stream, &noise.buffer(len)?, noise, row),
            (false, false) => self.run_on::<T, T>(stream, &noise.buffer(len)?, noise, row),
            (true, false) => {
                let half = self.half_spectrum(stream, &noise.buffer(len)?)?;
                self.run_on::<Complex<T>, T>(stream, &half, noise, row)
            }
        }
    }

    /// cuFFT's inverse is defined only for the spectrum of a real signal.
    fn half_spectrum(&self, stream: &Stream, signal: &Buffer<T>) -> Result<Buffer<Complex<T>>> {
        let forward = Case { operation: Operation::R2c, ..self.case.clone() };
        let plan = Plan::new(self.device, forward.problem(Algorithm::Fused))?;
        Ok(Contender::of(self.device, stream, &plan, signal)?.output)
    }

    fn run_on<I: Element<Real = T>, O: Element<Real = T>>(
        &self,
        stream: &Stream,
        input: &Buffer<I>,
        noise: &mut Noise<T>,
        row: &mut Row,
    ) -> Result<()> {
        let Self { device, case, plan, .. } = *self;
        let textbook = self.with_textbook.then(|| case.problem(Algorithm::Radix2));
        let [inverse_plan, textbook_plan] = [self.inverse.clone(), textbook]
            .map(|problem| problem.map(|problem| Plan::<T>::new(device, problem)).transpose());
        let (inverse_plan, textbook_plan) = (inverse_plan?, textbook_plan?);
        let scratch = |plan: &Plan<T>| {
            let item_len = per_item(plan.input()).max(per_item(plan.output()));
            plan.scratch_bytes(1) as f64 / (item_len * size_of::<T>()) as f64
        };
        row.scratch_over_data = Some(scratch(plan));
        row.inverse_scratch_over_data = inverse_plan.as_ref().map(scratch);

        let mut ours = Contender::<O>::of(device, stream, plan, input)?;
        let first_result = self.copy_of(stream, &ours.output)?;
        let mut inverse = (inverse_plan.as_ref())
            .map(|plan| Contender::<I>::of(device, stream, plan, &first_result))
            .transpose()?;
        let mut textbook = (textbook_plan.as_ref())
            .map(|plan| Contender::<O>::of(device, stream, plan, input))
            .transpose()?;

        let mut peers = Vec::new();
        if self.timed {
            let mut cufft = Setting::ALL.map(|setting| {
                let contender = self.cufft::<I, O>(stream, input, setting);
                contender.inspect_err(|error| setting.leave_out(case, error)).ok().flatten()
            });
            // Its later runs may start from an input that it has overwritten.
            let results = cufft.each_ref().map(|it| it.as_ref().map(|it| self.sample(&it.output)));
            let [default, patient] = &mut cufft;
            let source = noise.buffer::<T>(row.bytes / 2 / size_of::<T>())?;
            let mut copy =
                Contender::new(device, source.len(), |target| Ok(stream.copy(&source, target)?))?;
            if case.batch.is_some() {
                let contenders: &mut [&mut dyn Timed] = &mut [
                    &mut ByCall(Some(&mut copy)),
                    &mut ByCall(Some(&mut ours)),
                    &mut ByCall(default.as_mut()),
                    &mut ByCall(patient.as_mut()),
                    &mut ByCall(inverse.as_mut()),
                    &mut ByCall(textbook.as_mut()),
                ];
                (0..latency::ROUNDS).try_for_each(|_| race(stream, contenders))?;
                ours.time_in_a_graph(device, stream)?;
                for peer in [default, patient].into_iter().flatten() {
                    peer.time_in_a_graph(device, stream)?;
                }
            } else {
                race(
                    stream,
                    &mut [&mut copy, &mut ours, &mut inverse, default, patient, &mut textbook],
                )?;
            }
            row.latency = ours.latency();
            (row.copy_ms, row.time_ms) = (copy.ms(), ours.ms());
            row.inverse_ms = inverse.as_ref().and_then(Contender::ms);
            row.textbook_ms = textbook.as_ref().and_then(Contender::ms);
            for ((setting, cufft), result) in Setting::ALL.into_iter().zip(cufft).zip(results) {
                let times = cufft.and_then(|cufft| Some((cufft.ms()?, cufft.latency())));
                peers.extend(times.zip(result.transpose()?).map(|peer| (setting, peer)));
            }
        }

        // The inverse took our first result, so it is right only if the last one is the same.
        let (input, result) = (self.sample(input)?, self.sample(&ours.output)?);
        let is_inverse = case.operation == Operation::C2r;
        let direction = if is_inverse { Direction::Inverse } else { Direction::Forward };
        let (reference, undone) = rayon::join(
            || Reference::new(case, direction, &input),
            || inverse_plan.as_ref().map(|_| Reference::new(case, Direction::Inverse, &result)),
        );
        let reference = reference?;
        row.error = Some(reference.error(&result));
        if let Some((inverse, undone)) = inverse.zip(undone.transpose()?) {
            row.inverse_error = Some(undone.error(&self.sample(&inverse.output)?));
        }
        if let Some(textbook) = textbook {
            row.textbook_error = Some(reference.error(&self.sample(&textbook.output)?));
        }
        for (setting, ((ms, latency), result)) in peers {
            let scale = if is_inverse { (case.points() as f64).recip() } else { 1.0 };
            let run = CufftRun { setting, ms, latency, error: reference.distance(&result, scale) };
            row.add_cufft(run).unwrap_or_else(|error| setting.leave_out(case, &error));
        }
        Ok(())
    }

    fn cufft<'s, I: Element<Real = T>, O: Element<Real = T>>(
        &'s self,
        stream: &'s Stream,
        input: &Buffer<I>,
        setting: Setting,
    ) -> Result<Option<Contender<'s, O>>> {
        let Some(job) = cufft::Job::of(self.case, self.batch) else { return Ok(None) };
        let plan = cufft::Plan::new(self.device, stream, &job, setting)?;
        let contender = |plan: cufft::Plan<'s>| {
            let mut input = self.copy_of(stream, input)?;
            let len = self.plan.output().len_of(self.batch);
            Contender::in_context(self.device, len, move |output| {
                plan.enqueue_in_context(&mut input, output)
            })
        };
        plan.map(contender).transpose()
    }

    fn copy_of<E: Element>(&self, stream: &Stream, buffer: &Buffer<E>) -> Result<Buffer<E>> {
        let mut copy = self.device.zeros(buffer.len())?;
        stream.copy(buffer, &mut copy)?;
        Ok(copy)
    }

    /// The sampled items of a batch, end to end.
    fn sample<E: Element<Real = T>>(&self, buffer: &Buffer<E>) -> Result<Vec<T>> {
        let (runs, item_len) = (sampled(self.batch, self.case.points()), buffer.len() / self.batch);
        let run_len = runs[0].len() * item_len;
        let mut numbers = zeros(runs.len() * run_len * size_of::<E>() / size_of::<T>())?;
        for (run, target) in
            runs.iter().zip(bytemuck::cast_slice_mut(&mut numbers).chunks_mut(run_len))
        {
            part::download::<E, E>(self.device, buffer, run.start * item_len, target)?;
        }
        Ok(numbers)
    }
}

/// Equal runs of items, evenly spaced from the first item to the last.
pub fn sampled(batch: usize, points: usize) -> Vec<Range<usize>> {
    let items = (RUN_POINTS / points).max(1);
    let runs = (MOST_RUNS * RUN_POINTS / (items * points)).clamp(2, MOST_RUNS);
    if batch <= runs * items {
        return std::iter::once(0..batch).collect();
    }
    let starts = (0..runs).map(|run| run * (batch - items) / (runs - 1));
    starts.map(|start| start..start + items).collect()
}

#[test]
fn a_sample_has_the_first_item_and_the_last_and_none_twice() {
    for (batch, points) in [(1, 1 << 26), (2, 1 << 25), (3, 1 << 24), (67, 1000003), (66_510, 1009)]
    {
        let runs = sampled(batch, points);
        assert_eq!((runs[0].start, runs[runs.len() - 1].end), (0, batch));
        assert!(runs.windows(2).all(|pair| pair[0].end <= pair[1].start), "{runs:?}");
        assert!(runs.len() * runs[0].len() * points <= (2 * points).max(1 << 20), "{runs:?}");
    }
}
