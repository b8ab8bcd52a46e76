//! Stages fused before, between and after transforms.

mod staged;
mod visits;

use crate::support::{DEVICE, Trial, draw, in_parts, limits, noise, same_bits};
use fastrand::Rng;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::pointwise::{conjugate, scale};
use gpu_kernels::weight::weigh;
use ptxfft::Direction::{Forward, Inverse};
use ptxfft::planner::{self, Limits};
use ptxfft::stage::TableId;
use ptxfft::{Algorithm, Complex, Error, Fft, Kind, Pipeline, Plan, Problem, Type};
use staged::Place::{After, Before, Between};
use staged::{EVERYWHERE, Staged, check_all};
use std::ops::Range;

/// Even, odd and prime lines, a tile, a volume, and batch axes on either side.
const SHAPES: [(&[usize], &[usize]); 8] = [
    (&[360], &[0]),
    (&[75], &[0]),
    (&[101], &[0]),
    (&[2 * 37], &[0]),
    (&[12, 20], &[0, 1]),
    (&[6, 37, 9], &[0, 1, 2]),
    (&[3, 50, 7], &[1]),
    (&[10, 3, 16], &[2, 0]),
];

/// Complex and real, each in both directions.
fn trials((shape, axes): (&[usize], &[usize]), seed: u64) -> [Trial; 4] {
    [
        (Kind::Complex, Forward),
        (Kind::Real, Forward),
        (Kind::Complex, Inverse),
        (Kind::Real, Inverse),
    ]
    .map(|(kind, direction)| Trial { direction, ..Trial::of(kind, shape, seed).axes(axes) })
}

in_parts!(each_place_and_all_three, 0..8, |part| {
    let forward = |places: &[_], seed| {
        trials(SHAPES[part], seed).map(|trial| Staged::new(trial, places)).into_iter().take(2)
    };
    let ends = [(Before, 0), (After, 1)].into_iter().flat_map(|(place, seed)| {
        trials(SHAPES[part], seed).map(|trial| Staged::new(trial, &[place]))
    });
    check_all(&DEVICE, ends.chain(forward(&[Between], 2)).chain(forward(&EVERYWHERE, 3)));
});

#[test]
fn strides_and_padding_leave_the_index_as_in_c_order() {
    let case = |(seed, shape)| {
        let random = &mut Rng::with_seed(seed);
        let [complex, real, _, inverse] = trials(shape, seed);
        let cases: [(_, &[_]); 3] =
            [(complex, &[Before, After]), (real, &EVERYWHERE), (inverse, &[Before, After])];
        cases.map(|(trial, places)| Staged::new(draw::with_any_layout(trial, random), places))
    };
    check_all(&DEVICE, (0..).zip(SHAPES).flat_map(case));
}

#[test]
fn a_round_trip_runs_in_place_even_on_real_data() {
    let kinds = [SHAPES[0], SHAPES[2], SHAPES[4]].into_iter().flat_map(|shape| {
        trials(shape, 4).into_iter().take(2).map(|trial| Trial { in_place: true, ..trial })
    });
    let cases: Vec<_> = kinds.map(|trial| Staged::new(trial, &EVERYWHERE)).collect();
    assert!(cases.iter().all(|case| Problem::from(case.pipeline::<f32>()).runs_in_place()));
    check_all(&DEVICE, cases);
}

/// A complex or real transform of any shape and layout, with stages in any places.
fn seeded(seed: u64, points: usize) -> Staged {
    let random = &mut Rng::with_seed(seed);
    let places = Staged::places(random);
    let fits = |trial: &Trial| {
        matches!(trial.kind, Kind::Complex | Kind::Real)
            && (trial.direction == Forward || !places.contains(&Between))
    };
    let mut trials = std::iter::repeat_with(|| draw::any_trial(random.u64(..), points));
    Staged::new(trials.find(fits).unwrap(), &places)
}

fn check_seeded(kib: u32, seeds: Range<u64>) {
    let cases = seeds.map(|seed| seeded(seed * 100 + u64::from(kib), 20_000));
    check_all(&DEVICE.with_shared_cap(kib << 10), cases);
}

const CAPS_IN_KIB: [u32; 4] = [1, 2, 4, 16];

in_parts!(seeded_problems_in_small_blocks, 0..4, |part| check_seeded(CAPS_IN_KIB[part], 0..12));

#[test]
#[ignore = "CI runs it"]
fn further_seeded_problems_in_small_blocks() {
    CAPS_IN_KIB.into_iter().for_each(|kib| check_seeded(kib, 12..120));
}

/// Even and odd, smooth and not.
#[test]
fn lines_too_long_for_a_block() {
    let case = |length| {
        let [complex, real, _, inverse] = trials((&[length], &[0]), 5);
        let ends = [real.clone(), inverse].map(|trial| Staged::new(trial, &[Before, After]));
        [complex, real].map(|trial| Staged::new(trial, &EVERYWHERE)).into_iter().chain(ends)
    };
    check_all(
        &DEVICE.with_shared_cap(1 << 10),
        [1000, 945, 1009, 2 * 509].into_iter().flat_map(case),
    );
}

#[test]
fn the_index_runs_on_through_the_pieces_of_a_large_batch() {
    let case = Staged::new(Trial::new(&[100], 0), &EVERYWHERE);
    let mut whole = noise::<f32>(50 * 100, 1);
    let mut in_pieces = whole.clone();
    Plan::new(&DEVICE, case.pipeline::<f32>()).unwrap().run_in_place(&mut whole).unwrap();
    // This needs no room for tables, which it finds in the cache.
    let cramped = Plan::new(&DEVICE.with_memory_cap(8000), case.pipeline::<f32>()).unwrap();
    cramped.run_in_place(&mut in_pieces).unwrap();
    assert!(same_bits(&in_pieces, &whole));
}

#[test]
fn the_index_is_not_negative_at_the_last_start() {
    let mut pipeline = Pipeline::new(Fft::new([1]));
    let entries: Vec<_> = (0..7u8).map(|entry| Complex::from(f32::from(entry))).collect();
    let stage = weigh::bind::<f32>(pipeline.add_table(&entries), Divisor::new(7u32));
    // SAFETY: the table has an entry for each remainder.
    let plan = Plan::<f32>::new(&DEVICE, unsafe { pipeline.before(stage) }).unwrap();
    let mut data = [Complex::<f32>::ONE];
    plan.starting_at(u64::MAX).run_in_place(&mut data).unwrap();
    assert_eq!(data, [entries[((1 << 62) - 1) % 7]]);
}

#[test]
fn stages_of_one_place_run_in_order() {
    // The transform of one value is that value.
    let results = EVERYWHERE.map(|place| {
        let mut pipeline = Pipeline::new(Fft::new([1]));
        let turn = weigh::bind::<f32>(pipeline.add_table(&[Complex::<f32>::I]), Divisor::new(1u32));
        for stage in [scale::bind::<f32>(2.0, 3.0), turn, conjugate::bind::<f32>()] {
            // SAFETY: the table has its one entry.
            pipeline = unsafe { place.add(pipeline, stage) };
        }
        let mut data = [Complex::new(1.0f32, 10.0)];
        Plan::new(&DEVICE, pipeline).unwrap().run_in_place(&mut data).unwrap();
        data[0]
    });
    assert_eq!(results, [Complex::new(-30.0, -2.0); 3]);
}

fn launches(problem: impl Into<Problem>, limits: &Limits) -> usize {
    planner::plan::<f32>(&problem.into(), limits).unwrap().launches.len()
}

#[test]
fn stages_before_and_after_add_no_launch() {
    let long: [(&[usize], &[usize]); 4] =
        [(&[1 << 16], &[0]), (&[59_049], &[0]), (&[65_537], &[0]), (&[512, 512], &[0, 1])];
    for trial in SHAPES.into_iter().chain(long).flat_map(|shape| trials(shape, 0)) {
        let pipeline = Staged::new(trial.clone(), &[Before, After]).pipeline::<f32>();
        assert!(launches(pipeline, &limits()) <= launches(trial.fft(), &limits()), "{trial:?}");
    }
}

#[test]
fn a_round_trip_of_a_smooth_line_that_fits_a_block_is_one_launch() {
    for length in [1, 2, 31, 75, 360, 1024, 2187, 4096, 16_384] {
        for trial in trials((&[length], &[0]), 0).into_iter().take(2) {
            let case = Staged::new(trial, &EVERYWHERE);
            assert_eq!(launches(case.pipeline::<f32>(), &Limits::SM_90), 1, "{case:?}");
        }
    }
}

#[test]
fn what_cannot_take_stages_is_refused_with_the_reason() {
    let [plain, tabled] =
        [conjugate::bind::<f32>(), weigh::bind::<f32>(TableId(0), Divisor::new(1u32))];
    let cases = [
        (Fft::dct([8], Type::II), Before, &plain, "complex and real"),
        (Fft::new([8]).algorithm(Algorithm::Radix2), After, &plain, "`fused`"),
        (Fft::new([8]).inverse(), Between, &plain, "forward"),
        (Fft::new([8]).output_strides([2]), Between, &plain, "no output strides"),
        (Fft::new([8]), After, &tabled, "table"),
    ];
    for (fft, place, stage, cause) in cases {
        // SAFETY: no plan is made.
        let pipeline = unsafe { place.add(Pipeline::new(fft), stage.clone()) };
        let error = Plan::<f32>::new(&DEVICE, pipeline).unwrap_err();
        assert!(
            matches!(error, Error::NotForStages { reason } if reason.contains(cause)),
            "{error}"
        );
    }
}
