//! A batch of arrays in C order.

use ptxfft::Complex;

/// A value, and how far from it a right result may be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounded {
    pub value: Complex<f64>,
    pub error: f64,
}

/// Items of one shape, end to end. Real ones have no imaginary part.
#[derive(Clone)]
pub struct Dense {
    pub shape: Vec<usize>,
    pub complex: bool,
    pub elements: Vec<Bounded>,
}

impl Bounded {
    pub fn exact(value: impl Into<Complex<f64>>) -> Self {
        Self { value: value.into(), error: 0.0 }
    }
}

impl Dense {
    /// The elements of an item.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The largest magnitude, or NaN if there is one.
    pub fn peak(&self) -> f64 {
        let magnitudes = self.elements.iter().map(|element| element.value.norm().abs());
        magnitudes.max_by(f64::total_cmp).unwrap()
    }

    /// ‖errors‖₂ / ‖values‖₂.
    pub fn relative_error(&self) -> f64 {
        let errors: f64 = self.elements.iter().map(|element| element.error.powi(2)).sum();
        let values: f64 = self.elements.iter().map(|element| element.value.norm_sqr()).sum();
        (errors / values).sqrt()
    }

    /// An array of this shape. `source` turns each of its indices into one of this array, which is zero
    /// beyond its ends.
    pub fn gather(&self, shape: Vec<usize>, source: impl Fn(&mut Vec<isize>)) -> Self {
        let place = |mut index: Vec<isize>| {
            source(&mut index);
            assert_eq!(index.len(), self.shape.len());
            index.iter().zip(&self.shape).try_fold(0, |place, (&at, &length)| {
                (0..length as isize).contains(&at).then(|| place * length + at as usize)
            })
        };
        let places: Vec<_> = indices(&shape).map(place).collect();
        let elements = self.elements.chunks(self.count()).flat_map(|item| {
            places.iter().map(|place| place.map_or(Bounded::default(), |place| item[place]))
        });
        Self { shape, complex: self.complex, elements: elements.collect() }
    }

    /// So many elements along an axis, of which number i is this array's `source(i)`.
    pub fn along(&self, axis: usize, length: usize, source: impl Fn(isize) -> isize) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = length;
        self.gather(shape, |index| index[axis] = source(index[axis]))
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        self.gather(order.iter().map(|&axis| self.shape[axis]).collect(), |index| {
            order.iter().zip(index.clone()).for_each(|(&axis, at)| index[axis] = at);
        })
    }

    pub fn broadcast(&self, shape: &[usize]) -> Self {
        if shape == self.shape {
            return self.clone();
        }
        self.gather(shape.to_vec(), |index| {
            index.drain(..shape.len() - self.shape.len());
            index.iter_mut().zip(&self.shape).for_each(|(at, &length)| *at %= length as isize);
        })
    }

    /// Joins the elements along some axes, in C order. Those axes stay, with length 1.
    pub fn join(&self, axes: &[usize], join: impl Fn(&[Bounded]) -> Bounded) -> Self {
        let mut order: Vec<_> = (0..self.shape.len()).collect();
        order.sort_by_key(|axis| axes.contains(axis));
        let group = axes.iter().map(|&axis| self.shape[axis]).product();
        let elements = self.permute(&order).elements.chunks(group).map(join).collect();
        let mut shape = self.shape.clone();
        axes.iter().for_each(|&axis| shape[axis] = 1);
        Self { shape, complex: self.complex, elements }
    }
}

/// Each index of a shape, in C order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<isize>> {
    (0..shape.iter().product()).map(move |mut rest: usize| {
        let mut index = vec![0; shape.len()];
        for (at, length) in index.iter_mut().zip(shape).rev() {
            (rest, *at) = (rest / length, (rest % length) as isize);
        }
        index
    })
}
