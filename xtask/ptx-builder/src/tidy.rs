//! Puts rustc's PTX in the form that is committed, and checks that the driver and the fuser can use it.
//!
//! The order of functions and the mangled names depend on paths. So entry points are sorted, labels lose
//! their function's number, and statics and functions are renamed in order of first use.

use crate::rustc::Compiled;
use crate::{panics, shared_arrays};
use anyhow::{Result, ensure};
use regex_lite::Regex;
use stage_ptx::{Entry, Item, Kind, Module, Template, preamble};
use std::collections::HashMap;

/// The functions that the driver gives every module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// The text of every file that the builder writes.
pub fn loadable(compiled: &Compiled) -> Result<String> {
    Ok(Module::parse(&tidy(&compiled.crate_name, &compiled.ptx)?)?.loadable())
}

pub fn tidy(crate_name: &str, ptx: &str) -> Result<String> {
    let ptx = shared_arrays::declare(&plain_lines(ptx)?)?;
    let ptx = panics::skip_formatting(&ptx);
    let mut module = Module::parse(&ptx)?;
    module.entries.sort_by_key(|entry| entry.name);
    module.entries.iter().try_for_each(|&entry| check(&module, entry))?;

    let items = module.reached(&module.entries);
    let mut tidied = preamble(module.version, module.target, &items);
    if panics::has_fixed_messages(&items) {
        let terminated = |line: &str| panics::terminated(line).unwrap_or_else(|| line.to_owned());
        tidied = tidied.split_inclusive('\n').map(terminated).collect();
    }
    for &entry in &module.entries {
        let stack = panics::call_stack(&module.reached(&[entry]));
        let text =
            stack.map_or_else(|| entry.text.to_owned(), |bytes| entry.with_call_stack(bytes));
        tidied.extend(["\n", &text, "\n"]);
    }
    Ok(rename(crate_name, &items, &tidied))
}

/// Leaves out comments, empty lines, and the numbers that count functions and calls through the file.
fn plain_lines(ptx: &str) -> Result<String> {
    let counted = Regex::new(r"(\$L__BB|__local_depot|\bprototype_)\d+")?;
    let (mut plain, mut is_in_asm) = (String::new(), false);
    for line in ptx.lines() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        if comment.ends_with(" inline asm") {
            is_in_asm = comment.starts_with(" begin");
        }
        let code = code.trim_end();
        if code.is_empty() {
            continue;
        }
        // Only a function's own braces may start a line.
        if is_in_asm && code.starts_with(['{', '}']) {
            plain.push('\t');
        }
        match ["$L__BB", "__local_depot", "prototype_"].iter().any(|stem| code.contains(stem)) {
            true => plain += &counted.replace_all(code, "$1"),
            false => plain += code,
        }
        plain.push('\n');
    }
    Ok(plain)
}

/// Refuses what could never run. An entry point that can stand alone need not suit the fuser.
fn check(module: &Module, entry: Entry) -> Result<()> {
    for item in module.reached(&[entry]) {
        let (entry, function) = (entry.name, item.name);
        ensure!(
            item.kind != Kind::External || SYSTEM_CALLS.contains(&function),
            "`{entry}` calls `{function}`, which does not exist on the GPU"
        );
        ensure!(
            !item.needs_inlining(),
            "`{entry}` calls `{function}`, which uses the values or the cursor of a stage and so must \
             be inlined: it cannot be recursive, `#[inline(never)]` or called through a pointer"
        );
    }
    if entry.needs_fusing() {
        Template::parse(entry)?;
    }
    Ok(())
}

/// Gives items names that no other crate has. A `#[no_mangle]` static keeps its own, for the host to find.
fn rename(crate_name: &str, items: &[Item], ptx: &str) -> String {
    let names = items.iter().enumerate().filter_map(|(number, item)| {
        let kind = match item.kind {
            Kind::Static if !item.text.starts_with(".visible") => "static",
            Kind::Function => "function",
            _ => return None,
        };
        Some((item.name, format!("{crate_name}_{kind}{number}")))
    });
    let names: HashMap<_, _> = names.collect();
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && !"_$%.".contains(c);
    let mut renamed = String::new();
    for piece in ptx.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        // A function's parameters are named after it.
        let stem = word.rsplit_once("_param_").filter(|_| !names.contains_key(word));
        let stem = stem.map_or(word, |(function, _)| function);
        renamed.extend([names.get(stem).map_or(stem, String::as_str), &piece[stem.len()..]]);
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::tidy;

    fn entry(name: &str, number: u32, body: &str) -> String {
        format!(".visible .entry {name}() // @{name}\n{{\n$L__BB{number}_1:\n\n\t{body}\n}}\n")
    }

    #[test]
    fn order_and_mangled_names_leave_no_trace() {
        let build = |hash: &str, order: [u32; 2]| {
            let mut entries = [
                entry("gate", order[0], &format!("mov.b64 %rd1, _ZN1W17h{hash}E;")),
                entry("hush", order[1], "ret;"),
            ];
            entries.swap(0, order[0] as usize);
            let statics =
                format!(".global .b8 unused_{hash}[1];\n.global .b8 _ZN1W17h{hash}E[2];\n");
            tidy("mine", &format!(".target sm_75\n{statics}{}", entries.concat())).unwrap()
        };
        let ptx = build("0123", [0, 1]);
        assert_eq!(ptx, build("abcd", [1, 0]));
        assert!(ptx.contains("[];\n.global .b8 mine_static0[2];\n\n"), "{ptx}");
        assert!(ptx.contains("mov.b64 %rd1, mine_static0;"), "{ptx}");
    }

    #[test]
    fn a_function_is_renamed_with_its_parameters_but_an_exported_static_is_not() {
        let function = ".func _ZN1f(\n.param .b32 _ZN1f_param_0\n)\n{\nld %r1, [GAIN];\n}\n";
        let ptx = format!(".visible .global .b8 GAIN[4];\n{function}");
        let ptx = tidy("mine", &(ptx + &entry("gate", 0, "call _ZN1f, (param0);"))).unwrap();
        assert!(ptx.contains(&function.replace("_ZN1f", "mine_function0")), "{ptx}");
    }

    #[test]
    fn only_a_stage_must_suit_the_fuser() {
        let odd = "// begin inline asm\n{\n.reg .v2 .f32 pair;\n}\n// end inline asm\n";
        assert!(tidy("mine", &entry("whole", 0, odd)).unwrap().ends_with("pair;\n\t}\n}\n"));
        let error = tidy("mine", &entry("gate", 0, &format!("{odd} st [a], %lap;"))).unwrap_err();
        assert!(error.to_string().starts_with("stage `gate` declares a register"), "{error}");
    }

    #[test]
    fn a_call_that_could_never_run_fails_the_build() {
        for (function, reason) in [
            (".extern .func helper\n()\n;\n", "does not exist"),
            (".func helper()\n{\nst [a], %re32_slot0;\n}\n", "uses the values"),
        ] {
            let ptx = function.to_owned() + &entry("gate", 0, "call.uni helper, ();");
            let error = tidy("mine", &ptx).unwrap_err().to_string();
            assert!(
                error.starts_with(&format!("`gate` calls `helper`, which {reason}")),
                "{error}"
            );
        }
    }
}
