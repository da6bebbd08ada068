//! Applies the patches that the user gave, and warns of what is doubtful about them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::directory::Tree;
use crate::log::Log;
use crate::patch;

impl Tree {
    /// A tree before and after the patches in some files.
    pub fn open_patched(root: &Path, patches: &[PathBuf], log: &mut Log) -> Result<(Self, Self)> {
        let before = Self::open(root)?;
        let after = before.patched(&patch::read(patches)?)?;
        let changed = after.changed_handler_files();
        for name in &changed {
            if after.overlay.ignored_white_space(name) {
                log.warn(format_args!(
                    "the patch applies to {name} only if white space is ignored"
                ));
            }
        }
        if !patches.is_empty() && changed.is_empty() {
            log.warn("the patches change neither the header nor a source of it");
        }
        Ok((before, after))
    }
}
