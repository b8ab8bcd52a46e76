//! A transform with a product fused into some of its places, against the oracle.

use crate::support::{
    Precision, Trial, assert_none_failed, assert_output, cause, elements, noise, run_placed,
};
use fastrand::Rng;
use gpu_kernels::divisor::Divisor;
use gpu_kernels::weight::weigh;
use ptxfft::stage::Call;
use ptxfft::{Complex, Device, Direction, Layout, Pipeline, Plan, Problem, Real, cast};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Before,
    Between,
    After,
}

pub const EVERYWHERE: [Place; 3] = [Place::Before, Place::Between, Place::After];

impl Place {
    /// Noise of a prime period, so that a wrong index shows.
    fn weights<T: Real>(self) -> Vec<Complex<T>> {
        let period = [4099, 4111, 4127][self as usize];
        noise::<f32>(period, period as u64).into_iter().map(cast).collect()
    }

    /// # Safety
    /// As for the method of `Pipeline`.
    pub unsafe fn add(self, pipeline: Pipeline, stage: Call) -> Pipeline {
        // SAFETY: the caller's promise is the same.
        unsafe {
            match self {
                Self::Before => pipeline.before(stage),
                Self::Between => pipeline.between(stage),
                Self::After => pipeline.after(stage),
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Staged {
    pub trial: Trial,
    pub places: Vec<Place>,
}

impl Staged {
    /// With a stage between transforms, the trial becomes a forward one with no output strides.
    pub fn new(mut trial: Trial, places: &[Place]) -> Self {
        if places.contains(&Place::Between) {
            (trial.direction, trial.output_strides) = (Direction::Forward, None);
        }
        Self { trial, places: places.to_vec() }
    }

    /// One place or more.
    pub fn places(random: &mut Rng) -> Vec<Place> {
        let chosen = random.usize(1..8);
        EVERYWHERE.into_iter().filter(|&place| chosen >> place as usize & 1 == 1).collect()
    }

    pub fn pipeline<T: Real>(&self) -> Pipeline {
        self.places.iter().fold(Pipeline::new(self.trial.fft()), |mut pipeline, place| {
            let weights = place.weights::<T>();
            let table = pipeline.add_table(&weights);
            // SAFETY: the table has an entry for each remainder.
            unsafe {
                place.add(pipeline, weigh::bind::<T>(table, Divisor::new(weights.len() as u64)))
            }
        })
    }

    pub fn check_on<T: Real>(&self, device: &Device) {
        let pipeline = self.pipeline::<T>();
        let [from, to] = pipeline.layouts().unwrap();
        let runs_in_place = Problem::from(pipeline.clone()).runs_in_place();
        let plan = Plan::<T>::new(device, pipeline).unwrap();

        let input = self.trial.input::<T>(self.trial.batch());
        let output = run_placed(device, &plan, &input, self.trial.placement(runs_in_place));
        let transforms = if self.places.contains(&Place::Between) { 2.0 } else { 1.0 };
        let expected = self.reference(elements(&input, &from), [&from, &to]);
        assert_output(output, &to, &expected, transforms * self.trial.error_limit::<T>());
    }

    /// From the input's elements to the output's, both in C order.
    fn reference(&self, input: Vec<Complex<f64>>, [from, to]: [&Layout; 2]) -> Vec<Complex<f64>> {
        let first = Trial { input_strides: None, ..self.trial.clone() };
        let mut values = transform(&first, self.weighed(Place::Before, input), from);
        if self.places.contains(&Place::Between) {
            let [_, spectrum] = first.fft().layouts().unwrap();
            let back = Trial { direction: Direction::Inverse, input_shape: None, ..first };
            values = transform(&back, self.weighed(Place::Between, values), &spectrum);
        }
        let kept = |value: Complex<f64>| if to.extent.complex { value } else { value.re.into() };
        self.weighed(Place::After, values).into_iter().map(kept).collect()
    }

    fn weighed(&self, place: Place, mut values: Vec<Complex<f64>>) -> Vec<Complex<f64>> {
        if self.places.contains(&place) {
            let weights = place.weights::<f64>();
            values
                .iter_mut()
                .zip(weights.iter().cycle())
                .for_each(|(value, weight)| *value *= weight);
        }
        values
    }
}

fn transform(trial: &Trial, values: Vec<Complex<f64>>, from: &Layout) -> Vec<Complex<f64>> {
    match from.extent.complex {
        true => trial.reference(&values),
        false => trial.reference(&Vec::from_iter(values.iter().map(|value| value.re))),
    }
}

/// Checks each in its trial's precision, on all cores, and names those that fail.
#[track_caller]
pub fn check_all(device: &Device, cases: impl IntoIterator<Item = Staged>) {
    let cases: Vec<Staged> = cases.into_iter().collect();
    assert!(!cases.is_empty());
    let check = |case: &Staged| match case.trial.precision {
        Precision::F32 => case.check_on::<f32>(device),
        Precision::F64 => case.check_on::<f64>(device),
    };
    let failure = |case| {
        let panic = catch_unwind(AssertUnwindSafe(|| check(case))).err()?;
        Some(format!("{}\n  {case:?}", cause(&*panic)))
    };
    assert_none_failed(cases.par_iter().filter_map(failure).collect(), cases.len());
}
