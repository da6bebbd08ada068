//! Debian's builds of amdgpu.ko and of ROCdbgapi, as test input. They are unpacked, not installed.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::kernels::Apt;
use crate::shell;

/// Each kernel's version, and what the name of the package with its modules looks like.
pub const MODULES: [(&str, &str); 2] = [
    ("6.12", r"^linux-image-6\.12\.[0-9]+\+deb13-amd64-unsigned$"),
    ("7.3", r"^linux-modules-7\.3\.[0-9]+\+deb13-amd64$"),
];

const DBGAPI: [&str; 3] = ["librocm-dbgapi0", "amd-dbgapi-dev", "libamd-comgr3"];

/// All that those load, down to the C library.
#[rustfmt::skip]
const DBGAPI_NEEDS: [&str; 13] = [
    "libllvm22", "libc6", "libstdc++6", "libgcc-s1", "libz3-4", "libxml2-16", "libedit2", "libffi8",
    "libzstd1", "zlib1g", "libtinfo6", "libbsd0", "libmd0",
];

/// A directory with `VERSION/amdgpu.ko.xz` for each kernel.
pub fn modules() -> Result<Option<PathBuf>> {
    provide("CWSR_MODULES", "modules", |work, result| {
        let apt = Apt::new(work, &["trixie", "trixie-backports"])?;
        for (version, pattern) in MODULES {
            let mut search = apt.command("apt-cache");
            let found = shell::output(search.args(["search", "--names-only", pattern]))?;
            let names = found.lines().filter_map(|line| line.split(' ').next());
            let newest = names.max_by_key(|name| (name.len(), *name));
            let package =
                newest.with_context(|| format!("Debian no longer has Linux {version}"))?;
            let unpacked = work.join(version);
            unpack(&apt, &[package.to_owned()], work, &unpacked)?;
            let mut releases = fs::read_dir(unpacked.join("usr/lib/modules"))?;
            let release = releases
                .next()
                .context("the package has no modules")??
                .path();
            fs::create_dir_all(result.join(version))?;
            fs::rename(
                release.join("kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko.xz"),
                result.join(version).join("amdgpu.ko.xz"),
            )?;
        }
        Ok(())
    })
}

/// A directory in which ROCdbgapi and all that it needs are unpacked.
pub fn dbgapi() -> Result<Option<PathBuf>> {
    provide("CWSR_DBGAPI", "dbgapi", |work, result| {
        anyhow::ensure!(
            cfg!(target_arch = "x86_64"),
            "the tests take the build for x86-64"
        );
        let apt = Apt::new(work, &["sid", "experimental"])?;
        let own = DBGAPI.iter().map(|name| format!("{name}/experimental"));
        let needs = DBGAPI_NEEDS.iter().map(|name| format!("{name}/sid"));
        unpack(&apt, &Vec::from_iter(own.chain(needs)), work, result)
    })
}

/// The directory that `variable` names, or else one under `target/` that `fetch` fills, given a
/// place to work in. `None` if the packages cannot be had, which it then says.
fn provide(
    variable: &str,
    name: &str,
    fetch: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<Option<PathBuf>> {
    if let Some(directory) = env::var_os(variable).filter(|it| !it.is_empty()) {
        return Ok(Some(path::absolute(directory)?));
    }
    let target = shell::root().join("target");
    let cache = target.join(name);
    if !cache.is_dir() {
        eprintln!("getting Debian's {name}");
        fs::create_dir_all(&target)?;
        let work = tempfile::tempdir_in(&target)?;
        let result = work.path().join("result");
        if let Err(error) = fetch(work.path(), &result) {
            eprintln!("warning: cannot get Debian's {name}: {error:#}");
            return Ok(None);
        }
        // The cache gets its name only when it is whole.
        fs::rename(result, &cache)?;
    }
    Ok(Some(cache))
}

fn unpack(apt: &Apt, packages: &[String], work: &Path, into: &Path) -> Result<()> {
    let downloads = tempfile::tempdir_in(work)?;
    let mut download = apt.command("apt-get");
    shell::output(
        download
            .arg("download")
            .args(packages)
            .current_dir(&downloads),
    )?;
    for entry in fs::read_dir(&downloads)? {
        shell::output(
            Command::new("dpkg-deb")
                .arg("--extract")
                .arg(entry?.path())
                .arg(into),
        )?;
    }
    Ok(())
}
