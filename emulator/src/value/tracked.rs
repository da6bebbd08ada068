//! Numbers that know which of their bits are undefined, and how they depend on the inputs.

use std::hash::{Hash, Hasher};

use super::domain::{Operand, Term, ask};
use super::number::{Number, Operators, Plain, operators};
use super::primitive::Primitive;
use crate::vocabulary::{Input, Word, low_bits};

/// What a register, a pair of them or a word of memory holds.
///
/// There are three ways to its bits. [`Value::decide`] is for whatever steers the run,
/// [`Value::passes`] for a check, and [`Value::sample`] for wording and warnings alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    /// Undefined bits are zero here, and in the term.
    bits: u64,
    undefined: u64,
    term: Term,
}

/// In one piece, as a machine's digest takes in a hundred of them.
impl Hash for Value {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let parts = [self.bits, self.undefined, self.term.0.into()];
        hasher.write(parts.map(u64::to_ne_bytes).as_flattened());
    }
}

impl Value {
    pub const ZERO: Value = Value::from_parts(0, 0, Term::NONE);
    pub const UNDEFINED: Value = Value::undefined_in(u32::MAX);

    pub const fn undefined_in(mask: u32) -> Value {
        Value::from_parts(0, mask as u64, Term::NONE)
    }

    #[inline(always)]
    pub const fn from_parts(bits: u64, undefined: u64, term: Term) -> Value {
        Value {
            bits,
            undefined,
            term,
        }
    }

    /// An input that is `sample` in this run.
    pub fn input(input: Input, sample: u32) -> Value {
        let term = ask(|domain| domain.inputs(input, &[sample]));
        Value::from_parts(sample.into(), 0, term.unwrap_or_default())
    }

    /// The inputs from `first` on, if a domain follows the run.
    pub fn inputs(first: Input, samples: &[u32]) -> Option<impl Iterator<Item = Value>> {
        let term = ask(|domain| domain.inputs(first, samples))?;
        let numbered = samples.iter().zip(term.0..);
        Some(numbered.map(|(&sample, term)| Value::from_parts(sample.into(), 0, Term(term))))
    }

    #[inline(always)]
    pub fn sample(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    pub fn undefined(self) -> u64 {
        self.undefined
    }

    #[inline(always)]
    pub fn term(self) -> Term {
        self.term
    }

    /// The low word, for showing.
    pub fn word(self) -> Word {
        Word {
            value: self.bits as u32,
            undefined: self.undefined as u32,
        }
    }

    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.undefined | u64::from(self.term.0) == 0
    }

    /// The same as `&`, but quick where only other bits are undefined.
    #[inline(always)]
    pub fn masked(self, mask: u64) -> Value {
        if self.term != Term::NONE && mask != 0 {
            return self & mask;
        }
        Value::from_parts(self.bits & mask, self.undefined & mask, Term::NONE)
    }

    /// The defined bits that are set for some input, and perhaps more.
    pub fn possible_ones(self) -> u64 {
        match self.term {
            Term::NONE => self.bits,
            term => self.bits | ask(|domain| domain.varying_bits(term)).unwrap_or(0),
        }
    }

    /// A select that never forks the run. Where this defined bit depends on the inputs, what is
    /// undefined on either side is undefined in the result.
    pub fn blend(self, if_true: Value, if_false: Value) -> Value {
        if self.term == Term::NONE {
            return if self.bits == 1 { if_true } else { if_false };
        }
        let undefined = if_true.undefined | if_false.undefined;
        let defined = |value: Value| Value::from_parts(value.bits, 0, value.term);
        Value {
            undefined,
            ..self.select(defined(if_true), defined(if_false)) & !undefined
        }
    }

    fn operand(self) -> Operand {
        Operand {
            term: self.term,
            bits: self.bits,
        }
    }

    /// The bits, on which the rest of the run may depend. Undefined ones are zero.
    #[inline(always)]
    pub fn decide(self) -> u64 {
        if self.term != Term::NONE {
            self.tell_decision();
        }
        self.bits
    }

    #[cold]
    fn tell_decision(self) {
        ask(|domain| domain.decide(self.operand()));
    }

    /// Decides whether some defined bit is set.
    #[inline(always)]
    pub fn is_set(self) -> bool {
        Value {
            undefined: 0,
            ..self
        }
        .is_zero()
        .decide()
            == 0
    }

    /// Whether a check passes that wants this to be zero. If it does, a domain looks for inputs
    /// with which it would not.
    #[inline(always)]
    pub fn passes(self) -> bool {
        self.bits | self.undefined == 0 && self.passes_bit_by_bit()
    }

    /// The same where each bit is a matter of its own, so that a wrong one must not hide another.
    #[inline(always)]
    pub fn passes_bit_by_bit(self) -> bool {
        if self.term != Term::NONE {
            ask(|domain| domain.require_zero(self.term));
        }
        self.bits | self.undefined == 0
    }

    /// Whether a check passes that wants the bits under `mask` to be those of `expected`.
    #[inline(always)]
    pub fn matches(self, expected: Value, mask: u64) -> bool {
        // A check that fails in this run needs no term.
        let wrong = self.bits ^ expected.bits | self.undefined | expected.undefined;
        wrong & mask == 0 && ((self ^ expected) & mask).passes()
    }

    /// Whether some input goes into both.
    pub fn shares_inputs_with(self, other: Value) -> bool {
        ask(|domain| domain.share_inputs([self.term, other.term])) == Some(true)
    }

    /// Says that hardware produces only inputs for which this is 1.
    pub fn assume(self) {
        if self.term != Term::NONE {
            ask(|domain| domain.assume(self.term));
        }
    }

    #[inline(never)]
    fn merge_terms(self, other: Value, mask: u64) -> Value {
        self.masked(!mask) | other.masked(mask)
    }

    #[inline(never)]
    fn apply_tracked(primitive: Primitive, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands;
        let bits = [a.bits, b.bits, c.bits];
        let open = [a.undefined, b.undefined, c.undefined];
        let result = primitive.on(bits);
        if a.term.0 | b.term.0 | c.term.0 == 0 {
            let undefined = primitive.open_bits(bits, open);
            return Value::from_parts(result & !undefined, undefined, Term::NONE);
        }
        if primitive == Primitive::Select && open[2] & 1 == 0 && open[0] | open[1] != 0 {
            return operands[1 - (operands[2] & 1).decide() as usize];
        }
        let undefined = if open == [0; 3] {
            0
        } else {
            undefined_for_any_input(primitive, operands)
        };
        let term = ask(|domain| domain.apply(primitive, operands.map(Value::operand), result));
        let whole = Value::from_parts(result, 0, term.unwrap_or_default());
        match undefined {
            0 => whole,
            _ => Value {
                undefined,
                ..whole & !undefined
            },
        }
    }
}

/// The result bits that an undefined bit reaches for some input, and perhaps more. What is called
/// defined must be so for all inputs, or a proof would rest on the sample.
fn undefined_for_any_input(primitive: Primitive, operands: [Value; 3]) -> u64 {
    use Primitive::{
        Add, And, Multiply, Or, ReverseBits, ShiftLeft, ShiftRight, ShiftRightSigned, Subtract, Xor,
    };
    let varying = operands.map(|operand| match operand.term {
        Term::NONE => 0,
        term => ask(|domain| domain.varying_bits(term)).unwrap_or(0),
    });
    let (bits, undefined) = (operands.map(|it| it.bits), operands.map(|it| it.undefined));
    let either = undefined[0] | undefined[1];
    let reach = match primitive {
        And | Or | Xor => either,
        Add | Subtract | Multiply => either | either.wrapping_neg(),
        ShiftLeft | ShiftRight | ShiftRightSigned | ReverseBits
            if varying[1] == 0 && undefined[1] == 0 =>
        {
            primitive.open_bits(bits, undefined)
        }
        _ => u64::MAX,
    };
    reach & primitive.open_bits(bits, std::array::from_fn(|at| undefined[at] | varying[at]))
}

impl Number for Value {
    #[inline(always)]
    fn of(bits: u64) -> Value {
        Value::from_parts(bits, 0, Term::NONE)
    }

    #[inline(always)]
    fn apply(primitive: Primitive, [a, b, c]: [Value; 3]) -> Value {
        if a.is_plain() & b.is_plain() & c.is_plain() {
            Value::of(primitive.on([a.bits, b.bits, c.bits]))
        } else {
            Value::apply_tracked(primitive, [a, b, c])
        }
    }

    /// Much of what a handler moves is undefined, and is only taken apart and put together.
    #[inline]
    fn field(self, shift: u32, bits: u32) -> Value {
        if self.term != Term::NONE {
            return self >> u64::from(shift) & low_bits(bits);
        }
        let field = |number| Plain(number).field(shift, bits).0;
        Value::from_parts(field(self.bits), field(self.undefined), Term::NONE)
    }

    #[inline]
    fn join(self, high: Value) -> Value {
        if self.term != Term::NONE || high.term != Term::NONE {
            return self | high << 32;
        }
        let bits = self.bits | high.bits << 32;
        let undefined = (self.undefined | high.undefined << 32) & !bits;
        Value::from_parts(bits, undefined, Term::NONE)
    }

    /// Hardware registers are often partly undefined, and are written a field at a time.
    #[inline(always)]
    fn merge(self, other: Value, mask: u64) -> Value {
        if self.term != Term::NONE || other.term != Term::NONE {
            return self.merge_terms(other, mask);
        }
        let merged = |kept, taken| Plain(kept).merge(Plain(taken), mask).0;
        let undefined = merged(self.undefined, other.undefined);
        Value::from_parts(merged(self.bits, other.bits), undefined, Term::NONE)
    }
}

operators!(Value);

impl From<u32> for Value {
    #[inline(always)]
    fn from(word: u32) -> Value {
        Value::of(word.into())
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(truth: bool) -> Value {
        Value::of(truth.into())
    }
}
