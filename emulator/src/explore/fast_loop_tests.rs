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
