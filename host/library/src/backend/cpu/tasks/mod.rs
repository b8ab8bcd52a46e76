//! What the CPU does for each kind of [`Work`].

mod chain;
mod fourier;
mod map;
mod partials;
mod plain;
mod reduce;
mod sliding;
mod step;
mod sums;

pub use step::Step;

use crate::planner::task::Work;
use crate::{Format, Real, Result};

pub fn plan<T: Real>(work: &Work) -> Result<Box<dyn Step<T>>> {
    Ok(match work {
        Work::Map(shape, expression) => Box::new(map::Mapping::new(shape, expression)),
        Work::Chain(chain) => match plain::Plain::of(chain)? {
            Some(plain) => Box::new(plain),
            None => Box::new(chain::Piecewise::new(chain)?),
        },
        Work::Reduce(reduce) => Box::new(reduce::Reducing::new(reduce)),
        Work::Sums(sums) => Box::new(sums::Summing::new(sums)),
    })
}

/// About what the tables of a task's transforms take.
pub fn table_bytes(work: &Work, precision: Format) -> usize {
    let Work::Chain(chain) = work else { return 0 };
    chain.links.iter().map(|link| fourier::table_bytes(link, precision)).sum()
}
