//! Shared terms: how 64-bit values depend on 32-bit inputs.
//!
//! A term is a node whose meaning is plain to see. Two normal forms find the node that already
//! has a value, so that most questions never reach the solver: `bits` for what moves bits, and
//! `linear` for what adds.

mod bits;
mod bounds;
mod evaluation;
mod fold;
mod form;
mod linear;
mod pieces;
mod sums;
mod term;
mod trail;

use rustc_hash::FxHashMap;

use bounds::Bounds;
pub use evaluation::Evaluation;
pub(crate) use pieces::Bits;
pub use term::Term;
pub use trail::{Applied, Argument};
use trail::{Call, Trail};

use crate::operation::Operation;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Input,
    Constant(u64),
    Bits(Bits),
    Apply(Operation, [Term; 3]),
}

/// Makes terms, each only once.
pub struct Terms {
    /// Each after the nodes that it uses.
    nodes: Vec<(Node, Bounds)>,
    by_node: FxHashMap<Node, Term>,
    constants: FxHashMap<u64, Term>,
    /// Every run of a program applies much the same operations.
    applied: FxHashMap<(Operation, [Term; 3]), Term>,
    sums: sums::Sums,
    trail: Trail,
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms = Terms {
            nodes: Vec::new(),
            by_node: FxHashMap::default(),
            constants: FxHashMap::default(),
            applied: FxHashMap::default(),
            sums: sums::Sums::default(),
            trail: Trail::default(),
        };
        terms.constant(0);
        terms
    }
}

impl Terms {
    /// The term that is `value` for all inputs.
    #[inline]
    pub fn constant(&mut self, value: u64) -> Term {
        *self.constants.entry(value).or_insert_with(|| {
            self.nodes
                .push((Node::Constant(value), Bounds::exactly(value)));
            Term(self.nodes.len() as u32 - 1)
        })
    }

    /// The term of an operation's result. Unused operands are [`Term::ZERO`].
    #[inline]
    pub fn apply(&mut self, operation: Operation, operands: [Term; 3]) -> Term {
        if let Some(&term) = self.applied.get(&(operation, operands)) {
            return term;
        }
        let term = self.fold(operation, operands);
        self.applied.insert((operation, operands), term);
        term
    }

    /// As [`apply`](Self::apply), and quicker where it is called in an order that it has been before.
    #[inline]
    pub fn apply_next(&mut self, operation: Operation, arguments: [Argument; 3]) -> Applied {
        let call = Call::new(operation, arguments);
        let expected = self.trail.follow(&call);
        expected.unwrap_or_else(|| self.apply_off_trail(call))
    }

    #[inline(never)]
    fn apply_off_trail(&mut self, call: Call) -> Applied {
        if let Some(known) = self.trail.branch(&call) {
            return known;
        }
        let operands = std::array::from_fn(|at| match call.constants[at] {
            0 => call.terms[at],
            constant => self.constant(constant),
        });
        let term = self.apply(call.operation, operands);
        let result = Applied {
            term,
            varying_bits: self.varying_bits(term),
            fixed_ones: self.fixed_ones(term),
        };
        self.trail.add(call, result)
    }

    /// Applies an operation of two operands.
    pub fn binary(&mut self, operation: Operation, a: Term, b: Term) -> Term {
        self.apply(operation, [a, b, Term::ZERO])
    }

    /// Applies an operation whose second operand is a number.
    pub fn with_constant(&mut self, operation: Operation, a: Term, b: u64) -> Term {
        let b = self.constant(b);
        self.binary(operation, a, b)
    }

    /// The value of a term that has folded to a constant.
    pub fn as_constant(&self, term: Term) -> Option<u64> {
        match self.node(term) {
            Node::Constant(value) => Some(*value),
            _ => None,
        }
    }

    /// No input changes a bit of the term outside this mask.
    #[inline]
    pub fn varying_bits(&self, term: Term) -> u64 {
        self.bounds(term).varying
    }

    /// The bits outside [`varying_bits`](Self::varying_bits) that are 1.
    #[inline]
    pub fn fixed_ones(&self, term: Term) -> u64 {
        self.bounds(term).ones
    }

    /// The numbers of the inputs that a term is made from.
    pub fn inputs_of(&self, term: Term) -> Vec<u32> {
        let parts = self.parts_in_order(term, |_| false).into_iter();
        parts.filter_map(Term::input_number).collect()
    }

    /// A measure of the memory in use.
    pub(crate) fn size(&self) -> usize {
        self.nodes.len() + self.applied.len() / 4
    }

    pub(crate) fn node(&self, term: Term) -> &Node {
        match term.input_number() {
            Some(_) => &Node::Input,
            None => &self.nodes[term.0 as usize].0,
        }
    }

    #[inline]
    fn bounds(&self, term: Term) -> Bounds {
        match term.input_number() {
            Some(_) => Bounds::of_bits(0, u32::MAX.into()),
            None => self.nodes[term.0 as usize].1,
        }
    }

    fn intern(&mut self, node: Node, bounds: Bounds) -> Term {
        if bounds.varying == 0 {
            return self.constant(bounds.ones);
        }
        *self.by_node.entry(node).or_insert_with_key(|node| {
            self.nodes.push((node.clone(), bounds));
            Term(self.nodes.len() as u32 - 1)
        })
    }

    /// The terms that `root` is made of and that are not done, each after its own parts.
    ///
    /// A loop makes terms thousands deep, so nothing may recurse over them.
    pub(crate) fn parts_in_order(&self, root: Term, is_done: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = rustc_hash::FxHashSet::default();
        let (mut parts, mut stack) = (Vec::new(), vec![root]);
        while let Some(term) = stack.pop() {
            if is_done(term) || !seen.insert(term) {
                continue;
            }
            parts.push(term);
            match self.node(term) {
                Node::Input | Node::Constant(_) => {}
                Node::Bits(bits) => stack.extend(bits.pieces.iter().map(|piece| piece.source)),
                Node::Apply(_, operands) => stack.extend(operands),
            }
        }
        // Inputs have the highest ids, and come first.
        parts.sort_unstable_by_key(|term| term.0 ^ Term::INPUTS);
        parts
    }
}
