//! Reads a handler from a file, telling its format by its contents.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use cwsr_isa::Target;

use super::{DEFAULT_TARGET, Handler, Origin};
use crate::format::header::{self, Array, Header};
use crate::format::{self, elf, hex};
use crate::log::Log;
use crate::{files, source, text, tree};

pub struct Request<'a> {
    pub path: &'a Path,
    pub array: Option<&'a str>,
    pub target: Option<Target>,
    pub defines: &'a [String],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Source,
    Header,
    Hex,
    Binary,
    Elf,
}

impl Kind {
    /// `None` for a patch.
    fn of(bytes: &[u8]) -> Option<Self> {
        if elf::is_elf(bytes) {
            return Some(Self::Elf);
        }
        if text::is_binary(bytes) {
            return Some(Self::Binary);
        }
        Some(match &text::decode(bytes) {
            text if text.contains("\n+++ ") && text.contains("\n@@ -") => return None,
            text if hex::is_hex(text) => Self::Hex,
            text if header::is_header(text) => Self::Header,
            _ => Self::Source,
        })
    }

    fn description(self) -> &'static str {
        match self {
            Self::Source => "SP3 source",
            Self::Header => "a C header",
            Self::Hex => "a hex listing",
            Self::Binary => "a raw binary",
            Self::Elf => "an ELF",
        }
    }
}

pub fn load(request: &Request, origin: Origin, log: &mut Log) -> Result<Handler> {
    let name = files::display_name(request.path);
    ensure!(
        !request.path.is_dir(),
        "{name} is a directory; for a kernel tree, name its header or use --kernel"
    );
    let bytes = files::read(request.path)?;
    ensure!(!bytes.trim_ascii().is_empty(), "{name} is empty");
    ensure!(
        !files::is_compressed(&bytes),
        "{name} is compressed; unpack it first"
    );
    text::reject_unmarked_utf16(&bytes).with_context(|| format!("cannot read {name}"))?;
    let kind = Kind::of(&bytes).with_context(|| {
        format!("{name} is a patch; apply it to a tree with --kernel and --patch")
    })?;
    let named_target = || match (request.target, request.array) {
        (None, Some(array)) => Target::from_str(array).map(Some),
        (target, _) => Ok(target),
    };
    let mut header = None;
    let read = match kind {
        Kind::Source => {
            let target = named_target()?
                .map_or_else(|| implied_target(&name, &bytes, request.defines), Ok)?;
            let read = |name: &str| files::read_regular(Path::new(name));
            let image =
                source::assemble(&name, &bytes, target, request.defines, &read).into_image(log)?;
            return Ok(Handler::assembled(image, origin));
        }
        Kind::Header => Header::parse(text::decode(&bytes).into_bytes())
            .and_then(|parsed| from_header(header.insert(parsed), request)),
        Kind::Elf => from_elf(&bytes, named_target()?, log),
        Kind::Hex | Kind::Binary => {
            let target = named_target()?.unwrap_or(DEFAULT_TARGET);
            let words = if kind == Kind::Hex {
                from_hex(&bytes)
            } else {
                format::from_bytes(&bytes)
            };
            words.map(|words| (words, target))
        }
    };
    let (words, target) =
        read.with_context(|| format!("cannot read {name} as {}", kind.description()))?;
    Ok(Handler {
        words,
        target,
        image: None,
        header,
        origin,
    })
}

/// The target of a source for which the user named none.
fn implied_target(name: &str, bytes: &[u8], defines: &[String]) -> Result<Target> {
    let family = defines
        .iter()
        .rev()
        .find_map(|define| define.strip_prefix("ASIC_FAMILY="));
    if let Some(family) = family {
        let target = Target::ALL
            .into_iter()
            .find(|target| target.asic_family() == Some(family));
        return Ok(target.unwrap_or(DEFAULT_TARGET));
    }
    let targets = tree::families_defined(&text::decode(bytes));
    let names: Vec<_> = targets.iter().map(|target| target.name()).collect();
    ensure!(
        targets.is_empty() || targets.contains(&DEFAULT_TARGET),
        "{name} is not for {DEFAULT_TARGET}; choose with --target among {}",
        names.join(", ")
    );
    Ok(DEFAULT_TARGET)
}

fn from_hex(bytes: &[u8]) -> Result<Vec<u32>> {
    let text = text::decode(bytes);
    text::reject_conflict_markers(text.as_bytes())?;
    hex::read(&text)
}

fn from_header(header: &Header, request: &Request) -> Result<(Vec<u32>, Target)> {
    let array = choose_array(header, request)?;
    let target = request.target.or_else(|| header::target_of(&array.name));
    let target = match target {
        Some(target) => target,
        None if header.arrays().len() == 1 && !array.name.starts_with("cwsr_trap_") => {
            DEFAULT_TARGET
        }
        None => bail!(
            "the chip of {} is not known; name one with --target",
            array.name
        ),
    };
    Ok((array.words.clone(), target))
}

fn choose_array<'h>(header: &'h Header, request: &Request) -> Result<&'h Array> {
    let name = match (request.array, header.arrays()) {
        (Some(name), _) if header.array(name).is_some() => name,
        (Some(name), _) => Target::from_str(name).map_or(name, |target| target.array_name()),
        (None, [only]) => return Ok(only),
        (None, _) => request.target.unwrap_or(DEFAULT_TARGET).array_name(),
    };
    header.array(name).with_context(|| {
        let names: Vec<_> = header
            .arrays()
            .iter()
            .take(32)
            .map(|array| text::excerpt(&array.name))
            .collect();
        format!(
            "it has no {name}; choose with --array among {}",
            names.join(", ")
        )
    })
}

fn from_elf(bytes: &[u8], named: Option<Target>, log: &mut Log) -> Result<(Vec<u32>, Target)> {
    let code = elf::read(bytes)?;
    let stated = code
        .processor
        .and_then(|processor| Target::from_str(processor).ok());
    if let Some((named, stated)) = named.zip(stated).filter(|(named, stated)| named != stated) {
        log.warn(format_args!(
            "the ELF is for {}, but is read as {}",
            stated.name(),
            named.name()
        ));
    }
    let target = named
        .or(stated)
        .context("its processor is not a known target; name one with --target")?;
    Ok((code.words, target))
}
