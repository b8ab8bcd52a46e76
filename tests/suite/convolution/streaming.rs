//! The streaming filter.

use super::case::Case;
use crate::support::{DEVICE, Precision, same_bits};
use bytemuck::cast_slice;
use ptxfft::{Complex, Element, Error, Mode, StreamingFilter};

/// All the outputs for a signal, in chunks whose lengths `next_len` gives.
fn outputs<I: Element<Real = O::Real>, O: Element>(
    mut filter: StreamingFilter<I, O>,
    mut signal: &[I],
    mut next_len: impl FnMut() -> usize,
) -> Vec<O> {
    let (mut outputs, len) = (Vec::new(), signal.len());
    while !signal.is_empty() {
        let chunk = signal.split_off(..next_len().min(signal.len())).unwrap();
        outputs.extend(filter.push(chunk).unwrap());
        let arrived = len - signal.len();
        assert_eq!(outputs.len(), arrived - arrived % filter.block_len());
    }
    [outputs, filter.finish().unwrap()].concat()
}

/// A signal of `I` and a filter of `E`, at lengths on each side of the end of a block.
fn check<I, E, O>(taps: usize)
where
    I: Element<Real = O::Real>,
    E: Element<Real = O::Real>,
    O: Element,
{
    let case = |len| Case {
        complex: [I::COMPLEX, E::COMPLEX],
        precision: if size_of::<O::Real>() == 4 { Precision::F32 } else { Precision::F64 },
        ..Case::new(&[len], &[taps], Mode::Full)
    };
    let [_, values] = case(1).data::<O::Real>(1);
    let filter = StreamingFilter::<I, O>::new::<E>(&DEVICE, cast_slice(&values)).unwrap();
    let (block, mut random) = (filter.block_len(), fastrand::Rng::with_seed(1));
    for len in [block - 1, 2 * block, 3 * block + 1] {
        let [signal, _] = case(len).data::<O::Real>(1);
        let whole = outputs(filter.clone(), cast_slice(&signal), || len);
        case(len).compare(&signal, &values, cast_slice(&whole));
        for most in [1, 100, 2 * block] {
            let chunked = outputs(filter.clone(), cast_slice(&signal), || random.usize(..=most));
            assert!(same_bits(&chunked, &whole), "{len} samples in chunks of up to {most}");
        }
    }
}

#[test]
fn any_chunks_give_the_full_convolution_bit_for_bit() {
    check::<f32, f32, f32>(257);
    check::<f64, f64, f64>(1);
    check::<Complex<f32>, f32, Complex<f32>>(30);
    check::<f32, Complex<f32>, Complex<f32>>(18);
    check::<Complex<f64>, Complex<f64>, Complex<f64>>(1000);
}

#[test]
fn each_channel_meets_each_filter_of_a_bank() {
    for taps in [5, 40] {
        let case = Case::new(&[2100], &[taps], Mode::Full);
        let case = Case { complex: [false; 2], precision: Precision::F32, ..case };
        let [channels, filters] = [0, 1].map(|side| {
            let line = &case.data::<f32>(1)[side];
            [line.clone(), line.iter().rev().copied().collect()]
        });
        let frames = Vec::from_iter((0..2 * 2100).map(|at| channels[at % 2][at / 2]));
        let bank = StreamingFilter::<f32>::with_channels;
        let mut bank = bank(&DEVICE, &[2, 1], &[1, 2, taps], &filters.concat()).unwrap();
        let mut all = Vec::from_iter(frames.chunks(777).flat_map(|part| bank.push(part).unwrap()));
        all.extend(bank.finish().unwrap());
        for place in 0..4 {
            let line = Vec::from_iter(all.iter().skip(place).step_by(4).copied());
            case.compare(&channels[place / 2], &filters[place % 2], &line);
        }
    }
}

#[test]
fn a_short_stream_comes_out_at_its_end() {
    let mut filter = StreamingFilter::<f32>::new(&DEVICE, &[1.0f32, 2.0, 3.0]).unwrap();
    assert_eq!(filter.push(&[]), Ok(vec![]));
    assert_eq!(filter.clone().finish(), Ok(vec![]));
    assert_eq!(filter.push(&[2.0]), Ok(vec![]));
    let rest = filter.finish().unwrap();
    assert_eq!(rest.len(), 3);
    assert!(rest.iter().zip([2.0, 4.0, 6.0]).all(|(a, b)| (a - b).abs() < 1e-5), "{rest:?}");
}

#[test]
fn an_empty_filter_and_a_wrong_output_are_errors() {
    let empty = StreamingFilter::<f32>::new::<f32>(&DEVICE, &[]);
    assert_eq!(empty.unwrap_err(), Error::EmptyFilter { shape: vec![0] });
    let real = StreamingFilter::<f32>::new(&DEVICE, &[Complex::<f32>::I]);
    assert_eq!(real.unwrap_err(), Error::WrongElement { side: "output", complex: true });
}
