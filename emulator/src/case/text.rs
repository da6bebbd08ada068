//! The values of a case that have a spelling of their own.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, IntoDeserializer, SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use crate::vocabulary::{Choice, MAX_WAVES};

/// Both keep a wave that waits for an anchor well within its instruction budget.
const MAX_POLLS: u32 = 1000;
pub(crate) const MAX_ANCHOR_INSTRUCTIONS: u32 = 50_000;
const MAX_SCHEDULE: usize = 1_000_000;

/// Written as a string, since TOML has no integers of 2^63 and above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Address(pub u64);

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Address, String> {
        (text.strip_prefix("0x"))
            .and_then(|digits| u64::from_str_radix(&digits.replace('_', ""), 16).ok())
            .map(Address)
            .ok_or_else(|| format!("`{text}` is not a 64-bit address such as \"0x7f0000001000\""))
    }
}

impl From<Address> for String {
    fn from(address: Address) -> String {
        format!("{:#x}", address.0)
    }
}

/// A word, written as a string so that it stays hexadecimal. A number is read as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(into = "String")]
pub(crate) struct Hex(pub u32);

impl From<Hex> for String {
    fn from(word: Hex) -> String {
        format!("{:#x}", word.0)
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a 32-bit word such as 0xdeadbeef")]
        enum Written {
            Number(u64),
            Text(Address),
        }
        let (Written::Number(word) | Written::Text(Address(word))) =
            Written::deserialize(deserializer)?;
        u32::try_from(word)
            .map(Hex)
            .map_err(|_| D::Error::custom(format!("{word:#x} has more than 32 bits")))
    }
}

/// A moment in one wave's visit to the handler. Counts start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Anchor {
    /// Just after this many refused allocations.
    Refusal(u32),
    /// Just before this read or write of the exception flags.
    FlagAccess(u32),
    /// Just before this instruction.
    Instruction(u32),
    /// Just before the return to the shader.
    Resume,
}

impl Anchor {
    /// Whether it is another moment once an instruction has been added.
    pub fn counts_code(self) -> bool {
        matches!(self, Self::Instruction(2..) | Self::FlagAccess(_))
    }
}

impl TryFrom<String> for Anchor {
    type Error = String;

    fn try_from(text: String) -> Result<Anchor, String> {
        let count = |digits: &str, most: u32| match digits.parse() {
            Ok(count) if (1..=most).contains(&count) => Ok(count),
            _ => Err(format!(
                "`{digits}` is not a count from 1 to the limit of {most}"
            )),
        };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["refusal", digits] => count(digits, MAX_POLLS).map(Anchor::Refusal),
            ["flag-access", digits] => count(digits, MAX_POLLS).map(Anchor::FlagAccess),
            ["instruction", digits] => {
                count(digits, MAX_ANCHOR_INSTRUCTIONS).map(Anchor::Instruction)
            }
            ["resume"] => Ok(Anchor::Resume),
            _ => Err(format!(
                "unknown moment `{text}`; expected \"refusal N\", \"flag-access N\", \
                 \"instruction N\", \"label NAME\" or \"resume\""
            )),
        }
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refusal(count) => write!(formatter, "refusal {count}"),
            Self::FlagAccess(count) => write!(formatter, "flag-access {count}"),
            Self::Instruction(count) => write!(formatter, "instruction {count}"),
            Self::Resume => formatter.write_str("resume"),
        }
    }
}

impl From<Anchor> for String {
    fn from(anchor: Anchor) -> String {
        anchor.to_string()
    }
}

/// Whose turn it is, in order: `"0*3 1 event 0"`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Schedule(pub Vec<Choice>);

impl TryFrom<String> for Schedule {
    type Error = String;

    fn try_from(text: String) -> Result<Schedule, String> {
        let mut choices = Vec::new();
        for entry in text.split_whitespace() {
            let (who, turns) = entry.split_once('*').unwrap_or((entry, "1"));
            let choice = match who.parse::<u8>() {
                Ok(wave) if usize::from(wave) < MAX_WAVES => Some(Choice::Wave(wave)),
                _ => (who == "event").then_some(Choice::Event),
            };
            let (Some(choice), Ok(turns)) = (choice, turns.parse::<usize>()) else {
                return Err(format!(
                    "`{entry}` is not a turn; expected a wave, `event`, or either with a count as in `1*3`"
                ));
            };
            if turns > MAX_SCHEDULE - choices.len() {
                return Err(format!(
                    "the schedule is over the limit of {MAX_SCHEDULE} turns"
                ));
            }
            choices.extend(std::iter::repeat_n(choice, turns));
        }
        Ok(Schedule(choices))
    }
}

impl From<Schedule> for String {
    fn from(schedule: Schedule) -> String {
        let runs = schedule.0.chunk_by(|a, b| a == b).map(|run| {
            let who = match run[0] {
                Choice::Wave(wave) => wave.to_string(),
                Choice::Event => "event".to_owned(),
            };
            if run.len() == 1 {
                who
            } else {
                format!("{who}*{}", run.len())
            }
        });
        runs.collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub(crate) enum OneOrEach<T> {
    One(T),
    Each(Vec<T>),
}

impl<T: Copy> OneOrEach<T> {
    pub fn get(&self, index: usize) -> T {
        match self {
            Self::One(value) => *value,
            Self::Each(values) => values[index],
        }
    }
}

/// By hand, because serde's untagged enums drop the message that says what was wrong.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrEach<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrEachVisitor(PhantomData))
    }
}

struct OneOrEachVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrEachVisitor<T> {
    type Value = OneOrEach<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("one value for all, or a list with one for each")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        T::deserialize(value.into_deserializer()).map(OneOrEach::One)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Self::Value, E> {
        T::deserialize(value.into_deserializer()).map(OneOrEach::One)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Self::Value, E> {
        T::deserialize(value.into_deserializer()).map(OneOrEach::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(values)).map(OneOrEach::Each)
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
