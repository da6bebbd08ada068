//! The script in `docs/kernel-ci.md`, run as it stands there.
#![cfg(unix)]

use std::path::Path;
use std::{env, fs};

use crate::replay::FORGETS_OWED_VGPRS;
use crate::support::*;

fn gate(sandbox: &Sandbox) -> Run {
    let page = fs::read_to_string(repository("docs/kernel-ci.md")).unwrap();
    let script = page
        .split("```")
        .find_map(|block| block.strip_prefix("sh\n#!"));
    sandbox.write("cwsr-gate", format!("#!{}", script.unwrap()));
    let directory = Path::new(PROGRAM).parent().unwrap().display();
    let path = format!("{directory}:{}", env::var("PATH").unwrap());
    sandbox.program("sh", "cwsr-gate").env("PATH", path)
}

fn findings(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.text("cwsr-report.json")).unwrap();
    report["findings"].as_array().unwrap().clone()
}

#[test]
fn a_stale_header_and_a_broken_handler_each_fail_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.copy_files(&repository("handlers"), &in_tree(""));
    sandbox.write(
        &in_tree(GFX12_SOURCE),
        "#define CHIP_GFX12 37\n#include \"gfx12.asm\"\n",
    );
    sandbox.write(
        &in_tree(HEADER),
        "static const uint32_t cwsr_trap_gfx12_hex[] = {};\n",
    );
    gate(&sandbox).arg("linux").exits(1).prints("differs");
    assert!(!sandbox.path("cwsr-report.json").exists());

    sandbox.cwsr("regen --kernel linux").exits(0);
    gate(&sandbox).arg("linux").exits(0);
    assert_eq!(findings(&sandbox).len(), 0);

    let (sound, broken) = FORGETS_OWED_VGPRS;
    sandbox.edit(&in_tree("save.asm"), sound, broken);
    sandbox.cwsr("regen --kernel linux").exits(0);
    gate(&sandbox).arg("linux").exits(1).prints("1 of 1");
    let case = findings(&sandbox)[0]["case"].as_str().unwrap().to_owned();
    sandbox.cwsr("replay").arg(case).exits(1);
}

#[test]
#[ignore = "needs kernel trees"]
fn a_shipping_kernel_passes_the_gate() {
    gate(&Sandbox::new()).arg(kernel("7.3")).exits(0);
}

#[test]
#[ignore = "needs kernel trees and the patch"]
fn the_gate_stops_a_series_with_patch() {
    let sandbox = Sandbox::new();
    let run = gate(&sandbox)
        .arg(kernel("7.3"))
        .arg("--patch")
        .arg(dvgpr_patch());
    run.exits(1).prints("11 of 11");
    assert!(
        findings(&sandbox)
            .iter()
            .any(|finding| finding["kind"] == "scratch-overrun")
    );
}
