//! What a verification found, gathered from any number of threads in any order.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::case::{Case, Schedule};
use crate::fault::{Faults, Unmodelled};
use crate::finding::Finding;
use crate::model::Model;
use crate::program::Program;
use crate::runner::Runner;
use crate::shrink::shrink;
use crate::tally::{Counts, Coverage};

/// The result of [`verify`](crate::verify).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The scenarios or sweeps, in the order that they were asked for.
    pub parts: Vec<Part>,
    /// One for each cause, by kind and place in the code.
    pub failures: Vec<Failure>,
    /// What all the cases together reached.
    pub coverage: Coverage,
    /// If set, the run is no pass whatever else it shows. With the case that met it.
    pub unmodelled: Option<(Unmodelled, Case)>,
}

/// The figures of one scenario or sweep.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// Its name.
    pub name: &'static str,
    /// For a sweep, exactly what it enumerates.
    pub bounds: Option<String>,
    /// The cases that ran.
    pub cases: u64,
    /// Those with a finding.
    pub failed: u64,
    /// The machine states that were visited, where every order is tried.
    pub states: u64,
    /// What happened in them.
    pub counts: Counts,
}

/// A finding, with the smallest case that was found to show it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The finding, as that case gives it.
    pub finding: Finding,
    /// The case.
    pub case: Case,
    /// How many cases gave it.
    pub cases: u64,
}

/// Sets apart cases of one size, so that the choice among them does not depend on the threads.
pub(crate) type Rank = (usize, u64);

/// The share of a report that one thread has gathered.
#[derive(Default)]
pub(crate) struct Harvest {
    pub parts: BTreeMap<usize, Part>,
    pub coverage: Coverage,
    failures: BTreeMap<String, (Rank, Failure)>,
    unmodelled: Option<(Rank, Unmodelled, Case)>,
}

impl Harvest {
    /// Takes in the case that `runner` has just run.
    pub fn add_run(&mut self, runner: &Runner, rank: Rank, case: &Case, faults: Faults) {
        let part = self.parts.entry(rank.0).or_default();
        part.cases += 1;
        part.failed += u64::from(!faults.found.is_empty());
        if !faults.found.is_empty() || faults.unmodelled.is_some() {
            let case = Case {
                schedule: Schedule(runner.turns.clone()),
                ..case.clone()
            };
            let findings = runner.diagnose(&case, faults.found);
            self.add_findings(rank, findings.into_iter().map(|finding| (finding, &case)));
            self.add_unmodelled(faults.unmodelled.map(|unmodelled| (rank, unmodelled, case)));
        }
    }

    /// Takes in the findings of one case, which counts once for each id.
    pub fn add_findings<'a>(
        &mut self,
        rank: Rank,
        findings: impl IntoIterator<Item = (Finding, &'a Case)>,
    ) {
        let mut findings = Vec::from_iter(findings);
        findings.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        findings.dedup_by(|a, b| a.0.id == b.0.id);
        for (finding, case) in findings {
            self.add_failure(rank, finding, case, 1);
        }
    }

    fn add_failure(&mut self, rank: Rank, finding: Finding, case: &Case, mut cases: u64) {
        if let Some((known_rank, known)) = self.failures.get_mut(&finding.id) {
            known.cases += cases;
            cases = known.cases;
            if (known.case.size(), *known_rank) <= (case.size(), rank) {
                return;
            }
        }
        self.failures.insert(
            finding.id.clone(),
            (
                rank,
                Failure {
                    finding,
                    case: case.clone(),
                    cases,
                },
            ),
        );
    }

    pub fn add_unmodelled(&mut self, other: Option<(Rank, Unmodelled, Case)>) {
        self.unmodelled = self
            .unmodelled
            .take()
            .into_iter()
            .chain(other)
            .min_by_key(|entry| entry.0);
    }

    pub fn merge(mut self, other: Harvest) -> Harvest {
        for (index, more) in other.parts {
            let part = self.parts.entry(index).or_default();
            part.cases += more.cases;
            part.failed += more.failed;
            part.states += more.states;
            part.counts += more.counts;
        }
        self.coverage.merge(&other.coverage);
        for (
            rank,
            Failure {
                finding,
                case,
                cases,
            },
        ) in other.failures.into_values()
        {
            self.add_failure(rank, finding, &case, cases);
        }
        self.add_unmodelled(other.unmodelled);
        self
    }

    /// `parts` has the name and bounds of each.
    pub fn into_report(
        mut self,
        program: &Program,
        model: &Model,
        parts: Vec<(&'static str, Option<String>)>,
        shrinks: bool,
    ) -> Report {
        let mut failures: Vec<Failure> = (self.failures.into_par_iter())
            .map(|(_, (_, failure))| {
                if shrinks {
                    minimal(program, model, failure)
                } else {
                    failure
                }
            })
            .collect();
        failures.sort_by_key(|failure| (failure.finding.kind, failure.finding.site));
        let parts = parts
            .into_iter()
            .enumerate()
            .map(|(index, (name, bounds))| Part {
                name,
                bounds,
                ..self.parts.remove(&index).unwrap_or_default()
            });
        Report {
            parts: parts.collect(),
            failures,
            coverage: self.coverage,
            unmodelled: self
                .unmodelled
                .map(|(_, unmodelled, case)| (unmodelled, case)),
        }
    }
}

fn minimal(program: &Program, model: &Model, failure: Failure) -> Failure {
    let (case, finding) = shrink(
        &mut Runner::new(program, model),
        failure.case,
        failure.finding,
    );
    Failure {
        finding,
        case,
        cases: failure.cases,
    }
}
