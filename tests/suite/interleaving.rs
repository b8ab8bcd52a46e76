//! The launches that do several passes in turns, which must give the bits of separate ones.

use crate::support::draw::any_trial;
use crate::support::{
    DEVICE, Placement, Precision, Trial, interleaved_and_apart, interleaving_device, interleavings,
    noise, run_guarded, run_placed, same_bits, skip,
};
use gpu_kernels::interleave::Order;
use gpu_std::sim::{Cause, Rival};
use gpu_std::stage::{Argument, Buffer};
use ptxfft::planner::{Limits, plan};
use ptxfft::recipe::{Launch, Recipe, Step};
use ptxfft::{Complex, Error, Fft, Problem, Real, fuser, simulate};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// Returns whether the trial has an interleaving.
fn check_in<T: Real>(trial: &Trial, kib: u32) -> bool {
    let problem = Problem::from(trial.fft());
    let Some((device, batch)) = interleaving_device(&problem, trial.precision, kib) else {
        return false;
    };
    let [interleaved, separate] = interleaved_and_apart::<T>(&device, trial.fft());
    assert!(interleaved.scratch_bytes(batch) > separate.scratch_bytes(batch), "{trial:?}");
    let input = trial.input::<T>(batch + trial.spare_items % 2);
    let placement = Placement { in_place: false, misaligned: trial.misaligned };
    let expected = run_placed(&device, &separate, &input, placement);
    assert!(
        same_bits(&run_placed(&device, &interleaved, &input, placement), &expected),
        "{trial:?}"
    );
    if problem.runs_in_place() && trial.output_strides.is_none() {
        let result =
            run_placed(&device, &interleaved, &input, Placement { in_place: true, ..placement });
        assert!(same_bits(&result, &expected), "in place: {trial:?}");
    }
    true
}

/// At least so many of the trials must have an interleaving.
fn check(trials: Vec<Trial>, kib: u32, least: usize) {
    if DEVICE.limits().is_none() {
        return skip("the CPU has no launches");
    }
    let is_checked = |trial: &&Trial| match trial.precision {
        Precision::F32 => check_in::<f32>(trial, kib),
        Precision::F64 => check_in::<f64>(trial, kib),
    };
    let checked = trials.par_iter().filter(is_checked).count();
    assert!(checked >= least, "only {checked} of {} are interleaved", trials.len());
}

#[test]
fn images_long_lines_volumes_and_primes_keep_their_bits() {
    let shapes: [&[usize]; 5] = [&[64, 64], &[50, 42], &[4096], &[5, 48, 48], &[2039]];
    check(shapes.iter().flat_map(|shape| Trial::fourier(shape, 0)).collect(), 8, 12);
}

#[test]
fn any_kind_and_layout_keeps_its_bits() {
    let count = if DEVICE.card().is_some() { 60 } else { 40 };
    check((0..count).map(|seed| any_trial(seed, 6000)).collect(), 4, 8);
}

/// Each takes three launches, of which two go strip by strip: the first two, or the last two of an inverse real line.
#[test]
fn very_long_lines_keep_their_bits() {
    let shapes: [&[usize]; 2] = [&[1 << 16], &[3 << 14]];
    let trials = Vec::from_iter(shapes.iter().flat_map(|shape| Trial::fourier(shape, 0)));
    let pair = |trial: &Trial| {
        let problem = trial.fft().into();
        let (device, _) = interleaving_device(&problem, trial.precision, 4)?;
        let plan = if trial.precision == Precision::F32 { plan::<f32> } else { plan::<f64> };
        let Recipe { launches, .. } = plan(&problem, &device.limits()?).unwrap();
        let has_strips = |it: &Launch| it.interleaving.as_ref().is_some_and(|it| it.counters > 1);
        launches.iter().position(has_strips)
    };
    let pairs = BTreeSet::from_iter(trials.iter().filter_map(pair));
    assert!(DEVICE.limits().is_none() || pairs == [0, 1].into(), "{pairs:?}");
    check(trials, 4, 6);
}

/// Along axis 0 of so many lines, which are columns in a packed array and rows in a transposed one.
fn along_columns(length: usize, lines: usize) -> [Trial; 3] {
    let (packed, transposed) = (vec![lines as isize, 1], vec![1, length as isize]);
    [[&packed, &packed], [&transposed, &packed], [&packed, &transposed]].map(|[input, output]| {
        Trial {
            input_strides: Some(input.clone()),
            output_strides: (*output != packed).then(|| output.clone()),
            ..Trial::new(&[length, lines], 0).axes(&[0])
        }
    })
}

#[test]
fn strips_of_columns_keep_their_bits() {
    let image = Trial::new(&[1024, 64], 0);
    let middle = Trial::new(&[2, 1024, 48], 0).axes(&[1]);
    let lines = [along_columns(1024, 64), along_columns(1200, 48)].into_iter().flatten();
    let trials = lines.chain([image, middle]).flat_map(Trial::in_both_precisions);
    let trials = Vec::from_iter(trials);
    for trial in trials.iter().filter(|_| DEVICE.limits().is_some()) {
        let problem = trial.fft().into();
        let (device, _) = interleaving_device(&problem, trial.precision, 4).unwrap();
        let plan = if trial.precision == Precision::F32 { plan::<f32> } else { plan::<f64> };
        let recipe = plan(&problem, &device.limits().unwrap()).unwrap();
        assert!(interleavings(&recipe).any(|it| it.counters > 2), "{trial:?}");
    }
    let count = trials.len();
    check(trials, 4, count);
}

fn on_an_h100(fft: Fft) -> Recipe {
    plan::<f32>(&fft.into(), &Limits { bandwidth: 3352, ..Limits::SM_90 }).unwrap()
}

#[test]
fn large_batches_of_items_that_fit_the_cache_take_one_launch() {
    let shapes: [&[usize]; 6] =
        [&[512, 512], &[1024, 1024], &[64, 64, 64], &[1 << 17], &[1 << 20], &[20_023]];
    for shape in shapes {
        let recipe = on_an_h100(Fft::new(shape));
        let interleaving = interleavings(&recipe).next().unwrap_or_else(|| panic!("{shape:?}"));
        assert_eq!(interleaving.replaces, recipe.launches.len(), "{shape:?}");
        assert!(interleaving.runs_in_place && interleaving.least_items >= 4, "{shape:?}");
        let older = plan::<f32>(&Fft::new(shape).into(), &Limits::SM_75).unwrap();
        assert_eq!(interleavings(&older).count(), 0);
    }
    assert_eq!(interleavings(&on_an_h100(Fft::new([4096, 4096]))).count(), 0);
}

#[test]
fn one_large_volume_goes_plane_by_plane() {
    let recipe = on_an_h100(Fft::new([512, 512, 512]));
    let interleaving = interleavings(&recipe).next().unwrap();
    assert_eq!(
        (interleaving.replaces, interleaving.least_items, interleaving.counters),
        (2, 1, 512)
    );
}

#[test]
fn one_very_long_line_goes_strip_by_strip() {
    for fft in [Fft::new([1 << 25]), Fft::real([1 << 25]), Fft::real([1 << 25]).inverse()] {
        let recipe = on_an_h100(fft);
        let interleaving = interleavings(&recipe).next().unwrap();
        assert_eq!(
            (recipe.launches.len(), interleaving.replaces, interleaving.least_items),
            (3, 2, 1)
        );
    }
}

#[test]
fn tall_columns_and_long_transposed_lines_go_strip_by_strip() {
    let [packed, from_rows, _] = along_columns(8192, 4096);
    let [.., to_rows] = along_columns(65_536, 512);
    for (trial, expected) in
        [(packed, (256, true)), (from_rows, (256, false)), (to_rows, (32, false))]
    {
        let recipe = on_an_h100(trial.fft());
        let interleaving = interleavings(&recipe).next().unwrap_or_else(|| panic!("{trial:?}"));
        assert_eq!(recipe.launches.len(), 2, "{trial:?}");
        assert_eq!((interleaving.counters, interleaving.runs_in_place), expected, "{trial:?}");
    }
}

#[test]
fn an_interleaving_may_not_stand_for_what_its_recipe_lacks() {
    let recipe = on_an_h100(Fft::new([512, 512]));
    for (replaces, overlay) in
        [(0, None), (3, None), (2, Some((Buffer::Scratch(9), Buffer::Output(0))))]
    {
        let mut recipe = recipe.clone();
        let interleaving = recipe.launches[0].interleaving.as_mut().unwrap();
        (interleaving.replaces, interleaving.overlay) = (replaces, overlay);
        let outcome = simulate::<Complex<f32>, Complex<f32>>(&recipe, None, &mut [], None);
        assert!(matches!(outcome, Err(Error::ImpossibleLaunch { .. })), "{outcome:?}");
    }
}

#[test]
fn a_long_line_passes_through_its_output() {
    for fft in [Fft::new([1 << 18]), Fft::real([1 << 19]), Fft::real([1 << 19]).inverse()] {
        let overlay = interleavings(&on_an_h100(fft)).next().unwrap().overlay;
        assert!(matches!(overlay, Some((Buffer::Scratch(_), Buffer::Output(0)))), "{overlay:?}");
    }
}

#[test]
fn only_the_middle_stays_in_the_cache() {
    let ptx = fuser::fuse(&on_an_h100(Fft::new([512, 512]))).unwrap().ptx;
    let (separate, interleaved) = ptx.rsplit_once(".entry").unwrap();
    let (first, last) = interleaved.split_once("red.release").unwrap();
    let has =
        |code: &str| ["ld.global.cs", "st.global.cs", "st.global.v2"].map(|it| code.contains(it));
    assert_eq!(
        [separate, first, last].map(has),
        [[false, false, true], [true, false, true], [true, true, false]]
    );
}

/// What the simulator makes of an interleaved image, once the order of its tickets has been changed.
fn fault_after(change: impl Fn(&mut Order)) -> Cause {
    let limits = Limits {
        shared_per_block: 8 << 10,
        cache_bytes: 1 << 17,
        multiprocessors: 1,
        bandwidth: 1,
        blocks_per_multiprocessor: 2,
        ..Limits::SM_80
    };
    let mut recipe = plan::<f32>(&Fft::new([64, 64]).into(), &limits).unwrap();
    let interleaving = recipe.launches[0].interleaving.as_mut().unwrap();
    let Step::Call { call, .. } = &mut interleaving.launches[1].steps[0] else { panic!("no turn") };
    let Argument::Constant(bytes) = &mut call.arguments[1] else { panic!("no order") };
    let mut order = bytemuck::pod_read_unaligned(bytes);
    change(&mut order);
    *bytes = bytemuck::bytes_of(&order).into();
    let input = noise::<f32>(4096 * interleaving.least_items as usize, 0);
    match simulate(&recipe, Some(&input), &mut input.clone(), None) {
        Err(Error::Fault(fault)) => fault.cause,
        other => panic!("expected a fault, and got {other:?}"),
    }
}

#[test]
fn the_simulator_finds_a_wait_for_a_later_ticket_and_one_for_the_wrong_group() {
    assert_eq!(fault_after(|order| order.passes[1].lead = 1), Cause::Stuck);
    let cause =
        fault_after(|order| order.passes[1].per_group = gpu_kernels::divisor::Divisor::new(128u32));
    assert!(matches!(cause, Cause::Race { rival: Rival::OtherBlock, .. }), "{cause:?}");
}

/// Each launch then has only some of its blocks on the card.
#[test]
fn large_batches_on_many_streams_end_with_the_same_bits() {
    if DEVICE.card().is_none() {
        return skip("it needs a GPU");
    }
    let shapes: [&[usize]; 4] = [&[512, 512], &[1 << 18], &[20_023], &[360, 500]];
    shapes.par_iter().for_each(|&shape| {
        let [interleaved, separate] = interleaved_and_apart::<f32>(&DEVICE, Fft::new(shape));
        let len: usize = shape.iter().product();
        let input = noise((1 << 23) / len * len, 1);
        let (expected, source) =
            (run_guarded(&DEVICE, &separate, &input, false), DEVICE.upload(&input).unwrap());
        let mut lanes = [(); 4].map(|()| {
            (DEVICE.stream().unwrap(), DEVICE.zeros::<Complex<f32>>(input.len()).unwrap())
        });
        for _ in 0..50 {
            lanes
                .iter_mut()
                .for_each(|(stream, target)| interleaved.enqueue(stream, &source, target).unwrap());
        }
        assert!(
            lanes.iter().all(|(_, target)| same_bits(&target.to_vec().unwrap(), &expected)),
            "{shape:?}"
        );
        assert!(
            same_bits(&run_guarded(&DEVICE, &interleaved, &input, true), &expected),
            "{shape:?}"
        );
    });
}

/// The fuser shares the threads of the pool with the runs that wait for it.
#[test]
fn many_threads_of_a_pool_may_each_be_the_first_to_need_it() {
    if DEVICE.card().is_none() {
        return skip("it needs a GPU");
    }
    let [interleaved, separate] = interleaved_and_apart::<f32>(&DEVICE, Fft::new([480, 512]));
    let input = noise(32 * 480 * 512, 2);
    let expected = run_guarded(&DEVICE, &separate, &input, false);
    let agrees = |_| same_bits(&run_guarded(&DEVICE, &interleaved, &input, false), &expected);
    assert!((0..32).into_par_iter().all(agrees));
}
