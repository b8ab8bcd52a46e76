//! Times one case on a GPU: a copy, our kernels, cuFFT and the textbook kernels, back to back.

use super::cufft;
use super::report::Row;
use super::workload::{Workload, median_ms};
use crate::case::{Case, Operation};
use crate::output::tell;
use anyhow::Result;
use ptxfft::{Algorithm, Buffer, Complex, Device, Plan, Real, Stream};
use std::time::{Duration, Instant};

/// Runs that start each turn, and are thrown away. They wake the card, and let the host get ahead of it.
const WARM_UP: usize = 6;
/// Timed runs in each of a contender's two turns.
const RUNS: usize = 5;
/// An error above this means that cuFFT did some other job, and so its time says nothing.
const PEER_ERROR_LIMIT: f64 = 1e-5;

pub fn measure<T: Real>(
    device: &Device,
    case: &Case,
    algorithm: Algorithm,
    with_textbook: bool,
    workload: &mut Workload<T>,
    row: &mut Row,
) -> Result<()> {
    let start = Instant::now();
    let plan = Plan::<T>::new(device, case.problem(algorithm))?;
    row.plan_ms = Some(start.elapsed().as_secs_f64() * 1e3);

    let (stream, input) = (&device.stream()?, &device.upload(workload.input())?);
    let mut copy = Contender::new(device, input, |output| Ok(stream.copy(input, output)?))?;
    let mut ours =
        Contender::new(device, input, |output| Ok(plan.enqueue(stream, input, output)?))?;
    let (mut cufft, mut textbook) = (None, None);
    if with_textbook {
        let plan = Plan::<T>::new(device, case.problem(Algorithm::Radix2))?;
        textbook = Some(Contender::new(device, input, move |output| {
            Ok(plan.enqueue(stream, input, output)?)
        })?);
    }
    if case.operation == Operation::C2c {
        match cufft::Plan::<T>::new(device, stream, &case.shape, row.batch) {
            Ok(Some(plan)) => {
                cufft =
                    Some(Contender::new(device, input, move |output| plan.enqueue(input, output))?)
            }
            Ok(None) => {}
            Err(error) => tell(format_args!("{case}: cuFFT is left out: {error:#}")),
        }
    }

    // There and back, so that a drift in the card's speed favours nobody.
    let mut all: Vec<_> =
        [&mut copy, &mut ours].into_iter().chain(&mut cufft).chain(&mut textbook).collect();
    all.iter_mut().try_for_each(|contender| contender.take_turn(stream))?;
    all.iter_mut().rev().try_for_each(|contender| contender.take_turn(stream))?;

    workload.compute_reference(case)?;
    let mut checked = |contender: Contender<T>| {
        let error = workload.error(case, |_, host| contender.output.download(host))?;
        anyhow::Ok((median_ms(contender.times), error))
    };
    row.copy_ms = Some(median_ms(copy.times));
    let (ms, error) = checked(ours)?;
    (row.time_ms, row.error) = (Some(ms), error);
    (row.textbook_ms, row.textbook_error) = textbook.map(&mut checked).transpose()?.unzip();
    match cufft.map(&mut checked).transpose()? {
        Some((ms, error)) if error < PEER_ERROR_LIMIT => {
            (row.cufft_ms, row.cufft_error) = (Some(ms), Some(error))
        }
        Some((_, error)) => {
            tell(format_args!("{case}: cuFFT is left out: its error is {error:.1e}"))
        }
        None => {}
    }
    row.with_transfers_ms = Some(workload.time_with_transfers(&plan)?);
    Ok(())
}

type Enqueue<'a, T> = dyn Fn(&mut Buffer<Complex<T>>) -> Result<()> + 'a;

/// Something that is timed, with an output of its own.
struct Contender<'a, T> {
    enqueue: Box<Enqueue<'a, T>>,
    output: Buffer<Complex<T>>,
    times: Vec<Duration>,
}

impl<'a, T: Real> Contender<'a, T> {
    fn new(
        device: &Device,
        input: &Buffer<Complex<T>>,
        enqueue: impl Fn(&mut Buffer<Complex<T>>) -> Result<()> + 'a,
    ) -> Result<Self> {
        Ok(Self {
            enqueue: Box::new(enqueue),
            output: device.zeros(input.len())?,
            times: Vec::new(),
        })
    }

    fn take_turn(&mut self, stream: &Stream) -> Result<()> {
        let times = stream.time(WARM_UP + RUNS, || (self.enqueue)(&mut self.output))?;
        self.times.extend(&times[WARM_UP..]);
        Ok(())
    }
}
