//! The state of encoding one instruction.

use crate::format::Field;
use crate::instruction::Instruction;
use crate::register::Register;

/// An instruction on its way to being complete.
pub(super) struct Encoder {
    pub instruction: Instruction,
    pub wave64: bool,
    /// The scalar registers that a vector ALU instruction reads.
    pub scalars: Vec<Register>,
}

impl Encoder {
    pub fn read_scalar(&mut self, register: Register) {
        if !register.is("null") && !self.scalars.contains(&register) {
            self.scalars.push(register);
        }
    }

    pub fn set(&mut self, field: Field, value: u32) {
        if let Some(at) = self.instruction.layout.field(field) {
            self.instruction.bits = at.set(self.instruction.bits, value);
        }
    }
}
