//! Chooses between keeping a value in memory and computing it again.
//!
//! An adjoint may read a transform or a sum that its function has stored. And where several of its results
//! need one transform, they may share it through memory or each compute it. The planner plans the
//! candidates, and the cheapest is taken. It plans for one card, so the choice depends on the shapes alone.

use crate::fuse::dtype::Dtype;
use crate::fuse::function::Function;
use crate::fuse::graph::{Graph, Op, Step, StepId};
use crate::fuse::view::View;
use ptxfft::planner::{self, Limits};
use ptxfft::program::Explained;
use ptxfft::{Format, Problem};

/// The bytes that an H100 moves in the 3 µs that a launch or one more array costs the host.
const OVERHEAD_BYTES: usize = 9 << 20;
/// With up to so many values, each is tried on its own. More are kept all together or not at all, as each trial
/// takes milliseconds.
const MOST_TRIALS: usize = 6;

impl Function {
    /// The steps to store for the adjoint with these arguments.
    pub fn worth_keeping(&self, wanted: &[usize], given: &[usize]) -> Vec<StepId> {
        let adjoint = self.adjoint(wanted, given);
        let (is_computed, is_needed) = (self.live(), adjoint.live());
        let is_candidate =
            |&id: &StepId| is_computed[id] && is_needed[id] && may_be_kept(&self.graph.steps[id]);
        let candidates = Vec::from_iter((0..is_computed.len()).filter(is_candidate));
        if candidates.is_empty() {
            return candidates;
        }
        // A value that only other kept ones need is left out.
        let trial = |mut kept: Vec<StepId>| {
            let reading = adjoint.with_inputs_for(&kept);
            let is_read = reading.live();
            kept.retain(|&id| is_read[id]);
            let backward = reading.forms().iter().map(Self::cost).min().expect("it has a form");
            (self.keeping(&kept).cost().saturating_add(backward), kept)
        };
        let mut best = trial(Vec::new());
        if candidates.len() <= MOST_TRIALS {
            for &id in candidates.iter().rev() {
                best = trial([&[id], &*best.1].concat()).min(best);
            }
        }
        best.min(trial(candidates)).1
    }

    /// With some steps as further results.
    pub fn keeping(&self, kept: &[StepId]) -> Self {
        let mut derived = self.clone();
        derived.results.extend(kept.iter().map(|&id| (id, dtype_of(&self.graph.steps[id]))));
        derived
    }

    /// With further inputs in place of some steps.
    pub fn with_inputs_for(&self, kept: &[StepId]) -> Self {
        let mut derived = self.clone();
        for &id in kept {
            let step = &mut derived.graph.steps[id];
            (step.op, step.operands) = (Op::Input(derived.inputs.len()), Vec::new());
            derived.inputs.push((step.shape.clone(), dtype_of(step)));
        }
        derived
    }

    pub fn cheapest_form(&self) -> Self {
        let mut forms = self.forms();
        if forms.len() > 1 {
            forms.sort_by_cached_key(Self::cost);
        }
        forms.swap_remove(0)
    }

    /// Itself, and the form in which results that need different transforms share none, unless that has over twice
    /// as many.
    fn forms(&self) -> Vec<Self> {
        let mut groups: Vec<(Vec<StepId>, Vec<usize>)> = Vec::new();
        for (number, &(id, _)) in self.results.iter().enumerate() {
            let needed = self.transforms(self.graph.live(&[id]));
            match groups.iter_mut().find(|(known, _)| *known == needed) {
                Some((_, numbers)) => numbers.push(number),
                None => groups.push((needed, vec![number])),
            }
        }
        let shared = self.transforms(self.live()).len();
        if !(shared + 1..=2 * shared).contains(&groups.iter().map(|it| it.0.len()).sum()) {
            return vec![self.clone()];
        }
        let mut apart = Self { graph: Graph::default(), ..self.clone() };
        for (_, numbers) in groups {
            let results = Vec::from_iter(numbers.iter().map(|&number| self.results[number]));
            let copies =
                self.graph.copy_into(
                    &mut apart.graph,
                    &results,
                    &mut |graph, _, step| match step.op {
                        Op::Transform(_) => graph.add_again(step),
                        _ => graph.add(step),
                    },
                );
            numbers.into_iter().zip(copies).for_each(|(number, copy)| apart.results[number] = copy);
        }
        vec![self.clone(), apart]
    }

    fn transforms(&self, live: Vec<bool>) -> Vec<StepId> {
        let is_one = |&id: &StepId| live[id] && matches!(self.graph.steps[id].op, Op::Transform(_));
        (0..live.len()).filter(is_one).collect()
    }

    /// Its time on packed arrays, as a number of bytes. A transform's arithmetic counts as one pass over its
    /// values, which is half a copy: on the H200, a convolution that memory does not hold back takes 1.2 to 1.7 copies.
    fn cost(&self) -> usize {
        let views = self.inputs.iter().map(|(shape, dtype)| View::in_c_order(shape, dtype.name()));
        let Ok(Some(built)) = self.built(&Vec::from_iter(views)) else { return usize::MAX };
        let plan = if built.precision == Format::F64 {
            planner::plan::<f64>
        } else {
            planner::plan::<f32>
        };
        let Ok(recipe) = plan(&Problem::Program(built.program.into()), &Limits::SM_90) else {
            return usize::MAX;
        };
        let moved =
            |launch: &Explained| launch.bytes * built.items + launch.shared_bytes + OVERHEAD_BYTES;
        let computed = self.transforms(self.live()).into_iter().map(|id| {
            let step = &self.graph.steps[id];
            (step.count() * step.format.bytes()) << usize::from(step.complex)
        });
        let arrays = self.results.len() * OVERHEAD_BYTES;
        recipe.explanation.0.iter().map(moved).chain(computed).sum::<usize>() + arrays
    }
}

/// An extreme is always found again, since its adjoint compares it with its terms bit for bit.
fn may_be_kept(step: &Step) -> bool {
    match step.op {
        Op::Transform(_) => true,
        Op::Reduce(how, _) => how.adds(),
        _ => false,
    }
}

fn dtype_of(step: &Step) -> Dtype {
    Dtype { format: step.format, complex: step.complex }
}
