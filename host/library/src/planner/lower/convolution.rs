//! The candidate of a convolution, and that of its filter's spectrum.
//!
//! Both weigh the same designs by the convolution's cost, so they agree on where the spectrum lies.

use super::candidate::Candidate;
use super::overlap_save;
use super::phase::Surveyed;
use super::stretch::{Stretch, cheap_length};
use super::touch::{Touch, subtransform_room};
use super::trip::{self, Trip};
use crate::planner::kernel::{Ends, IndexRange, IndexRanges, Kernel, Part, StridedView};
use crate::planner::schedule::radices::has_radices;
use crate::planner::solvers::context::Context;
use crate::planner::solvers::subproblem::Subproblem;
use crate::planner::solvers::{inverse, real};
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

pub fn candidate<T: Real>(problem: &Convolution, context: Context) -> Result<Candidate> {
    let layouts @ [signal, _, result] = &problem.layouts()?;
    let (design, kernels) = cheapest::<T>(problem, layouts, context);
    let operand_len =
        design.spectrum(Buffer::Output(0), context.capacity::<T>()).0.pitch as usize / 2;
    let mut start = Recipe::from_to(signal.extent, result.extent);
    start.inputs.push(Extent::complex(operand_len).shared());
    Ok(design.candidate::<T>(signal, start, kernels, context))
}

pub fn filter_candidate<T: Real>(problem: &Convolution, context: Context) -> Result<Candidate> {
    let layouts @ [_, filter, _] = &problem.layouts()?;
    let (design, _) = cheapest::<T>(problem, layouts, context);
    let (spectrum, lengths) = design.spectrum(Buffer::Output(0), context.capacity::<T>());
    let mut subproblems = design.subproblems(filter, filter, Stretch::filter_ranges);
    if problem.operation != Operation::Convolve {
        subproblems[0].load = subproblems[0].load.map(IndexRange::conjugated);
    }
    design.whiten(filter, &mut subproblems);
    let gain: f64 = design.stretches.iter().map(|stretch| f64::from(stretch.length)).product();
    let (factor, epilogue) =
        (T::narrow(gain.recip()), &mut subproblems[design.stretches.len() - 1].epilogue);
    epilogue.push(Touch::Map(scale::bind::<T>(factor, factor)));

    let kernels = trip::spectrum::<T>(
        &subproblems,
        Ends::new(&StridedView::of(Buffer::Input(0), filter), &spectrum),
        &lengths,
        design.reserving(filter, context),
    );
    let output = Extent::complex(spectrum.pitch as usize / 2);
    let start = Recipe::from_to(filter.extent, output);
    Ok(design.candidate::<T>(filter, start, kernels, context))
}

fn cheapest<'a, T: Real>(
    problem: &'a Convolution,
    layouts: &'a [Layout; 3],
    context: Context,
) -> (Design<'a>, Vec<Kernel>) {
    let (capacity, result) = (context.capacity::<T>(), &layouts[2]);
    let design = |stretches| Design { problem, layouts, stretches };
    let phase = problem.operation == Operation::PhaseCorrelate;
    let axes: Vec<_> = problem.summed_axes().into_iter().rev().collect();

    let mut candidates = Vec::new();
    let fits_blocks =
        !phase && (axes.len() == 1 || axes.len() == 2 && problem.mode != Mode::Circular);
    if fits_blocks && problem.method != Method::Whole {
        for stretches in overlap_save::choices(problem, &axes, result, capacity) {
            let design = design(stretches);
            candidates.extend(
                overlap_save::kernel::<T>(&design, capacity).map(|kernel| (design, vec![kernel])),
            );
        }
    }
    if candidates.is_empty() || problem.method != Method::Blocks {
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
        candidates.extend(
            paddings.into_iter().flat_map(|stretches| design(stretches).candidates::<T>(context)),
        );
    }
    context.choose_labelled::<T, _>(candidates)
}

impl Design<'_> {
    /// A complex tile may take either axis first.
    fn candidates<T: Real>(self, context: Context) -> Vec<(Self, Vec<Kernel>)> {
        let capacity = context.capacity::<T>();
        let turned = Self { stretches: self.stretches.iter().rev().copied().collect(), ..self };
        let tile = self.layouts[2]
            .extent
            .complex
            .then(|| turned.trip(capacity).tile::<T>(capacity))
            .flatten();
        let candidate = self.trip(capacity).kernels::<T>(self.reserving(&self.layouts[0], context));
        [(self, candidate)].into_iter().chain(tile.map(|tile| (turned, vec![tile]))).collect()
    }

    /// There and back, for the whole signal or for one block of it.
    pub fn trip(&self, capacity: u32) -> Trip {
        let [signal, _, result] = self.layouts;
        let within = |stretch: Stretch, part| {
            stretch.signal_ranges(part).map(|range| range.at(0..stretch.length.into()))
        };
        let mut forward = self.subproblems(signal, result, within);
        let (spectrum, lengths) = self.spectrum(Buffer::Input(1), capacity);
        let product = Touch::Product {
            spectrum: StridedView { pitch: 0, ..spectrum },
            by_subtransform: lengths.len() > 1,
        };
        self.whiten(signal, &mut forward);
        forward[self.stretches.len() - 1].epilogue.push(product);
        let inverse = |subproblem: &Subproblem| {
            let stretch = self
                .stretches
                .iter()
                .find(|stretch| stretch.axis == subproblem.axis)
                .expect("it has one");
            let line = inverse::inverse(subproblem);
            Subproblem { store: line.store.map(|range| range.at(0..stretch.kept.into())), ..line }
        };
        let arrays = [
            StridedView::of(Buffer::Input(0), signal).broadcast(&signal.shape),
            StridedView::of(Buffer::Output(0), result),
        ];
        Trip::new(forward, inverse, 1.0, arrays)
    }

    /// The forward transforms of an array, with the batch axes of another.
    fn subproblems(
        &self,
        array: &Layout,
        batch: &Layout,
        load: impl Fn(Stretch, Part) -> IndexRanges,
    ) -> Vec<Subproblem> {
        let mut counts = StridedView::counts(batch);
        for stretch in &self.stretches {
            counts[stretch.axis] = load(*stretch, Part::Whole).elements() as u64;
        }
        let subproblem = |(number, &stretch): (usize, &Stretch)| {
            let complex = number > 0 || array.extent.complex;
            let line = Subproblem::forward(
                stretch.length.into(),
                number == 0 && !self.layouts[2].extent.complex,
            );
            let load = load(stretch, if complex { Part::Whole } else { Part::Re });
            let subproblem =
                Subproblem { load, complex: Ends { source: complex, target: true }, ..line }
                    .along(stretch.axis, counts.clone());
            counts = subproblem.counts_after();
            subproblem
        };
        self.stretches.iter().enumerate().map(subproblem).collect()
    }

    /// The array of the filter's spectrum, and the factors in whose order its last axis lies.
    ///
    /// It is dense, with its axes in the result's order. If the last axis to be transformed is too
    /// long for a block, it lies sub-transform by sub-transform, as the rows of [`Trip`] want to
    /// read it. If it is so short that a thread takes a whole row, it is transposed, so that
    /// neighbouring threads read neighbours.
    fn spectrum(&self, buffer: Buffer, capacity: u32) -> (StridedView, Vec<u32>) {
        let filter = &self.layouts[1];
        let subproblems = self.subproblems(filter, filter, Stretch::filter_ranges);
        let centre = &subproblems[subproblems.len() - 1];
        let (line, mut counts) = (real::halved(centre), centre.counts_after());
        let lengths = if has_radices(line.length as usize) {
            trip::factors(&line, capacity)
        } else {
            vec![line.length]
        };
        if let [.., _, rows] = lengths[..] {
            counts[centre.axis] =
                u64::from(line.length / rows * subtransform_room(&line, line.length / rows));
        }
        let shape: Vec<_> = counts.iter().map(|&count| count as usize).collect();
        let is_one_butterfly = butterfly::R.contains(&(line.length as usize));
        let like = StridedView::of(buffer, &self.layouts[2]);
        let beside = subproblems.iter().rev().nth(1).map(|subproblem| subproblem.axis);
        let fastest = beside
            .filter(|&axis| is_one_butterfly && like.strides[axis] > like.strides[centre.axis]);
        (StridedView::dense(buffer, &counts, &like, fastest).broadcast(&shape), lengths)
    }

    fn survey<'a>(&self, array: &'a Layout) -> Option<Surveyed<'a>> {
        let is_phase = self.problem.operation == Operation::PhaseCorrelate;
        is_phase.then(|| Surveyed::new(self.problem, array))
    }

    /// For a phase correlation, makes the forward transforms of an array give its phases.
    fn whiten(&self, array: &Layout, subproblems: &mut [Subproblem]) {
        if let Some((subtract, whiten)) = self.survey(array).map(|survey| survey.touches()) {
            subproblems[0].prologue.insert(0, subtract);
            subproblems[subproblems.len() - 1].epilogue.push(whiten);
        }
    }

    fn reserving<'a>(&self, array: &Layout, context: Context<'a>) -> Context<'a> {
        Context { reserved: self.survey(array).map_or(0, |survey| survey.reserved()), ..context }
    }

    /// The kernels of an array, after any survey of it.
    fn candidate<T: Real>(
        &self,
        array: &Layout,
        start: Recipe,
        kernels: Vec<Kernel>,
        context: Context,
    ) -> Candidate {
        let mut candidate = Candidate::of::<T>(start, kernels, self.reserving(array, context));
        if let Some(survey) = self.survey(array) {
            survey.add::<T>(&mut candidate.start, context.limits);
        }
        candidate
    }
}
