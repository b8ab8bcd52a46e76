//! Convolution by direct sums. A core takes a tile of neighbouring outputs, and adds a run of taps at a time.

use super::step::Step;
use crate::backend::cpu::elements::{PIECE, Sources};
use crate::backend::run::List;
use crate::planner::solvers::direct::Terms;
use crate::planner::task::{Source, Sums};
use crate::{Extent, Real, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu_kernels::direct::{RUN, Row};
use gpu_kernels::summation::Total;
use gpu_std::stage::Buffer;
use rustfft_nd::Stop;
use rustfft_nd::threads::{for_each, job_len};
use std::ops::Range;

/// The outputs of a tile. Their sums stay in L1.
const TILE: usize = 512;
/// So many sums stay in vector registers through a run.
const ABREAST: usize = 32;
/// A core is woken for so many products, which take about as long as that. A shorter filter takes as long as one
/// of so many taps.
const LEAST_PRODUCTS: usize = 1 << 18;
const LEAST_TAPS: usize = 8;

pub struct Summing {
    terms: Terms,
    long: Buffer,
    short: Buffer,
}

/// The real and the imaginary sums of a tile, and one part of the samples and the sums of a run.
struct Tile<T> {
    totals: [[Total<T>; TILE]; 2],
    window: [T; TILE + RUN as usize],
    run: [T; TILE],
}

/// The real numbers of an item's two arrays.
#[derive(Clone, Copy)]
struct Arrays<'a, T> {
    long: &'a [T],
    short: &'a [T],
}

impl Summing {
    pub fn new(sums: &Sums) -> Self {
        let (terms, signal, filter) = (Terms::new(sums), sums.signal.buffer, sums.filter.buffer);
        let (long, short) = if terms.swapped { (filter, signal) } else { (signal, filter) };
        Self { terms, long, short }
    }
}

impl<T: Real> Step<T> for Summing {
    fn group(&self) -> usize {
        PIECE / self.terms.result.span
    }

    fn run(&self, sources: Sources<T>, mut targets: List<&mut [u8]>) -> Result<()> {
        let (terms, stop) = (&self.terms, sources.common.stop);
        let item_of = |buffer, extent: Extent, item: usize| {
            let bytes = sources.bytes(Source::Buffer(buffer)).expect("sums do not run in place");
            &cast_slice(bytes)[item * extent.pitch * extent.parts()..]
        };
        let (inner, parts) = (terms.sums.inner, terms.result.parts());
        let (length, abreast) = (inner.outputs.get() as usize, inner.output_stride as usize);
        let slabs_per_item = terms.result.span / (length * abreast);
        let mut output =
            &mut cast_slice_mut::<u8, T>(targets[0])[..terms.result.len_of(sources.items) * parts];
        let (width, tiles_per_slab) = (abreast * parts, length.div_ceil(TILE));
        let place = |tile: usize| (tile / tiles_per_slab, tile % tiles_per_slab * TILE);
        let start = |tile| (place(tile).0 * length + place(tile).1) * width;
        let sum = |tile: &mut Tile<T>, (slab, first): (usize, usize), outputs: &mut [T]| {
            let item = slab / slabs_per_item;
            let (long, short) =
                (item_of(self.long, terms.long, item), item_of(self.short, terms.short, item));
            let count = outputs.len() / width;
            for beside in 0..abreast {
                let line = slab % slabs_per_item * abreast + beside;
                tile.sum(terms, Arrays { long, short }, line as u64, first..first + count, stop);
                stop.check()?;
                if is_one_run(terms) {
                    outputs.copy_from_slice(&tile.run[..count]);
                    break;
                }
                for (part, totals) in tile.totals[..parts].iter().enumerate() {
                    let outputs = outputs[beside * parts + part..].iter_mut().step_by(width);
                    outputs.zip(totals).for_each(|(output, total)| *output = total.get());
                }
            }
            Ok(())
        };

        let tiles = sources.items * slabs_per_item * tiles_per_slab;
        let products = (length.min(TILE) * width).saturating_mul(terms.short.span.max(LEAST_TAPS));
        let per_job = job_len(tiles, LEAST_PRODUCTS.div_ceil(products));
        let jobs = (0..tiles).step_by(per_job).map(|first| {
            let own = first..tiles.min(first + per_job);
            let outputs = output.split_off_mut(..start(own.end) - start(first));
            (own, outputs.expect("the tiles fill the output"))
        });
        for_each(jobs, &|(own, outputs)| {
            let (mut tile, origin) = (Tile::new(), start(own.start));
            own.into_iter().try_for_each(|number| {
                let outputs = &mut outputs[start(number) - origin..start(number + 1) - origin];
                sum(&mut tile, place(number), outputs)
            })
        })
    }
}

impl<T: Real> Tile<T> {
    fn new() -> Box<Self> {
        Box::new(Self {
            totals: [[Total::zero(); TILE]; 2],
            window: [T::zero(); TILE + RUN as usize],
            run: [T::zero(); TILE],
        })
    }

    /// Leaves the sums of some outputs of a line in its totals, unless it is stopped.
    fn sum(
        &mut self,
        terms: &Terms,
        arrays: Arrays<T>,
        line: u64,
        outputs: Range<usize>,
        stop: Stop,
    ) {
        let (sums, count) = (terms.sums, outputs.len());
        let parts = if is_one_run(terms) { 0 } else { terms.result.parts() };
        self.totals[..parts].iter_mut().for_each(|totals| totals[..count].fill(Total::zero()));
        let rows =
            (0..terms.rows()).map(|row| sums.row(|axis| terms.outer[axis as usize], line, row));
        for row in rows.filter(|row| row.exists) {
            sums.for_each_offset(|offset| {
                let positions = outputs.start as i64 + offset..outputs.end as i64 + offset;
                let end = positions.end.min(sums.inner.taps.get() as i64);
                let start = (positions.start - sums.inner.samples + 1).max(0);
                for k in (start..end).step_by(RUN as usize).take_while(|_| stop.check().is_ok()) {
                    self.add_run(terms, arrays, row, positions.clone(), k..end.min(k + RUN));
                }
            });
        }
    }

    /// Each of the taps meets a sample at one of the positions at least.
    fn add_run(
        &mut self,
        terms: &Terms,
        arrays: Arrays<T>,
        row: Row,
        positions: Range<i64>,
        taps: Range<i64>,
    ) {
        let (inner, long_parts, short_parts) =
            (terms.sums.inner, terms.long.parts(), terms.short.parts());
        let samples = (positions.start - (taps.end - 1)).max(0)
            ..(positions.end - taps.start).min(inner.samples);
        let run = &mut self.run[..(positions.end - positions.start) as usize];
        let lead = (samples.start - (positions.start - (taps.end - 1))) as usize;
        let given = lead..lead + (samples.end - samples.start) as usize;
        let window = &mut self.window[..run.len() + (taps.end - taps.start) as usize - 1];
        window[..given.start].fill(T::zero());
        window[given.end..].fill(T::zero());
        let reversed = &mut [T::zero(); RUN as usize][..(taps.end - taps.start) as usize];
        for b in 0..long_parts {
            let first = row.samples + samples.start * inner.sample_stride;
            gather(
                &mut window[given.clone()],
                arrays.long,
                [long_parts, b],
                first,
                inner.sample_stride,
            );
            for a in 0..short_parts {
                let last = row.taps + (taps.end - 1) * inner.tap_stride;
                gather(reversed, arrays.short, [short_parts, a], last, -inner.tap_stride);
                if a + b == 2 {
                    // Two imaginary parts make a real one, times i² = −1.
                    reversed.iter_mut().for_each(|tap| *tap = -*tap);
                }
                // The zeros beyond the signal's ends keep those sums in vectors, but would spread a NaN among the taps.
                match reversed.iter().all(|tap| tap.widen().is_finite()) {
                    true => slide(reversed, window, 0, run),
                    false => slide(reversed, &window[given.clone()], lead, run),
                }
                if is_one_run(terms) {
                    return;
                }
                let totals = self.totals[(a + b) % 2].iter_mut();
                totals.zip(&*run).for_each(|(total, &sum)| total.add(sum));
            }
        }
    }
}

/// Whether the sums of one run are a tile's outputs as they lie, so that it needs no totals.
fn is_one_run(terms: &Terms) -> bool {
    let (inner, repeats) = (terms.sums.inner, terms.sums.repeats != 0);
    let is_short = inner.taps.get() <= RUN as u64 && terms.rows() == 1;
    is_short && !repeats && inner.output_stride == 1 && !terms.result.complex
}

/// Takes one part of the elements `first`, `first + stride` and so on.
fn gather<T: Real>(
    into: &mut [T],
    reals: &[T],
    [parts, part]: [usize; 2],
    first: i64,
    stride: i64,
) {
    if (parts, stride) == (1, 1) {
        return into.copy_from_slice(&reals[first as usize..][..into.len()]);
    }
    for (number, value) in (0..).zip(into) {
        *value = reals[(first + number * stride) as usize * parts + part];
    }
}

/// `sums[i] = Σ taps[k]·window[i + k − lead]`, over the terms that are in the window.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn slide<T: Real>(taps: &[T], window: &[T], lead: usize, sums: &mut [T]) {
    let end = sums.len().min((lead + window.len() + 1).saturating_sub(taps.len()));
    let inside = if lead + ABREAST <= end { lead..end } else { 0..0 };
    // The last group overlaps the one before it.
    for first in inside.clone().step_by(ABREAST).map(|first| first.min(end - ABREAST)) {
        let mut group = [T::zero(); ABREAST];
        for (&tap, samples) in taps.iter().zip(window[first - lead..].array_windows::<ABREAST>()) {
            for lane in 0..ABREAST {
                group[lane] = group[lane] + tap * samples[lane];
            }
        }
        sums[first..][..ABREAST].copy_from_slice(&group);
    }
    for i in (0..inside.start).chain(inside.end..sums.len()) {
        let taps = taps.iter().skip(lead.saturating_sub(i));
        let terms = taps.zip(window.iter().skip(i.saturating_sub(lead)));
        sums[i] = terms.fold(T::zero(), |sum, (&tap, &sample)| sum + tap * sample);
    }
}
