//! Explores one handler, and explains what that finds.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::case::{Case, CaseError};
use crate::explain::{Failure, Finding, Hints, failures};
use crate::explore::{
    Claim, CleanRuns, Depth, Driver, Examiner, Examples, Harms, Part, Progress, Signature, Unproved,
};
use crate::fault::{Effort, Item, Unmodelled};
use crate::hardware::Coverage;
use crate::program::Program;
use crate::space::{Options, Space};
use crate::vocabulary::Model;

/// The result of [`explore`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The scenarios or sets of cases, in the order that they ran.
    pub parts: Vec<Part>,
    /// One for each cause, by kind and place in the code.
    pub failures: Vec<Failure>,
    /// What all the cases together reached.
    pub coverage: Coverage,
    /// If set, the run is no pass whatever else it shows. With the case that met it.
    pub unmodelled: Option<(Unmodelled, Case)>,
    /// Set by a proof.
    pub proof: Option<Proof>,
    /// What the cases that went on to their end reached.
    pub(crate) finished: Coverage,
    /// Everything that was wrong, with the bits that ever were.
    pub(crate) wrong_bits: BTreeMap<Item, u32>,
    /// What the failures are made from.
    pub(crate) examples: Arc<Examples>,
    pub(crate) harms: Arc<Harms>,
    pub(crate) clean_runs: Arc<CleanRuns>,
}

/// What [`prove`] adds to a report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proof {
    /// What it covered, and how.
    pub claim: Vec<Claim>,
    /// Where it is incomplete.
    pub gaps: Vec<Unproved>,
}

impl Report {
    /// Whether the failures are all that can go wrong within a proof's claim, up to where one of
    /// them ends a run.
    pub fn is_proved(&self) -> bool {
        let is_whole = self.parts.iter().all(|part| part.skipped == 0);
        let has_run = self.parts.iter().any(|part| part.shapes != 0);
        let has_no_gaps = self.proof.as_ref().is_some_and(|it| it.gaps.is_empty());
        is_whole && has_run && has_no_gaps && self.unmodelled.is_none()
    }

    /// How many cases had something wrong that a finding, perhaps of other code, has wrong.
    pub fn cases_like(&self, finding: &Finding) -> u64 {
        let is_like = |set: &[Signature]| {
            set.iter()
                .any(|it| finding.items.contains(&it.symptom.item))
        };
        let sets = self.examples.sets.iter().filter(|(set, _)| is_like(set));
        sets.map(|(_, cases)| cases).sum()
    }

    /// Makes the failures afresh. `program` and `model` must be those of the run.
    pub fn explain(&mut self, program: &Program, model: &Model, effort: Effort) {
        let hints = Hints {
            old: None,
            clean_runs: Some(&self.clean_runs),
        };
        self.failures = failures(program, model, &self.examples, effort, hints, &|_, _, _| {
            true
        });
    }
}

/// Runs a handler's cases on rayon's current thread pool, and reports each cause once.
///
/// `progress` is called, from any thread, with the units of work just done and their total, which
/// can grow. Fails only if `model` is one that no case can have.
pub fn explore(
    program: &Program,
    model: &Model,
    options: &Options,
    depth: Depth,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Report, CaseError> {
    let mut report = run_cases(program, model, options, depth, progress)?;
    report.explain(program, model, options.effort);
    Ok(report)
}

/// The first half of [`explore`]. The report lists no failures until [`Report::explain`], and can
/// serve [`judge`](crate::judge()) without.
pub fn run_cases(
    program: &Program,
    model: &Model,
    options: &Options,
    depth: Depth,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Report, CaseError> {
    examine(program, model, options, depth, &(), progress)
}

/// [`explore`] with drawn cases.
pub fn verify(
    program: &Program,
    model: &Model,
    options: &Options,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Report, CaseError> {
    explore(program, model, options, Depth::Sample, progress)
}

/// [`explore`] with drawn cases and then a proof. A counterexample is a failure like any other, and
/// is reported only after it has failed on plain numbers.
pub fn prove(
    program: &Program,
    model: &Model,
    options: &Options,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Report, CaseError> {
    explore(program, model, options, Depth::Prove, progress)
}

/// A report with no failures yet.
pub(crate) fn examine(
    program: &Program,
    model: &Model,
    options: &Options,
    depth: Depth,
    examiner: &dyn Examiner,
    progress: &Progress,
) -> Result<Report, CaseError> {
    Case::default().validate(program.family, model)?;
    let space = Space::new(program, model, options);
    let mut driver = Driver::new(program, &space, options, examiner, progress);
    driver.explore(depth);
    let Driver {
        mut found,
        parts,
        claims,
        ..
    } = driver;
    found
        .gaps
        .sort_by_key(|gap| (std::cmp::Reverse(gap.shapes), gap.site));
    Ok(Report {
        parts,
        failures: Vec::new(),
        coverage: found.coverage,
        unmodelled: found.unmodelled,
        proof: (depth == Depth::Prove).then_some(Proof {
            claim: claims,
            gaps: found.gaps,
        }),
        finished: found.finished,
        wrong_bits: found.wrong_bits,
        examples: Arc::new(found.examples),
        harms: Arc::new(found.harms),
        clean_runs: Arc::new(found.clean_runs),
    })
}
