//! The times, frequencies and groups of a signal's frames.

use ptxfft::{Device, DeviceChoice, Grid, Groups, Plan, Segments};

fn grid() -> Grid {
    Segments::new(8).overlap(3).rate(10.0).grid(true).unwrap()
}

#[test]
fn times_and_frequencies_are_correctly_rounded_on_the_host_and_on_a_device() {
    assert_eq!([0, 1, 2].map(|frame| grid().time(frame)), [0.4, 0.9, 1.4]);
    assert_eq!(grid().frequencies(), [-5.0, -3.75, -2.5, -1.25, 0.0, 1.25, 2.5, 3.75]);
    let numbers = Vec::from_iter((-500..500).map(f64::from));
    for device in [Device::from_env(), Device::open(DeviceChoice::Simulator)].map(Result::unwrap) {
        for ramp in [grid().seconds(), grid().hertz()] {
            let mut values = vec![0.0; numbers.len()];
            let plan = Plan::<f64>::new(&device, ramp.program().unwrap()).unwrap();
            plan.run(&numbers, &mut values).unwrap();
            assert_eq!(values, Vec::from_iter(numbers.iter().map(|&k| ramp.at(k))), "{device}");
        }
    }
}

#[test]
fn only_a_long_signal_is_summed_in_groups() {
    let batches = |frames: usize| grid().groups_in(3 + 5 * frames);
    let whole = Groups { start: 0, frames: 32, count: 32 };
    assert_eq!(batches(0), []);
    assert_eq!(batches(1023), [Groups { start: 0, frames: 1, count: 1023 }]);
    assert_eq!(batches(1024), [whole]);
    assert_eq!(batches(1031), [whole, Groups { start: 5120, frames: 1, count: 7 }]);
}
