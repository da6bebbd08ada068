//! Saved cases replay without what they came from.

use std::fs;

use crate::replay::{FORGETS_OWED_VGPRS, bench};
use crate::review::{REVIEW, series};
use crate::support::*;

/// The id and the case of the first finding.
fn first_finding(run: Run) -> [String; 2] {
    let report = run.arg("--json").exits(1).json();
    ["id", "case"].map(|field| report["findings"][0][field].as_str().unwrap().to_owned())
}

#[test]
fn cases_replay_where_there_is_no_tree() {
    let sandbox = series(&[], &[FORGETS_OWED_VGPRS]);
    let [id, case] = first_finding(sandbox.cwsr(REVIEW));
    let elsewhere = Sandbox::new();
    fs::rename(sandbox.path("cwsr-cases"), elsewhere.path("cwsr-cases")).unwrap();
    drop(sandbox);
    let outcome = elsewhere
        .cwsr("replay")
        .arg(case)
        .exits(1)
        .says("the copy beside the case");
    assert!(
        !outcome
            .prints(&id)
            .prints("s_rfe_b64 [pc_lo, pc_hi]")
            .stderr
            .contains("differs")
    );
}

#[test]
fn a_copy_has_the_included_files_and_the_macros() {
    let sandbox = Sandbox::new();
    sandbox.copy_files(&repository("handlers"), "work");
    sandbox.edit("work/save.asm", FORGETS_OWED_VGPRS.0, "SLIP m0, live_vgprs");
    let [id, case] =
        first_finding(sandbox.cwsr("verify work/gfx12.asm -D SLIP=s_mov_b32 --cases 10"));
    fs::remove_dir_all(sandbox.path("work")).unwrap();
    sandbox
        .cwsr("replay --trace")
        .arg(case)
        .exits(1)
        .prints(&id)
        .prints("SLIP m0");
}

#[test]
fn a_handler_that_is_still_there_is_replayed_as_it_is_now() {
    let sandbox = bench("", &[FORGETS_OWED_VGPRS]);
    let [_, case] = first_finding(sandbox.cwsr("verify h.asm --cases 10"));
    sandbox.edit("h.asm", FORGETS_OWED_VGPRS.1, FORGETS_OWED_VGPRS.0);
    sandbox.cwsr("replay").arg(case).exits(0).says("differs");
}

#[test]
fn what_came_down_a_pipe_is_replayed_without_reading_one() {
    let sandbox = series(&[], &[FORGETS_OWED_VGPRS]);
    let [source, header] = [GFX12_SOURCE, HEADER].map(|file| format!("new/{file}"));
    let pipes = ["-", "/dev/stdin"]
        .into_iter()
        .take(if cfg!(unix) { 2 } else { 1 });
    for pipe in pipes {
        for (command, input) in [
            ("verify", &*source),
            ("verify", &header),
            ("verify --kernel linux --patch", "p.diff"),
            ("review --kernel linux", "p.diff"),
        ] {
            let run = sandbox.cwsr(&format!("{command} {pipe} --cases 10 --no-blame"));
            let [id, case] = first_finding(run.stdin(sandbox.bytes(input)));
            sandbox
                .cwsr("replay")
                .arg(case)
                .stdin("not a handler")
                .exits(1)
                .quietly()
                .prints(&id);
        }
    }
    sandbox.write("old.toml", "[handler]\nfrom = 'file'\npath = '-'");
    sandbox.cwsr("replay old.toml").exits(2).says("was a pipe");
}

#[test]
fn a_shard_with_no_cases_says_that_it_checked_nothing() {
    let verify = |shard: &str| {
        Sandbox::new().cwsr(&format!(
            "verify --scenario static --cases 1 --shard {shard}"
        ))
    };
    let text = verify("2/2").exits(0).prints("Nothing was checked").stdout;
    assert!(!text.contains("No findings"), "{text}");
    for (shard, is_empty) in [("1/2", false), ("2/2", true)] {
        assert_eq!(
            verify(shard).arg("--json").exits(0).json()["checked_nothing"],
            is_empty
        );
    }
}

#[test]
fn json_says_whether_the_header_has_the_code_that_was_verified() {
    let sandbox = series(&[], &[]);
    let matches = |handler: &str| {
        sandbox
            .cwsr(&format!("verify --cases 1 --json {handler}"))
            .exits(0)
            .json()["header_matches"]
            .clone()
    };
    assert_eq!(matches("--kernel linux"), true);
    sandbox.edit(&format!("linux/{HEADER}"), "0xb", "0xa");
    assert_eq!(matches("--kernel linux"), false);
    assert!(matches("").is_null());
}
