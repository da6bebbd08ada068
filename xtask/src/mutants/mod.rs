//! Measures the verifier: spoils each instruction of a handler in turn, and lists what passes.

mod mutate;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cwsr::handler::Origin;
use cwsr_emulator::{Assumption, Model, Options, Program, Report, Site};
use rayon::prelude::*;

use crate::shell;

/// Delete or alter each instruction of a handler in turn, verify, and list the survivors
#[derive(clap::Args)]
pub struct Args {
    /// The handler's source [default: the built-in handler]
    source: Option<PathBuf>,
    /// Take the array's source from this kernel tree
    #[arg(long, value_name = "DIR", conflicts_with = "source")]
    kernel: Option<PathBuf>,
    /// Apply this patch to the tree in memory
    #[arg(long, value_name = "FILE", requires = "kernel")]
    patch: Option<PathBuf>,
    #[arg(long, value_name = "A", default_value = "gfx12")]
    array: String,
    /// As for `cwsr verify`
    #[arg(long, value_name = "NAME")]
    assume: Vec<Assumption>,
    /// Fail if less than this percentage is caught
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0)]
    at_least: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Caught,
    Survived,
    /// Exit 3, which is no catch.
    NotModelled,
}

/// A finding's id has the words of its instruction in it, and so would be new whenever that
/// instruction is the mutant. Since no code moves, the place can stand in.
type Signature = (String, Site);

pub fn run(args: &Args) -> Result<ExitCode> {
    let handler = args.origin().load(&mut shell::log())?;
    let target = handler.target;
    let image = handler
        .image
        .context("the handler is machine code, and mutants are listed by source line")?;
    let mut model = Model::default();
    model.assume.extend(&args.assume);
    let program = Program::new(target, image.words())?;
    let known: HashSet<Signature> =
        signatures(&verify(&program, &model, Options::DEFAULT_CASES)?).collect();

    let mut mutants = Vec::new();
    for site in program
        .instructions()
        .filter(|site| image.origin(site.index()).is_some_and(|it| !it.is_added))
    {
        let instruction = cwsr_isa::decode(target, &image.words()[site.index()..])?;
        mutants.extend(
            mutate::mutations(&instruction)
                .into_iter()
                .map(|(what, words)| (site, what, words)),
        );
    }
    eprintln!(
        "Verifying {} mutants. The handler itself has {} findings.",
        mutants.len(),
        known.len()
    );
    let fates = mutants.par_iter().map(|(site, _, words)| {
        let mut code = image.words().to_vec();
        code[site.index()..][..words.len()].copy_from_slice(words);
        judge(&Program::new(target, &code)?, &model, &known)
    });
    let fates = fates.collect::<Result<Vec<Fate>>>()?;

    for ((site, what, _), &fate) in mutants
        .iter()
        .zip(&fates)
        .filter(|(_, fate)| **fate != Fate::Caught)
    {
        let origin = image
            .origin(site.index())
            .context("an instruction has no source line")?;
        let file = Path::new(origin.file)
            .file_name()
            .unwrap_or_default()
            .display();
        let call = origin
            .calls
            .first()
            .map_or(String::new(), |call| format!(" (from line {})", call.line));
        let note = if fate == Fate::NotModelled {
            ", not modelled"
        } else {
            ""
        };
        println!(
            "{file}:{}{call}: `{}` {what}{note}",
            origin.line,
            program.text(*site)
        );
    }
    let caught = fates.iter().filter(|&&fate| fate == Fate::Caught).count();
    let percent = 100.0 * caught as f64 / fates.len().max(1) as f64;
    println!("{caught} of {} mutants caught: {percent:.1}%", fates.len());
    Ok(if percent < args.at_least {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

/// Each run is the start of the default one, and most mutants fall to the first few cases.
fn judge(mutant: &Program, model: &Model, known: &HashSet<Signature>) -> Result<Fate> {
    for cases in [2, 20, 200, Options::DEFAULT_CASES] {
        let report = verify(mutant, model, cases)?;
        if report.unmodelled.is_some() {
            return Ok(Fate::NotModelled);
        }
        if signatures(&report).any(|signature| !known.contains(&signature)) {
            return Ok(Fate::Caught);
        }
    }
    Ok(Fate::Survived)
}

fn verify(program: &Program, model: &Model, cases: u64) -> Result<Report> {
    let mut options = Options::default();
    (options.cases, options.shrink) = (cases, false);
    Ok(cwsr_emulator::verify(program, model, &options, &|_, _| {})?)
}

fn signatures(report: &Report) -> impl Iterator<Item = Signature> {
    report
        .failures
        .iter()
        .map(|failure| (failure.finding.cause.clone(), failure.finding.site))
}

impl Args {
    fn origin(&self) -> Origin {
        let (array, defines) = (Some(self.array.clone()), Vec::new());
        match &self.kernel {
            Some(tree) => Origin::Kernel {
                tree: tree.clone(),
                patches: Vec::from_iter(self.patch.clone()),
                array,
                defines,
            },
            None => {
                let path = self
                    .source
                    .clone()
                    .unwrap_or(shell::root().join("handlers/gfx12.asm"));
                Origin::File {
                    path,
                    array,
                    target: None,
                    defines,
                }
            }
        }
    }
}
