//! Cuts an array into tasks for the cores.

use crate::scratch::Keeper;
use crate::threads::{for_each, job_len};
use crate::{Result, Stop};

/// A core is woken for so many bytes of output. On 16 cores of a Xeon, half as many slowed a 128² image by a
/// sixth, and twice as many slowed a 256² one as much.
const LEAST_BYTES: usize = 64 << 10;
/// It takes about so many at a time, which stay in L2 from one axis to the next.
const CACHED_BYTES: usize = 128 << 10;

/// Fills some units of the output from those of the input, or in place.
type Task<'a, T> = dyn Fn(Option<&[T]>, &mut [T]) -> Result<()> + Sync + 'a;

/// How many of `count` units make a job, if each has so many bytes.
pub fn units_per_job(count: usize, unit_bytes: usize) -> usize {
    job_len(count, LEAST_BYTES.div_ceil(unit_bytes))
}

/// Shares a slice among the cores in units of so many elements, of which the last may be short. A task is given
/// the number of its first unit.
pub fn for_each_task_at<E: Send>(
    unit: usize,
    output: &mut [E],
    stop: Stop,
    task: &(dyn Fn(usize, &mut [E]) -> Result<()> + Sync),
) -> Result<()> {
    let units = units_per_job(output.len().div_ceil(unit), unit * size_of::<E>());
    for_each(output.chunks_mut(units * unit).enumerate(), &|(number, part)| {
        stop.check()?;
        task(number * units, part)
    })
}

/// Shares the data among the cores, in whole units of the input and of the output, and in parts that fit their caches.
pub fn for_each_task<T: Send + Sync>(
    [input_unit, output_unit]: [usize; 2],
    input: Option<&[T]>,
    output: &mut [T],
    stop: Stop,
    task: &Task<T>,
) -> Result<()> {
    let units = (CACHED_BYTES / (output_unit * size_of::<T>())).max(1);
    for_each_task_at(output_unit, output, stop, &|first, output| {
        let _keeper = Keeper::new();
        for (first, output) in (first..).step_by(units).zip(output.chunks_mut(units * output_unit))
        {
            stop.check()?;
            let len = output.len() / output_unit * input_unit;
            task(input.map(|input| &input[first * input_unit..][..len]), output)?;
        }
        Ok(())
    })
}
