//! The report of `verify`, `prove` or `review`, or of one step of a series, and its status.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use cwsr_emulator::Warning;

use super::allowance::Allowance;
use super::array::{ArrayRun, Finding};
use super::change::ArrayChange;
use super::diagnostic::{Diagnostic, Label, Level};
use super::finding;
use crate::input::decoded::DecodedHandler;
use crate::input::driver;
use crate::review::{Age, Comparison, Found, Runner, Switch, Task, Unchecked, Watcher};
use crate::status::Status;
use crate::style::{self, counted};

/// One cause often keeps a proof from many instructions.
const MAX_GAPS_SHOWN: usize = 4;

#[derive(Default)]
pub struct Report {
    /// In a review, what the patch does to each array.
    pub changes: Vec<ArrayChange>,
    pub runs: Vec<ArrayRun>,
    pub unchecked: Vec<Unchecked>,
    pub left_out: Vec<String>,
    /// In a review, what the patch does to the driver's side.
    pub driver: driver::Changes,
}

/// Something that keeps a report from being a pass, in a few words.
#[derive(Clone, PartialEq, Eq)]
pub struct Problem {
    pub weight: Weight,
    pub text: String,
}

/// The greatest decides the status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Something went unchecked. That does not weaken what was found.
    Doubt,
    Failure,
    /// `cwsr` cannot run something that it was given.
    NotModelled,
}

/// A finding, with all the arrays that have it from one line of source.
pub struct Fault<'a> {
    /// The first of them.
    pub run: &'a ArrayRun,
    pub finding: &'a Finding,
    pub found: &'a Found,
    pub arrays: Vec<String>,
}

impl Problem {
    pub fn new(weight: Weight, text: impl ToString) -> Problem {
        Problem {
            weight,
            text: text.to_string(),
        }
    }

    pub fn status_of(problems: &[Problem]) -> Status {
        match problems.iter().map(|problem| problem.weight).max() {
            None => Status::Success,
            Some(Weight::Failure) => Status::Failure,
            Some(Weight::Doubt | Weight::NotModelled) => Status::NotModelled,
        }
    }
}

impl Report {
    /// Runs each array that a patch changes against its old code.
    pub fn of_patch(
        comparison: &Comparison,
        runner: &Runner,
        allowances: &[Allowance],
        watcher: &dyn Watcher,
    ) -> Result<Report> {
        let mut report = Report {
            unchecked: comparison.unjudged.clone(),
            driver: driver::compare(
                &comparison.before.tree,
                &comparison.after.tree,
                comparison.selection,
            ),
            ..Report::default()
        };
        let mut tasks = Vec::new();
        for change in comparison.changes() {
            report.changes.push(ArrayChange::new(comparison, &change));
            for new in change.new_handlers() {
                let old = change.old();
                tasks.push(Task { new, old });
            }
        }
        for trial in runner.trials(tasks, watcher)? {
            report.runs.push(ArrayRun::new(trial, allowances));
        }
        Ok(report)
    }

    pub fn status(&self) -> Status {
        Problem::status_of(&self.problems())
    }

    /// Only those that bear on the status: doubts are left out where something fails.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut add = |weight, text: &str| {
            let problem = Problem::new(weight, text);
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        };
        if self.runs.iter().any(|run| run.unmodelled.is_some()) {
            add(Weight::NotModelled, "the model lacks something");
        }
        if !self.unchecked.is_empty() {
            add(Weight::NotModelled, "cwsr does not know all that changes");
        }
        for (text, _) in self.changes.iter().flat_map(ArrayChange::problems) {
            add(Weight::Failure, text);
        }
        let faults = self.faults();
        for age in [None, Some(Age::New), Some(Age::Worse)] {
            let failing = faults
                .iter()
                .filter(|it| it.finding.fails() && it.finding.status == age);
            let noun = age.map_or("finding".to_owned(), |age| {
                format!("{} finding", age.name())
            });
            if let count @ 1.. = failing.count() {
                add(Weight::Failure, &counted(count, &noun));
            }
        }
        if let count @ 1.. = self.driver.new.len() {
            add(
                Weight::Failure,
                &(counted(count, "new finding") + " in the driver"),
            );
        }
        if !self.driver.unread.is_empty() {
            add(Weight::Doubt, "cwsr cannot follow a change to the driver");
        }
        let guessed = faults
            .iter()
            .filter(|it| it.finding.stands() && !it.finding.fails());
        let needs = guessed.filter_map(|it| it.finding.dependence.as_ref());
        let switches =
            BTreeSet::from_iter(needs.flat_map(|it| &it.switches).map(Switch::to_string));
        if !switches.is_empty() {
            let switches = Vec::from_iter(switches).join(" or ");
            add(
                Weight::Doubt,
                &format!("the patch does harm with --assume {switches}"),
            );
        }
        for run in &self.runs {
            if !run.unreached.is_empty() {
                add(Weight::Doubt, "added code never ran");
            }
            run.doubts
                .iter()
                .for_each(|doubt| add(Weight::Doubt, doubt));
        }
        if problems
            .iter()
            .any(|problem| problem.weight == Weight::Failure)
        {
            problems.retain(|problem| problem.weight != Weight::Doubt);
        }
        problems
    }

    /// The findings of all arrays, the new ones first.
    pub fn faults(&self) -> Vec<Fault<'_>> {
        let mut faults: Vec<Fault> = Vec::new();
        for run in &self.runs {
            for (finding, found) in run.findings.iter().zip(&run.trial.findings) {
                match faults
                    .iter_mut()
                    .find(|known| known.is_shared_by(run, finding))
                {
                    Some(known) => known.arrays.push(run.name()),
                    None => faults.push(Fault {
                        run,
                        finding,
                        found,
                        arrays: vec![run.name()],
                    }),
                }
            }
        }
        faults.sort_by_key(|fault| (fault.finding.status, fault.finding.rests_on_guess));
        faults
    }

    /// The sentences that its verdict must add.
    pub fn caveats(&self) -> Vec<&'static str> {
        let all = self.runs.iter().flat_map(|run| &run.caveats);
        Vec::from_iter(BTreeSet::from_iter(all.copied()))
    }

    /// A line for each finding that is fixed, fit for a commit message.
    pub fn fixes(&self) -> Vec<String> {
        let faults = self.faults();
        let fixed = faults
            .iter()
            .filter(|it| it.finding.status == Some(Age::Fixed));
        let fixed = fixed.map(|it| format!("{}: {}", it.arrays.join(", "), it.summary()));
        fixed
            .chain(
                self.driver
                    .fixed
                    .iter()
                    .map(|it| format!("the driver: {it}")),
            )
            .collect()
    }

    /// The switches under which a new feature fails.
    pub fn relies_on(&self) -> Vec<Switch> {
        let mut switches = Vec::new();
        for switch in self.runs.iter().flat_map(|run| &run.relies_on) {
            if !switches.contains(switch) {
                switches.push(*switch);
            }
        }
        switches
    }

    /// What is wrong or in doubt, but for the findings that the old code has.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let changes = self.changes.iter().flat_map(ArrayChange::problems);
        let mut all = Vec::from_iter(changes.map(|(_, diagnostic)| diagnostic));
        let faults = self.faults();
        let faults = faults.iter().filter(|fault| fault.found.counts());
        all.extend(faults.map(|fault| fault.diagnostic().remark("in", fault.arrays.join(", "))));
        all.extend(self.driver.new.iter().map(super::driver::finding));
        all.extend(self.open_questions());
        all.extend(
            self.unchecked
                .iter()
                .map(|it| Diagnostic::new(Level::NoVerdict, it)),
        );
        all.extend(self.warnings());
        all
    }

    /// What the model lacks, and what went unchecked in the arrays that have no finding to show.
    pub fn open_questions(&self) -> Vec<Diagnostic> {
        let mut all = Vec::from_iter(self.driver.unread.iter().map(super::driver::unread));
        for run in &self.runs {
            let first = all.len();
            let subject = run.subject();
            all.extend(
                run.unmodelled.iter().map(|what| {
                    with_replay(what.diagnostic(subject), run.unmodelled_case.as_deref())
                }),
            );
            if run.status() == Status::NotModelled {
                let gaps = run.proof.iter().flat_map(|proof| &proof.unproved);
                all.extend(gaps.take(MAX_GAPS_SHOWN).map(|gap| gap.diagnostic(subject)));
                all.extend(run.unreached.first().map(|at| {
                    let count = counted(run.unreached.len(), "added instruction");
                    let message = format!("{count} never ran, so nothing is known of what they do");
                    Diagnostic::new(Level::NoVerdict, message)
                        .code("unreached")
                        .label(Label::at(subject, at.site))
                        .remark("to accept it", "--allow unreached")
                }));
                all.extend(
                    run.doubts
                        .iter()
                        .map(|doubt| Diagnostic::new(Level::NoVerdict, doubt)),
                );
            }
            if self.runs.len() > 1 {
                let own = all.split_off(first).into_iter();
                all.extend(own.map(|diagnostic: Diagnostic| diagnostic.remark("in", run.name())));
            }
        }
        all
    }

    /// One for each kind that is not allowed, at its first instruction.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let of_kind = |&kind: &Warning| {
            let all = Vec::from_iter(self.runs.iter().filter_map(|run| {
                let mut warnings = run.warnings.iter();
                Some((run, warnings.find(|it| it.kind == kind && !it.allowed)?))
            }));
            let (run, first) = all.first()?;
            let subject = run.subject();
            let site = first.at[0].site;
            let mut diagnostic = Diagnostic::new(Level::Warning, first.message)
                .code(kind)
                .label(Label::at(subject, site));
            if let Some(hazard) = subject.program.hazard_at(site, kind) {
                diagnostic.labels[0].text = Some(hazard.rule.to_owned());
                let earlier = hazard.first.map(|site| Label::at(subject, site));
                diagnostic
                    .labels
                    .extend(earlier.map(|label| label.saying("the earlier instruction")));
                diagnostic = diagnostic.remark("cure", hazard.cure);
            }
            if self.runs.len() > 1 {
                let names = Vec::from_iter(all.iter().map(|(run, _)| run.name()));
                diagnostic = diagnostic.remark("in", names.join(", "));
            }
            Some(
                match all.iter().map(|(_, warned)| warned.at.len()).sum::<usize>() - 1 {
                    0 => diagnostic,
                    more => diagnostic.remark(
                        "also",
                        counted(more, "other instruction") + "; --json lists them",
                    ),
                },
            )
        };
        Warning::ALL.iter().filter_map(of_kind).collect()
    }
}

impl<'a> Fault<'a> {
    fn is_shared_by(&self, run: &ArrayRun, other: &Finding) -> bool {
        let own = self.finding;
        let line = |finding: &Finding| (finding.record.at.file.clone(), finding.record.at.line);
        // A header's words have no lines.
        let is_same_place = line(own) == line(other) || self.run.array == run.array;
        own.record.id == other.record.id
            && is_same_place
            && own.status == other.status
            && own.allowed == other.allowed
            && own.rests_on_guess == other.rests_on_guess
    }

    pub fn subject(&self) -> DecodedHandler<'a> {
        self.run.trial.subject_of(self.found)
    }

    pub fn place(&self) -> String {
        self.subject().place(self.finding.record.at.site)
    }

    /// What it is, with no wave and no values.
    pub fn summary(&self) -> &'a str {
        &self.found.failure.finding.summary
    }

    /// With its smallest case, and the way to replay that.
    pub fn diagnostic(&self) -> Diagnostic {
        let finding = self.finding;
        let failure = &self.found.failure;
        let mut diagnostic = finding::diagnostic(self.subject(), &failure.finding);
        if let Some(dependence) = &finding.dependence {
            diagnostic = diagnostic.remark("holds", dependence);
        }
        if finding.allowed {
            diagnostic.level = Level::Allowed;
        } else if let Some(needs) = finding
            .dependence
            .as_ref()
            .filter(|_| finding.rests_on_guess)
        {
            diagnostic.level = Level::NoVerdict;
            let options = Vec::from_iter(needs.switches.iter().map(|it| format!("--allow {it}")));
            diagnostic = diagnostic.remark("if the hardware is not like that", options.join(" "));
        }
        let cases = counted(failure.cases as usize, "case");
        diagnostic = diagnostic.remark(
            "smallest case",
            format!("{} (found in {cases})", failure.case),
        );
        diagnostic = with_replay(diagnostic, finding.case.as_deref());
        match (finding.worse, &finding.other_side) {
            (Some(how), _) => diagnostic.remark("worse", how),
            (_, Some(outcome)) => {
                diagnostic.remark("before the patch", format!("this case {outcome}"))
            }
            _ => diagnostic,
        }
    }
}

/// Adds the command that replays a case, as a shell takes it.
pub fn with_replay(diagnostic: Diagnostic, case: Option<&Path>) -> Diagnostic {
    match case {
        Some(path) => diagnostic.remark("replay", replay_command(path)),
        None => diagnostic,
    }
}

pub fn replay_command(path: &Path) -> String {
    let mut path = style::printable(&path.display().to_string());
    if path.starts_with('-') {
        path.insert_str(0, "./");
    }
    match path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+".contains(c))
    {
        true => format!("cwsr replay {path}"),
        false => format!("cwsr replay '{}'", path.replace('\'', r"'\''")),
    }
}
