//! Puts rustc's PTX in the form that is committed, and checks that every stage can be fused.
//!
//! The order of functions and the mangled names depend on paths. So stages are sorted, labels lose
//! their function's number, and statics are renamed in order of first use.

use anyhow::Result;
use regex_lite::{Captures, Regex};
use stage_ptx::{Module, Template};

pub fn tidy(crate_name: &str, ptx: &str) -> Result<String> {
    let comments = Regex::new(r"[ \t]*//.*")?;
    let function_numbers = Regex::new(r"(\$L__BB|__local_depot)\d+")?;
    let ptx = comments.replace_all(ptx, "");
    let ptx = function_numbers.replace_all(&ptx, "$1");
    let ptx: String = ptx.split_inclusive('\n').filter(|line| !line.trim().is_empty()).collect();

    let mut module = Module::parse(&ptx)?;
    module.entries.sort_by_key(|entry| entry.name);
    let mut stages = String::new();
    for &entry in &module.entries {
        Template::parse(entry)?;
        stages += &format!("\n{}\n", entry.text);
    }

    let identifier = Regex::new(r"[\w$]+")?;
    let find_static = |name: &str| module.statics.iter().position(|item| item.name == name);
    let mut used = Vec::new();
    let rename = |text: &str, used: &mut Vec<usize>| {
        let renamed = identifier.replace_all(text, |word: &Captures| match find_static(&word[0]) {
            Some(item) => format!("{crate_name}_static{}", number(used, item)),
            None => word[0].to_owned(),
        });
        renamed.into_owned()
    };
    let stages = rename(&stages, &mut used);
    // A static may point at others, which adds them to the list. PTX wants those declared first.
    let mut declarations = Vec::new();
    while let Some(&item) = used.get(declarations.len()) {
        let declaration = module.statics[item].declaration.trim_start_matches(".visible ");
        declarations.push(rename(declaration, &mut used) + "\n");
    }
    declarations.sort_by_key(|declaration| declaration.contains("generic("));
    Ok(format!(".target sm_{}\n{}{stages}", module.target, declarations.concat()))
}

/// The position of `item` in the list, to which it is added if it is new.
fn number(list: &mut Vec<usize>, item: usize) -> usize {
    list.iter().position(|&known| known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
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
        assert!(ptx.starts_with(".target sm_75\n.global .b8 mine_static0[2];\n\n"), "{ptx}");
        assert!(ptx.contains("mov.b64 %rd1, mine_static0;"), "{ptx}");
    }

    #[test]
    fn a_call_fails_the_build_and_names_the_stage() {
        let error = tidy("mine", &entry("gate", 0, "call.uni fmodf, (param0);")).unwrap_err();
        assert!(error.to_string().starts_with("stage `gate` calls a function"), "{error}");
    }
}
