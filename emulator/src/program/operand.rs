//! Operand fields of a decoded instruction. `None` means that the model lacks the operand.

use cwsr_isa::{Field, Instruction};

use super::op::{Destination, Source, VectorSource};
use crate::registers::Slot;

pub(super) const NULL: u32 = 124;

const FLOAT_CONSTANTS: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];

pub(super) struct Operands<'a>(pub &'a Instruction);

impl Operands<'_> {
    pub fn mnemonic(&self) -> &'static str {
        self.0.mnemonic()
    }

    pub fn raw(&self, field: Field) -> Option<u32> {
        self.0.field(field)
    }

    pub fn is_set(&self, field: Field) -> bool {
        self.raw(field).is_some_and(|bits| bits != 0)
    }

    pub fn vgpr(&self, field: Field) -> Option<u8> {
        Some(self.raw(field)? as u8)
    }

    pub fn immediate(&self) -> Option<u16> {
        Some(self.raw(Field::Simm16)? as u16)
    }

    pub fn signed_offset(&self) -> Option<i32> {
        Some((self.raw(Field::Offset)? << 8) as i32 >> 8)
    }

    /// Whether the scope is narrower than the device.
    pub fn is_near(&self) -> bool {
        self.raw(Field::Scope).is_some_and(|scope| scope < 2)
    }

    /// The first of `dwords` registers that are written.
    pub fn written(&self, field: Field, dwords: u8) -> Option<Slot> {
        match self.raw(field)? {
            NULL => Some(Slot::SINK),
            code => register(code, dwords),
        }
    }

    pub fn destination(&self, field: Field, wide: bool) -> Option<Destination> {
        Some(Destination::register(
            self.written(field, 1 + u8::from(wide))?,
            wide,
        ))
    }

    pub fn source(&self, field: Field, wide: bool) -> Option<Source> {
        let constant = |value: i64| {
            Source::constant(if wide {
                value as u64
            } else {
                u64::from(value as u32)
            })
        };
        Some(match self.raw(field)? {
            NULL => Source::ZERO,
            code @ 0..=127 => Source::register(register(code, 1 + u8::from(wide))?, wide),
            code @ 128..=192 => constant(i64::from(code) - 128),
            code @ 193..=208 => constant(192 - i64::from(code)),
            code @ 240..=247 => {
                let value = FLOAT_CONSTANTS[code as usize - 240];
                let narrow = u64::from((value as f32).to_bits());
                Source::constant(if wide { value.to_bits() } else { narrow })
            }
            248 => Source::constant(if wide {
                0x3FC4_5F30_6DC9_C882
            } else {
                0x3E22_F983
            }),
            253 => Source::register(Slot::SCC, false),
            254 => constant(self.0.literal()? as i64),
            255 if self.mnemonic().ends_with("_i64") => constant((self.0.literal()? as i32).into()),
            255 => constant((self.0.literal()? as u32).into()),
            _ => return None,
        })
    }

    pub fn vector_source(&self, field: Field, wide: bool) -> Option<VectorSource> {
        match self.raw(field)? {
            code if field == Field::Vsrc1 || code >= 256 => Some(VectorSource::Vgpr(code as u8)),
            _ => self.source(field, wide).map(VectorSource::Scalar),
        }
    }
}

/// The first of `dwords` registers, if they are aligned and all of one kind.
pub(super) fn register(code: u32, dwords: u8) -> Option<Slot> {
    let end = match code {
        0..=107 => 108,
        108..=123 => 124,
        125 => 126,
        126..=127 => 128,
        _ => return None,
    };
    let dwords = u32::from(dwords);
    let aligned = code.is_multiple_of(dwords.next_power_of_two().min(4));
    (aligned && code + dwords <= end).then_some(Slot(code as u8))
}
