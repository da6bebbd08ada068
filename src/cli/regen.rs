//! `cwsr regen`.

use anyhow::{Context, Result, ensure};
use cwsr::files;
use cwsr::log::Log;
use cwsr::status::Status;
use cwsr::survey::Survey;
use cwsr::tree::{HEADER, Tree};

use super::args::{KernelArgs, LogArgs};
use crate::cli::output;

/// Rebuild the arrays of a tree's header from their sources
///
/// Only arrays that differ are written again, and every other byte of the header stays as it is.
/// Nothing is written if a source does not assemble or an array is over the driver's size limit.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr regen --kernel ~/linux
  cwsr regen --kernel /usr/src/amdgpu-6.12.12 --array gfx12")]
pub struct Args {
    #[command(flatten)]
    tree: KernelArgs,
    #[command(flatten)]
    log: LogArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut log = args.log.log();
    let tree = Tree::open(&args.tree.kernel)?;
    let survey = Survey::new(&tree, &args.tree.arrays, &mut log)?;
    let path = tree.path(HEADER);
    let unchanged = || format!("{} was not changed", path.display());
    let changes = changes(&survey, &mut log).with_context(unchanged)?;
    if changes.is_empty() {
        let scope = if args.tree.arrays.is_empty() && survey.unknown.is_empty() {
            ""
        } else {
            " in the arrays that were built"
        };
        output::line(format_args!("{} is up to date{scope}.", path.display()))?;
    } else {
        let contents = survey.header.rewritten(&changes);
        // The user may have saved the header while the sources were being assembled.
        ensure!(
            tree.read(HEADER)?.as_deref() == Some(survey.header.bytes()),
            "{} changed meanwhile; run again",
            path.display()
        );
        files::write(&path, &contents)?;
        for entry in survey.entries.iter().filter(|entry| !entry.is_up_to_date()) {
            output::line(format_args!(
                "{:<10} regenerated {}",
                entry.recipe.target.name(),
                entry.describe_size()
            ))?;
        }
        output::line(format_args!("Wrote {}.", path.display()))?;
    }
    Ok(if survey.unknown.is_empty() {
        Status::Success
    } else {
        Status::NotModelled
    })
}

/// The C name and the new words of each array that differs.
fn changes<'s>(survey: &'s Survey, log: &mut Log) -> Result<Vec<(&'static str, &'s [u32])>> {
    let mut changes = Vec::new();
    for entry in &survey.entries {
        let name = entry.recipe.target.array_name();
        let words = entry
            .image
            .as_ref()
            .with_context(|| format!("{name} cannot be built"))?
            .words();
        ensure!(
            !entry.is_too_large(),
            "{name} would have {} bytes, which is over the driver's limit of {}",
            size_of_val(words),
            entry.recipe.limit_bytes
        );
        if !entry.is_up_to_date() {
            changes.push((name, words));
        }
    }
    for (name, _) in &changes {
        if survey
            .header
            .array(name)
            .is_some_and(|array| array.has_comments)
        {
            log.warn(format_args!(
                "regenerating drops the comments inside {name}"
            ));
        }
    }
    for name in &survey.unknown {
        log.warn(format_args!(
            "{name} is not regenerated: cwsr knows no target for it"
        ));
    }
    log.enforce()?;
    Ok(changes)
}
