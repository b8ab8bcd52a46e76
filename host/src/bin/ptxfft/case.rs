//! A named problem, such as `c2c:f32:256x64`.

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use ptxfft::{Algorithm, BitReversal, Fft, Problem, Transpose};
use std::fmt;
use std::str::FromStr;

/// The most points of a case in the classes `pow2`, `mixed` and `tile`.
const SMALL: usize = 16384;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Operation {
    C2c,
    Transpose,
    Bitrev,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub operation: Operation,
    pub precision: Precision,
    pub shape: Vec<usize>,
}

impl Case {
    pub fn problem(&self, algorithm: Algorithm) -> Problem {
        match self.operation {
            Operation::C2c => Fft::new(self.shape.clone()).algorithm(algorithm).into(),
            Operation::Transpose => {
                Transpose { rows: self.shape[0], columns: self.shape[1] }.into()
            }
            Operation::Bitrev => BitReversal { length: self.shape[0] }.into(),
        }
    }

    pub fn points(&self) -> usize {
        self.shape.iter().product()
    }

    /// The group that the benchmark averages it in.
    pub fn class(&self) -> &'static str {
        let small = self.points() <= SMALL;
        match self.shape[..] {
            _ if self.operation != Operation::C2c => "permutation",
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
        match (self.operation, self.precision, self.has_large_prime()) {
            (Operation::Transpose | Operation::Bitrev, ..) => 0.0,
            (_, Precision::F32, false) => 3e-7,
            (_, Precision::F32, true) => 6e-7,
            (_, Precision::F64, false) => 1e-15,
            (_, Precision::F64, true) => 3e-15,
        }
    }

    fn has_large_prime(&self) -> bool {
        !self.shape.iter().all(|&length| ptxfft::planner::has_radices(length))
    }
}

impl FromStr for Case {
    type Err = anyhow::Error;

    /// The operation and the precision may be left out.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_lowercase();
        if matches!(&text[..], "quick" | "full") {
            bail!("that is a suite; write `--suite {text}`");
        }
        let (operation, precision, shape) = match text.split(':').collect::<Vec<_>>()[..] {
            [shape] => ("c2c", "f32", shape),
            [precision, shape] if precision.starts_with('f') => ("c2c", precision, shape),
            [operation, shape] => (operation, "f32", shape),
            [operation, precision, shape] => (operation, precision, shape),
            _ => bail!("a case is written operation:precision:shape, as in c2c:f32:256x64"),
        };
        let lengths = shape.split(['x', '×']).map(str::parse).collect::<Result<_, _>>();
        let case = Self {
            operation: Operation::from_str(operation, true).ok().with_context(|| {
                format!("the operation is c2c, transpose or bitrev, not `{operation}`")
            })?,
            precision: Precision::from_str(precision, true)
                .ok()
                .with_context(|| format!("the precision is f32 or f64, not `{precision}`"))?,
            shape: lengths
                .ok()
                .with_context(|| format!("a shape is written 1024 or 256x64, not `{shape}`"))?,
        };
        match (case.operation, case.shape.len()) {
            (Operation::Transpose, 1 | 3..) => bail!("a transpose has the shape ROWSxCOLUMNS"),
            (Operation::Bitrev, 2..) => bail!("a bit reversal has one length"),
            _ => case.problem(Algorithm::Fused).layouts().map(drop)?,
        };
        Ok(case)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lengths: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        f.pad(
            &format!("{:?}:{:?}:{}", self.operation, self.precision, lengths.join("x"))
                .to_lowercase(),
        )
    }
}
