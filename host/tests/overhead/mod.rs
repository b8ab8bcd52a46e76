//! What a launch and a plan cost the host, and what measuring asks of the card.

use super::{MEMORY, all_calls_of, call, calls_of, on_a_fake_card, ramp, textbook};
use ptxfft::stage::{Buffer, Variable};
use ptxfft::{Complex, Convolution, Error, Fft, Mode, Plan, Problem, fuser, planner};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// The largest allocation of any thread.
static LARGEST: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn allocations_of(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

pub fn largest_allocation_of(work: impl FnOnce()) -> usize {
    LARGEST.store(0, Relaxed);
    work();
    LARGEST.load(Relaxed)
}

/// The values of the last launch's parameters.
pub fn last_parameters() -> Vec<u64> {
    // SAFETY: it returns a C string that is never freed.
    let given = unsafe { CStr::from_ptr(call::<*const c_char>("fakeParameters")) };
    given.to_str().unwrap().split(' ').flat_map(str::parse).collect()
}

#[test]
fn a_run_allocates_nothing_and_pushes_its_context_only_if_it_must() {
    on_a_fake_card(|device| {
        let (plan, stream) = (textbook(device), device.stream().unwrap());
        let (mut data, mut scratch) =
            (device.upload(&ramp(2048)).unwrap(), plan.scratch(1).unwrap());
        let mut run =
            || plan.enqueue_in_place_with_scratch(&stream, &mut data, &mut scratch).unwrap();
        let mut alone = all_calls_of(&mut run);
        let mut within = device.with_context(|| all_calls_of(&mut run)).unwrap();
        alone.dedup();
        within.dedup();
        assert_eq!(within, ["cuStreamGetCaptureInfo_v2", "cuLaunchKernel"]);
        assert_eq!(
            alone,
            [&["cuCtxPushCurrent_v2"], &within[..], &["cuCtxPopCurrent_v2"]].concat()
        );

        assert_eq!(allocations_of(run), 0);
    });
}

#[test]
fn each_parameter_gets_its_value() {
    on_a_fake_card(|device| {
        let problem = Problem::Convolution(Convolution::new([1000], [1000]).mode(Mode::Circular));
        let plan = Plan::<f32>::new(device, problem.clone()).unwrap();
        let operand = Arc::new(device.zeros(plan.operand_len()).unwrap());
        let [input, mut output] = [(); 2].map(|()| device.upload(&ramp(3000)).unwrap());
        let plan = plan.with_operand(operand.clone()).unwrap();
        plan.enqueue(&device.stream().unwrap(), &input, &mut output).unwrap();

        let given = last_parameters();
        let recipe = planner::plan::<f32>(&problem, &device.limits().unwrap()).unwrap();
        let parameters = fuser::fuse(&recipe).unwrap().kernels.remove(0).parameters;
        assert!(given.len() == parameters.len() && given.len() > 3, "{parameters:?}");
        for (variable, value) in parameters.into_iter().zip(given) {
            match variable {
                Variable::Buffer(Buffer::Input(0)) => {
                    assert_eq!(Some(value), input.device_address())
                }
                Variable::Buffer(Buffer::Output(0)) => {
                    assert_eq!(Some(value), output.device_address())
                }
                Variable::Buffer(Buffer::Input(1)) => {
                    assert_eq!(Some(value), operand.device_address())
                }
                Variable::Batch => assert_eq!(value, 3),
                Variable::Start => assert_eq!(value, 0),
                Variable::Buffer(_)
                | Variable::Scalar(_)
                | Variable::Counters
                | Variable::Lifted(_) => {
                    panic!("it has no {variable:?}")
                }
                Variable::Table(table) => {
                    let bytes = recipe.tables[table.0].bytes().unwrap();
                    // SAFETY: the stand-in's memory is the host's, and the plan holds its tables.
                    let held =
                        unsafe { std::slice::from_raw_parts(value as *const u8, bytes.len()) };
                    assert!(held == &*bytes);
                }
            }
        }
    });
}

#[test]
fn a_plan_clears_no_table_and_waits_once() {
    on_a_fake_card(|device| {
        let calls = calls_of(|| drop(Plan::<f32>::new(device, Fft::new([4999])).unwrap()));
        let count = |name| calls.iter().filter(|&&call| call == name).count();
        assert!(count("cuMemcpyHtoD_v2") > 1, "{calls:?}");
        assert_eq!([count("cuMemsetD8_v2"), count("cuStreamSynchronize")], [0, 1]);
    });
}

#[test]
fn measuring_gives_back_its_memory_and_lacks_it_gracefully() {
    on_a_fake_card(|device| {
        device.set_cache_cap(0);
        let convolution = Problem::Convolution(Convolution::new([500], [9]));
        for problem in [Fft::real([10_000, 2]).inverse().into(), convolution] {
            let measured = |batch| Plan::<f32>::measured(device, problem.clone(), batch).map(drop);
            let calls = calls_of(|| measured(1).unwrap());
            assert!(calls.iter().filter(|&&call| call == "cuModuleLoadDataEx").count() > 3);
            assert!(calls.contains(&"cuLaunchKernel"));
            for batch in [MEMORY / size_of::<Complex<f32>>() / 600, usize::MAX] {
                assert!(matches!(measured(batch), Err(Error::OutOfDeviceMemory { .. })));
            }
            assert_eq!(device.free_memory(), Ok(Some(MEMORY)));
        }
    });
}
