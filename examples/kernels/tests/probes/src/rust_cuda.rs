//! The crate in Rust-CUDA's style, through our launch call and through plain cust.

use crate::support::{DEVICE, launch, needs_gpu, upload, zeros};
use gpu_std::{bf16, f16};
use ptxfft::LaunchConfig;
use rust_cuda::{Wave, locked, totals, transpose, wave};

pub static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/rust_cuda.ptx"));

const WAVE: Wave = Wave { is_damped: true, frequency: 40.0, amplitude: 3.0 };

fn times() -> Vec<f32> {
    (0..100).map(|n| n as f32 / 50.0).collect()
}

#[track_caller]
fn check_wave(found: &[f32]) {
    for (n, (t, &found)) in times().into_iter().map(f64::from).zip(found).enumerate() {
        let expected = if n < 5 { 0.0 } else { 6.0 * (-t).exp() * (40.0 * t).sin() };
        assert!((f64::from(found) - expected).abs() < 2e-6, "{found}, not {expected}, at {n}");
    }
}

#[test]
fn slices_references_and_structs_are_parameters() {
    let (times, gain, mut out) = (upload(&times()), upload(&[2.0]), zeros(100));
    launch(
        wave::call(&times, WAVE, (), 5, &gain, &mut out).with_ptx(PTX),
        LaunchConfig::covering(100, 64),
    );
    check_wave(&out.to_vec().unwrap());
}

#[test]
fn plain_cust_loads_and_launches_it() {
    use cust::prelude::*;

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    struct Parameter(Wave);
    // SAFETY: it holds no pointer.
    unsafe impl cust::memory::DeviceCopy for Parameter {}

    if !needs_gpu("plain_cust_loads_and_launches_it") {
        return;
    }
    let run = || -> cust::error::CudaResult<_> {
        let (module, stream) =
            (Module::from_ptx(PTX, &[])?, Stream::new(StreamFlags::NON_BLOCKING, None)?);
        let (times, gain, out) =
            (times().as_slice().as_dbuf()?, [2.0_f32].as_dbuf()?, [0.0_f32; 100].as_dbuf()?);
        let (times_at, gain_at, out_at) =
            (times.as_device_ptr(), gain.as_device_ptr(), out.as_device_ptr());
        // SAFETY: these are the kernel's parameters.
        unsafe {
            launch!(module.wave<<<2, 64, 0, stream>>>(times_at, times.len(), Parameter(WAVE), 5_u8, gain_at, out_at))?
        };
        stream.synchronize()?;
        out.as_host_vec()
    };
    check_wave(&DEVICE.with_context(run).unwrap().unwrap());
}

#[test]
fn a_shared_array_is_a_pointer() {
    let source = upload(&Vec::from_iter((0..16 * 8_u8).map(f16::from)));
    let mut target = zeros(16 * 8);
    launch(
        transpose::call(&source, &mut target, 16, 8).with_ptx(PTX),
        LaunchConfig::new((2, 1), (8, 8)),
    );
    let expected = (0..16 * 8_u8).map(|n| bf16::from(n % 8 * 16 + n / 8));
    assert_eq!(target.to_vec().unwrap(), Vec::from_iter(expected));
}

#[test]
fn atomics_work_through_pointers() {
    let data = upload(&Vec::from_iter((0..192).map(|n| (n - 40) as f32)));
    let (mut sum, mut warps, mut positives) = (zeros::<f32>(1), zeros::<u32>(1), zeros(1));
    let call = totals::call(&data, &mut sum, &mut warps, &mut positives).with_ptx(PTX);
    launch(call, LaunchConfig::new(3, 64).shared_bytes(256));
    assert_eq!(sum.to_vec().unwrap(), [10656.0]);
    assert_eq!((warps.to_vec().unwrap(), positives.to_vec().unwrap()), (vec![6], vec![151]));
}

#[test]
fn cores_atomics_keep_their_orderings() {
    let (mut lock, mut count) = (zeros::<u32>(1), zeros(1));
    launch(locked::call(&mut lock, &mut count).with_ptx(PTX), LaunchConfig::new(500, 64));
    assert_eq!(count.to_vec().unwrap(), [1000]);
    let (_, entry) = PTX.split_once(".entry locked(").unwrap();
    let lines: Vec<_> = entry.lines().map(str::trim).take_while(|line| *line != "ret;").collect();
    let fenced = lines
        .windows(3)
        .filter(|lines| lines[1].starts_with("atom."))
        .map(|lines| [lines[0], lines[2]]);
    assert_eq!(
        fenced.map(|around| around == ["fence.sc.gpu;"; 2]).reduce(|a, b| a && b),
        Some(true)
    );
}
