//! A stretch of memory that knows which bytes have been written.

use crate::program::op::Lanes;
use crate::word::{Word, set_bits};

/// Memory by dword index. What lies beyond its length is undefined, and a write extends it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    /// May be longer than `state`, so that a reset need not clear it.
    words: Vec<u32>,
    /// For each dword, a bit for each defined byte, and [`Store::CACHED`].
    state: Vec<u8>,
}

impl std::hash::Hash for Store {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.words[..self.state.len()].hash(hasher);
        self.state.hash(hasher);
    }
}

impl Store {
    const DEFINED: u8 = 0xF;
    /// Written with a narrow scope, and so only in this CU's cache.
    const CACHED: u8 = 0x10;
    const GROWTH_DWORDS: usize = 256;

    pub fn forget(&mut self) {
        self.state.clear();
    }

    #[inline(always)]
    pub fn reserve(&mut self, dwords: usize) {
        if dwords > self.state.len() {
            self.grow(dwords);
        }
    }

    #[inline(never)]
    fn grow(&mut self, dwords: usize) {
        let length = dwords.next_multiple_of(Self::GROWTH_DWORDS);
        self.state.resize(length, 0);
        if length > self.words.len() {
            self.words.resize(length, 0);
        }
    }

    pub fn get(&self, index: usize) -> Word {
        let Some(state) = self.state.get(index) else {
            return Word::UNDEFINED;
        };
        let defined =
            u32::from_le_bytes([1, 2, 4, 8].map(|byte| 0xFF * u8::from(state & byte != 0)));
        Word {
            value: self.words[index] & defined,
            undefined: !defined,
        }
    }

    /// Writes the whole bytes under `mask`.
    pub fn set(&mut self, index: usize, word: Word, mask: u32) {
        let merged = self.get(index).merge(word, mask);
        self.reserve(index + 1);
        self.words[index] = merged.value;
        self.state[index] = (0..4)
            .map(|byte| u8::from((merged.undefined >> (8 * byte)) as u8 == 0) << byte)
            .sum();
    }

    /// The dwords from `index` on, if all are defined.
    #[inline(always)]
    pub fn slice(&self, index: usize, dwords: usize) -> Option<&[u32]> {
        let state = self.state.get(index..index + dwords)?;
        let missing = state
            .iter()
            .fold(0, |bits, state| bits | state ^ Self::DEFINED);
        (missing == 0).then(|| &self.words[index..index + dwords])
    }

    /// Defines the dwords from `index` on, for the caller to fill.
    #[inline(always)]
    pub fn slice_mut(&mut self, index: usize, dwords: usize) -> &mut [u32] {
        self.reserve(index + dwords);
        self.state[index..index + dwords].fill(Self::DEFINED);
        &mut self.words[index..index + dwords]
    }

    /// The active lanes of the row at `index`, and which of them are undefined.
    pub fn gather(&self, index: usize, active: u32) -> (Lanes, u32) {
        let (mut lanes, mut undefined) = ([0; 32], 0);
        for lane in set_bits(active.into()) {
            match self.state.get(index + lane) {
                Some(&Self::DEFINED) => lanes[lane] = self.words[index + lane],
                _ => undefined |= 1 << lane,
            }
        }
        (lanes, undefined)
    }

    #[inline(always)]
    pub fn write_row(&mut self, index: usize, active: u32, lanes: &Lanes, undefined: u32) {
        if active == u32::MAX && undefined == 0 {
            self.slice_mut(index, 32).copy_from_slice(lanes);
            return;
        }
        self.reserve(index + 32);
        let (words, state) = (
            &mut self.words[index..][..32],
            &mut self.state[index..][..32],
        );
        for lane in set_bits(active.into()) {
            words[lane % 32] = lanes[lane % 32];
            state[lane % 32] = if undefined >> lane & 1 == 0 {
                Self::DEFINED
            } else {
                0
            };
        }
    }

    pub fn mark_cached(&mut self, index: usize) {
        self.state[index] |= Self::CACHED;
    }

    pub fn is_cached(&self, index: usize) -> bool {
        self.state
            .get(index)
            .is_some_and(|state| state & Self::CACHED != 0)
    }

    /// Loses whatever never left the cache.
    pub fn drop_cached(&mut self) {
        for state in self
            .state
            .iter_mut()
            .filter(|state| **state & Self::CACHED != 0)
        {
            *state = 0;
        }
    }
}
