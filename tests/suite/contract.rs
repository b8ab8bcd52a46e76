//! What holds for every plan: batches, repeats, buffers, streams and threads.

use crate::support::{
    DEVICE, Trial, assert_close, limits, noise, poison, run_guarded, same_bits, skip,
};
use ptxfft::{Algorithm, Buffer, Complex, Device, Fft, Plan, Real, Stream, Transpose, planner};

/// One problem for each way that a block takes its data.
fn problems() -> Vec<Fft> {
    let shapes: [&[usize]; 6] = [&[17], &[64], &[360], &[4096], &[6, 10], &[32, 32]];
    let others = [Fft::new([20, 3]).axes([0]), Fft::new([8, 16]).algorithm(Algorithm::Radix2)];
    shapes.into_iter().map(Fft::new).chain(others).collect()
}

#[test]
fn an_item_has_the_same_bits_in_any_batch_and_in_place() {
    problems().into_iter().for_each(|fft| {
        let recipe = planner::plan::<f32>(&fft.clone().into(), &limits()).unwrap();
        let block = recipe.launches[0].grid.per_block as usize;
        let plan = Plan::<f32>::new(&DEVICE, fft.clone()).unwrap();
        let input = noise((2 * block + 8) * plan.input().pitch, 4);
        let all = run_guarded(&DEVICE, &plan, &input, false);
        for batch in [1, 2, 3, 7, block, block + 1] {
            // Taken from the end, so that each item has another place in its block.
            let start = input.len() - batch * plan.input().pitch;
            let some = run_guarded(&DEVICE, &plan, &input[start..], batch % 2 == 1);
            assert!(same_bits(&some, &all[start..]), "{fft:?} in a batch of {batch}");
        }
    });
}

#[test]
fn one_item_never_reaches_another() {
    problems().into_iter().for_each(|fft| {
        let plan = Plan::<f32>::new(&DEVICE, fft.clone()).unwrap();
        let (len, clean) = (plan.input().pitch, noise(3 * plan.input().pitch, 5));
        let expected = run_guarded(&DEVICE, &plan, &clean, false);
        for wild in [f32::NAN, 1e30] {
            let mut input = clean.clone();
            input[len..2 * len].fill(Complex::new(wild, wild));
            let result = run_guarded(&DEVICE, &plan, &input, false);
            assert!(same_bits(&result[..len], &expected[..len]), "{fft:?}");
            assert!(same_bits(&result[2 * len..], &expected[2 * len..]), "{fft:?}");
        }
    });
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
fn an_empty_batch_does_nothing() {
    let plan = Plan::<f32>::new(&DEVICE, Fft::new([2, 16])).unwrap();
    let stream = DEVICE.stream().unwrap();
    let (input, mut output) =
        (DEVICE.upload::<Complex<f32>>(&[]).unwrap(), DEVICE.zeros(0).unwrap());
    assert_eq!(plan.run(&poison(0), &mut poison(0)), Ok(()));
    assert_eq!(plan.enqueue(&stream, &input, &mut output), Ok(()));
    assert_eq!(stream.copy(&input, &mut output), Ok(()));
    assert_eq!(output.to_vec(), Ok(vec![]));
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
    // Dropping what queued work uses must not disturb it.
    drop((plan, source, stream));
    assert!(same_bits(&target.to_vec().unwrap(), &output));
    assert!(same_bits(&copy.to_vec().unwrap(), &output));
}

#[test]
fn a_transpose_runs_on_slices() {
    let plan = Plan::<f32>::new(&DEVICE, Transpose { rows: 2, columns: 3 }).unwrap();
    let mut output = poison(6);
    plan.run(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(Complex::from), &mut output).unwrap();
    assert_eq!(output, [0.0, 3.0, 1.0, 4.0, 2.0, 5.0].map(Complex::from));
}

/// An input, and the result of running it alone.
type Job = [Vec<Complex<f32>>; 2];

/// The plan is one that needs scratch.
fn plan_and_jobs() -> (Plan<f32>, [Job; 4]) {
    let plan = Plan::new(&DEVICE, Fft::new([64, 32]).algorithm(Algorithm::Radix2)).unwrap();
    let jobs = [0, 1, 2, 3].map(|seed| {
        let input = noise(4 * 2048, seed);
        let alone = run_guarded(&DEVICE, &plan, &input, false);
        [input, alone]
    });
    (plan, jobs)
}

/// Gives each job a stream, and queues all of them several times before it waits for any.
fn run_together(plan: &Plan<f32>, jobs: &[Job]) {
    let prepare = |[input, _]: &Job| {
        let targets = [(); 5].map(|()| DEVICE.zeros(input.len()).unwrap());
        (DEVICE.stream().unwrap(), DEVICE.upload(input).unwrap(), targets)
    };
    let mut lanes: Vec<_> = jobs.iter().map(prepare).collect();
    for turn in 0..5 {
        for (stream, source, targets) in &mut lanes {
            plan.enqueue(stream, source, &mut targets[turn]).unwrap();
        }
    }
    for ((stream, _, targets), [_, alone]) in lanes.iter().zip(jobs) {
        stream.synchronize().unwrap();
        assert!(targets.iter().all(|target| same_bits(&target.to_vec().unwrap(), alone)));
    }
}

#[test]
fn streams_share_a_plan_and_not_its_scratch() {
    let (plan, jobs) = plan_and_jobs();
    run_together(&plan, &jobs);
}

#[test]
fn threads_share_a_plan() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Plan<f32>, Buffer<f64>, Stream, ptxfft::Error)>();

    let (plan, jobs) = plan_and_jobs();
    std::thread::scope(|scope| {
        for job in jobs.chunks(1) {
            scope.spawn(|| run_together(&plan, job));
        }
    });
}

/// The fused PTX and the Rust that it came from do the same arithmetic, in the same order.
#[test]
fn the_gpu_and_the_simulator_agree_bit_for_bit() {
    let Some(card) = DEVICE.card() else { return skip("it needs PTXFFT_DEVICE=gpu") };
    fn agree<T: Real>(fft: &Fft, limits: planner::Limits) -> bool {
        let [gpu, simulator] = [&DEVICE, &Device::simulator(limits)].map(|device| {
            let plan = Plan::<T>::new(device, fft.clone().inverse()).unwrap();
            run_guarded(device, &plan, &noise(5 * plan.input().pitch, 8), false)
        });
        same_bits(&gpu, &simulator)
    }
    for fft in problems() {
        assert!(agree::<f32>(&fft, card.limits) && agree::<f64>(&fft, card.limits), "{fft:?}");
    }
}

#[test]
#[ignore = "needs a GPU with 40 GiB; the bundle's script runs it"]
fn offsets_past_2_to_the_32() {
    assert!(DEVICE.card().is_some(), "set PTXFFT_DEVICE=gpu");
    let (trial, items) = (Trial::new(&[64, 1024], 0), (1 << 16) + 1);
    let item = noise::<f32>(1 << 16, 9);
    let (source, result) =
        (DEVICE.upload(&item).unwrap(), DEVICE.zeros::<Complex<f32>>(item.len()).unwrap());
    let all = DEVICE.zeros::<Complex<f32>>(items * item.len()).unwrap();
    let [from, to, first] = [&source, &result, &all].map(|buffer| buffer.device_address().unwrap());
    let last = first + ((items - 1) * size_of_val(&item[..])) as u64;
    let [copy, fft] = [Fft::new([item.len()]).axes([]), trial.fft()]
        .map(|fft| Plan::<f32>::new(&DEVICE, fft).unwrap());
    for (plan, input, output, batch) in
        [(&copy, from, last, 1), (&fft, first, first, items), (&copy, last, to, 1)]
    {
        // SAFETY: each address has that many items, and the buffers outlive the download.
        unsafe { plan.enqueue_raw(std::ptr::null_mut(), input, output, None, batch) }.unwrap();
    }
    assert_close(&result.to_vec().unwrap(), &trial.reference(&item), &trial);
}
