//! Saves the case of each finding, and says how to replay it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cwsr_emulator::{Case, Failure, Model, Report};

use super::explain::Subject;
use crate::handler::Handler;
use crate::{case_file, files, output};

/// A failure whose case has a file.
pub struct Saved<'a> {
    pub failure: &'a Failure,
    pub path: PathBuf,
    pub is_allowed: bool,
}

pub fn case_path(directory: &Path, name: &str) -> PathBuf {
    directory.join(format!("{name}.toml"))
}

pub const UNMODELLED_CASE: &str = "unmodelled";

/// Writes the case of each finding to its [`case_path`].
pub fn save_cases(
    directory: &Path,
    handler: &Handler,
    model: &Model,
    report: &Report,
) -> Result<()> {
    let save = |name: &str, message: &str, case: &Case| {
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        let text = case_file::to_text(&format!("{name}: {message}"), case, model, handler)?;
        files::write(&case_path(directory, name), text.as_bytes())
    };
    for Failure { finding, case, .. } in &report.failures {
        save(&finding.id, &finding.message, case)?;
    }
    report
        .unmodelled
        .iter()
        .try_for_each(|(what, case)| save(UNMODELLED_CASE, &what.to_string(), case))
}

/// The command that replays a case, as a shell takes it.
pub fn replay_command(path: &Path) -> String {
    let path = path.display().to_string();
    let is_plain = path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    match is_plain {
        true => format!("cwsr replay {path}"),
        false => format!("cwsr replay '{}'", path.replace('\'', r"'\''")),
    }
}

/// A finding with its smallest case and the way to replay that.
pub fn describe(subject: Subject, saved: &Saved) -> String {
    let Failure {
        finding,
        case,
        cases,
        ..
    } = saved.failure;
    let remarks = [
        (
            "smallest case",
            format!(
                "{case} (found in {})",
                output::counted(*cases as usize, "case")
            ),
        ),
        ("replay", replay_command(&saved.path)),
    ];
    subject.finding(finding, saved.is_allowed, &remarks)
}
