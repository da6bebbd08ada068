//! The work of one run, by instruction and by loop.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::graph::loops;
use super::work::{Meter, Work};
use crate::program::Program;
use crate::vocabulary::{Site, Step};

/// Where the work of a run is done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Each instruction that ran, with the work of all its runs.
    pub sites: BTreeMap<Site, Work>,
    /// The loops that were entered, in the order of the code.
    pub loops: Vec<Loop>,
}

/// A loop of the machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// From its first instruction to its last branch back.
    pub sites: RangeInclusive<Site>,
    /// How often its first instruction ran.
    pub rounds: u64,
    /// The work of its instructions, with that of any loop inside it.
    pub work: Work,
}

impl Profile {
    /// Counts the steps of a replay of `program`. A wave's steps must be given all or not at all.
    pub fn new<'a>(program: &Program, steps: impl IntoIterator<Item = &'a Step>) -> Profile {
        let mut meters: BTreeMap<usize, Meter> = BTreeMap::new();
        let mut sites: BTreeMap<Site, Work> = BTreeMap::new();
        for step in steps {
            let Some(wave) = step.wave else { continue };
            let work = meters.entry(wave).or_default().measure(program, step);
            if let Some(site) = step.site {
                *sites.entry(site).or_default() += work;
            }
        }
        let measure = |body: RangeInclusive<Site>| {
            Some(Loop {
                rounds: sites.get(body.start())?.instructions,
                work: sites.range(body.clone()).map(|(_, work)| *work).sum(),
                sites: body,
            })
        };
        Profile {
            loops: loops(program).into_iter().filter_map(measure).collect(),
            sites,
        }
    }

    /// The work of the whole run.
    pub fn total(&self) -> Work {
        self.sites.values().copied().sum()
    }
}
