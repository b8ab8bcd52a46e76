//! The checker: a convolution of seeded noise, between guards, against direct sums.

use super::direct::{self, Value, index_of, place_of};
use crate::support::{
    DEVICE, Placement, Precision, error_limit, is_smooth, real_noise, run_placed, run_slices,
};
use bytemuck::cast_slice;
use ptxfft::{Complex, Convolution, Device, DeviceChoice, Filter, Method, Mode, Operation, Real};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Errors are pooled over this many outputs, unless that takes more than `LARGEST_INPUT` inputs.
const POOL: usize = 1000;
const LARGEST_INPUT: usize = 100_000;
/// With more terms than this, only some outputs are summed. The CPU back end in `f64` checks the rest.
const MOST_TERMS: usize = 1 << 22;
/// How many of a sweep's failures are shown.
const SHOWN: usize = 8;

/// A convolution, and one way to run it.
#[derive(Clone, Debug)]
pub struct Case {
    pub signal: Vec<usize>,
    pub filter: Vec<usize>,
    pub complex: [bool; 2],
    pub axes: Vec<usize>,
    pub mode: Mode,
    pub operation: Operation,
    pub method: Method,
    pub hop: Option<usize>,
    pub precision: Precision,
    /// A cap on a block's shared memory.
    pub shared_kib: Option<u32>,
    /// Items beyond those that the pool needs.
    pub spare_items: usize,
    pub misaligned: [bool; 2],
    pub seed: u64,
}

impl Case {
    /// Complex arrays in `f32`, over every axis.
    pub fn new(signal: &[usize], filter: &[usize], mode: Mode) -> Self {
        Self {
            signal: signal.to_vec(),
            filter: filter.to_vec(),
            complex: [true; 2],
            axes: (0..signal.len()).collect(),
            mode,
            operation: Operation::Convolve,
            method: Method::Cheapest,
            hop: None,
            precision: Precision::F32,
            shared_kib: None,
            spare_items: 1,
            misaligned: [false; 2],
            seed: 0,
        }
    }

    pub fn real(self) -> Self {
        Self { complex: [false; 2], ..self }
    }

    pub fn axes(self, axes: &[usize]) -> Self {
        Self { axes: axes.to_vec(), ..self }
    }

    pub fn correlate(self) -> Self {
        Self { operation: Operation::Correlate, ..self }
    }

    pub fn phase(self) -> Self {
        Self { operation: Operation::PhaseCorrelate, mode: Mode::Circular, ..self }
    }

    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    pub fn double(self) -> Self {
        Self { precision: Precision::F64, ..self }
    }

    pub fn shared_kib(self, kib: u32) -> Self {
        Self { shared_kib: Some(kib), ..self }
    }

    pub fn problem(&self) -> Convolution {
        let problem = Convolution::new(&*self.signal, &*self.filter);
        let problem = problem.complex(self.complex[0], self.complex[1]).axes(&*self.axes);
        let problem = self.hop.into_iter().fold(problem, Convolution::hop);
        let problem = problem.mode(self.mode).method(self.method);
        match self.operation {
            Operation::Convolve => problem,
            Operation::Correlate => problem.correlate(),
            Operation::PhaseCorrelate => problem.phase_correlate(),
        }
    }

    /// `device`, with the case's cap.
    pub fn device(&self, device: &Device) -> Device {
        device.with_shared_cap(self.shared_kib.map_or(u32::MAX, |kib| kib << 10))
    }

    /// The filter with these values, as plain reals.
    #[track_caller]
    pub fn prepare<T: Real>(&self, device: &Device, values: &[T]) -> Filter<T> {
        let (device, problem) = (&self.device(device), self.problem());
        let filter = match self.complex[1] {
            true => Filter::new(device, problem, cast_slice::<T, Complex<T>>(values)),
            false => Filter::new(device, problem, values),
        };
        filter.unwrap_or_else(|error| panic!("{error}"))
    }

    /// The result on the device under test. All three are plain reals.
    pub fn run<T: Real>(&self, signals: &[T], filter: &[T]) -> Vec<T> {
        run_placed(&DEVICE, &self.prepare(&DEVICE, filter), signals, Placement::default())
    }

    /// A batch of signals and a filter, as plain reals.
    pub fn data<T: Real>(&self, batch: usize) -> [Vec<T>; 2] {
        let [signal, filter, _] = self.problem().layouts().unwrap();
        [(signal, batch, 0), (filter, 1, 1)].map(|(layout, batch, salt)| {
            let (parts, seed) = (layout.extent.parts(), 2 * self.seed + salt);
            let mut data = real_noise(layout.extent.len_of(batch) * parts, seed);
            if self.operation == Operation::PhaseCorrelate {
                let items = data.chunks_mut(layout.count() * parts);
                items.for_each(|item| self.add_spikes(item, &layout.shape, seed));
            }
            data
        })
    }

    /// The phase of a bin near zero is mostly rounding. A spike in each array keeps its bins from there.
    fn add_spikes<T: Real>(&self, item: &mut [T], shape: &[usize], seed: u64) {
        let count: usize = shape.iter().product();
        let spike = index_of(fastrand::Rng::with_seed(seed).usize(..count), shape);
        let points: usize = self.axes.iter().map(|&axis| shape[axis]).product();
        for (place, element) in item.chunks_mut(item.len() / count).enumerate() {
            let index = index_of(place, shape);
            if self.axes.iter().all(|&axis| index[axis] == spike[axis]) {
                element[0] = T::narrow(element[0].widen() + 1.5 * (points as f64).sqrt());
            }
        }
    }

    pub fn error_limit<T>(&self) -> f64 {
        let smooth = self.axes.iter().all(|&axis| is_smooth(self.signal[axis]));
        error_limit::<T>(false) * if smooth || self.mode != Mode::Circular { 1.0 } else { 2.0 }
    }

    fn check<T: Real>(&self, device: &Device) {
        let [from, _, to] = self.problem().layouts().unwrap();
        assert_eq!(to.shape, direct::result_shape(self));
        let pooled = POOL.div_ceil(to.count()).min(LARGEST_INPUT.div_ceil(from.count()));
        let [signals, filter] = self.data::<T>(pooled + self.spare_items);
        let placement = Placement { in_place: false, misaligned: self.misaligned };
        let result = run_placed(device, &self.prepare(device, &filter), &signals, placement);
        self.compare(&signals, &filter, &result);
    }

    /// Checks the result for a batch. All three are plain reals.
    pub fn compare<T: Real>(&self, signals: &[T], filter: &[T], result: &[T]) {
        let [from, taps, to] = self.problem().layouts().unwrap();
        let (x, h) = (values(signals, self.complex[0]), values(filter, self.complex[1]));
        let y = values(result, to.extent.complex);
        let signal = |item: usize| &x[item * from.extent.pitch..][..from.count()];
        let batch = from.extent.batch_in(x.len()).unwrap();
        assert_eq!(y.len(), batch * to.count());
        if self.operation == Operation::PhaseCorrelate {
            let items =
                (0..batch).flat_map(|item| direct::phase_correlation(self, signal(item), &h));
            return self.assert_close::<T>(&y, items.enumerate(), 0.0);
        }

        let terms = self.axes.iter().map(|&axis| from.shape[axis].min(taps.shape[axis]));
        let summed = (MOST_TERMS / terms.product::<usize>()).max(POOL);
        let places = match summed < y.len() {
            true => fastrand::Rng::with_seed(self.seed).choose_multiple(0..y.len(), summed),
            false => (0..y.len()).collect(),
        };
        let sum = |&place: &usize| {
            direct::element(self, signal(place / to.count()), &h, &index_of(place, &to.shape))
        };
        let (sums, terms): (Vec<_>, Vec<_>) = places.iter().map(sum).unzip();
        // A few taps may be small by chance. Then the error is measured against the usual result.
        let power =
            |data: &[Value]| data.iter().map(Value::norm_sqr).sum::<f64>() / data.len() as f64;
        let usual = terms.iter().sum::<usize>() as f64 * power(&x) * power(&h);
        self.assert_close::<T>(&y, places.into_iter().zip(sums), usual);

        if summed < y.len() {
            let widen = |data: &[T]| data.iter().map(|value| value.widen()).collect::<Vec<_>>();
            let cpu = self.prepare(&Device::open(DeviceChoice::Cpu).unwrap(), &widen(filter));
            let mut all = vec![0.0; result.len()];
            run_slices(&cpu, Some(&widen(signals)), &mut all).unwrap();
            self.assert_close::<T>(
                &y,
                values(&all, to.extent.complex).into_iter().enumerate(),
                0.0,
            );
        }
    }

    /// Compares the places that have an expected value. Their energy counts as at least `least_energy`.
    fn assert_close<T>(
        &self,
        result: &[Value],
        expected: impl Iterator<Item = (usize, Value)>,
        least_energy: f64,
    ) {
        let expected: Vec<_> = expected.collect();
        // Without its sign, NaN is the largest.
        let off = |&(place, value): &(usize, Value)| (result[place] - value).norm_sqr().abs();
        let energy: f64 = expected.iter().map(|(_, value)| value.norm_sqr()).sum();
        let error = (expected.iter().map(off).sum::<f64>() / energy.max(least_energy)).sqrt();
        let (place, value) =
            *expected.iter().rev().max_by(|a, b| off(a).total_cmp(&off(b))).unwrap();
        let (shape, limit) = (direct::result_shape(self), self.error_limit::<T>());
        let index = index_of(place, &shape);
        let item = (place - place_of(&index, &shape)) / shape.iter().product::<usize>();
        assert!(
            error <= limit,
            "the error is {error:.2e}, and the limit {limit:.1e}; element {index:?} of {shape:?} in item {item} is {}, not {value}",
            result[place]
        );
    }
}

/// Plain reals as complex values.
pub fn values<T: Real>(reals: &[T], complex: bool) -> Vec<Value> {
    let value =
        |parts: &[T]| Value::new(parts[0].widen(), parts.get(1).map_or(0.0, |im| im.widen()));
    reals.chunks(1 + usize::from(complex)).map(value).collect()
}

/// Checks cases on all cores, and reports the failures together.
#[track_caller]
pub fn check_all(device: &Device, cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<Case> = cases.into_iter().collect();
    assert!(!cases.is_empty());
    let failure = |case: &Case| {
        let check = || match case.precision {
            Precision::F32 => case.check::<f32>(device),
            Precision::F64 => case.check::<f64>(device),
        };
        let panic = catch_unwind(AssertUnwindSafe(check)).err()?;
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Some(format!("{cause}\n  in {case:?}\n  on {device}"))
    };
    let failures: Vec<String> = cases.par_iter().filter_map(failure).collect();
    let (failed, first) = (failures.len(), failures[..failures.len().min(SHOWN)].join("\n\n"));
    assert!(failed == 0, "{failed} of {} cases failed. The first:\n\n{first}", cases.len());
}
