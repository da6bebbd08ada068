//! The cost of reviewing a series commit by commit.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Bench;
use crate::shell;

const SOURCES: [&str; 4] = ["gfx8", "gfx9", "gfx10", "gfx12"];
const SMALL_COMMITS: usize = 10;
const UNRELATED_COMMITS: usize = 200;
/// Every source has it, and every save passes it.
const LABEL: &str = "\nL_SAVE:";

impl Bench<'_> {
    /// Makes a repository of the driver in which each source in turn gets an `s_nop`, and then
    /// only another file changes.
    pub(super) fn series(&self) -> Result<()> {
        let repository = self.directory.join("series");
        let driver = repository.join("amdkfd");
        self.copy_driver(&driver)?;
        git(&repository, "init --quiet")?;
        commit(&repository)?;
        git(&repository, "tag base")?;
        for source in SOURCES.iter().cycle().take(SMALL_COMMITS) {
            add_nop(&driver.join(format!("cwsr_trap_handler_{source}.asm")))?;
            shell::output(&mut self.cwsr("regen --kernel series"))?;
            commit(&repository)?;
        }
        git(&repository, "tag small")?;
        for number in 0..UNRELATED_COMMITS {
            fs::write(repository.join("unrelated"), number.to_string())?;
            commit(&repository)?;
        }
        self.row("review --jobs 2 --kernel series --git base..small --each")?;
        self.row("review --jobs 2 --kernel series --git small..HEAD --each")
    }
}

fn add_nop(path: &Path) -> Result<()> {
    let mut source = fs::read_to_string(path)?;
    let line_end = source.find(LABEL).and_then(|label| {
        let after = label + LABEL.len();
        Some(after + source[after..].find('\n')?)
    });
    let line_end =
        line_end.with_context(|| format!("{} lacks {}", path.display(), LABEL.trim()))?;
    source.insert_str(line_end, "\n\ts_nop 0");
    Ok(fs::write(path, source)?)
}

fn commit(repository: &Path) -> Result<()> {
    git(repository, "add --all")?;
    git(
        repository,
        "commit --quiet --no-verify --no-gpg-sign --message step",
    )
}

fn git(repository: &Path, arguments: &str) -> Result<()> {
    let mut git = Command::new("git");
    git.current_dir(repository)
        .args([
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.invalid",
        ])
        .args(arguments.split(' '));
    shell::output(&mut git).map(drop)
}
