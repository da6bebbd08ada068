//! A kernel tree's trap handler files, as they are on disk or in a commit, and as patches leave them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};

use super::names::{HEADER, is_source};
use super::overlay::Overlay;
use crate::input::files;
use crate::input::format::header::Header;
use crate::input::git::{CommittedDirectory, Repository};
use crate::input::patch::Patch;

/// Where `amdkfd` is below a kernel tree, a DKMS tree, and the directories on the way.
const LAYOUTS: [&str; 7] = [
    "",
    "drivers/gpu/drm/amd/amdkfd",
    "amd/amdkfd",
    "amdkfd",
    "gpu/drm/amd/amdkfd",
    "drm/amd/amdkfd",
    "source/amd/amdkfd",
];

/// An `amdkfd` directory. Its files are named relative to it, with `/` between the parts.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) directory: PathBuf,
    /// What stands in for the files on disk.
    commit: Option<CommittedDirectory>,
    pub(super) overlay: Overlay,
    /// The header that was parsed last, for this tree or one made from it. The file may have changed since.
    parsed: Arc<Mutex<Option<Arc<Header>>>>,
}

impl Tree {
    /// Finds the `amdkfd` directory of a kernel tree or a DKMS tree. `root` may also be that directory.
    pub fn open(root: &Path) -> Result<Self> {
        let metadata =
            fs::metadata(root).with_context(|| format!("cannot read {}", root.display()))?;
        ensure!(metadata.is_dir(), "{} is not a directory", root.display());
        let mut directories = LAYOUTS.iter().map(|layout| root.join(layout));
        match directories.find(|directory| directory.join(HEADER).exists()) {
            Some(directory) => Ok(Self {
                directory,
                commit: None,
                overlay: Overlay::default(),
                parsed: Arc::default(),
            }),
            None => bail!(
                "{} is not a kernel tree, a DKMS tree or an amdkfd directory: there is no {HEADER} in it, \
                 in its {} or in its {}",
                root.display(),
                LAYOUTS[1],
                LAYOUTS[2],
            ),
        }
    }

    /// The same directory of a repository, as some commit has it.
    pub fn open_commit(repository: &Repository, id: &str) -> Result<Self> {
        for layout in LAYOUTS {
            let commit = repository.directory_at(id, layout);
            if commit.read(HEADER)?.is_some() {
                let directory = repository.path().join(layout);
                return Ok(Self {
                    directory,
                    commit: Some(commit),
                    overlay: Overlay::default(),
                    parsed: Arc::default(),
                });
            }
        }
        bail!(
            "commit {id:.12} has no {HEADER} in {}",
            repository.path().display()
        )
    }

    /// The tree as it would be after some patches. Nothing is written.
    pub fn patched(&self, patches: &[Patch]) -> Result<Self> {
        let mut tree = self.clone();
        for patch in patches {
            tree.overlay
                .apply(patch, &|name: &str| self.read_unpatched(name))?;
        }
        Ok(tree)
    }

    /// The tree as it would be with another header. Nothing is written.
    pub fn with_header(&self, bytes: Vec<u8>) -> Self {
        let mut tree = self.clone();
        tree.overlay.replace(HEADER, bytes);
        tree
    }

    /// The files of the driver that patches created, changed or deleted.
    pub fn touched_files(&self) -> impl Iterator<Item = &str> {
        self.overlay.names()
    }

    /// Where a file is on disk.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// The contents of a file, if the tree has it.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.overlay
            .read(name)
            .unwrap_or_else(|| self.read_unpatched(name))
    }

    pub(super) fn read_unpatched(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match &self.commit {
            Some(commit) => commit.read(name),
            None => files::read_regular(&self.path(name)),
        }
    }

    pub fn header(&self) -> Result<Arc<Header>> {
        let bytes = self
            .read(HEADER)?
            .with_context(|| format!("the patches delete {HEADER}"))?;
        let mut parsed = self.parsed.lock().expect("no holder panics");
        if let Some(header) = parsed.as_ref().filter(|it| it.bytes() == bytes) {
            return Ok(header.clone());
        }
        let header = Header::parse(bytes).with_context(|| self.describe(HEADER))?;
        Ok(parsed.insert(Arc::new(header)).clone())
    }

    /// A file's path for a message.
    pub fn describe(&self, name: &str) -> String {
        let patched = if self.touched_files().any(|touched| touched == name) {
            " (patched)"
        } else {
            ""
        };
        format!("{}{patched}", self.path(name).display())
    }

    /// The names of the trap handler sources, in order.
    pub fn source_names(&self) -> Result<BTreeSet<String>> {
        let context = || format!("cannot list {}", self.directory.display());
        let mut names: BTreeSet<_> = self.touched_files().map(str::to_owned).collect();
        if let Some(commit) = &self.commit {
            names.extend(commit.list()?);
        } else {
            for entry in fs::read_dir(&self.directory).with_context(context)? {
                names.extend(entry.with_context(context)?.file_name().into_string());
            }
        }
        names.retain(|name| is_source(name) && !matches!(self.overlay.read(name), Some(Ok(None))));
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_that_changes_is_parsed_again() {
        let directory = tempfile::tempdir().unwrap();
        let write = |text| fs::write(directory.path().join(HEADER), text).unwrap();
        let words = |tree: &Tree| tree.header().unwrap().arrays()[0].words.clone();
        write("u32 a[] = {1};");
        let tree = Tree::open(directory.path()).unwrap();
        assert_eq!(words(&tree), [1]);
        assert_eq!(words(&tree.with_header(b"u32 a[] = {2};".to_vec())), [2]);
        write("u32 a[] = {3};");
        assert_eq!(words(&tree), [3]);
    }
}
