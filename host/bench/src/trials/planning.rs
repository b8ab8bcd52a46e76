//! Times planning, and tells whether the driver compiled the kernels or had them in its cache.

use super::session::Session;
use crate::report::Row;
use anyhow::Result;
use ptxfft::{Plan, Problem, Real, fuser, planner};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

/// Makes the plan for a row's batch, and notes its launches and its times. The library's cache is off.
pub fn timed<T: Real>(session: &Session, problem: Problem, row: &mut Row) -> Result<Plan<T>> {
    let Session { options, device, limits, .. } = *session;
    let new = || Plan::new(device, problem.clone());
    let before = cached_files();
    let (plan, ms) = time(new)?;
    if device.card().is_some() {
        let after = cached_files();
        let has_cache = env::var_os("CUDA_CACHE_DISABLE").is_none_or(|value| value != "1");
        row.plan_ms = Some(ms);
        row.plan_cached = match has_cache {
            true => (!after.is_empty()).then(|| after.is_subset(&before)),
            false => Some(false),
        };
        row.plan_again_ms = has_cache.then(|| time(new)).transpose()?.map(|(_, ms)| ms);
    }

    let (recipe, search_ms) = time(|| planner::plan::<T>(&problem, &limits))?;
    let tables = || recipe.tables.iter().try_for_each(|table| table.bytes().map(drop));
    row.plan_search_ms = Some(search_ms);
    row.plan_fuser_ms = Some(time(|| fuser::fuse(&recipe))?.1);
    row.plan_tables_ms = Some(time(tables)?.1);
    if !options.measure || device.card().is_none() {
        row.launches = Some(recipe.launches.len());
        return Ok(plan);
    }
    let (plan, ms) = time(|| Plan::measured(device, problem, row.batch))?;
    row.plan_measured_ms = Some(ms);
    Ok(plan)
}

/// A result, and its milliseconds.
pub fn time<R>(work: impl FnOnce() -> ptxfft::Result<R>) -> Result<(R, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1e3))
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
