//! Runs case after case on one thread, and explains the ones that fail.

use crate::case::Case;
use crate::fault::{Fault, Faults, Subject};
use crate::finding::Finding;
use crate::machine::{Buffers, Choice, Machine};
use crate::model::Model;
use crate::place::Place;
use crate::program::Program;
use crate::replay::Replay;
use crate::schedule::{Follower, Scheduler};
use crate::tally::Tally;

pub(crate) struct Runner<'a> {
    pub program: &'a Program,
    pub model: &'a Model,
    pub tally: Tally,
    /// The turns of the last run.
    pub turns: Vec<Choice>,
    /// Its events that did not happen, by preemption and index.
    pub missed_events: Vec<(usize, usize)>,
    buffers: Buffers,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Program, model: &'a Model) -> Self {
        let tally = Tally::new(program);
        Runner {
            program,
            model,
            tally,
            turns: Vec::new(),
            missed_events: Vec::new(),
            buffers: Buffers::default(),
        }
    }

    pub fn run(&mut self, case: &Case, scheduler: &mut impl Scheduler) -> Faults {
        let mut machine = Machine::new(self.program, self.model, case, &mut self.buffers);
        scheduler.drive(&mut machine, &mut self.tally, &mut self.turns);
        self.missed_events.clear();
        self.missed_events.extend(machine.missed_events());
        machine.dismantle(&mut self.buffers)
    }

    pub fn follow(&mut self, case: &Case) -> Faults {
        self.run(case, &mut Follower(case.schedule.0.iter()))
    }

    /// Turns the faults of a run into findings. `case` must have that run's schedule.
    pub fn diagnose(&self, case: &Case, faults: Vec<Fault>) -> Vec<Finding> {
        let watched = faults.iter().fold(0, |waves, fault| match fault.subject {
            Some(Subject::Lost {
                to: Place::Lds { .. },
                ..
            }) => u64::MAX,
            Some(_) => waves | 1 << fault.wave,
            None => waves,
        });
        if watched == 0 {
            return faults
                .into_iter()
                .map(|fault| Finding::new(fault, self.program))
                .collect();
        }
        let mut replay = Replay::watching(self.program, self.model, case, watched);
        replay.finish();
        replay
            .findings()
            .into_iter()
            .map(|(_, finding)| finding)
            .collect()
    }
}
