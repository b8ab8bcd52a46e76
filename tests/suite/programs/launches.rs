//! Into which launches a Hopper card's planner cuts a program, and why.

use super::check::program;
use super::loops;
use ptxfft::planner::{self, Limits};
use ptxfft::program::*;
use ptxfft::{Complex, Device, Plan};

type C = Complex<f32>;

fn plan(write: impl FnOnce(&Builder)) -> Plan<f32> {
    Plan::new(&Device::simulator(Limits::SM_90), program(write)).unwrap()
}

pub fn cuts(write: impl FnOnce(&Builder)) -> Vec<Cut> {
    plan(write).explain().0.iter().map(|launch| launch.cut).collect()
}

#[test]
fn a_propagation_of_128_by_128_is_one_launch() {
    let plan = plan(|p| loops::propagate(p, 128));
    let [launch] = &plan.explain().0[..] else { panic!("{}", plan.explain()) };
    assert_eq!(launch.nodes, [(3, "multiply"), (4, "fft"), (5, "multiply"), (6, "ifft")]);
    assert_eq!(plan.scratch_bytes(2048), 0);
    assert!(plan.runs_in_place(0, 0) && plan.runs_in_place(1, 0) && !plan.runs_in_place(2, 0));
    let line = format!(
        "{} [3 multiply, 4 fft, 5 multiply, 6 ifft], 393216 bytes an item and 131072 shared: writes an output\n",
        launch.name
    );
    assert_eq!(plan.explain().to_string(), line);
}

#[test]
fn a_larger_one_keeps_its_spectrum_on_the_chip() {
    assert_eq!(cuts(|p| loops::propagate(p, 1024)), [Cut::OffChip, Cut::OffChip, Cut::Output]);
}

#[test]
fn the_loops_take_few_launches() {
    for (name, recipe) in loops::recipes() {
        let most = match name {
            "mri_forward" | "mri_adjoint" | "correlation_peak" => 2,
            "project_modulus" => 3,
            "helmholtz" | "richardson_lucy" => 5,
            _ => 1,
        };
        assert!(recipe.launches.len() <= most, "{name}:\n{}", recipe.explanation);
    }
}

#[test]
fn views_and_maps_ride_on_a_transform() {
    let cuts = cuts(|p| {
        let frames = p.input::<i16>([4096]).frames(0, 200, 100) * p.shared::<f32>([200]);
        let power = fftshift(fft(frames.pad(1, 28, 28).flip(0)), [1]).abs_squared();
        p.output::<u8>(power.slice(1, 64..192).permute([1, 0]).sqrt());
    });
    assert_eq!(cuts, [Cut::Output]);
}

#[test]
fn views_ride_however_long_a_pad_or_a_shear_is() {
    let padded = cuts(|p| p.output::<C>(p.input::<C>([3]).resize(0, 1 << 22).roll(0, -1)));
    let sheared = cuts(|p| p.output::<C>(p.input::<C>([2, 1 << 22]).shear(1, 0, 5).flip(1)));
    assert_eq!([padded, sheared], [[Cut::Output]; 2]);
}

#[test]
fn each_cut_has_its_reason() {
    let cuts_of = |write: for<'p> fn(Value<'p>, Value<'p>) -> Value<'p>| {
        cuts(|p| p.output::<C>(write(p.input::<C>([64]), p.input::<C>([64]))))
    };
    assert_eq!(cuts_of(|x, y| fft(x) * fft(y)), [Cut::MeetsTransform(4), Cut::Output]);
    assert_eq!(cuts_of(|x, _| fft(x).pad(0, 1, 1)), [Cut::Spreads(3), Cut::Output]);
    assert_eq!(cuts_of(|x, _| fft(fft(x).flip(0))), [Cut::Gathers(4), Cut::Output]);
    assert_eq!(cuts_of(|x, _| x - x.mean([0])), [Cut::Joined, Cut::Output]);
    let with_its_mirror = cuts_of(|x, _| {
        let spectrum = fft(x);
        spectrum + spectrum.flip(0)
    });
    assert_eq!(with_its_mirror, [Cut::SeveralUses, Cut::Output]);
}

#[test]
fn shared_work_runs_once() {
    let convolve = |p: &Builder| {
        let (signal, filter) = (p.input::<C>([1000]), p.shared::<C>([1000]));
        p.output::<C>(ifft(fft(filter) * fft(signal)));
    };
    let recipe = planner::plan::<f32>(&program(convolve).into(), &Limits::SM_90).unwrap();
    assert_eq!(recipe.launches.iter().map(|launch| launch.once).collect::<Vec<_>>(), [true, false]);
    let plan = plan(convolve);
    assert_eq!(plan.scratch_bytes(1), plan.scratch_bytes(1000));
    assert_eq!(plan.explain().0[0].cut, Cut::Shared);
}

#[test]
fn what_leads_to_no_output_is_not_computed() {
    let plan = plan(|p| {
        let x = p.input::<C>([64]);
        let _unused = fft(x).sum([0]);
        p.output::<C>(-x);
    });
    let nodes: Vec<_> = plan.explain().0.iter().map(|launch| &launch.nodes[..]).collect();
    assert_eq!(nodes, [[(3, "negative")]]);
}

#[test]
fn an_output_that_passes_through_scratch_says_why() {
    let shared = cuts(|p| p.output::<C>(fft(p.shared::<C>([64]))));
    assert_eq!(shared, [Cut::Shared, Cut::Output]);
    let rounded = cuts(|p| {
        let magnitude = fft(p.input::<C>([64])).abs();
        p.output::<u8>(magnitude);
        p.output::<f32>(-magnitude.flip(0));
    });
    assert_eq!(rounded, [Cut::SeveralUses, Cut::Output]);
}
