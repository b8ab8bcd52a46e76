//! Convolution by direct sums, in which an output's rounding comes only from its own terms.
//!
//! The signal and the filter may change places, so here they are the **long** array and the **short** one.
//! Along each axis, `result[i] = Σ short[k]·long[i + offset − k]`. One axis is the inner one. A thread takes
//! a tile of neighbouring outputs along it, which share all of their taps and most of their samples.

use crate::divisor::Divisor;
use crate::record;
use crate::summation::Total;
use bytemuck::{Pod, Zeroable};
use gpu_std::{Complex, Global, Index, Real, Table, kernel, thread};

/// The outputs of a thread. It is odd, so that the loads of a warp fall in different banks.
pub const TILE: usize = 7;
/// The terms that are added plainly, before their sum joins a [`Total`].
pub const RUN: i64 = 32;

/// An axis of the three arrays. One that is not convolved has one tap, which may differ with the output.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// The length of the result.
    pub outputs: Divisor,
    /// The length of the short array.
    pub taps: Divisor,
    /// The length of the long array.
    pub samples: i64,
    /// Where the result starts in the full convolution.
    pub offset: i64,
    /// From one output to the next.
    pub output_stride: i64,
    /// From one tap to the next.
    pub tap_stride: i64,
    /// From the taps of one output to those of the next.
    pub bank_stride: i64,
    /// From one sample to the next.
    pub sample_stride: i64,
}

/// A line of outputs along the inner axis, and one row of its terms. Each is where its index 0 lies.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// In the result.
    pub outputs: i64,
    /// In the short array.
    pub taps: i64,
    /// In the long array.
    pub samples: i64,
    /// Whether the samples are in the long array at all.
    pub exists: bool,
}

/// The terms of an item's outputs.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// The axis along which tiles and runs lie.
    pub inner: Axis,
    /// Where element (0, 0, ..) of the short array lies. A correlation reads its filter backwards.
    pub first_tap: i64,
    /// The same for the long array.
    pub first_sample: i64,
    /// How many other axes there are.
    pub outer: u32,
    /// 1 if the long array repeats on either side, and otherwise 0.
    pub repeats: u32,
}

impl Sums {
    /// Lines and rows are numbered in C order. `axis` gives the outer axes, from the fastest.
    #[inline(always)]
    pub fn row(self, axis: impl Fn(u32) -> Axis, mut line: u64, mut row: u64) -> Row {
        let mut found =
            Row { outputs: 0, taps: self.first_tap, samples: self.first_sample, exists: true };
        for number in 0..self.outer {
            let axis = axis(number);
            let ((lines, i), (rows, k)) =
                (axis.outputs.div_rem_wide(line), axis.taps.div_rem_wide(row));
            (line, row) = (lines, rows);
            let (i, k) = (i as i64, k as i64);
            let mut j = i + axis.offset - k;
            j += (i64::from(j < 0) - i64::from(j >= axis.samples)) * self.period(axis);
            found.outputs += i * axis.output_stride;
            found.taps += i * axis.bank_stride + k * axis.tap_stride;
            found.samples += j * axis.sample_stride;
            found.exists &= (0..axis.samples).contains(&j);
        }
        found
    }

    /// Calls `visit` with the inner axis's offset into each copy of the long array that a sum may reach.
    #[inline(always)]
    pub fn for_each_offset(self, mut visit: impl FnMut(i64)) {
        for copy in 0..1 + 2 * i64::from(self.repeats) {
            visit(self.inner.offset + (copy - 1) * self.period(self.inner));
        }
    }

    #[inline(always)]
    fn period(self, axis: Axis) -> i64 {
        i64::from(self.repeats) * axis.samples
    }
}

/// How an item's sums are dealt to threads. Its tiles are in C order.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tiling {
    /// The tiles of an item.
    pub tiles: Divisor,
    /// Those of a line.
    pub tiles_per_line: Divisor,
    /// The lines that lie side by side, from one output of the inner axis to the next.
    pub abreast: Divisor,
    /// The threads that share a tile's terms. Each writes its sums as a result of its own.
    pub parts: Divisor,
    /// The terms of an output, over all rows.
    pub terms: u64,
    /// Those of a part.
    pub share: u64,
    /// From one part's result to the next.
    pub output_pitch: u64,
    /// From one item's short array to the next.
    pub tap_pitch: u64,
    /// From one item's long array to the next.
    pub sample_pitch: u64,
}

/// The sums of one tile. An element of each array has so many parts: 2 if it is complex.
#[kernel(T = [f32, f64], LONG_PARTS = [1, 2], SHORT_PARTS = [1, 2])]
pub fn direct_sums<T: Real, const LONG_PARTS: usize, const SHORT_PARTS: usize>(
    long: Table<T>,
    short: Table<T>,
    target: Global<T>,
    axes: Table<u64>,
    sums: Sums,
    tiling: Tiling,
    batch: u64,
) {
    let (result, tile) = tiling.tiles.div_rem_wide(thread::index_1d());
    let (item, part) = tiling.parts.div_rem_wide(result);
    if item >= batch {
        return;
    }
    let (tile, beside) = tiling.abreast.div_rem_wide(tile);
    let (before, tile) = tiling.tiles_per_line.div_rem_wide(tile);
    let (line, first) = (before * tiling.abreast.get() + beside, tile as i64 * TILE as i64);
    let (inner, axis) = (sums.inner, |number| record::read::<_, 12>(axes, number));
    let outputs = inner.outputs.get() as i64 - first;

    let mut totals = [[Total::zero(); 2]; TILE];
    let (mut term, end) = (part * tiling.share, tiling.terms.min((part + 1) * tiling.share));
    while term < end {
        let (row, from) = inner.taps.div_rem_wide(term);
        let to = inner.taps.get().min(from + (end - term));
        term += to - from;
        let row = sums.row(axis, line, row);
        if row.exists {
            let terms = Terms::<T, LONG_PARTS, SHORT_PARTS> {
                long,
                short,
                inner,
                samples: row.samples + (item * tiling.sample_pitch) as i64,
                taps: row.taps + (item * tiling.tap_pitch) as i64,
            };
            sums.for_each_offset(|offset| {
                terms.add_tile(&mut totals, outputs, first + offset, from as i64, to as i64);
            });
        }
    }

    let start = (result * tiling.output_pitch) as i64 + sums.row(axis, line, 0).outputs;
    for r in 0..TILE {
        if (r as i64) < outputs {
            let base = start + first * inner.output_stride;
            let (at, [re, im]) = (Index { base, step: r as i64 * inner.output_stride }, totals[r]);
            match LONG_PARTS + SHORT_PARTS {
                2 => target.write(at, re.get()),
                _ => target.cast().write(at, Complex::new(re.get(), im.get())),
            }
        }
    }
}

/// One row of terms.
#[derive(Clone, Copy)]
struct Terms<T, const LONG_PARTS: usize, const SHORT_PARTS: usize> {
    long: Table<T>,
    short: Table<T>,
    inner: Axis,
    samples: i64,
    taps: i64,
}

impl<T: Real, const LONG_PARTS: usize, const SHORT_PARTS: usize> Terms<T, LONG_PARTS, SHORT_PARTS> {
    /// Adds some taps to the outputs from `position` on. Near an end of the long array each has taps of its
    /// own, since a zero in place of a missing sample would turn an infinite tap into NaN.
    #[inline(always)]
    fn add_tile(
        self,
        totals: &mut [[Total<T>; 2]; TILE],
        outputs: i64,
        position: i64,
        from: i64,
        to: i64,
    ) {
        let reach =
            |r: i64| (from.max(position + r - self.inner.samples + 1), to.min(position + r + 1));
        let (start, end) = (reach(TILE as i64 - 1).0, reach(0).1);
        let (start, end) = if start < end { (start, end) } else { (to, to) };
        self.add_runs(totals, position, start, end);
        if (start, end) == (from, to) {
            return;
        }
        for side in 0..2 {
            for r in 0..outputs.min(TILE as i64) {
                let (first, last) = reach(r);
                let (first, last) =
                    if side == 0 { (first, last.min(start)) } else { (first.max(end), last) };
                let mut own = [[Total::zero(); 2]];
                self.add_runs(&mut own, position + r, first, last);
                // Registers cannot be indexed.
                for slot in 0..TILE {
                    if slot as i64 == r {
                        totals[slot][0].add(own[0][0].get());
                        totals[slot][1].add(own[0][1].get());
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_runs<const R: usize>(
        self,
        totals: &mut [[Total<T>; 2]; R],
        position: i64,
        mut k: i64,
        to: i64,
    ) {
        while k < to {
            let (end, mut run) = (to.min(k + RUN), [Complex::zeroed(); R]);
            if R > 1 {
                k = self.add_groups::<R, 16>(&mut run, position, k, end);
            }
            k = self.add_groups::<R, 4>(&mut run, position, k, end);
            k = self.add_groups::<R, 1>(&mut run, position, k, end);
            for r in 0..R {
                totals[r][0].add(run[r].re);
                totals[r][1].add(run[r].im);
            }
        }
    }

    /// Takes `G` taps at a time, with one load of each sample that they meet. Returns the first tap left.
    #[inline(always)]
    fn add_groups<const R: usize, const G: usize>(
        self,
        run: &mut [Complex<T>; R],
        position: i64,
        mut k: i64,
        end: i64,
    ) -> i64 {
        let Axis { tap_stride, sample_stride, .. } = self.inner;
        while k + G as i64 <= end {
            let (taps, samples) =
                (self.taps + k * tap_stride, self.samples + (position - k) * sample_stride);
            let sample =
                |step: i64| read::<T, LONG_PARTS>(self.long, samples, step * sample_stride);
            let mut window = [Complex::zeroed(); R];
            for r in 1..R {
                window[r - 1] = sample(r as i64);
            }
            for g in 0..G as i64 {
                for r in (1..R).rev() {
                    window[r] = window[r - 1];
                }
                window[0] = sample(-g);
                let tap = read::<T, SHORT_PARTS>(self.short, taps, g * tap_stride);
                for r in 0..R {
                    let (x, sum) = (window[r], &mut run[r]);
                    sum.re = tap.re.fma(x.re, sum.re);
                    if LONG_PARTS == 2 {
                        sum.im = tap.re.fma(x.im, sum.im);
                    }
                    if SHORT_PARTS == 2 {
                        sum.im = tap.im.fma(x.re, sum.im);
                    }
                    if LONG_PARTS + SHORT_PARTS == 4 {
                        sum.re = tap.im.negated().fma(x.im, sum.re);
                    }
                }
            }
            k += G as i64;
        }
        k
    }
}

#[inline(always)]
fn read<T: Real, const PARTS: usize>(array: Table<T>, base: i64, step: i64) -> Complex<T> {
    match PARTS {
        1 => Complex::new(array.read(Index { base, step }), T::zero()),
        _ => array.cast().read(Index { base, step }),
    }
}

/// Adds up the results of an item's `parts`, each of which has so many `reals` and starts a `pitch` after the last.
#[kernel(T = [f32, f64])]
pub fn join_parts<T: Real>(
    source: Global<T>,
    target: Global<T>,
    reals: Divisor,
    parts: u64,
    pitch: u64,
    batch: u64,
) {
    let (item, real) = reals.div_rem_wide(thread::index_1d());
    if item < batch {
        let mut total = Total::zero();
        for part in 0..parts {
            total.add(source.read((item * parts + part) * pitch + real));
        }
        target.write(thread::index_1d(), total.get());
    }
}
