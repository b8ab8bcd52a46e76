//! The one checker: a transform of any kind and layout, against the oracle.

use super::oracle::{self, Array};
use super::{
    DEVICE, Placement, error_limit, error_of, is_smooth, real_noise, real_poison, run_placed,
    same_bits,
};
use ptxfft::{
    Algorithm, Complex, Device, Direction, Element, Fft, Format, Kind, Layout, Norm, Plan, Problem,
    Real, Type,
};
use rayon::prelude::*;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Errors are pooled over at least this many outputs.
const POOL: usize = 1000;
/// They are pooled over as many distinct inputs too, unless that takes more outputs than this.
const LARGEST_POOL: usize = 20_000;
/// How many of a sweep's failures are shown.
const SHOWN: usize = 5;

/// Complex, real, and the four types each of cosine and sine.
pub fn kinds() -> impl Iterator<Item = Kind> + Clone {
    let types = [Type::I, Type::II, Type::III, Type::IV];
    [Kind::Complex, Kind::Real]
        .into_iter()
        .chain(types.map(Kind::Cosine))
        .chain(types.map(Kind::Sine))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    pub const BOTH: [Self; 2] = [Self::F32, Self::F64];

    pub fn format(self) -> Format {
        if self == Self::F32 { Format::F32 } else { Format::F64 }
    }

    /// From 1 to the next number.
    pub fn epsilon(self) -> f64 {
        if self == Self::F32 { f32::EPSILON.into() } else { f64::EPSILON }
    }
}

/// A transform, and one way to run it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub kind: Kind,
    pub shape: Vec<usize>,
    pub axes: Vec<usize>,
    pub direction: Direction,
    pub norm: Norm,
    pub algorithm: Algorithm,
    pub input_shape: Option<Vec<usize>>,
    pub input_strides: Option<Vec<isize>>,
    pub output_strides: Option<Vec<isize>>,
    /// In place, if the transform can be.
    pub in_place: bool,
    /// As in [`Placement`].
    pub misaligned: [bool; 2],
    /// Items beyond those that pooling the error needs.
    pub spare_items: usize,
    /// The precision that [`check_all`] uses.
    pub precision: Precision,
    pub seed: u64,
}

impl Trial {
    /// A complex transform.
    pub fn new(shape: &[usize], seed: u64) -> Self {
        Self::of(Kind::Complex, shape, seed)
    }

    /// Every axis, in C order. All else is drawn from the seed, the shape and the kind.
    pub fn of(kind: Kind, shape: &[usize], seed: u64) -> Self {
        let numbers = shape.iter().copied().chain(kinds().position(|other| other == kind));
        let mix = |sum: u64, number: usize| sum.wrapping_mul(31).wrapping_add(number as u64);
        let mut random = fastrand::Rng::with_seed(numbers.fold(seed, mix));
        let is_small = shape.iter().product::<usize>() < 10_000;
        Self {
            kind,
            shape: shape.to_vec(),
            axes: (0..shape.len()).collect(),
            direction: random.choice([Direction::Forward, Direction::Inverse]).unwrap(),
            norm: random.choice([Norm::Backward, Norm::Ortho, Norm::Forward]).unwrap(),
            algorithm: Algorithm::Fused,
            input_shape: None,
            input_strides: None,
            output_strides: None,
            in_place: random.bool(),
            misaligned: [(); 2].map(|()| random.u8(..4) == 0),
            spare_items: if is_small { random.usize(0..3) } else { 0 },
            precision: random.choice(Precision::BOTH).unwrap(),
            seed,
        }
    }

    /// A complex transform, and a real one in each direction.
    pub fn fourier(shape: &[usize], seed: u64) -> [Self; 3] {
        let real = |direction| Self { direction, ..Self::of(Kind::Real, shape, seed) };
        [Self::new(shape, seed), real(Direction::Forward), real(Direction::Inverse)]
    }

    /// Those of [`fourier`](Self::fourier), and each cosine and sine transform that the shape has.
    pub fn every_kind(shape: &[usize], seed: u64) -> Vec<Self> {
        let others = kinds().skip(2).map(|kind| Self::of(kind, shape, seed));
        let others = others.filter(|trial| trial.fft().layouts().is_ok());
        Self::fourier(shape, seed).into_iter().chain(others).collect()
    }

    pub fn axes(self, axes: &[usize]) -> Self {
        Self { axes: axes.to_vec(), ..self }
    }

    pub fn in_both_precisions(self) -> [Self; 2] {
        Precision::BOTH.map(|precision| Self { precision, ..self.clone() })
    }

    pub fn fft(&self) -> Fft {
        let mut fft = Fft::of(self.kind, self.shape.clone())
            .axes(self.axes.clone())
            .direction(self.direction)
            .norm(self.norm)
            .algorithm(self.algorithm);
        fft = self.input_shape.iter().cloned().fold(fft, Fft::input_shape);
        fft = self.input_strides.iter().cloned().fold(fft, Fft::input_strides);
        self.output_strides.iter().cloned().fold(fft, Fft::output_strides)
    }

    /// The shapes of the input, once it is padded or cut, and of the output.
    pub fn shapes(&self) -> [Vec<usize>; 2] {
        let mut shapes = [self.shape.clone(), self.shape.clone()];
        if let (Kind::Real, Some(&axis)) = (self.kind, self.axes.last()) {
            shapes[usize::from(self.direction == Direction::Forward)][axis] =
                self.shape[axis] / 2 + 1;
        }
        shapes
    }

    /// The largest error that is right. It depends on the Fourier transforms underneath.
    pub fn error_limit<T>(&self) -> f64 {
        let period = |&axis: &usize| oracle::period(self.kind, self.shape[axis]);
        error_limit::<T>(self.axes.iter().map(period).all(is_smooth))
    }

    /// In both precisions, on the device under test.
    pub fn check(&self) {
        check_all(&DEVICE, self.clone().in_both_precisions());
    }

    /// Returns the error.
    #[track_caller]
    pub fn check_on<T: Real>(&self, device: &Device) -> f64 {
        self.outcome::<T>(device).unwrap_or_else(|failure| panic!("{failure}"))
    }

    /// The error, or what went wrong and all that it takes to see it again.
    fn outcome<T: Real>(&self, device: &Device) -> Result<f64, String> {
        catch_unwind(AssertUnwindSafe(|| self.measure::<T>(device))).map_err(|panic| {
            let cause = cause(&*panic);
            let (precision, limits) = (std::any::type_name::<T>(), device.limits());
            format!("{cause}\n  in {precision}: {self:?}\n  on {device}, with {limits:?}")
        })
    }

    fn measure<T: Real>(&self, device: &Device) -> f64 {
        let plan = Plan::<T>::new(device, self.fft()).unwrap_or_else(|error| panic!("{error}"));
        self.check_plan(device, &plan)
    }

    /// Checks a plan of this transform, and returns the error.
    pub fn check_plan<T: Real>(&self, device: &Device, plan: &Plan<T>) -> f64 {
        let [_, to] = self.fft().layouts().unwrap();
        let input = self.input::<T>(self.batch());
        let placement = self.placement(Problem::from(self.fft()).runs_in_place());
        let output = run_placed(device, plan, &input, placement);
        assert_output(output, &to, &self.reference(&input), self.error_limit::<T>())
    }

    /// Enough items to pool the error over.
    pub fn batch(&self) -> usize {
        let [from, to] = self.fft().layouts().unwrap();
        let distinct = from.count().min(from.extent.span);
        let pooling = POOL.div_ceil(distinct).min(LARGEST_POOL / to.count());
        POOL.div_ceil(to.count()).max(pooling) + self.spare_items
    }

    pub fn placement(&self, runs_in_place: bool) -> Placement {
        Placement { in_place: self.in_place && runs_in_place, misaligned: self.misaligned }
    }

    /// A batch of noise, as plain reals. What the transform must not read is poison.
    pub fn input<T: Real>(&self, batch: usize) -> Vec<T> {
        let ([layout, _], [shape, _]) = (self.fft().layouts().unwrap(), self.shapes());
        let parts = layout.extent.parts();
        let noise = real_noise::<T>(layout.extent.len_of(batch) * parts, self.seed);
        let mut input = real_poison(noise.len());
        for start in places(&layout, &shape, batch).flatten().map(|place| place * parts) {
            input[start..][..parts].copy_from_slice(&noise[start..][..parts]);
        }
        input
    }

    /// The oracle's output for a batch, in C order and without gaps.
    pub fn reference<E: Element>(&self, input: &[E]) -> Vec<Complex<f64>> {
        let input: &[E::Real] = bytemuck::cast_slice(input);
        let ([layout, _], [shape, _]) = (self.fft().layouts().unwrap(), self.shapes());
        let batch = layout.extent.batch_in(input.len() / layout.extent.parts()).unwrap();
        let read = |place| element(input, &layout, place);
        let values = places(&layout, &shape, batch).map(|place| place.map_or(Complex::ZERO, read));
        oracle::transform(self, Array { values: values.collect(), shape }).values
    }
}

/// Checks each trial in its own precision, on all cores, and reports the failures together.
#[track_caller]
pub fn check_all(device: &Device, trials: impl IntoIterator<Item = Trial>) {
    let trials: Vec<Trial> = trials.into_iter().collect();
    assert!(!trials.is_empty());
    let failure = |trial: &Trial| match trial.precision {
        Precision::F32 => trial.outcome::<f32>(device).err(),
        Precision::F64 => trial.outcome::<f64>(device).err(),
    };
    assert_none_failed(trials.par_iter().filter_map(failure).collect(), trials.len());
}

#[track_caller]
pub fn assert_none_failed(failures: Vec<String>, trials: usize) {
    let (failed, first) = (failures.len(), failures[..failures.len().min(SHOWN)].join("\n\n"));
    assert!(failed == 0, "{failed} of {trials} trials failed. The first:\n\n{first}");
}

/// The message of a panic.
pub fn cause(panic: &dyn Any) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}

/// Checks the elements of an output that started as poison, and its gaps. Returns the error.
pub fn assert_output<T: Real>(
    mut output: Vec<T>,
    layout: &Layout,
    expected: &[Complex<f64>],
    limit: f64,
) -> f64 {
    let result = elements(&output, layout);
    let error = error_of(&result, expected);
    assert!(
        error <= limit,
        "the error is {error:.2e}, and the limit {limit:.0e}; {}",
        worst(&result, expected, &layout.shape)
    );

    let parts = layout.extent.parts();
    for place in places(layout, &layout.shape, result.len() / layout.count()).flatten() {
        output[place * parts..][..parts].fill(T::narrow(f64::NAN));
    }
    assert!(same_bits(&output, &real_poison(output.len())), "wrote a gap of the output");
    error
}

/// The elements of a batch, in C order.
pub fn elements<T: Real>(reals: &[T], layout: &Layout) -> Vec<Complex<f64>> {
    let batch = layout.extent.batch_in(reals.len() / layout.extent.parts()).unwrap();
    let places = places(layout, &layout.shape, batch).flatten();
    places.map(|place| element(reals, layout, place)).collect()
}

/// Where each element of a batch of `shape` lies in `layout`, in C order, unless it is beyond the
/// layout's own shape.
fn places(layout: &Layout, shape: &[usize], batch: usize) -> impl Iterator<Item = Option<usize>> {
    let mut item = vec![Some(layout.origin as isize)];
    for ((&length, &held), &stride) in shape.iter().zip(&layout.shape).zip(&layout.strides) {
        let line = |start: Option<isize>| {
            (0..length).map(move |at| {
                start.filter(|_| at < held).map(|start| start + at as isize * stride)
            })
        };
        item = item.into_iter().flat_map(line).collect();
    }
    let pitch = layout.extent.pitch;
    (0..batch * item.len())
        .map(move |at| item[at % item.len()].map(|place| at / item.len() * pitch + place as usize))
}

fn element<T: Real>(reals: &[T], layout: &Layout, place: usize) -> Complex<f64> {
    match layout.extent.complex {
        true => Complex::new(reals[2 * place].widen(), reals[2 * place + 1].widen()),
        false => reals[place].widen().into(),
    }
}

/// Describes the element that is furthest off.
fn worst(result: &[Complex<f64>], expected: &[Complex<f64>], shape: &[usize]) -> String {
    // Without its sign, NaN is the largest.
    let off = |at: &usize| (result[*at] - expected[*at]).norm_sqr().abs();
    let at = (0..result.len()).rev().max_by(|a, b| off(a).total_cmp(&off(b))).unwrap();
    let (mut index, mut item) = (shape.to_vec(), at);
    for length in index.iter_mut().rev() {
        (item, *length) = (item / *length, item % *length);
    }
    let items = result.len() / shape.iter().product::<usize>();
    format!("element {index:?} of item {item} of {items} is {}, not {}", result[at], expected[at])
}
