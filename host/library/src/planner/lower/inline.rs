//! Writes the expression for an element of a node, back to the nodes that are in memory.
//!
//! So an element-wise value that two tasks use is computed twice.

use super::chains::Span;
use super::views::{Element, Viewed};
use crate::planner::task::{Access, Expression, Index, Operation, Source, TermId, Variable};
use crate::program::{Interleaving, Map, NodeId, Op, Program, Stored};
use crate::{Complex, Format};
use gpu_kernels::sample::Encoding;
use std::collections::{BTreeSet, HashMap};

/// Where a node lies in memory.
#[derive(Clone, Debug)]
pub struct Home {
    pub source: Source,
    pub stored: Stored,
}

pub struct Inliner<'a> {
    program: &'a Program,
    homes: &'a [Option<Home>],
    precision: Format,
    pub expression: Expression,
    known: HashMap<(NodeId, Element), TermId>,
    /// The nodes that it has computed and not read.
    pub computed: BTreeSet<NodeId>,
}

impl Home {
    pub fn access(&self, Element { coordinates, bounds }: Element, precision: Format) -> Access {
        let Stored { layout, zero, interleaving } = &self.stored;
        let mut index = Index::unbounded(Variable::Item) * layout.extent.pitch as i64;
        for (axis, mut place) in coordinates.into_iter().enumerate() {
            if let Some(Interleaving { count, room, .. }) =
                interleaving.filter(|it| it.axis == axis)
            {
                place = place.remainder(count as i64) * room as i64 + place.quotient(count as i64);
            }
            // An axis of length 1 may have any stride, and a pad's coordinate along it is not always 0.
            let stride = if layout.shape[axis] > 1 { layout.strides[axis] } else { 0 };
            index = index + place * stride as i64;
        }
        let format = layout.extent.format.filter(|&format| format != precision);
        let encoding = format.map(|format| Encoding { format, zero: *zero });
        let (index, complex) = (index + layout.origin as i64, layout.extent.complex);
        Access { source: self.source, encoding, complex, index, bounds }
    }
}

impl<'a> Inliner<'a> {
    pub fn new(program: &'a Program, homes: &'a [Option<Home>], precision: Format) -> Self {
        let (expression, known, computed) = Default::default();
        Self { program, homes, precision, expression, known, computed }
    }

    /// The expression so far. The next starts empty.
    pub fn finish(&mut self) -> Expression {
        self.known.clear();
        std::mem::take(&mut self.expression)
    }

    pub fn term(&mut self, id: NodeId, element: &Element) -> TermId {
        let key = (id, element.clone());
        if let Some(&term) = self.known.get(&key) {
            return term;
        }
        let term = match &self.homes[id] {
            Some(home) => {
                let access = home.access(element.clone(), self.precision);
                let complex = access.complex;
                self.expression.push(Operation::Read(access), &[], complex)
            }
            None => self.compute(id, element),
        };
        self.known.insert(key, term);
        term
    }

    /// From an element of a span's transform to that of its last node, which it returns.
    pub fn epilogue(&mut self, span: &Span, mut element: Element) -> Element {
        let nodes = self.program.nodes();
        let mut term = self.expression.push(Operation::Held, &[], nodes[span.transform].complex);
        self.computed.extend(span.riders.iter().chain([&span.transform]));
        self.known.insert((span.transform, element.clone()), term);
        for &id in &span.riders {
            if let Op::View(view) = &nodes[id].op {
                let (operand, shape) = (&nodes[nodes[id].operands[0]].shape, &nodes[id].shape);
                element = Viewed { view, operand, shape }.target(element).expect("it rides");
            } else {
                term = self.compute(id, &element);
            }
            self.known.insert((id, element.clone()), term);
        }
        element
    }

    /// A term as one that is `complex` or not. Only a real one may differ.
    pub fn promote(&mut self, term: TermId, complex: bool) -> TermId {
        if self.expression.terms[term].complex == complex {
            return term;
        }
        let zero = self.expression.push(Operation::Number(Complex::ZERO), &[], false);
        self.expression.push(Operation::Map(Map::Complex), &[term, zero], true)
    }

    pub fn compute(&mut self, id: NodeId, element: &Element) -> TermId {
        let (nodes, node) = (self.program.nodes(), &self.program.nodes()[id]);
        self.computed.insert(id);
        if let Op::View(view) = &node.op {
            let viewed =
                Viewed { view, operand: &nodes[node.operands[0]].shape, shape: &node.shape };
            return self.view(viewed, node.operands[0], element);
        }
        let operands: Vec<_> = node.operands.iter().map(|&id| self.term(id, element)).collect();
        let operation = match &node.op {
            Op::Scalar(number) => Operation::Scalar(*number),
            Op::Constant(numbers) => {
                Operation::Number(numbers.single(node.complex).expect("an array has a home"))
            }
            Op::Index => Operation::Integer(element.coordinates[0].clone()),
            Op::Map(map) => Operation::Map(*map),
            Op::Stage(call) => {
                let (per_item, item) = (node.count(), Index::unbounded(Variable::Item));
                let number =
                    item * per_item as i64 + Index::flatten(&element.coordinates, &node.shape);
                Operation::Stage {
                    call: call.clone(),
                    number,
                    per_item,
                    bounds: element.bounds.clone(),
                }
            }
            // That of single points, or along no axis.
            Op::Transform(_) => return self.promote(operands[0], node.complex),
            _ => unreachable!("the others have homes"),
        };
        self.expression.push(operation, &operands, node.complex)
    }

    fn view(&mut self, viewed: Viewed, operand: NodeId, element: &Element) -> TermId {
        let source = viewed.source(element.clone());
        let term = self.term(operand, &source);
        let inner = &self.expression.terms[term];
        // A read and a mask have all the bounds that led to them.
        let is_masked = matches!(inner.operation, Operation::Read(_) | Operation::Mask(_));
        match source.bounds.len() > element.bounds.len() && !is_masked {
            true => self.expression.push(Operation::Mask(source.bounds), &[term], inner.complex),
            false => term,
        }
    }
}
