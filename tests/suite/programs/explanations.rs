//! What a plan says that each of its launches computes and moves.

use super::check::program;
use super::loops;
use gpu_std::sim::Traffic;
use ptxfft::planner::{self, Limits};
use ptxfft::program::*;
use ptxfft::recipe::Recipe;
use ptxfft::{Complex, Device, DeviceChoice, Element, Plan, Problem, Transpose, Type, simulate};

type C = Complex<f32>;

fn explain(device: &Device, problem: impl Into<Problem>) -> Vec<Explained> {
    Plan::<f32>::new(device, problem.into()).unwrap().explain().0.clone()
}

fn on_hopper(write: impl FnOnce(&Builder)) -> Vec<Explained> {
    planner::plan::<f32>(&program(write).into(), &Limits::SM_90).unwrap().explanation.0
}

fn names(launches: &[Explained]) -> Vec<String> {
    let of = |launch: &Explained| Vec::from_iter(launch.nodes.iter().map(|it| it.1)).join(" ");
    launches.iter().map(of).collect()
}

fn bytes(launches: &[Explained]) -> Vec<[usize; 2]> {
    launches.iter().map(|launch| [launch.bytes, launch.shared_bytes]).collect()
}

#[test]
fn each_launch_of_a_chain_has_its_own_nodes_and_arrays() {
    let (launches, image) = (on_hopper(|p| loops::propagate(p, 1024)), 8 << 20);
    assert_eq!(names(&launches), ["multiply fft", "fft multiply ifft", "ifft"]);
    assert_eq!(bytes(&launches), [[3 * image, 0], [2 * image, image], [2 * image, 0]]);

    let long = on_hopper(|p| p.output::<f32>(ifft(fft(-p.input::<C>([1 << 22])).conj()).abs()));
    assert_eq!(names(&long), ["negative fft", "fft conjugate ifft", "ifft abs"]);
}

#[test]
fn a_reduction_moves_only_its_partial_results() {
    let riding = on_hopper(|p| p.output::<f32>(fft(p.input::<C>([256])).abs().max([0])));
    assert_eq!(names(&riding), ["fft abs max"]);
    assert_eq!(bytes(&riding), [[256 * 8 + 4, 0]]);

    let long = on_hopper(|p| p.output::<f32>(p.input::<f32>([1 << 22]).exp().sum([0]).sqrt()));
    assert_eq!(names(&long), ["exp sum", "sum sqrt"]);
    let partials = long[1].bytes - 4;
    assert!((1..1 << 16).contains(&partials) && long[0].bytes == (4 << 22) + partials, "{long:?}");
}

#[test]
fn every_device_counts_each_element_of_memory_once() {
    let cases: [(fn(&Builder), _); 5] = [
        (|p| p.output::<u8>(p.input::<i16>([100]) * p.shared::<f64>([100])), [300, 800]),
        (|p| p.output::<f32>(p.input::<f32>([10, 1]) + p.input::<f32>([10])), [480, 0]),
        (|p| p.output::<C>(fft(p.input::<f32>([100]).frames(0, 20, 10))), [400 + 9 * 160, 0]),
        (
            |p| p.output::<C>(fft(p.input::<C>([64]).slice(0, 0..16).resize(0, 32)).slice(0, 0..8)),
            [(16 + 8) * 8, 0],
        ),
        (|p| p.output::<C>(fft(p.input::<C>([4, 32])).sum([0])), [5 * 32 * 8, 0]),
    ];
    for device in [Device::simulator(Limits::SM_90), Device::open(DeviceChoice::Cpu).unwrap()] {
        for (write, expected) in cases {
            assert_eq!(bytes(&explain(&device, program(write))), [expected], "{device}");
        }
        let transpose = explain(&device, Transpose { rows: 3, columns: 5 });
        assert_eq!(bytes(&transpose), [[2 * 15 * 8, 0]]);
    }
}

/// The simulator leaves out what an expression reads beside a kernel's load. Here that is all shared.
fn assert_the_simulator_agrees<E: Element<Real = f32>>(write: impl FnOnce(&Builder)) {
    const BATCH: usize = 3;
    let problem = program(write).into();
    let hopper = Device::simulator(Limits::SM_90);
    for device in [hopper.with_shared_cap(1 << 10), hopper] {
        let mut recipe = planner::plan::<f32>(&problem, &device.limits().unwrap()).unwrap();
        // Only the first few launches run, and an interleaving stands for later ones too.
        recipe.launches.iter_mut().for_each(|launch| launch.interleaving = None);
        let [input, mut output] =
            [recipe.inputs[0], recipe.outputs[0]].map(|it| vec![E::zeroed(); it.len_of(BATCH)]);
        let mut expected = 0;
        for (number, launch) in recipe.explanation.0.iter().enumerate() {
            let so_far = Recipe { launches: recipe.launches[..=number].into(), ..recipe.clone() };
            let mut traffic = Traffic::default();
            simulate(&so_far, Some(&input), &mut output, Some(&mut traffic)).unwrap();
            expected += (BATCH * launch.bytes) as u64;
            assert_eq!(traffic.bytes_used, expected, "launch {number} of\n{}", recipe.explanation);
        }
    }
}

#[test]
fn the_bytes_are_those_that_the_simulator_counts() {
    for shape in [vec![48], vec![1024], vec![211], vec![20, 24]] {
        assert_the_simulator_agrees::<C>(|p| {
            let spectrum = fftn(p.input::<C>(shape.clone()));
            p.output::<C>(ifftn(spectrum * p.shared::<C>(shape.clone())));
        });
        assert_the_simulator_agrees::<f32>(|p| {
            p.output::<f32>(rfftn(p.input::<f32>(shape.clone())).abs());
        });
        assert_the_simulator_agrees::<f32>(|p| {
            let cosine = Transform::new(Kind::Cosine(Type::II), [0]);
            p.output::<f32>(p.input::<f32>(shape.clone()).transform(cosine));
        });
    }
}
