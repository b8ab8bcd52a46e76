//! A named problem, such as `c2c:f32:256x64`, `c2c:f32:1024@1` with its batch, or `c2c:f32:1024/sliced`.

use super::operation::{Operation, Precision};
use super::view::{Spacing, View};
use super::workload::Workload;
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use ptxfft::planner::{self, Limits};
use ptxfft::recipe::Recipe;
use ptxfft::{Algorithm, BitReversal, Fft, Kind, Problem, Transpose};
use std::fmt;
use std::str::FromStr;

/// The most points of a case in the classes `pow2`, `mixed` and `tile`.
pub const SMALL: usize = 16384;
/// The class of the cases that name their batch.
pub const LATENCY: &str = "latency";
/// The size of a batch on a GPU: many times any L2, so that each run goes to device memory.
pub const GPU_MEBIBYTES: usize = 512;
/// The most points of a batch that a case names: far beyond any card's memory.
const LARGEST_BATCH: usize = 1 << 40;
/// The samples of a stream whose batch has not been chosen: 512 MiB of complex values in f32.
const STREAM: usize = 1 << 26;
const OPERATIONS: &str = "c2c, r2c, c2r, dct1 to dct4, dst1 to dst4, transpose, bitrev, \
    conv, fir, blur, propagate, spectrogram, welch or channelize";

/// What the benchmark times, and `ptxfft ptx` prints the kernels of.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub(crate) operation: Operation,
    pub(crate) precision: Precision,
    pub(crate) shape: Vec<usize>,
    /// With one, the case is timed call by call.
    pub(crate) batch: Option<usize>,
    /// With one, its whole batch is one item of a plan, and `problem` is one of its lines.
    pub(crate) view: Option<View>,
}

impl Case {
    /// On a dense batch that fills the card.
    pub(crate) fn new(operation: Operation, precision: Precision, shape: Vec<usize>) -> Self {
        Self { operation, precision, shape, batch: None, view: None }
    }

    pub(crate) fn problem(&self, algorithm: Algorithm) -> Problem {
        match (self.operation, self.forward(algorithm)) {
            (Operation::C2r, Some(forward)) => forward.inverse().into(),
            (_, Some(forward)) => forward.into(),
            (Operation::Transpose, None) => {
                Transpose { rows: self.shape[0], columns: self.shape[1] }.into()
            }
            (Operation::Bitrev, None) => BitReversal { length: self.shape[0] }.into(),
            (_, None) => self
                .workload(STREAM)
                .and_then(|workload| Ok(workload.problem()?))
                .expect("parsing checks a case"),
        }
    }

    /// That of a convolution's or a radio's case, with about `points` of input.
    pub(crate) fn workload(&self, points: usize) -> Result<Workload> {
        Workload::new(self.operation, &self.shape, points)
    }

    /// The inverse of a case that is a forward transform.
    pub(crate) fn inverse(&self, algorithm: Algorithm) -> Option<Problem> {
        let forward = self.forward(algorithm).filter(|_| self.operation != Operation::C2r);
        forward.map(|forward| forward.inverse().into())
    }

    /// So many lines of a case with a view, as one item.
    pub(crate) fn viewed(&self, lines: usize) -> Option<Fft> {
        let sides = self.view?.spacing(self.points(), lines);
        Some(Spacing::apply(sides, Fft::new([lines, self.points()]).axes([1])))
    }

    fn forward(&self, algorithm: Algorithm) -> Option<Fft> {
        Some(Fft::of(self.operation.kind()?, self.shape.clone()).algorithm(algorithm))
    }

    /// Its own, or else as many items as fit `bytes`, and at least one.
    pub(crate) fn batch_in(&self, bytes: usize) -> usize {
        self.batch.unwrap_or((self.points_in(bytes) / self.points()).max(1))
    }

    /// The real side of a real transform counts, and a radio's samples count as complex values.
    pub(crate) fn points_in(&self, bytes: usize) -> usize {
        let is_real = self.operation == Operation::Blur
            || self.operation.kind().is_some_and(|kind| kind != Kind::Complex);
        bytes / self.precision.bytes() / if is_real { 1 } else { 2 }
    }

    /// The recipe for a card with these limits. That of a view is for the benchmark's usual batch.
    pub fn recipe(&self, algorithm: Algorithm, limits: &Limits) -> ptxfft::Result<Recipe> {
        let viewed = self.viewed(self.batch_in(GPU_MEBIBYTES << 20));
        let problem =
            viewed.map_or_else(|| self.problem(algorithm), |fft| fft.algorithm(algorithm).into());
        match self.precision {
            Precision::F32 => planner::plan::<f32>(&problem, limits),
            Precision::F64 => planner::plan::<f64>(&problem, limits),
        }
    }

    pub(crate) fn points(&self) -> usize {
        self.shape.iter().product()
    }

    /// The group that the benchmark averages it in.
    pub(crate) fn class(&self) -> &'static str {
        let small = self.points() <= SMALL;
        match self.shape[..] {
            _ if self.batch.is_some() => LATENCY,
            _ if self.view.is_some() => "view",
            _ if let Some(class) = self.operation.signal_class() => class,
            _ if self.operation.kind().is_none() => "permutation",
            [_] if self.has_large_prime() => "prime",
            [length] if small && length.is_power_of_two() => "pow2",
            [_] if small => "mixed",
            [_] => "long",
            [_, _] if small => "tile",
            _ => "image",
        }
    }

    /// The relative error above which a result for white noise is wrong.
    pub fn error_limit(&self) -> f64 {
        let [smooth, other] = match self.precision {
            Precision::F32 => [3e-7, 6e-7],
            Precision::F64 => [1e-15, 3e-15],
        };
        match (self.operation, self.has_large_prime()) {
            (Operation::Transpose | Operation::Bitrev, _) => 0.0,
            (Operation::Conv | Operation::Propagate, true) => 2.0 * other,
            (operation, false) if !operation.is_signal() => smooth,
            _ => other,
        }
    }

    /// Type I is a Fourier transform of twice a length that is one less, or one more.
    fn has_large_prime(&self) -> bool {
        let period = |&length: &usize| match self.operation {
            Operation::Dct1 => length - 1,
            Operation::Dst1 => length + 1,
            _ => length,
        };
        !self.shape.iter().map(period).all(planner::has_radices)
    }
}

impl FromStr for Case {
    type Err = anyhow::Error;

    /// The operation and the precision may be left out.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_lowercase();
        if matches!(&text[..], "quick" | "full" | "random") {
            bail!("that is a suite; write `--suite {text}`");
        }
        let (operation, precision, shape) = match text.split(':').collect::<Vec<_>>()[..] {
            [shape] => ("c2c", "f32", shape),
            [precision, shape] if precision.starts_with('f') && precision != "fir" => {
                ("c2c", precision, shape)
            }
            [operation, shape] => (operation, "f32", shape),
            [operation, precision, shape] => (operation, precision, shape),
            _ => bail!("a case is written operation:precision:shape, as in c2c:f32:256x64"),
        };
        let (shape, view) =
            shape.split_once('/').map_or((shape, None), |(shape, view)| (shape, Some(view)));
        let (shape, batch) =
            shape.split_once('@').map_or((shape, None), |(shape, batch)| (shape, Some(batch)));
        let lengths = shape.split(['x', '×']).map(str::parse).collect::<Result<_, _>>();
        let case =
            Self {
                operation: Operation::from_str(operation, true)
                    .ok()
                    .with_context(|| format!("the operation is {OPERATIONS}, not `{operation}`"))?,
                precision: Precision::from_str(precision, true)
                    .ok()
                    .with_context(|| format!("the precision is f32 or f64, not `{precision}`"))?,
                shape: lengths
                    .ok()
                    .with_context(|| format!("a shape is written 1024 or 256x64, not `{shape}`"))?,
                batch: batch
                    .map(str::parse)
                    .transpose()
                    .ok()
                    .context("a batch is a number, as in 1024@1")?,
                view: view.map(|view| View::from_str(view, true)).transpose().ok().context(
                    "a view is columns, transposed, sliced or stepped, as in 1024/sliced",
                )?,
            };
        ensure!(
            case.view.is_none()
                || (case.operation, case.shape.len(), case.batch) == (Operation::C2c, 1, None),
            "a view is of c2c along one axis, and --mebibytes sets its batch"
        );
        match (case.operation, case.shape.len()) {
            (Operation::Transpose, 1 | 3..) => bail!("a transpose has the shape ROWSxCOLUMNS"),
            (Operation::Bitrev, 2..) => bail!("a bit reversal has one length"),
            (operation, _) if operation.is_signal() => case.workload(STREAM).map(drop)?,
            _ => case.problem(Algorithm::Fused).layouts().map(drop)?,
        };
        if let Some(batch) = case.batch {
            let most = LARGEST_BATCH / case.points();
            ensure!(
                !case.operation.is_signal(),
                "--mebibytes sets the batch of convolution and radio"
            );
            ensure!((1..=most).contains(&batch), "the batch of this shape is from 1 to {most}");
        }
        Ok(case)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lengths: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        let batch = self.batch.map(|batch| format!("@{batch}")).unwrap_or_default();
        let view = self.view.map(|view| format!("/{view:?}")).unwrap_or_default();
        f.pad(
            &format!(
                "{:?}:{:?}:{}{batch}{view}",
                self.operation,
                self.precision,
                lengths.join("x")
            )
            .to_lowercase(),
        )
    }
}
