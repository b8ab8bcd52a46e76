//! Vector addition, as Rust-CUDA writes it: slices in, and a raw pointer out.

use gpu_std::prelude::*;

/// # Safety
/// `sums` has as many elements as `a`.
#[kernel]
pub unsafe fn add(a: &[f32], b: &[f32], sums: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < a.len() {
        // SAFETY: each thread has its own element.
        unsafe { *sums.add(i) = a[i] + b[i] };
    }
}

#[test]
fn it_adds() -> ptxfft::Result<()> {
    use ptxfft::{Device, LaunchConfig};

    let (x, y) = (crate::noise(1000, 1), crate::noise(1000, 2));
    let device = Device::from_env()?;
    let (a, b, mut sums) = (device.upload(&x)?, device.upload(&y)?, device.zeros(1000)?);
    let config = LaunchConfig::covering(1000, 256);
    // SAFETY: the three buffers have one length.
    unsafe { device.stream()?.launch(add::call(&a, &b, &mut sums), config)? };

    let expected: Vec<f32> = x.iter().zip(y).map(|(x, y)| x + y).collect();
    assert_eq!(sums.to_vec()?, expected);
    Ok(())
}
