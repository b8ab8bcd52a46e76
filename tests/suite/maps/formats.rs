//! Each storage format, there and back.

use super::stages::{launch, run};
use super::{any_number, is_same};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use gpu_kernels::number::Stored;
use gpu_kernels::pointwise::zero;
use gpu_kernels::sample::{Encoding, store_sample, store_sample_part};
use gpu_kernels::transfer::{load, load_sample, load_sample_part, store};
use gpu_kernels::with_number;
use ptxfft::recipe::{Launch, Step};
use ptxfft::stage::Buffer::{Input, Output};
use ptxfft::{Bool, Complex, Format, Real, bf16, f16};

const COUNT: usize = 512;

/// Stores whole values, or their imaginary parts.
fn storing<T: Real>(format: Format, whole: bool) -> Launch {
    let store = match whole {
        true => store_sample::bind::<T>(Output(0), format, 0),
        false => store_sample_part::bind::<T>(1, Output(0), format, 0),
    };
    launch(COUNT, 1, [load::bind::<T>(Input(0), 0), store].map(Step::from))
}

fn loading<T: Real>(encoding: Encoding, whole: bool) -> Launch {
    let load = match whole {
        true => load_sample::bind::<T>(Input(0), encoding, 0),
        false => load_sample_part::bind::<T>(1, Input(0), encoding, 0),
    };
    launch(COUNT, 1, [zero::bind::<T>(), load, store::bind::<T>(Output(0), 0)].map(Step::from))
}

pub fn launches() -> impl Iterator<Item = Launch> {
    Format::ALL.into_iter().flat_map(|format| {
        let encoding = Encoding { format, zero: 0.5 };
        [
            storing::<f32>(format, true),
            storing::<f64>(format, false),
            loading::<f32>(encoding, true),
        ]
    })
}

/// The stages against the conversions on the host, which the other tests check.
fn check_stages<T: Real, N: Stored>(format: Format, whole: bool) {
    let mut random = fastrand::Rng::with_seed(0);
    let edges = [
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        -0.0,
        255.5,
        65519.9,
        65520.0,
        2147483648.0,
        1e19,
        -1e19,
    ];
    let numbers = edges
        .into_iter()
        .flat_map(|x| [x, x])
        .chain(std::iter::repeat_with(|| any_number::<T>(&mut random)));
    // Twice as many as are used, so that a buffer of `f32` has room for `f64`.
    let reals: Vec<T> = numbers.map(T::narrow).take(4 * COUNT).collect();
    let chosen = |reals: &[T]| -> Vec<T> {
        reals[..2 * COUNT]
            .iter()
            .copied()
            .skip((!whole).into())
            .step_by(2 - usize::from(whole))
            .collect()
    };

    let output = run::<T>(vec![storing::<T>(format, whole)], cast_slice(&reals));
    let stored: Vec<N> = chosen(&reals).into_iter().map(N::from_real).collect();
    for (&got, &expected) in cast_slice::<_, N>(&output).iter().zip(&stored) {
        let (got, expected) = (got.to_real::<f64>(), expected.to_real());
        assert!(is_same(got, expected), "{format:?} stores {got} for {expected}");
    }

    let mut input = vec![Complex::<T>::zeroed(); 2 * COUNT];
    cast_slice_mut(&mut input)[..stored.len()].copy_from_slice(&stored);
    for zero in [0.0, 127.5] {
        let output = run::<T>(vec![loading::<T>(Encoding { format, zero }, whole)], &input);
        let is_unsigned = [Format::U8, Format::U16, Format::U32, Format::U64].contains(&format);
        let offset = if is_unsigned { zero.to_real() } else { T::zero() };
        for (got, number) in chosen(cast_slice(&output)).into_iter().zip(&stored) {
            let expected = number.to_real::<T>() - offset;
            assert!(is_same(got, expected), "{format:?} loads {got:?} for {expected:?}");
        }
    }
}

#[test]
fn each_format_is_stored_and_loaded() {
    for (format, whole) in
        Format::ALL.into_iter().flat_map(|format| [(format, true), (format, false)])
    {
        with_number!(format, N => {
            check_stages::<f32, N>(format, whole);
            check_stages::<f64, N>(format, whole);
        });
    }
}

#[test]
fn an_integer_truncates_and_saturates() {
    let values = [-1e10, -1.9, f64::NAN, 2.9, 1e10];
    assert_eq!(values.map(u8::from_real), [0, 0, 0, 2, u8::MAX]);
    assert_eq!(values.map(i32::from_real), [i32::MIN, -1, 0, 2, i32::MAX]);
    assert_eq!(u32::MAX.to_real::<f64>(), 4_294_967_295.0);
}

#[test]
fn what_is_not_zero_is_true() {
    assert_eq!([0.0, -0.0, 1e-300, f64::NAN].map(|x| Bool::from_real(x).0), [0, 0, 1, 1]);
    assert_eq!([0, 1, 2, 255].map(|byte| Bool(byte).to_real::<f32>()), [0.0, 1.0, 1.0, 1.0]);
}

/// Every finite number, the tie above it, and the doubles on each side of that, which an `f32` would
/// round to the tie.
fn check_rounding<N: Stored>(value_of: fn(u16) -> f64) {
    let bits_of = |value: f64| bytemuck::cast::<N, u16>(N::from_real(value));
    for bits in (0..).take_while(|&bits| value_of(bits).is_finite()) {
        let (value, next) = (value_of(bits), value_of(bits + 1));
        let tie =
            value + if next.is_finite() { next - value } else { value - value_of(bits - 1) } / 2.0;
        assert_eq!(bytemuck::cast::<u16, N>(bits).to_real::<f64>(), value);
        let rounded = [value, tie.next_down(), tie, tie.next_up()].map(bits_of);
        assert_eq!(rounded, [bits, bits, bits + bits % 2, bits + 1], "{value}");
        assert_eq!(bits_of(-tie.next_up()), 0x8000 | (bits + 1));
        assert_eq!(bytemuck::cast::<N, u16>(N::from_real(tie as f32)), bits + bits % 2);
    }
    assert!(value_of(bits_of(f64::NAN)).is_nan());
    assert_eq!([1e300, 1e-300].map(bits_of).map(value_of), [f64::INFINITY, 0.0]);
}

#[test]
fn half_precision_rounds_once_and_to_even() {
    check_rounding::<f16>(|bits| f16::from_bits(bits).into());
    check_rounding::<bf16>(|bits| bf16::from_bits(bits).into());
}
