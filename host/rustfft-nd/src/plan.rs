//! Chains the axes of a job.

use crate::axis::Axis;
use crate::line::{Line, chain};
use crate::lines::{complex, real, trigonometric};
use crate::mirror::Mirror;
use crate::scratch::Scratch;
use crate::tasks::for_each_task;
use crate::{Job, Kind, Number, Result, Stop, Transform};
use bytemuck::{cast_slice, cast_slice_mut};
use rustfft::FftDirection::{self, Forward, Inverse};

pub fn new<T: Number>(job: &Job) -> Result<Box<dyn Transform<T>>> {
    let Job { kind, shape, axes, scale } = *job;
    let of = |shape: &[usize], complex| Axes::<T>::new(shape, complex);
    // The axes before the first transformed one are a batch.
    let first = axes.iter().min().copied().unwrap_or(shape.len());
    Ok(match kind {
        Kind::Complex(direction) => {
            Box::new(of(shape, true).complex(axes, direction)?.scaled(scale))
        }
        Kind::Trigonometric(which) => {
            let line = |length| Ok(chain(length, trigonometric::steps(which, length)?));
            Box::new(of(shape, false).along_each(axes, line)?.scaled(scale))
        }
        Kind::Real(Forward) => {
            let (&halved, others) = axes.split_last().expect("a real transform has an axis");
            Box::new(of(shape, false).real(halved)?.complex(others, Forward)?.scaled(scale))
        }
        Kind::Real(Inverse) => {
            let (&halved, others) = axes.split_last().expect("a real transform has an axis");
            let mut half = shape.to_vec();
            half[halved] = shape[halved] / 2 + 1;
            let last = of(&half, true).inverse_real(halved, shape[halved])?.scaled(scale);
            let others = of(&half, true).complex(others, Inverse)?;
            if others.passes.is_empty() {
                return Ok(Box::new(last));
            }
            let lens = [
                len_from(&half, first, true),
                len_from(&half, first, true),
                len_from(shape, first, false),
            ];
            through_scratch(lens, others, move |half, signal, stop| {
                last.run(Some(half), signal, stop)
            })
        }
        Kind::ComplexOfReals(direction) => {
            let halved =
                *axes.iter().max_by_key(|&&axis| (shape[axis] > 1, axis)).expect("it has an axis");
            let others: Vec<_> = axes.iter().copied().filter(|&axis| axis != halved).collect();
            let forward = of(shape, false).real(halved)?.complex(&others, Forward)?.scaled(scale);
            let mirror = Mirror {
                outer: (first..halved).map(|axis| (shape[axis], axes.contains(&axis))).collect(),
                length: shape[halved],
                inner: shape[halved + 1..].iter().product(),
                conjugates: direction == Inverse,
            };
            let lens = [
                len_from(shape, first, false),
                len_from(&forward.output.shape, first, true),
                len_from(shape, first, true),
            ];
            through_scratch(lens, forward, move |half, whole, stop| {
                mirror.run::<T>(cast_slice(half), cast_slice_mut(whole), stop)
            })
        }
    })
}

/// The real numbers in the part of an array from some axis on.
fn len_from(shape: &[usize], axis: usize, complex: bool) -> usize {
    shape[axis..].iter().product::<usize>() << u8::from(complex)
}

/// Transforms along some axes, one after another. All but the first run in place.
struct Axes<T> {
    input: Side,
    output: Side,
    /// Each with the numbers of the input and of the output that it and the earlier ones need at a time.
    passes: Vec<(Axis<T>, [usize; 2])>,
    /// The first of their axes.
    first: usize,
}

#[derive(Clone)]
struct Side {
    shape: Vec<usize>,
    complex: bool,
}

impl<T: Number> Axes<T> {
    fn new(shape: &[usize], complex: bool) -> Self {
        let input = Side { shape: shape.to_vec(), complex };
        Self { output: input.clone(), input, passes: Vec::new(), first: shape.len() }
    }

    /// With one more transform, whose results are `complex` or not.
    fn then(mut self, axis: usize, line: Box<dyn Line<T>>, complex: bool) -> Self {
        let (kinds, stride) =
            ([self.output.complex, complex], self.output.shape[axis + 1..].iter().product());
        (self.output.shape[axis], self.output.complex) =
            (line.lens()[1] >> u8::from(complex), complex);
        self.first = self.first.min(axis);
        let lens =
            [&self.input, &self.output].map(|side| len_from(&side.shape, self.first, side.complex));
        self.passes.push((Axis::new(line, kinds, stride), lens));
        self
    }

    /// The axis of the smallest stride comes first.
    fn along_each(
        mut self,
        axes: &[usize],
        line: impl Fn(usize) -> Result<Box<dyn Line<T>>>,
    ) -> Result<Self> {
        for axis in (0..self.output.shape.len()).rev().filter(|axis| axes.contains(axis)) {
            let (line, complex) = (line(self.output.shape[axis])?, self.output.complex);
            self = self.then(axis, line, complex);
        }
        Ok(self)
    }

    fn complex(self, axes: &[usize], direction: FftDirection) -> Result<Self> {
        let axes: Vec<_> =
            axes.iter().copied().filter(|&axis| self.output.shape[axis] > 1).collect();
        self.along_each(&axes, |length| complex::line(length, direction))
    }

    fn real(self, axis: usize) -> Result<Self> {
        let length = self.output.shape[axis];
        Ok(self.then(axis, chain(length, real::forward(length)?), true))
    }

    fn inverse_real(self, axis: usize, length: usize) -> Result<Self> {
        Ok(self.then(axis, chain(2 * (length / 2 + 1), real::inverse(length)?), false))
    }

    /// With no pass, every length is 1 and so is the scale.
    fn scaled(mut self, scale: f64) -> Self {
        self.passes.last_mut().into_iter().for_each(|(axis, _)| axis.scale = T::nearest(scale));
        self
    }

    /// A core takes a plane of a volume through both its axes while it has that in its cache.
    fn run_first(
        &self,
        passes: usize,
        input: Option<&[T]>,
        output: &mut [T],
        stop: Stop,
    ) -> Result<()> {
        match &self.passes[..passes] {
            [] => {
                input.inspect(|untransformed| output.copy_from_slice(untransformed));
                Ok(())
            }
            [(only, _)] => only.run(input, output, stop),
            [.., (last, lens)] => for_each_task(*lens, input, output, stop, &|input, output| {
                self.run_first(passes - 1, input, output, stop)?;
                last.run(None, output, stop)
            }),
        }
    }
}

impl<T: Number> Transform<T> for Axes<T> {
    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        self.run_first(self.passes.len(), input, output, stop)
    }
}

/// Has each core take whole items through `first` and `then`. They have so many numbers before, between and after.
fn through_scratch<T: Number>(
    [before, between, after]: [usize; 3],
    first: Axes<T>,
    then: impl Fn(&[T], &mut [T], Stop) -> Result<()> + Send + Sync + 'static,
) -> Box<dyn Transform<T>> {
    Box::new(move |input: Option<&[T]>, output: &mut [T], stop: Stop| {
        for_each_task([before, after], input, output, stop, &|input, output| {
            let mut held = Scratch::new(output.len() / after * between)?;
            first.run(input, &mut held, stop)?;
            then(&held, output, stop)
        })
    })
}

impl<T, F: Fn(Option<&[T]>, &mut [T], Stop) -> Result<()> + Send + Sync> Transform<T> for F {
    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        self(input, output, stop)
    }
}
