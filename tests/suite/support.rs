//! The device under test, seeded data, and the one checker.

use ptxfft::planner::{Limits, has_radices};
use ptxfft::{Algorithm, Complex, Device, DeviceChoice, Direction, Fft, Norm, Plan, Real, cast};
use rustfft::{FftDirection, FftPlannerScalar};
use std::io::Write;
use std::sync::LazyLock;

/// Errors are pooled over at least this many outputs.
const POOL: usize = 1000;
/// The values on each side of an output that must stay as they were.
const GUARD: usize = 2049;

pub const CARDS: [Limits; 4] = [Limits::SM_75, Limits::SM_80, Limits::SM_89, Limits::SM_90];

pub static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    let choice = DeviceChoice::from_env().unwrap().unwrap_or(DeviceChoice::Simulator);
    Device::open(choice).unwrap()
});

/// The limits to choose sizes by. The CPU has none, and gets the simulator's sizes.
pub fn limits() -> Limits {
    DEVICE.limits().unwrap_or(Limits::SM_90)
}

/// Says that the current test does not apply. It writes past the harness, which would hide it.
#[allow(clippy::explicit_write)]
pub fn skip(reason: &str) {
    let test = std::thread::current();
    writeln!(std::io::stderr(), "skipped {}: {reason}", test.name().unwrap()).unwrap();
}

pub fn noise<T: Real>(len: usize, seed: u64) -> Vec<Complex<T>> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| cast(Complex::new(random.f64() - 0.5, random.f64() - 0.5))).collect()
}

pub fn poison<T: Real>(len: usize) -> Vec<Complex<T>> {
    vec![cast(Complex::new(f64::NAN, f64::NAN)); len]
}

pub fn same_bits<T: Real>(a: &[Complex<T>], b: &[Complex<T>]) -> bool {
    bytemuck::cast_slice::<_, u8>(a) == bytemuck::cast_slice::<_, u8>(b)
}

/// A length from 1 to `most` that the kernels support, spread evenly over the octaves.
pub fn smooth_length(random: &mut fastrand::Rng, most: usize) -> usize {
    let length = (most as f64).powf(random.f64()).round() as usize;
    (1..=length).rev().find(|&length| has_radices(length)).unwrap()
}

#[track_caller]
pub fn assert_close<T: Real>(
    result: &[Complex<T>],
    expected: &[Complex<f64>],
    what: &dyn std::fmt::Debug,
) {
    assert_eq!(result.len(), expected.len());
    let off: f64 =
        result.iter().zip(expected).map(|(&a, b)| (cast::<T, f64>(a) - b).norm_sqr()).sum();
    let error = (off / expected.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt();
    let (name, limit) = if size_of::<T>() == 4 { ("f32", 3e-7) } else { ("f64", 1e-15) };
    assert!(
        error <= limit,
        "{what:?} in {name}: the error is {error:.2e}, and the limit {limit:.0e}"
    );
}

/// Runs a plan into a poisoned output between guards. Checks that the guards and the input are intact.
pub fn run_guarded<T: Real>(
    device: &Device,
    plan: &Plan<T>,
    input: &[Complex<T>],
    in_place: bool,
) -> Vec<Complex<T>> {
    let guard = noise::<T>(GUARD, 99);
    let middle = if in_place { input.to_vec() } else { poison(input.len()) };
    let mut whole = [&guard[..], &middle, &guard].concat();
    let inside = GUARD..GUARD + input.len();
    if device.card().is_some() {
        let (source, target) = (device.upload(input).unwrap(), device.upload(&whole).unwrap());
        let to = target.device_address().unwrap() + size_of_val(&guard[..]) as u64;
        let from = if in_place { to } else { source.device_address().unwrap() };
        // SAFETY: both addresses have the whole batch, and the buffers outlive the download.
        unsafe {
            plan.enqueue_raw(std::ptr::null_mut(), from, to, None, input.len() / plan.input().pitch)
        }
        .unwrap();
        target.download(&mut whole).unwrap();
        assert!(same_bits(&source.to_vec().unwrap(), input), "the input was changed");
    } else if in_place {
        plan.run_in_place(&mut whole[inside.clone()]).unwrap_or_else(|error| panic!("{error}"));
    } else {
        plan.run(input, &mut whole[inside.clone()]).unwrap_or_else(|error| panic!("{error}"));
    }
    assert!(same_bits(&whole[..GUARD], &guard), "wrote before the output");
    assert!(same_bits(&whole[inside.end..], &guard), "wrote past the output");
    whole[inside].to_vec()
}

/// A transform, and one way to run it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub shape: Vec<usize>,
    pub axes: Vec<usize>,
    pub direction: Direction,
    pub norm: Norm,
    pub algorithm: Algorithm,
    pub in_place: bool,
    /// Items beyond those that pooling the error needs.
    pub spare_items: usize,
}

impl Trial {
    /// Every axis. The direction, the scaling, the placement and the batch are drawn from the seed.
    pub fn new(shape: &[usize], seed: u64) -> Self {
        let mut random =
            fastrand::Rng::with_seed(shape.iter().fold(seed, |sum, &n| sum * 31 + n as u64));
        Self {
            shape: shape.to_vec(),
            axes: (0..shape.len()).collect(),
            direction: random.choice([Direction::Forward, Direction::Inverse]).unwrap(),
            norm: random.choice([Norm::Backward, Norm::Ortho, Norm::Forward]).unwrap(),
            algorithm: Algorithm::Fused,
            in_place: random.bool(),
            spare_items: if shape.iter().product::<usize>() < 30_000 {
                random.usize(0..3)
            } else {
                0
            },
        }
    }

    pub fn axes(self, axes: &[usize]) -> Self {
        Self { axes: axes.to_vec(), ..self }
    }

    pub fn fft(&self) -> Fft {
        Fft::new(self.shape.clone())
            .axes(self.axes.clone())
            .direction(self.direction)
            .norm(self.norm)
            .algorithm(self.algorithm)
    }

    /// In both precisions, on the device under test.
    pub fn check(&self) {
        self.check_on::<f32>(&DEVICE);
        self.check_on::<f64>(&DEVICE);
    }

    pub fn check_on<T: Real>(&self, device: &Device) {
        let plan =
            Plan::<T>::new(device, self.fft()).unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let batch = POOL.div_ceil(plan.input().pitch) + self.spare_items;
        let input = noise::<T>(batch * plan.input().pitch, 1);
        assert_close(
            &run_guarded(device, &plan, &input, self.in_place),
            &self.reference(&input),
            self,
        );
    }

    /// rustfft in f64, a line at a time, with NumPy's scalings. Its scalar planner is the
    /// accurate one.
    pub fn reference<T: Real>(&self, input: &[Complex<T>]) -> Vec<Complex<f64>> {
        let forward = self.direction == Direction::Forward;
        let mut data: Vec<Complex<f64>> = input.iter().copied().map(cast).collect();
        for &axis in &self.axes {
            let (length, stride) =
                (self.shape[axis], self.shape[axis + 1..].iter().product::<usize>());
            let direction = if forward { FftDirection::Forward } else { FftDirection::Inverse };
            let fft = FftPlannerScalar::new().plan_fft(length, direction);
            for slab in data.chunks_mut(length * stride) {
                for column in 0..stride {
                    let mut line: Vec<_> = slab[column..].iter().step_by(stride).copied().collect();
                    fft.process(&mut line);
                    slab[column..]
                        .iter_mut()
                        .step_by(stride)
                        .zip(line)
                        .for_each(|(slot, value)| *slot = value);
                }
            }
        }
        let points = self.axes.iter().map(|&axis| self.shape[axis]).product::<usize>() as f64;
        let divisor = match self.norm {
            Norm::Ortho => points.sqrt(),
            Norm::Backward if !forward => points,
            Norm::Forward if forward => points,
            _ => 1.0,
        };
        data.iter().map(|value| value / divisor).collect()
    }
}
