//! Strided views of the arrays that kernels read and write, with any number of axes.

use crate::planner::task::{self, Source, Variable};
use gpu_kernels::sample::Encoding;
use gpu_std::stage::Buffer;

/// One item in memory. Distances count real numbers.
#[derive(Clone, Debug)]
pub struct StridedView {
    pub buffer: Buffer,
    pub origin: i64,
    pub strides: Vec<i64>,
    pub pitch: i64,
    /// From one iteration's line to the next, if there are several.
    pub iteration_stride: Option<i64>,
    pub encoding: Option<Encoding>,
    /// Whether an expression reads or writes it, and not the kernel's own load or store. The strides
    /// then only tell the planner which elements are near each other.
    pub is_computed: bool,
}

impl StridedView {
    /// Where an access goes, over axes of these lengths. That of a table stands in the `fallback` buffer,
    /// with no pitch, so that nothing is prefetched.
    pub fn of(access: &task::Access, counts: &[usize], fallback: Buffer) -> Self {
        let (parts, index) = (access.parts(), &access.index);
        let stride = |(axis, &count)| parts * access.stride(Variable::Axis(axis), count, 1);
        let is_table = matches!(access.source, Source::Table(_));
        Self {
            buffer: if let Source::Buffer(buffer) = access.source { buffer } else { fallback },
            origin: parts.wrapping_mul(index.at(&|_| 0)),
            strides: counts.iter().enumerate().map(stride).collect(),
            pitch: parts * index.factor(Variable::Item),
            iteration_stride: None,
            encoding: access.encoding,
            is_computed: is_table || !access.is_strided(),
        }
    }

    /// The axis of the smallest of some strides, but for those of 0.
    pub fn fastest_axis(strides: &[i64]) -> Option<usize> {
        (0..strides.len())
            .filter(|&axis| strides[axis] != 0)
            .min_by_key(|&axis| strides[axis].abs())
    }

    /// The same elements, if each iteration takes the next along an axis, in groups that start a `step` apart.
    pub fn folded(&self, axis: usize, step: usize) -> Self {
        let (mut strides, iteration_stride) = (self.strides.clone(), Some(self.strides[axis]));
        strides[axis] *= step as i64;
        Self { strides, iteration_stride, ..self.clone() }
    }

    /// Elements with no gaps, whose axes are in the order of `like`'s strides but for the `fastest`.
    pub fn dense(
        buffer: Buffer,
        counts: &[usize],
        complex: bool,
        like: &[i64],
        fastest: Option<usize>,
    ) -> Self {
        let mut axes: Vec<_> = (0..counts.len()).rev().collect();
        axes.sort_by_key(|&axis| (Some(axis) != fastest, like[axis].abs()));
        let (mut strides, mut pitch) = (vec![0; counts.len()], 1 + i64::from(complex));
        for axis in axes {
            strides[axis] = pitch;
            pitch *= counts[axis] as i64;
        }
        let (iteration_stride, encoding) = (None, None);
        Self { buffer, origin: 0, strides, pitch, iteration_stride, encoding, is_computed: false }
    }
}
