//! Times the candidates and schedules that the planner chooses among, one launch at a time, and prints
//! them as CSV. The constants of the planner's cost model are fitted to this. It checks no results.
//!
//! ```text
//! cargo run -p host --example survey -- c2c:f32:1000 r2c:f64:64x64 c2r:f32:1048576
//! ```

use crate::data::noise::Noise;
use crate::stale::ensure_current_ptx;
use crate::timing::graph;
use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use ptxfft::planner::{self, Candidate, InterleavingTrial, Limits, Schedule, Trial, ranked};
use ptxfft::recipe::Launch;
use ptxfft::{
    Bins, Buffer, Channels, Complex, Convolution, Device, DeviceChoice, Fft, Format, Measure, Mode,
    Plan, Problem, Real, Samples, Spectra, Stream,
};
use std::collections::BTreeSet;
use std::time::Duration;

/// Bluestein's padding takes up to this many times the data.
const SCRATCH_BATCHES: usize = 8;
/// How far down the planner's ranking schedules are drawn from.
const RANKED: usize = 300;
const WARM_UP: usize = 2;
const RUNS: usize = 5;
/// The columns that describe a schedule.
const SCHEDULE: &str = "radices,flat_load,flat_store,units,threads";

/// Times the launches of transforms on the first GPU.
#[derive(Parser)]
#[command(name = "survey")]
struct Options {
    /// An operation, then f32 or f64, then the shape, as in r2c:f32:512x512. The operations are c2c,
    /// r2c, c2r, conv, taps257, blur31, spectrogram, welch and channels.
    #[arg(required = true)]
    cases: Vec<String>,

    /// How many of each case's cheapest candidates to time.
    #[arg(long, alias = "routes", default_value_t = 4)]
    candidates: usize,

    /// How many of the cheapest schedules to time, for each kernel of the first candidate.
    #[arg(long, default_value_t = 5)]
    best: usize,

    /// How many more to draw from the rest, with a bias to the cheap ones.
    #[arg(long, default_value_t = 5)]
    others: usize,

    /// Time each form for small batches instead, in microseconds, with so many items.
    #[arg(long, value_delimiter = ',', value_name = "ITEMS")]
    batches: Vec<usize>,

    /// Time so many ways to interleave each candidate's kernels instead, with the radices that they have and with any.
    #[arg(long, value_name = "COUNT", conflicts_with = "batches")]
    interleavings: Option<usize>,

    /// The size of a batch that fills the card.
    #[arg(long, default_value_t = 512)]
    mebibytes: usize,

    /// Only fill the driver's cache, which several processes can do at once.
    #[arg(long)]
    compile_only: bool,
}

/// Surveys the cases on the process's command line.
pub fn survey() -> Result<()> {
    let options = Options::parse();
    ensure_current_ptx()?;
    let device = Device::open(DeviceChoice::Gpu(0))?;
    match options.batches.is_empty() {
        true if options.interleavings.is_some() => println!(
            "case,candidate,name,own_radices,schedules,slack,resident,shared_bytes,predicted,copies"
        ),
        true => println!(
            "case,candidate,launch,name,rank,{SCHEDULE},resident,shared_bytes,predicted,copies"
        ),
        false => println!("case,launch,form,part,name,{SCHEDULE},batch,predicted,microseconds"),
    }
    let has_precision = |name: &String| name.contains(":f32:") || name.contains(":f64:");
    ensure!(options.cases.iter().all(has_precision), "each case has :f32: or :f64: in it");
    survey_in::<f32>(&device, &options, ":f32:")?;
    survey_in::<f64>(&device, &options, ":f64:")
}

fn survey_in<T: Real>(device: &Device, options: &Options, precision: &str) -> Result<()> {
    if !options.cases.iter().any(|name| name.contains(precision)) {
        return Ok(());
    }
    let limits = device.limits().context("a GPU has limits")?;
    let bench = (!options.compile_only)
        .then(|| Bench::<T>::new(device, options.mebibytes << 20))
        .transpose()?;
    for name in &options.cases {
        let Some((operation, shape)) = name.split_once(precision) else { continue };
        let problem = parse(operation, shape).with_context(|| name.clone())?;
        if !options.batches.is_empty() {
            for line in survey_forms(device, &limits, bench.as_ref(), &problem, &options.batches)? {
                println!("{name},{line}");
            }
            continue;
        }
        let mut seen = BTreeSet::new();
        for number in 0..options.candidates {
            let candidate = planner::candidate::<T>(&problem, &limits, number)?
                .context("it has no candidate")?;
            if !seen.insert(format!("{candidate:?}")) {
                break;
            }
            let wanted = if number == 0 { [options.best, options.others] } else { [2, 0] };
            let lines = match options.interleavings {
                Some(count) => {
                    survey_interleavings(device, &limits, bench.as_ref(), &candidate, count)
                }
                None => survey_candidate(device, &limits, bench.as_ref(), &candidate, wanted),
            };
            for line in lines? {
                println!("{name},{number},{line}");
            }
        }
    }
    Ok(())
}

/// A line of CSV for each launch and each of its sampled schedules.
fn survey_candidate<T: Real>(
    device: &Device,
    limits: &Limits,
    bench: Option<&Bench<T>>,
    candidate: &Candidate,
    [best, others]: [usize; 2],
) -> Result<Vec<String>> {
    let depth = if others > 0 { RANKED } else { 4 * best };
    let lists: Vec<_> =
        candidate.kernels().iter().map(|kernel| ranked::<T>(kernel, limits, depth)).collect();
    let mut schedules: Vec<Schedule> = lists.iter().map(|list| list[0].1.clone()).collect();
    let mut lines = Vec::new();
    for (launch, list) in lists.iter().enumerate() {
        let mut random = fastrand::Rng::with_seed(1);
        let other =
            |_| (best as f64 * (list.len() as f64 / best as f64).powf(random.f64())) as usize;
        let ranks: BTreeSet<usize> = (0..best).chain((0..others).map(other)).collect();
        for &rank in ranks.range(..list.len()) {
            let (predicted, schedule) = &list[rank];
            schedules[launch] = schedule.clone();
            let mut recipe = candidate.recipe::<T>(&schedules, limits);
            let only = Launch {
                small_batch: None,
                interleaving: None,
                ..recipe.launches.swap_remove(launch)
            };
            recipe.launches = vec![only.clone()];
            // SAFETY: the launch is the planner's. Alone, it only computes from other numbers.
            let plan = unsafe { Plan::<T>::from_recipe(device, recipe) }?;
            let Some(bench) = bench else { continue };
            let plan = bench.with_operand(plan)?;

            let (Launch { name, resident_blocks, shared_bytes, .. }, copies) =
                (only, bench.copies(&plan)?);
            let (schedule, resident) = (columns(schedule), resident_blocks.unwrap_or(1));
            lines.push(format!(
                "{launch},{name},{rank},{schedule},{resident},{shared_bytes},{predicted:.3},{copies:.3}"
            ));
        }
    }
    Ok(lines)
}

/// A line of CSV for the candidate's separate launches, and one for each way to interleave them.
fn survey_interleavings<T: Real>(
    device: &Device,
    limits: &Limits,
    bench: Option<&Bench<T>>,
    candidate: &Candidate,
    count: usize,
) -> Result<Vec<String>> {
    let time = |recipe| {
        // SAFETY: the recipe is the planner's.
        let plan = unsafe { Plan::<T>::from_recipe(device, recipe) }?;
        plan.scratch_bytes(1);
        bench.map_or(Ok(0.0), |bench| bench.copies(&bench.with_operand(plan)?))
    };
    let kernels = candidate.kernels();
    if !(2..=3).contains(&kernels.len()) {
        return Ok(Vec::new());
    }
    let (costs, own): (Vec<_>, Vec<_>) =
        kernels.iter().map(|kernel| ranked::<T>(kernel, limits, 24).swap_remove(0)).unzip();
    let all = |schedules: &[Schedule]| {
        Vec::from_iter(schedules.iter().map(columns)).join("+").replace(',', " ")
    };
    let name = Vec::from_iter(kernels.iter().map(|kernel| kernel.name())).join("+");
    let apart =
        time(candidate.recipe::<T>(&own, &Limits { interleaves_passes: false, ..*limits }))?;
    let mean = costs.iter().sum::<f64>() / costs.len() as f64;
    let mut lines = vec![format!("{name},true,{},,,,{mean:.3},{apart:.3}", all(&own))];
    // So that it also tries groups that the planner takes for too large.
    let roomy = Limits { cache_bytes: 2 * limits.cache_bytes, ..*limits };
    for like in [&own[..], &[]] {
        for InterleavingTrial { cost, schedules, slack, recipe } in
            candidate.interleaving_trials(T::FORMAT, like, count, &roomy)
        {
            let launch = recipe.every_launch_and_interleaving().last().context("it has one")?;
            let (resident, shared) = (launch.resident_blocks.unwrap_or(1), launch.shared_bytes);
            let (is_own, schedules, copies) = (!like.is_empty(), all(&schedules), time(recipe)?);
            lines.push(format!(
                "{name},{is_own},{schedules},{slack},{resident},{shared},{cost:.3},{copies:.3}"
            ));
        }
    }
    Ok(lines)
}

/// A line of CSV for each launch that might run for a small batch, and each batch that is small for it.
fn survey_forms<T: Real>(
    device: &Device,
    limits: &Limits,
    bench: Option<&Bench<T>>,
    problem: &Problem,
    batches: &[usize],
) -> Result<Vec<String>> {
    let candidate = planner::candidate::<T>(problem, limits, 0)?.context("it has no candidate")?;
    let mut lines = Vec::new();
    for (launch, kernel) in candidate.kernels().iter().enumerate() {
        let (_, schedule) = &ranked::<T>(kernel, limits, 24)[0];
        for Trial { form, part, schedule: own, latency, recipe } in
            candidate.small_batch_trials(T::FORMAT, kernel, schedule, limits)
        {
            let name = recipe.launches[0].name.clone();
            // SAFETY: the launch is the planner's. Alone, it only computes from other numbers.
            let plan = unsafe { Plan::<T>::from_recipe(device, recipe) }?;
            let Some(bench) = bench else { continue };
            let plan = bench.with_operand(plan)?;
            let most = bench.bytes.min(limits.cache_bytes as usize) / 2 / item_bytes(&plan)[0];
            for &batch in batches.iter().filter(|&&batch| batch <= most) {
                let time =
                    graph::microseconds(device, &bench.stream, || bench.enqueue(&plan, batch))?;
                let (schedule, predicted) = (columns(&own), latency.microseconds(batch as u64));
                lines.push(format!(
                    "{launch},{form},{part},{name},{schedule},{batch},{predicted:.2},{time:.2}"
                ));
            }
        }
    }
    Ok(lines)
}

fn columns(Schedule { radices, flat_load, flat_store, units, threads }: &Schedule) -> String {
    let radices = format!("{radices:?}").replace(',', "");
    format!("{radices},{flat_load},{flat_store},{units},{threads}")
}

/// Those of the input and of the output.
fn item_bytes<T: Real>(plan: &Plan<T>) -> [usize; 2] {
    [plan.input(), plan.output()]
        .map(|side| side.pitch * side.parts() * side.format.map_or(size_of::<T>(), Format::bytes))
}

fn parse(operation: &str, shape: &str) -> Result<Problem> {
    let shape: Vec<usize> = shape.split('x').map(str::parse).collect::<Result<_, _>>()?;
    let (samples, n) = (Samples::full_scale(Format::I8, true), shape[0]);
    let spectra = |hop, measure| {
        let window = vec![0.5; n].into();
        Spectra {
            samples,
            window,
            length: n,
            hop,
            remove_mean: false,
            bins: Bins::Centred,
            measure,
        }
        .into()
    };
    Ok(match operation {
        "c2c" => Fft::new(shape).into(),
        "r2c" => Fft::real(shape).into(),
        "c2r" => Fft::real(shape).inverse().into(),
        "conv" => Problem::Convolution(Convolution::new(shape.clone(), shape).mode(Mode::Circular)),
        "taps257" => Problem::Convolution(Convolution::new(shape, [257])),
        "blur31" => Problem::Convolution(Convolution::real(shape, [31, 31]).mode(Mode::Same)),
        "spectrogram" => spectra(n, Measure::Power),
        "welch" => spectra(n / 2, Measure::Sum(32)),
        "channels" => Channels {
            samples,
            channels: n,
            oversampling: 2,
            taps: vec![0.5; 12 * n].into(),
            frames: 1024,
        }
        .into(),
        _ => bail!("not an operation"),
    })
}

/// Noise on the card: an input, an output and scratch.
struct Bench<T: Real> {
    device: Device,
    stream: Stream,
    buffers: [Buffer<T>; 3],
    /// The size of the input.
    bytes: usize,
    /// The time to copy it.
    copy: Duration,
}

impl<T: Real> Bench<T> {
    fn new(device: &Device, bytes: usize) -> Result<Self> {
        let mut noise = Noise::<T>::new(device);
        let [input, output, scratch] = [1, 2, SCRATCH_BATCHES]
            .map(|batches| noise.buffer::<T>(batches * bytes / size_of::<T>()));
        let (input, output, scratch, stream) = (input?, output?, scratch?, device.stream()?);
        let mut target = device.zeros(input.len())?;
        let copy = median(stream.time(4 * RUNS, || stream.copy(&input, &mut target))?);
        Ok(Self { device: device.clone(), stream, buffers: [input, output, scratch], bytes, copy })
    }

    fn with_operand(&self, plan: Plan<T>) -> Result<Plan<T>> {
        match plan.operand_len() {
            0 => Ok(plan),
            len => Ok(plan.with_operand(
                self.device.upload(&vec![Complex::new(T::one(), T::one()); len])?.into(),
            )?),
        }
    }

    /// The batch must fit the buffers.
    fn enqueue(&self, plan: &Plan<T>, batch: usize) -> Result<()> {
        let [input, output, scratch] =
            self.buffers.each_ref().map(|buffer| buffer.device_address().expect("on a GPU"));
        let stream = self.stream.cuda_handle().context("on a GPU")?;
        // SAFETY: each buffer holds the batch, with an item to spare if they overlap.
        Ok(unsafe { plan.enqueue_raw(stream, input, output, Some(scratch), batch) }?)
    }

    /// The time of a plan, in copies of its input and output.
    fn copies(&self, plan: &Plan<T>) -> Result<f64> {
        let [from, to] = item_bytes(plan);
        let batch = (self.bytes / from.max(to / 2)
            - usize::from(plan.input().span > plan.input().pitch))
        .min(SCRATCH_BATCHES * self.bytes / plan.scratch_bytes(1).max(1));
        ensure!(batch > 0, "an item is larger than the batch");
        let time = median(self.stream.time(WARM_UP + RUNS, || self.enqueue(plan, batch))?);
        Ok(time.div_duration_f64(self.copy) * (2 * self.bytes) as f64
            / (batch * (from + to)) as f64)
    }
}

/// Of the last runs.
fn median(mut times: Vec<Duration>) -> Duration {
    let mut last = times.split_off(times.len() - RUNS);
    last.sort();
    last[RUNS / 2]
}
