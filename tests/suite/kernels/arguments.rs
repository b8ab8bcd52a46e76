//! What a launch takes, and what it refuses.

use super::{run, zeros};
use crate::support::DEVICE;
use gpu_std::launch::{Instance, Pass, Slice};
use gpu_std::prelude::*;
use ptxfft::{Buffer, Error, LaunchConfig};
use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;

/// Whether a type has a bound. An inherent constant hides a trait's, where its `impl` applies.
macro_rules! has {
    ($type:ty: $bound:path) => {{
        #[allow(dead_code)]
        trait Otherwise {
            const HOLDS: bool = false;
        }
        struct Probe<T>(PhantomData<T>);
        impl<T> Otherwise for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $bound> Probe<T> {
            const HOLDS: bool = true;
        }
        Probe::<$type>::HOLDS
    }};
}

#[kernel(T = [u8, f64], STEP = [2, 3])]
fn every<T: bytemuck::Pod, const STEP: usize>(out: Global<T>, value: T) {
    out.write(thread::index_1d() as usize * STEP, value);
}

#[test]
fn a_wrong_type_of_argument_does_not_compile() {
    let accepted = [
        has!(&'static Buffer<f32>: Pass<'static, Slice<f32>>),
        has!(&'static mut Buffer<f32>: Pass<'static, *mut f32>),
        has!(&'static mut Buffer<u32>: Pass<'static, Slice<AtomicU32>>),
        has!(u32: Pass<'static, u32>),
        has!(every::KernelInstance<u8, 3>: Instance),
    ];
    let refused = [
        has!(&'static Buffer<f64>: Pass<'static, Slice<f32>>),
        has!(&'static Buffer<i32>: Pass<'static, Global<u32>>),
        has!(&'static Buffer<f32>: Pass<'static, *mut f32>),
        has!(&'static Buffer<u32>: Pass<'static, Slice<AtomicU32>>),
        has!(&'static [f32]: Pass<'static, Slice<f32>>),
        has!(*mut f32: Pass<'static, *mut f32>),
        has!(u64: Pass<'static, Global<f32>>),
        has!(u64: Pass<'static, u32>),
        has!(every::KernelInstance<f32, 3>: Instance),
        has!(every::KernelInstance<u8, 4>: Instance),
    ];
    assert_eq!((accepted, refused), ([true; 5], [false; 10]));
}

#[test]
fn a_generic_kernel_runs_the_instance_that_is_named() {
    let mut out = zeros(6);
    let call = every::call::<u8, 3>(&mut out, 7);
    assert_eq!(call.entry, "every_u8_3");
    run(call, LaunchConfig::new(1, 2)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [7, 0, 0, 7, 0, 0]);
}

#[kernel]
fn never(_: &u32) {
    unreachable!();
}

#[test]
fn an_impossible_configuration_is_refused_and_an_empty_grid_runs_nothing() {
    let (one, none) = (zeros(1), zeros(0));
    let refusals = [
        (LaunchConfig::new(1, 0), "1 to 1024 threads"),
        (LaunchConfig::covering(10, -1), "1 to 1024 threads"),
        (LaunchConfig::new(1, [32, 33]), "1 to 1024 threads"),
        (LaunchConfig::new(1, [usize::MAX; 3]), "1 to 1024 threads"),
        (LaunchConfig::new(1, [1, 1, 65]), "64 threads along z"),
        (LaunchConfig::new(1_usize << 31, 1), "2^31 - 1 blocks"),
        (LaunchConfig::new((1, 65_536), 1), "65,535 along y"),
        (LaunchConfig::new(1, 1).shared_bytes(228 << 10), "227 KiB"),
        (LaunchConfig::new([1 << 30, 8], 1), "blocks in the simulator"),
    ];
    for (config, reason) in refusals {
        let message = run(never::call(&one), config).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(run(never::call(&one), LaunchConfig::covering([5, 0], [4, 4])), Ok(()));
    let empty = Error::EmptyReference { kernel: "never", parameter: "parameter_0" };
    assert_eq!(run(never::call(&none), LaunchConfig::new(1, 1)), Err(empty));
}

#[test]
fn a_card_needs_the_kernels_ptx_and_its_own_buffers() {
    if DEVICE.card().is_none() {
        return crate::support::skip("it needs a GPU");
    }
    let (stream, config) = (DEVICE.stream().unwrap(), LaunchConfig::new(1, 1));
    // SAFETY: each launch is refused.
    let refusal = |call| unsafe { stream.launch(call, config) }.unwrap_err();
    let (here, elsewhere) = (DEVICE.zeros(1).unwrap(), zeros(1));
    assert_eq!(refusal(never::call(&here)), Error::NoPtx("never"));
    assert_eq!(refusal(never::call(&elsewhere)), Error::WrongDevice);
    assert_eq!(run(never::call(&here), config), Err(Error::WrongDevice));
    let stale =
        ".version 7.8\n.target sm_75\n.address_size 64\n.entry never(.param .u32 x) { ret; }\n";
    let expected = Error::StaleKernel { kernel: "never", declared: vec![8], compiled: vec![4] };
    assert_eq!(refusal(never::call(&here).with_ptx(stale)), expected);
}

#[derive(Clone, Copy)]
struct Scene<'a>(PhantomData<&'a u32>, u32);

mod nested {
    use gpu_std::prelude::*;

    #[kernel(TWICE = [false, true])]
    pub unsafe fn shade<const TWICE: bool>(scene: super::Scene, out: Global<u32>) {
        out.write(0, scene.1 << u32::from(TWICE));
    }

    #[kernel(T = [f32])]
    pub fn clear<T>(out: Global<T>)
    where
        T: gpu_std::Real,
    {
        out.write(1, T::zero());
    }
}

#[test]
fn a_signature_may_elide_lifetimes_name_its_parent_and_have_a_where_clause() {
    let mut out = zeros(1);
    run(nested::shade::call::<true>(Scene(PhantomData, 21), &mut out), LaunchConfig::new(1, 1))
        .unwrap();
    assert_eq!(out.to_vec().unwrap(), [42]);
    assert_eq!(
        nested::clear::bind::<f32>(gpu_std::stage::Buffer::Output(0)).stage.name,
        "clear_f32"
    );
}
