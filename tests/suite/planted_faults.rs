//! Kernels with a fault planted in each, which the simulator must name.

use crate::support::{DEVICE, limits, noise};
use gpu_std::shared::dynamic_shared_mem;
use gpu_std::sim::{Cause, Fault, Rival, Traffic};
use gpu_std::stage::Buffer::{Input, Output};
use gpu_std::stage::Call;
use gpu_std::thread::{block_idx_x, index_1d, sync_threads, thread_idx_x};
use gpu_std::{Complex, Global, cluster, cursor, kernel, value};
use ptxfft::planner::Limits;
use ptxfft::recipe::{Grid, Launch, Recipe, Step};
use ptxfft::{Error, Fft, Plan, planner, simulate};

type Data = Global<Complex<f32>>;

const THREADS: u32 = 64;
const BLOCKS: usize = 3;

fn run(call: Call, traffic: Option<&mut Traffic>) -> Result<Vec<Complex<f32>>, Error> {
    let launch = Launch::of(call, Grid { per_item: 1, per_block: 1 }, THREADS, 16 * THREADS);
    let recipe = Recipe { launches: vec![launch], ..Recipe::for_items_of(THREADS as usize) };
    let input: Vec<_> =
        (0..BLOCKS * recipe.inputs[0].pitch).map(|i| Complex::from(i as f32)).collect();
    let mut output = input.clone();
    simulate(&recipe, Some(&input), &mut output, traffic).map(|()| output)
}

fn fault(call: Call) -> Fault {
    match run(call, None) {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, and got {other:?}"),
    }
}

/// Reverses each block's data, if both of its barriers are there.
#[kernel]
fn reverse(source: Data, target: Data, barriers: [u32; 2], spacing: u32) {
    let (shared, thread) = (dynamic_shared_mem(), thread_idx_x());
    shared.write(thread * spacing, Complex::from(0.0));
    (0..barriers[0]).for_each(|_| sync_threads());
    shared.write((THREADS - 1 - thread) * spacing, source.read(index_1d()));
    (0..barriers[1]).for_each(|_| sync_threads());
    target.write(index_1d(), shared.read(thread * spacing));
}

#[test]
fn a_kernel_without_a_fault_runs_and_its_conflicts_are_counted() {
    for (spacing, conflict_cycles) in [(1, 0), (2, 36)] {
        let mut traffic = Traffic::default();
        let output =
            run(reverse::bind(Input(0), Output(0), [1, 1], spacing), Some(&mut traffic)).unwrap();
        assert_eq!(output[64..66], [127.0, 126.0].map(Complex::from));
        assert_eq!(
            traffic,
            Traffic { shared_cycles: 36, conflict_cycles, bytes_used: 3072, bytes_moved: 3072 }
        );
    }
}

#[test]
fn a_race() {
    let (memory, rival) = ("shared memory", Rival::Thread(31));
    let race = Cause::Race { memory, offset: 256, action: "wrote", rival, rival_action: "wrote" };
    assert_eq!(fault(reverse::bind(Input(0), Output(0), [0, 1], 1)).cause, race);
    assert_eq!(
        fault(reverse::bind(Input(0), Output(0), [1, 0], 1)).to_string(),
        "kernel `reverse`, stage `reverse`, block 0, thread 32: race on offset 248 of shared memory: \
         this thread wrote it after thread 31 read it, with no barrier between"
    );
}

/// Moves the data in place, from `distance` further on.
#[kernel]
fn slide(data: Data, distance: u64, barriers: u32) {
    let value = data.read((index_1d() + distance) % (u64::from(THREADS) * BLOCKS as u64));
    (0..barriers).for_each(|_| sync_threads());
    data.write(index_1d(), value);
}

#[test]
fn a_race_in_device_memory() {
    let race = |offset, rival| Cause::Race {
        memory: "the output",
        offset,
        action: "wrote",
        rival,
        rival_action: "read",
    };
    assert!(run(slide::bind(Output(0), 0, 0), None).is_ok());
    assert_eq!(fault(slide::bind(Output(0), 1, 0)).cause, race(8, Rival::Thread(0)));
    assert_eq!(fault(slide::bind(Output(0), 1, 1)).cause, race(512, Rival::OtherBlock));
}

/// Each thread changes a byte, and two neighbours take the same one if `sharing` is 2.
#[kernel]
fn count_up(bytes: Global<u8>, sharing: u64) {
    let at = index_1d() / sharing;
    bytes.write(at, bytes.read(at).wrapping_add(1));
}

/// Thread 0 writes a word, and thread 1 a part of it.
#[kernel]
fn write_within(words: Global<u32>) {
    match index_1d() {
        0 => words.write(0_u32, 0),
        1 => words.cast::<u16>().write(1_u32, 0),
        _ => {}
    }
}

#[test]
fn a_race_is_found_to_the_byte() {
    let (memory, rival) = ("the output", Rival::Thread(0));
    let race =
        |offset, action| Cause::Race { memory, offset, action, rival, rival_action: "wrote" };
    assert!(run(count_up::bind(Output(0), 1), None).is_ok());
    assert_eq!(fault(count_up::bind(Output(0), 2)).cause, race(0, "read"));
    assert_eq!(fault(write_within::bind(Output(0))).cause, race(2, "wrote"));
}

#[kernel]
fn set_seven() {
    value::set_integer(0, 7);
}

#[kernel]
fn double_seven() {
    value::set_integer(0, value::integer(1) + value::integer(2));
    assert_eq!(value::integer(0), 14);
}

#[test]
fn an_integer_that_is_unwritten_or_unlisted() {
    let cause = |slots: &[u32]| {
        let mut launch =
            Launch::of(set_seven::bind(), Grid { per_item: 1, per_block: 1 }, THREADS, 0);
        launch.steps = vec![
            Step::Call { call: set_seven::bind(), slot: 4000 },
            Step::Apply { call: double_seven::bind(), slots: slots.into() },
        ];
        let recipe = Recipe { launches: vec![launch], ..Recipe::for_items_of(1) };
        match simulate::<Complex<f32>, _>(&recipe, None, &mut noise::<f32>(1, 0), None) {
            Err(Error::Fault(fault)) => Some(fault.cause),
            other => other.map(|()| None).unwrap(),
        }
    };
    assert_eq!(cause(&[1, 4000, 4000]), None);
    assert_eq!(cause(&[1, 4000, 2]), Some(Cause::UnwrittenInteger { slot: 2 }));
    assert_eq!(cause(&[1, 4000]), Some(Cause::UnlistedSlot { slot: 2 }));
}

#[test]
fn a_launch_that_no_card_would_take() {
    for (per_block, threads, shared_bytes) in
        [(1, 0, 0), (1, 1025, 0), (1, 64, 228 << 10), (0, 64, 0)]
    {
        let launch = Launch::of(
            leave_early::bind(0),
            Grid { per_item: 1, per_block },
            threads,
            shared_bytes,
        );
        let recipe = Recipe { launches: vec![launch], ..Recipe::for_items_of(1) };
        let outcome = simulate::<Complex<f32>, _>(&recipe, None, &mut noise::<f32>(1, 0), None);
        assert!(matches!(outcome, Err(Error::ImpossibleLaunch { .. })), "{outcome:?}");
    }
}

/// The kernel for a length, once without each of its barriers.
fn without_a_barrier(length: usize, limits: &Limits) -> Vec<Recipe> {
    let recipe = planner::plan::<f32>(&Fft::new([length]).into(), limits).unwrap();
    let names = ["barrier", "cluster_rendezvous", "cluster_barrier"];
    let is_barrier =
        |step: &Step| matches!(step, Step::Call { call, .. } if names.contains(&call.stage.name));
    let barriers = (0..).zip(&recipe.launches[0].steps).filter(|(_, step)| is_barrier(step));
    let without = |(position, _)| {
        let mut broken = recipe.clone();
        broken.launches[0].small_batch = None;
        broken.launches[0].steps.remove(position);
        broken
    };
    barriers.map(without).collect()
}

#[test]
fn each_barrier_of_a_real_kernel_is_needed() {
    // A block, and a cluster.
    for (length, barriers) in [(4096, 3), (32_768, 4)] {
        let recipes = without_a_barrier(length, &Limits::SM_90);
        assert!(recipes.len() >= barriers);
        for recipe in recipes {
            let outcome =
                simulate::<Complex<f32>, _>(&recipe, None, &mut noise::<f32>(length, 0), None);
            let Err(Error::Fault(fault)) = outcome else { panic!("a barrier was not missed") };
            assert!(
                matches!(
                    fault.cause,
                    Cause::Race { .. } | Cause::UnwrittenShared { .. } | Cause::AbsentBlock(_)
                ),
                "{fault}"
            );
        }
    }
}

/// Writes to another block, between so many barriers of the cluster.
#[kernel]
fn greet(block: u32, barriers: [u32; 2]) {
    (0..barriers[0]).for_each(|_| cluster::sync_blocks());
    cluster::write_shared(block, index_1d() as u32 % (2 * THREADS), 1.0f32);
    (0..barriers[1]).for_each(|_| cluster::sync_blocks());
}

#[test]
fn a_write_to_a_block_that_may_not_be_running() {
    let run = |call, per_item, cluster| {
        let launch =
            Launch { cluster, ..Launch::of(call, Grid { per_item, per_block: 1 }, THREADS, 1024) };
        let recipe = Recipe { launches: vec![launch], ..Recipe::for_items_of(1) };
        simulate::<Complex<f32>, _>(&recipe, None, &mut noise::<f32>(3, 0), None)
    };
    assert_eq!(run(greet::bind(1, [1, 1]), 2, 2), Ok(()));
    for (block, barriers) in [(1, [0, 1]), (1, [1, 0]), (2, [1, 1])] {
        let Err(Error::Fault(fault)) = run(greet::bind(block, barriers), 2, 2) else {
            panic!("no fault")
        };
        assert_eq!(fault.cause, Cause::AbsentBlock(block));
    }
    for (per_item, cluster) in [(3, 2), (17, 17), (2, 0)] {
        let outcome = run(greet::bind(1, [1, 1]), per_item, cluster);
        assert!(matches!(outcome, Err(Error::ImpossibleLaunch { .. })), "{outcome:?}");
    }
}

/// A sanitizer that failed to attach would pass the suite, so the bundle's script first has it find
/// these. Neither leaves memory that this process owns.
mod for_the_sanitizer {
    use super::*;

    #[test]
    #[ignore = "a fault for compute-sanitizer to find; the bundle's script runs it"]
    fn racecheck() {
        // SAFETY: a race in shared memory only spoils the values, which are thrown away.
        let plan = unsafe {
            Plan::<f32>::from_recipe(&DEVICE, without_a_barrier(4096, &limits()).remove(1))
        }
        .unwrap();
        assert_eq!(plan.run_in_place(&mut noise(4096, 0)), Ok(()));
    }

    #[test]
    #[ignore = "a fault for compute-sanitizer to find; the bundle's script runs it"]
    fn memcheck() {
        let plan = Plan::<f32>::new(&DEVICE, Fft::new([2])).unwrap();
        let [short, output] = [1, 2].map(|len| DEVICE.zeros::<Complex<f32>>(len).unwrap());
        let [from, to] = [&short, &output].map(|buffer| buffer.device_address().unwrap());
        // SAFETY: it reads 8 bytes past the end, within the 256 that the driver rounds a buffer up to.
        assert_eq!(unsafe { plan.enqueue_raw(std::ptr::null_mut(), from, to, None, 1) }, Ok(()));
    }
}

#[kernel]
fn shift(source: Data, target: Data, floats: i64) {
    target.cast::<f32>().offset(floats).cast().write(index_1d(), source.read(index_1d()));
}

#[test]
fn an_overrun() {
    let outside =
        |offset| Cause::OutOfBounds { memory: "the output", offset, size: 8, length: 1536 };
    let past = fault(shift::bind(Input(0), Output(0), 2));
    assert_eq!(
        (&past.kernel[..], past.block, past.thread, past.cause),
        ("shift", 2, 63, outside(1536))
    );
    assert_eq!(fault(shift::bind(Input(0), Output(0), -2)).cause, outside(-8));
    let shared = fault(reverse::bind(Input(0), Output(0), [1, 1], 3)).cause;
    assert_eq!(
        shared,
        Cause::OutOfBounds { memory: "shared memory", offset: 1032, size: 8, length: 1024 }
    );
}

#[test]
fn a_misaligned_access_and_a_write_to_the_input() {
    assert_eq!(
        fault(shift::bind(Input(0), Output(0), 1)).cause,
        Cause::Misaligned { memory: "the output", offset: 4, size: 8 }
    );
    assert_eq!(
        fault(shift::bind(Input(0), Input(0), 0)).cause,
        Cause::ReadOnly { memory: "the input", offset: 0 }
    );
}

#[kernel]
fn leave_early(deserter: u32) {
    if block_idx_x() == 1 && thread_idx_x() == deserter {
        return;
    }
    sync_threads();
}

#[kernel]
fn wait_apart() {
    #[track_caller]
    fn helper() {
        sync_threads();
    }
    if thread_idx_x() < 40 {
        helper();
    }
    if thread_idx_x() >= 40 {
        helper();
    }
}

#[test]
fn a_missed_barrier() {
    for (call, block, thread) in
        [(leave_early::bind(5), 1, 5), (leave_early::bind(0), 1, 0), (wait_apart::bind(), 0, 40)]
    {
        let fault = fault(call);
        assert_eq!((fault.block, fault.thread), (block, thread));
        assert!(
            matches!(fault.cause, Cause::MissedBarrier { barrier, .. } if barrier.file() == file!()),
            "{fault}"
        );
    }
}

/// Block 0 writes everything, so that a later block would find it if the simulator kept it.
#[kernel]
fn read_unwritten(which: u32) {
    let shared = dynamic_shared_mem::<f32>();
    if block_idx_x() == 0 {
        shared.write(thread_idx_x(), 1.0);
        value::set(Complex::from(1f32));
        cursor::set_index(0);
    }
    match which {
        0 => _ = shared.read(thread_idx_x()),
        1 => _ = value::get::<f32>(),
        2 => _ = cursor::plus(0),
        _ => _ = value::get::<f64>(),
    }
}

#[test]
fn a_read_of_what_was_never_written() {
    let value = Cause::UnwrittenValue { slot: 0 };
    let expected = [
        (1, Cause::UnwrittenShared { offset: 0 }),
        (1, value.clone()),
        (1, Cause::UnsetCursor),
        (0, value),
    ];
    for (which, expected) in (0..).zip(expected) {
        let fault = fault(read_unwritten::bind(which));
        assert_eq!((fault.block, fault.cause), expected);
    }
}

#[kernel]
fn divide(target: Global<u32>) {
    target.write(index_1d(), 100 / (thread_idx_x() ^ 7));
}

#[test]
fn a_panic() {
    let fault = fault(divide::bind(Output(0)));
    assert_eq!((fault.thread, fault.cause), (7, Cause::Panic("attempt to divide by zero".into())));
}
