//! A handler's machine code, from wherever the user has it.

mod args;
mod input;

use std::fmt;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use cwsr_assembler::Image;
use cwsr_isa::Target;
use serde::{Deserialize, Serialize};

pub use self::args::{DefineArgs, HandlerArgs, InputArgs, KernelArgs};
use crate::code::Code;
use crate::format;
use crate::format::header::Header;
use crate::log::Log;
use crate::source;
use crate::tree::Tree;

/// The target where the user names none.
pub const DEFAULT_TARGET: Target = Target::Gfx12;

/// The built-in handler's main file, and all the files of `handlers/` by their paths.
const BUILTIN_ENTRY: &str = "handlers/gfx12.asm";
const BUILTIN_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/handlers.rs"));

/// Machine code, and all that is known of where it came from.
#[derive(Debug)]
pub struct Handler {
    pub words: Vec<u32>,
    pub target: Target,
    /// The labels and the source map, if the words were assembled here.
    pub image: Option<Image>,
    /// The whole header, if the words were read from one.
    pub header: Option<Header>,
    pub origin: Origin,
}

/// All that it takes to load a handler again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Origin {
    /// The handler in `handlers/`, built into the program.
    Builtin {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        defines: Vec<String>,
    },
    /// SP3 source, a C header, a hex listing, a raw binary or an ELF.
    File {
        path: PathBuf,
        /// The array to take from a header. For other files, another name for the target.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        array: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        defines: Vec<String>,
    },
    /// What a tree's source assembles to, after some patches.
    Kernel {
        tree: PathBuf,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        patches: Vec<PathBuf>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        array: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        defines: Vec<String>,
    },
}

impl Handler {
    /// The SHA-256 of the words as the GPU reads them, in hexadecimal.
    pub fn digest(&self) -> String {
        format::digest(&self.words)
    }

    /// The instructions, with their labels and source lines.
    pub fn code(&self) -> Code<'_> {
        Code::new(&self.words, self.target, self.image.as_ref())
    }

    /// A handler that was assembled here.
    pub fn assembled(image: Image, origin: Origin) -> Self {
        Self {
            words: image.words().to_vec(),
            target: image.target(),
            image: Some(image),
            header: None,
            origin,
        }
    }
}

impl Origin {
    /// Reads or assembles the handler. The assembler's diagnostics and any warnings go to `log`.
    pub fn load(&self, log: &mut Log) -> Result<Handler> {
        match self {
            Self::Builtin { defines } => {
                let read = |name: &str| Ok(builtin_file(name));
                let text =
                    builtin_file(BUILTIN_ENTRY).context("this build has no built-in handler")?;
                let image = source::assemble(BUILTIN_ENTRY, &text, DEFAULT_TARGET, defines, &read)
                    .into_image(log)?;
                Ok(Handler::assembled(image, self.clone()))
            }
            Self::File {
                path,
                array,
                target,
                defines,
            } => {
                let target = target.as_deref().map(Target::from_str).transpose()?;
                let request = input::Request {
                    path,
                    array: array.as_deref(),
                    target,
                    defines,
                };
                input::load(&request, self.clone(), log)
            }
            Self::Kernel {
                tree,
                patches,
                array,
                defines,
            } => {
                let target = array
                    .as_deref()
                    .map_or(Ok(DEFAULT_TARGET), Target::from_str)?;
                let (_, tree) = Tree::open_patched(tree, patches, log)?;
                let catalogue = tree.catalogue(&[target], log)?;
                let image = tree
                    .assemble(&catalogue.recipes[0], defines)?
                    .into_image(log)?;
                let name = target.array_name();
                let in_header = catalogue.header.array(name).map(|array| &*array.words);
                // With -D, the user has asked for something other than the header.
                if defines.is_empty() && in_header != Some(image.words()) {
                    log.warn(format_args!(
                        "{name} in the header is not what the source produces, and the source is used; \
                         `cwsr check` shows the difference"
                    ));
                }
                Ok(Handler::assembled(image, self.clone()))
            }
        }
    }

    /// The same origin with absolute paths, for a file that will be read from elsewhere.
    pub fn absolute(&self) -> Self {
        let mut origin = self.clone();
        for path in origin.paths_mut() {
            if let Ok(absolute) = path::absolute(&path) {
                *path = absolute;
            }
        }
        origin
    }

    /// The input file, or the patches of a tree.
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Builtin { .. } => &[],
            Self::File { path, .. } => std::slice::from_ref(path),
            Self::Kernel { patches, .. } => patches,
        }
    }

    /// The files and directories that it names, without standard input.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let paths = match self {
            Self::Builtin { .. } => Vec::new(),
            Self::File { path, .. } => vec![path],
            Self::Kernel { tree, patches, .. } => patches.iter_mut().chain([tree]).collect(),
        };
        paths.into_iter().filter(|path| **path != Path::new("-"))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Builtin { defines } | Self::File { defines, .. } | Self::Kernel { defines, .. }) =
            self;
        match self {
            Self::Builtin { .. } => write!(f, "the built-in handler")?,
            Self::File { path, .. } => write!(f, "{}", path.display())?,
            Self::Kernel { tree, patches, .. } => {
                write!(f, "{}", tree.display())?;
                patches
                    .iter()
                    .try_for_each(|patch| write!(f, " + {}", patch.display()))?;
            }
        }
        defines
            .iter()
            .try_for_each(|define| write!(f, " -D {define}"))
    }
}

fn builtin_file(name: &str) -> Option<Vec<u8>> {
    BUILTIN_FILES
        .iter()
        .find(|file| file.0 == name)
        .map(|file| file.1.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_origin_loads_the_same_handler() {
        let tree = PathBuf::from("tests/data/tree");
        let origins = [
            Origin::Builtin {
                defines: Vec::new(),
            },
            Origin::Builtin {
                defines: vec!["BLOCK_SIZE=32".into()],
            },
            Origin::File {
                path: tree.join(crate::tree::HEADER),
                array: None,
                target: None,
                defines: Vec::new(),
            },
            Origin::Kernel {
                tree,
                patches: vec!["tests/data/patches/good/series.mbx".into()],
                array: Some("gfx1201".into()),
                defines: Vec::new(),
            },
        ];
        let mut digests = std::collections::HashSet::new();
        for origin in origins {
            let digest = origin.load(&mut Log::default()).unwrap().digest();
            let stored: Origin =
                toml::from_str(&toml::to_string(&origin.absolute()).unwrap()).unwrap();
            assert_eq!(stored.load(&mut Log::default()).unwrap().digest(), digest);
            assert!(digests.insert(digest), "{origin} is like another");
        }
    }
}
