//! Phase correlation.

use super::case::{Case, check_all, values};
use super::direct::{Value, index_of, place_of};
use crate::support::{DEVICE, error_of, real_noise};
use ptxfft::{Mode, Real};

fn case_of(shape: &[usize]) -> Case {
    Case::new(shape, shape, Mode::Circular).phase()
}

#[test]
fn smooth_and_prime_lengths() {
    let cases = [
        Case::new(&[3, 251], &[1, 40], Mode::Circular).axes(&[1]).phase(),
        case_of(&[18, 41]).real().double(),
    ];
    check_all(&DEVICE, cases);
}

#[test]
fn a_shift_gives_a_peak_of_1() {
    let (shape, shift) = ([32, 45], [5, 38]);
    let image = real_noise::<f32>(32 * 45, 3);
    let shifted = |place| {
        let index = index_of(place, &shape);
        image[place_of(&[0, 1].map(|axis| index[axis] + shape[axis] - shift[axis]), &shape)]
    };
    let moved: Vec<f32> = (0..image.len()).map(shifted).collect();
    for (place, value) in case_of(&shape).real().run(&moved, &image).into_iter().enumerate() {
        let expected = f32::from(place == place_of(&shift, &shape));
        assert!((value - expected).abs() < 1e-5, "element {place} is {value}");
    }
}

#[test]
fn a_zero_bin_gives_0() {
    let case = case_of(&[8]).real();
    let impulse = [1.0f32, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    // Every bin of a constant but the first is exactly zero.
    assert_eq!(case.run(&[[3.0; 8], [0.0; 8]].concat(), &impulse), [[0.125; 8], [0.0; 8]].concat());
    assert_eq!(case.run(&impulse, &[-3.0; 8]), [-0.125; 8]);
}

/// The squares of these magnitudes, and their products, are out of the precision's range.
#[test]
fn tiny_and_huge_magnitudes_change_nothing() {
    fn check<T: Real>(exponent: i32) {
        let case = case_of(&[120]);
        let [signals, filter] = case.data::<T>(9);
        let plain: Vec<Value> = values(&case.run(&signals, &filter), true);
        for exponents in [[-exponent; 2], [exponent; 2], [exponent, -exponent]] {
            let [signals, filter] = [(&signals, exponents[0]), (&filter, exponents[1])].map(
                |(data, exponent)| -> Vec<T> {
                    data.iter().map(|&value| value * T::narrow(2f64.powi(exponent))).collect()
                },
            );
            let error = error_of(&values(&case.run(&signals, &filter), true), &plain);
            assert!(error <= case.error_limit::<T>(), "{error:.2e} at 2^{exponents:?}");
        }
    }
    check::<f32>(90);
    check::<f64>(900);
}
