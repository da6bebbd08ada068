//! `cwsr replay`, its prompt and its page, on the chips other than gfx12.

use crate::html::{assert_has, assert_inert};
use crate::support::*;

/// Runs commands, which semicolons separate, on an array of Linux 7.3. Also gives the page.
fn session(array: &str, case: &str, commands: &str, code: i32) -> (Outcome, String) {
    let sandbox = Sandbox::new();
    sandbox.write("case.toml", case);
    let run = sandbox.cwsr(&format!(
        "replay case.toml --array {array} --step --html page.html --kernel"
    ));
    let outcome = run
        .arg(kernel("7.3"))
        .stdin(commands.replace(';', "\n"))
        .exits(code);
    let page = sandbox.text("page.html");
    assert_inert(&page);
    (outcome, page)
}

#[test]
#[ignore = "needs a kernel tree"]
fn gfx11_has_shared_vgprs_and_one_barrier() {
    let case = "waves = 2\nwave_size = 64\nvgprs = 8\nshared_vgprs = 8";
    let commands = "goto 1;print v9;print v9[40];print trapsts;print FLAT_SCRATCH_HI;break L_RESTORE;c;wave;record;record shared";
    let (outcome, page) = session("gfx11", case, commands, 0);
    outcome
        .quietly()
        .prints("v9 lane 0..31 = ")
        .prints("(the value of v9 lane 8 of wave 0)")
        .prints("SAVECTX")
        .prints("FLAT_SCRATCH_HI = 0x00007e01")
        .prints("    8 VGPRs; 8 shared VGPRs; the trap barrier has 0 of 2\n")
        .prints("shared   0x800..0xc00     256 of 256 words")
        .prints("(the value of v15 lane 0 of wave 0)");
    assert_has(&page, &[">v15<", "No VGPR shown here is lost."]);
    assert!(!page.contains("VGPR pool"));
}

#[test]
#[ignore = "needs a kernel tree"]
fn gfx9_has_wave64_and_vcc_at_the_top_of_its_sgprs() {
    let commands = "goto 1;print vcc_lo;print m0;print GPR_ALLOC;break L_RESTORE;c;record;continue;origin vcc_hi";
    let (outcome, _) = session("gfx9", "vgprs = 8\nsgprs = 32", commands, 0);
    outcome
        .quietly()
        .prints("case: 1 x wave64, 8 VGPRs, 32 SGPRs")
        .prints("s30/vcc_lo = ")
        .prints("(the value of m0)")
        .prints("VGPR_SIZE=1 SGPR_SIZE=1")
        .prints("sgprs    0x800..0x880 ")
        .prints("s31/vcc_hi <- s15");
}

#[test]
#[ignore = "needs a kernel tree"]
fn accvgprs_are_followed_and_their_loss_is_drawn() {
    let (outcome, page) = session(
        "arcturus",
        "vgprs = 8",
        "goto 1;print acc7[63];break L_RESTORE;c;record acc",
        0,
    );
    outcome
        .prints("(the value of a7 lane 63)")
        .prints("record+0xf00 = ");
    assert_has(&page, &[">a7<", "No VGPR shown here is lost."]);
    let (_, page) = session("arcturus", "vgprs = 4", "", 1);
    assert_has(&page, &["Wave 0 loses a0-a3."]);
}

#[test]
#[ignore = "needs a kernel tree"]
fn gfx8_has_its_own_numbers_and_no_ttmps_in_the_record() {
    let (outcome, _) = session(
        "gfx8",
        "vgprs = 8",
        "goto 1;print ttmp0;print tma;break L_RESTORE;c;record",
        1,
    );
    let text = outcome
        .prints("s_restore_pc_lo) = 0x87654320")
        .prints(") = 0x00001800")
        .stdout;
    assert!(
        text.ends_with("hardware 0x9c0..0xa40     12 of 32 words hold a value\n"),
        "{text}"
    );
}

#[test]
#[ignore = "needs a kernel tree"]
fn false_signals_are_one_phrase_of_the_story() {
    let case = "waves = 2\nnamed_barriers = 16\n[[preemption]]\nbarrier = ['signalled', 'idle']";
    let (outcome, _) = session("gfx12_1_0", case, "story", 1);
    outcome.prints("relaunched; handler signals the group barrier, 1025 times;");
}
