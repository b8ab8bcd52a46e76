//! Says what each launch of some tasks computes, and what it moves.

use super::portions::Account;
use crate::Extent;
use crate::Real;
use crate::planner::kernel::{End, Kernel};
use crate::planner::task::{Task, Work};
use crate::program::{Cut, Explained};
use crate::recipe::Launch;
use gpu_std::stage::{Buffer, Variable};

/// What a solver made of some tasks: kernels, and then launches that need no schedule.
pub struct Solved<'a> {
    pub tasks: &'a [Task],
    pub kernels: &'a [Kernel],
    pub settled: Vec<&'a Launch>,
    /// The recipe's scratch arrays, and the number of the first that the solver added.
    pub scratch: &'a [Extent],
    pub first_scratch: usize,
}

impl Solved<'_> {
    /// Each of its launches, given the tasks that come `later`.
    pub fn explain<T: Real>(&self, account: Account, later: &[Task]) -> Vec<Explained> {
        let (portions, last) =
            (account.portions(self.tasks, later), &self.tasks[self.tasks.len() - 1]);
        let names = self.kernels.iter().map(Kernel::name);
        let names = names.chain(self.settled.iter().map(|launch| launch.name.clone()));
        let launch = |(name, [first, last]): (_, [usize; 2])| {
            account.launch(name, &portions[first..=last], Cut::OffChip)
        };
        let chain = self.tasks.iter().position(|task| matches!(task.work, Work::Chain(_)));
        let earlier = account.portions(&self.tasks[..chain.unwrap_or(0)], later).len();
        let mut launches: Vec<_> =
            names.zip(self.ranges(earlier, portions.len())).map(launch).collect();
        for next in 1..launches.len() {
            let bytes = match next.checked_sub(self.kernels.len()) {
                None => self.kernels[next].bytes::<T>(End::Source),
                Some(number) => self.partials(self.settled[number]).own_bytes(T::FORMAT),
            };
            launches[next - 1..=next].iter_mut().for_each(|it| it.add_bytes(bytes, !last.batched));
        }
        launches.last_mut().expect("a task has a launch").cut = last.cut;
        launches
    }

    /// The first and the last of so many portions that each launch takes part in. Those of a
    /// chain come after some `earlier` ones.
    fn ranges(&self, earlier: usize, portions: usize) -> Vec<[usize; 2]> {
        let mut ranges = Vec::<[usize; 2]>::new();
        for kernel in self.kernels {
            let own = || {
                kernel
                    .programs()
                    .flat_map(|(program, _)| program.portions.iter().map(|own| earlier + own))
            };
            // One in the middle of a long line only goes on with its transform.
            let before = ranges.last().map_or(0, |&[_, last]| last);
            ranges.push([own().min(), own().max()].map(|portion| portion.unwrap_or(before)));
        }
        let joining = self.tasks.iter().find_map(|task| match &task.work {
            Work::Chain(chain) => Some(earlier + 2 * chain.links.len() + 2),
            _ => None,
        });
        // A chain with no kernels has launches that many lengths share.
        let joining = joining.filter(|_| !self.kernels.is_empty()).unwrap_or(1);
        if let Some([_, last]) = ranges.last_mut() {
            *last = joining;
        }
        ranges.extend(self.settled.iter().map(|_| [joining; 2]));

        ranges[0][0] = 0;
        let mut next = portions;
        for [first, last] in ranges.iter_mut().rev() {
            *last = (*last).max(next.saturating_sub(1)).min(portions - 1);
            next = *first;
        }
        ranges
    }

    /// The array of partial results that a launch takes from the one before.
    fn partials(&self, launch: &Launch) -> Extent {
        let own = launch.variables().into_iter().filter_map(|variable| match variable {
            Variable::Buffer(Buffer::Scratch(number)) if number >= self.first_scratch => {
                Some(number)
            }
            _ => None,
        });
        own.min().map_or_else(Extent::default, |number| self.scratch[number])
    }
}
