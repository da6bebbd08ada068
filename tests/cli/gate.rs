//! The script in `docs/kernel-ci.md`, run as it stands there.
#![cfg(unix)]

use std::path::Path;
use std::{env, fs};

use serde_json::Value;

use crate::replay::FORGETS_OWED_VGPRS;
use crate::support::*;

fn gate(sandbox: &Sandbox, tree: &Path) -> Run {
    let page = fs::read_to_string(repository("docs/kernel-ci.md")).unwrap();
    let script = page
        .split("```")
        .find_map(|block| block.strip_prefix("sh\n#!"));
    sandbox.write("cwsr-gate", format!("#!{}", script.unwrap()));
    let directory = Path::new(PROGRAM).parent().unwrap().display();
    let path = format!("{directory}:{}", env::var("PATH").unwrap());
    sandbox
        .program("sh", "cwsr-gate")
        .env("PATH", path)
        .arg(tree)
        .arg("known.json")
}

/// Those of all arrays that are not in the baseline.
fn findings(sandbox: &Sandbox) -> Vec<Value> {
    let report: Value = serde_json::from_str(&sandbox.text("cwsr-report.json")).unwrap();
    let arrays = report["arrays"].as_array().unwrap().iter();
    let all = arrays.flat_map(|array| array["findings"].as_array().unwrap());
    all.filter(|it| it["status"] != "already-there")
        .cloned()
        .collect()
}

fn store_baseline(sandbox: &Sandbox, tree: &Path, status: i32) {
    let run = sandbox
        .cwsr("verify --array all --no-blame --json --kernel")
        .arg(tree);
    sandbox.write("known.json", run.exits(status).stdout);
}

#[test]
fn a_stale_header_and_a_broken_handler_each_fail_the_gate() {
    let (sandbox, tree) = (Sandbox::new(), Path::new("linux"));
    sandbox.copy_files(&repository("handlers"), &in_tree(""));
    sandbox.write(
        &in_tree(GFX12_SOURCE),
        "#define CHIP_GFX12 37\n#include \"gfx12.asm\"\n",
    );
    sandbox.write(
        &in_tree(HEADER),
        "static const uint32_t cwsr_trap_gfx12_hex[] = {};\n",
    );
    gate(&sandbox, tree).exits(1).prints("differs");
    assert!(!sandbox.path("cwsr-report.json").exists());

    sandbox.cwsr("regen --kernel linux").exits(0);
    store_baseline(&sandbox, tree, 0);
    gate(&sandbox, tree).exits(0);
    assert_eq!(findings(&sandbox).len(), 0);

    let (sound, broken) = FORGETS_OWED_VGPRS;
    sandbox.edit(&in_tree("save.asm"), sound, broken);
    sandbox.cwsr("regen --kernel linux").exits(0);
    gate(&sandbox, tree).exits(1).prints("1 of 1");
    let case = findings(&sandbox)[0]["case"].as_str().unwrap().to_owned();
    sandbox.cwsr("replay").arg(case).exits(1);
}

#[test]
#[ignore = "needs kernel trees and the patch"]
fn the_gate_stops_a_series_with_patch_for_its_own_findings_alone() {
    let (sandbox, tree) = (Sandbox::new(), Path::new("linux"));
    // Of the tree, the two arrays of the patched source are enough. One has a known finding.
    let read = |file: &str| fs::read_to_string(kernel("7.3").join(AMDKFD).join(file)).unwrap();
    let header = read(HEADER);
    let arrays = header
        .split_inclusive("};\n")
        .filter(|it| it.contains("cwsr_trap_gfx12"));
    sandbox.write(&in_tree(HEADER), String::from_iter(arrays));
    sandbox.write(&in_tree(GFX12_SOURCE), read(GFX12_SOURCE));
    store_baseline(&sandbox, tree, 1);
    sandbox.commit("base");
    sandbox.apply(&dvgpr_patch_for(GFX12_SOURCE));
    sandbox.cwsr("regen --kernel linux").exits(0);
    sandbox.write("series.patch", sandbox.git("diff"));
    sandbox.git("checkout -q .");
    let run = gate(&sandbox, tree).arg("--patch").arg("series.patch");
    run.exits(1).prints("2 of 2");
    let kinds = Vec::from_iter(findings(&sandbox).iter().map(|it| it["kind"].clone()));
    assert_eq!(kinds, ["barrier", "barrier", "scratch-overrun"]);
}
