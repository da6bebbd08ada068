use cwsr_assembler::{self as assembler, Image, limits};
use cwsr_isa::{Register, Syntax, Target};

const TARGET: Target = Target::Gfx12;

pub fn image(source: &str) -> Image {
    let options = assembler::Options::new(TARGET);
    let assembly = assembler::assemble(
        "h.asm",
        source.as_bytes(),
        &options,
        &mut assembler::no_includes,
    );
    assert!(assembly.diagnostics.is_empty());
    assembly.image.unwrap()
}

#[test]
fn the_assembler_gives_words_with_their_lines_and_takes_them_back() {
    const SOURCE: &[u8] = b"#include \"f.inc\"\nvar r = s1\nL: f()\ns_branch L\n";
    const INCLUDED: &str = "function f\ns_nop N\nend\n";
    let options = assembler::Options {
        target: TARGET,
        definitions: vec!["N=3".into()],
    };
    let include: &mut assembler::Includer = &mut |assembler::Include { path, from }| {
        assert_eq!(from, "h.asm");
        Ok(assembler::IncludedFile {
            name: path.to_owned(),
            bytes: INCLUDED.into(),
        })
    };
    assert_eq!(
        assembler::preprocess("h.asm", SOURCE, &options, include).unwrap()[1],
        ["s_nop", "3"]
    );
    let assembler::Assembly {
        image,
        diagnostics: _,
    } = assembler::assemble("h.asm", SOURCE, &options, include);
    let image = image.unwrap();
    assert_eq!(
        (image.target(), image.words()),
        (TARGET, &[0xbf80_0003, 0xbfa0_fffe][..])
    );
    assert_eq!(
        image.labels(),
        [assembler::Label {
            name: "L".into(),
            offset_words: 0
        }]
    );
    let register = Register::named(TARGET, "s1").unwrap();
    assert_eq!(
        image.register_names(),
        [assembler::RegisterName {
            name: "r".into(),
            register
        }]
    );
    assert_eq!(image.files().last(), Some(("f.inc", INCLUDED)));
    let calls = vec![assembler::Call {
        function: "f",
        file: "h.asm",
        line: 3,
        text: "L: f()",
    }];
    assert_eq!(
        image.origin(0),
        Some(assembler::Origin {
            file: "f.inc",
            line: 2,
            text: "s_nop N",
            calls,
            is_added: false
        })
    );

    let listing: assembler::Disassembly =
        assembler::disassemble(TARGET, image.words(), Syntax::Sp3);
    let assembler::DisassemblyLine {
        offset_words,
        words,
        label,
        instruction,
        text,
    } = &listing.lines[0];
    assert!(*offset_words == 0 && words == &[0xbf80_0003] && label.is_some() && text == "s_nop 3");
    assert_eq!(instruction.unwrap().mnemonic(), "s_nop");
    assert_eq!(self::image(&listing.to_string()).words(), image.words());

    let failed: assembler::Diagnostics =
        assembler::assemble("h.asm", b"s_nop x", &options, include).diagnostics;
    let assembler::Diagnostic {
        severity,
        message,
        location,
    } = failed.iter().next().unwrap();
    assert_eq!(
        (severity, location),
        (assembler::Severity::Error, Some(("h.asm", 1)))
    );
    assert!(
        failed.count(assembler::Severity::Warning) == 0 && failed.render(false).contains(message)
    );

    use limits::*;
    // A limit may rise, but what was assembled once must still be.
    let now = [
        SOURCE_BYTES,
        NAME_LENGTH,
        STRING_LENGTH,
        TOKENS,
        INCLUDE_DEPTH,
        INCLUDES,
        NESTING,
        CALL_DEPTH,
        CALLS,
        EVALUATION_DEPTH,
        LOOP_ROUNDS,
        STEPS,
        LABELS,
        OUTPUT_WORDS,
        ERRORS,
    ];
    let released = [
        16 << 20,
        256,
        4096,
        2_000_000,
        64,
        10_000,
        64,
        48,
        1_000_000,
        256,
        100_000,
        10_000_000,
        100_000,
        1 << 20,
        50,
    ];
    assert!(
        now.iter()
            .zip(released)
            .all(|(&now, released)| now >= released)
    );
}
