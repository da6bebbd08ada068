//! The trees that a series passes through, from mail or from git.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use super::version::Version;
use crate::input::driver;
use crate::input::git::Repository;
use crate::input::handler::Origin;
use crate::input::log::Log;
use crate::input::patch::Patches;
use crate::input::tree::{HEADER, Selection, Tree};

pub struct Series {
    /// The names of its files, or its range.
    pub name: String,
    /// The mails that its subjects count and it lacks, as `2/5`.
    pub missing: Vec<String>,
    /// What a step is called: "patch" or "commit".
    pub noun: &'static str,
    /// Parents come before their children. There is at least one, and the last gives the result.
    pub steps: Vec<Step>,
    /// Whether the header is rebuilt at each step, in place of the one that was posted.
    pub regenerates: bool,
    /// Whether that drops any change to the header.
    pub drops_hex: bool,
    /// The first is what the whole series is compared with.
    trees: Vec<Tree>,
    /// The tree and the patches that the user named, unless the series is from git.
    named: Option<(PathBuf, Vec<PathBuf>)>,
}

/// A patch or a commit. Its trees are indices into those of its series.
pub struct Step {
    /// That of its mail in a numbered series, or else its place from 1.
    pub number: usize,
    pub title: String,
    tree: usize,
    /// A merge has several.
    parents: Vec<usize>,
}

impl Series {
    /// If it `regenerates`, the patches' changes to the header are dropped, and the header is rebuilt.
    pub fn from_patches(
        root: &Path,
        paths: &[PathBuf],
        regenerates: bool,
        log: &mut Log,
    ) -> Result<Series> {
        let mut tree = Tree::open(root)?;
        let mut patches = Patches::read(paths, log)?;
        let names = paths
            .iter()
            .map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        let mut series = Series {
            name: Vec::from_iter(names).join(", "),
            missing: patches.missing(),
            noun: "patch",
            steps: Vec::new(),
            regenerates,
            drops_hex: false,
            trees: vec![tree.clone()],
            named: Some((root.to_owned(), paths.to_vec())),
        };
        for (number, patch) in patches.step_numbers().into_iter().zip(&mut patches.list) {
            let is_header = |path: &String| path.rsplit('/').next() == Some(HEADER);
            let hex = patch.diffs.extract_if(.., |diff| {
                regenerates && diff.old_path.iter().chain(&diff.new_path).any(is_header)
            });
            series.drops_hex |= hex.count() != 0;
            tree = tree.patched(std::slice::from_ref(patch))?;
            series.steps.push(Step {
                number,
                title: patch.subject.clone().unwrap_or(patch.file.clone()),
                tree: series.trees.len(),
                parents: vec![series.trees.len() - 1],
            });
            series.trees.push(tree.clone());
        }
        // The review refuses a series that had nothing but hex, and says why.
        if !series.drops_hex || tree.touched_files().next().is_some() {
            tree.warn_of_patches(log);
        }
        Ok(series)
    }

    /// Unless it `follows_merges`, all that a merge brings in is one step.
    pub fn from_git(
        root: &Path,
        range: &str,
        follows_merges: bool,
        regenerates: bool,
        log: &mut Log,
    ) -> Result<Series> {
        let repository = Repository::open(root)?;
        let (merge_base, commits) = repository.range(range, follows_merges)?;
        let mut trees = Vec::new();
        let mut indices = HashMap::new();
        let mut open = |id: &String| -> Result<usize> {
            if !indices.contains_key(id) {
                indices.insert(id.clone(), trees.len());
                trees.push(Tree::open_commit(&repository, id)?);
            }
            Ok(indices[id])
        };
        open(&merge_base)?;
        let mut steps = Vec::new();
        for (number, mut commit) in (1..).zip(commits) {
            if commit.parents.len() > 1 && !follows_merges {
                log.note(format_args!(
                    "commit {number} is a merge, and is judged as one step; --each judges the commits behind it"
                ));
                commit.parents.truncate(1);
            }
            steps.push(Step {
                number,
                title: format!("{:.12} {}", commit.id, commit.subject),
                parents: commit
                    .parents
                    .iter()
                    .map(&mut open)
                    .collect::<Result<_>>()?,
                tree: open(&commit.id)?,
            });
        }
        let last = &trees[steps[steps.len() - 1].tree];
        Ok(Series {
            drops_hex: regenerates && trees[0].read(HEADER)? != last.read(HEADER)?,
            name: range.to_owned(),
            missing: Vec::new(),
            noun: "commit",
            steps,
            regenerates,
            trees,
            named: None,
        })
    }

    pub fn base(&self) -> &Tree {
        &self.trees[0]
    }

    /// The trees that the whole series is judged by: that before it, and that after it.
    pub fn ends(&self, selection: &Selection, log: &mut Log) -> Result<[Version; 2]> {
        let after = self.version(self.last_tree(), selection, log)?;
        Ok([self.version(0, selection, log)?, after])
    }

    fn last_tree(&self) -> usize {
        self.steps[self.steps.len() - 1].tree
    }

    fn step_to(&self, tree: usize) -> Option<&Step> {
        self.steps.iter().find(|step| step.tree == tree)
    }

    fn version(&self, index: usize, selection: &Selection, log: &mut Log) -> Result<Version> {
        let mut build = |tree: Tree| match Version::new(
            tree.clone(),
            self.origin(index, selection),
            selection,
            log,
        ) {
            // A selected array may come only with a later step.
            Err(_) if index != self.last_tree() && !selection.arrays.is_empty() => {
                let mut all = selection.clone();
                all.arrays.clear();
                Version::new(tree, self.origin(index, selection), &all, log)
            }
            other => other,
        };
        let mut tree = self.trees[index].clone();
        if self.regenerates && self.step_to(index).is_some() {
            let stale = build(tree.with_header(self.base().header()?.bytes().to_vec()))?;
            tree = tree.with_header(stale.survey.regenerated_header());
        }
        build(tree)
    }

    fn origin(&self, index: usize, selection: &Selection) -> Origin {
        let defines = selection.defines.clone();
        let is_result = index == self.last_tree() && !self.regenerates;
        if let Some((root, patches)) = &self.named
            && (index == 0 || is_result)
        {
            return Origin::Kernel {
                tree: root.clone(),
                patches: if is_result {
                    patches.clone()
                } else {
                    Vec::new()
                },
                array: None,
                defines,
            };
        }
        let description = match self.step_to(index) {
            Some(step) => format!("{} after {} {}", self.name, self.noun, step.number),
            None => format!("the base of {}", self.name),
        };
        Origin::Memory {
            description,
            defines,
        }
    }
}

/// All that a verdict on a tree depends on.
struct Contents {
    sources: BTreeSet<String>,
    /// `None` is no readable file.
    files: BTreeMap<String, Option<Vec<u8>>>,
}

impl Contents {
    /// `None` if the sources cannot be listed, which building the tree will report.
    fn of(tree: &Tree) -> Option<Contents> {
        let mut names = tree.source_files().ok()?;
        names.extend(
            driver::FILES
                .iter()
                .chain([&HEADER])
                .map(ToString::to_string),
        );
        let read = |name: String| (name.clone(), tree.read(&name).ok().flatten());
        Some(Contents {
            sources: tree.source_names().ok()?,
            files: names.into_iter().map(read).collect(),
        })
    }

    /// The same sources include the same files, so those need not be looked for again.
    fn are_those_of(&self, tree: &Tree) -> bool {
        let mut files = self.files.iter();
        tree.source_names().is_ok_and(|it| it == self.sources)
            && files.all(|(name, bytes)| tree.read(name).ok().flatten() == *bytes)
    }
}

/// Goes through the steps in order, and builds only the trees of those that can change a verdict.
pub struct Walk<'a> {
    series: &'a Series,
    selection: &'a Selection,
    last_read: Option<(usize, Contents)>,
    last_built: Option<(usize, Rc<Version>)>,
}

impl<'a> Walk<'a> {
    pub fn new(series: &'a Series, selection: &'a Selection) -> Walk<'a> {
        Walk {
            series,
            selection,
            last_read: None,
            last_built: None,
        }
    }

    /// Whether a step has the handlers and the driver's files just as one of its parents has.
    pub fn is_unrelated(&mut self, step: &Step) -> bool {
        let trees = &self.series.trees;
        let shared = step.parents.iter().find_map(|&parent| {
            let contents = match self.last_read.take_if(|(index, _)| *index == parent) {
                Some((_, contents)) => contents,
                None => Contents::of(&trees[parent])?,
            };
            contents.are_those_of(&trees[step.tree]).then_some(contents)
        });
        self.last_read = shared.map(|contents| (step.tree, contents));
        self.last_read.is_some()
    }

    /// The tree of each parent. One that cannot be read gives way to the last before it that can.
    pub fn before(&mut self, step: &Step, log: &mut Log) -> Result<Vec<Rc<Version>>> {
        let mut readable = |&parent: &usize| {
            let mut index = parent;
            loop {
                match (self.version(index, log), self.series.step_to(index)) {
                    (Err(_), Some(earlier)) => index = earlier.parents[0],
                    (version, _) => return version,
                }
            }
        };
        step.parents.iter().map(&mut readable).collect()
    }

    pub fn after(&mut self, step: &Step, log: &mut Log) -> Result<Rc<Version>> {
        self.version(step.tree, log)
    }

    fn version(&mut self, index: usize, log: &mut Log) -> Result<Rc<Version>> {
        if let Some((built, version)) = &self.last_built
            && *built == index
        {
            return Ok(version.clone());
        }
        let version = Rc::new(self.series.version(index, self.selection, log)?);
        self.last_built = Some((index, version.clone()));
        Ok(version)
    }
}
