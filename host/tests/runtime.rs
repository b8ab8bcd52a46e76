//! What the GPU back end asks of the driver, shown with a stand-in whose kernels do nothing.

#![cfg(target_os = "linux")]

mod arguments;
mod fake;
mod overhead;
mod routing;
mod scratch;
mod transfer;

use libloading::Library;
use ptxfft::{
    Algorithm, BitReversal, Complex, Convolution, Device, DeviceChoice, Error, Fft, Filter, Mode,
    Plan, Problem, StreamingFilter, Transpose, program,
};
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

const MEMORY: usize = 1 << 20;

fn on_a_fake_card(test: impl FnOnce(&Device)) {
    on_a_fake_card_with(&[], test);
}

fn on_a_fake_card_with(settings: &[(&str, &str)], test: impl FnOnce(&Device)) {
    with_the_fake_driver(settings, || test(&Device::open(DeviceChoice::Gpu(0)).unwrap()));
}

/// Runs the current test again, in a process that loads the stand-in. A test may ask for several, with
/// different settings, and each process runs only its own part.
fn with_the_fake_driver(settings: &[(&str, &str)], test: impl FnOnce()) {
    let part = format!("{settings:?}");
    match std::env::var("PART") {
        Ok(own) if own == part => return test(),
        Ok(_) => return,
        Err(_) => {}
    }
    let arguments = format!("--exact {}", std::thread::current().name().unwrap());
    let machine =
        [&[("OPENS", "1"), ("MEBIBYTES", "1"), ("CARDS", "2"), ("PART", &part)], settings].concat();
    let (succeeded, text) = fake::run(std::env::current_exe().unwrap(), &machine, &arguments);
    assert!(succeeded && text.contains("1 passed"), "{part}: {text}");
}

/// Calls one of the stand-in's own functions. None has arguments.
///
/// # Safety
/// `R` is what it returns.
unsafe fn call<R>(name: &str) -> R {
    // SAFETY: the device has already loaded it.
    static FAKE: LazyLock<Library> =
        LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());
    // SAFETY: the caller vouches for the type.
    unsafe { FAKE.get::<extern "C" fn() -> R>(name.as_bytes()) }.unwrap()()
}

/// The driver's functions that `work` calls, but for those that set the thread's context and mode.
fn calls_of(work: impl FnOnce()) -> Vec<&'static str> {
    let sets_thread = |name: &str| name.contains("Current") || name.contains("Thread");
    all_calls_of(work).into_iter().filter(|name| !sets_thread(name)).collect()
}

fn all_calls_of(work: impl FnOnce()) -> Vec<&'static str> {
    // SAFETY: it returns a C string that is never freed.
    let take = || unsafe { CStr::from_ptr(call::<*const c_char>("fakeTakeCalls")) };
    take();
    work();
    take().to_str().unwrap().split_whitespace().collect()
}

/// It needs scratch and a table.
fn textbook(device: &Device) -> Plan<f32> {
    Plan::new(device, Fft::new([64, 32]).algorithm(Algorithm::Radix2)).unwrap()
}

fn ramp(len: usize) -> Vec<Complex<f32>> {
    (0..len).map(|at| Complex::from(at as f32)).collect()
}

/// The threads that the driver is given for a plan of one launch, of two, and of many.
fn compiling_threads(device: &Device) -> [usize; 3] {
    let problems =
        [Fft::new([64]), Fft::new([512, 512]), Fft::new([64]).algorithm(Algorithm::Radix2)];
    problems.map(|problem| {
        Plan::<f32>::new(device, problem).unwrap();
        // SAFETY: it returns a count.
        unsafe { call("fakeCompilers") }
    })
}

#[test]
fn the_launches_of_a_plan_are_compiled_side_by_side() {
    on_a_fake_card(|device| assert_eq!(compiling_threads(device), [1, 2, 4]));
}

#[test]
fn an_older_driver_gets_no_option_that_it_would_refuse() {
    let older = [("VERSION", "12080")];
    on_a_fake_card_with(&older, |device| assert_eq!(compiling_threads(device), [1, 1, 1]));
}

#[test]
fn refused_ptx_is_an_error_with_the_log_of_the_compiler() {
    on_a_fake_card_with(&[("COMPILES", "0"), ("MAJOR", "8")], |device| {
        let error = Plan::<f32>::new(device, Fft::new([64])).unwrap_err().to_string();
        assert!(error.ends_with("(CUDA error 218)\nptxas does not like line 7"), "{error}");
    });
}

#[test]
fn given_its_scratch_a_run_only_launches() {
    on_a_fake_card(|device| {
        let (plan, stream) = (textbook(device), device.stream().unwrap());
        let (mut data, mut scratch) =
            (device.upload(&ramp(2048)).unwrap(), plan.scratch(1).unwrap());
        let mut given = calls_of(|| {
            plan.enqueue_in_place_with_scratch(&stream, &mut data, &mut scratch).unwrap()
        });
        given.dedup();
        assert_eq!(given, ["cuStreamGetCaptureInfo_v2", "cuLaunchKernel"]);
        let mut own = calls_of(|| plan.enqueue_in_place(&stream, &mut data).unwrap());
        own.dedup();
        assert_eq!(own[1..], ["cuMemAllocFromPoolAsync", "cuLaunchKernel", "cuMemFreeAsync"]);
    });
}

#[test]
fn devices_of_one_card_share_a_cache_and_eviction_waits_for_the_card() {
    on_a_fake_card(|device| {
        let again = Device::open(DeviceChoice::Gpu(0)).unwrap();
        drop(textbook(device));
        assert_eq!(calls_of(|| drop(textbook(&again))), [""; 0]);
        assert_eq!(
            calls_of(|| again.set_cache_cap(0))[..2],
            ["cuCtxSynchronize", "cuModuleUnload"]
        );
        assert_eq!(device.free_memory(), Ok(Some(MEMORY)));
    });
}

#[test]
fn a_shared_kernel_is_compiled_once_until_the_cache_is_cleared() {
    on_a_fake_card(|device| {
        let modules = |length: usize| {
            let calls = calls_of(|| drop(Plan::<f32>::new(device, Fft::new([length])).unwrap()));
            calls.iter().filter(|&&call| call == "cuModuleLoadDataEx").count()
        };
        assert_eq!([983, 997, 1019, 509].map(modules), [1, 0, 0, 1]);
        // This one's tables are long enough for the card to compute them.
        assert!(modules(2027) > 1 && modules(2039) == 0);
        assert!(calls_of(|| device.clear_cache()).contains(&"cuModuleUnload"));
        assert_eq!([977, 983].map(modules), [1, 0]);
        device.set_cache_cap(0);
        assert_eq!([977, 983].map(modules), [1, 1]);
        device.clear_cache();
        assert_eq!(device.free_memory(), Ok(Some(MEMORY)));
    });
}

#[test]
fn a_graph_holds_its_plan_until_it_is_destroyed() {
    on_a_fake_card(|device| {
        let (plan, stream) = (textbook(device), device.stream().unwrap());
        let mut data = device.upload(&ramp(2048)).unwrap();
        // SAFETY: it returns nothing.
        unsafe { call::<()>("fakeBeginCapture") };
        plan.enqueue_in_place(&stream, &mut data).unwrap();
        drop(plan);
        assert_eq!(calls_of(|| device.set_cache_cap(0)), [""; 0]);
        // SAFETY: it returns nothing.
        assert_eq!(calls_of(|| unsafe { call("fakeDestroyGraph") }), [""; 0]);
        assert!(calls_of(|| device.set_cache_cap(0)).contains(&"cuModuleUnload"));
    });
}

#[test]
fn a_graph_holds_the_spectrum_of_its_filter() {
    on_a_fake_card(|device| {
        let problem = Convolution::new([64], [64]).mode(Mode::Circular);
        let filter = Filter::new(device, problem, &ramp(64)).unwrap();
        let (stream, input) = (device.stream().unwrap(), device.upload(&ramp(64)).unwrap());
        let mut output = device.upload(&ramp(64)).unwrap();
        // SAFETY: it returns nothing.
        unsafe { call::<()>("fakeBeginCapture") };
        filter.enqueue(&stream, &input, &mut output).unwrap();
        let free = || device.free_memory().unwrap().unwrap();
        let (before, spectrum) = (free(), filter.operand_len() * size_of::<Complex<f32>>());
        assert_eq!(calls_of(|| drop(filter)), [""; 0]);
        // SAFETY: it returns nothing.
        unsafe { call::<()>("fakeDestroyGraph") };
        device.set_cache_cap(usize::MAX);
        assert_eq!(free(), before + spectrum);
    });
}

#[test]
fn a_raw_operand_reaches_the_kernel_with_no_wait() {
    on_a_fake_card(|device| {
        let problem = Problem::Convolution(Convolution::new([64], [64]).mode(Mode::Circular));
        let (plan, stream) = (Plan::<f32>::new(device, problem).unwrap(), std::ptr::null_mut());
        // SAFETY: the stand-in's kernels touch no memory.
        let run = |operand| unsafe {
            plan.enqueue_raw_with_operand(stream, 1024, 2048, None, operand, 1)
        };
        assert_eq!(calls_of(|| run(4096).unwrap()), ["cuLaunchKernel"]);
        // SAFETY: it returns a C string that is never freed.
        let parameters = unsafe { CStr::from_ptr(call::<*const c_char>("fakeParameters")) };
        assert!(parameters.to_str().unwrap().split(' ').any(|value| value == "4096"));
        assert_eq!(run(4104), Err(Error::Misaligned { address: 4104, alignment: 16 }));
        // SAFETY: as for `run`.
        let without = unsafe { plan.enqueue_raw(stream, 1024, 2048, None, 1) };
        assert_eq!(without, Err(Error::WrongOperand { given: 0, needed: plan.operand_len() }));
    });
}

#[test]
fn a_batch_larger_than_the_card_goes_there_and_back_in_pieces() {
    on_a_fake_card(|device| {
        let plan = Plan::<f32>::new(device, Fft::new([1000])).unwrap();
        let (input, mut output) = (ramp(777_000), vec![Complex::ZERO; 777_000]);
        plan.run(&input, &mut output).unwrap();
        assert!(output == input);
        plan.run_in_place(&mut output).unwrap();
        assert!(output == input);

        // No kernel writes the output, so all of it is as a gap.
        let plan = Plan::<f32>::new(device, Fft::new([1000]).output_strides([3])).unwrap();
        let mut output = ramp(3 * input.len() - 2);
        plan.run(&input, &mut output).unwrap();
        assert!(output == ramp(output.len()));
    });
}

#[test]
fn a_full_card_is_an_error_and_stays_usable() {
    on_a_fake_card(|device| {
        let (plan, stream) = (textbook(device), device.stream().unwrap());
        let transpose = Plan::<f32>::new(device, Transpose { rows: 300, columns: 300 }).unwrap();
        let mut data = device.upload(&ramp(40 * 2048)).unwrap();
        let outcomes = [
            device.zeros::<f32>(MEMORY / 4).map(drop),
            plan.enqueue_in_place(&stream, &mut data),
            transpose.run(&ramp(90_000), &mut ramp(90_000)),
        ];
        for outcome in outcomes {
            assert!(
                matches!(outcome, Err(Error::OutOfDeviceMemory { needed, free, .. }) if needed > free)
            );
        }
        assert_eq!(plan.run_in_place(&mut ramp(2048)), Ok(()));
    });
}

#[test]
fn unused_plans_give_way_to_any_allocation() {
    on_a_fake_card(|device| {
        let (plan, stream) = (textbook(device), device.stream().unwrap());
        let mut data = device.upload(&ramp(2048)).unwrap();
        let in_use = device.cache_bytes();
        let radix_2 =
            |length| Plan::<f32>::new(device, Fft::new([length]).algorithm(Algorithm::Radix2));
        let mut on_a_full_card = |what, allocate: &dyn Fn(&mut _) -> ptxfft::Result<()>| {
            radix_2(1 << 16).unwrap();
            let _rest = device.zeros::<f32>(device.free_memory().unwrap().unwrap() / 4).unwrap();
            assert_eq!(device.free_memory(), Ok(Some(0)));
            assert_eq!(allocate(&mut data), Ok(()), "{what}");
        };
        on_a_full_card("tables", &|_| radix_2(1 << 12).map(drop));
        on_a_full_card("code", &|_| Plan::<f32>::new(device, BitReversal { length: 64 }).map(drop));
        on_a_full_card("a buffer", &|_| device.zeros::<f32>(1000).map(drop));
        on_a_full_card("slices", &|_| plan.run_in_place(&mut ramp(2048)));
        on_a_full_card("scratch", &|data| plan.enqueue_in_place(&stream, data));
        assert_eq!(device.cache_bytes(), in_use);
    });
}

#[test]
fn unused_plans_give_way_to_code_that_is_loaded_lazily() {
    on_a_fake_card_with(&[("LAZY", "1")], |device| {
        drop(textbook(device));
        let _rest = device.zeros::<f32>(device.free_memory().unwrap().unwrap() / 4).unwrap();
        assert_eq!(Plan::<f32>::new(device, BitReversal { length: 64 }).map(drop), Ok(()));
    });
}

#[test]
fn plans_keep_to_the_largest_cluster_that_the_driver_allows() {
    // The last is a driver that does not support the question.
    for (answer, most) in [("32", 16), ("16", 16), ("8", 8), ("4", 4), ("0", 1), ("-1", 1)] {
        on_a_fake_card_with(
            &[("CLUSTER", answer), ("SHARED_KIB", "227"), ("MEBIBYTES", "16")],
            |device| {
                assert_eq!(device.limits().unwrap().blocks_per_cluster, most);
                let blocks = [[128, 256], [256, 256]].map(|shape| {
                    let p = program::Builder::new();
                    p.output::<Complex<f32>>(program::fft2(p.input::<Complex<f32>>(shape)) + 1.0);
                    let plan = Plan::<f32>::new(device, p.build().unwrap()).unwrap();
                    plan.run_in_place(&mut ramp(shape[0] * shape[1])).unwrap();
                    // SAFETY: it returns a count.
                    unsafe { call::<u32>("fakeCluster") }
                });
                assert_eq!(blocks.into_iter().max(), Some(most), "{blocks:?}");
            },
        );
    }
}

#[test]
fn the_cache_is_kept_when_eviction_cannot_help() {
    on_a_fake_card(|device| {
        drop(textbook(device));
        assert!(device.zeros::<f32>(MEMORY).is_err());
        assert!(device.with_memory_cap(0).zeros::<f32>(1).is_err());
        assert!(device.cache_bytes() > 0);
    });
}

#[test]
fn nothing_is_freed_after_a_wait_that_failed() {
    on_a_fake_card(|device| {
        device.set_cache_cap(0);
        let owned = (textbook(device), device.stream().unwrap(), device.upload(&ramp(8)).unwrap());
        // SAFETY: it returns nothing.
        unsafe { call::<()>("fakeBeginCapture") };
        let mut calls = calls_of(|| drop(owned));
        calls.retain(|&name| name != "cuGetErrorString");
        calls.dedup();
        assert_eq!(calls, ["cuCtxSynchronize"]);
    });
}

#[test]
fn what_a_graph_gave_back_goes_with_the_last_device_of_its_card() {
    with_the_fake_driver(&[], || {
        let device = Device::open(DeviceChoice::Gpu(0)).unwrap();
        let (plan, stream) = (textbook(&device), device.stream().unwrap());
        let mut data = device.upload(&ramp(2048)).unwrap();
        // SAFETY: it returns nothing.
        unsafe { call::<()>("fakeBeginCapture") };
        plan.enqueue_in_place(&stream, &mut data).unwrap();
        // SAFETY: it returns nothing.
        unsafe { call::<()>("fakeDestroyGraph") };
        drop((plan, stream, data));
        let simulator = Device::open(DeviceChoice::Simulator).unwrap();
        assert_eq!(calls_of(|| drop((textbook(&simulator), simulator))), [""; 0]);
        let calls = calls_of(|| drop(device));
        assert!(calls.contains(&"cuModuleUnload"), "{calls:?}");
        assert_eq!(calls.last(), Some(&"cuDevicePrimaryCtxRelease_v2"));
    });
}

#[test]
fn two_cards_each_filter_a_share_through_pinned_memory_that_is_kept() {
    with_the_fake_driver(&[], || {
        let device = Device::open("gpu:0,gpu:1".parse().unwrap()).unwrap();
        assert_eq!(device.to_string(), "gpu:0 (Fake card) and gpu:1 (Fake card)");
        let mut filter = StreamingFilter::<f32>::new(&device, &[1.0f32; 17]).unwrap();
        let chunk = vec![0.0; 6 * filter.block_len()];
        let mut push = || calls_of(|| assert_eq!(filter.push(&chunk).unwrap().len(), chunk.len()));
        let count = |calls: &[&str], name| calls.iter().filter(|&&call| call == name).count();
        let [first, second] = [push(), push()];
        assert_eq!(count(&first, "cuMemAllocHost_v2"), 2);
        assert_eq!(count(&second, "cuMemcpyHtoDAsync_v2"), 2);
        assert!(!second.iter().any(|call| call.contains("Alloc")), "{second:?}");
    });
}
