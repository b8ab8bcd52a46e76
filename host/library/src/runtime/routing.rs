//! Which runs on the host's data the device `auto` leaves to the CPU, though it has a card.
//!
//! A trip to the card costs the host a copy of each array and a fixed delay. The CPU takes a problem if one
//! core would be done with an item sooner. The rule sees neither the batch nor the load of the machine, so an
//! item has the same bits in every run. Times are counted in the bytes that a core copies meanwhile.

use super::buffer::Untyped;
use super::compiled::Compiled;
use crate::planner::has_radices;
use crate::program::{Node, Op, Transform};
use crate::{Algorithm, Format, Kind, Problem, Program, Result, Type};
use std::sync::{Arc, OnceLock};

/// The fixed delay of a trip, which is about 20 µs on an H100.
const DELAY: f64 = 200e3;
/// A large batch shares that delay. So that the CPU never loses much on one, an item may take it at most so
/// many times as long as its copies would.
const MOST_OVER_COPIES: f64 = 12.0;

/// What each byte costs for each factor of 2 in a transform's length.
const TRANSFORM: f64 = 0.25;
/// A length with a large prime factor takes so many times as long.
const BLUESTEIN: f64 = 5.0;
/// What each byte costs to gather and scatter along any axis but the last, or to reorder for a cosine or sine.
const REORDERING: f64 = 2.0;
/// What each byte of a real number costs for each instruction of a map, and for each term of a sum.
const INSTRUCTION: f64 = 0.25;

/// A card's plan on the CPU. Most plans never run on slices, so it is made when one does.
pub struct Route {
    /// What is still to be decided and planned.
    problem: Option<(Problem, Format)>,
    /// It holds nothing if the card is faster.
    compiled: OnceLock<Option<Compiled>>,
    pub operand: Option<Arc<dyn Untyped>>,
}

impl Route {
    /// There is none for a convolution and its filter's spectrum, whose layout is each back end's own.
    pub fn of(problem: &Problem, precision: Format) -> Option<Self> {
        let problem = (!problem.is_paired()).then(|| (problem.clone(), precision))?;
        Some(Self { problem: Some(problem), compiled: OnceLock::new(), operand: None })
    }

    /// One that is always taken.
    pub fn to(compiled: Compiled, operand: Option<Arc<dyn Untyped>>) -> Self {
        Self { problem: None, compiled: Some(compiled).into(), operand }
    }

    /// The CPU's code, if runs on slices go there.
    pub fn compiled(&self) -> Result<Option<&Compiled>> {
        if let (None, Some((problem, precision))) = (self.compiled.get(), &self.problem) {
            let planned =
                prefers_cpu(problem, *precision)?.then(|| Compiled::for_cpu(problem, *precision));
            _ = self.compiled.set(planned.transpose()?);
        }
        Ok(self.compiled.get().and_then(Option::as_ref))
    }
}

/// The rule. A problem that names its kernels stays on the card, and a filter's spectrum follows its convolution.
pub fn prefers_cpu(problem: &Problem, precision: Format) -> Result<bool> {
    problem.layouts()?;
    let program = match problem {
        Problem::Fft(fft) if fft.algorithm != Algorithm::Fused => None,
        Problem::FilterSpectrum(convolution) => {
            Problem::Convolution(convolution.clone()).program(precision, None)?
        }
        _ => problem.program(precision, None)?,
    };
    Ok(program.is_some_and(|program| {
        // One that rounds as a model does must run where that would.
        let program = program.model().unwrap_or(&program);
        let [(work, copies), (item_work, item_copies)] =
            [true, false].map(|shared| costs(program, precision, shared));
        work <= copies + DELAY && item_work <= MOST_OVER_COPIES * item_copies
    }))
}

/// The CPU's work on an item and the copies of a trip, with or without what all items share.
fn costs(program: &Program, precision: Format, with_shared: bool) -> (f64, f64) {
    let stored = program.inputs().iter().chain(program.outputs().iter().map(|(output, _)| output));
    let extents =
        stored.map(|array| array.layout.extent).filter(|it| with_shared || !it.is_shared());
    let copies = extents.map(|extent| extent.own_bytes(precision) as f64).sum();
    let used = program.uses().into_iter().enumerate().filter(|&(_, uses)| uses > 0);
    let counted = used.filter(|&(id, _)| with_shared || program.nodes()[id].batched);
    let work: f64 = counted.map(|(id, _)| work_of(program, id)).sum();
    (work * precision.bytes() as f64, copies)
}

/// That of a node, if its numbers had one byte each.
fn work_of(program: &Program, id: usize) -> f64 {
    let (nodes, numbers) =
        (program.nodes(), |node: &Node| (node.count() << u8::from(node.complex)) as f64);
    let node = &nodes[id];
    let operands = || node.operands.iter().map(|&operand| &nodes[operand]);
    match &node.op {
        Op::Input(_) | Op::Scalar(_) | Op::Constant(_) | Op::Index | Op::View(_) => 0.0,
        // The CPU only simulates it.
        Op::Stage(_) => f64::INFINITY,
        Op::Map(map) => {
            let kinds: Vec<_> = operands().map(|operand| operand.complex).collect();
            node.count() as f64 * f64::from(map.cost(&kinds)) * INSTRUCTION
        }
        Op::Reduce(..) => operands().map(numbers).sum::<f64>() * INSTRUCTION,
        Op::Convolve(convolve) => {
            let terms = |operand: &Node| {
                convolve.axes.iter().map(|&(axis, _)| operand.shape[axis]).product::<usize>()
            };
            numbers(node) * operands().map(terms).min().unwrap_or(1) as f64 * INSTRUCTION
        }
        Op::Transform(transform) => {
            let shape = program.signal_shape(id);
            numbers(node)
                * transform.axes.iter().map(|&axis| work_along(transform, shape, axis)).sum::<f64>()
        }
    }
}

/// What each byte costs along one axis.
fn work_along(transform: &Transform, shape: &[usize], axis: usize) -> f64 {
    let length = match transform.kind {
        Kind::Cosine(Type::I) => shape[axis] - 1,
        Kind::Sine(Type::I) => shape[axis] + 1,
        _ => shape[axis],
    };
    let slowness = if has_radices(length) { 1.0 } else { BLUESTEIN };
    let is_strided = shape[axis + 1..].iter().any(|&length| length > 1);
    let is_trigonometric = matches!(transform.kind, Kind::Cosine(_) | Kind::Sine(_));
    let reorderings = u8::from(is_strided) + u8::from(is_trigonometric);
    (length.max(1) as f64).log2() * TRANSFORM * slowness + f64::from(reorderings) * REORDERING
}
