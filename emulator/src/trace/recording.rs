//! A whole run, with what each instruction read and the scalar values that it wrote.

use std::cell::RefCell;

use super::history::{last_write, replaces};
use super::observer::Observer;
use crate::case::Case;
use crate::family::Allocation;
use crate::fault::Observation;
use crate::hardware::{ScalarWrite, Tape};
use crate::program::Program;
use crate::vocabulary::{Happening, Model, Place, Site, Slot, Step, Word};

/// Steps and flows together. Each takes about 200 bytes.
const MAX_SIZE: usize = 600_000;
/// Few runs have more.
const USUAL_STEPS: usize = 1 << 15;
/// The instructions between two looks at the size.
const STRIDE: u32 = 128;

thread_local! {
    /// Explaining a finding takes many recordings, one after the other.
    static SPARE_TAPE: RefCell<Tape> = RefCell::default();
}

pub(crate) struct Recording<'a> {
    pub observer: Observer<'a>,
    /// By wave and [`Slot::index`], in order.
    scalar_writes: Vec<[Vec<ScalarWrite>; Slot::COUNT]>,
    /// The steps that have milestones, in order.
    eventful: Vec<usize>,
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let tape = std::mem::take(&mut self.observer.recorder.tape);
        if tape.steps.len() <= USUAL_STEPS {
            SPARE_TAPE.set(tape.erased());
        }
    }
}

impl<'a> Recording<'a> {
    /// `None` if the run is too long to keep.
    pub fn new(program: &'a Program, model: &'a Model, case: &'a Case) -> Option<Self> {
        Recording::up_to(program, model, case, &|_| false)
    }

    /// The same, but soon after `is_enough` it keeps no more single instructions.
    pub fn up_to(
        program: &'a Program,
        model: &'a Model,
        case: &'a Case,
        is_enough: &dyn Fn(&Observation) -> bool,
    ) -> Option<Self> {
        let mut observer = Observer::new(program, model, case, u64::MAX);
        observer.recorder.tape = SPARE_TAPE.take();
        observer.recorder.tape.reserve(USUAL_STEPS);
        while observer.advance(STRIDE).is_some() {
            if observer.recorder.tape.size > MAX_SIZE {
                return None;
            }
            if is_enough(&observer.machine.observation) {
                observer.watched = 0;
            }
        }
        let steps = observer.history();
        let mut scalar_writes = vec![[const { Vec::new() }; _]; case.wave_count()];
        for write in &observer.recorder.tape.scalar_writes {
            scalar_writes[steps[write.step].wave?][write.slot.index()].push(*write);
        }
        Some(Recording {
            scalar_writes,
            eventful: Vec::from_iter(
                (0..steps.len()).filter(|&it| !steps[it].milestones.is_empty()),
            ),
            observer,
        })
    }

    pub fn program(&self) -> &'a Program {
        self.observer.machine.environment.program
    }

    pub fn steps(&self) -> &[Step] {
        self.observer.history()
    }

    /// The instruction of a step, or the trap entry if it had none.
    pub fn site(&self, step: usize) -> Site {
        self.steps()[step].site.unwrap_or_default()
    }

    /// The instruction that the step's wave runs after it.
    pub fn next_site(&self, step: usize) -> Site {
        self.observer.recorder.tape.details[step].next
    }

    /// The registers that a step reads. Lane 1 stands for a VGPR, as lane 0 of an offset is 0
    /// whatever its stride is.
    pub fn operands(&self, step: usize) -> Vec<Place> {
        let wave = self.steps()[step].wave.unwrap_or(0);
        let details = &self.observer.recorder.tape.details[step];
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

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::explore::source;
    use crate::space::small_cases;

    #[test]
    fn whole_turns_give_the_history_that_single_steps_do() {
        let model = Model::default();
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let mut faults = 0;
        for (target, mut words) in source::handlers() {
            for _ in 0..3 {
                let program = Program::new(target, &words).unwrap();
                let cases = small_cases(&program, &model);
                let case = &cases[random.random_range(0..cases.len())];
                if let Some(run) = Recording::new(&program, &model, case) {
                    let mut stepped = Observer::new(&program, &model, case, u64::MAX);
                    while stepped.step().is_some() {}
                    let [whole, single] = [&run.observer, &stepped].map(|it| &it.recorder.tape);
                    assert!(
                        format!("{whole:?}") == format!("{single:?}"),
                        "{target}: {case}"
                    );
                    faults += whole.shown_at.len();
                }
                for _ in 0..4 {
                    let word = random.random_range(0..words.len());
                    words[word] ^= 1 << random.random_range(0..8);
                }
            }
        }
        assert!(faults > 10, "{faults}");
    }
}
