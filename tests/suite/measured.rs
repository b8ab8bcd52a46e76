//! The choice among recipes that `Plan::measured` makes, with made-up times, in the simulator.

use ptxfft::recipe::{Launch, Recipe};
use ptxfft::{
    Complex, Convolution, Device, DeviceChoice, Error, Fft, Filter, Mode, Plan, Problem, Transpose,
    planner,
};
use std::time::Duration;

/// Its blocks hold 256 values, so that small problems have several candidates and kernels.
fn simulator(names: &str) -> Device {
    Device::open(names.parse().unwrap()).unwrap().with_shared_cap(2048)
}

fn launches(plan: &Plan<f32>) -> &[Launch] {
    plan.simulated_launches()[0]
}

/// The plan if the recipes take these microseconds in the order in which they first come, and those recipes.
fn fastest(
    device: &Device,
    problem: &Problem,
    micros: impl Fn(usize) -> u64,
) -> (Plan<f32>, Vec<Recipe>) {
    let mut seen: Vec<Recipe> = Vec::new();
    let time = |recipe: &Recipe| {
        let number = seen.iter().position(|known| known == recipe).unwrap_or(seen.len());
        seen.extend((number == seen.len()).then(|| recipe.clone()));
        Ok(Duration::from_micros(micros(number)))
    };
    (Plan::measured_by(device, problem.clone(), time).unwrap(), seen)
}

fn noise(len: usize) -> Vec<Complex<f32>> {
    (0..len).map(|at| Complex::cis((at * at * at % 10007) as f32)).collect()
}

#[track_caller]
fn assert_same_results(plan: &Plan<f32>, reference: &Plan<f32>) {
    let input = noise(plan.input().len_of(2));
    let [result, expected] = [plan, reference].map(|plan| {
        let mut output = vec![Complex::<f32>::ZERO; plan.output().len_of(2)];
        plan.run(&input, &mut output).unwrap();
        output
    });
    let off: f32 = result.iter().zip(&expected).map(|(a, b)| (a - b).norm_sqr()).sum();
    let whole: f32 = expected.iter().map(Complex::norm_sqr).sum();
    assert!((off / whole).sqrt() < 6e-7, "{off} of {whole}");
}

fn cpu() -> Device {
    Device::open(DeviceChoice::Cpu).unwrap()
}

#[test]
fn any_recipe_that_wins_runs_on_each_device_and_is_not_cached() {
    let (device, problem) = (simulator("sim,sim"), Fft::new([1200]).into());
    let (default, tried) = fastest(&device, &problem, |_| 100);
    // Up to 4 candidates, and 6 schedules for each of up to 3 kernels.
    assert!((6 + 1..=4 + 3 * 6).contains(&tried.len()), "{}", tried.len());
    let reference = Plan::new(&cpu(), problem.clone()).unwrap();
    for winner in 0..tried.len() {
        let (plan, seen) =
            fastest(&device, &problem, |number| if number == winner { 50 } else { 100 });
        assert!(plan.simulated_launches() == [&seen[winner].launches[..]; 2]);
        assert!(plan.runs_in_place(0, 0) && !plan.keeps_gaps(0));
        assert_same_results(&plan, &reference);
        assert!(launches(&Plan::new(&device, problem.clone()).unwrap()) == launches(&default));
    }
}

#[test]
fn the_default_stays_unless_another_wins_clearly_and_twice() {
    let (device, problem) = (simulator("sim"), Problem::from(Fft::new([1200])));
    let limits = device.limits().unwrap();
    let default = planner::plan::<f32>(&problem, &limits).unwrap();
    let rival_wins = |first, again| {
        let mut seen = Vec::new();
        let time = |recipe: &Recipe| {
            let micros = if seen.contains(recipe) { again } else { first };
            seen.push(recipe.clone());
            Ok(Duration::from_micros(if *recipe == default { 100 } else { micros }))
        };
        launches(&Plan::measured_by(&device, problem.clone(), time).unwrap()) != default.launches
    };
    assert_eq!([rival_wins(96, 96), rival_wins(98, 98), rival_wins(50, 100)], [true, false, false]);
}

#[test]
fn a_convolution_still_takes_the_spectrum_of_an_ordinary_plan() {
    let device = simulator("sim");
    for (convolution, taps) in [
        (Convolution::new([1000], [33]), 33),
        (Convolution::new([20, 6], [20, 6]).mode(Mode::Circular), 120),
    ] {
        let [filter, reference] = [&device, &cpu()]
            .map(|device| Filter::new(device, convolution.clone(), &noise(taps)).unwrap());
        let preparation = Plan::new(&device, Problem::FilterSpectrum(convolution.clone())).unwrap();
        let mut spectrum = vec![Complex::<f32>::ZERO; filter.operand_len()];
        preparation.run(&noise(taps), &mut spectrum).unwrap();
        let problem = Problem::Convolution(convolution);
        let (plan, _) = fastest(&device, &problem, |number| 100 - 4 * number as u64);
        assert!(launches(&plan) != launches(&filter));
        let operand = device.upload(&spectrum).unwrap().into();
        assert_same_results(&plan.with_operand(operand).unwrap(), &reference);
    }
}

#[test]
fn nothing_is_timed_without_a_route_or_a_card() {
    let (device, fft) = (simulator("sim"), Fft::new([1200]));
    assert!(fastest(&device, &Transpose { rows: 8, columns: 8 }.into(), |_| 1).1.is_empty());
    let measured = Plan::measured(&device, fft.clone(), usize::MAX).unwrap();
    assert!(launches(&measured) == launches(&Plan::new(&device, fft.clone()).unwrap()));
    assert_same_results(&Plan::measured(&cpu(), fft, usize::MAX).unwrap(), &measured);
}

#[test]
fn a_rival_without_room_is_passed_over() {
    let (device, problem) = (simulator("sim"), Problem::from(Fft::new([1200])));
    let no_room = Error::OutOfDeviceMemory { what: "a buffer", needed: 2, free: 1 };
    let default = Plan::<f32>::new(&device, problem.clone()).unwrap();
    let with_room_for = |recipes: usize| {
        let mut calls = 0;
        Plan::<f32>::measured_by(&device, problem.clone(), |_| {
            calls += 1;
            if calls <= recipes { Ok(Duration::from_micros(100)) } else { Err(no_room.clone()) }
        })
    };
    assert!(launches(&with_room_for(1).unwrap()) == launches(&default));
    assert_eq!(with_room_for(0).unwrap_err(), no_room);
}
