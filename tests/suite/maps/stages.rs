//! Each map's stage, on the device under test, against its loop on the CPU.

use super::{Form, any_number, is_same};
use crate::assembly::assemble;
use crate::support::DEVICE;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::{LineCounts, Subtransforms, ThreadMapping};
use gpu_kernels::seek::{seek, seek_line, seek_position};
use gpu_kernels::transfer::{load, store};
use ptxfft::recipe::{Grid, Launch, Recipe, Step};
use ptxfft::stage::Batch;
use ptxfft::stage::Buffer::{Input, Output};
use ptxfft::{Complex, Plan, Real, fuser};

const THREADS: u64 = 64;
const CASES: usize = 1024;

/// A launch of so many threads, whose cursors are `stride` apart.
pub fn launch(threads: usize, stride: usize, steps: impl IntoIterator<Item = Step>) -> Launch {
    let (per_item, per_block) = (threads as u64, THREADS);
    assert!(per_item.is_multiple_of(per_block));
    let mapping =
        ThreadMapping { run: Divisor::new(1_u32), runs_done: 0, done: 0, lines_fastest: 0 };
    let to_line = seek_line::bind(mapping, LineCounts { per_item, per_block }, Batch);
    let mut launch = Launch::of(to_line, Grid { per_item, per_block }, THREADS as u32, 0);
    let to_index =
        [seek_position::bind(mapping, Subtransforms::single()), seek::bind(stride as i64, 0)];
    launch.steps.extend(to_index.map(Step::from).into_iter().chain(steps));
    launch
}

/// Runs launches on one item, whose output is as long as its input.
pub fn run<T: Real>(launches: Vec<Launch>, input: &[Complex<T>]) -> Vec<Complex<T>> {
    let recipe = Recipe { launches, ..Recipe::for_items_of(input.len()) };
    // SAFETY: this test runs the same recipe in the simulator by default.
    let plan = unsafe { Plan::<T>::from_recipe(&DEVICE, recipe) }.unwrap();
    let mut output = input.to_vec();
    plan.run(input, &mut output).unwrap();
    output
}

/// Each thread loads its operands into scattered slots. The result replaces the first, there and in memory.
fn launch_of<T: Real>(form: &Form) -> Launch {
    let slots = &[3000, 2, 41][..form.kinds.len()];
    let loads = (0..)
        .zip(slots)
        .map(|(step, &slot)| Step::Call { call: load::bind::<T>(Input(0), step), slot });
    let apply = Step::Apply {
        call: form.map.stage::<T>(&form.kinds),
        slots: [&slots[..1], slots].concat(),
    };
    let store = Step::Call { call: store::bind::<T>(Output(0), 0), slot: slots[0] };
    launch(CASES, slots.len(), loads.chain([apply, store]))
}

fn check<T: Real>(form: &Form) {
    const SPECIAL: [f64; 7] = [0.0, -0.0, 1.0, -2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let mut random = fastrand::Rng::with_seed(form.map as u64);
    let wild = form.cases::<T>(CASES / 2, || match random.u8(..4) {
        0 => random.choice(SPECIAL).unwrap(),
        _ => any_number::<T>(&mut random),
    });
    // The CPU has a quicker loop for a slice without huge angles.
    let tame = form.cases::<T>(CASES / 2, || (random.f64() - 0.5) * 50.0);
    let expected = [form.over_slices(&wild), form.over_slices(&tame)].concat();
    let cases = [wild, tame].concat();
    let output = run(vec![launch_of::<T>(form)], &cases.concat());
    for ((case, got), expected) in
        cases.iter().zip(output.iter().step_by(form.kinds.len())).zip(expected)
    {
        let is_same = is_same(got.re, expected.re) && is_same(got.im, expected.im);
        assert!(is_same, "{form:?} of {case:?} is {got:?}, and on the CPU {expected:?}");
    }
}

#[test]
fn each_stage_gives_the_bits_of_its_loop() {
    for form in Form::all() {
        check::<f32>(&form);
        check::<f64>(&form);
    }
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn each_stage_assembles_without_a_stack_frame() {
    let maps = Form::all().flat_map(|form| [launch_of::<f32>(&form), launch_of::<f64>(&form)]);
    let recipe =
        Recipe { launches: maps.chain(super::formats::launches()).collect(), ..Recipe::default() };
    let log = assemble(&fuser::fuse(&recipe).unwrap().ptx, "sm_75");
    assert_eq!(log.matches(" 0 bytes stack frame").count(), recipe.launches.len(), "{log}");
}
