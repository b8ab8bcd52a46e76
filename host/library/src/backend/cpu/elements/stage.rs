//! Runs a user's stage in the simulator, so that a fault is caught and named.

use super::parts;
use crate::backend::simulator;
use crate::host_memory::Aligned;
use crate::{Complex, Real, Result, host_memory};
use bytemuck::cast_slice;
use gpu_std::sim::{self, Slots};
use gpu_std::stage::{Call, TableId, Variable};
use gpu_std::{cursor, value};
use slice_loops::Run;
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A stream's elements are numbered modulo this, as a kernel numbers them.
const STREAM_PERIOD: u64 = 1 << 62;

/// What the stages of a run may ask for.
pub struct Stages<'a> {
    pub tables: &'a [Aligned],
    pub scalars: &'a [Complex<f64>],
    pub batch: usize,
    pub start: u64,
    /// Copies of the tables, one for each thread that has run a stage.
    pub spare: Mutex<Vec<Simulated>>,
}

/// The simulator's memory, and where each table lies in it.
pub struct Simulated {
    memory: sim::Memory,
    addresses: Vec<u64>,
}

impl Stages<'_> {
    /// The number in the stream of an item's first element.
    pub fn first_element(&self, item: usize, per_item: usize) -> i64 {
        let before = self.start.wrapping_mul(per_item as u64) % STREAM_PERIOD;
        (before + (item * per_item) as u64) as i64
    }

    /// Replaces the values of some runs, whose places are what the stage finds in its cursor.
    pub fn apply<T: Real>(
        &self,
        call: &Call,
        complex: bool,
        runs: &[Run],
        values: &mut [T],
    ) -> Result<()> {
        let spare = self.spare().pop();
        let mut simulated = spare.map_or_else(|| Simulated::new(self.tables), Ok)?;
        let arguments = simulator::arguments(call, &|variable| match variable {
            Variable::Table(TableId(number)) => simulated.addresses[number],
            Variable::Scalar(word) => cast_slice(self.scalars)[word],
            Variable::Batch => self.batch as u64,
            Variable::Start => self.start,
            // A stage has only its element, so any access to an array is a fault.
            Variable::Buffer(_) | Variable::Counters | Variable::Lifted(_) => 0,
        });
        let values = Cell::from_mut(values).as_slice_of_cells();
        let kernel = || {
            for (place, number) in runs.iter().flat_map(|run| run.elements()) {
                let element = &values[number * parts(complex)..][..parts(complex)];
                let part = |part: usize| element.get(part).map_or(T::zero(), Cell::get);
                cursor::set_index(place);
                value::set(Complex::new(part(0), part(1)));
                sim::call(0, call.stage, &Slots::default(), &arguments);
                let Complex { re, im } = value::get();
                element.iter().zip([re, im]).for_each(|(cell, part)| cell.set(part));
            }
        };
        let launch = sim::Launch {
            name: "cpu",
            blocks: 1.into(),
            cluster: 1,
            threads: 1.into(),
            shared_bytes: 0,
        };
        sim::launch(launch, &mut simulated.memory, None, &kernel).map_err(simulator::error_of)?;
        self.spare().push(simulated);
        Ok(())
    }

    fn spare(&self) -> MutexGuard<'_, Vec<Simulated>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Simulated {
    fn new(tables: &[Aligned]) -> Result<Self> {
        let mut memory = sim::Memory::default();
        let add = |table: &Aligned| {
            let address = memory.add("a table", host_memory::concat(&[table])?, false);
            address.ok_or(host_memory::no_room(table.len()))
        };
        let addresses = tables.iter().map(add).collect::<Result<_>>()?;
        Ok(Self { memory, addresses })
    }
}
