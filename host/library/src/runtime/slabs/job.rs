//! Recognises a plain transform in a program, whoever built it.

use crate::program::{Edge, Map, Node, NodeId, Op, Transform, View};
use crate::{Algorithm, Format, Layout, Problem, Program};

/// One transform from one input to one output. The input may be padded or cut, either side conjugated, and the
/// result multiplied or divided by a real constant.
#[derive(Debug)]
pub struct Job {
    pub transform: Transform,
    /// The shape whose lengths the transform has.
    pub signal: Vec<usize>,
    /// Its shape is that of the part that is read.
    pub input: Layout,
    pub output: Layout,
    pub conjugates_input: bool,
    pub conjugates_output: bool,
    pub factor: f64,
    pub precision: Format,
}

impl Job {
    pub fn of(problem: &Problem, precision: Format) -> Option<Self> {
        match problem {
            Problem::Program(program) => Self::of_program(program, precision),
            Problem::Fft(fft) if fft.algorithm == Algorithm::Fused => {
                Self::of_program(&fft.program().ok()?, precision)
            }
            _ => None,
        }
    }

    fn of_program(program: &Program, precision: Format) -> Option<Self> {
        let ([input], [(output, last)], []) =
            (program.inputs(), program.outputs(), program.scalars())
        else {
            return None;
        };
        let (mut id, mut found, mut factor) = (*last, None, 1.0);
        let (mut conjugates_input, mut conjugates_output) = (false, false);
        let mut taken = input.layout.shape.clone();
        loop {
            let Node { op, operands, shape, .. } = &program.nodes()[id];
            let mut next = 0;
            match (op, found) {
                (Op::Input(_), _) => break,
                (Op::Transform(transform), None) => found = Some((transform, id)),
                (Op::Map(Map::Conjugate), None) => conjugates_output ^= true,
                (Op::Map(Map::Conjugate), Some(_)) => conjugates_input ^= true,
                (Op::Map(Map::Negative), _) => factor = -factor,
                (Op::Map(Map::Multiply), _) => {
                    next = usize::from(real_constant(program, operands[0]).is_some());
                    factor *= real_constant(program, operands[1 - next])?;
                }
                (Op::Map(Map::Divide), _) => factor /= real_constant(program, operands[1])?,
                (&Op::View(View::Slice { axis, start: 0, step: 1, edge: Edge::Zero }), Some(_)) => {
                    // With another rank than the input's, it is no plain transform.
                    let length = taken.get_mut(axis)?;
                    *length = shape[axis].min(*length);
                }
                _ => return None,
            }
            id = operands[next];
        }
        let (transform, id) = found?;
        let is_plain = input.zero == 0.0
            && [input, output].iter().all(|array| array.interleaving.is_none())
            && !input.layout.extent.is_shared();
        is_plain.then(|| Self {
            transform: transform.clone(),
            signal: program.signal_shape(id).to_vec(),
            input: Layout { shape: taken, ..input.layout.clone() },
            output: output.layout.clone(),
            conjugates_input,
            conjugates_output,
            factor,
            precision,
        })
    }

    /// The signal's shape, but with half of the spectrum along the axis that a real transform halves.
    pub fn spectrum(&self) -> Vec<usize> {
        let mut shape = self.signal.clone();
        if let Some(axis) = self.transform.halved_axis() {
            shape[axis] = shape[axis] / 2 + 1;
        }
        shape
    }
}

/// The number that fills a node, if one does.
fn real_constant(program: &Program, id: NodeId) -> Option<f64> {
    let Node { op, operands, complex, .. } = &program.nodes()[id];
    match op {
        Op::View(View::Broadcast | View::Reshape) => real_constant(program, operands[0]),
        Op::Constant(constants) if !complex => Some(constants.single(false)?.re),
        _ => None,
    }
}
