//! Reduces each cosine and sine transform to a Fourier transform between two reorderings.
//!
//! | Type | Reduces to |
//! |---|---|
//! | I | The real transform of the line's even, or odd, extension |
//! | II | Makhoul's: the real transform of the even elements, and then the odd ones backwards |
//! | III | II backwards |
//! | IV | A complex transform between two twiddles, of half the length if that is even |
//!
//! A sine transform of type II, III or IV is the cosine one with one end reversed, and every other
//! sign changed at the other.

use super::subproblem::{Core, Subproblem};
use crate::Type;
use crate::planner::kernel::{
    IndexRange, IndexRanges,
    Part::{Im, Re},
    Phase,
};
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

/// Unscaled, as SciPy has it. With `ortho`, the ends have the weights that make it orthogonal.
pub fn cosine(of_type: Type, n: i64, ortho: bool) -> Subproblem {
    let weigh = |ranges: IndexRanges, factor: f64, elements: &[i64]| {
        elements.iter().filter(|_| ortho).fold(ranges, |ranges, &element| {
            ranges.weighed_where([factor; 2], |range| range.on(element..element + 1))
        })
    };
    let phase =
        |step, offset, multiple: i64| Some(Phase { step, offset, n: (multiple * n) as u64 });
    let (evens, odds) = (
        IndexRange::new(Re, 0..(n + 1) / 2, 0, 2),
        IndexRange::new(Re, (n + 1) / 2..n, 2 * n - 1, -2),
    );
    let lower = IndexRange::plain(Re, 0..n / 2 + 1);
    match of_type {
        Type::I => {
            let (period, all) = (2 * (n - 1), IndexRange::plain(Re, 0..n));
            let load = weigh(
                [all, IndexRange::new(Re, n..period, period, -1)].into(),
                SQRT_2,
                &[0, n - 1],
            );
            Subproblem::new(
                period,
                Core::FromReals,
                load,
                weigh([all].into(), FRAC_1_SQRT_2, &[0, n - 1]),
            )
        }
        Type::II => {
            let store = [lower.times(2.0), IndexRange::new(Im, 1..(n + 1) / 2, n, -1).times(-2.0)];
            let store = weigh(store.into(), FRAC_1_SQRT_2, &[0]);
            Subproblem {
                after: phase(1, 0, 4),
                ..Subproblem::new(n, Core::FromReals, [evens, odds], store)
            }
        }
        Type::III => {
            let load =
                weigh([lower, IndexRange::new(Im, 1..n / 2 + 1, n, -1)].into(), SQRT_2, &[0]);
            Subproblem {
                before: phase(1, 0, 4),
                ..Subproblem::new(n, Core::ToReals, load, [evens, odds])
            }
        }
        Type::IV if n % 2 == 0 => {
            let others = IndexRange::new(Im, 0..n / 2, n - 1, -2);
            let store = [evens.times(2.0), others.times(-2.0)];
            let subproblem = Subproblem::new(n / 2, Core::Complex, [evens, others], store);
            Subproblem { before: phase(4, 1, 8), after: phase(1, 0, 2), ..subproblem }
        }
        Type::IV => {
            let store = [IndexRange::plain(Re, 0..n).times(2.0)];
            let subproblem = Subproblem::new(n, Core::Complex, [evens, odds.times(-1.0)], store);
            Subproblem { before: phase(1, 0, 2), after: phase(2, 1, 8), ..subproblem }
        }
    }
}

/// As [`cosine`].
pub fn sine(of_type: Type, n: i64, ortho: bool) -> Subproblem {
    if of_type == Type::I {
        let period = 2 * (n + 1);
        let mirrored = IndexRange::new(Re, n + 2..period, period - 1, -1).times(-1.0);
        let load = [IndexRange::new(Re, 1..n + 1, -1, 1), mirrored];
        let store = [IndexRange::new(Im, 1..n + 1, -1, 1).times(-1.0)];
        return Subproblem::new(period, Core::FromReals, load, store);
    }
    let subproblem = cosine(of_type, n, ortho);
    let reversed = |ranges: &IndexRanges| ranges.map(|range| range.reversed(n));
    match of_type {
        Type::III => Subproblem {
            load: reversed(&subproblem.load),
            store: subproblem.store.map(IndexRange::alternated),
            ..subproblem
        },
        _ => Subproblem {
            load: subproblem.load.map(IndexRange::alternated),
            store: reversed(&subproblem.store),
            ..subproblem
        },
    }
}
