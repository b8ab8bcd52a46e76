//! The benchmark's figures, as `--json` writes them. One that was not measured is `null`.

use super::cufft;
use crate::case::{Case, Precision};
use ptxfft::{Algorithm, Device};
use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    /// The card's name, or "simulator".
    pub device: String,
    pub gpu_timed: bool,
    pub algorithm: String,
    pub cufft_version: Option<String>,
    pub cpu_threads: usize,
    pub cases: Vec<Row>,
    /// The suite's cases that were left out.
    pub unsupported: Vec<String>,
}

/// Times are for the whole batch.
#[derive(Default, Serialize)]
pub struct Row {
    pub case: String,
    pub class: &'static str,
    pub precision: &'static str,
    pub points: usize,
    pub batch: usize,
    /// Those read plus those written.
    pub bytes: usize,

    pub error: f64,
    pub error_limit: f64,
    pub plan_ms: Option<f64>,
    pub time_ms: Option<f64>,
    pub with_transfers_ms: Option<f64>,

    pub copy_ms: Option<f64>,
    pub cufft_ms: Option<f64>,
    pub cufft_error: Option<f64>,
    pub textbook_ms: Option<f64>,
    pub textbook_error: Option<f64>,
    pub cpu_one_core_ms: Option<f64>,
    pub cpu_all_cores_ms: Option<f64>,

    pub gb_per_s: Option<f64>,
    pub over_copy: Option<f64>,
    pub speedup_cufft: Option<f64>,
    pub speedup_textbook: Option<f64>,
    /// Over all cores.
    pub speedup_cpu: Option<f64>,
}

impl Report {
    pub fn new(device: &Device, algorithm: Algorithm, unsupported: Vec<String>) -> Self {
        Self {
            device: device.card().map_or("simulator", |card| &card.name).to_owned(),
            gpu_timed: device.card().is_some(),
            algorithm: format!("{algorithm:?}").to_lowercase(),
            cufft_version: device.card().and_then(|_| cufft::version()),
            cpu_threads: rayon::current_num_threads(),
            cases: Vec::new(),
            unsupported,
        }
    }
}

impl Row {
    pub fn new(case: &Case, batch: usize) -> Self {
        let (precision, element_bytes) = match case.precision {
            Precision::F32 => ("f32", 8),
            Precision::F64 => ("f64", 16),
        };
        Self {
            case: case.to_string(),
            class: case.class(),
            precision,
            points: case.points(),
            batch,
            bytes: 2 * batch * case.points() * element_bytes,
            error: f64::NAN,
            error_limit: case.error_limit(),
            ..Self::default()
        }
    }

    /// Fills in the figures that follow from the times.
    pub fn with_ratios(self) -> Self {
        let speedup = |peer_ms: Option<f64>| Some(peer_ms? / self.time_ms?);
        Self {
            gb_per_s: self.time_ms.map(|ms| self.gb_per_s_at(ms)),
            over_copy: speedup(self.copy_ms).map(f64::recip),
            speedup_cufft: speedup(self.cufft_ms),
            speedup_textbook: speedup(self.textbook_ms),
            speedup_cpu: speedup(self.cpu_all_cores_ms),
            ..self
        }
    }

    pub fn gb_per_s_at(&self, ms: f64) -> f64 {
        self.bytes as f64 / ms / 1e6
    }

    /// Whether both kinds of our kernels are within the limit. NaN is not.
    pub fn is_right(&self) -> bool {
        [self.error].iter().chain(&self.textbook_error).all(|&error| error <= self.error_limit)
    }
}

#[test]
fn an_error_over_the_limit_or_nan_is_wrong() {
    let row = |error, textbook_error| Row {
        error,
        textbook_error,
        ..Row::new(&"1024".parse().unwrap(), 1)
    };
    assert!(row(2.9e-7, None).is_right());
    assert!(!row(3.1e-7, None).is_right());
    assert!(!row(f64::NAN, None).is_right());
    assert!(!row(1e-7, Some(1e-3)).is_right());
}
