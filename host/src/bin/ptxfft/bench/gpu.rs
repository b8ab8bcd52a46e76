//! Times one case on a GPU: a copy, our kernels, cuFFT and the textbook kernels, back to back.

use super::cufft;
use super::report::Row;
use super::workload::{Workload, median_ms};
use crate::case::{Case, Operation};
use anyhow::Result;
use ptxfft::{Algorithm, Buffer, Device, Plan, Real, Stream};
use std::time::Instant;

/// Runs that are thrown away. They wake the card's clocks, and let the host get ahead of it.
const WARM_UP: usize = 12;
const RUNS: usize = 9;

pub fn measure<T: Real>(
    device: &Device,
    case: &Case,
    algorithm: Algorithm,
    with_textbook: bool,
    workload: &mut Workload<T>,
    row: &mut Row,
) -> Result<()> {
    let start = Instant::now();
    let ours = Plan::<T>::new(device, case.problem(algorithm))?;
    row.plan_ms = Some(start.elapsed().as_secs_f64() * 1e3);

    let stream = device.stream()?;
    let textbook = with_textbook
        .then(|| Plan::<T>::new(device, case.problem(Algorithm::Radix2)))
        .transpose()?;
    let cufft = match case.operation {
        Operation::C2c => cufft::Plan::<T>::new(device, &stream, &case.shape, row.batch)?,
        Operation::Transpose | Operation::Bitrev => None,
    };
    let input = device.upload(workload.input())?;
    let timer = Timer { device, stream: &stream, len: input.len() };

    row.copy_ms = Some(timer.time(|output| Ok(stream.copy(&input, output)?))?.0);
    let timed = timer.time(|output| Ok(ours.enqueue(&stream, &input, output)?))?;
    let cufft = cufft.map(|plan| timer.time(|output| plan.enqueue(&input, output))).transpose()?;
    let textbook = textbook
        .map(|plan| timer.time(|output| Ok(plan.enqueue(&stream, &input, output)?)))
        .transpose()?;

    workload.compute_reference(case)?;
    let mut checked = |(ms, output): (f64, Buffer<T>)| {
        workload.error(|_, host| output.download(host)).map(|error| (ms, error))
    };
    let (ms, error) = checked(timed)?;
    (row.time_ms, row.error) = (Some(ms), error);
    (row.cufft_ms, row.cufft_error) = cufft.map(&mut checked).transpose()?.unzip();
    (row.textbook_ms, row.textbook_error) = textbook.map(&mut checked).transpose()?.unzip();
    row.with_transfers_ms = Some(workload.time_batch(&ours)?);
    Ok(())
}

struct Timer<'a> {
    device: &'a Device,
    stream: &'a Stream,
    len: usize,
}

impl Timer<'_> {
    /// The median milliseconds of what `enqueue` queues, and the buffer that it wrote.
    fn time<T: Real>(
        &self,
        mut enqueue: impl FnMut(&mut Buffer<T>) -> Result<()>,
    ) -> Result<(f64, Buffer<T>)> {
        let mut output = self.device.zeros(self.len)?;
        let mut times = self.stream.time(WARM_UP + RUNS, || enqueue(&mut output))?;
        Ok((median_ms(times.split_off(WARM_UP)), output))
    }
}
