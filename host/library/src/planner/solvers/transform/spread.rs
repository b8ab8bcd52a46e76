//! Reduces work that needs reductions of its own line, such as `x - x.mean()`, to a kernel that hands their
//! results to all the line's threads.

use crate::planner::task::{Expression, FusedReduce, Operation};

/// Reductions at one end of a chain, and the work around them.
#[derive(Clone, Debug)]
pub struct Spreading {
    /// From the value at hand to the one that the others hold.
    pub before: Option<Expression>,
    /// Its epilogue stores nothing, and ends with a copy of each of so many `results`.
    pub reduce: FusedReduce,
    pub results: u32,
    /// It starts with those results as held values. At a chain's last end it ends in a write.
    pub user: Expression,
}

impl Spreading {
    /// If an expression reads what some reductions write, and only for its own line. Both have one shape.
    pub fn new(reduce: FusedReduce, reader: &Expression) -> Option<Self> {
        let given = reduce.results_in(reader)?;
        let (mut epilogue, mut user) = (reduce.epilogue.clone(), Expression::default());
        for &(_, result) in &given {
            epilogue.copy(result);
            user.push(Operation::Held, &[], epilogue.terms[result].complex);
        }
        let result = user.append(reader, |id, _| given.iter().position(|it| it.0 == id));
        if user.writes().next().is_none() {
            user.copy(result);
        }
        let reduce = FusedReduce { epilogue, ..reduce }.writing_only(|_| false);
        Some(Self { before: None, reduce, results: given.len() as u32, user })
    }
}
