//! Strided views of the arrays that kernels read and write, with any number of axes.

use crate::Layout;
use gpu_kernels::sample::Encoding;
use gpu_std::stage::Buffer;

/// One item in memory. Distances count real numbers. Its last axis is a spare one of length 1.
#[derive(Clone, Debug)]
pub struct StridedView {
    pub buffer: Buffer,
    pub origin: i64,
    pub strides: Vec<i64>,
    pub pitch: i64,
    /// From one iteration's line to the next, if there are several.
    pub iteration_stride: Option<i64>,
    pub encoding: Option<Encoding>,
}

impl StridedView {
    /// Adds the spare axis.
    pub fn new(buffer: Buffer, origin: i64, strides: &[i64], pitch: i64) -> Self {
        Self {
            buffer,
            origin,
            strides: [strides, &[2]].concat(),
            pitch,
            iteration_stride: None,
            encoding: None,
        }
    }

    pub fn of(buffer: Buffer, layout: &Layout) -> Self {
        let reals = |elements: isize| elements as i64 * layout.extent.parts() as i64;
        let strides: Vec<_> = layout.strides.iter().map(|&stride| reals(stride)).collect();
        Self::new(
            buffer,
            reals(layout.origin as isize),
            &strides,
            reals(layout.extent.pitch as isize),
        )
    }

    /// No memory, but the numbers that a layout's elements have in C order.
    pub fn numbers(layout: &Layout) -> Self {
        let dense = Layout::new(&layout.shape, None, layout.extent.complex)
            .expect("its shape is a layout's");
        Self::of(Buffer::Input(0), &dense)
    }

    /// The lengths of a layout's axes, and of the spare one.
    pub fn counts(layout: &Layout) -> Vec<u64> {
        layout.shape.iter().chain(&[1]).map(|&length| length as u64).collect()
    }

    /// Repeats along the axes on which `shape` has length 1.
    pub fn broadcast(mut self, shape: &[usize]) -> Self {
        self.strides
            .iter_mut()
            .zip(shape)
            .filter(|(_, n)| **n == 1)
            .for_each(|(stride, _)| *stride = 0);
        self
    }

    /// Complex values with no gaps, whose axes are in the order of another array's but for the `fastest`.
    pub fn dense(buffer: Buffer, counts: &[u64], like: &Self, fastest: Option<usize>) -> Self {
        let mut axes: Vec<_> = (0..counts.len()).rev().collect();
        axes.sort_by_key(|&axis| (Some(axis) != fastest, like.strides[axis].abs()));
        let (mut strides, mut pitch) = (vec![0; counts.len()], 2);
        for axis in axes {
            strides[axis] = pitch;
            pitch *= counts[axis] as i64;
        }
        Self { buffer, origin: 0, strides, pitch, iteration_stride: None, encoding: None }
    }
}
