//! The scalar register file.

use crate::program::op::Destination;
use crate::value::{Number, Term, Value};
use crate::vocabulary::Slot;

/// Has a place for every [`Slot`], so that indexing needs no bounds check.
#[derive(Clone, Debug)]
pub(crate) struct Scalars {
    bits: [u32; 256],
    undefined: [u32; 256],
    terms: [Term; 256],
}

const REAL: std::ops::RangeTo<usize> = ..Slot::COUNT;

impl Default for Scalars {
    fn default() -> Self {
        Scalars {
            bits: [0; 256],
            undefined: [0; 256],
            terms: [Term::NONE; 256],
        }
    }
}

impl std::hash::Hash for Scalars {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (&self.bits[REAL], &self.undefined[REAL]).hash(hasher);
        let terms: [u32; Slot::COUNT] = std::array::from_fn(|at| self.terms[at].0);
        terms.hash(hasher);
    }
}

impl Scalars {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Value {
        let at = slot.index();
        Value::from_parts(
            self.bits[at].into(),
            self.undefined[at].into(),
            self.terms[at],
        )
    }

    /// `value` must have 32 bits.
    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: Value) {
        self.set_untracked(slot, value.sample() as u32, value.undefined() as u32);
        self.terms[slot.index()] = value.term();
    }

    /// The bits and the undefined bits, for a run in which nothing has a term.
    #[inline(always)]
    pub(super) fn get_untracked(&self, slot: Slot) -> (u32, u32) {
        (self.bits[slot.index()], self.undefined[slot.index()])
    }

    #[inline(always)]
    pub(super) fn set_untracked(&mut self, slot: Slot, bits: u32, undefined: u32) {
        (self.bits[slot.index()], self.undefined[slot.index()]) = (bits, undefined);
    }

    #[inline(always)]
    pub(super) fn copy_pair_untracked(&mut self, to: usize, from: usize) {
        self.bits.copy_within(from..from + 2, to);
        self.undefined.copy_within(from..from + 2, to);
    }

    #[inline(always)]
    pub(super) fn fill_untracked(&mut self, first: Slot, words: &[u32]) {
        for (&word, offset) in words.iter().zip(0..) {
            self.set_untracked(first.plus(offset), word, 0);
        }
    }

    #[inline(always)]
    pub fn pair(&self, low: Slot) -> Value {
        self.get(low).join(self.get(low.plus(1)))
    }

    pub fn write(&mut self, destination: Destination, value: Value) {
        self.set(destination.low, value.low());
        self.set(destination.high, value.high());
    }

    #[inline(always)]
    pub fn fill(&mut self, first: Slot, words: &[u32]) {
        let range = first.index()..first.index() + words.len();
        self.bits[range.clone()].copy_from_slice(words);
        self.undefined[range.clone()].fill(0);
        self.terms[range].fill(Term::NONE);
    }

    pub fn copy_from(&mut self, other: &Scalars) {
        self.bits[REAL].copy_from_slice(&other.bits[REAL]);
        self.undefined[REAL].copy_from_slice(&other.undefined[REAL]);
        self.terms[REAL].copy_from_slice(&other.terms[REAL]);
    }

    pub fn forget(&mut self) {
        self.bits[REAL].fill(0);
        self.undefined[REAL].fill(u32::MAX);
        self.terms[REAL].fill(Term::NONE);
        self.undefined[Slot::SCC.index()] = 1;
    }

    /// The first `count` registers, if they are the same for all inputs.
    pub fn plain(&self, count: usize) -> Option<&[u32]> {
        let marks = self.undefined[..count].iter().zip(&self.terms);
        (marks.fold(0, |all, (undefined, term)| all | undefined | term.0) == 0)
            .then(|| &self.bits[..count])
    }
}
