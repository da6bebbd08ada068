//! Reads and writes hardware registers, several of which are views of other state.

use super::memory::Lds;
use super::pool::simd_of;
use super::{BarrierId, Barriers, Core, Wave};
use crate::chip::Chip;
use crate::fault::{Abort, Check};
use crate::program::op::{RegisterField, SetForm};
use crate::registers::{Hwreg, Slot, mode, state, status};
use crate::word::Word;

/// Set in fields that tell where a resource lies, so that code which forgets a mask shows.
const SOME_BASE: u32 = 0x55;
const COMPUTE_QUEUE: u32 = 1 << 8;

/// One wave and its surroundings, for reading.
pub(crate) struct View<'a> {
    pub wave: &'a Wave,
    pub lds: &'a Lds,
    pub barriers: &'a Barriers,
    pub chip: &'static Chip,
}

impl View<'_> {
    pub fn register(&self, register: Hwreg) -> Word {
        let wave = self.wave;
        match register {
            Hwreg::State => self.state(),
            Hwreg::Status => self.status(),
            Hwreg::GprAlloc => {
                Word::defined(((wave.vgprs.count() / 4).wrapping_sub(1) & 0xFF) << 12 | SOME_BASE)
            }
            Hwreg::LdsAlloc => Word::defined(
                (self.lds.region.size_bytes / self.chip.lds_size_unit_bytes) << 12 | SOME_BASE,
            ),
            Hwreg::HwId1 => Word::defined((simd_of(wave.index) << 8 | (wave.index / 4)) as u32),
            Hwreg::HwId2 => {
                Word::defined(COMPUTE_QUEUE | (self.barriers.group_of(wave.index) as u32) << 16)
            }
            stored => wave.register(stored),
        }
    }

    fn state(&self) -> Word {
        let scc = self
            .wave
            .scalars
            .get(Slot::SCC)
            .map(|bit| bit << state::SCC_SHIFT);
        let mut word = self.wave.register(Hwreg::State).merge(scc, state::SCC);
        for &(bit, barrier) in self.chip.barrier_complete_bits() {
            word.value |= bit * u32::from(self.barriers.is_complete(self.wave.index, barrier));
        }
        word
    }

    fn status(&self) -> Word {
        let wave = self.wave;
        let is_complete = |barrier| self.barriers.is_complete(wave.index, barrier);
        let bit = |mask: u32, is_set: bool| mask * u32::from(is_set);
        let mut word = Word::defined(
            self.launch_status()
                | status::PRIV
                | bit(status::NO_VGPRS, wave.vgprs.count() == 0)
                | bit(status::TRAP_BARRIER_COMPLETE, is_complete(BarrierId::Trap))
                | bit(
                    status::CLUSTER_TRAP_BARRIER_COMPLETE,
                    is_complete(BarrierId::ClusterTrap),
                ),
        );
        for (mask, slot) in [(status::EXECZ, Slot::EXEC), (status::VCCZ, Slot::VCC)] {
            let lanes = wave.lane_mask(slot);
            word.value |= bit(mask, lanes.get() == Some(0));
            word.undefined |= bit(mask, lanes.value == 0 && lanes.undefined != 0);
        }
        word
    }

    /// The bits of STATUS that are fixed at launch.
    pub fn launch_status(&self) -> u32 {
        status::VALID
            | status::TRAP_EN
            | (status::IN_GROUP * u32::from(self.barriers.exists(BarrierId::Group)))
            | (status::WAVE64 * u32::from(self.wave.size() == 64))
            | (status::DYNAMIC * u32::from(self.wave.is_dynamic))
    }
}

impl Core<'_> {
    fn view(&self) -> View<'_> {
        View {
            wave: self.wave,
            lds: self.lds,
            barriers: self.barriers,
            chip: self.setting.chip,
        }
    }

    pub(super) fn get_register(
        &mut self,
        destination: Slot,
        field: RegisterField,
    ) -> Result<(), Abort> {
        if matches!(field.register, Hwreg::State | Hwreg::Status) {
            self.require_settled(Hwreg::State);
        }
        self.require_idle_for(field.register);
        let word = self.view().register(field.register);
        self.wave.scalars.set(
            destination,
            word.map(|bits| (bits & field.mask) >> field.shift),
        );
        Ok(())
    }

    pub(super) fn set_register(
        &mut self,
        source: Word,
        field: RegisterField,
        form: SetForm,
    ) -> Result<(), Abort> {
        let (chip, register) = (self.setting.chip, field.register);
        if !register.is_stored() {
            return Ok(());
        }
        self.require_idle_for(register);
        let written = source.map(|bits| bits << field.shift & field.mask);
        let mut word = self.view().register(register).merge(written, field.mask);
        match register {
            Hwreg::Mode if chip.has_banks => {
                if form == SetForm::Immediate {
                    word = word.merge(source, mode::BANKS);
                }
                self.decided(word.map(|bits| bits & mode::BANKS), "the VGPR banks")?;
                self.wave.unsettled_write = Some((register, self.site));
            }
            Hwreg::State => {
                if written.value & state::POISON != 0 {
                    let message = "writes 1 to STATE_PRIV.POISON_ERR".to_owned();
                    return Err(self.fatal(Check::FatalHalt, "STATE_PRIV", message));
                }
                self.spread_state(word)?;
                if form == SetForm::Delayed {
                    self.wave.unsettled_write = Some((register, self.site));
                }
            }
            _ => {}
        }
        self.wave.set_register(chip, register, word);
        Ok(())
    }

    /// Passes on the bits of STATE_PRIV that live elsewhere.
    fn spread_state(&mut self, word: Word) -> Result<(), Abort> {
        let index = self.wave.index;
        for &(bit, barrier) in self.setting.chip.barrier_complete_bits() {
            let value =
                self.decided(word.map(|bits| bits & bit), "whether a barrier is complete")?;
            self.barriers.set_complete(index, barrier, value != 0);
        }
        self.barriers.join(
            index,
            ((word.value & state::NAMED_ID) >> state::NAMED_ID_SHIFT) as u8,
        );
        self.wave
            .scalars
            .set(Slot::SCC, word.map(|bits| bits >> state::SCC_SHIFT & 1));
        Ok(())
    }

    pub(super) fn set_banks(&mut self, operand: u8) {
        self.require_settled(Hwreg::Mode);
        let banks = Word::defined(mode::from_bank_operand(operand));
        let word = self.wave.register(Hwreg::Mode).merge(banks, mode::BANKS);
        self.wave.set_register(self.setting.chip, Hwreg::Mode, word);
    }

    fn require_settled(&mut self, register: Hwreg) {
        let ops = &self.setting.program.ops;
        if let Some((written, write)) = self.wave.unsettled_write
            && written == register
            && write.0 + ops[write.index()].size_words == self.site.0
        {
            let message = format!("uses {} straight after writing it", register.name());
            let fault = self.fault(Check::TooSoon, register.name(), message);
            self.faults
                .report(fault.noting(self.wave.index, write, "the write"));
        }
    }

    #[inline(always)]
    fn require_idle_for(&mut self, register: Hwreg) {
        if register.is_xnack()
            && let Some(pending) = self.wave.counters.pending_anything()
        {
            let message = format!("uses {} before the wave is idle", register.name());
            let fault = self.fault(Check::TooSoon, register.name(), message);
            self.faults.report(fault.noting(
                self.wave.index,
                pending,
                "this may still be in flight",
            ));
        }
    }
}
