//! Arithmetic over the primitives, so that meaning is written once for every kind of number.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use super::primitive::Primitive;
use crate::vocabulary::low_bits;

/// The operators, with a right side of type `R`.
pub(crate) trait Operators<R>:
    Sized
    + BitAnd<R, Output = Self>
    + BitOr<R, Output = Self>
    + BitXor<R, Output = Self>
    + Add<R, Output = Self>
    + Sub<R, Output = Self>
    + Mul<R, Output = Self>
    + Shl<R, Output = Self>
    + Shr<R, Output = Self>
{
}

/// 64 bits that wrap. Truth is 0 or 1.
pub(crate) trait Number:
    Copy + Operators<Self> + Operators<u64> + Not<Output = Self>
{
    fn of(bits: u64) -> Self;

    fn apply(primitive: Primitive, operands: [Self; 3]) -> Self;

    #[inline(always)]
    fn with(self, primitive: Primitive, other: Self) -> Self {
        Self::apply(primitive, [self, other, Self::of(0)])
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        self.with(Primitive::Equal, other)
    }

    #[inline(always)]
    fn is_zero(self) -> Self {
        self.equals(Self::of(0))
    }

    #[inline(always)]
    fn is_not_zero(self) -> Self {
        self.is_zero() ^ 1
    }

    #[inline(always)]
    fn less(self, other: Self) -> Self {
        self.with(Primitive::LessUnsigned, other)
    }

    #[inline(always)]
    fn less_signed(self, other: Self) -> Self {
        (self ^ (1 << 63)).less(other ^ (1 << 63))
    }

    #[inline(always)]
    fn select(self, if_true: Self, if_false: Self) -> Self {
        Self::apply(Primitive::Select, [if_true, if_false, self])
    }

    #[inline(always)]
    fn shift_right_signed(self, amount: Self) -> Self {
        self.with(Primitive::ShiftRightSigned, amount)
    }

    /// The low `bits` bits, sign-extended.
    #[inline(always)]
    fn signed(self, bits: u32) -> Self {
        let unused = u64::from(64 - bits);
        (self << unused).shift_right_signed(Self::of(unused))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        self.with(Primitive::CountOnes, Self::of(0))
    }

    #[inline(always)]
    fn reverse_bits(self) -> Self {
        self.with(Primitive::ReverseBits, Self::of(0))
    }

    #[inline(always)]
    fn low(self) -> Self {
        self & 0xFFFF_FFFF
    }

    #[inline(always)]
    fn high(self) -> Self {
        self >> 32
    }

    /// This word with `high` above it.
    #[inline(always)]
    fn join(self, high: Self) -> Self {
        self | high << 32
    }

    #[inline(always)]
    fn field(self, shift: u32, bits: u32) -> Self {
        self >> u64::from(shift) & low_bits(bits)
    }

    /// This with the bits under `mask` taken from `other`.
    #[inline(always)]
    fn merge(self, other: Self, mask: u64) -> Self {
        self & !mask | other & mask
    }
}

/// Gives a [`Number`] its operators.
macro_rules! operators {
    ($type:ty) => {
        operators!($type: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add,
            Sub sub Subtract, Mul mul Multiply, Shl shl ShiftLeft, Shr shr ShiftRight);

        impl Operators<$type> for $type {}
        impl Operators<u64> for $type {}

        impl std::ops::Not for $type {
            type Output = Self;

            #[inline(always)]
            fn not(self) -> Self {
                self ^ u64::MAX
            }
        }
    };
    ($type:ty: $($operator:ident $method:ident $primitive:ident),*) => {$(
        impl std::ops::$operator for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(Primitive::$primitive, other)
            }
        }

        impl std::ops::$operator<u64> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: u64) -> Self {
                self.with(Primitive::$primitive, Self::of(other))
            }
        }
    )*};
}

pub(super) use operators;

/// A number that is wholly defined and the same for all inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plain(pub u64);

impl Number for Plain {
    #[inline(always)]
    fn of(bits: u64) -> Plain {
        Plain(bits)
    }

    #[inline(always)]
    fn apply(primitive: Primitive, [a, b, c]: [Plain; 3]) -> Plain {
        Plain(primitive.on([a.0, b.0, c.0]))
    }
}

operators!(Plain);
