//! Runs the tests that need more than Rust, which `cargo test` leaves ignored.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::{kernels, shell};

/// A part of the name of every test that needs the patch.
const NEEDS_PATCH: &str = "with_patch";

/// Run the tests that need kernel trees, LLVM, cpp or Chromium
#[derive(clap::Args)]
pub struct Args {
    /// The dynamic-VGPR patch. Without it, the tests that need it stay ignored
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut ignored = tests();
    if let Some(patch) = &args.patch {
        let patch = patch
            .canonicalize()
            .with_context(|| format!("cannot read {}", patch.display()))?;
        ignored.env("CWSR_PATCH", patch);
    } else {
        ignored
            .env_remove("CWSR_PATCH")
            .args(["--skip", NEEDS_PATCH]);
    }
    ignored.env("CWSR_KERNELS", kernels::provide(&kernels::VERSIONS)?);
    let outcome = shell::exit_code(ignored.arg("--ignored").args(&args.filters))?;

    if args.patch.is_none() {
        let report = shell::output(
            tests()
                .arg(NEEDS_PATCH)
                .env("CARGO_TERM_QUIET", "true")
                .args(["--format", "pretty"]),
        )?;
        println!("Not run, for want of --patch:");
        for line in report.lines().filter(|line| line.contains("... ignored")) {
            println!("{line}");
        }
    }
    Ok(outcome)
}

fn tests() -> Command {
    let mut command = shell::cargo("test");
    command.args(["--workspace", "--tests", "--no-fail-fast", "--"]);
    command
}
