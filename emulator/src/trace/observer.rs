//! Runs a case an instruction at a time, and keeps its history.

use super::history::{Omission, Step};
use crate::case::Case;
use crate::family::sort;
use crate::fault::Fault;
use crate::hardware::Recorder;
use crate::machine::{Buffers, Follower, Machine, Scheduler};
use crate::program::Program;
use crate::program::op::{Direction, Kind};
use crate::value::Number;
use crate::vocabulary::{Choice, Flow, Model, Site, Slot};

#[derive(Clone, Debug)]
pub(crate) struct Observer<'a> {
    pub machine: Machine<'a>,
    pub recorder: Recorder,
    pub history: Vec<Step>,
    scheduler: Follower<'a>,
    /// The turn that the last step was in the middle of.
    turn: Option<Choice>,
    /// A bit for each wave whose instructions are kept one by one.
    watched: u64,
    /// For each fault, how long the history was once it had shown.
    shown_at: Vec<usize>,
    spare_flows: Vec<Flow>,
}

impl<'a> Observer<'a> {
    /// `case` must be valid.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case, watched: u64) -> Self {
        Observer {
            machine: Machine::new(program, model, case, &mut Buffers::default()),
            recorder: Recorder {
                story: Some(Vec::new()),
                ..Recorder::new(program)
            },
            history: Vec::new(),
            scheduler: Follower(case.schedule.0.iter()),
            turn: None,
            watched,
            shown_at: Vec::new(),
            spare_flows: Vec::new(),
        }
    }

    /// Takes the next step, or returns `None` if the case is over.
    pub fn step(&mut self) -> Option<&Step> {
        loop {
            let machine = &mut self.machine;
            let recorder = &mut self.recorder;
            let choice = self
                .turn
                .or_else(|| self.scheduler.choose(machine.choices()))?;
            let wave = match choice {
                Choice::Wave(wave) => Some(usize::from(wave)),
                Choice::Event => None,
            };
            let watched = wave.filter(|&wave| {
                self.watched >> wave & 1 == 1 && machine.phase(wave).is_in_handler()
            });
            let site = watched.map(|wave| machine.hardware.waves[wave].pc);
            recorder.flows = watched.map(|_| std::mem::take(&mut self.spare_flows));

            let before = recorder.counts.wave_instructions;
            let limit = if watched.is_some() { 1 } else { u32::MAX };
            self.turn = (!machine.step_at_most(choice, limit, recorder)).then_some(choice);
            let has_run = recorder.counts.wave_instructions != before;
            let milestones = recorder.story.replace(Vec::new()).unwrap_or_default();
            // A history can have millions of steps, so each gets only the memory that it needs.
            let mut flows = Vec::new();
            if let Some(mut written) = recorder.flows.take() {
                flows.reserve_exact(written.len());
                flows.append(&mut written);
                self.spare_flows = written;
            }
            let is_step = has_run || !milestones.is_empty();
            if is_step {
                let site = site.filter(|_| has_run);
                let idle = wave.zip(site).filter(|_| flows.is_empty());
                self.history.push(Step {
                    wave,
                    site,
                    flows,
                    omission: idle.and_then(|(wave, site)| omission(machine, wave, site)),
                    milestones,
                });
            }
            self.shown_at
                .resize(machine.observation.faults.len(), self.history.len());
            if is_step {
                return self.history.last();
            }
        }
    }

    pub fn finish(&mut self) {
        while self.step().is_some() {}
    }

    /// The faults so far, each with the history up to where it showed.
    pub fn faults(&self) -> impl Iterator<Item = (&Fault, &[Step])> {
        self.machine
            .observation
            .faults
            .iter()
            .zip(&self.shown_at)
            .map(|(fault, &end)| (fault, &self.history[..end]))
    }
}

/// Why the instruction that a wave has just run wrote nothing, if it is one that should.
fn omission(machine: &Machine, wave: usize, site: Site) -> Option<Omission> {
    let wave = &machine.hardware.waves[wave];
    let op = machine.environment.program.ops.get(site.index())?;
    let skips = wave.registers.bits(machine.family.roles.skips_vectors);
    if op.sorts & sort::VECTOR != 0 && skips.word().value != 0 {
        return Some(Omission::Skipped);
    }
    // With no choice left, a fault has ended the run in the middle of the instruction.
    machine.choices().iter().next()?;
    let has_no_lanes = wave.lane_mask(Slot::EXEC).is_zero().word().value != 0;
    match &op.kind {
        Kind::Access(_) | Kind::VectorMove(_) if has_no_lanes => Some(Omission::NoLanes),
        Kind::Access(access) if matches!(access.direction, Direction::Store) => {
            match wave.drops_vector_stores && !access.addressing.is_lds() {
                true => Some(Omission::DroppedAfterError),
                false => Some(Omission::OutsideMemory),
            }
        }
        Kind::ScalarAccess(access) if access.is_store => Some(Omission::OutsideMemory),
        Kind::VectorMove(_) => Some(Omission::OutsideAllocation),
        _ => None,
    }
}
