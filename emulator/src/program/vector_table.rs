//! What each vector integer instruction computes in one lane.

use super::meaning::{
    Algebra, Meaning, carry, comparison, extend, least, least_signed, lowest_bit, mask, means,
    most, most_signed, signed, unflagged,
};
use crate::value::Number;
use crate::vocabulary::low_bits;

/// What the flags of a lane are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Masks {
    Unused,
    Select,
    CarryOut,
    CarryInAndOut,
    Compare,
}

/// Sizes in dwords (the result, then three sources), the use of lane masks, and the meaning.
pub(super) type Row = ([u8; 4], Masks, Meaning);

/// An instruction with some operand of 16 bits.
#[derive(Clone, Copy)]
pub(super) struct HalfRow {
    pub row: Row,
    pub has_narrow_source: [bool; 3],
    pub has_narrow_result: bool,
    pub is_signed: bool,
}

/// A row of so many words that is too rare to be worth a loop over lanes of its own.
macro_rules! rare {
    ($sizes:expr, |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        (
            $sizes,
            Masks::Unused,
            means!(|$a, $b, $c, _| unflagged($body)),
        )
    };
}

/// `name` lacks the `v_`.
#[rustfmt::skip]
pub(super) fn row(name: &str) -> Option<Row> {
    use Masks::{CarryInAndOut, CarryOut, Select, Unused};
    if let Some(relation) = name.strip_prefix("cmp_").or_else(|| name.strip_prefix("cmpx_")) {
        return comparison(relation).map(|(dwords, meaning)| ([0, dwords, dwords, 0], Masks::Compare, meaning));
    }
    macro_rules! word {
        (|$a:ident| $body:expr) => { ([1, 1, 0, 0], Unused, means!(rows |$a, _, _| unflagged($body))) };
        (|$a:ident, $b:ident| $body:expr) => { ([1, 1, 1, 0], Unused, means!(rows |$a, $b, _| unflagged($body))) };
        (|$a:ident, $b:ident, $c:ident| $body:expr) => { ([1, 1, 1, 1], Unused, means!(rows |$a, $b, $c, _| unflagged($body))) };
    }
    let with = |algebra, (sizes, masks, meaning): Row| (sizes, masks, Meaning { algebra, ..meaning });
    let linear = |row| with(Algebra::Linear, row);
    let bitwise = |row| with(Algebra::Bitwise, row);
    Some(match name {
        "mov_b32" => word!(|a| a),
        "not_b32" => bitwise(word!(|a| !a)),
        "bfrev_b32" => word!(|a| a.reverse_bits().high()),
        "clz_i32_u32" => word!(|a| lowest_bit(a.reverse_bits().high())),
        "ctz_i32_b32" => word!(|a| lowest_bit(a)),
        "cls_i32" => word!(|a| lowest_bit((a ^ (a >> 31).signed(1)).low().reverse_bits().high())),
        "add_nc_u32" | "add_nc_i32" => linear(word!(|a, b| a + b)),
        "sub_nc_u32" | "sub_nc_i32" => linear(word!(|a, b| a - b)),
        "subrev_nc_u32" => linear(word!(|a, b| b - a)),
        "and_b32" => bitwise(word!(|a, b| a & b)),
        "or_b32" => bitwise(word!(|a, b| a | b)),
        "xor_b32" => bitwise(word!(|a, b| a ^ b)),
        "xnor_b32" => bitwise(word!(|a, b| !(a ^ b))),
        "lshlrev_b32" => word!(|a, b| b << (a & 31)),
        "lshrrev_b32" => word!(|a, b| b >> (a & 31)),
        "ashrrev_i32" => word!(|a, b| signed(b) >> (a & 31)),
        "min_u32" => word!(|a, b| least(a, b)),
        "max_u32" => word!(|a, b| most(a, b)),
        "min_i32" => word!(|a, b| least_signed(signed(a), signed(b))),
        "max_i32" => word!(|a, b| most_signed(signed(a), signed(b))),
        "mul_u32_u24" => word!(|a, b| product24(a, b)),
        "mul_i32_i24" => word!(|a, b| signed_product24(a, b)),
        "mul_hi_u32_u24" => word!(|a, b| product24(a, b).high()),
        "mul_hi_i32_i24" => word!(|a, b| signed_product24(a, b).high()),
        "mul_lo_u32" | "mul_lo_i32" => word!(|a, b| a * b),
        "mul_hi_u32" => word!(|a, b| (a * b).high()),
        "mul_hi_i32" => word!(|a, b| (signed(a) * signed(b)).high()),
        "bcnt_u32_b32" => word!(|a, b| a.count_ones() + b),
        // The third operand is supplied: half of a mask of the lanes below this one.
        "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => ([1, 1, 1, 0], Unused, means!(rows |a, b, below, _| unflagged((a & below).count_ones() + b))),
        "bfm_b32" => word!(|a, b| mask(a & 31) << (b & 31)),
        "mad_u32_u24" => word!(|a, b, c| product24(a, b) + c),
        "mad_i32_i24" => word!(|a, b, c| signed_product24(a, b) + c),
        "mad_u32" => word!(|a, b, c| a * b + c),
        "add3_u32" => linear(word!(|a, b, c| a + b + c)),
        "lshl_add_u32" => word!(|a, b, c| (a << (b & 31)) + c),
        "add_lshl_u32" => word!(|a, b, c| (a + b) << (c & 31)),
        "lshl_or_b32" => word!(|a, b, c| a << (b & 31) | c),
        "and_or_b32" => bitwise(word!(|a, b, c| a & b | c)),
        "or3_b32" => bitwise(word!(|a, b, c| a | b | c)),
        "xor3_b32" => bitwise(word!(|a, b, c| a ^ b ^ c)),
        "xad_u32" => word!(|a, b, c| (a ^ b) + c),
        "bfi_b32" => bitwise(word!(|a, b, c| a & b | !a & c)),
        "bfe_u32" => word!(|a, b, c| a >> (b & 31) & mask(c & 31)),
        "bfe_i32" => word!(|a, b, c| extend(signed(a).shift_right_signed(b & 31), c & 31)),
        "alignbit_b32" => word!(|a, b, c| b.join(a) >> (c & 31)),
        "alignbyte_b32" => word!(|a, b, c| b.join(a) >> ((c & 3) << 3)),
        "min3_u32" => word!(|a, b, c| least(least(a, b), c)),
        "max3_u32" => word!(|a, b, c| most(most(a, b), c)),
        "min3_i32" => word!(|a, b, c| least_signed(least_signed(signed(a), signed(b)), signed(c))),
        "max3_i32" => word!(|a, b, c| most_signed(most_signed(signed(a), signed(b)), signed(c))),
        "med3_u32" => rare!([1; 4], |a, b, c| median(a, b, c)),
        "med3_i32" => rare!([1; 4], |a, b, c| median(a ^ SIGN, b ^ SIGN, c ^ SIGN) ^ SIGN),
        "maxmin_u32" => rare!([1; 4], |a, b, c| least(most(a, b), c)),
        "minmax_u32" => rare!([1; 4], |a, b, c| most(least(a, b), c)),
        "maxmin_i32" => rare!([1; 4], |a, b, c| least(most(a ^ SIGN, b ^ SIGN), c ^ SIGN) ^ SIGN),
        "minmax_i32" => rare!([1; 4], |a, b, c| most(least(a ^ SIGN, b ^ SIGN), c ^ SIGN) ^ SIGN),
        "add_min_u32" => rare!([1; 4], |a, b, c| least(a + b, c)),
        "add_max_u32" => rare!([1; 4], |a, b, c| most(saturate(a + b, 32, false), c)),
        "add_min_i32" => rare!([1; 4], |a, b, c| least_signed(saturate(signed(a) + signed(b), 32, true), signed(c))),
        "add_max_i32" => rare!([1; 4], |a, b, c| most_signed(saturate(signed(a) + signed(b), 32, true), signed(c))),
        "cvt_pk_u16_u32" => rare!([1, 1, 1, 0], |a, b, _| pack(2, 16, |at| saturate([a, b][at], 16, false))),
        "cvt_pk_i16_i32" => rare!([1, 1, 1, 0], |a, b, _| pack(2, 16, |at| saturate(signed([a, b][at]), 16, true))),
        "prng_b32" => rare!([1, 1, 0, 0], |a, _, _| a << 1 ^ (a >> 31).signed(1) & 197),
        "perm_b32" => rare!([1; 4], |a, b, c| pack(4, 8, |at| chosen_byte(b.join(a), element(c, at, 8)))),
        "perm_pk16_b4_u4" => rare!([2, 1, 1, 2], |a, b, c| pack(16, 4, |at| b.join(a) >> (element(c, at, 4) << 2))),
        "lerp_u8" => rare!([1; 4], |a, b, c| pack(4, 8, |at| (element(a, at, 8) + element(b, at, 8) + (element(c, at, 8) & 1)) >> 1)),
        "sad_u8" => rare!([1; 4], |a, b, c| differences(a, b, 8, false) + c),
        "sad_hi_u8" => rare!([1; 4], |a, b, c| (differences(a, b, 8, false) << 16) + c),
        "sad_u16" => rare!([1; 4], |a, b, c| differences(a, b, 16, false) + c),
        "sad_u32" => rare!([1; 4], |a, b, c| differences(a, b, 32, false) + c),
        "msad_u8" => rare!([1; 4], |a, b, c| differences(a, b, 8, true) + c),
        "qsad_pk_u16_u8" => rare!([2, 2, 1, 2], |a, b, c| pack(4, 16, |at| differences(a >> (8 * at as u64), b, 8, false) + element(c, at, 16))),
        "mqsad_pk_u16_u8" => rare!([2, 2, 1, 2], |a, b, c| pack(4, 16, |at| differences(a >> (8 * at as u64), b, 8, true) + element(c, at, 16))),
        "dot2_u32_u16" => rare!([1; 4], |a, b, c| dot(a, b, 16, N::of(0)) + c),
        "dot4_u32_u8" => rare!([1; 4], |a, b, c| dot(a, b, 8, N::of(0)) + c),
        "dot8_u32_u4" => rare!([1; 4], |a, b, c| dot(a, b, 4, N::of(0)) + c),
        "dot2_i32_i16" | "dot2c_i32_i16" => rare!([1; 4], |a, b, c| dot(a, b, 16, N::of(3)) + c),
        "dot4_i32_i8" | "dot4c_i32_i8" => rare!([1; 4], |a, b, c| dot(a, b, 8, N::of(3)) + c),
        "dot8_i32_i4" | "dot8c_i32_i4" => rare!([1; 4], |a, b, c| dot(a, b, 4, N::of(3)) + c),
        "dot4_i32_iu8" => ([1; 4], Unused, means!(|a, b, c, signs| unflagged(dot(a, b, 8, signs) + c))),
        "dot8_i32_iu4" => ([1; 4], Unused, means!(|a, b, c, signs| unflagged(dot(a, b, 4, signs) + c))),
        "bitop3_b32" => ([1; 4], Unused, means!(|a, b, c, table| unflagged(by_table(a, b, c, table)))),
        "permlane_idx_gen_b32" => rare!([1, 1, 1, 0], |a, width, below| ((a & 63 & (width - 1)) + (below.count_ones() & !(width - 1))) << 2),

        "cndmask_b32" => ([1, 1, 1, 0], Select, means!(rows |a, b, second| unflagged(second.select(b, a)))),
        "add_co_u32" => ([1, 1, 1, 0], CarryOut, means!(rows |a, b, _| carry(a + b))),
        "sub_co_u32" => ([1, 1, 1, 0], CarryOut, means!(rows |a, b, _| carry(a - b))),
        "subrev_co_u32" => ([1, 1, 1, 0], CarryOut, means!(rows |a, b, _| carry(b - a))),
        "add_co_ci_u32" => ([1, 1, 1, 0], CarryInAndOut, means!(rows |a, b, c| carry(a + b + c))),
        "sub_co_ci_u32" => ([1, 1, 1, 0], CarryInAndOut, means!(rows |a, b, c| carry(a - b - c))),
        "subrev_co_ci_u32" => ([1, 1, 1, 0], CarryInAndOut, means!(rows |a, b, c| carry(b - a - c))),
        "mad_co_u64_u32" => ([2, 1, 1, 2], CarryOut, means!(|a, b, c, _| (a * b + c, (a * b + c).less(c)))),
        "mad_nc_u64_u32" => ([2, 1, 1, 2], Unused, means!(|a, b, c, _| unflagged(a * b + c))),
        "mad_co_i64_i32" => ([2, 1, 1, 2], CarryOut, means!(|a, b, c, _| wide_signed_sum(signed(a) * signed(b), c))),
        "mad_nc_i64_i32" => rare!([2, 1, 1, 2], |a, b, c| signed(a) * signed(b) + c),
        "mul_u64" => rare!([2, 2, 2, 0], |a, b, _| a * b),
        "min_u64" => rare!([2, 2, 2, 0], |a, b, _| least(a, b)),
        "max_u64" => rare!([2, 2, 2, 0], |a, b, _| most(a, b)),
        "min_i64" => rare!([2, 2, 2, 0], |a, b, _| least_signed(a, b)),
        "max_i64" => rare!([2, 2, 2, 0], |a, b, _| most_signed(a, b)),
        // A count above 4 is taken for 0 (CDNA5 15.14), and is unsupported on the older chips.
        "lshl_add_u64" => rare!([2, 2, 1, 2], |a, b, c| (a << (b & 7).less(N::of(5)).select(b & 7, N::of(0))) + c),
        "pk_mov_b32" => ([2, 2, 2, 0], Unused, means!(|a, b, highs| unflagged((a >> ((highs & 1) << 5)).low().join(b >> ((highs & 2) << 4))))),
        "mov_b64" => ([2, 2, 0, 0], Unused, means!(|a, _, _| unflagged(a))),
        "add_nc_u64" => ([2, 2, 2, 0], Unused, means!(|a, b, _| unflagged(a + b))),
        "sub_nc_u64" => ([2, 2, 2, 0], Unused, means!(|a, b, _| unflagged(a - b))),
        "lshlrev_b64" => ([2, 1, 2, 0], Unused, means!(|a, b, _| unflagged(b << a))),
        "lshrrev_b64" => ([2, 1, 2, 0], Unused, means!(|a, b, _| unflagged(b >> a))),
        "ashrrev_i64" => ([2, 1, 2, 0], Unused, means!(|a, b, _| unflagged(b.shift_right_signed(a)))),
        _ => return None,
    })
}

/// Most are an instruction of 32 bits on extended operands.
#[rustfmt::skip]
pub(super) fn half_row(name: &str) -> Option<HalfRow> {
    let (stem, kind) = name.trim_start_matches("pk_").rsplit_once('_')?;
    let is_signed = kind.starts_with('i');
    let with = |row: Row, has_narrow_source, has_narrow_result: bool| {
        Some(HalfRow { row, has_narrow_source, has_narrow_result: has_narrow_result && row.0[0] != 0, is_signed })
    };
    let narrow = |row: Option<Row>| with(row?, [true; 3], true);
    let packs = |row| with(row, [false; 3], true);
    let like = |stem: &str, kind: &str| narrow(row(&format!("{stem}_{kind}32")));
    match (stem, kind) {
        ("sat_pk_u8", "i16") => packs(rare!([1, 1, 0, 0], |a, _, _| pack(2, 8, |at| saturate(element(a, at, 16).signed(16), 8, false)))),
        ("sat_pk4_i4", "i8") => packs(rare!([1, 1, 0, 0], |a, _, _| pack(4, 4, |at| saturate(element(a, at, 8).signed(8), 4, true)))),
        ("sat_pk4_u4", "u8") => packs(rare!([1, 1, 0, 0], |a, _, _| pack(4, 4, |at| saturate(element(a, at, 8), 4, false)))),
        ("ashr_pk_i8", "i32") => packs(rare!([1; 4], |a, b, c| pack(2, 8, |at| saturate(signed([a, b][at]).shift_right_signed(c & 31), 8, true)))),
        ("ashr_pk_u8", "i32") => packs(rare!([1; 4], |a, b, c| pack(2, 8, |at| saturate(signed([a, b][at]).shift_right_signed(c & 31), 8, false)))),
        _ if !kind.ends_with("16") || row(name).is_some() => None,
        ("cvt_i32" | "cvt_u32", _) => with(row("mov_b32")?, [true, false, false], false),
        ("mad_i32" | "mad_u32", _) => with(row("mad_u32")?, [true, true, false], false),
        ("add" | "add_nc", "i16" | "u16") => like("add_nc", "u"),
        ("sub" | "sub_nc", "i16" | "u16") => like("sub_nc", "u"),
        ("subrev", "u16") => like("subrev_nc", "u"),
        ("mul_lo" | "mad", "i16" | "u16") => like(stem, "u"),
        ("mad_legacy", "i16" | "u16") => like("mad", "u"),
        ("lshlrev", _) => narrow(Some(rare!([1, 1, 1, 0], |a, b, _| b << (a & 15)))),
        ("lshrrev" | "ashrrev", _) => narrow(Some(rare!([1, 1, 1, 0], |a, b, _| b >> (a & 15)))),
        ("add_max", "u16") => narrow(Some(rare!([1; 4], |a, b, c| most(saturate(a + b, 16, false), c)))),
        ("add_max", "i16") => narrow(Some(rare!([1; 4], |a, b, c| most_signed(saturate(signed(a) + signed(b), 16, true), signed(c))))),
        ("add_min", "i16") => narrow(Some(rare!([1; 4], |a, b, c| least_signed(saturate(signed(a) + signed(b), 16, true), signed(c))))),
        _ => like(stem, &kind[..1]),
    }
}

const SIGN: u64 = 1 << 31;

fn median<N: Number>(a: N, b: N, c: N) -> N {
    most(least(a, b), least(most(a, b), c))
}

/// The nearest number to a signed one that fits in so many bits.
fn saturate<N: Number>(value: N, bits: u32, is_signed: bool) -> N {
    let highest = low_bits(bits - u32::from(is_signed));
    let lowest = if is_signed { !highest } else { 0 };
    least_signed(most_signed(value, N::of(lowest)), N::of(highest))
}

fn element<N: Number>(value: N, at: usize, bits: u32) -> N {
    value.field(at as u32 * bits, bits)
}

/// `count` elements of so many bits, the first lowest.
fn pack<N: Number>(count: usize, bits: u32, element: impl Fn(usize) -> N) -> N {
    (0..count).fold(N::of(0), |all, at| {
        all | element(at).field(0, bits) << (at as u64 * u64::from(bits))
    })
}

/// The sum of the distances between the elements of two words. With `skips_zeros`, those that are
/// zero in the second do not count.
fn differences<N: Number>(a: N, b: N, bits: u32, skips_zeros: bool) -> N {
    (0..32 / bits as usize).fold(N::of(0), |sum, at| {
        let [a, b] = [a, b].map(|word| element(word, at, bits));
        let is_skipped = b.is_zero() & u64::from(skips_zeros);
        sum + is_skipped.select(N::of(0), most(a, b) - least(a, b))
    })
}

/// Bits 0 and 1 of `signs` say whether the elements of `a` and of `b` are signed.
fn dot<N: Number>(a: N, b: N, bits: u32, signs: N) -> N {
    (0..32 / bits as usize).fold(N::of(0), |sum, at| {
        let factor = |word: N, is_signed: N| {
            let element = element(word, at, bits);
            is_signed.select(element.signed(bits), element)
        };
        sum + factor(a, signs & 1) * factor(b, signs.field(1, 1))
    })
}

/// Selectors 0 to 7 are bytes, 8 to 11 spread the sign of a 16-bit half, 12 is 0 and the rest 0xFF.
fn chosen_byte<N: Number>(bytes: N, selector: N) -> N {
    let sign = (bytes >> (((selector & 3) << 4) + 15)).signed(1);
    let constant = selector.equals(N::of(12)) - 1;
    let special = selector.less(N::of(12)).select(sign, constant);
    let byte = bytes >> ((selector & 7) << 3);
    selector.less(N::of(8)).select(byte, special)
}

/// For each bit, that of `table` whose number is made of the bits of `a`, `b` and `c`.
fn by_table<N: Number>(a: N, b: N, c: N, table: N) -> N {
    (0..8).fold(N::of(0), |all, number: u32| {
        let matching = |word: N, bit: u32| if number >> bit & 1 == 1 { word } else { !word };
        all | matching(a, 2) & matching(b, 1) & matching(c, 0) & table.field(number, 1).signed(1)
    })
}

/// The low 64 bits of a sum of signed numbers, and its bit 64.
fn wide_signed_sum<N: Number>(a: N, b: N) -> (N, N) {
    (a + b, (a >> 63) ^ (b >> 63) ^ (a + b).less(a))
}

#[inline(always)]
fn product24<N: Number>(a: N, b: N) -> N {
    a.field(0, 24) * b.field(0, 24)
}

#[inline(always)]
fn signed_product24<N: Number>(a: N, b: N) -> N {
    a.signed(24) * b.signed(24)
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::row;
    use crate::value::{Formula, Plain};

    #[test]
    fn a_result_that_is_said_to_stay_even_does() {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let names = "not_b32 and_b32 or_b32 xor_b32 xnor_b32 and_or_b32 or3_b32 xor3_b32 bfi_b32 \
            add_nc_u32 subrev_nc_u32 add3_u32";
        for name in names.split_whitespace() {
            let (.., meaning) = row(name).unwrap();
            let mut rising = 0;
            for _ in 0..4000 {
                let operands = [(); 3].map(|()| {
                    let mask = u32::MAX << random.random_range(0..10) >> random.random_range(0..32);
                    let firsts = [0, mask, !mask, mask << 2, random.random()];
                    let steps = [0, 0, 0, 0, 0, 0, 1, 4, 12, -8, 1 << 26, i32::MIN];
                    let first = *firsts.choose(random).unwrap();
                    Formula::even(first, *steps.choose(random).unwrap() as u32)
                });
                let lanes = 32 << random.random_range(0..2);
                let results = Vec::from_iter((0..lanes).map(|lane| {
                    let [a, b, c] = operands.map(|it| Plain(it.word(lane).into()));
                    (meaning.plain)(a, b, c, Plain(0)).0.0 as u32
                }));
                if meaning.stays_even(&operands, lanes) {
                    let formula = Formula::of(&results);
                    assert!(formula.is_some(), "{name} {operands:x?}");
                    rising += usize::from(results[0] != results[1]);
                }
            }
            assert!(rising > 20, "{name}: {rising}");
        }
    }
}
