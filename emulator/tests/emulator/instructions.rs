//! What instructions compute. The expected values are worked out from the RDNA4 ISA guide.

use cwsr_emulator::{Case, Model, Place, Program, Replay};
use cwsr_isa::{Field, Format, Opcode, Target};
use rand::{Rng, SeedableRng};

use crate::support::{OPEN_RECORD, causes, run};

fn scalar(replay: &Replay, number: u8) -> String {
    replay
        .read(Place::Scalar { wave: 0, number })
        .unwrap()
        .to_string()
}

#[test]
fn scalar_results() {
    // Each starts with s[0:1] zero, s[2:3] and s[4:5] as below, and SCC set.
    let start = "s_mov_b64 s[0:1], 0; s_mov_b32 s2, 0x800000F0; s_mov_b32 s3, 0x80000001
                 s_mov_b32 s4, 0x80000F00; s_mov_b32 s5, 1; s_cmp_eq_u32 0, 0";
    #[rustfmt::skip]
    let table: &[(&str, u64, u32)] = &[
        ("s_add_co_u32 s0, s2, s4", 0xFF0, 1),
        ("s_add_co_u32 s0, s2, 1", 0x8000_00F1, 0),
        ("s_add_co_i32 s0, s2, s4", 0xFF0, 1),
        ("s_add_co_i32 s0, s2, -1", 0x8000_00EF, 0),
        ("s_add_co_ci_u32 s0, -1, 0", 0, 1),
        ("s_sub_co_u32 s0, s2, s4", 0xFFFF_F1F0, 1),
        ("s_sub_co_i32 s0, s3, 2", 0x7FFF_FFFF, 1),
        ("s_sub_co_ci_u32 s0, 5, 4", 0, 0),
        ("s_sub_co_ci_u32 s0, 0, -1", 0, 1),
        ("s_add_nc_u64 s[0:1], s[2:3], s[4:5]", 0x8000_0003_0000_0FF0, 1),
        ("s_sub_nc_u64 s[0:1], s[2:3], s[4:5]", 0x7FFF_FFFF_FFFF_F1F0, 1),
        ("s_lshl1_add_u32 s0, s2, 1", 0x1E1, 1),
        ("s_lshl4_add_u32 s0, 3, 1", 49, 0),
        ("s_mul_i32 s0, -3, 5", 0xFFFF_FFF1, 1),
        ("s_mul_hi_u32 s0, s2, 4", 2, 1),
        ("s_mul_hi_i32 s0, s2, 4", 0xFFFF_FFFE, 1),
        ("s_mul_u64 s[0:1], s[4:5], 2", 0x3_0000_1E00, 1),
        ("s_abs_i32 s0, -7", 7, 1),
        ("s_absdiff_i32 s0, 2, 5", 3, 1),
        ("s_absdiff_i32 s0, 0x80000000, 1", 0x7FFF_FFFF, 1),
        ("s_min_i32 s0, 1, -1", 0xFFFF_FFFF, 0),
        ("s_min_u32 s0, 1, -1", 1, 1),
        ("s_max_i32 s0, 1, -1", 1, 1),
        ("s_max_u32 s0, 1, -1", 0xFFFF_FFFF, 0),
        ("s_and_b32 s0, s2, 15", 0, 0),
        ("s_xor_b64 s[0:1], s[2:3], s[4:5]", 0x8000_0000_0000_0FF0, 1),
        ("s_nand_b32 s0, -1, -1", 0, 0),
        ("s_nor_b32 s0, s2, s4", 0x7FFF_F00F, 1),
        ("s_xnor_b32 s0, s2, s4", 0xFFFF_F00F, 1),
        ("s_and_not1_b32 s0, s2, s4", 0xF0, 1),
        ("s_or_not1_b32 s0, 1, s4", 0x7FFF_F0FF, 1),
        ("s_not_b32 s0, -1", 0, 0),
        ("s_lshl_b32 s0, s2, 33", 0x1E0, 1),
        ("s_lshl_b64 s[0:1], s[4:5], 1", 0x3_0000_1E00, 1),
        ("s_lshr_b32 s0, s2, 4", 0x0800_000F, 1),
        ("s_ashr_i32 s0, s2, 4", 0xF800_000F, 1),
        ("s_ashr_i64 s[0:1], s[2:3], 32", 0xFFFF_FFFF_8000_0001, 1),
        ("s_bfe_u32 s0, s2, 0x30005", 7, 1),
        ("s_bfe_i32 s0, s2, 0x30005", 0xFFFF_FFFF, 1),
        ("s_bfe_u32 s0, s2, 5", 0, 0),
        ("s_bfe_u64 s[0:1], s[2:3], 0x2001F", 3, 1),
        ("s_bfm_b32 s0, 3, 4", 0x70, 1),
        ("s_bfm_b64 s[0:1], 4, 30", 0x3_C000_0000, 1),
        ("s_bitset1_b64 s[0:1], 33", 1 << 33, 1),
        ("s_mov_b32 s0, 7; s_bitset0_b32 s0, 1", 5, 1),
        ("s_brev_b32 s0, s2", 0x0F00_0001, 1),
        ("s_sext_i32_i8 s0, s2", 0xFFFF_FFF0, 1),
        ("s_sext_i32_i16 s0, s2", 0xF0, 1),
        ("s_pack_ll_b32_b16 s0, s2, s4", 0x0F00_00F0, 1),
        ("s_pack_hl_b32_b16 s0, s2, s4", 0x0F00_8000, 1),
        ("s_pack_lh_b32_b16 s0, s2, s4", 0x8000_00F0, 1),
        ("s_bitreplicate_b64_b32 s[0:1], s2", 0xC000_0000_0000_FF00, 1),
        ("s_bcnt0_i32_b32 s0, s2", 27, 1),
        ("s_bcnt1_i32_b64 s0, s[2:3]", 7, 1),
        ("s_ctz_i32_b32 s0, s2", 4, 1),
        ("s_ctz_i32_b32 s0, 0", 0xFFFF_FFFF, 1),
        ("s_clz_i32_u32 s0, 1", 31, 1),
        ("s_clz_i32_u64 s0, s[4:5]", 31, 1),
        ("s_cls_i32 s0, 0xFFFF3333", 16, 1),
        ("s_cls_i32 s0, -1", 0xFFFF_FFFF, 1),
        ("s_quadmask_b32 s0, s2", 0x82, 1),
        ("s_wqm_b32 s0, s3", 0xF000_000F, 1),
        ("s_cselect_b32 s0, 1, 2", 1, 1),
        ("s_cmp_eq_u32 0, 1; s_cmov_b32 s0, 9", 0, 0),
        ("s_cmovk_i32 s0, 0xFFFE", 0xFFFF_FFFE, 1),
        ("s_movk_i32 s0, 3; s_addk_co_i32 s0, 0xFFFF; s_mulk_i32 s0, 5", 10, 0),
        ("s_cmp_lt_i32 s2, 0", 0, 1),
        ("s_cmp_lt_u32 s2, 0", 0, 0),
        ("s_cmp_eq_u64 s[2:3], s[4:5]", 0, 0),
        ("s_bitcmp0_b64 s[2:3], 63", 0, 0),
        ("s_mov_b64 s[0:1], -2", 0xFFFF_FFFF_FFFF_FFFE, 1),
        ("s_mov_b32 s0, 0x3F800000", 0x3F80_0000, 1),
        ("s_mov_b32 m0, 2; s_movrels_b64 s[0:1], s[2:3]", 0x1_8000_0F00, 1),
        ("s_mov_b32 m0, 1; s_movreld_b32 s0, 9", 9 << 32, 1),
        ("s_mov_b32 m0, 0x10003; s_movrelsd_2_b32 s0, s2", 1 << 32, 1),
        ("s_mov_b32 s0, 6; s_mov_b32 m0, 106; s_movrels_b32 s1, s2", 0x6_0000_0006, 1),
        ("s_mov_b32 exec_lo, 0xFF; s_and_saveexec_b32 s0, s2; s_mov_b32 s1, exec_lo", 0xF0_0000_00FF, 1),
        ("s_mov_b32 exec_lo, 0xFF; s_and_not0_wrexec_b32 s0, s2", 0xF, 1),
        ("s_getpc_b64 s[6:7]; s_getpc_b64 s[8:9]; s_sub_nc_u64 s[0:1], s[8:9], s[6:7]", 4, 1),
        ("s_call_b64 s[6:7], F; s_branch E; F: s_mov_b32 s0, 8; s_setpc_b64 s[6:7]; E:", 8, 1),
    ];
    for &(code, result, scc) in table {
        let found = run(Target::Gfx12, "", &format!("{start};{code}"), |replay| {
            [1, 0, 124].map(|at| scalar(replay, at))
        });
        let expected =
            [(result >> 32) as u32, result as u32, scc].map(|word| format!("{word:#010x}"));
        assert_eq!(found, expected, "{code}");
    }
}

#[test]
fn undefined_bits_spread_only_as_far_as_they_can_matter() {
    // ttmp2 is undefined at trap entry.
    for (code, result, scc) in [
        ("s_and_b32 s0, ttmp2, 0xF0", "0x000000?0", "0x0000000?"),
        ("s_and_b32 s0, ttmp2, 0", "0x00000000", "0x00000000"),
        ("s_or_b32 s0, ttmp2, 0xF", "0x???????f", "0x00000001"),
        ("s_xor_b32 s0, ttmp2, ttmp2", "0x00000000", "0x00000000"),
        (
            "s_and_b32 s0, ttmp2, 3; s_xor_b32 s0, s0, 1",
            "0x0000000?",
            "0x0000000?",
        ),
        ("s_lshl_b32 s0, ttmp2, 28", "0x?0000000", "0x0000000?"),
        ("s_lshl_b32 s0, 1, ttmp2", "undefined", "0x0000000?"),
        (
            "s_and_b32 s0, ttmp2, 0xF00; s_add_u32 s0, s0, 5",
            "0x00000?05",
            "0x00000000",
        ),
        (
            "s_and_b32 s0, ttmp2, 0xF00; s_add_u32 s0, s0, 0x105",
            "0x0000??05",
            "0x00000000",
        ),
        (
            "s_cmp_eq_u32 0, 0; s_cselect_b32 s0, 7, ttmp2",
            "0x00000007",
            "0x00000001",
        ),
        (
            "s_and_b32 s0, ttmp2, 0xF0; s_bitcmp1_b32 s0, 0",
            "0x000000?0",
            "0x00000000",
        ),
    ] {
        assert_eq!(
            run(Target::Gfx12, "", code, |replay| [0, 124]
                .map(|at| scalar(replay, at))),
            [result, scc],
            "{code}"
        );
    }
}

/// Runs code in a wave64 whose v1 is the lane number, and reads lanes 1 and 33 of v0.
fn vector_results(table: &[(&str, [u32; 2])]) {
    let start =
        "v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1; v_mov_b32 v0, 0x55667788
                 v_lshlrev_b32 v2, 2, v1; v_lshlrev_b32 v3, 4, v1; v_add_nc_u32 v4, 0x8180F0E0, v1";
    for (code, expected) in table {
        let found = run(
            Target::Gfx12,
            "wave_size = 64\nlds_bytes = 2048",
            &format!("{OPEN_RECORD};{start};{code};s_wait_idle"),
            |replay| {
                assert_eq!(
                    (causes(replay), replay.unmodelled()),
                    (Vec::new(), None),
                    "{code}"
                );
                [1, 33].map(|lane| {
                    replay
                        .read(Place::Vgpr {
                            wave: 0,
                            register: 0,
                            lane,
                        })
                        .unwrap()
                        .to_string()
                })
            },
        );
        assert_eq!(
            found,
            expected.map(|word| format!("{word:#010x}")),
            "{code}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn vector_alu_results() {
    vector_results(&[
        ("v_mov_b32 v0, v1", [1, 33]),
        ("s_mov_b32 exec_hi, 0; v_mov_b32 v0, v1", [1, 0x5566_7788]),
        ("v_sub_nc_u32 v0, 2, v1", [1, -31i32 as u32]),
        ("v_subrev_nc_u32 v0, 2, v1", [u32::MAX, 31]),
        ("v_lshlrev_b32 v0, v1, 3", [6, 6]),
        ("v_ashrrev_i32 v0, 24, v4", [0xFFFF_FF81; 2]),
        ("v_mul_u32_u24 v0, 0x1000003, v1", [3, 99]),
        ("v_mad_i32_i24 v0, 0xFFFFFF, v1, 2", [1, -31i32 as u32]),
        ("v_lshl_add_u32 v0, v1, 1, 5", [7, 71]),
        ("v_add_lshl_u32 v0, v1, 1, 5", [64, 1088]),
        ("v_bfe_u32 v0, v4, 4, 8", [0x0E, 0x10]),
        ("v_bfe_i32 v0, v4, 8, 8", [0xFFFF_FFF0, 0xFFFF_FFF1]),
        ("v_bfi_b32 v0, 15, v1, v0", [0x5566_7781; 2]),
        ("v_alignbit_b32 v0, v1, v0, 8", [0x0155_6677, 0x2155_6677]),
        ("v_min_i32 v0, v4, v1", [0x8180_F0E1, 0x8180_F101]),
        ("v_cmp_gt_u32 vcc, 32, v1; v_cndmask_b32 v0, 7, v1, vcc", [1, 7]),
        ("v_cmp_lt_i32 s[4:5], v4, 0; v_cndmask_b32 v0, 7, 9, s[4:5]", [9, 9]),
        ("v_cmpx_lt_u32 32, v1; v_mov_b32 v0, 4", [0x5566_7788, 4]),
        ("v_add_co_u32 v5, vcc, -2, v1; v_add_co_ci_u32 v0, vcc, 0, v1, vcc", [1, 34]),
        ("v_mov_b32 v0, 0; v_lshrrev_b64 v[0:1], 28, v[0:1]", [16, 528]),
        ("v_readlane_b32 s0, v1, 40; v_writelane_b32 v0, s0, 33", [0x5566_7788, 40]),
        ("s_mov_b32 exec_lo, 0; v_readfirstlane_b32 s0, v1; v_writelane_b32 v0, s0, 1", [32, 0x5566_7788]),
        ("s_mov_b32 m0, 2; v_movrels_b32 v0, v1", [16, 528]),
        // Beyond the allocation, a source is v0 and a result is dropped.
        ("s_mov_b32 m0, 31; v_movrels_b32 v5, v1; v_add_nc_u32 v0, 1, v5", [0x5566_7789; 2]),
        ("s_mov_b32 m0, 32; v_movreld_b32 v0, v1", [0x5566_7788; 2]),
    ]);
}

#[test]
#[rustfmt::skip]
fn loads_and_stores() {
    let stored = |then: &str| format!("global_store_addtid_b32 v4, s[100:101]; s_wait_idle; {then}");
    let buffer = |last: u32, then: &str| stored(&format!("s_or_b32 s101, s101, 4 << 16; s_mov_b32 s102, 32; s_mov_b32 s103, {last}; {then}"));
    vector_results(&[
        (&stored("global_load_b32 v0, v2, s[100:101] offset:4"), [0x8180_F0E2, 0x8180_F102]),
        (&stored("global_load_u8 v0, v2, s[100:101]"), [0xE1, 0x01]),
        (&stored("global_load_i8 v0, v2, s[100:101]"), [0xFFFF_FFE1, 0x01]),
        (&stored("global_load_i16 v0, v2, s[100:101] offset:2"), [0xFFFF_8180; 2]),
        (&stored("global_load_d16_hi_u8 v0, v2, s[100:101] offset:3"), [0x0081_7788; 2]),
        (&stored("global_load_d16_b16 v0, v2, s[100:101]"), [0x5566_F0E1, 0x5566_F101]),
        (&stored("s_mov_b32 exec_hi, 2; global_load_b32 v0, v2, s[100:101] offset:3"), [0x80F0_E281, 0x80F1_0281]),
        (&stored("global_store_d16_hi_b8 v2, v0, s[100:101] offset:1; global_load_addtid_b32 v0, s[100:101]"), [0x8180_66E1, 0x8180_6601]),
        (&stored("v_add_co_u32 v6, vcc, s100, v2; v_mov_b32 v7, s101; flat_load_b32 v0, v[6:7]"), [0x8180_F0E1, 0x8180_F101]),
        (&stored("s_load_b32 s0, s[100:101], 8; s_load_i8 s1, s[100:101], 3; s_wait_kmcnt 0; v_mov_b32 v0, s0; v_writelane_b32 v0, s1, 33"), [0x8180_F0E2, 0xFFFF_FF81]),
        ("global_store_b128 v3, v[1:4], s[100:101]; global_load_b32 v0, v3, s[100:101] offset:8", [16, 528]),
        // The address is read before any of the result lands on it.
        ("global_store_b128 v3, v[1:4], s[100:101]; global_load_b64 v[3:4], v3, s[100:101]; s_wait_idle; v_mov_b32 v0, v4", [4, 132]),
        // Only the first 32 lanes pass the range check.
        (&buffer(0x1080_0000, "buffer_load_b32 v0, v0, s[100:103], null"), [0x8180_F0E1, 0]),
        (&buffer(0x1000_4000, "buffer_load_b32 v0, v1, s[100:103], null idxen:1 offset:4"), [0x8180_F0E2, 0]),
        // With no format and no lane number added, the buffer is unbound.
        (&buffer(0x1000_0000, "buffer_load_b32 v0, v1, s[100:103], null idxen:1 offset:4"), [0, 0]),
        (&buffer(0x3000_4000, "buffer_load_b32 v0, v2, s[100:103], null offen:1"), [0x8180_F0E1, 0]),
        ("ds_store_b32 v2, v4; s_mov_b32 m0, 4; ds_load_addtid_b32 v0", [0x8180_F0E2, 0x8180_F102]),
        ("ds_store_2addr_b32 v3, v1, v4 offset0:1 offset1:3; ds_load_b32 v0, v3 offset:12", [0x8180_F0E1, 0x8180_F101]),
        ("ds_store_b32 v2, v4 offset:512; ds_load_2addr_stride64_b32 v[5:6], v2 offset1:2; s_wait_idle; v_mov_b32 v0, v6", [0x8180_F0E1, 0x8180_F101]),
    ]);
}

#[test]
fn scratch_is_swizzled_by_lane() {
    let code = format!("{OPEN_RECORD}; v_mbcnt_lo_u32_b32 v0, -1, 0; v_mov_b32 v1, 9; v_mov_b32 v2, 8
        scratch_store_b64 v2, v[0:1], off offset:4
        s_getreg_b32 s0, hwreg(HW_REG_WAVE_SCRATCH_BASE_LO); s_getreg_b32 s1, hwreg(HW_REG_WAVE_SCRATCH_BASE_HI)
        global_load_addtid_b32 v3, s[0:1] offset:3 * 128");
    run(Target::Gfx12, "dynamic = true", &code, |replay| {
        let word = |place| replay.read(place).unwrap().get();
        assert_eq!(
            word(Place::Scratch {
                wave: 0,
                lane: 5,
                offset_bytes: 16
            }),
            Some(9)
        );
        assert_eq!(
            word(Place::Vgpr {
                wave: 0,
                register: 3,
                lane: 5
            }),
            Some(5)
        );
        assert_eq!(
            word(Place::Scratch {
                wave: 0,
                lane: 5,
                offset_bytes: 8
            }),
            None
        );
    });
}

#[test]
fn each_operand_position_has_its_bank() {
    // SRC0 from bank 1, SRC1 from bank 2, the result to bank 3.
    let code = "s_mov_b32 exec_lo, -1; s_set_vgpr_msb 0xC9; v_xor_b32 v5, v6, v7";
    run(Target::Gfx12_1_0, "vgprs = 1024", code, |replay| {
        let at = |register| Place::Vgpr {
            wave: 0,
            register,
            lane: 3,
        };
        let expected =
            replay.shader_value(at(256 + 6)).unwrap() ^ replay.shader_value(at(512 + 7)).unwrap();
        assert_eq!(replay.read(at(768 + 5)).unwrap().get(), Some(expected));
    });
}

#[test]
fn every_scalar_integer_instruction_and_plain_access_is_modelled() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let (model, case) = (Model::default(), Case::default());
    for target in [Target::Gfx12, Target::Gfx12_1_0] {
        let mut missing = Vec::new();
        for opcode in Opcode::all(target).filter(|&opcode| is_promised(opcode)) {
            let is_modelled = (0..400).any(|_| {
                let instruction = opcode.random(&mut || random.next_u64());
                let plain = instruction
                    .with_field(Field::Offset, 0)
                    .unwrap_or(instruction);
                let program = Program::new(target, &plain.encode()).unwrap();
                let mut replay = Replay::new(&program, &model, &case).unwrap();
                replay.finish();
                replay.unmodelled().is_none()
            });
            missing.extend((!is_modelled).then_some(opcode.mnemonic()));
        }
        assert_eq!(missing, [""; 0], "{target}");
    }
}

fn is_promised(opcode: Opcode) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| opcode.mnemonic().contains(part));
    match opcode.format() {
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => {
            !has(&["f16", "f32", "barrier", "shader_cycles"])
        }
        Format::Smem
        | Format::Ds
        | Format::Buffer
        | Format::Flat
        | Format::Global
        | Format::Scratch => {
            has(&["_load_", "_store_"])
                && !has(&[
                    "_tr", "block", "async", "monitor", "cluster", "_lds", "format", "cmp",
                ])
        }
        _ => false,
    }
}
