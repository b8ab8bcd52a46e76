//! Scratch, the plan cache, and batches that do not fit the device.

use crate::support::{
    DEVICE, Path, Trial, alone, limits, noise, paths, poison, real_poison, run_guarded, run_slices,
    same_bits, skip, sweep,
};
use ptxfft::program::{Builder, fft};
use ptxfft::{Complex, Device, DeviceChoice, Error, Fft, Kind, Plan, Problem, Type};
use rayon::prelude::*;

const NO_KERNELS: &str = "the CPU back end has no kernels, and uses the host's memory";

#[test]
fn what_takes_one_launch_has_no_scratch() {
    let lines = [1, 64, 101, 1000, 1009].iter().flat_map(|&length| Trial::every_kind(&[length], 0));
    for trial in lines.chain([Trial::new(&[32, 32], 0)]) {
        let plan = Plan::<f32>::new(&DEVICE, trial.fft()).unwrap();
        assert_eq!(plan.scratch_bytes(5), 0, "{trial:?}");
    }
}

/// The scratch of a transform, over the size of the larger of its input and its output.
fn scratch_over_data(device: &Device, trial: &Trial) -> f64 {
    let plan = Plan::<f32>::new(device, trial.fft()).unwrap();
    let [from, to] = [plan.input(), plan.output()].map(|side| side.pitch * side.parts() * 4);
    plan.scratch_bytes(3) as f64 / (3 * from.max(to)) as f64
}

#[test]
fn smooth_lengths_need_at_most_their_size_in_scratch() {
    let even: [&[usize]; 4] = [&[1000], &[1 << 16], &[300, 700], &[40_000, 4]];
    let trials = even.into_iter().flat_map(|shape| Trial::every_kind(shape, 0));
    let is_type_1 = |kind| matches!(kind, Kind::Cosine(Type::I) | Kind::Sine(Type::I));
    let complex = [19_683, 59_049, 1 << 20].map(|length| Trial::new(&[length], 0));
    for trial in trials.filter(|trial| !is_type_1(trial.kind)).chain(complex) {
        for device in [DEVICE.clone(), DEVICE.with_shared_cap(4 << 10)] {
            assert!(
                scratch_over_data(&device, &trial) <= 1.0,
                "{trial:?} with {:?}",
                device.limits()
            );
        }
    }
}

/// These are the exceptions that the manual states.
#[test]
fn long_real_lines_that_cannot_be_halved_are_held_as_complex_ones() {
    let odd = Trial::every_kind(&[59_049], 0).into_iter().filter(|trial| match trial.kind {
        Kind::Cosine(of_type) | Kind::Sine(of_type) => of_type != Type::I,
        kind => kind == Kind::Real,
    });
    for trial in odd.chain([Trial::of(Kind::Cosine(Type::I), &[65_537], 0)]) {
        assert!(scratch_over_data(&DEVICE, &trial) <= 2.0, "{trial:?}");
    }
    let [_, _, inverse] = Trial::fourier(&[4, 59_049], 0);
    assert!(scratch_over_data(&DEVICE, &inverse) <= 3.0);
}

#[test]
fn scratch_may_be_the_callers_whatever_it_holds() {
    let device = DEVICE.with_shared_cap(2 << 10);
    let plan = Plan::<f32>::new(&device, Fft::new([4099])).unwrap();
    assert_eq!(plan.scratch_bytes(1) > 0, DEVICE.limits().is_some());
    let (input, stream) = (noise(3 * 4099, 1), device.stream().unwrap());
    let expected = run_guarded(&device, &plan, &input, false);
    let [mut data, mut output] = [&input, &poison(input.len())].map(|v| device.upload(v).unwrap());
    let mut roomy = device.upload(&real_poison::<f64>(plan.scratch_bytes(3))).unwrap();
    plan.enqueue_with_scratch(&stream, &data, &mut output, &mut roomy).unwrap();
    plan.enqueue_in_place_with_scratch(&stream, &mut data, &mut plan.scratch(3).unwrap()).unwrap();
    assert!(same_bits(&output.to_vec().unwrap(), &expected));
    assert!(same_bits(&data.to_vec().unwrap(), &expected));
}

#[test]
fn scratch_that_is_too_small_is_refused() {
    if DEVICE.limits().is_none() {
        return skip(NO_KERNELS);
    }
    let plan = Plan::<f32>::new(&DEVICE.with_shared_cap(2 << 10), Fft::new([4099])).unwrap();
    let (stream, mut data) = (DEVICE.stream().unwrap(), DEVICE.upload(&poison(3 * 4099)).unwrap());
    assert_eq!(
        plan.enqueue_in_place_with_scratch(&stream, &mut data, &mut plan.scratch(2).unwrap()),
        Err(Error::ScratchTooSmall { given: plan.scratch_bytes(2), needed: plan.scratch_bytes(3) })
    );
}

#[test]
fn a_batch_larger_than_the_device_gives_the_same_bits_in_pieces() {
    for path in sweep(paths()) {
        let (plan, input) = (path.plan::<f32>(), path.trial.input(23));
        let reals: usize =
            [plan.input(), plan.output()].map(|side| side.pitch * side.parts()).iter().sum();
        let item = reals * size_of::<f32>() + plan.scratch_bytes(1);
        // These need no room for tables, which they find in the cache.
        let capped = |room| {
            (room, Path { device: path.device.with_memory_cap(room), ..path.clone() }.plan())
        };
        let capped = [item, 10 * item].map(capped);
        let expected = path.run(&plan, &input);
        for (room, plan) in capped {
            let mut output = real_poison(expected.len());
            run_slices(&plan, Some(&input), &mut output).unwrap();
            assert!(same_bits(&output, &expected), "{path:?} in {room} bytes");
            if Problem::from(path.trial.fft()).runs_in_place() {
                let mut data = input.clone();
                run_slices(&plan, None, &mut data).unwrap();
                assert!(same_bits(&data, &expected), "{path:?} in place, in {room} bytes");
            }
        }
    }
}

#[test]
fn an_item_or_tables_that_do_not_fit_are_refused() {
    if DEVICE.limits().is_none() {
        return skip(NO_KERNELS);
    }
    const FREE: usize = 100_000;
    let small = DEVICE.with_memory_cap(FREE);
    // Only a plain transform goes through in slabs.
    let p = Builder::new();
    p.output::<Complex<f32>>(fft(p.input::<Complex<f32>>([1000, 16])).exp());
    let plan = Plan::<f32>::new(&small, p.build().unwrap()).unwrap();
    assert!(matches!(
        plan.run_in_place(&mut poison(16_000)),
        Err(Error::OutOfDeviceMemory { needed: 128_000, free: FREE, .. })
    ));
    // Its tables would take gigabytes.
    let prime = Plan::<f64>::new(&small, Fft::new([(1 << 28) - 57]));
    assert!(
        matches!(prime, Err(Error::OutOfDeviceMemory { what, free: FREE, .. }) if what.contains("slab"))
    );
    assert!(matches!(small.zeros::<f32>(FREE), Err(Error::OutOfDeviceMemory { free: FREE, .. })));
    Trial::new(&[60], 0).check_on::<f32>(&small);
}

/// Runs `test` on a device whose cache no other test uses.
fn with_own_cache(test: impl FnOnce(&Device)) {
    match DEVICE.card() {
        Some(_) => alone(|| test(&DEVICE)),
        None => test(&Device::simulator(limits())),
    }
}

/// A plan that is not in the cache has to find room for its tables.
fn is_cached(device: &Device, length: usize) -> bool {
    Plan::<f32>::new(&device.with_memory_cap(0), Fft::new([length])).is_ok()
}

#[test]
fn the_cache_keeps_one_entry_for_each_problem_precision_and_limits() {
    with_own_cache(|device| {
        let fft = Fft::new([1000]);
        let plans: [&dyn Fn() -> ptxfft::Result<()>; 4] = [
            &|| Plan::<f32>::new(device, fft.clone()).map(drop),
            &|| Plan::<f64>::new(device, fft.clone()).map(drop),
            &|| Plan::<f32>::new(device, fft.clone().inverse()).map(drop),
            &|| Plan::<f32>::new(&device.with_shared_cap(16 << 10), fft.clone()).map(drop),
        ];
        for plan in plans {
            let before = device.cache_bytes();
            let [first, second] = [(); 2].map(|()| plan().map(|()| device.cache_bytes()).unwrap());
            assert!(before < first && first == second, "{before}, {first}, {second}");
        }
        if let Some(card) = device.card() {
            let again = Device::open(DeviceChoice::Gpu(card.index)).unwrap();
            assert_eq!(again.cache_bytes(), device.cache_bytes());
        }
    });
}

#[test]
fn a_plan_tells_about_what_it_holds() {
    let [short, long, prime] = [64, 4096, 4099]
        .map(|length| Plan::<f64>::new(&DEVICE, Fft::new([length])).unwrap().held_bytes());
    assert!(short > 0 && short < long && long < prime, "{short}, {long}, {prime}");
    // Bluestein's algorithm keeps at least a chirp.
    assert!((4099 * 16..16 << 20).contains(&prime), "{prime}");
}

#[test]
fn the_cache_evicts_the_least_recent_and_plans_keep_working() {
    with_own_cache(|device| {
        let plans = [1000, 1200, 1500].map(|n| Plan::<f32>::new(device, Fft::new([n])).unwrap());
        let input = noise(1200, 1);
        let expected = run_guarded(device, &plans[1], &input, false);
        assert!(is_cached(device, 1000));
        device.set_cache_cap(device.cache_bytes() - 1);
        assert_eq!([1000, 1200, 1500].map(|n| is_cached(device, n)), [true, false, true]);
        device.set_cache_cap(0);
        assert_eq!(device.cache_bytes(), 0);
        assert!(same_bits(&run_guarded(device, &plans[1], &input, false), &expected));
    });
}

#[test]
fn a_cleared_cache_is_empty_and_fills_again() {
    with_own_cache(|device| {
        let _in_use = Plan::<f32>::new(device, Fft::new([1000])).unwrap();
        let bytes = device.cache_bytes();
        device.clear_cache();
        assert_eq!(device.cache_bytes(), 0);
        Plan::<f32>::new(device, Fft::new([1000])).unwrap();
        assert!(bytes > 0 && device.cache_bytes() == bytes);
    });
}

fn check_the_cap_over(lengths: usize) {
    with_own_cache(|device| {
        Plan::<f32>::new(device, Fft::new([lengths])).unwrap();
        let cap = 4 * device.cache_bytes();
        device.set_cache_cap(cap);
        (1..lengths).into_par_iter().for_each(|length| {
            Plan::<f32>::new(device, Fft::new([length])).unwrap();
            assert!(device.cache_bytes() <= cap, "{} after {length}", device.cache_bytes());
        });
        assert!(device.cache_bytes() > 0);
    });
}

#[test]
fn the_cache_stays_under_its_cap() {
    check_the_cap_over(60);
}

#[test]
#[ignore = "CI runs it"]
fn further_the_cache_stays_under_its_cap_over_5000_lengths() {
    check_the_cap_over(5000);
}
