//! Runs vector loads and stores: a row at a time where lanes lie side by side, else by byte.

use super::Core;
use super::address::{self, NoAddress};
use super::hazards::VgprUse;
use super::memory::{Area, Lds, Memory, Region, word_at};
use crate::fault::{Abort, Check};
use crate::program::op::{Access, Addressing, Bank, Half, Lanes, Part};
use crate::registers::{Hwreg, state};
use crate::tally::Mark;
use crate::word::{Word, low_bits, set_bits};

const BUFFER_OUT_OF_RANGE: u32 = 1 << 30;

impl Memory {
    /// The writable area that has `bytes` bytes at `address`, and their offset in it.
    #[inline(always)]
    pub fn locate(&self, lds: Option<&Lds>, address: u64, bytes: u32) -> Option<(Area, u32)> {
        let within = |area, region: &Region| Some((area, region.offset_of(address, bytes)?));
        match lds {
            Some(lds) => within(Area::Lds, &lds.region),
            None => {
                within(Area::Record, &self.record).or_else(|| within(Area::Scratch, &self.scratch))
            }
        }
    }
}

#[inline(always)]
fn region<'a>(memory: &'a mut Memory, lds: &'a mut Lds, area: Area) -> &'a mut Region {
    match area {
        Area::Record => &mut memory.record,
        Area::Scratch => &mut memory.scratch,
        Area::Lds => &mut lds.region,
    }
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn access(&mut self, access: &Access) -> Result<(), Abort> {
        let mut exec = self.exec()?;
        let (first, count) = access.addressing.vgprs();
        for next in 0..u32::from(count) {
            let register = self.wave.banked(Bank::Source0.vgpr(first)) + next;
            self.use_vgpr(register, VgprUse::MemoryRead)?;
        }
        let data = &access.data[..usize::from(access.dwords).min(4)];
        let mut registers = [0; 4];
        for (register, &(vgpr, _)) in registers.iter_mut().zip(data) {
            let usage = if access.is_store {
                VgprUse::MemoryRead
            } else {
                VgprUse::MemoryWrite
            };
            let wanted = self.wave.banked(vgpr);
            if self.use_vgpr(wanted, usage)? {
                *register = wanted;
            } else if !access.is_store {
                exec = 0;
            }
        }
        self.count(access, &registers[..data.len()], exec)?;
        // A load may overwrite its own address, so several dwords must be read before any lands.
        let can_go_by_row =
            !self.setting.has_stale_caches && (access.is_store || count == 0 || data.len() == 1);
        for (dword, &(_, offset)) in data.iter().enumerate() {
            if !(can_go_by_row && self.move_row(access, registers[dword], offset, exec)) {
                return self.move_lanes(access, &registers, dword, exec);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, access: &Access, registers: &[u32], exec: u64) -> Result<(), Abort> {
        let (wave, site) = (&mut *self.wave, self.site);
        let is_lds = access.addressing.is_lds();
        let lds_ticket = (is_lds || access.is_flat).then(|| wave.counters.lds.issue(site));
        if access.is_store {
            match lds_ticket {
                Some(ticket) if is_lds => wave.counters.last_lds_store = ticket,
                _ => _ = wave.counters.stores.issue(site),
            }
        } else {
            let memory_ticket = (!is_lds).then(|| wave.counters.loads.issue(site));
            for &register in registers.iter().filter(|_| exec != 0) {
                let row = wave.vgprs.row_mut(register, 0);
                row.memory_load = memory_ticket.unwrap_or(row.memory_load);
                row.lds_load = lds_ticket.unwrap_or(row.lds_load);
            }
        }
        match access.addressing {
            _ if is_lds => {
                wave.trail.has_used_lds = true;
                self.lds.is_dirty |= access.is_store;
            }
            Addressing::Buffer { .. } => wave.sgpr_hazards.settle_writes(),
            Addressing::Scratch { .. } if self.setting.scratch_needs_enable => {
                return self.require_scratch_enabled();
            }
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn require_scratch_enabled(&mut self) -> Result<(), Abort> {
        let enable = self
            .wave
            .register(Hwreg::State)
            .map(|bits| bits & state::SCRATCH_EN);
        match self.decided(enable, "whether scratch is enabled")? {
            0 => Err(self.fatal(
                Check::OutsideMemory,
                "scratch",
                "uses scratch with SCRATCH_EN clear".into(),
            )),
            _ => Ok(()),
        }
    }

    /// Returns false, having done nothing, if the lanes do not form a row in one area.
    #[inline(always)]
    fn move_row(&mut self, access: &Access, register: u32, offset: i32, exec: u64) -> bool {
        let Some(address) = address::of_row(self.wave, self.setting.chip, access, offset) else {
            return false;
        };
        let bytes = 4 * (64 - exec.leading_zeros());
        let lds = access.addressing.is_lds().then_some(&*self.lds);
        let Some((area, offset)) = self
            .wave
            .memory
            .locate(lds, address, bytes)
            .filter(|_| exec != 0)
        else {
            return false;
        };
        self.note_use(access.is_near, area);
        if access.is_store {
            self.note_write(area, address, offset, bytes);
        }
        let wave = &mut *self.wave;
        let store = &mut region(&mut wave.memory, self.lds, area).store;
        for half in 0..wave.vgprs.halves().min(2) {
            let (active, index) = (
                (exec >> (32 * half)) as u32,
                offset as usize / 4 + 32 * half,
            );
            let row = wave.vgprs.row_mut(register, half);
            if access.is_store {
                store.write_row(index, active, &row.lanes, row.undefined);
            } else if let Some(Ok(lanes)) = store.slice(index, 32).map(<&Lanes>::try_from) {
                row.assign(active, lanes, 0);
            } else {
                let (lanes, undefined) = store.gather(index, active);
                row.assign(active, &lanes, undefined);
            }
        }
        true
    }

    #[inline(never)]
    fn move_lanes(
        &mut self,
        access: &Access,
        registers: &[u32; 4],
        first_dword: usize,
        exec: u64,
    ) -> Result<(), Abort> {
        let dwords = first_dword..usize::from(access.dwords);
        for lane in set_bits(exec).map(|lane| lane as u32) {
            let mut words = registers.map(|register| self.wave.vgprs.lane(register, lane));
            for dword in dwords.clone() {
                words[dword] = self.move_word(access, lane, access.data[dword].1, words[dword])?;
            }
            for dword in dwords.clone().filter(|_| !access.is_store) {
                self.wave
                    .vgprs
                    .set_lane(registers[dword], lane, words[dword]);
            }
        }
        Ok(())
    }

    /// Moves one lane's part of a register, and returns what the register holds afterwards.
    fn move_word(
        &mut self,
        access: &Access,
        lane: u32,
        offset: i32,
        old: Word,
    ) -> Result<Word, Abort> {
        let (part, chip) = (access.part, self.setting.chip);
        let locate = |core: &Self, byte: u32, bytes| {
            address::of_lane(
                core.wave,
                chip,
                access.addressing,
                lane,
                offset + byte as i32,
                bytes,
            )
        };
        let is_lds = access.addressing.is_lds();
        let stored = old.map(|bits| {
            if part.half == Some(Half::High) {
                bits >> 16
            } else {
                bits
            }
        });
        let mut loaded = Word::defined(0);
        let mut done = 0;
        while done < u32::from(part.bytes) {
            let left = u32::from(part.bytes) - done;
            let address = match locate(self, done, left) {
                Ok(address) => address,
                Err(NoAddress::Undefined) => return Err(self.undefined_use("an address")),
                Err(NoAddress::Unmodelled) => return Err(self.unmodelled(" with this descriptor")),
                Err(NoAddress::OutsideBuffer) => {
                    let flags = self.wave.register(Hwreg::UserFlags);
                    let flags = flags.merge(Word::defined(u32::MAX), BUFFER_OUT_OF_RANGE);
                    self.wave.set_register(chip, Hwreg::UserFlags, flags);
                    break;
                }
            };
            let bytes = left.min(4 - (address % 4) as u32);
            if access.is_store {
                let word = stored.map(|bits| bits >> (8 * done));
                self.write_bytes(is_lds, access.is_near, address, bytes, word)?;
            } else {
                let word = self.read_bytes(is_lds, access.is_near, address, bytes)?;
                loaded = loaded.merge(word.map(|bits| bits << (8 * done)), u32::MAX << (8 * done));
            }
            done += bytes;
        }
        Ok(if access.is_store {
            old
        } else {
            widen(part, loaded, old)
        })
    }

    /// Reads bytes that lie within one dword.
    pub(super) fn read_bytes(
        &mut self,
        is_lds: bool,
        is_near: bool,
        address: u64,
        bytes: u32,
    ) -> Result<Word, Abort> {
        let word = match self
            .wave
            .memory
            .locate(is_lds.then_some(self.lds), address, bytes)
        {
            Some((area, offset)) => {
                self.note_use(is_near, area);
                let may_be_stale = self.setting.has_stale_caches && is_near && !is_lds;
                let (store, index) = (
                    &region(&mut self.wave.memory, self.lds, area).store,
                    offset as usize / 4,
                );
                if may_be_stale && !store.is_cached(index) {
                    Word::UNDEFINED
                } else {
                    store.get(index)
                }
            }
            None => match self.read_only_word(address).filter(|_| !is_lds) {
                Some(value) => Word::defined(value),
                None => return Err(self.outside(is_lds, "reads", address)),
            },
        };
        Ok(word.map(|bits| bits >> (8 * (address % 4)) & low_bits(8 * bytes) as u32))
    }

    fn read_only_word(&self, address: u64) -> Option<u32> {
        let setting = self.setting;
        let code = self.wave.memory.code.as_ref();
        word_at(setting.tma, &setting.tma_words, address)
            .or_else(|| code.and_then(|code| word_at(code.base, &code.words, address)))
            .or_else(|| word_at(setting.tba(), &setting.program.words, address))
    }

    fn write_bytes(
        &mut self,
        is_lds: bool,
        is_near: bool,
        address: u64,
        bytes: u32,
        word: Word,
    ) -> Result<(), Abort> {
        let Some((area, offset)) =
            self.wave
                .memory
                .locate(is_lds.then_some(self.lds), address, bytes)
        else {
            return Err(self.outside(is_lds, "writes", address));
        };
        self.note_use(is_near, area);
        self.note_write(area, address, offset, bytes);
        let (store, index) = (
            &mut region(&mut self.wave.memory, self.lds, area).store,
            offset as usize / 4,
        );
        let shift = 8 * (offset % 4);
        store.set(
            index,
            word.map(|bits| bits << shift),
            (low_bits(8 * bytes) as u32) << shift,
        );
        if self.setting.has_stale_caches && is_near && !is_lds {
            store.mark_cached(index);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn note_use(&mut self, is_near: bool, area: Area) {
        if is_near && area != Area::Lds {
            self.tally.mark(self.site, Mark::CuScope);
        }
    }

    #[inline(always)]
    fn note_write(&mut self, area: Area, address: u64, offset: u32, bytes: u32) {
        if area != Area::Lds {
            self.wave
                .counters
                .note_stored(address..address + u64::from(bytes));
        }
        if area == Area::Scratch && offset + bytes > self.wave.memory.reserve_bytes {
            self.overrun(offset + bytes);
        }
    }

    #[cold]
    fn overrun(&mut self, end: u32) {
        let lanes = self.wave.size();
        let memory = &mut self.wave.memory;
        let own_end = end.div_ceil(4 * lanes) * 4;
        let reserve = memory.reserve_bytes / lanes;
        let last_end = memory.overrun_end_bytes.replace(own_end);
        if last_end.is_none_or(|last_end| own_end.abs_diff(last_end) > 4) {
            let message = format!(
                "writes scratch bytes {}..{own_end} of each lane, but only {reserve} are reserved: \
                 the shader's stack is overwritten",
                own_end - 4
            );
            let fault = self.fault(Check::ScratchOverrun, "scratch", message);
            self.faults.report(fault);
        }
    }

    #[cold]
    fn outside(&mut self, is_lds: bool, verb: &str, address: u64) -> Abort {
        let record = &self.wave.memory.record;
        let distance = address.wrapping_sub(record.base) as i64;
        let (class, what) = if is_lds {
            (
                "LDS",
                format!(
                    "LDS at {address:#x}, but its group has {:#x} bytes",
                    self.lds.region.size_bytes
                ),
            )
        } else if record.size_bytes == 0 || distance.unsigned_abs() > 1 << 20 {
            ("memory", format!("{address:#x}, which it does not own"))
        } else if distance < 0 {
            (
                "memory",
                format!("{:#x} bytes before its record", -distance),
            )
        } else {
            (
                "memory",
                format!(
                    "offset {distance:#x} of a record of {:#x} bytes",
                    record.size_bytes
                ),
            )
        };
        self.fatal(Check::OutsideMemory, class, format!("{verb} {what}"))
    }
}

/// Puts loaded bytes into a register that held `old`.
pub(super) fn widen(part: Part, loaded: Word, old: Word) -> Word {
    let unused = 32 - 8 * u32::from(part.bytes);
    let extended = match part.signed {
        true => loaded.map(|bits| ((bits << unused) as i32 >> unused) as u32),
        false => loaded,
    };
    match part.half {
        None => extended,
        Some(Half::Low) => old.merge(extended, 0xFFFF),
        Some(Half::High) => old.merge(extended.map(|bits| bits << 16), 0xFFFF_0000),
    }
}
