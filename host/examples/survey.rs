//! Times the schedules that the planner chooses among, and prints them as CSV. The constants of the
//! planner's cost model are fitted to this.
//!
//! ```text
//! cargo run -p host --example survey -- f32:rows:1000 f64:tile:64x64 f32:columns:1024x1024
//! ```

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use ptxfft::planner::{Schedule, Sweep, ranked, scheduled};
use ptxfft::recipe::Launch;
use ptxfft::{Buffer, Complex, Device, DeviceChoice, Fft, Plan, Real, cast};
use std::collections::BTreeSet;
use std::time::Duration;

const BATCH_BYTES: usize = 512 << 20;
/// How far down the planner's ranking schedules are drawn from.
const RANKED: usize = 1000;
const WARM_UP: usize = 3;
const RUNS: usize = 5;

/// Times the schedules of sweeps on the first GPU.
#[derive(Parser)]
struct Options {
    /// PRECISION:rows:LENGTH, PRECISION:columns:LENGTHxSTRIDE or PRECISION:tile:HEIGHTxWIDTH.
    #[arg(required = true)]
    sweeps: Vec<String>,

    /// How many of each sweep's cheapest schedules to time.
    #[arg(long, default_value_t = 10)]
    best: usize,

    /// How many more to draw from the rest, with a bias to the cheap ones.
    #[arg(long, default_value_t = 10)]
    others: usize,

    /// Only fill the driver's cache, which several processes can do at once.
    #[arg(long)]
    compile_only: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let device = Device::open(DeviceChoice::Gpu(0))?;
    println!(
        "sweep,rank,down,along,flat_load,flat_store,units,threads,resident,shared_bytes,predicted,copies"
    );
    let has_precision = |name: &String| name.starts_with("f32:") || name.starts_with("f64:");
    ensure!(options.sweeps.iter().all(has_precision), "each sweep starts with f32: or f64:");
    survey::<f32>(&device, &options, "f32:")?;
    survey::<f64>(&device, &options, "f64:")
}

fn survey<T: Real>(device: &Device, options: &Options, prefix: &str) -> Result<()> {
    let limits = device.limits().context("a GPU has limits")?;
    let mut random = fastrand::Rng::with_seed(1);
    let len = if options.compile_only { 0 } else { BATCH_BYTES / size_of::<Complex<T>>() };
    let noise: Vec<Complex<T>> =
        (0..len).map(|_| cast(Complex::new(random.f64() - 0.5, random.f64() - 0.5))).collect();

    for name in options.sweeps.iter().filter(|name| name.starts_with(prefix)) {
        let (sweep, problem) = parse(&name[prefix.len()..]).with_context(|| name.clone())?;
        let mut bench = (len > 0).then(|| Bench::new(device, problem, &noise)).transpose()?;
        let all = ranked::<T>(sweep, &limits, RANKED);
        let best = options.best.clamp(1, all.len());
        let mut random = fastrand::Rng::with_seed(1);
        let other =
            |_| (best as f64 * (all.len() as f64 / best as f64).powf(random.f64())) as usize;
        let ranks: BTreeSet<usize> = (0..best).chain((0..options.others).map(other)).collect();

        for &rank in ranks.range(..all.len()) {
            let (predicted, schedule) = &all[rank];
            let recipe = scheduled::<T>(sweep, schedule, &limits);
            let Launch { resident_blocks, shared_bytes, .. } = recipe.launches[0];
            // SAFETY: the recipe is the planner's, for one of its own schedules.
            let plan = unsafe { Plan::<T>::from_recipe(device, recipe) }?;
            let Some(bench) = &mut bench else { continue };
            let copies = bench.copies(&plan).with_context(|| format!("{name}: {schedule:?}"))?;

            let Schedule { down, along, flat_load, flat_store, units, threads } = schedule;
            let [down, along] = [down, along]
                .map(|radices| radices.iter().map(u32::to_string).collect::<Vec<_>>().join(" "));
            print!("{name},{rank},{down},{along},{flat_load},{flat_store},{units},{threads},");
            println!("{},{shared_bytes},{predicted:.3},{copies:.3}", resident_blocks.unwrap_or(1));
        }
    }
    Ok(())
}

fn parse(text: &str) -> Result<(Sweep, Fft)> {
    let (kind, shape) = text.split_once(':').context("no shape")?;
    let shape: Vec<u32> = shape.split('x').map(str::parse).collect::<Result<_, _>>()?;
    let whole = Fft::new(shape.iter().map(|&length| length as usize).collect::<Vec<_>>());
    Ok(match (kind, &shape[..]) {
        ("rows", &[length]) => (Sweep::Rows { length }, whole),
        ("columns", &[length, stride]) => {
            (Sweep::Columns { length, stride: stride.into() }, whole.axes([0]))
        }
        ("tile", &[height, width]) => (Sweep::Tile { height, width }, whole),
        _ => bail!("not a sweep"),
    })
}

/// One sweep's batch on the card, and the right answer for its first item.
struct Bench<'a, T> {
    device: &'a Device,
    input: Buffer<Complex<T>>,
    output: Buffer<Complex<T>>,
    item: &'a [Complex<T>],
    expected: Vec<Complex<T>>,
    copy: Duration,
}

impl<'a, T: Real> Bench<'a, T> {
    fn new(device: &'a Device, problem: Fft, noise: &'a [Complex<T>]) -> Result<Self> {
        let reference = Plan::new(&Device::open(DeviceChoice::Cpu)?, problem)?;
        let item = &noise[..reference.input().pitch];
        let mut expected = item.to_vec();
        reference.run_in_place(&mut expected)?;
        let input = device.upload(&noise[..noise.len() / item.len() * item.len()])?;
        let (mut output, stream) = (device.zeros(input.len())?, device.stream()?);
        let copy = median(stream.time(4 * WARM_UP + RUNS, || stream.copy(&input, &mut output))?);
        Ok(Self { device, input, output, item, expected, copy })
    }

    fn copies(&mut self, plan: &Plan<T>) -> Result<f64> {
        let mut result = self.item.to_vec();
        plan.run_in_place(&mut result)?;
        let off = |(a, b): (&Complex<T>, &Complex<T>)| (a - b).norm_sqr().widen();
        let whole: f64 = self.expected.iter().map(|value| value.norm_sqr().widen()).sum();
        let error = (result.iter().zip(&self.expected).map(off).sum::<f64>() / whole).sqrt();
        ensure!(error < 1e-6, "the result is wrong by {error:.1e}");

        let stream = self.device.stream()?;
        let times =
            stream.time(WARM_UP + RUNS, || plan.enqueue(&stream, &self.input, &mut self.output))?;
        Ok(median(times).div_duration_f64(self.copy))
    }
}

/// Of the last runs.
fn median(mut times: Vec<Duration>) -> Duration {
    let mut last = times.split_off(times.len() - RUNS);
    last.sort();
    last[RUNS / 2]
}
