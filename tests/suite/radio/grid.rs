//! The times, frequencies and groups of a signal's frames.

use ptxfft::program::Builder;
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
            let (mut values, p) = (vec![0.0; numbers.len()], Builder::new());
            p.output::<f64>(ramp.at(p.input::<f64>([1])));
            let plan = Plan::<f64>::new(&device, p.build().unwrap()).unwrap();
            plan.run(&numbers, &mut values).unwrap();
            assert_eq!(values, Vec::from_iter(numbers.iter().map(|&k| ramp.at(k))), "{device}");
        }
    }
}

#[test]
fn a_longer_signal_is_summed_in_larger_groups() {
    let batches = |frames: usize| grid().groups_in(3 + 5 * frames);
    let whole = |frames, count| Groups { start: 0, frames, count };
    assert_eq!(batches(0), []);
    assert_eq!(batches(16), [whole(16, 1)]);
    assert_eq!(batches(1024), [whole(8, 128)]);
    assert_eq!(batches(1031), [whole(8, 128), Groups { start: 5120, frames: 1, count: 7 }]);
    assert_eq!(batches(1 << 24), [whole(32, 1 << 19)]);
}
