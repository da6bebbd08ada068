//! Gathers the cases of an exploration in which a handler looks worse than another, and confirms them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use rayon::prelude::*;

use super::failing_runs::{FailingRun, FailingRuns, Keeper};
use super::witness::{Conduct, Reference};
use crate::case::Case;
use crate::explain::Scrutiny;
use crate::explore::{Examiner, Examples, Harm, Rank, Runner, Symptom};
use crate::fault::{Fault, Item, Observation};
use crate::program::Program;

/// Of one item. The smallest cases have the likeliest races, and so are the surest.
const MAX_SUSPECTS: usize = 32;
const MAX_WITNESSES: usize = 4;

/// The order in which suspects are tried. A steady one needs no further proof.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    is_racy: bool,
    size: (usize, usize, u32),
    rank: Rank,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Charge {
    item: Item,
    /// Where it shows, unless it only follows from another fault.
    symptom: Option<Symptom>,
}

pub(super) struct Suspects<'a> {
    reference: &'a Reference<'a>,
    cases: Mutex<BTreeMap<Charge, BTreeMap<Order, Case>>>,
    /// The items that were wrong in a case which the old handler does not get through.
    unknown: Mutex<BTreeSet<Item>>,
    runs: Keeper,
}

/// What the suspects have turned out to be.
pub(super) struct Witnesses {
    pub examples: Examples,
    /// For each item of those examples, the items that it has made worse. Most stand for themselves.
    pub consequences: BTreeMap<Item, BTreeSet<Item>>,
    pub unknown: BTreeSet<Item>,
    pub runs: FailingRuns,
}

impl Examiner for Suspects<'_> {
    fn examine(&self, runner: &Runner, rank: Rank, case: &Case, seen: &Observation) -> bool {
        let Some(run) = FailingRun::new(runner, case, seen) else {
            return false;
        };
        if !self.is_known_as_bad(&run) {
            self.charge(rank, &run.case, &runner.missed_events, seen);
        }
        self.runs.add(rank, run);
        false
    }
}

impl<'a> Suspects<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        Suspects {
            reference,
            cases: Mutex::default(),
            unknown: Mutex::default(),
            runs: Keeper::new(),
        }
    }

    fn is_known_as_bad(&self, run: &FailingRun) -> bool {
        self.reference.is_known_as_bad(run.id, &run.case, &run.harm)
    }

    /// Runs the old handler on a case in which the new one has `seen` something wrong.
    fn charge(
        &self,
        rank: Rank,
        case: &Case,
        missed_events: &[(usize, usize)],
        seen: &Observation,
    ) {
        let old = self
            .reference
            .run(case, missed_events)
            .map(|it| Harm::of(&it));
        let order = Order {
            is_racy: !case.is_steady(),
            size: case.size(),
            rank,
        };
        for &(item, damage) in &seen.items {
            match self.reference.conduct(case, old.as_ref(), item, damage) {
                Conduct::AsBad => {}
                Conduct::Unknown => _ = self.unknown.lock().expect("no holder panics").insert(item),
                Conduct::Better => {
                    let fault = seen.faults.iter().find(|fault| fault.item() == item);
                    let charge = Charge {
                        item,
                        symptom: fault.map(Symptom::of),
                    };
                    let mut all = self.cases.lock().expect("no holder panics");
                    let cases = all.entry(charge).or_default();
                    cases.insert(order, case.clone());
                    if cases.len() > MAX_SUSPECTS {
                        cases.pop_last();
                    }
                }
            }
        }
    }

    /// Takes in the failing runs of an earlier exploration of `new`.
    pub fn examine_again(&self, new: &Program, runs: &BTreeMap<Rank, FailingRun>) {
        let runner = || Runner::new(new, self.reference.model);
        let open = runs
            .par_iter()
            .filter(|(_, run)| !self.is_known_as_bad(run));
        open.for_each_init(runner, |runner, (&rank, run)| {
            let seen = runner.follow(&run.case);
            self.charge(rank, &run.case, &runner.missed_events, &seen);
        });
    }

    pub fn confirm(self, new: &Program) -> Witnesses {
        let reference = self.reference;
        let suspects = Vec::from_iter(self.cases.into_inner().expect("no holder panics"));
        let confirmed: Vec<_> = (suspects.par_iter())
            .flat_map_iter(|(charge, cases)| {
                let cases = cases.iter().filter(|(_, case)| {
                    reference.is_witness(new, case, charge.item, Scrutiny::Full)
                });
                cases
                    .take(MAX_WITNESSES)
                    .map(move |(order, case)| (charge, order.rank, case))
            })
            .collect();
        let mut witnesses = Witnesses {
            examples: Examples::default(),
            consequences: BTreeMap::new(),
            unknown: self.unknown.into_inner().expect("no holder panics"),
            runs: self.runs.into_runs(),
        };
        let has_own_faults = confirmed.iter().any(|it| it.0.symptom.is_some());
        let mut runner = Runner::new(new, reference.model);
        // What only follows from another fault is told only if nothing else is worse.
        for (charge, rank, case) in confirmed
            .into_iter()
            .filter(|it| it.0.symptom.is_some() == has_own_faults)
        {
            let seen = runner.follow(case);
            for fault in culprits(
                &seen,
                reference.run(case, &runner.missed_events).as_ref(),
                charge.item,
            ) {
                witnesses
                    .examples
                    .add(rank, 0, case, [(fault, || case.clone())].into_iter());
                witnesses
                    .consequences
                    .entry(fault.item())
                    .or_default()
                    .insert(charge.item);
            }
        }
        witnesses
    }
}

/// The faults to which the growth of an item is laid: its own, but for those that do just what one
/// of the old handler's does; or else the fault that it follows from.
fn culprits<'s>(new: &'s Observation, old: Option<&Observation>, item: Item) -> Vec<&'s Fault> {
    let own = || new.faults.iter().filter(move |fault| fault.item() == item);
    let old_faults = || {
        old.iter()
            .flat_map(|old| &old.faults)
            .filter(|it| it.item() == item)
    };
    let fresh =
        Vec::from_iter(own().filter(|fault| old_faults().all(|it| it.damage != fault.damage)));
    if !fresh.is_empty() {
        return fresh;
    }
    if own().next().is_some() {
        return own().collect();
    }
    let related = new
        .faults
        .iter()
        .find(|fault| fault.item().concern == item.concern);
    Vec::from_iter(related.or(new.faults.first()))
}
