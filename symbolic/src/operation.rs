//! The operations that terms are made of, and what they mean.

/// An operation on 64-bit numbers `a`, `b` and `c`. Unused operands are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// `a & b`.
    And,
    /// `a | b`.
    Or,
    /// `a ^ b`.
    Xor,
    /// `a + b`, wrapping.
    Add,
    /// `a - b`, wrapping.
    Subtract,
    /// `a * b`, wrapping.
    Multiply,
    /// `a << (b & 63)`.
    ShiftLeft,
    /// `a >> (b & 63)`, filling with zeros.
    ShiftRight,
    /// `a >> (b & 63)`, filling with the top bit.
    ShiftRightSigned,
    /// 1 if `a == b`, else 0.
    Equal,
    /// 1 if `a < b`, else 0.
    LessUnsigned,
    /// `a` if bit 0 of `c` is set, else `b`.
    Select,
    /// The number of set bits in `a`.
    CountOnes,
    /// `a` with its bits in the opposite order.
    ReverseBits,
}

impl Operation {
    /// The result for numbers.
    pub fn on(self, [a, b, c]: [u64; 3]) -> u64 {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::ShiftLeft => a << (b & 63),
            Self::ShiftRight => a >> (b & 63),
            Self::ShiftRightSigned => (a as i64 >> (b & 63)) as u64,
            Self::Equal => (a == b).into(),
            Self::LessUnsigned => (a < b).into(),
            Self::Select if c & 1 == 1 => a,
            Self::Select => b,
            Self::CountOnes => a.count_ones().into(),
            Self::ReverseBits => a.reverse_bits(),
        }
    }
}

/// A mask of the lowest `count` bits.
pub(crate) const fn low_bits(count: u32) -> u64 {
    if count < 64 {
        (1 << count) - 1
    } else {
        u64::MAX
    }
}

/// The places of the set bits, from the lowest.
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(place)
    })
}
