//! What the tests share.

use bytemuck::Pod;
use ptxfft::{Buffer, Device, DeviceChoice, Invocation, LaunchConfig};
use std::sync::LazyLock;

pub static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    Device::open(DeviceChoice::from_env().unwrap().unwrap_or(DeviceChoice::Simulator)).unwrap()
});

pub fn upload<E: Pod>(values: &[E]) -> Buffer<E> {
    DEVICE.upload(values).unwrap()
}

pub fn zeros<E: Pod>(len: usize) -> Buffer<E> {
    DEVICE.zeros(len).unwrap()
}

pub fn try_launch(call: Invocation, config: LaunchConfig) -> ptxfft::Result<()> {
    let stream = DEVICE.stream()?;
    // SAFETY: the same tests pass in the simulator.
    unsafe { stream.launch(call, config) }?;
    stream.synchronize()
}

#[track_caller]
pub fn launch(call: Invocation, config: LaunchConfig) {
    try_launch(call, config).unwrap_or_else(|error| panic!("{error}"));
}

/// Whether there is a GPU. If not, it says that the test is skipped.
pub fn needs_gpu(test: &str) -> bool {
    if DEVICE.card().is_none() {
        // The harness would hide `eprintln!`.
        _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped {test}: it needs a GPU\n").as_bytes(),
        );
    }
    DEVICE.card().is_some()
}
