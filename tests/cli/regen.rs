//! `cwsr regen`: what it changes, and what it must leave alone.

use crate::support::{GFX12_SOURCE, HEADER, Sandbox, in_tree};

const REGEN: &str = "regen --kernel linux";

/// A tree whose gfx12 array is stale, and its header.
fn stale_tree() -> (Sandbox, String) {
    let sandbox = Sandbox::with_small_tree();
    sandbox.edit(&in_tree(GFX12_SOURCE), "0x1234", "0x5678");
    let header = sandbox.text(&in_tree(HEADER));
    (sandbox, header)
}

#[test]
fn only_the_array_that_differs_changes_and_line_ends_stay() {
    let (sandbox, header) = stale_tree();
    // Laid out as regeneration would not, to show if the second array were written again.
    let header = header
        .replace("0xbfa00005,\n\t", "0XBFA00005, /* kept */ ")
        .replace('\n', "\r\n");
    let header = format!("\u{feff}{}", header.trim_end());
    sandbox.write(&in_tree(HEADER), &header);
    insta::assert_snapshot!(sandbox.cwsr(REGEN).exits(0).quietly().stdout);
    assert_eq!(
        sandbox.text(&in_tree(HEADER)),
        header.replace("0x00001234", "0x00005678")
    );
}

#[test]
fn a_header_that_is_up_to_date_is_not_touched() {
    let sandbox = Sandbox::with_small_tree();
    let modified = || {
        sandbox
            .path(&in_tree(HEADER))
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = modified();
    sandbox.cwsr(REGEN).exits(0).prints("is up to date");
    assert_eq!(modified(), before);
}

#[test]
fn an_array_that_was_not_named_is_left_alone() {
    let (sandbox, header) = stale_tree();
    sandbox.cwsr(REGEN).arg("--array=gfx12_1_0").exits(0);
    assert_eq!(sandbox.text(&in_tree(HEADER)), header);
}

#[test]
fn nothing_is_written_unless_every_array_can_be() {
    let for_other_chip = |code| format!("#else\n{code}\n#endif");
    for (addition, option, cause) in [
        ("s_mvo_b32 s0, 0", "", "s_mvo_b32"),
        (
            "for var i = 0; i < 1024; i++\ns_nop 0\nend",
            "",
            "over the driver's limit of 4096",
        ),
        ("var s_count = ttmp3", "--deny-warnings", "--deny-warnings"),
    ] {
        let (sandbox, header) = stale_tree();
        sandbox.edit(&in_tree(GFX12_SOURCE), "#endif", &for_other_chip(addition));
        sandbox
            .cwsr(&format!("{REGEN} {option}"))
            .exits(2)
            .says(cause)
            .says("was not changed");
        assert_eq!(sandbox.text(&in_tree(HEADER)), header);
    }
}

#[test]
fn comments_that_are_lost_with_an_array_are_mentioned() {
    let (sandbox, _) = stale_tree();
    sandbox.edit(
        &in_tree(HEADER),
        "0x00001234,",
        "0x00001234, /* the count */",
    );
    sandbox
        .cwsr(REGEN)
        .exits(0)
        .says("comments inside cwsr_trap_gfx12_hex");
}

#[test]
fn conflicts_are_resolved_only_inside_arrays_that_are_built() {
    let conflict = |ours: &str, theirs: &str| {
        format!("<<<<<<< HEAD\n{ours}||||||| base\n\t0x1,\n=======\n{theirs}>>>>>>> topic\n")
    };
    let row = "\t0xbeee00ff, 0x00001234,\n";
    let sandbox = Sandbox::with_small_tree();
    let header = sandbox.text(&in_tree(HEADER));
    for ours in [row, "\t0x2,\n"] {
        sandbox.edit(&in_tree(HEADER), row, &conflict(ours, "\t0x3, 0x4,\n"));
        sandbox
            .cwsr(REGEN)
            .arg("--array=gfx12_1_0")
            .exits(2)
            .says("cwsr_trap_gfx12_hex has a merge conflict");
        sandbox.cwsr(REGEN).exits(0).prints("Resolved");
        assert_eq!(sandbox.text(&in_tree(HEADER)), header);
    }
    for outside in [
        conflict("// a\n", "// b\n"),
        conflict("", "u32 other[] = {1};\n"),
        "<<<<<<< HEAD\n".into(),
    ] {
        let conflicted = header.replace(row, &conflict(row, "")) + &outside;
        sandbox.write(&in_tree(HEADER), &conflicted);
        sandbox
            .cwsr(REGEN)
            .exits(2)
            .says("conflict marker")
            .says("was not changed");
        assert_eq!(sandbox.text(&in_tree(HEADER)), conflicted);
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::support::PROGRAM;

    #[test]
    fn permissions_and_links_are_kept() {
        let (sandbox, _) = stale_tree();
        let [link, file] = [&in_tree(HEADER), "elsewhere.h"].map(|name| sandbox.path(name));
        fs::rename(&link, &file).unwrap();
        symlink(&file, &link).unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
        sandbox.cwsr(REGEN).exits(0);
        assert!(link.is_symlink() && sandbox.text("elsewhere.h").contains("0x00005678"));
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

    /// A limit on file size stops a write part-way even for root: by a signal, or else by an error.
    #[test]
    fn a_write_that_fails_or_is_killed_leaves_the_old_header() {
        for (signal_action, code) in [("''", Some(2)), ("-", None)] {
            let (sandbox, header) = stale_tree();
            let header = header + &"\n".repeat(4096);
            sandbox.write(&in_tree(HEADER), &header);
            let count_files = || fs::read_dir(sandbox.path(&in_tree(""))).unwrap().count();
            let files = count_files();
            let script =
                format!("trap {signal_action} XFSZ; ulimit -c 0; ulimit -f 1; exec \"$0\" {REGEN}");
            let outcome = sandbox
                .program("sh", "-c")
                .arg(script)
                .arg(PROGRAM)
                .finish();
            assert_eq!(outcome.code, code, "{outcome:?}");
            assert_eq!(sandbox.text(&in_tree(HEADER)), header);
            if code.is_some() {
                outcome.says("cannot write");
                assert_eq!(count_files(), files);
            }
        }
    }
}
