//! Reduces the transform along one axis, of any kind, to a forward complex one.
//!
//! An inverse is a forward transform between two conjugations. A real transform of even length is a
//! complex one of half that length, and a step that [`gpu_kernels::mirror`] explains. One of odd
//! length is done as a complex one, since pairing it with another line would let a NaN cross over.

use super::cosine;
use super::hop::Numbering;
use super::leg::{End, Leg, Op};
use super::piece::{Part, Piece, Pieces};
use super::touch::Touch;
use crate::{Direction, Fft, Kind, Norm};
use gpu_kernels::layout::Strands;

/// The weight of a value that can only be real, whatever the input or the rounding has put there.
const REAL: [f64; 2] = [1.0, 0.0];

/// Load, touch, turn, transform, turn, touch, store.
#[derive(Clone, Debug)]
pub struct Line {
    pub length: u32,
    pub core: Core,
    pub load: Pieces,
    pub before: Option<Phase>,
    pub after: Option<Phase>,
    pub store: Pieces,
    /// Whether the elements that are loaded are complex, and those that are stored.
    pub complex: [bool; 2],
    /// What follows the load, and what comes before the store.
    pub opening: Vec<Touch>,
    pub closing: Vec<Touch>,
    /// How its sweep numbers the lines, so that a touch finds its place in any array.
    pub lines: Numbering,
}

/// The transform in the middle of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Core {
    Complex,
    /// From real values to the lower half of their spectrum.
    FromReals,
    /// From the conjugate of that half to the real values.
    ToReals,
    /// A complex transform, and then the mirror step.
    FromPairs,
    /// The mirror step, and then a complex transform.
    ToPairs,
}

/// Multiplies value i by `exp(-2πi·(step·i + offset)/n)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phase {
    pub step: u64,
    pub offset: u64,
    pub n: u64,
}

impl Line {
    /// The transform of length `n` that `fft` asks for, on the first `given` elements, times `scale`.
    pub fn of(fft: &Fft, kind: Kind, n: i64, given: i64, scale: f64) -> Self {
        let (forward, ortho) = (fft.direction == Direction::Forward, fft.norm == Norm::Ortho);
        let directed = |of_type: crate::Type| if forward { of_type } else { of_type.inverse() };
        let line = match kind {
            Kind::Complex | Kind::Real if forward => Self::forward(n, kind == Kind::Real),
            Kind::Complex | Kind::Real => Self::forward(n, kind == Kind::Real).inverse(),
            Kind::Cosine(of_type) => cosine::cosine(directed(of_type), n, ortho),
            Kind::Sine(of_type) => cosine::sine(directed(of_type), n, ortho),
        };
        let load = line.load.map(|piece| piece.on(0..given));
        Self { load, store: line.store.map(|piece| piece.times(scale)), ..line }
    }

    /// The unscaled Fourier transform of complex values, or of real ones to half of their spectrum.
    pub fn forward(n: i64, from_reals: bool) -> Self {
        let whole = |to| [Piece::plain(Part::Whole, 0..to)];
        let line = match from_reals {
            true => Self::new(n, Core::FromReals, [Piece::plain(Part::Re, 0..n)], whole(n / 2 + 1)),
            false => Self::new(n, Core::Complex, whole(n), whole(n)),
        };
        Self { complex: [!from_reals, true], ..line }
    }

    /// The unscaled inverse of a forward Fourier transform, with none of its touches or padding.
    pub fn inverse(&self) -> Self {
        let n = i64::from(self.length);
        let Self { load: signal, store: spectrum, .. } =
            Self::forward(n, self.core == Core::FromReals);
        let (spectrum, conjugated) =
            (spectrum.map(Piece::conjugated), signal.map(Piece::conjugated));
        match self.core {
            Core::FromReals => Self {
                complex: [true, false],
                ..Self::new(n, Core::ToReals, at_both_ends(&spectrum, n, REAL), signal)
            },
            _ => Self { complex: [true; 2], ..Self::new(n, Core::Complex, spectrum, conjugated) },
        }
    }

    /// Moves one element.
    pub fn copy(complex: bool) -> Self {
        let ends = [Piece::plain(if complex { Part::Whole } else { Part::Re }, 0..1)];
        Self { complex: [complex; 2], ..Self::new(1, Core::Complex, ends, ends) }
    }

    /// Between real elements, with no turns.
    pub fn new(length: i64, core: Core, load: impl Into<Pieces>, store: impl Into<Pieces>) -> Self {
        let (length, load, store) = (length as u32, load.into(), store.into());
        let ([opening, closing], lines) =
            ([(); 2].map(|()| vec![Touch::Weigh]), Numbering::default());
        Self {
            length,
            core,
            load,
            before: None,
            after: None,
            store,
            complex: [false; 2],
            opening,
            closing,
            lines,
        }
    }

    /// Makes a real core a complex one, of half the length if it can.
    pub fn halved(&self) -> Self {
        let half = Self { length: self.length / 2, ..self.clone() };
        match self.core {
            _ if self.length % 2 == 1 || self.shows_reals() => self.unhalved(),
            Core::FromReals => Self { core: Core::FromPairs, load: self.load.packed(), ..half },
            Core::ToReals => {
                let store = self.store.packed().map(|piece| piece.weighed([2.0, -2.0]));
                Self { core: Core::ToPairs, store, ..half }
            }
            _ => self.clone(),
        }
    }

    /// Makes a real core a complex one of the same length.
    pub fn unhalved(&self) -> Self {
        let n = i64::from(self.length);
        let line = Self { core: Core::Complex, ..self.clone() };
        match self.core {
            Core::FromReals => Self { store: at_both_ends(&self.store, n, REAL), ..line },
            // The missing half would add the conjugate of the sum, but for the values at its two ends.
            Core::ToReals => {
                let store = self.store.map(|piece| piece.times(2.0));
                Self { load: at_both_ends(&self.load, n, [0.5; 2]), store, ..line }
            }
            _ => self.clone(),
        }
    }

    /// How many of the complex transform's inputs may not be zero, and how many outputs are wanted.
    pub fn live(&self) -> [u32; 2] {
        match self.core {
            Core::FromPairs => [self.load.reach(), self.length],
            Core::ToPairs => [self.length; 2],
            _ => [self.load.reach(), self.store.reach()],
        }
    }

    /// Starts the first leg, of `padded` values: all that comes before the complex transform.
    pub fn open(&self, padded: u32, strands: Strands) -> Leg {
        let load = End::new(self.load.clone(), strands, self.complex[0]);
        let touches: Vec<_> = self.opening.iter().map(|touch| self.touch(touch, &load)).collect();
        let turn = self.before.map(|phase| Op::Turn { phase, strands, reach: self.load.reach() });
        Leg::new(padded, load).then(touches).then(turn).then(self.mirror(Core::ToPairs, strands))
    }

    /// Ends the last leg: all that comes after the complex transform.
    pub fn close(&self, leg: Leg, strands: Strands) -> Leg {
        let store = End::new(self.store.clone(), strands, self.complex[1]);
        let touches: Vec<_> = self.closing.iter().map(|touch| self.touch(touch, &store)).collect();
        let turn = self.after.map(|phase| Op::Turn { phase, strands, reach: self.store.reach() });
        leg.then(self.mirror(Core::FromPairs, strands)).then(turn).then(touches).store(store)
    }

    /// The whole line as one leg of `padded` values.
    pub fn leg(&self, padded: u32) -> Leg {
        let leg = self.open(padded, Strands::single()).dft(self.length, self.live());
        self.close(leg, Strands::single())
    }

    /// Whether a user's stage must see each of its real elements alone.
    fn shows_reals(&self) -> bool {
        let real_end = if self.core == Core::FromReals { &self.opening } else { &self.closing };
        real_end.iter().any(|touch| matches!(touch, Touch::Stages(..)))
    }

    fn mirror(&self, core: Core, strands: Strands) -> Option<Op> {
        let length = self.length / strands.count.get() as u32;
        (self.core == core).then_some(Op::Untangle {
            strands,
            length,
            first: core == Core::ToPairs,
        })
    }
}

/// Weighs the values of a real spectrum that are their own mirror images: 0, and n/2 if n is even.
fn at_both_ends(spectrum: &Pieces, n: i64, weight: [f64; 2]) -> Pieces {
    let spectrum = spectrum.weighed_where(weight, |piece| piece.at(0..1));
    spectrum.weighed_where(weight, |piece| piece.at((n + 1) / 2..n / 2 + 1))
}
