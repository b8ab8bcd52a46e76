//! Gives `core`'s atomics back their orderings.
//!
//! LLVM writes every `swap` and `fetch_…` as a relaxed `atom`, whatever was asked for. So a function that asks
//! for any ordering gets fences around each of those.

const ORDERINGS: [&str; 4] = ["acquire", "release", "acq_rel", "seq_cst"];

pub fn is_ordered_update(ir: &str) -> bool {
    let is_ordering = |word: &str| ORDERINGS.contains(&word.trim_end_matches(','));
    ir.contains("= atomicrmw ") && ir.split(' ').any(is_ordering)
}

pub fn fenced(function: &[&str]) -> Vec<Option<String>> {
    function.iter().copied().map(with_fences).collect()
}

/// The atomics of gpu-std name their ordering, as does LLVM's compare-and-swap. They stay as they are.
fn with_fences(line: &str) -> Option<String> {
    let qualifier = line.trim_start().strip_prefix("atom.")?.split('.').next()?;
    let is_lost = qualifier != "relaxed" && !ORDERINGS.contains(&qualifier);
    is_lost.then(|| format!("\tfence.sc.gpu;\n{line}\n\tfence.sc.gpu;"))
}
