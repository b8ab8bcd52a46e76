//! The channeliser as a stream, and its prototype filter.

use super::signal::{Signal, with_type};
use super::{LONG, chunks, compare, sums, values};
use crate::support::{DEVICE, same_bits};
use ptxfft::{Channelizer, Complex, FilterBank, Problem, Real, Samples};
use std::f64::consts::TAU;
use std::ops::Range;

/// What docs/radio.md states, in decibels.
const RIPPLE: f64 = 0.001;
const LEAKAGE: f64 = -90.0;
const LEAKAGE_OF_FEW: f64 = -82.0;

/// A row for each channel, end to end.
fn split<T: Real>(
    mut stream: Channelizer<T>,
    signal: &Signal,
    chunks: Vec<Range<usize>>,
) -> Vec<Complex<T>> {
    let push =
        |chunk| with_type!(signal.samples, S => stream.push(&signal.slice::<S>()[chunk])).unwrap();
    let mut parts: Vec<_> = chunks.into_iter().map(push).collect();
    parts.push(stream.finish().unwrap());
    (0..parts[0].len()).flat_map(|k| parts.iter().flat_map(move |rows| rows[k].clone())).collect()
}

fn check<T: Real>(samples: Samples, bank: &FilterBank, len: usize) {
    let fresh = Channelizer::<T>::new(&DEVICE, samples, bank).unwrap();
    let Problem::Channels(problem) = fresh.problem() else { panic!("another problem") };
    let signal = Signal::noise(samples, len, 8);
    let whole = split(fresh.clone(), &signal, std::iter::once(0..len).collect());
    assert_eq!(whole.len(), fresh.frames_in(len) * problem.channels);
    compare::<T>(&values(&whole), &sums::by_channel(&sums::frames(&problem, &signal.values)))
        .unwrap();
    let chunks = chunks(len, problem.taps.len(), 9);
    assert!(same_bits(&split(fresh, &signal, chunks), &whole), "{bank:?} on {len}");
}

#[test]
fn any_chunks_give_the_bits_of_the_whole_signal() {
    // Less than an item, exactly one, and a frame more.
    for len in [2000, 1023 * 8 + 192, 1024 * 8 + 192] {
        check::<f32>(Samples::of::<Complex<u8>>(), &FilterBank::new(16), len);
    }
    check::<f32>(Samples::of::<i16>(), &FilterBank::new(15), 20_000);
    let own = FilterBank::new(24).oversampling(4).taps((1..=48).map(f64::from).collect::<Vec<_>>());
    check::<f64>(Samples::of::<Complex<f64>>(), &own, LONG);
}

#[test]
fn a_tone_is_whole_in_its_channel_and_absent_a_width_away() {
    let (samples, bank) = (Samples::of::<Complex<f32>>(), FilterBank::new(16).rate(1600.0));
    let fresh = Channelizer::<f32>::new(&DEVICE, samples, &bank).unwrap();
    let middles = fresh.frequencies();
    assert_eq!([middles[0], middles[15], fresh.output_rate()], [-800.0, 700.0, 200.0]);
    assert_eq!(fresh.time(2), (2.0 * 8.0 + 95.5) / 1600.0);
    for tone in [-800.0, -750.0, -333.0, -101.0, 0.0, 49.0, 250.0, 698.0] {
        let part = |i: usize| (TAU * (tone * (i / 2) as f64 / 1600.0 - (i % 2) as f64 / 4.0)).cos();
        let rows = split(
            fresh.clone(),
            &Signal::of(samples, 400, part),
            std::iter::once(0..400).collect(),
        );
        for (row, middle) in values(&rows).chunks(rows.len() / 16).zip(&middles) {
            let offset = (tone - middle + 800.0).rem_euclid(1600.0) - 800.0;
            let level = 20.0 * row[0].norm().log10();
            if offset.abs() <= 50.0 {
                let turn = row[1] / row[0] / Complex::cis(TAU * offset / 200.0);
                assert!(
                    level.abs() < RIPPLE && turn.arg().abs() < 1e-5,
                    "{tone} in {middle}: {row:?}"
                );
            } else if offset.abs() >= 100.0 {
                assert!(level < LEAKAGE, "{tone} is at {level} dB in {middle}");
            }
        }
    }
}

#[test]
fn the_prototype_has_the_stated_ripple_and_leakage() {
    for channels in (2..=20).chain([100, 1024, 2048]) {
        for (oversampling, pass, stop) in [(2, 0.5, 1.0), (1, 0.25, 0.75)] {
            if channels % oversampling != 0 {
                continue;
            }
            let bank = FilterBank::new(channels).oversampling(oversampling);
            let taps = bank.channels(Samples::of::<f32>()).unwrap().taps;
            let (ripple, leakage) =
                sums::ripple_and_leakage(&taps, pass / channels as f64, stop / channels as f64);
            let most = if channels < 4 { LEAKAGE_OF_FEW } else { LEAKAGE };
            assert!(ripple < RIPPLE && leakage < most, "{bank:?}: {ripple} dB and {leakage} dB");
        }
    }
}
