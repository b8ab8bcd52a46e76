//! Turns a stage's statements into data, one by one.

use crate::integer::{Action, Operation, bits, literal};
use crate::names::Names;
use crate::parameters::Parameter;
use crate::statement::{Guard, Operand, Piece, Statement, Steady};
use crate::syntax::{split, words};
use crate::template::Part;
use std::collections::HashSet;

/// The label at a stage's end. No name in PTX is empty.
const RETURN: &str = "";

/// How LLVM addresses what a call returned.
const RESULT: &str = "[retval";

/// Why a statement is refused.
type Reason = &'static str;

/// A stage's parts and names, or the statement that is refused and why.
pub fn read<'a>(
    parameters: &[Parameter<'a>],
    sentences: &[&'a str],
) -> Result<(Vec<Part<'a>>, Names<'a>), (Reason, &'a str)> {
    // Registers and labels get new names, so only a variable, such as a stack frame, needs a scope.
    let keeps_scopes = sentences.iter().any(|text| is_scoped(text));
    let mut reader = Reader { parameters, ..Reader::default() };
    reader.brace("{", keeps_scopes);
    for &text in sentences {
        match text {
            "{" | "}" => reader.brace(text, keeps_scopes),
            _ => reader.read(text).map_err(|reason| (reason, text))?,
        }
    }
    let end = reader.names.label(RETURN);
    reader.push(Statement::Label(end));
    reader.brace("}", keeps_scopes);
    Ok((reader.parts, reader.names))
}

/// Whether it declares a name that pasting keeps: a variable, or a call's argument or prototype.
fn is_scoped(text: &str) -> bool {
    matches!(split(text).1, ".local" | ".shared" | ".param") || text.contains(".callprototype")
}

#[derive(Default)]
struct Reader<'a, 'header> {
    parameters: &'header [Parameter<'a>],
    names: Names<'a>,
    /// The labels that it has passed.
    placed: HashSet<&'a str>,
    parts: Vec<Part<'a>>,
}

impl<'a> Reader<'a, '_> {
    fn push(&mut self, statement: Statement<'a>) {
        self.parts.push(Part::Statement(statement));
    }

    fn brace(&mut self, brace: &'a str, is_kept: bool) {
        match brace {
            "{" => self.names.open_scope(),
            _ => self.names.close_scope(),
        }
        if is_kept {
            self.push(Statement::Verbatim(brace));
        }
    }

    fn read(&mut self, text: &'a str) -> Result<(), Reason> {
        let (guard, operation, operands) = split(text);
        match operation {
            _ if text.contains('/') => Err("has a comment"),
            _ if text.ends_with(':') => self.label(text.trim_end_matches(':')),
            _ if operation.starts_with("ld.param") && !operands.contains(RESULT) => {
                let loads = guard.is_empty().then(|| self.loads(operation, operands));
                loads.flatten().ok_or("reads a parameter in a form that the fuser does not know")
            }
            _ if self.parameters.iter().any(|parameter| text.contains(parameter.name)) => {
                Err("takes the address of a parameter, as an index that is not a constant does")
            }
            ".reg" => self.names.declare(operands).ok_or("declares a register of an unknown type"),
            _ if operation == ".pragma" || is_scoped(text) => {
                self.push(Statement::Verbatim(text));
                Ok(())
            }
            _ if operation.starts_with('.') => Err("has a directive that the fuser does not know"),
            "bra" | "bra.uni" => self.branch(guard, operation == "bra.uni", operands),
            "ret" => self.branch(guard, false, RETURN),
            _ => {
                if !guard.is_empty() || self.compute(operation, operands).is_none() {
                    self.opaque(text);
                }
                Ok(())
            }
        }
    }

    fn label(&mut self, name: &'a str) -> Result<(), Reason> {
        let label = self.names.label(name);
        if !self.placed.insert(name) {
            return Err("has two labels of one name");
        }
        self.push(Statement::Label(label));
        Ok(())
    }

    /// The guard is `@%p1`, `@!%p1` or empty.
    fn branch(&mut self, guard: &'a str, uniform: bool, label: &'a str) -> Result<(), Reason> {
        let predicate = words(guard).next().map(|name| self.names.register(name));
        let predicate = predicate.map(|known| known.ok_or("has an unknown guard")).transpose()?;
        let guard = predicate.map(|predicate| Guard(predicate, !guard.contains('!')));
        let to = self.names.label(label);
        self.push(Statement::Branch { guard, uniform, to });
        Ok(())
    }

    /// `ld.param.b32 %r1, [name]` or `ld.param.v2.b32 {%r1, %r2}, [name+8]`.
    fn loads(&mut self, operation: &'a str, operands: &'a str) -> Option<()> {
        let kind = operation.rsplit('.').next()?;
        let (size, signed) = (bits(kind)? as usize / 8, kind.starts_with('s'));
        let (registers, address) = operands.strip_suffix(']')?.split_once('[')?;
        let (name, offset) = address.split_once('+').unwrap_or((address, "0"));
        let parameter = self.parameters.iter().position(|parameter| parameter.name == name)?;
        let mut start: usize = offset.parse().ok()?;
        for name in words(registers) {
            let (register, bytes) = (self.names.register(name)?, start..start + size);
            start = bytes.end;
            self.parts.push(Part::Load { register, signed, parameter, bytes });
        }
        (start <= self.parameters[parameter].size).then_some(())
    }

    /// Adds nothing unless it knows the operation, and the form of each operand.
    fn compute(&mut self, operation: &'a str, operands: &'a str) -> Option<()> {
        let operation = Operation::parse(operation)?;
        if let ("mov.b64", Some(pair)) = (operation.name, operands.strip_prefix('{')) {
            let registers = words(pair).map(|name| self.names.register(name));
            let [low, high, whole] = registers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
            for (half, result) in Operation::halves().into_iter().zip([low, high]) {
                self.push(Statement::compute(half, result, &[Operand::Register(whole)]));
            }
            return Some(());
        }
        let mut names = operands.split(',').map(str::trim);
        let result = self.names.register(names.next()?)?;
        let operands = names.map(|name| {
            let steady = Steady::SPECIAL.into_iter().find(|steady| steady.name() == name);
            let steady = steady.filter(|_| operation.action == Action::Move);
            let register = self.names.register(name).map(Operand::Register);
            register.or(literal(name).map(Operand::Number)).or(steady.map(Operand::Steady))
        });
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        (operands.len() == operation.operands())
            .then(|| self.push(Statement::compute(operation, result, &operands)))
    }

    /// PTX has all results in the first operand, unless that is an address. A vector there has commas
    /// of its own, so it is taken to reach the address that it is loaded from, or else the end.
    fn opaque(&mut self, text: &'a str) {
        let (guard, _, operands) = split(text);
        let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        let first_operand = match operands.chars().next() {
            None | Some('[') => 0..0,
            Some(opening) => {
                let length = operands.find(if opening == '{' { '[' } else { ',' });
                offset(operands)..offset(operands) + length.unwrap_or(operands.len())
            }
        };
        let (mut pieces, mut done) = (Vec::new(), 0);
        // A name may be followed by a selector, as in `%r1.b0`.
        for word in words(guard).chain(words(operands)).filter_map(|word| word.split('.').next()) {
            if let Some(register) = self.names.register(word) {
                let is_first = first_operand.contains(&offset(word));
                pieces.push(Piece::Text(&text[done..offset(word)]));
                pieces.push(if is_first {
                    Piece::Touched(register)
                } else {
                    Piece::Read(register)
                });
                done = offset(word) + word.len();
            }
        }
        pieces.push(Piece::Text(&text[done..]));
        self.push(Statement::Opaque(pieces));
    }
}
