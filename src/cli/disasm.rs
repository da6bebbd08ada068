//! `cwsr disasm`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use cwsr::status::Status;

use super::args::{InputArgs, LogArgs};
use crate::cli::output;

/// Turn machine code into source that assembles to the same words
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr disasm cwsr_trap_handler.h --array gfx11
  cwsr disasm handler.bin --syntax llvm | llvm-mc -triple=amdgcn -mcpu=gfx1200 -show-encoding")]
pub struct Args {
    /// A C header, a hex listing, a raw binary, an ELF or SP3 source
    input: PathBuf,
    #[command(flatten)]
    options: InputArgs,
    /// The language to write
    #[arg(long, default_value = "sp3")]
    syntax: Syntax,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    /// That of the kernel's sources and `cwsr asm`
    Sp3,
    /// That of llvm-mc
    Llvm,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut log = args.log.log();
    let handler = args.options.origin(&args.input).load(&mut log)?;
    log.enforce()?;
    let syntax = match args.syntax {
        Syntax::Sp3 => cwsr_isa::Syntax::Sp3,
        Syntax::Llvm => cwsr_isa::Syntax::Llvm,
    };
    output::bytes(
        cwsr_assembler::disassemble(handler.target, &handler.words, syntax)
            .to_string()
            .as_bytes(),
    )?;
    Ok(Status::Success)
}
