//! Keeps `core::fmt` out of kernels whose panics need no formatting.
//!
//! Every panic calls core's `panic_fmt`, whose handler formats. rustc forbids inlining it, so LLVM
//! never sees that a message is fixed. Such calls are sent to gpu-std's other handler here.

use crate::origin::origin;
use stage_ptx::{Item, Kind};
use std::fmt::Write;

/// How the mangled names of core's functions end.
const PANIC_FMT: &str = "4core9panicking9panic_fmt";
const PANIC_WITH_STR: &str = "4core9panicking5panic";
/// It has the parameters of `panic_fmt`: the format, its arguments and the place. For a fixed message
/// they are the text, twice its length plus one, and the place.
const PANIC_FIXED: &str = "gpu_std_panic_fixed";
/// All of gpu-std's formatting goes through this.
const FORMAT: &str = "gpu_std_format";

/// Core's checks of slices, and what they say without their numbers.
const SLICE_CHECKS: [(&str, &str); 3] = [
    ("4core9panicking18panic_bounds_check", "index out of bounds"),
    ("4core5slice5index16slice_index_fail", "range out of bounds"),
    ("20copy_from_slice_impl17len_mismatch_fail", "copy_from_slice: the lengths differ"),
];

/// What is not recognised stays as it is, and shows its message at the cost of formatting.
pub fn skip_formatting(ptx: &str) -> String {
    if !ptx.contains(PANIC_FIXED) {
        return ptx.to_owned();
    }
    let rewrite = |text: &str| without_numbers(text).unwrap_or_else(|| redirect_fixed(text));
    ptx.split_inclusive("\n}\n").map(rewrite).collect()
}

/// The name of the function that ends this text, and where its body starts.
fn defined(text: &str) -> Option<(&str, usize)> {
    let body = text.rfind("\n{\n")?;
    let header = text[..body].lines().rfind(|line| line.starts_with('.'))?;
    Some((header.trim_end_matches(['(', ')']).rsplit(' ').next()?, body))
}

/// The function that this line calls, if that is `panic_fmt`.
fn panic_called(line: &str) -> Option<&str> {
    let callee = line.trim_start().strip_prefix("call")?.split_whitespace().nth(1)?;
    callee.strip_suffix(',').filter(|name| name.ends_with(PANIC_FMT))
}

/// What this line passes as a call's argument of this number.
fn argument(line: &str, number: u32) -> Option<&str> {
    let operands = line.trim_start().strip_prefix("st.param.b64")?.trim_start();
    operands.strip_prefix(&format!("[param{number}],"))?.strip_suffix(';')
}

fn redirect_fixed(text: &str) -> String {
    let Some((name, body)) = defined(text).filter(|_| text.contains(PANIC_FMT)) else {
        return text.to_owned();
    };
    let (mut rewritten, mut arguments) = (String::new(), None);
    for line in text.lines() {
        arguments = argument(line, 1).or(arguments);
        let is_fixed = |_: &&str| {
            let length = arguments.and_then(|operand| origin(&text[body..], operand)?.parse().ok());
            name.ends_with(PANIC_WITH_STR) || length.is_some_and(|length: u64| length % 2 == 1)
        };
        _ = match panic_called(line).filter(is_fixed) {
            Some(callee) => writeln!(rewritten, "{}", line.replace(callee, PANIC_FIXED)),
            None => writeln!(rewritten, "{line}"),
        };
    }
    rewritten
}

/// Gives a check of slices a new body. LLVM may have made any of its parameters a constant.
fn without_numbers(text: &str) -> Option<String> {
    let (name, start) = defined(text)?;
    let (_, message) = SLICE_CHECKS.iter().find(|(check, _)| name.ends_with(check))?;
    let (header, body) = text.split_at(start);
    body.lines().find_map(panic_called)?;
    let place = match origin(body, body.lines().find_map(|line| argument(line, 2))?)? {
        parameter if parameter.starts_with('[') => format!("ld.param.b64 %place, {parameter};"),
        constant => format!("cvta.global.u64 %place, {constant};"),
    };
    let bytes: Vec<_> = message.bytes().map(|byte| byte.to_string()).collect();
    let (length, bytes, tagged) = (bytes.len(), bytes.join(", "), 2 * bytes.len() + 1);
    Some(format!(
        "{header}\n{{
\t.reg .b64 %message, %place;
\tcvta.global.u64 %message, {name}_message;
\t{place}
\t{{
\t.param .b64 param0, param1, param2;
\tst.param.b64 [param0], %message;
\tst.param.b64 [param1], {tagged};
\tst.param.b64 [param2], %place;
\tcall.uni {PANIC_FIXED}, (param0, param1, param2);
\t}}
\texit;
}}
.global .align 1 .b8 {name}_message[{length}] = {{{bytes}}};\n"
    ))
}

/// The driver takes a fixed message as a C string, so each array of bytes that could be one grows by a
/// zero. Returns the new declaration.
pub fn terminated(declaration: &str) -> Option<String> {
    let (name, rest) = declaration.strip_prefix(".global .align 1 .b8 ")?.split_once('[')?;
    let (length, bytes) = rest.split_once("] = ")?;
    Some(format!(".global .align 1 .b8 {name}[{}] = {bytes}", length.parse::<u64>().ok()? + 1))
}

/// Whether any of these shows a fixed message.
pub fn has_fixed_messages(items: &[Item]) -> bool {
    items.iter().any(|item| item.name == PANIC_FIXED)
}

/// The bytes of stack for a kernel that reaches these, if it formats.
///
/// `core::fmt` is recursive, so there is no bound. The deepest chain has three large frames: the text,
/// a float's digits and its big integers. The rest is for the small frames of a nested `{:?}`.
pub fn call_stack(items: &[Item]) -> Option<usize> {
    const LARGE_FRAMES: usize = 3;
    const SMALL_FRAMES: usize = 4096;
    items.iter().find(|item| item.name == FORMAT)?;
    let frame =
        |item: &Item| item.text.split_once("__local_depot[")?.1.split(']').next()?.parse().ok();
    let functions = items.iter().filter(|item| item.kind == Kind::Function);
    let mut frames: Vec<usize> = functions.filter_map(frame).collect();
    frames.sort_unstable();
    Some(SMALL_FRAMES + frames.iter().rev().take(LARGE_FRAMES).sum::<usize>().next_multiple_of(16))
}

#[cfg(test)]
mod tests {
    use crate::tidy::tidy;

    /// A call of `panic_fmt`, as LLVM writes it, with these arguments and at this place.
    fn panic(arguments: &str, place: &str) -> String {
        format!(
            "mov.b64 %rd7, text;\nst.param.b64 [param2], {place};\nst.param.b64 [param1], {arguments};\n\
             st.param.b64 [param0], %rd7;\ncall.uni _R4core9panicking9panic_fmt, (param0, param1, param2);"
        )
    }

    /// What is left of a kernel with this body, beside the panic handlers and a helper.
    fn built(kernel: &str, (helper, body): (&str, &str)) -> String {
        let function =
            |name, body: &str| format!(".func {name}(\n\t.param .b64 at\n)\n{{\n{body}\n}}\n");
        let ptx = [
            ".global .align 1 .b8 text[2] = {104, 105};\n.global .align 8 .u64 place[3];\n".into(),
            function("gpu_std_panic_fixed", "shows_fixed;"),
            function("gpu_std_format", ".local .b8 __local_depot3[1000];\nformats;"),
            function("_R4core9panicking9panic_fmt", "call.uni gpu_std_format, ();"),
            function(helper, body),
            format!(".visible .entry add()\n{{\n{kernel}\n}}\n"),
        ];
        tidy("mine", &ptx.concat()).unwrap()
    }

    fn is_free(ptx: &str) -> bool {
        let costs = ["formats", "__local_depot", "call_stack", "maxnreg"];
        ptx.contains("shows_fixed") && !costs.iter().any(|cost| ptx.contains(cost))
    }

    #[test]
    fn a_fixed_message_is_not_formatted_and_ends_in_zero() {
        let helper = "_R4core9panicking5panic";
        for kernel in [panic("5", "%rd2"), format!("call.uni {helper}, ();")] {
            let ptx = built(&kernel, (helper, &panic("%rd1", "%rd2")));
            assert!(is_free(&ptx) && ptx.contains("[3] = {104, 105};"), "{ptx}");
        }
    }

    #[test]
    fn a_bounds_check_loses_its_numbers_but_not_its_place() {
        let helper = "_R4core9panicking18panic_bounds_check";
        for (load, kept) in [
            ("ld.param.b64 %rd2, [at];", "ld.param.b64 %place, [at];"),
            ("mov.b64 %rd3, place;\ncvta.global.u64 %rd2, %rd3;", "u64 %place, mine_static"),
        ] {
            let body = format!(".local .b8 __local_depot4[48];\n{load}\n{}", panic("%rd1", "%rd2"));
            let ptx = built(&format!("call.uni {helper}, ();"), (helper, &body));
            assert!(is_free(&ptx) && ptx.contains(kept), "{ptx}");
            assert!(ptx.contains("[20] = {105, 110, 100, 101, 120, 32,"), "{ptx}");
        }
    }

    #[test]
    fn a_message_with_values_is_formatted_on_a_stack_of_the_kernels_own() {
        // The register holds an odd number only on one of two paths.
        let values = format!("mov.b64 %rd1, 5;\nadd.u64 %rd1, %SP, 0;\n{}", panic("%rd1", "%rd2"));
        let ptx = built(&(panic("5", "%rd2") + "\n" + &values), ("unused", "ret;"));
        for part in ["shows_fixed", "formats", ".maxnreg 64", "call_stack[5104]"] {
            assert!(ptx.contains(part), "{part} is not in {ptx}");
        }
    }
}
