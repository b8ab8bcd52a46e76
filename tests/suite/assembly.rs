//! The fused PTX, which the simulator does not run: its text, and what `ptxas` makes of it.

use crate::programs::{any_program, loops, reductions};
use crate::support::draw::any_trial;
use crate::support::{Precision, Trial, smooth_length};
use gpu_kernels::maps::Map;
use gpu_kernels::pointwise::scale;
use gpu_std::stage::Scalar;
use ptxfft::planner::{Limits, plan};
use ptxfft::{
    Algorithm, Band, Bins, BitReversal, Channels, Complex, Convolution, Fft, Format, Measure,
    Method, Mode, OverlapAdd, Problem, Real, Samples, Spectra, Transpose, fuser,
};
use rayon::prelude::*;
use std::process::Command;

/// An sm_120 card has the limits of an sm_89 one. The forms for small batches are assembled only for one card.
const ARCHITECTURES: [(&str, Limits); 3] = [
    ("sm_75", Limits { plans_small_batches: false, ..Limits::SM_75 }),
    ("sm_90", Limits::SM_90),
    ("sm_120", Limits { plans_small_batches: false, ..Limits::SM_89 }),
];

fn ptx<T: Real>(problem: &Problem, limits: &Limits) -> String {
    fuser::fuse(&plan::<T>(problem, limits).unwrap()).unwrap().ptx
}

/// A compiler that copied the barrier into the arms of a branch would hang a GPU, unseen by the simulator.
#[test]
fn the_permutations_have_one_barrier_each() {
    for problem in
        [Transpose { rows: 100, columns: 50 }.into(), BitReversal { length: 1 << 12 }.into()]
    {
        for ptx in [ptx::<f32>(&problem, &Limits::SM_90), ptx::<f64>(&problem, &Limits::SM_90)] {
            assert_eq!(ptx.matches("bar.sync").count(), 1, "{problem:?}");
        }
    }
}

/// The same for barriers in a helper. Each tree of sums has one, and a survey has three trees.
#[test]
fn no_stage_has_more_barriers_than_its_source() {
    for stage in gpu_kernels::PTX.split(".entry ").skip(1) {
        let name = stage.split('(').next().unwrap();
        let barriers = stage.matches("bar.sync").count();
        match name.starts_with("survey_parts") || name.starts_with("set_levels") {
            true => assert_eq!(barriers, 3, "{name}"),
            false if name == "take_turn" => assert_eq!(barriers, 2),
            false => assert!(barriers <= 1, "{name} has {barriers}"),
        }
    }
}

#[test]
fn a_map_stays_in_registers_and_in_its_precision() {
    for map in Map::ALL {
        for kinds in [false, true].map(|complex| vec![complex; map.arity()]) {
            if map.result_is_complex(&kinds).is_none() {
                continue;
            }
            for name in [map.stage::<f32>(&kinds).stage.name, map.stage::<f64>(&kinds).stage.name] {
                let (_, from_stage) =
                    gpu_kernels::PTX.split_once(&format!(".entry {name}(")).unwrap();
                let (stage, _) = from_stage.split_once("\n}").unwrap();
                assert!(!stage.contains(".local") && !stage.contains("ld."), "{name}");
                assert!(name.ends_with("f64") || !stage.contains(".f64"), "{name}");
            }
        }
    }
}

#[test]
fn a_fused_kernel_takes_only_what_changes_between_launches() {
    let ptx = ptx::<f32>(&Fft::new([360]).inverse().into(), &Limits::SM_89);
    assert!(ptx.starts_with(".version 7.8\n.target sm_75\n"));
    assert!(ptx.contains(".maxntid") && ptx.contains("fma.rn.f32"));
    for absent in ["_param_", "call", "div.", ".local"] {
        assert!(!ptx.contains(absent), "it has `{absent}`");
    }
}

/// The time of a new plan goes by what the driver has to read.
#[test]
fn a_fused_transform_is_mostly_its_arithmetic() {
    for shape in [&[1000][..], &[4096], &[509], &[1024, 1024]] {
        let ptx = ptx::<f32>(&Fft::new(shape).into(), &Limits::SM_90);
        let (all, arithmetic) = (ptx.matches(';').count(), ptx.matches(".f32 ").count());
        assert!(all < 2 * arithmetic, "{shape:?}: {arithmetic} of {all} statements");
    }
}

/// One of each kind of kernel for convolution and radio.
fn signal_problems() -> Vec<Problem> {
    let blur = Convolution::real([1080, 1920], [31, 31]).mode(Mode::Same);
    let convolutions = [
        blur.clone().method(Method::Blocks),
        blur.clone().method(Method::Whole),
        blur.method(Method::Direct),
        Convolution::new([5000], [4990]).mode(Mode::Valid).correlate().method(Method::Direct),
        Convolution::real([100_000], [60_000]),
        Convolution::new([64, 32], [64, 32]).phase_correlate(),
    ];
    let both = |one: Convolution| [Problem::FilterSpectrum(one.clone()), Problem::Convolution(one)];
    let mut problems: Vec<_> = convolutions.into_iter().flat_map(both).collect();
    for (format, complex, length, measure) in [
        (Format::U8, true, 1024, Measure::Decibels),
        (Format::I8, false, 1000, Measure::Sum(32)),
        (Format::I16, false, 1 << 17, Measure::Peak(4)),
        (Format::F32, true, 4096, Measure::Pool { segments: 512, bins: 4 }),
        (Format::F64, true, 101, Measure::Values),
    ] {
        let (samples, bins) = (
            Samples::full_scale(format, complex),
            if complex { Bins::Centred } else { Bins::OneSided },
        );
        let (window, taps) = (vec![1.0; length].into(), vec![1.0; 4 * 48].into());
        problems.push(
            Spectra { samples, window, length, hop: length / 2, remove_mean: true, bins, measure }
                .into(),
        );
        problems.push(Channels { samples, channels: 48, oversampling: 2, taps, frames: 32 }.into());
        let weights = vec![Complex::ONE; 64].into();
        problems.push(OverlapAdd { weights, length: 64, hop: 24, complex }.into());
        problems.push(Band::new(0.1, 0.01).extraction(samples).unwrap().into());
    }
    problems
}

/// What `ptxas -v` prints.
pub fn assemble(ptx: &str, architecture: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("fused.ptx"), ptx).unwrap();
    let output = Command::new("ptxas")
        .current_dir(&folder)
        .args(["-v", "--warning-as-error", "-arch", architecture, "fused.ptx"])
        .output()
        .expect("ptxas is on the PATH");
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

fn assert_assembles(ptx: &str, architecture: &str) {
    let compiled = assemble(ptx, architecture).matches("Compiling entry function").count();
    assert_eq!(compiled, ptx.matches(".entry").count());
}

/// The bytes of the largest stack frame of any kernel on a Hopper card.
fn stack_bytes(ptx: &str) -> usize {
    let log = assemble(ptx, "sm_90");
    let frames = log.lines().filter_map(|line| line.split_once(" bytes stack frame"));
    frames.map(|(bytes, _)| bytes.trim().parse().unwrap()).max().unwrap()
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn scalars_are_parameters_that_assemble() {
    let mut recipe = plan::<f64>(&Fft::new([8]).into(), &Limits::SM_90).unwrap();
    recipe.launches[0].steps.push(scale::bind::<f64>(Scalar(0), Scalar(3)).into());
    let ptx = fuser::fuse(&recipe).unwrap().ptx;
    assert!(ptx.contains(".param .u64 scalar0, .param .u64 scalar3"), "{ptx}");
    assemble(&ptx, "sm_90");
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn a_spread_of_kernels_assembles() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut shapes: Vec<Vec<usize>> =
        (0..12).map(|_| vec![smooth_length(&mut random, 4096)]).collect();
    shapes.extend([
        vec![1],
        vec![31],
        vec![4096],
        vec![8192],
        vec![7429],
        vec![29_029],
        vec![1 << 15],
        vec![32, 32, 32],
        vec![5, 6],
        vec![64, 64],
        vec![1080, 1920],
    ]);
    let mut problems: Vec<Problem> =
        shapes.iter().map(|shape| Trial::new(shape, 0).fft().into()).collect();
    problems.extend((0..40).map(|seed| any_trial(seed, 1 << 22).fft().into()));
    problems.extend(signal_problems());
    problems.push(Fft::new([4, 2048]).algorithm(Algorithm::Radix2).into());

    for (architecture, limits) in ARCHITECTURES {
        let single = problems.par_iter().map(|problem| ptx::<f32>(problem, &limits));
        let double = problems.par_iter().map(|problem| ptx::<f64>(problem, &limits));
        single.chain(double).for_each(|ptx| assert_assembles(&ptx, architecture));
    }
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn random_programs_assemble() {
    for (seed, (architecture, limits)) in (0..30).zip(ARCHITECTURES.iter().cycle()) {
        let ptx = match any_program(seed) {
            (program, Precision::F32) => ptx::<f32>(&program.into(), limits),
            (program, Precision::F64) => ptx::<f64>(&program.into(), limits),
        };
        assert_assembles(&ptx, architecture);
    }
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn users_loops_keep_their_values_in_registers() {
    let mut spilling = Vec::new();
    for (name, recipe) in loops::recipes().chain(reductions::recipes()) {
        // These two are at the limit of their registers, and spill a few words.
        let most = match name {
            "helmholtz" => 8,
            "range_doppler" => 32,
            _ => 0,
        };
        let bytes = stack_bytes(&fuser::fuse(&recipe).unwrap().ptx);
        let blocks = recipe.every_launch().map(|it| (it.threads, it.resident_blocks));
        spilling.extend((bytes > most).then(|| (name, bytes, Vec::from_iter(blocks))));
    }
    assert!(
        spilling.is_empty(),
        "with the bytes of their stack frames, and their blocks: {spilling:?}"
    );
}

#[test]
#[ignore = "needs ptxas; CI runs it"]
fn common_sizes_keep_their_values_in_registers() {
    let lines = [17, 64, 100, 256, 360, 1000, 1024, 2187, 3000, 4096, 8192, 16384]
        .map(|length| Fft::new([length]));
    let planes =
        [[32, 32], [64, 64], [128, 128], [256, 64], [512, 512], [1024, 1024]].map(Fft::new);
    let others = [16, 28, 32, 1000, 4096, 16384, 1 << 17].map(|length| Fft::real([length]));
    let long = [127, 2039, 4093, 32_768, 65_536, 1 << 17].map(|length| Fft::new([length]));
    for fft in [&lines[..], &planes, &others, &long].concat() {
        let ptx = ptx::<f32>(&fft.clone().into(), &Limits::SM_90);
        assert_eq!(stack_bytes(&ptx), 0, "{fft:?}");
    }
    let blur = Convolution::real([1080, 1920], [31, 31]).mode(Mode::Same);
    assert_eq!(stack_bytes(&ptx::<f32>(&Problem::Convolution(blur), &Limits::SM_90)), 0);
}
