//! Grids of several dimensions, static shared arrays, and what the simulator finds behind raw pointers.

use super::{fault, run, simulator, zeros};
use gpu_std::prelude::*;
use gpu_std::sim::Cause;
use ptxfft::LaunchConfig;

#[kernel]
fn fill(image: Global<u8>, width: u32) {
    let place = thread::index_2d();
    image.write(place.y * width + place.x, 1);
}

#[test]
fn a_fault_names_its_parameter_and_its_place_in_the_grid() {
    let fault = fault(fill::call(&mut zeros(8 * 6), 8), LaunchConfig::covering([8, 6], [4, 4]));
    assert_eq!(
        fault.to_string(),
        "kernel `fill`, block (0, 1), thread (0, 2): out of bounds: 1 bytes at offset 48 of `image`, which has 48"
    );
}

#[kernel]
fn two_arrays(written: u32, read: u32) {
    let (first, second) = (shared![f32; 8], shared![f32; 8]);
    second.write(0, 1.0);
    first.write(written, 1.0);
    first.read(read);
}

#[test]
fn static_arrays_have_their_own_bounds_and_start_empty() {
    let config = LaunchConfig::new(2, 1).shared_bytes(1024);
    assert_eq!(run(two_arrays::call(7, 7), config), Ok(()));
    let outside = Cause::OutOfBounds { memory: "shared memory", offset: 32, size: 4, length: 32 };
    assert_eq!(fault(two_arrays::call(8, 0), config).cause, outside);
    assert_eq!(fault(two_arrays::call(1, 0), config).cause, Cause::UnwrittenShared { offset: 0 });
}

#[kernel]
fn large_arrays() {
    shared![u8; 48 << 10].write(0, 0);
    shared![u8; 16].write(0, 0);
}

#[test]
fn static_arrays_have_a_limit_together() {
    let bytes = (48 << 10) + 16;
    assert_eq!(
        fault(large_arrays::call(), LaunchConfig::new(1, 1)).cause,
        Cause::TooMuchShared { bytes }
    );
}

#[kernel]
fn wide(data: Global<f32>, first: i64) {
    data.offset(first).cast::<[f32; 4]>().read(0);
}

#[test]
fn an_access_of_16_bytes_is_aligned() {
    let (data, config) = (zeros(8), LaunchConfig::new(1, 1));
    assert_eq!(run(wide::call(&data, 4), config), Ok(()));
    assert_eq!(
        fault(wide::call(&data, 2), config).cause,
        Cause::Misaligned { memory: "`data`", offset: 8, size: 16 }
    );
}

/// It lacks a test of its index.
#[kernel]
unsafe fn copy(source: *const f32, target: *mut f32) {
    let i = thread::index_1d() as usize;
    // SAFETY: the tests stay within the simulator's guards.
    unsafe { *target.add(i) = *source.add(i) };
}

#[test]
fn a_raw_pointer_that_overruns_reads_nan_and_its_write_is_found() {
    let (source, config) = (simulator().upload(&[1.0; 100]).unwrap(), LaunchConfig::new(1, 128));
    let (mut short, mut long) = (zeros(100), zeros(128));
    assert_eq!(
        fault(copy::call(&source, &mut short), config).to_string(),
        "kernel `copy`: wrote offset 400 of `target`, which has 400, through a raw pointer"
    );
    assert_eq!(short.to_vec().unwrap(), [0.0; 100]);
    run(copy::call(&source, &mut long), config).unwrap();
    let long = long.to_vec().unwrap();
    assert!(long[..100] == [1.0; 100] && long[100..].iter().all(|value| value.is_nan()));
}

/// Shows what the array held at the start, and then writes to it.
#[kernel]
fn through_shared(out: Global<f32>, at: usize) {
    let array = shared_array![f32; 4];
    // SAFETY: the tests stay within the simulator's guards.
    unsafe {
        out.write(thread::index_1d(), *array);
        *array.add(at) = 1.0;
    }
}

#[test]
fn so_it_is_in_shared_memory() {
    let (mut out, config) = (zeros(2), LaunchConfig::new(2, 1));
    run(through_shared::call(&mut out, 0), config).unwrap();
    assert!(out.to_vec().unwrap().iter().all(|value| value.is_nan()));
    let overrun = Cause::Overrun { memory: "shared memory", offset: 16, length: 16 };
    assert_eq!(fault(through_shared::call(&mut out, 4), config).cause, overrun);
}

#[kernel]
fn positive(data: &[f32]) {
    let value = data[thread::index_1d() as usize];
    assert!(value >= 0.0, "{value} is negative");
}

#[test]
fn a_failed_assertion_and_a_slices_bounds_show_their_messages() {
    let message = |data: &[f32]| {
        fault(positive::call(&simulator().upload(data).unwrap()), LaunchConfig::new(1, 3))
            .to_string()
    };
    assert_eq!(
        message(&[1.0, -2.5, 3.0]),
        "kernel `positive`, block 0, thread 1: panicked: -2.5 is negative"
    );
    assert!(
        message(&[1.0, 2.0])
            .ends_with("thread 2: panicked: index out of bounds: the len is 2 but the index is 2")
    );
}
