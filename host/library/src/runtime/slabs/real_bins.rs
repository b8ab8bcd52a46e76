//! Bins 0 and n/2 of a real line that is split. Its inverse ignores their imaginary parts, even if they are NaN.

use crate::Format;
use crate::program::{Array, Builder, Value};
use crate::runtime::transfer::Gather;
use bytemuck::cast_slice;

/// For a line of `a·b` points, whose bin `k + l·a` is at k along `axis` and at l along the last axis.
#[derive(Clone, Copy, Debug)]
pub struct RealBins {
    pub axis: usize,
    pub factors: [usize; 2],
}

/// For each k of a slab, whether it has bin 0 and whether it has bin n/2, as the two parts of a complex number.
pub struct Marks(Vec<u8>);

impl RealBins {
    /// A slab without those parts. It adds the input that [`of_slab`](Self::of_slab) fills.
    pub fn apply<'p>(self, p: &'p Builder, x: Value<'p>) -> Value<'p> {
        let (shape, b) = (x.shape(), self.factors[1]);
        let (mut of_rows, last) = (vec![1; shape.len()], shape.len() - 1);
        of_rows[self.axis] = shape[self.axis];
        let marks = p.input_from(Array::new(&*of_rows, true));
        let is_real = marks.re().resize(last, b) + marks.im().pad(last, b / 2, b - b / 2 - 1);
        x.re().with_im(is_real.select(0.0, x.im()))
    }

    /// Those of the slab of a shape from an index on.
    pub fn of_slab(self, start: &[usize], shape: &[usize], precision: Format) -> Marks {
        let [a, b] = self.factors;
        let middle = (a * b).is_multiple_of(2).then_some(a * b / 2 % a);
        let marks =
            (start[self.axis]..).take(shape[self.axis]).flat_map(|k| [k == 0, Some(k) == middle]);
        Marks(match precision {
            Format::F32 => cast_slice(&Vec::from_iter(marks.map(f32::from))).to_vec(),
            _ => cast_slice(&Vec::from_iter(marks.map(f64::from))).to_vec(),
        })
    }
}

impl Gather for Marks {
    fn bytes(&self) -> usize {
        self.0.len()
    }

    fn read(&self, offset: usize, into: &mut [u8]) {
        into.copy_from_slice(&self.0[offset..][..into.len()]);
    }
}
