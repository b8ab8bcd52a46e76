//! Takes out of a kernel what the driver's compiler would spend its time taking out.
//!
//! Most of a pasted kernel is arithmetic on the plan's constants, moves between stages, and addresses
//! that the stage before has just worked out. Without them it has under half of its instructions.
//! The order of what is left does not change, and floating-point arithmetic and memory are left alone.

use crate::Body;
use crate::integer::{Action, Operation};
use crate::statement::{Guard, Operand, Operands, Piece, Register, Statement};
use rustc_hash::FxHashMap;

pub fn simplify(body: &mut Body) {
    propagate(body);
    prune(body);
}

/// Goes forward, and rewrites each statement with what is known by then. A branch on a constant is
/// decided, and the arm that cannot run is dropped, up to any loop in it.
fn propagate(body: &mut Body) {
    let mut arrivals = branches_back(body);
    let mut known = Knowledge::new(&body.bits);
    // Those that stay are gathered at the front.
    let (statements, mut kept, mut reachable) = (&mut body.statements, 0, true);
    for at in 0..statements.len() {
        match &mut statements[at] {
            Statement::Verbatim(_) | Statement::Comment(_) => {}
            &mut Statement::Label(label) => {
                // A branch to the very next statement is none.
                while matches!(statements[..kept], [.., Statement::Branch { to, .. }] if to == label)
                {
                    kept -= 1;
                    arrivals[label.0] -= 1;
                    reachable = true;
                }
                if arrivals[label.0] == 0 {
                    continue;
                }
                reachable = true;
                known.forget();
            }
            _ if !reachable => continue,
            Statement::Branch { guard, to, .. } => {
                if let Some(Guard(predicate, taken_if)) = *guard
                    && let Operand::Number(value) = known.value(predicate)
                {
                    if (value != 0) != taken_if {
                        continue;
                    }
                    *guard = None;
                }
                arrivals[to.0] += 1;
                reachable = guard.is_some();
            }
            Statement::Compute { operation, result, operands } => {
                known.compute(operation, *result, operands);
            }
            Statement::Opaque(pieces) => known.pass(pieces),
        }
        statements.swap(kept, at);
        kept += 1;
    }
    statements.truncate(kept);
}

/// For each label, how many later branches name it.
fn branches_back(body: &Body) -> Vec<u32> {
    let (mut placed, mut counts) = (vec![false; body.labels], vec![0; body.labels]);
    for statement in &body.statements {
        match statement {
            Statement::Label(label) => placed[label.0] = true,
            Statement::Branch { to, .. } if placed[to.0] => counts[to.0] += 1,
            _ => {}
        }
    }
    counts
}

/// What the registers hold, going by the statements since the last label that a branch leads to.
///
/// A fact has the time of the write that made it true. It holds until that label, or a later write to
/// any of its registers.
struct Knowledge<'a, 'body> {
    bits: &'body [u32],
    /// Counts the writes.
    now: usize,
    forgotten: usize,
    written: Vec<usize>,
    /// The register or number that each register's last write copied.
    copied: Vec<Option<Operand>>,
    /// Where each computation last put its result, and when.
    results: FxHashMap<(Operation<'a>, Operands), (Register, usize)>,
}

impl<'a, 'body> Knowledge<'a, 'body> {
    fn new(bits: &'body [u32]) -> Self {
        let (written, copied) = (vec![0; bits.len()], vec![None; bits.len()]);
        Self { bits, now: 0, forgotten: 0, written, copied, results: FxHashMap::default() }
    }

    fn forget(&mut self) {
        self.forgotten = self.now;
    }

    fn write(&mut self, register: Register, copied: Option<Operand>) {
        self.now += 1;
        (self.written[register.0], self.copied[register.0]) = (self.now, copied);
    }

    /// Whether these operands are as the write at `time` found them.
    fn unchanged(&self, operands: &[Operand], time: usize) -> bool {
        let changed = |operand: &Operand| matches!(operand, Operand::Register(r) if self.written[r.0] >= time);
        time > self.forgotten && !operands.iter().any(changed)
    }

    /// The number that a register holds, or else the earliest register that holds the same.
    fn value(&self, register: Register) -> Operand {
        let source = self.copied[register.0];
        let source = source.filter(|&source| self.unchanged(&[source], self.written[register.0]));
        source.unwrap_or(Operand::Register(register))
    }

    /// Turns a computation into a move if its result is known.
    fn compute(
        &mut self,
        operation: &mut Operation<'a>,
        result: Register,
        operands: &mut Operands,
    ) {
        for operand in operands.iter_mut() {
            if let Operand::Register(register) = *operand {
                *operand = self.value(register);
            }
        }
        // `ptxas` 13.0 cuts a number to the width of its shift, though not an amount in a register.
        if let (Action::ShiftLeft | Action::ShiftRight, [_, Operand::Number(amount), _]) =
            (operation.action, &mut *operands)
        {
            *amount = (*amount as u32).min(64).into();
        }
        let bits = self.bits[result.0];
        let source = match (operation.action, *operands) {
            (_, [Operand::Number(a), Operand::Number(b), Operand::Number(c)]) => {
                Some(Operand::Number(operation.evaluate([a, b, c])))
            }
            (Action::Move, [source @ Operand::Register(_), ..]) => Some(source),
            (Action::Select, [a, b, Operand::Number(c)]) => Some(if c != 0 { a } else { b }),
            _ => self.repeated(*operation, result, *operands).map(Operand::Register),
        };
        if let Some(source) = source {
            *operation = Operation::copy(bits);
            *operands = [source, Operand::Number(0), Operand::Number(0)];
        }
        self.write(result, source);
    }

    /// The register that already has this computation's result. If none has, the next write gives it one.
    fn repeated(
        &mut self,
        operation: Operation<'a>,
        result: Register,
        operands: Operands,
    ) -> Option<Register> {
        match self.results.get(&(operation, operands)) {
            Some(&(earlier, time))
                if self.written[earlier.0] == time
                    && self.bits[earlier.0] == self.bits[result.0]
                    && self.unchanged(&operands, time) =>
            {
                Some(earlier)
            }
            _ => {
                self.results.insert((operation, operands), (result, self.now + 1));
                None
            }
        }
    }

    /// Lets an opaque instruction read originals for copies. It may not take a number for a register.
    fn pass(&mut self, pieces: &mut [Piece]) {
        for piece in pieces.iter_mut() {
            if let Piece::Read(register) = piece
                && let Operand::Register(original) = self.value(*register)
            {
                *register = original;
            }
        }
        for piece in pieces {
            if let Piece::Touched(register) = *piece {
                self.write(register, None);
            }
        }
    }
}

/// Goes backward, and drops each computation whose result nothing reads, or is replaced before it is read.
fn prune(body: &mut Body) {
    let mut readers = vec![0_u32; body.bits.len()];
    for statement in &mut body.statements {
        statement.each_source(|register| readers[register.0] += 1);
    }
    // A later write hides an earlier one only if no branch lies between, so each has its run's number.
    let (mut run, mut replaced_in) = (1, vec![0; body.bits.len()]);
    body.statements.reverse();
    body.statements.retain_mut(|statement| {
        match *statement {
            Statement::Branch { .. } => run += 1,
            Statement::Compute { result, .. } => {
                if readers[result.0] == 0 || replaced_in[result.0] == run {
                    statement.each_source(|register| readers[register.0] -= 1);
                    return false;
                }
                replaced_in[result.0] = run;
            }
            _ => {}
        }
        statement.each_source(|register| replaced_in[register.0] = 0);
        true
    });
    // A comment is not needed either, if nothing is left of its stage.
    let is_comment = |statement: &Statement| matches!(statement, Statement::Comment(_));
    body.statements.dedup_by(|earlier, later| is_comment(earlier) && is_comment(later));
    body.statements.reverse();
}
