//! How an input or an output of a program lies in memory.

use crate::{Error, Extent, Format, Layout, Result, Sample, Samples};

/// The elements, shape and strides of one item of an input or an output.
///
/// ```
/// # use ptxfft::program::Array;
/// let rows_with_gaps = Array::of::<i16>([480, 600]).strides([640, 1]);
/// let window = Array::of::<f32>([600]).shared();
/// ```
#[derive(Clone, Debug)]
pub struct Array {
    shape: Vec<usize>,
    complex: bool,
    format: Option<Format>,
    zero: f32,
    strides: Option<Vec<isize>>,
    pitch: Option<usize>,
    interleaving: Option<Interleaving>,
}

/// An [`Array`] that has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    /// Its shape, strides and elements. A pitch of 0 means that all items share it.
    pub layout: Layout,
    /// The unsigned number that stands for zero.
    pub zero: f32,
    pub(crate) interleaving: Option<Interleaving>,
}

/// An axis that lies as the four-step algorithm leaves it: element k is number `k div count` of
/// sub-transform `k mod count`. Each of those has room for `room` elements, a stride apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interleaving {
    pub axis: usize,
    pub count: usize,
    pub room: usize,
}

impl Array {
    /// Elements of type `E`, in C order, with an item for each of the batch.
    pub fn of<E: Sample>(shape: impl Into<Vec<usize>>) -> Self {
        Self::new(shape, E::COMPLEX).format(E::FORMAT)
    }

    /// The same for real or complex elements in the precision of the plan, whichever that is.
    pub fn new(shape: impl Into<Vec<usize>>, complex: bool) -> Self {
        let (format, strides, pitch, interleaving) = Default::default();
        Self { shape: shape.into(), complex, format, zero: 0.0, strides, pitch, interleaving }
    }

    /// Sets the type of its numbers.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Sets its strides, which count elements. They may be negative, and those of an input 0.
    pub fn strides(self, strides: impl Into<Vec<isize>>) -> Self {
        Self { strides: Some(strides.into()), ..self }
    }

    /// Starts each item so many elements after the one before. The items of an input may overlap.
    pub fn pitch(self, elements: usize) -> Self {
        Self { pitch: Some(elements), ..self }
    }

    /// Makes it one input that all items of the batch share.
    pub fn shared(self) -> Self {
        self.pitch(0)
    }

    /// So many samples of a stream, less their zero. Their scale is left to a window or a filter.
    pub(crate) fn samples(samples: Samples, len: usize) -> Self {
        let zero = if samples.format.is_unsigned() { samples.zero } else { 0.0 };
        Self { zero, ..Self::new([len], samples.complex).format(samples.format) }
    }

    /// The strides then count places, of which that axis has `count` times `room`. Only the planner's
    /// kernels take such an array.
    pub(crate) fn interleaved(self, interleaving: Interleaving) -> Self {
        Self { interleaving: Some(interleaving), ..self }
    }

    pub(super) fn check(&self) -> Result<Stored> {
        let mut places = self.shape.clone();
        if let Some(Interleaving { axis, count, room }) = self.interleaving {
            places[axis] = count * room;
        }
        let layout = Layout::new(&places, self.strides.as_deref(), self.complex)?;
        let pitch = self.pitch.unwrap_or(layout.extent.pitch);
        Error::check_range("the pitch of an array", pitch, 0..=Layout::MOST_ELEMENTS)?;
        let extent = Extent { pitch, format: self.format, ..layout.extent };
        let layout = Layout { shape: self.shape.clone(), extent, ..layout };
        Ok(Stored { layout, zero: self.zero, interleaving: self.interleaving })
    }
}

impl From<Layout> for Array {
    fn from(Layout { shape, strides, extent, .. }: Layout) -> Self {
        let array = Self::new(shape, extent.complex).strides(strides).pitch(extent.pitch);
        Self { format: extent.format, ..array }
    }
}
