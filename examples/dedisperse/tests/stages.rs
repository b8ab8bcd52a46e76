//! The stages against direct sums in f64. They run in the simulator unless `PTXFFT_DEVICE` names
//! another device.

use dedisperse::{Band, K, dechirp, detect};
use gpu_kernels::divisor::Divisor;
use ptxfft::planner::{self, Limits};
use ptxfft::{Complex, Device, DeviceChoice, Fft, Pipeline, Plan, Real, cast, fuser};
use std::f64::consts::TAU;
use std::process::Command;

type Signal = Vec<Complex<f64>>;

const CHANNELS: usize = 3;
const LOWEST: f64 = 1400.0;
const WIDTH: f64 = 1.0;
const MEASURE: f64 = 26.76;

fn device() -> Device {
    Device::open(DeviceChoice::from_env().unwrap().unwrap_or(DeviceChoice::Simulator)).unwrap()
}

/// Exact in both precisions.
fn noise(len: usize) -> Signal {
    let mut random = fastrand::Rng::with_seed(1);
    (0..len).map(|_| cast(Complex::new(random.f32() - 0.5, random.f32() - 0.5))).collect()
}

fn direct_sum(line: &[Complex<f64>], sign: f64) -> Signal {
    let n = line.len();
    let root = |k: usize| Complex::cis(sign * TAU * (k % n) as f64 / n as f64);
    (0..n).map(|k| (0..n).map(|j| line[j] * root(j * k)).sum()).collect()
}

/// Holds the relative error to 1e-6 in f32. In f64 the chirp's phase, of some ten turns, sets the limit.
#[track_caller]
fn check<T: Real>(device: &Device, pipeline: Pipeline, input: &Signal, expected: &Signal) {
    let mut data: Vec<Complex<T>> = input.iter().copied().map(cast).collect();
    Plan::new(device, pipeline).unwrap().run_in_place(&mut data).unwrap();
    let off: f64 =
        data.iter().zip(expected).map(|(&a, b)| (cast::<T, f64>(a) - b).norm_sqr()).sum();
    let error = (off / expected.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt();
    let limit = if size_of::<T>() == 4 { 1e-6 } else { 2e-14 };
    assert!(error <= limit, "{} values: the error is {error:.2e}", input.len());
}

fn dedispersion<T: Real>(length: usize) -> Pipeline {
    let [channels, samples] = [CHANNELS, length].map(|count| Divisor::new(count as u64));
    let band = Band { channels, samples, lowest: LOWEST, width: WIDTH };
    let rows = Pipeline::new(Fft::new([CHANNELS, length]).axes([1]));
    // SAFETY: the stage touches only its value.
    unsafe { rows.between(dechirp::bind::<T>(band, MEASURE)) }
}

fn detection<T: Real>(length: usize) -> Pipeline {
    // SAFETY: the stage touches only its value.
    unsafe { dedispersion::<T>(length).after(detect::bind::<T>()) }
}

fn dedispersed(rows: &Signal, length: usize) -> Signal {
    let row = |(row, samples): (usize, &[Complex<f64>])| {
        let centre = LOWEST + WIDTH * (row % CHANNELS) as f64;
        let mut spectrum = direct_sum(samples, -1.0);
        for (bin, value) in spectrum.iter_mut().enumerate() {
            let signed = (bin + length / 2) % length;
            let f = WIDTH * (signed as f64 - (length / 2) as f64) / length as f64;
            let turns = K * MEASURE * f * f / (centre * centre * (centre + f));
            *value *= Complex::cis(-TAU * turns.fract()) / length as f64;
        }
        direct_sum(&spectrum, 1.0)
    };
    rows.chunks(length).enumerate().flat_map(row).collect()
}

fn check_dedispersion(device: &Device, length: usize) {
    let input = noise(2 * CHANNELS * length);
    let voltages = dedispersed(&input, length);
    check::<f32>(device, dedispersion::<f32>(length), &input, &voltages);
    check::<f64>(device, dedispersion::<f64>(length), &input, &voltages);
    let powers = voltages.iter().map(|voltage| voltage.norm_sqr().into()).collect();
    check::<f32>(device, detection::<f32>(length), &input, &powers);
    check::<f64>(device, detection::<f64>(length), &input, &powers);
}

#[test]
fn dedispersion_equals_the_direct_sums() {
    for length in [256, 225, 101] {
        check_dedispersion(&device(), length);
    }
}

#[test]
fn so_does_that_of_rows_too_long_for_a_block() {
    check_dedispersion(&device().with_shared_cap(1 << 10), 600);
}

#[test]
fn both_transforms_and_both_stages_are_one_launch() {
    let recipe = planner::plan::<f32>(&detection::<f32>(4096).into(), &Limits::SM_90).unwrap();
    assert_eq!(
        (recipe.launches.len(), recipe.scratch.iter().map(|array| array.pitch).sum::<usize>()),
        (1, 0)
    );
}

/// Three crates' stages in one kernel, all of them named `scale`.
fn namesakes<T: Real>() -> Pipeline {
    let (letters, two) = (Divisor::new(6u32), T::narrow(2.0));
    // SAFETY: each word has six letters.
    unsafe {
        Pipeline::new(Fft::new([60]))
            .before(castor::scale::bind::<T>(letters))
            .after(pollux::scale::bind::<T>(letters))
            .after(gpu_kernels::pointwise::scale::bind::<T>(two, two))
    }
}

#[test]
fn crates_keep_their_own_stages_and_statics_under_equal_names() {
    let spelled = |line: &Signal, words: &str| -> Signal {
        line.iter().zip(words.bytes().cycle()).map(|(x, letter)| x * f64::from(letter)).collect()
    };
    let input = noise(60);
    let spectrum = direct_sum(&spelled(&input, "castorgemini"), -1.0);
    let expected = spelled(&spectrum, "polluxgemini").iter().map(|x| 2.0 * x).collect();
    check::<f32>(&device(), namesakes::<f32>(), &input, &expected);
    check::<f64>(&device(), namesakes::<f64>(), &input, &expected);

    let ptx = ptx::<f32>(namesakes::<f32>(), &Limits::SM_90);
    for word in ["castor", "pollux"] {
        let letters = format!("{:?}", word.as_bytes()).replace('[', "{").replace(']', "}");
        assert_eq!(ptx.matches(&letters).count(), 1, "{word}");
    }
}

fn ptx<T: Real>(pipeline: Pipeline, limits: &Limits) -> String {
    fuser::fuse(&planner::plan::<T>(&pipeline.into(), limits).unwrap()).unwrap().ptx
}

fn assemble<T: Real>(pipeline: Pipeline) {
    // An sm_120 card has the limits of an sm_89 one.
    for (architecture, limits) in
        [("sm_75", Limits::SM_75), ("sm_90", Limits::SM_90), ("sm_120", Limits::SM_89)]
    {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("fused.ptx"), ptx::<T>(pipeline.clone(), &limits))
            .unwrap();
        let mut ptxas = Command::new("ptxas");
        ptxas.current_dir(&folder).args(["--warning-as-error", "-arch", architecture, "fused.ptx"]);
        assert!(ptxas.status().expect("ptxas is on the PATH").success(), "{pipeline:?}");
    }
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn the_fused_kernels_assemble() {
    assemble::<f32>(detection::<f32>(4096));
    assemble::<f32>(detection::<f32>(1 << 16));
    assemble::<f64>(detection::<f64>(1009));
    assemble::<f32>(namesakes::<f32>());
    assemble::<f64>(namesakes::<f64>());
}
