//! `cwsr man`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap_mangen::Man;
use cwsr::status::Status;

use crate::cli::output;

/// Print a manual page, or write them all to a directory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr man check | man -l -
  cwsr man --out ~/.local/share/man/man1")]
pub struct Args {
    /// The command to describe [default: cwsr itself]
    command: Option<String>,
    /// Write cwsr.1 and a page for each command here
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, cli: clap::Command) -> Result<Status> {
    let mut cli = cli.disable_help_subcommand(true);
    if let Some(directory) = &args.out {
        fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(cli, directory))
            .with_context(|| format!("cannot write to {}", directory.display()))?;
        return Ok(Status::Success);
    }
    cli.build();
    let described = match &args.command {
        None => &cli,
        Some(name) => cli
            .find_subcommand(name)
            .with_context(|| format!("there is no command `{name}`; `cwsr help` lists them"))?,
    };
    let mut page = Vec::new();
    Man::new(described.clone()).render(&mut page)?;
    output::bytes(&page)?;
    Ok(Status::Success)
}
