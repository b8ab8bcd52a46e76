//! Runs on the host's data, in slabs if an item is too large for a card. Several cards share the slabs of each trip.

use super::executor::Executor;
use crate::Result;
use crate::backend::run::{Input, Run};
use crate::fork::in_parallel;
use crate::host_memory::Aligned;
use crate::runtime::slabs::{Arrays, Trip};
use crate::runtime::transfer::Scattered;
use crate::runtime::{pieces, transfer};
use rustfft_nd::{Stop, memory};

pub fn run(executor: &Executor, run: Run) -> Result<()> {
    let job = match &executor.job {
        Some(job) if !executor.takes_whole(&run)? => job,
        _ => return executor.run_slices(run),
    };
    let in_place = run.inputs[0].place() == Input::InOutput(0);
    let (trips, plans) = Executor::of_trips(&executor.device, job, in_place)?;
    let mut spare = in_parallel(|| memory::workspace(trips.spare_bytes))?;
    for item in pieces::cut(executor.signature(), run, 1) {
        let mut item = item?;
        let Run { inputs, mut outputs, stop, .. } = item.run()?;
        let input = if let Input::Apart(input) = inputs[0] { Some(input) } else { None };
        let arrays = Arrays::new(input, outputs[0], &mut spare);
        for (trip, plan) in trips.trips.iter().zip(&plans) {
            run_trip(trip, plan, &arrays, stop)?;
        }
    }
    Ok(())
}

/// Each card takes the same slabs in every run.
fn run_trip(trip: &Trip, plan: &Executor, arrays: &Arrays, stop: Stop) -> Result<()> {
    let (cards, precision) = (plan.on_each_device().count(), plan.signature().precision);
    let shares =
        (0..cards).map(|card| card * trip.slabs() / cards..(card + 1) * trip.slabs() / cards);
    plan.with_shares(shares.map(Ok), |plan, share| {
        #[allow(unsafe_code)]
        // SAFETY: the trips were made for these arrays and run in turn, and each slab is taken once. Both back ends
        // read all of a slab before they run it.
        let mut slabs = share.map(|number| unsafe { trip.slab(number, arrays, precision) });
        let staging = plan.staging_apart();
        match plan.depot() {
            Some(depot) => plan.with_transfer(depot, staging, |transfer| {
                transfer.run_scattered(slabs, transfer::threads_of_each(cards), stop)
            }),
            None => slabs.try_for_each(|slab| simulate(plan, &slab, stop)),
        }
    })
}

fn simulate(plan: &Executor, slab: &Scattered, stop: Stop) -> Result<()> {
    let gathered = slab.inputs.iter().map(|input| {
        let mut bytes = Aligned::zeros(input.bytes())?;
        input.read(0, &mut bytes);
        Ok(bytes)
    });
    let inputs = gathered.collect::<Result<Vec<_>>>()?;
    let outputs = slab.outputs.iter().map(|output| Aligned::zeros(output.bytes()));
    let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
    let mut run = Run::new(
        inputs.iter().map(|bytes| Input::Apart(&**bytes)).collect(),
        outputs.iter_mut().map(|bytes| &mut **bytes).collect(),
        1,
    );
    run.stop = stop;
    plan.run_on_the_host(run)?;
    let wanted = slab.outputs.iter().zip(&outputs).filter(|(output, _)| output.is_wanted());
    wanted.for_each(|(output, bytes)| output.write(0, bytes));
    Ok(())
}
