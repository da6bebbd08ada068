//! Runs case after case on one thread.

use crate::case::{Case, Schedule};
use crate::fault::Observation;
use crate::hardware::Recorder;
use crate::machine::{Follower, Machine, OpenLoop, Scheduler};
use crate::program::Program;
use crate::vocabulary::{Choice, Model};

pub(crate) struct Runner<'a> {
    pub program: &'a Program,
    pub model: &'a Model,
    pub recorder: Recorder,
    /// The turns of the last run.
    pub turns: Vec<Choice>,
    /// Its events that did not happen, by preemption and index.
    pub missed_events: Vec<(usize, usize)>,
    pub flag_accesses: [u32; 2],
    pub open_loop: Option<OpenLoop>,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Program, model: &'a Model) -> Self {
        Runner::with_recorder(program, model, Recorder::without_coverage(program))
    }

    pub fn with_coverage(program: &'a Program, model: &'a Model) -> Self {
        Runner::with_recorder(program, model, Recorder::new(program))
    }

    fn with_recorder(program: &'a Program, model: &'a Model, recorder: Recorder) -> Self {
        Runner {
            program,
            model,
            recorder,
            turns: Vec::new(),
            missed_events: Vec::new(),
            flag_accesses: [0; 2],
            open_loop: None,
        }
    }

    pub fn run(&mut self, case: &Case, scheduler: &mut impl Scheduler) -> Observation {
        let mut machine = Machine::new(self.program, self.model, case);
        scheduler.drive(&mut machine, &mut self.recorder, &mut self.turns);
        self.finish(machine)
    }

    /// Runs a case that has no schedule, and gives it up soon after `is_lost`.
    pub fn run_until(&mut self, case: &Case, is_lost: &dyn Fn() -> bool) -> Observation {
        const STRIDE: u32 = 64;
        let mut machine = Machine::new(self.program, self.model, case);
        self.turns.clear();
        while let Some(choice) = machine.choices().iter().next().filter(|_| !is_lost()) {
            self.turns.push(choice);
            while !machine.step_at_most(choice, STRIDE, &mut self.recorder) && !is_lost() {}
        }
        machine.observation.has_ended_early |= is_lost();
        self.finish(machine)
    }

    fn finish(&mut self, machine: Machine) -> Observation {
        self.missed_events.clear();
        self.missed_events.extend(machine.missed_events());
        self.flag_accesses = machine.most_flag_accesses;
        self.open_loop = machine.open_loop;
        machine.dismantle()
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
