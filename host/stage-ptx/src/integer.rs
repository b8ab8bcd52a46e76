//! The moves and integer instructions that the simplifier understands, and their values on constants.

use std::cmp::Ordering;

/// An instruction's name, such as `mul.lo.s64`, and what that means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation<'a> {
    pub name: &'a str,
    pub action: Action,
    /// The width of its operands.
    bits: u8,
    signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Move,
    /// The second half of a move to a pair of registers.
    UpperHalf,
    /// A conversion to an unsigned type of so many bits.
    Convert(u8),
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    MultiplyWide,
    MultiplyAdd,
    And,
    Or,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    /// Whether the operands have this order, or whether they do not.
    Compare(Ordering, bool),
    Select,
}

impl<'a> Operation<'a> {
    /// `None` for any instruction that is not listed here. A type of 8 bits, or a conversion to a signed
    /// one, is left out because the result would depend on the width of its register.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (stem, kind) = name.rsplit_once('.')?;
        let action = match stem {
            "mov" => Action::Move,
            "cvt.u16" => Action::Convert(16),
            "cvt.u32" => Action::Convert(32),
            "cvt.u64" => Action::Convert(64),
            "add" => Action::Add,
            "sub" => Action::Subtract,
            "mul.lo" => Action::Multiply,
            "mul.hi" => Action::MultiplyHigh,
            "mul.wide" => Action::MultiplyWide,
            "mad.lo" => Action::MultiplyAdd,
            "and" => Action::And,
            "or" => Action::Or,
            "shl" => Action::ShiftLeft,
            "shr" => Action::ShiftRight,
            "min" => Action::Min,
            "max" => Action::Max,
            "setp.eq" => Action::Compare(Ordering::Equal, true),
            "setp.ne" => Action::Compare(Ordering::Equal, false),
            "setp.lt" => Action::Compare(Ordering::Less, true),
            "setp.ge" => Action::Compare(Ordering::Less, false),
            "setp.gt" => Action::Compare(Ordering::Greater, true),
            "setp.le" => Action::Compare(Ordering::Greater, false),
            "selp" => Action::Select,
            _ => return None,
        };
        let bits = bits(kind).filter(|&bits| bits != 8 && !kind.starts_with('f'))?;
        Some(Self { name, action, bits: bits as u8, signed: kind.starts_with('s') })
    }

    /// The move to a register of so many bits. A predicate has one.
    pub fn copy(bits: u32) -> Self {
        let name = match bits {
            1 => "mov.pred",
            16 => "mov.b16",
            32 => "mov.b32",
            _ => "mov.b64",
        };
        Self { name, action: Action::Move, bits: bits as u8, signed: false }
    }

    /// The two operations that `mov.b64 {low, high}, whole` stands for.
    pub fn halves() -> [Self; 2] {
        let whole = Self::copy(64);
        let low = Self { name: "cvt.u32.u64", action: Action::Convert(32), ..whole };
        [low, Self { action: Action::UpperHalf, ..whole }]
    }

    pub fn operands(self) -> usize {
        match self.action {
            Action::Move | Action::UpperHalf | Action::Convert(_) => 1,
            Action::MultiplyAdd | Action::Select => 3,
            _ => 2,
        }
    }

    /// The result, as the PTX manual defines it.
    pub fn evaluate(self, operands: [u64; 3]) -> u64 {
        let bits = u32::from(self.bits);
        let [a, b, c] = operands.map(|operand| match self.signed {
            true => i128::from((operand << (64 - bits)) as i64 >> (64 - bits)),
            false => i128::from(low_bits(operand, bits)),
        });
        let shift = (operands[1] as u32).min(bits);
        let result = match self.action {
            Action::Convert(bits) => return low_bits(a as u64, bits.into()),
            Action::MultiplyWide => return low_bits(a.wrapping_mul(b) as u64, 2 * bits),
            Action::Move => a,
            Action::UpperHalf => a >> (bits / 2),
            Action::Add => a + b,
            Action::Subtract => a - b,
            Action::Multiply => a.wrapping_mul(b),
            Action::MultiplyHigh => a.wrapping_mul(b) >> bits,
            Action::MultiplyAdd => a.wrapping_mul(b).wrapping_add(c),
            Action::And => a & b,
            Action::Or => a | b,
            Action::ShiftLeft => a << shift,
            Action::ShiftRight => a >> shift,
            Action::Min => a.min(b),
            Action::Max => a.max(b),
            Action::Compare(order, wanted) => ((a.cmp(&b) == order) == wanted).into(),
            Action::Select => [a, b][usize::from(c == 0)],
        };
        low_bits(result as u64, bits)
    }
}

pub fn low_bits(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> 64_u32.saturating_sub(bits)
}

/// The width of a type such as `u64` or `pred`.
pub fn bits(kind: &str) -> Option<u32> {
    let number = kind.strip_prefix(['b', 'u', 's', 'f']).and_then(|bits| bits.parse().ok());
    number.filter(|bits| [8, 16, 32, 64].contains(bits)).or((kind == "pred").then_some(1))
}

/// The bits of a literal, in the forms that LLVM and our own `asm!` write.
pub fn literal(word: &str) -> Option<u64> {
    match ["0x", "0f", "0d"].iter().find_map(|prefix| word.strip_prefix(prefix)) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => {
            let is_octal = word.trim_start_matches('-').starts_with('0') && word != "0";
            word.parse::<i128>().ok().filter(|_| !is_octal).map(|number| number as u64)
        }
    }
}
