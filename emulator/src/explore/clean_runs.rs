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

#[cfg(test)]
mod tests {
    use cwsr_isa::Target;

    use super::*;
    use crate::explore::{Runner, source};
    use crate::program::Program;
    use crate::vocabulary::Model;

    #[test]
    fn a_case_passes_without_just_the_instructions_that_it_never_ran() {
        let program = Program::new(Target::Gfx12, &source::builtin()).unwrap();
        let model = Model::default();
        let case = Case::default();
        let mut runner = Runner::with_coverage(&program, &model);
        runner.follow(&case);
        let coverage = &runner.recorder.coverage;
        let mut runs = CleanRuns::default();
        runs.add(&case, coverage);

        let (ran, others): (Vec<Site>, Vec<Site>) =
            program.instructions().partition(|&it| coverage.has_run(it));
        assert!(ran.len() > 100 && others.len() > 100);
        assert!(runs.passes_without(&case, &others));
        for site in ran {
            assert!(!runs.passes_without(&case, &[others[0], site]), "{site:?}");
        }
        let unknown = Case {
            seed: case.seed + 1,
            ..case
        };
        assert!(!runs.passes_without(&unknown, &others));
    }
}
