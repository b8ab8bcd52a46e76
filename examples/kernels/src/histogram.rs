//! A histogram: each block counts with atomics in shared memory, and then adds its counts to the others'.

use gpu_std::prelude::*;

/// The values of a byte, and the threads of a block.
pub const BINS: usize = 256;

/// Counts each value among `bytes` in `bins`.
#[kernel]
pub fn histogram(bytes: &[u8], bins: Global<u32>) {
    let (counts, bin) = (shared![u32; BINS], thread::thread_idx_x());
    counts.write(bin, 0);
    thread::sync_threads();
    for i in thread::grid_stride(bytes.len()) {
        counts.atomic(bytes[i]).fetch_add(1);
    }
    thread::sync_threads();
    bins.atomic(bin).fetch_add(counts.read(bin));
}

#[test]
fn it_counts() -> ptxfft::Result<()> {
    use ptxfft::{Device, LaunchConfig};

    let values: Vec<u8> = crate::noise(20_001, 1).iter().map(|x| (x * x * 1024.0) as u8).collect();
    let device = Device::from_env()?;
    let (bytes, mut bins) = (device.upload(&values)?, device.zeros(BINS)?);
    let config = LaunchConfig::new(5, BINS);
    // SAFETY: there is a bin and a thread for each value.
    unsafe { device.stream()?.launch(histogram::call(&bytes, &mut bins), config)? };

    let mut expected = vec![0; BINS];
    values.into_iter().for_each(|value| expected[usize::from(value)] += 1);
    assert_eq!(bins.to_vec()?, expected);
    Ok(())
}
