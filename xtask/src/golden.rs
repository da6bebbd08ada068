//! The built-in handler's hex and listing in `golden/`.

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};
use similar::TextDiff;

use crate::shell;

const SOURCE: &str = "handlers/gfx12.asm";
/// The stem of each pair of files, and the options that build it.
const BUILDS: [(&str, &[&str]); 2] = [("gfx12", &[]), ("gfx12-block32", &["-D", "BLOCK_SIZE=32"])];
/// Each format and its files' extension.
const FORMATS: [(&str, &str); 2] = [("hex", "hex"), ("listing", "lst")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Check,
    Rewrite,
}

pub fn run(mode: Mode) -> Result<ExitCode> {
    let mut stale = false;
    for (stem, options) in BUILDS {
        let mut code_differs = false;
        for (format, extension) in FORMATS {
            let name = format!("golden/{stem}.{extension}");
            let cwsr = |arguments: &[&str]| {
                let mut command = shell::cwsr();
                command
                    .current_dir(shell::root())
                    .args(arguments)
                    .args(options);
                command
            };
            let built = shell::output(&mut cwsr(&[
                "asm",
                SOURCE,
                "--deny-warnings",
                "--format",
                format,
            ]))?;
            let built = format!("// Generated from {SOURCE} by `cargo xtask regen`.\n{built}");
            let path = shell::root().join(&name);
            let stored = fs::read_to_string(&path)
                .ok()
                .map(|text| text.replace("\r\n", "\n"));
            if stored.as_ref() == Some(&built) {
                continue;
            }
            if mode == Mode::Rewrite {
                fs::write(path, built).with_context(|| format!("cannot write {name}"))?;
                eprintln!("wrote {name}");
                continue;
            }
            stale = true;
            let Some(stored) = stored else {
                println!("{name} is missing or unreadable");
                continue;
            };
            println!("{name} differs");
            if format == "hex" {
                code_differs =
                    shell::exit_code(&mut cwsr(&["diff", &name, SOURCE]))? == ExitCode::FAILURE;
            }
            // The instruction diff says the same without every moved address.
            if !code_differs {
                print!("{}", TextDiff::from_lines(&stored, &built).unified_diff());
            }
        }
    }
    if stale {
        eprintln!(
            "error: golden/ is out of date; if the change is intended, run `cargo xtask regen`"
        );
        return Ok(ExitCode::FAILURE);
    }
    eprintln!("golden/ is up to date");
    Ok(ExitCode::SUCCESS)
}
