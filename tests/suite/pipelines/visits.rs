//! Which elements a stage is called on. The stage that tells has no PTX, so this uses the simulator.

use super::staged::{Place, Staged};
use super::{SHAPES, seeded, trials};
use crate::support::{limits, real_poison, run_slices};
use gpu_std::{cursor, kernel};
use ptxfft::{Device, Layout, Pipeline, Plan};
use std::sync::Mutex;

const BATCH: usize = 3;

/// The indices that each place has seen.
static SEEN: Mutex<[Vec<i64>; 3]> = Mutex::new([const { Vec::new() }; 3]);

#[kernel]
fn note_index(place: u32) {
    SEEN.lock().unwrap()[place as usize].push(cursor::index());
}

/// The numbers of the elements of a batch of `layout`, less those that cutting it to `shape` drops.
fn numbers(layout: &Layout, shape: &[usize]) -> Vec<i64> {
    let axes = layout.shape.iter().zip(shape);
    axes.fold(Vec::from_iter(0..BATCH as i64), |starts, (&held, &kept)| {
        let line = |start: i64| (0..held.min(kept) as i64).map(move |at| start * held as i64 + at);
        starts.into_iter().flat_map(line).collect()
    })
}

fn check(device: &Device, case: &Staged) {
    let Staged { trial, places } = case;
    let pipeline = places.iter().fold(Pipeline::new(trial.fft()), |pipeline, &place| {
        // SAFETY: the stage touches no memory of the device.
        unsafe { place.add(pipeline, note_index::bind(place as u32)) }
    });
    let ([from, to], [_, spectrum]) = (pipeline.layouts().unwrap(), trial.fft().layouts().unwrap());
    let plan = Plan::<f32>::new(device, pipeline).unwrap();
    let mut output = real_poison(to.extent.len_of(BATCH) * to.extent.parts());
    run_slices(&plan, Some(&trial.input(BATCH)), &mut output).unwrap();

    let mut seen = std::mem::take(&mut *SEEN.lock().unwrap());
    for &place in places {
        let expected = match place {
            Place::Before => numbers(&from, &trial.shapes()[0]),
            Place::Between => numbers(&spectrum, &spectrum.shape),
            Place::After => numbers(&to, &to.shape),
        };
        let seen = &mut seen[place as usize];
        seen.sort_unstable();
        let (calls, elements) = (seen.len(), expected.len());
        assert!(*seen == expected, "{place:?}: {calls} calls for {elements} elements of {case:?}");
    }
}

#[test]
fn a_stage_sees_each_element_once_and_no_padding() {
    let device = Device::simulator(limits());
    for shape in SHAPES {
        for trial in trials(shape, 0) {
            check(&device, &Staged::new(trial.clone(), &[Place::Before, Place::After]));
            check(&device, &Staged::new(trial, &[Place::Between]));
        }
    }
    for seed in 0..60 {
        check(&device.with_shared_cap(1 << (10 + seed % 3)), &seeded(seed, 3000));
    }
}
