//! The one checker of programs.

use super::case::Case;
use super::reference::{Bounded, Dense};
use super::run::Run;
use super::storage::{Storage, rounded};
use crate::support::{DEVICE, Precision, cause};
use fastrand::Rng;
use ptxfft::program::Builder;
use ptxfft::{Device, Format, Plan, Program, Real, Result, planner};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The program that a function adds to a new builder.
#[track_caller]
pub fn program(write: impl FnOnce(&Builder)) -> Program {
    let p = Builder::new();
    write(&p);
    p.build().unwrap_or_else(|error| panic!("{error}"))
}

/// Checks a program on noise in both precisions, with blocks of the device's size and with small ones.
#[track_caller]
pub fn check(write: impl FnOnce(&Builder)) {
    let program = program(write);
    for precision in Precision::BOTH {
        let case = Case::of(&program, precision, 3);
        assert_right(&case, &DEVICE);
        assert_right(&case, &DEVICE.with_shared_cap(1 << 10));
    }
}

#[track_caller]
pub fn assert_right(case: &Case, device: &Device) {
    assert!(case.is_worth_checking(), "its bounds are too loose: {case}");
    if let Some(failure) = failure(case, device) {
        panic!("{failure}\non {device}, with {:?}\n{case}", device.limits());
    }
}

/// What goes wrong with a case, if anything does.
pub fn failure(case: &Case, device: &Device) -> Option<String> {
    let outcome = catch_unwind(AssertUnwindSafe(|| match case.precision {
        Precision::F32 => check_in::<f32>(case, device),
        Precision::F64 => check_in::<f64>(case, device),
    }));
    outcome.err().map(|panic| cause(&*panic).into())
}

fn check_in<T: Real>(case: &Case, device: &Device) {
    let program = case.program();
    let plan_on = |device| {
        plan::<T>(&program, case.runner_up, device).unwrap_or_else(|error| panic!("{error}"))
    };
    let plan = plan_on(device);
    let results = Run::default().results(case, device, &plan);
    for ((storage, id), bytes) in case.outputs.iter().zip(&results) {
        if let Some(fault) = first_fault(storage, bytes, case.expected(*id)) {
            panic!("node {id}: {fault}\n{}", plan.explain());
        }
    }

    // Each item has another place in its block, and other alignments.
    let fewer = Run { first_item: case.batch.div_ceil(3), in_place: true, on_host: false, seed: 1 };
    let mut pairs = results.iter().zip(fewer.results(case, device, &plan));
    assert!(
        pairs.all(|(all, some)| all.ends_with(&some)),
        "other bits from {fewer:?}\n{}",
        plan.explain()
    );

    // The simulator would only repeat itself.
    if device.card().is_some() || device.limits().is_none() {
        let again = Run { on_host: true, ..Run::default() };
        assert!(again.results(case, device, &plan) == results, "other bits from a second run");
    }
    if device.card().is_some() {
        let simulator = Device::simulator(device.limits().unwrap());
        let simulated = Run::default().results(case, &simulator, &plan_on(&simulator));
        assert!(simulated == results, "other bits from the simulator");
    }
}

fn plan<T: Real>(program: &Program, runner_up: Option<usize>, device: &Device) -> Result<Plan<T>> {
    let (Some(choice), Some(limits)) = (runner_up, device.limits()) else {
        return Plan::new(device, program.clone());
    };
    let candidate = planner::candidate::<T>(&program.clone().into(), &limits, choice)?.unwrap();
    let mut random = Rng::with_seed(choice as u64);
    let any = |kernel| random.choice(planner::ranked::<T>(kernel, &limits, 6)).unwrap().1;
    let schedules: Vec<_> = candidate.kernels().iter().map(any).collect();
    // SAFETY: the planner wrote the recipe, and runs are in place only where the program allows it.
    unsafe { Plan::from_recipe(device, candidate.recipe::<T>(&schedules, &limits)) }
}

/// Describes the first element of an output that no value within its bound is stored as.
fn first_fault(storage: &Storage, bytes: &[u8], expected: &Dense) -> Option<String> {
    let expected = expected.broadcast(&storage.shape);
    let results = bytes.chunks(storage.element_bytes()).map(|bytes| storage.decode(bytes));
    let mut faults =
        results.zip(&expected.elements).enumerate().filter(|(_, (result, expected))| {
            let Bounded { value, error } = **expected;
            !(may_be_stored_as(value.re, error, result.re, storage.format)
                && may_be_stored_as(value.im, error, result.im, storage.format))
        });
    let (at, (result, Bounded { value, error })) = faults.next()?;
    let (element, item, others) = (at % expected.count(), at / expected.count(), faults.count());
    Some(format!(
        "element {element} of item {item} is {result}, not within {error:.1e} of {value}; \
         {others} others are wrong"
    ))
}

fn may_be_stored_as(value: f64, error: f64, stored: f64, format: Format) -> bool {
    match format {
        Format::BOOL if stored == 0.0 => value.abs() <= error,
        Format::BOOL => stored == 1.0 && value.abs() + error > 0.0,
        _ => (rounded(value - error, format)..=rounded(value + error, format)).contains(&stored),
    }
}
