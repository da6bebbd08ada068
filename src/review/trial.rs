//! Runs an array before and after a patch, and sorts what is found.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cwsr_emulator::{
    Case, Failure, Gap, Model, Options, Program, ProgramError, Report, Site, Warning,
};

use super::change::{Change, Comparison};
use crate::decoded::DecodedHandler;
use crate::handler::Handler;
use crate::run::Run;
use crate::saved::{self, SavedFailure};
use crate::status::Status;

/// Runs the cases on one side.
pub type Verifier = dyn Fn(&Program, &Model, &Options) -> Result<Report> + Sync;

pub struct Trial {
    /// `None` for a new array.
    pub before: Option<Side>,
    pub after: Side,
    pub is_dynamic: bool,
    sorted: Vec<Sorted>,
    /// By id.
    cases_before: HashMap<String, u64>,
}

pub struct Side {
    handler: Handler,
    program: Program,
    pub report: Report,
    /// Where its cases are saved. Ids are not unique across arrays.
    directory: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Age {
    New,
    Fixed,
    AlreadyThere,
}

struct Sorted {
    age: Age,
    /// In the report from before the patch if it is fixed, and else in the other.
    index: usize,
    other_side: Option<String>,
}

/// A finding of a review.
pub struct Item<'a> {
    pub age: Age,
    pub subject: DecodedHandler<'a>,
    pub saved: SavedFailure<'a>,
    /// What its case does on the side that lacks the finding. A case ends at its first fatal
    /// finding, so anything but a pass there could be hiding this one.
    pub other_side: Option<&'a str>,
    /// In how many cases it was found before the patch. Two faults can share an id, so a rise
    /// may be a new one.
    pub cases_before: u64,
}

impl Age {
    pub const ALL: [Age; 3] = [Age::New, Age::Fixed, Age::AlreadyThere];

    /// Whether such a finding fails a review.
    pub fn fails(self) -> bool {
        self == Age::New
    }

    pub fn name(self) -> &'static str {
        match self {
            Age::New => "new",
            Age::Fixed => "fixed",
            Age::AlreadyThere => "already there",
        }
    }
}

impl Trial {
    /// `None` if the patch leaves the array's code alone, or its chip is not emulated.
    pub fn new(
        change: &Change,
        model: &Model,
        options: &Options,
        out: &Path,
        verify: &Verifier,
    ) -> Result<Option<Trial>> {
        let Some(handler) = change.new_handler().filter(|_| change.changes_code()) else {
            return Ok(None);
        };
        let name = change.array.as_str();
        let mut after = match Side::new(handler, out.join(name)) {
            Err(ProgramError::NotEmulated(_)) => return Ok(None),
            other => other?,
        };
        let before = change
            .old_handler()
            .map(|old| Side::new(old, out.join(format!("{name}-old"))));
        let mut before = before.transpose()?;

        let mut options = options.clone();
        options.dynamic = after.program.can_be_dynamic()
            && before
                .iter()
                .chain([&after])
                .any(|side| side.program.allocates_vgprs());
        for side in before.iter_mut().chain([&mut after]) {
            side.report = verify(&side.program, model, &options)?;
        }
        let old = before.iter().flat_map(|side| &side.report.failures);
        let cases_before = old.map(|it| (it.finding.id.clone(), it.cases)).collect();
        let sorted = sort(before.as_mut(), &mut after, model);
        Ok(Some(Trial {
            before,
            after,
            is_dynamic: options.dynamic,
            sorted,
            cases_before,
        }))
    }

    /// Every finding, the new ones first.
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        Age::ALL.into_iter().flat_map(|age| self.of_age(age))
    }

    pub fn of_age(&self, age: Age) -> impl Iterator<Item = Item<'_>> {
        let side = match &self.before {
            Some(before) if age == Age::Fixed => before,
            _ => &self.after,
        };
        self.sorted
            .iter()
            .filter(move |sorted| sorted.age == age)
            .map(move |sorted| {
                let failure = &side.report.failures[sorted.index];
                let path = side.case_path(&failure.finding.id);
                Item {
                    age,
                    subject: side.subject(),
                    saved: SavedFailure {
                        failure,
                        path,
                        is_allowed: false,
                    },
                    other_side: sorted.other_side.as_deref(),
                    cases_before: self
                        .cases_before
                        .get(&failure.finding.id)
                        .copied()
                        .unwrap_or(0),
                }
            })
    }

    pub fn save_cases(&self, model: &Model) -> Result<()> {
        let mut sides = self.before.iter().chain([&self.after]);
        sides.try_for_each(|side| {
            saved::save_cases(&side.directory, &side.handler, model, &side.report)
        })
    }

    /// Whether the patch added an instruction's line, or a call that leads to it.
    pub fn is_added(&self, comparison: &Comparison, site: Site) -> bool {
        let origin = self.after.subject().origin(site);
        origin.is_some_and(|origin| {
            comparison.is_added(origin.file, origin.line)
                || origin
                    .calls
                    .iter()
                    .any(|call| comparison.is_added(call.file, call.line))
        })
    }

    /// What no case reached among the added lines, once for each line and sort of gap.
    pub fn gaps(&self, comparison: &Comparison) -> Vec<(Site, Gap)> {
        let subject = self.after.subject();
        let mut seen = HashSet::new();
        let mut gaps = self.after.report.coverage.gaps(subject.program);
        gaps.retain(|&(site, gap)| {
            self.is_added(comparison, site) && seen.insert((subject.place(site), gap))
        });
        gaps
    }

    /// The warnings at added lines, each with its instructions.
    pub fn warnings(&self, comparison: &Comparison) -> Vec<(Warning, Vec<Site>)> {
        let added = |&warning: &Warning| {
            let mut sites = self.after.report.coverage.warned(warning);
            sites.retain(|&site| self.is_added(comparison, site));
            (!sites.is_empty()).then_some((warning, sites))
        };
        Warning::ALL.iter().filter_map(added).collect()
    }
}

/// Each finding that only one side has is tried on the other with its own case, as the random
/// cases may have missed it there.
fn sort(before: Option<&mut Side>, after: &mut Side, model: &Model) -> Vec<Sorted> {
    let mut sorted = Vec::new();
    let has = |side: &Side, id: &str| side.report.failures.iter().any(|it| it.finding.id == id);
    for (index, failure) in after.report.failures.iter().enumerate() {
        let (age, other_side) = match before.as_deref() {
            None => (Age::New, None),
            Some(before) if has(before, &failure.finding.id) => (Age::AlreadyThere, None),
            Some(before) => match before.retry(failure, model) {
                Retry::Shows(_) => (Age::AlreadyThere, None),
                Retry::Lacks(outcome) => (Age::New, Some(outcome)),
            },
        };
        sorted.push(Sorted {
            age,
            index,
            other_side,
        });
    }
    let Some(before) = before else {
        return sorted;
    };
    before
        .report
        .failures
        .retain(|failure| !has(after, &failure.finding.id));
    for failure in std::mem::take(&mut before.report.failures) {
        let (age, other_side, failure, side) = match after.retry(&failure, model) {
            Retry::Shows(again) => (Age::AlreadyThere, None, *again, &mut *after),
            // The old handler never claimed to take such waves.
            Retry::Lacks(_) if failure.case.is_dynamic() && !before.program.allocates_vgprs() => {
                continue;
            }
            Retry::Lacks(outcome) => (Age::Fixed, Some(outcome), failure, &mut *before),
        };
        sorted.push(Sorted {
            age,
            index: side.report.failures.len(),
            other_side,
        });
        side.report.failures.push(failure);
    }
    sorted
}

enum Retry {
    Shows(Box<Failure>),
    /// With what the case does instead, as a predicate: "passes".
    Lacks(String),
}

impl Side {
    fn new(handler: Handler, directory: PathBuf) -> Result<Side, ProgramError> {
        let program = Program::new(handler.target, &handler.words)?;
        Ok(Side {
            handler,
            program,
            report: Report::default(),
            directory,
        })
    }

    pub fn subject(&self) -> DecodedHandler<'_> {
        DecodedHandler {
            handler: &self.handler,
            program: &self.program,
        }
    }

    pub fn case_path(&self, name: &str) -> PathBuf {
        saved::case_path(&self.directory, name)
    }

    pub fn replay<'a>(&'a self, model: &'a Model, case: &'a Case) -> Result<Run<'a>> {
        Run::new(self.subject(), model, case)
    }

    /// Runs the case of the other side's failure.
    fn retry(&self, failure: &Failure, model: &Model) -> Retry {
        let run = match self.replay(model, &failure.case) {
            Ok(run) => run,
            Err(error) => return Retry::Lacks(format!("cannot be replayed: {error}")),
        };
        let findings = run.findings.iter().map(|(_, finding)| finding);
        if let Some(finding) = findings
            .clone()
            .find(|finding| finding.id == failure.finding.id)
        {
            let mut again = Box::new(failure.clone());
            (again.finding, again.cases) = (finding.clone(), 1);
            return Retry::Shows(again);
        }
        let ids: Vec<_> = findings.map(|finding| finding.id.as_str()).collect();
        Retry::Lacks(match run.status() {
            Status::Success => "passes".to_owned(),
            Status::NotModelled => "meets something that is not modelled".to_owned(),
            _ if ids.is_empty() => "does not play out as written".to_owned(),
            _ => format!("fails in another way, with {}", ids.join(", ")),
        })
    }
}
