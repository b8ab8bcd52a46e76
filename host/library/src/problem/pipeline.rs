//! A transform with stages of the user's own fused into it.

use super::fft::{Algorithm, Fft};
use crate::program::{Builder, Program, Value};
use crate::recipe::Table;
use crate::{Direction, Error, Kind, Layout, Result};
use bytemuck::Pod;
use gpu_std::stage::{Argument, Call, TableId, Variable};

/// A complex or real [`Fft`], with stages that run on each element as it passes.
///
/// A stage reads and replaces the element with `value::get` and `value::set`. A real element has an
/// imaginary part of 0 there, and only its real part is kept. `cursor::index()` is the element's number
/// in the whole batch, as if its array were in C order with no gaps. It counts on from the items that
/// [`starting_at`](crate::Plan::starting_at) says came before, modulo 2^62 of their elements, and is never
/// negative. Stages of one place run in the order in which they were added.
///
/// A stage must be safe at any index below 2^63. To divide the index by a constant, use
/// `gpu_kernels::divisor::Divisor`, as `ptxas` would keep a slow `div`. `gpu_kernels::weight::weigh` is a
/// ready-made stage that multiplies by a table, such as a window.
///
/// Stages before and after add no launch, and a line that fits a block and has no prime factor above 31 goes there
/// and back in one. Stages may come from several crates, even if they or their statics have equal names.
#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    pub(crate) fft: Fft,
    pub(crate) before: Vec<Call>,
    pub(crate) between: Option<Vec<Call>>,
    pub(crate) after: Vec<Call>,
    pub(crate) tables: Vec<Table>,
}

#[allow(unsafe_code)]
impl Pipeline {
    /// The transform alone.
    pub fn new(fft: Fft) -> Self {
        Self { fft, before: Vec::new(), between: None, after: Vec::new(), tables: Vec::new() }
    }

    /// Adds a table for a stage to read.
    pub fn add_table<E: Pod>(&mut self, entries: &[E]) -> TableId {
        self.tables.push(Table::Bytes(bytemuck::cast_slice(entries).to_vec()));
        TableId(self.tables.len() - 1)
    }

    /// Runs a stage on each element of the input. It does not see the zeros of any padding.
    ///
    /// # Safety
    /// A GPU checks no access. So for every batch, start and data, the pipeline must run in the simulator
    /// without a fault, in the precision of its plan. The stage must leave the cursor, shared memory and
    /// other values alone, and hold no barrier.
    pub unsafe fn before(mut self, stage: Call) -> Self {
        self.before.push(stage);
        self
    }

    /// Runs a stage on each element of a forward transform, and then goes back with the inverse. The
    /// output has the shape of the transform, in C order.
    ///
    /// # Safety
    /// As for [`before`](Self::before).
    pub unsafe fn between(mut self, stage: Call) -> Self {
        self.between.get_or_insert_default().push(stage);
        self
    }

    /// Runs a stage on each element of the output, once it is scaled.
    ///
    /// # Safety
    /// As for [`before`](Self::before).
    pub unsafe fn after(mut self, stage: Call) -> Self {
        self.after.push(stage);
        self
    }

    /// The layouts of one item's input and output, or what is wrong with the problem.
    pub fn layouts(&self) -> Result<[Layout; 2]> {
        let (fft, [input, output]) = (&self.fft, self.fft.layouts()?);
        let reason = if !matches!(fft.kind, Kind::Complex | Kind::Real)
            || fft.algorithm != Algorithm::Fused
        {
            "they take complex and real transforms, with the algorithm `fused`"
        } else if self.lacks_a_table() {
            "a stage names a table that was not added to its pipeline"
        } else if self.between.is_none() {
            return Ok([input, output]);
        } else if fft.direction == Direction::Inverse || !output.is_c_order() {
            "one between two transforms needs a forward transform with no output strides"
        } else {
            let output = Layout::new(&fft.shape, None, input.extent.complex)?;
            return Ok([input, output]);
        };
        Err(Error::NotForStages { reason })
    }

    pub(crate) fn program(&self) -> Result<Program> {
        let ([input, output], p) = (self.layouts()?, Builder::new());
        self.tables.iter().for_each(|table| _ = p.table(table.clone()));
        let through = |stages: &[Call], x| {
            // SAFETY: whoever added each stage has vouched for it.
            stages.iter().fold(x, |x: Value, stage| unsafe { x.stage(stage.clone()) })
        };
        let mut x = self.fft.apply(through(&self.before, p.input_from(input)));
        if let Some(between) = &self.between {
            x = self.fft.clone().inverse().apply(through(between, x));
        }
        p.output_to(output, through(&self.after, x));
        p.build()
    }

    fn lacks_a_table(&self) -> bool {
        let calls = self.before.iter().chain(self.between.iter().flatten()).chain(&self.after);
        calls.flat_map(|call| &call.arguments).any(|argument| {
            matches!(argument, Argument::Variable(Variable::Table(id)) if id.0 >= self.tables.len())
        })
    }
}
