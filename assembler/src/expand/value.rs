//! What an expression can be.

use std::fmt;

use cwsr_isa::{Argument, HardwareRegister, Register, Symbol};

use crate::token::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LabelKey {
    pub name: Name,
    /// The expansion that it is private to.
    pub call: Option<u32>,
    /// Its place in an array of labels.
    pub index: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Integer(i64),
    /// A predefined number. It keeps its name, so that `th:` and `scope:` can refuse another's.
    Symbol(Symbol),
    Float(f64),
    Register(Register),
    HardwareRegister(&'static HardwareRegister),
    /// What only an instruction can take: `off`, `lit(1)`, `abs(v0)`.
    Operand(Argument),
    Label(LabelKey),
    /// What `label name[length]` declares.
    Labels(LabelKey, i64),
    /// The result of a function that returns nothing, or a `var` that has no value yet.
    Nothing,
    /// The result of an error that has been reported. It causes no further ones.
    Spoiled,
}

impl Value {
    pub fn integer(self) -> Option<i64> {
        match self {
            Value::Integer(integer) => Some(integer),
            Value::Symbol(symbol) => Some(symbol.value.into()),
            _ => None,
        }
    }

    pub fn argument(self) -> Option<Argument> {
        match self {
            Value::Register(register) => Some(cwsr_isa::Value::Register(register).into()),
            Value::Float(float) => Some(cwsr_isa::Value::Float(float).into()),
            Value::Operand(argument) => Some(argument),
            _ => self
                .integer()
                .map(|integer| cwsr_isa::Value::Integer(integer).into()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Integer(integer @ -64..=64) => write!(f, "{integer}"),
            Value::Integer(integer @ ..-64) => write!(f, "-{:#x}", integer.unsigned_abs()),
            Value::Integer(integer) => write!(f, "{integer:#x}"),
            Value::Symbol(symbol) => write!(f, "`{}`", symbol.name),
            Value::Float(float) => write!(f, "{float:?}"),
            Value::Register(register) => write!(f, "`{register}`"),
            Value::HardwareRegister(register) => {
                write!(f, "the hardware register {}", register.name())
            }
            Value::Operand(_) => f.write_str("an operand of an instruction"),
            Value::Label(_) => f.write_str("a label"),
            Value::Labels(..) => f.write_str("an array of labels"),
            Value::Nothing | Value::Spoiled => f.write_str("something that has no value"),
        }
    }
}
