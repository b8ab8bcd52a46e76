//! Where an array of a trip lies on the host, and how a slab of it is gathered and scattered.
//!
//! On the card a slab has no gaps, but its axes keep the order and the directions that they have on the host. So the
//! host only copies runs of bytes, and the kernels do any transposing.

use super::arrays::{Arrays, Host};
use crate::program::Array;
use crate::runtime::transfer::{Gather, Scatter};
use crate::{Extent, Format, Layout};
use slice_loops::Streams;
use std::cmp::Reverse;
use std::ops::Range;

/// An input or an output of a trip.
#[derive(Clone, Debug)]
pub struct Port {
    pub shape: Vec<usize>,
    pub complex: bool,
    pub format: Format,
    /// Each holds other elements. One that none holds is read as zero, and is not written.
    pub views: Vec<View>,
}

/// Elements at strides in one of the host's arrays. Offsets and strides count bytes.
#[derive(Clone, Debug)]
pub struct View {
    pub array: Host,
    /// The offset of element (0, 0, ..), whether it is held or not.
    pub origin: isize,
    pub axes: Vec<Axis>,
    /// It holds an element only if the sum of its indices times their steps is below this.
    pub end: isize,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub stride: isize,
    pub held: Range<usize>,
    /// How far an index moves along the line that this axis is a factor of. It is 0 for any other axis.
    pub step: isize,
}

impl Axis {
    /// It must hold nothing beyond this length.
    fn flip(&mut self, length: usize) {
        let held = length - self.held.end..length - self.held.start;
        *self = Self { stride: -self.stride, held, step: -self.step };
    }
}

impl Port {
    /// A whole array, padded to a shape.
    pub fn of(array: Host, layout: &Layout, shape: Vec<usize>, precision: Format) -> Self {
        let Extent { complex, format, .. } = layout.extent;
        let size = layout.extent.element_bytes(precision) as isize;
        let axis = |(&length, stride)| Axis { stride: stride * size, held: 0..length, step: 0 };
        let axes = layout.shape.iter().zip(&layout.strides).map(axis).collect();
        let view = View { array, origin: layout.origin as isize * size, axes, end: 1 };
        Self { shape, complex, format: format.unwrap_or(precision), views: vec![view] }
    }

    /// With one axis made two, of which the second is a new last one. Index (i, j) along them was
    /// `first + i·steps[0] + j·steps[1]`.
    pub fn split(&self, axis: usize, lengths: [usize; 2], first: usize, steps: [isize; 2]) -> Self {
        let mut port = self.clone();
        port.shape[axis] = lengths[0];
        port.shape.push(lengths[1]);
        for view in &mut port.views {
            let Axis { stride, ref held, .. } = view.axes[axis];
            view.origin += first as isize * stride;
            view.end = held.end as isize - first as isize;
            let factor = |at: usize| Axis {
                stride: stride * steps[at],
                held: 0..lengths[at],
                step: steps[at],
            };
            view.axes[axis] = factor(0);
            view.axes.push(factor(1));
        }
        port
    }

    /// With an axis backwards.
    pub fn flipped(mut self, axis: usize) -> Self {
        let length = self.shape[axis];
        for view in &mut self.views {
            let Axis { stride, step, .. } = view.axes[axis];
            view.origin += (length as isize - 1) * stride;
            view.end -= (length as isize - 1) * step;
            view.axes[axis].flip(length);
        }
        self
    }

    pub fn element_bytes(&self) -> usize {
        self.format.bytes() << u8::from(self.complex)
    }

    /// Its axes from the innermost in memory. Those along which an input repeats come last.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.shape.len()).collect();
        let stride = |axis: usize| self.views[0].axes[axis].stride.unsigned_abs();
        order.sort_by_key(|&axis| (stride(axis) == 0, stride(axis), Reverse(axis)));
        order
    }

    /// The strides of a shape with no gaps, whose axes have this one's order and directions. They count elements.
    fn packed(&self, shape: &[usize]) -> Vec<isize> {
        let (mut strides, mut count) = (vec![1; shape.len()], 1);
        for axis in self.order().into_iter().filter(|&axis| shape[axis] > 1) {
            strides[axis] = if self.is_flipped(axis) { -count } else { count };
            count *= shape[axis] as isize;
        }
        strides
    }

    fn is_flipped(&self, axis: usize) -> bool {
        self.views[0].axes[axis].stride < 0
    }

    /// A view of these of its elements, packed from an offset of the spare array on, and the offset after them.
    pub fn spare(&self, held: Vec<Range<usize>>, offset: usize) -> (View, usize) {
        let (shape, size): (Vec<_>, _) =
            (held.iter().map(Range::len).collect(), self.element_bytes());
        let mut view = View { array: Host::Spare, origin: offset as isize, axes: vec![], end: 1 };
        for (number, (held, stride)) in held.into_iter().zip(self.packed(&shape)).enumerate() {
            // An axis of one element takes its place in the order from this port.
            let stride = match held.len() {
                1 => self.views[0].axes[number].stride,
                _ => stride * size as isize,
            };
            let lowest = if stride < 0 { held.end.saturating_sub(1) } else { held.start };
            view.origin -= lowest as isize * stride;
            view.axes.push(Axis { stride, held, step: 0 });
        }
        (view, offset + shape.iter().product::<usize>() * size)
    }

    /// Adds such a view, and returns the offset after it.
    pub fn spill(&mut self, held: Vec<Range<usize>>, offset: usize) -> usize {
        let (view, end) = self.spare(held, offset);
        self.views.push(view);
        end
    }

    /// How a slab of this shape lies on the card.
    pub fn on_card(&self, shape: &[usize]) -> Array {
        Array::new(shape, self.complex).format(self.format).strides(self.packed(shape))
    }

    /// The slab of this shape from an index on, which may reach beyond the port's own shape.
    ///
    /// # Safety
    /// While it is read, no other thread writes its elements. While it is written, no other thread uses them.
    #[allow(unsafe_code)]
    pub unsafe fn slab<'a>(
        &self,
        arrays: &'a Arrays<'a>,
        start: &[usize],
        shape: &[usize],
    ) -> Slab<'a> {
        let rows = self.views.iter().map(|view| self.rows(view, start, shape));
        let rows =
            rows.filter(|rows| rows.axes.iter().all(|(_, it)| !it.held.is_empty())).collect();
        Slab { arrays, rows, bytes: shape.iter().product::<usize>() * self.element_bytes() }
    }

    fn rows(&self, view: &View, start: &[usize], shape: &[usize]) -> Rows {
        let View { array, mut origin, mut end, .. } = *view;
        let (mut axes, mut unit) = (Vec::new(), self.element_bytes());
        for number in self.order() {
            let (&Axis { stride, ref held, step }, length) = (&view.axes[number], shape[number]);
            let [low, high] = [held.start, held.end.min(self.shape[number])]
                .map(|index| index.saturating_sub(start[number]).min(length));
            let (mut first, mut axis) = (start[number], Axis { stride, held: low..high, step });
            if self.is_flipped(number) {
                first += length - 1;
                axis.flip(length);
            }
            origin += first as isize * stride;
            end -= first as isize * step;
            let extends_unit = axes.is_empty() && axis.stride == unit as isize && step == 0;
            match axis.held.len() == length && (length == 1 || extends_unit) {
                true => unit *= length,
                false => axes.push((length, axis)),
            }
        }
        if axes.is_empty() {
            axes.push((1, Axis { stride: 0, held: 0..1, step: 0 }));
        }
        Rows { array, origin, end, unit, axes }
    }
}

/// One array of a slab, whose bytes are counted as they lie on the card.
pub struct Slab<'a> {
    arrays: &'a Arrays<'a>,
    rows: Vec<Rows>,
    bytes: usize,
}

/// What one view holds of a slab. It is as a [`View`], whose elements are units of neighbouring bytes.
struct Rows {
    array: Host,
    origin: isize,
    end: isize,
    unit: usize,
    /// From the innermost, along which the rows lie, and each with its length.
    axes: Vec<(usize, Axis)>,
}

impl Rows {
    /// Gives each run of neighbouring bytes within a range: where it lies in that range, and its offset on the host.
    fn for_each_run(&self, range: Range<usize>, mut visit: impl FnMut(Range<usize>, usize)) {
        let ((length, along), unit) = (&self.axes[0], self.unit);
        let row_bytes = length * unit;
        for row in range.start / row_bytes..range.end.div_ceil(row_bytes) {
            let Some((offset, held)) = self.row(row) else { continue };
            let start = row * row_bytes;
            let mut run = |units: Range<usize>| {
                let (low, high) = (start + units.start * unit, start + units.end * unit);
                let (from, to) = (low.max(range.start), high.min(range.end));
                if from < to {
                    let offset = (offset + units.start as isize * along.stride) as usize;
                    visit(from - range.start..to - range.start, offset + (from - low));
                }
            };
            if along.stride == unit as isize {
                run(held);
            } else {
                let first = held.start.max(range.start.saturating_sub(start) / unit);
                let end = held.end.min((range.end - start).div_ceil(unit));
                (first..end).for_each(|at| run(at..at + 1));
            }
        }
    }

    /// The offset of a row's first unit, and those that are held.
    fn row(&self, mut number: usize) -> Option<(isize, Range<usize>)> {
        let (mut offset, mut end) = (self.origin, self.end);
        for (length, Axis { stride, held, step }) in &self.axes[1..] {
            let index = Some(number % length).filter(|index| held.contains(index))? as isize;
            (number, offset, end) = (number / length, offset + index * stride, end - index * step);
        }
        let Axis { ref held, step, .. } = self.axes[0].1;
        let index = |signed: isize| signed.max(0) as usize;
        let held = match step {
            0 => (end > 0).then(|| held.clone())?,
            1.. => held.start..held.end.min(index(end).div_ceil(step as usize)),
            _ => held.start.max(index((-end).div_euclid(-step) + 1))..held.end,
        };
        Some((offset, held))
    }
}

impl Gather for Slab<'_> {
    fn bytes(&self) -> usize {
        self.bytes
    }

    fn read(&self, offset: usize, into: &mut [u8]) {
        let (streams, mut filled) = (Streams::default(), 0);
        for rows in &self.rows {
            rows.for_each_run(offset..offset + into.len(), |run, source| {
                if filled < run.start {
                    into[filled..run.start].fill(0);
                }
                filled = filled.max(run.end);
                #[allow(unsafe_code)]
                // SAFETY: the slab's maker promised that nothing writes them, and no run is filled twice.
                unsafe {
                    self.arrays.read(rows.array, source, &mut into[run], &streams);
                }
            });
        }
        into[filled..].fill(0);
    }
}

impl Scatter for Slab<'_> {
    fn is_wanted(&self) -> bool {
        !self.rows.is_empty()
    }

    fn write(&self, offset: usize, from: &[u8]) {
        let streams = Streams::default();
        for rows in &self.rows {
            #[allow(unsafe_code)]
            // SAFETY: the slab's maker promised that nothing else uses them, and no two runs meet.
            rows.for_each_run(offset..offset + from.len(), |run, target| unsafe {
                self.arrays.write(rows.array, target, &from[run], &streams);
            });
        }
    }
}
