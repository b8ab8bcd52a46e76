//! Checks and times one item of the host's on a device with too little memory for it, beside pinned copies.

use crate::cases::{Case, Operation, Precision};
use crate::check::Separable;
use crate::data::numbers::{self, per_item};
use crate::timing::median::median_ms;
use crate::timing::pinned::Bus;
use anyhow::{Context, Result, ensure};
use ptxfft::{Algorithm, Device, Plan, Real};
use rayon::prelude::*;
use rustfft_nd::memory::workspace;
use std::io::{Write, stdout};
use std::time::Instant;

/// The runs that are timed, after a first that plans the slabs and maps the output's pages.
const RUNS: usize = 5;
/// What one thread copies at a time within the host.
const CHUNK_BYTES: usize = 2 << 20;

pub fn capped(device: &Device, cases: &[Case], mebibytes: usize) -> Result<()> {
    writeln!(stdout(), "From the host to the host, through {mebibytes} MiB of {device}")?;
    let bus = device.card().map(|_| Bus::measure(device)).transpose()?;
    if let Some(bus) = &bus {
        let [up, down, both] = [bus.to_card, bus.to_host, bus.both].map(|speed| speed / 1e9);
        writeln!(
            stdout(),
            "Pinned copies: {up:.1} GB/s to the card, {down:.1} back, and {both:.1} each way at once"
        )?;
    }
    let device = &device.with_memory_cap(mebibytes << 20);
    cases.iter().try_for_each(|case| {
        match case.precision {
            Precision::F32 => run::<f32>(device, case, bus.as_ref()),
            Precision::F64 => run::<f64>(device, case, bus.as_ref()),
        }
        .with_context(|| format!("cannot time {case}"))
    })
}

fn run<T: Real>(device: &Device, case: &Case, bus: Option<&Bus>) -> Result<()> {
    let kind = case.operation.kind().filter(|_| case.batch.is_none() && case.view.is_none());
    let kind = kind.context("--memory-cap takes only transforms, with no batch and no view")?;
    let plan = Plan::<T>::new(device, case.problem(Algorithm::Fused))?;
    // They ask for huge pages, as NumPy's arrays do.
    let array = |extent| workspace::<T>(per_item(extent)).map_err(ptxfft::Error::from);
    let (mut input, mut output) = (array(plan.input())?, array(plan.output())?);
    let mut sides = Separable::pair(kind, &case.shape)?;
    sides.rotate_left(usize::from(case.operation == Operation::C2r));
    sides[0].fill(&mut input);

    let mut time = || -> Result<_> {
        let start = Instant::now();
        numbers::run(&plan, &input, &mut output)?;
        Ok(start.elapsed())
    };
    let first = time()?;
    let times = (0..RUNS).filter(|_| bus.is_some()).map(|_| time()).collect::<Result<Vec<_>>>()?;
    // The reference has an error of its own.
    let limit =
        case.error_limit() + Case { precision: Precision::F64, ..case.clone() }.error_limit();
    let error = sides[1].error(&mut output);
    let mut out = stdout();
    writeln!(out, "\n{case}: the error of all its points is {error:.1e}")?;
    ensure!(error <= limit, "its result is wrong, as the limit of the error is {limit:.0e}");
    let Some(bus) = bus else { return Ok(writeln!(out, "  No GPU time was measured")?) };

    let (ours, start) = (median_ms(times), Instant::now());
    let chunk = CHUNK_BYTES / size_of::<T>();
    let copied = input.len().min(output.len());
    let chunks = output[..copied].par_chunks_mut(chunk).zip(input[..copied].par_chunks(chunk));
    chunks.for_each(|(to, from)| to.copy_from_slice(from));
    let within_host = size_of_val(&input[..copied]) as f64 / start.elapsed().as_secs_f64();

    // Two round trips take about the input and the output each way.
    let bytes = (size_of_val(&*input) + size_of_val(&*output)) as f64;
    let first = 1e3 * first.as_secs_f64();
    writeln!(out, "  {:48}{ours:9.1} ms, after a first run of {first:.0}", "ptxfft")?;
    for (peer, seconds) in [
        ("Two pinned round trips, one way at a time", bytes / bus.to_card + bytes / bus.to_host),
        ("Two pinned round trips, both ways at once", bytes / bus.both),
        ("As many bytes by memcpy, on all the host's cores", 2.0 * bytes / within_host),
    ] {
        let (ms, percent) = (1e3 * seconds, 1e5 * seconds / ours);
        writeln!(out, "  {peer:48}{ms:9.1} ms: ptxfft has {percent:.0}% of that speed")?;
    }
    Ok(())
}
