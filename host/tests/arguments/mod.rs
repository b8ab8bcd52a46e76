//! What a card is given for a run with several arrays and scalars.

use super::overhead::{allocations_of, last_parameters};
use super::{MEMORY, calls_of, on_a_fake_card};
use gpu_kernels::pointwise::scale;
use ptxfft::program::{Builder, fft};
use ptxfft::recipe::{Condition, Grid, Launch, Recipe, Step};
use ptxfft::stage::Buffer::{Input, Output, Scratch};
use ptxfft::stage::Scalar;
use ptxfft::{Argument, Complex, Device, Error, Extent, Fft, Plan};
use std::ptr::null_mut;

const LEN: usize = 100;
const ITEM_BYTES: u64 = 4 * LEN as u64;

/// It has two inputs, of which the second is shared, two outputs, two scalars and three scratch arrays.
/// Its last launch takes those arrays' addresses, and then two words of the scalars.
fn plan(device: &Device) -> Plan<f32> {
    let line = Extent::dense(LEN, false);
    let arrays = [Input(0), Input(1), Output(0), Output(1), Scratch(0), Scratch(1), Scratch(2)];
    let naming = |array| Step::If { condition: Condition::Aligned(array, 4), steps: Vec::new() };
    let grid = Grid { per_item: 1, per_block: 1 };
    let once =
        Launch { once: true, ..Launch::of(scale::bind::<f64>(Scalar(0), Scalar(3)), grid, 1, 0) };
    let steps = arrays.map(naming).into_iter().chain(once.steps.clone()).collect();
    let recipe = Recipe {
        inputs: vec![line, line.shared()],
        outputs: vec![line, line],
        scratch: vec![Extent::dense(3, false), line.shared(), Extent::complex(32)],
        scalars: 2,
        launches: vec![once.clone(), Launch { steps, once: false, ..once }],
        ..Recipe::default()
    };
    // SAFETY: the stand-in's kernels do nothing.
    unsafe { Plan::from_recipe(device, recipe) }.unwrap()
}

#[test]
fn each_array_and_scalar_reaches_the_kernel_with_no_allocation() {
    on_a_fake_card(|device| {
        let (plan, stream) = (plan(device), device.stream().unwrap());
        let [shared, mut data, mut other] =
            [1, 5, 5].map(|items| device.zeros::<f32>(items * LEN).unwrap());
        let mut scratch = plan.scratch(5).unwrap();
        let mut run = || {
            let arrays = plan.arguments().in_place(&mut data).input(&shared).output(&mut other);
            let scalars = arrays.scalar(0.5f32).scalar(Complex::new(1.0, -3.0));
            scalars.scratch(&mut scratch).enqueue(&stream).unwrap();
        };
        calls_of(&mut run);
        assert_eq!(allocations_of(run), 0);

        let [shared, data, other] =
            [shared, data, other].map(|buffer| buffer.device_address().unwrap());
        let (scratch, words) = (scratch.device_address().unwrap(), [0.5, -3.0].map(f64::to_bits));
        // The shared array comes first, and then the better aligned of the others.
        let offsets = [512 + 5 * 256, 0, 512].map(|offset| scratch + offset);
        assert_eq!(
            last_parameters(),
            [&[data, shared, data, other][..], &offsets, &words].concat()
        );
    });
}

#[test]
fn a_shared_input_goes_to_the_card_once_and_no_items_launch_nothing() {
    on_a_fake_card(|device| {
        // Each array of a piece then fits a lane.
        let plan = plan(&device.with_memory_cap(MEMORY / 16));
        let counts = |batch: usize| {
            let [mut data, mut other] = [1.0f32, 2.0].map(|value| vec![value; batch * LEN]);
            let arrays =
                plan.arguments().in_place(&mut data).input(&[0.0f32; LEN]).output(&mut other);
            let calls = calls_of(|| arrays.scalar(0.0).scalar(0.0).run().unwrap());
            assert!(data == vec![1.0; batch * LEN] && other == vec![2.0; batch * LEN]);
            ["cuLaunchKernel", "cuMemcpyHtoDAsync_v2"]
                .map(|name| calls.iter().filter(|&&call| call == name).count())
        };
        assert_eq!(counts(0), [0, 0]);
        // Each piece has two launches and sends two outputs.
        let [launches, uploads] = counts(2000);
        assert!(launches > 4 && uploads == launches + 1, "{launches}, {uploads}");
    });
}

#[test]
fn raw_arrays_that_overlap_are_refused() {
    use Argument::{Input, Output, Scratch};
    on_a_fake_card(|device| {
        let (plan, scalars) = (plan(device), [Complex::ZERO; 2]);
        // Two items each, at addresses that count items.
        let run = |inputs: [u64; 2], outputs: [u64; 2], scratch: u64| {
            let [inputs, outputs] = [inputs, outputs].map(|pair| pair.map(|at| at * ITEM_BYTES));
            let scratch = Some(scratch * ITEM_BYTES);
            // SAFETY: the stand-in's kernels touch no memory.
            unsafe { plan.enqueue_raw_arrays(null_mut(), &inputs, &outputs, &scalars, scratch, 2) }
        };
        let overlap = |written, other| Err(Error::OverlappingArguments { written, other });
        assert_eq!(run([1, 2], [3, 5], 7), Ok(()));
        assert_eq!(run([5, 2], [3, 5], 7), Ok(()));
        assert_eq!(run([2, 1], [3, 5], 7), overlap(Output(0), Input(0)));
        assert_eq!(run([1, 6], [3, 5], 7), overlap(Output(1), Input(1)));
        assert_eq!(run([1, 2], [3, 3], 7), overlap(Output(1), Output(0)));
        assert_eq!(run([1, 2], [3, 5], 6), overlap(Scratch, Output(1)));
        assert_eq!(run([1, 9], [3, 5], 7), overlap(Scratch, Input(1)));
        assert_eq!(run([1, 5], [3, 5], 7), Err(Error::UnsafeInPlace { input: 1, output: 1 }));
    });
}

#[test]
fn raw_arrays_may_lie_in_each_others_gaps() {
    on_a_fake_card(|device| {
        let every_other = Fft::new([4096]).input_strides([2]).output_strides([2]);
        let halves = Fft::new([64, 32]).input_strides([64, 1]).output_strides([64, 1]);
        for (fft, apart, touching) in [(every_other, 1, 2), (halves, 32, 31)] {
            let plan = Plan::<f32>::new(device, fft).unwrap();
            // SAFETY: the stand-in's kernels touch no memory.
            let run = |offset: u64| unsafe {
                plan.enqueue_raw(null_mut(), 1024, 1024 + 8 * offset, None, 1 << 20)
            };
            assert_eq!([run(0), run(apart)], [Ok(()), Ok(())]);
            assert!(matches!(run(touching), Err(Error::OverlappingArguments { .. })));
        }
    });
}

#[test]
fn a_program_of_several_arrays_is_measured() {
    on_a_fake_card(|device| {
        device.set_cache_cap(0);
        let p = Builder::new();
        let (counts, window) = (p.input::<i16>([1200]), p.shared::<Complex<f32>>([1200]));
        p.output::<f32>(fft(counts * window * p.scalar()).abs());
        p.output::<u8>(counts);
        let program = p.build().unwrap();
        let calls = calls_of(|| drop(Plan::<f32>::measured(device, program, 4).unwrap()));
        assert!(calls.iter().filter(|&&call| call == "cuModuleLoadDataEx").count() > 3);
        assert!(calls.contains(&"cuLaunchKernel"));
        assert_eq!(device.free_memory(), Ok(Some(MEMORY)));
    });
}
