//! Convolutions drawn from a seed. Small blocks take them down the paths of several launches.

use super::case::{Case, check_all};
use crate::support::draw::length;
use crate::support::{DEVICE, Precision, sweep};
use fastrand::Rng;
use ptxfft::{Device, DeviceChoice, Method, Mode, Operation};

/// A problem of one to four axes, whose longer array has at most about `points` elements.
fn any_case(seed: u64, points: usize) -> Case {
    use Operation::{Convolve, Correlate, PhaseCorrelate};
    let random = &mut Rng::with_seed(seed);
    let operations = [Convolve, Convolve, Convolve, Correlate, Correlate, PhaseCorrelate];
    let operation = random.choice(operations).unwrap();
    let mode = random.choice([Mode::Full, Mode::Same, Mode::Valid, Mode::Circular]).unwrap();
    let phase = operation == PhaseCorrelate;
    // The direct sums of a phase correlation take the square of its length.
    let (mode, points) = if phase { (Mode::Circular, points.min(1500)) } else { (mode, points) };

    let (mut pairs, mut room) = (Vec::new(), points);
    let (convolved, others) = (random.choice([1, 1, 2, 2, 3]).unwrap(), random.usize(..3));
    let swapped = random.u8(..6) == 0;
    for _ in 0..others.min(4 - convolved) {
        let n = length(random, 1..=20);
        pairs.push((random.choice([(n, n), (n, 1), (n, 1), (1, n)]).unwrap(), false));
        room = (room / n).max(2);
    }
    for left in (0..convolved).rev() {
        let least = if left == 0 && random.bool() { room.div_ceil(4) } else { 1 };
        let n = length(random, least..=room);
        let filters = [n, length(random, 1..=n), length(random, 1..=n.min(40))];
        let m = random.choice(filters).unwrap();
        let swap = match mode {
            Mode::Circular => false,
            Mode::Valid => swapped,
            Mode::Full | Mode::Same => random.u8(..6) == 0,
        };
        pairs.push((if swap { (m, n) } else { (n, m) }, true));
        room = (room / n).max(2);
    }
    if random.bool() {
        random.shuffle(&mut pairs);
    }
    let (signal, filter): (Vec<_>, Vec<_>) = pairs.iter().map(|pair| pair.0).unzip();
    let mut axes: Vec<_> = (0..pairs.len()).filter(|&axis| pairs[axis].1).collect();
    random.shuffle(&mut axes);
    let kinds = [[true; 2], [true; 2], [false; 2], [false; 2], [true, false], [false, true]];
    Case {
        complex: random.choice(kinds).unwrap(),
        axes,
        operation,
        method: random.choice([Method::Cheapest, Method::Whole, Method::Blocks]).unwrap(),
        hop: (!phase && random.u8(..6) == 0).then(|| random.usize(1..=signal.iter().product())),
        precision: random.choice([Precision::F32, Precision::F64]).unwrap(),
        spare_items: random.usize(..3),
        misaligned: [random.bool(), random.bool()],
        seed,
        ..Case::new(&signal, &filter, mode)
    }
}

/// Each seed has its own cap on shared memory, or none.
fn check_seeds(seeds: impl Iterator<Item = u64>) {
    let case = |seed| {
        let shared_kib = [Some(1), Some(2), Some(4), Some(16), None][seed as usize % 5];
        Case { shared_kib, ..any_case(seed, 4000) }
    };
    check_all(&DEVICE, seeds.map(case));
}

#[test]
fn any_problem_part_0() {
    check_seeds(sweep(0..15));
}

#[test]
fn any_problem_part_1() {
    check_seeds(sweep(15..30));
}

#[test]
#[ignore = "CI runs it"]
fn further_problems() {
    check_seeds(30..600);
}

#[test]
fn any_problem_on_the_cpu() {
    check_all(
        &Device::open(DeviceChoice::Cpu).unwrap(),
        sweep(0..300).map(|seed| any_case(seed, 4000)),
    );
}

#[test]
fn any_problem_by_direct_sums() {
    let cases = || (0..100).map(|seed| any_case(seed, 600).method(Method::Direct));
    check_all(&DEVICE, sweep(cases()));
    check_all(&Device::open(DeviceChoice::Cpu).unwrap(), sweep(cases()));
}

#[test]
fn any_problem_in_blocks_on_the_cpu() {
    let with_a_short_filter = |seed| {
        let mut case = any_case(seed, 100_000).method(Method::Blocks);
        for &axis in &case.axes {
            case.filter[axis] = case.filter[axis].min(case.signal[axis]).min(2 + seed as usize % 5);
        }
        Case { spare_items: case.spare_items.min(1), ..case }
    };
    check_all(&Device::open(DeviceChoice::Cpu).unwrap(), sweep((0..60).map(with_a_short_filter)));
}
