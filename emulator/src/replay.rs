//! Runs one case an instruction at a time, and keeps its history.

use std::collections::HashSet;

use crate::case::{Case, CaseError};
use crate::fault::Unmodelled;
use crate::finding::Finding;
use crate::hardware::pool::simd_of;
use crate::hardware::{BarrierCounts, BarrierId};
use crate::machine::{Buffers, Choice, Machine, Phase};
use crate::model::Model;
use crate::place::Place;
use crate::program::{Program, Site};
use crate::record::RecordLayout;
use crate::registers::Slot;
use crate::schedule::{Follower, Scheduler};
use crate::story::Happening;
use crate::tally::{Counts, Coverage, Tally};
use crate::trace::{self, Step, blame, flow};
use crate::word::Word;

/// The blocks of dynamic VGPRs that the waves of one SIMD share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUse {
    /// How many there are.
    pub capacity: u32,
    /// Those that can be had.
    pub free: u32,
    /// Those that the waves of the case hold. Waves outside it have the rest.
    pub held: u32,
}

/// A case being run under watch. Runs are deterministic, so going back is starting again.
#[derive(Clone, Debug)]
pub struct Replay<'a> {
    machine: Machine<'a>,
    tally: Tally,
    scheduler: Follower<'a>,
    /// The turn that the last step was in the middle of.
    turn: Option<Choice>,
    /// A bit for each wave whose instructions are kept one by one.
    watched: u64,
    history: Vec<Step>,
    /// For each fault, how long the history was once it had shown.
    shown_at: Vec<usize>,
}

impl<'a> Replay<'a> {
    /// Sets a case up, if this chip can produce it.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case) -> Result<Self, CaseError> {
        case.validate(program.chip, model)?;
        Ok(Replay::watching(program, model, case, u64::MAX))
    }

    pub(crate) fn watching(
        program: &'a Program,
        model: &'a Model,
        case: &'a Case,
        watched: u64,
    ) -> Self {
        Replay {
            machine: Machine::new(program, model, case, &mut Buffers::default()),
            tally: Tally {
                story: Some(Vec::new()),
                ..Tally::new(program)
            },
            scheduler: Follower(case.schedule.0.iter()),
            turn: None,
            watched,
            history: Vec::new(),
            shown_at: Vec::new(),
        }
    }

    /// Takes the next step, or returns `None` if the case is over.
    pub fn step(&mut self) -> Option<&Step> {
        loop {
            let choice = self
                .turn
                .or_else(|| self.scheduler.choose(self.machine.choices()))?;
            let wave = match choice {
                Choice::Wave(wave) => Some(usize::from(wave)),
                Choice::Event => None,
            };
            let watched = wave.filter(|wave| self.watched >> wave & 1 == 1);
            let site = watched.and_then(|wave| self.next_site(wave));
            let (program, machine) = (self.program(), &mut self.machine);
            let op = site.and_then(|site| program.ops.get(site.index()));
            let flows = (watched.zip(op))
                .map(|(wave, op)| flow::flows(&machine.hardware, wave, program.chip, op))
                .unwrap_or_default();

            let before = self.tally.counts.wave_instructions;
            let limit = if watched.is_some() { 1 } else { u32::MAX };
            self.turn = (!machine.step_at_most(choice, limit, &mut self.tally)).then_some(choice);
            let has_run = self.tally.counts.wave_instructions != before;
            let milestones = self.tally.story.replace(Vec::new()).unwrap_or_default();
            let is_step = has_run || !milestones.is_empty();
            if is_step {
                let (site, mut flows) = if has_run {
                    (site, flows)
                } else {
                    (None, Vec::new())
                };
                // Most instructions have one, and a history can have millions.
                flows.shrink_to_fit();
                self.history.push(Step {
                    wave,
                    site,
                    flows,
                    milestones,
                });
            }
            self.shown_at
                .resize(machine.faults.found.len(), self.history.len());
            if is_step {
                return self.history.last();
            }
        }
    }

    /// Takes all the steps that are left.
    pub fn finish(&mut self) {
        while self.step().is_some() {}
    }

    fn program(&self) -> &'a Program {
        self.machine.setting.program
    }

    /// The steps so far.
    pub fn history(&self) -> &[Step] {
        &self.history
    }

    /// What has been found so far, each with the length of the history when it showed.
    pub fn findings(&self) -> Vec<(usize, Finding)> {
        let mut findings: Vec<(usize, Finding)> = Vec::new();
        for (fault, &end) in self.machine.faults.found.iter().zip(&self.shown_at) {
            let finding = Finding::new(
                blame::assign(fault.clone(), &self.history[..end]),
                self.program(),
            );
            if findings.iter().all(|(_, known)| known.id != finding.id) {
                findings.push((end, finding));
            }
        }
        findings
    }

    /// Why the run stopped, if the handler did something that the model lacks.
    pub fn unmodelled(&self) -> Option<&Unmodelled> {
        self.machine.faults.unmodelled.as_ref()
    }

    /// The events and traps of the case that have not happened, in words.
    pub fn missed_events(&self) -> Vec<String> {
        let describe = |(at, index): (usize, usize)| {
            let script = &self.machine.case.preemptions[at];
            let event = &script.events[index];
            format!(
                "preemption {}: {} at {} of wave {}",
                at + 1,
                event.what,
                script.anchor_of(event),
                event.wave
            )
        };
        let events = self.machine.missed_events().map(describe);
        events.chain(self.missed_traps()).collect()
    }

    /// A trap needs its wave's shader to run, which a save event or the wave's end can prevent.
    fn missed_traps(&self) -> impl Iterator<Item = String> {
        let (mut current, mut has_run) = (vec![0; self.machine.case.wave_count()], HashSet::new());
        for milestone in self.history.iter().flat_map(|step| &step.milestones) {
            match milestone.what {
                Happening::Relaunched { preemption, .. } => {
                    current[milestone.wave] = preemption + 1
                }
                Happening::ShaderRan { .. } => {
                    has_run.insert((current[milestone.wave], milestone.wave));
                }
                _ => {}
            }
        }
        (self.machine.case.preemptions.iter().enumerate())
            .flat_map(|(at, script)| script.traps.iter().map(move |trap| (at, trap)))
            .filter(move |&(at, trap)| !has_run.contains(&(at, trap.wave as usize)))
            .map(|(at, trap)| {
                format!(
                    "preemption {}: {} in wave {}",
                    at + 1,
                    trap.cause,
                    trap.wave
                )
            })
    }

    /// How often things have happened.
    pub fn counts(&self) -> Counts {
        self.tally.counts
    }

    /// What has run.
    pub fn coverage(&self) -> &Coverage {
        &self.tally.coverage
    }

    /// Where a wave is in its life, or `None` if the case has no such wave.
    pub fn phase(&self, wave: usize) -> Option<Phase> {
        (wave < self.machine.case.wave_count()).then(|| self.machine.phase(wave))
    }

    /// The instruction that a wave runs next, if it is in the handler.
    pub fn next_site(&self, wave: usize) -> Option<Site> {
        self.phase(wave)?
            .is_in_handler()
            .then(|| self.machine.hardware.waves[wave].pc)
    }

    /// What a place holds, or `None` if it does not exist now.
    pub fn read(&self, place: Place) -> Option<Word> {
        let exists = |wave: usize| {
            self.phase(wave)
                .is_some_and(|phase| !matches!(phase, Phase::Saved | Phase::Ended))
                && self.machine.ledger.waves[wave].state.run != 0
        };
        match place {
            Place::Scalar { wave, .. }
            | Place::Hardware { wave, .. }
            | Place::Vgpr { wave, .. }
                if !exists(wave) =>
            {
                None
            }
            _ => flow::read(&self.machine.hardware, self.program().chip, place),
        }
    }

    /// What a wave's shader last left in a VGPR lane or an SGPR.
    pub fn shader_value(&self, place: Place) -> Option<u32> {
        let state = |wave: usize| {
            Some(&self.machine.ledger.waves.get(wave)?.state).filter(|state| state.run != 0)
        };
        let lanes = self.machine.case.wave_size;
        match place {
            Place::Vgpr {
                wave,
                register,
                lane,
            } => {
                let state = state(wave).filter(|state| register < state.vgprs && lane < lanes)?;
                Some(
                    self.machine
                        .values
                        .series(wave, state.run)
                        .word(register * lanes + lane),
                )
            }
            Place::Scalar { wave, number } if number < Slot::SGPRS => {
                Some(state(wave)?.scalars[usize::from(number)])
            }
            _ => None,
        }
    }

    /// Says which of the shader's words a value is, if it is one: "the value of v5 lane 3".
    pub fn identify(&self, value: u32) -> Option<String> {
        self.machine
            .ledger
            .identify(&self.machine.values, self.machine.case, value)
    }

    /// The index of the last of the first `steps` steps that wrote a place, and what from.
    /// `None` if its content was then no instruction's work.
    pub fn last_write(&self, place: Place, steps: usize) -> Option<(usize, Vec<Place>)> {
        trace::last_write(self.history.get(..steps)?, place)
    }

    /// The layout that every record of the case has.
    pub fn record_layout(&self) -> RecordLayout {
        self.machine.layout
    }

    /// The VGPRs that a wave holds now. It has none while it is saved.
    pub fn vgprs(&self, wave: usize) -> u32 {
        match self.phase(wave) {
            None | Some(Phase::Saved | Phase::Ended) => 0,
            Some(_) => self.machine.hardware.waves[wave].vgprs.count(),
        }
    }

    /// The group that a wave of the case belongs to.
    pub fn group_of(&self, wave: usize) -> usize {
        self.machine.hardware.barriers.group_of(wave)
    }

    /// The pool of each SIMD that has a wave of the case, or nothing if the waves are static.
    pub fn pools(&self) -> Vec<PoolUse> {
        let (case, pool) = (self.machine.case, &self.machine.hardware.pool);
        let block = self.machine.setting.model.block_size.vgprs();
        let mut pools: Vec<PoolUse> = Vec::new();
        for wave in (0..case.wave_count()).filter(|_| case.is_dynamic()) {
            if simd_of(wave) == pools.len() {
                pools.push(PoolUse {
                    capacity: pool.capacity(),
                    free: pool.free_blocks(wave),
                    held: 0,
                });
            }
            pools[simd_of(wave)].held += (self.vgprs(wave) / block).saturating_sub(1);
        }
        pools
    }

    /// A barrier as a wave sees it, with the wave's complete bit. `None` if it has no such barrier.
    pub fn barrier(&self, wave: usize, id: BarrierId) -> Option<(BarrierCounts, bool)> {
        let barriers = self.phase(wave).map(|_| &self.machine.hardware.barriers)?;
        Some((barriers.counts(wave, id)?, barriers.is_complete(wave, id)))
    }
}
