//! Runs scalar loads.

use super::access::widen;
use super::address::{Buffer, NoAddress};
use super::counters::Arrival;
use super::memory::Area;
use super::{Core, Wave};
use crate::chip::Chip;
use crate::fault::{Abort, Check};
use crate::program::op::ScalarLoad;
use crate::word::{Word, low_bits};

impl ScalarLoad {
    /// The first address, and how many of the dwords pass a buffer's range check.
    #[inline(always)]
    pub fn address(&self, wave: &Wave, chip: &Chip) -> Result<(u64, u8), NoAddress> {
        let aligned = |part: u64| part & !(u64::from(self.part.bytes) - 1);
        let register = wave
            .scalars
            .read_narrow(self.register_offset)
            .get()
            .ok_or(NoAddress::Undefined)?;
        let offset =
            aligned(register.into()) as i64 + aligned(i64::from(self.offset_bytes) as u64) as i64;
        let offset = u64::try_from(offset).map_err(|_| NoAddress::Unmodelled)?;
        if !self.is_buffer {
            let base = wave
                .scalars
                .pair(self.base)
                .get()
                .ok_or(NoAddress::Undefined)?;
            return Ok((aligned(base).wrapping_add(offset), self.dwords));
        }
        if self.offset_bytes < 0 {
            return Err(NoAddress::Unmodelled);
        }
        let buffer = Buffer::read(wave, chip, self.base)?;
        let left = (buffer.stride.max(1) * buffer.records).saturating_sub(offset);
        Ok((
            aligned(buffer.base) + offset,
            left.div_ceil(4).min(self.dwords.into()) as u8,
        ))
    }
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn scalar_load(&mut self, load: &ScalarLoad) -> Result<(), Abort> {
        let (address, inside) = match load.address(self.wave, self.setting.chip) {
            Ok(found) => found,
            Err(NoAddress::Undefined) => return Err(self.undefined_use("an address")),
            Err(_) => return Err(self.unmodelled(" with a negative offset or this descriptor")),
        };
        let bytes = 4 * u32::from(load.dwords);
        let wave = &mut *self.wave;
        let record = &wave.memory.record;
        let whole = (record.offset_of(address, bytes))
            .filter(|_| {
                inside == load.dwords && load.part.bytes == 4 && !self.setting.has_stale_caches
            })
            .and_then(|offset| record.store.slice(offset as usize / 4, load.dwords.into()));
        match whole {
            Some(words) => {
                wave.scalars.fill(load.destination, words);
                self.note_use(load.is_near, Area::Record);
            }
            None => self.load_by_dword(load, address, inside)?,
        }
        let addresses = address..address.saturating_add(bytes.into());
        if let Some(store) = self.wave.counters.pending_store_to(addresses) {
            let message = "loads through the scalar cache what it may not have finished storing";
            let fault = self.fault(Check::StoreInFlight, "memory", message.into());
            self.faults
                .report(fault.noting(self.wave.index, store, "the last store"));
        }
        let registers = load.destination.bit() * u128::from(low_bits(load.dwords.into()));
        self.wave
            .counters
            .expect_scalars(registers, self.site, Arrival::AnyOrder);
        self.wave.sgpr_hazards.settle_writes();
        Ok(())
    }

    #[inline(never)]
    fn load_by_dword(&mut self, load: &ScalarLoad, address: u64, inside: u8) -> Result<(), Abort> {
        for dword in 0..load.dwords {
            let address = address.wrapping_add(4 * u64::from(dword));
            let word = match dword < inside {
                true => self.read_bytes(false, load.is_near, address, load.part.bytes.into())?,
                false => Word::defined(0),
            };
            self.wave
                .scalars
                .set(load.destination.plus(dword), widen(load.part, word, word));
        }
        Ok(())
    }
}
