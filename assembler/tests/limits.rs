//! Each limit refuses by its name, and what is just inside it fits the 2 MiB stack of a test thread.

mod support;

use cwsr_assembler::{Include, IncludedFile, Options, assemble, limits};
use cwsr_isa::Target;
use support::{build, words};

#[track_caller]
fn assert_refused(source: impl AsRef<[u8]>, limit: &str) {
    let assembly = build(Target::Gfx12, source);
    let report = assembly.diagnostics.render(false);
    assert!(
        assembly.image.is_none() && report.contains(limit),
        "{report}"
    );
    assert!(report.len() < 100_000);
}

#[test]
fn sizes() {
    assert_refused(vec![b' '; limits::SOURCE_BYTES + 1], "limit of 16 MiB");
    assert_refused(
        "x".repeat(limits::NAME_LENGTH + 1),
        "limit of 256 characters",
    );
    assert_refused(
        format!("\"{}\"", "x".repeat(limits::STRING_LENGTH)),
        "limit of 4096 characters",
    );
    assert_refused("s_nop x\n".repeat(1000), "limit of 50 errors");
}

#[test]
fn macros_that_double() {
    let chain = |body: fn(usize) -> String| {
        (1..64)
            .map(|n| format!("#define M{n}{}\n", body(n - 1)))
            .collect::<String>()
    };
    assert_refused(
        format!("#define M0\n{}M63", chain(|n| format!(" M{n} M{n}"))),
        "limit of 2000000 tokens",
    );
    assert_refused(
        format!(
            "#define M0(x) x\n{}M63(a)",
            chain(|n| format!("(x) M{n}(x ## x)"))
        ),
        "limit of 256 characters",
    );
    assert_refused(
        format!(
            "#define M0(x) x\n{}M63(a)",
            chain(|n| format!("(x) M{n}(#x #x)"))
        ),
        "limit of 4096 characters",
    );
}

#[test]
fn includes() {
    for (included, limit) in [
        ("#include \"again\"\n", "includes nest past the limit of 64"),
        ("", "limit of 10000 includes"),
    ] {
        let mut include = |it: Include<'_>| {
            Ok(IncludedFile {
                name: it.path.into(),
                bytes: included.into(),
            })
        };
        let source = "#include \"again\"\n".repeat(limits::INCLUDES + 1);
        let assembly = assemble(
            "test.asm",
            source.as_bytes(),
            &Options::new(Target::Gfx12),
            &mut include,
        );
        assert!(
            assembly.diagnostics.render(false).contains(limit),
            "{:?}",
            assembly.diagnostics
        );
    }
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting() {
    let shapes: [fn(usize) -> String; 4] = [
        |depth| nested("if 1\n", "s_nop 1\n", "end\n", depth),
        |depth| format!("#define F(x) x\ns_nop {}", nested("F(", "1", ")", depth)),
        |depth| {
            format!(
                "#if {}\ns_nop 1\n#endif",
                nested(
                    "0 || 1 && 1 | 1 ^ 1 & 1 == 1 < 1 << 1 + 1 * (",
                    "1",
                    ")",
                    depth
                )
            )
        },
        |depth| format!("#if {}\ns_nop 1\n#endif", nested("+ ", "1", "", depth)),
    ];
    for shape in shapes {
        assert_eq!(words(Target::Gfx12, shape(limits::NESTING)), [0xbf80_0001]);
        assert_refused(shape(limits::NESTING + 1), "past the limit of 64");
        assert_refused(shape(5_000), "past the limit of 64");
    }
}

#[test]
fn deep_expressions() {
    for (open, close) in [
        ("~", ""),
        ("1+", ""),
        ("f(", ")"),
        ("[", "]"),
        ("s[", "]"),
        ("hwreg(", ")"),
        ("vmcnt(", ")"),
        ("0?1:", ""),
    ] {
        let source = format!(
            "function f(x)\nend\ns_nop {}",
            nested(open, "1", close, 20_000)
        );
        assert_refused(source, "nest past the limit of 256");
    }
    let blocks = nested("for var i = 0; i < 1; i++\n", "s_nop f()\n", "end\n", 4);
    assert_refused(
        format!("function f\n{blocks}end\nf"),
        "nest past the limit of 256",
    );
    assert_eq!(
        words(
            Target::Gfx12,
            format!("s_nop {}", nested("(", "1", ")", 100_000))
        ),
        [0xbf80_0001]
    );
}

#[test]
fn recursion() {
    assert_refused("function f\nf\nend\nf", "calls nest past the limit of 48");
    assert_refused(
        "function f(n)\nif n\nf(n - 1)\nf(n - 1)\nend\nend\nf(40)",
        "limit of 1000000 calls",
    );
}

#[test]
fn endless_loops() {
    assert_refused("for ;;\nend", "limit of 100000 rounds");
    assert_refused(
        "for var i = 0; i < 1; i += 0\ns_nop 0\nend",
        "limit of 100000 rounds",
    );
    assert_refused(
        "while 1\nfor var i = 0; i < 99999; i++\nend\nend",
        "limit of 10000000 steps",
    );
}

#[test]
fn output() {
    assert_refused(
        format!("while 1\n.long 0{}\nend", ", 0".repeat(99)),
        "limit of 1048576 words",
    );
    assert_refused(
        "function f\nA: B:\nend\nwhile 1\nf\nend",
        "limit of 100000 labels",
    );
}
