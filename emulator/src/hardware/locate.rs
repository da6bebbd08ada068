//! Which memory an address leads to, and what happens to a word there or to one that leads nowhere.

use super::core::{Core, Exec};
use super::memory::{Area, LDS_LIMIT_MASK, NEAR_BYTES, Overrun, Region, ShaderCode};
use crate::family::{CodeAtPc, ReplayRule};
use crate::fault::{Abort, Damage, HardwareFault, Stray};
use crate::program::op::{Half, Part};
use crate::value::{Number, Residence, Value, ask};
use crate::vocabulary::{Hwreg, Place, Slot, TmaWord, Unknown, Warning, low_bits};

/// A visit with more than these has lost its way, and nothing further is learnt from it.
const MAX_STRAY_ACCESSES: u32 = 2048;
/// The records of other waves lie this far beyond a wave's own.
const NEIGHBOURS_BYTES: u64 = 1 << 16;

/// An address, as a base and the decided distance from it.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub is_lds: bool,
    /// It is that of an LDS instruction, which M0 limits on some chips.
    pub heeds_m0: bool,
    pub base: Value,
    pub position: u64,
    /// Its scope lets a cache of the CU or shader engine answer.
    pub is_near: bool,
}

impl Address {
    pub fn in_lds(position: u64) -> Address {
        Address {
            is_lds: true,
            heeds_m0: false,
            base: Value::ZERO,
            position,
            is_near: false,
        }
    }

    #[inline(always)]
    pub fn sample(self) -> u64 {
        self.base.sample().wrapping_add(self.position)
    }

    /// The offset of `bytes` bytes in `size_bytes` from `start` on, if they lie there.
    #[inline(always)]
    fn offset_in(self, start: Value, size_bytes: u32, bytes: u32) -> Option<u32> {
        let offset = self.sample().wrapping_sub(start.sample());
        let is_inside = offset < size_bytes.into() && offset as u32 + bytes <= size_bytes;
        // All that the run takes from the two addresses is how far apart they are.
        is_inside.then(|| (self.base - start).decide().wrapping_add(self.position) as u32)
    }

    fn is_within(self, start: Value, size_bytes: u64) -> bool {
        (self.base - start + self.position)
            .less(Value::of(size_bytes))
            .is_set()
    }
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn region(&mut self, area: Area) -> &mut Region {
        match area {
            Area::Record => &mut self.wave.memory.record,
            Area::Scratch => &mut self.wave.memory.scratch,
            Area::Lds => &mut self.lds.region,
        }
    }

    /// The writable area that has `bytes` bytes at an address, and their offset in it.
    #[inline(always)]
    pub(super) fn locate(&mut self, address: Address, bytes: u32) -> Option<(Area, u32)> {
        let found = self.area_at(address.is_lds, address.sample(), bytes);
        if address.is_lds {
            let is_limited = address.heeds_m0 && self.family.lds.is_limited_by_m0;
            let end = u64::from(found?.1 + bytes);
            return found.filter(|_| !is_limited || end <= self.lds_limit().decide());
        }
        if self.environment.is_followed {
            self.decide_base(address.base, address.position, found.map(|(area, _)| area));
        }
        found
    }

    /// The same in this run alone.
    #[inline(always)]
    pub(super) fn area_at(&self, is_lds: bool, address: u64, bytes: u32) -> Option<(Area, u32)> {
        if is_lds {
            return Some((Area::Lds, self.lds.region.offset_of(address, bytes)?));
        }
        let memory = &self.wave.memory;
        match memory.record.offset_of(address, bytes) {
            Some(offset) => Some((Area::Record, offset)),
            None => Some((Area::Scratch, memory.scratch.offset_of(address, bytes)?)),
        }
    }

    /// Notes where the vector store that was issued last goes.
    #[inline(always)]
    pub(super) fn note_stored(&mut self, area: Area, offset: u32, bytes: u32) {
        if area != Area::Lds {
            let address = self.region(area).base.sample().wrapping_add(offset.into());
            self.wave.counters.note_stored(address, bytes);
        }
    }

    /// Whether none of `bytes` bytes at an address may be written.
    pub(super) fn is_all_astray(&self, address: Address, bytes: u32) -> bool {
        let touches = |region: &Region| {
            let start = region.base.sample().wrapping_sub(address.sample());
            region.offset_of(address.sample(), 1).is_some()
                || region.size_bytes != 0 && start < bytes.into()
        };
        match address.is_lds {
            _ if self.is_in_second_level() => false,
            true => !touches(&self.lds.region),
            false => !touches(&self.wave.memory.record) && !touches(&self.wave.memory.scratch),
        }
    }

    /// Whether any may be in the handler, the TMA or the shader's code.
    pub(super) fn touches_read_only(&self, address: Address, bytes: u32) -> bool {
        let code = self.wave.memory.code.map(|code| code.base());
        let mut starts = [self.environment.tma].into_iter().chain(code);
        let reach = NEAR_BYTES + u64::from(bytes);
        !address.is_lds && starts.any(|start| start.sample().abs_diff(address.sample()) <= reach)
    }

    /// Tells a domain how far a base is from the area that it leads to. That is all that the run
    /// takes from the two addresses.
    #[inline(never)]
    pub(super) fn decide_base(&mut self, base: Value, position: u64, area: Option<Area>) {
        let known = area.map(|area| (base, area));
        if known.is_some() && known == self.known_base {
            return;
        }
        self.known_base = known;
        let distance = area.map(|area| base - self.region(area).base);
        if !distance.is_some_and(Value::is_plain) {
            self.decide_area(base, position);
            distance.map(Value::decide);
        }
    }

    /// Tells a domain how far an address is from the area that it was worked out from. If it is
    /// nowhere near that, it could hit anything, and the rest of the run is not followed.
    fn decide_area(&self, base: Value, position: u64) {
        let (memory, environment) = (&self.wave.memory, self.environment);
        let owned = [&memory.record, &memory.scratch]
            .map(|region| (region.size_bytes != 0).then_some(region.base));
        let others = [Some(environment.tma), memory.code.map(|code| code.pc)];
        let mut starts = owned.into_iter().chain(others).flatten();
        if starts.clone().any(|start| (base - start).is_plain()) {
            return;
        }
        // All the accesses from one base then ask the same question.
        let rough = position.wrapping_add(NEAR_BYTES / 2) & !(NEAR_BYTES - 1);
        let is_near = |start: Value| {
            (base - start + rough + 2 * NEAR_BYTES)
                .less(Value::of(4 * NEAR_BYTES))
                .is_set()
        };
        match starts.find(|&start| base.shares_inputs_with(start) && is_near(start)) {
            Some(start) => _ = (base - start).decide(),
            None if self.is_in_second_level() => {}
            None => _ = ask(|domain| domain.abandon()),
        }
    }

    pub(super) fn lds_limit(&self) -> Value {
        self.wave.scalars.get(Slot::M0) & u64::from(LDS_LIMIT_MASK)
    }

    pub(super) fn memory_place(&self, area: Area, offset_bytes: u32) -> Place {
        let (wave, row_bytes, offset_bytes) =
            (self.wave.index, 4 * self.wave.size(), offset_bytes & !3);
        match area {
            Area::Record => Place::Record { wave, offset_bytes },
            Area::Lds => Place::Lds {
                group: self.barriers.group_of(wave),
                offset_bytes,
            },
            Area::Scratch => Place::Scratch {
                wave,
                lane: offset_bytes % row_bytes / 4,
                offset_bytes: offset_bytes / row_bytes * 4,
            },
        }
    }

    /// Reads bytes that lie within one dword. `None` if the wave may not.
    pub(super) fn read_bytes(
        &mut self,
        address: Address,
        bytes: u32,
    ) -> Result<Option<Value>, Abort> {
        let word = match self.locate(address, bytes) {
            Some((area, offset)) => {
                self.note_use(address, area);
                if self.is_watched() {
                    self.recorder
                        .sources
                        .push((self.memory_place(area, offset), false));
                }
                let may_be_stale =
                    self.environment.has_stale_caches && address.is_near && !address.is_lds;
                let (cells, index) = (&self.region(area).cells, offset as usize / 4);
                let is_stale = may_be_stale && !cells.is_in(Residence::VectorCache, index);
                Some(if is_stale {
                    Value::UNDEFINED
                } else {
                    cells.get(index)
                })
            }
            None if address.is_lds => None,
            None => self.read_only_word(address)?,
        };
        Ok(word.map(|word| word.field(8 * (address.sample() % 4) as u32, 8 * bytes)))
    }

    fn read_only_word(&mut self, address: Address) -> Result<Option<Value>, Abort> {
        let (environment, program) = (self.environment, self.environment.program);
        let index = |start, size_bytes| {
            address
                .offset_in(start, size_bytes, 1)
                .map(|offset| offset as usize / 4)
        };
        if let Some(index) = index(environment.tma, TmaWord::ALL_BYTES) {
            // The CPU rewrites the TMA while waves run.
            self.note_use(address, Area::Record);
            if environment.has_stale_caches && address.is_near {
                return Ok(Some(Value::UNDEFINED));
            }
            let word = environment.tma_word(index);
            let unknown = || self.unknown_word(Unknown::Tma, 0, index as u32);
            return Ok(Some(word.unwrap_or_else(unknown)));
        }
        if let Some(code) = self.wave.memory.code
            && let Some(index) = index(code.base(), ShaderCode::BYTES)
        {
            return match self.family.traps.code_at_pc {
                CodeAtPc::Unknown => Err(self.unmodelled(" from the shader's code")),
                _ => Ok(Some(code.word(index))),
            };
        }
        if let Some(index) = index(environment.tba(), 4 * program.first_level_words as u32) {
            return Ok(Some(program.words[index].into()));
        }
        Ok((self.is_in_second_level()).then(|| self.fresh_word(Unknown::Runtime)))
    }

    /// Writes bytes that lie within one dword, and tells whether the wave may.
    pub(super) fn write_bytes(
        &mut self,
        address: Address,
        bytes: u32,
        value: Value,
        cache: Option<Residence>,
    ) -> bool {
        let Some((area, offset)) = self.locate(address, bytes) else {
            return !address.is_lds && self.is_in_second_level();
        };
        self.note_use(address, area);
        self.note_write(area, offset, bytes, Exec::ONE);
        if self.is_watched() {
            self.flow_from_sources(self.memory_place(area, offset), None);
        }
        let (cells, index, shift) = (
            &mut self.region(area).cells,
            offset as usize / 4,
            u64::from(8 * (offset % 4)),
        );
        let word = if bytes == 4 {
            value
        } else {
            cells
                .get(index)
                .merge(value << shift, low_bits(8 * bytes) << shift)
        };
        cells.set(index, word);
        if let Some(cache) = cache {
            cells.keep_in(cache, index);
        }
        true
    }

    #[inline(always)]
    pub(super) fn note_use(&mut self, address: Address, area: Area) {
        if address.is_near && area != Area::Lds {
            self.recorder.warn(self.site, Warning::CuScope);
        }
    }

    /// Each lane writes a word among the `bytes` bytes from `offset` on.
    #[inline(always)]
    pub(super) fn note_write(&mut self, area: Area, offset: u32, bytes: u32, exec: Exec) {
        if area == Area::Scratch && offset + bytes > self.wave.memory.reserve_bytes {
            self.overrun(offset + bytes, exec.lanes.count_ones());
        }
    }

    #[cold]
    fn overrun(&mut self, end_bytes: u32, words: u32) {
        let (lanes, memory) = (self.wave.size(), &mut self.wave.memory);
        let (end, reserve) = (
            end_bytes.div_ceil(4 * lanes) * 4,
            memory.reserve_bytes / lanes,
        );
        let fresh = Overrun {
            site: self.site,
            start: end - 4,
            end,
            last_end: end,
        };
        let last = memory
            .overrun
            .filter(|last| last.site == self.site || last.last_end.abs_diff(end) <= 4);
        let overrun = last.map_or(fresh, |last| Overrun {
            start: last.start.min(end - 4),
            end: last.end.max(end),
            last_end: end,
            ..last
        });
        memory.overrun = Some(overrun);
        let damage = Damage {
            extent: words,
            ..Damage::word(1 << (end / 4 % 64), 0)
        };

        let Overrun {
            site, start, end, ..
        } = overrun;
        let problem = HardwareFault::ScratchOverrun {
            start,
            end,
            reserve,
        };
        self.observation.count(problem.item(), damage);
        let mut fault = self.fault(problem);
        (fault.site, fault.damage.extent) = (site, end - start);
        match self
            .observation
            .faults
            .iter_mut()
            .find(|known| known.is_like(&fault))
        {
            Some(known) if known.damage.extent < fault.damage.extent => *known = fault,
            Some(_) => {}
            None => self.observation.faults.push(fault),
        }
    }

    /// Notes that `words` words from an address on are not the wave's. Hardware goes on: a store
    /// is dropped, and a load gives undefined data.
    #[cold]
    pub(super) fn stray(
        &mut self,
        address: Address,
        is_store: bool,
        words: u32,
    ) -> Result<(), Abort> {
        let record = &self.wave.memory.record;
        if !address.is_lds {
            let may_be_long =
                !is_store && self.family.memory.tolerates_long_loads && record.size_bytes != 0;
            if may_be_long
                && address.is_within(record.base, u64::from(record.size_bytes) + NEIGHBOURS_BYTES)
            {
                self.recorder.warn(self.site, Warning::OutOfRange);
                return Ok(());
            }
        }
        let problem = HardwareFault::StrayAccess {
            is_store,
            to: self.whereabouts(address),
        };
        let damage = Damage {
            extent: words,
            ..Damage::word(1 << u8::from(is_store), 0)
        };
        if self.observation.has_gone_astray {
            self.observation.count(problem.item(), damage);
        } else {
            self.observation.report(self.fault(problem).with(damage));
            self.observation.has_gone_astray = true;
        }
        self.wave.trail.stray_accesses += 1;
        match self.wave.trail.stray_accesses {
            ..MAX_STRAY_ACCESSES => Ok(()),
            _ => Err(self.observation.give_up()),
        }
    }

    fn whereabouts(&self, address: Address) -> Stray {
        let record = &self.wave.memory.record;
        let size_bytes = self.lds.region.size_bytes;
        let is_lds = address.is_lds;
        let address = address.sample();
        let offset = address.wrapping_sub(record.base.sample()) as i64;
        if is_lds && address < size_bytes.into() && self.family.lds.is_limited_by_m0 {
            Stray::BeyondM0 {
                address,
                limit: self.lds_limit().sample(),
            }
        } else if is_lds {
            Stray::BeyondLds {
                address,
                size_bytes,
            }
        } else if record.size_bytes == 0 || offset.unsigned_abs() > 1 << 20 {
            Stray::Elsewhere { address }
        } else {
            Stray::NearRecord {
                offset,
                size_bytes: record.size_bytes,
            }
        }
    }

    /// The shader's replay state must be out of the way of the handler's own accesses.
    pub(super) fn require_no_replay_state(&mut self, is_vector: bool) {
        match self.family.memory.replay {
            ReplayRule::None => return,
            ReplayRule::WithRecord if self.wave.memory.record.size_bytes == 0 => return,
            _ => {}
        }
        for &register in &[Hwreg::Replay, Hwreg::XnackMask][..1 + usize::from(is_vector)] {
            if !self.wave.registers[register].passes() {
                let problem = HardwareFault::ReplayState(self.family.registers[register].name);
                match self.observation.has(problem.item()) {
                    true => self.observation.count(problem.item(), Damage::ONCE),
                    false => self.report(problem),
                }
            }
        }
    }
}

/// Puts loaded bytes into a register that held `old`.
pub(super) fn widen(part: Part, loaded: Value, old: Value) -> Value {
    let extended = if part.signed {
        loaded.signed(8 * u32::from(part.bytes)).low()
    } else {
        loaded
    };
    match part.half {
        None => extended,
        Some(Half::Low) => old.merge(extended, 0xFFFF),
        Some(Half::High) => old.merge(extended << 16, 0xFFFF_0000),
    }
}
