//! One call to the builder, as the tests describe it, and what it should give.

use super::reference::{self, Bounded, Dense};
use super::storage::{Storage, rounded};
use crate::support::Precision;
use fastrand::Rng;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::weight::weigh;
use ptxfft::program::{Builder, Edge, Map, Reduction, Transform, Value};
use ptxfft::{Complex, Format, Real, cast};
use std::fmt;
use std::ops::Range;

/// Each has the name and the arguments of the builder's method.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Input(Input),
    Scalar(Numbers),
    Constant(Vec<usize>, Numbers),
    Index(usize),
    Map(Map),
    /// The stage [`weigh`], with this table.
    Weigh(Numbers),
    Transform(Transform, Option<usize>),
    Reduce(Reduction, Vec<usize>),
    Slice {
        axis: usize,
        range: Range<usize>,
        step: usize,
    },
    Flip {
        axis: usize,
    },
    Pad {
        axis: usize,
        before: usize,
        after: usize,
    },
    Window {
        axis: usize,
        start: isize,
        length: usize,
        edge: Edge,
    },
    Roll {
        axis: usize,
        shift: isize,
    },
    Shear {
        axis: usize,
        by: usize,
        step: isize,
    },
    Frames {
        axis: usize,
        length: usize,
        hop: usize,
    },
    Permute(Vec<usize>),
    Reshape(Vec<usize>),
    Broadcast(Vec<usize>),
}

/// An input, and its data.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub storage: Storage,
    /// Its numbers are drawn from minus this to this, and rounded to the format.
    pub amplitude: f64,
    pub seed: u64,
}

#[derive(Clone, PartialEq)]
pub struct Numbers {
    pub values: Vec<Complex<f64>>,
    pub complex: bool,
}

impl Step {
    pub const VARIANTS: usize = 18;

    pub fn build<'p>(&self, p: &'p Builder, of: &[Value<'p>], precision: Precision) -> Value<'p> {
        match self.clone() {
            Self::Input(input) => p.input_from(input.storage.array(precision)),
            Self::Scalar(number) if number.complex => p.complex_scalar(),
            Self::Scalar(_) => p.scalar(),
            Self::Constant(shape, numbers) if numbers.complex => p.constant(shape, &numbers.values),
            Self::Constant(shape, Numbers { values, .. }) => {
                p.constant(shape, &Vec::from_iter(values.iter().map(|value| value.re)))
            }
            Self::Index(length) => p.index(length),
            Self::Map(map) => of[0].map(map, &of[1..]),
            Self::Weigh(weights) if precision == Precision::F32 => {
                weighed::<f32>(p, of[0], weights)
            }
            Self::Weigh(weights) => weighed::<f64>(p, of[0], weights),
            Self::Transform(transform, None) => of[0].transform(transform),
            Self::Transform(transform, Some(length)) => of[0].transform_to(transform, length),
            Self::Reduce(reduction, axes) => of[0].reduce(reduction, axes),
            Self::Slice { axis, range, step } => of[0].slice_by(axis, range, step),
            Self::Flip { axis } => of[0].flip(axis),
            Self::Pad { axis, before, after } => of[0].pad(axis, before, after),
            Self::Window { axis, start, length, edge } => of[0].window(axis, start, length, edge),
            Self::Roll { axis, shift } => of[0].roll(axis, shift),
            Self::Shear { axis, by, step } => of[0].shear(axis, by, step),
            Self::Frames { axis, length, hop } => of[0].frames(axis, length, hop),
            Self::Permute(order) => of[0].permute(order),
            Self::Reshape(shape) => of[0].reshape(shape),
            Self::Broadcast(shape) => of[0].broadcast(shape),
        }
    }

    pub fn evaluate(&self, of: &[&Dense], precision: Precision, batch: usize) -> Dense {
        let epsilon = precision.epsilon();
        let whole = |axis: usize| of[0].shape[axis];
        let wrap = |at: isize, axis: usize| at.rem_euclid(whole(axis) as isize);
        match *self {
            Self::Input(ref input) => {
                input.numbers(batch).dense(&input.storage.shape, precision, batch)
            }
            Self::Scalar(ref number) => number.dense(&[], precision, batch),
            Self::Constant(ref shape, ref numbers) => numbers.dense(shape, precision, batch),
            Self::Index(length) => {
                Numbers::real((0..length).map(|at| at as f64)).dense(&[length], precision, batch)
            }
            Self::Map(map) => reference::map(map, of, epsilon),
            Self::Weigh(ref weights) => {
                let weights = weights.dense(&of[0].shape, precision, batch);
                let product = reference::map(Map::Multiply, &[of[0], &weights], epsilon);
                let kept = if of[0].complex { Map::Copy } else { Map::Real };
                reference::map(kept, &[&product], epsilon)
            }
            Self::Transform(ref transform, length) => {
                reference::transform(transform, of[0], length, precision)
            }
            Self::Reduce(reduction, ref axes) => reference::reduce(reduction, of[0], axes, epsilon),
            Self::Slice { axis, ref range, step } => {
                let kept: Vec<_> = range.clone().step_by(step).collect();
                of[0].along(axis, kept.len(), |at| kept[at as usize] as isize)
            }
            Self::Flip { axis } => of[0].along(axis, whole(axis), |at| wrap(-1 - at, axis)),
            Self::Pad { axis, before, after } => {
                of[0].along(axis, before + whole(axis) + after, |at| at - before as isize)
            }
            Self::Window { axis, start, length, edge } => of[0].along(axis, length, |at| {
                if edge == Edge::Wrap { wrap(start + at, axis) } else { start + at }
            }),
            Self::Roll { axis, shift } => {
                of[0].along(axis, whole(axis), |at| wrap(at - shift, axis))
            }
            Self::Shear { axis, by, step } => of[0].gather(of[0].shape.clone(), |index| {
                index[axis] = wrap(index[axis] - step * index[by], axis);
            }),
            Self::Frames { axis, length, hop } => {
                let mut shape = of[0].shape.clone();
                shape.insert(axis + 1, length);
                shape[axis] = (0..=whole(axis) - length).step_by(hop).count();
                of[0].gather(shape, |index| {
                    let frame = index.remove(axis);
                    index[axis] += frame * hop as isize;
                })
            }
            Self::Permute(ref order) => of[0].permute(order),
            Self::Reshape(ref shape) => Dense { shape: shape.clone(), ..of[0].clone() },
            Self::Broadcast(ref shape) => of[0].broadcast(shape),
        }
    }
}

fn weighed<'p, T: Real>(p: &'p Builder, value: Value<'p>, weights: Numbers) -> Value<'p> {
    let entries: Vec<Complex<T>> = weights.values.into_iter().map(cast).collect();
    let stage = weigh::bind::<T>(p.add_table(&entries), Divisor::new(entries.len() as u32));
    // SAFETY: the table has an entry for each remainder.
    unsafe { value.stage(stage) }
}

impl Input {
    /// Noise that is large enough for its format to hold.
    pub fn new(storage: Storage, seed: u64) -> Self {
        let amplitude = if rounded(0.5, storage.format) == 0.0 { 100.0 } else { 1.0 };
        Self { storage, amplitude, seed }
    }

    /// A batch. In the gaps all bits are set, which is NaN in a float.
    pub fn memory(&self, batch: usize) -> Vec<u8> {
        let mut memory = vec![0xff; self.storage.bytes(batch)];
        let mut random = Rng::with_seed(self.seed);
        for place in self.storage.places(batch) {
            self.storage.encode(&mut memory[place], || self.amplitude * (2.0 * random.f64() - 1.0));
        }
        memory
    }

    fn numbers(&self, batch: usize) -> Numbers {
        let (storage, memory) = (&self.storage, self.memory(batch));
        let value = |place| match storage.decode(&memory[place]) {
            bytes if storage.format == Format::BOOL => {
                Complex::new(bytes.re.min(1.0), bytes.im.min(1.0))
            }
            value => value,
        };
        let values = storage.places(batch).into_iter().map(value).collect();
        Numbers { values, complex: storage.complex }
    }
}

impl Numbers {
    pub fn real(values: impl IntoIterator<Item = f64>) -> Self {
        Self { values: values.into_iter().map(Complex::from).collect(), complex: false }
    }

    /// Rounded to the precision, and repeated to fill a batch.
    fn dense(&self, shape: &[usize], precision: Precision, batch: usize) -> Dense {
        let narrow = |part| rounded(part, precision.format());
        let element = |z: &Complex<f64>| Bounded::exact(Complex::new(narrow(z.re), narrow(z.im)));
        let count = batch * shape.iter().product::<usize>();
        let elements = self.values.iter().cycle().take(count).map(element).collect();
        Dense { shape: shape.to_vec(), complex: self.complex, elements }
    }
}

impl fmt::Debug for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.values[..], self.complex) {
            ([only], true) => write!(f, "{only}"),
            ([only], false) => write!(f, "{}", only.re),
            (all, true) => write!(f, "{} complex values", all.len()),
            (all, false) => write!(f, "{} reals", all.len()),
        }
    }
}
