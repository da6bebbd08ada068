//! The time and memory of each command, on two threads.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Bench, measure};
use crate::debian;

/// Every chip can run it.
const CASE: &str = "vgprs = 32\n[[preemption]]\nfields = 'ones'\n";

/// Run once, on the whole tree or on the built-in handler.
const ON_THE_TREE: [&str; 6] = [
    "check --kernel TREE",
    "regen --kernel copy",
    "verify --jobs 2",
    "verify --jobs 2 --kernel TREE --array all --cases 100",
    "review --jobs 2 --kernel TREE PATCH",
    "lint --jobs 2",
];
const LONG_ON_THE_TREE: [&str; 4] = [
    "verify --jobs 2 --kernel TREE --array all",
    "prove --jobs 2 --kernel TREE --array all",
    "verify --jobs 2 --exhaustive",
    "prove --jobs 2 --kernel TREE --array gfx12 --exhaustive",
];

/// Run for each array. `whole.asm` is its disassembly, and `broken.asm` lacks one store.
const ON_AN_ARRAY: [&str; 9] = [
    "asm whole.asm --target ARRAY",
    "disasm HEADER --array ARRAY",
    "diff whole.asm broken.asm --target ARRAY",
    "verify --jobs 2 whole.asm --array ARRAY --cases 100",
    "verify --jobs 2 whole.asm --array ARRAY",
    "verify --jobs 2 broken.asm --array ARRAY",
    "replay case.toml broken.asm --array ARRAY --trace",
    "compare --jobs 2 whole.asm broken.asm --target ARRAY",
    "prove --jobs 2 whole.asm --array ARRAY",
];
const LONG_ON_AN_ARRAY: [&str; 3] = [
    "verify --jobs 2 whole.asm --array ARRAY --cases 20000",
    "prove --jobs 2 broken.asm --array ARRAY",
    "lint --jobs 2 whole.asm --array ARRAY",
];

impl Bench<'_> {
    pub(super) fn commands(&self) -> Result<()> {
        println!("| Command | Status | Time | Peak memory |\n|---|---|---|---|");
        self.copy_driver(&self.directory.join("copy/amdkfd"))?;
        let has_input = |line: &&str| self.patch.is_some() || !line.contains("PATCH");
        for line in self
            .lines(&ON_THE_TREE, &LONG_ON_THE_TREE)
            .filter(has_input)
        {
            self.row(line)?;
        }
        if !self.is_quick {
            self.series()?;
            self.modules()?;
        }
        fs::write(self.directory.join("case.toml"), CASE)?;
        for array in self.arrays() {
            let whole = self.disassemble(array, "sp3")?;
            fs::write(self.directory.join("broken.asm"), without_a_store(&whole)?)?;
            fs::write(self.directory.join("whole.asm"), whole)?;
            for line in self.lines(&ON_AN_ARRAY, &LONG_ON_AN_ARRAY) {
                self.row(&line.replace("ARRAY", array))?;
            }
        }
        Ok(())
    }

    fn lines<'a>(&self, short: &'a [&str], long: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let long = if self.is_quick { &[] } else { long };
        short.iter().chain(long).copied()
    }

    pub(super) fn row(&self, line: &str) -> Result<()> {
        let [cost] = measure::compare(1, [self.cwsr(line)])?;
        println!(
            "| `{}` | {} | {:.2} s | {:.0} MiB |",
            line.replace(" --jobs 2", ""),
            cost.status,
            cost.seconds,
            cost.peak_mib
        );
        Ok(())
    }

    /// Times `doctor` on each of Debian's modules, if they can be had.
    fn modules(&self) -> Result<()> {
        let Some(modules) = debian::modules()? else {
            return Ok(());
        };
        for (version, _) in debian::MODULES {
            let name = format!("amdgpu-{version}.ko.xz");
            fs::copy(
                modules.join(version).join("amdgpu.ko.xz"),
                self.directory.join(&name),
            )?;
            self.row(&format!("doctor --module {name} --gpu gfx1201"))?;
        }
        Ok(())
    }

    /// For the commands that write to the tree.
    pub(super) fn copy_driver(&self, copy: &Path) -> Result<()> {
        fs::create_dir_all(copy)?;
        for entry in fs::read_dir(self.kernel.join("drivers/gpu/drm/amd/amdkfd"))? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                fs::write(copy.join(entry.file_name()), fs::read(entry.path())?)?;
            }
        }
        Ok(())
    }
}

/// The first vector store is of v0 or of a block of VGPRs, which nearly every wave then loses.
fn without_a_store(source: &str) -> Result<String> {
    let is_store = |line: &&str| line.contains("buffer_store") || line.contains("global_store");
    let store = source
        .lines()
        .find(is_store)
        .context("the array has no store")?;
    Ok(source.replacen(store, "", 1))
}
