//! The extraction of one channel.

use super::signal::{Signal, any_samples, every_samples, with_type};
use super::{LONG, POOL, Verdict, chunks, compare, judge_all, precision, sums, values, widen};
use crate::support::{DEVICE, Precision, draw, real_noise, same_bits, sweep};
use fastrand::Rng;
use gpu_kernels::roots::root;
use ptxfft::planner::{Limits, plan};
use ptxfft::{Band, Complex, Extraction, Extractor, Plan, Real, Samples, fuser};

/// A power of two, so that a whole number of hertz has an exact phase at any index.
const RATE: u64 = 1 << 21;

/// The outputs for a stream that starts with one, from the phase of each of its samples.
fn expected(
    taps: &[f64],
    decimation: usize,
    stream: &[Complex<f64>],
    oscillator: impl Fn(u64) -> Complex<f64>,
) -> Vec<Complex<f64>> {
    let shifted: Vec<_> = stream.iter().zip(0..).map(|(x, n)| x * oscillator(n)).collect();
    let output = |samples: &[Complex<f64>]| sums::sum(0..taps.len(), &|j| taps[j] * samples[j]);
    shifted.windows(taps.len()).step_by(decimation).map(output).collect()
}

/// A problem with a filter of noise. Its frequency, its start and all else are drawn from the seed.
#[derive(Clone, Copy, Debug)]
struct Case {
    samples: Samples,
    taps: usize,
    decimation: usize,
    shared_cap: u32,
    seed: u64,
}

impl Case {
    fn drawn(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed << 32);
        let (taps, decimation) = (draw::length(random, 1..=9000), draw::length(random, 1..=100));
        let shared_cap = random.choice([1 << 10, 3 << 10, u32::MAX]).unwrap();
        Self { samples: any_samples(random), taps, decimation, shared_cap, seed }
    }

    fn judge(&self) -> Verdict {
        match precision(self.seed) {
            Precision::F32 => self.judge_in::<f32>(),
            Precision::F64 => self.judge_in::<f64>(),
        }
    }

    fn judge_in<T: Real>(&self) -> Verdict {
        let (Self { samples, decimation, seed, .. }, mut random) =
            (*self, Rng::with_seed(self.seed));
        let (step, start, lead) = (random.u64(..) & !1, random.u64(..), random.usize(..4));
        let problem =
            Extraction { samples, step, decimation, taps: real_noise(self.taps, seed).into() };
        let device = DEVICE.with_shared_cap(self.shared_cap);
        let plan = Plan::<T>::new(&device, problem.clone()).map_err(|error| error.to_string())?;
        let len = lead + plan.input().len_of(POOL + 1);
        let signal = Signal::noise(samples, len, !seed);

        let output = signal.run(&device, &plan.starting_at(start), lead..len)?;
        let first = start.wrapping_mul(decimation as u64);
        let oscillator = |n| root(first.wrapping_add(n).wrapping_mul(step) / 2, 1 << 63);
        let expected = expected(&problem.taps, decimation, &signal.values[lead..], oscillator);
        compare::<T>(&widen(&output, true), &expected)?;
        signal.check_last_alone(
            &device,
            &plan.starting_at(start.wrapping_add(POOL as u64)),
            &output,
        )
    }
}

#[test]
fn every_format() {
    let case = |(samples, seed)| Case { samples, taps: 301, ..Case::drawn(seed) };
    judge_all(&sweep(every_samples().zip(0..)).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn from_one_lane_to_a_whole_block_of_any_size() {
    let lengths = [1, 7, 8, 63, 64, 2047, 8200].into_iter();
    let shapes = lengths.flat_map(|taps| [1 << 10, u32::MAX].map(|shared_cap| (taps, shared_cap)));
    let case = |((taps, shared_cap), seed)| Case { taps, shared_cap, ..Case::drawn(seed) };
    judge_all(&sweep(shapes.zip(100..)).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
#[ignore = "CI runs it"]
fn further_drawn_problems() {
    judge_all(&(1000..1060).map(Case::drawn).collect::<Vec<_>>(), Case::judge);
}

fn check<T: Real>(samples: Samples, hertz: i64, bandwidth: f64, first_sample: u64, len: usize) {
    let band = Band::new(hertz as f64, bandwidth).rate(RATE as f64).starting_at(first_sample);
    let mut whole = Extractor::<T>::new(&DEVICE, samples, &band).unwrap();
    let (mut chunked, signal) = (whole.clone(), Signal::noise(samples, len, 10));
    let outputs = with_type!(samples, S => whole.push(signal.slice::<S>())).unwrap();
    assert_eq!(outputs.len(), whole.outputs_in(len));

    let start = u128::from(first_sample).next_multiple_of(whole.decimation() as u128);
    let stream = &signal.values[(start - u128::from(first_sample)) as usize..];
    let phase = |n| ((start as i128 + i128::from(n)) * i128::from(hertz)).rem_euclid(RATE.into());
    let expected =
        expected(whole.taps(), whole.decimation(), stream, |n| root(phase(n) as u64, RATE));
    compare::<T>(&values(&outputs), &expected).unwrap_or_else(|fault| panic!("{band:?}: {fault}"));

    let chunks = chunks(len, whole.taps().len(), first_sample).into_iter();
    let push = |chunk| with_type!(samples, S => chunked.push(&signal.slice::<S>()[chunk])).unwrap();
    assert!(same_bits(&chunks.flat_map(push).collect::<Vec<_>>(), &outputs), "{band:?}");
    chunked.finish().unwrap();
}

#[test]
fn any_chunks_give_the_same_bits_and_any_start_the_right_phase() {
    for first_sample in sweep([0, 5, (1 << 53) + 1, u64::MAX - 3000]) {
        check::<f32>(Samples::of::<Complex<u8>>(), -312_345, 150e3, first_sample, 12_000);
        check::<f64>(Samples::of::<Complex<f64>>(), 777_777, 50e3, first_sample, LONG);
    }
    check::<f32>(Samples::of::<i16>(), RATE as i64 / 2, 1e6, 3, 2000);
    check::<f32>(Samples::of::<Complex<i8>>(), 1, RATE as f64, 1 << 60, 2000);
}

#[test]
#[ignore = "CI runs it"]
fn further_the_narrowest_band_has_the_largest_decimation() {
    let (samples, band) = (Samples::of::<Complex<i8>>(), Band::new(1001.0, 6.4).rate(RATE as f64));
    let mut extractor =
        Extractor::<f32>::new(&DEVICE.with_shared_cap(1 << 10), samples, &band).unwrap();
    assert_eq!(extractor.decimation(), Extraction::MOST_DECIMATION);
    // A tone in the band makes each output as large as its terms together, so that one can be judged alone.
    let oscillator = |n: u64| root(1001 * n, RATE);
    let period: Vec<_> = (0..RATE).map(oscillator).collect();
    let tone = |n: usize| period[n % period.len()];
    let len = extractor.taps().len() + extractor.decimation();
    let signal = Signal::of(samples, len, |i| 0.9 * [tone(i / 2).re, -tone(i / 2).im][i % 2]);
    let outputs = extractor.push(signal.slice::<Complex<i8>>()).unwrap();
    let expected =
        expected(extractor.taps(), extractor.decimation(), &signal.values, |n| tone(n as usize));
    compare::<f32>(&values(&outputs), &expected).unwrap();
}

/// A compiler that copied the barrier into the arms of a branch would hang a GPU, unseen by the simulator.
#[test]
fn the_kernel_has_one_barrier() {
    let problem = Band::new(0.1, 0.01).extraction(Samples::of::<Complex<u8>>()).unwrap().into();
    for recipe in [plan::<f32>(&problem, &Limits::SM_90), plan::<f64>(&problem, &Limits::SM_90)] {
        assert_eq!(fuser::fuse(&recipe.unwrap()).unwrap().ptx.matches("bar.sync").count(), 1);
    }
}

#[test]
fn the_frequency_has_all_64_bits() {
    for (hertz, rate) in [(100_000i128, 2_400_000i128), (-1, 3), (1, 61_440_000), (-5, 10)] {
        let band = Band::new(hertz as f64, rate as f64 / 10.0).rate(rate as f64);
        let nearest = ((hertz << 65) + rate).div_euclid(2 * rate);
        assert_eq!(band.extraction(Samples::of::<f32>()).unwrap().step, nearest as u64, "{band:?}");
    }
}

#[test]
fn the_filter_has_the_stated_ripple_and_leakage() {
    for width in (1..=100).map(|percent| f64::from(percent) / 100.0).chain([1e-3]) {
        let Extraction { taps, decimation, .. } =
            Band::new(0.0, width).extraction(Samples::of::<f32>()).unwrap();
        let (ripple, leakage) = sums::ripple_and_leakage(&taps, width / 2.0, 0.75 * width);
        let most = if width > 0.5 { -85.0 } else { -90.0 };
        assert!(ripple < 0.001 && leakage < most, "{width}: {ripple} dB and {leakage} dB");
        let fits = |decimation: usize| 1.25 * width * decimation as f64;
        assert!(
            (decimation == 1 || fits(decimation) < 1.0 + 1e-9) && fits(decimation + 1) >= 1.0,
            "{width}"
        );
    }
}

#[test]
fn only_a_band_wider_than_four_fifths_of_the_rate_has_no_filter() {
    let taps = |width| Band::new(0.0, width).extraction(Samples::of::<f32>()).unwrap().taps;
    assert_eq!(taps(0.8).len(), 31);
    assert_eq!(*taps(0.801), [1.0]);
}

#[test]
fn the_rate_and_times_follow_the_decimation() {
    let band = Band::new(0.0, 200.0).rate(1000.0).starting_at(9);
    let extractor = Extractor::<f32>::new(&DEVICE, Samples::of::<f32>(), &band).unwrap();
    assert_eq!((extractor.decimation(), extractor.output_rate()), (4, 250.0));
    assert_eq!(extractor.time(1), (16 + extractor.taps().len() / 2) as f64 / 1000.0);
}
