//! The preprocessor on the sources in `preprocessor/`, and its options.

mod support;

use cwsr_assembler::{Options, no_includes, preprocess};
use cwsr_isa::Target;
use support::{assert_preprocesses_as_cpp, fixtures};

fn text(source: &[u8], target: Target, definitions: &[&str]) -> Result<String, String> {
    let options = Options {
        target,
        definitions: definitions.iter().map(|it| it.to_string()).collect(),
    };
    let lines = preprocess("test.asm", source, &options, &mut no_includes)
        .map_err(|it| it.render(false))?;
    Ok(lines
        .iter()
        .map(|line| line.join(" "))
        .collect::<Vec<_>>()
        .join("\n"))
}

#[test]
fn tokens_match_their_snapshots() {
    for path in fixtures("preprocessor") {
        let tokens = text(&std::fs::read(&path).unwrap(), Target::Gfx12, &[]).unwrap();
        insta::with_settings!({ snapshot_path => "preprocessor", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), tokens);
        });
    }
}

#[test]
#[ignore = "needs cpp"]
fn tokens_match_those_of_cpp() {
    for path in fixtures("preprocessor") {
        assert_preprocesses_as_cpp(
            &path.to_string_lossy(),
            &std::fs::read(&path).unwrap(),
            Target::Gfx12,
        );
    }
}

#[test]
fn definitions_come_from_the_target_and_the_options() {
    let source = b"ASIC_FAMILY FLAG EMPTY F(2)";
    assert_eq!(
        text(source, Target::Nv1x, &[]).unwrap(),
        "CHIP_NAVI10 FLAG EMPTY F ( 2 )"
    );
    assert_eq!(
        text(source, Target::Gfx8, &["FLAG", "EMPTY=", "F(x)=x==3"]).unwrap(),
        "ASIC_FAMILY 1 2 == 3"
    );
    assert_eq!(
        text(b"ASIC_FAMILY", Target::Nv1x, &["ASIC_FAMILY=7"]).unwrap(),
        "7"
    );
    for bad in ["", "=1", "1X", "A B=1", "A=1\n#error"] {
        assert!(
            text(source, Target::Gfx12, &[bad])
                .unwrap_err()
                .contains("is not NAME or NAME=VALUE"),
            "{bad}"
        );
    }
}

/// Rust groups these operators otherwise, so the expected values are worked out by C's rules.
#[test]
fn both_kinds_of_expression_have_the_precedence_of_c() {
    for (expression, value) in [
        ("1 + 2 * 3", 7),
        ("20 - 5 - 3", 12),
        ("64 / 4 / 2 % 5", 3),
        ("1 << 2 + 1", 8),
        ("3 < 1 << 2", 1),
        ("2 == 1 < 3", 0),
        ("6 & 2 == 2", 0),
        ("1 ^ 3 & 2", 3),
        ("1 | 1 ^ 1", 1),
        ("0 && 0 | 1", 0),
        ("1 || 1 && 0", 1),
        ("2 * 3 + 4 * 5 - 6 >> 1 | 1", 11),
        ("0 || 0 ? 1 : 0 ? 2 : 3", 3),
        ("-2 * -3 + !0 + ~-2", 8),
    ] {
        let source = format!("#if ({expression}) == {value}\n.long {expression}\n#endif");
        assert_eq!(
            support::words(Target::Gfx12, source),
            [value],
            "{expression}"
        );
    }
}
