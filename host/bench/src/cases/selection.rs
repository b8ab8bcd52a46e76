//! Which cases to run.

use super::case::Case;
use super::operation::Precision;
use super::suites::Suite;
use anyhow::{Context, Result, ensure};
use ptxfft::Algorithm;
use ptxfft::planner::{self, Limits};

#[derive(clap::Args)]
pub struct Selection {
    /// Cases such as 1000, 256x64, c2c:f64:4096, r2c:1024, c2r:1024, dct2:8x8, transpose:4096x4096, bitrev:1024, conv:256x64, fir:257, blur:1080x1920, propagate:128x128, spectrogram:1024, welch:1024 or channelize:256. With a batch, as in 1024@1, each call is timed with its launch. A view, as in 1024/sliced, is columns, transposed, sliced or stepped.
    ///
    /// The view columns goes from the columns of a matrix to columns. The others write rows: transposed reads
    /// columns, sliced reads rows with a gap of 3 elements after each, and stepped reads every second element.
    #[arg(value_name = "CASE")]
    cases: Vec<Case>,

    /// A list of cases [default: quick, if no case is named].
    #[arg(long, value_enum)]
    suite: Option<Suite>,

    /// What the random suite is drawn from [default: 1].
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Keep the cases that match one of these, such as c2c:f32:prime,r2c. Each part is an operation, a precision, a class or a shape, or `signal` for every convolution and radio case.
    #[arg(long, value_delimiter = ',', value_name = "PATTERNS")]
    only: Vec<String>,

    /// Deal the cases into N hands and keep hand K, which counts from 1.
    #[arg(long, value_name = "K/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    numbers.filter(|(k, n)| (1..=*n).contains(k)).ok_or("write K/N with K from 1 to N, as in 3/16")
}

impl Selection {
    /// The cases to run, and the names of the suite's that the kernels do not take. They must take
    /// a case that the user named.
    pub fn cases(&self, algorithm: Algorithm, limits: &Limits) -> Result<(Vec<Case>, Vec<String>)> {
        let check = |case: &Case| match case.precision {
            _ if case.operation.is_signal() && algorithm == Algorithm::Radix2 => {
                Err(ptxfft::Error::NotForRadix2)
            }
            Precision::F32 => planner::check::<f32>(&case.problem(algorithm), limits),
            Precision::F64 => planner::check::<f64>(&case.problem(algorithm), limits),
        };
        for case in &self.cases {
            check(case).with_context(|| {
                format!("the benchmark runs the kernels on any device, and they do not take {case}")
            })?;
        }
        let (supported, unsupported): (Vec<_>, Vec<_>) =
            self.chosen()?.into_iter().partition(|case| check(case).is_ok());
        Ok((supported, unsupported.iter().map(Case::to_string).collect()))
    }

    /// That of the random suite, if it was chosen.
    pub fn seed(&self) -> Option<u64> {
        (self.suite == Some(Suite::Random)).then(|| self.seed.unwrap_or(1))
    }

    fn chosen(&self) -> Result<Vec<Case>> {
        ensure!(self.seed.is_none() || self.seed().is_some(), "--seed is for `--suite random`");
        let suite = self.suite.or(self.cases.is_empty().then_some(Suite::Quick));
        let listed = suite.map(|suite| suite.cases(self.seed().unwrap_or_default()));
        let mut cases = [self.cases.clone(), listed.unwrap_or_default()].concat();
        for pattern in &self.only {
            ensure!(
                cases.iter().any(|case| matches(pattern, case)),
                "no case matches `--only {pattern}`; use operations, precisions, classes and shapes, as in c2c:f32:prime"
            );
        }
        if !self.only.is_empty() {
            cases.retain(|case| self.only.iter().any(|pattern| matches(pattern, case)));
        }
        let (hand, hands) = self.shard;
        Ok(cases.into_iter().skip(hand - 1).step_by(hands).collect())
    }
}

fn matches(pattern: &str, case: &Case) -> bool {
    let family = if case.operation.is_signal() { ":signal" } else { "" };
    let tags = format!("{case}:{}{family}", case.class());
    pattern.split(':').all(|part| tags.split(':').any(|tag| tag.eq_ignore_ascii_case(part.trim())))
}

#[test]
fn the_full_suite_has_each_class_and_shards_cover_it_once() {
    let chosen = |only: &[&str], shard| {
        let only = only.iter().map(ToString::to_string).collect();
        Selection { cases: Vec::new(), suite: Some(Suite::Full), seed: None, only, shard }
            .chosen()
            .unwrap()
    };
    let count = |pattern: &str| chosen(&[pattern], (1, 1)).len();
    assert_eq!(["c2c:f32", "c2c:f64", "r2c:f32"].map(count), [73, 69, 70]);
    assert_eq!(count("latency"), 3);
    let classes = ["pow2", "mixed", "long", "prime", "tile", "image"];
    assert_eq!(classes.map(|class| count(&format!("c2c:f32:{class}"))), [12, 16, 16, 11, 5, 10]);
    assert_eq!(chosen(&["r2c:tile", "64x64"], (1, 1)).len(), 8);
    assert_eq!(
        ["conv", "spectrogram", "welch", "fir", "blur", "propagate", "channelize"].map(count),
        [8, 3, 1, 1, 1, 1, 1]
    );

    let dealt: Vec<Case> = (1..=16).flat_map(|hand| chosen(&[], (hand, 16))).collect();
    assert!(dealt.len() == 228 && Suite::Full.cases(0).iter().all(|case| dealt.contains(case)));
}
