//! Builds the program of one item from a graph.

use super::batch::{Batch, Place};
use super::dtype::{Dtype, wider};
use super::function::Function;
use super::graph::{Move, Op, Step, StepId};
use super::view::View;
use ptxfft::program::{Array, Builder, Edge, Map, Value};
use ptxfft::{Complex, Format, Program};

/// An overlap-add with more frames than this over each element is a reduction, and not a sum that is written out.
const MOST_TERMS: usize = 8;

/// A program, and how a call's arguments go into its runs.
pub struct Built {
    pub program: Program,
    pub precision: Format,
    pub items: usize,
    /// The trace's number for each of the program's inputs, and for each of its scalars.
    pub inputs: Vec<usize>,
    pub scalars: Vec<usize>,
}

impl Built {
    /// For a call whose arrays and scalars are the program's, in its order.
    pub fn new(program: Program, precision: Format, items: usize) -> Self {
        let [inputs, scalars] =
            [program.inputs().len(), program.scalars().len()].map(|count| (0..count).collect());
        Self { program, precision, items, inputs, scalars }
    }
}

/// No result is empty.
pub fn build(
    Function { graph, inputs: stored, constants, .. }: &Function,
    views: &[View],
    results: &[(StepId, Dtype)],
) -> ptxfft::Result<Built> {
    let ids: Vec<_> = results.iter().map(|&(id, _)| id).collect();
    let (live, batch) = (graph.live(&ids), Batch::of(graph, &ids, |number| &views[number].strides));
    let steps = || graph.steps.iter().enumerate().filter(|&(id, _)| live[id]);
    // Doubles that are only loaded and then rounded need no arithmetic of their own.
    let computes = |step: &Step| matches!(step.op, Op::Map(_) | Op::Transform(_) | Op::Reduce(..));
    let formats = steps().filter(|(id, step)| computes(step) || ids.contains(id));
    let precision = formats.map(|(_, step)| step.format).fold(Format::F32, wider);

    let (p, mut inputs, mut scalars) = (Builder::new(), Vec::new(), Vec::new());
    // Each step's value as it is computed, and as its format holds it.
    let mut values: Vec<Option<[Value; 2]>> = vec![None; graph.steps.len()];
    for (id, step) in steps() {
        let operands: Vec<_> =
            step.operands.iter().filter_map(|&id| Some(values[id]?[1])).collect();
        let shape = batch.shape(id, step);
        let value = match step.op {
            Op::Input(number) => {
                inputs.push(number);
                let (view, dtype) = (&views[number], stored[number].1);
                let x =
                    p.input_from(input(shape, &view.strides, dtype, batch.place(id), batch.items));
                let x = if view.is_conjugated { x.conj() } else { x };
                if view.is_negated { -x } else { x }
            }
            Op::Scalar(number) => {
                scalars.push(number);
                if step.complex { p.complex_scalar() } else { p.scalar() }
            }
            Op::Constant(number) if step.complex => {
                p.constant::<Complex<f64>>(shape, bytemuck::cast_slice(&constants[number]))
            }
            Op::Constant(number) => p.constant(shape, &constants[number]),
            Op::Number(bits) => p.constant(shape, &[f64::from_bits(bits)]),
            _ => operation(&step.op, &operands, shape),
        };
        let is_rounded = computes(step) && step.format != precision && rounds(&step.op);
        values[id] = Some([value, if is_rounded { rounded(value, step.format) } else { value }]);
    }
    for &(id, Dtype { format, complex }) in results {
        let [computed, rounded] = values[id].expect("a result is live");
        let value = if format == graph.steps[id].format { computed } else { rounded };
        p.output_to(Array::new(value.shape(), complex).format(format), value);
    }
    Ok(Built { program: p.build()?, precision, items: batch.items, inputs, scalars })
}

/// One item of an input. What does not matter to it is left out, so that other batches give the same program.
fn input(shape: Vec<usize>, strides: &[isize], dtype: Dtype, place: Place, items: usize) -> Array {
    let own =
        strides.iter().zip(&shape).map(|(&stride, &length)| if length > 1 { stride } else { 0 });
    let array =
        Array::new(&*shape, dtype.complex).format(dtype.format).strides(own.collect::<Vec<_>>());
    match place {
        Place::Shared => array.shared(),
        Place::Along(axis) if items > 1 || strides[axis] > 0 => {
            array.pitch(strides[axis] as usize * shape[axis])
        }
        _ => array,
    }
}

fn operation<'p>(op: &Op, operands: &[Value<'p>], shape: Vec<usize>) -> Value<'p> {
    let x = operands[0];
    match *op {
        Op::Map(Map::Copy) => x,
        Op::Map(map) => x.map(map, &operands[1..]),
        Op::Transform(ref transform) => transform.apply(x),
        Op::Reduce(how, ref axes) => x.reduce(how, axes),
        Op::Along(axis, Move::Slice { start, step }) => {
            let (whole, pace) = (x.shape().get(axis).map_or(0, |&it| it), step.unsigned_abs());
            let (x, first) =
                if step < 0 { (x.flip(axis), whole.saturating_sub(start + 1)) } else { (x, start) };
            x.slice_by(axis, first..first + (shape[axis] - 1) * pace + 1, pace)
        }
        Op::Along(axis, Move::Pad { before }) => {
            x.window(axis, -(before as isize), shape[axis], Edge::Zero)
        }
        Op::Along(axis, Move::Roll { shift }) => x.roll(axis, shift),
        Op::Permute(ref order) => x.permute(&**order),
        Op::Reshape => x.reshape(shape),
        Op::Frames { axis, hop } => x.frames(axis, shape[axis + 1], hop).resize(axis, shape[axis]),
        Op::OverlapAdd { axis, hop } => overlap_add(x, axis, hop).resize(axis, shape[axis]),
        _ => x.broadcast(shape),
    }
}

/// Each frame is cut into hops. Hop k of frame m belongs to hop m + k of the result.
fn overlap_add(frames: Value, axis: usize, hop: usize) -> Value {
    let shape = frames.shape();
    let Some(&[count, length]) = shape.get(axis..axis + 2) else { return frames };
    let with = |lengths: &[usize]| [&shape[..axis], lengths, &shape[axis + 2..]].concat();
    let depth = length.div_ceil(hop);
    let hops = frames.resize(axis + 1, depth * hop).reshape(with(&[count, depth, hop]));
    let total = count + depth - 1;
    let term =
        |k: usize| hops.slice(axis + 1, k..k + 1).window(axis, -(k as isize), total, Edge::Zero);
    let sum = match depth {
        ..=MOST_TERMS => (1..depth).fold(term(0), |sum, k| sum + term(k)),
        _ => hops.resize(axis, total).shear(axis, axis + 1, 1).sum([axis + 1]),
    };
    sum.reshape(with(&[total * hop]))
}

/// Whether its results may need more digits than its operands have.
fn rounds(op: &Op) -> bool {
    use Map::*;
    !matches!(
        op,
        Op::Map(Negative | Less | LessEqual | Equal | NotEqual | Where | Minimum | Maximum)
    ) && !matches!(op, Op::Map(Real | Imag | Complex | Conjugate))
}

fn rounded(value: Value, format: Format) -> Value {
    let map = match format {
        Format::F16 => Map::ToF16,
        Format::BF16 => Map::ToBf16,
        _ => Map::ToF32,
    };
    match value.is_complex() {
        true => value.re().map(map, &[]).with_im(value.im().map(map, &[])),
        false => value.map(map, &[]),
    }
}
