//! A reduction: within each warp by shuffles, among warps through shared memory, and among blocks by an atomic.

use gpu_std::prelude::*;

/// Adds all of `data` to `total`. A block is a whole number of warps.
#[kernel]
pub fn sum(data: &[f32], total: Global<f32>) {
    let (thread, threads) = (thread::thread_idx_x(), thread::block_dim_x());
    let mut sum = 0.0;
    for i in thread::grid_stride(data.len()) {
        sum += data[i];
    }
    let (sum, sums_of_warps) = (warp_sum(sum), shared![f32; 32]);
    if warp::lane_id() == 0 {
        sums_of_warps.write(thread / 32, sum);
    }
    thread::sync_threads();
    if thread < 32 {
        let sum = warp_sum(if thread < threads / 32 { sums_of_warps.read(thread) } else { 0.0 });
        if thread == 0 {
            total.atomic(0).fetch_add(sum);
        }
    }
}

/// Lane 0 gets the sum of all 32 values.
fn warp_sum(value: f32) -> f32 {
    [16, 8, 4, 2, 1].iter().fold(value, |sum, &delta| sum + warp::shuffle_down(sum, delta))
}

#[test]
fn it_sums() -> ptxfft::Result<()> {
    use ptxfft::{Device, LaunchConfig};

    let (values, device) = (crate::noise(10_001, 1), Device::from_env()?);
    let (data, mut total) = (device.upload(&values)?, device.zeros(1)?);
    // SAFETY: there is a total, and a block has five warps.
    unsafe { device.stream()?.launch(sum::call(&data, &mut total), LaunchConfig::new(7, 160))? };

    let expected: f64 = values.into_iter().map(f64::from).sum();
    assert!((f64::from(total.to_vec()?[0]) - expected).abs() < 1e-4);
    Ok(())
}
