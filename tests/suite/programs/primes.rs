//! Prologues and epilogues around Rader's algorithm, which holds a real line from both of its ends.

use super::check::check;
use ptxfft::Complex;
use ptxfft::program::*;

type C = Complex<f32>;

/// The first two need no padding, and the last does.
#[test]
fn each_element_meets_its_own_operands() {
    for n in [61, 127, 509] {
        check(|p| {
            p.output::<C>(ifft(fft(p.input::<C>([2, n]) * p.input::<C>([n])) * p.input::<C>([n])))
        });
        check(|p| {
            let spectrum =
                rfft(p.input::<i16>([2, n]) * p.input::<f32>([n])) * p.input::<C>([n / 2 + 1]);
            let back = spectrum.transform_to(Transform::new(Kind::Real, [1]).inverse(), n);
            p.output::<f32>(back * p.input::<f32>([2, n]));
        });
        check(|p| p.output::<f32>(fftshift(fft(p.input::<f32>([n])).abs(), [0])));
    }
}
