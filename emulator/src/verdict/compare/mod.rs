//! Says whether two handlers behave alike, by running the same cases on both.

mod conduct;
mod pair;

use rayon::prelude::*;

pub use self::conduct::Aspect;
use self::pair::{Pair, Sighting};
use super::failing_runs::Keeper;
use super::judge::require_one_chip;
use super::suspects::Suspects;
use super::witness::Reference;
use crate::case::{Case, CaseError};
use crate::explain::{Failure, Hints, failures};
use crate::explore::{Depth, Examiner, Rank};
use crate::fault::{Effort, Unmodelled};
use crate::profile::{Cost, costs};
use crate::program::Program;
use crate::report::{Report, examine};
use crate::space::Options;
use crate::trace::Alignment;
use crate::vocabulary::{Assumption, Model, Site};

/// The result of [`compare`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// One for each thing that differs, by aspect.
    pub differences: Vec<Difference>,
    /// The cases that were drawn and run on both.
    pub cases: u64,
    /// Those in which a finding ended both runs early, so that the rest was not compared.
    pub ended_early: u64,
    /// If set, the handlers are not known to be alike. With whether it was the new one, and the case.
    pub unmodelled: Option<(Unmodelled, bool, Case)>,
    /// `None` if no proof was tried.
    pub proof: Option<Likeness>,
    /// What a save and a restore take on each side.
    pub costs: Vec<Cost>,
}

/// Something that others can see, and in which two handlers differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Where it shows.
    pub aspect: Aspect,
    /// What differs, with the wave and both values.
    pub message: String,
    /// The instruction of the new handler at which the two part ways, if one is known.
    pub site: Option<Site>,
    /// The plainest case that was found to show it.
    pub case: Case,
    /// The switch that the case needs beside the model.
    pub assumption: Option<Assumption>,
}

/// For how many cases two handlers are alike whatever the values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Likeness {
    /// The cases that were to be run with their values free.
    pub shapes: u64,
    /// Those in which every path was followed. It is fewer whenever the proof is incomplete.
    pub proved: u64,
    /// The paths that were taken.
    pub paths: u64,
}

/// Compares two handlers for one chip, on rayon's current thread pool, over the cases of
/// [`explore`](crate::explore()). A proof is tried only if the samples show no difference.
pub fn compare(
    old: &Program,
    new: &Program,
    model: &Model,
    options: &Options,
    depth: Depth,
) -> Result<Comparison, CaseError> {
    require_one_chip(old, new)?;
    let pair = Pair {
        programs: [old, new],
        model,
        found: Default::default(),
    };
    let mut report = examine(new, model, options, Depth::Sample, &pair, &|_, _| {})?;
    // Most differences show in the default case too, which is the easiest to read.
    pair.try_case(Rank::default(), &Case::default());
    let mut comparison = Comparison {
        cases: report.parts.iter().map(|part| part.cases).sum(),
        ended_early: report.parts.iter().map(|part| part.ended_early).sum(),
        costs: costs([old, new], model, options.dynamic && new.can_be_dynamic()),
        ..Comparison::default()
    };
    let is_alike = pair
        .found
        .lock()
        .expect("no holder panics")
        .differences
        .is_empty();
    if depth == Depth::Prove && is_alike && report.unmodelled.is_none() {
        let unsampled = Options {
            cases: 0,
            ..options.clone()
        };
        report = examine(new, model, &unsampled, depth, &pair, &|_, _| {})?;
        comparison.proof = Some(likeness(&report));
    }

    let found = std::mem::take(&mut *pair.found.lock().expect("no holder panics"));
    let of_old = found
        .unmodelled
        .into_values()
        .map(|(what, case)| (what, false, case));
    comparison.unmodelled = of_old
        .chain(report.unmodelled.map(|(what, case)| (what, true, case)))
        .next();
    let alignment = Alignment::new(new, old);
    let sightings = Vec::from_iter(found.differences.into_values());
    let differences = sightings
        .into_par_iter()
        .map(|Sighting { case, contrast, .. }| Difference {
            aspect: contrast.aspect,
            site: (pair.parting(&alignment, &case, &contrast)).or(contrast.site),
            message: contrast.message,
            case,
            assumption: None,
        });
    comparison.differences = differences.collect();
    if comparison.differences.is_empty() && comparison.unmodelled.is_none() {
        comparison.differences = unequal_faults([old, new], model, options, None)?;
    }
    if comparison.differences.is_empty() && comparison.unmodelled.is_none() {
        comparison.differences =
            unequal_faults([old, new], model, options, Some(Assumption::StaleCaches))?;
    }
    Ok(comparison)
}

fn likeness(report: &Report) -> Likeness {
    let mut likeness = Likeness::default();
    for part in &report.parts {
        likeness.shapes += part.shapes + part.skipped;
        likeness.proved += part.shapes;
        likeness.paths += part.paths;
    }
    if !report.is_proved() {
        let gaps = report.proof.iter().flat_map(|proof| &proof.gaps);
        let unproved = gaps.map(|gap| gap.shapes).max().unwrap_or(1);
        likeness.proved = likeness.proved.saturating_sub(unproved);
    }
    likeness
}

/// Races, arrivals in mid-handler and cache scopes have no equal in two pieces of code. They
/// differ if they make one handler worse than the other.
fn unequal_faults(
    [old, new]: [&Program; 2],
    model: &Model,
    options: &Options,
    assumption: Option<Assumption>,
) -> Result<Vec<Difference>, CaseError> {
    let mut model = model.clone();
    model.assume.extend(assumption);
    let condition = assumption.map_or(String::new(), |it| format!(", with --assume {it}"));
    let explore = |program, examiner: &dyn Examiner| {
        examine(
            program,
            &model,
            options,
            Depth::Sample,
            examiner,
            &|_, _| {},
        )
    };

    let old_runs = Keeper::new();
    let old_report = explore(old, &old_runs)?;
    let reference = Reference::new(old, &model, &old_report);
    let suspects = Suspects::new(&reference);
    let new_report = explore(new, &suspects)?;
    let in_new = suspects.confirm(new).examples;

    let reference = Reference::new(new, &model, &new_report);
    let suspects = Suspects::new(&reference);
    match old_runs.into_runs() {
        Some(runs) => suspects.examine_again(old, &runs),
        None => _ = explore(old, &suspects)?,
    }
    let in_old = suspects.confirm(old).examples;

    let mut differences = Vec::new();
    for (side, program, witnesses) in [("new", new, in_new), ("old", old, in_old)] {
        let found = failures(
            program,
            &model,
            &witnesses,
            Effort::Trace,
            Hints::default(),
            &|_, _, _| true,
        );
        differences.extend(
            found
                .into_iter()
                .map(|Failure { finding, case, .. }| Difference {
                    aspect: Aspect::Rule,
                    message: format!("only in the {side} handler{condition}, {}", finding.message),
                    site: std::ptr::eq(program, new).then_some(finding.site),
                    case,
                    assumption,
                }),
        );
    }
    Ok(differences)
}
