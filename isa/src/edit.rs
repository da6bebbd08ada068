//! An instruction with one part changed.

use crate::constant::Constant;
use crate::decode::decode;
use crate::format::Field;
use crate::instruction::Instruction;

impl Instruction {
    /// The instruction with one field changed, if the value fits and the result is valid.
    /// A literal that is no longer used is dropped.
    pub fn with_field(&self, field: Field, value: u32) -> Option<Instruction> {
        let at = self.position(field).filter(|at| value <= at.max())?;
        Instruction {
            bits: at.set(self.bits, value),
            ..*self
        }
        .checked()
    }

    /// The instruction with another literal, if it has one and the value fits.
    pub fn with_literal(&self, value: u64) -> Option<Instruction> {
        let literal = match self.literal? {
            Constant::Literal64(_) => Constant::Literal64(value),
            _ => Constant::Literal(value.try_into().ok()?),
        };
        Instruction {
            literal: Some(literal),
            ..*self
        }
        .checked()
    }

    fn checked(self) -> Option<Instruction> {
        decode(self.target(), &self.encode()).ok()
    }
}
