//! Writes a kernel's statements as text.

use crate::Body;
use crate::integer::Action;
use crate::statement::{Guard, Operand, Piece, Register, Statement};
use std::fmt::Write;

/// LLVM's names for the registers of each width, and their types.
const CLASSES: [(u32, &str, &str); 4] =
    [(1, "%p", "pred"), (16, "%rs", "b16"), (32, "%r", "b32"), (64, "%rd", "b64")];

pub fn print(ptx: &mut String, body: &Body, parameters: &[String]) {
    let numbers = vec![None; body.bits.len()];
    let mut printer =
        Printer { text: String::new(), bits: &body.bits, parameters, numbers, counts: [0; 4] };
    body.statements.iter().for_each(|statement| printer.statement(statement));
    for ((_, prefix, kind), count) in CLASSES.iter().zip(printer.counts) {
        if count > 0 {
            _ = writeln!(ptx, "\t.reg .{kind} {prefix}<{count}>;");
        }
    }
    *ptx += &printer.text;
}

struct Printer<'a> {
    text: String,
    bits: &'a [u32],
    parameters: &'a [String],
    /// Registers are numbered anew as they come up, so that only those in use are declared.
    numbers: Vec<Option<u32>>,
    counts: [u32; 4],
}

impl Printer<'_> {
    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Compute { operation, result, operands } => {
                match operands[0] {
                    Operand::Parameter { size, signed, .. } => {
                        let kind = if signed { 's' } else { 'b' };
                        _ = write!(self.text, "\tld.param.{kind}{} ", 8 * size);
                    }
                    _ => self.text.extend(["\t", operation.name, " "]),
                }
                let is_half = operation.action == Action::UpperHalf;
                self.text += if is_half { "{_, " } else { "" };
                self.register(result);
                self.text += if is_half { "}" } else { "" };
                operands[..operation.operands()].iter().for_each(|&operand| self.operand(operand));
                self.text.push(';');
            }
            Statement::Opaque(ref pieces) => {
                self.text.push('\t');
                pieces.iter().for_each(|piece| match *piece {
                    Piece::Text(text) => self.text += text,
                    Piece::Read(register) | Piece::Touched(register) => self.register(register),
                });
            }
            Statement::Branch { guard, uniform, to } => {
                self.text.push('\t');
                if let Some(Guard(predicate, taken_if)) = guard {
                    self.text += if taken_if { "@" } else { "@!" };
                    self.register(predicate);
                    self.text.push(' ');
                }
                _ = write!(self.text, "{} $L{};", if uniform { "bra.uni" } else { "bra" }, to.0);
            }
            Statement::Label(label) => _ = write!(self.text, "$L{}:", label.0),
            Statement::Verbatim(text) => self.text.extend(["\t", text]),
            Statement::Comment(text) => self.text.extend(["// ", text]),
        }
        self.text.push('\n');
    }

    fn operand(&mut self, operand: Operand) {
        self.text += ", ";
        match operand {
            Operand::Register(register) => self.register(register),
            Operand::Number(number) => _ = write!(self.text, "{number:#x}"),
            Operand::Steady(steady) => self.text += steady.name(),
            Operand::Parameter { number, offset, .. } => {
                _ = write!(self.text, "[{}+{offset}]", self.parameters[number]);
            }
        }
    }

    fn register(&mut self, register: Register) {
        let class = CLASSES.partition_point(|&(bits, ..)| bits < self.bits[register.0]);
        let number = *self.numbers[register.0].get_or_insert_with(|| {
            self.counts[class] += 1;
            self.counts[class] - 1
        });
        self.text.extend([CLASSES[class].1, itoa::Buffer::new().format(number)]);
    }
}
