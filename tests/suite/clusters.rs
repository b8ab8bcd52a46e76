//! Kernels that a cluster of blocks joins into one launch.

use crate::support::draw::{any_trial, with_any_layout};
use crate::support::{
    DEVICE, Precision, Trial, check_all, in_parts, limits, share_of, skip, sweep,
};
use fastrand::Rng;
use ptxfft::planner::{self, Limits, plan, ranked};
use ptxfft::recipe::Recipe;
use ptxfft::{Convolution, Device, Fft, Mode, Plan, Problem, Real};

fn has_cluster(recipe: &Recipe) -> bool {
    recipe.launches.iter().any(|launch| launch.cluster > 1)
}

#[test]
fn up_to_half_a_mebibyte_takes_one_launch_on_hopper_and_more_elsewhere() {
    let shapes: [&[usize]; 4] = [&[1 << 15], &[1 << 16], &[256, 256], &[32, 32, 32]];
    let mut problems: Vec<Problem> = shapes.map(|shape| Fft::new(shape).into()).into();
    problems.extend([Fft::real([1 << 16]), Fft::real([1 << 16]).inverse()].map(Problem::from));
    problems
        .push(Problem::Convolution(Convolution::new([256, 128], [256, 128]).mode(Mode::Circular)));
    for problem in problems {
        // On an H200, that convolution is as fast with interleaved passes, and takes those.
        let bandwidth =
            if matches!(problem, Problem::Fft(_)) { Limits::SM_90.bandwidth } else { 3352 };
        let hopper = plan::<f32>(&problem, &Limits { bandwidth, ..Limits::SM_90 }).unwrap();
        assert!(has_cluster(&hopper), "{problem:?}");
        assert_eq!(
            (hopper.launches.len(), hopper.scratch.iter().map(|array| array.pitch).sum::<usize>()),
            (1, 0),
            "{problem:?}"
        );
        let ampere = plan::<f32>(&problem, &Limits::SM_80).unwrap();
        assert!(!has_cluster(&ampere) && ampere.launches.len() > 1, "{problem:?}");
    }
}

const SHAPES: [&[usize]; 8] = [
    &[1 << 15],
    &[1 << 16],
    &[48_000],
    &[16_381],
    &[128, 256],
    &[270, 140],
    &[32, 32, 32],
    &[3, 128, 128],
];

in_parts!(the_planners_own_choices_are_right, 0..8, |part| {
    let trials = Trial::fourier(SHAPES[part], 0).into_iter();
    check_all(&DEVICE, sweep(trials.flat_map(Trial::in_both_precisions)));
});

/// Checks a trial on the first of its candidates that has a cluster, with any schedule. There may be none.
fn check_in_a_cluster<T: Real>(trial: &Trial, device: &Device) -> bool {
    let (limits, mut random) = (device.limits().unwrap(), Rng::with_seed(trial.seed));
    let recipe = |choice| {
        let candidate =
            planner::candidate::<T>(&trial.fft().into(), &limits, choice).unwrap().unwrap();
        let is_cluster =
            candidate.kernels().iter().any(|kernel| kernel.name().starts_with("cluster"));
        let any = |kernel| random.choice(ranked::<T>(kernel, &limits, 20)).unwrap().1;
        is_cluster.then(|| {
            candidate.recipe::<T>(&Vec::from_iter(candidate.kernels().iter().map(any)), &limits)
        })
    };
    let first = trial.seed as usize % 4;
    let Some(recipe) = (0..4).map(|turn| (first + turn) % 4).find_map(recipe) else { return false };
    assert!(has_cluster(&recipe));
    println!("{trial:?}, {limits:?}");
    // SAFETY: the planner wrote the recipe, and this test runs it in the simulator by default.
    trial.check_plan(device, &unsafe { Plan::<T>::from_recipe(device, recipe) }.unwrap());
    true
}

/// So many drawn problems that have a cluster when blocks are small, from a seed on.
fn check_drawn(first_seed: u64, count: usize) {
    if DEVICE.limits().is_none() || limits().blocks_per_cluster == 1 {
        return skip("this device has no clusters");
    }
    let check = |&seed: &u64| {
        let random = &mut Rng::with_seed(seed);
        let device = DEVICE.with_shared_cap(random.choice([4 << 10, 8 << 10, 16 << 10]).unwrap());
        // Twins need a power of two, which few drawn problems are.
        let [_, forward, inverse] = Trial::fourier(&[2048 << random.u8(..3)], seed);
        let trial = match seed % 16 {
            0 => with_any_layout(forward, random),
            1 => with_any_layout(inverse, random),
            _ => any_trial(seed, 8000),
        };
        match trial.precision {
            Precision::F32 => check_in_a_cluster::<f32>(&trial, &device),
            Precision::F64 => check_in_a_cluster::<f64>(&trial, &device),
        }
    };
    assert_eq!(
        (first_seed..first_seed + 100 * count as u64).filter(check).take(count).count(),
        count
    );
}

in_parts!(drawn_problems_in_small_blocks, 0..4, |part| {
    check_drawn(10_000 * part as u64, share_of(25));
});

#[test]
#[ignore = "CI runs it"]
fn further_drawn_problems() {
    check_drawn(100_000, 600);
}
