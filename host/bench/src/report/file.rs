//! A run's figures, as `--json` writes them.

use super::groups::{self, Group};
use super::machine::Machine;
use super::row::Row;
use super::spreads::{self, Spread};
use crate::options::Options;
use crate::peers::cufft::{self, Setting};
use anyhow::{Result, anyhow, ensure};
use ptxfft::Device;
use serde::{Deserialize, Serialize};
use signal_files::Output;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

/// The JSON report, whose field names are a released format. A figure that was not measured is `null`.
#[derive(Deserialize, Serialize)]
pub struct Report {
    /// The card's name, or "simulator".
    pub device: String,
    /// Whether there was a card.
    pub gpu_timed: bool,
    /// The `processor`, the `system` and the `driver`.
    pub machine: Option<Machine>,
    /// That of `--algorithm`.
    pub algorithm: String,
    /// Whether each case's own plan is from `Plan::measured`.
    #[serde(default)]
    pub measured: bool,
    /// Whether nothing ran, so that only the times to plan are known.
    #[serde(default)]
    pub plan_only: bool,
    /// That of the random suite.
    pub seed: Option<u64>,
    /// Such as "12.0.0", if cuFFT was found.
    pub cufft_version: Option<String>,
    /// Whether cuFFT was tried with `PATIENT_JIT` as well as with its defaults.
    #[serde(default)]
    pub cufft_patient_jit: bool,
    /// Those that rustfft had.
    pub cpu_threads: usize,
    /// Whether the run got to its last case.
    pub complete: bool,
    /// The means over each class.
    pub groups: Vec<Group>,
    /// For each of the times to plan: its `name`, the number of `cases`, `median_ms`, `worst_ms` and `worst_case`.
    #[serde(default)]
    pub planning: Vec<Spread>,
    /// The figures of each case that has run.
    pub cases: Vec<Row>,
    /// The suite's cases that were left out.
    pub unsupported: Vec<String>,
}

impl Report {
    pub fn new(device: &Device, options: &Options, unsupported: Vec<String>) -> Self {
        Self {
            device: device.card().map_or("simulator", |card| &card.name).to_owned(),
            gpu_timed: device.card().is_some(),
            machine: Some(Machine::new(device)),
            algorithm: format!("{:?}", options.algorithm).to_lowercase(),
            measured: options.measure && device.card().is_some(),
            plan_only: options.plan_only,
            seed: options.selection.seed(),
            cufft_version: device.card().and_then(|_| cufft::version()),
            cufft_patient_jit: device.card().is_some() && Setting::PatientJit.is_available(),
            cpu_threads: rayon::current_num_threads(),
            complete: false,
            groups: Vec::new(),
            planning: Vec::new(),
            cases: Vec::new(),
            unsupported,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let report: Self = serde_json::from_reader(BufReader::new(File::open(path)?)).map_err(
            |error| match error.is_io() {
                true => error.into(),
                false => anyhow!("it is not a report that `ptxfft bench --json` wrote ({error})"),
            },
        )?;
        ensure!(!report.plan_only, "it is from --plan-only, and has no results");
        Ok(report)
    }

    /// Takes over the cases of an earlier run.
    pub fn resume(&mut self, path: &Path) -> Result<()> {
        let earlier = Self::read(path)?;
        let peer = earlier.cufft();
        let Self { device, machine, algorithm, measured, seed, groups, planning, cases, .. } =
            earlier;
        ensure!(
            device == self.device && algorithm == self.algorithm,
            "its figures are for the {algorithm} kernels on {device}; name another file"
        );
        ensure!(
            machine.is_none() || machine == self.machine,
            "its figures are for another processor, system or driver; name another file"
        );
        ensure!(
            measured == self.measured && seed == self.seed,
            "its figures are for another choice of --measure or --seed; name another file"
        );
        ensure!(
            peer == self.cufft(),
            "its figures are for another version or setting of cuFFT; name another file"
        );
        (self.groups, self.planning, self.cases) = (groups, planning, cases);
        Ok(())
    }

    /// The version of cuFFT and the settings that were tried, if it was there.
    pub fn cufft(&self) -> Option<String> {
        let settings = if self.cufft_patient_jit { "with and without" } else { "without" };
        Some(format!("{} {settings} PATIENT_JIT", self.cufft_version.as_ref()?))
    }

    pub fn add(&mut self, row: Row) {
        self.cases.push(row);
        self.groups = groups::of(&self.cases, self.seed.is_some());
        self.planning = spreads::of(&self.cases);
    }

    pub fn write(&self, output: &Output) -> Result<()> {
        output.write(|mut file| Ok(file.write_all(&serde_json::to_vec_pretty(self)?)?))
    }
}
