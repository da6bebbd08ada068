//! Runs one case in every order, visiting each machine state once.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::examples::Symptom;
use super::worker::{Outcome, Worker};
use crate::case::{Case, Schedule};
use crate::fault::{Observation, Unmodelled};
use crate::machine::Machine;
use crate::vocabulary::Choice;

/// Far more than a handler with a few barriers needs. It keeps time and memory bounded.
const MAX_STATES: usize = 400_000;

/// A state from which some choices have yet to be tried.
struct Fork<'a> {
    machine: Box<Machine<'a>>,
    /// The turns that led to it.
    depth: usize,
    choices: Vec<Choice>,
}

impl<'a> Fork<'a> {
    fn new(machine: Box<Machine<'a>>, depth: usize) -> Self {
        Fork {
            choices: machine.choices().iter().collect(),
            machine,
            depth,
        }
    }
}

/// Runs a case in every order on plain numbers, and takes in one run for each symptom.
pub(super) fn explore(worker: &mut Worker, case: &Case) -> Outcome {
    let mut outcome = walk(worker, case);
    outcome.has_examiner_found = match outcome.failing_orders.is_empty() {
        true => {
            worker.take_coverage(true);
            worker.follow(case).has_examiner_found
        }
        false => replay(worker, &outcome.failing_orders).has_examiner_found,
    };
    outcome
}

/// Takes in the walk that has just ended, and the runs on plain numbers of its failing orders.
pub(super) fn replay(worker: &mut Worker, failing_orders: &[Case]) -> Outcome {
    worker.take_coverage(false);
    let mut all = Outcome::default();
    for case in failing_orders {
        let outcome = worker.follow(case);
        all.has_examiner_found |= outcome.has_examiner_found;
        for (item, damage) in outcome.seen.items {
            all.seen.count(item, damage);
        }
    }
    all
}

/// Gives all that is wrong in any order. To a domain this is all one run, so a path through it
/// holds for every order.
pub(super) fn walk(worker: &mut Worker, case: &Case) -> Outcome {
    let scheduled = |turns: &[Choice]| Case {
        schedule: Schedule(turns.to_vec()),
        ..case.clone()
    };
    let start = Machine::new(worker.runner.program, worker.runner.model, case);
    let mut seen = Observation::default();
    let mut failing = BTreeMap::new();
    let mut states = FxHashSet::default();
    let mut turns = Vec::new();
    let mut forks = vec![Fork::new(Box::new(start), 0)];
    while let Some(Fork {
        mut machine,
        depth,
        mut choices,
    }) = forks.pop()
    {
        let Some(choice) = choices.pop() else {
            continue;
        };
        if !choices.is_empty() {
            forks.push(Fork {
                machine: machine.clone(),
                depth,
                choices,
            });
        }
        turns.truncate(depth);
        turns.push(choice);
        machine.step(choice, &mut worker.runner.recorder);
        for fault in machine.observation.faults.drain(..) {
            failing
                .entry(Symptom::of(&fault))
                .or_insert_with(|| scheduled(&turns));
            seen.report(fault);
        }
        let too_many = || Unmodelled {
            site: machine.hardware.waves[0].pc,
            what: format!("a case with more than {MAX_STATES} states"),
        };
        let unmodelled = machine.observation.unmodelled.clone();
        if let Some(unmodelled) = unmodelled.or_else(|| (states.len() >= MAX_STATES).then(too_many))
        {
            worker
                .collector
                .unmodelled
                .get_or_insert((unmodelled.clone(), scheduled(&turns)));
            seen.unmodelled = Some(unmodelled);
            break;
        }
        if states.insert(machine.digest()) {
            forks.push(Fork::new(machine, turns.len()));
        }
    }
    worker.collector.figures.states += states.len() as u64;
    Outcome {
        seen,
        has_examiner_found: false,
        failing_orders: failing.into_values().collect(),
    }
}
