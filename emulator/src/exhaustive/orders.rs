//! Runs one case in every order, visiting each machine state once.

use std::collections::HashSet;

use crate::case::{Case, Schedule};
use crate::fault::{Fault, Unmodelled};
use crate::machine::{Buffers, Choice, Machine};
use crate::report::{Harvest, Rank};
use crate::runner::Runner;

/// Far more than a handler with a few barriers needs. It keeps time and memory bounded.
const MAX_STATES: usize = 400_000;

pub(super) fn explore(runner: &mut Runner, harvest: &mut Harvest, rank: Rank, case: &Case) {
    let start = Machine::new(runner.program, runner.model, case, &mut Buffers::default());
    let scheduled = |turns: &[Choice]| Case {
        schedule: Schedule(turns.to_vec()),
        ..case.clone()
    };
    let mut seen = HashSet::new();
    let mut witnesses: Vec<(Fault, Case)> = Vec::new();
    let mut turns = Vec::new();
    // Each entry is a machine, the turns that led to it, and the choices not yet tried from it.
    let mut forks = vec![(start.choices().iter().collect::<Vec<_>>(), 0, start)];
    while let Some((mut choices, depth, mut machine)) = forks.pop() {
        let Some(choice) = choices.pop() else {
            continue;
        };
        if !choices.is_empty() {
            forks.push((choices, depth, machine.clone()));
        }
        turns.truncate(depth);
        turns.push(choice);
        machine.step(choice, &mut runner.tally);
        for fault in machine.faults.found.drain(..) {
            let key = |fault: &Fault| (fault.check, fault.class, fault.site, fault.message.clone());
            if witnesses.iter().all(|(known, _)| key(known) != key(&fault)) {
                witnesses.push((fault, scheduled(&turns)));
            }
        }
        let unmodelled = machine.faults.unmodelled.take().or_else(|| {
            let what = format!("a case with more than {MAX_STATES} states");
            (seen.len() >= MAX_STATES).then(|| Unmodelled {
                site: machine.hardware.waves[0].pc,
                what,
            })
        });
        if let Some(unmodelled) = unmodelled {
            harvest.add_unmodelled(Some((rank, unmodelled, scheduled(&turns))));
            break;
        }
        if seen.insert(machine.digest()) {
            forks.push((machine.choices().iter().collect(), turns.len(), machine));
        }
    }

    let part = harvest.parts.entry(rank.0).or_default();
    part.cases += 1;
    part.failed += u64::from(!witnesses.is_empty());
    part.states += seen.len() as u64;
    let findings = witnesses.iter().flat_map(|(fault, case)| {
        runner
            .diagnose(case, vec![fault.clone()])
            .into_iter()
            .map(move |finding| (finding, case))
    });
    harvest.add_findings(rank, findings);
}
