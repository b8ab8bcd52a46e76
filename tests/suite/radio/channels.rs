//! The problem `Channels`, on every path that the planner has for it.

use super::signal::{Signal, any_samples, every_samples};
use super::{CAPS, POOL, Verdict, compare, judge_all, precision, sums, widen};
use crate::support::{DEVICE, Precision, draw, real_noise, sweep};
use fastrand::Rng;
use ptxfft::{Channels, Plan, Real, Samples};

/// A problem with a filter of noise, and one way to run it.
#[derive(Clone, Copy, Debug)]
struct Case {
    samples: Samples,
    channels: usize,
    oversampling: usize,
    taps_per_channel: usize,
    frames: usize,
    precision: Precision,
    /// The samples before the first item, which misalign it.
    lead: usize,
    shared_cap: u32,
    seed: u64,
}

impl Case {
    /// All else is drawn from the seed.
    fn drawn(channels: usize, oversampling: usize, seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let grains = if channels > 256 { 1 } else { random.usize(1..=3) };
        Self {
            samples: any_samples(random),
            channels,
            oversampling,
            taps_per_channel: draw::length(random, 1..=32),
            frames: grains * Channels::FRAME_GRAIN * oversampling,
            precision: precision(seed),
            lead: random.usize(..4),
            shared_cap: u32::MAX,
            seed,
        }
    }

    fn capped(seed: u64) -> Self {
        let (random, kib) = (&mut Rng::with_seed(seed << 32), CAPS[seed as usize % CAPS.len()]);
        let oversampling = random.choice([1, 2, 2, 4, 8]).unwrap();
        let most = (kib as usize * 100).min(600) / oversampling;
        let channels = (draw::length(random, 1..=most) * oversampling).max(2);
        Self { shared_cap: kib << 10, ..Self::drawn(channels, oversampling, seed) }
    }

    fn problem(&self) -> Channels {
        let Self { samples, channels, oversampling, frames, .. } = *self;
        let taps = real_noise(channels * self.taps_per_channel, self.seed).into();
        Channels { samples, channels, oversampling, taps, frames }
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
        let len = self.lead + plan.input().len_of(POOL.div_ceil(plan.output().pitch) + 1);
        let signal = Signal::noise(self.samples, len, !self.seed);

        let output = signal.run(&device, &plan, self.lead..len)?;
        let frames = sums::frames(&problem, &signal.values[self.lead..]);
        let expected: Vec<_> = frames.chunks(self.frames).flat_map(sums::by_channel).collect();
        compare::<T>(&widen(&output, true), &expected)?;
        signal.check_last_alone(&device, &plan, &output)
    }
}

#[test]
fn every_format() {
    let case = |(samples, seed)| Case { samples, taps_per_channel: 12, ..Case::drawn(64, 2, seed) };
    judge_all(&every_samples().zip(0..).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn few_prime_and_many_channels_at_every_oversampling() {
    let critical = [2, 3, 15, 37, 256, 2039].map(|channels| (channels, 1));
    let twice = [2, 10, 74, 100, 1024, 2048].map(|channels| (channels, 2));
    let shapes = critical.into_iter().chain(twice).chain([(4, 4), (60, 4), (8, 8), (296, 8)]);
    let case = |((channels, oversampling), seed)| Case::drawn(channels, oversampling, seed);
    judge_all(&sweep(shapes.zip(100..)).map(case).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn drawn_problems_in_small_blocks() {
    judge_all(&sweep(0..12).map(Case::capped).collect::<Vec<_>>(), Case::judge);
}

#[test]
fn a_frame_may_fill_a_block() {
    // A block of 1 KiB holds 128 values in f32, and 61 and 37 channels pad to no more.
    let case = |channels| Case {
        shared_cap: 1 << 10,
        precision: Precision::F32,
        ..Case::drawn(channels, 1, 0)
    };
    judge_all(&[128, 125, 61, 37].map(case), Case::judge);
}

#[test]
fn a_frame_that_does_not_fit_a_block_is_summed_in_a_launch_of_its_own() {
    let case = Case { shared_cap: 1 << 10, taps_per_channel: 2, ..Case::drawn(1024, 2, 0) };
    judge_all(&[case], Case::judge);
}

#[test]
#[ignore = "CI runs it"]
fn further_drawn_problems() {
    let case = |seed| match Case::capped(seed) {
        case if seed % 5 == 0 => Case { shared_cap: u32::MAX, ..case },
        case => case,
    };
    judge_all(&(1000..1120).map(case).collect::<Vec<_>>(), Case::judge);
}
