//! Finds the VGPR that an instruction names, and checks that it may be used now.

use super::core::{Core, Held};
use super::hazards::VgprUse;
use super::wave::Loads;
use crate::family::{Counters, sort};
use crate::fault::{Abort, Decision, HardwareFault, Role};
use crate::program::op::{Position, Vgpr, attention};
use crate::value::{Number, Value};
use crate::vocabulary::{Hwreg, Slot};

const EXPERT_SCHEDULING: u64 = 2;

impl Core<'_> {
    /// The number of the register that a field names, with its bank, and its index in an ALU.
    pub(super) fn number_of(&mut self, vgpr: Vgpr, is_alu: bool) -> Result<u32, Abort> {
        let mut number = self.in_bank(vgpr);
        if self.attention & attention::VECTORS != 0 && self.family.roles.banks.exists() {
            self.decide_bank(vgpr.position);
        }
        if self.attention & attention::VECTORS != 0 && self.family.roles.vgpr_frames.exists() {
            number += self.frame_of(vgpr.position)?;
        }
        if is_alu && self.is_indexing {
            number += self.index_of(vgpr.position)?;
        }
        Ok(number)
    }

    #[inline(always)]
    pub(super) fn in_bank(&self, vgpr: Vgpr) -> u32 {
        u32::from(vgpr.number) + u32::from(self.bank_starts[vgpr.position as usize])
    }

    #[inline(never)]
    fn decide_bank(&mut self, position: Position) {
        if std::mem::replace(&mut self.decided_banks[position as usize], true) {
            return;
        }
        let banks = self.wave.registers.field(self.family.roles.banks);
        banks.field(2 * position as u32, 2).decide();
    }

    /// The operand's bank, and the index register that it is given.
    #[inline(never)]
    fn frame_of(&mut self, position: Position) -> Result<u32, Abort> {
        let roles = &self.family.roles;
        let shift = 2 * (position.index_bit() - 12);
        let frames = self.wave.registers.field(roles.vgpr_frames);
        let bank = self.decided(frames.field(8 + shift, 2), Decision::Banks)?;
        let index = match self.decided(frames.field(shift, 2), Decision::RegisterIndex)? as u32 {
            0 => self.wave.registers.field(roles.vgpr_index),
            other => self.wave.registers[Hwreg::VgprIndices].field(10 * (other - 1), 10),
        };
        Ok((256 * bank + self.decided(index, Decision::RegisterIndex)?) as u32)
    }

    #[inline(never)]
    fn index_of(&mut self, position: Position) -> Result<u32, Abort> {
        let m0 = self.wave.scalars.get(Slot::M0);
        let bit = position.index_bit();
        if m0.masked(1 << bit) == Value::ZERO {
            return Ok(0);
        }
        let is_on = self.wave.registers.bits(self.family.roles.indexes_vgprs);
        if m0.is_plain() && is_on.is_plain() {
            return Ok(m0.sample() as u32 & 0xFF);
        }
        let applies = is_on.is_not_zero() & m0.field(bit, 1);
        match self.decided(applies, Decision::RegisterIndex)? {
            0 => Ok(0),
            _ => Ok(self.decided(m0 & 0xFF, Decision::RegisterIndex)? as u32),
        }
    }

    /// Checks a VGPR before it is used. `None` if the wave does not hold it.
    pub(super) fn use_vgpr(
        &mut self,
        register: u32,
        usage: VgprUse,
    ) -> Result<Option<Held>, Abort> {
        let Some((first_word, words)) = self.wave.allocation.span(register) else {
            return self.check_absent_vgpr(register).map(|()| None);
        };
        let counters = &self.wave.counters;
        if let Some(loads) = self.wave.loads_into.get(register as usize)
            && !(counters.loads.has_finished(loads.memory) && counters.lds.has_finished(loads.lds))
        {
            self.use_loading_vgpr(register, usage);
        }
        if self.is_careful {
            self.note_vgpr(register, usage)?;
        }
        Ok(Some(Held {
            register,
            first_word,
            words,
        }))
    }

    /// The register that a read of `register` gets: v0 stands in for one beyond the allocation.
    pub(super) fn read_vgpr(&mut self, register: u32, usage: VgprUse) -> Result<Held, Abort> {
        Ok(match self.use_vgpr(register, usage)? {
            Some(held) => held,
            None => Held {
                register: 0,
                first_word: 0,
                words: self.wave.size(),
            },
        })
    }

    #[inline(never)]
    fn note_vgpr(&mut self, register: u32, usage: VgprUse) -> Result<(), Abort> {
        let list = match usage {
            VgprUse::AluRead | VgprUse::MemoryRead => &mut self.recorder.uses.vgprs_read,
            VgprUse::AluWrite | VgprUse::MemoryWrite => &mut self.recorder.uses.vgprs_written,
        };
        *list = *list << 16 | u128::from(register + 1);
        let mode = self.wave.registers.bits(self.family.roles.dependency_mode);
        let mode = mode.decide();
        if mode != 0 && !self.wave.trail.has_broken_expert_mode {
            self.use_vgpr_as_expert(register, usage, mode)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn use_loading_vgpr(&mut self, register: u32, usage: VgprUse) {
        let Loads { memory, lds } = self.wave.loads_into[register as usize];
        let counters = &self.wave.counters;
        // Where loads of one kind write in order, one may follow another into a register.
        let sorts = self.environment.program.ops[self.site.index()].sorts;
        let follows = |sort: u32| usage == VgprUse::MemoryWrite && sorts & sort != 0;
        let is_ordered = matches!(self.family.counters, Counters::Combined { .. });
        let load = (counters
            .loads
            .pending(memory)
            .filter(|_| !(is_ordered && follows(sort::VECTOR_MEMORY))))
        .or(counters.lds.pending(lds).filter(|_| !follows(sort::LDS)));
        if let Some(load) = load {
            self.missing_wait(HardwareFault::VgprInFlight(register), load);
        }
    }

    #[inline(never)]
    fn use_vgpr_as_expert(
        &mut self,
        register: u32,
        usage: VgprUse,
        mode: u64,
    ) -> Result<(), Abort> {
        if mode != EXPERT_SCHEDULING {
            return Err(self.unmodelled(" with DEP_MODE 1 or 3"));
        }
        if let Some(earlier) = self.wave.expert_hazards.add(register, usage, self.site) {
            self.report_after(
                HardwareFault::ExpertMode { vgpr: register },
                earlier,
                Role::EarlierUse,
            );
            // The cause is the mode. Telling it once is enough.
            self.wave.trail.has_broken_expert_mode = true;
        }
        Ok(())
    }

    #[cold]
    fn check_absent_vgpr(&mut self, register: u32) -> Result<(), Abort> {
        let most = self.family.max_blocks() * self.environment.model.block_size.vgprs();
        let problem = match self.wave.allocation.vgprs {
            0 => HardwareFault::ReleasedVgpr(register),
            _ if self.wave.launch.is_dynamic && (most..256).contains(&register) => {
                HardwareFault::VgprBeyondBlocks {
                    vgpr: register,
                    most,
                }
            }
            _ => {
                self.out_of_range();
                return Ok(());
            }
        };
        Err(self.fatal(problem))
    }
}
