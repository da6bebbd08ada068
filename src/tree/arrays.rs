//! Works out which arrays a tree has, and how each is built.

use anyhow::{Context, Result, bail};
use cwsr_isa::Target;

use super::directory::Tree;
use super::limits::{DEVICE_FILE, Driver, PRIVATE_FILE, Unreadable};
use super::names::{HEADER, STEM};
use crate::format::c_tokens;
use crate::format::header::{self, Header};
use crate::log::Log;
use crate::source::{self, Assembled};
use crate::{files, text};

/// How one array is built.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub target: Target,
    /// The name in the tree of its source.
    pub source: String,
    /// The most bytes that the driver allows it.
    pub limit_bytes: u64,
}

/// The arrays of a tree.
#[derive(Debug)]
pub struct Catalogue {
    pub header: Header,
    /// The arrays asked for: those of the header in its order, then any that it lacks.
    pub recipes: Vec<Recipe>,
    /// The C names of the header's arrays that no target builds, if every array was asked for.
    pub unknown: Vec<String>,
}

/// A source, and the targets whose `ASIC_FAMILY` it defines.
struct Source {
    name: String,
    families: Vec<Target>,
}

impl Tree {
    /// The arrays for some targets, or with none, every array that the header has or the driver uses.
    pub fn catalogue(&self, wanted: &[Target], log: &mut Log) -> Result<Catalogue> {
        let header = self.header()?;
        let sources = self.sources()?;
        let [device_file, private_file] =
            [DEVICE_FILE, PRIVATE_FILE].map(|name| self.driver_file(name, log));
        let driver = Driver::new(&device_file, &private_file);

        let mut listed = Vec::new();
        let mut unknown = Vec::new();
        for array in header.arrays() {
            match header::target_of(&array.name) {
                Some(target) => listed.push(target),
                None if wanted.is_empty() => unknown.push(array.name.clone()),
                None => {}
            }
        }
        for target in Target::ALL {
            let is_needed = wanted.contains(&target) || driver.uses(target.array_name());
            if is_needed && !listed.contains(&target) {
                listed.push(target);
            }
        }
        listed.retain(|target| wanted.is_empty() || wanted.contains(target));

        let mut recipes = Vec::new();
        for target in listed {
            let array = target.array_name();
            let source = match source_of(target, &sources) {
                Some(source) if header.array(array).is_some() || source.builds(target) => source,
                _ if header.array(array).is_some() => {
                    bail!(
                        "{} is missing, and no other source builds {array}",
                        self.describe(&usual_source(target))
                    )
                }
                _ => bail!(
                    "{} has no {array}, and no source builds it",
                    self.describe(HEADER)
                ),
            };
            let limit_bytes = match driver.limit_bytes(array) {
                Ok(limit) => limit.unwrap_or(usual_limit_bytes(target)),
                Err(Unreadable) => {
                    let limit = usual_limit_bytes(target);
                    log.warn(format!(
                        "cannot work out the driver's limit on {array}; assuming {limit} bytes"
                    ));
                    limit
                }
            };
            recipes.push(Recipe {
                target,
                source: source.name.clone(),
                limit_bytes,
            });
        }
        if wanted.is_empty() {
            let unused = sources
                .iter()
                .filter(|source| recipes.iter().all(|recipe| recipe.source != source.name));
            for source in unused {
                log.warn(format_args!(
                    "no array that cwsr knows is built from {}",
                    source.name
                ));
            }
        }
        Ok(Catalogue {
            header,
            recipes,
            unknown,
        })
    }

    /// Assembles one array's source. The image names files as the tree does.
    pub fn assemble(&self, recipe: &Recipe, defines: &[String]) -> Result<Assembled> {
        let text = self.read(&recipe.source)?;
        let text = text.with_context(|| format!("{} is missing", self.describe(&recipe.source)))?;
        Ok(source::assemble(
            &recipe.source,
            &text,
            recipe.target,
            defines,
            self,
        ))
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let source = |name: String| {
            let bytes = self.read(&name)?.unwrap_or_default();
            Ok(Source {
                name,
                families: families_defined(&text::decode(&bytes)),
            })
        };
        self.source_names()?.into_iter().map(source).collect()
    }

    /// Only the limits come from these files, so trouble with them stops nothing.
    fn driver_file(&self, name: &str, log: &mut Log) -> Vec<u8> {
        /// All the tokens are held at once. The real files have about 60 KiB.
        const MAX_BYTES: usize = 2 << 20;
        let mut doubt = |cause| {
            log.warn(format_args!(
                "the size limits may not be the driver's: {cause}"
            ))
        };
        let bytes = self.read(name).unwrap_or_else(|error| {
            doubt(format!("{error:#}"));
            files::read_regular(&self.path(name)).unwrap_or_default()
        });
        let bytes = bytes.unwrap_or_default();
        if bytes.len() > MAX_BYTES {
            doubt(format!(
                "{name} is over the limit of {} MiB",
                MAX_BYTES >> 20
            ));
            return Vec::new();
        }
        bytes
    }
}

impl Source {
    fn builds(&self, target: Target) -> bool {
        self.families.contains(&target)
            || (target.asic_family().is_none() && self.name == usual_source(target))
    }
}

/// The targets whose `ASIC_FAMILY` a source defines.
pub fn families_defined(source: &str) -> Vec<Target> {
    let target = |name: c_tokens::Token| {
        Target::ALL
            .into_iter()
            .find(|&target| target.asic_family().is_some_and(|family| name.is(family)))
    };
    // The families stand at the top, and there is no need to read all the code below them.
    let last = source.rfind("define").unwrap_or(0);
    let end = source[last..]
        .find('\n')
        .map_or(source.len(), |length| last + length);
    c_tokens::definitions(&source.as_bytes()[..end])
        .filter_map(|(name, _)| target(name))
        .collect()
}

/// Sources are split as chips are added, so the one that defines the family counts before its name.
fn source_of(target: Target, sources: &[Source]) -> Option<&Source> {
    let usual = usual_source(target);
    let candidates = sources
        .iter()
        .map(|source| ((source.builds(target), source.name == usual), source));
    candidates
        .filter(|(rank, _)| *rank != (false, false))
        .max_by_key(|(rank, _)| *rank)
        .map(|(_, source)| source)
}

fn usual_source(target: Target) -> String {
    let generation = if target == Target::Gfx11 {
        10
    } else {
        target.generation()
    };
    format!("{STEM}_gfx{generation}.asm")
}

/// The limits of Linux 7.3, for a tree that does not state its own.
fn usual_limit_bytes(target: Target) -> u64 {
    match target {
        Target::Gfx11 | Target::Gfx9_5_0 => 4096,
        _ => 6144,
    }
}
