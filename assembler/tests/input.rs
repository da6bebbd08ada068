//! Sources as people have them.

mod support;

use cwsr_assembler::{Options, Severity, assemble, assemble_each, no_includes};
use cwsr_isa::Target;
use support::{build, words};

const CLEAN: &str = "#define ONE \\\n  1\n// a comment\nvar two = ONE + \\\n  ONE\n/* and\nanother */\nL: s_nop two\ns_branch L\n";

fn error(source: impl AsRef<[u8]>) -> String {
    let assembly = build(Target::Gfx12, source);
    assert!(assembly.image.is_none());
    assert_eq!(assembly.diagnostics.count(Severity::Error), 1);
    assembly.diagnostics.render(false)
}

#[test]
fn line_ends_blanks_and_encodings_change_nothing() {
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    let variants = [
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        CLEAN.replace('\n', " \t\n").into_bytes(),
        CLEAN.replace('\n', " \r\n").into_bytes(),
        format!("\u{feff}{CLEAN}").into_bytes(),
        format!("{CLEAN}\x0c\n").into_bytes(),
        format!("{CLEAN}\\").into_bytes(),
        CLEAN.trim_end().into(),
        CLEAN.replace("comment", "caf\u{e9} \u{85}").into_bytes(),
        latin1(
            CLEAN
                .replace("comment", "caf\u{e9} \u{85}")
                .replace("another", "\u{a9}"),
        ),
    ];
    assert_eq!(words(Target::Gfx12, CLEAN), [0xbf80_0002, 0xbfa0_fffe]);
    for variant in variants {
        let assembly = build(Target::Gfx12, &variant);
        assert!(
            assembly.diagnostics.is_empty(),
            "{:?}",
            assembly.diagnostics
        );
        let image = assembly.image.unwrap();
        assert_eq!(image.words(), words(Target::Gfx12, CLEAN));
        let origin = image.origin(0).unwrap();
        assert_eq!((origin.line, origin.text), (8, "L: s_nop two"));
    }
}

#[test]
fn utf16_is_read_by_its_mark_and_named_without_one() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let saved = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(bytes_of));
        let marked = build(Target::Gfx12, saved(&format!("\u{feff}{CLEAN}")));
        assert_eq!(marked.image.unwrap().words(), words(Target::Gfx12, CLEAN));
        assert!(error(saved(CLEAN)).contains("UTF-16 with no byte-order mark"));
    }
}

#[test]
fn a_binary_file_is_named() {
    assert!(error(b"\x7fELF\x02\x01\x01\0\0").contains("NUL bytes"));
}

#[test]
fn conflict_markers_are_named_even_in_skipped_code() {
    let (open, close) = ("<".repeat(7), ">".repeat(7));
    let report = error(format!(
        "#if 0\n{open} HEAD\ns_nop 0\n=======\ns_nop 1\n{close} theirs\n#endif\n"
    ));
    assert!(
        report.contains("merge-conflict markers") && report.contains("test.asm:2:1"),
        "{report}"
    );
    assert_eq!(
        words(Target::Gfx12, "/*\n=======\n*/ s_nop 0"),
        [0xbf80_0000]
    );
}

#[test]
fn only_colour_puts_escape_codes_in_a_report() {
    let diagnostics = build(Target::Gfx12, "s_nop x // \x1b[2J").diagnostics;
    assert!(!diagnostics.render(false).contains('\x1b'));
    assert!(diagnostics.render(true).contains('\x1b'));
}

#[test]
fn a_very_long_line_is_not_quoted() {
    let report = error(format!("s_nop x // {}", "long ".repeat(100_000)));
    assert!(
        report.len() < 200 && report.contains("test.asm:1"),
        "{report}"
    );
}

#[test]
fn options_that_share_a_reading_do_not_affect_each_other() {
    let source = b"#ifdef A\n#define B 2\n#endif\nL: s_nop B\ns_branch L\n";
    let options = ["A", "C", "B=3", "A"].map(|definition| Options {
        target: Target::Gfx12,
        definitions: vec![definition.to_owned()],
    });
    let outcome = |it: &cwsr_assembler::Assembly| {
        (
            it.image.as_ref().map(|it| it.words().to_vec()),
            it.diagnostics.render(false),
        )
    };
    let together = assemble_each("a.asm", source, &options, &mut no_includes);
    assert_eq!(
        Vec::from_iter(together.iter().map(|it| it.image.is_some())),
        [true, false, true, true]
    );
    for (options, shared) in options.iter().zip(&together) {
        assert_eq!(
            outcome(shared),
            outcome(&assemble("a.asm", source, options, &mut no_includes))
        );
    }
}
