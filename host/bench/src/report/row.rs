//! The figures of one case. One that was not measured is `null` in a report.
//!
//! `Latency` is described in `timing/latency.rs`, and `Peer` in `peers/bill.rs`.

use crate::cases::Case;
use crate::data::numbers::per_item;
use crate::peers::bill::Peer;
use crate::peers::cufft::{self, Setting};
use crate::timing::latency::Latency;
use anyhow::Result;
use ptxfft::Algorithm;
use serde::{Deserialize, Serialize};

/// A case in the JSON report, whose field names are a released format. Times are in milliseconds for the whole
/// batch, and docs/measuring.md says how each is taken. A speed-up is a peer's time over `time_ms`.
#[derive(Default, Deserialize, Serialize)]
pub struct Row {
    /// Its full name, such as "c2c:f32:256x64".
    pub case: String,
    /// What it is averaged with, such as "pow2" or "prime".
    pub class: String,
    /// "f32" or "f64".
    pub precision: String,
    /// The product of its shape.
    pub points: usize,
    /// The items that ran.
    pub batch: usize,
    /// Those read plus those written.
    pub bytes: usize,
    /// Those of the copy. For spectra, it moves as many complex values as they have samples.
    pub copy_bytes: usize,

    /// Whether it ran to the end, with each result of our kernels within the limit.
    pub right: bool,
    /// What stopped it.
    pub failure: Option<String>,
    /// The relative error of our result.
    pub error: Option<f64>,
    /// The most that any of our errors may be.
    pub error_limit: f64,
    /// Those of our plan. They are not counted with `--measure`.
    pub launches: Option<usize>,
    /// The size of the scratch, over that of the larger of the input and the output.
    pub scratch_over_data: Option<f64>,
    /// The time of `Plan::new`, with the library's cache off.
    pub plan_ms: Option<f64>,
    /// Whether the driver had the kernels in its cache, so that `plan_ms` includes no compiling.
    pub plan_cached: Option<bool>,
    /// The same plan once more, from the driver's cache.
    pub plan_again_ms: Option<f64>,
    /// The time of `planner::plan` alone.
    pub plan_search_ms: Option<f64>,
    /// The time of `fuser::fuse` alone.
    pub plan_fuser_ms: Option<f64>,
    /// The time to compute every table on the host. What these three leave of `plan_ms` is the driver's.
    pub plan_tables_ms: Option<f64>,
    /// The time of `Plan::measured`, once the driver has seen the default plan.
    pub plan_measured_ms: Option<f64>,
    /// The median time of our kernels.
    pub time_ms: Option<f64>,
    /// For a case that names its batch, whose `time_ms` is that of a call and the wait for it.
    pub latency: Option<Latency>,
    /// From one slice of the host to another.
    pub with_transfers_ms: Option<f64>,

    /// The time of the inverse, with its division by N, on the forward result. That of `r2c` is `c2r`.
    pub inverse_ms: Option<f64>,
    /// The relative error of the inverse.
    pub inverse_error: Option<f64>,
    /// As `scratch_over_data`, for the inverse.
    pub inverse_scratch_over_data: Option<f64>,
    /// The time of a device-to-device copy that reads and writes `copy_bytes` in all.
    pub copy_ms: Option<f64>,
    /// The lesser of the times in cuFFT's two settings.
    pub cufft_ms: Option<f64>,
    /// As `latency`, for that run of cuFFT.
    pub cufft_latency: Option<Latency>,
    /// The relative error of that run.
    pub cufft_error: Option<f64>,
    /// The one that won: "default" or "patient_jit". A pipeline counts as the latter if any of its plans had that.
    pub cufft_setting: Option<Setting>,
    /// cuFFT's time with its defaults.
    pub cufft_default_ms: Option<f64>,
    /// Its time with `PATIENT_JIT`, which needs CUDA 12.4.
    pub cufft_patient_jit_ms: Option<f64>,
    /// Those of cuFFT that were tried, each in its best settings. The one that is charged least gives `cufft_ms`.
    pub pipelines: Vec<Peer>,
    /// The time of the radix-2 kernels, for a complex power of two.
    pub textbook_ms: Option<f64>,
    /// Their relative error.
    pub textbook_error: Option<f64>,
    /// rustfft's time on one core, scaled up from a part of the batch.
    pub cpu_one_core_ms: Option<f64>,
    /// Its time on all cores.
    pub cpu_all_cores_ms: Option<f64>,
    /// For `conv`, a launch for one item on the card, and the wait for it.
    pub one_tile_ms: Option<f64>,
    /// One item on one core.
    pub cpu_one_tile_ms: Option<f64>,

    /// `bytes` over `time_ms`.
    pub gb_per_s: Option<f64>,
    /// `time_ms` over `copy_ms`.
    pub over_copy: Option<f64>,
    /// The inverse's time over the forward's.
    pub inverse_ratio: Option<f64>,
    /// Over `cufft_ms`.
    pub speedup_cufft: Option<f64>,
    /// Over `textbook_ms`.
    pub speedup_textbook: Option<f64>,
    /// Over `cpu_all_cores_ms`.
    pub speedup_cpu: Option<f64>,
    /// Over `cpu_one_core_ms`.
    pub speedup_one_core: Option<f64>,
    /// `cpu_one_tile_ms` over `one_tile_ms`.
    pub speedup_one_tile: Option<f64>,
}

/// What cuFFT, or a pipeline of it, took in one setting.
pub struct CufftRun {
    pub setting: Setting,
    pub ms: f64,
    pub latency: Option<Latency>,
    pub error: f64,
}

impl Row {
    pub fn new(case: &Case, batch: usize) -> Result<Self> {
        let sides = case.problem(Algorithm::Fused).layouts()?;
        let numbers: usize = sides.iter().map(|side| per_item(side.extent)).sum();
        let bytes = batch * numbers * case.precision.bytes();
        Ok(Self {
            case: case.to_string(),
            class: case.class().into(),
            precision: format!("{:?}", case.precision).to_lowercase(),
            points: case.points(),
            batch,
            bytes,
            copy_bytes: bytes,
            error_limit: case.error_limit(),
            ..Self::default()
        })
    }

    /// The fastest run whose result is right becomes the peer. A wrong one is an error.
    pub fn add_cufft(&mut self, CufftRun { setting, ms, latency, error }: CufftRun) -> Result<()> {
        cufft::check(error)?;
        let least = match setting {
            Setting::Default => &mut self.cufft_default_ms,
            Setting::PatientJit => &mut self.cufft_patient_jit_ms,
        };
        *least = Some(least.map_or(ms, |least| least.min(ms)));
        if self.cufft_ms.is_none_or(|best| ms < best) {
            (self.cufft_ms, self.cufft_setting) = (Some(ms), Some(setting));
            (self.cufft_latency, self.cufft_error) = (latency, Some(error));
        }
        Ok(())
    }

    /// Fills in the verdict, and the figures that follow from the times.
    pub fn finished(self) -> Self {
        let over_ours = |ms: Option<f64>| Some(ms? / self.time_ms?);
        let within_limit = self.excessive_errors().next().is_none();
        Self {
            right: self.failure.is_none() && self.error.is_some() && within_limit,
            gb_per_s: self.time_ms.map(|ms| self.gb_per_s_at(ms)),
            over_copy: over_ours(self.copy_ms).map(f64::recip),
            inverse_ratio: over_ours(self.inverse_ms),
            speedup_cufft: over_ours(self.cufft_ms),
            speedup_textbook: over_ours(self.textbook_ms),
            speedup_cpu: over_ours(self.cpu_all_cores_ms),
            speedup_one_core: over_ours(self.cpu_one_core_ms),
            speedup_one_tile: self
                .cpu_one_tile_ms
                .zip(self.one_tile_ms)
                .map(|(cpu, gpu)| cpu / gpu),
            ..self
        }
    }

    /// The errors that are over the limit or NaN, with their names.
    pub fn excessive_errors(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let errors = [
            ("error", self.error),
            ("inverse's error", self.inverse_error),
            ("textbook's error", self.textbook_error),
        ];
        let measured = errors.into_iter().filter_map(|(name, error)| Some((name, error?)));
        measured.filter(|&(_, error)| error.is_nan() || error > self.error_limit)
    }

    pub fn gb_per_s_at(&self, ms: f64) -> f64 {
        self.bytes as f64 / ms / 1e6
    }
}

#[test]
fn the_peer_is_the_fastest_setting_of_cufft_that_is_right() {
    use Setting::{Default, PatientJit};
    let peer = |runs: &[(Setting, f64, f64)]| {
        let mut row = Row { time_ms: Some(0.5), ..Row::default() };
        for &(setting, ms, error) in runs {
            _ = row.add_cufft(CufftRun { setting, ms, latency: None, error });
        }
        let row = row.finished();
        let winner = row.cufft_setting.zip(row.speedup_cufft).zip(row.cufft_error);
        (winner, [row.cufft_default_ms, row.cufft_patient_jit_ms])
    };
    let default = (Default, 2.0, 1e-7);
    let default_wins = Some(((Default, 4.0), 1e-7));
    assert_eq!(peer(&[default]), (default_wins, [Some(2.0), None]));
    assert_eq!(peer(&[default, (PatientJit, 3.0, 2e-7)]), (default_wins, [Some(2.0), Some(3.0)]));
    assert_eq!(
        peer(&[default, (PatientJit, 1.0, 2e-7), (PatientJit, 1.5, 3e-7)]),
        (Some(((PatientJit, 2.0), 2e-7)), [Some(2.0), Some(1.0)])
    );
    for wrong in [1e-4, f64::NAN] {
        assert_eq!(peer(&[default, (PatientJit, 1.0, wrong)]), (default_wins, [Some(2.0), None]));
    }
}

#[test]
fn any_error_over_the_limit_or_nan_is_wrong() {
    let passing = || Row { error: Some(2.9e-7), ..Row::new(&"1024".parse().unwrap(), 1).unwrap() };
    assert!(passing().finished().right);
    for row in [
        Row { error: Some(3.1e-7), ..passing() },
        Row { error: Some(f64::NAN), ..passing() },
        Row { error: None, ..passing() },
        Row { inverse_error: Some(f64::NAN), ..passing() },
        Row { textbook_error: Some(1e-3), ..passing() },
        Row { failure: Some("out of memory".into()), ..passing() },
    ] {
        assert!(!row.finished().right);
    }
}
