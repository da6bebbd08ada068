//! One case, an instruction at a time, with everything in it open to view.

use std::collections::HashSet;

use super::causes;
use super::finding::Finding;
use super::wording;
use crate::case::{Case, CaseError};
use crate::family::{Allocation, RecordLayout};
use crate::fault::{Effort, Unmodelled};
use crate::hardware::{Counts, Coverage, Environment};
use crate::machine::Machine;
use crate::program::Program;
use crate::trace::{self, Observer, Write};
use crate::vocabulary::{
    BarrierCounts, BarrierId, Happening, Model, Phase, Place, Site, Slot, Step, Word,
};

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
    observer: Observer<'a>,
}

impl<'a> Replay<'a> {
    /// Sets a case up, if this chip can produce it.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case) -> Result<Self, CaseError> {
        case.validate(program.family, model)?;
        Ok(Replay {
            observer: Observer::new(program, model, case, u64::MAX),
        })
    }

    /// Takes the next step, or returns `None` if the case is over.
    pub fn step(&mut self) -> Option<&Step> {
        self.observer.step()
    }

    /// Takes all the steps that are left.
    pub fn finish(&mut self) {
        self.observer.finish();
    }

    fn machine(&self) -> &Machine<'a> {
        &self.observer.machine
    }

    /// The steps so far.
    pub fn history(&self) -> &[Step] {
        self.observer.history()
    }

    /// What has been found so far, each with the length of the history when it showed. Each is
    /// traced in this one run, which is quick.
    pub fn findings(&self) -> Vec<(usize, Finding)> {
        self.explain(Effort::Trace)
    }

    /// The same as [`verify`](crate::verify) gives them with this effort, on rayon's current
    /// thread pool.
    pub fn explain(&self, effort: Effort) -> Vec<(usize, Finding)> {
        let machine = self.machine();
        let Environment { program, model, .. } = machine.environment;
        let faults = &machine.observation.faults;
        let lengths = Vec::from_iter(self.observer.faults().map(|it| it.1.len()));
        let findings = causes::findings(program, model, machine.case, faults, effort).into_iter();
        findings
            .map(|(fault, finding)| (lengths[fault], finding))
            .collect()
    }

    /// Why the run stopped, if the handler did something that the model lacks.
    pub fn unmodelled(&self) -> Option<&Unmodelled> {
        self.machine().observation.unmodelled.as_ref()
    }

    /// The events and traps of the case that have not happened, in words.
    pub fn missed_events(&self) -> Vec<String> {
        let describe = |(at, index): (usize, usize)| {
            let script = &self.machine().case.preemptions[at];
            format!(
                "preemption {}: {}",
                at + 1,
                script.describe(&script.events[index])
            )
        };
        let events = self.machine().missed_events().map(describe);
        events.chain(self.missed_traps()).collect()
    }

    /// A trap needs its wave's shader to run, which a save event or the wave's end can prevent.
    fn missed_traps(&self) -> impl Iterator<Item = String> {
        let (mut current, mut has_run) =
            (vec![0; self.machine().case.wave_count()], HashSet::new());
        for milestone in self.history().iter().flat_map(|step| &step.milestones) {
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
        (self.machine().case.preemptions.iter().enumerate())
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
        self.observer.recorder.counts
    }

    /// What has run.
    pub fn coverage(&self) -> &Coverage {
        &self.observer.recorder.coverage
    }

    /// Where a wave is in its life, or `None` if the case has no such wave.
    pub fn phase(&self, wave: usize) -> Option<Phase> {
        (wave < self.machine().case.wave_count()).then(|| self.machine().phase(wave))
    }

    /// The instruction that a wave runs next, if it is in the handler.
    pub fn next_site(&self, wave: usize) -> Option<Site> {
        self.phase(wave)?
            .is_in_handler()
            .then(|| self.machine().hardware.waves[wave].pc)
    }

    /// What a place holds, or `None` if it does not exist now.
    pub fn read(&self, place: Place) -> Option<Word> {
        let exists = |wave: usize| {
            self.phase(wave)
                .is_some_and(|phase| !matches!(phase, Phase::Saved | Phase::Ended))
                && self.machine().ledger.waves[wave].state.run != 0
        };
        match place {
            Place::Scalar { wave, .. }
            | Place::Hardware { wave, .. }
            | Place::Vgpr { wave, .. }
            | Place::AccVgpr { wave, .. }
                if !exists(wave) =>
            {
                None
            }
            _ => self
                .machine()
                .hardware
                .read(&self.machine().environment, place)
                .map(|value| value.word()),
        }
    }

    /// The place as steps have it, where several are one word: VCC may be two of the SGPRs, and
    /// the halves of a wave have the same lanes of a shared VGPR.
    pub fn resolve(&self, place: Place) -> Place {
        let (family, allocation) = (self.machine().family, self.machine().layout.allocation);
        match place {
            Place::Scalar { wave, number } => (family.place_of(Slot(number), allocation.sgprs))
                .map_or(place, |slot| Place::scalar(wave, slot)),
            Place::Vgpr { wave, .. } if allocation.shared_vgprs != 0 => (allocation.word_of(place))
                .map_or(place, |word| {
                    Allocation::place(wave, allocation.register_at(word))
                }),
            _ => place,
        }
    }

    /// What a wave's shader last left in a VGPR lane or an SGPR.
    pub fn shader_value(&self, place: Place) -> Option<u32> {
        let state = |wave: usize| {
            Some(&self.machine().ledger.waves.get(wave)?.state).filter(|state| state.run != 0)
        };
        let value = match place {
            Place::Vgpr { wave, .. } | Place::AccVgpr { wave, .. } => state(wave)?
                .vectors
                .get(state(wave)?.allocation.word_of(place)?),
            Place::Scalar { wave, number } if number < Slot::SGPRS => state(wave)?.scalars.get(
                self.machine()
                    .family
                    .place_of(Slot(number), state(wave)?.allocation.sgprs)?,
            ),
            _ => return None,
        };
        value.word().get()
    }

    /// Says which of the shader's words a value is, if it is one: "the value of v5 lane 3".
    pub fn identify(&self, value: u32) -> Option<String> {
        let machine = self.machine();
        let origin = machine.ledger.identify(&machine.inputs, value)?;
        Some(wording::origin(origin, machine.environment.program))
    }

    /// The instructions that made what a place holds now, the latest first, by way of the first
    /// source of each.
    pub fn writes(&self, place: Place) -> impl Iterator<Item = Write> {
        trace::writes(self.history(), place)
    }

    /// The layout that every record of the case has.
    pub fn record_layout(&self) -> RecordLayout {
        self.machine().layout
    }

    /// The VGPRs that a wave holds now. It has none while it is saved.
    pub fn vgprs(&self, wave: usize) -> u32 {
        match self.phase(wave) {
            None | Some(Phase::Saved | Phase::Ended) => 0,
            Some(_) => self.machine().hardware.waves[wave].allocation.vgprs,
        }
    }

    /// The group that a wave of the case belongs to.
    pub fn group_of(&self, wave: usize) -> usize {
        self.machine().hardware.barriers.group_of(wave)
    }

    /// The pool of each SIMD that has a wave of the case, or nothing if the waves are static.
    pub fn pools(&self) -> Vec<PoolUse> {
        let (case, pool) = (self.machine().case, &self.machine().hardware.pool);
        let block = self.machine().environment.model.block_size.vgprs();
        let mut pools: Vec<PoolUse> = Vec::new();
        for wave in (0..case.wave_count()).filter(|_| case.is_dynamic()) {
            if self.machine().family.simd_of(wave) == pools.len() {
                pools.push(PoolUse {
                    capacity: pool.capacity(),
                    free: pool.free_blocks(wave),
                    held: 0,
                });
            }
            pools[self.machine().family.simd_of(wave)].held +=
                (self.vgprs(wave) / block).saturating_sub(1);
        }
        pools
    }

    /// A barrier as a wave sees it, with the wave's complete bit. `None` if it has no such barrier.
    pub fn barrier(&self, wave: usize, id: BarrierId) -> Option<(BarrierCounts, bool)> {
        let barriers = self
            .phase(wave)
            .map(|_| &self.machine().hardware.barriers)?;
        Some((barriers.counts(wave, id)?, barriers.is_complete(wave, id)))
    }
}
