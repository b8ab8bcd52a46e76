//! What holds for every plan: batches, repeats, slices and buffers.

use crate::support::{
    DEVICE, Path, Placement, Trial, assert_close, limits, noise, paths, poison, real_noise,
    real_poison, run_guarded, run_placed, run_slices, same_bits, skip,
};
use gpu_std::sim::Cause;
use ptxfft::{
    Complex, Device, Direction, Error, Extent, Fft, Kind, Plan, Problem, Real, Transpose, planner,
    simulate,
};

/// The reals from one item to the next.
fn step(extent: Extent) -> usize {
    extent.pitch * extent.parts()
}

/// The most items that a block of any launch takes.
fn items_in_a_block(path: &Path) -> usize {
    let limits = path.device.limits().unwrap_or(limits());
    let recipe = planner::plan::<f32>(&path.trial.fft().into(), &limits).unwrap();
    let grids = recipe.launches.iter().map(|launch| launch.grid);
    grids.map(|grid| grid.per_block.div_ceil(grid.per_item) as usize).max().unwrap()
}

#[test]
fn an_item_has_the_same_bits_in_any_batch_and_place() {
    for path in paths() {
        let (plan, block) = (path.plan::<f32>(), items_in_a_block(&path));
        let items = 2 * block + 8;
        let input = path.trial.input(items);
        let all = path.run(&plan, &input);
        for batch in [1, 2, 3, 7, block, block + 1] {
            let in_place = batch % 2 == 1 && Problem::from(path.trial.fft()).runs_in_place();
            let placement = Placement { in_place, misaligned: [batch % 3 == 0, batch % 3 == 1] };
            // Taken from the end, so that each item has another place in its block.
            let [from, to] = [plan.input(), plan.output()].map(|side| (items - batch) * step(side));
            let some = run_placed(&path.device, &plan, &input[from..], placement);
            assert!(same_bits(&some, &all[to..]), "{path:?} in a batch of {batch}, {placement:?}");
        }
    }
}

#[test]
fn one_item_never_reaches_another() {
    for path in paths() {
        let (plan, clean) = (path.plan::<f32>(), path.trial.input(3));
        let [from, to] = [plan.input(), plan.output()].map(step);
        let expected = path.run(&plan, &clean);
        for wild in [f32::NAN, 1e30] {
            let mut input = clean.clone();
            input[from..2 * from].fill(wild);
            let result = path.run(&plan, &input);
            assert!(same_bits(&result[..to], &expected[..to]), "{path:?}");
            assert!(same_bits(&result[2 * to..], &expected[2 * to..]), "{path:?}");
        }
    }
}

#[test]
fn a_run_on_slices_gives_the_same_bits_and_keeps_the_gaps() {
    for path in paths() {
        let (plan, input) = (path.plan::<f64>(), path.trial.input(3));
        let mut expected = path.run(&plan, &input);
        let mut output = real_noise(expected.len(), 1);
        for (gap, kept) in expected.iter_mut().zip(&output).filter(|(value, _)| value.is_nan()) {
            *gap = *kept;
        }
        run_slices(&plan, Some(&input), &mut output).unwrap();
        assert!(same_bits(&output, &expected), "{path:?}");
    }
}

#[test]
fn the_last_item_may_have_its_padding_or_not() {
    let fft = Fft::new([2, 2]).axes([1]).input_strides([3, 1]).output_strides([3, 1]);
    let plan = Plan::<f32>::new(&DEVICE, fft).unwrap();
    let input = [1.0, 2.0, 7.0, 3.0, 4.0, 8.0].map(Complex::from);
    let expected = [3.0, -1.0, 9.0, 7.0, -1.0, 9.0].map(Complex::from);
    for (input_len, output_len) in [(5, 5), (5, 6), (6, 5), (6, 6)] {
        let mut output = vec![Complex::from(9.0); output_len];
        plan.run(&input[..input_len], &mut output).unwrap();
        assert_eq!(output, expected[..output_len]);
    }
    let mut data = input;
    plan.run_in_place(&mut data).unwrap();
    assert_eq!(data, [3.0, -1.0, 7.0, 7.0, -1.0, 8.0].map(Complex::from));
}

#[test]
fn more_than_65535_blocks() {
    let plan = Plan::<f32>::new(&DEVICE, Transpose { rows: 1, columns: 2 }).unwrap();
    if DEVICE.card().is_none() {
        return skip("only a GPU has a limit on its grid");
    }
    let input = noise(2 * 70_000, 6);
    assert!(same_bits(&run_guarded(&DEVICE, &plan, &input, false), &input));
}

#[test]
fn a_batch_of_more_than_65535_rows() {
    Trial { spare_items: 65537, ..Trial::new(&[9], 0) }.check_on::<f32>(&DEVICE);
}

#[test]
fn a_length_of_one_changes_nothing() {
    let input = [Complex::new(3.0, 1.0), Complex::new(f32::INFINITY, 0.0)];
    let plan = Plan::<f32>::new(&DEVICE, Fft::new([1])).unwrap();
    assert_eq!(run_guarded(&DEVICE, &plan, &input, false), input);
}

#[test]
fn slices_and_buffers_give_the_same_bits() {
    let trial = Trial::new(&[24, 50], 0);
    let plan = Plan::<f64>::new(&DEVICE, trial.fft()).unwrap();
    let input = noise(3 * 1200, 7);
    let (mut output, mut data) = (poison(input.len()), input.clone());
    plan.run(&input, &mut output).unwrap();
    plan.run_in_place(&mut data).unwrap();
    assert_close(&output, &trial.reference(&input), &trial);
    assert!(same_bits(&data, &output));

    let stream = DEVICE.stream().unwrap();
    let source = DEVICE.upload(&input).unwrap();
    let [mut target, mut copy] = [(); 2].map(|()| DEVICE.upload(&poison(input.len())).unwrap());
    plan.enqueue(&stream, &source, &mut target).unwrap();
    stream.copy(&source, &mut copy).unwrap();
    plan.enqueue_in_place(&stream, &mut copy).unwrap();
    assert!(same_bits(&target.to_vec().unwrap(), &output));
    assert!(same_bits(&copy.to_vec().unwrap(), &output));
}

#[test]
fn buffers_of_real_values_go_there_and_back() {
    let trial = Trial { direction: Direction::Forward, ..Trial::of(Kind::Real, &[6, 50], 0) };
    let [forward, inverse] =
        [trial.fft(), trial.fft().inverse()].map(|fft| Plan::<f32>::new(&DEVICE, fft).unwrap());
    let (input, stream) = (trial.input::<f32>(4), DEVICE.stream().unwrap());
    let mut spectra = DEVICE.upload(&poison(4 * 6 * 26)).unwrap();
    let mut signals = DEVICE.upload(&real_poison::<f32>(input.len())).unwrap();
    forward.enqueue(&stream, &DEVICE.upload(&input).unwrap(), &mut spectra).unwrap();
    inverse.enqueue(&stream, &spectra, &mut signals).unwrap();

    let spectra = spectra.to_vec().unwrap();
    assert_close(&spectra, &trial.reference(&input), &trial);
    let signals: Vec<_> = signals.to_vec().unwrap().into_iter().map(Complex::from).collect();
    let back = Trial { direction: Direction::Inverse, ..trial };
    assert_close(&signals, &back.reference(&spectra), &back);
}

#[test]
fn a_transpose_runs_on_slices() {
    let plan = Plan::<f32>::new(&DEVICE, Transpose { rows: 2, columns: 3 }).unwrap();
    let mut output = poison(6);
    plan.run(&[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0].map(Complex::from), &mut output).unwrap();
    assert_eq!(output, [0.0, 3.0, 1.0, 4.0, 2.0, 5.0].map(Complex::from));
}

/// Kernels for complex values, passed off as ones for real values, fault only on a misaligned slice.
#[test]
fn the_simulator_misaligns_real_data_as_the_host_does() {
    let mut recipe = planner::plan::<f32>(&Fft::new([8]).into(), &limits()).unwrap();
    [recipe.inputs[0], recipe.outputs[0]] =
        [Extent { pitch: 16, span: 16, complex: false, format: None }; 2];
    let mut data = real_noise::<f32>(18, 1);
    let aligned = data.as_ptr().align_offset(size_of::<Complex<f32>>());
    let mut run =
        |start: usize| simulate::<f32, f32>(&recipe, None, &mut data[start..][..16], None);
    assert_eq!(run(aligned), Ok(()));
    let outcome = run(aligned + 1);
    assert!(
        matches!(outcome, Err(Error::Fault(fault)) if matches!(fault.cause, Cause::Misaligned { .. }))
    );
}

/// The fused PTX and the Rust that it came from do the same arithmetic, in the same order.
#[test]
fn the_gpu_and_the_simulator_agree_bit_for_bit() {
    if DEVICE.card().is_none() {
        return skip("it needs PTXFFT_DEVICE=gpu");
    }
    fn agree<T: Real>(gpu: &Path) -> bool {
        let device = Device::simulator(gpu.device.limits().unwrap());
        let [gpu, simulator] = [gpu, &Path { device, ..gpu.clone() }]
            .map(|path| path.run(&path.plan::<T>(), &path.trial.input(5)));
        same_bits(&gpu, &simulator)
    }
    for path in paths() {
        assert!(agree::<f32>(&path) && agree::<f64>(&path), "{path:?}");
    }
}
