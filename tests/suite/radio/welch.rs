//! Welch's method, as a stream.

use super::signal::{Signal, with_type};
use super::{LONG, chunks, compare, sums, values};
use crate::support::{DEVICE, FAST_DEVICE, same_bits, sweep};
use ptxfft::{Average, Complex, Measure, Problem, Real, Samples, Segments, Spectra, Welch};

fn groups<T: Real>(welch: &Welch<T>) -> Spectra {
    let Problem::Spectra(problem) = welch.problem() else { panic!("another problem") };
    problem
}

/// The number of segments, and their mean or peak.
fn expected(problem: &Spectra, signal: &Signal) -> (u64, Vec<Complex<f64>>) {
    let rows = sums::segment_rows(problem, &signal.values);
    let divisor = if let Measure::Sum(_) = problem.measure { rows.len() as f64 } else { 1.0 };
    let reduced = sums::reduce(problem.measure, &rows);
    (rows.len() as u64, reduced.iter().map(|power| power / divisor).collect())
}

fn check<T: Real>(samples: Samples, segments: &Segments, average: Average, len: usize) {
    let mut whole = Welch::<T>::new(&DEVICE, samples, segments, average).unwrap();
    let (mut chunked, problem, signal) =
        (whole.clone(), groups(&whole), Signal::noise(samples, len, 2));
    with_type!(samples, S => whole.push(signal.slice::<S>())).unwrap();
    let (result, (count, powers)) = (whole.result().unwrap(), expected(&problem, &signal));
    assert_eq!(whole.count(), count);
    compare::<T>(&values(&result), &powers).unwrap();

    for chunk in chunks(len, problem.window.len(), len as u64) {
        with_type!(samples, S => chunked.push(&signal.slice::<S>()[chunk])).unwrap();
        assert_eq!(chunked.result().is_ok(), chunked.count() > 0);
    }
    assert!(same_bits(&chunked.result().unwrap(), &result), "{average:?} of {len}");
}

#[test]
fn any_chunks_and_any_results_between_them_give_the_same_bits() {
    let odd = Segments::new(200).overlap(77).nfft(210).remove_mean(true);
    for average in sweep([Average::Mean, Average::Peak]) {
        // One segment, and each side of a whole group.
        for count in [1, 31, 32, 33, 70] {
            check::<f32>(Samples::of::<Complex<u8>>(), &odd, average, 77 + 123 * count + count % 5);
        }
        check::<f32>(Samples::of::<i16>(), &odd, average, 9000);
        check::<f64>(Samples::of::<Complex<f64>>(), &Segments::new(256), average, LONG);
    }
}

#[test]
fn peak_hold_keeps_a_nan() {
    let (samples, segments) = (Samples::of::<f32>(), Segments::new(16).overlap(0));
    // In a whole group, and in the segments after the last.
    for at in [100, 16 * 65] {
        let mut welch = Welch::<f32>::new(&DEVICE, samples, &segments, Average::Peak).unwrap();
        let signal =
            Signal::of(samples, 16 * 70, |i| if i == at + 1 { f64::NAN } else { i as f64 });
        welch.push(signal.slice::<f32>()).unwrap();
        assert!(welch.result().unwrap().iter().all(|power| power.is_nan()), "{at}");
    }
}

#[test]
fn long_transforms_come_in_smaller_groups() {
    let (samples, segments) = (Samples::of::<Complex<i8>>(), Segments::new(1 << 19));
    let mut welch = Welch::<f32>::new(&FAST_DEVICE, samples, &segments, Average::Mean).unwrap();
    assert_eq!(groups(&welch).measure, Measure::Sum(8));
    let signal = Signal::noise(samples, 10 << 18, 3);
    welch.push(signal.slice::<Complex<i8>>()).unwrap();
    compare::<f32>(&values(&welch.result().unwrap()), &expected(&groups(&welch), &signal).1)
        .unwrap();
}

#[test]
#[ignore = "CI runs it"]
fn further_ten_million_segments_keep_their_accuracy() {
    /// The stream repeats, so its mean is that of one period.
    fn check<T: Real>() {
        let (samples, segments) = (Samples::of::<Complex<i8>>(), Segments::new(16).overlap(0));
        let mut welch = Welch::<T>::new(&FAST_DEVICE, samples, &segments, Average::Mean).unwrap();
        let period = Signal::noise(samples, 16 * 100_001, 4);
        (0..100).for_each(|_| welch.push(period.slice::<Complex<i8>>()).unwrap());
        assert_eq!(welch.count(), 10_000_100);
        compare::<T>(&values(&welch.result().unwrap()), &expected(&groups(&welch), &period).1)
            .unwrap();
    }
    check::<f32>();
    check::<f64>();
}
