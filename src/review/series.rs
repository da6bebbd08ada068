//! The trees that a series passes through, from mail or from git.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::array::ArrayName;
use crate::git::Repository;
use crate::handler::Origin;
use crate::log::Log;
use crate::patch::Patches;
use crate::survey::Survey;
use crate::tree::{HEADER, Selection, Tree};

pub struct Series {
    /// The names of its files, or its range.
    pub name: String,
    /// The mails that its subjects count and it lacks, as `2/5`.
    pub missing: Vec<String>,
    /// What a step is called: "patch" or "commit".
    pub noun: &'static str,
    base: Tree,
    /// Each step's title, and the tree after it. There is at least one.
    steps: Vec<(String, Tree)>,
    /// The tree and the patches that the user named, unless the series is from git.
    named: Option<(PathBuf, Vec<PathBuf>)>,
    regenerates: bool,
}

/// A tree at one point of a series, with its arrays built.
pub struct Version {
    pub tree: Tree,
    pub survey: Survey,
    origin: Origin,
}

impl Series {
    /// If it `regenerates`, the patches' changes to the header are dropped, and the header is rebuilt.
    pub fn from_patches(
        root: &Path,
        paths: &[PathBuf],
        regenerates: bool,
        log: &mut Log,
    ) -> Result<Series> {
        let base = Tree::open(root)?;
        let mut patches = Patches::read(paths, log)?;
        let (mut tree, mut steps) = (base.clone(), Vec::new());
        for patch in &mut patches.list {
            let is_header = |path: &String| path.rsplit('/').next() == Some(HEADER);
            patch.diffs.retain(|diff| {
                !regenerates || !diff.old_path.iter().chain(&diff.new_path).any(is_header)
            });
            tree = tree.patched(std::slice::from_ref(patch))?;
            steps.push((
                patch.subject.clone().unwrap_or(patch.file.clone()),
                tree.clone(),
            ));
        }
        tree.warn_of_patches(log);
        let names = paths
            .iter()
            .map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        Ok(Series {
            name: Vec::from_iter(names).join(", "),
            missing: patches.missing(),
            noun: "patch",
            base,
            steps,
            named: Some((root.to_owned(), paths.to_vec())),
            regenerates,
        })
    }

    pub fn from_git(root: &Path, range: &str, regenerates: bool) -> Result<Series> {
        let repository = Repository::open(root)?;
        let (base, commits) = repository.range(range)?;
        let mut steps = Vec::new();
        for commit in commits {
            let title = format!("{:.12} {}", commit.id, commit.subject);
            steps.push((title, Tree::open_commit(&repository, &commit.id)?));
        }
        Ok(Series {
            name: range.to_owned(),
            missing: Vec::new(),
            noun: "commit",
            base: Tree::open_commit(&repository, &base)?,
            steps,
            named: None,
            regenerates,
        })
    }

    pub fn titles(&self) -> impl ExactSizeIterator<Item = &str> {
        self.steps.iter().map(|(title, _)| title.as_str())
    }

    /// The tree after some number of steps.
    pub fn version(&self, steps: usize, selection: &Selection, log: &mut Log) -> Result<Version> {
        let is_last = steps == self.steps.len();
        let mut survey = |tree: &Tree| match Survey::new(tree, selection, log) {
            // A selected array may come only with a later step.
            Err(_) if !is_last && !selection.arrays.is_empty() => Survey::new(
                tree,
                &Selection {
                    arrays: Vec::new(),
                    ..selection.clone()
                },
                log,
            ),
            other => other,
        };
        let mut tree = steps
            .checked_sub(1)
            .map_or(&self.base, |index| &self.steps[index].1)
            .clone();
        if self.regenerates && steps != 0 {
            tree = tree.with_header(self.base.header()?.bytes().to_vec());
            tree = tree.with_header(survey(&tree)?.regenerated_header());
        }
        let defines = selection.defines.clone();
        let origin = match &self.named {
            Some((root, patches)) if steps == 0 || (is_last && !self.regenerates) => {
                Origin::Kernel {
                    tree: root.clone(),
                    patches: if steps == 0 {
                        Vec::new()
                    } else {
                        patches.clone()
                    },
                    array: None,
                    defines,
                }
            }
            _ => Origin::Memory {
                description: format!("{} after {} {steps}", self.name, self.noun),
                defines,
            },
        };
        Ok(Version {
            survey: survey(&tree)?,
            tree,
            origin,
        })
    }
}

impl Version {
    /// Where an array's words come from: its source, or else the header.
    pub(super) fn origin(&self, name: &ArrayName, is_from_source: bool) -> Origin {
        let mut origin = self.origin.clone();
        if let Origin::Kernel { array, .. } = &mut origin {
            *array = Some(name.to_string());
            if !is_from_source {
                return Origin::File {
                    path: self.tree.path(HEADER),
                    array: array.take(),
                    target: None,
                    defines: Vec::new(),
                };
            }
        }
        origin
    }
}
