//! The memory that a task sees, and its reads and writes of a region at a time.

use super::pool::{Lease, Pool};
use super::region::{PIECE, Region};
use super::runs::{Columns, columns, dense_place, for_each_run};
use super::stage::Stages;
use super::stripes::Stripes;
use crate::backend::run::{List, Run};
use crate::host_memory::Aligned;
use crate::planner::task::{Access, Expression, Source};
use crate::{Complex, Real, Result};
use bytemuck::{bytes_of, cast_slice};
use gpu_kernels::sample::Encoding;
use gpu_std::stage::{Buffer, TableId};
use rustfft_nd::Stop;
use slice_loops::Numbers;
use std::ops::Deref;

/// The most columns of a transposed view that are read together.
const COLUMNS_AT_ONCE: usize = 32;

/// What all tasks and items of a run share.
pub struct Common<'a, T> {
    pub stop: Stop<'a>,
    pub(super) stages: Stages<'a>,
    tables: &'a [Aligned],
    pool: Pool<T>,
}

/// What a task may read, for some neighbouring items. [`Variable::Item`](crate::planner::task::Variable)
/// counts from the first of them.
#[derive(Clone, Copy)]
pub struct Sources<'a, T> {
    pub common: &'a Common<'a, T>,
    /// The number of the first item in the batch, and how many there are.
    pub first: usize,
    pub items: usize,
    /// An array from the first item on. There is none for an input that lies in the task's own target.
    pub buffers: &'a (dyn Fn(Buffer) -> Option<&'a [u8]> + Sync),
}

/// The sources, and the targets in a form in which all cores can write them.
pub struct Arrays<'s, 't, T> {
    pub sources: Sources<'s, T>,
    targets: List<Stripes<'t>>,
}

/// The values of a region, in its order. A complex one takes two places.
pub enum Values<'a, T> {
    Borrowed(&'a [T]),
    Owned(Lease<'a, T>),
}

impl<'a, T: Real> Common<'a, T> {
    /// The stages may read the first `stage_tables` of the tables.
    pub fn new<I, O>(run: &Run<'a, I, O>, tables: &'a [Aligned], stage_tables: usize) -> Self {
        let Run { scalars, batch, start, stop, .. } = *run;
        let spare = Default::default();
        let stages = Stages { tables: &tables[..stage_tables], scalars, batch, start, spare };
        Self { stop, stages, tables, pool: Pool::new() }
    }

    /// Room for so many real numbers.
    pub fn lease(&self, len: usize) -> Result<Lease<'_, T>> {
        self.pool.lease(len)
    }
}

impl<'a, T: Real> Sources<'a, T> {
    pub fn bytes(&self, source: Source) -> Option<&'a [u8]> {
        match source {
            Source::Buffer(buffer) => (self.buffers)(buffer),
            Source::Table(TableId(number)) => Some(&self.common.tables[number]),
        }
    }

    /// Whether an expression reads an input that lies in the task's own target.
    pub fn is_in_place(&self, expression: &Expression) -> bool {
        expression.reads().any(|(_, read)| self.bytes(read.source).is_none())
    }

    /// A region's values where they lie, if that is one after another and in the plan's precision.
    pub fn borrow(&self, access: &Access, region: &Region) -> Option<&'a [T]> {
        let bytes = self.bytes(access.source).filter(|_| access.encoding.is_none())?;
        let (place, size) = (
            dense_place(region, &access.index, &access.bounds)?,
            numbers::<T>(access).element_bytes(),
        );
        Some(cast_slice(&bytes[place * size..][..region.count() * size]))
    }
}

impl<'s, 't, T: Real> Arrays<'s, 't, T> {
    /// Each target comes with the access that writes it.
    pub fn new<'a>(
        sources: Sources<'s, T>,
        targets: impl IntoIterator<Item = (&'t mut [u8], &'a Access)>,
    ) -> Result<Self> {
        let striped = |(bytes, access)| Stripes::new(bytes, numbers::<T>(access).element_bytes());
        Ok(Self { sources, targets: targets.into_iter().map(striped).collect::<Result<_>>()? })
    }

    /// Those that an access finds over a region. They are copied only if they must be.
    pub fn values(&self, access: &Access, region: &Region) -> Result<Values<'s, T>> {
        if let Some(values) = self.sources.borrow(access, region) {
            return Ok(Values::Borrowed(values));
        }
        let mut values = self.sources.common.lease(region.count() * access.parts() as usize)?;
        self.read(access, region, &mut values)?;
        Ok(Values::Owned(values))
    }

    pub fn read(&self, access: &Access, region: &Region, values: &mut [T]) -> Result<()> {
        let (bytes, numbers) = (self.sources.bytes(access.source), numbers::<T>(access));
        let columns_of = |region: &Region| {
            let own = bytes.filter(|_| access.encoding.is_none())?;
            Some((cast_slice::<_, T>(own), columns(region, &access.index, &access.bounds)?))
        };
        // A piece of columns takes whole cache lines from each row.
        let turned = columns_of(region).map(|(_, columns)| COLUMNS_AT_ONCE * columns.height);
        region.zip_in_parallel(turned.unwrap_or(0).max(PIECE), &[], values, &|piece, _, values| {
            if let Some((own, Columns { place, pitch, height })) =
                turned.and_then(|_| columns_of(piece))
            {
                T::transpose(
                    &own[place * access.parts() as usize..],
                    pitch,
                    height,
                    access.complex,
                    values,
                );
                return Ok(self.sources.common.stop.check()?);
            }
            let mut in_place = self.targets.first().map(Stripes::pen);
            for_each_run(piece, &access.index, &access.bounds, &mut |run, is_inside| match bytes {
                _ if !is_inside => repeat(T::zero().into(), access.complex, run, values),
                Some(bytes) => T::gather(numbers, bytes, run, values),
                None => (in_place.as_mut().expect("the input lies in the only target"))
                    .follow(run, |bytes, run| T::gather(numbers, bytes, run, values)),
            });
            Ok(self.sources.common.stop.check()?)
        })
    }

    /// Stores a region's values in the target with this number.
    pub fn write(
        &self,
        target: usize,
        access: &Access,
        region: &Region,
        values: &[T],
    ) -> Result<()> {
        let numbers = numbers::<T>(access);
        region.zip_in_parallel(PIECE, values, &mut [], &|piece, values, _| {
            let mut pen = self.targets[target].pen();
            for_each_run(piece, &access.index, &access.bounds, &mut |run, is_inside| {
                if is_inside {
                    pen.follow(run, |bytes, run| T::scatter(numbers, bytes, run, values));
                }
            });
            Ok(self.sources.common.stop.check()?)
        })
    }
}

impl<T> Deref for Values<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(values) => values,
        }
    }
}

/// Makes each of a run's values this one, or its real part.
pub fn repeat<T: Real>(value: Complex<T>, complex: bool, run: slice_loops::Run, values: &mut [T]) {
    let run = slice_loops::Run { place: 0, stride: 0, ..run };
    T::gather(Numbers { encoding: own_encoding::<T>(), complex }, bytes_of(&value), run, values);
}

fn numbers<T: Real>(access: &Access) -> Numbers {
    Numbers { encoding: access.encoding.unwrap_or(own_encoding::<T>()), complex: access.complex }
}

fn own_encoding<T: Real>() -> Encoding {
    Encoding { format: T::FORMAT, zero: 0.0 }
}
