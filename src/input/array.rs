//! The names of a header's arrays. Trees bring new ones, so a name is read for its instruction set.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};
use cwsr_isa::Target;

use crate::input::text;

/// How the C name of every array starts.
pub const C_PREFIX: &str = "cwsr_trap_";

/// Versions of the graphics core that share a target's instruction set without having its name.
const VERSIONS: [(&str, Target); 10] = [
    ("gfx9_4_4", Target::Gfx9_4_3),
    ("gfx9_5", Target::Gfx9_5_0),
    ("gfx10_1", Target::Nv1x),
    ("gfx10_3", Target::Gfx10),
    ("gfx11_0", Target::Gfx11),
    ("gfx11_5", Target::Gfx11),
    ("gfx11_7", Target::Gfx11),
    ("gfx12_0", Target::Gfx12),
    ("gfx12_1", Target::Gfx12_1_0),
    ("gfx13_0", Target::Gfx13),
];

/// The short name of an array, such as `gfx12` or `gfx12_1_0_rev_1`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct ArrayName(String);

impl ArrayName {
    /// The array with a C name of the form `cwsr_trap_NAME_hex`.
    pub fn from_c_name(name: &str) -> Option<ArrayName> {
        let short = name.strip_prefix(C_PREFIX)?.strip_suffix("_hex")?;
        Some(ArrayName(short.to_owned()))
    }

    /// The array that a value of `ASIC_FAMILY` builds, if its spelling tells.
    pub fn of_family(family: &str) -> Option<ArrayName> {
        let of_target = |target: Target| {
            let rest = family.strip_prefix(target.asic_family()?)?;
            (rest.is_empty() || is_variant(rest)).then(|| format!("{target}{rest}"))
        };
        let of_version = || {
            let version = family
                .strip_prefix("CHIP_GC_")
                .or(family.strip_prefix("CHIP_GFX"));
            Some(format!("gfx{}", version?))
        };
        let name = Target::ALL
            .iter()
            .copied()
            .find_map(of_target)
            .or_else(of_version)?;
        Some(ArrayName(name.to_ascii_lowercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn c_name(&self) -> String {
        format!("cwsr_trap_{self}_hex")
    }

    /// Its instruction set, if that is known.
    pub fn target(&self) -> Option<Target> {
        let of_version = |&(version, target): &(&str, Target)| {
            let rest = self.0.strip_prefix(version)?;
            (rest.is_empty() || rest.starts_with('_')).then_some(target)
        };
        let named = self.split().map(|(target, _)| target);
        named.or_else(|| VERSIONS.iter().find_map(of_version))
    }

    /// The same, with an error that lists the targets.
    pub fn known_target(&self) -> Result<Target> {
        self.target().map_or_else(|| Ok(self.0.parse()?), Ok)
    }

    /// What follows its target's name, such as `rev_1`.
    pub fn variant(&self) -> Option<&str> {
        self.split()?.1.strip_prefix('_')
    }

    /// The silicon revision of its target that it is for, if its name tells.
    pub fn revision(&self) -> Option<usize> {
        match self.split()?.1 {
            "" => Some(0),
            suffix => suffix.strip_prefix("_rev_")?.parse().ok(),
        }
    }

    /// The name that it goes by once its chip has several revisions: a bare name means the first.
    pub fn first_revision(&self) -> ArrayName {
        ArrayName(format!("{self}_rev_0"))
    }

    /// The one among a source's values of `ASIC_FAMILY` that builds it.
    pub fn family_among<'a>(&self, families: &'a [String]) -> Option<&'a str> {
        let builds = |name: &ArrayName| {
            families
                .iter()
                .find(|it| Self::of_family(it).as_ref() == Some(name))
        };
        builds(self)
            .or_else(|| builds(&self.first_revision()))
            .map(String::as_str)
    }

    fn split(&self) -> Option<(Target, &str)> {
        Target::ALL.iter().copied().find_map(|target| {
            let rest = self.0.strip_prefix(target.name())?;
            (rest.is_empty() || is_variant(rest)).then_some((target, rest))
        })
    }
}

/// A number after a name is a version, as in `gfx12_5`, and may be another instruction set.
fn is_variant(suffix: &str) -> bool {
    matches!(suffix.as_bytes(), [b'_', first, ..] if first.is_ascii_alphabetic())
}

impl From<Target> for ArrayName {
    fn from(target: Target) -> ArrayName {
        ArrayName(target.name().to_owned())
    }
}

impl FromStr for ArrayName {
    type Err = anyhow::Error;

    /// Takes the short name, the C name, an LLVM processor name or a GC version.
    fn from_str(name: &str) -> Result<ArrayName> {
        if let Ok(target) = name.parse::<Target>() {
            return Ok(target.into());
        }
        ensure!(
            !name.is_empty()
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            "`{}` is not the name of an array",
            text::excerpt(name)
        );
        Ok(Self::from_c_name(name).unwrap_or(ArrayName(name.to_owned())))
    }
}

impl fmt::Display for ArrayName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_its_instruction_set_or_nothing() {
        for (name, target, variant) in [
            ("gfx1201", Some(Target::Gfx12), None),
            (
                "cwsr_trap_gfx12_1_0_rev_1_hex",
                Some(Target::Gfx12_1_0),
                Some("rev_1"),
            ),
            ("gfx12_b0", Some(Target::Gfx12), Some("b0")),
            ("gfx12_1_1", Some(Target::Gfx12_1_0), None),
            ("gfx11_5_0", Some(Target::Gfx11), None),
            ("gfx12_5_0", None, None),
            ("gfx12_10", None, None),
            ("gfx1151", Some(Target::Gfx11), None),
            ("GC 9.4.4", Some(Target::Gfx9_4_3), None),
            ("gfx14", None, None),
        ] {
            let name: ArrayName = name.parse().unwrap();
            assert_eq!((name.target(), name.variant()), (target, variant), "{name}");
        }
    }

    #[test]
    fn a_family_tells_its_array() {
        for (family, name) in [
            ("CHIP_GC_12_0_3", Some("gfx12_1_0")),
            ("CHIP_GC_12_0_3_REV_1", Some("gfx12_1_0_rev_1")),
            ("CHIP_GC_11_5_0", Some("gfx11_5_0")),
            ("CHIP_GFX13", Some("gfx13")),
            ("CHIP_NAVI12", None),
        ] {
            assert_eq!(
                ArrayName::of_family(family).as_ref().map(ArrayName::as_str),
                name
            );
        }
    }
}
