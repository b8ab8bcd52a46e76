//! Launches whose blocks alternate between items, so that an array which they all read stays in the cache.

use crate::support::{DEVICE, noise, run_guarded, same_bits, skip};
use ptxfft::planner::{Limits, plan};
use ptxfft::recipe::{Launch, Step};
use ptxfft::{Convolution, Fft, Mode, Plan, Problem};

/// Whether each launch does.
fn alternates(problem: &Problem, limits: &Limits) -> Vec<bool> {
    let does = |launch: &Launch| matches!(&launch.steps[0], Step::Call { call, .. } if call.stage.name == "alternate_items");
    plan::<f32>(problem, limits).unwrap().launches.iter().map(does).collect()
}

fn circular(shape: &[usize]) -> Problem {
    Problem::Convolution(Convolution::new(shape, shape).mode(Mode::Circular))
}

#[test]
fn only_a_launch_with_a_large_table_or_spectrum_does() {
    let on_hopper = |problem: Problem| alternates(&problem, &Limits::SM_90);
    assert_eq!(on_hopper(Fft::new([1_000_003]).into()), [true; 3]);
    assert_eq!(on_hopper(circular(&[2048, 2048])), [false, true, false]);
    assert_eq!(on_hopper(Fft::new([65_537]).into()), [false; 3]);
    assert_eq!(on_hopper(Fft::new([4096, 4096]).into()), [false; 2]);
}

/// Eight items alternate, and then two, and the last is alone.
#[test]
fn each_item_has_the_bits_that_it_has_alone() {
    let device = DEVICE.with_shared_cap(8 << 10).planning_for(|limits| Limits {
        cache_bytes: 1 << 15,
        multiprocessors: 1,
        blocks_per_cluster: 1,
        ..limits
    });
    let Some(limits) = device.limits() else { return skip("the CPU has no launches") };
    let (n, items) = (1999, 11);
    let problem = Problem::from(Fft::new([n]));
    assert_eq!(alternates(&problem, &limits), [true; 3]);
    let (plan, input) = (Plan::<f32>::new(&device, problem).unwrap(), noise(items * n, 0));
    let alone =
        Vec::from_iter(input.chunks(n).flat_map(|it| run_guarded(&device, &plan, it, false)));
    assert!(same_bits(&run_guarded(&device, &plan, &input, false), &alone));
}
