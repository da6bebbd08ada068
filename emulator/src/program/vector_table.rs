//! What each vector integer instruction computes.

use super::op::{LaneFunction, Lanes, RowFunction};
use super::scalar_table::carry;
use crate::word::low_bits;

/// Makes a function of one lane into a function of a row, which the compiler vectorises.
macro_rules! rows {
    (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        |a: &Lanes, b: &Lanes, c: &Lanes| {
            std::array::from_fn(|lane| {
                let ($a, $b, $c) = (a[lane], b[lane], c[lane]);
                $body
            })
        }
    };
}

/// The number of sources and the function, for the operations that run a row at a time.
#[rustfmt::skip]
pub(super) fn row_semantics(mnemonic: &str) -> Option<(usize, RowFunction)> {
    Some(match mnemonic.strip_prefix("v_")? {
        "not_b32" => (1, rows!(|a, _, _| !a)),
        "bfrev_b32" => (1, rows!(|a, _, _| a.reverse_bits())),
        "clz_i32_u32" => (1, rows!(|a, _, _| if a == 0 { u32::MAX } else { a.leading_zeros() })),
        "ctz_i32_b32" => (1, rows!(|a, _, _| if a == 0 { u32::MAX } else { a.trailing_zeros() })),
        "add_nc_u32" | "add_nc_i32" => (2, rows!(|a, b, _| a.wrapping_add(b))),
        "sub_nc_u32" | "sub_nc_i32" => (2, rows!(|a, b, _| a.wrapping_sub(b))),
        "subrev_nc_u32" => (2, rows!(|a, b, _| b.wrapping_sub(a))),
        "and_b32" => (2, rows!(|a, b, _| a & b)),
        "or_b32" => (2, rows!(|a, b, _| a | b)),
        "xor_b32" => (2, rows!(|a, b, _| a ^ b)),
        "xnor_b32" => (2, rows!(|a, b, _| !(a ^ b))),
        "lshlrev_b32" => (2, rows!(|a, b, _| b.wrapping_shl(a))),
        "lshrrev_b32" => (2, rows!(|a, b, _| b.wrapping_shr(a))),
        "ashrrev_i32" => (2, rows!(|a, b, _| (b as i32).wrapping_shr(a) as u32)),
        "min_u32" => (2, rows!(|a, b, _| a.min(b))),
        "max_u32" => (2, rows!(|a, b, _| a.max(b))),
        "min_i32" => (2, rows!(|a, b, _| (a as i32).min(b as i32) as u32)),
        "max_i32" => (2, rows!(|a, b, _| (a as i32).max(b as i32) as u32)),
        "mul_u32_u24" => (2, rows!(|a, b, _| product24(a, b) as u32)),
        "mul_i32_i24" => (2, rows!(|a, b, _| signed_product24(a, b) as u32)),
        "mul_hi_u32_u24" => (2, rows!(|a, b, _| (product24(a, b) >> 32) as u32)),
        "mul_hi_i32_i24" => (2, rows!(|a, b, _| (signed_product24(a, b) >> 32) as u32)),
        "mul_lo_u32" => (2, rows!(|a, b, _| a.wrapping_mul(b))),
        "mul_hi_u32" => (2, rows!(|a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32)),
        "mul_hi_i32" => (2, rows!(|a, b, _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32)),
        "bcnt_u32_b32" => (2, rows!(|a, b, _| a.count_ones().wrapping_add(b))),
        // The third source is supplied: the lanes below this one.
        "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => (2, rows!(|a, b, c| (a & c).count_ones().wrapping_add(b))),
        "bfm_b32" => (2, rows!(|a, b, _| (low_bits(a & 31) as u32).wrapping_shl(b))),
        "mad_u32_u24" => (3, rows!(|a, b, c| (product24(a, b) as u32).wrapping_add(c))),
        "mad_i32_i24" => (3, rows!(|a, b, c| (signed_product24(a, b) as u32).wrapping_add(c))),
        "mad_u32" => (3, rows!(|a, b, c| a.wrapping_mul(b).wrapping_add(c))),
        "add3_u32" => (3, rows!(|a, b, c| a.wrapping_add(b).wrapping_add(c))),
        "lshl_add_u32" => (3, rows!(|a, b, c| a.wrapping_shl(b).wrapping_add(c))),
        "add_lshl_u32" => (3, rows!(|a, b, c| a.wrapping_add(b).wrapping_shl(c))),
        "lshl_or_b32" => (3, rows!(|a, b, c| a.wrapping_shl(b) | c)),
        "and_or_b32" => (3, rows!(|a, b, c| a & b | c)),
        "or3_b32" => (3, rows!(|a, b, c| a | b | c)),
        "xor3_b32" => (3, rows!(|a, b, c| a ^ b ^ c)),
        "xad_u32" => (3, rows!(|a, b, c| (a ^ b).wrapping_add(c))),
        "bfi_b32" => (3, rows!(|a, b, c| a & b | !a & c)),
        "bfe_u32" => (3, rows!(|a, b, c| a.wrapping_shr(b) & low_bits(c & 31) as u32)),
        "bfe_i32" => (3, rows!(|a, b, c| signed_field(a, b, c & 31))),
        "alignbit_b32" => (3, rows!(|a, b, c| ((u64::from(a) << 32 | u64::from(b)) >> (c & 31)) as u32)),
        "min3_u32" => (3, rows!(|a, b, c| a.min(b).min(c))),
        "max3_u32" => (3, rows!(|a, b, c| a.max(b).max(c))),
        "min3_i32" => (3, rows!(|a, b, c| (a as i32).min(b as i32).min(c as i32) as u32)),
        "max3_i32" => (3, rows!(|a, b, c| (a as i32).max(b as i32).max(c as i32) as u32)),
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Masks {
    Unused,
    Select,
    CarryOut,
    CarryInAndOut,
    Compare,
}

/// Sizes in dwords (the result, then three sources), the use of lane masks, and the function.
#[rustfmt::skip]
pub(super) fn lane_semantics(mnemonic: &str) -> Option<([u8; 4], Masks, LaneFunction)> {
    use Masks::{CarryInAndOut, CarryOut, Select, Unused};
    let name = mnemonic.strip_prefix("v_")?;
    if let Some(comparison) = name.strip_prefix("cmp_").or_else(|| name.strip_prefix("cmpx_")) {
        return compare(comparison);
    }
    Some(match name {
        "cndmask_b32" => ([1, 1, 1, 0], Select, |[a, b, _], second| (if second { b } else { a }, false)),
        "add_co_u32" => ([1, 1, 1, 0], CarryOut, |[a, b, _], _| carry(a + b)),
        "sub_co_u32" => ([1, 1, 1, 0], CarryOut, |[a, b, _], _| carry(a.wrapping_sub(b))),
        "subrev_co_u32" => ([1, 1, 1, 0], CarryOut, |[a, b, _], _| carry(b.wrapping_sub(a))),
        "add_co_ci_u32" => ([1, 1, 1, 0], CarryInAndOut, |[a, b, _], c| carry(a + b + u64::from(c))),
        "sub_co_ci_u32" => ([1, 1, 1, 0], CarryInAndOut, |[a, b, _], c| carry(a.wrapping_sub(b + u64::from(c)))),
        "subrev_co_ci_u32" => ([1, 1, 1, 0], CarryInAndOut, |[a, b, _], c| carry(b.wrapping_sub(a + u64::from(c)))),
        "mad_co_u64_u32" => ([2, 1, 1, 2], CarryOut, |[a, b, c], _| (a * b).overflowing_add(c)),
        "mad_nc_u64_u32" => ([2, 1, 1, 2], Unused, |[a, b, c], _| (a * b).overflowing_add(c)),
        "mov_b64" => ([2, 2, 0, 0], Unused, |[a, _, _], _| (a, false)),
        "add_nc_u64" => ([2, 2, 2, 0], Unused, |[a, b, _], _| a.overflowing_add(b)),
        "sub_nc_u64" => ([2, 2, 2, 0], Unused, |[a, b, _], _| a.overflowing_sub(b)),
        "lshlrev_b64" => ([2, 1, 2, 0], Unused, |[a, b, _], _| (b << (a & 63), false)),
        "lshrrev_b64" => ([2, 1, 2, 0], Unused, |[a, b, _], _| (b >> (a & 63), false)),
        "ashrrev_i64" => ([2, 1, 2, 0], Unused, |[a, b, _], _| ((b as i64 >> (a & 63)) as u64, false)),
        _ => return None,
    })
}

fn compare(name: &str) -> Option<([u8; 4], Masks, LaneFunction)> {
    macro_rules! relation {
        ($relation:expr, $type:ty) => {
            match $relation {
                "lt" => |[a, b, _], _| (0, (a as $type) < b as $type),
                "le" => |[a, b, _], _| (0, a as $type <= b as $type),
                "eq" => |[a, b, _], _| (0, a == b),
                "ne" => |[a, b, _], _| (0, a != b),
                "ge" => |[a, b, _], _| (0, a as $type >= b as $type),
                "gt" => |[a, b, _], _| (0, a as $type > b as $type),
                _ => return None,
            }
        };
    }
    let (dwords, function): (u8, LaneFunction) = match name.split_once('_')? {
        (relation, "u32") => (1, relation!(relation, u32)),
        (relation, "i32") => (1, relation!(relation, i32)),
        (relation, "u64") => (2, relation!(relation, u128)),
        (relation, "i64") => (2, relation!(relation, i64)),
        _ => return None,
    };
    Some(([0, dwords, dwords, 0], Masks::Compare, function))
}

fn product24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xFF_FFFF) * u64::from(b & 0xFF_FFFF)
}

fn signed_product24(a: u32, b: u32) -> i64 {
    i64::from((a << 8) as i32 >> 8) * i64::from((b << 8) as i32 >> 8)
}

fn signed_field(value: u32, shift: u32, bits: u32) -> u32 {
    match bits {
        0 => 0,
        _ => ((value as i32).wrapping_shr(shift) << (32 - bits) >> (32 - bits)) as u32,
    }
}
