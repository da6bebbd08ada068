//! Buffer descriptors.

use super::scalars::Scalars;
use crate::family::Descriptor;
use crate::value::Value;
use crate::vocabulary::{Slot, low_bits};

#[derive(Clone, Copy, Debug)]
pub(super) struct Buffer {
    pub base: Value,
    /// What a scalar access may reach.
    pub size_bytes: u64,
    pub stride: u64,
    records: u64,
    pub adds_lane: bool,
    pub swizzle: Option<Swizzle>,
    range_check: RangeCheck,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Swizzle {
    element_bytes: u8,
    index_stride: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RangeCheck {
    Structured,
    Index,
    Raw,
    /// Of the index if the instruction has one, and else of the offset without the SGPR's part.
    Implied,
    Never,
    Unbound,
}

/// The last descriptor that was taken apart, and the registers that it came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KnownBuffer {
    pub bits: [u32; 4],
    pub details: [u64; 4],
    pub(super) buffer: Buffer,
}

impl KnownBuffer {
    /// No registers are like these: an undefined bit is zero.
    pub const NONE: KnownBuffer = KnownBuffer {
        bits: [1; 4],
        details: [1; 4],
        buffer: Buffer {
            base: Value::ZERO,
            size_bytes: 0,
            stride: 0,
            records: 0,
            adds_lane: false,
            swizzle: None,
            range_check: RangeCheck::Unbound,
        },
    };

    #[inline(always)]
    pub fn forget(&mut self) {
        self.bits[0] = Self::NONE.bits[0];
        self.details[0] = Self::NONE.details[0];
    }

    #[inline(always)]
    pub fn is_in(&self, scalars: &Scalars, first: Slot) -> bool {
        let (bits, details) = scalars.quad(first);
        let pairs = details.iter().zip(&self.details);
        let difference = pairs.fold(0, |all, (now, known)| all | now ^ known);
        *bits == self.bits && difference == 0
    }
}

impl Buffer {
    #[inline(always)]
    pub fn has(&self, index: u64, has_index: bool, offset: u64, scalar: u64, bytes: u32) -> bool {
        let end = offset + u64::from(bytes);
        match self.range_check {
            RangeCheck::Structured => index < self.records && end <= self.stride,
            RangeCheck::Implied if !has_index => offset < self.records,
            RangeCheck::Index | RangeCheck::Implied => index < self.records,
            RangeCheck::Raw => end + scalar <= self.records,
            RangeCheck::Never => true,
            RangeCheck::Unbound => false,
        }
    }

    #[inline(always)]
    pub fn position(&self, index: u64, offset: u64) -> u64 {
        let Some(swizzle) = self.swizzle else {
            return offset + self.stride * index;
        };
        let element = u64::from(swizzle.element_bytes);
        let span = u64::from(swizzle.index_stride);
        let block = (index / span * self.stride + offset / element * element) * span;
        (block + index % span * element + offset % element) & 0xFFFF_FFFF
    }

    /// `bits` is all of the descriptor but its base. `None` if the model lacks such buffers.
    pub fn new(descriptor: Descriptor, base: Value, bits: u128) -> Option<Buffer> {
        let field = |shift: u32, width| (bits >> shift) as u64 & low_bits(width);
        let stride = field(48, 14);
        let records = field(64, 32);
        let mut buffer = Buffer {
            base,
            size_bytes: stride.max(1) * records,
            stride,
            records,
            adds_lane: field(119, 1) == 1,
            swizzle: None,
            range_check: RangeCheck::Raw,
        };
        match descriptor {
            _ if field(126, 2) != 0 => return None,
            // Only raw buffers: the guide does not settle the range check of the others.
            Descriptor::Wide if field(108, 18) != 0 => return None,
            Descriptor::Wide => {
                buffer.records = field(57, 45);
                buffer.size_bytes = buffer.records;
                buffer.stride = 0;
            }
            Descriptor::ImpliedCheck if field(63, 1) != 0 => return None,
            Descriptor::ImpliedCheck if buffer.adds_lane => {
                buffer.stride |= field(111, 4) << 14;
                buffer.range_check = RangeCheck::Never;
            }
            Descriptor::ImpliedCheck if field(111, 4) == 0 => {
                buffer.range_check = RangeCheck::Unbound;
            }
            Descriptor::ImpliedCheck => buffer.range_check = RangeCheck::Implied,
            Descriptor::SelectedCheck {
                format_bits,
                scales_stride,
            } => {
                buffer.swizzle = match field(62, 2) as u8 {
                    0 => None,
                    size @ (1 | 3) if scales_stride => Some(Swizzle {
                        element_bytes: 4 + 6 * (size - 1),
                        index_stride: 8 << field(117, 2),
                    }),
                    _ => return None,
                };
                buffer.range_check = match field(124, 2) {
                    _ if !buffer.adds_lane && field(108, format_bits) == 0 => RangeCheck::Unbound,
                    1 => RangeCheck::Index,
                    2 if records == 0 => RangeCheck::Unbound,
                    2 => RangeCheck::Never,
                    3 if buffer.swizzle.is_none() || stride == 0 => RangeCheck::Raw,
                    _ => RangeCheck::Structured,
                };
                if scales_stride {
                    buffer.stride *= [1, 4, 8, 32][field(114, 2) as usize];
                }
            }
        }
        Some(buffer)
    }
}
