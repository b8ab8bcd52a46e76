//! Complex transforms of real values, which compute half of their result and mirror it.

use super::check::{check, program};
use ptxfft::Complex;
use ptxfft::planner::{Limits, plan};
use ptxfft::program::*;

type C = Complex<f32>;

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
    assert_eq!(launches(&[1024, 2048]), ["rows_1024", "columns_1024"]);
    assert_eq!(launches(&[32768]), ["rows_16384"]);
}
