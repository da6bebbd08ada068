//! Runs a handler again with each switch of the model turned.

use std::collections::HashMap;

use anyhow::Result;
use cwsr_emulator::{Assumption, Depth, Effort, Finding, Model};

use super::explorer::{Explorer, Outcome, Plan, Progress, Sides};
use super::switches::{Dependence, Switch};
use super::trial::{Age, Found};

/// In a search for regressions, a switch gets one case in this many.
const SHARE: u64 = 10;
/// But no fewer than this, or than half of a small run.
const MIN_SWITCH_CASES: u64 = 100;

/// The runs under other models.
pub(super) struct Turning {
    pub turned: Vec<Switch>,
    pub relies_on: Vec<Switch>,
    pub unmodelled_in: Model,
    /// For each finding, by its index, the switches under which it shows.
    seen: HashMap<usize, Vec<Switch>>,
}

impl Turning {
    pub fn new(model: &Model) -> Turning {
        Turning {
            turned: Vec::new(),
            relies_on: Vec::new(),
            unmodelled_in: model.clone(),
            seen: HashMap::new(),
        }
    }

    pub fn all(
        &mut self,
        explorer: &mut Explorer,
        sides: &Sides,
        plan: &Plan,
        depth: Depth,
        outcome: &mut Outcome,
        progress: Progress,
    ) -> Result<()> {
        let by_default = outcome.findings.len();
        self.turned = Switch::open(&sides.new.program, &plan.model);
        for switch in self.turned.clone() {
            let plan = plan.with(switch, depth);
            let other = explorer.run(sides, &plan, progress)?;
            outcome.report.coverage.merge(&other.report.coverage);
            if outcome.report.unmodelled.is_none() {
                outcome.report.unmodelled = other.report.unmodelled;
                self.unmodelled_in = plan.model;
            }
            // Under a switch, the findings that it brings are apt to end cases on both sides.
            if sides.old.is_none() {
                let doubts = other.doubts.iter();
                outcome
                    .doubts
                    .extend(doubts.map(|doubt| format!("with {switch}, {doubt}")));
            }
            for found in other.findings {
                if found.age != Some(Age::Fixed) {
                    self.add(&mut outcome.findings, found, switch);
                }
            }
        }
        for (index, found) in outcome.findings.iter_mut().enumerate() {
            if found.age != Some(Age::Fixed) {
                found.dependence = Some(self.dependence(index, index < by_default));
            }
        }
        Ok(())
    }

    pub fn for_regressions(
        &mut self,
        explorer: &mut Explorer,
        sides: &Sides,
        plan: &Plan,
        outcome: &mut Outcome,
        progress: Progress,
    ) -> Result<()> {
        let failing = outcome.findings.iter().filter(|found| found.counts());
        let failing = Vec::from_iter(failing.flat_map(|found| items(&found.failure.finding)));
        let has_new_feature = sides.is_new_feature(plan.options.dynamic);
        let is_further = |found: &Found| {
            // In a new feature, what the old code gets wrong too is a fault of the rest.
            let is_inherited = found.age == Some(Age::Worse)
                && sides.is_new_feature(found.failure.case.is_dynamic());
            found.counts() && !is_inherited && !failing.contains(&found.failure.finding.item)
        };
        // A patch that fails as it is needs no second reason.
        if !failing.is_empty() && !has_new_feature {
            return Ok(());
        }
        if has_new_feature && plan.options.dynamic {
            self.turned.push(Switch::other_block_size(&plan.model));
        }
        self.turned
            .extend(Switch::open(&sides.new.program, &plan.model));
        // These only take cases away.
        let lenient = [Assumption::NoHostTraps, Assumption::SpareBitsZero].map(Switch::Assume);
        self.turned.retain(|switch| !lenient.contains(switch));

        // A fix lets more runs come to code that has always relied on a guess.
        let has_fix = outcome
            .findings
            .iter()
            .any(|found| found.age == Some(Age::Fixed));
        let known = outcome.before.iter().flat_map(|report| &report.failures);
        let known = Vec::from_iter(known.flat_map(|failure| items(&failure.finding)));
        let is_old_reliance = |found: &Found| {
            has_fix && found.age == Some(Age::Worse) && !known.contains(&found.failure.finding.item)
        };

        let mut guessed = Vec::new();
        for switch in self.turned.clone() {
            let mut plan = plan.with(switch, Depth::Sample);
            plan.options.lists_known = false;
            let cases = plan.options.cases;
            plan.options.cases = cases
                .div_ceil(SHARE)
                .max(cases.div_ceil(2).min(MIN_SWITCH_CASES));
            let effort = std::mem::replace(&mut plan.options.effort, Effort::Trace);
            if !explorer
                .run(sides, &plan, progress)?
                .findings
                .iter()
                .any(is_further)
            {
                continue;
            }
            // What a new feature relies on is only named, and needs no search for its cause.
            plan.options.effort = if has_new_feature {
                Effort::Shrink
            } else {
                effort
            };
            let findings = explorer.run(sides, &plan, progress)?.findings;
            for found in findings.into_iter().filter(is_further) {
                let is_new_feature = sides.is_new_feature(found.failure.case.is_dynamic());
                if !is_new_feature && !is_old_reliance(&found) {
                    self.add(&mut guessed, found, switch);
                } else if needs(&found, switch) && !self.relies_on.contains(&switch) {
                    self.relies_on.push(switch);
                }
            }
        }
        for (index, mut found) in guessed.into_iter().enumerate() {
            found.dependence = Some(self.dependence(index, false));
            found.rests_on_guess = true;
            push_with_own_id(&mut outcome.findings, found);
        }
        Ok(())
    }

    fn add(&mut self, findings: &mut Vec<Found>, found: Found, switch: Switch) {
        let same = findings
            .iter()
            .position(|known| known.is_same(&found.failure.finding));
        self.seen
            .entry(same.unwrap_or(findings.len()))
            .or_default()
            .push(switch);
        match same {
            Some(index) if found.counts() && !findings[index].counts() => findings[index] = found,
            Some(_) => {}
            None => push_with_own_id(findings, found),
        }
    }

    fn dependence(&self, index: usize, holds_by_default: bool) -> Dependence {
        let seen = self.seen.get(&index).map_or(&[][..], Vec::as_slice);
        Dependence::new(holds_by_default, seen, &self.turned)
    }
}

/// Whether a finding goes away without a switch, and is not one that other cases would show anyway.
fn needs(found: &Found, switch: Switch) -> bool {
    let mut guesses = found.failure.finding.guesses.iter();
    matches!(switch, Switch::BlockSize(_))
        || guesses.any(|it| it.is_on && Switch::Assume(it.switch) == switch)
}

/// All that a finding gets wrong.
fn items(finding: &Finding) -> Vec<String> {
    finding
        .symptoms
        .iter()
        .map(|symptom| symptom.item.clone())
        .collect()
}

/// Two runs may give one id to two findings.
fn push_with_own_id(findings: &mut Vec<Found>, mut found: Found) {
    let first = found.failure.finding.id.clone();
    for number in 2.. {
        let id = &mut found.failure.finding.id;
        if findings.iter().all(|known| known.failure.finding.id != *id) {
            break;
        }
        *id = format!("{first}-{number}");
    }
    findings.push(found);
}
