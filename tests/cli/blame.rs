//! What a finding says of its cause: its place, its trigger, its harm and an edit.

use serde_json::Value;

use crate::replay::{BYPASS, Bug, FORGETS_OWED_VGPRS, bench};
use crate::review::{REVIEW, series};
use crate::support::*;

const SAVE_M0: &str = "    v_writelane_b32 v0, m0, SLOT_M0";
const MASKS_M0: Bug = (
    SAVE_M0,
    "    s_and_b32 m0, m0, 0x7FFFFFFF\n    v_writelane_b32 v0, m0, SLOT_M0",
);
const FORGETS_VCC_HI: Bug = ("    v_writelane_b32 v0, vcc_hi, 11\n", "");
const LOSES_CARRY: Bug = (
    "s_addc_u32 scalars_hi, record_hi, 0",
    "s_mov_b32 scalars_hi, record_hi",
);
const MISPLACES_EXTRA_VGPRS: Bug = ("s_mov_b32 m0, BLOCK_SIZE", "s_mov_b32 m0, BLOCK_SIZE + 1");
const ONES: &str =
    "vgprs = 8\nvalues = 'uniform'\nwords = ['0xffffffff']\n[[preemption]]\nfields = 'ones'";
/// With no search for an edit, which leaves the slice to find the place.
const SLICE_ONLY: &str = "--scenario static --cases 40 --no-blame";

fn line_of(sandbox: &Sandbox, file: &str, text: &str) -> usize {
    let source = sandbox.text(file);
    1 + source.lines().position(|line| line.contains(text)).unwrap()
}

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap()
}

fn notes(finding: &Value) -> String {
    let notes = finding["notes"].as_array().unwrap().iter();
    Vec::from_iter(notes.map(|note| text(note, "text"))).join("\n")
}

fn findings(sandbox: &Sandbox, command: &str) -> Vec<Value> {
    let report = sandbox.cwsr(command).arg("--json").exits(1).json();
    report["findings"].as_array().unwrap().clone()
}

/// The one finding of a command, which must start at the line that has `culprit`.
#[track_caller]
fn only_finding(sandbox: &Sandbox, command: &str, culprit: &str) -> Value {
    let all = findings(sandbox, command);
    assert_eq!(all.len(), 1, "{all:#?}");
    let line = line_of(sandbox, "h.asm", culprit);
    assert_eq!(all[0]["at"]["line"], line, "{:#}", all[0]);
    all[0].clone()
}

#[track_caller]
fn sliced(bugs: &[Bug], culprit: &str) -> Value {
    let command = format!("verify h.asm {SLICE_ONLY}");
    only_finding(&bench("", bugs), &command, culprit)
}

#[test]
fn a_finding_is_the_same_on_any_threads_and_its_id_for_any_seed_and_in_its_replay() {
    let sandbox = bench("", &[MASKS_M0]);
    let verify = |options: &str| {
        let command = format!("verify h.asm --scenario static --cases 8 {options}");
        sandbox.cwsr(&command).exits(1).stdout
    };
    let report = verify("--jobs 1");
    assert_eq!(report, verify("--jobs 2"));
    let (explanation, rest) = report.split_once("    = id: ").unwrap();
    insta::assert_snapshot!(explanation);

    let id = rest.lines().next().unwrap();
    let replayed = findings(&sandbox, &format!("replay cwsr-cases/{id}.toml"));
    assert_eq!(replayed[0]["id"], id);
    sandbox.edit("h.asm", "L_TRAP:\n", "L_TRAP:\n    s_nop 7\n");
    assert!(verify("--seed 3").contains(id));
}

#[test]
fn a_missing_copy_is_placed_by_its_neighbour() {
    let finding = sliced(&[FORGETS_VCC_HI], "v0, vcc_lo, 10");
    assert_eq!(
        notes(&finding),
        "this copies vcc_lo, but nothing copies vcc_hi"
    );
    assert_eq!(finding["harm"], "the shader computes wrong results");
    assert_eq!(finding["trigger"], "no special condition");
}

#[test]
fn a_register_that_is_used_before_it_is_saved_is_blamed_where_it_is_overwritten() {
    let borrows = (
        "function store_v0\n",
        "function store_v0\n    s_mov_b32 s9, 0\n",
    );
    let finding = sliced(&[borrows], "s9, 0");
    assert_eq!(
        notes(&finding),
        "this overwrites s9, which has no other copy"
    );
}

#[test]
fn a_lost_carry_is_one_finding_that_names_the_boundary() {
    let finding = sliced(&[LOSES_CARRY], LOSES_CARRY.1);
    assert!(
        notes(&finding).contains("out by a multiple of 4 GiB"),
        "{finding:#}"
    );
    assert!(
        text(&finding, "trigger").contains("4 GiB boundary"),
        "{finding:#}"
    );
}

#[test]
fn a_bit_is_followed_to_where_it_is_dropped() {
    let again = (
        "s_mov_b32 m0, saved[SLOT_M0]",
        "s_and_b32 m0, saved[SLOT_M0], 0x7FFFFFFF",
    );
    let sandbox = bench(ONES, &[MASKS_M0, again]);
    let finding = only_finding(&sandbox, "replay case.toml h.asm", "m0, m0, 0x7FFFFFFF");
    assert_eq!(
        notes(&finding),
        "the value is right before this, and wrong in m0 after it"
    );
    assert!(finding["edit"].is_null(), "{finding:#}");
}

#[test]
fn an_undefined_value_is_followed_to_where_it_arises() {
    let unset = (
        "s_mov_b32 record_lo, exec_lo",
        "s_add_u32 record_lo, ttmp14, ttmp15",
    );
    let finding = sliced(&[unset], unset.1);
    assert_eq!(
        notes(&finding),
        "this reads ttmp15, which nothing has written yet"
    );
}

#[test]
fn the_trigger_names_a_field_and_the_case_and_the_story_show_it() {
    // It goes wrong in M0, which has nothing to do with the field.
    let spoils = "    s_getreg_b32 temp, hwreg(HW_REG_WAVE_MODE, 23, 1)\n    s_xor_b32 m0, m0, temp\n    \
                  s_bitcmp1_b32 state, STATE_HALT_BIT";
    let sandbox = bench("", &[("    s_bitcmp1_b32 state, STATE_HALT_BIT", spoils)]);
    let finding = &findings(&sandbox, &format!("verify h.asm {SLICE_ONLY}"))[0];
    assert_eq!(finding["trigger"], "only when MODE.FP16_OVFL is 1");
    let case = text(finding, "case");
    assert!(
        sandbox.text(case).contains("0x800000"),
        "{}",
        sandbox.text(case)
    );
    let replay = sandbox.cwsr("replay").arg(case).exits(1);
    replay.prints(": MODE.FP16_OVFL is 1\nFrom the start");
}

#[test]
fn symptoms_of_one_mistake_are_one_finding_and_two_mistakes_are_two() {
    let command = "verify h.asm --scenario static --cases 40";
    let shifted = (
        "s_mul_i32 work, record_vgprs, ROW_WAVE32",
        "s_mul_i32 work, record_vgprs, 0x81",
    );
    let finding = only_finding(&bench("", &[shifted]), command, shifted.1);
    assert!(
        finding["symptoms"].as_array().unwrap().len() > 1,
        "{finding:#}"
    );

    // Both are in every case, and no edit ends either.
    let borrows = (
        "function store_v0\n",
        "function store_v0\n    s_mov_b32 s9, 0\n",
    );
    let both = bench("", &[FORGETS_VCC_HI, borrows]);
    assert_eq!(
        findings(&both, &format!("verify h.asm {SLICE_ONLY}")).len(),
        2
    );
}

#[test]
fn a_finding_names_only_the_guesses_that_it_needs() {
    let near = (
        "global_store_addtid_b32 v0, [record_lo, record_hi] scope:SCOPE_SYS",
        "global_store_addtid_b32 v0, [record_lo, record_hi]",
    );
    let sandbox = bench("", &[near, FORGETS_VCC_HI]);
    let all = findings(
        &sandbox,
        &format!("verify h.asm {SLICE_ONLY} --assume stale-caches"),
    );
    let guesses = |item: &str| &all.iter().find(|it| it["item"] == item).unwrap()["guesses"];
    assert_eq!(guesses("resume/VCC").to_string(), "[]");
    let needed = serde_json::json!([{ "switch": "stale-caches", "needs_it_on": true }]);
    assert_eq!(*guesses("resume/VGPR"), needed);
}

/// Makes a suggested edit in the source, as a user would.
fn follow(sandbox: &Sandbox, edit: &Value) {
    let line = |at: &Value| at["line"].as_u64().unwrap() as usize - 1;
    let mut lines = Vec::from_iter(sandbox.text("h.asm").lines().map(str::to_owned));
    let code = Vec::from_iter(
        edit["code"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(Value::as_str),
    )
    .join("\n");
    let old = &mut lines[line(&edit["at"][0])];
    *old = match (edit["removes"].as_u64().unwrap(), edit["is_after"] == true) {
        (0, true) => format!("{old}\n{code}"),
        (0, false) => format!("{code}\n{old}"),
        _ => code,
    };
    if let Some(label) = edit["labels"].get(0) {
        lines[line(label)].insert_str(0, "LABEL:\n");
    }
    sandbox.write("h.asm", lines.join("\n") + "\n");
}

/// The default run has no finding without the bug, so it must have none with the edit.
#[track_caller]
fn assert_suggestion_mends(case: &str, bug: Bug) {
    let sandbox = bench(case, &[bug]);
    let finding = &findings(&sandbox, "replay case.toml h.asm")[0];
    assert!(finding["edit"].is_object(), "{finding:#}");
    follow(&sandbox, &finding["edit"]);
    sandbox.cwsr("verify h.asm").exits(0);
}

/// With seed 0, the default run leaves out the cases that have passed without coming to the edit.
#[test]
fn the_suggestion_for_rare_code_is_the_same_for_any_seed_and_mends_it() {
    let sandbox = bench("", &[MISPLACES_EXTRA_VGPRS]);
    let [own, other] =
        [0, 1].map(|seed| findings(&sandbox, &format!("verify h.asm --seed {seed}")));
    assert!(own[0]["edit"].is_object(), "{own:#?}");
    assert_eq!(own[0]["edit"], other[0]["edit"]);
    follow(&sandbox, &own[0]["edit"]);
    sandbox.cwsr("verify h.asm").exits(0);
}

#[test]
fn the_suggestion_for_a_wrong_bound_mends_it() {
    assert_suggestion_mends(
        "vgprs = 8",
        ("live_vgprs, live_vgprs, 4", "live_vgprs, live_vgprs, 5"),
    );
}

#[test]
fn the_suggestion_for_a_missing_wait_mends_it() {
    assert_suggestion_mends("vgprs = 8", ("    s_wait_loadcnt_dscnt 0\n", ""));
}

#[test]
fn the_suggestion_for_a_missing_start_value_mends_it() {
    let unset = (
        "    s_mov_b32 work, 0\nL_NEXT:\n    scratch_load",
        "L_NEXT:\n    scratch_load",
    );
    assert_suggestion_mends(BYPASS, unset);
}

#[test]
fn the_suggestion_for_a_missing_branch_mends_it() {
    let goes_once = (
        "    s_cmp_lt_u32 m0, saved[SLOT_VGPR_COUNT]\n    s_cbranch_scc1 L_NEXT\n",
        "    s_cmp_lt_u32 m0, saved[SLOT_VGPR_COUNT]\n",
    );
    assert_suggestion_mends("dynamic = true", goes_once);
}

#[test]
fn a_wrong_field_is_named() {
    let clears = (
        "L_RESUME:\n",
        "L_RESUME:\n    s_setreg_imm32_b32 hwreg(HW_REG_WAVE_STATE_PRIV, 18, 1), 0\n",
    );
    let finding = &findings(&bench("", &[clears]), &format!("verify h.asm {SLICE_ONLY}"))[0];
    assert!(
        text(finding, "message").contains("in STATE_PRIV.SCRATCH_EN"),
        "{finding:#}"
    );
}

#[test]
fn a_review_starts_at_the_line_of_the_patch_that_matters_and_shows_the_bypass() {
    let harmless = ("L_TRAP:\n", "L_TRAP:\n    s_nop 7\n");
    let sandbox = series(&[], &[harmless, FORGETS_OWED_VGPRS]);
    let finding = &findings(&sandbox, REVIEW)[0];
    let line = line_of(
        &sandbox,
        &format!("new/{GFX12_SOURCE}"),
        FORGETS_OWED_VGPRS.1,
    );
    assert_eq!(finding["at"]["line"], line, "{finding:#}");
    assert!(
        notes(finding).contains("branches back into the save"),
        "{finding:#}"
    );
    assert!(
        text(finding, "trigger").contains("after s_alloc_vgpr has failed"),
        "{finding:#}"
    );
}

#[test]
fn a_review_names_a_line_that_the_patch_removes() {
    let sandbox = series(&[], &[("    s_mov_b32 m0, saved[SLOT_M0]\n", "")]);
    let finding = &findings(&sandbox, REVIEW)[0];
    assert_eq!(
        finding["edit"]["code"][0], "s_mov_b32 m0, s0",
        "{finding:#}"
    );
}

#[test]
#[ignore = "needs a kernel tree"]
fn each_fault_of_linux_is_one_finding_near_its_fix_with_its_trigger() {
    // The lines are those of the fix in Linux 7.3. A finding in a function may name its call.
    #[rustfmt::skip]
    let faults = [
        ("gfx8", vec![(181..=183, "s_trap"), (244..=247, "no special"), (283..=352, "MODE.VSKIP")]),
        ("nv1x", vec![
            (404..=405, "starts on a 4 GiB"), (511..=511, "XNACK"), (611..=613, "crosses a 4 GiB"),
            (879..=879, "XNACK"), (917..=917, "XNACK"),
        ]),
        ("gfx9_4_3", vec![(700..=705, "XNACK"), (809..=811, "exactly 4 VGPRs")]),
        ("gfx9_5_0", vec![(700..=705, "at least 12 AccVGPRs"), (809..=811, "exactly 4 VGPRs")]),
        ("gfx12_1_0", vec![(1387..=1392, "named barriers")]),
    ];
    for (array, faults) in faults {
        let sandbox = Sandbox::new();
        let command = format!("verify --json --cases 500 --array {array} --kernel");
        let report = sandbox.cwsr(&command).arg(kernel("7.3")).exits(1).json();
        let all = report["findings"].as_array().unwrap();
        assert_eq!(all.len(), faults.len(), "{all:#?}");
        for (lines, trigger) in faults {
            let is_it = |finding: &Value| {
                let calls = finding["at"]["calls"].as_array().unwrap();
                let mut places = calls.iter().chain([&finding["at"]]);
                places.any(|at| lines.contains(&at["line"].as_u64().unwrap()))
                    && text(finding, "trigger").contains(trigger)
            };
            assert!(all.iter().any(is_it), "{array}, {lines:?}: {all:#?}");
        }
    }
}
