//! The route of a transform, alone or with stages of the user's own.
//!
//! The first sweep reads the input, and the rest work in the output. Only an inverse real transform of
//! several axes cannot, since its output is smaller than its spectrum. It keeps that in scratch.

use super::array::Array;
use super::hop::{Hop, hops};
use super::relay::Setting;
use super::touch::Touch;
use super::trip::Trip;
use super::{Route, Sweep};
use crate::recipe::Recipe;
use crate::{Direction, Fft, Kind, Layout, Pipeline, Real, Result};
use gpu_std::stage::{Buffer, Call};

pub fn plain<T: Real>(fft: &Fft, setting: Setting) -> Result<Route> {
    let layouts = fft.layouts()?;
    Ok(Route::of::<T>(
        Recipe::between(&layouts),
        one_way::<T>(fft, &layouts, setting, |_| ()),
        setting,
    ))
}

pub fn with_stages<T: Real>(pipeline: &Pipeline, setting: Setting) -> Result<Route> {
    let Pipeline { fft, before, between, after, tables } = pipeline;
    let layouts @ [input, output] = &pipeline.layouts()?;
    let stages = |stages: &[Call], layout: &Layout| {
        (!stages.is_empty()).then(|| Touch::Stages(stages.to_vec(), Array::numbers(layout)))
    };
    let first = |hops: &mut [Hop]| drop(hops[0].line.opening.splice(..0, stages(before, input)));
    let last = |hops: &mut [Hop], touch| hops[hops.len() - 1].line.closing.extend(touch);

    let sweeps = match between {
        None => one_way::<T>(fft, layouts, setting, |hops| {
            first(hops);
            last(hops, stages(after, output));
        }),
        Some(between) => {
            let forward = fft.layouts()?;
            let mut trip = Trip::of(fft, &forward, output);
            first(&mut trip.forward);
            last(&mut trip.forward, stages(between, &forward[1]));
            last(&mut trip.back, stages(after, output));
            trip.sweeps::<T>(setting)
        }
    };
    Ok(Route::of::<T>(
        Recipe { tables: tables.clone(), ..Recipe::between(layouts) },
        sweeps,
        setting,
    ))
}

fn one_way<T>(
    fft: &Fft,
    layouts: &[Layout; 2],
    setting: Setting,
    change: impl Fn(&mut [Hop]),
) -> Vec<Sweep> {
    let (input, output) =
        (Array::of(Buffer::Input, &layouts[0]), Array::of(Buffer::Output, &layouts[1]));
    let to_reals = fft.kind == Kind::Real && fft.direction == Direction::Inverse;
    let mut hops = hops(fft, layouts, if to_reals { &input } else { &output });
    change(&mut hops);
    match &hops[..] {
        // Rows of n/2 + 1 values straddle sectors, so it may pay to store the first axis as rows.
        [first, .., last] if to_reals => {
            let through = |fastest| {
                let spectrum = Array::dense(Buffer::Scratch, &last.counts, &input, fastest);
                Setting { reserved: spectrum.pitch, ..setting }
                    .relay::<T>(&hops, [&input, &spectrum, &output])
            };
            setting.choose::<T>(vec![through(None), through(Some(first.axis))])
        }
        _ => setting.relay::<T>(&hops, [&input, &output, &output]),
    }
}
