//! What each scalar integer instruction computes.

use super::op::{ScalarFunction, Spread};

/// Operand sizes in dwords: the result, then the two sources. Zero means that there is none.
pub(super) type Sizes = [u8; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scc {
    Unused,
    Read,
    Written,
    Both,
}

pub(super) type Semantics = (Sizes, Scc, Spread, ScalarFunction);

#[rustfmt::skip]
pub(super) fn semantics(mnemonic: &str) -> Option<Semantics> {
    use Scc::{Both, Read, Unused, Written};
    use Spread::{Bitwise, Everywhere, Steered, Upward};
    Some(match mnemonic.strip_prefix("s_")? {
        "mov_b32" | "movk_i32" => ([1, 1, 0], Unused, Bitwise, |a, _, _| plain(a)),
        "mov_b64" => ([2, 2, 0], Unused, Bitwise, |a, _, _| plain(a)),
        "cselect_b32" | "cmov_b32" | "cmovk_i32" => ([1, 1, 1], Read, Bitwise, |a, b, scc| plain(if scc { a } else { b })),
        "cselect_b64" | "cmov_b64" => ([2, 2, 2], Read, Bitwise, |a, b, scc| plain(if scc { a } else { b })),

        "add_co_u32" => ([1, 1, 1], Written, Upward, add),
        "sub_co_u32" => ([1, 1, 1], Written, Upward, |a, b, _| carry(a.wrapping_sub(b))),
        "add_co_ci_u32" => ([1, 1, 1], Both, Upward, add_with_carry),
        "sub_co_ci_u32" => ([1, 1, 1], Both, Upward, |a, b, scc| carry(a.wrapping_sub(b + u64::from(scc)))),
        "add_co_i32" | "addk_co_i32" => ([1, 1, 1], Written, Upward, |a, b, _| overflow(signed(a) + signed(b))),
        "sub_co_i32" => ([1, 1, 1], Written, Upward, |a, b, _| overflow(signed(a) - signed(b))),
        "add_nc_u64" => ([2, 2, 2], Unused, Upward, |a, b, _| plain(a.wrapping_add(b))),
        "sub_nc_u64" => ([2, 2, 2], Unused, Upward, |a, b, _| plain(a.wrapping_sub(b))),
        "lshl1_add_u32" => ([1, 1, 1], Written, Upward, |a, b, _| carry((a << 1) + b)),
        "lshl2_add_u32" => ([1, 1, 1], Written, Upward, |a, b, _| carry((a << 2) + b)),
        "lshl3_add_u32" => ([1, 1, 1], Written, Upward, |a, b, _| carry((a << 3) + b)),
        "lshl4_add_u32" => ([1, 1, 1], Written, Upward, |a, b, _| carry((a << 4) + b)),
        "mul_i32" | "mulk_i32" => ([1, 1, 1], Unused, Upward, |a, b, _| plain(a * b)),
        "mul_u64" => ([2, 2, 2], Unused, Upward, |a, b, _| plain(a.wrapping_mul(b))),
        "mul_hi_u32" => ([1, 1, 1], Unused, Everywhere, |a, b, _| plain((a * b) >> 32)),
        "mul_hi_i32" => ([1, 1, 1], Unused, Everywhere, |a, b, _| plain(((signed(a) * signed(b)) >> 32) as u64)),
        "abs_i32" => ([1, 1, 0], Written, Everywhere, |a, _, _| narrow(signed(a).unsigned_abs())),
        "absdiff_i32" => ([1, 1, 1], Written, Everywhere, |a, b, _| narrow(signed(a.wrapping_sub(b)).unsigned_abs())),
        "min_i32" => ([1, 1, 1], Written, Everywhere, |a, b, _| pick(signed(a) < signed(b), a, b)),
        "min_u32" => ([1, 1, 1], Written, Everywhere, |a, b, _| pick(a < b, a, b)),
        "max_i32" => ([1, 1, 1], Written, Everywhere, |a, b, _| pick(signed(a) >= signed(b), a, b)),
        "max_u32" => ([1, 1, 1], Written, Everywhere, |a, b, _| pick(a >= b, a, b)),

        "and_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(a & b)),
        "and_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(a & b)),
        "or_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(a | b)),
        "or_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(a | b)),
        "xor_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(a ^ b)),
        "xor_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(a ^ b)),
        "nand_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(!(a & b))),
        "nand_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(!(a & b))),
        "nor_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(!(a | b))),
        "nor_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(!(a | b))),
        "xnor_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(!(a ^ b))),
        "xnor_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(!(a ^ b))),
        "and_not0_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(!a & b)),
        "and_not0_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(!a & b)),
        "and_not1_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(a & !b)),
        "and_not1_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(a & !b)),
        "or_not0_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(!a | b)),
        "or_not0_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(!a | b)),
        "or_not1_b32" => ([1, 1, 1], Written, Bitwise, |a, b, _| narrow(a | !b)),
        "or_not1_b64" => ([2, 2, 2], Written, Bitwise, |a, b, _| wide(a | !b)),
        "not_b32" => ([1, 1, 0], Written, Bitwise, |a, _, _| narrow(!a)),
        "not_b64" => ([2, 2, 0], Written, Bitwise, |a, _, _| wide(!a)),

        "lshl_b32" => ([1, 1, 1], Written, Steered, |a, b, _| narrow(a << (b & 31))),
        "lshl_b64" => ([2, 2, 1], Written, Steered, |a, b, _| wide(a << (b & 63))),
        "lshr_b32" => ([1, 1, 1], Written, Steered, |a, b, _| narrow(a >> (b & 31))),
        "lshr_b64" => ([2, 2, 1], Written, Steered, |a, b, _| wide(a >> (b & 63))),
        "ashr_i32" => ([1, 1, 1], Written, Steered, |a, b, _| narrow((signed(a) >> (b & 31)) as u64)),
        "ashr_i64" => ([2, 2, 1], Written, Steered, |a, b, _| wide((a as i64 >> (b & 63)) as u64)),
        "bfe_u32" => ([1, 1, 1], Written, Steered, |a, b, _| narrow(keep(a >> (b & 31), b >> 16 & 127))),
        "bfe_u64" => ([2, 2, 1], Written, Steered, |a, b, _| wide(keep(a >> (b & 63), b >> 16 & 127))),
        "bfe_i32" => ([1, 1, 1], Written, Steered, |a, b, _| narrow(extend((signed(a) >> (b & 31)) as u64, b >> 16 & 127))),
        "bfe_i64" => ([2, 2, 1], Written, Steered, |a, b, _| wide(extend((a as i64 >> (b & 63)) as u64, b >> 16 & 127))),
        "bfm_b32" => ([1, 1, 1], Unused, Everywhere, |a, b, _| plain(keep(u64::MAX, a & 31) << (b & 31))),
        "bfm_b64" => ([2, 1, 1], Unused, Everywhere, |a, b, _| plain(keep(u64::MAX, a & 63) << (b & 63))),
        "bitset0_b32" => ([1, 1, 1], Unused, Steered, |a, b, _| plain(a & !(1 << (b & 31)))),
        "bitset0_b64" => ([2, 2, 1], Unused, Steered, |a, b, _| plain(a & !(1 << (b & 63)))),
        "bitset1_b32" => ([1, 1, 1], Unused, Steered, |a, b, _| plain(a | 1 << (b & 31))),
        "bitset1_b64" => ([2, 2, 1], Unused, Steered, |a, b, _| plain(a | 1 << (b & 63))),
        "brev_b32" => ([1, 1, 0], Unused, Bitwise, |a, _, _| plain(a.reverse_bits() >> 32)),
        "brev_b64" => ([2, 2, 0], Unused, Bitwise, |a, _, _| plain(a.reverse_bits())),
        "sext_i32_i8" => ([1, 1, 0], Unused, Bitwise, |a, _, _| plain(extend(a, 8))),
        "sext_i32_i16" => ([1, 1, 0], Unused, Bitwise, |a, _, _| plain(extend(a, 16))),
        "pack_ll_b32_b16" => ([1, 1, 1], Unused, Bitwise, |a, b, _| plain(a & 0xFFFF | b << 16)),
        "pack_lh_b32_b16" => ([1, 1, 1], Unused, Bitwise, |a, b, _| plain(a & 0xFFFF | b & 0xFFFF_0000)),
        "pack_hl_b32_b16" => ([1, 1, 1], Unused, Bitwise, |a, b, _| plain(a >> 16 | b << 16)),
        "pack_hh_b32_b16" => ([1, 1, 1], Unused, Bitwise, |a, b, _| plain(a >> 16 | b & 0xFFFF_0000)),
        "bitreplicate_b64_b32" => ([2, 1, 0], Unused, Bitwise, |a, _, _| plain((0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum())),

        "bcnt0_i32_b32" => ([1, 1, 0], Written, Everywhere, |a, _, _| narrow((32 - a.count_ones()).into())),
        "bcnt0_i32_b64" => ([1, 2, 0], Written, Everywhere, |a, _, _| narrow(a.count_zeros().into())),
        "bcnt1_i32_b32" => ([1, 1, 0], Written, Everywhere, |a, _, _| narrow(a.count_ones().into())),
        "bcnt1_i32_b64" => ([1, 2, 0], Written, Everywhere, |a, _, _| narrow(a.count_ones().into())),
        "ctz_i32_b32" => ([1, 1, 0], Unused, Everywhere, |a, _, _| position(a.trailing_zeros())),
        "ctz_i32_b64" => ([1, 2, 0], Unused, Everywhere, |a, _, _| position(a.trailing_zeros())),
        "clz_i32_u32" => ([1, 1, 0], Unused, Everywhere, |a, _, _| position((a << 32).leading_zeros())),
        "clz_i32_u64" => ([1, 2, 0], Unused, Everywhere, |a, _, _| position(a.leading_zeros())),
        "cls_i32" => ([1, 1, 0], Unused, Everywhere, |a, _, _| position(((a ^ (signed(a) >> 63) as u64) << 32).leading_zeros())),
        "cls_i32_i64" => ([1, 2, 0], Unused, Everywhere, |a, _, _| position((a ^ (a as i64 >> 63) as u64).leading_zeros())),
        "quadmask_b32" => ([1, 1, 0], Written, Everywhere, |a, _, _| narrow(live_quads(a).map(|quad| 1 << quad).sum())),
        "quadmask_b64" => ([2, 2, 0], Written, Everywhere, |a, _, _| wide(live_quads(a).map(|quad| 1 << quad).sum())),
        "wqm_b32" => ([1, 1, 0], Written, Everywhere, |a, _, _| narrow(live_quads(a).map(|quad| 0xF << (4 * quad)).sum())),
        "wqm_b64" => ([2, 2, 0], Written, Everywhere, |a, _, _| wide(live_quads(a).map(|quad| 0xF << (4 * quad)).sum())),

        "cmp_eq_u32" | "cmp_eq_i32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(a == b)),
        "cmp_lg_u32" | "cmp_lg_i32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(a != b)),
        "cmp_eq_u64" => ([0, 2, 2], Written, Everywhere, |a, b, _| test(a == b)),
        "cmp_lg_u64" => ([0, 2, 2], Written, Everywhere, |a, b, _| test(a != b)),
        "cmp_gt_u32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(a > b)),
        "cmp_ge_u32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(a >= b)),
        "cmp_lt_u32" => ([0, 1, 1], Written, Everywhere, less),
        "cmp_le_u32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(a <= b)),
        "cmp_gt_i32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(signed(a) > signed(b))),
        "cmp_ge_i32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(signed(a) >= signed(b))),
        "cmp_lt_i32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(signed(a) < signed(b))),
        "cmp_le_i32" => ([0, 1, 1], Written, Everywhere, |a, b, _| test(signed(a) <= signed(b))),
        "bitcmp0_b32" => ([0, 1, 1], Written, Steered, |a, b, _| test(a >> (b & 31) & 1 == 0)),
        "bitcmp1_b32" => ([0, 1, 1], Written, Steered, |a, b, _| test(a >> (b & 31) & 1 == 1)),
        "bitcmp0_b64" => ([0, 2, 1], Written, Steered, |a, b, _| test(a >> (b & 63) & 1 == 0)),
        "bitcmp1_b64" => ([0, 2, 1], Written, Steered, |a, b, _| test(a >> (b & 63) & 1 == 1)),
        _ => return None,
    })
}

pub(crate) fn add(a: u64, b: u64, _: bool) -> (u64, bool) {
    carry(a + b)
}

pub(crate) fn add_with_carry(a: u64, b: u64, scc: bool) -> (u64, bool) {
    carry(a + b + u64::from(scc))
}

pub(crate) fn less(a: u64, b: u64, _: bool) -> (u64, bool) {
    test(a < b)
}

fn signed(dword: u64) -> i64 {
    (dword as i32).into()
}

fn plain(result: u64) -> (u64, bool) {
    (result, false)
}

fn test(holds: bool) -> (u64, bool) {
    (0, holds)
}

fn wide(result: u64) -> (u64, bool) {
    (result, result != 0)
}

fn narrow(result: u64) -> (u64, bool) {
    wide(result & 0xFFFF_FFFF)
}

pub(super) fn carry(result: u64) -> (u64, bool) {
    (result, result >> 32 != 0)
}

fn overflow(result: i64) -> (u64, bool) {
    (result as u64, i32::try_from(result).is_err())
}

fn pick(first: bool, a: u64, b: u64) -> (u64, bool) {
    (if first { a } else { b }, first)
}

/// A bit position, or -1 if the search ran through all 64.
fn position(count: u32) -> (u64, bool) {
    plain(if count == 64 { u64::MAX } else { count.into() })
}

fn keep(value: u64, bits: u64) -> u64 {
    value & crate::word::low_bits(bits as u32)
}

fn extend(value: u64, bits: u64) -> u64 {
    match bits {
        0 => 0,
        64.. => value,
        _ => ((value << (64 - bits)) as i64 >> (64 - bits)) as u64,
    }
}

fn live_quads(mask: u64) -> impl Iterator<Item = u64> {
    (0..16).filter(move |quad| mask >> (4 * quad) & 0xF != 0)
}
