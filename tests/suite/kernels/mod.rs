//! Whole kernels in the simulator, with a fault planted in each. `examples/kernels` runs sound ones on a GPU too.

mod arguments;
mod atomics;
mod blocks;
mod warps;

use bytemuck::Pod;
use gpu_std::sim::{Cause, Fault, Rival};
use ptxfft::{Buffer, Device, DeviceChoice, Error, Invocation, LaunchConfig};

fn simulator() -> Device {
    Device::open(DeviceChoice::Simulator).unwrap()
}

fn zeros<E: Pod>(len: usize) -> Buffer<E> {
    simulator().zeros(len).unwrap()
}

fn run(call: Invocation, config: LaunchConfig) -> Result<(), Error> {
    // SAFETY: the simulator stops the faults, and no raw pointer goes beyond a guard.
    unsafe { simulator().stream()?.launch(call, config) }
}

#[track_caller]
fn fault(call: Invocation, config: LaunchConfig) -> Fault {
    match run(call, config) {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, and got {other:?}"),
    }
}

/// The thread at fault and what it did, then its rival and what that did.
#[track_caller]
fn race(call: Invocation, config: LaunchConfig) -> (u32, &'static str, Rival, &'static str) {
    match fault(call, config) {
        Fault { thread, cause: Cause::Race { action, rival, rival_action, .. }, .. } => {
            (thread, action, rival, rival_action)
        }
        other => panic!("expected a race, and got {other}"),
    }
}
