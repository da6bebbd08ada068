//! What every command-line program owes its user.

use std::io;

use crate::support::{GFX12_SOURCE, Sandbox, in_tree};

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.cwsr("--help").exits(0).quietly().stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect();
    assert!(names.contains(&"check".to_owned()), "{help}");
    names
}

#[test]
fn every_command_has_an_example_a_manual_page_and_completions() {
    let sandbox = Sandbox::new();
    sandbox.cwsr("man --out pages").exits(0);
    assert!(sandbox.text("pages/cwsr.1").contains(".TH cwsr 1"));
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| sandbox.cwsr("completions").arg(shell).exits(0).stdout);
    for name in commands(&sandbox) {
        sandbox
            .cwsr(&name)
            .arg("--help")
            .exits(0)
            .prints("Example")
            .prints(&format!("  cwsr {name}"));
        let page = sandbox
            .cwsr("man")
            .arg(&name)
            .exits(0)
            .prints(".SH SYNOPSIS")
            .stdout;
        assert_eq!(sandbox.text(&format!("pages/cwsr-{name}.1")), page);
        assert!(scripts.iter().all(|script| script.contains(&name)));
    }
}

#[test]
fn bad_usage_is_status_2_and_prints_no_data() {
    let sandbox = Sandbox::new();
    for arguments in [
        "",
        "chekc",
        "check",
        "asm",
        "asm x --format pdf",
        "asm absent.asm",
        "diff x",
        "man nothing",
    ] {
        let outcome = sandbox.cwsr(arguments).exits(2);
        assert!(
            outcome.stdout.is_empty() && !outcome.stderr.is_empty(),
            "{arguments}: {outcome:?}"
        );
    }
}

#[test]
fn colour_needs_a_terminal_or_forcing_and_yields_to_no_color() {
    let sandbox = Sandbox::with_small_tree();
    sandbox.edit(&in_tree(GFX12_SOURCE), "s_mov_b32", "s_mvo_b32");
    let check = || sandbox.cwsr("check --kernel linux");
    for (run, coloured) in [
        (check(), false),
        (check().env("CLICOLOR_FORCE", "1"), true),
        (
            check().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1"),
            false,
        ),
    ] {
        let outcome = run.exits(2);
        assert_eq!(
            [outcome.stdout, outcome.stderr].map(|text| text.contains('\x1b')),
            [coloured; 2]
        );
    }
}

#[test]
fn a_closed_pipe_leaves_the_status_alone() {
    let sandbox = Sandbox::with_small_tree();
    sandbox.edit(&in_tree(GFX12_SOURCE), "0x1234", "1");
    let asm = format!("asm {} --format bin", in_tree(GFX12_SOURCE));
    for (arguments, code) in [
        ("check --kernel linux", 1),
        (&asm, 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (_, closed) = io::pipe().unwrap();
        let output = sandbox
            .cwsr(arguments)
            .command
            .stdout(closed)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(code), &[][..]),
            "{arguments}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::with_small_tree();
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let output = sandbox
        .cwsr("asm")
        .arg(in_tree(GFX12_SOURCE))
        .command
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}
