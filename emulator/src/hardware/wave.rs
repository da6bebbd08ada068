//! The state of one wave.

use super::counters::Counters;
use super::hazards::{ExpertHazards, SgprHazards};
use super::memory::Memory;
use super::scalars::Scalars;
use super::vgprs::Vgprs;
use crate::chip::Chip;
use crate::program::Site;
use crate::program::op::{Vgpr, Wait};
use crate::registers::{Hwreg, Slot, Stored, flags, mode, state};
use crate::word::{Wide, Word};

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Wave {
    pub index: usize,
    pub is_dynamic: bool,
    pub pc: Site,
    pub scalars: Scalars,
    /// Of STATE_PRIV, SCC is kept with the scalars and the complete bits with the barriers.
    registers: Stored<Word>,
    pub vgprs: Vgprs,
    pub memory: Memory,
    pub counters: Counters,
    pub sgpr_hazards: SgprHazards,
    pub expert_hazards: ExpertHazards,
    /// DEP_MODE is not 0, on a chip where that matters.
    pub is_expert: bool,
    /// The first register of each operand position's bank.
    banks: [u32; 4],
    /// A write that the next instruction does not see yet: the register and the instruction.
    pub unsettled_write: Option<(Hwreg, Site)>,
    pub trail: Trail,
}

/// The little that a wave remembers of the way it came.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Trail {
    pub last_loop: Site,
    /// The last branch that decided whether the wave returns to its shader.
    pub last_decision: Site,
    /// It has looked at something that only others can change since it last went round a loop.
    pub has_polled: bool,
    pub has_used_lds: bool,
    /// It has signalled a trap barrier and not yet waited.
    pub is_at_trap_barrier: bool,
}

impl Wave {
    #[inline(always)]
    pub fn size(&self) -> u32 {
        32 * self.vgprs.halves() as u32
    }

    /// Starts at `entry` with nothing in flight.
    pub fn enter(&mut self, entry: Site) {
        self.pc = entry;
        self.counters.wait(&Wait::IDLE);
        self.sgpr_hazards = SgprHazards::default();
        self.expert_hazards.clear();
        self.unsettled_write = None;
        self.trail = Trail::default();
        self.memory.overrun_end_bytes = None;
    }

    /// Leaves only what a relaunched wave is known to start with.
    pub fn forget_registers(&mut self, chip: &Chip) {
        self.scalars.forget();
        for register in Hwreg::STORED {
            let zeroed = match register {
                Hwreg::Flags => flags::REQUESTS,
                Hwreg::Mode => mode::BANKS,
                _ => 0,
            };
            self.set_register(
                chip,
                register,
                Word {
                    value: 0,
                    undefined: !zeroed,
                },
            );
        }
    }

    #[inline(always)]
    pub fn wait(&mut self, wait: &Wait) {
        self.counters.wait(wait);
        if wait.alu {
            self.sgpr_hazards.settle_writes();
            self.expert_hazards.clear();
        }
    }

    pub fn uses_banks(&self) -> bool {
        self.banks != [0; 4]
    }

    pub fn register(&self, register: Hwreg) -> Word {
        self.registers[register]
    }

    pub fn set_register(&mut self, chip: &Chip, register: Hwreg, word: Word) {
        let mut kept = chip.writable(register);
        match register {
            Hwreg::Mode => {
                let banks = (word.value & kept) >> mode::BANKS_SHIFT;
                self.banks = [0, 2, 4, 6].map(|shift| (banks >> shift & 3) * 256);
            }
            Hwreg::SchedMode => {
                self.is_expert = chip.has_software_interlocks && word.value & kept != 0;
            }
            Hwreg::State => kept &= !(state::SCC | chip.barrier_complete_mask()),
            _ => {}
        }
        self.registers[register] = word.map(|bits| bits & kept);
    }

    pub fn set_flags(&mut self, mask: u32, value: u32) {
        let register = &mut self.registers[Hwreg::Flags];
        *register = register.merge(Word::defined(value), mask);
    }

    #[inline(always)]
    pub fn banked(&self, vgpr: Vgpr) -> u32 {
        self.banks[vgpr.bank as usize] + u32::from(vgpr.number)
    }

    /// The register that a read really gets: v0 stands in for one beyond the allocation.
    #[inline(always)]
    pub fn readable(&self, register: u32) -> u32 {
        if register < self.vgprs.count() {
            register
        } else {
            0
        }
    }

    /// EXEC, VCC or another lane mask, of which wave32 has the low half.
    #[inline(always)]
    pub fn lane_mask(&self, low: Slot) -> Wide {
        let high = if self.vgprs.halves() == 2 {
            low.plus(1)
        } else {
            Slot::ZERO
        };
        Wide::join(self.scalars.get(low), self.scalars.get(high))
    }

    pub fn scratch_base(&self) -> Wide {
        Wide::join(
            self.registers[Hwreg::ScratchLow],
            self.registers[Hwreg::ScratchHigh],
        )
    }
}
