//! Runs many cases, on all threads, with the same result on any number of them.

use std::num::NonZeroU64;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::case::{Case, CaseError};
use crate::exhaustive::Sweeps;
use crate::model::Model;
use crate::program::Program;
use crate::report::{Harvest, Report};
use crate::runner::Runner;
use crate::scenario::{Generator, Scenario};
use crate::schedule::Hostile;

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
            shard: Shard {
                index: 0,
                count: NonZeroU64::MIN,
            },
            shrink: true,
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
    fn share(self, total: u64) -> u64 {
        total.saturating_sub(self.index).div_ceil(self.count.get())
    }

    fn item(self, position: u64) -> u64 {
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

/// Verifies a handler on rayon's current thread pool.
///
/// `progress` is called, from any thread, with the units of work just done and their total.
/// Fails only if `model` is one that no case can have.
pub fn verify(
    program: &Program,
    model: &Model,
    options: &Options,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Report, CaseError> {
    Case::default().validate(program.chip, model)?;
    let allows_dynamic = options.dynamic && program.can_be_dynamic();
    let run =
        |sizes: &[u64], work: &Work| spread(program, model, options.shard, sizes, progress, work);
    let (harvest, parts) = if options.exhaustive {
        let sweeps = Sweeps::new(program, model, allows_dynamic, options.seed as u32);
        let harvest = run(&sweeps.sizes(), &|runner, harvest, part, index| {
            sweeps.run(runner, harvest, part, index)
        });
        (harvest, sweeps.descriptions())
    } else {
        let scenarios: Vec<Scenario> = options
            .scenarios
            .iter()
            .copied()
            .filter(|it| allows_dynamic || !it.needs_dynamic_vgprs())
            .collect();
        let harvest = run(
            &vec![options.cases; scenarios.len()],
            &|runner, harvest, part, index| {
                let scenario = scenarios[part];
                let mut random = random_for(options.seed, scenario, index);
                let case = Generator {
                    chip: program.chip,
                    model,
                    allows_dynamic,
                    random: &mut random,
                }
                .case(scenario, index);
                let faults = runner.run(&case, &mut Hostile::new(&mut random, case.wave_count()));
                harvest.add_run(runner, (part, index), &case, faults);
            },
        );
        (
            harvest,
            scenarios
                .iter()
                .map(|scenario| (scenario.name(), None))
                .collect(),
        )
    };
    Ok(harvest.into_report(program, model, parts, options.shrink))
}

/// Each case has a stream of its own, so that it does not depend on which others run.
fn random_for(seed: u64, scenario: Scenario, index: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, scenario as u64, index]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    ChaCha8Rng::from_seed(key)
}

type Work<'a> = dyn Fn(&mut Runner, &mut Harvest, usize, u64) + Sync + 'a;

/// Does this shard's items of each part. Threads take the next item as they become free.
fn spread(
    program: &Program,
    model: &Model,
    shard: Shard,
    sizes: &[u64],
    progress: &(dyn Fn(u64, u64) + Sync),
    work: &Work,
) -> Harvest {
    use std::sync::atomic::{AtomicU64, Ordering};
    let total = sizes.iter().fold(0, |total: u64, &size| {
        total.saturating_add(shard.share(size))
    });
    let taken: Vec<AtomicU64> = sizes.iter().map(|_| AtomicU64::new(0)).collect();
    let worker = |_| {
        let (mut runner, mut harvest) = (Runner::new(program, model), Harvest::default());
        // The last parts have the longest items, which should not be left to the end.
        for (part, &size) in sizes.iter().enumerate().rev() {
            let positions = std::iter::repeat_with(|| taken[part].fetch_add(1, Ordering::Relaxed));
            for position in positions.take_while(|&position| position < shard.share(size)) {
                work(&mut runner, &mut harvest, part, shard.item(position));
                progress(1, total);
            }
            harvest.parts.entry(part).or_default().counts +=
                std::mem::take(&mut runner.tally.counts);
        }
        harvest.coverage = runner.tally.coverage;
        harvest
    };
    (0..rayon::current_num_threads())
        .into_par_iter()
        .map(worker)
        .reduce(Harvest::default, Harvest::merge)
}
