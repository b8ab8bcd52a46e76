//! Shapes of program that take paths of their own through the planner, and that random ones seldom have.

use super::case::Case;
use super::check::{assert_right, check, program};
use super::launches::cuts;
use crate::support::{DEVICE, FAST_DEVICE, Precision, sweep};
use ptxfft::planner::{self, Limits};
use ptxfft::program::*;
use ptxfft::{Complex, Plan};

type C = Complex<f32>;

#[test]
fn a_real_result_becomes_complex_in_its_epilogue() {
    for transform in
        [Transform::new(Kind::Real, [1]).inverse(), Transform::new(Kind::Sine(Type::III), [1])]
    {
        for length in [7, 12, 301] {
            check(|p| {
                let reals = p.input::<f32>([2, length]).transform(transform.clone());
                p.output::<C>(reals * p.input::<C>(reals.shape()));
            });
        }
    }
}

#[test]
fn a_reduction_rides_on_a_transform() {
    for rows in [3, 58, 67, 130] {
        check(|p| p.output::<f32>(ifft(p.input::<C>([rows, 6])).abs_squared().max([0, 1])));
        check(|p| p.output::<C>(rfft(p.input::<f32>([rows, 10])).sum([0])));
    }
}

#[test]
fn a_long_reduction_takes_two_launches() {
    for (shape, axis) in sweep([([2, 40_000], 1), ([9000, 3], 0)]) {
        check(|p| {
            let x = p.input::<f32>(shape);
            p.output::<f32>(x.abs().mean([axis]));
            p.output::<u32>(x.argmin([axis]));
            p.output::<f32>(x - x.max([axis]));
        });
    }
}

#[test]
fn several_cores_share_a_reduction() {
    for (shape, axis) in [([1, 300_007], 1), ([7001, 40], 0)] {
        let program = program(|p| {
            let x = p.input::<i16>(shape);
            p.output::<f32>(x.abs().sum([axis]));
            p.output::<u32>(x.argmax([axis]));
        });
        assert_right(&Case::of(&program, Precision::F32, 2), &FAST_DEVICE);
    }
}

#[test]
fn a_costly_value_is_computed_before_it_is_broadcast() {
    let write = |p: &Builder| {
        let gains = p.input::<C>([20, 1]).sin().cos().sinh();
        p.output::<C>(fft(gains * p.input::<C>([20, 32])));
    };
    check(write);
    assert_eq!(cuts(write), [Cut::Broadcast, Cut::Output]);
}

#[test]
fn a_program_needs_no_input() {
    check(|p| p.output::<C>(fft((p.index(12) * p.scalar()).cis())));
    check(|p| p.output_to(Array::of::<C>([2, 3]), p.complex_scalar()));
}

#[test]
fn an_array_needs_no_axis() {
    check(|p| {
        let (x, none) = (p.input::<f32>([]), Transform::new(Kind::Complex, []));
        p.output::<C>(x.transform(none).sum([]) * p.shared::<C>([]));
        p.output::<f32>(x.max([]).reshape([1, 1]).pad(1, 1, 2));
    });
}

#[test]
fn a_transform_along_no_axis_is_a_copy() {
    for kind in [Kind::Complex, Kind::Cosine(Type::II), Kind::Sine(Type::I)] {
        check(|p| p.output::<C>(p.input::<f32>([5]).transform(Transform::new(kind, []))));
    }
}

#[test]
fn a_transform_of_padding_alone_is_zero() {
    check(|p| {
        let x = p.input::<C>([3, 8]);
        p.output::<C>(x + fft(x.window(1, 20, 8, Edge::Zero)));
    });
}

#[test]
fn any_transform_pads_or_cuts_its_operand_to_a_length() {
    for kind in [Kind::Complex, Kind::Real, Kind::Cosine(Type::II)] {
        for length in [4, 9] {
            let transform = || Transform::new(kind, [1, 0]);
            assert_eq!(
                program(|p| p.output::<C>(p.input::<f32>([6, 5]).transform_to(transform(), length))),
                program(|p| p
                    .output::<C>(p.input::<f32>([6, 5]).resize(0, length).transform(transform()))),
            );
        }
    }
}

#[test]
fn a_stride_that_only_a_few_elements_keep_overflows_nothing() {
    let padded = program(|p| {
        let x = p.input_from(Array::of::<f32>([2049, 2]).strides([1 << 16, 1 << 34]));
        let lines = x.pad(1, 524_287, 191).reshape([524_480, 2049]);
        p.output::<f32>(lines.transform(Transform::new(Kind::Cosine(Type::II), [1])));
    });
    let sheared = program(|p| {
        let lines = p.input::<C>([3 << 29]).broadcast([30, 8, 3 << 29]);
        p.output::<f32>(lines.transform(Transform::new(Kind::Real, [1]).inverse()).shear(0, 2, -3));
    });
    for program in [padded, sheared] {
        assert_eq!(
            planner::plan::<f32>(&program.into(), &Limits::SM_90).unwrap().launches.len(),
            1
        );
    }
}

#[test]
fn a_view_counts_past_32_bits() {
    let (length, shift) = ((1 << 35) + 1, (1 << 33) + 5);
    let step = length / 6 + 1;
    let program = program(|p| {
        let repeated = p.input::<f32>([1, 7]).window(1, 0, length, Edge::Wrap);
        let rows = repeated.broadcast([2, length]).roll(1, shift as isize);
        p.output::<f32>(rows.reshape([2 * length]).pad(0, step, 0).slice_by(
            0,
            0..2 * length,
            step,
        ));
    });
    let (x, mut y) = ([1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], [0.0f32; 12]);
    let plan = Plan::<f32>::new(&DEVICE, program).unwrap();
    plan.arguments().input(&x).output(&mut y).run().unwrap();
    let element = |number: usize| x[(number + length - shift) % length % 7];
    let expected = |k: usize| k.checked_sub(1).map_or(0.0, |k| element(k * step));
    assert_eq!(y, std::array::from_fn(expected));
}
