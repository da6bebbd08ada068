//! The scalar register file.

use crate::program::op::{Destination, Source};
use crate::registers::Slot;
use crate::word::{Wide, Word};

/// Has a place for every [`Slot`], so that indexing needs no bounds check.
#[derive(Clone, Debug)]
pub(crate) struct Scalars {
    values: [u32; 256],
    undefined: [u32; 256],
}

impl Default for Scalars {
    fn default() -> Self {
        Scalars {
            values: [0; 256],
            undefined: [0; 256],
        }
    }
}

impl std::hash::Hash for Scalars {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.values[..Slot::COUNT].hash(hasher);
        self.undefined[..Slot::COUNT].hash(hasher);
    }
}

impl Scalars {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Word {
        Word {
            value: self.values[slot.index()],
            undefined: self.undefined[slot.index()],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, word: Word) {
        self.values[slot.index()] = word.value;
        self.undefined[slot.index()] = word.undefined;
    }

    #[inline(always)]
    pub fn read(&self, source: Source) -> Wide {
        let registers = Wide::join(self.get(source.low), self.get(source.high));
        Wide {
            value: registers.value | source.constant,
            ..registers
        }
    }

    #[inline(always)]
    pub fn read_narrow(&self, source: Source) -> Word {
        let register = self.get(source.low);
        Word {
            value: register.value | source.constant as u32,
            ..register
        }
    }

    #[inline(always)]
    pub fn pair(&self, low: Slot) -> Wide {
        Wide::join(self.get(low), self.get(low.plus(1)))
    }

    #[inline(always)]
    pub fn write(&mut self, destination: Destination, wide: Wide) {
        self.set(destination.low, wide.low());
        self.set(destination.high, wide.high());
    }

    #[inline(always)]
    pub fn fill(&mut self, first: Slot, values: &[u32]) {
        let range = first.index()..first.index() + values.len();
        self.values[range.clone()].copy_from_slice(values);
        self.undefined[range].fill(0);
    }

    #[inline(always)]
    pub fn copy_pair(&mut self, from: Slot, to: Slot) {
        let from = from.index()..from.index() + 2;
        self.values.copy_within(from.clone(), to.index());
        self.undefined.copy_within(from, to.index());
    }

    pub fn forget(&mut self) {
        self.values[..Slot::COUNT].fill(0);
        self.undefined[..Slot::COUNT].fill(u32::MAX);
    }

    /// Whether the registers from s0 on hold exactly `values`.
    pub fn start_with(&self, values: &[u32]) -> bool {
        let differences = (values.iter().zip(&self.values).zip(&self.undefined))
            .fold(0, |bits, ((expected, value), undefined)| {
                bits | expected ^ value | undefined
            });
        differences == 0
    }
}
