//! Makes `%` on floats exact.
//!
//! LLVM writes it as `x − trunc(x/y)·y`. The quotient rounds, so `1.0 % 0.1` would be just below 0 and not just
//! below 0.1. The last step becomes a call of gpu-std's `fmod`. For a power of two there is no division, and no error.

use std::collections::HashMap;

/// Its name ends in the bits of the float.
const FMOD: &str = "gpu_std_fmod_f";

pub fn is_remainder(ir: &str) -> bool {
    ir.contains("= frem ")
}

pub fn exact(function: &[&str]) -> Vec<Option<String>> {
    let mut finder = Finder::default();
    // A quotient may stand below its use, in a block that runs earlier. So all lines are read once beforehand.
    function.iter().for_each(|line| drop(finder.take_in(line)));
    function.iter().map(|line| finder.take_in(line)).collect()
}

fn call(bits: &str, result: &str, x: &str, y: &str) -> String {
    format!(
        "\t{{\n\t.param .b{bits} param0, param1, retval0;\n\
         \tst.param.b{bits} [param0], {x};\n\tst.param.b{bits} [param1], {y};\n\
         \tcall.uni (retval0), {FMOD}{bits}, (param0, param1);\n\
         \tld.param.b{bits} {result}, [retval0];\n\t}}"
    )
}

/// The instruction that last wrote each register, and its operands.
#[derive(Default)]
struct Finder<'a>(HashMap<&'a str, (&'a str, Vec<&'a str>)>);

/// A number or a register, and whether it is negated.
type Signed = (String, bool);

impl<'a> Finder<'a> {
    /// Takes in the next line, and gives its replacement if it ends a remainder.
    fn take_in(&mut self, line: &'a str) -> Option<String> {
        let (operation, operands) =
            line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
        let mut operands = operands.split(',').map(str::trim);
        let (result, operands) = (operands.next()?, Vec::from_iter(operands));
        let (replacement, operation) = match (operation.rsplit_once(".f"), &operands[..]) {
            (Some(("fma.rn", bits)), &[whole, y, x]) if self.is_remainder(whole, y, x) => {
                (Some(call(bits, result, x, y)), FMOD)
            }
            // LLVM then takes x if y is infinite, even if x is too.
            (Some(("selp", bits)), &[_, rest, test])
                if self
                    .operands_of(FMOD, rest)
                    .and(self.operands_of("testp.infinite", test))
                    .is_some() =>
            {
                (Some(format!("\tmov.b{bits} {result}, {rest};")), operation)
            }
            _ => (None, operation),
        };
        self.0.insert(result, (operation, operands));
        replacement
    }

    /// Whether `whole · y + x` takes a truncated quotient's multiple from its dividend.
    fn is_remainder(&self, whole: &str, y: &str, x: &str) -> bool {
        let ((whole, is_negated), (y, y_is_negated)) = (self.signed(whole), self.signed(y));
        let quotient = self.operands_of("cvt.rzi.f", &whole).and_then(<[_]>::first);
        let Some(&[dividend, divisor]) = quotient.and_then(|q| self.operands_of("div.", q)) else {
            return false;
        };
        self.signed(dividend) == self.signed(x)
            && self.signed(divisor) == (y, is_negated == y_is_negated)
    }

    fn operands_of(&self, stem: &str, register: &str) -> Option<&[&'a str]> {
        let (operation, operands) = self.0.get(register)?;
        operation.starts_with(stem).then_some(operands)
    }

    fn signed(&self, operand: &str) -> Signed {
        let negated = self.operands_of("neg.f", operand).map(|source| source[0]);
        let (operand, is_negated) = (negated.unwrap_or(operand), negated.is_some());
        let number = self.operands_of("mov.b", operand).map_or(operand, |source| source[0]);
        let digits = number.strip_prefix("0f").or(number.strip_prefix("0d"));
        match digits
            .and_then(|digits| Some((u64::from_str_radix(digits, 16).ok()?, 4 * digits.len() - 1)))
        {
            Some((bits, sign)) => {
                ((bits & !(1 << sign)).to_string(), (bits >> sign == 1) != is_negated)
            }
            None => (operand.to_owned(), is_negated),
        }
    }
}

#[test]
fn only_the_last_step_of_a_remainder_is_replaced() {
    let is_replaced = |divisor: &str, last: &str| {
        let lines = format!(
            "mov.b32 %r1, 0f40A00000;\ndiv.rn.f32 %r3, %r1, {divisor};\ncvt.rzi.f32.f32 %r4, %r3;\n\
             neg.f32 %r5, %r4;\nfma.rn.f32 %r6, {last};"
        );
        let mut lines = Vec::from_iter(lines.lines());
        let replaced = exact(&lines).iter().flatten().count();
        lines.rotate_left(3);
        assert_eq!(exact(&lines).iter().flatten().count(), replaced, "with the quotient below");
        replaced == 1
    };
    assert!(is_replaced("%r2", "%r5, %r2, 0f40A00000"));
    assert!(is_replaced("0f40C8F5C3", "%r4, 0fC0C8F5C3, %r1"));
    for last in ["%r4, %r2, %r1", "%r5, %r9, %r1", "%r5, %r2, %r9", "%r3, %r2, %r1"] {
        assert!(!is_replaced("%r2", last), "{last}");
    }
}

#[test]
fn an_infinite_divisor_is_left_to_the_call() {
    let lines = [
        "div.rn.f64 %rd3, %rd1, %rd2;",
        "cvt.rzi.f64.f64 %rd4, %rd3;",
        "neg.f64 %rd5, %rd4;",
        "fma.rn.f64 %rd6, %rd5, %rd2, %rd1;",
        "testp.infinite.f64 %p1, %rd2;",
        "selp.f64 %rd7, %rd1, %rd6, %p1;",
    ];
    assert_eq!(exact(&lines)[5].as_deref(), Some("\tmov.b64 %rd7, %rd6;"));
}
