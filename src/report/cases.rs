//! The directory in which the case of each failure is saved.
//!
//! The first line of a case has a digest of the rest. A file in which that fits is ours to replace
//! or to put aside, and any other is the user's.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use cwsr_emulator::{Case, Model};
use sha2::{Digest, Sha256};

use super::whole::Report;
use crate::input::array::ArrayName;
use crate::input::format::{self, hex};
use crate::input::handler::{DEFAULT_TARGET, Handler, Origin};
use crate::input::log::Log;
use crate::input::{case_file, files};
use crate::review::is_stale_header;

pub const DEFAULT_DIRECTORY: &str = "cwsr-cases";
pub const UNMODELLED: &str = "unmodelled";
/// How the names of `compare`'s cases start.
pub const DIFFERENCE: &str = "difference-";
const STEP: &str = "step-";
const SEAL: &str = "# cwsr replaces this file only while it is unedited: ";

pub struct Cases {
    root: PathBuf,
    /// What this run's directories are in: the root, or a shard's directory.
    top: PathBuf,
    /// A lone gfx12 handler needs no directory of its own.
    is_flat: bool,
    saved: HashSet<PathBuf>,
    copies: Vec<HandlerCopy>,
    /// A report is printed even if its cases cannot be saved, so this waits for the end.
    error: Option<anyhow::Error>,
}

/// A copy that this run has made.
struct HandlerCopy {
    directory: PathBuf,
    words: Vec<u32>,
    sources: Vec<String>,
    origin: Origin,
}

/// A case, with what it was found on.
pub struct Saved<'a> {
    pub name: &'a str,
    pub comment: &'a str,
    pub case: &'a Case,
    pub model: &'a Model,
    pub handler: &'a Handler,
}

impl Cases {
    pub fn new(root: &Path, below: Option<String>, is_lone: bool) -> Cases {
        Cases {
            root: root.to_owned(),
            top: below.map_or(root.to_owned(), |below| root.join(below)),
            is_flat: is_lone,
            saved: HashSet::new(),
            copies: Vec::new(),
            error: None,
        }
    }

    /// Saves the cases of all that keeps a report from passing, and notes their files in it.
    pub fn save_failures(&mut self, report: &mut Report, step: Option<usize>) {
        for run in &mut report.runs {
            let handler = &run.trial.new.handler;
            for (finding, found) in run.findings.iter_mut().zip(&run.trial.findings) {
                let saved = Saved {
                    name: &finding.record.id,
                    comment: &format!("{} ({})", finding.record.message, finding.record.trigger),
                    case: &found.failure.case,
                    model: &found.model,
                    handler,
                };
                finding.case = finding.stands().then(|| self.save(&saved, step)).flatten();
            }
            if let Some((what, case)) = &run.trial.report.unmodelled {
                let saved = Saved {
                    name: UNMODELLED,
                    comment: &what.to_string(),
                    case,
                    model: &run.trial.unmodelled_in,
                    handler,
                };
                run.unmodelled_case = self.save(&saved, step);
            }
        }
    }

    /// Writes a case, and a copy of its handler beside it.
    pub fn save(&mut self, saved: &Saved, step: Option<usize>) -> Option<PathBuf> {
        let mut directory = self.top.clone();
        directory.extend(step.map(|number| format!("{STEP}{number}")));
        let array = &saved.handler.array;
        if is_stale_header(saved.handler) {
            directory.push(format!("{array}-header"));
        } else if !self.is_flat || *array != DEFAULT_TARGET.into() {
            directory.push(array.as_str());
        }
        let path = self.write(&directory, saved);
        let path = path.map_err(|error| self.error.get_or_insert(error)).ok()?;
        self.saved.insert(path.clone());
        Some(path)
    }

    fn write(&mut self, directory: &Path, saved: &Saved) -> Result<PathBuf> {
        let Saved {
            name,
            comment,
            handler,
            ..
        } = *saved;
        self.create_root()?;
        create(directory)?;
        let is_builtin = matches!(handler.origin, Origin::Builtin { .. });
        let copies = case_file::Copies {
            first: (!is_builtin)
                .then(|| self.keep(directory, handler))
                .transpose()?,
            second: (handler.second_level.as_ref())
                .map(|second| self.keep(directory, second))
                .transpose()?,
        };
        let text = case_file::to_text(
            &format!("{name}: {comment}"),
            saved.case,
            saved.model,
            handler,
            copies,
        )?;
        let path = self.free_name(&directory.join(name), "toml");
        files::write(&path, (seal(text.as_bytes()) + &text).as_bytes())?;
        Ok(path)
    }

    /// Writes a copy of a handler below `directory`, and gives its origin as seen from there.
    ///
    /// The copy is the sources, so that a replay can show their lines, or else the words. Its folder is
    /// named after what it holds, so no other handler's copy is lost.
    fn keep(&mut self, directory: &Path, handler: &Handler) -> Result<Origin> {
        let sources = sources(handler).unwrap_or_default();
        let texts = Vec::from_iter(sources.iter().map(|(_, text)| *text));
        let is_same = |it: &&HandlerCopy| {
            it.directory == directory && it.words == handler.words && it.sources == texts
        };
        if let Some(copy) = self.copies.iter().find(is_same) {
            return Ok(copy.origin.clone());
        }
        let mut hash = Sha256::new_with_prefix(format::to_bytes(&handler.words));
        texts.iter().for_each(|text| hash.update(text));
        let folder = PathBuf::from(format!(
            "handler-{}",
            format::digest_text(&hash.finalize()[..6])
        ));
        let origin = copy(directory, &folder, handler, &sources)?;
        self.copies.push(HandlerCopy {
            directory: directory.to_owned(),
            words: handler.words.clone(),
            sources: texts.into_iter().map(str::to_owned).collect(),
            origin: origin.clone(),
        });
        Ok(origin)
    }

    /// `STEM.EXTENSION`, or with a number in between if that is the user's or this run's.
    fn free_name(&self, stem: &Path, extension: &str) -> PathBuf {
        let mut path = stem.with_added_extension(extension);
        for number in 2.. {
            let is_ours = path.symlink_metadata().is_err() || is_unedited(&path);
            if is_ours && !self.saved.contains(&path) {
                break;
            }
            path = stem.with_added_extension(format!("{number}.{extension}"));
        }
        path
    }

    /// A directory that has other things in it is not ours to hide from git.
    fn create_root(&self) -> Result<()> {
        let is_empty =
            fs::read_dir(&self.root).map_or(true, |mut entries| entries.next().is_none());
        create(&self.root)?;
        let ignore = self.root.join(".gitignore");
        match (is_empty || self.root.ends_with(DEFAULT_DIRECTORY)) && !ignore.exists() {
            true => files::write(&ignore, b"*\n"),
            false => Ok(()),
        }
    }

    /// Renames what earlier runs saved for these arrays to `NAME.toml.old`, so that it does not
    /// pass for this run's. Differences and findings are each put aside only by their own kind.
    pub fn finish<'a>(
        self,
        arrays: impl IntoIterator<Item = &'a ArrayName>,
        are_differences: bool,
    ) -> Result<()> {
        let starts_with = |path: &Path, start| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .starts_with(start)
        };
        let mut tops = entries(&self.top);
        tops.retain(|path| starts_with(path, STEP));
        tops.push(self.top.clone());
        let mut directories = Vec::new();
        for array in arrays {
            for name in [array.to_string(), format!("{array}-header")] {
                directories.extend(tops.iter().map(|top| top.join(&name)));
            }
            directories.extend((*array == DEFAULT_TARGET.into()).then(|| self.top.clone()));
        }
        for path in directories.iter().flat_map(|directory| entries(directory)) {
            let is_case = path.extension().is_some_and(|it| it == "toml");
            let is_earlier =
                !self.saved.contains(&path) && starts_with(&path, DIFFERENCE) == are_differences;
            if is_case && is_earlier && is_unedited(&path) {
                let renamed =
                    fs::rename(&path, self.free_name(&path.with_extension(""), "toml.old"));
                renamed.with_context(|| format!("cannot put {} aside", path.display()))?;
            }
        }
        self.error.map_or(Ok(()), Err)
    }
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn seal(rest: &[u8]) -> String {
    format!(
        "{SEAL}{}\n",
        format::digest_text(&Sha256::digest(rest)[..8])
    )
}

fn is_unedited(path: &Path) -> bool {
    let bytes = files::read_regular(path).ok().flatten().unwrap_or_default();
    let parts = bytes.split_at_checked(seal(&[]).len());
    parts.is_some_and(|(first, rest)| first == seal(rest).as_bytes())
}

fn copy(
    directory: &Path,
    folder: &Path,
    handler: &Handler,
    sources: &[(PathBuf, &str)],
) -> Result<Origin> {
    // A file that is there is either the same or the user's.
    let write = |name: &Path, text: &str| {
        let path = directory.join(folder).join(name);
        if path.exists() {
            return Ok(());
        }
        create(path.parent().unwrap_or(directory))?;
        files::write(&path, text.as_bytes())
    };
    let chip = match handler.array.target() == Some(handler.target) {
        true => handler.array.clone(),
        false => handler.target.into(),
    };
    let origin = |path, defines: &[String]| Origin::File {
        path,
        array: None,
        target: Some(chip.to_string()),
        defines: defines.to_vec(),
    };
    if let Some((main, _)) = sources.first() {
        sources
            .iter()
            .try_for_each(|(name, text)| write(name, text))?;
        let main = folder.join(main);
        let defines = handler.origin.defines();
        let again = origin(directory.join(&main), defines).load(&mut Log::silent());
        if again.is_ok_and(|again| again.words == handler.words) {
            return Ok(origin(main, defines));
        }
    }
    const WORDS: &str = "words.hex";
    write(Path::new(WORDS), &hex::write(&handler.words))?;
    Ok(origin(folder.join(WORDS), &[]))
}

/// Each source by its path from the first, if they all lie beside or below that.
fn sources(handler: &Handler) -> Option<Vec<(PathBuf, &str)>> {
    let image = handler.image.as_ref()?;
    let top = Path::new(image.files().next()?.0).parent()?;
    let below = |(name, text)| {
        let path = match name {
            files::STANDARD_INPUT => Path::new("stdin.asm"),
            _ => Path::new(name).strip_prefix(top).ok()?,
        };
        let is_below = path
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        is_below.then(|| (path.to_owned(), text))
    };
    image.files().map(below).collect()
}

fn create(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory).with_context(|| format!("cannot create {}", directory.display()))
}
