//! Gives `core`'s atomics back their orderings.
//!
//! For this target LLVM writes every `swap` and `fetch_…` as a relaxed `atom`, whatever was asked for. Its IR
//! still has the orderings. So a function that asks for any gets fences around each of those instructions.

const ORDERINGS: [&str; 4] = ["acquire", "release", "acq_rel", "seq_cst"];
const FENCE: &str = "\tfence.sc.gpu;\n";

/// The PTX of this IR, with those fences.
pub fn restore(ptx: &str, ir: &str) -> String {
    let names: Vec<&str> = ir.split("\ndefine ").skip(1).filter_map(name_if_ordered).collect();
    let (mut restored, mut needs_fences) = (String::new(), false);
    for line in ptx.split_inclusive('\n') {
        if line.contains(".entry ") || line.contains(".func ") {
            needs_fences = line.split([' ', '(']).any(|word| names.contains(&word));
        }
        let fence = if needs_fences && has_lost_its_ordering(line) { FENCE } else { "" };
        restored.extend([fence, line, fence]);
    }
    restored
}

fn name_if_ordered(function: &str) -> Option<&str> {
    let is_ordering = |word: &str| ORDERINGS.contains(&word.trim_end_matches(','));
    let mut updates = function.lines().filter(|line| line.contains("= atomicrmw "));
    updates.find(|update| update.split(' ').any(is_ordering))?;
    function.split_once('@')?.1.split('(').next()
}

/// Those of gpu-std name their ordering, as does LLVM's compare-and-swap.
fn has_lost_its_ordering(line: &str) -> bool {
    let qualifier = line.trim_start().strip_prefix("atom.").and_then(|rest| rest.split('.').next());
    qualifier.is_some_and(|qualifier| qualifier != "relaxed" && !ORDERINGS.contains(&qualifier))
}

#[test]
fn only_a_function_that_asks_for_an_ordering_gets_fences() {
    let ir = "\ndefine void @lock(ptr %p) {\n  %0 = atomicrmw xchg ptr %p, i32 1 acquire, align 4\n}\
              \ndefine void @count(ptr %release) {\n  %0 = atomicrmw add ptr %release, i32 1 monotonic, align 4\n}";
    let body =
        "\tatom.global.exch.b32 %r1, [%rd1], 1;\n\tatom.relaxed.gpu.add.u32 %r1, [%rd1], 1;\n";
    let function = |name, body| format!(".visible .entry {name}(\n{body}");
    let fenced = FENCE.to_owned() + &body.replacen('\n', &format!("\n{FENCE}"), 1);
    assert_eq!(
        restore(&(function("lock", body) + &function("count", body)), ir),
        function("lock", &fenced) + &function("count", body)
    );
}
