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
