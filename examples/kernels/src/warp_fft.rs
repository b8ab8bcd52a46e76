//! An FFT of 32 points within one warp. Each lane holds a point, and a butterfly's two lanes swap theirs by a shuffle.

use gpu_std::prelude::*;
use gpu_std::{Complex, Times};

/// Transforms each 32 of the `len` points. A block is a whole number of warps.
#[kernel]
pub fn warp_fft(signals: Table<Complex<f32>>, spectra: Global<Complex<f32>>, len: usize) {
    let lane = warp::lane_id();
    // At each level, the upper lane of a butterfly turns its difference by a twiddle.
    let levels = [16, 8, 4, 2, 1].map(|half| {
        let (sin, cos) = math::sin_cos_pi(-((lane % half) as f32) / half as f32);
        match lane & half {
            0 => (half, 1.0, Complex::ONE),
            _ => (half, -1.0, Complex::new(cos, sin)),
        }
    });
    for i in thread::grid_stride(len) {
        let mut point = signals.read(i);
        for &(half, sign, twiddle) in &levels {
            let other = warp::shuffle_xor(point, half);
            let (re, im) = (point.re.mul_add(sign, other.re), point.im.mul_add(sign, other.im));
            point = Complex::new(re, im).times(twiddle);
        }
        // The levels leave the bins in bit-reversed order.
        spectra.write(i, warp::shuffle(point, lane.reverse_bits() >> 27));
    }
}

#[test]
fn it_transforms() -> ptxfft::Result<()> {
    use ptxfft::{Device, LaunchConfig};

    let points: Vec<_> = crate::noise(704, 1).chunks(2).map(|x| Complex::new(x[0], x[1])).collect();
    let device = Device::from_env()?;
    let (signals, mut spectra) = (device.upload(&points)?, device.zeros(352)?);
    let call = warp_fft::call(&signals, &mut spectra, 352);
    // SAFETY: both buffers hold 11 times 32 points, and a block has two warps.
    unsafe { device.stream()?.launch(call, LaunchConfig::new(2, 64))? };

    let root = |k: usize| Complex::cis(-std::f32::consts::TAU * (k % 32) as f32 / 32.0);
    for (at, bin) in spectra.to_vec()?.into_iter().enumerate() {
        let expected: Complex<f32> = (0..32).map(|j| points[at / 32 * 32 + j] * root(j * at)).sum();
        assert!((bin - expected).norm() < 1e-5, "bin {at}: {bin}, not {expected}");
    }
    Ok(())
}
