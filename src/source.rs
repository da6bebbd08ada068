//! Runs the assembler on files that come from disk, from a patched tree or from the program itself.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};
use cwsr_assembler::{Image, Include, IncludedFile, Options};
use cwsr_isa::Target;

use crate::log::Log;
use crate::text;

/// Where included files come from.
pub trait Files {
    /// The contents of the file with some name, if there is one.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// The name of an included file.
    fn resolve(&self, include: Include) -> String {
        beside(include)
    }
}

impl<F: Fn(&str) -> Result<Option<Vec<u8>>>> Files for F {
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self(name)
    }
}

/// Assembles the file `name`, whose contents are `bytes`. Its diagnostics go to `log`.
pub fn assemble(
    name: &str,
    bytes: &[u8],
    target: Target,
    defines: &[String],
    files: &dyn Files,
    log: &mut Log,
) -> Result<Image> {
    let mut include = |include: Include| {
        let name = files.resolve(include);
        match files.read(&name) {
            Ok(Some(bytes)) => Ok(IncludedFile {
                name,
                bytes: text::utf16(&bytes).map_or(bytes, String::into_bytes),
            }),
            Ok(None) => Err(format!("there is no file {name}")),
            Err(error) => Err(format!("{error:#}")),
        }
    };
    let converted = text::utf16(bytes);
    let bytes = converted.as_ref().map_or(bytes, |text| text.as_bytes());
    let options = Options {
        target,
        definitions: defines.to_vec(),
    };
    let assembly = cwsr_assembler::assemble(name, bytes, &options, &mut include);
    log.diagnostics(&assembly.diagnostics);
    assembly
        .image
        .with_context(|| format!("{name} does not assemble for {target}"))
}

/// The name of an included file, which is beside the one that includes it.
pub fn beside(Include { path, from }: Include) -> String {
    let directory = Path::new(from).parent().unwrap_or(Path::new(""));
    // Patches and the built-in handler know each file by one name. `..` stays, as it may follow a link.
    let parts = directory.join(path);
    let parts = parts.components().filter(|part| part.as_os_str() != ".");
    parts
        .collect::<PathBuf>()
        .to_string_lossy()
        .replace(MAIN_SEPARATOR, "/")
}
