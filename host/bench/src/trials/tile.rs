//! Times a circular convolution against rustfft on one core, in a batch and one tile at a time.

use crate::data::noise::Noise;
use crate::data::numbers::zeros;
use crate::report::Row;
use crate::timing::contender::Contender;
use crate::timing::median::median_ms;
use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use ptxfft::{Complex, Device, Plan, Real};
use rustfft_nd::{FftDirection, Job, Kind, Stop};
use std::time::Instant;

/// One core is timed on about this much of the batch, and its time is scaled up.
const ONE_CORE_BYTES: usize = 16 << 20;
const BATCH_RUNS: usize = 3;
/// One tile is timed as often as its points go into this, within `TILE_RUNS`.
const TILE_POINTS: usize = 1 << 21;
const TILE_RUNS: (usize, usize) = (3, 201);

pub fn time<T: Real>(
    device: &Device,
    plan: &Plan<T>,
    shape: &[usize],
    batch: usize,
    noise: &mut Noise<T>,
    row: &mut Row,
) -> Result<()> {
    let points: usize = shape.iter().product();
    let runs = (TILE_POINTS / points).clamp(TILE_RUNS.0, TILE_RUNS.1);
    if device.card().is_some() {
        let (stream, tile) = (device.stream()?, noise.buffer::<Complex<T>>(points)?);
        let mut ours = Contender::<Complex<T>>::of(device, &stream, plan, &tile)?;
        row.one_tile_ms = Some(median(runs, || {
            ours.enqueue()?;
            Ok(stream.synchronize()?)
        })?);
    }

    let (len, part) =
        (2 * points, (ONE_CORE_BYTES / points / size_of::<Complex<T>>()).clamp(1, batch));
    let (input, mut output) = (noise.numbers(part * len)?, zeros(part * len)?);
    // The time does not depend on the filter's values.
    let convolve = rustfft(shape, cast_slice(&input[..len]))?;
    let mut time = |tiles: usize, runs: usize| {
        median(runs, || {
            let mut tiles = input.chunks(len).zip(output.chunks_mut(len)).take(tiles);
            tiles.try_for_each(|(tile, result)| convolve(tile, result))
        })
    };
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let part_ms = one_core.install(|| time(part, BATCH_RUNS))?;
    row.cpu_one_core_ms = Some(part_ms * batch as f64 / part as f64);
    row.cpu_one_tile_ms = Some(one_core.install(|| time(1, runs))?);
    Ok(())
}

/// Forward, product and inverse of one tile, which stays in the cache throughout.
fn rustfft<T: Real>(
    shape: &[usize],
    spectrum: &[Complex<T>],
) -> Result<impl Fn(&[T], &mut [T]) -> Result<()> + Sync> {
    let axes: Vec<usize> = (0..shape.len()).collect();
    let [forward, inverse] = [FftDirection::Forward, FftDirection::Inverse].map(|direction| {
        let kind = Kind::Complex(direction);
        T::plan(&Job { kind, shape, axes: &axes, scale: 1.0 })
    });
    let (forward, inverse) = (forward?, inverse?);
    Ok(move |tile: &[T], result: &mut [T]| {
        forward.run(Some(tile), result, Stop::NEVER)?;
        T::multiply(cast_slice_mut(result), spectrum);
        Ok(inverse.run(None, result, Stop::NEVER)?)
    })
}

/// In milliseconds, by the host's clock.
fn median(runs: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let timed = |_| {
        let start = Instant::now();
        run().map(|()| start.elapsed())
    };
    Ok(median_ms((0..runs).map(timed).collect::<Result<_>>()?))
}
