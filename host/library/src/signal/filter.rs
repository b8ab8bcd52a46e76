//! A convolution whose filter is on the device, ready for any number of signals.

use crate::runtime::routing::prefers_cpu;
use crate::{Buffer, Convolution, Device, Element, Error, Plan, Problem, Real, Result};
use std::ops::Deref;

/// A [`Convolution`] with the spectrum of its filter prepared.
///
/// It dereferences to a [`Plan`] from the signal to the result, so it runs on slices, buffers and raw
/// pointers, for any batch of signals.
///
/// ```
/// # use ptxfft::{Convolution, Device, Filter};
/// let filter = Filter::new(&Device::from_env()?, Convolution::real([4], [2]), &[1.0f32, -1.0])?;
/// let mut steps = [0.0; 5];
/// filter.run(&[1.0f32, 3.0, 6.0, 10.0], &mut steps)?;
/// assert_eq!(steps.map(f32::round), [1.0, 2.0, 3.0, 4.0, -10.0]);
/// # Ok::<(), ptxfft::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter<T> {
    device: Device,
    shape: Vec<usize>,
    preparation: Plan<T>,
    convolution: Plan<T>,
    /// The same filter on the CPU, if the device leaves its runs on slices to that.
    on_the_cpu: Option<Box<Self>>,
}

impl<T: Real> Filter<T> {
    /// Plans a convolution, and prepares the filter that has these values in C order.
    pub fn new<E: Element<Real = T>>(
        device: &Device,
        convolution: Convolution,
        values: &[E],
    ) -> Result<Self> {
        let [_, layout, _] = convolution.layouts()?;
        check_values::<E>(&layout.shape, layout.extent.complex, values.len())?;
        let problem = Problem::Convolution(convolution.clone());
        let on_the_cpu = (device.routes() && prefers_cpu(&problem, T::FORMAT)?).then(|| {
            Self::new(&Device::automatic_cpu(), convolution.clone(), values).map(Box::new)
        });
        let mut filter = Self {
            on_the_cpu: on_the_cpu.transpose()?,
            device: device.clone(),
            shape: layout.shape,
            preparation: Plan::new(device, Problem::FilterSpectrum(convolution))?,
            convolution: Plan::new(device, problem)?,
        };
        filter.set_values(values)?;
        Ok(filter)
    }

    /// Prepares another filter of the same shape, without planning again. Queued runs, captured graphs
    /// and clones keep the old one. It waits for the device.
    pub fn set_values<E: Element<Real = T>>(&mut self, values: &[E]) -> Result<()> {
        self.set_buffer(&self.device.upload(values)?)
    }

    /// As [`set_values`](Self::set_values), from a buffer that no queued work still writes.
    pub fn set_buffer<E: Element<Real = T>>(&mut self, values: &Buffer<E>) -> Result<()> {
        check_values::<E>(&self.shape, self.preparation.input().complex, values.len())?;
        let mut spectrum = self.device.zeros(self.convolution.operand_len())?;
        let stream = self.device.stream()?;
        self.preparation.enqueue(&stream, values, &mut spectrum)?;
        stream.synchronize()?;
        self.convolution = self.convolution.with_operand(spectrum.into())?;
        if let Some(on_the_cpu) = &mut self.on_the_cpu {
            on_the_cpu.set_values(&values.to_vec()?)?;
            self.convolution = self.convolution.routed_to(on_the_cpu);
        }
        Ok(())
    }
}

impl<T> Deref for Filter<T> {
    type Target = Plan<T>;

    fn deref(&self) -> &Plan<T> {
        &self.convolution
    }
}

pub(super) fn check_values<E: Element>(shape: &[usize], complex: bool, given: usize) -> Result<()> {
    if E::COMPLEX != complex {
        Err(Error::WrongElement { side: "filter", complex })
    } else if given != shape.iter().product() {
        Err(Error::WrongFilterLength { given, shape: shape.to_vec() })
    } else {
        Ok(())
    }
}
