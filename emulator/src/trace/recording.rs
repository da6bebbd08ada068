//! A whole run, with what each instruction read and the scalar values that it wrote.

use super::history::{Step, last_write, replaces};
use super::observer::Observer;
use crate::case::Case;
use crate::family::{Allocation, sort};
use crate::program::Program;
use crate::vocabulary::{Happening, Model, Place, Site, Slot, Word};

/// Steps and flows together. Each takes about 200 bytes.
const MAX_SIZE: usize = 600_000;
/// Enough for a save and a restore of two waves.
const USUAL_STEPS: usize = 4096;

pub(crate) struct Recording<'a> {
    pub observer: Observer<'a>,
    /// By step.
    details: Vec<Details>,
    /// By wave and [`Slot::index`], in order.
    scalar_writes: Vec<[Vec<ScalarWrite>; Slot::COUNT]>,
    /// The steps that have milestones, in order.
    eventful: Vec<usize>,
}

struct ScalarWrite {
    step: usize,
    result: Word,
}

#[derive(Default)]
struct Details {
    /// By [`Slot::bit`].
    scalars_read: u128,
    /// Each register's number plus 1, in 16 bits.
    vgprs_read: u128,
    next: Site,
}

impl<'a> Recording<'a> {
    /// `None` if the run is too long to keep.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case) -> Option<Self> {
        let waves = 0..case.wave_count();
        let mut run = Recording {
            observer: Observer::new(program, model, case, u64::MAX),
            details: Vec::with_capacity(USUAL_STEPS),
            scalar_writes: waves.map(|_| [const { Vec::new() }; _]).collect(),
            eventful: Vec::new(),
        };
        run.observer.history.reserve(USUAL_STEPS);
        let mut size = 0;
        while let Some(step) = run.observer.step() {
            size += 1 + step.flows.len();
            if size > MAX_SIZE {
                return None;
            }
            run.index_last_step();
        }
        Some(run)
    }

    fn index_last_step(&mut self) {
        let index = self.details.len();
        let step = &self.observer.history[index];
        if !step.milestones.is_empty() {
            self.eventful.push(index);
        }
        for place in step.flows.iter().filter_map(|flow| flow.written().next()) {
            if let Place::Scalar { wave, number } = place {
                let scalars = &self.observer.machine.hardware.waves[wave].scalars;
                self.scalar_writes[wave][usize::from(number)].push(ScalarWrite {
                    step: index,
                    result: scalars.get(Slot(number)).word(),
                });
            }
        }
        let details = details_of_last_step(&self.observer);
        self.details.push(details.unwrap_or_default());
    }

    pub fn program(&self) -> &'a Program {
        self.observer.machine.environment.program
    }

    pub fn steps(&self) -> &[Step] {
        &self.observer.history
    }

    /// The instruction of a step, or the trap entry if it had none.
    pub fn site(&self, step: usize) -> Site {
        self.steps()[step].site.unwrap_or_default()
    }

    /// The instruction that the step's wave runs after it.
    pub fn next_site(&self, step: usize) -> Site {
        self.details[step].next
    }

    /// The registers that a step reads. Lane 1 stands for a VGPR, as lane 0 of an offset is 0
    /// whatever its stride is.
    pub fn operands(&self, step: usize) -> Vec<Place> {
        let wave = self.steps()[step].wave.unwrap_or(0);
        let details = &self.details[step];
        let scalars = Slot::all().filter(|slot| details.scalars_read & slot.bit() != 0);
        let vgprs = (0..8)
            .filter_map(|at| u32::from((details.vgprs_read >> (16 * at)) as u16).checked_sub(1))
            .map(|register| Allocation::place(wave, (register, 1)));
        let scalars = scalars.map(|slot| Place::scalar(wave, slot));
        scalars.chain(vgprs).collect()
    }

    /// What a step left in a scalar register that it wrote.
    pub fn result(&self, step: usize, place: Place) -> Option<Word> {
        let write = self.last_scalar_write(place, step + 1)?;
        (write.step == step).then_some(write.result)
    }

    fn last_scalar_write(&self, place: Place, before: usize) -> Option<&ScalarWrite> {
        let Place::Scalar { wave, number } = place else {
            return None;
        };
        let writes = self.scalar_writes[wave].get(usize::from(number))?;
        writes[..writes.partition_point(|it| it.step < before)].last()
    }

    /// The step whose work a place holds before another, if it is an instruction's.
    pub fn writer(&self, place: Place, before: usize) -> Option<usize> {
        if !matches!(place, Place::Scalar { .. }) {
            return last_write(&self.steps()[..before], place).map(|write| write.step);
        }
        let writer = self.last_scalar_write(place, before)?.step;
        let since = self.eventful_steps(before).take_while(|&it| it > writer);
        let mut milestones = since.flat_map(|step| &self.steps()[step].milestones);
        (!milestones.any(|it| replaces(it, place))).then_some(writer)
    }

    /// The latest first.
    fn eventful_steps(&self, end: usize) -> impl Iterator<Item = usize> {
        let count = self.eventful.partition_point(|&step| step < end);
        self.eventful[..count].iter().rev().copied()
    }

    /// What happens to a wave before a step, the latest first.
    pub fn happenings(&self, wave: usize, end: usize) -> impl Iterator<Item = (usize, Happening)> {
        self.eventful_steps(end).flat_map(move |index| {
            let milestones = self.steps()[index].milestones.iter();
            let own = milestones.filter(move |it| it.wave == wave);
            own.rev().map(move |it| (index, it.what))
        })
    }
}

fn details_of_last_step(observer: &Observer) -> Option<Details> {
    let step = observer.history.last()?;
    let wave = &observer.machine.hardware.waves[step.wave?];
    let op = observer
        .machine
        .environment
        .program
        .ops
        .get(step.site?.index())?;
    let uses = observer.recorder.uses;
    let exec = Slot::EXEC.bit() | Slot::EXEC_HI.bit();
    Some(Details {
        scalars_read: uses.read | (exec * u128::from(op.sorts & sort::VECTOR != 0)),
        vgprs_read: uses.vgprs_read,
        next: wave.pc,
    })
}
