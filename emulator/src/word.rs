//! Values that know which of their bits are undefined.

use std::fmt;

/// The content of a register or memory word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word {
    /// The defined bits. Undefined ones are zero here.
    pub value: u32,
    /// The bits that nothing has given a value.
    pub undefined: u32,
}

impl Word {
    pub(crate) const UNDEFINED: Word = Word {
        value: 0,
        undefined: u32::MAX,
    };

    pub(crate) fn defined(value: u32) -> Word {
        Word {
            value,
            undefined: 0,
        }
    }

    pub(crate) fn defined_if(is_defined: bool, value: u32) -> Word {
        if is_defined {
            Word::defined(value)
        } else {
            Word::UNDEFINED
        }
    }

    /// The value, if every bit is defined.
    pub fn get(self) -> Option<u32> {
        (self.undefined == 0).then_some(self.value)
    }

    /// Whether the bits under `mask` are defined and those of `expected`.
    pub(crate) fn matches(self, expected: u32, mask: u32) -> bool {
        ((self.value ^ expected) | self.undefined) & mask == 0
    }

    pub(crate) fn map(self, bit_move: impl Fn(u32) -> u32) -> Word {
        Word {
            value: bit_move(self.value),
            undefined: bit_move(self.undefined),
        }
    }

    /// This word with the bits under `mask` taken from `other`.
    pub(crate) fn merge(self, other: Word, mask: u32) -> Word {
        Word {
            value: self.value & !mask | other.value & mask,
            undefined: self.undefined & !mask | other.undefined & mask,
        }
    }
}

/// Hexadecimal, with `?` for each digit that has an undefined bit.
impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.undefined == u32::MAX {
            return formatter.write_str("undefined");
        }
        formatter.write_str("0x")?;
        for shift in (0..32).step_by(4).rev() {
            match self.undefined >> shift & 0xF {
                0 => write!(formatter, "{:x}", self.value >> shift & 0xF)?,
                _ => formatter.write_str("?")?,
            }
        }
        Ok(())
    }
}

/// A pair of [`Word`]s, or one with zeros above it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Wide {
    pub value: u64,
    pub undefined: u64,
}

impl Wide {
    pub fn defined(value: u64) -> Wide {
        Wide {
            value,
            undefined: 0,
        }
    }

    pub fn join(low: Word, high: Word) -> Wide {
        Wide {
            value: u64::from(low.value) | u64::from(high.value) << 32,
            undefined: u64::from(low.undefined) | u64::from(high.undefined) << 32,
        }
    }

    pub fn get(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.value)
    }

    pub fn low(self) -> Word {
        Word {
            value: self.value as u32,
            undefined: self.undefined as u32,
        }
    }

    pub fn high(self) -> Word {
        Word {
            value: (self.value >> 32) as u32,
            undefined: (self.undefined >> 32) as u32,
        }
    }
}

/// The positions of the set bits, lowest first.
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// A mask of the lowest `count` bits.
pub(crate) fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}
