//! Works out which arrays a tree has, and how each is built.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cwsr_assembler::Options;
use cwsr_isa::Target;

use super::directory::Tree;
use super::limits::{Driver, Unreadable};
use super::names::{DEVICE_FILE, HEADER, PRIVATE_FILE};
use super::sources::{Source, source_of, usual_source};
use crate::input::array::ArrayName;
use crate::input::format::header::Header;
use crate::input::log::Log;
use crate::input::source::{self, Assembled};

/// Each is assembled and kept. Linux has a dozen.
const MAX_ARRAYS: usize = 64;

/// Which of a tree's arrays to build, and how.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Every array if there is none.
    pub arrays: Vec<ArrayName>,
    /// Macros, as `-D` takes them.
    pub defines: Vec<String>,
}

/// How one array is built.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub array: ArrayName,
    pub target: Target,
    /// The name in the tree of its source.
    pub source: String,
    /// The user's macros, and `ASIC_FAMILY` where it is not the target's.
    pub defines: Vec<String>,
    /// The most bytes that the driver allows it.
    pub limit_bytes: u64,
}

/// The arrays of a tree.
#[derive(Debug)]
pub struct Catalogue {
    pub header: Arc<Header>,
    /// The arrays asked for: those of the header in its order, then any that it lacks.
    pub recipes: Vec<Recipe>,
    /// The arrays that cannot be built, if every array was asked for.
    pub unknown: Vec<UnknownArray>,
}

#[derive(Debug)]
pub struct UnknownArray {
    pub c_name: String,
    pub reason: String,
    /// The sources that it may be built from.
    pub sources: Vec<String>,
}

impl Selection {
    /// Whether it takes an array.
    pub fn has(&self, array: &ArrayName) -> bool {
        let mut named = self.arrays.iter();
        self.arrays.is_empty() || named.any(|name| name == array || name.first_revision() == *array)
    }
}

impl Tree {
    /// The selected arrays, or every array that the header has or ought to have.
    pub fn catalogue(&self, selection: &Selection, log: &mut Log) -> Result<Catalogue> {
        let header = self.header()?;
        let sources = self.sources()?;
        let [device_file, private_file] =
            [DEVICE_FILE, PRIVATE_FILE].map(|name| self.driver_file_or_doubt(name, log));
        let driver = Driver::new(&device_file, &private_file);

        let all = expected_arrays(&header, &driver, &sources);
        let mut listed: Vec<_> = all
            .iter()
            .filter(|array| selection.has(array))
            .cloned()
            .collect();
        for array in &selection.arrays {
            if !listed.contains(array) && !listed.contains(&array.first_revision()) {
                listed.push(array.clone());
            }
        }
        let is_whole = selection.arrays.is_empty();
        let mut c_names = driver.loaded();
        c_names.extend(header.arrays().iter().map(|array| array.name.clone()));
        let foreign = c_names
            .into_iter()
            .filter(|name| is_whole && ArrayName::from_c_name(name).is_none());
        let mut unknown =
            Vec::from_iter(foreign.map(|name| UnknownArray::new(name, NO_TARGET, &[])));
        let mut recipes = Vec::new();
        for array in listed {
            let name = array.c_name();
            let in_header = header.array(&name);
            let defines = source::defines_for(&array, &selection.defines);
            let is_family_given = source::family_in(&defines).is_some();
            let source = source_of(&array, &sources, is_family_given)
                .filter(|source| in_header.is_some() || source.claims(&array) || is_family_given);
            let (Some(target), Some(source)) = (array.target(), source) else {
                let (reason, likely) = self.why_unbuilt(&array, &header, &sources)?;
                if !is_whole {
                    array.known_target()?;
                    bail!("{name} cannot be built: {reason}");
                }
                unknown.push(UnknownArray::new(name, &reason, &likely));
                continue;
            };
            ensure!(
                recipes.len() < MAX_ARRAYS,
                "the tree is over the limit of {MAX_ARRAYS} arrays"
            );
            if let Some(condition) = in_header.and_then(|it| it.condition.as_ref()) {
                log.warn(format_args!(
                    "{name} is under `{condition}`, and is taken to be compiled"
                ));
            }
            // Until gfx10.3 came, and the first array was renamed, `gfx10` was that of gfx10.1.
            let is_old_name = array == Target::Gfx10.into()
                && !source.claims(&array)
                && !all.contains(&Target::Nv1x.into());
            let target = if is_old_name { Target::Nv1x } else { target };
            recipes.push(Recipe {
                target,
                source: source.name.clone(),
                defines: source::with_family(
                    &defines,
                    array.family_among(&source.families),
                    target,
                ),
                limit_bytes: limit_bytes(&driver, &name, target, log),
                array,
            });
        }
        if source::family_in(&selection.defines).is_some() {
            warn_of_shared_family(&recipes, log);
        }
        if is_whole {
            warn_of_unused(&sources, &recipes, &unknown, log);
        }
        Ok(Catalogue {
            header,
            recipes,
            unknown,
        })
    }

    /// Assembles one array's source. The image names files as the tree does.
    pub fn assemble(&self, recipe: &Recipe) -> Result<Assembled> {
        Ok(self.assemble_each(&recipe.source, &[recipe])?.remove(0))
    }

    /// The same for the arrays of one source.
    pub fn assemble_each(&self, name: &str, recipes: &[&Recipe]) -> Result<Vec<Assembled>> {
        let text = self.read(name)?;
        let text = text.with_context(|| format!("{} is missing", self.describe(name)))?;
        let options = recipes.iter().map(|recipe| Options {
            target: recipe.target,
            definitions: recipe.defines.clone(),
        });
        Ok(source::assemble_each(
            name,
            &text,
            &Vec::from_iter(options),
            self,
        ))
    }

    /// The reason, and the sources that the array may be from. For a target's own array, the tree
    /// is at fault, and that is an error.
    fn why_unbuilt<'s>(
        &self,
        array: &ArrayName,
        header: &Header,
        sources: &'s [Source],
    ) -> Result<(String, Vec<&'s Source>)> {
        let name = array.c_name();
        let mut reason = match array.target() {
            Some(target) if *array == target.into() => match header.array(&name) {
                Some(_) => bail!("{} is missing, and no other source builds {name}", self.describe(&usual_source(target))),
                None => bail!("{} has no {name}, and no source builds it", self.describe(HEADER)),
            },
            Some(_) => "no source defines an ASIC_FAMILY like its name; give --array and -D ASIC_FAMILY=NAME",
            None => NO_TARGET,
        }
        .to_owned();
        if header.array(&name).is_none() {
            reason += &format!(", and {HEADER} lacks it");
        }
        let is_own = |source: &&Source| {
            source.claims(array) || source.name.ends_with(&format!("_{array}.asm"))
        };
        let mut likely: Vec<_> = sources.iter().filter(is_own).collect();
        if likely.is_empty() {
            likely.extend(sources);
        }
        Ok((reason, likely))
    }

    /// The most bytes that the tree's driver allows an array.
    pub fn limit_bytes(&self, array: &ArrayName, target: Target, log: &mut Log) -> u64 {
        let [device_file, private_file] =
            [DEVICE_FILE, PRIVATE_FILE].map(|name| self.driver_file_or_doubt(name, log));
        let driver = Driver::new(&device_file, &private_file);
        limit_bytes(&driver, &array.c_name(), target, log)
    }

    /// One of the driver's C files. It is empty if the tree lacks it.
    pub fn driver_file(&self, name: &str) -> Result<Vec<u8>> {
        within_limit(name, self.read(name)?)
    }

    /// The arrays can be built without these files, so trouble with them stops nothing.
    fn driver_file_or_doubt(&self, name: &str, log: &mut Log) -> Vec<u8> {
        self.driver_file(name).unwrap_or_else(|error| {
            log.warn(format_args!(
                "the arrays and their size limits may not be the driver's: {error:#}"
            ));
            let unpatched = self.read_unpatched(name).unwrap_or_default();
            within_limit(name, unpatched).unwrap_or_default()
        })
    }
}

fn within_limit(name: &str, bytes: Option<Vec<u8>>) -> Result<Vec<u8>> {
    /// All the tokens are held at once. The real files have about 60 KiB.
    const MAX_BYTES: usize = 2 << 20;
    let bytes = bytes.unwrap_or_default();
    ensure!(
        bytes.len() <= MAX_BYTES,
        "{name} is over the limit of {} MiB",
        MAX_BYTES >> 20
    );
    Ok(bytes)
}

const NO_TARGET: &str = "cwsr knows no target for it";

impl UnknownArray {
    fn new(c_name: String, reason: &str, sources: &[&Source]) -> UnknownArray {
        UnknownArray {
            c_name,
            reason: reason.to_owned(),
            sources: sources.iter().map(|source| source.name.clone()).collect(),
        }
    }
}

/// The header's arrays, and then those that the driver uses. Where there is no driver to say, the
/// sources do.
fn expected_arrays(header: &Header, driver: &Driver, sources: &[Source]) -> Vec<ArrayName> {
    let arrays = header.arrays().iter();
    let mut all: Vec<_> = arrays
        .filter_map(|array| ArrayName::from_c_name(&array.name))
        .collect();
    let mut more: BTreeSet<_> = driver.arrays().collect();
    if more.is_empty() {
        more.extend(sources.iter().flat_map(Source::arrays));
        // A chip's bare name and its first revision are one array.
        for array in more.clone() {
            let first = array.first_revision();
            if all.contains(&array) {
                more.remove(&first);
            } else if more.contains(&first) || all.contains(&first) {
                more.remove(&array);
            }
        }
    }
    for array in &all {
        more.remove(array);
    }
    let mut more = Vec::from_iter(more);
    more.sort_by_key(ArrayName::target);
    all.extend(more);
    all
}

/// The family is all that tells one source's arrays apart.
fn warn_of_shared_family(recipes: &[Recipe], log: &mut Log) {
    let mut sources = BTreeSet::new();
    for Recipe { source, .. } in recipes {
        if !sources.insert(source) {
            log.warn(format_args!(
                "-D gives one ASIC_FAMILY to several arrays of {source}; --array picks one"
            ));
        }
    }
}

fn warn_of_unused(sources: &[Source], recipes: &[Recipe], unknown: &[UnknownArray], log: &mut Log) {
    for source in sources {
        if recipes.iter().all(|recipe| recipe.source != source.name) {
            log.warn(format_args!(
                "no array that cwsr knows is built from {}",
                source.name
            ));
            continue;
        }
        let is_used = |family: &str| {
            let array = ArrayName::of_family(family).map(|array| array.c_name());
            let has_it = |recipe: &'_ Recipe| {
                source::family_in(&recipe.defines).or(recipe.target.asic_family()) == Some(family)
            };
            recipes
                .iter()
                .any(|recipe| has_it(recipe) || Some(recipe.array.c_name()) == array)
                || unknown.iter().any(|it| Some(&it.c_name) == array.as_ref())
        };
        for family in source.families.iter().filter(|family| !is_used(family)) {
            log.note(format_args!(
                "{} defines {family}, and no array is built with it",
                source.name
            ));
        }
    }
}

/// Those of Linux 7.3 stand in for a tree that does not state its own.
fn limit_bytes(driver: &Driver, array: &str, target: Target, log: &mut Log) -> u64 {
    let usual = match target {
        Target::Gfx11 | Target::Gfx9_5_0 => 4096,
        _ => 6144,
    };
    let stated = driver.limit_bytes(array).unwrap_or_else(|Unreadable| {
        log.warn(format_args!(
            "cannot work out the driver's limit on {array}; assuming {usual} bytes"
        ));
        None
    });
    stated.unwrap_or(usual)
}
