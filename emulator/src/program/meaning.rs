//! What an instruction computes, in terms of the primitives.

use crate::value::{Formula, Number, Plain, ROW_WORDS, Row, Value};

/// From three operands and a flag to a result and a flag. The flag is SCC, a lane's bit of a
/// mask, or an immediate. Operands are zero-extended, and the result is cut to its size afterwards.
///
/// All the functions are made from one expression. All but `tracked` are for when no operand is
/// undefined or has a term. The order is fixed, so that `plain` lies beside the operands.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Meaning {
    pub plain: fn(Plain, Plain, Plain, Plain) -> (Plain, Plain),
    pub tracked: fn(&[Value; 4]) -> (Value, Value),
    /// For the common vector instructions of 32 bits.
    pub rows: Option<OnRows>,
    pub algebra: Algebra,
}

/// What is known of a meaning beside its value in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Algebra {
    Unknown,
    /// It adds and subtracts its operands.
    Linear,
    /// Each bit of the result is the same function of that bit of the operands.
    Bitwise,
    /// It gives only a flag, which says which of two unsigned words is the greater.
    Ordering,
}

/// From three rows and a mask to a row and a mask.
pub(crate) type OnRows = fn(&Row, &Row, &Row, u32, &mut Row) -> u32;

/// Each lane's bit of a mask. A table lets the compiler use vector instructions.
const LANE_BITS: Row = {
    let mut bits = [1; ROW_WORDS];
    let mut lane = 0;
    while lane < ROW_WORDS {
        bits[lane] <<= lane;
        lane += 1;
    }
    bits
};

#[inline(always)]
pub(super) fn on_rows(
    [a, b, c]: [&Row; 3],
    mask_in: u32,
    results: &mut Row,
    meaning: impl Fn(Plain, Plain, Plain, Plain) -> (Plain, Plain),
) -> u32 {
    let mut mask_out = 0;
    for lane in 0..ROW_WORDS {
        let word = |row: &Row| Plain(row[lane].into());
        let flag = Plain((mask_in & LANE_BITS[lane] != 0).into());
        let (result, flag) = meaning(word(a), word(b), word(c), flag);
        results[lane] = result.0 as u32;
        mask_out |= (flag.0 as u32).wrapping_neg() & LANE_BITS[lane];
    }
    mask_out
}

impl Meaning {
    /// The same where a lane's operands are not simply its own words of the sources.
    pub fn by_lane_only(self) -> Meaning {
        Meaning {
            rows: None,
            algebra: Algebra::Unknown,
            ..self
        }
    }

    /// Whether operands that go up evenly over so many lanes are sure to give a result that does.
    #[inline(always)]
    pub fn stays_even(&self, operands: &[Formula; 3], lanes: usize) -> bool {
        match self.algebra {
            Algebra::Unknown | Algebra::Ordering => false,
            Algebra::Linear => true,
            // The bits that vary are then all kept, all inverted or all lost.
            Algebra::Bitwise => {
                let mut rising = operands.iter().filter(|it| it.step != 0);
                let varying = rising.next().map_or(Some(0), |it| it.varying_bits(lanes));
                let mut others = operands.iter().filter(|it| it.step == 0);
                let is_alike = |bits| others.all(|it| [0, bits].contains(&(it.first & bits)));
                rising.next().is_none() && varying.is_some_and(is_alike)
            }
        }
    }

    /// The flag of so many lanes, if operands that go up evenly are sure to give one for all.
    #[inline(always)]
    pub fn common_flag(&self, a: Formula, b: Formula, lanes: usize) -> Option<bool> {
        let flag = |lane| {
            let word = |operand: Formula| Plain(operand.word(lane).into());
            (self.plain)(word(a), word(b), Plain(0), Plain(0)).1.0 != 0
        };
        // Unless one of them wraps round, the two cross once at most.
        let is_monotone = self.algebra == Algebra::Ordering
            && a.varying_bits(lanes).is_some()
            && b.varying_bits(lanes).is_some();
        let first = is_monotone.then(|| flag(0))?;
        (first == flag(lanes - 1)).then_some(first)
    }

    #[inline(always)]
    pub fn of(&self, operands: &[Value; 4]) -> (Value, Value) {
        if !operands.iter().all(|operand| operand.is_plain()) {
            return (self.tracked)(operands);
        }
        let [a, b, c, flag] = operands.map(|operand| Plain(operand.sample()));
        let (result, flag) = (self.plain)(a, b, c, flag);
        (Value::of(result.0), Value::of(flag.0))
    }
}

/// A [`Meaning`]. In the expression, `N` is the type of the numbers.
macro_rules! means {
    (rows |$a:pat_param, $b:pat_param, $flag:pat_param| $body:expr) => {
        means!(rows | $a, $b, _, $flag | $body)
    };
    (rows |$a:pat_param, $b:pat_param, $c:pat_param, $flag:pat_param| $body:expr) => {
        Meaning {
            rows: Some(|a, b, c, mask, results| {
                type N = crate::value::Plain;
                let meaning = |$a: N, $b: N, $c: N, $flag: N| $body;
                crate::program::meaning::on_rows([a, b, c], mask, results, meaning)
            }),
            ..means!(|$a, $b, $c, $flag| $body)
        }
    };
    (|$a:pat_param, $b:pat_param, $flag:pat_param| $body:expr) => {
        means!(|$a, $b, _, $flag| $body)
    };
    (|$a:pat_param, $b:pat_param, $c:pat_param, $flag:pat_param| $body:expr) => {
        Meaning {
            tracked: {
                type N = crate::value::Value;
                |&[$a, $b, $c, $flag]: &[N; 4]| $body
            },
            plain: {
                type N = crate::value::Plain;
                |$a: N, $b: N, $c: N, $flag: N| $body
            },
            rows: None,
            algebra: crate::program::Algebra::Unknown,
        }
    };
}

pub(super) use means;

#[inline(always)]
pub(super) fn unflagged<N: Number>(result: N) -> (N, N) {
    (result, N::of(0))
}

#[inline(always)]
pub(super) fn test<N: Number>(holds: N) -> (N, N) {
    (N::of(0), holds)
}

/// A sum or difference of words, with its carry or borrow.
#[inline(always)]
pub(super) fn carry<N: Number>(result: N) -> (N, N) {
    (result, result.field(32, 1))
}

/// A word as a signed number.
#[inline(always)]
pub(super) fn signed<N: Number>(word: N) -> N {
    word.signed(32)
}

/// A mask of the lowest `count` bits, for a count below 128.
#[inline(always)]
pub(super) fn mask<N: Number>(count: N) -> N {
    count
        .field(6, 1)
        .select(N::of(u64::MAX), (N::of(1) << count) - 1)
}

/// The lowest `count` bits, sign-extended.
pub(super) fn extend<N: Number>(value: N, count: N) -> N {
    let sign = (mask(count) >> 1) + 1;
    ((value & mask(count)) ^ sign) - sign
}

/// The position of the lowest set bit, or -1.
pub(super) fn lowest_bit<N: Number>(value: N) -> N {
    value
        .is_zero()
        .select(N::of(u64::MAX), (!value & (value - 1)).count_ones())
}

#[inline(always)]
pub(super) fn least<N: Number>(a: N, b: N) -> N {
    a.less(b).select(a, b)
}

#[inline(always)]
pub(super) fn most<N: Number>(a: N, b: N) -> N {
    a.less(b).select(b, a)
}

#[inline(always)]
pub(super) fn least_signed<N: Number>(a: N, b: N) -> N {
    a.less_signed(b).select(a, b)
}

#[inline(always)]
pub(super) fn most_signed<N: Number>(a: N, b: N) -> N {
    a.less_signed(b).select(b, a)
}

/// A comparison of `a` with `b` by its mnemonic's end, such as `lt_u32`, and the operands' dwords.
#[rustfmt::skip]
pub(super) fn comparison(name: &str) -> Option<(u8, Meaning)> {
    let (relation, kind) = name.split_once('_')?;
    macro_rules! ordered {
        (|$a:ident, $b:ident| $less:expr) => {
            match relation {
                "lt" => means!(rows |$a, $b, _| test($less)),
                "gt" => means!(rows |$b, $a, _| test($less)),
                "ge" => means!(rows |$a, $b, _| test($less ^ 1)),
                "le" => means!(rows |$b, $a, _| test($less ^ 1)),
                _ => return None,
            }
        };
    }
    let dwords = match kind { "u32" | "i32" => 1, "u64" | "i64" => 2, _ => return None };
    Some((dwords, match (relation, kind) {
        ("f", _) => means!(|_, _, _| test(N::of(0))),
        ("t", _) => means!(|_, _, _| test(N::of(1))),
        ("eq", _) => means!(rows |a, b, _| test(a.equals(b))),
        ("ne" | "lg", _) => means!(rows |a, b, _| test(a.equals(b) ^ 1)),
        (_, "i32") => ordered!(|a, b| (a ^ 1 << 31).less(b ^ 1 << 31)),
        (_, "i64") => ordered!(|a, b| a.less_signed(b)),
        (_, "u32") => Meaning { algebra: Algebra::Ordering, ..ordered!(|a, b| a.less(b)) },
        _ => ordered!(|a, b| a.less(b)),
    }))
}

/// What an atomic leaves in memory, from the old value, the data and the second data.
#[rustfmt::skip]
pub(super) fn atomic(operation: &str, kind: &str) -> Option<Meaning> {
    Some(match (operation, kind) {
        (_, _) if !matches!(kind, "b32" | "u32" | "i32" | "b64" | "u64" | "i64") => return None,
        ("add", _) => means!(|old, data, _| unflagged(old + data)),
        ("sub", _) => means!(|old, data, _| unflagged(old - data)),
        ("rsub", _) => means!(|old, data, _| unflagged(data - old)),
        ("sub_clamp" | "csub", _) => means!(|old, data, _| unflagged(old - least(old, data))),
        ("cond_sub", _) => means!(|old, data, _| unflagged(old.less(data).select(old, old - data))),
        ("inc", _) => means!(|old, data, _| unflagged(old.less(data).select(old + 1, N::of(0)))),
        ("dec", _) => means!(|old, data, _| unflagged((old.is_zero() | data.less(old)).select(data, old - 1))),
        ("and", _) => means!(|old, data, _| unflagged(old & data)),
        ("or", _) => means!(|old, data, _| unflagged(old | data)),
        ("xor", _) => means!(|old, data, _| unflagged(old ^ data)),
        ("mskor", _) => means!(|old, cleared, set, _| unflagged(old & !cleared | set)),
        ("swap" | "storexchg", _) => means!(|_, data, _| unflagged(data)),
        ("cmpswap" | "cmpstore", _) => means!(|old, new, wanted, _| unflagged(old.equals(wanted).select(new, old))),
        ("cmpst", _) => means!(|old, wanted, new, _| unflagged(old.equals(wanted).select(new, old))),
        ("min", "i32") => means!(|old, data, _| unflagged(least_signed(signed(old), signed(data)))),
        ("max", "i32") => means!(|old, data, _| unflagged(most_signed(signed(old), signed(data)))),
        ("min", "i64") => means!(|old, data, _| unflagged(least_signed(old, data))),
        ("max", "i64") => means!(|old, data, _| unflagged(most_signed(old, data))),
        ("min", _) => means!(|old, data, _| unflagged(least(old, data))),
        ("max", _) => means!(|old, data, _| unflagged(most(old, data))),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_flag_is_that_of_every_lane() {
        let firsts = [0, 1, 63, 64, 252, 1 << 31, u32::MAX - 40, u32::MAX];
        let steps = [0, 1, 4, 1 << 26, 1 << 31, 4_u32.wrapping_neg()];
        let formulas = firsts
            .map(|first| steps.map(|step| Formula::even(first, step)))
            .concat();
        let mut answers = 0;
        for relation in ["lt", "le", "gt", "ge", "eq", "ne"] {
            for kind in ["u32", "i32"] {
                let (_, meaning) = comparison(&format!("{relation}_{kind}")).unwrap();
                for (&a, &b) in formulas
                    .iter()
                    .flat_map(|a| formulas.iter().map(move |b| (a, b)))
                {
                    let Some(flag) = meaning.common_flag(a, b, 64) else {
                        continue;
                    };
                    answers += 1;
                    for lane in 0..64 {
                        let [a, b] = [a, b].map(|it| Value::from(it.word(lane)));
                        let (_, found) = meaning.of(&[a, b, Value::ZERO, Value::ZERO]);
                        assert_eq!(found, flag.into(), "{relation} {a:?} {b:?}");
                    }
                }
            }
        }
        assert!(answers > 1000, "{answers}");
    }
}
