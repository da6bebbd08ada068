//! Turns what was gathered into a report: traces each symptom to its cause, and shrinks its case.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::collector::{Collector, Signature, Witness};
use super::runner::diagnose;
use super::shrink::shrink;
use crate::case::Case;
use crate::program::Program;
use crate::report::{Failure, Finding, Identity, Observations, Part, Report, number};
use crate::vocabulary::{Fault, Model};

/// What a report says of its run, beside what was gathered.
pub(super) struct Outline {
    /// Each with its key, and with its name, bounds and skipped cases filled in.
    pub parts: Vec<(u8, Part)>,
    /// Equal for two runs that draw the same cases.
    pub settings: String,
    /// For each part, the index up to which its cases are told one by one.
    pub recorded: Vec<(u8, u16)>,
    pub shrinks: bool,
}

impl Collector {
    pub fn into_report(mut self, program: &Program, model: &Model, outline: Outline) -> Report {
        let (chosen, causes) = choose(program, model, std::mem::take(&mut self.witnesses));
        let mut cases: BTreeMap<Identity, u64> = BTreeMap::new();
        for (set, count) in &self.sets {
            let identities: BTreeSet<_> = set
                .iter()
                .filter_map(|signature| causes.get(signature))
                .collect();
            identities
                .into_iter()
                .for_each(|identity| *cases.entry(*identity).or_default() += count);
        }
        let failure = |(Witness { case, fault, .. }, finding): (Witness, Finding)| {
            let cases = cases[&finding.identity];
            let (case, finding) = if outline.shrinks {
                shrink(program, model, case, &fault, finding)
            } else {
                (case, finding)
            };
            Failure {
                finding,
                case,
                cases,
            }
        };
        let mut failures: Vec<Failure> = chosen.into_par_iter().map(failure).collect();
        number(failures.iter_mut().map(|failure| &mut failure.finding));
        failures.sort_by_key(|failure| (failure.finding.kind, failure.finding.identity));

        let mut observations = Observations {
            settings: outline.settings,
            cases: outline.recorded,
            ..Observations::default()
        };
        observations
            .ids
            .extend(failures.iter().map(|failure| failure.finding.id.clone()));
        observations.ended_early.0.extend(self.ended_early);
        for (item, sightings) in self.sightings {
            observations
                .items
                .entry(item.to_string())
                .or_default()
                .0
                .extend(sightings);
        }
        let finished = |(key, part): (u8, Part)| Part {
            name: part.name,
            bounds: part.bounds,
            skipped: part.skipped,
            ..self.parts.remove(&key).unwrap_or_default()
        };
        let parts = outline.parts.into_iter().map(finished).collect();
        Report {
            parts,
            proof: None,
            failures,
            coverage: self.coverage,
            unmodelled: self
                .unmodelled
                .map(|(_, unmodelled, case)| (unmodelled, case)),
            observations,
        }
    }
}

/// The smallest witness of each cause, and the cause of each signature.
fn choose(
    program: &Program,
    model: &Model,
    mut witnesses: BTreeMap<Signature, Witness>,
) -> (Vec<(Witness, Finding)>, BTreeMap<Signature, Identity>) {
    // Where words repeat, a wrong one can be right by chance, and then another shows first.
    let plain: BTreeSet<_> = witnesses
        .keys()
        .filter(|it| !it.repeats_words)
        .map(|it| it.symptom.item)
        .collect();
    let echoes: Vec<Signature> = witnesses
        .extract_if(.., |it, _| {
            it.repeats_words && plain.contains(&it.symptom.item)
        })
        .map(|(signature, _)| signature)
        .collect();

    let mut witnesses = Vec::from_iter(witnesses);
    witnesses.sort_by_key(|(signature, witness)| (witness.case.size(), witness.rank, *signature));
    let runs: Vec<&[(Signature, Witness)]> = witnesses
        .chunk_by(|a, b| a.1.rank == b.1.rank && a.1.case == b.1.case)
        .collect();
    let trace = |run: &[(Signature, Witness)]| {
        let (case, faults): (&Case, Vec<Fault>) = (
            &run[0].1.case,
            run.iter()
                .map(|(_, witness)| witness.fault.clone())
                .collect(),
        );
        diagnose(program, model, case, &faults)
    };
    let findings: Vec<Finding> = runs.into_par_iter().flat_map_iter(trace).collect();

    let (mut chosen, mut causes) = (Vec::<(Witness, Finding)>::new(), BTreeMap::new());
    for ((signature, witness), finding) in witnesses.into_iter().zip(findings) {
        causes.insert(signature, finding.identity);
        if chosen
            .iter()
            .all(|(_, known)| known.identity != finding.identity)
        {
            chosen.push((witness, finding));
        }
    }
    for echo in echoes {
        let mut twin = echo;
        twin.repeats_words = false;
        let first = chosen
            .iter()
            .map(|(_, finding)| finding.identity)
            .find(|identity| identity.item == echo.symptom.item);
        causes.extend(
            causes
                .get(&twin)
                .copied()
                .or(first)
                .map(|identity| (echo, identity)),
        );
    }
    (chosen, causes)
}
