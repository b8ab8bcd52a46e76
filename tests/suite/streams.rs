//! One plan on several streams and threads.

use crate::support::{DEVICE, alone, noise, poison, run_guarded, same_bits, skip};
use ptxfft::{Algorithm, Buffer, Complex, Device, Fft, Plan, Stream};

/// An input, and the result of running it alone.
type Job = [Vec<Complex<f32>>; 2];

/// A plan, and jobs of `batch` items for it.
fn plan_and_jobs(device: &Device, fft: Fft, batch: usize) -> (Plan<f32>, [Job; 2]) {
    let plan = Plan::new(device, fft).unwrap();
    let jobs = [0, 1].map(|seed| {
        let input = noise(batch * plan.input().pitch, seed);
        let alone = run_guarded(device, &plan, &input, false);
        [input, alone]
    });
    (plan, jobs)
}

/// Small plans that need scratch.
fn small_plans_and_jobs() -> [(Plan<f32>, [Job; 2]); 3] {
    let textbook = Fft::new([64, 32]).algorithm(Algorithm::Radix2);
    [textbook, Fft::new([2048]), Fft::new([1009])]
        .map(|fft| plan_and_jobs(&DEVICE.with_shared_cap(2 << 10), fft, 4))
}

/// Gives each job a stream, and queues all of them several times before it waits for any.
fn run_together(plan: &Plan<f32>, jobs: &[Job]) {
    let prepare = |[input, _]: &Job| {
        let targets = [(); 5].map(|()| DEVICE.upload(&poison(input.len())).unwrap());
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
    for (plan, jobs) in small_plans_and_jobs() {
        run_together(&plan, &jobs);
    }
}

#[test]
fn two_streams_share_a_plan_of_2_to_the_22() {
    if DEVICE.card().is_none() {
        return skip("only a GPU's streams overlap");
    }
    let (plan, jobs) = plan_and_jobs(&DEVICE, Fft::new([1 << 22]), 1);
    run_together(&plan, &jobs);
}

#[test]
fn threads_share_a_plan() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Plan<f32>, Buffer<f64>, Stream, ptxfft::Error)>();

    for (plan, jobs) in small_plans_and_jobs() {
        std::thread::scope(|scope| {
            for job in jobs.chunks(1).chain(jobs.chunks(1)) {
                scope.spawn(|| run_together(&plan, job));
            }
        });
    }
}

#[test]
fn a_plan_made_on_one_thread_runs_on_1000_others() {
    let make = || plan_and_jobs(&DEVICE, Fft::new([97]), 1);
    let (plan, [[input, alone], _]) = std::thread::spawn(make).join().unwrap();
    let (stream, source) = (DEVICE.stream().unwrap(), DEVICE.upload(&input).unwrap());
    let mut target = DEVICE.upload(&poison(input.len())).unwrap();
    for _ in 0..1000 {
        let run = || plan.enqueue(&stream, &source, &mut target);
        std::thread::scope(|scope| scope.spawn(run).join()).unwrap().unwrap();
        assert!(same_bits(&target.to_vec().unwrap(), &alone));
        target.upload(&poison(input.len())).unwrap();
    }
}

#[test]
fn queued_work_outlives_its_plan_its_input_and_its_stream() {
    alone(|| {
        DEVICE.set_cache_cap(0);
        for (plan, [[input, alone], _]) in small_plans_and_jobs() {
            let (stream, source) = (DEVICE.stream().unwrap(), DEVICE.upload(&input).unwrap());
            let mut target = DEVICE.upload(&poison(input.len())).unwrap();
            (0..10).for_each(|_| plan.enqueue(&stream, &source, &mut target).unwrap());
            drop((plan, source, stream));
            assert!(same_bits(&target.to_vec().unwrap(), &alone));
        }
    });
}
