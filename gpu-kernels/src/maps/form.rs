//! A map for one choice of real and complex operands.

use bytemuck::{cast_slice, cast_slice_mut};
use gpu_std::stage::Call;
use gpu_std::{Complex, Real};

/// The most operands that a map has.
const MOST_OPERANDS: usize = 3;
/// How many real elements are made complex at a time, on the stack.
const PROMOTED: usize = 256;

pub struct Form {
    pub operands_are_complex: &'static [bool],
    pub result_is_complex: bool,
    pub cost: u32,
    pub single: Instance,
    pub double: Instance,
}

/// A form in one precision. It is not generic, so that it is compiled once, and with this crate's optimisation.
pub struct Instance {
    pub stage: fn() -> Call,
    pub over_bytes: fn(&mut [u8], &[&[u8]]),
}

impl Form {
    /// A real operand may stand for a complex one.
    pub fn takes(&self, operands_are_complex: &[bool]) -> bool {
        let own = self.operands_are_complex;
        own.len() == operands_are_complex.len()
            && own.iter().zip(operands_are_complex).all(|(own, given)| own >= given)
    }

    pub fn instance<T: Real>(&self) -> &Instance {
        if size_of::<T>() == 4 { &self.single } else { &self.double }
    }

    pub fn over_slices<T: Real>(&self, are_complex: &[bool], result: &mut [T], operands: &[&[T]]) {
        if are_complex == self.operands_are_complex {
            return self.over_own_kinds(result, operands);
        }
        let parts = |is_complex: bool| 1 + usize::from(is_complex);
        let result_parts = parts(self.result_is_complex);
        let mut promoted = [[Complex::from(T::zero()); PROMOTED]; MOST_OPERANDS];
        for (number, result) in result.chunks_mut(PROMOTED * result_parts).enumerate() {
            let mut pieces: [&[T]; MOST_OPERANDS] = Default::default();
            for (k, buffer) in promoted[..operands.len()].iter_mut().enumerate() {
                let parts = parts(are_complex[k]);
                pieces[k] = &operands[k][number * PROMOTED * parts..]
                    [..result.len() / result_parts * parts];
                if are_complex[k] != self.operands_are_complex[k] {
                    buffer.iter_mut().zip(pieces[k]).for_each(|(value, &re)| value.re = re);
                    pieces[k] = cast_slice(buffer);
                }
            }
            self.over_own_kinds(result, &pieces[..operands.len()]);
        }
    }

    fn over_own_kinds<T: Real>(&self, result: &mut [T], operands: &[&[T]]) {
        let mut bytes: [&[u8]; MOST_OPERANDS] = Default::default();
        bytes.iter_mut().zip(operands).for_each(|(bytes, operand)| *bytes = cast_slice(operand));
        (self.instance::<T>().over_bytes)(cast_slice_mut(result), &bytes[..operands.len()]);
    }
}
