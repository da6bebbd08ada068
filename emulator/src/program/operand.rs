//! Operand fields of a decoded instruction. `None` means that the model lacks the operand.

use cwsr_isa::{Field, Instruction, Opcode};

use super::op::{Destination, Position, Source, VectorSource, Vgpr};
use crate::family::{CANONICAL_TARGET, Family, Scope};
use crate::vocabulary::Slot;

const FLOAT_CONSTANTS: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];

pub(super) struct Operands<'a> {
    pub instruction: &'a Instruction,
    pub family: &'static Family,
    /// The name that its meaning goes by, which is the same on every chip.
    pub mnemonic: &'static str,
}

impl<'a> Operands<'a> {
    pub fn new(instruction: &'a Instruction, family: &'static Family) -> Self {
        let own = instruction.mnemonic();
        let renamed = family
            .renamed
            .iter()
            .find(|row| row.0 == own)
            .map(|row| row.1);
        let newest = || Opcode::find(CANONICAL_TARGET, own).map(Opcode::mnemonic);
        Operands {
            instruction,
            family,
            mnemonic: renamed.or_else(newest).unwrap_or(own),
        }
    }

    pub fn raw(&self, field: Field) -> Option<u32> {
        self.instruction.field(field)
    }

    pub fn is_set(&self, field: Field) -> bool {
        self.raw(field).is_some_and(|bits| bits != 0)
    }

    pub fn vgpr(&self, field: Field, position: Position) -> Option<Vgpr> {
        Some(Vgpr {
            number: (self.raw(field)? & 0xFF) as u16,
            position,
        })
    }

    pub fn immediate(&self) -> Option<u16> {
        Some(self.raw(Field::Simm16)? as u16)
    }

    pub fn signed_offset(&self, bits: u32) -> Option<i32> {
        Some((self.raw(Field::Offset)? << (32 - bits)) as i32 >> (32 - bits))
    }

    /// Whether a cache that is narrower than the device may answer.
    pub fn is_near(&self, is_vector_store: bool) -> bool {
        let [glc, slc, dlc] = [Field::Glc, Field::Slc, Field::Dlc].map(|bit| self.is_set(bit));
        match self.family.memory.scope {
            Scope::Field => self.raw(Field::Scope).is_some_and(|scope| scope < 2),
            _ if is_vector_store => false,
            Scope::Glc => !glc,
            Scope::GlcOrSlc => !glc && !slc,
            Scope::GlcAndDlc => !glc || !dlc,
        }
    }

    /// The first of `dwords` registers, if they are aligned and all of one kind.
    pub fn register(&self, code: u32, dwords: u8) -> Option<Slot> {
        let first = (self.family.scalar_operand)(code).filter(|slot| slot.is_real())?;
        let end = match first {
            Slot(..Slot::SGPRS) => Slot::SGPRS,
            _ if first.is_ttmp() => Slot::SCC.0,
            Slot::M0 => Slot::EXEC.0,
            _ => Slot::COUNT as u8,
        };
        let is_aligned = code.is_multiple_of(u32::from(dwords).next_power_of_two().min(4));
        (is_aligned && first.0 + dwords <= end).then_some(first)
    }

    fn is_null(&self, code: u32) -> bool {
        (self.family.scalar_operand)(code) == Some(Slot::ZERO)
    }

    /// The first of `dwords` registers that are written.
    pub fn written(&self, field: Field, dwords: u8) -> Option<Slot> {
        match self.raw(field)? {
            code if self.is_null(code) => Some(Slot::SINK),
            code => self.register(code, dwords),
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
            code if self.is_null(code) => Source::ZERO,
            code @ 0..=127 => Source::register(self.register(code, 1 + u8::from(wide))?, wide),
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
            254 => constant(self.instruction.literal()? as i64),
            255 if self.instruction.mnemonic().ends_with("_i64") => {
                constant((self.instruction.literal()? as i32).into())
            }
            255 => constant((self.instruction.literal()? as u32).into()),
            _ => return None,
        })
    }

    pub fn vector_source(
        &self,
        field: Field,
        position: Position,
        wide: bool,
    ) -> Option<VectorSource> {
        match self.raw(field)? {
            code if field == Field::Vsrc1 || code >= 256 => {
                self.vgpr(field, position).map(VectorSource::Vgpr)
            }
            _ => self.source(field, wide).map(VectorSource::Scalar),
        }
    }
}

/// Whether an instruction's result is the same for any register that is both its sources.
pub(super) fn cancels(mnemonic: &str) -> bool {
    let stems = ["xor_b", "xnor_b", "sub", "cmp_", "cmpx_", "and_not1"];
    stems.iter().any(|stem| mnemonic[2..].starts_with(stem))
}
