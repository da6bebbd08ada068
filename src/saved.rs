//! Saves the case of each finding.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cwsr_emulator::{Case, Failure, Model, Report};

use crate::handler::Handler;
use crate::{case_file, files};

/// A failure whose case has a file.
pub struct SavedFailure<'a> {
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
