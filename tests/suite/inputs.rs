//! What a run is given: samples of any format, items that overlap, an operand and a place in a stream.

use crate::support::{DEVICE, real_poison, same_bits};
use gpu_std::sim::Cause;
use gpu_std::stage::Buffer::{Input, Output};
use gpu_std::stage::{Call, Start};
use gpu_std::thread::index_1d;
use gpu_std::{Global, kernel};
use ptxfft::recipe::{Grid, Launch, Recipe, Table};
use ptxfft::{
    Bins, Complex, Device, DeviceChoice, Error, Extent, Format, Measure, Plan, Samples, Spectra,
    planner, simulate,
};

/// A recipe in which one thread takes each item, and writes one real value.
fn recipe_of(call: Call, input: Extent) -> Recipe {
    let launch = Launch::of(call, Grid { per_item: 1, per_block: 1 }, 1, 0);
    Recipe { launches: vec![launch], ..Recipe::from_to(input, Extent::dense(1, false)) }
}

fn powers(samples: Samples, segment: usize, hop: usize) -> Spectra {
    let (window, bins, measure) = (vec![1.0; segment].into(), Bins::Wrapped, Measure::Power);
    Spectra { samples, window, length: segment, hop, remove_mean: false, bins, measure }
}

#[test]
fn items_that_overlap_or_leave_gaps_are_counted() {
    let batches = |pitch, span| {
        let extent = Extent { pitch, span, ..Extent::default() };
        (0..=12).filter_map(|len| Some((len, extent.batch_in(len).ok()?))).collect::<Vec<_>>()
    };
    assert_eq!(batches(3, 5), [(0, 0), (5, 1), (8, 2), (11, 3)]);
    assert_eq!(batches(5, 4), [(0, 0), (4, 1), (5, 1), (9, 2), (10, 2)]);
}

#[test]
fn integers_give_the_same_bits_in_buffers_in_pieces_and_at_an_odd_address() {
    const BATCH: usize = 300;
    for hop in [23, 71] {
        let spectra = powers(Samples::full_scale(Format::U8, false), 64, hop);
        let plan = Plan::<f32>::new(&DEVICE, spectra.clone()).unwrap();
        let mut bytes = vec![0; plan.input().len_of(BATCH) + 1];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        let (input, stream) = (&bytes[1..], DEVICE.stream().unwrap());
        let mut whole = DEVICE.zeros::<f32>(64 * BATCH).unwrap();
        plan.enqueue(&stream, &DEVICE.upload(input).unwrap(), &mut whole).unwrap();

        let plan = Plan::new(&DEVICE.with_memory_cap(16 << 10), spectra).unwrap();
        let mut pieces = real_poison::<f32>(64 * BATCH);
        plan.run(input, &mut pieces).unwrap();
        assert!(same_bits(&pieces, &whole.to_vec().unwrap()), "with a hop of {hop}");
        let signed = Error::WrongFormat { side: "input", expected: "u8", given: "i8" };
        assert_eq!(plan.run(&[0i8; 64], &mut pieces[..64]), Err(signed));
    }
}

#[test]
fn the_cache_counts_the_window_in_its_key() {
    let device = Device::open(DeviceChoice::Simulator).unwrap();
    let spectra = powers(Samples::full_scale(Format::I8, true), 1 << 16, 1);
    let window_bytes = size_of_val(&*spectra.window);
    let recipe = planner::plan::<f32>(&spectra.clone().into(), &device.limits().unwrap()).unwrap();
    Plan::<f32>::new(&device, spectra).unwrap();
    let table_bytes: usize = recipe.tables.iter().map(Table::size).sum();
    assert!(device.cache_bytes() >= table_bytes + window_bytes);
}

/// The item's number in its stream, times the operand.
#[kernel]
fn count(start: u64, operand: Global<f64>, target: Global<f64>) {
    let number = start.wrapping_add(index_1d()) % 1000;
    target.write(index_1d(), number as f64 * operand.read(0u64));
}

#[test]
fn each_piece_has_the_operand_and_its_own_start() {
    let device = Device::open(DeviceChoice::Simulator).unwrap().with_memory_cap(256);
    let mut recipe = recipe_of(count::bind(Start, Input(1), Output(0)), Extent::dense(1, false));
    recipe.inputs.push(Extent::complex(1).shared());
    // SAFETY: it runs in the simulator.
    let plan = unsafe { Plan::from_recipe(&device, recipe) }.unwrap();
    let plan = plan.with_operand(device.upload(&[Complex::from(2.0)]).unwrap().into()).unwrap();
    for start in [0, 1 << 40, u64::MAX - 20] {
        let mut output = [0.0f64; 50];
        plan.starting_at(start).run_in_place(&mut output).unwrap();
        let expected = |item| (start.wrapping_add(item as u64) % 1000 * 2) as f64;
        assert_eq!(output, std::array::from_fn(expected));
    }
}

/// Adds two numbers that it reads at once.
#[kernel]
fn add_pair(source: Global<[i16; 2]>, target: Global<f32>) {
    let [first, second] = source.read(index_1d());
    target.write(index_1d(), f32::from(first + second));
}

#[test]
fn the_simulator_misaligns_real_integers_as_the_host_does() {
    let pairs = Extent::samples(Samples::unscaled(Format::I16, false), 2, 2);
    let recipe = recipe_of(add_pair::bind(Input(0), Output(0)), pairs);
    let (numbers, mut sum) = ([7i16; 4], [0.0f32]);
    let aligned = numbers.as_ptr().align_offset(size_of::<[i16; 2]>());
    simulate(&recipe, Some(&numbers[aligned..][..2]), &mut sum, None).unwrap();
    assert_eq!(sum, [14.0]);
    let outcome = simulate(&recipe, Some(&numbers[aligned + 1..][..2]), &mut sum, None);
    assert!(
        matches!(outcome, Err(Error::Fault(fault)) if matches!(fault.cause, Cause::Misaligned { .. }))
    );
}
