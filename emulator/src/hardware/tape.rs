//! Cuts what a watched run does into steps.

use super::hazards::Uses;
use super::wave::Wave;
use crate::family::sort;
use crate::fault::Observation;
use crate::program::Program;
use crate::program::op::{Direction, Kind, Op};
use crate::value::Number;
use crate::vocabulary::{Flow, Milestone, Omission, Place, Site, Slot, Step, Word};

/// A step lasts until the next instruction starts, and so has all that the machine makes of its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    /// Whether the instructions of the wave that runs are kept one by one.
    pub is_watching: bool,
    pub steps: Vec<Step>,
    /// By step.
    pub details: Vec<Details>,
    pub scalar_writes: Vec<ScalarWrite>,
    /// For each fault, how many steps there were once it had shown.
    pub shown_at: Vec<usize>,
    /// The steps and their flows together.
    pub size: usize,
    /// The instruction of the step that has yet to be closed, and what that has written.
    pub(super) site: Option<Site>,
    pub(super) flows: Vec<Flow>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Details {
    /// By [`Slot::bit`].
    pub scalars_read: u128,
    /// As [`Uses::vgprs_read`].
    pub vgprs_read: u128,
    /// The instruction that the wave runs next.
    pub next: Site,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarWrite {
    pub step: usize,
    pub slot: Slot,
    pub result: Word,
}

/// How things stand at the end of a step.
pub(crate) struct Aftermath<'a> {
    pub program: &'a Program,
    /// `None` after an event.
    pub wave: Option<&'a Wave>,
    pub next: Site,
    pub uses: &'a Uses,
    pub observation: &'a Observation,
    /// A fault has ended the run, perhaps in the middle of the instruction.
    pub is_over: bool,
}

impl Tape {
    pub fn reserve(&mut self, steps: usize) {
        self.steps.reserve(steps);
        self.details.reserve(steps);
        self.scalar_writes.reserve(steps);
    }

    /// An empty one with the same memory.
    pub fn erased(mut self) -> Tape {
        self.steps.clear();
        self.details.clear();
        self.scalar_writes.clear();
        Tape {
            steps: self.steps,
            details: self.details,
            scalar_writes: self.scalar_writes,
            ..Tape::default()
        }
    }

    /// Whether an instruction has started since the last step was closed.
    pub fn is_open(&self) -> bool {
        self.site.is_some()
    }

    #[inline]
    pub fn close_step(&mut self, milestones: Vec<Milestone>, after: &Aftermath) {
        let site = self.site.take();
        let mut details = Details::default();
        let mut omission = None;
        if let Some((wave, site)) = after.wave.zip(site) {
            let op = &after.program.ops[site.index()];
            let exec = Slot::EXEC.bit() | Slot::EXEC_HI.bit();
            details = Details {
                scalars_read: after.uses.read | (exec * u128::from(op.sorts & sort::VECTOR != 0)),
                vgprs_read: after.uses.vgprs_read,
                next: after.next,
            };
            self.note_scalar_writes(wave);
            if self.flows.is_empty() {
                omission = why_omitted(op, wave, after);
            }
        }
        // A history can have millions of steps, so each gets only the memory that it needs.
        let mut flows = Vec::with_capacity(self.flows.len());
        flows.append(&mut self.flows);
        self.size += 1 + flows.len();
        self.details.push(details);
        self.steps.push(Step {
            wave: after.wave.map(|wave| wave.index),
            site,
            footprint: match milestones.is_empty() {
                true => flows.iter().fold(0, |all, flow| all | flow.footprint()),
                false => u64::MAX,
            },
            flows,
            omission,
            milestones,
        });
        self.note_faults(after.observation);
    }

    /// Takes any further faults to have shown in the last step.
    #[inline]
    pub fn note_faults(&mut self, observation: &Observation) {
        if observation.faults.len() != self.shown_at.len() {
            self.shown_at
                .resize(observation.faults.len(), self.steps.len());
        }
    }

    fn note_scalar_writes(&mut self, wave: &Wave) {
        for flow in &self.flows {
            if let Place::Scalar { number, .. } = flow.first() {
                self.scalar_writes.push(ScalarWrite {
                    step: self.steps.len(),
                    slot: Slot(number),
                    result: wave.scalars.get(Slot(number)).word(),
                });
            }
        }
    }
}

/// Why an instruction wrote nothing, if it is one that should.
fn why_omitted(op: &Op, wave: &Wave, after: &Aftermath) -> Option<Omission> {
    let skips = || {
        wave.registers
            .bits(after.program.family.roles.skips_vectors)
    };
    if op.sorts & sort::VECTOR != 0 && skips().word().value != 0 {
        return Some(Omission::Skipped);
    }
    let has_no_lanes = || wave.lane_mask(Slot::EXEC).is_zero().word().value != 0;
    match &op.kind {
        _ if after.is_over => None,
        Kind::Access(_) | Kind::VectorMove(_) if has_no_lanes() => Some(Omission::NoLanes),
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
