//! Mends the places where LLVM's PTX means something else than Rust does. Its IR shows which functions have one.

mod orderings;
mod remainders;

/// The PTX of this IR, mended.
pub fn mend(ptx: &str, ir: &str) -> String {
    let ptx = rewrite(ptx, &functions_with(ir, orderings::is_ordered_update), orderings::fenced);
    rewrite(&ptx, &functions_with(ir, remainders::is_remainder), remainders::exact)
}

/// The names of the functions that have such an instruction.
fn functions_with(ir: &str, is_it: fn(&str) -> bool) -> Vec<&str> {
    let functions = ir.split("\ndefine ").skip(1).filter(|function| function.lines().any(is_it));
    functions.filter_map(|function| function.split_once('@')?.1.split('(').next()).collect()
}

/// `replace` takes the lines of each of these functions, and gives any replacement for each line.
fn rewrite(ptx: &str, names: &[&str], replace: fn(&[&str]) -> Vec<Option<String>>) -> String {
    let (mut rewritten, lines) = (String::new(), Vec::from_iter(ptx.lines()));
    for function in lines.chunk_by(|_, line| !line.contains(".entry ") && !line.contains(".func "))
    {
        let is_named = function[0].split([' ', '(']).any(|word| names.contains(&word));
        let mut replacements = if is_named { replace(function) } else { Vec::new() }.into_iter();
        for line in function {
            rewritten.extend([replacements.next().flatten().as_deref().unwrap_or(line), "\n"]);
        }
    }
    rewritten
}

#[test]
fn only_the_functions_that_need_it_are_mended() {
    let ir = "\ndefine void @lock(ptr %p) {\n  %0 = atomicrmw xchg ptr %p, i32 1 acquire, align 4\n}\
              \ndefine void @count(ptr %release) {\n  %0 = atomicrmw add ptr %release, i32 1 monotonic, align 4\n}";
    let body =
        "\tatom.global.exch.b32 %r1, [%rd1], 1;\n\tatom.relaxed.gpu.add.u32 %r1, [%rd1], 1;\n";
    let function = |name, body: &str| format!(".visible .entry {name}(\n{body}");
    let fenced = "\tfence.sc.gpu;\n".to_owned() + &body.replacen('\n', "\n\tfence.sc.gpu;\n", 1);
    assert_eq!(
        mend(&(function("lock", body) + &function("count", body)), ir),
        function("lock", &fenced) + &function("count", body)
    );
}
