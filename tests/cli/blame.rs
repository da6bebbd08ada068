//! Where a finding starts, and the way that it shows from there.

use serde_json::Value;

use crate::replay::{BYPASS, Bug, FORGETS_OWED_VGPRS, bench};
use crate::review::{REVIEW, series};
use crate::support::*;

const SAVE_M0: &str = "    v_writelane_b32 v0, m0, SLOT_M0";
const MASKS_M0: Bug = (
    SAVE_M0,
    "    s_and_b32 m0, m0, 0x7FFFFFFF\n    v_writelane_b32 v0, m0, SLOT_M0",
);
const ONES: &str =
    "vgprs = 8\nvalues = 'uniform'\nwords = ['0xffffffff']\n[[preemption]]\nfields = 'ones'";

fn line_of(sandbox: &Sandbox, file: &str, text: &str) -> usize {
    let source = sandbox.text(file);
    1 + source.lines().position(|line| line.contains(text)).unwrap()
}

fn notes(finding: &Value) -> String {
    let notes = finding["notes"].as_array().unwrap().iter();
    Vec::from_iter(notes.map(|note| note["text"].as_str().unwrap())).join("\n")
}

/// The first finding of a case, which must start at the line that has `culprit`.
#[track_caller]
fn blamed(case: &str, bugs: &[Bug], culprit: &str) -> Value {
    let sandbox = bench(case, bugs);
    let report = sandbox
        .cwsr("replay case.toml h.asm --json")
        .exits(1)
        .json();
    let finding = report["findings"][0].clone();
    let line = line_of(&sandbox, "h.asm", culprit);
    assert_eq!(finding["at"]["line"], line, "{finding:#}");
    finding
}

#[test]
fn a_wrong_mask_is_blamed_with_its_mend_and_the_way_to_the_symptom() {
    let sandbox = bench("", &[MASKS_M0]);
    let [one, two] = [1, 2].map(|jobs| {
        let command = format!("verify h.asm --scenario static --cases 8 --jobs {jobs}");
        sandbox.cwsr(&command).exits(1).stdout
    });
    assert_eq!(one, two);
    insta::assert_snapshot!(one[..one.find("    = assumes").unwrap()]);
}

#[test]
fn a_bound_an_address_a_branch_and_a_wait_are_blamed_where_they_go_wrong() {
    let kept = "    s_mov_b32 work, 0\nL_NEXT:\n    scratch_load";
    for (case, old, new, culprit) in [
        (
            "vgprs = 8",
            "live_vgprs, live_vgprs, 4",
            "live_vgprs, live_vgprs, 5",
            "live_vgprs, 5",
        ),
        (
            BYPASS,
            kept,
            "    s_mov_b32 work, 0x4\nL_NEXT:\n    scratch_load",
            "work, 0x4",
        ),
        (
            "vgprs = 8",
            "s_cbranch_scc0 L_HAS_VGPRS",
            "s_cbranch_scc1 L_HAS_VGPRS",
            "scc1 L_HAS_VGPRS",
        ),
        (
            "vgprs = 8",
            "s_wait_loadcnt_dscnt 0",
            "s_wait_loadcnt_dscnt 0x100",
            "dscnt 0x100",
        ),
    ] {
        let finding = blamed(case, &[(old, new)], culprit);
        assert!(
            notes(&finding).contains("the finding goes away"),
            "{finding:#}"
        );
    }
}

#[test]
fn a_bit_that_no_one_edit_brings_back_is_followed_to_where_it_is_dropped() {
    let again = (
        "s_mov_b32 m0, saved[SLOT_M0]",
        "s_and_b32 m0, saved[SLOT_M0], 0x7FFFFFFF",
    );
    let finding = blamed(ONES, &[MASKS_M0, again], "m0, m0, 0x7FFFFFFF");
    let expected = "bit 31 of the shader's m0 is in m0 before this, and not in m0 after it";
    assert!(notes(&finding).starts_with(expected), "{finding:#}");
}

#[test]
fn an_undefined_value_is_followed_to_where_it_arises() {
    let unset = (
        "    s_mov_b32 m0, BLOCK_SIZE\n",
        "    s_add_u32 m0, s40, s41\n",
    );
    let also = (
        "    s_mov_b32 work, 0\nL_NEXT:\n    scratch_load",
        "    s_add_u32 work, s42, s43\nL_NEXT:\n    scratch_load",
    );
    let finding = blamed("dynamic = true", &[unset, also], "work, s42, s43");
    let expected = "this reads s42, which nothing has written since the relaunch";
    assert!(notes(&finding).starts_with(expected), "{finding:#}");
}

#[test]
fn a_wrong_field_is_named() {
    let clears = (
        "L_RESUME:\n",
        "L_RESUME:\n    s_setreg_imm32_b32 hwreg(HW_REG_WAVE_STATE_PRIV, 18, 1), 0\n",
    );
    let finding = blamed(ONES, &[clears], "STATE_PRIV, 18, 1");
    let message = finding["message"].as_str().unwrap();
    assert!(message.contains("in STATE_PRIV.SCRATCH_EN"), "{message}");
}

#[test]
fn a_review_starts_at_the_line_of_the_patch_that_matters_and_shows_the_bypass() {
    let harmless = ("L_TRAP:\n", "L_TRAP:\n    s_nop 7\n");
    let sandbox = series(&[], &[harmless, FORGETS_OWED_VGPRS]);
    let report = sandbox.cwsr(&format!("{REVIEW} --json")).exits(1).json();
    let (finding, source) = (&report["findings"][0], format!("new/{GFX12_SOURCE}"));
    let line = line_of(&sandbox, &source, FORGETS_OWED_VGPRS.1);
    assert_eq!(finding["at"]["line"], line, "{finding:#}");
    // The id that it had when `s_rfe` was blamed.
    assert_eq!(finding["id"], "state-lost-df0bf0b3");
    let notes = notes(finding);
    for text in [
        "old and new part ways here: m0 becomes 0x00000010, not 0x00000020",
        "this branch is taken",
        "it takes a bypass",
    ] {
        assert!(notes.contains(text), "{notes}");
    }
}

#[test]
fn a_review_names_a_line_that_the_patch_removes() {
    let sandbox = series(&[], &[("    s_mov_b32 m0, saved[SLOT_M0]\n", "")]);
    let report = sandbox.cwsr(&format!("{REVIEW} --json")).exits(1).json();
    let notes = notes(&report["findings"][0]);
    assert!(
        notes.contains("`s_mov_b32 m0, s0` no longer runs before this"),
        "{notes}"
    );
}
