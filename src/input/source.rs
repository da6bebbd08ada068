//! Runs the assembler on files that come from disk, from a patched tree or from the program itself.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};
use cwsr_assembler::{Assembly, Image, Include, IncludedFile, Options};
use cwsr_isa::Target;

use crate::input::array::ArrayName;
use crate::input::log::Log;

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

/// What the assembler made of a file. Nothing has been printed yet.
pub struct Assembled {
    name: String,
    target: Target,
    assembly: Assembly,
}

impl Assembled {
    /// The machine code. The diagnostics go to `log`.
    pub fn into_image(self, log: &mut Log) -> Result<Image> {
        log.diagnostics(&self.assembly.diagnostics);
        self.assembly
            .image
            .with_context(|| format!("{} does not assemble for {}", self.name, self.target))
    }
}

/// Assembles the file `name`, whose contents are `bytes`.
pub fn assemble(
    name: &str,
    bytes: &[u8],
    target: Target,
    defines: &[String],
    files: &dyn Files,
) -> Assembled {
    let options = Options {
        target,
        definitions: defines.to_vec(),
    };
    assemble_each(name, bytes, &[options], files).remove(0)
}

/// The same with each of some options.
pub fn assemble_each(
    name: &str,
    bytes: &[u8],
    options: &[Options],
    files: &dyn Files,
) -> Vec<Assembled> {
    let mut include = |include: Include| {
        let name = files.resolve(include);
        match files.read(&name) {
            Ok(Some(bytes)) => Ok(IncludedFile { name, bytes }),
            Ok(None) => Err(format!("there is no file {name}")),
            Err(error) => Err(format!("{error:#}")),
        }
    };
    let assemblies = cwsr_assembler::assemble_each(name, bytes, options, &mut include);
    let assembled = |(options, assembly): (&Options, Assembly)| Assembled {
        name: name.to_owned(),
        target: options.target,
        assembly,
    };
    options.iter().zip(assemblies).map(assembled).collect()
}

/// The array that `ARRAY:NAME=VALUE` is limited to, if any, and the definition without it.
pub fn split_define(define: &str) -> (Option<&str>, &str) {
    match define.split_once(':') {
        Some((array, definition)) if !array.contains(['=', '(']) => (Some(array), definition),
        _ => (None, define),
    }
}

/// The macros that apply to one array, as `NAME=VALUE`.
pub fn defines_for(array: &ArrayName, defines: &[String]) -> Vec<String> {
    let names_it = |name: &str| {
        let name = name.parse::<ArrayName>();
        name.is_ok_and(|name| name == *array || name.first_revision() == *array)
    };
    let split = defines.iter().map(|define| split_define(define));
    split
        .filter(|(limit, _)| limit.is_none_or(names_it))
        .map(|(_, definition)| definition.to_owned())
        .collect()
}

/// The value that some macros give `ASIC_FAMILY`.
pub fn family_in(defines: &[String]) -> Option<&str> {
    defines
        .iter()
        .rev()
        .find_map(|define| define.strip_prefix("ASIC_FAMILY="))
}

/// The user's macros, and `family` unless they or the target supply it.
pub fn with_family(defines: &[String], family: Option<&str>, target: Target) -> Vec<String> {
    let family = family.filter(|_| family != target.asic_family() && family_in(defines).is_none());
    let family = family.map(|family| format!("ASIC_FAMILY={family}"));
    defines.iter().cloned().chain(family).collect()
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
