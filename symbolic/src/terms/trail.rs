//! The operations that runs have applied, each with the one that came after it.
//!
//! A run mostly repeats the one before it. Looking at the successor first spares it a search in
//! tables that are far larger than the host's caches.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::term::Term;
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

/// A result's term, with its [`varying_bits`](crate::Terms::varying_bits) and
/// [`fixed_ones`](crate::Terms::fixed_ones).
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields say what they are")]
pub struct Applied {
    pub term: Term,
    pub varying_bits: u64,
    pub fixed_ones: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub operation: Operation,
    pub terms: [Term; 3],
    /// Each that is not zero stands in for its term.
    pub constants: [u64; 3],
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

impl Call {
    #[inline]
    pub fn new(operation: Operation, arguments: [Argument; 3]) -> Call {
        Call {
            operation,
            terms: arguments.map(|it| it.term),
            constants: arguments.map(|it| it.constant),
        }
    }
}

impl Trail {
    /// The result of a call, if it is the one that is expected next.
    #[inline]
    pub fn follow(&mut self, call: &Call) -> Option<Applied> {
        let (expected, _) = self.steps.get_index(self.expected)?;
        (expected == call).then(|| self.take(self.expected))
    }

    /// The result of any known call, which becomes the successor of the last.
    pub fn branch(&mut self, call: &Call) -> Option<Applied> {
        let index = self.steps.get_index_of(call)?;
        Some(self.branch_to(index))
    }

    pub fn add(&mut self, call: Call, result: Applied) -> Applied {
        if self.steps.len() == MAX_STEPS {
            self.steps.clear();
        }
        let successor = self.steps.len() + 1;
        let (index, _) = self.steps.insert_full(call, Step { result, successor });
        self.branch_to(index)
    }

    fn branch_to(&mut self, index: usize) -> Applied {
        if let Some((_, last)) = self.steps.get_index_mut(self.last) {
            last.successor = index;
        }
        self.take(index)
    }

    #[inline]
    fn take(&mut self, index: usize) -> Applied {
        let step = &self.steps[index];
        self.last = index;
        self.expected = step.successor;
        step.result
    }
}
