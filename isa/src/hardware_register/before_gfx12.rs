//! The fields of the hardware registers from gfx8 to gfx11.

use super::row::{BitField, field};
use crate::target::Targets;
use crate::target::sets::*;

const TO_GFX908: Targets = GFX8 | GFX900 | GFX908;

#[rustfmt::skip]
pub(super) const MODE: &[BitField] = &[
    field("FP_ROUND",             3,  0, ALL),
    field("FP_DENORM",            7,  4, ALL),
    field("DX10_CLAMP",           8,  8, ALL),
    field("IEEE",                 9,  9, ALL),
    field("LOD_CLAMPED",         10, 10, ALL),
    field("DEBUG_EN",            11, 11, TO_GFX10),
    field("TRAP_AFTER_INST_EN",  11, 11, GFX11),
    field("EXCP_EN",             20, 12, ALL),
    field("TRAP_ON_END",         21, 21, GFX94 | GFX11),
    field("FP16_OVFL",           23, 23, GFX9_ON),
    field("POPS_PACKER",         25, 24, GFX9),
    field("DISABLE_PERF",        26, 26, GFX9),
    field("GPR_IDX_EN",          27, 27, TO_GFX9),
    field("DISABLE_PERF",        27, 27, GFX10_ON),
    field("VSKIP",               28, 28, TO_GFX9),
    field("CSP",                 31, 29, TO_GFX9),
];

#[rustfmt::skip]
pub(super) const STATUS: &[BitField] = &[
    field("SCC",                  0,  0, ALL),
    field("SPI_PRIO",             2,  1, ALL),
    field("USER_PRIO",            4,  3, ALL),
    field("PRIV",                 5,  5, ALL),
    field("TRAP_EN",              6,  6, ALL),
    field("TTRACE_EN",            7,  7, ALL),
    field("EXPORT_RDY",           8,  8, ALL),
    field("EXECZ",                9,  9, ALL),
    field("VCCZ",                10, 10, ALL),
    field("IN_TG",               11, 11, ALL),
    field("IN_BARRIER",          12, 12, ALL),
    field("HALT",                13, 13, ALL),
    field("TRAP",                14, 14, ALL),
    field("TTRACE_CU_EN",        15, 15, TO_GFX9),
    field("TTRACE_SIMD_EN",      15, 15, GFX10_ON),
    field("VALID",               16, 16, ALL),
    field("ECC_ERR",             17, 17, ALL),
    field("SKIP_EXPORT",         18, 18, ALL),
    field("PERF_EN",             19, 19, ALL),
    field("COND_DBG_USER",       20, 20, ALL),
    field("COND_DBG_SYS",        21, 21, ALL),
    field("ALLOW_REPLAY",        22, 22, TO_GFX9),
    field("OREO_CONFLICT",       22, 22, GFX11),
    field("INST_ATC",            23, 23, GFX8),
    field("FATAL_HALT",          23, 23, GFX9_ON),
    field("NO_VGPRS",            24, 24, GFX11),
    field("LDS_PARAM_READY",     25, 25, GFX11),
    field("MUST_GS_ALLOC",       26, 26, GFX11),
    field("MUST_EXPORT",         27, 27, ALL),
    field("SCRATCH_EN",          28, 28, GFX94),
    field("IDLE",                28, 28, GFX11),
    field("SCRATCH_EN",          29, 29, GFX11),
    field("IDLE",                31, 31, GFX94),
];

#[rustfmt::skip]
pub(super) const TRAPSTS: &[BitField] = &[
    field("ALU_EXCP",             6,  0, ALL),
    field("ADDR_WATCH0",          7,  7, ALL),
    field("MEM_VIOL",             8,  8, ALL),
    field("SAVECTX",             10, 10, ALL),
    field("ILLEGAL_INST",        11, 11, GFX9_ON),
    field("ADDR_WATCH1",         12, 12, GFX9_ON),
    field("ADDR_WATCH2",         13, 13, GFX9_ON),
    field("ADDR_WATCH3",         14, 14, GFX9_ON),
    field("BUFFER_OOB",          15, 15, GFX10_ON),
    field("EXCP_CYCLE",          21, 16, TO_GFX9),
    field("EXCP_CYCLE",          19, 16, GFX10),
    field("HOST_TRAP",           16, 16, GFX11),
    field("WAVE_START",          17, 17, GFX11),
    field("WAVE_END",            18, 18, GFX11),
    field("PERF_SNAPSHOT",       19, 19, GFX11),
    field("TRAP_AFTER_INST",     20, 20, GFX11),
    field("EXCP_GROUP_MASK",     23, 20, GFX10),
    field("HOST_TRAP",           22, 22, GFX94),
    field("WAVE_BEGIN",          23, 23, GFX94),
    field("EXCP_WAVE64HI",       24, 24, GFX10),
    field("WAVE_END",            24, 24, GFX94),
    field("TRAP_AFTER_INST",     25, 25, GFX94),
    field("PERF_SNAPSHOT",       26, 26, GFX94),
    field("XNACK_ERROR",         28, 28, GFX9 | GFX101),
    field("UTC_ERROR",           28, 28, GFX103 | GFX11),
    field("DP_RATE",             31, 29, TO_GFX10),
];

#[rustfmt::skip]
pub(super) const GPR_ALLOC: &[BitField] = &[
    field("VGPR_BASE",            5,  0, TO_GFX9),
    field("VGPR_BASE",            7,  0, GFX10),
    field("VGPR_BASE",            8,  0, GFX11),
    field("VGPR_SIZE",           11,  6, CDNA2_ON),
    field("VGPR_SIZE",           13,  8, TO_GFX908),
    field("VGPR_SIZE",           15,  8, GFX10),
    field("ACCV_OFFSET",         17, 12, CDNA2_ON),
    field("VGPR_SIZE",           19, 12, GFX11),
    field("SGPR_BASE",           21, 16, TO_GFX908),
    field("SGPR_BASE",           23, 18, CDNA2_ON),
    field("SGPR_SIZE",           27, 24, TO_GFX9),
];

#[rustfmt::skip]
pub(super) const LDS_ALLOC: &[BitField] = &[
    field("LDS_BASE",             7,  0, TO_GFX9),
    field("LDS_BASE",             8,  0, GFX10_ON),
    field("LDS_SIZE",            20, 12, ALL & !GFX950),
    field("LDS_SIZE",            21, 12, GFX950),
    field("VGPR_SHARED_SIZE",    27, 24, GFX10_ON),
];

#[rustfmt::skip]
pub(super) const IB_STS: &[BitField] = &[
    field("FIRST_REPLAY",        15, 15, TO_GFX9 | GFX101),
    field("RCNT",                19, 16, GFX8),
    field("RCNT",                20, 16, GFX9),
    field("RCNT",                21, 16, GFX101),
    field("REPLAY_W64H",         25, 25, GFX101),
];

#[rustfmt::skip]
pub(super) const IB_STS2: &[BitField] = &[
    field("INST_PREFETCH",        1,  0, ALL),
    field("MEM_ORDER",            9,  8, ALL),
    field("FWD_PROGRESS",        10, 10, ALL),
    field("WAVE64",              11, 11, ALL),
];
