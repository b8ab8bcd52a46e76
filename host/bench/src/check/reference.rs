//! The right answer for some items, from the CPU back end in f64, and a result's error.

use super::direct;
use crate::cases::Case;
use crate::data::numbers::{self, per_item, zeros};
use anyhow::Result;
use ptxfft::{Algorithm, Complex, Device, DeviceChoice, Direction, Extent, Kind, Plan, Real};
use rayon::prelude::*;

/// The reference's own error may add this much to a result's. In f32 that decides nothing.
const DOUBT: f64 = 1e-15;
/// Sums are taken over chunks of this many numbers, so that they do not depend on the cores.
const CHUNK: usize = 1 << 16;

pub struct Reference<'a, T> {
    case: &'a Case,
    direction: Direction,
    /// Those of an item of the input, and of the output.
    extents: [Extent; 2],
    input: &'a [T],
    output: Vec<f64>,
}

impl<'a, T: Real> Reference<'a, T> {
    /// For the case, or for its inverse if it has one and `direction` says so.
    pub fn new(case: &'a Case, direction: Direction, input: &'a [T]) -> Result<Self> {
        let inverse = case.inverse(Algorithm::Fused).filter(|_| direction == Direction::Inverse);
        let problem = inverse.unwrap_or_else(|| case.problem(Algorithm::Fused));
        let plan = Plan::<f64>::new(&Device::open(DeviceChoice::Cpu)?, problem)?;
        let extents = [plan.input(), plan.output()];
        let wide: Vec<f64> = input.par_iter().map(|number| number.widen()).collect();
        let mut output = zeros(input.len() / per_item(extents[0]) * per_item(extents[1]))?;
        numbers::run(&plan, &wide, &mut output)?;
        Ok(Self { case, direction, extents, input, output })
    }

    /// `‖scale·result − reference‖₂ / ‖reference‖₂`.
    pub fn distance(&self, result: &[T], scale: f64) -> f64 {
        assert_eq!(result.len(), self.output.len());
        let squares = |(result, reference): (&[T], &[f64])| {
            result.iter().zip(reference).fold((0.0, 0.0), |(off, whole), (result, reference)| {
                (off + (scale * result.widen() - reference).powi(2), whole + reference.powi(2))
            })
        };
        let (off, whole): (Vec<f64>, Vec<f64>) =
            result.par_chunks(CHUNK).zip(self.output.par_chunks(CHUNK)).map(squares).unzip();
        (off.iter().sum::<f64>() / whole.iter().sum::<f64>()).sqrt()
    }

    /// The distance, unless it is so little over the limit that the reference may be at fault. Then
    /// direct sums for the first item and the last decide.
    pub fn error(&self, result: &[T]) -> f64 {
        let (distance, limit) = (self.distance(result, 1.0), self.case.error_limit());
        let in_doubt = limit < distance && distance < limit + DOUBT;
        in_doubt.then(|| self.direct_error(result)).flatten().unwrap_or(distance)
    }

    fn direct_error(&self, result: &[T]) -> Option<f64> {
        let kind = self.case.operation.kind();
        let is_half = kind.filter(|kind| matches!(kind, Kind::Complex | Kind::Real))? == Kind::Real;
        let error_of = |item: usize| {
            let input = complex_item(self.input, self.extents[0], item);
            let result = complex_item(result, self.extents[1], item);
            // A transform keeps relative distances, so an inverse is as far off as its transform is.
            let (signal, spectrum) = match self.direction {
                Direction::Forward => (input, result),
                Direction::Inverse => (result, input),
            };
            direct::error(&self.case.shape, signal, spectrum, is_half)
        };
        let first = error_of(0)?;
        match self.input.len() / per_item(self.extents[0]) - 1 {
            0 => Some(first),
            last => {
                error_of(last).map(|last| if last > first || last.is_nan() { last } else { first })
            }
        }
    }
}

fn complex_item<T: Real>(numbers: &[T], extent: Extent, item: usize) -> Vec<Complex<f64>> {
    let numbers = &numbers[item * per_item(extent)..][..per_item(extent)];
    let value =
        |parts: &[T]| Complex::new(parts[0].widen(), parts.get(1).map_or(0.0, |im| im.widen()));
    numbers.par_chunks(extent.parts()).map(value).collect()
}

#[test]
fn direct_sums_pass_a_right_result_and_measure_a_wrong_one() {
    use Direction::{Forward, Inverse};
    let cpu = Device::open(DeviceChoice::Cpu).unwrap();
    let mut noise = crate::data::noise::Noise::<f64>::new(&cpu);
    for (name, direction, numbers) in [
        ("c2c:f64:60x70", Forward, 2 * 60 * 70),
        ("c2c:f64:20x16x25", Inverse, 2 * 20 * 16 * 25),
        ("c2c:f64:65536", Forward, 2 * 65536),
        ("r2c:f64:100000", Forward, 100_000),
        ("r2c:f64:64x125", Forward, 64 * 125),
        ("c2r:f64:64x128", Inverse, 2 * 64 * 65),
    ] {
        let case = name.parse().unwrap();
        let input = noise.numbers(2 * numbers).unwrap();
        let reference = Reference::new(&case, direction, input).unwrap();
        let mut result = reference.output.clone();
        let right = reference.direct_error(&result).unwrap();
        assert!((1e-16..7e-16).contains(&right), "{name}: {right:e}");

        result.iter_mut().for_each(|number| *number *= 1.0 + 8.0 * f64::EPSILON);
        let wrong = reference.error(&result);
        assert!((1.5e-15..2.2e-15).contains(&wrong), "{name}: {wrong:e}");
        assert_eq!(Some(wrong), reference.direct_error(&result));
        result[5] = f64::NAN;
        assert!(reference.error(&result).is_nan());
    }
}
