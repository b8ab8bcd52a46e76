//! `ptxfft bench`: checks each case against rustfft in f64, and times it beside its peers.

pub mod cufft;
mod direct;
mod gpu;
mod plot;
mod report;
mod suites;
mod table;
mod workload;

use crate::case::{Case, Operation, Precision};
use crate::output::Output;
use anyhow::{Context, Result, ensure};
use ptxfft::planner::{self, Limits};
use ptxfft::{Algorithm, Device, DeviceChoice, Plan, Real};
use report::{Report, Row};
use std::path::PathBuf;
use suites::Suite;
use workload::Workload;

/// The size of a batch on a GPU: many times any L2, so that each run goes to device memory.
const GPU_MEBIBYTES: usize = 512;
/// The size of a batch for rustfft where there is no GPU.
const CPU_MEBIBYTES: usize = 64;
/// Room for the input, an output for each contender, scratch and cuFFT's work area.
const BATCHES_ON_THE_CARD: usize = 8;
/// The simulator takes a batch of about this many points: a few blocks.
const SIMULATED_POINTS: usize = 20_000;
/// The textbook's many launches are simulated only up to this size of item.
const LARGEST_SIMULATED_TEXTBOOK: usize = 1 << 18;

#[derive(clap::Args)]
pub struct Options {
    /// Cases such as 1000, 256x64, c2c:f64:4096, transpose:f32:4096x4096 or bitrev:f32:1024.
    #[arg(value_name = "CASE")]
    cases: Vec<Case>,

    /// A list of cases [default: quick, if no case is named].
    #[arg(long, value_enum)]
    suite: Option<Suite>,

    /// Write every figure to a JSON file.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Draw the figures, in a .svg or .png file.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// The kernels to put first. With radix2, a suite keeps only its powers of two.
    #[arg(long, value_enum, default_value_t)]
    algorithm: Algorithm,

    /// The size of each batch [default: 512, or less if the card is short of memory; 64 without a GPU].
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    mebibytes: Option<u16>,
}

pub fn run(options: &Options, choice: DeviceChoice) -> Result<()> {
    let format = options.plot.as_deref().map(plot::Format::of).transpose()?;
    let json = options.json.as_deref().map(Output::check).transpose()?;
    let picture = options.plot.as_deref().map(Output::check).transpose()?;
    if let (Some(json), Some(picture)) = (&json, &picture) {
        ensure!(!json.is_same_file(picture), "--json and --plot name the same file");
    }

    let opened = Device::open(choice)?;
    let device = if opened.card().is_some() {
        opened.clone()
    } else {
        Device::open(DeviceChoice::Simulator)?
    };
    let (cases, unsupported) = select(options, &device.limits().unwrap_or(Limits::SM_90))?;
    let bytes = match (options.mebibytes, device.free_memory()?) {
        (Some(mebibytes), _) => usize::from(mebibytes) << 20,
        (None, Some(free)) => (GPU_MEBIBYTES << 20).min(free / BATCHES_ON_THE_CARD),
        (None, None) => CPU_MEBIBYTES << 20,
    };

    let mut report = Report::new(&device, options.algorithm, unsupported);
    table::heading(&report, &opened, bytes)?;
    for group in cases.chunk_by(|a, b| a.precision == b.precision) {
        match group[0].precision {
            Precision::F32 => {
                run_cases::<f32>(&device, group, options.algorithm, bytes, &mut report)
            }
            Precision::F64 => {
                run_cases::<f64>(&device, group, options.algorithm, bytes, &mut report)
            }
        }?;
    }
    table::summary(&report)?;

    if let Some(json) = json {
        json.write(|file| Ok(serde_json::to_writer_pretty(file, &report)?))?;
    }
    if let Some((picture, format)) = picture.zip(format) {
        picture.write(|file| plot::draw(&report, format, file))?;
    }
    let wrong: Vec<_> =
        report.cases.iter().filter(|row| !row.is_right()).map(|row| &row.case[..]).collect();
    ensure!(wrong.is_empty(), "wrong results for {}", wrong.join(", "));
    Ok(())
}

/// The cases to run, and the names of the suite's that this device does not support. A case that the
/// user named must be supported.
fn select(options: &Options, limits: &Limits) -> Result<(Vec<Case>, Vec<String>)> {
    let check = |case: &Case| {
        let problem = case.problem(options.algorithm);
        match case.precision {
            Precision::F32 => planner::check::<f32>(&problem, limits),
            Precision::F64 => planner::check::<f64>(&problem, limits),
        }
    };
    for case in &options.cases {
        check(case).with_context(|| {
            format!("the benchmark runs the kernels on any device, and they do not take {case}")
        })?;
    }
    let suite = options.suite.or(options.cases.is_empty().then_some(Suite::Quick));
    let (supported, unsupported): (Vec<_>, Vec<_>) =
        suite.into_iter().flat_map(Suite::cases).partition(|case| check(case).is_ok());
    Ok((
        [&options.cases[..], &supported].concat(),
        unsupported.iter().map(Case::to_string).collect(),
    ))
}

fn run_cases<T: Real>(
    device: &Device,
    cases: &[Case],
    algorithm: Algorithm,
    bytes: usize,
    report: &mut Report,
) -> Result<()> {
    let mut workload = Workload::<T>::default();
    for case in cases {
        let textbook = algorithm == Algorithm::Fused
            && case.operation == Operation::C2c
            && case.points().is_power_of_two();
        let mut measure = || {
            let mut row =
                Row::new(case, workload.prepare(case, bytes / size_of::<ptxfft::Complex<T>>())?);
            if device.card().is_some() {
                gpu::measure(device, case, algorithm, textbook, &mut workload, &mut row)?;
            } else {
                row.error = error_on::<T>(device, case, algorithm)?;
                if textbook && case.points() <= LARGEST_SIMULATED_TEXTBOOK {
                    row.textbook_error = Some(error_on::<T>(device, case, Algorithm::Radix2)?);
                }
            }
            let rustfft =
                (case.operation == Operation::C2c).then(|| workload.time_rustfft(&case.shape));
            (row.cpu_one_core_ms, row.cpu_all_cores_ms) = rustfft.transpose()?.unzip();
            anyhow::Ok(row.with_ratios())
        };
        let row = measure().with_context(|| case.to_string())?;
        table::row(&row)?;
        report.cases.push(row);
    }
    Ok(())
}

/// The error of a case on a small batch.
pub fn error_on<T: Real>(device: &Device, case: &Case, algorithm: Algorithm) -> Result<f64> {
    let plan = Plan::<T>::new(device, case.problem(algorithm))?;
    let mut workload = Workload::default();
    workload.prepare(case, SIMULATED_POINTS)?;
    workload.compute_reference(case)?;
    workload.error(case, |input, output| plan.run(input, output))
}
