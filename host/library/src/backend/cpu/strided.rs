//! Copies between any layout and C order. Lengths and places here count real numbers.

use crate::{Layout, Real, Result, host_memory};

/// A layout, seen as an array in C order whose axes may be longer or shorter.
pub struct View {
    layout: Layout,
    dense_shape: Vec<usize>,
}

impl View {
    pub fn new(layout: Layout, dense_shape: Vec<usize>) -> Self {
        Self { layout, dense_shape }
    }

    /// Whether the layout is that array already.
    pub fn is_dense(&self) -> bool {
        self.layout.is_c_order() && self.layout.shape == self.dense_shape
    }

    pub fn dense_len(&self) -> usize {
        self.dense_shape.iter().product::<usize>() * self.parts()
    }

    pub fn pitch(&self) -> usize {
        self.layout.extent.pitch * self.parts()
    }

    pub fn len_of(&self, batch: usize) -> usize {
        self.layout.extent.len_of(batch) * self.parts()
    }

    /// The first `count` items in C order, padded with zeros or cut.
    pub fn gather<T: Real>(&self, items: &[T], count: usize) -> Result<Vec<T>> {
        let mut dense = host_memory::zeros(count * self.dense_len())?;
        for (dense, item) in dense.chunks_mut(self.dense_len()).zip(items.chunks(self.pitch())) {
            self.for_each_place(|in_dense, in_item| dense[in_dense] = item[in_item]);
        }
        Ok(dense)
    }

    /// Puts each value in its place, and leaves the gaps as they are.
    pub fn scatter<T: Real>(&self, dense: &[T], items: &mut [T]) {
        for (dense, item) in dense.chunks(self.dense_len()).zip(items.chunks_mut(self.pitch())) {
            self.for_each_place(|in_dense, in_item| item[in_item] = dense[in_dense]);
        }
    }

    fn parts(&self) -> usize {
        self.layout.extent.parts()
    }

    /// Visits each number that both arrays have, with its place in the dense one and in the layout.
    fn for_each_place(&self, mut visit: impl FnMut(usize, usize)) {
        let parts = self.parts();
        self.walk(0, 0, self.layout.origin, &mut |in_dense, in_item| {
            (0..parts).for_each(|part| visit(in_dense * parts + part, in_item * parts + part));
        });
    }

    /// Visits the elements whose indices before `axis` lead to these two places.
    fn walk(&self, axis: usize, dense: usize, place: usize, visit: &mut impl FnMut(usize, usize)) {
        let Some(&length) = self.dense_shape.get(axis) else { return visit(dense, place) };
        for index in 0..length.min(self.layout.shape[axis]) {
            let place = place.wrapping_add_signed(index as isize * self.layout.strides[axis]);
            self.walk(axis + 1, dense * length + index, place, visit);
        }
    }
}
