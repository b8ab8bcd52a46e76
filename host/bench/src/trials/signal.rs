//! Runs a convolution or a radio's case beside each pipeline of cuFFT that could do it, and checks
//! them all against direct sums.

use super::session::Session;
use super::transform::SMALL_BATCH_POINTS;
use super::{planning, tile};
use crate::cases::{Case, Precision, Workload, transmission_start};
use crate::check::Sums;
use crate::data::noise::Noise;
use crate::data::{numbers, part};
use crate::message::tell;
use crate::options::Extra;
use crate::peers::bill::Peer;
use crate::peers::cufft::{self, Setting};
use crate::peers::designs;
use crate::peers::pipeline::{Design, Planned, Settings};
use crate::report::{CufftRun, Row};
use crate::timing::contender::{Contender, race};
use anyhow::Result;
use bytemuck::cast_slice;
use ptxfft::planner::Limits;
use ptxfft::{Buffer, Complex, Device, Element, Fft, Plan, Problem, Real, Sample, Stream};
use rayon::prelude::*;

pub fn measure<T: Real>(
    session: &Session,
    case: &Case,
    noise: &mut Noise<T>,
    row: &mut Row,
) -> Result<()> {
    let Session { options, device, limits, bytes, .. } = *session;
    let whole = case.workload(case.points_in(bytes))?;
    let workload = match device.card() {
        Some(_) => &whole,
        None => &case.workload(SMALL_BATCH_POINTS)?,
    };
    row.batch = whole.batch();
    [row.bytes, row.copy_bytes] = traffic::<T>(&whole)?;
    let plan = planning::timed::<T>(session, workload.problem()?, row)?;
    let plan = &with_filter(device, plan, workload)?;
    let scratch = plan.scratch_bytes(workload.batch()) as f64;
    row.scratch_over_data =
        Some(scratch / sizes::<T>(workload)?.into_iter().fold(1, usize::max) as f64);

    let trial = Trial { device, stream: &device.stream()?, limits, case, workload, plan };
    trial.run(noise, row)?;
    if let (Workload::Circular { shape, batch }, true) = (&whole, options.wants(Extra::Cpu)) {
        tile::time(device, plan, shape, *batch, noise, row)?;
    }
    Ok(())
}

/// Makes the plans that [`measure`] makes besides the case's own.
pub fn plan_others<T: Real>(device: &Device, case: &Case, workload: &Workload) -> Result<()> {
    if let Problem::Convolution(convolution) = workload.problem()? {
        Plan::<T>::new(device, Problem::FilterSpectrum(convolution))?;
    }
    if let Some(card) = device.card() {
        let stream = device.stream()?;
        for design in designs(device, case, workload, &card.limits) {
            for settings in choices(device, &design) {
                _ = Planned::new(device, &stream, &design, settings)
                    .inspect_err(|error| leave_out(case, error));
            }
        }
    }
    Ok(())
}

/// The bytes of the input, and of the output.
fn sizes<T>(workload: &Workload) -> Result<[usize; 2]> {
    Ok(workload.problem()?.layouts()?.map(|side| {
        let number = side.extent.format.map_or(size_of::<T>(), |format| format.bytes());
        side.extent.len_of(workload.batch()) * side.extent.parts() * number
    }))
}

/// The bytes that are read and written, and those of the copy that the time is held against.
fn traffic<T>(workload: &Workload) -> Result<[usize; 2]> {
    let [input, output] = sizes::<T>(workload)?;
    let samples = input / size_of::<Complex<i8>>();
    Ok(match workload {
        Workload::Spectra { .. } => [input + output, 2 * samples * size_of::<Complex<T>>()],
        Workload::Propagate { .. } => [2 * input + output; 2],
        _ => [input + output; 2],
    })
}

/// A convolution's plan with its filter's spectrum ready, or any other as it is.
fn with_filter<T: Real>(device: &Device, plan: Plan<T>, workload: &Workload) -> Result<Plan<T>> {
    let Problem::Convolution(convolution) = workload.problem()? else { return Ok(plan) };
    let filter: Vec<T> = workload.filter().into_iter().map(T::narrow).collect();
    let mut spectrum = numbers::zeros(2 * plan.operand_len())?;
    numbers::run(
        &Plan::new(device, Problem::FilterSpectrum(convolution))?,
        &filter,
        &mut spectrum,
    )?;
    Ok(plan.with_operand(device.upload(cast_slice(&spectrum))?.into())?)
}

/// The pipelines are in f32 only.
fn designs(device: &Device, case: &Case, workload: &Workload, limits: &Limits) -> Vec<Design> {
    if case.precision != Precision::F32 || device.card().is_some() && cufft::version().is_none() {
        return Vec::new();
    }
    designs::of(workload, limits).inspect_err(|error| leave_out(case, error)).unwrap_or_default()
}

/// Without a GPU, rustfft takes cuFFT's place, and one setting will do.
fn choices(device: &Device, design: &Design) -> Vec<Settings> {
    let is_tried = |setting: &Setting| match device.card() {
        Some(_) => setting.is_available(),
        None => *setting == Setting::Default,
    };
    design.choices(&Vec::from_iter(Setting::ALL.into_iter().filter(is_tried)))
}

fn leave_out(case: &Case, error: &anyhow::Error) {
    tell(format_args!("{case}: a pipeline of cuFFT is left out: {error:#}"));
}

struct Trial<'a, T> {
    device: &'a Device,
    stream: &'a Stream,
    limits: Limits,
    case: &'a Case,
    workload: &'a Workload,
    plan: &'a Plan<T>,
}

impl<T: Real> Trial<'_, T> {
    fn run(&self, noise: &mut Noise<T>, row: &mut Row) -> Result<()> {
        let (extent, device) = (self.plan.input(), self.device);
        let len = extent.len_of(self.workload.batch());
        if let Workload::Propagate { ref shape, batch } = *self.workload {
            return self.propagate(shape, batch, noise, row);
        }
        if extent.format.is_some() {
            let byte = |number: &T| (256.0 * number.widen()) as i8;
            let bytes: Vec<i8> = noise.numbers(2 * len)?.par_iter().map(byte).collect();
            let sums = self.sums(|at| bytes[at].into())?;
            let input = device.upload::<Complex<i8>>(cast_slice(&bytes))?;
            return match self.plan.output().complex {
                true => self.run_on::<_, Complex<T>>(&input, &sums, noise, row),
                false => self.run_on::<_, T>(&input, &sums, noise, row),
            };
        }
        let numbers = noise.numbers(extent.parts() * len)?;
        let sums = self.sums(|at| numbers[at].widen())?;
        match extent.complex {
            true => self.run_on::<Complex<T>, Complex<T>>(&noise.buffer(len)?, &sums, noise, row),
            false => self.run_on::<T, T>(&noise.buffer(len)?, &sums, noise, row),
        }
    }

    /// A pipeline takes `psi` and `t` in one buffer, and our plan in two.
    fn propagate(
        &self,
        shape: &[usize],
        batch: usize,
        noise: &mut Noise<T>,
        row: &mut Row,
    ) -> Result<()> {
        let Self { device, stream, plan, workload, .. } = *self;
        let (len, t_start) = (plan.output().len_of(batch), transmission_start(shape, batch));
        let numbers = noise.numbers(2 * (t_start + len))?;
        let sums = self.sums(|at| numbers[at].widen())?;
        let values = cast_slice::<T, Complex<T>>(numbers);
        let (psi, t) = (device.upload(&values[..len])?, device.upload(&values[t_start..])?);
        let h = device.upload(&numbers::spectrum::<T>(Fft::new(shape), &workload.filter())?)?;

        let mut scratch = plan.scratch(batch)?;
        let ours = Contender::<Complex<T>>::new(device, len, |output| {
            let arguments = plan.arguments().input(&psi).input(&t).input(&h).output(output);
            Ok(arguments.scratch(&mut scratch).enqueue(stream)?)
        })?;
        self.compete(ours, &noise.buffer::<Complex<T>>(t_start + len)?, &sums, noise, row)
    }

    /// Those for our result, and for a pipeline's.
    fn sums(&self, number: impl Fn(usize) -> f64 + Sync) -> Result<[Sums; 2]> {
        let (ours, theirs) = (Sums::new(self.workload, &number)?, self.workload.for_cufft());
        let is_same = theirs.batch() == self.workload.batch();
        Ok([ours.clone(), if is_same { ours } else { Sums::new(&theirs, &number)? }])
    }

    fn run_on<I: Sample, O: Element<Real = T>>(
        &self,
        input: &Buffer<I>,
        sums: &[Sums; 2],
        noise: &mut Noise<T>,
        row: &mut Row,
    ) -> Result<()> {
        let ours = Contender::<O>::of(self.device, self.stream, self.plan, input)?;
        self.compete(ours, input, sums, noise, row)
    }

    /// Times our plan beside a copy and each pipeline, which takes `input`, and checks them all.
    fn compete<I: Sample, O: Element<Real = T>>(
        &self,
        mut ours: Contender<O>,
        input: &Buffer<I>,
        [sums, peer_sums]: &[Sums; 2],
        noise: &mut Noise<T>,
        row: &mut Row,
    ) -> Result<()> {
        let Self { device, stream, case, .. } = *self;
        let timed = device.card().is_some();
        let source =
            noise.buffer::<T>(if timed { row.copy_bytes / 2 / size_of::<T>() } else { 1 })?;
        let mut copy =
            Contender::new(device, source.len(), |target| Ok(stream.copy(&source, target)?))?;
        if timed {
            race(stream, &mut [&mut copy, &mut ours])?;
        }

        // One at a time, as each has several buffers as large as the batch.
        for design in designs(device, case, self.workload, &self.limits) {
            let mut attempt = |settings: Settings| -> Result<Peer> {
                let planned = Planned::new(device, stream, &design, settings)?;
                let mut own_input = device.zeros(planned.input_len())?;
                part::copy(device, input, &mut own_input)?;
                let mut pipeline = planned.with_input(device, own_input)?;
                pipeline.enqueue(stream)?;
                if timed {
                    race(stream, &mut [&mut copy, &mut ours, &mut pipeline])?;
                }
                let error = self.error::<f32, _>(peer_sums, pipeline.output())?;
                cufft::check(error)?;
                let bill = copy.ms().map(|ms| pipeline.bill(ms / row.copy_bytes as f64));
                if let Some(bill) = &bill {
                    let setting = settings[0].max(settings[1]);
                    row.add_cufft(CufftRun { setting, ms: bill.charged_ms, latency: None, error })?;
                }
                Ok(Peer { name: design.name.clone(), error, bill })
            };
            let right = choices(device, &design).into_iter().filter_map(|settings| {
                let name = format!("{} {settings:?}", design.name);
                attempt(settings).map_err(|error| leave_out(case, &error.context(name))).ok()
            });
            let charged = |peer: &Peer| peer.bill.as_ref().map_or(0.0, |bill| bill.charged_ms);
            let fastest = right.min_by(|a, b| charged(a).total_cmp(&charged(b)));
            row.pipelines.extend(fastest);
        }
        (row.copy_ms, row.time_ms) = (copy.ms(), ours.ms());
        row.error = Some(self.error::<T, _>(sums, &ours.output)?);
        Ok(())
    }

    fn error<R: Real, E: Sample>(&self, sums: &Sums, result: &Buffer<E>) -> Result<f64> {
        sums.error::<R>(|start, numbers| part::download(self.device, result, start, numbers))
    }
}
