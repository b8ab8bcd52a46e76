//! A kernel: one pass through device memory, by single blocks or by clusters of them.

use super::access::Access;
use super::block_program::{BlockProgram, Op};
use super::ends::{End, Ends};
use super::evaluation::{Evaluation, Operand};
use super::line_reduction::LineReduction;
use super::lines::Lines;
use super::matrices::{Matrices, Orientation};
use super::strands::Strands;
use crate::planner::limits::element_bytes;
use gpu_kernels::cluster::{Receivers, Senders};
use gpu_kernels::divisor::Divisor;
use gpu_kernels::layout::Subtransforms;
use std::sync::Arc;

/// What one launch does, before its radices and its size of block are chosen.
///
/// A block takes some **units** of work. A unit is one line, or a tile of lines along two axes.
/// The block reads all of its units before it writes any, so a kernel can run in place.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The source of the first program, and the target of the last.
    pub(crate) lines: Ends<Lines>,
    pub(crate) access: Ends<Access>,
    /// Each with its lines in a unit. A tile has two or more, along its two axes in turn. They meet in
    /// shared memory.
    programs: Vec<(BlockProgram, u32)>,
    /// So many neighbouring units store into the same sectors, and a block takes them together.
    interleaved_units: u32,
    /// The tiles of a unit, if it has several.
    pub(crate) stack: Option<Stack>,
    /// The kernels that it joins, if it does. Its unit is then one block's share of them all.
    pub(crate) cluster: Option<Cluster>,
    pub(crate) divisions: Arc<[Division]>,
    /// So many kernels, up to itself, pass values through its source, which lies just as its target does. The target
    /// could hold them, unless it overwrites an input.
    pub(crate) overlaid_kernels: usize,
    /// Those that it shares with the next kernel.
    pub(crate) strands: Option<Strands>,
}

/// Kernels that give an item to more blocks, with the same bits if they take the same radices.
#[derive(Clone, Debug)]
pub struct Division {
    pub kernels: Vec<Kernel>,
    /// How many kernels they stand for, from the one that has the division.
    pub replaces: usize,
    /// Whether they may run when an output overwrites an input.
    pub runs_in_place: bool,
}

impl Kernel {
    pub(crate) fn of_lines(source: Lines, program: BlockProgram, target: Lines) -> Self {
        Self::new(Ends { source, target }, vec![(program, 1)])
    }

    pub(crate) fn new(lines: Ends<Lines>, programs: Vec<(BlockProgram, u32)>) -> Self {
        let Ends { source: (first, first_lines), target: (last, last_lines) } =
            Ends::of_chain(&programs);
        let mut access = Ends {
            source: Access::of(&lines.source, &first.load, *first_lines),
            target: Access::of(&lines.target, &last.store, *last_lines),
        };
        // Its few results are not counted, and a line need not turn for them.
        if last.reduction().is_some_and(|reduction| !reduction.stores_elements()) {
            let Access { orientation, .. } =
                if programs.len() == 1 { access.source } else { access.target };
            access.target = Access { orientation, moved: 0.0, ..access.target };
        }
        Self {
            lines,
            access,
            programs,
            interleaved_units: 1,
            stack: None,
            cluster: None,
            divisions: Arc::default(),
            overlaid_kernels: 0,
            strands: None,
        }
    }

    pub(crate) fn of_cluster(cluster: Cluster) -> Self {
        let subkernels = &cluster.subkernels;
        let ends = Ends::of_chain(subkernels);
        let access = Ends::from_fn(|end| {
            let subkernel = ends[end];
            let access = subkernel.kernel.access[end];
            let share = f64::from(subkernel.units) / f64::from(cluster.blocks);
            Access { moved: access.moved * share, dense: None, ..access }
        });
        let programs = subkernels.iter().flat_map(|subkernel| {
            subkernel
                .kernel
                .programs()
                .map(|(program, lines)| (program.clone(), lines * subkernel.share))
        });
        let programs = programs.collect();
        let lines = Ends::from_fn(|end| ends[end].kernel.lines[end].clone());
        Self {
            lines,
            access,
            programs,
            interleaved_units: 1,
            stack: None,
            cluster: Some(cluster),
            divisions: Arc::default(),
            overlaid_kernels: 0,
            strands: None,
        }
    }

    /// Itself, or the subkernel of its cluster that has this one of its two ends.
    pub(crate) fn at_end(&self, end: End) -> &Self {
        let subkernels = self.cluster.as_ref().map(|cluster| &cluster.subkernels);
        subkernels.map_or(self, |subkernels| &Ends::of_chain(subkernels)[end].kernel)
    }

    /// The program that has this one of its two ends, and its lines.
    pub(crate) fn program_at(&self, end: End) -> (&BlockProgram, u32) {
        let (program, lines) = Ends::of_chain(&self.programs)[end];
        (program, *lines)
    }

    /// How many programs choose their radices. Any other goes back over those of the one before the last.
    pub(crate) fn free_programs(&self) -> usize {
        match &self.cluster {
            Some(cluster) if cluster.subkernels.len() == 2 => self.programs.len(),
            _ => self.programs.len().min(2),
        }
    }

    /// The same, for units whose lines alternate in the target, so many at a time.
    pub(crate) fn interleaving(mut self, interleaved_units: u32) -> Self {
        let lines = self.program_at(End::Target).1;
        let store = &mut self.access.target;
        if self.lines.target.inner[0].stride == 2 * i64::from(interleaved_units) {
            (store.run, store.alignment) =
                (interleaved_units * lines, 2 * interleaved_units * lines);
        }
        Self { interleaved_units, ..self }
    }

    /// The same, where its programs have the lines of a whole stack.
    pub(crate) fn stacking(self, stack: Stack) -> Self {
        Self { stack: Some(stack), ..self }
    }

    /// The most units in a block that holds so many values.
    pub(crate) fn most_units(&self, capacity: u32) -> u32 {
        if self.stack.is_some() { 1 } else { capacity / self.room() }
    }

    pub(crate) fn fits(&self, capacity: u32) -> bool {
        self.programs()
            .all(|(program, lines)| u64::from(program.room()) * u64::from(lines) <= capacity.into())
    }

    /// A power of two that divides the units of a block.
    pub(crate) fn least_units(&self) -> u32 {
        if self.partners().is_some() { 2 } else { self.interleaved_units }
    }

    pub(crate) fn has_rader(&self) -> bool {
        self.programs().any(|(program, _)| program.rader().is_some())
    }

    pub(crate) fn iterations(&self) -> u32 {
        self.program_at(End::Target).0.iterations()
    }

    /// The arrays that its expressions read, besides its source.
    pub(crate) fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.evaluations().flat_map(|evaluation| &evaluation.operands)
    }

    /// What profilers call its launch, such as `rows_1000` or `columns_512_to_rows`.
    pub fn name(&self) -> String {
        let Ends { source: from, target: to } =
            self.access.map(|access| match access.orientation {
                Orientation::Columns => "columns",
                _ => "rows",
            });
        match &self.programs[..] {
            programs if self.cluster.is_some() => {
                let lengths: Vec<_> =
                    programs.iter().map(|(program, _)| program.length.to_string()).collect();
                format!("cluster_{}", lengths.join("x"))
            }
            [(first, _), (second, _), ..] => format!("tile_{}x{}", first.length, second.length),
            programs if from == to => format!("{from}_{}", programs[0].0.length),
            programs => format!("{from}_{}_to_{to}", programs[0].0.length),
        }
    }

    pub(crate) fn programs(&self) -> impl Iterator<Item = (&BlockProgram, u32)> {
        self.programs.iter().map(|(program, lines)| (program, *lines))
    }

    /// The complex values that a unit takes in shared memory.
    pub(crate) fn room(&self) -> u32 {
        self.programs().map(|(program, lines)| program.room() * lines).max().unwrap_or(1)
    }

    /// The complex values that a copy would move in the time of a unit's reads and store, for one
    /// iteration.
    pub(crate) fn moved<T>(&self) -> f64 {
        let bytes = |end| self.access[end].moved * f64::from(self.lines[end].real_bytes::<T>());
        let streamed = self.operands().filter(|operand| operand.streamed.is_some());
        let streamed: i64 =
            streamed.map(|operand| operand.reals * i64::from(operand.bytes::<T>())).sum();
        let operands = streamed as f64 / self.units_per_item() as f64;
        (bytes(End::Source) + operands + bytes(End::Target) / f64::from(self.iterations()))
            / f64::from(2 * element_bytes::<T>())
    }

    /// What its load or its store moves for an item.
    pub(crate) fn bytes<T>(&self, end: End) -> usize {
        let reals = (self.access[end].moved * self.units_per_item() as f64).round();
        reals as usize * self.lines[end].real_bytes::<T>() as usize
    }

    /// Whether a block takes neighbouring columns, and shares their rows with other blocks.
    pub(crate) fn has_columns(&self) -> bool {
        self.programs.len() == 1
            && self.access.iter().any(|access| access.orientation == Orientation::Columns)
    }

    pub(crate) fn has_expressions(&self) -> bool {
        self.evaluations().next().is_some()
    }

    pub(crate) fn evaluations(&self) -> impl Iterator<Item = &Evaluation> {
        self.programs().flat_map(|(program, _)| &program.ops).filter_map(Op::evaluation)
    }

    pub(crate) fn has_four_step_twiddle(&self) -> bool {
        self.programs()
            .flat_map(|(program, _)| &program.ops)
            .any(|op| matches!(op, Op::FourStepTwiddle { .. }))
    }

    /// Its reductions whose results go to all the threads of their lines.
    pub(crate) fn spreads(&self) -> impl Iterator<Item = &LineReduction> {
        self.programs().flat_map(|(program, _)| &program.ops).filter_map(|op| match op {
            Op::Reduce(reduction) if reduction.spread > 0 => Some(&**reduction),
            _ => None,
        })
    }

    /// Its sub-transforms, if a block must take each with its partner for the post-processing.
    pub(crate) fn partners(&self) -> Option<Subtransforms> {
        let (subtransforms, ..) = self.programs[0].0.post_processing()?;
        (subtransforms.count.get() > 1).then_some(subtransforms)
    }

    /// With partners, an odd count of sub-transforms is rounded up.
    pub(crate) fn units_per_item(&self) -> u64 {
        if let Some(Cluster { blocks, subkernels }) = &self.cluster {
            return subkernels[0].kernel.units_per_item() / u64::from(subkernels[0].units)
                * u64::from(*blocks);
        }
        let units = self.lines.source.lines_per_item() / u64::from(self.programs[0].1);
        let count = self.partners().map(|subtransforms| subtransforms.count.get());
        count.map_or(units, |count| units / count * count.next_multiple_of(2))
    }
}

impl Division {
    /// Whether its kernels load and store only the arrays that another does.
    pub fn stays_within(&self, whole: &Kernel) -> bool {
        let is_named = |lines: &Lines| whole.lines.iter().any(|own| own.buffer == lines.buffer);
        self.kernels.iter().all(|part| part.lines.iter().all(is_named))
    }
}

/// Neighbouring tiles that are one unit.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    pub tiles: u32,
    /// Whether the lines at each end are numbered from tile to tile first, and only then through a tile.
    pub abreast: Ends<bool>,
}

impl Stack {
    /// Whether those of one of so many programs are.
    pub fn is_abreast(self, program: usize, programs: usize) -> bool {
        program == 0 && self.abreast.source || program + 1 == programs && self.abreast.target
    }
}

/// Blocks that keep the data in their shared memory from one kernel to the next.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub blocks: u32,
    pub subkernels: Vec<Subkernel>,
}

/// One of the kernels that a cluster carries out.
#[derive(Clone, Debug)]
pub struct Subkernel {
    pub kernel: Kernel,
    /// Its units in a cluster.
    pub units: u32,
    /// Those that a block takes.
    pub share: u32,
    /// How its values come from the subkernel before, unless it is the first.
    pub transposition: Option<Transposition>,
}

/// A transposition between two kernels. The units of each are as many as the values in one of the
/// other's.
#[derive(Clone, Copy, Debug)]
pub struct Transposition {
    pub senders: Senders,
    /// The units of the receiving kernel.
    pub receivers: u32,
}

impl Subkernel {
    /// The lines of a unit in its first program.
    fn lines(&self) -> u32 {
        self.kernel.program_at(End::Source).1
    }

    /// What a block receives, and the orientation of its lines. It has no padding.
    pub fn matrices(&self, transposition: Transposition) -> (Matrices, Orientation) {
        let (lines, orientation) = (self.lines(), self.kernel.access.source.orientation);
        let length = transposition.senders.units.get() as u32 / lines;
        let [tiles, height, width] = match orientation {
            _ if self.interleaves_units() => [1, length, self.share],
            Orientation::Columns => [self.share, length, lines],
            _ => [self.share, lines, length],
        };
        (Matrices { tiles, height, width, parts: 2 }, orientation)
    }

    /// Whether neighbouring units lie side by side in those matrices, and not a unit's own values.
    pub fn interleaves_units(&self) -> bool {
        (self.kernel.access.source.orientation, self.lines()) == (Orientation::Columns, 1)
    }

    /// Where those matrices have each unit, and the stride of a unit's values.
    pub fn receivers(&self, transposition: Transposition) -> (Receivers, u32) {
        let (unit_stride, value_stride) = match self.interleaves_units() {
            true => (1, self.share),
            false => (transposition.senders.units.get() as u32, 1),
        };
        let (partners, share) = if self.kernel.partners().is_some() {
            (self.units, self.share / 2)
        } else {
            (0, self.share)
        };
        (Receivers { share: Divisor::new(share), partners, unit_stride }, value_stride)
    }
}
