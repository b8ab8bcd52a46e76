//! The files of `host/bench/timings`: for each card, its timings as CSV and its limits as JSON.

use anyhow::{Context, Result};
use ptxfft::planner::survey::label;
use ptxfft::planner::{Candidate, Limits, Schedule};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

/// One launch, and how long it took.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Timing {
    pub case: String,
    /// Those of its candidate.
    pub kernels: String,
    /// The number of its first kernel.
    pub launch: usize,
    pub schedules: String,
    /// That of its kernels, if it interleaves several.
    pub slack: Option<f64>,
    /// Of the case's input and output.
    pub copies: f64,
}

/// All that was timed on a card.
pub struct Card {
    pub name: String,
    pub limits: Limits,
    pub timings: Vec<Timing>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Limits")]
struct StoredLimits {
    shared_per_block: u32,
    shared_per_multiprocessor: u32,
    threads_per_multiprocessor: u32,
    blocks_per_multiprocessor: u32,
    blocks_per_cluster: u32,
    multiprocessors: u32,
    cache_bytes: u32,
    bandwidth: u32,
    clock: u32,
    single_lanes: u32,
    double_lanes: u32,
    overlaps_launches: bool,
    plans_small_batches: bool,
    interleaves_passes: bool,
}

#[derive(Deserialize, Serialize)]
struct Stored(#[serde(with = "StoredLimits")] Limits);

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("timings")
}

impl Card {
    /// In the order of their names.
    pub fn all() -> Result<Vec<Self>> {
        let entries = fs::read_dir(folder())
            .with_context(|| format!("cannot read {}", folder().display()))?;
        let mut paths: Vec<_> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        paths.retain(|path| path.extension().is_some_and(|it| it == "csv"));
        paths.sort();
        paths
            .iter()
            .map(|path| Self::read(path).with_context(|| path.display().to_string()))
            .collect()
    }

    /// That of a GPU, with no timings if it is new.
    pub fn among(cards: Vec<Self>, gpu: &ptxfft::Card) -> Self {
        let name = gpu.name.replace(' ', "-");
        let timings = cards.into_iter().find(|card| card.name == name).map(|card| card.timings);
        Self { name, limits: gpu.limits, timings: timings.unwrap_or_default() }
    }

    fn read(path: &Path) -> Result<Self> {
        let Stored(limits) = serde_json::from_slice(&fs::read(path.with_extension("json"))?)?;
        let timings = csv::Reader::from_path(path)?.deserialize().collect::<Result<_, _>>()?;
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            limits,
            timings,
        })
    }

    pub fn save(&self) -> Result<()> {
        let path = |extension| folder().join(format!("{}.{extension}", self.name));
        fs::write(path("json"), serde_json::to_string_pretty(&Stored(self.limits))? + "\n")?;
        let mut file = csv::Writer::from_path(path("csv"))?;
        self.timings.iter().try_for_each(|timing| file.serialize(timing))?;
        Ok(file.flush()?)
    }
}

pub fn kernels_text(candidate: &Candidate) -> String {
    Vec::from_iter(candidate.kernels().iter().map(label)).join("+")
}

/// Each program's radices, the units, the threads and any flat passes, as in `8.8|16.4 1 256 flat_store`.
pub fn schedule_text(
    Schedule { radices, flat_load, flat_store, units, threads }: &Schedule,
) -> String {
    let program = |radices: &Vec<u32>| Vec::from_iter(radices.iter().map(u32::to_string)).join(".");
    let radices = Vec::from_iter(radices.iter().map(program)).join("|");
    let flats = [(flat_load, " flat_load"), (flat_store, " flat_store")];
    let flats: String = flats.into_iter().filter(|it| *it.0).map(|it| it.1).collect();
    format!("{radices} {units} {threads}{flats}")
}

pub fn parse_schedule(text: &str) -> Option<Schedule> {
    let [radices, units, threads, ref flats @ ..] = Vec::from_iter(text.split(' '))[..] else {
        return None;
    };
    let program = |text: &str| text.split('.').map(|radix| radix.parse().ok()).collect();
    Some(Schedule {
        radices: radices.split('|').map(program).collect::<Option<_>>()?,
        flat_load: flats.contains(&"flat_load"),
        flat_store: flats.contains(&"flat_store"),
        units: units.parse().ok()?,
        threads: threads.parse().ok()?,
    })
}
