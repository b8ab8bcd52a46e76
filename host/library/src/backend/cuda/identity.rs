//! What a launch's kernel depends on, apart from what is passed to it.

use crate::recipe::{Arm, Condition, Grid, Launch, Step};
use gpu_std::stage::{Argument, Buffer, Call, Stage, Variable};

/// Launches with equal keys can run one compiled kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// With no steps and no grid.
    block: Launch,
    /// The steps, in which a variable or a lifted argument is only its number.
    steps: Vec<u8>,
}

/// A launch's key, and what the numbers in that stand for.
#[derive(Debug)]
pub struct Identity {
    pub key: Key,
    /// In the order of their first use.
    pub variables: Vec<Variable>,
    pub lifted: Words,
    has_arms: bool,
}

/// A launch's lifted arguments, as the words that its kernel takes.
#[derive(Debug, Default)]
pub struct Words {
    pub values: Vec<u64>,
    /// Each argument's stage, parameter and first word.
    known: Vec<(&'static Stage, usize, usize)>,
}

impl Words {
    /// The first word of an argument. One that a parameter has had before is passed once, so that the
    /// arithmetic on it is done once.
    pub fn place(&mut self, stage: &'static Stage, parameter: usize, bytes: &[u8]) -> usize {
        let word = |part: &[u8]| part.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let words = || bytes.chunks(size_of::<u64>()).map(word);
        let is_same = |&&(of, number, first): &&(&Stage, usize, usize)| {
            (of, number) == (stage, parameter)
                && words().zip(&self.values[first..]).all(|(word, &known)| word == known)
        };
        if let Some(&(.., first)) = self.known.iter().find(is_same) {
            return first;
        }
        let first = self.values.len();
        self.known.push((stage, parameter, first));
        self.values.extend(words());
        first
    }
}

impl Identity {
    pub fn of(launch: &Launch) -> Self {
        let (name, grid) = (launch.name.clone(), Grid { per_item: 1, per_block: 1 });
        let block = Launch {
            name,
            grid,
            once: false,
            steps: Vec::new(),
            small_batch: None,
            interleaving: None,
            ..*launch
        };
        let key = Key { block, steps: Vec::new() };
        let mut identity =
            Self { key, variables: Vec::new(), lifted: Words::default(), has_arms: false };
        identity.add_steps(&launch.steps);
        identity
    }

    /// Each list starts with its length, and each choice with a tag, so no two differ only in their nesting.
    fn add_steps(&mut self, steps: &[Step]) {
        self.add(&[steps.len() as u32]);
        for step in steps {
            match step {
                Step::Call { call, slot } => {
                    self.add(&[0, *slot]);
                    self.add_call(call);
                }
                Step::Apply { call, slots } => {
                    self.add(&[1, slots.len() as u32]);
                    self.add(slots);
                    self.add_call(call);
                }
                Step::Repeat { laps, steps } => {
                    self.add(&[2, *laps]);
                    self.add_steps(steps);
                }
                Step::Select(arms) => {
                    self.has_arms = true;
                    self.add(&[8, arms.len() as u32]);
                    for Arm { steps, streamed } in arms {
                        self.add_steps(steps);
                        let number = |&array: &_| self.number(Variable::Buffer(array));
                        let streamed = Vec::from_iter(streamed.iter().map(number));
                        self.add(&[streamed.len() as u32]);
                        self.add(&streamed);
                    }
                }
                Step::If { condition, steps } => {
                    let mut array = |buffer| self.number(Variable::Buffer(buffer));
                    let test = match *condition {
                        Condition::ThreadBelow(count) => [3, count, 0],
                        Condition::RoomOver(lines) => [4, lines, 0],
                        Condition::PositionIn(from, to) => [5, from, to],
                        Condition::Aligned(buffer, bytes) => [6, array(buffer), bytes],
                        Condition::Misaligned(buffer, bytes) => [7, array(buffer), bytes],
                    };
                    self.add(&test);
                    self.add_steps(steps);
                }
            }
        }
    }

    fn add_call(&mut self, Call { stage, arguments }: &Call) {
        self.key.steps.extend(std::ptr::from_ref::<Stage>(stage).addr().to_ne_bytes());
        self.add(&[arguments.len() as u32]);
        for (parameter, argument) in arguments.iter().enumerate() {
            let tagged = match argument {
                Argument::Constant(bytes) => [0, bytes.len() as u32],
                Argument::Lifted(bytes) => [1, self.lifted.place(stage, parameter, bytes) as u32],
                Argument::Variable(table @ Variable::Table(_)) => [2, self.number(*table)],
                // In an arm, only an input is read through the read-only cache.
                Argument::Variable(input @ Variable::Buffer(Buffer::Input(_))) if self.has_arms => {
                    [4, self.number(*input)]
                }
                Argument::Variable(variable) => [3, self.number(*variable)],
            };
            self.add(&tagged);
            if let Argument::Constant(bytes) = argument {
                self.key.steps.extend(bytes);
            }
        }
    }

    fn number(&mut self, variable: Variable) -> u32 {
        self.variables.iter().position(|known| *known == variable).unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        }) as u32
    }

    fn add(&mut self, numbers: &[u32]) {
        self.key.steps.extend(bytemuck::cast_slice(numbers));
    }
}
