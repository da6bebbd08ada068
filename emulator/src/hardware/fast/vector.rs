//! The fast loop's vector instructions, which move whole rows of defined lanes.

use super::{Fast, require};
use crate::hardware::counters::Ticket;
use crate::hardware::memory::Region;
use crate::hardware::recorder::warning_bit;
use crate::hardware::wave::Wave;
use crate::program::fast_forms::{Narrow, RowAccess};
use crate::value::Cells;
use crate::vocabulary::Hwreg::{ScratchHigh, ScratchLow};
use crate::vocabulary::{Slot, Warning};

impl<const LANES: usize> Fast<'_, LANES> {
    const ROW_BYTES: u32 = 4 * LANES as u32;

    #[inline(always)]
    pub(super) fn require_all_lanes(&self) -> Option<()> {
        // An undefined bit has the value zero, so all ones are all defined.
        require(
            (0..LANES as u8 / 32)
                .all(|half| self.wave.scalars.get_untracked(Slot::EXEC.plus(half)).0 == u32::MAX),
        )
    }

    /// The first word of an ordinary register that the wave holds and that no load is heading for.
    #[inline(always)]
    fn settled(&self, register: u32) -> Option<usize> {
        let (&[memory, lds], counters) = (
            self.wave.loads_into.get(register as usize)?,
            &self.wave.counters,
        );
        let is_settled = counters.loads.has_finished(memory) && counters.lds.has_finished(lds);
        // Only wave64 has shared registers.
        (is_settled && (LANES == 32 || register < self.wave.allocation.vgprs))
            .then_some(register as usize * LANES)
    }

    /// The same for several in a row, with all lanes active.
    #[inline(always)]
    fn settled_rows<const ROWS: usize>(&self, first: u32) -> Option<usize> {
        self.require_all_lanes()?;
        require((1..ROWS as u32).all(|row| self.settled(first + row).is_some()))?;
        self.settled(first)
    }

    #[inline(always)]
    fn copy_rows<const ROWS: usize>(
        to: &mut Cells,
        at: usize,
        from: &Cells,
        first: usize,
    ) -> Option<()> {
        let row = |row: usize| from.plain_row::<LANES>(first + row * LANES);
        require((0..ROWS - 1).all(|number| row(number).is_some()))?;
        // The last goes first: if it can be copied, all can.
        for number in (0..ROWS).rev() {
            to.set_row(at + number * LANES, row(number)?)?;
        }
        Some(())
    }

    /// What a register holds, if all lanes are active and defined.
    #[inline(always)]
    pub(super) fn row(&self, register: u32) -> Option<&[u32; LANES]> {
        self.require_all_lanes()?;
        self.wave.vectors.plain_row(self.settled(register)?)
    }

    #[inline(always)]
    pub(super) fn set_row(&mut self, register: u32, row: &[u32; LANES]) -> Option<()> {
        self.wave.vectors.set_row(self.settled(register)?, row)
    }

    #[inline(always)]
    pub(super) fn write_lane(
        &mut self,
        source: Narrow,
        lane: Narrow,
        destination: u32,
    ) -> Option<()> {
        let (word, lane, read) = (self.operand(source), self.operand(lane), self.op.pairs_read);
        require(u64::from(word.1 | lane.1) | read & self.wave.sgpr_hazards.written_by_vector == 0)?;
        let index = self.settled(destination)? + lane.0 as usize % LANES;
        self.wave.vectors.set_row(index, &[word.0])?;
        self.track_pairs(read, 0);
        self.wave.sgpr_hazards.read_by_vector |= read;
        Some(())
    }

    /// The first word in the record.
    #[inline(always)]
    pub(super) fn global(&self, access: &RowAccess) -> Option<usize> {
        let address = self.address(access.address.slot, access.offset_bytes)?;
        Self::row_in(&self.wave.memory.record, address)
    }

    /// The first word in the scratch reserve.
    #[inline(always)]
    pub(super) fn scratch<const ROWS: usize>(&self, access: &RowAccess) -> Option<usize> {
        let (memory, (register, undefined)) = (&self.wave.memory, self.operand(access.address));
        let own = (register as i32).checked_add(access.offset_bytes)? as u32;
        let (low, high) = (
            self.wave.registers[ScratchLow],
            self.wave.registers[ScratchHigh],
        );
        let elsewhere = (high.sample() << 32 | low.sample()) ^ memory.scratch.base.sample();
        require(
            elsewhere | low.undefined() | high.undefined() | u64::from(undefined | own & 3) == 0,
        )?;
        require(own as usize + 4 * (ROWS - 1) < memory.reserve_bytes as usize / LANES)?;
        Some(own as usize / 4 * LANES)
    }

    #[inline(always)]
    fn row_in(region: &Region, address: u64) -> Option<usize> {
        region
            .offset_of(address, Self::ROW_BYTES)
            .filter(|offset| offset % 4 == 0)
            .map(|offset| offset as usize / 4)
    }

    #[inline(always)]
    fn note_scope(&mut self, access: &RowAccess) {
        *self.marks |= warning_bit(Warning::CuScope) * u8::from(access.is_near);
    }

    #[inline(always)]
    pub(super) fn load<const ROWS: usize>(
        &mut self,
        access: &RowAccess,
        index: usize,
        is_scratch: bool,
    ) -> Option<()> {
        let first = self.settled_rows::<ROWS>(access.register)?;
        let Wave {
            memory,
            vectors,
            counters,
            loads_into,
            ..
        } = &mut *self.wave;
        let region = if is_scratch {
            &memory.scratch
        } else {
            &memory.record
        };
        Self::copy_rows::<ROWS>(vectors, first, &region.cells, index)?;
        counters.last_load = counters.loads.issue(self.site);
        for loads in &mut loads_into[access.register as usize..][..ROWS] {
            loads[0] = counters.last_load;
        }
        self.note_scope(access);
        Some(())
    }

    #[inline(always)]
    pub(super) fn store<const ROWS: usize>(
        &mut self,
        access: &RowAccess,
        index: usize,
        is_scratch: bool,
    ) -> Option<()> {
        let first = self.settled_rows::<ROWS>(access.register)?;
        let Wave {
            memory,
            vectors,
            counters,
            ..
        } = &mut *self.wave;
        let region = if is_scratch {
            &mut memory.scratch
        } else {
            &mut memory.record
        };
        Self::copy_rows::<ROWS>(&mut region.cells, index, vectors, first)?;
        counters.store_queue().issue(self.site);
        let address = region.base.sample() + 4 * index as u64;
        counters.note_stored(address..address + ROWS as u64 * u64::from(Self::ROW_BYTES));
        self.note_scope(access);
        Some(())
    }

    /// The first word in LDS, if the lanes' addresses count up, and the first of the data register.
    #[inline(always)]
    fn lds_row(&self, access: &RowAccess) -> Option<(usize, usize)> {
        let row = self.row(access.address.constant)?;
        let strays = (row.iter().zip(0..)).fold(0, |bits, (address, lane)| {
            bits | address ^ row[0].wrapping_add(4 * lane)
        });
        let counters = &self.wave.counters;
        require(
            strays == 0 && row[0] < 1 << 31 && counters.loads.has_finished(counters.last_lds_fill),
        )?;
        let index = Self::row_in(
            &self.lds.region,
            u64::from(row[0]).wrapping_add_signed(access.offset_bytes.into()),
        )?;
        Some((index, self.settled(access.register)?))
    }

    #[inline(always)]
    fn count_lds_access(&mut self) -> Ticket {
        self.wave.trail.has_used_lds = true;
        self.wave.counters.lds.issue(self.site)
    }

    #[inline(always)]
    pub(super) fn load_lds(&mut self, access: &RowAccess) -> Option<()> {
        let (index, first) = self.lds_row(access)?;
        self.wave
            .vectors
            .set_row(first, self.lds.region.cells.plain_row::<LANES>(index)?)?;
        self.wave.counters.last_lds_load = self.count_lds_access();
        self.wave.loads_into[access.register as usize][1] = self.wave.counters.last_lds_load;
        Some(())
    }

    #[inline(always)]
    pub(super) fn store_lds(&mut self, access: &RowAccess) -> Option<()> {
        let (index, first) = self.lds_row(access)?;
        self.lds
            .region
            .cells
            .set_row(index, self.wave.vectors.plain_row::<LANES>(first)?)?;
        self.lds.is_dirty = true;
        self.wave.counters.last_lds_store = self.count_lds_access();
        Some(())
    }
}
