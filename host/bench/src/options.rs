//! What the user asks of the benchmark.

use crate::cases::{Case, Operation, Selection};
use ptxfft::Algorithm;
use std::path::{Path, PathBuf};

/// The options of `ptxfft bench`.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub(crate) selection: Selection,

    /// Print every column, the times to plan and cuFFT's pipelines, in about 170 columns.
    #[arg(long, conflicts_with_all = ["plan_only", "draw", "compare"])]
    wide: bool,

    /// Write every figure to a JSON file, which is brought up to date after each case.
    ///
    /// After a kernel's fault the driver refuses all further work from its process. On Unix the command then starts
    /// itself again, and resumes from this file.
    #[arg(long, value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,

    /// Keep the cases that the JSON file has, and run the others.
    #[arg(long, requires = "json")]
    pub(crate) resume: bool,

    /// Draw the figures, in a .svg or .png file.
    ///
    /// It shows the speed-up over cuFFT against size if more than 32 cases have one, and otherwise each contender's
    /// throughput on each case.
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,

    /// The kernels to put first. With radix2, a suite keeps only its complex powers of two.
    #[arg(long, value_enum, default_value_t)]
    pub(crate) algorithm: Algorithm,

    /// The size of each batch [default: 512, or less if the card is short of memory; 64 without a GPU].
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pub(crate) mebibytes: Option<u16>,

    /// Slow contenders to leave out, such as cpu,transfers.
    #[arg(long, value_enum, value_delimiter = ',', value_name = "CONTENDERS")]
    pub(crate) skip: Vec<Extra>,

    /// Plan each case by timing several kernels for it, which takes seconds.
    ///
    /// The inverse keeps its default plan, and launches are not counted.
    #[arg(long)]
    pub(crate) measure: bool,

    /// Time one item of each case from the host to the host, through so much of the card, beside pinned copies.
    ///
    /// An item that does not fit goes through in slabs. The host needs room for its input and its output.
    #[arg(
        long,
        value_name = "MEBIBYTES",
        requires = "cases",
        value_parser = clap::value_parser!(u32).range(1..),
        conflicts_with_all = ["suite", "wide", "json", "plot", "algorithm", "mebibytes", "skip", "measure", "plan_only", "draw", "compare"]
    )]
    pub(crate) memory_cap: Option<u32>,

    /// Run nothing, and only plan the cases, so that the driver's cache has their kernels. With --json, time the plans.
    #[arg(long, conflicts_with_all = ["resume", "plot", "measure"])]
    pub(crate) plan_only: bool,

    /// Run nothing, and draw a file of --json in that of --plot. Needs no GPU.
    #[arg(
        long,
        value_name = "FILE",
        requires = "plot",
        conflicts_with_all = ["Selection", "json", "algorithm", "mebibytes", "skip", "measure", "plan_only", "compare"]
    )]
    pub(crate) draw: Option<PathBuf>,

    /// Run nothing, and set two files of --json side by side. Needs no GPU.
    ///
    /// A ratio is for equal amounts of data, and is above 1 if B is faster. A case is in no mean if it is missing
    /// or wrong in either file, or if its batches are over 8 times apart. If neither timed a GPU, the times are
    /// rustfft's.
    #[arg(
        long,
        num_args = 2,
        value_names = ["A.json", "B.json"],
        action = clap::ArgAction::Set,
        conflicts_with_all = ["Selection", "json", "plot", "algorithm", "mebibytes", "skip", "measure", "plan_only"]
    )]
    pub(crate) compare: Vec<PathBuf>,
}

/// How much is printed. A JSON file has every figure either way.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// What fits a terminal.
    Brief,
    Wide,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Extra {
    /// rustfft, on one core and on all.
    Cpu,
    /// The kernels, from one slice of the host to another.
    Transfers,
    /// The radix-2 kernels.
    Textbook,
}

impl Options {
    /// With `--draw`, the report that is read and the picture that is written.
    pub fn drawing(&self) -> Option<(&Path, &Path)> {
        self.draw.as_deref().zip(self.plot.as_deref())
    }

    pub(crate) fn detail(&self) -> Detail {
        if self.wide { Detail::Wide } else { Detail::Brief }
    }

    pub(crate) fn wants(&self, extra: Extra) -> bool {
        !self.skip.contains(&extra)
    }

    pub(crate) fn wants_textbook_for(&self, case: &Case) -> bool {
        self.wants(Extra::Textbook)
            && self.algorithm == Algorithm::Fused
            && case.operation == Operation::C2c
            && case.points().is_power_of_two()
    }
}
