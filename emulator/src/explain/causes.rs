//! Sorts symptoms into causes. Two are merged only on evidence, since a finding that is allowed
//! takes all its symptoms with it.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::edit::{Editor, Grade, Hints, Mend};
use super::finding::{Cause, Failure, Finding, number};
use super::shrink::Keeps;
use super::slice::{Reason, Slice};
use super::symptom::Symptom;
use crate::case::Case;
use crate::explore::Examples;
use crate::fault::{Effort, Fault, Item, Observation};
use crate::program::Program;
use crate::trace::Recording;
use crate::vocabulary::{Kind, Model, Place};

/// A handler with more causes than this needs other help.
const MAX_SEARCHES: usize = 8;
const MAX_SHRUNK: usize = 32;
/// Of a cause's best edits, so many get a default run.
const MAX_DEFAULT_RUNS: usize = 3;

/// One failure for each cause, by kind and place in the code.
pub(crate) fn failures(
    program: &Program,
    model: &Model,
    examples: &Examples,
    effort: Effort,
    hints: Hints,
    keeps: &Keeps,
) -> Vec<Failure> {
    // Where words repeat, a wrong one can be right by chance, and then another shows first.
    let plain = examples.smallest.keys().filter(|it| !it.repeats_words);
    let plain = BTreeSet::from_iter(plain.map(|it| it.symptom.item));
    let mut traced = Vec::from_iter(&examples.smallest);
    traced.retain(|(it, _)| !it.repeats_words || !plain.contains(&it.symptom.item));
    traced.sort_by_key(|&(signature, example)| (example.case.size(), example.rank, signature));
    let runs = Vec::from_iter(traced.chunk_by(|a, b| a.1.case == b.1.case));
    let trace = runs.into_par_iter().flat_map_iter(|examples| {
        let faults = examples.iter().map(|it| &it.1.fault);
        symptoms(program, model, &examples[0].1.case, faults)
    });
    let (distinct, positions) = distinct(trace.collect());
    let shrink = |(position, symptom): (usize, Symptom)| match effort >= Effort::Shrink
        && position < MAX_SHRUNK
    {
        true => symptom.shrunk(program, model, keeps),
        false => symptom,
    };
    let mut shrunk: Vec<Symptom> = distinct.into_par_iter().enumerate().map(shrink).collect();
    let causes = Sorter::new(program, model, &shrunk, &shrunk).causes(effort, hints);
    // One cause with many symptoms must not leave the others without a trigger.
    let leads = causes.iter().map(|cause| cause.members[0]);
    for lead in leads
        .filter(|&it| it >= MAX_SHRUNK && effort >= Effort::Shrink)
        .take(MAX_SEARCHES)
    {
        shrunk[lead] = shrunk[lead].shrunk(program, model, keeps);
    }

    let cause_of = |position| causes.iter().position(|it| it.members.contains(position));
    let mut by_signature = Vec::from_iter(
        traced
            .iter()
            .map(|it| *it.0)
            .zip(positions.iter().map(cause_of)),
    );
    by_signature.sort_unstable();
    let mut counts = vec![0; causes.len()];
    for (set, cases) in &examples.sets {
        let found = set.iter().filter_map(|signature| {
            let mut twin = *signature;
            twin.repeats_words = false;
            let find = |wanted| by_signature.binary_search_by_key(&wanted, |it| it.0).ok();
            let alike = || {
                by_signature
                    .iter()
                    .position(|it| it.0.symptom.item == twin.symptom.item)
            };
            by_signature[find(*signature).or(find(twin)).or_else(alike)?].1
        });
        BTreeSet::from_iter(found)
            .into_iter()
            .for_each(|cause| counts[cause] += cases);
    }

    let failure = |(cause, cases): (&Cause, u64)| Failure {
        finding: Finding::new(program, model, cause, &shrunk, &shrunk),
        case: shrunk[cause.members[0]].case.clone(),
        cases,
    };
    let mut failures = Vec::from_iter(causes.iter().zip(counts).map(failure));
    number(failures.iter_mut().map(|failure| &mut failure.finding));
    failures.sort_by_key(|failure| (failure.finding.kind, failure.finding.site));
    failures
}

/// The findings of one case, as that case gives them, each with the index of its first fault.
pub(super) fn findings(
    program: &Program,
    model: &Model,
    case: &Case,
    faults: &[Fault],
    effort: Effort,
) -> Vec<(usize, Finding)> {
    if faults.is_empty() {
        return Vec::new();
    }
    let (mut own, positions) = distinct(symptoms(program, model, case, faults.iter()));
    let shrink = |(position, symptom): (usize, &Symptom)| match effort >= Effort::Shrink
        && position < MAX_SHRUNK
    {
        true => symptom.shrunk(program, model, &|_, _, _| true),
        false => symptom.clone(),
    };
    let shrunk: Vec<Symptom> = own.par_iter().enumerate().map(shrink).collect();
    for (own, shrunk) in own.iter_mut().zip(&shrunk).filter(|it| !it.0.is_traced()) {
        own.clone_from(shrunk);
    }
    let causes = Sorter::new(program, model, &own, &shrunk).causes(effort, Hints::default());
    let mut findings = Vec::from_iter(causes.iter().map(|cause| {
        let first = positions.iter().position(|&it| it == cause.members[0]);
        (
            first.unwrap_or(0),
            Finding::new(program, model, cause, &own, &shrunk),
        )
    }));
    number(findings.iter_mut().map(|it| &mut it.1));
    findings.sort_by_key(|it| it.0);
    findings
}

fn symptoms<'a>(
    program: &Program,
    model: &Model,
    case: &Case,
    faults: impl Iterator<Item = &'a Fault> + Clone,
) -> Vec<Symptom> {
    let has_all = |seen: &Observation| {
        faults
            .clone()
            .all(|fault| seen.faults.iter().any(|it| it.is_like(fault)))
    };
    let run = Recording::up_to(program, model, case, &has_all);
    faults
        .map(|fault| Symptom::new(case, run.as_ref(), fault))
        .collect()
}

/// The first symptom of each identity, and for every symptom the position of that.
fn distinct(all: Vec<Symptom>) -> (Vec<Symptom>, Vec<usize>) {
    let mut firsts = Vec::new();
    let mut known = HashMap::new();
    let position = |symptom: Symptom| {
        *known.entry(symptom.identity()).or_insert_with(|| {
            firsts.push(symptom);
            firsts.len() - 1
        })
    };
    let positions = all.into_iter().map(position).collect();
    (firsts, positions)
}

struct Sorter<'a> {
    program: &'a Program,
    model: &'a Model,
    /// In the cases on which edits are tried.
    symptoms: &'a [Symptom],
    /// The same in their smallest cases.
    shrunk: &'a [Symptom],
}

impl<'a> Sorter<'a> {
    fn new(
        program: &'a Program,
        model: &'a Model,
        symptoms: &'a [Symptom],
        shrunk: &'a [Symptom],
    ) -> Self {
        Sorter {
            program,
            model,
            symptoms,
            shrunk,
        }
    }

    fn causes(&self, effort: Effort, hints: Hints) -> Vec<Cause> {
        let editor = Editor::new(self.program, self.model, hints);
        let mut pending = Vec::from_iter(0..self.symptoms.len());
        pending.sort_by_key(|&index| {
            let symptom = &self.shrunk[index];
            // An item's place must not depend on which of its cases has one condition less.
            let alike = (self.shrunk.iter())
                .filter(|it| it.item() == symptom.item() && it.case.size() == symptom.case.size());
            let conditions = alike
                .filter_map(|it| it.trigger.as_ref().map(Vec::len))
                .min();
            (
                symptom.case.size(),
                conditions.unwrap_or(usize::MAX),
                symptom.item(),
                symptom.site,
            )
        });

        // An edit that ends two symptoms and does no harm shows that they are one cause.
        let mut causes: Vec<(Cause, Vec<Mend>)> = Vec::new();
        let mut searched: Vec<(usize, Vec<Mend>)> = Vec::new();
        for index in pending
            .clone()
            .into_iter()
            .filter(|_| effort >= Effort::Search)
        {
            let is_repeat = searched.iter().any(|it| self.are_alike(it.0, index));
            if is_repeat
                || !pending.contains(&index)
                || causes.len() + searched.len() >= MAX_SEARCHES
            {
                continue;
            }
            let mends = self.mends(&editor, index);
            let Some(best) = mends.first().filter(|it| it.grade != Grade::Local) else {
                searched.push((index, mends));
                continue;
            };
            let is_ended = |&mut other: &mut usize| {
                let symptom = &self.symptoms[other];
                other == index
                    || symptom.is_conclusive()
                        && self.symptoms[index].is_conclusive()
                        && self.are_alike(index, other)
                    || editor.also_ends(best, &symptom.case, symptom.item())
            };
            let mut members = Vec::from_iter(pending.extract_if(.., is_ended));
            members.sort_by_key(|&other| other != index);
            causes.push((Cause::new(members), mends));
        }

        for index in pending {
            let is_own = |cause: &&mut (Cause, _)| {
                cause.0.members.iter().any(|&it| self.are_alike(it, index))
            };
            if let Some((cause, _)) = causes.iter_mut().find(is_own) {
                cause.members.push(index);
                continue;
            }
            let is_partner = |(cause, mends): &&mut (Cause, Vec<Mend>)| {
                mends.first().is_none_or(|it| it.grade == Grade::Local)
                    && self.go_together(cause.members[0], index)
            };
            if let Some((cause, _)) = causes.iter_mut().find(is_partner) {
                cause.members.push(index);
                cause.companions.insert(self.symptoms[index].item());
                continue;
            }
            let mends = searched
                .iter_mut()
                .find(|it| it.0 == index)
                .map(|it| std::mem::take(&mut it.1));
            causes.push((Cause::new(vec![index]), mends.unwrap_or_default()));
        }

        let items = |cause: &Cause| {
            Vec::from_iter(cause.members.iter().map(|&it| self.symptoms[it].item()))
        };
        let all_items = Vec::from_iter(causes.iter().map(|it| items(&it.0)));
        for (index, (cause, mends)) in causes.iter_mut().enumerate() {
            let others = all_items.iter().enumerate().filter(|it| it.0 != index);
            let others: Vec<Item> = others.flat_map(|it| it.1).copied().collect();
            let mut harmless = mends.iter().filter(|it| it.grade != Grade::Local).take(
                if effort == Effort::Suggest {
                    MAX_DEFAULT_RUNS
                } else {
                    0
                },
            );
            let passing =
                harmless.find(|it| editor.passes_default_run(it, &all_items[index], &others));
            cause.suggestion = passing.map(|mend| mend.edit.suggestion());
            let lead = &self.symptoms[cause.members[0]];
            let best = mends
                .first()
                .filter(|it| it.grade == Grade::Complete || !has_firm_place(lead));
            cause.is_complete = best.is_some_and(|it| it.grade == Grade::Complete);
            cause.edit = best.map(|mend| mend.edit.suggestion());
        }
        causes.into_iter().map(|it| it.0).collect()
    }

    fn mends(&self, editor: &Editor, index: usize) -> Vec<Mend> {
        let symptom = &self.symptoms[index];
        // Faults do not pass between the levels, so an edit of the first could only dodge this.
        if self.program.offset_in_second_level(symptom.site).is_some() {
            return Vec::new();
        }
        let run = Recording::new(self.program, self.model, &symptom.case);
        let slice = run.as_ref().and_then(|run| Slice::new(run, &symptom.fault));
        slice.map_or(Vec::new(), |slice| editor.mends(&slice, symptom.item()))
    }

    /// Whether the slices of two symptoms come to the same thing.
    fn are_alike(&self, one: usize, other: usize) -> bool {
        let one = &self.shrunk[one];
        let other = &self.shrunk[other];
        // Which addition carries, and what the address then hits, depend only on where things lie.
        if let Some((one, other)) = carrying_register(one).zip(carrying_register(other)) {
            return one == other;
        }
        let is_same_item = one.item() == other.item();
        if !(one.is_conclusive() && other.is_conclusive()) {
            return is_same_item && one.meets(other);
        }
        // A function makes the same mistake in each of its expansions.
        let words = |symptom: &Symptom| self.program.stable_words(symptom.site);
        let is_expansion = is_same_item && words(one) == words(other) && !words(one).is_empty();
        one.has_reason_of(other) && (one.site == other.site || is_expansion)
    }

    /// Whether each of two symptoms shows even in the other's smallest case, with nothing to tell
    /// them apart.
    fn go_together(&self, one: usize, other: usize) -> bool {
        let one = &self.shrunk[one];
        let other = &self.shrunk[other];
        let shows =
            |one: &Symptom, other: &Symptom| other.company.iter().any(|it| it.is_like(&one.fault));
        // A slice that is certain accounts for its own item and no other.
        let is_certain = |it: &Symptom| it.reason.is_some_and(Reason::is_certain);
        let are_apart = (is_certain(one) || is_certain(other)) && one.item() != other.item();
        let are_smallest = one.trigger.is_some() && other.trigger.is_some();
        are_smallest && shows(one, other) && shows(other, one) && !are_apart
    }
}

/// The register, in whichever wave, that has the wrong high word of an address.
fn carrying_register(symptom: &Symptom) -> Option<u8> {
    match symptom.reason? {
        Reason::HighWord(Place::Scalar { number, .. }) => Some(number),
        _ => None,
    }
}

/// Whether the slice or the check itself has found the place, which only a complete mend overrules.
fn has_firm_place(symptom: &Symptom) -> bool {
    let kind = symptom.item().check.kind();
    let is_wrong_address = matches!(
        symptom.reason,
        Some(Reason::Misplaces { .. } | Reason::Misloads { .. })
    );
    symptom.is_conclusive()
        || is_wrong_address
        || !symptom.fault.related.is_empty()
        || kind == Kind::ScratchOverrun
}
