//! A case that has been run to its end, and the little of its history that is kept.

use anyhow::{Result, ensure};
use cwsr_emulator::{
    Case, Counts, Coverage, Finding, Milestone, Model, Replay, Site, Step, Unmodelled,
};
use serde_json::{Value, json};

use crate::output::{self, BAD, GOOD};
use crate::status::Status;
use crate::verify::explain::Subject;
use crate::verify::json;

/// Steps, writes and milestones together. Each takes about 100 bytes while a case is replayed.
const MAX_HISTORY: usize = 4_000_000;

/// Steps are numbered from 1, so the number of a step is also how many are done after it.
pub struct Run<'a> {
    pub subject: Subject<'a>,
    pub model: &'a Model,
    pub case: &'a Case,
    /// Who acts in each step.
    pub moves: Vec<Move>,
    /// Each with the number of its step.
    pub milestones: Vec<(usize, Milestone)>,
    /// Each with the number of the step at which it shows.
    pub findings: Vec<(usize, Finding)>,
    pub missed_events: Vec<String>,
    pub unmodelled: Option<Unmodelled>,
    pub counts: Counts,
    pub coverage: Coverage,
    start: Replay<'a>,
}

/// A step without its effects.
#[derive(Clone, Copy)]
pub struct Move {
    /// `None` for an event.
    pub wave: Option<usize>,
    pub site: Option<Site>,
}

impl<'a> Run<'a> {
    /// Fails with a [`cwsr_emulator::CaseError`] if the chip cannot produce the case.
    pub fn new(subject: Subject<'a>, model: &'a Model, case: &'a Case) -> Result<Self> {
        let start = Replay::new(subject.program, model, case)?;
        let (mut replay, mut size) = (start.clone(), 0);
        while let Some(step) = replay.step() {
            size += 1 + step.flows.len() + step.milestones.len();
            ensure!(
                size <= MAX_HISTORY,
                "the history of this case is over the limit of {MAX_HISTORY} steps and writes; \
                 give it fewer waves or preemptions"
            );
        }
        let steps = replay.history().iter();
        let milestones = (1..).zip(steps.clone()).flat_map(|(number, step)| {
            (step.milestones.iter()).map(move |milestone| (number, milestone.clone()))
        });
        Ok(Run {
            subject,
            model,
            case,
            moves: (steps.map(|&Step { wave, site, .. }| Move { wave, site })).collect(),
            milestones: milestones.collect(),
            findings: replay.findings(),
            missed_events: replay.missed_events(),
            unmodelled: replay.unmodelled().cloned(),
            counts: replay.counts(),
            coverage: replay.coverage().clone(),
            start,
        })
    }

    /// The same run, before its first step.
    pub fn restart(&self) -> Replay<'a> {
        self.start.clone()
    }

    pub fn check_wave(&self, wave: usize) -> Result<()> {
        let last = self.case.wave_count() - 1;
        ensure!(wave <= last, "there is no wave {wave}; the last is {last}");
        Ok(())
    }

    /// The waves that the findings name, first mention first.
    pub fn suspects(&self) -> Vec<usize> {
        let mut waves = Vec::new();
        for (_, finding) in &self.findings {
            let noted = finding.notes.iter().map(|note| note.wave);
            for wave in [finding.wave].into_iter().chain(noted) {
                if !waves.contains(&wave) {
                    waves.push(wave);
                }
            }
        }
        waves
    }

    pub fn status(&self) -> Status {
        if self.unmodelled.is_some() {
            Status::NotModelled
        } else if self.findings.is_empty() && self.missed_events.is_empty() {
            Status::Success
        } else {
            Status::Failure
        }
    }

    /// The findings, and whatever else keeps the run from being a pass.
    pub fn problems(&self) -> String {
        let subject = self.subject;
        let mut text = String::new();
        for (step, finding) in &self.findings {
            text += &subject.finding(finding, false, &[("shows at", format!("step {step}"))]);
            text.push('\n');
        }
        text.extend(
            self.unmodelled
                .iter()
                .map(|what| subject.unmodelled(what) + "\n"),
        );
        for event in &self.missed_events {
            text += &output::wrapped("never happened: ", "    ", event);
        }
        text
    }

    pub fn verdict(&self) -> String {
        let verdict = match self.status() {
            Status::NotModelled => "No verdict: the model lacks something.".to_owned(),
            Status::Success => "No findings.".to_owned(),
            _ if self.findings.is_empty() => {
                "Not a pass: the case did not play out as written.".to_owned()
            }
            _ => format!("{}.", output::counted(self.findings.len(), "finding")),
        };
        let style = if self.status() == Status::Success {
            GOOD
        } else {
            BAD
        };
        let Counts {
            saves,
            failed_allocations,
            bypasses,
            ..
        } = self.counts;
        let counts = format!(
            "Saves: {saves}, failed allocations: {failed_allocations}, bypasses: {bypasses}."
        );
        output::wrapped(
            "",
            "",
            &format!("{} {counts}", output::paint(style.bold(), verdict)),
        )
    }

    /// The fields that `verify --json` has too mean the same here. `file` is the case's.
    pub fn to_json(&self, file: &str) -> Value {
        let subject = self.subject;
        let findings = self.findings.iter().map(|(step, finding)| {
            json::extended(
                json::finding(subject, finding),
                json!({ "case": file, "step": step }),
            )
        });
        let scenario = self.case.scenario().map(|name| {
            json!({ "name": name, "cases": 1, "failed": u8::from(!self.findings.is_empty()) })
        });
        let whole = json!({
            "target": subject.handler.target.name(),
            "sha256": subject.handler.digest(),
            "passed": self.status() == Status::Success,
            "cases": 1,
            "steps": self.moves.len(),
            "scenarios": Vec::from_iter(scenario),
            "findings": findings.collect::<Vec<_>>(),
            "missed_events": self.missed_events,
            "unmodelled": self.unmodelled.as_ref().map(|what| json::unmodelled(subject, what)),
        });
        json::extended(whole, json!(self.counts))
    }
}
