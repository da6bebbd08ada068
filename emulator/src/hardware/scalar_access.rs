//! Runs scalar loads and stores.

use super::core::Core;
use super::counters::Arrival;
use super::locate::{Address, widen};
use super::memory::Area;
use crate::fault::{Abort, Decision, HardwareFault, Role};
use crate::program::op::{Destination, ScalarAccess, ScalarAtomic, Source, attention};
use crate::value::{Number, Residence, Value};
use crate::vocabulary::{Slot, Warning, low_bits};

impl Core<'_> {
    #[inline(never)]
    pub(super) fn scalar_access(&mut self, access: &ScalarAccess) -> Result<(), Abort> {
        self.tell_domain();
        let (address, inside) = self.scalar_address(access)?;
        if self.is_careful {
            self.require_no_replay_state(false);
        }
        if let Some(atomic) = &access.atomic {
            return self.scalar_atomic(access, atomic, address, inside);
        }
        if access.is_store {
            return self.scalar_store(access, address, inside);
        }
        let registers = match self.words_in_record(access, address, inside) {
            Some(first) => self.load_from_record(access, first),
            None => self.load_by_dword(access, address, inside)?,
        };
        let bytes = 4 * u64::from(access.dwords);
        let addresses = address.sample()..address.sample().saturating_add(bytes);
        if let Some(store) = self.wave.counters.pending_store_to(addresses) {
            self.report_after(HardwareFault::LoadAfterStore, store, Role::LastStore);
        }
        let counters = &mut self.wave.counters;
        counters.expect_scalars(registers, self.site, Arrival::AnyOrder);
        self.attention |= attention::IN_FLIGHT;
        Ok(())
    }

    /// The first address, and how many of the dwords pass a buffer's range check.
    #[inline(always)]
    fn scalar_address(&mut self, access: &ScalarAccess) -> Result<(Address, u8), Abort> {
        let alignment = !(u32::from(access.part.bytes) - 1);
        let register =
            self.decided_source(&access.register_offset, alignment, Decision::Address)?;
        let offset = i64::from(register) + i64::from(access.offset_bytes & alignment as i32);
        let is_refused = match access.is_buffer {
            true => access.offset_bytes < 0,
            false => offset < 0 && !self.family.memory.has_negative_offsets,
        };
        if is_refused {
            return Err(self.unmodelled(" with a negative offset"));
        }
        let mut inside = access.dwords;
        let base = if access.is_buffer {
            self.learn_buffer(access.base)?;
            let buffer = &self.recorder.known_buffer.buffer;
            let left = buffer.size_bytes.saturating_sub(offset as u64);
            inside = left.div_ceil(4).min(inside.into()) as u8;
            buffer.base
        } else {
            self.named(access.base, true)
        };
        let address = Address {
            is_lds: false,
            heeds_m0: false,
            base: self.defined_address(base.masked(i64::from(alignment as i32) as u64))?,
            position: offset as u64,
            is_near: access.is_near && !access.is_store,
        };
        Ok((address, inside))
    }

    /// The first word in the record, if all of an access is there and nothing about it is unusual.
    #[inline(always)]
    fn words_in_record(
        &mut self,
        access: &ScalarAccess,
        address: Address,
        inside: u8,
    ) -> Option<usize> {
        let is_whole = inside == access.dwords && access.part.bytes == 4;
        if !is_whole || self.is_careful {
            return None;
        }
        let (Area::Record, offset) = self.locate(address, 4 * u32::from(inside))? else {
            return None;
        };
        self.note_use(address, Area::Record);
        Some(offset as usize / 4)
    }

    /// Returns the registers that it loads.
    #[inline(always)]
    fn load_from_record(&mut self, access: &ScalarAccess, first: usize) -> u128 {
        let (scalars, cells) = (&mut self.wave.scalars, &self.wave.memory.record.cells);
        let words = &mut [0; 16][..access.dwords.into()];
        if access.dwords > 2 && cells.read_plain(first, words).is_some() {
            scalars.fill(access.data, words);
        } else {
            for dword in 0..access.dwords {
                scalars.set(
                    access.data.plus(dword),
                    cells.get(first + usize::from(dword)),
                );
            }
        }
        access.data.bit() * u128::from(low_bits(access.dwords.into()))
    }

    #[inline(never)]
    fn load_by_dword(
        &mut self,
        access: &ScalarAccess,
        first: Address,
        inside: u8,
    ) -> Result<u128, Abort> {
        let mut strays = None;
        self.recorder.uses.written = 0;
        for dword in 0..access.dwords {
            let address = Address {
                position: first.position.wrapping_add(4 * u64::from(dword)),
                ..first
            };
            self.recorder.sources.clear();
            let word = if dword < inside {
                self.read_bytes(address, access.part.bytes.into())?
            } else {
                Some(Value::ZERO)
            };
            if word.is_none() {
                strays.get_or_insert((address, 0)).1 += 1;
            }
            let word = word.unwrap_or(Value::UNDEFINED);
            self.write_half(
                access.data.plus(dword),
                widen(access.part, word, word),
                None,
            );
        }
        if access.dwords > 1 {
            self.update_vccz(access.data.plus(access.dwords - 2));
        }
        strays.map_or(Ok(()), |(address, words)| self.stray(address, false, words))?;
        Ok(self.recorder.uses.written)
    }

    #[inline(never)]
    fn scalar_atomic(
        &mut self,
        access: &ScalarAccess,
        atomic: &ScalarAtomic,
        first: Address,
        inside: u8,
    ) -> Result<(), Abort> {
        if inside != access.dwords {
            return Err(self.unmodelled(" beyond its buffer"));
        }
        let is_wide = access.dwords == 2;
        let data = self.read(Source::register(access.data, is_wide));
        let second = match atomic.has_second {
            true => self.read(Source::register(access.data.plus(access.dwords), is_wide)),
            false => Value::ZERO,
        };
        let at = |dword: u8| Address {
            position: first.position.wrapping_add(4 * u64::from(dword)),
            ..first
        };
        let mut old = Value::ZERO;
        for dword in (0..inside).rev() {
            let word = self.read_bytes(at(dword), 4)?;
            old = word.unwrap_or(Value::UNDEFINED).join(old);
        }
        let (new, _) = atomic.meaning.of(&[old, data, second, Value::ZERO]);
        for dword in 0..inside {
            if !self.write_bytes(at(dword), 4, new.field(32 * u32::from(dword), 32), None) {
                self.stray(at(dword), true, 1)?;
            }
        }
        if atomic.returns {
            self.recorder.uses.written = 0;
            self.write(Destination::register(access.data, is_wide), old, false);
            let counters = &mut self.wave.counters;
            counters.expect_scalars(self.recorder.uses.written, self.site, Arrival::AnyOrder);
            self.attention |= attention::IN_FLIGHT;
        }
        Ok(())
    }

    #[inline(always)]
    fn scalar_store(
        &mut self,
        access: &ScalarAccess,
        first: Address,
        inside: u8,
    ) -> Result<(), Abort> {
        let family = self.family;
        if let Some(earlier) = self.wave.counters.scalar_store.replace(self.site)
            && family.hazards.needs_scalar_store_waits
            && !self.is_in_second_level()
        {
            self.recorder.warn(self.site, Warning::Hazard);
            if self.environment.has_colliding_scalar_stores {
                let problem = HardwareFault::ConcurrentScalarStores;
                self.report_after(problem, earlier, Role::UnawaitedStore);
            }
        }
        if family.memory.fatal_bit_blocks_scalar_stores
            && self.wave.registers.bits(family.roles.fatal).is_set()
        {
            return Ok(());
        }
        self.wave.memory.has_cached_scalars |= access.is_near;
        if access.data.is_real()
            && let Some(first) = self.words_in_record(access, first, inside)
        {
            let cells = &mut self.wave.memory.record.cells;
            let scalars = &self.wave.scalars;
            match (inside == 4)
                .then(|| scalars.plain_quad(access.data))
                .flatten()
            {
                Some(words) => cells.set_words(first, words),
                None => {
                    for dword in 0..inside {
                        cells.set(
                            first + usize::from(dword),
                            scalars.get(access.data.plus(dword)),
                        );
                    }
                }
            }
            if access.is_near {
                for word in first..first + usize::from(inside) {
                    cells.keep_in(Residence::ScalarCache, word);
                }
            }
            return Ok(());
        }
        self.store_by_dword(access, first, inside)
    }

    #[inline(never)]
    fn store_by_dword(
        &mut self,
        access: &ScalarAccess,
        first: Address,
        inside: u8,
    ) -> Result<(), Abort> {
        let cache = access.is_near.then_some(Residence::ScalarCache);
        let mut strays = None;
        for dword in 0..inside {
            let address = Address {
                position: first.position.wrapping_add(4 * u64::from(dword)),
                ..first
            };
            self.recorder.sources.clear();
            let slot = if access.data.is_real() {
                access.data.plus(dword)
            } else {
                Slot::ZERO
            };
            let value = self.read(Source::register(slot, false));
            if !self.write_bytes(address, 4, value, cache) {
                strays.get_or_insert((address, 0)).1 += 1;
            }
        }
        strays.map_or(Ok(()), |(address, words)| self.stray(address, true, words))
    }
}
