//! Runs a case under watch, and keeps its history.

use crate::case::Case;
use crate::fault::Fault;
use crate::hardware::{Aftermath, Recorder};
use crate::machine::{Follower, Machine, Scheduler};
use crate::program::Program;
use crate::vocabulary::{Choice, Model, Step};

#[derive(Clone, Debug)]
pub(crate) struct Observer<'a> {
    pub machine: Machine<'a>,
    pub recorder: Recorder,
    scheduler: Follower<'a>,
    /// The turn that the last step was in the middle of.
    turn: Option<Choice>,
    /// A bit for each wave whose instructions are kept one by one.
    pub(super) watched: u64,
}

impl<'a> Observer<'a> {
    /// `case` must be valid.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case, watched: u64) -> Self {
        Observer {
            machine: Machine::new(program, model, case),
            recorder: Recorder {
                story: Some(Vec::new()),
                ..Recorder::new(program)
            },
            scheduler: Follower(case.schedule.0.iter()),
            turn: None,
            watched,
        }
    }

    pub fn history(&self) -> &[Step] {
        &self.recorder.tape.steps
    }

    /// Takes the next step, or returns `None` if the case is over.
    pub fn step(&mut self) -> Option<&Step> {
        let before = self.history().len();
        while self.history().len() == before {
            self.advance(1)?;
        }
        self.history().last()
    }

    pub fn finish(&mut self) {
        while self.advance(u32::MAX).is_some() {}
    }

    /// Takes a turn, or so many instructions of it if its wave is watched. `None` if the case is over.
    pub(super) fn advance(&mut self, instructions: u32) -> Option<()> {
        let machine = &mut self.machine;
        let recorder = &mut self.recorder;
        let choice = self
            .turn
            .or_else(|| self.scheduler.choose(machine.choices()))?;
        let wave = match choice {
            Choice::Wave(wave) => Some(usize::from(wave)),
            Choice::Event => None,
        };
        let is_watched = wave.is_some_and(|wave| {
            self.watched >> wave & 1 == 1 && machine.phase(wave).is_in_handler()
        });
        recorder.tape.is_watching = is_watched;

        let before = recorder.counts.wave_instructions;
        let limit = if is_watched { instructions } else { u32::MAX };
        self.turn = (!machine.step_at_most(choice, limit, recorder)).then_some(choice);
        let milestones = recorder.story.replace(Vec::new()).unwrap_or_default();
        if recorder.counts.wave_instructions != before || !milestones.is_empty() {
            let wave = wave.map(|wave| &*machine.hardware.waves[wave]);
            let aftermath = Aftermath {
                program: machine.environment.program,
                wave,
                next: wave.map(|wave| wave.pc).unwrap_or_default(),
                uses: &recorder.uses,
                observation: &machine.observation,
                is_over: machine.is_over(),
            };
            recorder.tape.close_step(milestones, &aftermath);
        }
        recorder.tape.note_faults(&machine.observation);
        Some(())
    }

    /// The faults so far, each with the history up to where it showed.
    pub fn faults(&self) -> impl Iterator<Item = (&Fault, &[Step])> {
        let faults = self.machine.observation.faults.iter();
        let ends = self.recorder.tape.shown_at.iter();
        faults.zip(ends.map(|&end| &self.history()[..end]))
    }
}
