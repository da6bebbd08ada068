//! C's binary operators and integer literals, which SP3 and `#if` share.

use crate::token::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    LogicalAnd,
    LogicalOr,
}

use Operator::*;

impl Operator {
    pub fn of_token(kind: Kind) -> Option<Operator> {
        Some(match kind {
            Kind::OrOr => LogicalOr,
            Kind::AndAnd => LogicalAnd,
            Kind::Or => Or,
            Kind::Xor => Xor,
            Kind::And => And,
            Kind::Equal => Equal,
            Kind::NotEqual => NotEqual,
            Kind::Less => Less,
            Kind::LessEqual => LessEqual,
            Kind::Greater => Greater,
            Kind::GreaterEqual => GreaterEqual,
            Kind::ShiftLeft => ShiftLeft,
            Kind::ShiftRight => ShiftRight,
            Kind::Plus => Add,
            Kind::Minus => Subtract,
            Kind::Star => Multiply,
            Kind::Slash => Divide,
            Kind::Percent => Remainder,
            _ => return None,
        })
    }

    /// A higher one binds more tightly.
    pub fn precedence(self) -> u8 {
        match self {
            LogicalOr => 0,
            LogicalAnd => 1,
            Or => 2,
            Xor => 3,
            And => 4,
            Equal | NotEqual => 5,
            Less | LessEqual | Greater | GreaterEqual => 6,
            ShiftLeft | ShiftRight => 7,
            Add | Subtract => 8,
            Multiply | Divide | Remainder => 9,
        }
    }

    /// The operator of an assignment such as `+=`.
    pub fn of_assignment(text: &str) -> Operator {
        match text {
            "+=" => Add,
            "-=" => Subtract,
            "*=" => Multiply,
            "/=" => Divide,
            "%=" => Remainder,
            "<<=" => ShiftLeft,
            ">>=" => ShiftRight,
            "&=" => And,
            "|=" => Or,
            "^=" => Xor,
            _ => unreachable!("the lexer has no assignment `{text}`"),
        }
    }

    /// Works on 64-bit values, widened so that the caller can see an overflow. A shift count is
    /// from 0 to 63. `None` for a division by zero.
    pub fn apply(self, left: i128, right: i128) -> Option<i128> {
        Some(match self {
            Add => left + right,
            Subtract => left - right,
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
            ShiftLeft => left << right,
            ShiftRight => left >> right,
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            Less => (left < right).into(),
            LessEqual => (left <= right).into(),
            Greater => (left > right).into(),
            GreaterEqual => (left >= right).into(),
            Equal => (left == right).into(),
            NotEqual => (left != right).into(),
            LogicalAnd => (left != 0 && right != 0).into(),
            LogicalOr => (left != 0 || right != 0).into(),
        })
    }

    /// The result, if the left side alone decides it.
    pub fn short_circuit(self, left: bool) -> Option<bool> {
        matches!((self, left), (LogicalAnd, false) | (LogicalOr, true)).then_some(left)
    }

    pub fn gives_truth(self) -> bool {
        matches!(
            self,
            Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | LogicalAnd | LogicalOr
        )
    }
}

/// Reads a decimal, hex, octal or binary integer. One of 2^63 or more keeps its bits.
pub(crate) fn parse_integer(text: &str) -> Result<i64, String> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, digits),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(bits) => Ok(bits as i64),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(format!("`{text}` does not fit in 64 bits"))
        }
        Err(_) if radix == 16 && text.contains(['+', '-']) => Err(format!(
            "C reads `{text}` as one number; put a blank before the sign"
        )),
        Err(_) => Err(format!("`{text}` is not a valid integer")),
    }
}
