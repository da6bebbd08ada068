//! Inline constants and literals.

use crate::argument::Value;
use crate::row::Type;

pub(crate) const LITERAL_CODE: u32 = 255;
pub(crate) const LITERAL64_CODE: u32 = 254;
const FIRST_FLOAT_CODE: u32 = 240;

/// The inline floats. The last is the hardware's 1/(2 pi), which is one ulp short.
pub(crate) const FLOATS: [f64; 9] = [
    0.5,
    -0.5,
    1.0,
    -1.0,
    2.0,
    -2.0,
    4.0,
    -4.0,
    f64::from_bits(0x3fc4_5f30_6dc9_c882),
];

/// A constant as it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constant {
    /// An operand number.
    Inline(u32),
    Literal(u32),
    Literal64(u64),
}

impl Constant {
    /// Picks the shortest encoding, or says why there is none. `wide` allows a 64-bit literal.
    pub fn encode(value: Value, kind: Type, wide: bool) -> Result<Constant, String> {
        let bits = match value {
            Value::Literal(word) => return Ok(Constant::Literal(word)),
            Value::Literal64(bits) if wide && kind.words() == 2 => {
                return Ok(Constant::Literal64(bits));
            }
            Value::Literal64(_) => return Err("this operand takes no 64-bit literal".into()),
            Value::Float(float) => return encode_float(float, kind, wide),
            Value::Integer(integer) => integer,
            Value::Register(_) | Value::Half(..) | Value::Off => {
                return Err("expected a number".into());
            }
        };
        if kind.words() == 2 {
            return encode_64(bits, kind, wide);
        }
        let width = if matches!(kind, Type::B16 | Type::F16) {
            16
        } else {
            32
        };
        if !(-1 << (width - 1)..1 << width).contains(&bits) {
            return Err(format!(
                "{} does not fit in a {width}-bit operand",
                number(bits)
            ));
        }
        let (signed, word) = match kind {
            // The hardware reads an integer's inline constant as 32 bits, so 0xffff is not -1.
            Type::B16 => (bits, bits as u32),
            Type::F16 => ((bits as i16).into(), (bits as u16).into()),
            _ => ((bits as i32).into(), bits as u32),
        };
        let inline = inline_integer(signed).or_else(|| inline_float(word.into(), kind));
        Ok(inline.map_or(Constant::Literal(word), Constant::Inline))
    }

    /// The plainest way to write this constant so that it encodes as it is.
    pub fn value(self, kind: Type, wide: bool) -> Option<Value> {
        let (plain, forced) = match self {
            Constant::Inline(code @ 128..=192) => {
                return Some(Value::Integer(i64::from(code) - 128));
            }
            Constant::Inline(code @ 193..=208) => {
                return Some(Value::Integer(192 - i64::from(code)));
            }
            Constant::Inline(code) => {
                let float = FLOATS.get(code.checked_sub(FIRST_FLOAT_CODE)? as usize)?;
                return Some(Value::Float(*float));
            }
            Constant::Literal(word) if matches!(kind, Type::I64 | Type::B16) => {
                ((word as i32).into(), Value::Literal(word))
            }
            Constant::Literal(word) => (word.into(), Value::Literal(word)),
            Constant::Literal64(bits) => (bits as i64, Value::Literal64(bits)),
        };
        let plain = Value::Integer(plain);
        Some(if Constant::encode(plain, kind, wide) == Ok(self) {
            plain
        } else {
            forced
        })
    }
}

fn encode_64(bits: i64, kind: Type, wide: bool) -> Result<Constant, String> {
    if let Some(code) = inline_integer(bits).or_else(|| inline_float(bits as u64, kind)) {
        return Ok(Constant::Inline(code));
    }
    let fits = match kind {
        // As in LLVM, 32 bits given for a double are its high half.
        Type::F64 => (i32::MIN.into()..=u32::MAX.into()).contains(&bits),
        _ if wide => (0..=i32::MAX.into()).contains(&bits),
        Type::I64 => i32::try_from(bits).is_ok(),
        _ => u32::try_from(bits).is_ok(),
    };
    if fits {
        Ok(Constant::Literal(bits as u32))
    } else if kind == Type::F64 && bits as u32 == 0 {
        Ok(Constant::Literal((bits >> 32) as u32))
    } else if wide {
        Ok(Constant::Literal64(bits as u64))
    } else if kind == Type::F64 {
        Err(format!(
            "{} does not fit: a literal holds only a double's high half",
            number(bits)
        ))
    } else {
        let extension = if kind == Type::I64 { "sign" } else { "zero" };
        Err(format!(
            "{} does not fit: this 64-bit operand takes only a {extension}-extended 32-bit literal",
            number(bits)
        ))
    }
}

fn encode_float(float: f64, kind: Type, wide: bool) -> Result<Constant, String> {
    let Some(bits) = float_bits(float, kind) else {
        return Err(format!("{float:?} does not fit this operand"));
    };
    if let Some(code) = inline_float(bits, kind).or((bits == 0).then_some(128)) {
        return Ok(Constant::Inline(code));
    }
    match kind {
        Type::F64 if bits as u32 == 0 => Ok(Constant::Literal((bits >> 32) as u32)),
        Type::F64 if wide => Ok(Constant::Literal64(bits)),
        Type::F64 | Type::B64 | Type::I64 => Err(format!(
            "{float:?} does not fit in this operand's 32-bit literal"
        )),
        _ => Constant::encode(Value::Integer(bits as i64), kind, wide),
    }
}

fn inline_integer(integer: i64) -> Option<u32> {
    match integer {
        0..=64 => Some(128 + integer as u32),
        -16..=-1 => Some((192 - integer) as u32),
        _ => None,
    }
}

fn inline_float(bits: u64, kind: Type) -> Option<u32> {
    let position = FLOATS
        .iter()
        .position(|&float| float_bits(float, kind) == Some(bits))?;
    Some(FIRST_FLOAT_CODE + position as u32)
}

/// Rounds to the operand's precision. `None` if that overflows or leaves nothing.
pub(crate) fn float_bits(float: f64, kind: Type) -> Option<u64> {
    match kind {
        Type::B16 | Type::Words(_) => None,
        Type::F16 => half_bits(float).map(u64::from),
        Type::B32 | Type::F32 => {
            let single = float as f32;
            let kept = single.is_finite() && (single == 0.0) == (float == 0.0);
            kept.then(|| single.to_bits().into())
        }
        Type::B64 | Type::I64 | Type::F64 => float.is_finite().then(|| float.to_bits()),
    }
}

fn half_bits(float: f64) -> Option<u16> {
    let sign = u16::from(float.is_sign_negative()) << 15;
    let exponent = ((float.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(-14, 16);
    // The significand's leading one carries into the exponent field, also when rounding up.
    let significand = (float.abs() * 2f64.powi(10 - exponent))
        .round_ties_even()
        .min(4096.0);
    let magnitude = ((exponent + 14) << 10) + significand as i32;
    (magnitude < 0x7c00 && (magnitude == 0) == (float == 0.0)).then_some(sign | magnitude as u16)
}

/// Writes small numbers in decimal and large ones in hex.
pub(crate) fn number(value: i64) -> String {
    match value {
        -64..=64 => value.to_string(),
        ..-64 => format!("-{:#x}", value.unsigned_abs()),
        _ => format!("{value:#x}"),
    }
}
