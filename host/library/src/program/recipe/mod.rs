//! How to compute a problem, as plain data: launches of stages, and their tables.

mod interleaving;
pub(crate) mod limits;
mod table;

pub use interleaving::Interleaving;
pub(crate) use interleaving::{Due, due};
pub use table::{Formula, Table};

use crate::program::{Cut, Explained, Explanation};
use crate::{Error, Extent, Format, Layout, Result};
use bytemuck::Pod;
use gpu_std::stage::{Argument, Buffer, Call, TableId, Variable};
use limits::{MOST_CLUSTER_BLOCKS, block_refusal};

/// The most blocks in a grid.
pub(crate) const MOST_BLOCKS: u32 = i32::MAX as u32;

/// Everything that a back end needs to run a problem, for any batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The memory of one item of each input. An extent with a pitch of 0 is shared by all items.
    pub inputs: Vec<Extent>,
    /// The same for each output.
    pub outputs: Vec<Extent>,
    /// The same for each array that passes from launch to launch. It takes memory only from the first
    /// launch that names it to the last.
    pub scratch: Vec<Extent>,
    /// How many complex scalars each run is given.
    pub scalars: usize,
    /// Run one after another.
    pub launches: Vec<Launch>,
    /// What its kernels look up.
    pub tables: Vec<Table>,
    /// What each launch computes, if the recipe is that of a program.
    pub explanation: Explanation,
}

/// One kernel, and the grid that runs it.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// Letters, digits and underscores. Profilers and the simulator's faults show it.
    pub name: String,
    /// How the number of blocks follows from the batch.
    pub grid: Grid,
    /// Whether it runs as for a batch of 1, whatever the batch, because it works on shared arrays alone.
    pub once: bool,
    /// How many neighbouring blocks make a cluster. It is 1 if there are none, as before `sm_90`.
    pub cluster: u32,
    /// The threads of a block.
    pub threads: u32,
    /// The shared memory of a block.
    pub shared_bytes: u32,
    /// How many blocks must fit a multiprocessor's registers at once. `None` leaves it to the driver.
    pub resident_blocks: Option<u32>,
    /// Whether its blocks may take their places while the kernel before it is ending, which saves about 0.4 µs.
    /// They wait for it before their first step. It needs [`Limits::overlaps_launches`](limits::Limits), and
    /// has no effect on a kernel that reads an array as a table.
    pub starts_early: bool,
    /// What every thread does.
    pub steps: Vec<Step>,
    /// What runs in its place when the batch would leave much of the card idle.
    pub small_batch: Option<SmallBatch>,
    /// What runs in its place, and in that of the next, when the batch is too large for the cache.
    pub interleaving: Option<Box<Interleaving<[Self; 2]>>>,
}

/// Launches that give the same bits as another, from more blocks. They name no array that it does not.
#[derive(Clone, Debug, PartialEq)]
pub struct SmallBatch<L = Launch> {
    /// The largest batch that they take.
    pub most_items: u64,
    /// Whether they may run when an output overwrites an input.
    pub runs_in_place: bool,
    /// Run one after another. They have no small batches of their own.
    pub launches: Vec<L>,
}

/// The work of a launch, in any unit: lines, tiles or elements. The last block may be partly idle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The units in an item of the batch.
    pub per_item: u64,
    /// The units that a block takes.
    pub per_block: u64,
}

/// One thing that a thread does.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Step {
    /// Runs a stage on the values from `slot` on.
    Call { call: Call, slot: u32 },
    /// Runs a stage whose slot `k` is the thread's slot `slots[k]`. A slot may come twice.
    Apply { call: Call, slots: Vec<u32> },
    /// Runs steps in some threads only. They must not include a barrier.
    If { condition: Condition, steps: Vec<Step> },
    /// Runs steps so many times, at least once. `cursor::lap` counts them from 0.
    Repeat { laps: u32, steps: Vec<Step> },
    /// Runs the arm whose number is the cursor's position, if there is one. A block's threads must agree on it.
    Select(Vec<Arm>),
}

/// One of the lists of steps in a [`Step::Select`]. It may read what another block's arm has written.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    /// What every thread does.
    pub steps: Vec<Step>,
    /// The arrays that the cache should evict first, once the arm has loaded or stored them.
    pub streamed: Vec<Buffer>,
}

/// Which threads run the steps of a [`Step::If`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    /// Those whose number in the block is below this.
    ThreadBelow(u32),
    /// Those whose cursor has more than this many lines between it and the end of the batch.
    RoomOver(u32),
    /// Those whose cursor has a position from the first number up to, but not at, the second.
    PositionIn(u32, u32),
    /// All of them, if the buffer's address is a multiple of so many bytes, a power of two.
    Aligned(Buffer, u32),
    /// All of them, if it is not.
    Misaligned(Buffer, u32),
}

impl Recipe {
    /// A recipe with no launches yet, for items of `len` complex values in and out.
    pub fn for_items_of(len: usize) -> Self {
        Self::from_to(Extent::complex(len), Extent::complex(len))
    }

    /// A recipe with no launches yet, with one input and one output.
    pub fn from_to(input: Extent, output: Extent) -> Self {
        Self { inputs: vec![input], outputs: vec![output], ..Self::default() }
    }

    /// A recipe with no launches yet, from one layout to another.
    pub fn between([input, output]: &[Layout; 2]) -> Self {
        Self::from_to(input.extent, output.extent)
    }

    /// Its explanation or, if it has none, the names of its launches. Each is then taken to pass once
    /// through the arrays that it names, or to read and write its only one.
    pub(crate) fn explained(&self, precision: Format) -> Explanation {
        let named = |launch: &Launch| {
            let arrays = Vec::from_iter(launch.arrays().into_iter().map(|it| self.extent(it)));
            let mut explained = Explained::new(launch.name.clone(), Vec::new(), Cut::OwnKernel);
            for array in arrays.iter().cycle().take(arrays.len().max(2)) {
                explained.add_bytes(array.own_bytes(precision), array.is_shared());
            }
            explained
        };
        match self.explanation.0.is_empty() {
            true => Explanation(self.launches.iter().map(named).collect()),
            false => self.explanation.clone(),
        }
    }

    /// Its launches, each followed by those for a small batch.
    pub fn every_launch(&self) -> impl Iterator<Item = &Launch> {
        self.launches.iter().flat_map(|launch| {
            let small = launch.small_batch.iter().flat_map(|small| &small.launches);
            std::iter::once(launch).chain(small)
        })
    }

    /// Those, and then the launches of its interleavings, which a card compiles only for a batch that needs them.
    pub fn every_launch_and_interleaving(&self) -> impl Iterator<Item = &Launch> {
        let interleavings = self.launches.iter().flat_map(|launch| &launch.interleaving);
        self.every_launch().chain(interleavings.flat_map(|it| &it.launches))
    }

    /// That of an array that it has.
    pub(crate) fn extent(&self, array: Buffer) -> Extent {
        match array {
            Buffer::Input(number) => self.inputs[number],
            Buffer::Output(number) => self.outputs[number],
            Buffer::Scratch(number) => self.scratch[number],
        }
    }

    /// Adds a table of these entries.
    pub fn add_entries<E: Pod>(&mut self, entries: &[E]) -> TableId {
        self.add_table(Table::Bytes(bytemuck::cast_slice(entries).to_vec()))
    }

    /// Adds a table, unless an equal one is there.
    pub fn add_table(&mut self, table: Table) -> TableId {
        TableId(self.tables.iter().position(|known| *known == table).unwrap_or_else(|| {
            self.tables.push(table);
            self.tables.len() - 1
        }))
    }

    /// Refuses a launch that no card would take, a launch or an interleaving that names what the recipe lacks, and
    /// an output whose items overlap.
    pub(crate) fn check(&self) -> Result<()> {
        for output in self.outputs.iter().filter(|output| !output.is_shared()) {
            Error::check_range("the span of an output", output.span, 0..=output.pitch)?;
        }
        let is_declared = |variable| match variable {
            Variable::Buffer(Buffer::Input(number)) => number < self.inputs.len(),
            Variable::Buffer(Buffer::Output(number)) => number < self.outputs.len(),
            Variable::Buffer(Buffer::Scratch(number)) => number < self.scratch.len(),
            Variable::Table(TableId(number)) => number < self.tables.len(),
            Variable::Scalar(word) => word / 2 < self.scalars,
            Variable::Batch | Variable::Start => true,
            Variable::Counters | Variable::Lifted(_) => false,
        };
        for (number, Launch { name, interleaving, .. }) in self.launches.iter().enumerate() {
            let Some(Interleaving { replaces, overlay, .. }) = interleaving.as_deref() else {
                continue;
            };
            let mut arrays = overlay.iter().flat_map(|&(scratch, place)| [scratch, place]);
            if !(1..=self.launches.len() - number).contains(replaces)
                || !arrays.all(|array| is_declared(Variable::Buffer(array)))
            {
                let reason = "its interleaving stands for launches or arrays that its recipe lacks";
                return Err(Error::ImpossibleLaunch { name: name.clone(), reason });
            }
        }
        let plain = self.every_launch().count();
        self.every_launch_and_interleaving().enumerate().try_for_each(|(number, launch)| {
            let is_known = |it| is_declared(it) || it == Variable::Counters && number >= plain;
            if launch.variables().into_iter().all(is_known) {
                return launch.check();
            }
            let reason = "it names an array, a table or a scalar that its recipe lacks";
            Err(Error::ImpossibleLaunch { name: launch.name.clone(), reason })
        })
    }
}

impl Launch {
    /// A launch of a single stage.
    pub fn of(call: Call, grid: Grid, threads: u32, shared_bytes: u32) -> Self {
        Self::of_steps(call.stage.name, grid, threads, shared_bytes, vec![call.into()])
    }

    /// A launch for each item, with no clusters.
    pub(crate) fn of_steps(
        name: &str,
        grid: Grid,
        threads: u32,
        shared_bytes: u32,
        steps: Vec<Step>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            grid,
            once: false,
            cluster: 1,
            threads,
            shared_bytes,
            resident_blocks: None,
            starts_early: false,
            steps,
            small_batch: None,
            interleaving: None,
        }
    }

    /// The variables that its steps name, as often as they do.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables = Vec::new();
        self.steps.iter().for_each(|step| step.add_variables(&mut variables));
        variables
    }

    /// The same, once each.
    pub(crate) fn distinct_variables(&self) -> Vec<Variable> {
        let mut distinct = Vec::new();
        for variable in self.variables() {
            if !distinct.contains(&variable) {
                distinct.push(variable);
            }
        }
        distinct
    }

    /// The arrays among those.
    pub(crate) fn arrays(&self) -> Vec<Buffer> {
        let array = |it| if let Variable::Buffer(array) = it { Some(array) } else { None };
        self.distinct_variables().into_iter().filter_map(array).collect()
    }

    /// Refuses a launch that no card would take.
    fn check(&self) -> Result<()> {
        let reason =
            if let Some(reason) = block_refusal(self.threads.into(), self.shared_bytes as usize) {
                reason
            } else if self.grid.per_block == 0 {
                "a block takes at least one unit of work"
            } else if !(1..=MOST_CLUSTER_BLOCKS).contains(&self.cluster) {
                "a cluster has from 1 to 16 blocks"
            } else if self.cluster > 1
                && !self
                    .grid
                    .per_item
                    .is_multiple_of(self.grid.per_block.saturating_mul(self.cluster.into()))
            {
                "an item takes a whole number of clusters"
            } else {
                return Ok(());
            };
        Err(Error::ImpossibleLaunch { name: self.name.clone(), reason })
    }
}

impl<L> SmallBatch<L> {
    /// What runs for so many items: a launch, or what it has for small batches.
    pub(crate) fn choose<'a>(
        launch: &'a L,
        small: &'a Option<Self>,
        items: u64,
        in_place: bool,
    ) -> &'a [L] {
        match small {
            Some(small) if items <= small.most_items && (small.runs_in_place || !in_place) => {
                &small.launches
            }
            _ => std::slice::from_ref(launch),
        }
    }
}

impl Grid {
    /// The blocks that a batch needs.
    pub fn blocks(self, batch: u64) -> Result<u32> {
        let blocks =
            batch.checked_mul(self.per_item).map(|units| units.div_ceil(self.per_block.max(1)));
        let blocks = blocks.filter(|&blocks| blocks <= MOST_BLOCKS.into());
        blocks.map(|blocks| blocks as u32).ok_or(Error::BatchTooLarge { batch })
    }
}

impl Step {
    fn add_variables(&self, variables: &mut Vec<Variable>) {
        let variable = |argument: &Argument| match argument {
            Argument::Variable(variable) => Some(*variable),
            Argument::Constant(_) | Argument::Lifted(_) => None,
        };
        match self {
            Self::Call { call, .. } | Self::Apply { call, .. } => {
                variables.extend(call.arguments.iter().filter_map(variable))
            }
            Self::If { steps, .. } | Self::Repeat { steps, .. } => {
                steps.iter().for_each(|step| step.add_variables(variables));
            }
            Self::Select(arms) => {
                arms.iter()
                    .flat_map(|arm| &arm.steps)
                    .for_each(|step| step.add_variables(variables));
            }
        }
        if let Self::If { condition, .. } = *self
            && let Condition::Aligned(buffer, _) | Condition::Misaligned(buffer, _) = condition
        {
            variables.push(Variable::Buffer(buffer));
        }
    }
}

impl From<Call> for Step {
    fn from(call: Call) -> Self {
        Self::Call { call, slot: 0 }
    }
}
