//! Takes every path of one case, and holds whatever goes wrong there to a run on plain numbers.

use super::examples::Symptom;
use super::gaps::{Unproved, UnprovedReason};
use super::orders;
use super::worker::{Outcome, Worker};
use crate::case::Case;
use crate::fault::Observation;
use crate::program::Program;
use crate::space::Method;
use crate::value::symbolic::{Budget, Exploration, GapReason, Spot};
use crate::vocabulary::Check;

/// The handler instructions of all the paths of a case. A loop that never ends uses them up.
const MAX_INSTRUCTIONS: u64 = 16_000_000;
/// One symptom can have another cause in another case. This many are traced apart.
const VARIETIES: u64 = 16;

pub(super) fn budget(program: &Program) -> Budget {
    let mut budget = Budget::default();
    if program.second_level_entry().is_some() {
        // It tells apart causes that are all one to the first level.
        budget.paths *= 16;
        budget.solver_work *= 4;
    }
    budget
}

pub(super) fn explore(
    worker: &mut Worker,
    exploration: &mut Exploration,
    shape: &Case,
    method: Method,
) {
    let family = worker.runner.program.family;
    let model = worker.runner.model;
    let pinned = |pins: &[_]| shape.with_pins(family, model, pins);
    let mut instructions = 0;
    let mut gaps = Vec::new();
    worker.variety = 1 + (worker.rank.case % VARIETIES) as u16;
    worker.collector.figures.shapes += 1;
    exploration.restart((method == Method::FreeInOneWave).then_some(0));
    let is_lost = exploration.watch();
    while let Some(path) =
        exploration.next_path(|pins| follow(worker, method, &is_lost, &pinned(pins)))
    {
        let followed = path.result;
        let seen = &followed.seen;
        worker.collector.figures.paths += 1;
        instructions += worker.runner.recorder.counts.wave_instructions;
        let case = pinned(&path.pins);
        if path.is_abandoned {
            if !is_dead_end(worker, method, &case, seen) {
                gaps.push((UnprovedReason::Values, path.end));
            }
        } else if seen.items.is_empty() && seen.unmodelled.is_none() && !followed.has_examiner_found
        {
            // Its values have terms, so only a clean run is believed as it is.
            worker.take(&case, seen);
        } else if let Some(spot) = unconfirmed(worker, method, &case, &followed, path.end) {
            gaps.push((UnprovedReason::NotReproduced, spot));
        }
        for (pins, spot) in path.counterexamples {
            if !is_counterexample(worker, method, &pinned(&pins)) {
                gaps.push((UnprovedReason::NotReproduced, spot));
            }
        }
        if instructions > MAX_INSTRUCTIONS && exploration.has_more() {
            gaps.push((UnprovedReason::Instructions, path.end));
            break;
        }
    }
    let unexplored = exploration.gaps().into_iter();
    gaps.extend(unexplored.map(|(reason, spot)| (translated(reason), spot)));
    gaps.sort_by_key(|(reason, spot)| (spot.site, *reason));
    gaps.dedup_by_key(|(reason, spot)| (spot.site, *reason));
    worker.collector.unproved_shapes += u64::from(!gaps.is_empty());
    for (reason, Spot { wave, site }) in gaps {
        worker.collector.add_gap(Unproved {
            wave,
            ..Unproved::new(reason, site, shape)
        });
    }
}

fn follow(worker: &mut Worker, method: Method, is_lost: &dyn Fn() -> bool, case: &Case) -> Outcome {
    // The run before this may have been on inputs that hardware cannot produce.
    worker.runner.recorder.clear_coverage();
    let mut outcome = match method {
        Method::FreeInEveryOrder => orders::walk(worker, case),
        _ => Outcome {
            seen: worker.runner.run_until(case, is_lost),
            ..Outcome::default()
        },
    };
    outcome.has_examiner_found = !is_lost() && worker.examiner.follow(case);
    outcome
}

/// Whether a path with an access that could go anywhere has a fault. Such runs are slow, and one
/// stands for all that go astray at the same instruction.
fn is_dead_end(worker: &mut Worker, method: Method, case: &Case, followed: &Observation) -> bool {
    let symptom = followed
        .faults
        .iter()
        .find(|it| it.item().check == Check::OutsideMemory)
        .map(Symptom::of);
    if symptom.is_some_and(|symptom| !worker.dead_ends.insert(symptom)) {
        worker.collector.figures.ended_early += 1;
        worker.take_coverage(false);
        return true;
    }
    is_counterexample(worker, method, case)
}

/// Runs a path on plain numbers. Returns where it fails to show something that it did with terms.
fn unconfirmed(
    worker: &mut Worker,
    method: Method,
    case: &Case,
    followed: &Outcome,
    end: Spot,
) -> Option<Spot> {
    if !is_legal(worker, case) {
        return Some(end);
    }
    let orders = &followed.failing_orders;
    let followed = &followed.seen;
    let is_shown_by = |plain: &Observation| {
        let is_met = followed.unmodelled.is_none() || plain.unmodelled.is_some();
        is_met && followed.items.iter().all(|(item, _)| plain.has(*item))
    };
    // The walk has had the same numbers, so there is seldom a need to try every order again.
    if !orders.is_empty() && is_shown_by(&orders::replay(worker, orders).seen) {
        return None;
    }
    let plain = run_plain(worker, method, case).seen;
    if is_shown_by(&plain) {
        return None;
    }
    let fault = followed
        .faults
        .iter()
        .find(|fault| !plain.has(fault.item()));
    Some(fault.map_or(end, |fault| Spot {
        wave: fault.wave,
        site: fault.site,
    }))
}

fn is_counterexample(worker: &mut Worker, method: Method, case: &Case) -> bool {
    is_legal(worker, case) && {
        let outcome = run_plain(worker, method, case);
        !outcome.seen.items.is_empty() || outcome.has_examiner_found
    }
}

fn run_plain(worker: &mut Worker, method: Method, case: &Case) -> Outcome {
    match method {
        Method::FreeInEveryOrder => orders::explore(worker, case),
        _ => worker.follow(case),
    }
}

fn is_legal(worker: &Worker, case: &Case) -> bool {
    case.validate(worker.runner.program.family, worker.runner.model)
        .is_ok()
}

fn translated(reason: GapReason) -> UnprovedReason {
    match reason {
        GapReason::Paths => UnprovedReason::Paths,
        GapReason::Values => UnprovedReason::Values,
        GapReason::Counterexamples => UnprovedReason::Counterexamples,
        GapReason::SolverWork | GapReason::Terms => UnprovedReason::SolverWork,
        _ => UnprovedReason::Divergence,
    }
}
