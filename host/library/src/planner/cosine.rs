//! The cosine and sine transforms, each as a Fourier transform between two reorderings.
//!
//! | Type | Reduces to |
//! |---|---|
//! | I | The real transform of the line's even, or odd, extension |
//! | II | Makhoul's: the real transform of the even elements, and then the odd ones backwards |
//! | III | II backwards |
//! | IV | A complex transform between two turns, of half the length if that is even |
//!
//! A sine transform of type II, III or IV is the cosine one with one end reversed, and every other
//! sign changed at the other.

use super::line::{Core, Line, Phase};
use super::piece::Part::{Im, Re};
use super::piece::{Piece, Pieces};
use crate::Type;
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

/// Unscaled, as SciPy has it. With `ortho`, the ends have the weights that make it orthogonal.
pub fn cosine(of_type: Type, n: i64, ortho: bool) -> Line {
    let weigh = |pieces: Pieces, factor: f64, elements: &[i64]| {
        elements.iter().filter(|_| ortho).fold(pieces, |pieces, &element| {
            pieces.weighed_where([factor; 2], |piece| piece.on(element..element + 1))
        })
    };
    let phase = |step, offset, turns: i64| Some(Phase { step, offset, n: (turns * n) as u64 });
    let (evens, odds) =
        (Piece::new(Re, 0..(n + 1) / 2, 0, 2), Piece::new(Re, (n + 1) / 2..n, 2 * n - 1, -2));
    let lower = Piece::plain(Re, 0..n / 2 + 1);
    match of_type {
        Type::I => {
            let (period, line) = (2 * (n - 1), Piece::plain(Re, 0..n));
            let load =
                weigh([line, Piece::new(Re, n..period, period, -1)].into(), SQRT_2, &[0, n - 1]);
            Line::new(
                period,
                Core::FromReals,
                load,
                weigh([line].into(), FRAC_1_SQRT_2, &[0, n - 1]),
            )
        }
        Type::II => {
            let store = [lower.times(2.0), Piece::new(Im, 1..(n + 1) / 2, n, -1).times(-2.0)];
            let store = weigh(store.into(), FRAC_1_SQRT_2, &[0]);
            Line { after: phase(1, 0, 4), ..Line::new(n, Core::FromReals, [evens, odds], store) }
        }
        Type::III => {
            let load = weigh([lower, Piece::new(Im, 1..n / 2 + 1, n, -1)].into(), SQRT_2, &[0]);
            Line { before: phase(1, 0, 4), ..Line::new(n, Core::ToReals, load, [evens, odds]) }
        }
        Type::IV if n % 2 == 0 => {
            let others = Piece::new(Im, 0..n / 2, n - 1, -2);
            let store = [evens.times(2.0), others.times(-2.0)];
            let line = Line::new(n / 2, Core::Complex, [evens, others], store);
            Line { before: phase(4, 1, 8), after: phase(1, 0, 2), ..line }
        }
        Type::IV => {
            let store = [Piece::plain(Re, 0..n).times(2.0)];
            let line = Line::new(n, Core::Complex, [evens, odds.times(-1.0)], store);
            Line { before: phase(1, 0, 2), after: phase(2, 1, 8), ..line }
        }
    }
}

/// As [`cosine`].
pub fn sine(of_type: Type, n: i64, ortho: bool) -> Line {
    if of_type == Type::I {
        let period = 2 * (n + 1);
        let mirrored = Piece::new(Re, n + 2..period, period - 1, -1).times(-1.0);
        let load = [Piece::new(Re, 1..n + 1, -1, 1), mirrored];
        let store = [Piece::new(Im, 1..n + 1, -1, 1).times(-1.0)];
        return Line::new(period, Core::FromReals, load, store);
    }
    let line = cosine(of_type, n, ortho);
    let reversed = |pieces: &Pieces| pieces.map(|piece| piece.reversed(n));
    match of_type {
        Type::III => {
            Line { load: reversed(&line.load), store: line.store.map(Piece::alternated), ..line }
        }
        _ => Line { load: line.load.map(Piece::alternated), store: reversed(&line.store), ..line },
    }
}
