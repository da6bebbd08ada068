//! ROCr's library, whose second-level trap handlers are test input.

use std::path::{self, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::shell;

/// This build keeps its symbols, and has a handler for each chip up to gfx12.
const PACKAGE: &str = "rocr-runtime=6.3.3";
const LIBRARY: &str = "lib/libhsa-runtime64.so";

/// The library that CWSR_ROCR names, or else conda-forge's. `None` if micromamba is not there to
/// fetch it.
pub fn provide() -> Result<Option<PathBuf>> {
    if let Some(library) = env::var_os("CWSR_ROCR").filter(|name| !name.is_empty()) {
        return Ok(Some(path::absolute(library)?));
    }
    let cache = shell::root().join("target/rocr");
    if !cache.join(LIBRARY).exists() {
        if Command::new("micromamba")
            .arg("--version")
            .output()
            .is_err()
        {
            return Ok(None);
        }
        eprintln!("getting {PACKAGE}");
        fs::create_dir_all(shell::root().join("target"))?;
        let mut create = Command::new("micromamba");
        create.args(
            "create --quiet --yes --no-deps --channel conda-forge --platform linux-64".split(' '),
        );
        shell::output(create.arg("--prefix").arg(&cache).arg(PACKAGE))
            .context("cannot get ROCr; CWSR_ROCR may name its libhsa-runtime64.so")?;
    }
    Ok(Some(cache.join(LIBRARY)))
}
