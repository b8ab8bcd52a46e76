//! Kernels that lengths with a large prime factor share, and the tables that a card computes for them.

use crate::support::{
    CARDS, DEVICE, Precision, Trial, check_all, error_limit, error_of, is_smooth, noise, poison,
    real_noise, same_bits, sweep,
};
use ptxfft::planner::{Limits, candidate, plan, tabulation};
use ptxfft::program::Builder;
use ptxfft::recipe::{Formula, Launch, Table};
use ptxfft::{Complex, Device, DeviceChoice, Fft, Plan, Problem, Real, cast, fuser, simulate};

/// A block holds 1024 values in `f32`, so that short lines take the paths of long ones.
fn small_device() -> Device {
    DEVICE.with_shared_cap(8 << 10)
}

fn launches<T: Real>(fft: Fft, limits: &Limits) -> Vec<Launch> {
    plan::<T>(&fft.into(), limits).unwrap().launches
}

fn is_shared<T: Real>(fft: &Fft, limits: &Limits) -> bool {
    candidate::<T>(&fft.clone().into(), limits, 0).unwrap().unwrap().kernels().is_empty()
}

fn kinds(n: usize) -> [Fft; 4] {
    [Fft::new([n]), Fft::new([n]).inverse(), Fft::real([n]), Fft::real([n]).inverse()]
}

/// With the launches that they take there: in a block, whole, in two factors and in three.
const PATHS: [(usize, usize); 9] = [
    (263, 1),
    (2 * 149, 1),
    (1031, 3),
    (2 * 1031, 3),
    (37 * 41, 2),
    (37 * 40, 2),
    (2 * 31 * 37, 2),
    (37 * 17 * 19, 3),
    (37 * 18 * 20, 3),
];

#[test]
fn every_path_is_right() {
    let device = small_device();
    let limits = device.limits().unwrap_or(Limits { shared_per_block: 8 << 10, ..Limits::SM_90 });
    for (n, count) in PATHS {
        for fft in kinds(n) {
            assert!(is_shared::<f32>(&fft, &limits), "{fft:?}");
            assert_eq!(launches::<f32>(fft.clone(), &limits).len(), count, "{fft:?}");
        }
    }
    let trials = PATHS.into_iter().flat_map(|(n, _)| Trial::fourier(&[n], 0));
    check_all(&device, trials.clone().map(|trial| Trial { precision: Precision::F32, ..trial }));
    check_all(&device, sweep(trials).map(|trial| Trial { precision: Precision::F64, ..trial }));
}

#[test]
fn lines_may_be_padded_cut_strided_and_several() {
    let trials = PATHS[..6].iter().flat_map(|&(n, _)| Trial::fourier(&[2, n], 1)).zip(0..);
    let varied = |(trial, number): (Trial, usize)| {
        let trial = Trial { precision: Precision::F32, ..trial.axes(&[1]) };
        let [given, wanted] = trial.shapes().map(|shape| shape[1]);
        let given = [given, given + 3, given / 3, 1][number % 4];
        Trial {
            input_shape: Some(vec![2, given]),
            input_strides: Some(vec![3 * given as isize + 1, [1, -1, 3][number % 3]]),
            output_strides: Some(vec![-2 * wanted as isize, [1, 2][number % 2]]),
            ..trial
        }
    };
    check_all(&small_device(), trials.map(varied));
}

#[test]
fn a_complex_transform_of_real_values_shares_kernels_too() {
    let device = small_device();
    for (number, (n, _)) in PATHS[..8].iter().copied().enumerate() {
        let fft = if number % 3 == 0 { Fft::new([n]).inverse() } else { Fft::new([n]) };
        let p = Builder::new();
        p.output::<Complex<f32>>(fft.apply(p.input::<f32>([n])));
        let problem = Problem::from(p.build().unwrap());
        let shared = candidate::<f32>(&problem, &Limits::SM_90, 0).unwrap().unwrap();
        assert!(shared.kernels().is_empty(), "{n}");

        let (reals, mut spectra) = (real_noise::<f32>(2 * n, 2), poison::<f32>(2 * n));
        Plan::<f32>::new(&device, problem).unwrap().run(&reals, &mut spectra).unwrap();
        let mut expected = Vec::from_iter(reals.iter().map(|&re| Complex::from(f64::from(re))));
        let cpu = Device::open(DeviceChoice::Cpu).unwrap();
        Plan::new(&cpu, fft).unwrap().run_in_place(&mut expected).unwrap();
        let error = error_of(&spectra, &expected);
        assert!(error < error_limit::<f32>(false), "{n}: {error:.1e}");
    }
}

#[test]
fn neighbouring_lengths_have_the_same_ptx_and_other_arguments() {
    for pair in [[1003, 1007], [2 * 1009, 2 * 1013], [100_003, 2 * 50_021], [251 * 241, 239 * 233]]
    {
        for (one, other) in kinds(pair[0]).into_iter().zip(kinds(pair[1])) {
            let recipes = [&one, &other].map(|it| plan::<f32>(&it.clone().into(), &Limits::SM_90));
            let [first, second] = recipes.map(Result::unwrap);
            for (a, b) in first.launches.iter().zip(&second.launches) {
                assert!(a != b || a.name.starts_with("rows"), "{one:?}: {}", a.name);
                assert!(fuser::share_a_kernel(a, b), "{one:?}: {} and {}", a.name, b.name);
            }
            let bodies = [first, second].map(|recipe| {
                let ptx = fuser::fuse(&recipe).unwrap().ptx;
                Vec::from_iter(ptx.lines().filter(|it| !it.contains("table")).map(str::to_owned))
            });
            assert!(bodies[0] == bodies[1], "{one:?}");
        }
    }
}

#[test]
fn a_folder_of_clips_needs_few_kernels() {
    let mut random = fastrand::Rng::with_seed(0);
    let lengths = std::iter::repeat_with(|| random.usize(20_000..200_000));
    let mut known = Vec::<Launch>::new();
    for n in lengths.filter(|&n| !is_smooth(n)).take(100) {
        for launch in launches::<f32>(Fft::real([n]), &Limits::SM_90) {
            let mut alike = known.iter().filter(|known| known.name == launch.name);
            if !alike.any(|known| fuser::share_a_kernel(known, &launch)) {
                known.push(launch);
            }
        }
    }
    let names = Vec::from_iter(known.iter().map(|launch| &launch.name));
    assert!(names.len() <= 52, "{names:?}");
}

#[test]
fn shared_kernels_fit_every_card() {
    let mut random = fastrand::Rng::with_seed(1);
    for number in sweep(0..80) {
        let (limits, n) = (&CARDS[number % 4], 2f64.powf(8.0 + 15.0 * random.f64()) as usize);
        let problem = kinds(n)[number / 4 % 4].clone().into();
        for recipe in [plan::<f32>(&problem, limits), plan::<f64>(&problem, limits)] {
            let recipe = recipe.unwrap();
            assert!(recipe.launches.iter().all(|it| it.shared_bytes <= limits.shared_per_block));
            let kernels = fuser::fuse(&recipe).unwrap().kernels;
            assert!(kernels.iter().all(|kernel| kernel.parameters.len() <= 400), "{problem:?}");
        }
    }
}

#[test]
fn results_depend_neither_on_earlier_plans_nor_on_the_batch() {
    let device = small_device();
    let run = |n: usize, batch: usize| {
        let mut lines = noise::<f32>(batch * n, 1);
        Plan::new(&device, Fft::new([n])).unwrap().run_in_place(&mut lines).unwrap();
        lines[..n].to_vec()
    };
    for [n, sharer] in [[263, 269], [1031, 1033], [37 * 41, 37 * 43]] {
        device.clear_cache();
        let first = run(n, 1);
        device.clear_cache();
        run(sharer, 1);
        assert!(same_bits(&first, &run(n, 3)), "{n}");
    }
}

#[test]
fn a_plan_has_the_bits_of_the_tables_that_kernels_compute() {
    let device = DEVICE.limits().map_or(Device::simulator(Limits::SM_90), |_| DEVICE.clone());
    let (fft, line) = (Fft::new([2053]), noise::<f64>(2053, 1));
    let mut recipe = plan::<f64>(&fft.clone().into(), &device.limits().unwrap()).unwrap();
    for table in &mut recipe.tables {
        if let Some(tabulation) = tabulation(table) {
            let mut entries = poison::<f64>(table.size() / size_of::<Complex<f64>>());
            simulate(&tabulation, None::<&[Complex<f64>]>, &mut entries, None).unwrap();
            *table = Table::Bytes(bytemuck::pod_collect_to_vec(&entries));
        }
    }
    let (mut found, mut expected) = (line.clone(), poison::<f64>(line.len()));
    Plan::new(&device, fft).unwrap().run_in_place(&mut found).unwrap();
    simulate(&recipe, Some(&line), &mut expected, None).unwrap();
    assert!(same_bits(&found, &expected));
}

#[test]
fn a_card_computes_the_tables_that_the_host_does() {
    fn check<T: Real>(formula: &Formula, limit: f64) {
        let table = Table::of::<T>(formula.clone());
        let exact = Table::Double(formula.clone());
        let exact: Vec<Complex<f64>> = bytemuck::pod_collect_to_vec(&exact.bytes().unwrap());
        let rounded = Vec::from_iter(exact.into_iter().map(|it| cast::<T, f64>(cast(it))));
        let mut entries = poison::<T>(rounded.len());
        simulate(&tabulation(&table).unwrap(), None::<&[Complex<T>]>, &mut entries, None).unwrap();
        let error = error_of(&entries, &rounded);
        assert!(error < limit, "{formula:?}: {error:.1e}");
    }
    let formulas = [
        Formula::Chirp { count: 5000, n: 4999 },
        Formula::Products { rows: 9, columns: 512, factor: 8, n: 72 * 512 },
        Formula::ChirpTwiddles { rows: 6 * 37, columns: 32, length: 29, next: 6 },
        Formula::ChirpSpectrum { n: 2003, inputs: 2003, outputs: 2003, factors: vec![4096] },
        Formula::ChirpSpectrum { n: 2803, inputs: 2803, outputs: 1402, factors: vec![35, 128] },
    ];
    for formula in &formulas {
        check::<f32>(formula, 1e-8);
        check::<f64>(formula, 6e-16);
    }
}
