//! What ran in each drawn case that passed, so that an edit elsewhere need not run it again.

use std::collections::BTreeMap;

use crate::case::Case;
use crate::hardware::Coverage;
use crate::vocabulary::{Digest, Site};

/// By the digest of the case, a bit for each word that ran.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct CleanRuns(BTreeMap<u128, Box<[u16]>>);

impl CleanRuns {
    pub(super) fn add(&mut self, case: &Case, coverage: &Coverage) {
        self.0.insert(Digest::of(case), coverage.run_bits());
    }

    pub(super) fn merge(&mut self, other: CleanRuns) {
        self.0.extend(other.0);
    }

    /// Whether a case is known to pass without running any of `sites`.
    pub fn passes_without(&self, case: &Case, sites: &[Site]) -> bool {
        self.0.get(&Digest::of(case)).is_some_and(|bits| {
            let has_run = |site: &Site| bits[site.index() / 16] >> (site.index() % 16) & 1 == 1;
            !sites.iter().any(has_run)
        })
    }
}
