//! Holds runs that take every short cut against watched ones, which take none.

use cwsr_isa::Target;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::source;
use crate::case::Scenario;
use crate::hardware::Recorder;
use crate::machine::{Hostile, Machine, Scheduler};
use crate::program::Program;
use crate::space::{Options, Space};
use crate::vocabulary::Model;

/// Returns the instructions that ran, and the most waves of a case.
fn compare(target: Target, handler: &[u32], seeds: impl Iterator<Item = u64>) -> (u64, usize) {
    let (model, mut instructions, mut most_waves) = (Model::default(), 0, 0);
    for seed in seeds {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut words = handler.to_vec();
        for _ in 0..seed % 3 {
            words[random.random_range(0..handler.len())] ^= 1 << random.random_range(0..24);
        }
        let program = Program::new(target, &words).unwrap();
        let space = Space::new(&program, &model, &Options::default());
        let scenarios = Vec::from_iter(Scenario::ALL.iter().filter(|it| space.has(**it)));
        let (case, _) = space.sample(*scenarios[seed as usize % scenarios.len()], seed);
        let mut fast = Machine::new(&program, &model, &case);
        let mut general = fast.clone();
        let (mut fast_recorder, mut general_recorder) =
            (Recorder::new(&program), Recorder::new(&program));
        let mut scheduler = Hostile::new(random, case.wave_count());
        for turn in 0.. {
            let Some(choice) = scheduler.choose(fast.choices()) else {
                break;
            };
            fast.step(choice, &mut fast_recorder);
            let fuel = if seed % 2 == 0 { 1 } else { 7 };
            loop {
                general_recorder.tape = Default::default();
                general_recorder.tape.is_watching = true;
                if general.step_at_most(choice, fuel, &mut general_recorder) {
                    break;
                }
            }
            assert_eq!(fast_recorder.counts, general_recorder.counts, "seed {seed}");
            // A digest takes in every wave, so a large group gets one as often as each wave runs.
            if turn % case.wave_count() == 0 {
                assert_eq!(fast.digest(), general.digest(), "seed {seed}");
            }
        }
        assert_eq!(fast.digest(), general.digest(), "seed {seed}");
        assert_eq!(
            fast_recorder.coverage, general_recorder.coverage,
            "seed {seed}"
        );
        assert_eq!(
            format!("{:?}", fast.observation),
            format!("{:?}", general.observation),
            "seed {seed}"
        );
        instructions += fast_recorder.counts.wave_instructions;
        most_waves = most_waves.max(case.wave_count());
    }
    (instructions, most_waves)
}

#[test]
fn both_loops_agree_on_a_damaged_builtin_handler() {
    // In the last, the fuel runs out at an event's anchor, after a run of LDS accesses.
    let seeds = (0..400).chain([1049]);
    let (instructions, most_waves) = compare(Target::Gfx12, &source::builtin(), seeds);
    assert!(instructions > 500_000 && most_waves >= 16);
}

#[test]
fn both_loops_agree_on_a_damaged_handler_with_banks() {
    let target = Target::Gfx12_1_0;
    let handler = source::assemble(target, &source::handler_source(target));
    let (instructions, most_waves) = compare(target, &handler, 0..150);
    assert!(instructions > 200_000 && most_waves >= 32);
}

#[test]
fn both_loops_agree_on_the_damaged_handlers_before_gfx12() {
    for (target, handler) in source::handlers().filter(|it| it.0.generation() < 12) {
        let (instructions, _) = compare(target, &handler, 0..24);
        assert!(instructions > 20_000, "{target}: {instructions}");
    }
}

#[test]
fn both_loops_agree_on_accesses_of_the_first_few_lanes() {
    let all_lanes = "s_mov_b64 exec, -1";
    for target in [Target::Gfx8, Target::Gfx9_4_3, Target::Nv1x, Target::Gfx11] {
        let source = source::handler_source(target);
        assert!(source.contains(all_lanes), "{target}");
        for [low, high] in [[1, 0], [0xFFFF, 0], [!0, 0], [!0, 7], [0xFF00, 0_u32]] {
            let some_lanes = format!("s_mov_b32 exec_lo, {low:#x}\ns_mov_b32 exec_hi, {high}");
            let handler = source::assemble(target, &source.replace(all_lanes, &some_lanes));
            let (instructions, _) = compare(target, &handler, (0..4).map(|seed| 3 * seed));
            assert!(instructions > 400, "{target}: {instructions}");
        }
    }
}

#[test]
fn both_loops_agree_on_false_signals() {
    let target = Target::Gfx12_1_0;
    let source = source::handler_source(target);
    let count = "s_bfe_u32 work, saved, bits(16, 7)";
    assert!(source.contains(count));
    // With the larger excess, the run is given up.
    for (excess, least) in [(100, 100_000), (10_000, 200_000)] {
        let wrong = source.replace(
            count,
            &format!("{count}\ns_add_u32 work, work, {excess}\ns_cmp_lg_u32 work, 0"),
        );
        let seeds = (0..30).map(|seed| 3 * seed);
        let (instructions, _) = compare(target, &source::assemble(target, &wrong), seeds);
        assert!(instructions > least, "{excess}: {instructions}");
    }
}

/// Runs `code` in a save, and stores s[10:11], VCC and VCCZ where s0 to s4 belong.
fn compare_in_gfx9_save(target: Target, code: &str) {
    let end_of_sgprs = "s_mov_b64 s[8:9], [ttmp4, ttmp5]";
    let source = source::handler_source(target);
    assert!(source.contains(end_of_sgprs), "{target}");
    let stores = "s_nop 7; s_mov_b32 s12, 0; s_cbranch_vccz L_STORE; s_mov_b32 s12, 1; L_STORE:
        s_store_dwordx2 s[10:11], [pair_lo, pair_hi], 0 glc:1; s_waitcnt 0
        s_store_dwordx2 vcc, [pair_lo, pair_hi], 8 glc:1; s_waitcnt 0
        s_store_dword s12, [pair_lo, pair_hi], 16 glc:1; s_waitcnt 0";
    let all = format!("{code}; {stores}; {end_of_sgprs}").replace("; ", "\n");
    let handler = source::assemble(target, &source.replace(end_of_sgprs, &all));
    let (instructions, _) = compare(target, &handler, (0..8).map(|seed| 3 * seed));
    assert!(instructions > 1_000, "{target}: {code}: {instructions}");
}

#[test]
fn both_loops_agree_on_registers_at_the_top_of_the_allocation() {
    let lanes = "s_mov_b64 exec, -1; v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1";
    for target in [Target::Gfx8, Target::Gfx9_4_3] {
        for code in [
            "s_mov_b64 s[10:11], vcc; s_mov_b64 vcc, 0",
            "s_mov_b64 vcc, 0; s_mov_b32 vcc_hi, 1",
            "s_xor_b64 vcc, flat_scratch, vcc; s_add_u32 s10, vcc_hi, flat_scratch_lo",
            "v_cmp_gt_u32 vcc, 40, v1",
            "v_cmp_gt_u32 vcc, 0, v1",
            "v_cmp_lt_u32 vcc, flat_scratch_hi, v0",
            "v_cndmask_b32 v1, 7, v1, vcc; s_nop 7; v_readlane_b32 s10, v1, 35",
        ] {
            compare_in_gfx9_save(target, &format!("{lanes}; s_nop 7; {code}"));
        }
    }
}

#[test]
fn both_loops_agree_on_scalar_stores_that_go_astray() {
    // Far out, just before the record, and across its start.
    for distance in ["0x40000000", "16", "8"] {
        let code = format!(
            "s_sub_u32 s10, pair_lo, {distance}; s_subb_u32 s11, pair_hi, 0; count_rows(s12); \
             s_mul_i32 s12, s12, ROW; s_sub_u32 s10, s10, s12; s_subb_u32 s11, s11, 0; \
             s_store_dwordx4 s[0:3], s[10:11], 0 glc:1; s_waitcnt 0"
        );
        compare_in_gfx9_save(Target::Gfx9, &code);
    }
}
