//! What running one array's code has shown, with what the user has allowed.

use std::path::PathBuf;

use cwsr_emulator::{BlockSize, Counts, Part, Replay, Warning};
use serde::Serialize;

use super::allowance::Allowance;
use super::behaviour::Behaviour;
use super::figures::{Coverage, GapAt, Proof};
use super::finding::{Record, UnmodelledRecord};
use super::place::At;
use crate::input::array::ArrayName;
use crate::input::decoded::DecodedHandler;
use crate::review::{Age, Dependence, Found, Switch, Trial, display_name};
use crate::status::Status;

/// Programs read these fields, so they may be added to but not changed.
#[derive(Serialize)]
pub struct ArrayRun {
    #[serde(skip)]
    pub trial: Trial,
    pub array: ArrayName,
    pub target: &'static str,
    pub header_matches: Option<bool>,
    pub sha256: String,
    /// The words, which make the report a baseline.
    pub code: String,
    pub second_level: Option<Coverage>,
    pub block_size: BlockSize,
    pub scratch_reserve: u32,
    pub assume: Vec<Switch>,
    pub switches: Vec<Switch>,
    pub relies_on: Vec<Switch>,
    pub dynamic: bool,
    pub cases: u64,
    pub checked_nothing: bool,
    #[serde(flatten)]
    pub counts: Counts,
    pub scenarios: Vec<Part>,
    /// One for each of the trial's.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Warned>,
    pub unmodelled: Option<UnmodelledRecord>,
    #[serde(skip)]
    pub unmodelled_case: Option<PathBuf>,
    pub doubts: Vec<String>,
    /// Where the model of the chip rests on no guide.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<&'static str>,
    /// Added code that never ran, unless that is allowed.
    pub unreached: Vec<At>,
    pub added_instructions: usize,
    pub added_gaps: Vec<GapAt>,
    pub coverage: Coverage,
    pub proof: Option<Proof>,
    pub behaviour: Option<Behaviour>,
    /// Those that accept something here.
    #[serde(skip)]
    pub allowances_used: Vec<Allowance>,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub record: Record,
    pub array: ArrayName,
    pub status: Option<Age>,
    pub allowed: bool,
    pub dependence: Option<Dependence>,
    pub rests_on_guess: bool,
    /// The file of its case, once that is saved.
    pub case: Option<PathBuf>,
    pub cases: u64,
    pub cases_before: u64,
    /// What its case does on the side that lacks it, as a predicate: "passes".
    pub other_side: Option<String>,
    pub worse: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Warned {
    pub kind: Warning,
    pub message: &'static str,
    pub at: Vec<At>,
    pub allowed: bool,
}

impl ArrayRun {
    pub fn new(trial: Trial, allowances: &[Allowance]) -> ArrayRun {
        let subject = trial.new.subject();
        let handler = subject.handler;
        let report = &trial.report;
        let model = &trial.model;
        let mut allowances_used = Vec::new();
        let mut allows = |allowance: Allowance| {
            let is_given = allowances.contains(&allowance);
            allowances_used.extend(is_given.then_some(allowance));
            is_given
        };
        let finding = |found| Finding::new(&trial, found, is_allowed(&trial, found, &mut allows));
        let findings = Vec::from_iter(trial.findings.iter().map(finding));
        let warned = |&kind: &Warning| {
            let at = Vec::from_iter(
                trial
                    .warned(kind)
                    .into_iter()
                    .map(|site| At::new(subject, site)),
            );
            (!at.is_empty()).then(|| Warned {
                kind,
                message: warning_text(kind),
                at,
                allowed: allows(Allowance::Warning(kind)),
            })
        };
        let warnings = Vec::from_iter(Warning::ALL.iter().filter_map(warned));
        let unreached = trial
            .unreached
            .iter()
            .filter(|_| !allows(Allowance::Unreached));
        let unreached = Vec::from_iter(unreached.map(|&site| At::new(subject, site)));

        let mut counts = Counts::default();
        report.parts.iter().for_each(|part| counts += part.counts);
        let cases = report.parts.iter().map(|part| part.cases).sum();
        let coverage = Coverage::new(subject, subject.first_level(), &report.coverage);
        let added = trial.added();
        let added_gaps = coverage
            .gaps
            .iter()
            .filter(|gap| added.contains(&gap.at.site));
        let mut run = ArrayRun {
            array: handler.array.clone(),
            target: handler.target.name(),
            header_matches: handler.matches_header,
            sha256: handler.digest(),
            code: Vec::from_iter(handler.words.iter().map(|word| format!("{word:08x}"))).join(" "),
            second_level: Coverage::of_second_level(subject, &report.coverage),
            block_size: model.block_size,
            scratch_reserve: model.scratch_reserve_bytes(),
            assume: model.assume.iter().copied().map(Switch::Assume).collect(),
            switches: trial.switches.clone(),
            relies_on: trial.relies_on.clone(),
            dynamic: trial.is_dynamic,
            cases,
            checked_nothing: cases == 0,
            counts,
            scenarios: report.parts.clone(),
            findings,
            warnings,
            unmodelled: (report.unmodelled.as_ref())
                .map(|(what, _)| UnmodelledRecord::new(subject, what)),
            unmodelled_case: None,
            doubts: trial.doubts.clone(),
            caveats: trial.new.program.caveats(trial.is_dynamic),
            unreached,
            added_instructions: added.len(),
            added_gaps: added_gaps.cloned().collect(),
            coverage,
            proof: Proof::new(subject, report),
            behaviour: (trial.behaviour.as_ref().zip(trial.old.as_ref()))
                .map(|(it, (old, _))| Behaviour::new([old.subject(), subject], it)),
            allowances_used,
            trial,
        };
        let passes = run.status() == Status::Success;
        if let Some(proof) = &mut run.proof {
            proof.proved &= passes;
        }
        run
    }

    pub fn subject(&self) -> DecodedHandler<'_> {
        self.trial.new.subject()
    }

    pub fn name(&self) -> String {
        display_name(&self.trial.new.handler)
    }

    /// A finding is a verdict, whatever else is left in doubt.
    pub fn status(&self) -> Status {
        let is_open = !self.doubts.is_empty() || !self.unreached.is_empty();
        if self.unmodelled.is_some() {
            Status::NotModelled
        } else if self.findings.iter().any(Finding::fails) {
            Status::Failure
        } else if is_open || self.findings.iter().any(Finding::stands) {
            Status::NotModelled
        } else {
            Status::Success
        }
    }
}

impl Finding {
    fn new(trial: &Trial, found: &Found, allowed: bool) -> Finding {
        let failure = &found.failure;
        let before = trial.old.as_ref();
        Finding {
            record: Record::new(trial.subject_of(found), &failure.finding),
            array: trial.new.handler.array.clone(),
            status: found.age,
            allowed,
            dependence: found.dependence.clone(),
            rests_on_guess: found.rests_on_guess,
            case: None,
            cases: failure.cases,
            cases_before: before.map_or(0, |(_, report)| report.cases_like(&failure.finding)),
            other_side: other_side(trial, found),
            worse: (found.age == Some(Age::Worse))
                .then_some("in this case, the old code gets right some of what is now wrong"),
        }
    }

    /// Whether it is neither allowed nor excused by the old code.
    pub fn stands(&self) -> bool {
        !self.allowed && matches!(self.status, None | Some(Age::New | Age::Worse))
    }

    /// Whether it gives status 1.
    pub fn fails(&self) -> bool {
        self.stands() && !self.rests_on_guess
    }
}

fn is_allowed(trial: &Trial, found: &Found, allows: &mut impl FnMut(Allowance) -> bool) -> bool {
    let subject = trial.new.subject();
    let own = &found.failure.finding;
    let line = |site| subject.origin(site).map(|it| (it.file, it.line));
    // The same thing may be wrong at several expansions of one source line.
    let is_copy = |other: &&cwsr_emulator::Finding| {
        let is_same_line = line(own.site).is_some() && line(own.site) == line(other.site);
        own.id == other.id || own.item == other.item && is_same_line
    };
    let all = trial.findings.iter().map(|other| &other.failure.finding);
    let mut copies = all.filter(is_copy);
    let needs = found.dependence.as_ref().filter(|it| !it.holds_by_default);
    let is_accepted = |switch: &Switch, allows: &mut dyn FnMut(Allowance) -> bool| matches!(*switch, Switch::Assume(switch) if allows(Allowance::Switch(switch)));
    found.age != Some(Age::Fixed)
        && (own
            .symptoms
            .iter()
            .all(|symptom| allows(Allowance::Kind(symptom.kind)))
            || copies.any(|copy| allows(Allowance::Finding(copy.id.clone())))
            || needs.is_some_and(|needs| needs.switches.iter().all(|it| is_accepted(it, allows))))
}

fn other_side(trial: &Trial, found: &Found) -> Option<String> {
    let (old, _) = trial.old.as_ref()?;
    let case = &found.failure.case;
    match found.age? {
        Age::Fixed => return Some("passes".to_owned()),
        Age::New | Age::Worse => {}
        Age::Undecided | Age::AlreadyThere => return None,
    }
    if case.is_dynamic() && !old.program.serves_dynamic_vgprs() {
        return Some("has dynamic VGPRs, for which that handler has no code".to_owned());
    }
    let mut replay = Replay::new(&old.program, &found.model, case).ok()?;
    replay.finish();
    let ids = Vec::from_iter(replay.findings().into_iter().map(|(_, finding)| finding.id));
    Some(match replay.unmodelled() {
        Some(_) => "meets something that is not modelled".to_owned(),
        None if ids.is_empty() => "passes".to_owned(),
        None => format!("fails in another way, with {}", ids.join(", ")),
    })
}

fn warning_text(warning: Warning) -> &'static str {
    match warning {
        Warning::CuScope => {
            "data that crosses a save is moved with a scope narrower than the device; it is safe only \
             if the caches are flushed in between (try --assume stale-caches)"
        }
        Warning::Hazard => {
            "LLVM or the ISA guide keeps these instructions apart on this chip; the model lets them \
             give the right values"
        }
        Warning::OutOfRange => {
            "a register or a load lies beyond what the wave owns; the write is dropped, or the data is undefined"
        }
        Warning::StaleStatus => {
            "the saved STATUS has an EXECZ or VCCZ that is not the shader's; a debugger that steps a branch \
             may take the wrong way"
        }
        _ => {
            "an SGPR that a vector instruction has read is written and then read with no s_wait_alu; \
             whether that is safe is not known, and values are not corrupted here"
        }
    }
}
