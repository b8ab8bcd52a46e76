//! Grows a program from an input, a few operations at a time.
//!
//! Each node is evaluated as it is drawn. Operations whose result could not be checked are taken back.

use super::{arrays, steps};
use crate::programs::case::Case;
use crate::programs::reference::takes_complex;
use crate::programs::step::{Numbers, Step};
use crate::support::Precision;
use fastrand::Rng;
use ptxfft::program::{Map, Reduction, Transform};
use ptxfft::{Direction, Kind, Type};

/// Adds to the node with this number, and returns the node to go on from.
type Move = fn(&mut Draw, usize) -> usize;

const MOVES: [Move; 13] = [
    Draw::views,
    Draw::views,
    Draw::map,
    Draw::map,
    Draw::product,
    Draw::stage,
    Draw::transform,
    Draw::transform,
    Draw::chain,
    Draw::meeting,
    Draw::reduction,
    Draw::fold,
    Draw::fork,
];

/// Those of a program that may run in place.
const IN_PLACE_MOVES: [Move; 5] =
    [Draw::map, Draw::product, Draw::stage, Draw::transform, Draw::chain];

struct Draw {
    case: Case,
    random: Rng,
    /// About how many elements an item of each node has.
    points: usize,
    /// Whether it keeps to maps and transforms that leave the shape as it is.
    in_place: bool,
}

pub fn any_case(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    // A few are large enough to fill a card's blocks, and the CPU's pieces.
    let is_large = seed % 16 == 15;
    let bits = if is_large { 13.0 + 3.0 * random.f64() } else { 3.0 + 10.0 * random.f64().sqrt() };
    let points = bits.exp2() as usize;
    let batch = random.usize(2..=(2000 / points).clamp(2, 70));
    let mut case = Case::new(random.choice(Precision::BOTH).unwrap(), batch);
    case.runner_up = (random.u8(..4) == 0).then(|| random.usize(..4));
    let in_place = seed.is_multiple_of(5);
    let among = if in_place { &IN_PLACE_MOVES[..] } else { &MOVES };
    // With few kinds of move, a program has many of each.
    let moves: Vec<_> = (0..random.usize(2..=8)).map(|_| *random.choice(among).unwrap()).collect();
    let (shape, complex) = (arrays::shape(&mut random, points), in_place || random.bool());

    let mut draw = Draw { case, random, points, in_place };
    let mut last = std::iter::repeat_with(|| draw.attempt(|draw| draw.input(&shape, complex)))
        .flatten()
        .next()
        .unwrap();
    let count = draw.random.usize(1..=if is_large { 3 } else { 7 });
    let turn_of_map = draw.random.usize(..count);
    for turn in 0..count {
        if turn == turn_of_map {
            last = draw.given_map(Map::ALL[seed as usize % Map::ALL.len()], last);
        }
        let next = draw.pick(&moves);
        let grown = draw.attempt(|draw| next(draw, last));
        last = grown.filter(|&id| !in_place || draw.shape(id) == shape).unwrap_or(last);
    }
    draw.outputs(last);
    draw.case
}

impl Draw {
    /// The node that `grow` ends with, unless that cannot be checked.
    fn attempt(&mut self, grow: impl FnOnce(&mut Self) -> usize) -> Option<usize> {
        let first = self.case.nodes.len();
        let (last, case) = (grow(self), &mut self.case);
        if (first..case.nodes.len()).all(|id| case.is_bounded(id)) && case.is_precise(last) {
            return Some(last);
        }
        case.nodes.truncate(first);
        None
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    fn shape(&self, id: usize) -> Vec<usize> {
        self.case.expected(id).shape.clone()
    }

    fn apply(&mut self, map: Map, operands: &[usize]) -> usize {
        self.case.add(Step::Map(map), operands)
    }

    fn input(&mut self, shape: &[usize], complex: bool) -> usize {
        let input = arrays::input(&mut self.random, shape, complex, self.case.precision);
        self.case.add(Step::Input(input), &[])
    }

    fn number(&mut self, value: f64) -> usize {
        self.case.add(Step::Constant(Vec::new(), Numbers::real([value])), &[])
    }

    /// A node that broadcasts to the shape of `beside`: an earlier one, or a new one.
    fn operand(&mut self, beside: usize) -> usize {
        let (whole, complex) = (self.shape(beside), self.random.bool());
        let shape = arrays::shape_within(&mut self.random, &whole);
        let step = match self.random.u8(..10) {
            0 => Step::Scalar(arrays::numbers(&mut self.random, 1, complex)),
            1 => Step::Constant(Vec::new(), arrays::numbers(&mut self.random, 1, complex)),
            2 => {
                let numbers = arrays::numbers(&mut self.random, shape.iter().product(), complex);
                Step::Constant(shape, numbers)
            }
            3 => {
                let axis = self.random.usize(..whole.len());
                let index = self.case.add(Step::Index(whole[axis]), &[]);
                let upright = [vec![whole[axis]], vec![1; whole.len() - 1 - axis]].concat();
                return self.case.add(Step::Reshape(upright), &[index]);
            }
            4 | 5 => {
                let fits = |&id: &usize| {
                    let (own, all) = (self.shape(id), whole.iter().rev());
                    own.len() <= whole.len()
                        && own.iter().rev().zip(all).all(|(own, all)| own == all || *own == 1)
                };
                let earlier: Vec<_> = (0..self.case.nodes.len()).filter(fits).collect();
                return self.pick(&earlier);
            }
            6 => {
                let input = self.input(&shape, complex);
                return self.same_shape(input);
            }
            _ => return self.input(&shape, complex),
        };
        self.case.add(step, &[])
    }

    /// Some work on a node that keeps its shape.
    fn same_shape(&mut self, id: usize) -> usize {
        let work = self.pick(&[Self::views, Self::map, Self::transform, Self::chain] as &[Move]);
        for _ in 0..3 {
            let first = self.case.nodes.len();
            match self.attempt(|draw| work(draw, id)) {
                Some(result) if self.shape(result) == self.shape(id) => return result,
                _ => self.case.nodes.truncate(first),
            }
        }
        id
    }

    fn real(&mut self, id: usize) -> usize {
        let map = self.pick(&[Map::Real, Map::Imag, Map::Abs, Map::SquaredAbs]);
        if self.case.expected(id).complex { self.apply(map, &[id]) } else { id }
    }

    /// How many times as large a view may make a node.
    fn growth(&self, id: usize) -> usize {
        (2 * self.points / self.case.expected(id).count()).clamp(1, 4)
    }

    fn views(&mut self, id: usize) -> usize {
        (0..self.pick(&[1, 1, 2, 3, 4])).fold(id, |id, _| {
            let (shape, growth) = (self.shape(id), self.growth(id));
            self.case.add(steps::view(&mut self.random, &shape, growth), &[id])
        })
    }

    /// Sometimes pads, cuts or shifts along a transform's axes, which its load or its store then does.
    fn edges(&mut self, id: usize, axes: &[usize]) -> usize {
        let has_any = !self.in_place && self.one_in(3);
        let some = &axes[..if has_any { self.random.usize(1..=axes.len()) } else { 0 }];
        some.iter().rev().fold(id, |id, &axis| {
            let (whole, growth) = (self.shape(id)[axis], self.growth(id));
            self.case.add(steps::view_along(&mut self.random, axis, whole, growth), &[id])
        })
    }

    fn map(&mut self, id: usize) -> usize {
        let map = self.pick(Map::ALL);
        self.given_map(map, id)
    }

    /// Operands that are outside the map's domain are scaled to below 1, and then moved to the right.
    fn given_map(&mut self, map: Map, id: usize) -> usize {
        let first = self.case.nodes.len();
        let mut operands: Vec<_> = (1..map.arity()).map(|_| self.operand(id)).collect();
        operands.insert(self.random.usize(..map.arity()), id);
        for (number, operand) in operands.iter_mut().enumerate() {
            if !takes_complex(map, number) {
                *operand = self.real(*operand);
            }
        }
        if map == Map::Where {
            let threshold = self.number(0.3 * self.case.expected(operands[0]).peak());
            operands[0] = self.apply(Map::Less, &[operands[0], threshold]);
        }
        let mut with_taming = |taming: usize| {
            self.attempt(|draw| {
                let tamed: Vec<_> = operands.iter().map(|&id| draw.tamed(id, taming)).collect();
                let result = draw.apply(map, &tamed);
                let is_zero = draw.case.expected(result).peak() == 0.0;
                if is_zero { draw.apply(Map::Add, &[result, id]) } else { result }
            })
        };
        (0..3).find_map(&mut with_taming).unwrap_or_else(|| {
            self.case.nodes.truncate(first);
            id
        })
    }

    fn tamed(&mut self, id: usize, taming: usize) -> usize {
        let changes = [(Map::Scale, 0.9 / self.case.expected(id).peak()), (Map::Add, 1.25)];
        changes[..taming].iter().fold(id, |id, &(map, number)| {
            let number = self.number(number);
            self.apply(map, &[id, number])
        })
    }

    fn product(&mut self, id: usize) -> usize {
        let operand = self.operand(id);
        self.join(id, operand)
    }

    fn join(&mut self, first: usize, second: usize) -> usize {
        let (map, mut both) =
            (self.pick(&[Map::Multiply, Map::Multiply, Map::Add]), [first, second]);
        self.random.shuffle(&mut both);
        self.apply(map, &both)
    }

    fn stage(&mut self, id: usize) -> usize {
        let period = self.random.usize(1..=2 * self.case.expected(id).count());
        self.case.add(Step::Weigh(arrays::numbers(&mut self.random, period, true)), &[id])
    }

    fn any_transform(&mut self, id: usize) -> Transform {
        steps::transform(&mut self.random, self.case.expected(id).shape.len())
    }

    fn transform(&mut self, id: usize) -> usize {
        let transform = self.any_transform(id);
        let operand = self.edges(id, &transform.axes);
        let result = self.transformed(operand, transform.clone(), None);
        self.edges(result, &transform.axes)
    }

    /// An inverse real transform gets `length`, or else any.
    fn transformed(
        &mut self,
        mut id: usize,
        mut transform: Transform,
        length: Option<usize>,
    ) -> usize {
        let shape = self.shape(id);
        if transform.kind == Kind::Cosine(Type::I)
            && transform.axes.iter().any(|&axis| shape[axis] == 1)
        {
            transform.kind = Kind::Sine(Type::I);
        }
        let axis = transform.halved_axis().filter(|_| transform.gives_reals());
        let length =
            axis.and_then(|axis| length.or(steps::real_length(&mut self.random, shape[axis])));
        if transform.kind != Kind::Complex && axis.is_none() {
            id = self.real(id);
        }
        self.case.add(Step::Transform(transform, length), &[id])
    }

    /// Two to five transforms that mostly go there and back along the same axes, with work between them.
    fn chain(&mut self, mut id: usize) -> usize {
        let mut transform = self.any_transform(id);
        id = self.edges(id, &transform.axes);
        let shape = self.shape(id);
        let length =
            transform.halved_axis().filter(|_| !transform.gives_reals()).map(|axis| shape[axis]);
        id = self.transformed(id, transform.clone(), length);
        for _ in 1..self.pick(&[2, 2, 2, 3, 4, 5]) {
            for _ in 0..self.random.usize(..3) {
                let between =
                    self.pick(&[Self::product, Self::product, Self::map, Self::stage] as &[Move]);
                id = between(self, id);
            }
            if !self.one_in(8) {
                let was_forward = transform.direction == Direction::Forward;
                transform.direction =
                    if was_forward { Direction::Inverse } else { Direction::Forward };
            }
            if self.one_in(6) && transform.kind == Kind::Complex {
                transform.axes = steps::axes(&mut self.random, shape.len());
            }
            id = self.transformed(id, transform.clone(), length);
        }
        self.edges(id, &transform.axes)
    }

    /// The same transform of two arrays, joined as in a correlation.
    fn meeting(&mut self, id: usize) -> usize {
        let (shape, complex) = (self.shape(id), self.case.expected(id).complex);
        let (transform, other) = (self.any_transform(id), self.input(&shape, complex));
        let length = transform.halved_axis().map(|axis| shape[axis]);
        let [first, second] = [id, other].map(|id| self.transformed(id, transform.clone(), length));
        let conjugate = self.apply(Map::Conjugate, &[first]);
        let joined = self.join(conjugate, second);
        if self.random.bool() {
            self.transformed(joined, transform.inverse(), length)
        } else {
            joined
        }
    }

    /// A reduction, which may go on to meet its own operand.
    fn reduction(&mut self, id: usize) -> usize {
        let reduction = if self.one_in(4) { Reduction::Sum } else { self.pick(&steps::REDUCTIONS) };
        let axes = steps::axes(&mut self.random, self.case.expected(id).shape.len());
        let id = if reduction.adds() { id } else { self.real(id) };
        let reduced = self.case.add(Step::Reduce(reduction, axes.clone()), &[id]);
        if reduction == Reduction::MeanError {
            let mean = self.case.add(Step::Reduce(Reduction::Mean, axes), &[id]);
            return [mean, reduced]
                .into_iter()
                .fold(id, |id, less| self.apply(Map::Subtract, &[id, less]));
        }
        if self.one_in(3) { self.join(id, reduced) } else { reduced }
    }

    /// A node that is joined with a reduction of itself along these axes.
    fn levelled(&mut self, id: usize, axes: &[usize]) -> usize {
        let (reduction, mut axes) = (self.pick(&steps::REDUCTIONS), axes.to_vec());
        axes.sort_unstable();
        let operand = if reduction.adds() { id } else { self.real(id) };
        let level = self.case.add(Step::Reduce(reduction, axes), &[operand]);
        self.join(id, level)
    }

    /// A transform or a chain, and reductions of its operand or its result that can ride on it.
    fn fold(&mut self, id: usize) -> usize {
        let mut transform = self.any_transform(id);
        transform.axes.truncate(self.random.usize(1..=2));
        let id = if self.one_in(3) { self.levelled(id, &transform.axes) } else { id };
        let transformed = match self.one_in(3) {
            true => self.chain(id),
            false => self.transformed(id, transform.clone(), None),
        };
        let edged = self.edges(transformed, &transform.axes);
        let weighed = self.product(edged);
        if self.one_in(4) {
            return self.levelled(weighed, &transform.axes);
        }
        let reduced = self.reduction(weighed);
        match self.case.nodes[reduced].step.clone() {
            Step::Reduce(_, axes) if self.one_in(3) => {
                let (other, real) = (self.pick(&steps::REDUCTIONS), self.real(weighed));
                let second = self.case.add(Step::Reduce(other, axes), &[real]);
                self.apply(Map::Add, &[reduced, second])
            }
            _ => reduced,
        }
    }

    /// Two paths from one node, which meet again.
    fn fork(&mut self, id: usize) -> usize {
        let [first, second] = [id; 2].map(|id| self.same_shape(id));
        self.join(first, second)
    }

    /// The last node, and perhaps others. Where it can, an output often lies as an input does.
    fn outputs(&mut self, last: usize) {
        let precise: Vec<_> = (0..=last).filter(|&id| self.case.is_precise(id)).collect();
        let mut ids: Vec<_> =
            (0..self.pick(&[0, 0, 0, 1, 1, 3])).map(|_| self.pick(&precise)).collect();
        ids.insert(self.random.usize(..=ids.len()), last);
        for id in ids {
            let (mut shape, complex) =
                (self.shape(id), self.case.expected(id).complex || self.in_place || self.one_in(8));
            if self.one_in(12) {
                shape.insert(0, 2);
            }
            let drawn = arrays::output(&mut self.random, &shape, complex, self.case.precision);
            let twin = self.case.inputs().map(|input| &input.storage).find(|input| {
                (&input.shape, input.complex) == (&shape, complex) && input.may_be_an_output()
            });
            let storage = twin.filter(|_| self.random.u8(..4) > 0).cloned().unwrap_or(drawn);
            self.case.outputs.push((storage, id));
        }
    }
}
