//! `cwsr completions`.

use anyhow::Result;
use clap_complete::Shell;
use cwsr::status::Status;

use crate::cli::output;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  cwsr completions bash > ~/.local/share/bash-completion/completions/cwsr")]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: &Args, mut cli: clap::Command) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "cwsr", &mut script);
    output::bytes(&script)?;
    Ok(Status::Success)
}
