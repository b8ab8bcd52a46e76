//! Chains the axes of a job.

use crate::axis::{Axis, Line, for_each_task};
use crate::memory::workspace;
use crate::{Job, Kind, Number, Result, Stop, Transform, complex, real, trigonometric};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use rayon::prelude::*;
use rustfft::FftDirection;

/// The numbers that a core scales at a time. Only an item that is too large for its cache has more.
const SCALED_AT_ONCE: usize = 1 << 18;

pub fn new<T: Number>(job: &Job) -> Result<Box<dyn Transform<T>>> {
    let Job { kind, shape, axes, scale, aim } = *job;
    // The axes before the first transformed one are a batch.
    let item_len = |shape: &[usize]| -> usize {
        shape[axes.iter().min().copied().unwrap_or(shape.len())..].iter().product()
    };
    let complex_axes = |shape: &[usize], axes: &[usize], direction| {
        // rustfft would turn an infinity into NaN on an axis that needs no work.
        let axes: Vec<_> = axes.iter().copied().filter(|&axis| shape[axis] > 1).collect();
        Axes::new(shape, &axes, |length| Ok(Box::new(complex::plan::<T>(length, direction, aim)?)))
    };
    Ok(match kind {
        Kind::Complex(direction) => {
            let axes = complex_axes(shape, axes, direction)?;
            scaled([item_len(shape); 2], scale, move |input, output, stop| {
                axes.run(input, output, stop)
            })
        }
        Kind::Trigonometric(which) => {
            let scale = scale * trigonometric::GAIN.powi(axes.len() as i32);
            let line =
                |length| Ok(Box::new(trigonometric::Plan::<T>::new(which, length, aim)?) as _);
            let axes = Axes::new(shape, axes, line)?;
            scaled([item_len(shape); 2], scale, move |input, output, stop| {
                axes.run(input, output, stop)
            })
        }
        Kind::Real(direction) => {
            let (&halved, others) = axes.split_last().expect("a real transform has an axis");
            let mut half = shape.to_vec();
            half[halved] = shape[halved] / 2 + 1;
            let others = complex_axes(&half, others, direction)?;
            if direction == FftDirection::Forward {
                let first = Axis::new(real::forward(shape[halved], aim)?, shape, halved);
                let lens = [item_len(shape), item_len(&half)];
                return Ok(scaled(lens, scale, move |signal, half, stop| {
                    first.run(signal, half, stop)?;
                    others.run(None, half, stop)
                }));
            }
            let last = Axis::new(real::inverse::<T>(shape[halved], aim)?, shape, halved);
            scaled([item_len(&half), item_len(shape)], scale, move |half, signal, stop| {
                last.run(others.applied_to(half, stop)?.as_deref().or(half), signal, stop)
            })
        }
    })
}

/// Transforms that keep the shape, with the axis of the smallest stride first.
struct Axes<E>(Vec<Axis<E, E>>);

impl<E: Pod + Send + Sync> Axes<E> {
    fn new(
        shape: &[usize],
        axes: &[usize],
        line: impl Fn(usize) -> Result<Box<dyn Line<E, E>>>,
    ) -> Result<Self> {
        let chosen = (0..shape.len()).rev().filter(|axis| axes.contains(axis));
        let axis = |axis| Ok(Axis::new(line(shape[axis])?, shape, axis));
        chosen.map(axis).collect::<Result<_>>().map(Self)
    }

    fn run(&self, mut input: Option<&[E]>, output: &mut [E], stop: Stop) -> Result<()> {
        for axis in &self.0 {
            axis.run(input.take(), output, stop)?;
        }
        if let Some(untransformed) = input {
            output.copy_from_slice(untransformed);
        }
        Ok(())
    }
}

impl<T: Number> Axes<Complex<T>> {
    /// The result in memory of its own, unless there is nothing to do.
    fn applied_to(
        &self,
        input: Option<&[Complex<T>]>,
        stop: Stop,
    ) -> Result<Option<Vec<Complex<T>>>> {
        let Some(values) = input.filter(|_| !self.0.is_empty()) else { return Ok(None) };
        let mut result = workspace(values.len())?;
        self.run(input, &mut result, stop)?;
        Ok(Some(result))
    }
}

/// Has each core do `work` on whole items of these lengths, and scale them while they are in its cache.
fn scaled<T: Number, I: Pod + Sync, O: Pod + Send>(
    item_lens: [usize; 2],
    scale: f64,
    work: impl Fn(Option<&[I]>, &mut [O], Stop) -> Result<()> + Send + Sync + 'static,
) -> Box<dyn Transform<T>> {
    let scale = T::nearest(scale);
    Box::new(move |input: Option<&[T]>, output: &mut [T], stop: Stop| {
        for_each_task(
            item_lens,
            input.map(cast_slice),
            cast_slice_mut(output),
            stop,
            |input, items| {
                work(input, items, stop)?;
                if scale != T::one() {
                    cast_slice_mut::<O, T>(items).par_chunks_mut(SCALED_AT_ONCE).for_each(|part| {
                        part.iter_mut().for_each(|value| *value = *value * scale);
                    });
                }
                Ok(())
            },
        )
    })
}

impl<T, F: Fn(Option<&[T]>, &mut [T], Stop) -> Result<()> + Send + Sync> Transform<T> for F {
    fn run(&self, input: Option<&[T]>, output: &mut [T], stop: Stop) -> Result<()> {
        self(input, output, stop)
    }
}
