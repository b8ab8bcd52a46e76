//! Rader's algorithm: for a prime that follows a smooth length, and for a real line of any prime length.

use crate::support::draw::with_any_layout;
use crate::support::{
    DEFAULT_DEVICE, DEVICE, Placement, Precision, Trial, is_prime, is_smooth, kinds, limits, noise,
    run_placed, same_bits, skip, sweep,
};
use fastrand::Rng;
use gpu_std::sim::Traffic;
use ptxfft::planner::{self, Candidate, Limits, Schedule, plan, ranked};
use ptxfft::recipe::{Recipe, Step};
use ptxfft::{Device, Fft, Kind, Plan, Real, Type, simulate};

fn is_rader(recipe: &Recipe) -> bool {
    fn has_it(steps: &[Step]) -> bool {
        steps.iter().any(|step| match step {
            Step::Call { call, .. } | Step::Apply { call, .. } => {
                call.stage.name.starts_with("scatter")
            }
            Step::If { steps, .. } | Step::Repeat { steps, .. } => has_it(steps),
            Step::Select(arms) => arms.iter().any(|arm| has_it(&arm.steps)),
        })
    }
    recipe.launches.iter().any(|launch| has_it(&launch.steps))
}

/// The lengths up to `most` at which a kind of transform can take the algorithm.
fn primes(kind: Kind, most: usize) -> Vec<usize> {
    let is_real = match kind {
        Kind::Cosine(Type::I) | Kind::Sine(Type::I) => return Vec::new(),
        Kind::Complex | Kind::Cosine(Type::IV) | Kind::Sine(Type::IV) => false,
        _ => true,
    };
    (37..=most).filter(|&n| is_prime(n) && (is_real || is_smooth(n - 1))).collect()
}

fn candidates<T: Real>(fft: Fft, limits: Limits) -> impl Iterator<Item = Candidate> {
    (0..8).map(move |choice| {
        planner::candidate::<T>(&fft.clone().into(), &limits, choice).unwrap().unwrap()
    })
}

/// Checks a trial on the first of its candidates that takes the algorithm and `suits`, with any schedule.
fn check_on(device: &Device, trial: &Trial, suits: fn(&Recipe) -> bool) {
    fn check_in<T: Real>(device: &Device, trial: &Trial, suits: fn(&Recipe) -> bool) {
        let Some(limits) = device.limits() else { return skip("the CPU takes no recipes") };
        let mut random = Rng::with_seed(trial.seed);
        let recipe = |candidate: Candidate| {
            let any = |kernel| random.choice(ranked::<T>(kernel, &limits, 100)).unwrap().1;
            let schedules = Vec::from_iter(candidate.kernels().iter().map(any));
            println!("{trial:?}, {schedules:?}");
            candidate.recipe::<T>(&schedules, &limits)
        };
        // The order of the candidates follows the card's pace.
        let paces =
            [limits.bandwidth, 2000, 1000, 300].map(|bandwidth| Limits { bandwidth, ..limits });
        let mut recipes =
            paces.into_iter().flat_map(|it| candidates::<T>(trial.fft(), it)).map(recipe);
        let recipe = recipes.find(|recipe| is_rader(recipe) && suits(recipe)).unwrap();
        // SAFETY: the planner wrote the recipe, and this test runs it in the simulator by default.
        trial.check_plan(device, &unsafe { Plan::<T>::from_recipe(device, recipe) }.unwrap());
    }
    match trial.precision {
        Precision::F32 => check_in::<f32>(device, trial, suits),
        Precision::F64 => check_in::<f64>(device, trial, suits),
    }
}

fn check(trial: Trial) {
    check_on(&DEVICE, &trial, |_| true);
}

#[test]
fn every_such_prime_to_250_is_right() {
    let trials = primes(Kind::Real, 250).into_iter().flat_map(|n| Trial::fourier(&[n], n as u64));
    sweep(trials.filter(|it| primes(it.kind, 250).contains(&it.shape[0]))).for_each(check);
}

#[test]
fn any_kind_layout_and_schedule_is_right() {
    let kinds = kinds().map(|kind| (kind, primes(kind, 1200)));
    let kinds = Vec::from_iter(kinds.filter(|(_, primes)| !primes.is_empty()));
    for seed in sweep(0..64) {
        let (random, (kind, primes)) =
            (&mut Rng::with_seed(seed), &kinds[seed as usize % kinds.len()]);
        let (kind, n) = (*kind, *random.choice(primes).unwrap());
        let trial = match random.u8(..3) {
            0 => Trial::of(kind, &[n, random.usize(2..10)], seed).axes(&[0]),
            1 => Trial::of(kind, &[3, n], seed).axes(&[1]),
            _ => Trial::of(kind, &[n], seed),
        };
        check(if random.bool() { with_any_layout(trial, random) } else { trial });
    }
}

#[test]
fn primes_that_bluestein_cannot_fit_a_block_take_one_launch() {
    fn check_in<T: Real>(n: usize) {
        for trial in Trial::fourier(&[n], 0) {
            let recipe = plan::<T>(&trial.fft().into(), &Limits::SM_90).unwrap();
            assert!(is_rader(&recipe) && recipe.launches.len() == 1, "{trial:?}");
            trial.check_on::<T>(&DEVICE);
        }
    }
    check_in::<f32>(16_381);
    check_in::<f64>(8191);
}

#[test]
fn it_is_chosen_where_it_saves_work_and_bluestein_stays_a_candidate() {
    let choices = |fft: Fft| {
        let takes_it = |candidate: Candidate| {
            let first = |kernel| ranked::<f32>(kernel, &Limits::SM_90, 1).remove(0).1;
            let schedules = Vec::from_iter(candidate.kernels().iter().map(first));
            is_rader(&candidate.recipe::<f32>(&schedules, &Limits::SM_90))
        };
        Vec::from_iter(candidates::<f32>(fft, Limits::SM_90).take(2).map(takes_it))
    };
    assert_eq!([Fft::new([1009]), Fft::real([1009])].map(choices), [[true, false]; 2]);
    // The first follows a multiple of 127, the second is 7·67, and the third would spill.
    let others = [Fft::new([509]), Fft::real([469]), Fft::new([26_681])];
    assert_eq!(others.map(choices), [[false; 2]; 3]);
}

#[test]
fn a_result_has_the_same_bits_in_any_batch() {
    for trial in [127, 263].into_iter().flat_map(|n| Trial::fourier(&[n], 0)) {
        let results = [(&*DEFAULT_DEVICE, 1), (&*DEVICE, 50)].map(|(device, batch)| {
            let plan = Plan::<f32>::new(device, trial.fft()).unwrap();
            run_placed(device, &plan, &trial.input::<f32>(batch), Placement::default())
        });
        assert!(same_bits(&results[0], &results[1][..results[0].len()]), "{trial:?}");
    }
}

#[test]
fn it_runs_before_and_after_the_transposition_of_a_cluster() {
    if limits().blocks_per_cluster == 1 {
        return skip("this device has no clusters");
    }
    let [complex, _, to_reals] = Trial::fourier(&[64, 61], 0);
    for (trial, precision) in [
        (Trial::new(&[61, 64], 0), Precision::F64),
        (complex, Precision::F32),
        (to_reals, Precision::F32),
    ] {
        check_on(&DEVICE, &Trial { precision, ..trial }, |it| it.launches[0].cluster > 1);
    }
}

/// With one pass, a complex line has no other use for shared memory.
#[test]
fn the_reorderings_have_no_bank_conflicts() {
    fn check_in<T: Real>(units: u32) {
        let limits = Limits::SM_90;
        let schedule =
            Schedule { radices: vec![vec![36]], units, threads: units, ..Schedule::default() };
        let mut all = candidates::<T>(Fft::new([37]), limits);
        let candidate = all.find(|it| it.kernels()[0].name() == "rows_36").unwrap();
        let (mut data, mut traffic) = (noise::<T>(37 * units as usize, 0), Traffic::default());
        let recipe = candidate.recipe::<T>(&[schedule], &limits);
        simulate(&recipe, Some(&data.clone()), &mut data, Some(&mut traffic)).unwrap();
        assert!(traffic.shared_cycles > 0 && traffic.conflict_cycles == 0, "{units}: {traffic:?}");
    }
    for units in [21, 64, 75] {
        check_in::<f32>(units);
        check_in::<f64>(units);
    }
}
