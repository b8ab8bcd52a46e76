//! The route of a convolution, and that of its filter's spectrum.
//!
//! Both weigh the same designs by the convolution's cost, so they agree on where the spectrum lies.

use super::array::Array;
use super::hop::Hop;
use super::line::Line;
use super::phase::Surveyed;
use super::piece::{Part, Piece, Pieces};
use super::radices::has_radices;
use super::relay::Setting;
use super::search::choose;
use super::stretch::{Stretch, cheap_length};
use super::touch::Touch;
use super::trip::{self, Trip};
use super::{Route, Sweep, overlap_save};
use crate::recipe::Recipe;
use crate::{Convolution, Extent, Layout, Method, Mode, Operation, Real, Result};
use gpu_kernels::butterfly::butterfly;
use gpu_kernels::pointwise::scale;
use gpu_std::stage::Buffer;

/// The axes that are transformed, in order, for arrays with these layouts: signal, filter and result.
#[derive(Clone)]
pub struct Design<'a> {
    problem: &'a Convolution,
    layouts: &'a [Layout; 3],
    pub stretches: Vec<Stretch>,
}

pub fn route<T: Real>(problem: &Convolution, setting: Setting) -> Result<Route> {
    let layouts @ [signal, _, result] = &problem.layouts()?;
    let (design, sweeps) = cheapest::<T>(problem, layouts, setting);
    let operand_len = design.spectrum(Buffer::Output, setting.capacity::<T>()).0.pitch as usize / 2;
    let start =
        Recipe { input: signal.extent, output: result.extent, operand_len, ..Recipe::default() };
    Ok(design.route::<T>(signal, start, sweeps, setting))
}

pub fn filter_route<T: Real>(problem: &Convolution, setting: Setting) -> Result<Route> {
    let layouts @ [_, filter, _] = &problem.layouts()?;
    let (design, _) = cheapest::<T>(problem, layouts, setting);
    let (spectrum, lengths) = design.spectrum(Buffer::Output, setting.capacity::<T>());
    let mut hops = design.hops(filter, filter, Stretch::filter_pieces);
    if problem.operation != Operation::Convolve {
        hops[0].line.load = hops[0].line.load.map(Piece::conjugated);
    }
    design.whiten(filter, &mut hops);
    let gain: f64 = design.stretches.iter().map(|stretch| f64::from(stretch.length)).product();
    let (factor, closing) =
        (T::narrow(gain.recip()), &mut hops[design.stretches.len() - 1].line.closing);
    closing.push(Touch::Map(scale::bind::<T>(factor, factor)));

    let sweeps = trip::spectrum::<T>(
        &hops,
        [&Array::of(Buffer::Input, filter), &spectrum],
        &lengths,
        design.reserving(filter, setting),
    );
    let output = Extent::complex(spectrum.pitch as usize / 2);
    let start = Recipe { input: filter.extent, output, ..Recipe::default() };
    Ok(design.route::<T>(filter, start, sweeps, setting))
}

fn cheapest<'a, T: Real>(
    problem: &'a Convolution,
    layouts: &'a [Layout; 3],
    setting: Setting,
) -> (Design<'a>, Vec<Sweep>) {
    let (capacity, result) = (setting.capacity::<T>(), &layouts[2]);
    let design = |stretches| Design { problem, layouts, stretches };
    let phase = problem.operation == Operation::PhaseCorrelate;
    let axes: Vec<_> = problem.summed_axes().into_iter().rev().collect();

    let mut ways = Vec::new();
    let fits_blocks =
        !phase && (axes.len() == 1 || axes.len() == 2 && problem.mode != Mode::Circular);
    if fits_blocks && problem.method != Method::Whole {
        for stretches in overlap_save::choices(problem, &axes, result, capacity) {
            let design = design(stretches);
            ways.extend(
                overlap_save::sweep::<T>(&design, capacity).map(|sweep| (design, vec![sweep])),
            );
        }
    }
    if ways.is_empty() || problem.method != Method::Blocks {
        let whole = |pad: fn(u32, u32) -> u32| -> Vec<Stretch> {
            let stretch = |&axis: &usize| {
                // A real axis is halved, and then takes one more value.
                let unit = 1 + u32::from(axis == axes[0] && !result.extent.complex);
                let pad = |least: u32| unit * pad(least.div_ceil(unit), capacity + 1 - unit);
                Stretch::whole(problem, axis, result.shape[axis], pad)
            };
            axes.iter().map(stretch).collect()
        };
        let mut paddings = vec![whole(cheap_length), whole(|least, _| least.next_power_of_two())];
        paddings.dedup();
        ways.extend(
            paddings.into_iter().flat_map(|stretches| design(stretches).ways::<T>(setting)),
        );
    }
    choose::<T, _>(ways, setting.limits, setting.choice)
}

impl Design<'_> {
    /// A complex tile may take either axis first.
    fn ways<T: Real>(self, setting: Setting) -> Vec<(Self, Vec<Sweep>)> {
        let capacity = setting.capacity::<T>();
        let turned = Self { stretches: self.stretches.iter().rev().copied().collect(), ..self };
        let tile = self.layouts[2]
            .extent
            .complex
            .then(|| turned.trip(capacity).tile::<T>(capacity))
            .flatten();
        let way = self.trip(capacity).sweeps::<T>(self.reserving(&self.layouts[0], setting));
        [(self, way)].into_iter().chain(tile.map(|tile| (turned, vec![tile]))).collect()
    }

    /// There and back, for the whole signal or for one block of it.
    pub fn trip(&self, capacity: u32) -> Trip {
        let [signal, _, result] = self.layouts;
        let within = |stretch: Stretch, part| {
            stretch.signal_pieces(part).map(|piece| piece.at(0..stretch.length.into()))
        };
        let mut forward = self.hops(signal, result, within);
        let (spectrum, lengths) = self.spectrum(Buffer::Operand, capacity);
        let product = Touch::Product {
            spectrum: Array { pitch: 0, ..spectrum },
            by_strand: lengths.len() > 1,
        };
        self.whiten(signal, &mut forward);
        forward[self.stretches.len() - 1].line.closing.push(product);
        let inverse = |hop: &Hop| {
            let stretch =
                self.stretches.iter().find(|stretch| stretch.axis == hop.axis).expect("it has one");
            let line = hop.line.inverse();
            Line { store: line.store.map(|piece| piece.at(0..stretch.kept.into())), ..line }
        };
        let arrays = [
            Array::of(Buffer::Input, signal).broadcast(&signal.shape),
            Array::of(Buffer::Output, result),
        ];
        Trip::new(forward, inverse, 1.0, arrays)
    }

    /// The forward transforms of an array, with the batch axes of another.
    fn hops(
        &self,
        array: &Layout,
        batch: &Layout,
        load: impl Fn(Stretch, Part) -> Pieces,
    ) -> Vec<Hop> {
        let mut counts = Array::counts(batch);
        for stretch in &self.stretches {
            counts[stretch.axis] = load(*stretch, Part::Whole).elements() as u64;
        }
        let hop = |(number, &stretch): (usize, &Stretch)| {
            let complex = number > 0 || array.extent.complex;
            let line = Line::forward(
                stretch.length.into(),
                number == 0 && !self.layouts[2].extent.complex,
            );
            let load = load(stretch, if complex { Part::Whole } else { Part::Re });
            let hop = Hop {
                axis: stretch.axis,
                line: Line { load, complex: [complex, true], ..line },
                counts: counts.clone(),
            };
            counts = hop.counts_after();
            hop
        };
        self.stretches.iter().enumerate().map(hop).collect()
    }

    /// The array of the filter's spectrum, and the factors in whose order its last axis lies.
    ///
    /// It is dense, with its axes in the result's order. If the last axis to be transformed is too long
    /// for a block, it lies strand by strand, as the rows of [`Trip`] want to read it. If it is so short that
    /// a thread takes a whole row, it is transposed, so that neighbouring threads read neighbours.
    fn spectrum(&self, buffer: Buffer, capacity: u32) -> (Array, Vec<u32>) {
        let filter = &self.layouts[1];
        let hops = self.hops(filter, filter, Stretch::filter_pieces);
        let centre = &hops[hops.len() - 1];
        let (line, mut counts) = (centre.line.halved(), centre.counts_after());
        let lengths = if has_radices(line.length as usize) {
            trip::factors(&line, capacity)
        } else {
            vec![line.length]
        };
        if let [.., _, rows] = lengths[..] {
            counts[centre.axis] =
                u64::from(line.length / rows * line.strand_room(line.length / rows));
        }
        let shape: Vec<_> = counts.iter().map(|&count| count as usize).collect();
        let is_one_butterfly = butterfly::R.contains(&(line.length as usize));
        let like = Array::of(buffer, &self.layouts[2]);
        let beside = hops.iter().rev().nth(1).map(|hop| hop.axis);
        let fastest = beside
            .filter(|&axis| is_one_butterfly && like.strides[axis] > like.strides[centre.axis]);
        (Array::dense(buffer, &counts, &like, fastest).broadcast(&shape), lengths)
    }

    fn survey<'a>(&self, array: &'a Layout) -> Option<Surveyed<'a>> {
        let is_phase = self.problem.operation == Operation::PhaseCorrelate;
        is_phase.then(|| Surveyed::new(self.problem, array))
    }

    /// For a phase correlation, makes the forward transforms of an array give its phases.
    fn whiten(&self, array: &Layout, hops: &mut [Hop]) {
        if let Some((subtract, whiten)) = self.survey(array).map(|survey| survey.touches()) {
            hops[0].line.opening.insert(0, subtract);
            hops[hops.len() - 1].line.closing.push(whiten);
        }
    }

    fn reserving<'a>(&self, array: &Layout, setting: Setting<'a>) -> Setting<'a> {
        Setting { reserved: self.survey(array).map_or(0, |survey| survey.reserved()), ..setting }
    }

    /// The sweeps of an array, after any survey of it.
    fn route<T: Real>(
        &self,
        array: &Layout,
        start: Recipe,
        sweeps: Vec<Sweep>,
        setting: Setting,
    ) -> Route {
        let mut route = Route::of::<T>(start, sweeps, self.reserving(array, setting));
        if let Some(survey) = self.survey(array) {
            survey.add::<T>(&mut route.start, setting.limits);
        }
        route
    }
}
