//! Runs the instructions that go by way of the machine, one at a time.

use super::core::Core;
use super::short_cuts::require;
use super::signal::PlainSignal;
use super::snapshot::Snapshot;
use super::system::Effect;
use crate::fault::Abort;
use crate::program::op::{Kind, Op, System};
use crate::value::Value;
use crate::vocabulary::Site;

impl Core<'_> {
    /// Runs the system instruction at the PC. A barrier wait must be run only when it would go through.
    pub fn run_system(&mut self, op: &Op, system: &System) -> Result<Effect, Abort> {
        self.site = self.wave.pc;
        self.wave.pc.0 += op.size_words;
        let ops = &self.environment.program.ops;
        self.recorder.mark_run(ops, self.site..self.wave.pc);
        self.tell_domain();
        self.take_care();
        let effect = self.system(system)?;
        self.count_wait_states(op);
        if self.recorder.snapshots.is_some() {
            self.take_snapshot(&effect);
        }
        Ok(effect)
    }

    /// Keeps the wave's state if it leaves the handler or interrupts the host.
    #[cold]
    fn take_snapshot(&mut self, effect: &Effect) {
        let (operand, is_saved) = match *effect {
            Effect::Interrupted(operand)
            | Effect::LeftImage(_, operand)
            | Effect::Returned {
                target: (_, operand),
                ..
            } => (operand, false),
            Effect::Ended { saved: true } => (Value::ZERO, true),
            _ => return,
        };
        let told = self.recorder.story.as_ref().map_or(0, Vec::len);
        if let Some(snapshots) = &mut self.recorder.snapshots {
            snapshots.push((told, Snapshot::new(self.wave, self.lds, operand, is_saved)));
        }
    }

    /// All that a barrier signal depends on beside the barrier, if it has no effect on its own
    /// wave and nobody looks on.
    #[inline(always)]
    pub fn plain_signal(&self, op: &Op, site: Site) -> Option<PlainSignal> {
        let wave = &*self.wave;
        let Kind::System(System::Signal {
            ref barrier,
            tells_if_first: false,
        }) = op.kind
        else {
            return None;
        };
        require(op.window == 0 && wave.recent.is_empty() && !wave.trail.has_used_lds)?;
        require(wave.counters.scalars_in_flight == 0)?;
        require(!self.is_watched() && self.recorder.story.is_none())?;
        Some(PlainSignal {
            site,
            operand: wave.scalars.plain_word(barrier)?,
        })
    }

    /// Counts the instruction if it is such a repeat.
    #[inline(always)]
    pub(super) fn repeats_undone_signal(&mut self, op: &Op, site: Site) -> bool {
        let Some(mut undone) = self.undone else {
            return false;
        };
        if undone.repeats_left == 0 || self.plain_signal(op, site) != Some(undone.signal) {
            return false;
        }
        undone.repeats_left -= 1;
        self.undone = Some(undone);
        true
    }
}
