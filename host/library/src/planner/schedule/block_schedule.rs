//! One way in which a block can carry out a kernel.

use super::pass::{Handoff, Pass};
use super::radices::are_coprime;
use crate::planner::kernel::{Access, BlockProgram, Ends, Kernel, Matrices, Op, Orientation};

/// The radices of a kernel, and the size of its blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// The radices of each program's passes. A program that goes back takes the first one's backwards.
    pub radices: Vec<Vec<u32>>,
    /// Whether the data is loaded in its order in memory, at the cost of one more exchange.
    pub flat_load: bool,
    /// Whether the data is stored in its order in memory, at the cost of one more exchange.
    pub flat_store: bool,
    /// The lines, or the tiles, that a block takes.
    pub units: u32,
    /// The threads of a block.
    pub threads: u32,
}

/// A kernel with its schedule spelled out as passes.
#[derive(Clone, Copy)]
pub struct ScheduledKernel<'a> {
    pub kernel: &'a Kernel,
    pub passes: &'a [Pass],
    pub units: u32,
    pub threads: u32,
}

impl Schedule {
    /// The radices of each program in turn, without end.
    pub(crate) fn each_programs_radices(&self) -> impl Iterator<Item = Vec<u32>> {
        let back = |number: usize| self.radices[number % 2].iter().rev().copied().collect();
        self.radices.iter().cloned().chain((self.radices.len()..).map(back))
    }

    pub(crate) fn passes(&self, kernel: &Kernel) -> Vec<Pass> {
        let radices = &mut self.each_programs_radices();
        let Some(cluster) = &kernel.cluster else {
            return self.passes_of(kernel, self.units, radices);
        };
        let mut passes = Vec::new();
        for subkernel in &cluster.subkernels {
            let first = passes.len();
            passes.extend(self.passes_of(&subkernel.kernel, subkernel.share, radices));
            if let Some((matrices, orientation)) =
                subkernel.transposition.map(|transposition| subkernel.matrices(transposition))
            {
                passes[first].handoff = Handoff::ThroughCluster(matrices, orientation);
            }
        }
        passes
    }

    /// For so many units of a kernel that is no cluster.
    fn passes_of(
        &self,
        kernel: &Kernel,
        units: u32,
        radices: &mut impl Iterator<Item = Vec<u32>>,
    ) -> Vec<Pass> {
        let Ends { source: load, target: store } = kernel.access;
        let dense = |access: Access| {
            let (matrices, orientation) = access.dense.expect("only dense data is moved flat");
            (Matrices { tiles: units, ..matrices }, orientation)
        };
        let (mut passes, mut handoff) = (Vec::with_capacity(8), Handoff::InRegisters);
        if self.flat_load {
            let (matrices, orientation) = dense(load);
            passes.push(Pass::flat(matrices, handoff));
            handoff = Handoff::Staged(matrices, Ends::new(Orientation::Flat, orientation));
        }
        let (programs, mut layout) = (kernel.programs().count(), load.orientation);
        for (number, (program, lines)) in kernel.programs().enumerate() {
            let orientation =
                if number > 0 && number + 1 == programs { store.orientation } else { layout };
            let radices = radices.next().expect("each program has radices");
            let first = passes.len();
            add_program(&mut passes, program, radices, orientation, units * lines);
            passes[first].handoff = handoff;
            let is_abreast = kernel.stack.is_some_and(|stack| stack.is_abreast(number, programs));
            passes[first..].iter_mut().for_each(|pass| pass.is_abreast = is_abreast);
            // A program leaves its lines as it found them, and the next takes them crosswise.
            if let Some((_, next)) = kernel.programs().nth(number + 1) {
                let stacked = kernel.stack.map_or(1, |stack| stack.tiles);
                let (tiles, lines, next) = (units * stacked, lines / stacked, next / stacked);
                let (crosswise, [height, width]) = match layout {
                    Orientation::Columns => (Orientation::Rows, [next, lines]),
                    _ => (Orientation::Columns, [lines, next]),
                };
                let matrices =
                    Matrices { tiles, height, width, parts: program.store.parts() as u32 };
                (handoff, layout) =
                    (Handoff::Staged(matrices, Ends::new(layout, crosswise)), crosswise);
            }
        }
        // A line that is loaded in one orientation and stored in the other turns in its last exchange.
        let last = passes.len() - 1;
        if passes[last].handoff == Handoff::Stockham || last == 0 {
            passes[last].orientation = store.orientation;
        }
        if self.flat_store {
            let (matrices, orientation) = dense(store);
            passes.push(Pass::flat(
                matrices,
                Handoff::Staged(matrices, Ends::new(orientation, Orientation::Flat)),
            ));
        }
        passes
    }
}

/// A program that filters has one pass, which only holds its values.
fn add_program(
    passes: &mut Vec<Pass>,
    program: &BlockProgram,
    mut radices: Vec<u32>,
    orientation: Orientation,
    lines: u32,
) {
    let mut post_processing = None;
    if program.taps.is_some() {
        passes.extend(Pass::of_transform(orientation, radices.iter().copied(), lines));
    }
    for op in &program.ops {
        match *op {
            Op::Fft => {
                let first = passes.len();
                passes.extend(Pass::of_transform(orientation, radices.iter().copied(), lines));
                passes[first].post_processing = post_processing.take();
                radices.reverse();
            }
            Op::Rader(rader) => {
                let first = passes.len();
                let is_prime_factor = !rader.is_padded() && are_coprime(&radices);
                for _ in 0..2 {
                    let own = Pass::of_transform(orientation, radices.iter().copied(), lines);
                    passes.extend(own.map(|pass| Pass { is_prime_factor, ..pass }));
                    radices.reverse();
                }
                let own = &mut passes[first..];
                // With padding each reordering moves half of the values, so the two count as one.
                (own[0].reorders, own[own.len() - 1].reorders) = (true, !rader.is_padded());
                // Partners meet between the transforms, as they do in post-processing.
                own[radices.len()].post_processing = rader.is_real.then_some(program.length);
            }
            Op::RealPostProcess { length, first: true, .. } => post_processing = Some(length),
            Op::RealPostProcess { length, .. } => {
                passes.last_mut().expect("it follows a transform").post_processing = Some(length)
            }
            _ => {}
        }
    }
}

impl<'a> ScheduledKernel<'a> {
    pub fn new(kernel: &'a Kernel, schedule: &Schedule, passes: &'a [Pass]) -> Self {
        Self { kernel, passes, units: schedule.units, threads: schedule.threads }
    }

    /// The most values that a thread holds at once.
    pub fn values_per_thread(&self) -> u32 {
        self.passes.iter().map(|pass| pass.rounds(self.threads) * pass.radix).max().unwrap_or(1)
    }

    /// The most values that the block holds at once.
    pub fn elements(&self) -> u32 {
        self.units * self.kernel.room()
    }

    /// The trips through shared memory.
    pub fn exchanges(&self) -> u32 {
        let trips = |pass: &Pass| {
            u32::from(pass.handoff != Handoff::InRegisters)
                + u32::from(pass.post_processing.is_some())
                + u32::from(pass.reorders)
        };
        self.passes.iter().map(trips).sum()
    }
}
