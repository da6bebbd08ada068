//! What a verification is asked to do.

use std::num::NonZeroU64;

use crate::case::Scenario;
use crate::vocabulary::Model;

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
    /// Enumerate the three sweeps in place of drawing scenarios.
    pub exhaustive: bool,
    /// The part of the run to do here.
    pub shard: Shard,
    /// Whether to look for the smallest case of each finding.
    pub shrink: bool,
    /// Words that some cases fill registers with, beside the handler's own literals. Two handlers
    /// that are each given the other's [`Program::constants`](crate::Program::constants) run the same cases.
    pub constants: Vec<u32>,
    /// Draw as `dynamic` says, but run only the cases with static VGPRs. This is for an older
    /// handler that is compared with one that has code for dynamic ones.
    pub skips_dynamic_cases: bool,
}

impl Options {
    /// The default for [`Options::cases`].
    pub const DEFAULT_CASES: u64 = 2000;

    /// Equal for two runs of one kind that have the same cases.
    pub(super) fn settings(&self, model: &Model, dynamic: bool) -> String {
        let (Options { seed, shard, .. }, block, reserve) = (
            self,
            model.block_size.vgprs(),
            model.scratch_reserve_bytes(),
        );
        let assume: String = model
            .assume
            .iter()
            .map(|assumption| format!(", {assumption}"))
            .collect();
        format!(
            "seed {seed}, shard {shard}, dynamic {dynamic}, blocks {block}, reserve {reserve}{assume}"
        )
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            scenarios: Scenario::ALL.to_vec(),
            cases: Self::DEFAULT_CASES,
            seed: 0,
            dynamic: true,
            exhaustive: false,
            shard: Shard {
                index: 0,
                count: NonZeroU64::MIN,
            },
            shrink: true,
            constants: Vec::new(),
            skips_dynamic_cases: false,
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
