//! Properties of recipes for each generation of card. These always use the simulator.

use crate::support::draw::any_trial;
use crate::support::{CARDS, Trial, interleavings, noise, smooth_length, sweep};
use gpu_std::sim::Traffic;
use ptxfft::planner::{self, Limits, Schedule, plan, ranked};
use ptxfft::recipe::{Recipe, Step};
use ptxfft::{
    Algorithm, Bins, BitReversal, Channels, Convolution, Device, Error, Fft, Format, Measure,
    Method, Mode, Plan, Problem, Real, Samples, Spectra, Transpose, Type, fuser, simulate,
};

/// One or two axes, each of which fits a block.
fn seeded_shape<T>(seed: u64, limits: &Limits, most_points: usize) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(seed);
    let first = smooth_length(&mut random, limits.block_capacity::<T>());
    let second = smooth_length(&mut random, limits.block_capacity::<T>().min(most_points / first));
    random.choice([vec![first], vec![first, second], vec![second, first]]).unwrap()
}

fn has_barrier(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Call { call, .. } | Step::Apply { call, .. } => {
            ["barrier", "cluster_barrier", "cluster_rendezvous"].contains(&call.stage.name)
        }
        Step::If { steps, .. } | Step::Repeat { steps, .. } => has_barrier(steps),
        Step::Select(arms) => arms.iter().any(|arm| has_barrier(&arm.steps)),
    })
}

fn check_fits<T: Real>(seed: u64, limits: &Limits) {
    let shape = seeded_shape::<T>(seed, limits, 1 << 28);
    let problem = Trial::new(&shape, seed).fft().into();
    let recipe = plan::<T>(&problem, limits).unwrap();
    let what = format!("{shape:?} for {limits:?}");
    assert!(recipe == plan::<T>(&problem, limits).unwrap(), "{what}: two plans differ");
    let capacity = limits.block_capacity::<T>();
    // Columns take two kernels if that is faster than one that has room for less than a sector of each row.
    let cramped = shape.len() == 2 && shape[0] * 32 > limits.shared_per_block as usize;
    let expected = match recipe.launches.len() {
        // A tile that nearly fills a block may be short of registers.
        2 if shape.len() == 2 && 4 * recipe.inputs[0].pitch > 3 * capacity => (2, 0),
        _ if recipe.inputs[0].pitch <= capacity => (1, 0),
        1 if recipe.launches[0].cluster > 1 => (1, 0),
        3 | 4 if cramped => (recipe.launches.len(), recipe.inputs[0].pitch),
        _ => (2, 0),
    };
    assert_eq!(
        (recipe.launches.len(), recipe.scratch.iter().map(|array| array.pitch).sum::<usize>()),
        expected,
        "{what}"
    );
    for launch in recipe.launches.iter().chain(interleavings(&recipe).flat_map(|it| &it.launches)) {
        let resident = launch.resident_blocks.unwrap_or(1);
        assert!((1..=1024).contains(&launch.threads), "{what}");
        assert!(launch.cluster <= limits.blocks_per_cluster, "{what}");
        assert!(launch.shared_bytes <= limits.shared_per_block, "{what}");
        assert!((1..=limits.blocks_per_multiprocessor).contains(&resident), "{what}");
        assert!(
            resident * launch.threads.next_multiple_of(32) <= limits.threads_per_multiprocessor,
            "{what}"
        );
        assert!(resident * launch.shared_bytes <= limits.shared_per_multiprocessor, "{what}");
        let diverges = |step: &Step| matches!(step, Step::If { steps, .. } if has_barrier(steps));
        assert!(!launch.steps.iter().any(diverges), "{what}");
    }
    assert_eq!(
        fuser::fuse(&recipe).unwrap().kernels.len(),
        recipe.every_launch_and_interleaving().count()
    );
}

#[test]
fn recipes_fit_their_card_and_take_the_fewest_launches() {
    sweep(0..1200u64).for_each(|seed| {
        let limits = &CARDS[seed as usize % CARDS.len()];
        check_fits::<f32>(seed, limits);
        check_fits::<f64>(seed, limits);
    });
}

#[test]
fn recipes_for_every_card_are_right() {
    sweep(0..120u64).for_each(|seed| {
        let limits = CARDS[seed as usize % CARDS.len()];
        Trial::new(&seeded_shape::<f32>(seed, &limits, 60_000), seed)
            .check_on::<f32>(&Device::simulator(limits));
        Trial::new(&seeded_shape::<f64>(seed, &limits, 60_000), seed)
            .check_on::<f64>(&Device::simulator(limits));
    });
}

#[test]
fn a_line_that_fills_shared_memory_goes_unpadded() {
    fn check<T: Real>(shape: &[usize]) {
        let (trial, limits) = (Trial::new(shape, 0), Limits::SM_75);
        let launches = plan::<T>(&trial.fft().into(), &limits).unwrap().launches;
        let blocks = Vec::from_iter(launches.iter().map(|it| (it.cluster, it.shared_bytes)));
        assert_eq!(blocks, [(1, limits.shared_per_block)], "{shape:?}");
        assert_eq!(
            trial.shape.iter().product::<usize>() * 2 * size_of::<T>(),
            blocks[0].1 as usize
        );
        trial.check_on::<T>(&Device::simulator(limits));
    }
    check::<f32>(&[8192]);
    check::<f32>(&[64, 128]);
    check::<f64>(&[4096]);
    check::<f64>(&[32, 128]);
}

#[test]
fn columns_as_long_as_a_block_holds_are_right() {
    Trial::new(&[4096, 3], 0).check_on::<f64>(&Device::simulator(Limits::SM_75));
}

/// The cost model may change its mind, so what it does not choose must be right too.
#[test]
fn any_route_and_schedule_is_right() {
    fn check<T: Real>(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let shared_per_block = random.choice([2 << 10, 8 << 10, 99 << 10]).unwrap();
        let limits = Limits { shared_per_block, ..Limits::SM_89 };
        let trial = any_trial(seed, 5000);
        let candidate = planner::candidate::<T>(&trial.fft().into(), &limits, random.usize(..12))
            .unwrap()
            .unwrap();
        let any = |kernel| random.choice(ranked::<T>(kernel, &limits, 300)).unwrap().1;
        let schedules: Vec<_> = candidate.kernels().iter().map(any).collect();
        let (device, recipe) =
            (Device::simulator(limits), candidate.recipe::<T>(&schedules, &limits));
        println!("{trial:?}, {limits:?}, {schedules:?}");
        // SAFETY: it runs in the simulator.
        trial.check_plan(&device, &unsafe { Plan::<T>::from_recipe(&device, recipe) }.unwrap());
    }
    sweep(0..400).for_each(check::<f32>);
    sweep(400..600).for_each(check::<f64>);
}

#[test]
fn a_tile_that_would_spill_is_not_fused() {
    let first = |shape: [usize; 2]| {
        plan::<f64>(&Fft::new(shape).into(), &Limits::SM_90).unwrap().launches.remove(0).name
    };
    assert!(first([100, 100]).starts_with("tile"));
    assert!([[105, 114], [120, 120]].map(first).iter().all(|name| !name.starts_with("tile")));
}

#[test]
fn each_length_takes_few_launches() {
    let launches = |fft: Fft| hopper(fft).launches.len();
    let every_way = |length: usize| {
        let real = Fft::real([length]);
        [Fft::new([length]), real.clone(), real.inverse(), Fft::dct([length], Type::II)]
            .map(launches)
    };
    for length in [1, 2, 61, 4096, 8191, 14_401, 19_683, 29_029, 32_768] {
        assert_eq!(every_way(length), [1; 4], "{length}");
    }
    assert_eq!(every_way(1 << 20), [2; 4]);
    for length in [65_537, 1_000_003, 100_000_000, 1 << 28] {
        assert_eq!(every_way(length), [3; 4], "{length}");
    }
    assert_eq!(every_way((1 << 28) - 57), [5; 4]);
}

#[test]
fn convolution_and_radio_take_one_launch_and_no_scratch() {
    let samples = Samples::full_scale(Format::I8, true);
    let spectra = |measure| {
        let (window, bins) = (vec![1.0; 1024].into(), Bins::Centred);
        Spectra { samples, window, length: 1024, hop: 512, remove_mean: false, bins, measure }
            .into()
    };
    let problems: [Problem; 8] = [
        spectra(Measure::Decibels),
        spectra(Measure::Sum(32)),
        Channels {
            samples,
            channels: 256,
            oversampling: 2,
            taps: vec![1.0; 3072].into(),
            frames: 64,
        }
        .into(),
        Problem::Convolution(Convolution::new([256, 64], [256, 64]).mode(Mode::Circular)),
        Problem::Convolution(Convolution::new([1 << 26], [257])),
        Problem::Convolution(Convolution::real([1080, 1920], [31, 31]).mode(Mode::Same)),
        Problem::Convolution(Convolution::real([480, 640, 3], [9, 9, 1]).method(Method::Blocks)),
        Problem::Convolution(Convolution::new([1, 4096], [16, 257]).axes([1])),
    ];
    for recipe in problems.map(hopper) {
        let names: Vec<_> = recipe.launches.iter().map(|launch| &launch.name).collect();
        assert_eq!(
            (names.len(), recipe.scratch.iter().map(|array| array.pitch).sum::<usize>()),
            (1, 0),
            "{names:?}"
        );
    }
}

/// Its larger cache makes the columns of the whole image look cheaper, but they take 15% longer.
#[test]
fn an_h200_blurs_a_video_frame_in_one_launch() {
    let h200 = Limits { cache_bytes: 60 << 20, ..Limits::SM_90 };
    let blur = Convolution::real([1080, 1920], [31, 31]).mode(Mode::Same);
    assert_eq!(plan::<f32>(&Problem::Convolution(blur), &h200).unwrap().launches.len(), 1);
}

#[test]
fn a_product_too_large_for_a_block_takes_no_launch_of_its_own() {
    for shape in [&[1 << 20][..], &[1024, 1024]] {
        let problem = Convolution::new(shape, shape).mode(Mode::Circular);
        assert_eq!(hopper(Problem::Convolution(problem)).launches.len(), 3, "{shape:?}");
    }
}

#[test]
fn a_large_image_is_convolved_with_one_launch_down_its_columns() {
    let problem = Convolution::new([1024, 1024], [1024, 1024]).mode(Mode::Circular);
    let launches = hopper(Problem::Convolution(problem)).launches;
    let names: Vec<_> = launches.iter().map(|launch| &launch.name).collect();
    assert_eq!(names, ["rows_1024", "columns_1024", "rows_1024"]);
}

/// A survey, the levels that follow from it, and the tile.
#[test]
fn a_phase_correlation_of_tiles_takes_three_launches() {
    for complex in [false, true] {
        let problem = Convolution::new([64, 64], [64, 64]).complex(complex, complex);
        assert_eq!(hopper(Problem::Convolution(problem.phase_correlate())).launches.len(), 3);
    }
}

#[test]
fn a_convolution_may_pad_past_the_longest_transform() {
    let recipe = hopper(Problem::Convolution(Convolution::new([1 << 28], [1 << 28])));
    assert_eq!(recipe.inputs[1].span, 1 << 29);
}

#[test]
fn padding_is_not_only_to_powers_of_two() {
    for (length, next_power) in [(74, 256), (167, 512), (1031, 4096), (4099, 16_384)] {
        let name = hopper(Fft::new([length])).launches.remove(0).name;
        let padded: usize = name.strip_prefix("rows_").unwrap().parse().unwrap();
        assert!((2 * length - 2..next_power).contains(&padded), "{length}: {name}");
    }
}

/// The simulator checks that each prefetch lies within its buffer.
#[test]
fn blocks_prefetch_only_a_source_that_they_read_densely_and_in_order() {
    let prefetches = |fft: Fft| -> Vec<bool> {
        let is_prefetch =
            |step: &Step| matches!(step, Step::Call { call, .. } if call.stage.name == "prefetch");
        hopper(fft).launches.iter().map(|launch| launch.steps.iter().any(is_prefetch)).collect()
    };
    assert_eq!(prefetches(Fft::new([16_384])), [true]);
    assert_eq!(prefetches(Fft::new([16_384]).input_strides([2])), [false]);
    assert_eq!(prefetches(Fft::new([16_384]).input_strides([5])), [false]);
    assert_eq!(prefetches(Fft::new([4096, 4096])), [false, true]);
    let rows = |strides: [isize; 3]| Fft::new([64, 64, 1024]).axes([2]).input_strides(strides);
    assert_eq!(prefetches(rows([1 << 16, -1024, -1])), [true]);
    assert_eq!(prefetches(rows([-(1 << 16), 1024, 1])), [false]);

    // On a card with two multiprocessors, small batches have blocks to look ahead to.
    let device =
        Device::simulator(Limits { multiprocessors: 2, ..Limits::SM_90 }).with_shared_cap(8 << 10);
    for seed in sweep(0..150) {
        Trial { spare_items: 40, ..any_trial(seed, 2000) }.check_on::<f32>(&device);
    }
}

#[test]
fn the_textbook_has_a_launch_for_each_level() {
    let problem = Fft::new([4, 8]).algorithm(Algorithm::Radix2).into();
    let recipe = plan::<f32>(&problem, &Limits::SM_90).unwrap();
    let names: Vec<_> =
        recipe.launches.iter().map(|launch| launch.name.trim_end_matches("_f32")).collect();
    let (reverse, level, transpose) = ("bit_reverse", "radix2_level", "transpose");
    assert_eq!(names, [reverse, level, level, level, transpose, reverse, level, level, transpose]);
}

#[test]
fn a_grid_past_its_limit_is_refused() {
    let grid = hopper(Fft::new([16384])).launches[0].grid;
    assert_eq!(grid.blocks((1 << 31) - 1), Ok((1 << 31) - 1));
    assert_eq!(grid.blocks(1 << 31), Err(Error::BatchTooLarge { batch: 1 << 31 }));
}

fn hopper(problem: impl Into<Problem>) -> Recipe {
    plan::<f32>(&problem.into(), &Limits { plans_small_batches: false, ..Limits::SM_90 }).unwrap()
}

fn traffic(recipe: Recipe) -> Traffic {
    // The fewest items that fill whole blocks.
    let grid = recipe.launches[0].grid;
    let items = (1usize..)
        .find(|items| (items * grid.per_item as usize).is_multiple_of(grid.per_block as usize))
        .unwrap();
    let mut data = noise::<f32>(items * recipe.inputs[0].pitch, 0);
    let mut traffic = Traffic::default();
    simulate(&recipe, Some(&data.clone()), &mut data, Some(&mut traffic)).unwrap();
    assert!(traffic.shared_cycles > 0 && traffic.bytes_used > 0);
    traffic
}

/// A first pass of radix 4 or 8 leaves one side of its exchange with two threads to a bank, whatever
/// the padding. The planner takes that where it measures faster.
#[test]
fn powers_of_two_waste_no_sectors_and_have_few_bank_conflicts() {
    let lines = (3..=14).map(|bits| Fft::new([1 << bits]));
    for fft in lines.chain([[32, 32], [64, 64], [128, 128], [256, 64], [512, 512]].map(Fft::new)) {
        let traffic = traffic(hopper(fft.clone()));
        assert!(2 * traffic.conflict_cycles <= traffic.shared_cycles, "{fft:?}: {traffic:?}");
        assert_eq!(traffic.bytes_moved, traffic.bytes_used, "{fft:?}");
    }
}

#[test]
fn transposed_views_waste_no_sectors() {
    let small = Limits { shared_per_block: 8 << 10, ..Limits::SM_89 };
    for fft in [
        Fft::new([16, 2048]).axes([1]).input_strides([1, 16]),
        Fft::new([2048, 16]).axes([0]).input_strides([1, 2048]),
        Fft::new([16, 64, 32]).axes([1, 2]).input_strides([1, 16, 1024]),
    ] {
        let traffic = traffic(plan::<f32>(&fft.clone().into(), &small).unwrap());
        assert_eq!(traffic.bytes_moved, traffic.bytes_used, "{fft:?}");
    }
}

/// One kernel would store 16 bytes of each row at a time, which took twice as long on an H100.
#[test]
fn long_rows_turn_into_columns_in_two_kernels_unless_a_block_holds_them_all() {
    for bandwidth in [3352, 4814] {
        let limits = Limits { bandwidth, blocks_per_cluster: 1, ..Limits::SM_90 };
        for (columns, launches) in [(2, 1), (3001, 2), (4096, 2)] {
            let fft = Fft::new([8192, columns]).axes([0]).input_strides([1, 8192]);
            assert_eq!(plan::<f32>(&fft.into(), &limits).unwrap().launches.len(), launches);
        }
    }
}

/// The overlap comes from the cache. In blocks of 4096 points, 257 taps took 14% longer on an H200.
#[test]
fn short_filters_take_short_blocks_where_memory_is_quick() {
    // The first fills its last block.
    for samples in [1 << 26, 60_000_000] {
        let fir = Problem::Convolution(Convolution::new([samples], [257]).mode(Mode::Valid));
        assert_eq!(plan::<f32>(&fir, &Limits::SM_90).unwrap().launches[0].name, "rows_1024");
    }
}

#[test]
fn tiles_with_their_channels_last_take_one_launch_and_waste_no_sectors() {
    let last = Fft::new([16, 16, 64]).axes([0, 1]);
    for fft in
        [last.clone(), last.clone().input_strides([16, 1, 256]), last.output_strides([16, 1, 256])]
    {
        let recipe = hopper(fft.clone());
        assert_eq!(recipe.launches.len(), 1, "{fft:?}");
        let traffic = traffic(recipe);
        assert_eq!(traffic.bytes_moved, traffic.bytes_used, "{fft:?}");
        assert!(2 * traffic.conflict_cycles <= traffic.shared_cycles, "{fft:?}: {traffic:?}");
    }
}

#[test]
fn padding_removes_every_bank_conflict_where_it_can() {
    for (along, units) in
        [(&[8, 8][..], 16), (&[16, 16], 8), (&[16, 16, 16], 1), (&[32, 32, 16], 1)]
    {
        let length: u32 = along.iter().product();
        let candidate =
            planner::candidate::<f32>(&Fft::new([length as usize]).into(), &Limits::SM_90, 0)
                .unwrap()
                .unwrap();
        let schedule = Schedule {
            radices: vec![along.to_vec()],
            units,
            threads: units * length / along[0],
            ..Schedule::default()
        };
        let recipe = candidate.recipe::<f32>(std::slice::from_ref(&schedule), &Limits::SM_90);
        assert_eq!(traffic(recipe).conflict_cycles, 0, "{schedule:?}");
    }
}

#[test]
fn the_permutations_have_no_bank_conflicts_and_waste_no_sectors() {
    for recipe in
        [hopper(Transpose { rows: 64, columns: 96 }), hopper(BitReversal { length: 1 << 12 })]
    {
        let traffic = traffic(recipe);
        assert_eq!((traffic.conflict_cycles, traffic.bytes_moved), (0, traffic.bytes_used));
    }
}

#[test]
fn short_odd_lines_move_in_whole_runs() {
    for length in [7, 17, 31] {
        let traffic = traffic(hopper(Fft::new([length])));
        assert_eq!(traffic.bytes_moved, traffic.bytes_used, "{length}");
    }
}
