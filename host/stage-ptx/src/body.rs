//! A kernel's statements, put together from stages.

use crate::caching::Caching;
use crate::integer::{Operation, low_bits};
use crate::names::{Carried, Owner, Slots};
use crate::statement::{Guard, Label, Operand, Register, Statement, Steady};
use crate::template::{Part, Template};
use crate::{Error, call_stack, print, simplify};
use rustc_hash::FxHashMap;

/// What takes the place of a stage's parameter.
#[derive(Clone, Debug)]
pub enum Binding<'a> {
    /// These bytes.
    Constant(&'a [u8]),
    /// The kernel's parameter of this number, which has 64 bits.
    Parameter(usize),
    /// So many bytes, from the kernel's parameters that follow each other from the `first` on.
    #[allow(missing_docs)]
    Parameters { first: usize, size: usize },
}

/// A kernel that is being written.
#[derive(Clone, Debug, Default)]
pub struct Body<'a> {
    pub(crate) statements: Vec<Statement<'a>>,
    /// The width of each register.
    pub(crate) bits: Vec<u32>,
    pub(crate) labels: usize,
    /// The most that any stage needs.
    call_stack: usize,
    carried: FxHashMap<Carried, Register>,
}

impl<'a> Body<'a> {
    /// Adds a stage, with registers and labels of its own, that works on the values in `slots`.
    pub fn paste(
        &mut self,
        stage: &Template<'a>,
        slots: Slots,
        bindings: &[Binding],
    ) -> Result<(), Error> {
        if !bindings.iter().map(Binding::size).eq(stage.parameters.iter().map(|p| p.size)) {
            return Err(Error::Stale(stage.name.to_owned()));
        }
        let block = self.carried.get(&Carried::BLOCK).copied();
        let registers = stage.registers.iter().map(|owner| match *owner {
            Owner::Stage(bits) => Some(self.register(bits)),
            Owner::Kernel(carried) => Some(self.carried(carried.among(slots)?)),
        });
        let registers: Option<Vec<_>> = registers.collect();
        let registers = registers.ok_or_else(|| Error::UnlistedSlot(stage.name.to_owned()))?;
        self.statements.push(Statement::Comment(stage.name));
        for part in &stage.parts {
            let statement = match *part {
                Part::Statement(ref statement) => {
                    let mut statement = statement.clone();
                    statement.each_source(|register| *register = registers[register.0]);
                    match &mut statement {
                        Statement::Compute { result, operands: [source, ..], .. } => {
                            *result = registers[result.0];
                            if let (Operand::Steady(Steady::Block), Some(block)) = (*source, block)
                            {
                                *source = Operand::Register(block);
                            }
                        }
                        Statement::Branch { to: label, .. } | Statement::Label(label) => {
                            label.0 += self.labels;
                        }
                        _ => {}
                    }
                    statement
                }
                Part::Load { register, signed, parameter, ref bytes } => {
                    let register = registers[register.0];
                    let bits = self.bits[register.0];
                    let value = match bindings[parameter] {
                        // A load is aligned to its size, so it lies within one parameter.
                        Binding::Parameter(first) | Binding::Parameters { first, .. } => {
                            let number = first + bytes.start / 8;
                            let (offset, size) = ((bytes.start % 8) as u8, bytes.len() as u8);
                            Operand::Parameter { number, offset, size, signed }
                        }
                        Binding::Constant(constant) => {
                            Operand::Number(low_bits(widen(&constant[bytes.clone()], signed), bits))
                        }
                    };
                    Statement::compute(Operation::copy(bits), register, &[value])
                }
            };
            self.statements.push(statement);
        }
        self.labels += stage.labels;
        self.call_stack = self.call_stack.max(stage.call_stack);
        Ok(())
    }

    /// Changes how the stage that was pasted last uses the caches.
    pub fn set_caching(&mut self, caching: Caching) {
        let own = self.statements.iter_mut().rev();
        own.take_while(|it| !matches!(it, Statement::Comment(_))).for_each(|it| caching.apply(it));
    }

    /// A new register of 16, 32 or 64 bits, or with 1, a predicate.
    pub fn register(&mut self, bits: u32) -> Register {
        self.bits.push(bits);
        Register(self.bits.len() - 1)
    }

    /// The register that stages share under this name.
    pub fn carried(&mut self, name: Carried) -> Register {
        *self.carried.entry(name).or_insert_with(|| {
            self.bits.push(name.bits);
            Register(self.bits.len() - 1)
        })
    }

    /// Adds an instruction such as `add.u32`.
    ///
    /// # Panics
    /// If it is not a move or an integer operation that the simplifier knows.
    pub fn compute(&mut self, operation: &'a str, result: Register, operands: &[Operand]) {
        let operation = Operation::parse(operation).expect("the simplifier knows the operation");
        self.statements.push(Statement::compute(operation, result, operands));
    }

    /// Adds a branch past what comes until its label is [placed](Self::place).
    pub fn skip(&mut self, guard: Guard) -> Label {
        let to = self.label();
        self.statements.push(Statement::Branch { guard: Some(guard), uniform: false, to });
        to
    }

    /// The same for a branch that is always taken.
    pub fn leave(&mut self) -> Label {
        let to = self.label();
        self.statements.push(Statement::Branch { guard: None, uniform: true, to });
        to
    }

    /// Adds a label.
    pub fn place(&mut self, label: Label) {
        self.statements.push(Statement::Label(label));
    }

    /// Starts a loop that the driver must not unroll.
    pub fn start_loop(&mut self) -> Label {
        let start = self.label();
        self.place(start);
        self.statements.push(Statement::Verbatim(".pragma \"nounroll\";"));
        start
    }

    /// Ends a loop. All threads must agree on whether it goes round again.
    pub fn end_loop(&mut self, start: Label, again: Guard) {
        self.statements.push(Statement::Branch { guard: Some(again), uniform: true, to: start });
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Simplifies the kernel, and appends all that stands between its braces.
    pub fn write(mut self, ptx: &mut String, parameters: &[String]) {
        simplify::simplify(&mut self);
        if self.call_stack > 0 {
            ptx.extend([call_stack::switch(self.call_stack).trim_start_matches('\n'), "\n"]);
        }
        print::print(ptx, &self, parameters);
    }
}

impl Binding<'_> {
    fn size(&self) -> usize {
        match self {
            Self::Constant(bytes) => bytes.len(),
            Self::Parameter(_) => 8,
            Self::Parameters { size, .. } => *size,
        }
    }
}

/// What a load makes of these bytes.
fn widen(bytes: &[u8], signed: bool) -> u64 {
    let negative = signed && bytes.last().is_some_and(|&top| top >= 0x80);
    let mut wide = [if negative { 0xff } else { 0 }; 8];
    wide[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(wide)
}
