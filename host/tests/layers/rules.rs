//! The rules of the library's structure.

use crate::modules::{Modules, Sources};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// From the top down. A file is in the layer with the longest of these that its path starts with.
const LAYERS: [&str; 13] = [
    "lib.rs",
    "signal/",
    "runtime/",
    "backend/",
    "problem/",
    "planner/",
    "planner/lower/",
    "planner/solvers/",
    "planner/emit/",
    "planner/schedule/",
    "planner/kernel/",
    "planner/task/",
    "program/",
];

const MOST_LOOSE_FILES: usize = 15;

/// A line for each breach of a rule.
pub fn faults(sources: &Sources) -> Vec<String> {
    let modules = Modules::parse(sources);
    let imports = modules.imports();
    let homeless = sources.keys().filter(|file| layer_of(file).is_none());
    let mut faults: Vec<_> = homeless.map(|file| format!("{file} is in no layer")).collect();
    for ((user, definer), path) in &imports {
        if layer_of(definer).is_some_and(|layer| Some(layer) < layer_of(user)) {
            faults.push(format!("{user} imports `{path}` from {definer}, which is above it"));
        }
    }
    for cycle in cycles(imports.keys().copied()) {
        faults.push(format!("these files import each other: {}", cycle.join(" -> ")));
    }
    for (folder, count) in
        loose_files(sources).into_iter().filter(|&(_, count)| count > MOST_LOOSE_FILES)
    {
        faults.push(format!(
            "{folder}/ has {count} loose files, and the limit is {MOST_LOOSE_FILES}"
        ));
    }
    for (user, definer, own) in modules.foreign_impls() {
        faults.push(format!("{user} has an `impl {own}`, which belongs in {definer}"));
    }
    faults
}

/// Its place in `LAYERS`.
fn layer_of(file: &str) -> Option<usize> {
    let around = (0..LAYERS.len()).filter(|&layer| file.starts_with(LAYERS[layer]));
    around.max_by_key(|&layer| LAYERS[layer].len())
}

/// Enough cycles to pass through every file that is on one. Each is the shortest through its first file.
fn cycles<'a>(imports: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Vec<&'a str>> {
    let mut graph = BTreeMap::<_, Vec<_>>::new();
    imports.for_each(|(user, definer)| graph.entry(user).or_default().push(definer));
    let mut cycles: Vec<Vec<&str>> = Vec::new();
    for &start in graph.keys() {
        if !cycles.iter().flatten().any(|&file| file == start) {
            cycles.extend(shortest_cycle(&graph, start));
        }
    }
    cycles
}

fn shortest_cycle<'a>(
    graph: &BTreeMap<&str, Vec<&'a str>>,
    start: &'a str,
) -> Option<Vec<&'a str>> {
    let (mut walks, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(walk) = walks.pop_front() {
        for &next in
            graph.get(walk[walk.len() - 1]).into_iter().flatten().filter(|&&next| seen.insert(next))
        {
            let longer = [&walk[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            walks.push_back(longer);
        }
    }
    None
}

fn loose_files(sources: &Sources) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for (folder, _) in sources.keys().filter_map(|file| file.rsplit_once('/')) {
        *counts.entry(folder).or_default() += 1;
    }
    counts
}
