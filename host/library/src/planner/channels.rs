//! The route of a polyphase filter bank: one sweep, whose unit is a tile of frames.
//!
//! Its first leg goes down the branches of the filter. A thread filters one branch for all the tile's
//! frames, which share most of their samples. The second leg transforms each frame. With oversampling,
//! neighbouring tiles take turns in time, so that the frames of one are a whole transform apart.

use super::bluestein::leg_lengths;
use super::leg::{End, Leg, Taps};
use super::line::Line;
use super::piece::{Part, Piece, Pieces};
use super::port::{Digit, Port};
use super::relay::Setting;
use super::{Route, Sweep};
use crate::recipe::{Formula, Recipe};
use crate::{Channels, Error, Real, Result};
use gpu_kernels::layout::Strands;
use gpu_std::stage::Buffer;

pub fn route<T: Real>(problem: &Channels, setting: Setting) -> Result<Route> {
    let [input, output] = problem.extents()?;
    let (n, capacity) = (problem.channels as u32, setting.capacity::<T>());
    let Some(&padded) = leg_lengths(n, [n; 2], capacity).first() else {
        let limit = capacity as usize / 2;
        return Err(Error::TooLong {
            length: problem.channels,
            limit,
            holder: "a filter bank on this device",
        });
    };
    let frames = (0..=Channels::FRAME_GRAIN.ilog2())
        .map(|bits| 1 << bits)
        .filter(|frames| frames * padded <= capacity);
    let ways = frames.map(|frames| {
        let turns = (problem.oversampling as u32).min(1 << (capacity / (frames * padded)).ilog2());
        vec![sweep(problem, frames, padded).interleaving(turns)]
    });
    Ok(Route::of::<T>(
        Recipe { input, output, ..Recipe::default() },
        setting.choose::<T>(ways.collect()),
        setting,
    ))
}

/// For tiles of so many `frames`.
fn sweep(problem: &Channels, frames: u32, padded: u32) -> Sweep {
    let (n, turns) = (problem.channels as u32, problem.oversampling as u32);
    let (complex, line) = (problem.samples.complex, Strands::single());
    let (parts, part) = if complex { (2, Part::Whole) } else { (1, Part::Re) };
    let (hop, row) = (parts * problem.hop() as i64, 2 * problem.frames as i64);
    let (groups, span) = (problem.frames as u32 / (turns * frames), i64::from(turns * frames));
    let source = Port {
        inner: vec![Digit::new(n, parts)],
        outer: vec![Digit::new(turns, hop), Digit::new(groups, span * hop)],
        encoding: Some(problem.samples.encoding()),
        ..Port::of_one_line(Buffer::Input, parts * i64::from(n), problem.frames as i64 * hop)
    };
    let target = Port {
        inner: vec![Digit::new(frames, 2 * i64::from(turns))],
        outer: vec![Digit::new(turns, 2), Digit::new(groups, 2 * span)],
        ..Port::of_one_line(Buffer::Output, row, i64::from(n) * row)
    };

    let table =
        Formula::Reals(problem.taps.iter().map(|tap| tap * problem.samples.scale).collect());
    let taps = Taps { table, branches: n, each: problem.taps.len() as u32 / n, turns };
    let filter = Leg {
        taps: Some(taps),
        ..Leg::new(frames, End::new([Piece::plain(part, 0..frames.into())], line, complex))
    };

    let frame = Line {
        load: [Piece::plain(part, 0..n.into())].into(),
        complex: [complex, true],
        ..Line::forward(n.into(), false)
    };
    let transform =
        frame.leg(padded).store(End::new(Pieces::centred(Part::Whole, n.into()), line, true));
    Sweep::new([source, target], vec![(filter, n), (transform, frames)])
}
