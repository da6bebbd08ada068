//! New, worse, already there and fixed: the one verdict of baselines, reviews and mutants.

use std::collections::BTreeSet;
use std::fmt;

use super::failing_runs::FailingRuns;
use super::suspects::{Suspects, Witnesses};
use super::witness::Reference;
use crate::case::{Case, CaseError};
use crate::explain::{Failure, Hints, Scrutiny, failures};
use crate::explore::{Depth, Runner, excuse};
use crate::fault::{Effort, Item};
use crate::program::Program;
use crate::report::{Report, examine};
use crate::space::{Options, Shard, Space};
use crate::trace::Alignment;
use crate::vocabulary::{Model, Site};

/// The result of [`judge`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// Of the new handler.
    pub report: Report,
    /// One for each of its failures.
    pub changes: Vec<Change>,
    /// The old handler's failures whose cases now run to their end without them.
    pub fixed: Vec<Failure>,
    /// If there is one, "no worse" is not known.
    pub doubts: Vec<Doubt>,
    /// The added instructions that never ran, though the chip could run them.
    pub unreached: Vec<Site>,
    runs: FailingRuns,
}

/// How a failure compares with what the old handler does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The old handler never has this wrong, and gets it right in the failure's case.
    New,
    /// The old handler has this wrong too, but gets some of it right in the failure's case.
    Worse,
    /// No case shows it to be worse.
    AlreadyThere,
}

/// Something that kept a part of the comparison from being made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// No case that comes to a change at this instruction goes on to its end.
    Hidden(Site),
    /// The finding with this id shows only in cases that the old handler does not get through.
    Uncovered(String),
    /// So many cases were left out, since those before them never ended.
    Skipped(u64),
    /// The old handler is proved, and the new one is not.
    Unproved,
}

impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hidden(site) => write!(
                out,
                "the change at offset {:#x} is not checked: no case runs through it to its end",
                4 * site.0
            ),
            Self::Uncovered(id) => write!(
                out,
                "{id} may be new: it shows only in cases that the old handler does not get through"
            ),
            Self::Skipped(cases) => write!(
                out,
                "{cases} cases were left out, since most of those before them never ended"
            ),
            Self::Unproved => out.write_str("the old handler is proved, and the new one is not"),
        }
    }
}

/// Explores `new`, and runs each case that fails there on `old` too.
///
/// `before` is what [`explore`](crate::explore()) gives for `old` with the same model, options and
/// depth. The case of a failure that is new or worse is a witness: it replays differently on the two.
pub fn judge(
    old: &Program,
    before: &Report,
    new: &Program,
    model: &Model,
    options: &Options,
    depth: Depth,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Verdict, CaseError> {
    require_one_chip(old, new)?;
    let reference = Reference::new(old, model, before);
    let suspects = Suspects::new(&reference);
    let report = examine(new, model, options, depth, &suspects, progress)?;
    let witnesses = suspects.confirm(new);
    Ok(verdict(&reference, before, new, report, witnesses, options))
}

fn verdict(
    reference: &Reference,
    before: &Report,
    new: &Program,
    report: Report,
    witnesses: Witnesses,
    options: &Options,
) -> Verdict {
    let Reference {
        program: old,
        model,
        ..
    } = *reference;
    let Witnesses {
        examples: witnesses,
        consequences,
        unknown,
        runs,
    } = witnesses;

    let is_still_witness = |case: &Case, item: Item, scrutiny| {
        let mut items = consequences.get(&item).into_iter().flatten();
        items.any(|&item| reference.is_witness(new, case, item, scrutiny))
    };
    let hints = Hints {
        old: Some(old),
        clean_runs: Some(&report.clean_runs),
    };
    let mut worse = failures(
        new,
        model,
        &witnesses,
        options.effort,
        hints,
        &is_still_witness,
    );
    let mut items = report.wrong_bits.keys();
    let is_all_known = worse.is_empty() && items.all(|it| before.wrong_bits.contains_key(it));
    let effort = options.effort.min(Effort::Search);
    let mut known = match is_all_known && !options.lists_known {
        true => Vec::new(),
        false => failures(new, model, &report.examples, effort, hints, &|_, _, _| true),
    };
    for failure in &mut worse {
        let same = known.extract_if(.., |it| it.finding.id == failure.finding.id);
        failure.cases = same.map(|it| it.cases).max().unwrap_or(failure.cases);
    }
    let mut verdict = Verdict {
        report,
        runs,
        ..Verdict::default()
    };
    let was_wrong = |failure: &Failure| before.wrong_bits.contains_key(&failure.item());
    for failure in worse {
        let change = if was_wrong(&failure) {
            Change::Worse
        } else {
            Change::New
        };
        verdict.add(failure, change);
    }
    for failure in known {
        let item = failure.item();
        let change = match was_wrong(&failure) {
            false
                if consequences.contains_key(&item)
                    || reference.is_witness(new, &failure.case, item, Scrutiny::Full) =>
            {
                Change::New
            }
            _ => Change::AlreadyThere,
        };
        if change == Change::AlreadyThere && !was_wrong(&failure) && unknown.contains(&item) {
            verdict
                .doubts
                .push(Doubt::Uncovered(failure.finding.id.clone()));
        }
        verdict.add(failure, change);
    }
    verdict.find_fixed(old, before, new, model);
    verdict.check_changes(old, new, &Space::new(new, model, options), options);
    verdict.check_extent(before);
    verdict
}

pub(super) fn require_one_chip(old: &Program, new: &Program) -> Result<(), CaseError> {
    match std::ptr::eq(old.family, new.family) {
        true => Ok(()),
        false => Err(CaseError {
            preemption: None,
            key: "target",
            problem: "the two handlers are for different chips".to_owned(),
        }),
    }
}

impl Verdict {
    /// The verdict on the same exploration against another old handler, for which only the cases
    /// that failed run again. `new`, `model` and `options` must give the same cases as before.
    /// `None` if too many failed to keep, or the chips differ.
    pub fn against(
        &self,
        old: &Program,
        before: &Report,
        new: &Program,
        model: &Model,
        options: &Options,
    ) -> Option<Verdict> {
        require_one_chip(old, new).ok()?;
        let reference = Reference::new(old, model, before);
        let suspects = Suspects::new(&reference);
        suspects.examine_again(new, self.runs.as_ref()?);
        let report = Report {
            failures: Vec::new(),
            ..self.report.clone()
        };
        let witnesses = Witnesses {
            runs: self.runs.clone(),
            ..suspects.confirm(new)
        };
        Some(verdict(&reference, before, new, report, witnesses, options))
    }

    /// Fills in [`Verdict::fixed`] from the failures that `before` lists.
    pub fn find_fixed(&mut self, old: &Program, before: &Report, new: &Program, model: &Model) {
        let reference = Reference::new(old, model, before);
        let is_fixed = |failure: &&Failure| {
            reference.takes(&failure.case)
                && self.has_fixed(&failure.case, failure.item(), new, model)
        };
        self.fixed = before.failures.iter().filter(is_fixed).cloned().collect();
    }

    /// Whether any of the old handler's symptoms has gone. Only then need a report from
    /// [`run_cases`](crate::run_cases) be explained to find what is fixed.
    pub fn may_fix(&self, before: &Report, new: &Program, model: &Model) -> bool {
        let mut examples = before.examples.smallest.values();
        examples.any(|it| self.has_fixed(&it.case, it.fault.item(), new, model))
    }

    /// A race or a timed event can miss its moment in other code, so such a case proves nothing alone.
    fn has_fixed(&self, case: &Case, item: Item, new: &Program, model: &Model) -> bool {
        if !case.is_steady() && self.report.wrong_bits.contains_key(&item) {
            return false;
        }
        let seen = Runner::new(new, model).follow(case);
        !seen.has_ended_early && seen.unmodelled.is_none() && !seen.has(item)
    }

    fn add(&mut self, mut failure: Failure, change: Change) {
        let id = failure.finding.id.clone();
        let is_taken = |id: &String| self.report.failures.iter().any(|it| it.finding.id == *id);
        let mut ids = [id.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{id}-{number}")));
        failure.finding.id = ids.find(|id| !is_taken(id)).unwrap_or(id);
        self.report.failures.push(failure);
        self.changes.push(change);
    }

    /// Every change must have run in a case that went on to be checked.
    fn check_changes(&mut self, old: &Program, new: &Program, space: &Space, options: &Options) {
        // A shard, or a run that leaves out scenarios, is not meant to reach everything.
        let is_whole =
            options.shard == Shard::WHOLE && options.scenarios == Options::default().scenarios;
        if !is_whole || !options.checks_changes {
            return;
        }
        let Report {
            coverage, finished, ..
        } = &self.report;
        let alignment = Alignment::new(new, old);
        let touched = alignment
            .changed
            .iter()
            .chain(alignment.gaps.keys())
            .copied();
        let own = touched.filter(|site| site.index() < new.first_level_words);
        let (ran, mut never_ran): (BTreeSet<Site>, BTreeSet<Site>) = own
            .filter(|&site| !finished.has_run(site))
            .partition(|&site| coverage.has_run(site));
        excuse(new, space, &|site| coverage.has_run(site), &mut never_ran);
        let (added, after_deletions): (Vec<Site>, Vec<Site>) = never_ran
            .into_iter()
            .partition(|site| alignment.changed.contains(site));
        self.unreached = added;
        let has_early_ends = self.report.parts.iter().any(|part| part.ended_early != 0);
        let hidden = ran.into_iter().chain(after_deletions).min();
        self.doubts.extend(
            hidden
                .filter(|_| has_early_ends && !self.is_worse())
                .map(Doubt::Hidden),
        );
    }

    fn check_extent(&mut self, before: &Report) {
        let skipped = self.report.parts.iter().map(|part| part.skipped).sum();
        let has_gaps = self
            .report
            .proof
            .as_ref()
            .is_some_and(|it| !it.gaps.is_empty());
        if self.is_worse() {
            self.doubts.clear();
        } else if before.is_proved() && !self.report.is_proved() {
            self.doubts.push(Doubt::Unproved);
        } else if skipped != 0 && !has_gaps {
            self.doubts.push(Doubt::Skipped(skipped));
        }
    }

    /// Whether some failure is new or worse.
    pub fn is_worse(&self) -> bool {
        self.changes.iter().any(|&it| it != Change::AlreadyThere)
    }
}
