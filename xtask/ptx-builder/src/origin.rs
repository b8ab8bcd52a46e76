//! Follows a register back through the moves that filled it.

/// More moves in a row than LLVM writes.
const LONGEST_CHAIN: usize = 8;

/// The name, the number or the `[parameter]` that an operand of this function is a copy of, if there
/// is only one. An address may have been made generic on the way.
pub fn origin<'a>(function: &'a str, operand: &'a str) -> Option<&'a str> {
    let sources = std::iter::successors(Some(operand.trim()), |copy| source(function, copy));
    sources.take(LONGEST_CHAIN).find(|source| !source.starts_with('%'))
}

fn source<'a>(function: &'a str, register: &str) -> Option<&'a str> {
    let mut writes = function.lines().filter_map(|line| {
        let (operation, operands) =
            line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
        let (result, source) = operands.split_once(',')?;
        let is_move = ["mov.", "cvta.", "ld.param."].iter().any(|stem| operation.starts_with(stem));
        (result.trim() == register).then(|| is_move.then(|| source.trim()))
    });
    writes.next()?.filter(|_| writes.next().is_none())
}
