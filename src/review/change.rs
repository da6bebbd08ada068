//! What a patch does to each array of a tree, short of running it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cwsr_assembler::Image;
use cwsr_isa::Target;

use crate::code::Code;
use crate::diff::Diff;
use crate::handler::{Handler, Origin};
use crate::log::Log;
use crate::survey::{Entry, Survey};
use crate::tree::{self, HEADER, Tree};

/// A tree before and after some patches.
pub struct Comparison {
    root: PathBuf,
    pub patches: Vec<PathBuf>,
    header: PathBuf,
    before: Survey,
    after: Survey,
    wanted: Vec<Target>,
    /// The lines that the patches added to each file that they touched.
    added: BTreeMap<String, BTreeSet<usize>>,
    /// The changed arrays and sources that `cwsr` knows no target for.
    pub unjudged: Vec<String>,
}

/// One array. At least one side has it.
pub struct Change<'a> {
    comparison: &'a Comparison,
    pub target: Target,
    before: Option<&'a Entry>,
    pub after: Option<&'a Entry>,
}

/// How the patched header's words stand to the patched source.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hex {
    Matches,
    /// The patch changes the words, and they are not the source's.
    Mismatch,
    /// The patch changes the source's code and leaves the words alone.
    NotRegenerated,
    /// It differs, and the patch changes neither side.
    AlreadyStale,
    Removed,
}

impl Comparison {
    pub fn new(root: &Path, wanted: &[Target], patches: &[PathBuf], log: &mut Log) -> Result<Self> {
        let (old_tree, new_tree) = Tree::open_patched(root, patches, log)?;
        let after = Survey::new(&new_tree, wanted, log)?;
        ensure!(
            after.entries.iter().all(|entry| entry.image.is_some()),
            "there is no review without the code of every array; --array picks the others"
        );
        // The old tree lacks an array that the patch brings.
        let before =
            Survey::new(&old_tree, wanted, log).or_else(|_| Survey::new(&old_tree, &[], log))?;

        let added = new_tree
            .touched_files()
            .map(|name| (name.to_owned(), new_tree.added_lines(name)));
        let added: BTreeMap<_, _> = added.collect();
        let words =
            |survey: &Survey, name: &str| survey.header.array(name).map(|it| it.words.clone());
        let arrays =
            (after.unknown.iter()).filter(|name| words(&before, name) != words(&after, name));
        let is_built = |name: &str| {
            let images = [&before, &after]
                .into_iter()
                .flat_map(|it| &it.entries)
                .flat_map(|it| &it.image);
            images.flat_map(Image::files).any(|file| file.0 == name)
        };
        let sources = (added.keys().filter(|_| wanted.is_empty()))
            .filter(|name| *name != HEADER && tree::is_handler_file(name) && !is_built(name));
        Ok(Comparison {
            root: root.to_owned(),
            patches: patches.to_vec(),
            header: old_tree.path(HEADER),
            wanted: wanted.to_vec(),
            unjudged: arrays.chain(sources).cloned().collect(),
            before,
            after,
            added,
        })
    }

    pub fn changes(&self) -> Vec<Change<'_>> {
        let mut changes: Vec<Change> = Vec::new();
        for entry in self.after.entries.iter().chain(&self.before.entries) {
            let target = entry.recipe.target;
            let is_wanted = self.wanted.is_empty() || self.wanted.contains(&target);
            if is_wanted && changes.iter().all(|change| change.target != target) {
                let [before, after] = [&self.before, &self.after]
                    .map(|survey| survey.entries.iter().find(|it| it.recipe.target == target));
                changes.push(Change {
                    comparison: self,
                    target,
                    before,
                    after,
                });
            }
        }
        changes
    }

    pub fn is_added(&self, file: &str, line: usize) -> bool {
        self.added
            .get(file)
            .is_some_and(|lines| lines.contains(&line))
    }

    pub fn touches_header(&self) -> bool {
        self.added.contains_key(HEADER)
    }

    /// Whether `--array` left some arrays out.
    pub fn is_partial(&self) -> bool {
        !self.wanted.is_empty()
    }
}

fn in_header(entry: Option<&Entry>) -> Option<&[u32]> {
    entry?.in_header.as_deref()
}

fn assembled(entry: Option<&Entry>) -> Option<&[u32]> {
    entry?.image.as_ref().map(Image::words)
}

impl<'a> Change<'a> {
    pub fn is_affected(&self) -> bool {
        let is_too_large = |entry: Option<&Entry>| entry.is_some_and(Entry::is_too_large);
        in_header(self.before) != in_header(self.after)
            || assembled(self.before) != assembled(self.after)
            || is_too_large(self.before) != is_too_large(self.after)
    }

    /// Whether the patch edits a file that the array is built from.
    pub fn is_touched(&self) -> bool {
        let images = self.after.iter().flat_map(|entry| &entry.image);
        images
            .flat_map(Image::files)
            .any(|file| self.comparison.added.contains_key(file.0))
    }

    pub fn hex(&self) -> Hex {
        match self.after {
            None => Hex::Removed,
            Some(entry) if entry.is_up_to_date() => Hex::Matches,
            _ if in_header(self.before) != in_header(self.after) => Hex::Mismatch,
            _ if assembled(self.before) != assembled(self.after) => Hex::NotRegenerated,
            _ => Hex::AlreadyStale,
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.after.is_some_and(Entry::is_too_large)
    }

    /// Whether the driver would build, and load what the source says.
    pub fn is_sound(&self) -> bool {
        !matches!(self.hex(), Hex::Mismatch | Hex::NotRegenerated) && !self.is_too_large()
    }

    /// The words that the driver loaded before the patch, with their source if it produces them.
    fn old_code(&self) -> Option<(&'a [u32], Option<&'a Image>)> {
        let entry = self.before?;
        let words = in_header(self.before).filter(|words| !words.is_empty())?;
        Some((
            words,
            entry.image.as_ref().filter(|_| entry.is_up_to_date()),
        ))
    }

    fn new_image(&self) -> Option<&'a Image> {
        self.after?.image.as_ref()
    }

    pub fn old_size_words(&self) -> Option<usize> {
        self.old_code().map(|(words, _)| words.len())
    }

    /// Whether the patched source produces something else than the driver loaded before.
    pub fn changes_code(&self) -> bool {
        let new = self.new_image().map(Image::words);
        self.is_affected() && new.is_some() && new != self.old_code().map(|(words, _)| words)
    }

    /// From the code before the patch to the patched source's, if they differ.
    pub fn diff(&self) -> Option<Diff<'a>> {
        let ((words, image), new) = (self.old_code()?, self.new_image()?);
        self.changes_code().then(|| {
            Diff::new(
                Code::new(words, self.target, image),
                Code::new(new.words(), self.target, Some(new)),
            )
        })
    }

    pub fn old_handler(&self) -> Option<Handler> {
        let (words, image) = self.old_code()?;
        let origin = match image {
            Some(_) => self.origin(&[]),
            None => Origin::File {
                path: self.comparison.header.clone(),
                array: Some(self.target.name().to_owned()),
                target: None,
                defines: Vec::new(),
            },
        };
        Some(Handler {
            words: words.to_vec(),
            target: self.target,
            image: image.cloned(),
            header: None,
            origin,
        })
    }

    pub fn new_handler(&self) -> Option<Handler> {
        Some(Handler::assembled(
            self.new_image()?.clone(),
            self.origin(&self.comparison.patches),
        ))
    }

    fn origin(&self, patches: &[PathBuf]) -> Origin {
        Origin::Kernel {
            tree: self.comparison.root.clone(),
            patches: patches.to_vec(),
            array: Some(self.target.name().to_owned()),
            defines: Vec::new(),
        }
    }
}
