//! Reduces a chain and the reductions beside it to kernels of which the first or the last does the reducing.
//!
//! The first kernel can take reductions that only its prologue needs. The last can join the elements along
//! its lines, or fold several lines into one, and a launch of reductions does what it leaves. Keeping the
//! tasks apart is a candidate too.

use super::context::Context;
use super::transform::spread::Spreading;
use super::transform::subproblem::Rider;
use super::transform::{boundary, chain, fold};
use crate::Real;
use crate::planner::kernel::{End, Ends, Kernel};
use crate::planner::task::{
    Access, Chain, Expression, FusedReduce, Index, Operation, Task, Variable, Work,
};
use gpu_std::stage::Buffer;

/// A chain with more parameters than this might leave its kernels no room for those of reductions.
const MOST_PARAMETERS: usize = 256;

/// What some tasks come to.
pub struct Solved {
    /// How many tasks those are.
    pub count: usize,
    pub kernels: Vec<Kernel>,
    /// What a launch of reductions must do after the kernels.
    pub rest: Option<FusedReduce>,
}

/// A way in which the last kernel might take so many of the tasks after its chain.
struct Closing {
    count: usize,
    rider: Rider,
    rest: Option<FusedReduce>,
}

impl Solved {
    /// The complex values that an item's partial results take.
    pub fn partials(&self) -> usize {
        let first = self.rest.iter().flat_map(|rest| rest.expression.reads()).next();
        let reals = first.map_or(0, |(_, read)| read.index.factor(Variable::Item) * read.parts());
        (reals as usize).div_ceil(2)
    }
}

/// The cheapest kernels, if the first tasks are a chain and reductions that it might take. Any `partials` go
/// to that scratch array.
pub fn solve<T: Real>(context: Context, tasks: &[Task], partials: Buffer) -> Option<Solved> {
    let earlier = FusedReduce::of_first(tasks);
    let first = earlier.as_ref().map_or(0, |&(_, count)| count);
    let [Task { work: Work::Chain(chain), batched, .. }, later @ ..] = &tasks[first..] else {
        return None;
    };
    let expressions = chain.links.iter().map(|link| &link.epilogue).chain([&chain.prologue]);
    if expressions.map(Expression::parameters).sum::<usize>() > MOST_PARAMETERS {
        return None;
    }
    let opening = match earlier {
        Some(_) if tasks[0].batched != *batched => return None,
        Some((reduce, _)) => Some(Rider::Spread(opening(chain, &reduce, later)?.into(), partials)),
        None => None,
    };
    let closings = closings(chain, *batched, later, partials).unwrap_or_default();
    let most = closings.iter().map(|closing| closing.count).max();
    let end = first + 1 + most.or(opening.as_ref().map(|_| 0))?;

    let with = |closing: Option<&Rider>| {
        chain::with_riders::<T>(context, chain, Ends::new(opening.as_ref(), closing))
    };
    let time = |kernels: &[Kernel]| context.time::<T>(&context.clustered::<T>(kernels));
    let alone = with(None)?;
    let cost = |&rides: &bool| match rides {
        true => time(&alone),
        false => {
            time(&chain::solve::<T>(context, chain))
                + tasks[..first].iter().map(traffic).sum::<f64>()
        }
    };
    if opening.is_some() && !context.choose_by(vec![true, false], |_| &[], cost) {
        return None;
    }

    let solved = |Closing { count, rider, rest }: &Closing| {
        let kernels = with(Some(rider))?;
        let reduction = kernels[kernels.len() - 1].program_at(End::Target).0.reduction();
        let rest = reduction.map_or(rest, |reduction| &reduction.rest).clone();
        Some(Solved { count: first + 1 + count, kernels, rest })
    };
    let mut candidates: Vec<_> = closings.iter().filter_map(solved).collect();
    candidates.push(Solved { count: first + 1, kernels: alone, rest: None });
    Some(context.choose_by(
        candidates,
        |_| &[],
        |Solved { count, kernels, rest }| {
            let rest = rest.iter().map(|rest| moved(&rest.expression, &rest.shape));
            time(kernels) + rest.chain(tasks[*count..end].iter().map(traffic)).sum::<f64>()
        },
    ))
}

/// The time of a map or of reductions in a launch of their own.
fn traffic(task: &Task) -> f64 {
    match &task.work {
        Work::Map(shape, expression) => moved(expression, shape),
        Work::Reduce(reduce) => moved(&reduce.expression, &reduce.shape),
        _ => 0.0,
    }
}

/// The complex values that a copy would move in the time of an expression's reads and writes.
fn moved(expression: &Expression, shape: &[usize]) -> f64 {
    let reads = expression.reads().map(|(_, read)| read);
    let accesses = reads.chain(expression.writes().map(|(write, _)| write));
    accesses.map(|it| it.elements(shape) as f64 * it.parts() as f64 / 4.0).sum()
}

/// Whether all that some reductions write is for one reader, which comes before the `later` tasks.
fn has_one_reader(reduce: &FusedReduce, later: &[Task]) -> bool {
    !reduce.epilogue.writes().any(|(write, _)| Task::any_needs(later, write.source))
}

/// Reductions that only a chain's prologue needs, over the part of its operand that is given.
fn opening(chain: &Chain, reduce: &FusedReduce, later: &[Task]) -> Option<Spreading> {
    let given = chain::given(chain);
    let shape: Vec<_> = given.iter().map(ExactSizeIterator::len).collect();
    let is_result = |source| reduce.epilogue.writes().any(|(write, _)| write.source == source);
    let mut reads = chain.links.iter().flat_map(|link| link.epilogue.reads());
    if reads.any(|(_, read)| is_result(read.source)) || !has_one_reader(reduce, later) {
        return None;
    }
    let number = Index::flatten(&Index::axes(&shape), &shape);
    let reduce = reduce.divisible()?.over(shape, &number)?;
    Spreading::new(reduce, &chain.prologue.substitute(&boundary::within(&given)))
}

/// Those for the reductions that come first of some tasks, if they take each element of the chain once.
fn closings(
    chain: &Chain,
    batched: bool,
    tasks: &[Task],
    partials: Buffer,
) -> Option<Vec<Closing>> {
    let (reduce, count) = FusedReduce::of_first(tasks).filter(|_| tasks[0].batched == batched)?;
    let (last, wanted) = (&chain.links[chain.links.len() - 1], chain::wanted(chain));
    let shape: Vec<_> = wanted.iter().map(ExactSizeIterator::len).collect();
    let target = chain.target.substitute(&boundary::within(&wanted));

    let is_target = |read: &Access| read.source == target.source;
    let reads: Vec<_> = reduce.expression.reads().filter(|(_, read)| is_target(read)).collect();
    let takes_each_once = !reads.is_empty()
        && reads.iter().all(|(_, read)| read.is_in_order(&reduce.shape))
        && target.bounds.is_empty()
        && !reduce.epilogue.reads().any(|(_, read)| is_target(read));
    let number = takes_each_once.then(|| target.in_item())?;
    let mut reduce = reduce.divisible()?.over(shape, &number)?;
    reduce.expression = reduce.expression.holding(is_target);
    let epilogue = last.epilogue.substitute(&boundary::within(&wanted));

    // No thread may read what the same kernel writes.
    let is_apart = |reader: &Expression| {
        !reader.reads().any(|(_, read)| epilogue.writes().any(|it| it.0.source == read.source))
    };
    if !is_apart(&reduce.expression) || !is_apart(&reduce.epilogue) {
        return None;
    }

    let mut closings = Vec::new();
    if let [next @ Task { work: Work::Map(shape, map), .. }, later @ ..] = &tasks[count..]
        && next.batched == batched
        && shape.iter().product::<usize>() == reduce.shape.iter().product()
        && has_one_reader(&reduce, later)
        && !Task::any_needs(later, target.source)
        && let map = map.substitute(&Variable::each_axis(&number.unflatten(shape)))
        && map.is_small()
        && is_apart(&map)
        && map.reads().all(|(_, read)| !is_target(read) || *read == target)
        && let Some(spreading) = Spreading::new(reduce.clone(), &map.holding(is_target))
    {
        let spreading = Spreading { before: Some(epilogue.clone()), ..spreading };
        let rider = Rider::Spread(spreading.into(), partials);
        closings.push(Closing { count: count + 1, rider, rest: None });
    }

    let (result, is_needed) =
        (epilogue.terms.len() - 1, Task::any_needs(&tasks[count..], target.source));
    let mut expression = if is_needed { epilogue.writing(target) } else { epilogue };
    expression.append(&reduce.expression, |_, term| {
        (term.operation == Operation::Held).then_some(result)
    });
    let reduce = FusedReduce { expression, ..reduce };
    let folded = fold::folding(chain, &reduce, partials);
    closings.push(Closing { count, rider: Rider::Reduce(reduce.into(), partials), rest: None });
    closings.extend(folded.map(|(folding, rest)| Closing {
        count,
        rider: Rider::Fold(folding.into()),
        rest,
    }));
    Some(closings)
}
