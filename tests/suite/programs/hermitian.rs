//! Complex transforms of real values, which compute half of their result and mirror it.

use super::case::Case;
use super::check::{assert_right, program};
use crate::support::{DEVICE, Precision};
use ptxfft::Complex;
use ptxfft::planner::{Limits, plan};
use ptxfft::program::*;

type C = Complex<f32>;

/// Checks the planner's first choices, since small ones are often as quick unhalved.
fn check(write: impl FnOnce(&Builder)) {
    let program = program(write);
    for (choice, precision) in (0..4).zip(Precision::BOTH.into_iter().cycle()) {
        let mut case = Case::of(&program, precision, 2);
        case.runner_up = Some(choice / 2);
        assert_right(
            &case,
            &if choice % 3 == 0 { DEVICE.with_shared_cap(1 << 10) } else { DEVICE.clone() },
        );
    }
}

#[test]
fn each_length_direction_and_norm_is_right() {
    let norms = [Norm::Backward, Norm::Ortho, Norm::Forward].into_iter().cycle();
    let shapes: [&[usize]; 7] = [&[3], &[74], &[600], &[37, 4], &[20, 27], &[6, 5, 26], &[40, 1]];
    for (shape, norm) in shapes.into_iter().zip(norms) {
        let forward = Transform::new(Kind::Complex, Vec::from_iter(0..shape.len())).norm(norm);
        for transform in [forward.clone(), forward.inverse()] {
            check(|p| p.output::<C>(p.input::<f32>(shape).transform(transform)));
        }
    }
}

#[test]
fn an_epilogue_sees_each_half_at_its_own_place() {
    check(|p| {
        let spectrum = fft2(p.input::<u8>([3, 18, 20]).resize(2, 32)) * p.input::<C>([18, 32]);
        p.output::<C>(spectrum);
        p.output::<f32>(fftshift(spectrum.abs(), [1, 2]));
    });
    check(|p| p.output::<C>(fft2(irfft2(p.input::<C>([20, 13])).abs())));
}

fn launches(shape: &[usize]) -> Vec<String> {
    let program = program(|p| p.output::<C>(fftn(p.input::<f32>(shape))));
    let recipe = plan::<f32>(&program.into(), &Limits::SM_80).unwrap();
    recipe.launches.into_iter().map(|launch| launch.name).collect()
}

#[test]
fn a_large_image_and_a_long_line_take_half_the_work() {
    assert_eq!(launches(&[1024, 2048]), ["columns_512", "rows_2048"]);
    assert_eq!(launches(&[32768]), ["rows_16384"]);
}
