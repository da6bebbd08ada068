//! Runs scalar loads and stores.

use super::core::Core;
use super::counters::Arrival;
use super::locate::{Address, widen};
use super::memory::Area;
use super::short_cuts::require;
use crate::fault::{Abort, Decision, HardwareFault, Role};
use crate::program::op::{Destination, ScalarAccess, ScalarAtomic, Source, attention};
use crate::value::{Number, Residence, Value};
use crate::vocabulary::{Slot, Warning, low_bits};

impl Core<'_> {
    /// The [short cut](super::short_cuts) for whole dwords of the record.
    #[inline(never)]
    pub(super) fn plain_scalar_access(&mut self, access: &ScalarAccess) -> Option<()> {
        self.tell_domain();
        let first = self.first_word_in_record(access)?;
        if access.is_store {
            if self.admits_scalar_store(access) {
                self.store_to_record(access, first);
            }
            return Some(());
        }
        if access.is_near {
            self.recorder.warn(self.site, Warning::CuScope);
        }
        let registers = self.load_from_record(access, first);
        let record = self.wave.memory.record.base.sample();
        self.issue_scalar_load(access, record.wrapping_add(4 * first as u64), registers);
        Some(())
    }

    #[inline(never)]
    pub(super) fn scalar_access(&mut self, access: &ScalarAccess) -> Result<(), Abort> {
        let (address, inside) = self.scalar_address(access)?;
        // It may have lacked only its descriptor, where a domain follows the run.
        if self.environment.is_followed
            && !self.is_careful
            && self.plain_scalar_access(access).is_some()
        {
            return Ok(());
        }
        if self.is_careful {
            self.require_no_replay_state(false);
        }
        if let Some(atomic) = &access.atomic {
            self.scalar_atomic(access, atomic, address, inside)?;
        } else if !access.is_store {
            let registers = self.load_by_dword(access, address, inside)?;
            self.issue_scalar_load(access, address.sample(), registers);
        } else if self.admits_scalar_store(access) {
            self.store_by_dword(access, address, inside)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn issue_scalar_load(&mut self, access: &ScalarAccess, address: u64, registers: u128) {
        let addresses = address..address.saturating_add(4 * u64::from(access.dwords));
        if let Some(store) = self.wave.counters.pending_store_to(addresses) {
            self.report_after(HardwareFault::LoadAfterStore, store, Role::LastStore);
        }
        let counters = &mut self.wave.counters;
        counters.expect_scalars(registers, self.site, Arrival::AnyOrder);
        self.attention |= attention::IN_FLIGHT;
    }

    /// The sum of an access's offsets, unless it is negative where the model lacks that.
    #[inline(always)]
    fn scalar_offset(&self, access: &ScalarAccess, register: u32, alignment: u32) -> Option<u64> {
        let offset =
            i64::from(register & alignment) + i64::from(access.offset_bytes & alignment as i32);
        let is_refused = match access.is_buffer {
            true => access.offset_bytes < 0,
            false => offset < 0 && !self.family.memory.has_negative_offsets,
        };
        (!is_refused).then_some(offset as u64)
    }

    /// The first address, and how many of the dwords pass a buffer's range check.
    fn scalar_address(&mut self, access: &ScalarAccess) -> Result<(Address, u8), Abort> {
        let alignment = !(u32::from(access.part.bytes) - 1);
        let register =
            self.decided_source(&access.register_offset, alignment, Decision::Address)?;
        let Some(offset) = self.scalar_offset(access, register, alignment) else {
            return Err(self.unmodelled(" with a negative offset"));
        };
        let mut inside = access.dwords;
        let base = if access.is_buffer {
            self.learn_buffer(access.base)?;
            let buffer = &self.recorder.known_buffer.buffer;
            let left = buffer.size_bytes.saturating_sub(offset);
            inside = left.div_ceil(4).min(inside.into()) as u8;
            buffer.base
        } else {
            self.named(access.base, true)
        };
        let address = Address {
            is_lds: false,
            heeds_m0: false,
            base: self.defined_address(base.masked(i64::from(alignment as i32) as u64))?,
            position: offset,
            is_near: access.is_near && !access.is_store,
        };
        Ok((address, inside))
    }

    #[inline(always)]
    fn first_word_in_record(&mut self, access: &ScalarAccess) -> Option<usize> {
        require(access.atomic.is_none() && access.part.bytes == 4 && access.data.is_real())?;
        let scalars = &self.wave.scalars;
        let offset =
            self.scalar_offset(access, scalars.plain_word(&access.register_offset)?, !3)?;
        let bytes = 4 * u32::from(access.dwords);
        let base = if access.is_buffer {
            self.learn_plain_buffer(access.base)?;
            let buffer = &self.recorder.known_buffer.buffer;
            require(offset + u64::from(bytes) <= buffer.size_bytes)?;
            buffer.base.sample()
        } else {
            scalars.pair_sample(access.base)?
        };
        let record = &self.wave.memory.record;
        let start = record.offset_of((base & !3).wrapping_add(offset), bytes)?;
        if self.environment.is_followed {
            self.decide_scalar_base(access, offset);
        }
        Some(start as usize / 4)
    }

    #[inline(never)]
    fn decide_scalar_base(&mut self, access: &ScalarAccess, offset: u64) {
        let base = match access.is_buffer {
            true => self.recorder.known_buffer.buffer.base,
            false => self.wave.scalars.pair(access.base),
        };
        self.decide_base(base.masked(!3), offset, Some(Area::Record));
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

    /// The checks that do not depend on the address. Returns false if the store is dropped.
    #[inline(always)]
    fn admits_scalar_store(&mut self, access: &ScalarAccess) -> bool {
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
            return false;
        }
        self.wave.memory.has_cached_scalars |= access.is_near;
        true
    }

    #[inline(always)]
    fn store_to_record(&mut self, access: &ScalarAccess, first: usize) {
        let cells = &mut self.wave.memory.record.cells;
        let scalars = &self.wave.scalars;
        if access.dwords == 4
            && let Some(words) = scalars.plain_quad(access.data)
        {
            cells.set_words(first, words);
        } else {
            for dword in 0..access.dwords {
                cells.set(
                    first + usize::from(dword),
                    scalars.get(access.data.plus(dword)),
                );
            }
        }
        if access.is_near {
            for word in first..first + usize::from(access.dwords) {
                cells.keep_in(Residence::ScalarCache, word);
            }
        }
    }

    #[inline(never)]
    fn store_by_dword(
        &mut self,
        access: &ScalarAccess,
        first: Address,
        inside: u8,
    ) -> Result<(), Abort> {
        let bytes = 4 * u32::from(inside);
        if bytes != 0 && !self.is_careful && self.is_all_astray(first, bytes) {
            if self.environment.is_followed {
                self.decide_base(first.base, first.position, None);
            }
            return self.stray(first, true, inside.into());
        }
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
