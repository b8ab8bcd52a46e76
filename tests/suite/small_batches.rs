//! The kernels for small batches, which must give the bits of those for a full card.

use crate::support::draw::any_trial;
use crate::support::{
    DEFAULT_DEVICE, DEVICE, Placement, Precision, Trial, run_placed, same_bits, skip,
};
use ptxfft::planner::{Limits, plan};
use ptxfft::program::{Builder, fft};
use ptxfft::recipe::{Launch, SmallBatch};
use ptxfft::{Complex, Fft, Kind, Plan, Problem, Real, Type, fuser};
use rayon::prelude::*;

fn check_in<T: Real>(trial: &Trial) {
    let [full, small] =
        [&*DEVICE, &*DEFAULT_DEVICE].map(|device| Plan::<T>::new(device, trial.fft()).unwrap());
    assert_eq!(small.scratch_bytes(2), full.scratch_bytes(2), "{trial:?}");
    let input = trial.input::<T>(1 + trial.spare_items % 2);
    let apart = Placement { in_place: false, misaligned: trial.misaligned };
    let expected = run_placed(&DEVICE, &full, &input, apart);
    assert!(same_bits(&run_placed(&DEFAULT_DEVICE, &small, &input, apart), &expected), "{trial:?}");
    if trial.in_place
        && Problem::from(trial.fft()).runs_in_place()
        && trial.output_strides.is_none()
    {
        let result =
            run_placed(&DEFAULT_DEVICE, &small, &input, Placement { in_place: true, ..apart });
        assert!(same_bits(&result, &expected), "in place: {trial:?}");
    }
}

fn check(trials: Vec<Trial>) {
    if DEVICE.limits().is_none() {
        return skip("the CPU has one form for every batch");
    }
    trials.par_iter().for_each(|trial| match trial.precision {
        Precision::F32 => check_in::<f32>(trial),
        Precision::F64 => check_in::<f64>(trial),
    });
}

#[test]
fn lines_tiles_and_clusters_keep_their_bits() {
    let shapes: [&[usize]; 6] =
        [&[10_000], &[16384], &[32768], &[128, 96], &[256, 128], &[24, 32, 32]];
    let cosine = Trial::of(Kind::Cosine(Type::II), &[24_000], 0);
    check(shapes.iter().flat_map(|shape| Trial::fourier(shape, 0)).chain([cosine]).collect());
}

#[test]
fn any_kind_and_layout_keeps_its_bits() {
    check((0..24).map(|seed| any_trial(seed, 30_000)).collect());
}

/// The simulator would take minutes.
#[test]
fn many_more_keep_their_bits_on_a_gpu() {
    if DEVICE.card().is_none() {
        return skip("it needs a GPU");
    }
    check((24..100).map(|seed| any_trial(seed, 1 << 19)).collect());
}

fn small_form(fft: Fft, limits: &Limits) -> Option<SmallBatch> {
    plan::<f32>(&fft.into(), limits).unwrap().launches.remove(0).small_batch
}

#[test]
fn one_image_or_line_takes_many_multiprocessors() {
    let blocks = |launch: &Launch| launch.grid.blocks(1).unwrap();
    for limits in [Limits::SM_80, Limits::SM_90] {
        for shape in [&[128, 128][..], &[256, 256], &[16384], &[65536]] {
            let whole = plan::<f32>(&Fft::new(shape).into(), &limits).unwrap().launches.remove(0);
            let small = whole.small_batch.as_ref().unwrap_or_else(|| panic!("{shape:?}"));
            assert!(
                small.launches.iter().all(|launch| blocks(launch) >= 2 * blocks(&whole).max(4)),
                "{shape:?}"
            );
        }
    }
}

#[test]
fn short_lines_and_large_items_have_one_form() {
    for shape in [&[256][..], &[1024], &[4096, 4096]] {
        assert_eq!(small_form(Fft::new(shape), &Limits::SM_90), None, "{shape:?}");
    }
    let full_card = Limits { plans_small_batches: false, ..Limits::SM_90 };
    assert_eq!(small_form(Fft::new([256, 256]), &full_card), None);
}

/// Its first launch transposes into the output.
#[test]
fn a_line_in_two_launches_does_not_run_in_place() {
    let small = small_form(Fft::new([16384]), &Limits::SM_80).unwrap();
    assert_eq!((small.launches.len(), small.runs_in_place), (2, false));
}

#[test]
fn a_kernel_that_reads_an_array_through_the_read_only_cache_does_not_start_early() {
    let p = Builder::new();
    p.output::<Complex<f32>>(fft(p.input::<i16>([64])));
    let problems = [Fft::new([4096]).into(), Fft::new([1009]).into(), p.build().unwrap().into()];
    for (problem, expected) in problems.iter().zip([true, true, false]) {
        let fused = fuser::fuse(&plan::<f32>(problem, &Limits::SM_90).unwrap()).unwrap();
        assert!(fused.kernels.iter().all(|kernel| kernel.starts_early == expected), "{problem:?}");
        assert_eq!(fused.ptx.contains("griddepcontrol"), expected);
    }
}
