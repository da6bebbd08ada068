//! One run of the emulator, on a handler alone or against older code.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Result, anyhow};
use cwsr_emulator::{
    CaseError, Change, Depth, Doubt, Effort, Failure, Gap, Model, Options, Part, Report, Site,
    Verdict, judge, run_cases,
};

use super::switches::{Switch, Switches};
use super::trial::{Age, Decoded, Found};
use crate::input::handler::Origin;
use crate::input::second_level::SecondLevelFile;

/// Is told the units of work just done, and their total.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

pub struct Settings {
    pub model: Model,
    pub options: Options,
    pub depth: Depth,
    /// Whether a proof with gaps is no pass even where the old code's has them too.
    pub needs_proof: bool,
    /// Whether waves have dynamic VGPRs. By default they do if either side has code for them.
    pub dynamic: Option<bool>,
    pub switches: Switches,
    /// It runs above both sides.
    pub second_level: Option<SecondLevelFile>,
}

/// It remembers each run, so that the result of one step of a series is the base of the next, and
/// the last step's cases also serve the verdict on the whole.
pub(super) struct Explorer<'a> {
    pub settings: &'a Settings,
    reports: HashMap<Run, Known>,
    /// The latest for each setup, with the digest of the code that it is on.
    verdicts: HashMap<Setup, (String, Verdict)>,
    /// Whether a verdict may be wanted again, against other code.
    pub keeps_verdicts: bool,
}

/// All beside the code that decides which cases run, and what they give.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Setup(String);

#[derive(PartialEq, Eq, Hash)]
struct Run {
    digest: String,
    setup: Setup,
}

struct Known {
    report: Report,
    /// That with which its failures were made, if they were.
    effort: Option<Effort>,
}

/// The two sides of a trial.
pub(super) struct Sides<'a> {
    pub new: &'a Decoded,
    pub old: Option<&'a Decoded>,
    /// Tells the age of a finding where there is no other code to run.
    pub age_of: &'a dyn Fn(&Failure) -> Option<Age>,
}

/// The settings of one run.
#[derive(Clone)]
pub(super) struct Plan {
    pub model: Model,
    pub options: Options,
    pub depth: Depth,
    /// For the findings of the old code, which are listed only if they are fixed.
    pub old_effort: Effort,
}

/// What one run gives.
#[derive(Default)]
pub(super) struct Outcome {
    pub report: Report,
    pub before: Option<Report>,
    pub findings: Vec<Found>,
    pub doubts: Vec<String>,
    pub unreached: Vec<Site>,
}

/// An error of the emulator's about the model, as one about the option that set it.
pub fn blame_option(error: CaseError) -> anyhow::Error {
    anyhow!("--{}: {}", error.key.replace('_', "-"), error.problem)
}

impl<'a> Explorer<'a> {
    pub fn new(settings: &'a Settings) -> Explorer<'a> {
        Explorer {
            settings,
            reports: HashMap::new(),
            verdicts: HashMap::new(),
            keeps_verdicts: false,
        }
    }

    pub fn run(&mut self, sides: &Sides, plan: &Plan, progress: Progress) -> Result<Outcome> {
        let found = |failure, age| Found {
            failure,
            model: plan.model.clone(),
            age,
            dependence: None,
            rests_on_guess: false,
        };
        let mut outcome = Outcome::default();
        if let Some(old) = sides.old {
            let (before, verdict) = self.judge(old, sides.new, plan, progress)?;
            outcome.report = verdict.report;
            let failures = outcome.report.failures.drain(..).zip(verdict.changes);
            outcome.findings.extend(failures.map(|(failure, change)| {
                let age = match change {
                    Change::New => Age::New,
                    Change::Worse => Age::Worse,
                    Change::AlreadyThere => Age::AlreadyThere,
                };
                found(failure, Some(age))
            }));
            let fixed = verdict.fixed.into_iter();
            outcome
                .findings
                .extend(fixed.map(|failure| found(failure, Some(Age::Fixed))));
            outcome.doubts.extend(verdict.doubts.iter().filter_map(|doubt| match doubt {
                Doubt::Hidden(site) => Some(format!(
                    "the change at {} is not checked, since a known finding ends every run that comes to it",
                    sides.new.subject().place(*site)
                )),
                // It is told below, where it also holds beside a finding that is allowed.
                Doubt::Unproved => None,
                other => Some(other.to_string()),
            }));
            outcome.unreached = verdict.unreached;
            outcome.before = Some(before);
        } else {
            outcome.report = self.explore(sides.new, plan, true, progress)?;
            for failure in outcome.report.failures.drain(..) {
                let age = (sides.age_of)(&failure);
                outcome.findings.push(found(failure, age));
            }
        }
        let doubts = self.doubts(sides, &outcome);
        outcome.doubts.extend(doubts.map(str::to_owned));
        Ok(outcome)
    }

    /// The report on the old code, and the verdict on the new.
    fn judge(
        &mut self,
        old: &Decoded,
        new: &Decoded,
        plan: &Plan,
        progress: Progress,
    ) -> Result<(Report, Verdict)> {
        let Plan { model, options, .. } = plan;
        let old_plan = plan.for_old_code(old);
        let mut before = self.explore(old, &old_plan, false, progress)?;
        let Run { digest, setup } = plan.run_of(new);
        let mut earlier = self.verdicts.remove(&setup);
        let left_behind = earlier.take_if(|it| it.0 != digest);
        let again = earlier.and_then(|(_, earlier)| {
            earlier.against(&old.program, &before, &new.program, model, options)
        });
        let mut verdict = match again {
            Some(verdict) => verdict,
            None => judge(
                &old.program,
                &before,
                &new.program,
                model,
                options,
                plan.depth,
                progress,
            )
            .map_err(blame_option)?,
        };
        if before.failures.is_empty() && verdict.may_fix(&before, &new.program, model) {
            before = self.explore(old, &old_plan, true, progress)?;
            verdict.find_fixed(&old.program, &before, &new.program, model);
        }

        // A series seldom comes back to code that it has left.
        if let Some((digest, _)) = left_behind {
            let setup = setup.clone();
            self.reports.remove(&Run { digest, setup });
        }

        let next = plan.for_old_code(new);
        if next.options.dynamic == options.dynamic {
            let mut report = verdict.report.clone();
            report.failures.clear();
            let known = Known {
                report,
                effort: None,
            };
            self.reports.insert(next.run_of(new), known);
        }
        if self.keeps_verdicts {
            self.verdicts.insert(setup, (digest, verdict.clone()));
        }
        Ok((before, verdict))
    }

    fn explore(
        &mut self,
        code: &Decoded,
        plan: &Plan,
        explains: bool,
        progress: Progress,
    ) -> Result<Report> {
        let Plan { model, options, .. } = plan;
        let known = match self.reports.entry(plan.run_of(code)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let report = run_cases(&code.program, model, options, plan.depth, progress);
                entry.insert(Known {
                    report: report.map_err(blame_option)?,
                    effort: None,
                })
            }
        };
        if explains && known.effort != Some(options.effort) {
            known.report.explain(&code.program, model, options.effort);
            known.effort = Some(options.effort);
        }
        Ok(known.report.clone())
    }

    /// What a run has left unchecked. Where there is old code, the emulator's verdict says most of it.
    fn doubts(
        &self,
        sides: &Sides,
        outcome: &Outcome,
    ) -> impl Iterator<Item = &'static str> + use<> {
        let report = &outcome.report;
        let program = &sides.new.program;
        let any = |count: fn(&Part) -> u64| report.parts.iter().any(|part| count(part) != 0);
        // The verdict leaves its doubts out once something is worse, which the user may yet allow.
        let is_alone = sides.old.is_none() || outcome.findings.iter().any(Found::counts);
        let was_proved = outcome.before.as_ref().is_none_or(Report::is_proved);
        let needs_proof = report.proof.is_some() && (was_proved || self.settings.needs_proof);

        let has_unrun_code = report
            .coverage
            .gaps(program)
            .iter()
            .any(|(_, gap)| *gap == Gap::NeverRan);
        let is_undecided = |found: &Found| found.age == Some(Age::Undecided);
        let doubts = [
            (
                is_alone && any(|part| part.skipped) && report.proof.is_none(),
                "cases were skipped, since most of the first ones never ended",
            ),
            (
                is_alone && any(|part| part.ended_early) && has_unrun_code,
                "a finding ends cases early, and some of the code never ran",
            ),
            (
                needs_proof && !report.is_proved() && report.unmodelled.is_none(),
                "the proof is incomplete",
            ),
            (
                outcome.findings.iter().any(is_undecided),
                "the baseline is a report of cwsr 0.1, which lacks the old code, so a finding that has \
                 grown cannot be seen; give the old tree or header as --baseline, or store a new report of it",
            ),
        ];
        doubts
            .into_iter()
            .filter_map(|(holds, doubt)| holds.then_some(doubt))
    }
}

impl Sides<'_> {
    pub fn serve_dynamic_vgprs(&self) -> bool {
        let mut both = self.old.into_iter().chain([self.new]);
        matches!(self.new.handler.origin, Origin::Builtin { .. })
            || both.any(|side| side.program.serves_dynamic_vgprs())
    }

    /// Whether the old code never had to deal with such a case.
    pub fn is_new_feature(&self, is_dynamic: bool) -> bool {
        self.old
            .is_none_or(|old| is_dynamic && !old.program.serves_dynamic_vgprs())
    }
}

impl Plan {
    fn run_of(&self, code: &Decoded) -> Run {
        let handler = &code.handler;
        // These only say what is made of the cases.
        let mut options = self.options.clone();
        options.effort = Effort::Trace;
        options.checks_changes = false;
        options.lists_known = false;
        let setup = format!(
            "{} {:?} {:?} {options:?} {:?}",
            handler.array, handler.limit_bytes, self.model, self.depth
        );
        Run {
            digest: handler.digest(),
            setup: Setup(setup),
        }
    }

    fn for_old_code(&self, old: &Decoded) -> Plan {
        let mut plan = self.clone();
        // What it does to waves that it never claimed to take is no fault, and excuses nothing.
        plan.options.dynamic &= old.program.serves_dynamic_vgprs();
        plan.options.effort = self.old_effort;
        plan
    }

    pub fn with(&self, switch: Switch, depth: Depth) -> Plan {
        let mut plan = self.clone();
        plan.model = switch.turned(&self.model);
        plan.depth = depth;
        plan.options.checks_changes = false;
        plan.options.effort = self.old_effort;
        plan.old_effort = Effort::Trace;
        plan
    }
}
