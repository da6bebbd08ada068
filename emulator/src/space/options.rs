//! What a verification is asked to do.

use std::num::NonZeroU64;

use crate::case::Scenario;
use crate::fault::Effort;

/// What to verify.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The scenarios to draw from. Without `dynamic`, those that need it are left out.
    pub scenarios: Vec<Scenario>,
    /// The cases of each scenario.
    pub cases: u64,
    /// Decides every case and schedule.
    pub seed: u64,
    /// Whether waves may have dynamic VGPRs.
    pub dynamic: bool,
    /// Enumerate the three sweeps in place of drawing scenarios. A proof then takes the whole product
    /// of sizes with free values, and the orders of three waves.
    pub exhaustive: bool,
    /// The part of the run to do here.
    pub shard: Shard,
    /// How much is done to explain each finding.
    pub effort: Effort,
    /// Whether a verdict asks that each change has run, which takes seconds where one has not.
    pub checks_changes: bool,
    /// Whether a verdict explains and lists the failures that cannot be new, unless they are worse.
    pub lists_known: bool,
}

impl Options {
    /// The default for [`Options::cases`].
    pub const DEFAULT_CASES: u64 = 2000;
}

impl Default for Options {
    fn default() -> Options {
        Options {
            scenarios: Scenario::ALL.to_vec(),
            cases: Self::DEFAULT_CASES,
            seed: 0,
            dynamic: true,
            exhaustive: false,
            shard: Shard::WHOLE,
            effort: Effort::default(),
            checks_changes: true,
            lists_known: true,
        }
    }
}

/// One of N disjoint parts that together make up a run. Spelled `I/N`, with I from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: NonZeroU64,
}

impl Shard {
    pub(crate) const WHOLE: Shard = Shard {
        index: 0,
        count: NonZeroU64::MIN,
    };

    /// How many of `total` items are this shard's.
    pub(crate) fn share(self, total: u64) -> u64 {
        total.saturating_sub(self.index).div_ceil(self.count.get())
    }

    pub(crate) fn item(self, position: u64) -> u64 {
        self.index + position * self.count.get()
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some::<(NonZeroU64, NonZeroU64)>((index, count)) if index <= count => Ok(Shard {
                index: index.get() - 1,
                count,
            }),
            _ => Err(format!(
                "`{text}` is not a shard; expected I/N with I from 1 to N"
            )),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index + 1, self.count)
    }
}
