//! Builds the program of one item from a graph.

use super::batch::{Batch, Place};
use super::dtype::{Dtype, wider};
use super::graph::{Graph, Move, Op, Step, StepId};
use ptxfft::program::{Array, Builder, Edge, Map, Value};
use ptxfft::{Complex, Format, Program};

/// What a trace has besides its graph.
#[derive(Default)]
pub struct Sources {
    /// The strides of each, and its type.
    pub inputs: Vec<(Vec<isize>, Dtype)>,
    /// The real numbers of each, in C order.
    pub constants: Vec<Vec<f64>>,
}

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
    graph: &Graph,
    sources: &Sources,
    results: &[(StepId, Dtype)],
) -> ptxfft::Result<Built> {
    let ids: Vec<_> = results.iter().map(|&(id, _)| id).collect();
    let (live, batch) =
        (graph.live(&ids), Batch::of(graph, &ids, |number| &sources.inputs[number].0));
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
                p.input_from(input(shape, &sources.inputs[number], batch.place(id), batch.items))
            }
            Op::Scalar(number) => {
                scalars.push(number);
                if step.complex { p.complex_scalar() } else { p.scalar() }
            }
            Op::Constant(number) if step.complex => {
                p.constant::<Complex<f64>>(shape, bytemuck::cast_slice(&sources.constants[number]))
            }
            Op::Constant(number) => p.constant(shape, &sources.constants[number]),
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
fn input(
    shape: Vec<usize>,
    (strides, dtype): &(Vec<isize>, Dtype),
    place: Place,
    items: usize,
) -> Array {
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
        _ => x.broadcast(shape),
    }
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
