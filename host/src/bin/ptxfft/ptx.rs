//! `ptxfft ptx`: prints the kernels that a case is fused into.

use anyhow::Result;
use ptxfft::planner::Limits;
use ptxfft::recipe::{Interleaving, Launch, SmallBatch};
use ptxfft::{Algorithm, fuser};
use ptxfft_bench::Case;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    /// Such as 1000, 256x64, c2c:f64:4096, r2c:1024, dct2:8x8, conv:256x64, propagate:128x128 or welch:1024.
    case: Case,

    /// The kind of card to plan for.
    #[arg(long, value_enum, default_value = "sm_90")]
    card: Generation,

    /// Which kernels to print.
    #[arg(long, value_enum, default_value_t)]
    algorithm: Algorithm,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Generation {
    #[value(name = "sm_75")]
    Turing,
    #[value(name = "sm_80")]
    Ampere,
    #[value(name = "sm_89", alias = "sm_86", alias = "sm_120")]
    Ada,
    #[value(name = "sm_90")]
    Hopper,
}

pub fn run(options: &Options) -> Result<()> {
    ptxfft_bench::ensure_current_ptx()?;
    let limits = match options.card {
        Generation::Turing => Limits::SM_75,
        Generation::Ampere => Limits::SM_80,
        Generation::Ada => Limits::SM_89,
        Generation::Hopper => Limits::SM_90,
    };
    let recipe = options.case.recipe(options.algorithm, &limits)?;
    let mut out = std::io::stdout().lock();
    let describe = |Launch { name, threads, shared_bytes, .. }: &Launch| {
        format!("{name}: {threads} threads, {shared_bytes} bytes of shared memory")
    };
    for launch in &recipe.launches {
        writeln!(out, "// {}", describe(launch))?;
        if let Some(Interleaving { least_items, launches: [_, all], .. }) =
            launch.interleaving.as_deref()
        {
            writeln!(out, "//   for a batch of {least_items} or more, {}", describe(all))?;
        }
        let Some(SmallBatch { most_items, launches, .. }) = &launch.small_batch else { continue };
        for launch in launches {
            writeln!(out, "//   for a batch of up to {most_items}, {}", describe(launch))?;
        }
    }
    Ok(out.write_all(fuser::fuse(&recipe)?.ptx.as_bytes())?)
}
