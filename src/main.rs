//! The `cwsr` command line: all input and output of the toolchain.

mod case_file;
mod code;
mod commands;
mod diff;
mod files;
mod format;
#[cfg(test)]
mod fuzz;
mod handler;
mod html;
mod log;
mod output;
mod patch;
mod replay;
mod review;
mod source;
mod status;
mod survey;
mod text;
mod tree;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::status::Status;

/// Assemble and verify the trap handlers that preempt AMD GPU waves
#[derive(Parser)]
#[command(name = "cwsr", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  cwsr check --kernel ~/linux                  Is the header what the sources produce?
  cwsr check --kernel ~/linux --patch v2.mbx   Is it still, after this series?
  cwsr regen --kernel ~/linux                  Rebuild the header
  cwsr verify --kernel ~/linux                 Does a wave come back from save and restore?
  cwsr review --kernel ~/linux v2.mbx          What does this series change, break and fix?

Exit status:
  0  All is well
  1  A difference or a finding
  2  Bad input or usage, including source that does not assemble
  3  Never a pass: the handler does something that the emulator does not model,
     or the header has an array that cwsr does not know

Colour is used on terminals, unless NO_COLOR is set.";

#[derive(Subcommand)]
enum Command {
    Asm(commands::asm::Args),
    Disasm(commands::disasm::Args),
    Diff(commands::diff::Args),
    Check(commands::check::Args),
    Regen(commands::regen::Args),
    Verify(verify::Args),
    Replay(replay::Args),
    Review(review::Args),
    Completions(commands::completions::Args),
    Man(commands::man::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Asm(args) => commands::asm::run(&args),
        Command::Disasm(args) => commands::disasm::run(&args),
        Command::Diff(args) => commands::diff::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Regen(args) => commands::regen::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Review(args) => review::run(&args),
        Command::Completions(args) => commands::completions::run(&args),
        Command::Man(args) => commands::man::run(&args),
    };
    outcome
        .unwrap_or_else(|error| {
            output::error(&error);
            Status::BadInput
        })
        .into()
}
