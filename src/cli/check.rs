//! `cwsr check`.

use std::path::PathBuf;

use anyhow::Result;
use cwsr::input::driver::{self, Check};
use cwsr::input::rebuilt::{Entry, Survey, Verdict};
use cwsr::input::tree::{HEADER, Tree, UnknownArray};
use cwsr::input::{format, patch};
use cwsr::report;
use cwsr::report::diagnostic::{Diagnostic, Label, Level};
use cwsr::report::paths::Paths;
use cwsr::review::diff::Width;
use cwsr::status::Status;
use cwsr::style::{self, BAD, CAUTION, GOOD};
use cwsr::threads;
use cwsr_assembler::Image;
use serde_json::{Value, json};

use super::args::{CiArgs, KernelArgs, LogArgs};
use crate::cli::output;
use cwsr::review::diff::Diff;

/// Check that each array of a tree's header is what its source produces
///
/// It also checks that the driver gives each chip the right array, and a save area that is large
/// enough.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr check --kernel ~/linux
  cwsr check --kernel ~/linux --patch series.mbx --array gfx12
  git diff | cwsr check --kernel ../clean-tree --patch -")]
pub struct Args {
    #[command(flatten)]
    tree: KernelArgs,
    /// First apply a diff, mail or mbox series in memory
    #[arg(long = "patch", value_name = "FILE")]
    patches: Vec<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    ci: CiArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let paths = Paths::of_kernel(Some(&args.tree.kernel));
    let mut log = args.log.log_in(&paths);
    args.ci.around(&mut log, &paths, |log, diagnostics| {
        let (_, tree) = Tree::open_patched(&args.tree.kernel, &args.patches, log)?;
        let selection = args.tree.selection();
        let (survey, driver) = threads::beside(
            || Survey::new(&tree, &selection, log),
            || driver::check(&tree, &selection),
        );
        let survey = survey?;
        let of_driver = driver_diagnostics(&driver);
        diagnostics.extend(array_diagnostics(&survey));
        diagnostics.extend(of_driver.iter().cloned());
        if args.json {
            output::json(&to_json(&survey, &driver))?;
        } else if args.log.is_short() {
            output::print(args.log.render(diagnostics, &paths))?;
        } else {
            output::print(to_text(&survey))?;
            if !of_driver.is_empty() {
                output::print(format!("\n{}", args.log.render(&of_driver, &paths)))?;
            }
            output::print(driver_verdict(&driver))?;
        }
        log.enforce()?;
        Ok(survey.status().max(driver.status()))
    })
}

fn array_diagnostics(survey: &Survey) -> Vec<Diagnostic> {
    let at = |c_name: &str, word| Label::in_header(HEADER, survey.header.bytes(), c_name, word);
    let mut diagnostics = Vec::new();
    for entry in &survey.entries {
        let name = entry.recipe.array.c_name();
        let source = &entry.recipe.source;
        let message = match entry.verdict() {
            // The assembler has said why it failed.
            Verdict::Matches | Verdict::Failed => continue,
            Verdict::Differs => format!("{name} is not what {source} produces; run `cwsr regen`"),
            Verdict::Missing => format!("{HEADER} lacks {name}; run `cwsr regen`"),
            Verdict::TooLarge => format!("{name} has {}", entry.describe_size().trim_start()),
        };
        let assembled = entry.image.iter().flat_map(Image::words);
        let pairs = entry.in_header.iter().flatten().zip(assembled);
        let first_difference = pairs.take_while(|(old, new)| old == new).count();
        let diagnostic = Diagnostic::new(Level::Error, message)
            .code(entry.verdict().text().replace(' ', "-"))
            .label(at(&name, first_difference));
        diagnostics.push(diagnostic);
    }
    for UnknownArray { c_name, reason, .. } in &survey.unknown {
        let message = format!("{c_name} is not checked: {reason}");
        diagnostics.push(Diagnostic::new(Level::NoVerdict, message).label(at(c_name, 0)));
    }
    diagnostics
}

fn driver_diagnostics(driver: &Check) -> Vec<Diagnostic> {
    let findings = driver.findings.iter().map(report::driver::finding);
    let unread = driver.unread.iter().map(report::driver::unread);
    findings.chain(unread).collect()
}

fn driver_verdict(driver: &Check) -> String {
    let chips = style::counted(driver.chips.len(), "chip");
    let has_areas = driver.chips.iter().any(|chip| chip.area_bytes.is_some());
    let verdict = match driver.status() {
        Status::Success if driver.chips.is_empty() => return String::new(),
        Status::Success if has_areas => {
            format!("The driver has the right array and a large enough save area for {chips}.")
        }
        Status::Success => format!(
            "The driver has the right array for {chips}. It leaves the size of the save area to \
             user space."
        ),
        Status::Failure => format!(
            "{} in the driver.",
            style::counted(driver.findings.len(), "finding")
        ),
        _ => "No verdict on the driver.".to_owned(),
    };
    style::wrapped("", "", &verdict)
}

fn to_text(survey: &Survey) -> String {
    let mut text = String::new();
    for entry in &survey.entries {
        let verdict = entry.verdict();
        let style = if verdict == Verdict::Matches {
            GOOD
        } else {
            BAD
        };
        let (name, width) = (&entry.recipe.array, survey.name_width());
        text += &format!(
            "{name:<width$} {} {}\n",
            style::paint(style, format!("{:<11}", verdict.text())),
            entry.describe_size()
        );
    }
    for UnknownArray { c_name, reason, .. } in &survey.unknown {
        text += &format!(
            "{c_name} {}: {reason}\n",
            style::paint(CAUTION, "not checked")
        );
    }
    for entry in survey
        .entries
        .iter()
        .filter(|entry| entry.verdict() == Verdict::Differs)
    {
        let Some(diff) = Diff::of_entry(entry) else {
            continue;
        };
        let old = format!("{} in {HEADER}", entry.recipe.array.c_name());
        text += &format!("\n{}", diff.render(&old, &entry.recipe.source, Width::Full));
    }

    let matching = survey
        .entries
        .iter()
        .filter(|entry| entry.is_up_to_date())
        .count();
    let total = survey.entries.len() + survey.unknown.len();
    text += &format!("\n{matching} of {total} arrays match their source.\n");
    if survey
        .entries
        .iter()
        .any(|entry| matches!(entry.verdict(), Verdict::Differs | Verdict::Missing))
    {
        text += "`cwsr regen` rebuilds the header from the sources.\n";
    }
    text
}

fn to_json(survey: &Survey, driver: &Check) -> Value {
    let words = |words: &[u32]| json!({ "words": words.len(), "sha256": format::digest(words) });
    let array = |entry: &Entry| {
        let mut source = entry
            .image
            .as_ref()
            .map_or(json!({}), |image| words(image.words()));
        source["file"] = json!(entry.recipe.source);
        json!({
            "name": entry.recipe.array,
            "target": entry.recipe.target.name(),
            "verdict": entry.verdict().text().replace(' ', "-"),
            "limit_bytes": entry.recipe.limit_bytes,
            "header": entry.in_header.as_deref().map(words),
            "source": source,
        })
    };
    json!({
        "header_blob": patch::blob_id(survey.header.bytes()),
        "arrays": survey.entries.iter().map(array).collect::<Vec<_>>(),
        "unknown_arrays": Vec::from_iter(survey.unknown.iter().map(|array| &array.c_name)),
        "driver": driver,
    })
}
