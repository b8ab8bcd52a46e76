//! Times planning, and tells whether the driver compiled the kernels or had them in its cache.

use super::report::Row;
use super::{Options, cufft};
use crate::case::{Case, Operation, Precision};
use crate::output::tell;
use anyhow::{Result, ensure};
use ptxfft::{Algorithm, Complex, Device, Plan, Problem, Real};
use std::collections::HashSet;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

/// Makes a plan, and notes on a GPU how long that took.
pub fn measured<T: Real>(device: &Device, problem: Problem, row: &mut Row) -> Result<Plan<T>> {
    if device.card().is_none() {
        return Ok(Plan::new(device, problem)?);
    }
    let (before, start) = (cached_files(), Instant::now());
    let plan = Plan::new(device, problem)?;
    row.plan_ms = Some(start.elapsed().as_secs_f64() * 1e3);
    let after = cached_files();
    row.plan_cached = match env::var_os("CUDA_CACHE_DISABLE").is_some_and(|value| value == "1") {
        true => Some(false),
        false => (!after.is_empty()).then(|| after.is_subset(&before)),
    };
    Ok(plan)
}

/// The driver adds a file to its cache for each module that it compiles.
fn cached_files() -> HashSet<PathBuf> {
    let usual = || Some(env::home_dir()?.join(".nv/ComputeCache"));
    let folder = env::var_os("CUDA_CACHE_PATH").map(PathBuf::from).or_else(usual);
    folder.iter().flat_map(|folder| files_under(folder)).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let files = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_under(&entry.path()),
        _ => vec![entry.path()],
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(files).collect()
}

/// Makes every plan that a run of these cases would, and prints the time of each case's own.
pub fn plan_only(options: &Options, device: &Device, cases: &[Case], bytes: usize) -> Result<()> {
    let mut failed = Vec::new();
    for case in cases {
        let outcome = match case.precision {
            Precision::F32 => plan_all::<f32>(options, device, case, bytes),
            Precision::F64 => plan_all::<f64>(options, device, case, bytes),
        };
        match outcome {
            Ok(ms) => writeln!(stdout(), "{case:24} planned in {ms:.0} ms")?,
            Err(error) => {
                writeln!(stdout(), "{case:24} FAILED: {error:#}")?;
                failed.push(case.to_string());
            }
        }
    }
    ensure!(failed.is_empty(), "no plans for {}", failed.join(", "));
    Ok(())
}

fn plan_all<T: Real>(options: &Options, device: &Device, case: &Case, bytes: usize) -> Result<f64> {
    let start = Instant::now();
    Plan::<T>::new(device, case.problem(options.algorithm))?;
    let ms = start.elapsed().as_secs_f64() * 1e3;
    let textbook = options.wants_textbook_for(case).then(|| case.problem(Algorithm::Radix2));
    for problem in case.inverse(options.algorithm).into_iter().chain(textbook) {
        Plan::<T>::new(device, problem)?;
    }
    if device.card().is_some() {
        let (stream, shape, batch) = (&device.stream()?, &case.shape, case.batch_in(bytes));
        macro_rules! plan {
            ($input:ty, $output:ty) => {
                cufft::Plan::<$input, $output>::new(device, stream, shape, batch).err()
            };
        }
        let error = match case.operation {
            Operation::C2c => plan!(Complex<T>, Complex<T>),
            Operation::R2c => plan!(T, Complex<T>),
            Operation::C2r => plan!(Complex<T>, T),
            _ => None,
        };
        error.inspect(|error| tell(format_args!("{case}: cuFFT is left out: {error:#}")));
    }
    Ok(ms)
}
