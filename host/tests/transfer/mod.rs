//! How the host's data goes through a card, and what is kept for the next run.

use super::overhead::{allocations_of, largest_allocation_of};
use super::{MEMORY, call, calls_of, on_a_fake_card, on_a_fake_card_with, ramp};
use ptxfft::program::{Builder, fft};
use ptxfft::{Complex, Device, Error, Fft, Plan};
use rayon::ThreadPoolBuilder;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

type C = Complex<f32>;

/// Its lanes are shorter than the arrays here, which are worth several threads.
const LARGER: [(&str, &str); 1] = [("MEBIBYTES", "16")];

#[test]
fn a_small_run_allocates_nothing_and_waits_once() {
    on_a_fake_card(|device| {
        let plan = Plan::<f32>::new(device, Fft::new([100])).unwrap();
        let (input, mut output) = (ramp(300), vec![C::ZERO; 300]);
        plan.run(&input, &mut output).unwrap();
        let mut calls = calls_of(|| plan.run(&input, &mut output).unwrap());
        calls.retain(|&call| call != "cuStreamGetCaptureInfo_v2");
        assert_eq!(
            calls,
            [
                "cuMemcpyHtoDAsync_v2",
                "cuLaunchKernel",
                "cuMemcpyDtoHAsync_v2",
                "cuStreamSynchronize"
            ]
        );
        assert_eq!(allocations_of(|| plan.run(&input, &mut output).unwrap()), 0);
    });
}

/// The stand-in's kernels do nothing, so an output that may overwrite an input comes back as that.
#[test]
fn each_byte_of_several_arrays_comes_back_to_its_place() {
    on_a_fake_card_with(&LARGER, |device| {
        for (rows, batch) in [(1, 1), (3, 1001), (2500, 1), (1100, 3)] {
            let p = Builder::new();
            for len in [100, 7] {
                p.output::<C>(fft(p.input::<C>([rows, len])));
            }
            let plan = Plan::<f32>::new(device, p.build().unwrap()).unwrap();
            let (long, short) = (ramp(100 * rows * batch), ramp(7 * rows * batch + 5).split_off(5));
            let (mut first, mut second) = (vec![C::ONE; long.len()], short.clone());
            plan.arguments().input(&long).output(&mut first).in_place(&mut second).run().unwrap();
            assert!(first == long && second == short, "{batch} of {rows} rows");
        }
    });
}

#[test]
fn runs_on_several_threads_keep_apart() {
    on_a_fake_card_with(&LARGER, |device| {
        let plan = &Plan::<f32>::new(device, Fft::new([64])).unwrap();
        std::thread::scope(|scope| {
            for thread in 0..4 {
                scope.spawn(move || {
                    for batch in [1, 1500, 30] {
                        let input = ramp(64 * batch + thread).split_off(thread);
                        let mut output = vec![C::ZERO; input.len()];
                        plan.run(&input, &mut output).unwrap();
                        assert!(output == input);
                    }
                });
            }
        });
    });
}

#[test]
fn what_is_kept_is_bounded_counts_as_free_and_gives_way() {
    on_a_fake_card(|device| {
        let plan = Plan::<f32>::new(device, Fft::new([64])).unwrap();
        // SAFETY: it returns a count.
        let unclaimed = || unsafe { call::<usize>("fakeFree") };
        let before = unclaimed();
        for batch in [1, 1000, 9] {
            plan.run_in_place(&mut ramp(64 * batch)).unwrap();
            assert!((1..=MEMORY / 32).contains(&(before - unclaimed())));
            assert_eq!(device.free_memory(), Ok(Some(before)));
        }
        drop(device.zeros::<u8>(before).unwrap());
        plan.run_in_place(&mut ramp(64)).unwrap();
        assert!(calls_of(|| device.clear_cache()).contains(&"cuMemFreeHost"));
        assert_eq!(unclaimed(), before);
    });
}

#[test]
fn a_stopped_run_launches_nothing_and_leaves_the_plan_usable() {
    on_a_fake_card_with(&LARGER, |device| {
        let plan = Plan::<f32>::new(device, Fft::new([64])).unwrap();
        let (input, mut output) = (ramp(64 * 3000), vec![C::ZERO; 64 * 3000]);
        let stopped = plan.stopped_by(&Arc::new(AtomicBool::new(true)));
        let calls = calls_of(|| assert_eq!(stopped.run(&input, &mut output), Err(Error::Stopped)));
        assert!(!calls.contains(&"cuLaunchKernel"));
        plan.run(&input, &mut output).unwrap();
        assert!(output == input);
    });
}

#[test]
fn a_thread_of_the_callers_pool_starts_no_other_task_during_a_run() {
    on_a_fake_card_with(&LARGER, |device| {
        let plan = Plan::<f32>::new(device, Fft::new([64])).unwrap();
        let (pool, started) = (ThreadPoolBuilder::new().num_threads(1).build(), Mutex::new(false));
        pool.unwrap().scope(|scope| {
            scope.spawn(|_| *started.lock().unwrap() = true);
            plan.run_in_place(&mut ramp(64 * 6000)).unwrap();
            assert!(!*started.lock().unwrap());
        });
    });
}

/// Both trips run in place on the card, so the data comes back as it went. Slabs are longer than a lane, and the
/// last along each axis is padded.
#[test]
fn each_byte_of_an_item_larger_than_the_card_comes_back_to_its_place() {
    on_a_fake_card_with(&[("MEBIBYTES", "4")], |device| {
        let both = Device::open("gpu:0,gpu:1".parse().unwrap()).unwrap();
        // SAFETY: it returns a count.
        let unclaimed = || unsafe { call::<usize>("fakeFree") };
        for (device, shape) in
            [(device, [91, 100, 75]), (device, [2, 25, 15_000]), (&both, [150, 70, 65])]
        {
            let plan = Plan::<f32>::new(device, Fft::new(shape)).unwrap();
            let (input, before) = (ramp(shape.iter().product()), unclaimed());
            let mut output = vec![C::ONE; input.len()];
            let calls = calls_of(|| plan.run(&input, &mut output).unwrap());
            assert!(output == input, "{shape:?}");
            assert!(calls.iter().filter(|&&call| call == "cuLaunchKernel").count() > 8);
            plan.run_in_place(&mut output).unwrap();
            assert!(output == input, "{shape:?} in place");
            assert!(unclaimed() + MEMORY > before);
        }
    });
}

#[test]
fn slabs_need_a_spare_item_on_the_host_only_for_a_line_in_place() {
    on_a_fake_card(|device| {
        let largest = |fft: Fft, in_place: bool| {
            let plan = Plan::<f32>::new(device, fft).unwrap();
            let [x, mut y] =
                [plan.input(), plan.output()].map(|it| vec![0f32; it.span * it.parts()]);
            let x = (!in_place).then(|| bytemuck::cast_slice(&x));
            let mut run = || plan.run_bytes(x, bytemuck::cast_slice_mut(&mut y)).unwrap();
            // The first run compiles.
            run();
            largest_allocation_of(run)
        };
        let (line, volume) = (Fft::new([1 << 18]), Fft::new([64, 64, 64]));
        assert_eq!(largest(line.clone(), true), 2 * MEMORY);
        let reals = [Fft::real([1 << 19]), Fft::real([32, 64, 256])];
        let apart = reals.into_iter().flat_map(|fft| [fft.clone().inverse(), fft]).chain([line]);
        for (fft, in_place) in apart.map(|fft| (fft, false)).chain([(volume, true)]) {
            assert!(largest(fft.clone(), in_place) < MEMORY / 16, "{fft:?}");
        }
    });
}
