//! The inverse short-time transform.

use super::signal::Signal;
use super::{chunks, compare, sums, values};
use crate::support::{DEVICE, is_whole, noise, same_bits};
use ptxfft::{
    Bins, Complex, Device, Element, InverseStft, Measure, Samples, Scaling, Segments, Spectra,
    Stft, Window,
};

type Value = Complex<f64>;

/// `Σ w·y` and `Σ w²` for each sample, where y is the inverse of a row.
fn sums_of(forward: &Spectra, rows: &[&[Value]]) -> Vec<(Value, f64)> {
    let (n, window, hop) = (forward.length, &forward.window, forward.hop);
    let transform = sums::transform(n);
    let segment = |row: &&[Value]| {
        let bin = |k: usize| match forward.bins {
            Bins::OneSided if k > n / 2 => row[n - k].conj(),
            Bins::Centred => row[(k + n / 2) % n],
            _ => row[k],
        };
        let backwards = transform((0..n).map(|k| bin(k).conj() / n as f64).collect());
        backwards
            .iter()
            .map(|y| if forward.samples.complex { y.conj() } else { y.re.into() })
            .collect()
    };
    let segments: Vec<Vec<Value>> = rows.iter().map(segment).collect();
    let sample = |at: usize| {
        let covering =
            || (at + 1).saturating_sub(window.len()).div_ceil(hop)..rows.len().min(at / hop + 1);
        let sum = sums::sum(covering(), &|m| window[at - m * hop] * segments[m][at - m * hop]);
        (sum, sums::sum(covering(), &|m| window[at - m * hop].powi(2).into()).re)
    };
    (0..(rows.len() - 1) * hop + window.len()).map(sample).collect()
}

fn invert<O: Element>(
    device: &Device,
    segments: &Segments,
    chunks: &[&[Complex<O::Real>]],
) -> Vec<O> {
    let mut inverse = InverseStft::<O>::new(device, segments).unwrap();
    let mut samples: Vec<O> =
        chunks.iter().flat_map(|chunk| inverse.push(chunk).unwrap()).collect();
    samples.extend(inverse.finish().unwrap());
    samples
}

/// Rows of noise are the transform of no signal, so every weight shows.
fn check<O: Element>(segments: &Segments, count: usize) {
    let forward = segments.spectra(Samples::of::<O>(), Measure::Values).unwrap();
    let bins = forward.extents().unwrap()[1].pitch;
    let rows = noise::<O::Real>(count * bins, 5);
    let whole = invert::<O>(&DEVICE, segments, &[&rows]);

    // Dividing by a small window magnifies rounding as much, so each sample counts by its window.
    let sums = sums_of(&forward, &values(&rows).chunks(bins).collect::<Vec<_>>());
    let weighted = values(&whole).into_iter().zip(&sums).map(|(x, (_, cover))| x * cover.sqrt());
    let expected = sums
        .iter()
        .map(|&(sum, cover)| if cover > 1e-30 { sum / cover.sqrt() } else { Value::ZERO });
    assert_eq!(whole.len(), sums.len());
    compare::<O::Real>(&weighted.collect::<Vec<_>>(), &expected.collect::<Vec<_>>())
        .unwrap_or_else(|fault| panic!("{segments:?}: {fault}"));

    let cut: Vec<_> = chunks(rows.len(), bins, 6).into_iter().map(|chunk| &rows[chunk]).collect();
    assert!(same_bits(&invert::<O>(&DEVICE, segments, &cut), &whole), "{segments:?} in chunks");
    let small = DEVICE.with_memory_cap(256 << 10);
    assert!(same_bits(&invert::<O>(&small, segments, &[&rows]), &whole), "{segments:?} in pieces");
}

#[test]
fn any_rows_give_the_direct_sum_in_any_chunks() {
    let odd =
        Segments::new(50).overlap(31).nfft(63).window(Window::Hamming).scaling(Scaling::Density);
    check::<f32>(&Segments::new(256), 60);
    check::<f64>(&odd, 60);
    check::<Complex<f32>>(&odd, 60);
    check::<Complex<f64>>(&Segments::new(128).overlap(96).window(Window::Blackman), 300);
    check::<Complex<f32>>(&Segments::new(37).bins(Bins::Wrapped), 60);
    check::<f32>(&Segments::new(64).overlap(0).window(Window::Boxcar), 20);
    check::<f32>(&Segments::new(100).overlap(99), if is_whole() { 1000 } else { 150 });
}

#[test]
fn the_two_ends_of_a_short_stream_may_meet() {
    for count in [1, 2, 5] {
        check::<Complex<f64>>(&Segments::new(1000).overlap(900).window(Window::Hamming), count);
    }
}

#[test]
fn a_round_trip_is_exact_at_both_ends() {
    let signal = Signal::noise(Samples::of::<f64>(), 64 + 16 * 20, 7);
    for (window, lost) in [(Window::Hamming, 0), (Window::Hann, 1), (Window::Blackman, 1)] {
        let segments = Segments::new(64).overlap(48).window(window);
        let mut stft = Stft::<f64>::new(&DEVICE, signal.samples, &segments).unwrap();
        let back = invert::<f64>(&DEVICE, &segments, &[&stft.push(signal.slice::<f64>()).unwrap()]);
        assert_eq!(back.len(), signal.values.len());
        for (at, (back, sample)) in back.iter().zip(&signal.values).enumerate() {
            let expected = if at < lost { 0.0 } else { sample.re };
            assert!((back - expected).abs() < 1e-12, "{segments:?}: sample {at} is {back}");
        }
    }
}
