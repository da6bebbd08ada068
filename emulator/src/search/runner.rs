//! Runs case after case on one thread, and explains the ones that fail.

use crate::case::{Case, Schedule};
use crate::hardware::Recorder;
use crate::machine::{Buffers, Follower, Machine, Scheduler};
use crate::program::Program;
use crate::report::Finding;
use crate::trace::Observer;
use crate::vocabulary::{Choice, Fault, Model, Observation, Place, Subject};

pub(super) struct Runner<'a> {
    pub program: &'a Program,
    pub model: &'a Model,
    pub recorder: Recorder,
    /// The turns of the last run.
    pub turns: Vec<Choice>,
    /// Its events that did not happen, by preemption and index.
    pub missed_events: Vec<(usize, usize)>,
    buffers: Buffers,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Program, model: &'a Model) -> Self {
        Runner {
            program,
            model,
            recorder: Recorder::new(program),
            turns: Vec::new(),
            missed_events: Vec::new(),
            buffers: Buffers::default(),
        }
    }

    pub fn run(&mut self, case: &Case, scheduler: &mut impl Scheduler) -> Observation {
        let mut machine = Machine::new(self.program, self.model, case, &mut self.buffers);
        scheduler.drive(&mut machine, &mut self.recorder, &mut self.turns);
        self.missed_events.clear();
        self.missed_events.extend(machine.missed_events());
        machine.dismantle(&mut self.buffers)
    }

    pub fn follow(&mut self, case: &Case) -> Observation {
        self.run(case, &mut Follower(case.schedule.0.iter()))
    }

    /// The case with the turns of the last run.
    pub fn scheduled(&self, case: &Case) -> Case {
        Case {
            schedule: Schedule(self.turns.clone()),
            ..case.clone()
        }
    }
}

/// Turns faults of one run into findings, in order. `case` must have that run's schedule.
pub(super) fn diagnose(
    program: &Program,
    model: &Model,
    case: &Case,
    faults: &[Fault],
) -> Vec<Finding> {
    let watched = faults.iter().fold(0, |waves, fault| match fault.subject {
        Some(Subject::Lost {
            to: Place::Lds { .. },
            ..
        }) => u64::MAX,
        Some(_) => waves | 1 << fault.wave,
        None => waves,
    });
    let mut observer = (watched != 0).then(|| Observer::new(program, model, case, watched));
    observer.iter_mut().for_each(Observer::finish);
    let finding = |fault: &Fault| {
        let mut seen = observer.iter().flat_map(Observer::faults);
        let (fault, history) = seen
            .find(|(other, _)| other.key() == fault.key())
            .unwrap_or((fault, &[]));
        Finding::new(fault, history, program)
    };
    faults.iter().map(finding).collect()
}
