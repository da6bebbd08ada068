//! Words that a case gives a value of its own.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::text::{Hex, is_default};
use crate::family::{Allocation, Family};
use crate::vocabulary::{Author, Hwreg, InputKind, Noise, Place, Slot, Unknown};

/// The bits that a word cannot have are ignored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pin {
    #[serde(default, skip_serializing_if = "is_default")]
    pub wave: u32,
    pub name: PinName,
    pub value: Hex,
}

impl Pin {
    pub fn of_noise(wave: u32, noise: Noise, value: u32) -> Pin {
        Pin {
            wave,
            name: PinName {
                author: Author::Shader,
                target: PinTarget::Noise(noise),
            },
            value: Hex(value),
        }
    }
}

/// `s7`, `v3 lane 5`, `LDS+0x40`, `MODE` or `trap-id`, and with `edited` in front the debugger's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct PinName {
    pub author: Author,
    pub target: PinTarget,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PinTarget {
    Scalar(Slot),
    /// The register as an [`Allocation`] numbers it, and the lane.
    Vector(u32, u32),
    Lds {
        offset_bytes: u32,
    },
    Noise(Noise),
    /// With the number of the word.
    Unknown(Unknown, u32),
    /// By the chip's own name.
    Register(String),
}

impl PinName {
    /// The kind and index of the input. `None` if a wave with this allocation lacks it.
    pub fn resolve(
        &self,
        family: &Family,
        allocation: Allocation,
        lds_bytes: u32,
    ) -> Option<(InputKind, u32)> {
        Some(match self.target {
            PinTarget::Scalar(slot) => (
                InputKind::Scalar(self.author),
                family.place_of(slot, allocation.sgprs)?.0.into(),
            ),
            PinTarget::Vector(register, lane) => (
                InputKind::Vector(self.author),
                allocation.word_of(Allocation::place(0, (register, lane)))? as u32,
            ),
            PinTarget::Lds { offset_bytes } => (
                InputKind::Lds(self.author),
                (offset_bytes < lds_bytes).then_some(offset_bytes / 4)?,
            ),
            PinTarget::Noise(noise) => (
                InputKind::Noise,
                (self.author == Author::Shader).then_some(noise as u32)?,
            ),
            PinTarget::Unknown(source, index) => (
                InputKind::Unknown(source),
                (self.author == Author::Shader).then_some(index)?,
            ),
            PinTarget::Register(ref name) => {
                let register = family
                    .registers
                    .stored()
                    .find(|register| register.name.eq_ignore_ascii_case(name))?;
                (InputKind::Register(self.author), register.role as u32)
            }
        })
    }

    /// The other way round. An address has no name here: a case has a key for it.
    pub fn of(
        family: &Family,
        allocation: Allocation,
        kind: InputKind,
        index: u32,
    ) -> Option<PinName> {
        let (author, target) = match kind {
            InputKind::Scalar(author) => (author, PinTarget::Scalar(Slot(index as u8))),
            InputKind::Register(author) => (
                author,
                PinTarget::Register(
                    family.registers[Hwreg::STORED[index as usize]]
                        .name
                        .to_owned(),
                ),
            ),
            InputKind::Vector(author) => {
                let (register, lane) = allocation.register_at(index as usize);
                (author, PinTarget::Vector(register, lane))
            }
            InputKind::Lds(author) => (
                author,
                PinTarget::Lds {
                    offset_bytes: 4 * index,
                },
            ),
            InputKind::Noise => (Author::Shader, PinTarget::Noise(Noise::ALL[index as usize])),
            InputKind::Unknown(source) => (Author::Shader, PinTarget::Unknown(source, index)),
            InputKind::Address(_) => return None,
        };
        Some(PinName { author, target })
    }
}

impl TryFrom<String> for PinName {
    type Error = String;

    fn try_from(text: String) -> Result<PinName, String> {
        let lower = text.to_ascii_lowercase();
        let words: Vec<&str> = lower.split_whitespace().collect();
        let (author, words) = match &words[..] {
            ["edited", rest @ ..] => (Author::Debugger, rest),
            all => (Author::Shader, all),
        };
        let number = |digits: &str| match digits.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => digits.parse().ok(),
        };
        let vector = |name: &str, lane| {
            let (first, digits) = name.strip_prefix('v').map(|digits| (0, digits)).or(name
                .strip_prefix('a')
                .map(|digits| (Allocation::FIRST_ACC, digits)))?;
            Some(PinTarget::Vector(
                first + number(digits).filter(|&it| it < Allocation::FIRST_ACC)?,
                number(lane)?,
            ))
        };
        let target = match *words {
            [name, "lane", lane] => vector(name, lane),
            [source, index] => source
                .parse()
                .ok()
                .zip(number(index))
                .map(|(source, index)| PinTarget::Unknown(source, index)),
            [name] if name.starts_with("lds+") => number(&name[4..])
                .filter(|it| it % 4 == 0)
                .map(|offset_bytes| PinTarget::Lds { offset_bytes }),
            [name] if vector(name, "0").is_none() => (Slot::all()
                .find(|slot| slot.to_string() == name)
                .map(PinTarget::Scalar))
            .or(name.parse().ok().map(PinTarget::Noise))
            .or(Some(PinTarget::Register(name.to_ascii_uppercase()))),
            _ => None,
        };
        let target = target.ok_or_else(|| format!("`{text}` is not one word; expected a name such as \"s7\", \"v3 lane 5\", \"LDS+0x40\" or \"MODE\""))?;
        Ok(PinName { author, target })
    }
}

impl fmt::Display for PinName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.author == Author::Debugger {
            out.write_str("edited ")?;
        }
        match self.target {
            PinTarget::Scalar(slot) => slot.fmt(out),
            PinTarget::Vector(register, lane) => Allocation::place(0, (register, lane)).fmt(out),
            PinTarget::Lds { offset_bytes } => Place::Lds {
                group: 0,
                offset_bytes,
            }
            .fmt(out),
            PinTarget::Noise(noise) => noise.fmt(out),
            PinTarget::Unknown(source, index) => write!(out, "{source} {index}"),
            PinTarget::Register(ref name) => out.write_str(name),
        }
    }
}

impl From<PinName> for String {
    fn from(name: PinName) -> String {
        name.to_string()
    }
}
