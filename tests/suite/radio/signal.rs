//! Streams in any format, and a run on one that shows a stray write.

use super::Verdict;
use crate::support::{real_poison, same_bits};
use bytemuck::{cast_slice, cast_slice_mut};
use fastrand::Rng;
use ptxfft::{Complex, Device, Format, Plan, Real, Result, Sample, Samples};
use std::ops::Range;

pub const FORMATS: [Format; 5] = [Format::U8, Format::I8, Format::I16, Format::F32, Format::F64];

/// The reals on each side of an output that must stay as they were.
const GUARD: usize = 1026;

/// Evaluates an expression with a name for the type of some samples.
macro_rules! with_type {
    ($samples:expr, $S:ident => $body:expr) => {
        match $samples.format {
            ptxfft::Format::U8 => with_type!($samples, u8, $S => $body),
            ptxfft::Format::I8 => with_type!($samples, i8, $S => $body),
            ptxfft::Format::I16 => with_type!($samples, i16, $S => $body),
            ptxfft::Format::F32 => with_type!($samples, f32, $S => $body),
            _ => with_type!($samples, f64, $S => $body),
        }
    };
    ($samples:expr, $number:ty, $S:ident => $body:expr) => {
        if $samples.complex {
            type $S = ptxfft::Complex<$number>;
            $body
        } else {
            type $S = $number;
            $body
        }
    };
}
pub(super) use with_type;

/// Every format, real and complex.
pub fn every_samples() -> impl Iterator<Item = Samples> {
    FORMATS
        .into_iter()
        .flat_map(|format| [false, true].map(|complex| Samples::full_scale(format, complex)))
}

/// Any format, now and then with an unusual zero and scale.
pub fn any_samples(random: &mut Rng) -> Samples {
    let usual = Samples::full_scale(random.choice(FORMATS).unwrap(), random.bool());
    if random.u8(..4) == 0 { Samples { zero: 128.0, scale: 0.3, ..usual } } else { usual }
}

/// Numbers, and the values that they stand for.
pub struct Signal {
    pub samples: Samples,
    pub values: Vec<Complex<f64>>,
    /// The numbers, aligned for any load.
    blocks: Vec<u128>,
}

impl Signal {
    /// White noise over the whole range of an integer format, or from −1 to 1.
    pub fn noise(samples: Samples, len: usize, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self::of(samples, len, |_| 2.0 * random.f64() - 1.0)
    }

    /// Each number is a share of its format's range, from −1 to 1, given its index.
    pub fn of(samples: Samples, len: usize, mut share: impl FnMut(usize) -> f64) -> Self {
        let count = len * (1 + usize::from(samples.complex));
        let shares = (0..count).map(&mut share);
        let mut blocks = vec![0; (count * samples.format.bytes()).div_ceil(16)];
        let numbers = match samples.format {
            Format::U8 => store(&mut blocks, shares.map(|x| (128.0 + 128.0 * x) as u8)),
            Format::I8 => store(&mut blocks, shares.map(|x| (128.0 * x).floor() as i8)),
            Format::I16 => store(&mut blocks, shares.map(|x| (32768.0 * x).floor() as i16)),
            Format::F32 => store(&mut blocks, shares.map(|x| x as f32)),
            _ => store(&mut blocks, shares),
        };
        let zero = if samples.format == Format::U8 { samples.zero.into() } else { 0.0 };
        let parts: Vec<f64> =
            numbers.iter().map(|number| (number - zero) * samples.scale).collect();
        Self { samples, values: super::widen(&parts, samples.complex), blocks }
    }

    pub fn slice<S: Sample>(&self) -> &[S] {
        &cast_slice(&self.blocks)[..self.values.len()]
    }

    /// Runs a plan on some of the samples, where they lie, into a poisoned output between guards.
    pub fn run<T: Real>(
        &self,
        device: &Device,
        plan: &Plan<T>,
        range: Range<usize>,
    ) -> Result<Vec<T>, String> {
        let batch = plan.input().batch_in(range.len()).unwrap();
        let len = plan.output().len_of(batch) * plan.output().parts();
        let mut whole = real_poison::<T>(len + 2 * GUARD);
        match device.card() {
            Some(_) => self.run_on_card(device, plan, range.start, batch, &mut whole),
            None => with_type!(self.samples, S => {
                let (input, output) = (&self.slice::<S>()[range], &mut whole[GUARD..][..len]);
                match plan.output().complex {
                    true => plan.run(input, cast_slice_mut::<T, Complex<T>>(output)),
                    false => plan.run(input, output),
                }
            }),
        }
        .map_err(|error| error.to_string())?;
        let guards = [&whole[..GUARD], &whole[GUARD + len..]];
        match guards.iter().all(|guard| same_bits(guard, &real_poison(GUARD))) {
            true => Ok(whole[GUARD..][..len].to_vec()),
            false => Err("it wrote outside the output".into()),
        }
    }

    /// Whether the last item gives the same bits alone as it did in the `output` of a batch, which ran to
    /// the end of the signal.
    pub fn check_last_alone<T: Real>(
        &self,
        device: &Device,
        plan: &Plan<T>,
        output: &[T],
    ) -> Verdict {
        let len = self.values.len();
        let alone = self.run(device, plan, len - plan.input().span..len)?;
        match same_bits(&alone, &output[output.len() - alone.len()..]) {
            true => Ok(()),
            false => Err("the last item has other bits when it runs alone".into()),
        }
    }

    fn run_on_card<T: Real>(
        &self,
        device: &Device,
        plan: &Plan<T>,
        first: usize,
        batch: usize,
        guarded: &mut [T],
    ) -> Result<()> {
        let (input, output) =
            (device.upload::<u8>(cast_slice(&self.blocks))?, device.upload(guarded)?);
        let lead = first * plan.input().parts() * self.samples.format.bytes();
        let from = input.device_address().unwrap() + lead as u64;
        let to = output.device_address().unwrap() + (GUARD * size_of::<T>()) as u64;
        // SAFETY: each address has the whole batch, and the buffers outlive the download.
        unsafe { plan.enqueue_raw(std::ptr::null_mut(), from, to, None, batch) }?;
        output.download(guarded)
    }
}

fn store<N: Sample + Into<f64>>(blocks: &mut [u128], numbers: impl Iterator<Item = N>) -> Vec<f64> {
    let put = |(place, number): (&mut N, N)| {
        *place = number;
        number.into()
    };
    cast_slice_mut(blocks).iter_mut().zip(numbers).map(put).collect()
}
