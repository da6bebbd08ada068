//! What an expression stands for, and the operators.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Number(u32),
    /// A name that the files do not define: an array, a constant or a variable from elsewhere.
    Name(&'a str),
    /// `sizeof` of such a name.
    SizeOf(&'a str),
    /// A pointer that is not null.
    Address,
    Unknown,
}

impl<'a> Value<'a> {
    pub(super) fn truth(self) -> Option<bool> {
        match self {
            Value::Number(number) => Some(number != 0),
            Value::Address | Value::SizeOf(_) => Some(true),
            Value::Name(_) | Value::Unknown => None,
        }
    }

    /// As a type that holds only these bits has it.
    pub(super) fn within(self, mask: u32) -> Value<'a> {
        match self {
            Value::Number(number) => Value::Number(number & mask),
            _ if mask == u32::MAX => self,
            _ => Value::Unknown,
        }
    }

    /// Types are not followed, so a result that is negative or has over 32 bits is unknown.
    pub(super) fn combine(self, operator: &str, other: Value) -> Value<'a> {
        let is_chip = |name: &str| name.starts_with("CHIP_");
        let result = match (self, other) {
            (Value::Number(left), Value::Number(right)) => arithmetic(left, operator, right),
            // The members of the one enumeration that the driver compares.
            (Value::Name(left), Value::Name(right)) if is_chip(left) && is_chip(right) => {
                match operator {
                    "==" => Some(u32::from(left == right)),
                    "!=" => Some(u32::from(left != right)),
                    _ => None,
                }
            }
            _ => None,
        };
        result.map_or(Value::Unknown, Value::Number)
    }
}

pub(super) fn arithmetic(left: u32, operator: &str, right: u32) -> Option<u32> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "<<" => left.checked_mul(1u32.checked_shl(right)?),
        ">>" => left.checked_shr(right),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<" => Some((left < right).into()),
        ">" => Some((left > right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        _ => None,
    }
}
