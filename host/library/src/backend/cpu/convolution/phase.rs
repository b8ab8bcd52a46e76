//! What a phase correlation does before and after each transform, by the rules of [`gpu_kernels::phase`].

use super::region::Region;
use crate::{Complex, Real, Result, cast, host_memory};
use crate::{Convolution, Layout};
use gpu_kernels::phase::{Rule, Survey, phase};
use std::ops::Range;

/// For the signal, or for the filter.
pub struct Whitening {
    rule: Rule,
    /// The shape with one element for each of the arrays that are transformed on their own.
    arrays: Vec<usize>,
    padded: Vec<usize>,
    bins: Vec<usize>,
}

impl Whitening {
    pub fn new<T>(survey: &Surveyed, padded: Vec<usize>, bins: Vec<usize>) -> Self {
        Self { rule: survey.rule::<T>(), arrays: survey.shape(), padded, bins }
    }

    /// Subtracts each array's offset from its padded values, and returns each one's floor.
    pub fn level<T: Real>(&self, values: &mut [T], parts: usize) -> Result<Vec<f64>> {
        let widen =
            |value: &[T]| Complex::new(value[0].widen(), value.get(1).map_or(0.0, |im| im.widen()));
        let count = self.arrays.iter().product();
        let mut surveys = host_memory::with_room(count)?;
        self.for_each_run(&self.padded, |run, array| {
            let values = &values[super::scaled(run, parts)];
            if array == surveys.len() {
                surveys.push((Survey::empty(), widen(&values[..parts])));
            }
            let (survey, first) = &mut surveys[array];
            values.chunks(parts).for_each(|value| self.rule.add(survey, *first, widen(value)));
        });
        let levels = |array: usize| self.rule.levels(surveys[array].0, surveys[array].1);
        let mut floors = host_memory::zeros(count)?;
        self.for_each_run(&self.padded, |run, array| {
            let levels = levels(array);
            let [coarse, fine] = levels.offset;
            floors[array] = levels.floor;
            if coarse == Complex::ZERO {
                return;
            }
            for value in values[super::scaled(run, parts)].chunks_mut(parts) {
                let Complex { re, im } = widen(value) - coarse - fine;
                value.iter_mut().zip([re, im]).for_each(|(to, part)| *to = T::narrow(part));
            }
        });
        Ok(floors)
    }

    pub fn whiten<T: Real>(&self, spectrum: &mut [Complex<T>], floors: &[f64]) {
        self.for_each_run(&self.bins, |run, array| {
            spectrum[run].iter_mut().for_each(|bin| *bin = cast(phase(cast(*bin), floors[array])));
        });
    }

    /// Visits, in order, each run of neighbours that belong to one array, with that array's number.
    fn for_each_run(&self, shape: &[usize], mut visit: impl FnMut(Range<usize>, usize)) {
        let outer = self.arrays.iter().rposition(|&count| count > 1).map_or(0, |axis| axis + 1);
        let len: usize = shape[outer..].iter().product();
        let with_spare_axis = |shape: &[usize]| [&[1], &shape[..outer]].concat();
        Region::new(&with_spare_axis(shape), &with_spare_axis(&self.arrays), |_| 0).for_each_run(
            |runs, arrays| {
                runs.zip(arrays).for_each(|(run, array)| visit(run * len..(run + 1) * len, array))
            },
        );
    }
}

/// The signal or the filter, as the arrays that are each transformed on their own.
pub struct Surveyed<'a> {
    layout: &'a Layout,
    axes: Vec<usize>,
    /// How many arrays an item has, and how many values each of those.
    values: usize,
    is_padded: bool,
}

impl<'a> Surveyed<'a> {
    pub fn new(problem: &Convolution, layout: &'a Layout) -> Self {
        let axes = problem.summed_axes();
        let values = axes.iter().map(|&axis| layout.shape[axis]).product();
        let is_padded = axes.iter().any(|&axis| layout.shape[axis] < problem.signal[axis]);
        Self { layout, axes, values, is_padded }
    }

    pub fn rule<T>(&self) -> Rule {
        Rule::new::<T>(self.values, self.is_padded)
    }

    /// The layout's shape, with one element for each array.
    pub fn shape(&self) -> Vec<usize> {
        let mut shape = self.layout.shape.clone();
        self.axes.iter().for_each(|&axis| shape[axis] = 1);
        shape
    }
}
