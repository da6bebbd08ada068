//! A handler's machine code, from wherever the user has it.

mod input;
mod loaded;
mod origin;

use std::str::FromStr;

use anyhow::{Context, Result};
use cwsr_isa::Target;

pub use self::loaded::{DEFAULT_TARGET, Handler};
pub use self::origin::Origin;
use crate::log::Log;
use crate::source;
use crate::tree::Tree;

/// The built-in handler's main file, and all the files of `handlers/` by their paths.
const BUILTIN_ENTRY: &str = "handlers/gfx12.asm";
const BUILTIN_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/handlers.rs"));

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
        let tree = std::path::PathBuf::from("tests/data/tree");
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
            let digest = origin.load(&mut Log::silent()).unwrap().digest();
            let stored: Origin =
                toml::from_str(&toml::to_string(&origin.absolute()).unwrap()).unwrap();
            assert_eq!(stored.load(&mut Log::silent()).unwrap().digest(), digest);
            assert!(digests.insert(digest), "{origin} is like another");
        }
    }
}
