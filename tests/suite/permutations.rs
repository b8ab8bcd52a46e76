//! The transpose and the bit reversal, which must be exact.

use crate::support::{DEVICE, noise, run_guarded, same_bits};
use ptxfft::{BitReversal, Device, DeviceChoice, Plan, Problem, Real, Transpose};

/// On the device under test and on the CPU, output element i of each item is input element `source(i)`.
fn check<T: Real>(problem: Problem, source: impl Fn(usize) -> usize) {
    for device in [&*DEVICE, &Device::open(DeviceChoice::Cpu).unwrap()] {
        let plan = Plan::<T>::new(device, problem.clone()).unwrap();
        let input = noise::<T>(3 * plan.input().pitch, 3);
        let items = input.chunks(plan.input().pitch);
        let expected: Vec<_> =
            items.flat_map(|item| (0..item.len()).map(|i| item[source(i)])).collect();
        for in_place in [false, problem.runs_in_place()] {
            assert!(
                same_bits(&run_guarded(device, &plan, &input, in_place), &expected),
                "{problem:?} on {device}"
            );
        }
    }
}

#[test]
fn transposes_of_any_shape() {
    let shapes = [
        [1, 1],
        [1, 70],
        [70, 1],
        [2, 3],
        [31, 33],
        [32, 32],
        [64, 96],
        [65, 63],
        [257, 130],
        [5, 3000],
    ];
    shapes.into_iter().for_each(|[rows, columns]| {
        let source = |i| i % rows * columns + i / rows;
        check::<f32>(Transpose { rows, columns }.into(), source);
        check::<f64>(Transpose { rows, columns }.into(), source);
    });
}

#[test]
fn bit_reversals_of_every_length() {
    (0..=16).for_each(|bits| {
        let source = |i: usize| (0..bits).fold(0, |reversed, bit| reversed << 1 | i >> bit & 1);
        check::<f32>(BitReversal { length: 1 << bits }.into(), source);
        check::<f64>(BitReversal { length: 1 << bits }.into(), source);
    });
}
