//! The route of a stream's spectra.
//!
//! The conversion, the window, the power and the order of the bins all ride on the transform's load and
//! store. A line adds up its group's powers in registers, lap by lap. Only the segments' means take a
//! launch of their own, and the totals of segments that are too long for a block.

use super::array::Array;
use super::bluestein::leg_lengths;
use super::hop::Hop;
use super::line::Line;
use super::piece::{Part, Piece, Pieces};
use super::relay::Setting;
use super::touch::Touch;
use super::{Route, Sweep};
use crate::recipe::{Formula, Grid, Launch, MOST_THREADS, Recipe};
use crate::{Bins, Measure, Real, Result, Spectra};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::spectra::{Group, add_to_total, decibels, group_total, power, segment_mean};
use gpu_std::stage::{Batch, Buffer};

/// The threads of a block that adds up powers in scratch.
const TOTAL_THREADS: u32 = 256;
/// A thread that helps to find a mean adds about so many samples, in a block of at least so many.
const MEAN_SAMPLES: usize = 16;
const MEAN_THREADS: u32 = 32;
/// The size of its sum.
const SUM_BYTES: u32 = 16;

pub fn route<T: Real>(problem: &Spectra, setting: Setting) -> Result<Route> {
    let [input, output] = problem.extents()?;
    let (segments, bins) = (problem.group() as i64, output.pitch as i64);
    let (hop, parts) = (problem.hop as i64, input.parts() as i64);
    let peak = usize::from(matches!(problem.measure, Measure::Peak(_)));
    let mut line = line::<T>(problem);
    let laps = if fits_a_block(&line.halved(), setting.capacity::<T>()) { segments } else { 1 };

    // Axis 0 is the segments of a group, and axis 1 a segment's samples or bins.
    let array = |buffer, origin, [apart, stride]: [i64; 2], pitch| {
        Array::new(buffer, origin, &[apart, stride], pitch)
    };
    let lapping = |array: Array, lap| Array { lap: (laps > 1).then_some(lap), ..array };
    let source =
        lapping(array(Buffer::Input, 0, [hop * parts, parts], segments * hop * parts), hop * parts);
    let source = Array { encoding: Some(problem.samples.encoding()), ..source };
    let means = if problem.remove_mean { 2 * segments } else { 0 };
    if problem.remove_mean {
        line.opening
            .insert(0, Touch::RemoveMean(lapping(array(Buffer::Scratch, 0, [2, 0], means), 2)));
    }
    if laps > 1 {
        line.closing.insert(1, Touch::Total(add_to_total::bind::<T>(peak), laps as u32));
    }
    let (width, apart) = (output.parts() as i64, segments > laps);
    let reserved = means + if apart { 2 * ((segments * bins + 1) / 2) } else { 0 };
    let target = match apart {
        true => array(Buffer::Scratch, means, [bins, 1], reserved),
        false => array(Buffer::Output, 0, [bins * width, width], bins * width),
    };

    let hop = Hop {
        axis: 1,
        line,
        counts: vec![(segments / laps) as u64, problem.window.len() as u64, 1],
    };
    let sweeps: Vec<Sweep> =
        Setting { reserved, ..setting }.relay::<T>(&[hop], [&source, &target, &target]);
    let mut route = Route::of(Recipe { input, output, ..Recipe::default() }, sweeps, reserved);
    let group = |length: usize, origin: i64, pitch: usize| Group {
        segments: Divisor::new(segments as u64),
        length: Divisor::new(length as u64),
        origin: origin as u64,
        pitch: pitch as u64,
    };
    let scratch_len = route.start.scratch_len;
    if problem.remove_mean {
        route.start.launches.push(mean_launch::<T>(
            problem,
            group(problem.window.len(), 0, scratch_len),
            setting,
        ));
    }
    route.last = apart.then(|| {
        let group = group(output.pitch, means, 2 * scratch_len);
        let call = group_total::bind::<T>(peak, Buffer::Scratch, Buffer::Output, group, Batch);
        Launch::of(
            call,
            Grid { per_item: bins as u64, per_block: TOTAL_THREADS.into() },
            TOTAL_THREADS,
            0,
        )
    });
    Ok(route)
}

fn line<T: Real>(problem: &Spectra) -> Line {
    let (n, complex) = (problem.length as i64, problem.samples.complex);
    let values = problem.measure == Measure::Values;
    let part = |complex| if complex { Part::Whole } else { Part::Re };
    let bins = |positions| Piece::plain(part(values), positions);
    let store = match problem.bins {
        Bins::OneSided if values => [bins(0..n / 2 + 1)].into(),
        Bins::OneSided => Pieces::from([bins(0..n / 2 + 1)])
            .weighed_where([2.0; 2], |piece| piece.at(1..(n + 1) / 2)),
        Bins::Centred => Pieces::centred(part(values), n),
        Bins::Wrapped => [bins(0..n)].into(),
    };
    let window = problem.window.iter().map(|weight| weight * problem.samples.scale).collect();
    let powers = (!values).then(|| Touch::Map(power::bind::<T>()));
    let levels = (problem.measure == Measure::Decibels).then(|| Touch::Map(decibels::bind::<T>()));
    Line {
        load: [Piece::plain(part(complex), 0..problem.window.len() as i64)].into(),
        opening: vec![Touch::Window(Formula::Reals(window))],
        closing: [powers, Some(Touch::Weigh), levels].into_iter().flatten().collect(),
        store,
        complex: [complex, values],
        ..Line::forward(n, problem.bins == Bins::OneSided)
    }
}

fn fits_a_block(line: &Line, capacity: u32) -> bool {
    let lengths = leg_lengths(line.length, line.live(), capacity);
    lengths.into_iter().any(|padded| line.leg(padded).room() <= capacity)
}

fn mean_launch<T: Real>(problem: &Spectra, group: Group, setting: Setting) -> Launch {
    let most = MOST_THREADS.min(1 << (setting.limits.shared_per_block / SUM_BYTES).ilog2());
    let threads = ((problem.window.len() / MEAN_SAMPLES) as u32)
        .next_power_of_two()
        .clamp(MEAN_THREADS, most);
    let (parts, encoding) = (1 + usize::from(problem.samples.complex), problem.samples.encoding());
    let call = segment_mean::bind::<T>(
        parts,
        Buffer::Input,
        encoding,
        problem.hop as u64,
        Buffer::Scratch,
        group,
    );
    Launch::of(
        call,
        Grid { per_item: group.segments.get(), per_block: 1 },
        threads,
        threads * SUM_BYTES,
    )
}
