//! One fault in one case, with where the slice puts it and what it needs.

use std::cell::Cell;
use std::mem::{Discriminant, discriminant};

use super::shrink::{Criteria, Keeps, Recheck, Scrutiny, Shrinker};
use super::slice::{Reason, Slice};
use crate::case::Case;
use crate::fault::{Fault, Item, Observation};
use crate::program::Program;
use crate::trace::Recording;
use crate::vocabulary::{Model, Site};

/// For one symptom. A run that never ends would be traced again for each try.
const MAX_TRACED_STEPS: usize = 200_000;

#[derive(Clone)]
pub(super) struct Symptom {
    pub case: Case,
    pub fault: Fault,
    /// The slice's culprit, or else where the fault shows.
    pub wave: usize,
    pub site: Site,
    pub reason: Option<Reason>,
    /// The instructions that handle the wrong value, or the one that belongs in its place.
    pub way: Vec<Site>,
    /// The branch by which a restore turned into a save on the way.
    pub bypass: Option<Site>,
    /// All the faults of the case.
    pub company: Vec<Fault>,
    /// `None` until the case has been shrunk.
    pub trigger: Option<Vec<String>>,
}

/// What makes the symptoms of two cases the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    item: Item,
    shown_at: Option<Site>,
    reason: Option<Discriminant<Reason>>,
    site: Site,
}

impl Symptom {
    /// `run` is that of `case`, unless it was too long to keep.
    pub fn new(case: &Case, run: Option<&Recording>, fault: &Fault) -> Symptom {
        let mut symptom = Symptom {
            case: case.clone(),
            fault: fault.clone(),
            wave: fault.wave,
            site: fault.site,
            reason: None,
            way: Vec::new(),
            bypass: None,
            company: Vec::new(),
            trigger: None,
        };
        let Some(slice) = run.and_then(|run| Slice::new(run, fault)) else {
            return symptom;
        };
        let run = slice.run;
        if let Some(culprit) = slice.culprit {
            symptom.wave = run.steps()[culprit.step].wave.unwrap_or(fault.wave);
            symptom.site = run.site(culprit.step);
            symptom.reason = Some(culprit.reason);
        }
        symptom
            .way
            .extend(slice.focus.iter().map(|&step| run.site(step)));
        symptom.bypass = slice.bypass().map(|step| run.site(step));
        symptom
            .company
            .clone_from(&run.observer.machine.observation.faults);
        symptom
    }

    pub fn item(&self) -> Item {
        self.fault.item()
    }

    pub fn identity(&self) -> Identity {
        Identity {
            item: self.item(),
            // Any access can be the first beyond the boundary.
            shown_at: (!self.is_carry()).then_some(self.fault.site),
            reason: self.reason.as_ref().map(discriminant),
            site: self.site,
        }
    }

    fn is_carry(&self) -> bool {
        matches!(self.reason, Some(Reason::HighWord(_)))
    }

    /// False if its run was too long to keep.
    pub fn is_traced(&self) -> bool {
        !self.company.is_empty()
    }

    pub fn is_conclusive(&self) -> bool {
        self.reason.is_some_and(Reason::is_conclusive)
    }

    pub fn has_reason_of(&self, other: &Symptom) -> bool {
        self.identity().reason == other.identity().reason
    }

    /// Whether one of two slices comes to the place of the other.
    pub fn meets(&self, other: &Symptom) -> bool {
        let is_on_way =
            |one: &Symptom, other: &Symptom| one.reason.is_some() && other.way.contains(&one.site);
        self.site == other.site || is_on_way(self, other) || is_on_way(other, self)
    }

    /// Where a slice finds nothing definite, the nearest that it comes can vary with the sizes.
    fn is_variant_of(&self, other: &Symptom) -> bool {
        let is_vague = |it: &Symptom| it.reason.is_some() && !it.is_conclusive();
        is_vague(self)
            && is_vague(other)
            && self.fault.site == other.fault.site
            && self.meets(other)
    }

    /// The symptoms of the same item in another case.
    fn alike(
        &self,
        program: &Program,
        model: &Model,
        case: &Case,
        steps: &Cell<usize>,
    ) -> Vec<Symptom> {
        let run = Recording::new(program, model, case);
        steps
            .update(|so_far| so_far + run.as_ref().map_or(MAX_TRACED_STEPS, |it| it.steps().len()));
        let faults = run.iter().flat_map(|run| run.observer.faults());
        let alike = faults.filter(|it| it.0.item() == self.item());
        alike
            .map(|it| Symptom::new(case, run.as_ref(), it.0))
            .collect()
    }

    /// The same symptom in the smallest case that is found for it, with its trigger.
    pub fn shrunk(&self, program: &Program, model: &Model, keeps: &Keeps) -> Symptom {
        let item = self.item();
        let traced = Cell::new(0);
        let can_trace = || traced.get() < MAX_TRACED_STEPS;
        // Which addition carries depends only on where the boundary lies.
        let is_same = |other: &Symptom| match self.is_carry() {
            true => other.is_carry() && other.fault.site == self.fault.site,
            false => other.identity() == self.identity() || !self.is_traced(),
        };
        let same_in = |case: &Case| {
            let alike = self.alike(program, model, case, &traced);
            let same = alike.iter().find(|it| is_same(it));
            same.or_else(|| alike.iter().find(|it| it.is_variant_of(self)))
                .cloned()
        };
        let fails = |case: &Case, seen: &Observation| {
            let mut faults = seen.faults.iter().filter(|it| it.item() == item);
            faults.any(|it| {
                it.site == self.fault.site && it.is_far_astray() == self.fault.is_far_astray()
            }) && keeps(case, item, Scrutiny::Brief)
        };
        // Tracing is slow, and a symptom seldom has two causes.
        let rechecks = [Recheck::None, Recheck::OtherLength, Recheck::All];
        let shrunk = rechecks.into_iter().find_map(|recheck| {
            let criteria = Criteria {
                fails: &fails,
                culprit: (self.reason.is_some() && !self.is_carry()).then_some(self.site),
                has_cause: &|case| can_trace() && same_in(case).is_some(),
                recheck,
            };
            same_in(&Shrinker::new(program, model, &self.case, criteria).shrink())
        });
        let Some(shrunk) = shrunk.filter(|it| keeps(&it.case, item, Scrutiny::Full)) else {
            return self.clone();
        };

        // A condition is not needed if the same mistake is made without it, wherever that is.
        let is_same_mistake = |case: &Case| {
            let mut alike = self.alike(program, model, case, &traced).into_iter();
            alike.any(|it| it.has_reason_of(&shrunk))
        };
        let criteria = Criteria {
            fails: &|_, seen| seen.has(item),
            culprit: None,
            has_cause: &|case| !can_trace() || is_same_mistake(case),
            recheck: Recheck::All,
        };
        let original = (!is_same(&shrunk)).then_some(&self.case);
        let trigger = Shrinker::new(program, model, &shrunk.case, criteria).trigger(original);
        Symptom { trigger, ..shrunk }
    }
}
