//! Counts the wait states between instructions, where decoding has found that they may be too few.

use super::core::Core;
use crate::fault::{HardwareFault, Role};
use crate::program::op::{Op, attention};

impl Core<'_> {
    /// Applies the rules on wait states to what the instruction has read and written.
    #[inline(always)]
    pub(super) fn count_wait_states(&mut self, op: &Op) {
        let is_counted = op.window != 0 || !self.wave.recent.is_empty() || self.counts_all();
        if is_counted && !self.family.hazards.wait_states.is_empty() {
            self.check_wait_states(op);
        }
    }

    /// A test holds what decoding found against a run that does not rely on it.
    #[inline(always)]
    fn counts_all(&self) -> bool {
        cfg!(test) && self.is_watched()
    }

    #[inline(never)]
    fn check_wait_states(&mut self, op: &Op) {
        let counts_all = self.counts_all();
        let program = self.environment.program;
        let broken = self
            .wave
            .recent
            .broken_rule(program, op, &self.recorder.uses);
        self.wave
            .recent
            .add(self.site, op, &self.recorder.uses, counts_all);
        if let Some(broken) = broken {
            let problem = HardwareFault::WaitStates {
                rule: broken.rule.name,
                found: broken.found,
                needed: broken.rule.count,
            };
            self.report_after(problem, broken.first, Role::StartOfWaitStates);
            self.wave.recent.clear();
        }
        self.attention &= !attention::EVERYTHING;
        if self.is_watched() || !self.wave.recent.is_empty() {
            self.attention |= attention::EVERYTHING;
        }
    }
}
