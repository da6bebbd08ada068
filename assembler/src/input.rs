//! What the caller supplies besides the source: the options and the included files.

use cwsr_isa::Target;

/// What to assemble for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The target. It also defines `ASIC_FAMILY`, unless a definition does.
    pub target: Target,
    /// Macros as `-D` takes them: `NAME`, `NAME=VALUE` or `NAME(a,b)=VALUE`.
    pub definitions: Vec<String>,
}

impl Options {
    /// Options with no definitions.
    pub fn new(target: Target) -> Options {
        Options {
            target,
            definitions: Vec::new(),
        }
    }
}

/// An `#include` to be resolved.
#[derive(Clone, Copy, Debug)]
pub struct Include<'a> {
    /// The path between the quotes or angle brackets.
    pub path: &'a str,
    /// The name of the file that holds the directive.
    pub from: &'a str,
}

/// The file that an [`Include`] names.
#[derive(Clone, Debug)]
pub struct IncludedFile {
    /// Its name, for messages and as `from` in its own includes.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// Resolves an `#include`, or says why it cannot.
pub type Includer<'a> = dyn FnMut(Include<'_>) -> Result<IncludedFile, String> + 'a;

/// The [`Includer`] for source that stands alone.
pub fn no_includes(_: Include<'_>) -> Result<IncludedFile, String> {
    Err("no other files are available".to_owned())
}
