//! Tells the instructions that need more than their own work from the others.

use super::core::Core;
use super::short_cuts::M0;
use crate::family::ReplayRule;
use crate::program::op::{Kind, Op, Position, attention};
use crate::value::{Term, Value};
use crate::vocabulary::{Hwreg, Site};

const REPLAY_STATE: [Hwreg; 2] = [Hwreg::Replay, Hwreg::XnackMask];

/// What an instruction needs beside its own work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    None,
    /// It has no effect that lasts, or has just had it.
    Done,
    /// It must be run with [care](Core::is_careful).
    Care,
    /// It must go by way of the machine.
    Shared,
}

impl Core<'_> {
    /// Works out which instructions need attention. It must follow any change to a mode.
    pub(super) fn renew_attention(&mut self) {
        let (wave, roles) = (&*self.wave, &self.family.roles);
        let when = |holds: bool, bits: u32| if holds { bits } else { 0 };
        let mut bits = self.environment.attention
            | attention::beyond(wave.allocation.sgprs)
            | when(wave.has_vector_exception, attention::VECTORS)
            | when(wave.counters.scalars_in_flight != 0, attention::IN_FLIGHT)
            | when(wave.trail.is_at_trap_barrier, attention::AT_TRAP_BARRIER)
            | when(self.is_watched(), attention::EVERYTHING)
            | when(!wave.recent.is_empty(), attention::EVERYTHING);
        // Undefined banks and modes count as zero.
        if roles.banks.exists() {
            let banks = wave.registers.field(roles.banks);
            bits |= when(
                banks.term() != Term::NONE && banks.possible_ones() != 0,
                attention::VECTORS,
            );
            self.decided_banks = [false; 4];
            self.bank_starts = [0, 2, 4, 6].map(|shift| 256 * (banks.sample() as u16 >> shift & 3));
        }
        if roles.dependency_mode.exists() {
            let mode = wave.registers.bits(roles.dependency_mode);
            bits |= when(mode.possible_ones() != 0, attention::VECTORS);
        }
        bits |= when(roles.vgpr_frames.exists(), attention::VECTORS);
        if roles.skips_vectors.exists() {
            let skips = wave.registers.bits(roles.skips_vectors);
            bits |= match skips.is_plain() {
                true => when(skips != Value::ZERO, attention::SKIPPED),
                false => attention::VECTORS,
            };
        }
        if roles.indexes_vgprs.exists() {
            let is_on = wave.registers.bits(roles.indexes_vgprs);
            self.is_indexing = is_on != Value::ZERO;
            bits |= when(self.is_indexing, attention::INDEXED);
            bits |= when(!is_on.is_plain(), attention::VECTORS);
        }
        if self.family.memory.replay != ReplayRule::None {
            let is_clear = REPLAY_STATE
                .iter()
                .all(|&it| wave.registers[it] == Value::ZERO);
            bits |= when(!is_clear, attention::MEMORY);
        }
        self.attention = bits;
    }

    /// Whether [`Core::renew_attention`] looks at a register.
    #[inline(always)]
    pub(super) fn is_mode(&self, register: Hwreg) -> bool {
        let roles = &self.family.roles;
        let modes = [
            roles.banks,
            roles.dependency_mode,
            roles.skips_vectors,
            roles.indexes_vgprs,
        ];
        modes.iter().any(|it| it.within(register) != 0) || REPLAY_STATE.contains(&register)
    }

    #[inline(always)]
    pub(super) fn need(&mut self, op: &Op, site: Site) -> Need {
        match op.attention & self.attention {
            0 => Need::None,
            _ => {
                std::hint::cold_path();
                self.look_closer(op, site)
            }
        }
    }

    #[inline(never)]
    fn look_closer(&mut self, op: &Op, site: Site) -> Need {
        let bits = op.attention & self.attention;
        if bits & attention::SKIPPED != 0 {
            let is_counted =
                bits & (attention::EVERYTHING | attention::VECTORS) != 0 || op.window != 0;
            return if is_counted { Need::Care } else { Need::Done };
        }
        if bits & (attention::SHARED | attention::AT_TRAP_BARRIER) != 0 {
            return match self.repeats_undone_signal(op, site) {
                true => Need::Done,
                false => Need::Shared,
            };
        }
        let in_flight = self.wave.counters.scalars_in_flight;
        if in_flight == 0 {
            self.attention &= !attention::IN_FLIGHT;
        }
        let mut harmless = attention::IN_FLIGHT;
        let m0 = self.wave.scalars.plain_word(&M0);
        if m0.is_some_and(|m0| m0 >> Position::Destination.index_bit() & 1 == 0) {
            harmless |= attention::INDEXED;
        }
        // A branch reads VCCZ, which is kept apart from VCC.
        if in_flight == 0 && matches!(op.kind, Kind::Branch(_)) {
            harmless |= attention::ALIASED;
        }
        match bits & !harmless {
            0 if (op.reads | op.writes) & in_flight == 0 => Need::None,
            attention::ALIASED if in_flight == 0 && self.plain_renamed(&op.kind).is_some() => {
                Need::Done
            }
            _ => Need::Care,
        }
    }
}
