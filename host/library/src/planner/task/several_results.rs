//! Gives a chain's last epilogue the maps that take its result element by element, so that one kernel stores
//! several arrays. Only a GPU gains, since the CPU keeps such a result in its cache.

use super::expression::{Access, Expression, Operation, Source};
use super::index::Variable;
use super::work::{Chain, Task, Work};
use gpu_kernels::maps::Map;
use gpu_std::stage::Buffer;

/// Each chain looks at so many of the tasks after it, which keeps planning linear.
const FURTHEST: usize = 32;

/// The same work in fewer tasks.
pub fn join_maps_to_chains(tasks: &mut Vec<Task>) {
    let mut first = 0;
    while first + 1 < tasks.len() {
        // Reductions may ride on the chain instead.
        if !matches!(tasks[first + 1].work, Work::Reduce(_)) {
            join_to_first(tasks, first);
        }
        first += 1;
    }
}

fn join_to_first(tasks: &mut Vec<Task>, first: usize) {
    let Work::Chain(chain) = &tasks[first].work else { return };
    let (mut chain, count) = (chain.clone(), tasks.len());
    let mut epilogue =
        chain.links[chain.links.len() - 1].epilogue.clone().writing(chain.target.clone());
    let (mut next, mut unfinished, mut last_cut) = (first + 1, Vec::new(), tasks[first].cut);
    while next < tasks.len().min(first + FURTHEST) {
        let task = &tasks[next];
        let is_ready = task.batched == tasks[first].batched
            && !task.work.sources().iter().any(|source| unfinished.contains(source));
        match with_map(&epilogue, &chain.target, &task.work).filter(|_| is_ready) {
            Some(longer) => {
                let Task { nodes, cut, .. } = tasks.remove(next);
                (epilogue, last_cut) = (longer, cut);
                tasks[first].nodes.extend(nodes);
            }
            None => {
                unfinished.extend(task.work.targets());
                next += 1;
            }
        }
    }
    if tasks.len() < count {
        if !Task::any_needs(&tasks[first + 1..], chain.target.source) {
            tasks[first].cut = last_cut;
        }
        end_with(&mut chain, &epilogue, |source| Task::any_needs(&tasks[first + 1..], source));
        tasks[first].nodes.sort_unstable();
        tasks[first].nodes.dedup();
        tasks[first].work = Work::Chain(chain);
    }
}

/// An epilogue with a map after it, if the map takes each element that the chain puts in its `target` once,
/// in order.
fn with_map(epilogue: &Expression, target: &Access, work: &Work) -> Option<Expression> {
    let Work::Map(shape, map) = work else { return None };
    let (count, pitch) = (shape.iter().product::<usize>(), target.index.factor(Variable::Item));

    let is_written =
        |read: &Access| epilogue.writes().any(|(write, _)| write.source == read.source);
    let mut reads = map.reads().map(|(_, read)| read).filter(|read| is_written(read)).peekable();
    let takes_each_once = pitch == count as i64
        && reads.peek().is_some()
        && reads.all(|it| it.source == target.source && it.is_in_order(shape));
    if !takes_each_once {
        return None;
    }

    let at = target.in_item().unflatten(shape);
    let mut map = map.substitute(&Variable::each_axis(&at));
    map.terms.iter_mut().for_each(|term| term.operation.restrict(&target.bounds));
    let (mut longer, (_, result)) = (epilogue.clone(), epilogue.writes().next()?);
    longer.append(&map, |_, term| {
        matches!(&term.operation, Operation::Read(read) if read.source == target.source)
            .then_some(result)
    });
    longer.is_small().then_some(longer)
}

/// Ends a chain with an expression of several writes. The first that is needed is the target.
fn end_with(chain: &mut Chain, all: &Expression, is_needed: impl Fn(Source) -> bool) {
    let (target, result) =
        all.writes().find(|(write, _)| is_needed(write.source)).expect("a map's result is needed");
    let mut epilogue = all.clone();
    // Each write that goes becomes a copy, so that the terms keep their numbers.
    for term in &mut epilogue.terms {
        if matches!(&term.operation, Operation::Write(to) if to == target || !is_needed(to.source))
        {
            term.operation = Operation::Map(Map::Copy);
        }
    }
    epilogue.push(Operation::Map(Map::Copy), &[result], all.terms[result].complex);
    let last = chain.links.len() - 1;
    (chain.links[last].epilogue, chain.target) = (epilogue, target.clone());

    let mut reads = chain.links.iter().flat_map(|link| link.epilogue.reads());
    chain.target_is_free =
        !reads.any(|(_, read)| matches!(read.source, Source::Buffer(Buffer::Input(_))));
}
