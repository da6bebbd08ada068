//! `golden/upstream.txt`: the size and digest of each array of upstream's headers.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell;

const FILE: &str = "golden/upstream.txt";
const HEADING: &str = "\
# The arrays of upstream's cwsr_trap_handler.h. Written by `cargo xtask pin`.
# Columns: git blob id of the header, array, words, SHA-256 of the little-endian words.
";

/// Record the digests of a tree's arrays in golden/upstream.txt
#[derive(clap::Args)]
pub struct Args {
    /// A tree whose header is what its sources produce
    #[arg(long, value_name = "DIR")]
    kernel: PathBuf,
    /// Record the header as this patch leaves it
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut check = shell::cwsr();
    check
        .args(["check", "--json", "--kernel"])
        .arg(&args.kernel);
    if let Some(patch) = &args.patch {
        check.arg("--patch").arg(patch);
    }
    let report: Value = serde_json::from_str(&shell::output(&mut check)?)?;
    let text = |value: &Value| {
        value
            .as_str()
            .map(str::to_owned)
            .context("the report is incomplete")
    };
    let blob = text(&report["header_blob"])?;

    let path = shell::root().join(FILE);
    let stored = if path.exists() {
        fs::read_to_string(&path)?
    } else {
        String::new()
    };
    let kept = stored
        .lines()
        .filter(|line| !line.starts_with('#') && !line.starts_with(&blob));
    let mut rows: Vec<_> = kept.map(str::to_owned).collect();
    for array in report["arrays"]
        .as_array()
        .context("the report has no arrays")?
    {
        let (name, header) = (text(&array["name"])?, &array["header"]);
        let words = header["words"].to_string();
        rows.push(format!(
            "{blob} {name:<9} {words:>4} {}",
            text(&header["sha256"])?
        ));
    }
    rows.sort();
    fs::write(path, format!("{HEADING}{}\n", rows.join("\n")))?;
    eprintln!("recorded header {blob} in {FILE}");
    Ok(ExitCode::SUCCESS)
}
