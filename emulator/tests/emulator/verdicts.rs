//! Whether one handler is worse than another.

use cwsr_emulator::{
    Change, Depth, Doubt, Model, Program, Replay, Report, Verdict, judge, prove, verify,
};
use cwsr_isa::Target;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::planted::{builtin_source, edited, program, quick, replaced};
use crate::source::handler_source;

const M0: &str = "s_mov_b32 m0, saved[SLOT_M0]";
const MODE: &str = "s_setreg_b32 hwreg(HW_REG_WAVE_MODE), saved[SLOT_MODE]";
const RETRY: &str = "s_sleep 16";
const CASES: u64 = 60;

fn explored(program: &Program, seed: u64) -> Report {
    let mut options = quick(CASES);
    options.seed = seed;
    verify(program, &Model::default(), &options, &|_, _| {}).unwrap()
}

/// Checks on the way that each finding that is new or worse replays differently on the two sides.
fn judged_against(old: &Program, before: &Report, new: &Program, seed: u64) -> Verdict {
    let model = Model::default();
    let mut options = quick(CASES);
    options.seed = seed;
    let verdict = judge(
        old,
        before,
        new,
        &model,
        &options,
        Depth::Sample,
        &|_, _| {},
    )
    .unwrap();
    for (failure, &change) in verdict.report.failures.iter().zip(&verdict.changes) {
        let messages = [old, new].map(|program| {
            let mut replay = Replay::new(program, &model, &failure.case).unwrap();
            replay.finish();
            Vec::from_iter(replay.findings().into_iter().map(|it| it.1.message))
        });
        assert!(
            change == Change::AlreadyThere || messages[0] != messages[1],
            "{messages:?}"
        );
    }
    verdict
}

fn judged(old: &[(&str, &str)], new: &[(&str, &str)]) -> Verdict {
    let old = edited(old);
    judged_against(&old, &explored(&old, 0), &edited(new), 0)
}

fn changes(verdict: &Verdict) -> Vec<(&str, Change)> {
    let items = verdict
        .report
        .failures
        .iter()
        .map(|it| it.finding.item.as_str());
    let mut changes = Vec::from_iter(items.zip(verdict.changes.iter().copied()));
    changes.dedup();
    changes
}

/// The register of an instruction that overwrites it and SCC without reading either.
fn dead_register(line: &str) -> Option<&str> {
    let (mnemonic, operands) = line.trim().split_once(' ')?;
    let (register, sources) = operands.split_once(',')?;
    let sets_scc = [
        "s_and_b32",
        "s_or_b32",
        "s_lshl_b32",
        "s_lshr_b32",
        "s_bfe_u32",
    ]
    .contains(&mnemonic);
    let is_temporary = ["work", "temp", "temp2"].contains(&register);
    (sets_scc && is_temporary && !sources.contains(register)).then_some(register)
}

fn with_harmless_code(source: &str, flags: &str, random: &mut ChaCha8Rng) -> String {
    let mut lines = Vec::from_iter(source.lines().map(str::to_owned));
    let places = Vec::from_iter((0..lines.len()).filter(|&at| dead_register(&lines[at]).is_some()));
    for (number, &at) in places.sample(random, 3).enumerate() {
        let register = dead_register(&lines[at]).unwrap();
        let code = match random.random_range(0..5) {
            0 => "s_nop 1".to_owned(),
            1 => "s_sleep 2".to_owned(),
            2 => format!(
                "s_mov_b32 {register}, {}\nL_IDLE{number}:\ns_sleep 2\n\
                 s_sub_u32 {register}, {register}, 1\ns_cbranch_scc0 L_IDLE{number}",
                random.random_range(1..120)
            ),
            _ => format!("s_nop 3\ns_getreg_b32 {register}, hwreg({flags})\ns_nop 3"),
        };
        lines[at] = format!("{code}\n{}", lines[at]);
    }
    lines.join("\n") + "\n"
}

#[test]
fn harmless_instructions_never_make_a_faulty_handler_worse() {
    const FLAGS: &str = "HW_REG_WAVE_EXCP_FLAG_PRIV";
    let builtin = builtin_source();
    let erases_requests =
        format!("s_getreg_b32 work, hwreg({FLAGS}); s_setreg_b32 hwreg({FLAGS}), work; &");
    let races = builtin.replace("meet_group()\n    s_endpgm_saved", "s_endpgm_saved");
    let gfx9 = replaced(&handler_source(Target::Gfx9), "s_and_b64 vcc, vcc, vcc", "");
    for (target, flags, source) in [
        (Target::Gfx12, FLAGS, replaced(&builtin, M0, "")),
        (
            Target::Gfx12,
            FLAGS,
            replaced(&builtin, MODE, &erases_requests),
        ),
        (Target::Gfx12, FLAGS, replaced(&builtin, "meet_group()", "")),
        (Target::Gfx12, FLAGS, races),
        (Target::Gfx9, "HW_REG_TRAPSTS", gfx9),
    ] {
        let old = program(target, &source);
        let mut has_faults = false;
        for seed in 0..5 {
            let before = explored(&old, seed);
            has_faults |= !before.failures.is_empty();
            let source = with_harmless_code(&source, flags, &mut ChaCha8Rng::seed_from_u64(seed));
            let verdict = judged_against(&old, &before, &program(target, &source), seed);
            assert!(!verdict.is_worse(), "seed {seed}: {:?}", changes(&verdict));
        }
        assert!(has_faults, "{target}");
    }
}

#[test]
fn a_back_off_of_many_rounds_is_no_hang() {
    let code = "s_mov_b32 work, 200; L_IDLE:; &; s_sub_u32 work, work, 1; s_cbranch_scc0 L_IDLE";
    let verdict = judged(&[], &[(RETRY, code)]);
    assert_eq!(changes(&verdict), []);
    assert_eq!(verdict.doubts, []);
}

#[test]
fn a_new_fault_shows_beside_a_known_one_and_a_mended_one_is_fixed() {
    let verdict = judged(&[(M0, "")], &[(M0, ""), (MODE, "")]);
    assert_eq!(
        changes(&verdict),
        [
            ("resume/MODE", Change::New),
            ("resume/M0", Change::AlreadyThere)
        ]
    );
    assert_eq!(verdict.fixed, []);
    let verdict = judged(&[(M0, ""), (MODE, "")], &[(M0, "")]);
    assert_eq!(changes(&verdict), [("resume/M0", Change::AlreadyThere)]);
    assert_eq!(verdict.fixed[0].finding.item, "resume/MODE");
}

#[test]
fn a_verdict_against_other_old_code_is_the_one_that_a_new_run_gives() {
    let new = edited(&[(M0, "s_mov_b32 m0, 0"), (MODE, "")]);
    let olds = [
        edited(&[]),
        edited(&[(M0, "&; s_bitset0_b32 m0, 0")]),
        edited(&[(M0, "s_mov_b32 m0, 0"), (MODE, ""), (RETRY, "s_sleep 8")]),
    ];
    let first = judged_against(&olds[2], &explored(&olds[2], 0), &new, 0);
    assert!(!first.is_worse());
    for (number, old) in olds.iter().enumerate() {
        let before = explored(old, 0);
        let again = first.against(old, &before, &new, &Model::default(), &quick(CASES));
        let afresh = judged_against(old, &before, &new, 0);
        assert_eq!(afresh.is_worse(), number < 2);
        assert!(again == Some(afresh), "old handler {number}");
    }
}

#[test]
fn a_proof_serves_a_verdict_against_other_old_code_too() {
    let rarely = "&; s_cmp_eq_u32 m0, 0x12345678; s_cselect_b32 m0, 0, m0";
    let new = edited(&[(M0, rarely)]);
    let olds = [edited(&[(M0, rarely), (RETRY, "s_sleep 8")]), edited(&[])];
    let (model, mut options) = (Model::default(), quick(CASES));
    options.dynamic = false;
    let befores = olds
        .each_ref()
        .map(|old| prove(old, &model, &options, &|_, _| {}).unwrap());
    let [first, afresh] = [0, 1].map(|at| {
        judge(
            &olds[at],
            &befores[at],
            &new,
            &model,
            &options,
            Depth::Prove,
            &|_, _| {},
        )
        .unwrap()
    });
    assert!(!first.is_worse());
    assert_eq!(changes(&afresh), [("resume/M0", Change::New)]);
    assert!(first.against(&olds[1], &befores[1], &new, &model, &options) == Some(afresh));
}

#[test]
fn losing_more_bits_is_worse_and_losing_fewer_is_not() {
    let all = [(M0, "s_mov_b32 m0, 0")];
    let one = [(M0, "&; s_bitset0_b32 m0, 0")];
    assert_eq!(
        changes(&judged(&one, &all))[0],
        ("resume/M0", Change::Worse)
    );
    let verdict = judged(&all, &one);
    assert_eq!(changes(&verdict), [("resume/M0", Change::AlreadyThere)]);
    assert_eq!(verdict.doubts, []);
}

#[test]
fn a_partial_fix_is_not_worse_for_what_a_debugger_then_writes() {
    let keeping = |mask: &str| format!("s_and_b32 saved[SLOT_MODE], saved[SLOT_MODE], {mask}; &");
    let old = edited(&[(MODE, &keeping("0"))]);
    let new = edited(&[(MODE, &keeping("~1"))]);
    for seed in 0..4 {
        assert!(!judged_against(&old, &explored(&old, seed), &new, seed).is_worse());
    }
}

#[test]
fn losing_a_register_in_more_cases_is_worse() {
    let in_wave64 = [(
        M0,
        "s_cmp_eq_u32 is_wave64, 1; s_cselect_b32 m0, 0, saved[SLOT_M0]",
    )];
    let verdict = judged(&in_wave64, &[(M0, "s_mov_b32 m0, 0")]);
    assert_eq!(changes(&verdict)[0], ("resume/M0", Change::Worse));
    assert_eq!(verdict.report.failures[0].case.wave_size(), 32);
}

#[test]
fn a_change_behind_a_hang_is_no_pass_and_no_fix() {
    let hang = ("store_sgprs()", "L_STUCK:; s_branch L_STUCK");
    let verdict = judged(&[hang], &[hang, (M0, "")]);
    assert!(!verdict.doubts.is_empty());
    let verdict = judged(&[(M0, "")], &[hang, (M0, "")]);
    assert!(verdict.is_worse());
    assert_eq!(verdict.fixed, []);
}

#[test]
fn a_fault_that_the_old_handler_never_got_to_is_in_doubt() {
    let ends = ("store_sgprs()", "&; s_endpgm");
    let verdict = judged(&[ends, (M0, "")], &[(M0, "")]);
    assert!(!verdict.is_worse());
    assert!(
        matches!(verdict.doubts[..], [Doubt::Uncovered(_), ..]),
        "{:?}",
        verdict.doubts
    );
}

#[test]
fn added_code_must_run_unless_it_is_dead() {
    let behind = |test: &str| {
        let code = format!("{test}; s_cbranch_scc0 L_SKIP; s_nop 7; L_SKIP:; &");
        judged(&[], &[(M0, &code)]).unreached.len()
    };
    assert_eq!(behind("s_cmp_eq_u32 is_wave64, 1"), 0);
    assert_eq!(behind("s_mov_b32 work, 3; s_cmp_eq_u32 work, 4"), 0);
    assert_eq!(
        behind("s_add_u32 work, saved[SLOT_M0], 77; s_cmp_eq_u32 work, 0x1234"),
        1
    );
}
