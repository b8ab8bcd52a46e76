//! Writes the maps that a kernel author would, where NumPy's notation has costlier ones.
//!
//! Results stay within a rounding or two of NumPy's. A part that is known to be zero is left out of a
//! complex product, so it makes no NaN of an infinity.

use super::dtype::wider;
use super::graph::{Graph, Op, Step, StepId};
use ptxfft::program::Map;
use ptxfft::{Format, bf16, f16};

/// A power up to this one is a few products, and is still right to 4 ulps.
const HIGHEST_PRODUCT: f64 = 8.0;

/// What is known of a complex value.
#[derive(Clone, Copy)]
enum Form {
    Real(StepId),
    Imaginary(StepId),
    Any,
}

impl Graph {
    /// A map whose result is rounded to a format.
    pub fn map(&mut self, map: Map, operands: &[StepId], format: Format) -> StepId {
        let cheaper = match (map, operands) {
            (Map::Multiply, &[a, b]) => {
                self.product(a, b, format).or_else(|| self.product(b, a, format))
            }
            (Map::Divide, &[a, b]) => self.quotient(a, b, format),
            (Map::Power, &[a, b]) => self.power(a, b, format),
            (Map::Add, &[a, b]) => match (self.form(a), self.form(b)) {
                (Form::Real(re), Form::Imaginary(im)) | (Form::Imaginary(im), Form::Real(re)) => {
                    Some(self.complex(re, im))
                }
                _ => None,
            },
            (_, &[z]) => self.function(map, z, format),
            _ => None,
        };
        cheaper.unwrap_or_else(|| self.plain_map(map, operands, format))
    }

    /// The nearest value in a format.
    pub fn rounded(&mut self, id: StepId, format: Format) -> StepId {
        if wider(self.steps[id].format, format) == format {
            id
        } else if let Some(value) = self.as_number(id) {
            self.number(match format {
                Format::F16 => f16::from_f64(value).to_f64(),
                Format::BF16 => bf16::from_f64(value).to_f64(),
                _ => f64::from(value as f32),
            })
        } else if let Some(&[re, im]) = self.as_map(id, Map::Complex) {
            let [re, im] = [re, im].map(|part| self.rounded(part, format));
            self.complex(re, im)
        } else {
            self.plain_map(Map::Copy, &[id], format)
        }
    }

    /// A real value as a complex one.
    pub fn on_real_axis(&mut self, re: StepId) -> StepId {
        let zero = self.number(0.0);
        self.complex(re, zero)
    }

    pub fn on_imaginary_axis(&mut self, im: StepId) -> StepId {
        let zero = self.number(0.0);
        self.complex(zero, im)
    }

    /// The real part, if a complex value has no other, and else the value.
    pub fn without_zero_part(&self, id: StepId) -> StepId {
        if let Form::Real(re) = self.form(id) { re } else { id }
    }

    fn form(&self, id: StepId) -> Form {
        match self.as_map(id, Map::Complex) {
            Some(&[re, im]) if self.as_number(im) == Some(0.0) => Form::Real(re),
            Some(&[re, im]) if self.as_number(re) == Some(0.0) => Form::Imaginary(im),
            _ => Form::Any,
        }
    }

    fn product(&mut self, a: StepId, b: StepId, format: Format) -> Option<StepId> {
        if self.as_number(b) == Some(1.0) {
            return Some(a);
        } else if let Some(&[z]) = self.as_map(a, Map::Abs).filter(|_| a == b) {
            return Some(self.map(Map::SquaredAbs, &[z], format));
        } else if self.as_map(b, Map::Conjugate) == Some(&[a]) && self.steps[a].complex {
            let power = self.map(Map::SquaredAbs, &[a], format);
            return Some(self.on_real_axis(power));
        }
        let Form::Real(factor) = self.form(b) else { return None };
        Some(match self.form(a) {
            Form::Real(re) => {
                let re = self.map(Map::Multiply, &[re, factor], format);
                self.on_real_axis(re)
            }
            Form::Imaginary(im) => {
                let im = self.map(Map::Multiply, &[im, factor], format);
                self.on_imaginary_axis(im)
            }
            Form::Any => self.map(Map::Scale, &[a, factor], format),
        })
    }

    /// NumPy too multiplies a complex value by the reciprocal of a real one. That of a power of two is exact.
    fn quotient(&mut self, a: StepId, b: StepId, format: Format) -> Option<StepId> {
        let factor = match (self.form(b), self.as_number(b)) {
            (Form::Real(divisor), _) => {
                let reciprocal = self.reciprocal(divisor, format);
                self.on_real_axis(reciprocal)
            }
            (_, Some(divisor))
                if (divisor.abs() as u32).is_power_of_two() && divisor.fract() == 0.0 =>
            {
                self.number(divisor.recip())
            }
            _ => return None,
        };
        Some(self.map(Map::Multiply, &[a, factor], format))
    }

    pub fn reciprocal(&mut self, x: StepId, format: Format) -> StepId {
        if let Some(value) = self.as_number(x) {
            let exact = self.number(value.recip());
            return self.rounded(exact, format);
        }
        let one = self.number(1.0);
        self.plain_map(Map::Divide, &[one, x], format)
    }

    fn power(&mut self, base: StepId, exponent: StepId, format: Format) -> Option<StepId> {
        let exponent = self.as_number(self.without_zero_part(exponent))?;
        if exponent == 0.5 {
            return Some(self.map(Map::Sqrt, &[base], format));
        } else if exponent.fract() != 0.0 || !(1.0..=HIGHEST_PRODUCT).contains(&exponent.abs()) {
            return None;
        }
        let (count, wide, mut power) = (exponent.abs() as u32, wider(format, Format::F32), base);
        for bit in (0..count.ilog2()).rev() {
            power = self.map(Map::Multiply, &[power, power], wide);
            if count >> bit & 1 == 1 {
                power = self.map(Map::Multiply, &[power, base], wide);
            }
        }
        let power = if exponent < 0.0 { self.reciprocal(power, wide) } else { power };
        Some(self.rounded(power, format))
    }

    fn function(&mut self, map: Map, z: StepId, format: Format) -> Option<StepId> {
        let Step { op, operands, shape, .. } = self.steps[z].clone();
        match (map, self.form(z)) {
            (Map::Exp, Form::Imaginary(angle)) => Some(self.map(Map::Cis, &[angle], format)),
            (Map::Negative, Form::Imaginary(im)) => {
                let im = self.map(map, &[im], format);
                Some(self.on_imaginary_axis(im))
            }
            (Map::Real | Map::Imag, _) if op == Op::Map(Map::Complex) => {
                Some(self.view(Op::Broadcast, operands[usize::from(map == Map::Imag)], shape))
            }
            _ => None,
        }
    }
}
