//! What stands in an operand's place.

use crate::register::Register;

/// An operand as it is written, with its source modifiers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Argument {
    /// The register or number.
    pub value: Value,
    /// `neg(...)`, which flips a float's sign after `abs`.
    pub neg: bool,
    /// `abs(...)`, which clears a float's sign.
    pub abs: bool,
}

/// A register or a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Registers. A single one may stand for as many as the operand needs.
    Register(Register),
    /// Half of a VGPR: `v0.l`, or with `true` `v0.h`.
    Half(Register, bool),
    /// An integer, to be encoded in the shortest way.
    Integer(i64),
    /// A float, to be encoded in the shortest way.
    Float(f64),
    /// `lit(...)`: a 32-bit literal, even if an inline constant would do.
    Literal(u32),
    /// `lit64(...)`: a 64-bit literal, which only gfx12.1 has.
    Literal64(u64),
    /// `off`: no address register.
    Off,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Argument {
        Argument {
            value,
            neg: false,
            abs: false,
        }
    }
}
