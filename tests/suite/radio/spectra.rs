//! The problem `Spectra`, on every path that the planner has for it.

use super::signal::{Signal, any_samples, every_samples};
use super::{CAPS, POOL, Verdict, compare, judge_all, precision, sums, widen};
use crate::support::{DEVICE, Precision, draw, is_whole, real_noise, sweep};
use fastrand::Rng;
use ptxfft::{Bins, Complex, Measure, Plan, Real, Samples, Spectra};

const MEASURES: [Measure; 5] =
    [Measure::Values, Measure::Power, Measure::Decibels, Measure::Sum(5), Measure::Peak(3)];

/// A problem with a window of noise, and one way to run it.
#[derive(Clone, Copy, Debug)]
struct Case {
    samples: Samples,
    length: usize,
    segment: usize,
    hop: usize,
    remove_mean: bool,
    bins: Bins,
    measure: Measure,
    precision: Precision,
    /// The samples before the first item, which misalign it.
    lead: usize,
    shared_cap: u32,
    seed: u64,
}

impl Case {
    /// Whole segments that overlap by about half, in the usual order.
    fn plain(samples: Samples, length: usize, measure: Measure, seed: u64) -> Self {
        Self {
            samples,
            length,
            segment: length,
            hop: length.div_ceil(2),
            remove_mean: false,
            bins: if samples.complex { Bins::Centred } else { Bins::OneSided },
            measure,
            precision: precision(seed),
            lead: 0,
            shared_cap: u32::MAX,
            seed,
        }
    }

    /// All but the length is drawn from the seed.
    fn drawn(length: usize, seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let (samples, group) = (any_samples(random), draw::length(random, 1..=64));
        let measures = [&MEASURES[..3], &[Measure::Sum(group), Measure::Peak(group)]].concat();
        let plain = Self::plain(samples, length, random.choice(measures).unwrap(), seed);
        let segment = if random.bool() { length } else { random.usize(1..=length) };
        let hops =
            [segment, segment.div_ceil(2), random.usize(1..=segment), random.usize(1..=2 * length)];
        Self {
            segment,
            hop: random.choice(hops).unwrap(),
            remove_mean: random.u8(..3) == 0,
            bins: random.choice([plain.bins, plain.bins, Bins::Centred, Bins::Wrapped]).unwrap(),
            lead: random.usize(..4),
            ..plain
        }
    }

    fn capped(seed: u64, longest: usize) -> Self {
        let length = draw::length(&mut Rng::with_seed(seed << 32), 1..=longest);
        Self { shared_cap: CAPS[seed as usize % CAPS.len()] << 10, ..Self::drawn(length, seed) }
    }

    fn problem(&self) -> Spectra {
        let Self { samples, length, hop, remove_mean, bins, measure, .. } = *self;
        let window = real_noise::<f64>(self.segment, self.seed).iter().map(|w| w + 0.75).collect();
        Spectra { samples, window, length, hop, remove_mean, bins, measure }
    }

    fn judge(&self) -> Verdict {
        match self.precision {
            Precision::F32 => self.judge_in::<f32>(),
            Precision::F64 => self.judge_in::<f64>(),
        }
    }

    fn judge_in<T: Real>(&self) -> Verdict {
        let (device, problem) = (DEVICE.with_shared_cap(self.shared_cap), self.problem());
        let plan = Plan::<T>::new(&device, problem.clone()).map_err(|error| error.to_string())?;
        let batch = POOL.div_ceil(problem.bin_count()) + 1 + self.seed as usize % 3;
        let len = self.lead + plan.input().len_of(batch);
        let (mut random, offset) = (Rng::with_seed(!self.seed), 0.1 * f64::from(self.remove_mean));
        let signal = Signal::of(self.samples, len, |_| 2.0 * random.f64() - 1.0 + offset);

        let output = signal.run(&device, &plan, self.lead..len)?;
        let expected = sums::spectra(&problem, &signal.values[self.lead..]);
        let mut result = widen(&output, plan.output().complex);
        if self.measure == Measure::Decibels {
            result
                .iter_mut()
                .zip(&expected)
                .for_each(|(level, power)| *level = power_of::<T>(level.re, power.re));
        }
        compare::<T>(&result, &expected)?;
        signal.check_last_alone(&device, &plan, &output)
    }
}

/// The power nearest to `expected` that is within a few roundings of a level in decibels.
fn power_of<T>(level: f64, expected: f64) -> Complex<f64> {
    let epsilon = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    let slack = 4.0 * epsilon * level.abs().min(4000.0);
    let [least, most] = [level - slack, level + slack].map(|level| 10f64.powf(level / 10.0));
    if level.is_nan() { level } else { expected.clamp(least, most) }.into()
}

#[test]
fn every_format_gives_every_measure() {
    let pairs = every_samples().flat_map(|samples| MEASURES.map(|measure| (samples, measure)));
    let case = |((samples, measure), seed)| Case::plain(samples, 256, measure, seed);
    judge_all(&sweep(pairs.zip(0..)).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn every_order_of_bins_at_even_and_odd_lengths() {
    let mut cases = Vec::new();
    for length in [60, 45, 37] {
        for bins in [Bins::OneSided, Bins::Centred, Bins::Wrapped] {
            let both = [Samples::of::<i16>(), Samples::of::<Complex<u8>>()];
            for samples in
                both.into_iter().filter(|samples| !samples.complex || bins != Bins::OneSided)
            {
                let seed = cases.len() as u64;
                let plain = Case::plain(samples, length, MEASURES[seed as usize % 4], seed);
                cases.push(Case { bins, hop: 7, lead: 1, ..plain });
            }
        }
    }
    judge_all(&cases, Case::judge);
}

#[test]
fn short_prime_and_long_transforms() {
    let lengths = [1, 2, 3, 4, 16, 31, 74, 127, 1000, 1009, 1024, 2048, 4096, 4099, 16384, 65536];
    let chosen = lengths.into_iter().zip(100..).filter(|&(n, _)| n < 2048 || is_whole());
    let cases: Vec<_> = chosen.map(|(n, seed)| Case::drawn(n, seed)).collect();
    judge_all(&cases, Case::judge);
}

/// On Hopper each takes a cluster, whose other launches need scratch for the means and the totals.
#[test]
fn segments_just_past_a_block() {
    let measures = [Measure::Power, Measure::Sum(2), Measure::Pool { segments: 2, bins: 5 }];
    let case = |(measure, seed)| Case {
        remove_mean: seed != 2,
        precision: Precision::F32,
        ..Case::plain(Samples::of::<Complex<i8>>(), 1 << 15, measure, seed)
    };
    judge_all(&sweep(measures.into_iter().zip(0..)).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn drawn_problems_in_small_blocks() {
    judge_all(&sweep(0..20).map(|seed| Case::capped(seed, 1500)).collect::<Vec<_>>(), Case::judge);
}

#[test]
#[ignore = "CI runs it"]
fn further_drawn_problems() {
    let case = |seed| match Case::capped(seed, 3000) {
        case if seed % 5 == 0 => Case { shared_cap: u32::MAX, ..case },
        case => case,
    };
    judge_all(&(1000..1240).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn pools_of_segments_and_bins() {
    // One line or several, with a prime number of segments too, and segments too long for a block.
    let pools = [(1, 1), (1, 7), (64, 1), (48, 51), (67, 2), (96, 1), (130, 10)];
    let mut cases = Vec::new();
    for ((segments, bins), seed) in pools.into_iter().zip(0..) {
        let drawn = Case { measure: Measure::Pool { segments, bins }, ..Case::drawn(100, seed) };
        cases.push(drawn);
        cases.extend((segments < 67).then_some(Case { length: 300, shared_cap: 1 << 10, ..drawn }));
    }
    judge_all(&Vec::from_iter(sweep(cases)), Case::judge);
}

#[test]
fn a_mean_far_above_the_signal_leaves_no_line() {
    for samples in [Samples::of::<i16>(), Samples::of::<Complex<i16>>()] {
        let case = Case { remove_mean: true, ..Case::plain(samples, 1000, Measure::Values, 0) };
        let mut random = Rng::with_seed(1);
        let signal = Signal::of(samples, 3000, |_| 0.6 + 2e-4 * random.f64());
        let plan = Plan::<f32>::new(&DEVICE, case.problem()).unwrap();
        let result = widen(&signal.run(&DEVICE, &plan, 0..3000).unwrap(), true);
        compare::<f32>(&result, &sums::spectra(&case.problem(), &signal.values)).unwrap();
    }
}

/// The output for segments of 64 that do not overlap.
fn rows_of<T: Real>(measure: Measure, signal: &Signal) -> Vec<T> {
    let problem = Case { hop: 64, ..Case::plain(signal.samples, 64, measure, 0) }.problem();
    let plan = Plan::new(&DEVICE, problem).unwrap();
    signal.run(&DEVICE, &plan, 0..signal.values.len()).unwrap()
}

#[test]
fn a_nan_reaches_its_own_group_and_no_other() {
    for samples in [Samples::of::<f32>(), Samples::of::<Complex<f32>>()] {
        for measure in [Measure::Peak(4), Measure::Sum(4), Measure::Pool { segments: 4, bins: 3 }] {
            // In the first, a middle and the last segment of the second group.
            for segment in [4, 6, 7] {
                let at = (64 * segment + 9) * (1 + usize::from(samples.complex));
                let signal =
                    Signal::of(
                        samples,
                        64 * 12,
                        |i| if i == at { f64::NAN } else { (i as f64).sin() },
                    );
                let powers = rows_of::<f32>(measure, &signal);
                for (group, row) in powers.chunks(powers.len() / 3).enumerate() {
                    let right = row.iter().all(|power| power.is_nan() == (group == 1));
                    assert!(
                        right,
                        "{samples:?}, {measure:?}, segment {segment}, group {group}: {row:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn decibels_of_zero_and_of_tiny_powers() {
    /// The last amplitude gives a power too small for a normal number, with 16 bits or more left.
    fn check<T: Real>(amplitudes: [f64; 4]) {
        let impulses = |i: usize| if i.is_multiple_of(128) { amplitudes[i / 128] } else { 0.0 };
        let signal = Signal::of(Samples::of::<Complex<T>>(), 4 * 64, impulses);
        let weight = Case::plain(signal.samples, 64, Measure::Decibels, 0).problem().window[0];
        for (row, amplitude) in rows_of::<T>(Measure::Decibels, &signal).chunks(64).zip(amplitudes)
        {
            let expected = 20.0 * (amplitude * weight).log10();
            let right =
                |level: &T| level.widen() == expected || (level.widen() - expected).abs() < 1e-3;
            assert!(row.iter().all(right), "{amplitude:e} should give {expected}: {row:?}");
        }
    }
    check::<f32>([0.0, 1e18, 1e-18, 4e-20]);
    check::<f64>([0.0, 1e150, 1e-150, 1e-157]);
}
