//! Patches as they arrive: plain diffs, `git format-patch` output and mbox series.

mod apply;
mod mail;
mod mime;
mod unified;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha1::{Digest, Sha1};

pub use self::apply::{Budget, Cursor, PatchedFile};
pub use self::unified::{FileDiff, Transfer};
use crate::{files, format, text};

/// One patch of a series.
#[derive(Debug)]
pub struct Patch {
    /// Its file, and its subject if it came as mail.
    pub title: String,
    pub diffs: Vec<FileDiff>,
}

/// The patches in some files, in the order in which they apply.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    for path in paths {
        patches
            .extend(parse(path, &files::read(path)?).with_context(|| path.display().to_string())?);
    }
    ensure!(
        paths.is_empty() || !patches.is_empty(),
        "there is a cover letter, but no patch"
    );
    Ok(patches)
}

/// The patches in one file. Only a cover letter may have none.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<Patch>> {
    ensure!(
        !files::is_compressed(bytes),
        "it is compressed; unpack it first"
    );
    text::reject_unmarked_utf16(bytes)?;
    let mut messages = mail::messages(bytes)?;
    messages.retain(|message| !message.is_cover_letter());
    if messages.is_empty() {
        return Ok(Vec::new());
    }
    let mut parts = Vec::new();
    for message in messages {
        text::limit_lines(&message.body)?;
        text::reject_conflict_markers(message.body.as_bytes())?;
        let diffs = unified::parse(&message.body);
        if !diffs.is_empty() {
            parts.push((message, diffs));
        } else if !message.is_reply() && message.body.contains("\n@@ -") {
            bail!("it has hunks without the names of their files");
        } else if let Some(subject) = message.subject_in_series() {
            // Going on would check a part of the series as if it were the whole.
            bail!(
                "the mail \"{}\" holds no unified diff",
                text::excerpt(subject)
            );
        }
    }
    ensure!(!parts.is_empty(), "it holds no unified diff");
    // In a whole thread, a diff in a reply is a suggestion and not a part of the series.
    if parts.iter().any(|(message, _)| !message.is_reply()) {
        parts.retain(|(message, _)| !message.is_reply());
    }
    mail::sort_series(&mut parts);
    let patch = |(message, diffs): (mail::Message, _)| Patch {
        title: match message.subject {
            Some(subject) => format!("{} (\"{}\")", path.display(), text::excerpt(&subject)),
            None => path.display().to_string(),
        },
        diffs,
    };
    Ok(parts.into_iter().map(patch).collect())
}

/// The id that git gives a file with these contents, as short as the kernel's patches have it.
pub fn blob_id(bytes: &[u8]) -> String {
    let mut hash = Sha1::new();
    hash.update(format!("blob {}\0", bytes.len()));
    hash.update(bytes);
    format::digest_text(&hash.finalize()[..6])
}
