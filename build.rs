//! Embeds every file of `handlers/` in the program.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=handlers");
    let mut paths = Vec::new();
    list(Path::new("handlers"), &mut paths)?;
    paths.sort();

    let mut table = String::from("&[\n");
    for path in paths {
        let name = path.to_string_lossy().replace('\\', "/");
        table += &format!(
            "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),\n"
        );
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("handlers.rs"), table + "]\n")
}

fn list(directory: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        // Editors keep their lock and swap files beside the sources.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        match entry.path() {
            path if path.is_dir() => list(&path, paths)?,
            path => paths.push(path),
        }
    }
    Ok(())
}
