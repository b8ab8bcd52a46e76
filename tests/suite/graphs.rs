//! Runs in a CUDA graph that another library captures.

use crate::support::driver::driver;
use crate::support::{DEVICE, alone, noise, poison, run_guarded, same_bits, skip};
use ptxfft::{Complex, Device, Fft, Plan, Stream};
use std::ffi::c_void;
use std::ptr::null_mut;

type Handle = *mut c_void;

/// The mode in which any call that allocates or waits, on any thread, fails the capture.
const STRICTEST: u32 = 0;
const KERNEL_NODE: u32 = 0;

/// An executable graph of what `enqueue` puts on the stream, and whether that is kernels alone.
fn capture(stream: &Stream, enqueue: impl FnOnce()) -> (Handle, bool) {
    let stream = stream.cuda_handle().unwrap();
    let (mut graph, mut executable) = (null_mut(), null_mut());
    let (mut nodes, mut count, mut kind) = ([null_mut(); 64], 64, u32::MAX);
    let mut only_kernels = true;
    // SAFETY: these are the driver's signatures, and `nodes` has room for `count`.
    unsafe {
        driver!(cuStreamBeginCapture_v2(stream => Handle, STRICTEST => u32));
        enqueue();
        driver!(cuStreamEndCapture(stream => Handle, &mut graph => *mut Handle));
        driver!(cuGraphGetNodes(graph => Handle, nodes.as_mut_ptr() => *mut Handle, &mut count => *mut usize));
        assert!(count > 0);
        for &node in &nodes[..count] {
            driver!(cuGraphNodeGetType(node => Handle, &mut kind => *mut u32));
            only_kernels &= kind == KERNEL_NODE;
        }
        driver!(cuGraphInstantiateWithFlags(&mut executable => *mut Handle, graph => Handle, 0 => u64));
        driver!(cuGraphDestroy(graph => Handle));
    }
    (executable, only_kernels)
}

fn check_replay(device: &Device, length: usize, batch: usize, gives_scratch: bool) {
    let plan = Plan::<f32>::new(device, Fft::new([length])).unwrap();
    let inputs = [1, 2].map(|seed| noise(batch * length, seed));
    let expected = inputs.each_ref().map(|input| run_guarded(device, &plan, input, false));
    let (stream, mut scratch) = (device.stream().unwrap(), plan.scratch(batch).unwrap());
    let [mut source, mut target] =
        [(); 2].map(|()| device.upload::<Complex<f32>>(&poison(batch * length)).unwrap());
    let (graph, only_kernels) = capture(&stream, || match gives_scratch {
        true => plan.enqueue_with_scratch(&stream, &source, &mut target, &mut scratch).unwrap(),
        false => plan.enqueue(&stream, &source, &mut target).unwrap(),
    });
    assert!(only_kernels || !gives_scratch);

    // Now only the graph holds the kernels and tables. Had they been freed, these would take their place.
    drop(plan);
    device.set_cache_cap(0);
    device.clear_cache();
    let _others =
        [length + 1, length + 2].map(|other| Plan::<f32>::new(device, Fft::new([other])).unwrap());
    device.set_cache_cap(usize::MAX);

    for (input, expected) in inputs.iter().zip(expected) {
        source.upload(input).unwrap();
        // SAFETY: this is the driver's signature, and the graph's buffers outlive the download.
        unsafe { driver!(cuGraphLaunch(graph => Handle, stream.cuda_handle().unwrap() => Handle)) };
        assert!(same_bits(&target.to_vec().unwrap(), &expected), "{length}");
    }
    // SAFETY: this is the driver's signature, and the graph's last use.
    unsafe { driver!(cuGraphExecDestroy(graph => Handle)) };
}

#[test]
fn a_captured_run_replays_after_its_plan_is_dropped_and_evicted() {
    if DEVICE.card().is_none() {
        return skip("it needs PTXFFT_DEVICE=gpu");
    }
    alone(|| {
        let small = DEVICE.with_shared_cap(4 << 10);
        for gives_scratch in [true, false] {
            for length in [360, 8192, 1009] {
                check_replay(&small, length, 3, gives_scratch);
            }
            // Its passes are interleaved.
            check_replay(&DEVICE, 1 << 18, 24, gives_scratch);
        }
    });
}

#[test]
fn a_run_that_takes_its_own_scratch_leaves_the_capture_of_another_stream_alone() {
    if DEVICE.card().is_none() {
        return skip("it needs PTXFFT_DEVICE=gpu");
    }
    alone(|| {
        let (plan, input) =
            (Plan::<f32>::new(&DEVICE, Fft::new([65_537])).unwrap(), noise(65_537, 1));
        let expected = run_guarded(&DEVICE, &plan, &input, false);
        let [captured, other] = [(); 2].map(|()| DEVICE.stream().unwrap());
        let [mut unused, mut data] = [(); 2].map(|()| DEVICE.upload(&input).unwrap());
        let (graph, _) = capture(&captured, || {
            plan.enqueue_in_place(&captured, &mut unused).unwrap();
            plan.enqueue_in_place(&other, &mut data).unwrap();
            DEVICE.free_memory().unwrap();
        });
        assert!(same_bits(&data.to_vec().unwrap(), &expected));
        // SAFETY: this is the driver's signature, and the graph's last use.
        unsafe { driver!(cuGraphExecDestroy(graph => Handle)) };
    });
}
