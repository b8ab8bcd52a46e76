//! The ways in which a user of cuFFT would do each workload. The fastest of them is the peer.
//!
//! The kernels between cuFFT's calls move 16 bytes at once, and no two of them follow each other. The channeliser's
//! pipeline writes one row for each channel over the whole batch, as one call of cuFFT has only one stride. Our own
//! channeliser writes such rows for each block of frames.

use super::cufft::Job;
use super::kernels::{corner, fold, multiply, power, product, transpose, window};
use super::pipeline::{Design, Step, UNIT};
use crate::cases::Spacing;
use crate::cases::{BLUR_SIDE, Precision, Workload, transmission_start};
use crate::data::numbers;
use anyhow::{Result, ensure};
use peer_kernels::SHARE;
use ptxfft::planner::Limits;
use ptxfft::{Channels, Fft, Kind, Norm, Spectra};

/// Overlap-save tries so many powers of two, from the first with room for twice the overlap.
const BLOCK_LENGTHS: u32 = 6;
/// Blocks start at multiples of this many values, which are a line of the cache.
const BLOCK_GRAIN: usize = 16;
/// An image's padded sides are multiples of this.
const SIDE_GRAIN: usize = 8;

pub fn of(workload: &Workload, limits: &Limits) -> Result<Vec<Design>> {
    let filter = workload.filter();
    match workload.for_cufft() {
        Workload::Circular { ref shape, batch } => {
            let steps = filtering(job(shape, batch), &filter)?.into();
            Ok(vec![Design { name: "whole".into(), steps }])
        }
        Workload::Propagate { ref shape, batch } => {
            let mut steps = vec![product(transmission_start(shape, batch))];
            steps.extend(filtering(job(shape, batch), &filter)?);
            Ok(vec![Design { name: "whole".into(), steps }])
        }
        Workload::Fir { taps, outputs } => {
            let overlap = (taps - 1).next_multiple_of(BLOCK_GRAIN);
            let blocks = (0..BLOCK_LENGTHS).map(|bits| (2 * overlap).next_power_of_two() << bits);
            blocks.map(|block| overlap_save(&filter, block, block - overlap, outputs)).collect()
        }
        Workload::Blur { shape, batch } => {
            ensure!(shape[1].is_multiple_of(UNIT), "its kernels need a width of 4n");
            let [heights, widths] = shape.map(|side| padded((side + BLUR_SIDE / 2).max(BLUR_SIDE)));
            let sizes = heights.iter().flat_map(|&rows| widths.iter().map(move |&w| [rows, w]));
            sizes.map(|size| blur(&filter, shape, size, batch)).collect()
        }
        Workload::Spectra { ref spectra, batch } => Ok(vec![powers(spectra, batch)?]),
        Workload::Channels { ref bank, .. } => channels(bank, limits),
    }
}

/// The blocks overlap through `idist`. The taps are rotated so that each block's valid part leads it.
fn overlap_save(taps: &[f64], block: usize, hop: usize, outputs: usize) -> Result<Design> {
    let mut filter = taps.to_vec();
    filter.resize(2 * block, 0.0);
    filter.rotate_left(taps.len() - 2);
    let count = outputs.div_ceil(hop);
    let spacing = [hop, block].map(|distance| Spacing { stride: 1, distance });
    let mut steps =
        Vec::from(filtering(Job { spacing: Some(spacing), ..job(&[block], count) }, &filter)?);
    steps.push(corner("crop", [1, 2 * block], [1, 2 * hop], count));
    Ok(Design { name: format!("blocks of {block}"), steps })
}

/// The filter's middle is at the origin, so the padding need only be half as wide as it is.
fn blur(taps: &[f64], shape: [usize; 2], size: [usize; 2], batch: usize) -> Result<Design> {
    let mut filter = vec![0.0; size[0] * size[1]];
    let wrapped = |j: usize, length: usize| (j + length - BLUR_SIDE / 2) % length;
    for (j, &tap) in taps.iter().enumerate() {
        filter[wrapped(j / BLUR_SIDE, size[0]) * size[1] + wrapped(j % BLUR_SIDE, size[1])] = tap;
    }
    let mut steps = vec![corner("pad", shape, size, batch)];
    steps.extend(filtering(Job { real: true, ..job(&size, batch) }, &filter)?);
    steps.push(corner("crop", size, shape, batch));
    Ok(Design { name: format!("padded to {}x{}", size[0], size[1]), steps })
}

/// The first length from `least` on with no prime factor above 7, and the first whose odd part is
/// below 10.
fn padded(least: usize) -> Vec<usize> {
    let lengths = || (least.next_multiple_of(SIDE_GRAIN)..).step_by(SIDE_GRAIN);
    let is_smooth = |&length: &usize| {
        let without = |length, prime| {
            let divided = |&n: &usize| n.is_multiple_of(prime).then(|| n / prime);
            std::iter::successors(Some(length), divided).last().unwrap_or(length)
        };
        [2, 3, 5, 7].into_iter().fold(length, without) == 1
    };
    let is_nearly_binary = |&length: &usize| length >> length.trailing_zeros() < 10;
    let mut found: Vec<_> = [lengths().find(is_smooth), lengths().find(is_nearly_binary)]
        .into_iter()
        .flatten()
        .collect();
    found.dedup();
    found
}

fn powers(spectra: &Spectra, batch: usize) -> Result<Design> {
    let Spectra { length, hop, .. } = *spectra;
    ensure!(length.is_multiple_of(2) && hop.is_multiple_of(2), "its kernels need an even hop");
    ensure!(spectra.group() == 1 || spectra.group().is_multiple_of(SHARE), "its groups are uneven");
    let segments = batch * spectra.group();
    let steps = vec![
        window(&centring(&spectra.window), hop, segments),
        Step::Transform(job(&[length], segments)),
        power(length, spectra.group(), batch),
    ];
    Ok(Design { name: "whole".into(), steps })
}

fn channels(bank: &Channels, limits: &Limits) -> Result<Vec<Design>> {
    let Channels { channels, frames, .. } = *bank;
    ensure!(
        channels.is_multiple_of(2) && bank.hop().is_multiple_of(2),
        "its kernels need an even hop"
    );
    let filter = || fold(&centring(&bank.taps), channels, bank.hop(), frames);
    let dense = job(&[channels], frames);
    let spacing =
        [Spacing { stride: 1, distance: channels }, Spacing { stride: frames, distance: 1 }];
    let strided = Job { spacing: Some(spacing), ..dense.clone() };
    Ok(vec![
        Design { name: "strided output".into(), steps: vec![filter(), Step::Transform(strided)] },
        Design {
            name: "transposed".into(),
            steps: vec![filter(), Step::Transform(dense), transpose(frames, channels, limits)?],
        },
    ])
}

/// With every other sign changed, which puts the lowest frequency first at no cost.
fn centring(weights: &[f64]) -> Vec<f32> {
    weights.iter().zip([1.0, -1.0].iter().cycle()).map(|(w, sign)| (w * sign) as f32).collect()
}

/// Forward, multiply, inverse. The filter's spectrum is ready, and has the division by N in it.
fn filtering(forward: Job, filter: &[f64]) -> Result<[Step; 3]> {
    ensure!(forward.shape.len() <= 3, "it takes at most three axes");
    let kind = if forward.real { Kind::Real } else { Kind::Complex };
    let fft = Fft::of(kind, forward.shape.clone()).norm(Norm::Forward);
    let product = multiply(&numbers::spectrum(fft, filter)?, forward.batch);
    let inverse = Job { inverse: true, spacing: None, ..forward.clone() };
    Ok([Step::Transform(forward), product, Step::Transform(inverse)])
}

/// Forward and complex, with no gaps.
fn job(shape: &[usize], batch: usize) -> Job {
    let (shape, precision) = (shape.to_vec(), Precision::F32);
    Job { shape, batch, precision, real: false, inverse: false, spacing: None }
}

#[test]
fn each_transform_of_a_pipeline_is_tried_in_each_setting() {
    use super::cufft::Setting::{self, Default as D, PatientJit as P};
    let choices = |case: &str, settings: &[Setting]| {
        let workload = case.parse::<crate::Case>().unwrap().workload(1024).unwrap();
        let designs = of(&workload, &Limits::SM_90).unwrap();
        designs[0].choices(settings)
    };
    assert_eq!(choices("conv:64", &[D, P]), [[D, D], [D, P], [P, D], [P, P]]);
    assert_eq!(choices("conv:64", &[D]), [[D, D]]);
    assert_eq!(choices("spectrogram:64", &[D, P]), [[D, D], [P, P]]);
}
