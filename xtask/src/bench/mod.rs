//! Measures the figures of docs/performance.md on a release build.

mod commands;
mod editor;
mod loops;
mod measure;
mod series;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use cwsr_isa::Target;
use serde_json::Value;

use crate::{kernels, shell};

const HEADER: &str = "drivers/gpu/drm/amd/amdkfd/cwsr_trap_handler.h";

/// It draws, runs and checks every case, and explains none.
const RUNS_THE_CASES: &str = "cwsr_emulator::report::examine";

/// Measure speed and memory. Needs valgrind, llvm-mc-22 and an otherwise idle machine
#[derive(clap::Args)]
pub struct Args {
    /// The dynamic-VGPR patch. Without it, the built-in handler stands in for the patched one
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Take about two minutes: one array of each kind, once, with no exhaustive runs
    #[arg(long)]
    quick: bool,
    /// Measure this program, and build none
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
}

struct Bench<'a> {
    program: PathBuf,
    directory: &'a Path,
    kernel: PathBuf,
    patch: Option<PathBuf>,
    is_quick: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let directory = tempfile::tempdir()?;
    let bench = Bench {
        program: std::path::absolute(args.program.clone().map_or_else(build, Ok)?)?,
        directory: directory.path(),
        kernel: std::path::absolute(kernels::provide(&["7.3"])?.join("7.3"))?,
        patch: args.patch.as_ref().map(std::path::absolute).transpose()?,
        is_quick: args.quick,
    };
    bench.commands()?;
    bench.instructions()?;
    bench.loops()?;
    if args.quick {
        return Ok(ExitCode::SUCCESS);
    }
    bench.threads_and_memory()?;
    bench.check()?;
    bench.growth()?;
    editor::run(&bench.program, &bench.kernel)?;
    Ok(ExitCode::SUCCESS)
}

fn build() -> Result<PathBuf> {
    let messages = shell::output(shell::cargo("build").args([
        "--release",
        "--bin",
        "cwsr",
        "--message-format=json",
    ]))?;
    let executable = |line| {
        Some(
            serde_json::from_str::<Value>(line).ok()?["executable"]
                .as_str()?
                .into(),
        )
    };
    messages
        .lines()
        .rev()
        .find_map(executable)
        .context("cargo built no program")
}

impl Bench<'_> {
    /// Among the arguments, TREE, HEADER and PATCH stand for those paths.
    fn cwsr(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.directory);
        for argument in arguments.split(' ') {
            match argument {
                "TREE" => command.arg(&self.kernel),
                "HEADER" => command.arg(self.kernel.join(HEADER)),
                "PATCH" => command.args(&self.patch),
                _ => command.arg(argument),
            };
        }
        command
    }

    fn arrays(&self) -> Vec<&'static str> {
        let all = Target::ALL
            .iter()
            .filter(|target| target.generation() <= 12);
        match self.is_quick {
            true => vec!["gfx9_5_0", "gfx10", "gfx12"],
            false => all.map(|target| target.name()).collect(),
        }
    }

    fn verify(&self, options: &str) -> Command {
        match self.patch {
            Some(_) => self.cwsr(&format!("verify --kernel TREE --patch PATCH {options}")),
            None => self.cwsr(&format!("verify {options}")),
        }
    }

    fn instructions(&self) -> Result<()> {
        println!("\nHost instructions for each wave instruction:\n");
        println!("| Array | Running the cases | The whole command |\n|---|---|---|");
        for array in self.arrays() {
            // The runs that look for a cause are not among the report's instructions.
            let options = "--cases 300 --jobs 1 --no-blame --json";
            let mut verify = self.cwsr(&format!("verify --kernel TREE --array {array} {options}"));
            let report: Value = serde_json::from_slice(&verify.output()?.stdout)?;
            let emulated = report["wave_instructions"]
                .as_f64()
                .context("the report has no wave_instructions")?;
            let ratio = |within| -> Result<f64> {
                Ok(measure::host_instructions(&verify, within, self.directory)? as f64 / emulated)
            };
            let cases = ratio(Some(RUNS_THE_CASES))?;
            let whole = ratio(None)?;
            println!("| {array} | {cases:.0} | {whole:.0} |");
        }
        Ok(())
    }

    fn threads_and_memory(&self) -> Result<()> {
        let runs = [
            "--jobs 1",
            "--jobs 2",
            "--jobs 1 --cases 20000",
            "--jobs 2 --cases 20000",
        ];
        let [one, two, long_one, long_two] =
            measure::compare(5, runs.map(|options| self.verify(options)))?;
        for (name, one, two) in [
            ("Default cases", one, two),
            ("Ten times the cases", long_one, long_two),
        ] {
            println!(
                "{name}: {:.2} s on one thread, {:.2} s on two ({:.2} times); peak {:.1} MiB",
                one.seconds,
                two.seconds,
                one.seconds / two.seconds,
                two.peak_mib
            );
        }
        Ok(())
    }

    /// An array of the tree, as source in this syntax.
    fn disassemble(&self, array: &str, syntax: &str) -> Result<String> {
        shell::output(&mut self.cwsr(&format!("disasm HEADER --array {array} --syntax {syntax}")))
    }

    fn check(&self) -> Result<()> {
        fs::write(
            self.directory.join("gfx12.s"),
            self.disassemble("gfx12", "llvm")?,
        )?;
        let check = self.cwsr("check --kernel TREE");
        let mut llvm = Command::new("llvm-mc-22");
        llvm.current_dir(self.directory)
            .args("-triple=amdgcn -mcpu=gfx1200 -filetype=obj -o gfx12.o gfx12.s".split(' '));
        shell::output(&mut llvm)?;
        let [check, llvm] = measure::compare(201, [check, llvm])?;
        println!(
            "check on 11 arrays: {:.1} ms; llvm-mc on one: {:.1} ms",
            1e3 * check.seconds,
            1e3 * llvm.seconds
        );
        Ok(())
    }

    fn growth(&self) -> Result<()> {
        let source = self.disassemble("gfx12", "sp3")?;
        for copies in [1, 10, 100] {
            let text: String = (0..copies)
                .map(|copy| {
                    source
                        .replace(" L_", &format!(" L{copy}_"))
                        .replace("\nL_", &format!("\nL{copy}_"))
                })
                .collect();
            fs::write(self.directory.join("grown.asm"), text)?;
            shell::output(&mut self.cwsr("asm grown.asm"))?;
            let host =
                measure::host_instructions(&self.cwsr("asm grown.asm"), None, self.directory)?;
            let [cost] = measure::compare(11, [self.cwsr("asm grown.asm")])?;
            println!(
                "asm on {copies} times the handler: {:.1} ms, {:.0} million host instructions, peak {:.1} MiB",
                1e3 * cost.seconds,
                host as f64 / 1e6,
                cost.peak_mib
            );
        }
        Ok(())
    }
}
