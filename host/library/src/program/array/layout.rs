//! Where the elements of an array lie in a slice or a buffer.

use super::element::type_name;
use super::samples::{Format, Samples};
use crate::{Error, Result};

/// The shape and the strides of one item, counted in its elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// From one element to the next along each axis.
    pub strides: Vec<isize>,
    /// Where element (0, 0, ..) lies. An item starts at its lowest address, so this is 0 unless a
    /// stride is negative.
    pub origin: usize,
    /// The memory that the item takes.
    pub extent: Extent,
}

/// The memory that each item of a batch takes, counted in its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extent {
    /// From the start of one item to the start of the next: for an array, the largest of any axis's
    /// length times its stride, and at least `span`. Segments of a stream overlap if it is less.
    /// It is 0 for an array that all items share.
    pub pitch: usize,
    /// From an item's first element in memory to just past its last. The last item of a batch needs
    /// only this much.
    pub span: usize,
    /// Whether an element is complex, or else real.
    pub complex: bool,
    /// The type of its numbers, unless they are values in the plan's precision.
    pub format: Option<Format>,
}

impl Layout {
    /// Far beyond any card's memory, and small enough that no index or byte count overflows.
    pub(crate) const MOST_ELEMENTS: usize = 1 << 40;

    /// In C order, unless there are `strides`.
    pub(crate) fn new(shape: &[usize], strides: Option<&[isize]>, complex: bool) -> Result<Self> {
        let shape = shape.to_vec();
        if shape.contains(&0) {
            return Err(Error::EmptyShape { shape });
        }
        let count = shape.iter().fold(1, |count, &length| length.saturating_mul(count));
        if count > Self::MOST_ELEMENTS {
            return Err(Error::ShapeTooLarge { shape });
        }
        let strides = strides.map_or_else(|| c_order(&shape), <[_]>::to_vec);
        if strides.len() != shape.len() {
            return Err(Error::WrongRank { what: "strides", given: strides.len(), shape });
        }
        let (mut origin, mut span, mut pitch) = (0usize, 1usize, 1);
        for (&length, &stride) in shape.iter().zip(&strides) {
            let reach = (length - 1).saturating_mul(stride.unsigned_abs());
            origin = origin.saturating_add(if stride < 0 { reach } else { 0 });
            span = span.saturating_add(reach);
            pitch = length.saturating_mul(stride.unsigned_abs()).max(pitch).max(span);
        }
        if pitch > Self::MOST_ELEMENTS {
            return Err(Error::StridesTooLarge { shape, strides });
        }
        Ok(Self { shape, strides, origin, extent: Extent { pitch, span, complex, format: None } })
    }

    /// One axis over all of an extent's span.
    pub(crate) fn flat(extent: Extent) -> Self {
        Self { shape: vec![extent.span], strides: vec![1], origin: 0, extent }
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether the elements are in C order, with no gaps.
    pub fn is_c_order(&self) -> bool {
        let axes = self.shape.iter().zip(&self.strides).zip(c_order(&self.shape));
        self.extent.pitch == self.count()
            && axes.into_iter().all(|((&length, &stride), dense)| length == 1 || stride == dense)
    }

    /// Each axis must step over all that the axes of smaller stride cover.
    pub(crate) fn check_distinct(&self) -> Result<()> {
        let mut axes: Vec<_> = (0..self.shape.len()).filter(|&axis| self.shape[axis] > 1).collect();
        axes.sort_by_key(|&axis| self.strides[axis].unsigned_abs());
        let mut covered = 1;
        for axis in axes {
            let stride = self.strides[axis].unsigned_abs();
            if stride < covered {
                let (shape, strides) = (self.shape.clone(), self.strides.clone());
                return Err(Error::OverlappingOutput { shape, strides, axis, least: covered });
            }
            covered += (self.shape[axis] - 1) * stride;
        }
        Ok(())
    }
}

impl Extent {
    /// Items of `len` complex values, with no gaps.
    pub fn complex(len: usize) -> Self {
        Self::dense(len, true)
    }

    /// Items of `len` values, with no gaps.
    pub fn dense(len: usize, complex: bool) -> Self {
        Self { pitch: len, span: len, complex, format: None }
    }

    /// Items of `span` samples, which start `pitch` apart.
    pub fn samples(samples: Samples, pitch: usize, span: usize) -> Self {
        Self { pitch, span, complex: samples.complex, format: Some(samples.format) }
    }

    /// The real numbers in an element.
    pub fn parts(self) -> usize {
        1 + usize::from(self.complex)
    }

    /// One such array, which all items share.
    pub fn shared(self) -> Self {
        Self { pitch: 0, ..self }
    }

    /// Whether all items share one array.
    pub fn is_shared(self) -> bool {
        self.pitch == 0
    }

    /// The size of an element, in a plan of this precision.
    pub fn element_bytes(self, precision: Format) -> usize {
        self.parts() * self.format.unwrap_or(precision).bytes()
    }

    /// Those of an item that the next does not overlap, or of all of a shared array.
    pub(crate) fn own_bytes(self, precision: Format) -> usize {
        let elements = if self.is_shared() { self.span } else { self.span.min(self.pitch) };
        elements.saturating_mul(self.element_bytes(precision))
    }

    /// Refuses data of other elements than it has in a plan of this precision.
    pub(crate) fn check_elements(
        self,
        side: &'static str,
        precision: Format,
        given: Format,
        complex: bool,
    ) -> Result<()> {
        let expected = self.format.unwrap_or(precision);
        if complex != self.complex {
            Err(Error::WrongElement { side, complex: self.complex })
        } else if given != expected {
            let [expected, given] = [expected, given].map(type_name);
            Err(Error::WrongFormat { side, expected, given })
        } else {
            Ok(())
        }
    }

    /// The fewest elements that hold a batch. A shared array has its span even for no items.
    pub fn len_of(self, batch: usize) -> usize {
        match batch.checked_sub(1) {
            None if !self.is_shared() => 0,
            others => others.unwrap_or(0).saturating_mul(self.pitch).saturating_add(self.span),
        }
    }

    /// The items in `len` elements. Only the gap after the last may be missing or left over.
    pub fn batch_in(self, len: usize) -> Result<usize> {
        let Self { pitch, span, .. } = self;
        let overlap = span.saturating_sub(pitch);
        let batch = len.saturating_sub(overlap).div_ceil(pitch.max(1)).max(len.min(1));
        match pitch > 0 && len >= self.len_of(batch) {
            true => Ok(batch),
            false if overlap > 0 => Err(Error::PartialOverlappingItem { len, span, pitch }),
            false => Err(Error::PartialItem { len, item_len: pitch }),
        }
    }
}

fn c_order(shape: &[usize]) -> Vec<isize> {
    let mut strides = vec![1; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis] as isize;
    }
    strides
}
