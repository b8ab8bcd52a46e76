//! A convolution whose method has been chosen, as a part of any program.

use super::direct;
use super::operands::Operands;
use super::spectral::Spectral;
use crate::program::{Array, Builder, Value};
use crate::{Program, Result};

/// A [`Convolution`](crate::Convolution) with its method, blocks and padding, which
/// [`Convolution::convolver`](crate::Convolution::convolver) chose for one kind of device.
///
/// Its operands have the convolution's shapes, and are complex where that says so. They may be any values,
/// such as views of integers.
///
/// ```
/// # use ptxfft::{Convolution, Device, Format, Plan, program::Builder};
/// let device = Device::from_env()?;
/// let convolver = Convolution::real([3], [2]).convolver(Format::F32, device.limits().as_ref())?;
/// let p = Builder::new();
/// p.output::<f32>(convolver.apply(p.input::<i16>([3]), p.shared::<f32>([2])));
///
/// let (plan, mut steps) = (Plan::<f32>::new(&device, p.build()?)?, [0.0f32; 4]);
/// plan.arguments().input(&[1i16, 3, 6]).input(&[1.0f32, -1.0]).output(&mut steps).run()?;
/// assert_eq!(steps.map(f32::round), [1.0, 2.0, 3.0, -6.0]);
/// # Ok::<(), ptxfft::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Convolver(pub(super) Chosen);

#[derive(Clone, Debug)]
pub(super) enum Chosen {
    Direct(Operands),
    Spectral(Spectral),
}

impl Convolver {
    pub(super) fn of(spectral: Spectral) -> Self {
        Self(Chosen::Spectral(spectral))
    }

    /// The convolution of two values.
    pub fn apply<'p>(&self, signal: Value<'p>, filter: Value<'p>) -> Value<'p> {
        let Operands { signal: first, filter: second, .. } = self.operands();
        let (signal, filter) = (signal.conforming(first), filter.conforming(second));
        match &self.0 {
            Chosen::Direct(operands) => direct::convolve(operands, signal, operands.orient(filter)),
            Chosen::Spectral(spectral) => {
                spectral.convolve(signal, spectral.spectrum(filter).laid_out(&spectral.operand()))
            }
        }
    }

    /// The convolution with a filter that is prepared. That is a new input, which all items share, and which
    /// takes the output of the [`preparation`](Self::preparation).
    pub fn apply_prepared<'p>(&self, p: &'p Builder, signal: Value<'p>) -> Value<'p> {
        let signal = signal.conforming(&self.operands().signal);
        match &self.0 {
            Chosen::Direct(operands) => {
                let taps = p.input_from(Array::from(operands.filter.clone()).shared());
                direct::convolve(operands, signal, taps)
            }
            Chosen::Spectral(spectral) => {
                spectral.convolve(signal, p.input_from(spectral.operand().shared()))
            }
        }
    }

    /// From a filter in C order to complex values, whose number and order follow from the method.
    pub fn preparation(&self) -> Result<Program> {
        let p = Builder::new();
        let filter = p.input_from(self.operands().filter.clone());
        match &self.0 {
            Chosen::Direct(operands) => {
                let taps = direct::packed(operands, filter);
                p.output_to(Array::new(taps.shape(), true), taps);
            }
            Chosen::Spectral(spectral) => {
                p.output_to(spectral.operand(), spectral.spectrum(filter))
            }
        }
        p.build()
    }

    /// From a signal in C order and the prepared filter to the result.
    pub(crate) fn program(&self) -> Result<Program> {
        let (Operands { signal, result, .. }, p) = (self.operands(), Builder::new());
        p.output_to(result.clone(), self.apply_prepared(&p, p.input_from(signal.clone())));
        p.build()
    }

    fn operands(&self) -> &Operands {
        match &self.0 {
            Chosen::Direct(operands) | Chosen::Spectral(Spectral { operands, .. }) => operands,
        }
    }
}
