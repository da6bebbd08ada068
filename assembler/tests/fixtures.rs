//! Sources in `ok/` and `err/` against snapshots. Adding a test means adding a file there.
//!
//! A first line such as `// target: gfx9` picks a target other than gfx12. `INSTA_UPDATE=always`
//! writes the snapshots.

mod support;

use std::fmt::Write;
use std::path::Path;

use cwsr_assembler::{
    Assembly, Image, Include, IncludedFile, Options, Severity, assemble, disassemble,
};
use cwsr_isa::Syntax;
use support::{fixtures, target_of};

#[test]
fn good_sources_assemble() {
    for path in fixtures("ok") {
        let Assembly { image, diagnostics } = build(&path);
        let image = image.unwrap_or_else(|| panic!("{diagnostics:?}"));
        snapshot(&path, diagnostics.render(false) + &listing(&image));
    }
}

#[test]
fn bad_sources_are_explained() {
    for path in fixtures("err") {
        let Assembly { image, diagnostics } = build(&path);
        assert!(image.is_none(), "{} assembles", path.display());
        assert!(diagnostics.count(Severity::Error) > 0);
        // Accepting a snapshot cannot hide an error that went missing or moved.
        let source = std::fs::read_to_string(&path).unwrap();
        let marked = (1..)
            .zip(source.lines())
            .filter(|(_, line)| line.contains("// error"));
        let marked: Vec<usize> = marked.map(|(number, _)| number).collect();
        let errors = diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error);
        let places = errors
            .filter_map(|error| error.location)
            .filter(|(file, _)| path.ends_with(file));
        let mut lines: Vec<usize> = places.map(|(_, line)| line).collect();
        lines.sort_unstable();
        lines.dedup();
        assert_eq!(lines, marked, "{diagnostics:?}");
        snapshot(&path, diagnostics.render(false));
    }
}

fn build(path: &Path) -> Assembly {
    let source = std::fs::read_to_string(path).unwrap();
    let mut include = |include: Include<'_>| {
        let bytes = std::fs::read(path.with_file_name(include.path))
            .map_err(|error| error.kind().to_string())?;
        Ok(IncludedFile {
            name: include.path.to_owned(),
            bytes,
        })
    };
    let name = path.file_name().unwrap().to_str().unwrap();
    assemble(
        name,
        source.as_bytes(),
        &Options::new(target_of(&source)),
        &mut include,
    )
}

fn snapshot(path: &Path, text: String) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(path.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), text));
}

/// Everything that an image holds.
fn listing(image: &Image) -> String {
    let mut text = String::new();
    for name in image.register_names() {
        writeln!(text, "var {} = {}", name.name, name.register).unwrap();
    }
    for line in disassemble(image.target(), image.words(), Syntax::Sp3).lines {
        for label in image
            .labels()
            .iter()
            .filter(|label| label.offset_words == line.offset_words)
        {
            writeln!(text, "{}:", label.name).unwrap();
        }
        let origin = image.origin(line.offset_words).unwrap();
        let words: Vec<String> = line
            .words
            .iter()
            .map(|word| format!("{word:08x}"))
            .collect();
        let (offset, words) = (line.offset_words * 4, words.join(" "));
        write!(
            text,
            "  {offset:04x} {words:<26} {:<60} {}:{}",
            line.text, origin.file, origin.line
        )
        .unwrap();
        for call in origin.calls {
            write!(text, " in {} from {}", call.function, call.line).unwrap();
        }
        writeln!(text, "{}", if origin.is_added { " (added)" } else { "" }).unwrap();
    }
    text
}
