//! The operations that runs have applied, each with the one that came after it.
//!
//! A run mostly repeats the one before it. Looking at the successor first spares it a search in
//! tables that are far larger than the host's caches.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Term, Terms};
use crate::operation::Operation;

/// Each takes about 80 bytes.
const MAX_STEPS: usize = 1 << 16;

/// What a run applies an operation to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    term: Term,
    /// The number, if there is no other term.
    constant: u64,
}

impl Argument {
    /// A value that may depend on the inputs.
    #[inline]
    pub fn term(term: Term) -> Argument {
        Argument { term, constant: 0 }
    }

    /// A value that is the same for all inputs.
    #[inline]
    pub fn constant(constant: u64) -> Argument {
        let term = Term::ZERO;
        Argument { term, constant }
    }
}

/// A result's term, with its [`Terms::varying_bits`] and [`Terms::fixed_ones`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields say what they are")]
pub struct Applied {
    pub term: Term,
    pub varying_bits: u64,
    pub fixed_ones: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Call {
    operation: Operation,
    terms: [Term; 3],
    constants: [u64; 3],
}

struct Step {
    result: Applied,
    successor: usize,
}

#[derive(Default)]
pub(super) struct Trail {
    steps: IndexMap<Call, Step, FxBuildHasher>,
    /// The index of the step that was taken last, and its successor.
    last: usize,
    expected: usize,
}

impl Terms {
    /// As [`Terms::apply`], and quicker where it is called in an order that it has been before.
    #[inline]
    pub fn apply_next(&mut self, operation: Operation, arguments: [Argument; 3]) -> Applied {
        let call = Call {
            operation,
            terms: arguments.map(|it| it.term),
            constants: arguments.map(|it| it.constant),
        };
        let expected = self.trail.expected;
        let index = match self.trail.steps.get_index(expected) {
            Some((known, _)) if *known == call => expected,
            _ => self.leave_trail(call),
        };
        let step = &self.trail.steps[index];
        self.trail.last = index;
        self.trail.expected = step.successor;
        step.result
    }

    /// Finds or adds a step, and makes it the successor of the last.
    #[inline(never)]
    fn leave_trail(&mut self, call: Call) -> usize {
        let known = self.trail.steps.get_index_of(&call);
        let index = known.unwrap_or_else(|| self.add_step(call));
        if let Some((_, last)) = self.trail.steps.get_index_mut(self.trail.last) {
            last.successor = index;
        }
        index
    }

    fn add_step(&mut self, call: Call) -> usize {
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
        let steps = &mut self.trail.steps;
        if steps.len() == MAX_STEPS {
            steps.clear();
        }
        let successor = steps.len() + 1;
        steps.insert_full(call, Step { result, successor }).0
    }
}
