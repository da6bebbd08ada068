//! The scalar register file.

use crate::program::op::{Destination, Source};
use crate::value::{Number, Term, Value};
use crate::vocabulary::Slot;

/// Has a place for every [`Slot`], so that indexing needs no bounds check.
#[derive(Clone, Debug)]
pub(crate) struct Scalars {
    bits: [u32; 256],
    /// The undefined bits, with the term above them, so that one test finds a plain register.
    details: [u64; 256],
}

const REAL: std::ops::RangeTo<usize> = ..Slot::COUNT;

impl Default for Scalars {
    fn default() -> Self {
        Scalars {
            bits: [0; 256],
            details: [0; 256],
        }
    }
}

impl std::hash::Hash for Scalars {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        u32::hash_slice(&self.bits[REAL], hasher);
        // Few have details, except where a domain follows the run.
        let details = &self.details[REAL];
        let first_detail = details.iter().position(|&it| it != 0);
        details[first_detail.unwrap_or(Slot::COUNT)..].hash(hasher);
    }
}

impl Scalars {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Value {
        let details = self.details[slot.index()];
        Value::from_parts(
            self.bits(slot).into(),
            details & 0xFFFF_FFFF,
            Term((details >> 32) as u32),
        )
    }

    /// `value` must have 32 bits.
    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: Value) {
        self.bits[slot.index()] = value.sample() as u32;
        self.details[slot.index()] =
            value.undefined() & 0xFFFF_FFFF | u64::from(value.term().0) << 32;
    }

    /// All that there is to a register if its [`details`](Self::details) are zero.
    #[inline(always)]
    pub(super) fn bits(&self, slot: Slot) -> u32 {
        self.bits[slot.index()]
    }

    #[inline(always)]
    pub(super) fn details(&self, slot: Slot) -> u64 {
        self.details[slot.index()]
    }

    #[inline(always)]
    pub(super) fn plain_word(&self, source: &Source) -> Option<u32> {
        match self.details(source.low) {
            0 => Some(self.bits(source.low) | source.constant as u32),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn plain_pair(&self, source: &Source) -> Option<u64> {
        match self.details(source.low) | self.details(source.high) {
            0 => Some(self.bits_of_pair(source.low, source.high) | source.constant),
            _ => None,
        }
    }

    /// What a pair is in this run, if it is defined. It may have terms.
    #[inline(always)]
    pub(super) fn pair_sample(&self, low: Slot) -> Option<u64> {
        let undefined = (self.details(low) | self.details(low.plus(1))) as u32;
        (undefined == 0).then(|| self.bits_of_pair(low, low.plus(1)))
    }

    #[inline(always)]
    fn bits_of_pair(&self, low: Slot, high: Slot) -> u64 {
        u64::from(self.bits(high)) << 32 | u64::from(self.bits(low))
    }

    /// `constant` is ORed in, and so must be zero unless `from` reads as zero.
    #[inline(always)]
    pub(super) fn copy(&mut self, to: Slot, from: Slot, constant: u32) {
        self.bits[to.index()] = self.bits(from) | constant;
        self.details[to.index()] = self.details(from);
    }

    /// Both must be even.
    #[inline(always)]
    pub(super) fn copy_pair(&mut self, to: Slot, from: Slot) {
        let bits = self.bits.as_chunks_mut::<2>().0;
        bits[to.index() / 2] = bits[from.index() / 2];
        let details = self.details.as_chunks_mut::<2>().0;
        details[to.index() / 2] = details[from.index() / 2];
    }

    /// The bits and the details of four registers.
    #[inline(always)]
    pub(super) fn quad(&self, first: Slot) -> (&[u32; 4], &[u64; 4]) {
        let index = first.index() / 4;
        (
            &self.bits.as_chunks().0[index],
            &self.details.as_chunks().0[index],
        )
    }

    /// Four registers, if they are aligned and plain.
    #[inline(always)]
    pub(super) fn plain_quad(&self, first: Slot) -> Option<&[u32; 4]> {
        let (bits, details) = self.quad(first);
        let is_plain = details.iter().fold(0, |all, it| all | it) == 0;
        (is_plain && first.0.is_multiple_of(4)).then_some(bits)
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
        self.details[range].fill(0);
    }

    pub fn copy_from(&mut self, other: &Scalars) {
        self.bits[REAL].copy_from_slice(&other.bits[REAL]);
        self.details[REAL].copy_from_slice(&other.details[REAL]);
    }

    pub fn clear(&mut self) {
        self.bits[REAL].fill(0);
        self.details[REAL].fill(0);
    }

    pub fn forget(&mut self) {
        self.bits[REAL].fill(0);
        self.details[REAL].fill(u32::MAX.into());
        self.set(Slot::SCC, Value::undefined_in(1));
    }

    /// The first `count` registers, if they are the same for all inputs.
    pub fn plain(&self, count: usize) -> Option<&[u32]> {
        let details = self.details[..count].iter().fold(0, |all, it| all | it);
        (details == 0).then(|| &self.bits[..count])
    }
}
