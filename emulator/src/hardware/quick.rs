//! A second, quick loop for the common instructions when nothing about them is in doubt.
//!
//! It reports nothing. Whenever a check would have anything to say, or a case is unusual, it
//! stops before that instruction and leaves it to the general loop, which is the reference.
//! A replay uses only the general loop, and the tests hold the two against each other.

use multiversion::multiversion;

use super::counters::{Counters, Ticket};
use super::memory::{Lds, Region};
use super::scalars::Scalars;
use super::{Row, Wave};
use crate::program::Site;
use crate::program::op::Lanes;
use crate::program::quick::{Form, Narrow, Operands, QuickOp, RowAccess};
use crate::program::scalar_table as table;
use crate::registers::Slot;
use crate::tally::Mark;
use crate::word::Word;

/// What the quick loop needs beside the wave.
pub(super) struct Track<'a> {
    pub ops: &'a [QuickOp],
    pub marks: &'a mut [u8],
    pub lds: &'a mut Lds,
    /// All ones on a chip with the SGPR hazard.
    pub hazard_mask: u64,
}

/// Returns how many instructions it ran. It looks at `most` only at a backward branch, and so
/// may overshoot by the length of the program.
///
/// The wave must have no scalar in flight, all banks at zero, and DEP_MODE off.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(super) fn run(wave: &mut Wave, track: Track<'_>, most: u32) -> u32 {
    match wave.vgprs.halves() {
        1 => run_with_halves::<1>(wave, track, most),
        _ => run_with_halves::<2>(wave, track, most),
    }
}

#[inline(always)]
fn run_with_halves<const HALVES: usize>(wave: &mut Wave, track: Track<'_>, most: u32) -> u32 {
    let Track {
        ops,
        marks,
        lds,
        hazard_mask,
    } = track;
    let marks = &mut marks[..ops.len()];
    let (mut site, mut left) = (wave.pc, i64::from(most));
    loop {
        // No instruction with a form leads out of the image.
        let (op, marks) = (&ops[site.index()], &mut marks[site.index()]);
        // Whatever has a form runs next, here or in the general loop.
        *marks |= op.mark;
        left -= 1;
        let mut quick = Quick::<HALVES> {
            wave,
            lds,
            op,
            site,
            marks,
            hazard_mask,
        };
        match quick.execute(left >= 0) {
            Some(next) => site = next,
            None => break,
        }
    }
    wave.pc = site;
    (i64::from(most) - left - 1) as u32
}

/// One instruction. A method that returns `None` has changed nothing.
struct Quick<'a, const HALVES: usize> {
    wave: &'a mut Wave,
    lds: &'a mut Lds,
    op: &'a QuickOp,
    site: Site,
    marks: &'a mut u8,
    hazard_mask: u64,
}

#[inline(always)]
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

#[inline(always)]
fn value(scalars: &Scalars, operand: Narrow) -> Word {
    let register = scalars.get(operand.slot);
    Word {
        value: register.value | operand.constant,
        ..register
    }
}

/// A register that the wave holds and that no load is heading for.
#[inline(always)]
fn settled<'a, const HALVES: usize>(
    registers: &'a mut [[Row; HALVES]],
    counters: &Counters,
    number: u32,
) -> Option<&'a mut [Row; HALVES]> {
    (registers.get_mut(number as usize)).filter(|rows| {
        counters.loads.has_finished(rows[0].memory_load)
            && counters.lds.has_finished(rows[0].lds_load)
    })
}

impl<const HALVES: usize> Quick<'_, HALVES> {
    const ROW_BYTES: u32 = 128 * HALVES as u32;

    /// Returns where to go on.
    #[inline(always)]
    fn execute(&mut self, may_loop: bool) -> Option<Site> {
        match self.op.form {
            Form::Other => return None,
            Form::Nop => {}
            Form::Move(ref operands) => {
                let word = value(&self.wave.scalars, operands.a);
                self.wave.scalars.set(operands.destination, word);
                self.track_pairs(self.op.pairs_read, self.op.pairs_written);
            }
            Form::Add(ref operands) => {
                self.scalar(operands, [Slot::ZERO, Slot::SCC], table::add)?
            }
            Form::AddWithCarry(ref operands) => {
                self.scalar(operands, [Slot::SCC; 2], table::add_with_carry)?
            }
            Form::Less(ref operands) => {
                self.scalar(operands, [Slot::ZERO, Slot::SCC], table::less)?
            }
            Form::Scalar(ref operands, function) => {
                self.scalar(operands, [operands.scc_in, operands.scc_out], function)?
            }
            Form::MovePair {
                source,
                destination,
                source_mask,
                destination_mask,
            } => {
                let m0 = self
                    .wave
                    .scalars
                    .get(Slot::M0)
                    .get()
                    .filter(|m0| m0 & !0x7E == 0)?;
                let [source, destination] = [
                    source + (m0 & source_mask),
                    destination + (m0 & destination_mask),
                ];
                require(source.max(destination) < Slot::SGPRS.into())?;
                self.wave
                    .scalars
                    .copy_pair(Slot(source as u8), Slot(destination as u8));
                self.track_pairs(1 << (source / 2), 1 << (destination / 2));
            }
            Form::Branch {
                slot,
                wanted,
                target,
                decides_return,
            } => {
                return self.branch(
                    self.wave.scalars.get(slot).get()? == wanted,
                    target,
                    decides_return,
                    may_loop,
                );
            }
            Form::Wait(ref wait) => self.wave.wait(wait),
            Form::MoveRow {
                source,
                destination,
                source_mask,
                destination_mask,
            } => {
                let m0 = self
                    .wave
                    .scalars
                    .get(Slot::M0)
                    .get()
                    .filter(|&m0| m0 < 1024)?;
                let rows = *self.active_vgpr(source + (m0 & source_mask))?;
                for (row, new) in self
                    .vgpr(destination + (m0 & destination_mask))?
                    .iter_mut()
                    .zip(&rows)
                {
                    (row.lanes, row.undefined) = (new.lanes, new.undefined);
                }
            }
            Form::Splat { value, destination } => {
                for row in self.active_vgpr(destination)? {
                    (row.lanes, row.undefined) = ([value; 32], 0);
                }
            }
            Form::Rows {
                function,
                constant,
                source,
                destination,
            } => {
                let rows = *self.active_vgpr(source)?;
                for (row, old) in self.vgpr(destination)?.iter_mut().zip(&rows) {
                    (row.lanes, row.undefined) = (
                        function(&[constant; 32], &old.lanes, &[0; 32]),
                        old.undefined,
                    );
                }
            }
            Form::WriteLane {
                source,
                lane,
                destination,
            } => self.write_lane(source, lane, destination)?,
            Form::LoadGlobal(ref access) => self.load(access, self.global(access)?, false)?,
            Form::StoreGlobal(ref access) => self.store(access, self.global(access)?, false)?,
            Form::LoadScratch(ref access) => self.load(access, self.scratch(access)?, true)?,
            Form::StoreScratch(ref access) => self.store(access, self.scratch(access)?, true)?,
            Form::LoadLds(ref access) => self.load_lds(access)?,
            Form::StoreLds(ref access) => self.store_lds(access)?,
        }
        Some(self.op.next)
    }

    #[inline(always)]
    fn track_pairs(&mut self, read: u64, written: u64) {
        if self.wave.sgpr_hazards.track(read, written) {
            *self.marks |= Mark::SgprHazard as u8;
        }
    }

    #[inline(always)]
    fn scalar(
        &mut self,
        operands: &Operands,
        [scc_in, scc_out]: [Slot; 2],
        function: impl Fn(u64, u64, bool) -> (u64, bool),
    ) -> Option<()> {
        let scalars = &mut self.wave.scalars;
        let (a, b) = (value(scalars, operands.a), value(scalars, operands.b));
        let scc = if scc_in == Slot::ZERO {
            Word::defined(0)
        } else {
            scalars.get(scc_in)
        };
        require(a.undefined | b.undefined | scc.undefined == 0)?;
        let (result, scc) = function(a.value.into(), b.value.into(), scc.value != 0);
        scalars.set(operands.destination, Word::defined(result as u32));
        scalars.set(scc_out, Word::defined(scc.into()));
        self.track_pairs(self.op.pairs_read, self.op.pairs_written);
        Some(())
    }

    #[inline(always)]
    fn branch(
        &mut self,
        is_taken: bool,
        target: Site,
        decides_return: bool,
        may_loop: bool,
    ) -> Option<Site> {
        let trail = &mut self.wave.trail;
        if is_taken && target <= self.site {
            require(may_loop && !trail.has_polled)?;
            trail.last_loop = self.site;
        }
        if decides_return {
            trail.last_decision = self.site;
        }
        *self.marks |= if is_taken {
            Mark::Taken
        } else {
            Mark::NotTaken
        } as u8;
        Some(if is_taken { target } else { self.op.next })
    }

    #[inline(always)]
    fn vgpr(&mut self, number: u32) -> Option<&mut [Row; HALVES]> {
        settled(self.wave.vgprs.registers_mut(), &self.wave.counters, number)
    }

    #[inline(always)]
    fn require_all_lanes(&self) -> Option<()> {
        // An undefined bit has the value zero, so all ones are all defined.
        require(
            (0..HALVES as u8)
                .all(|half| self.wave.scalars.get(Slot::EXEC.plus(half)).value == u32::MAX),
        )
    }

    #[inline(always)]
    fn active_vgpr(&mut self, number: u32) -> Option<&mut [Row; HALVES]> {
        self.require_all_lanes()?;
        self.vgpr(number)
    }

    #[inline(always)]
    fn write_lane(&mut self, source: Narrow, lane: Narrow, destination: u32) -> Option<()> {
        let (word, lane) = (
            value(&self.wave.scalars, source),
            value(&self.wave.scalars, lane),
        );
        let read = self.op.pairs_read;
        require(
            u64::from(word.undefined | lane.undefined)
                | read & self.wave.sgpr_hazards.written_by_vector
                == 0,
        )?;
        let lane = lane.value as usize;
        let row = &mut self.vgpr(destination)?[lane / 32 % HALVES];
        row.lanes[lane % 32] = word.value;
        row.undefined &= !(1 << (lane % 32));
        self.track_pairs(read, 0);
        self.wave.sgpr_hazards.read_by_vector |= read & self.hazard_mask;
        Some(())
    }

    /// The offset in the record.
    #[inline(always)]
    fn global(&self, access: &RowAccess) -> Option<u32> {
        let address = self.wave.scalars.pair(access.address.slot).get()?;
        Self::row_in(
            &self.wave.memory.record,
            address.wrapping_add_signed(access.offset_bytes.into()),
        )
    }

    /// The offset in the scratch reserve.
    #[inline(always)]
    fn scratch(&self, access: &RowAccess) -> Option<u32> {
        let (memory, register) = (
            &self.wave.memory,
            value(&self.wave.scalars, access.address).get()?,
        );
        let own = (register as i32).checked_add(access.offset_bytes)? as u32;
        let is_own_scratch = self.wave.scratch_base().get()? == memory.scratch.base;
        require(
            is_own_scratch
                && own.is_multiple_of(4)
                && own < memory.reserve_bytes / (32 * HALVES as u32),
        )?;
        Some(own / 4 * Self::ROW_BYTES)
    }

    #[inline(always)]
    fn row_in(region: &Region, address: u64) -> Option<u32> {
        region
            .offset_of(address, Self::ROW_BYTES)
            .filter(|offset| offset % 4 == 0)
    }

    #[inline(always)]
    fn load(&mut self, access: &RowAccess, offset: u32, is_scratch: bool) -> Option<()> {
        self.require_all_lanes()?;
        let Wave {
            memory,
            vgprs,
            counters,
            ..
        } = &mut *self.wave;
        let rows = settled::<HALVES>(vgprs.registers_mut(), counters, access.register)?;
        fill(
            rows,
            if is_scratch {
                &memory.scratch
            } else {
                &memory.record
            },
            offset,
        )?;
        rows[0].memory_load = counters.loads.issue(self.site);
        *self.marks |= Mark::CuScope as u8 * u8::from(access.is_near);
        Some(())
    }

    #[inline(always)]
    fn store(&mut self, access: &RowAccess, offset: u32, is_scratch: bool) -> Option<()> {
        self.require_all_lanes()?;
        let Wave {
            memory,
            vgprs,
            counters,
            ..
        } = &mut *self.wave;
        let rows = settled::<HALVES>(vgprs.registers_mut(), counters, access.register)?;
        let region = if is_scratch {
            &mut memory.scratch
        } else {
            &mut memory.record
        };
        drain(rows, region, offset)?;
        counters.stores.issue(self.site);
        let address = region.base + u64::from(offset);
        counters.note_stored(address..address + u64::from(Self::ROW_BYTES));
        *self.marks |= Mark::CuScope as u8 * u8::from(access.is_near);
        Some(())
    }

    /// The offset in LDS, if the lanes' addresses count up.
    #[inline(always)]
    fn lds_row(&mut self, access: &RowAccess) -> Option<u32> {
        let start = super::address::counts_up(self.active_vgpr(access.address.constant)?)?;
        Self::row_in(
            &self.lds.region,
            u64::from(start).wrapping_add_signed(access.offset_bytes.into()),
        )
    }

    #[inline(always)]
    fn count_lds_access(&mut self) -> Ticket {
        self.wave.trail.has_used_lds = true;
        self.wave.counters.lds.issue(self.site)
    }

    #[inline(always)]
    fn load_lds(&mut self, access: &RowAccess) -> Option<()> {
        let offset = self.lds_row(access)?;
        let rows = settled::<HALVES>(
            self.wave.vgprs.registers_mut(),
            &self.wave.counters,
            access.register,
        )?;
        fill(rows, &self.lds.region, offset)?;
        self.wave.vgprs.row_mut(access.register, 0).lds_load = self.count_lds_access();
        Some(())
    }

    #[inline(always)]
    fn store_lds(&mut self, access: &RowAccess) -> Option<()> {
        let offset = self.lds_row(access)?;
        let rows = settled::<HALVES>(
            self.wave.vgprs.registers_mut(),
            &self.wave.counters,
            access.register,
        )?;
        drain(rows, &mut self.lds.region, offset)?;
        self.lds.is_dirty = true;
        self.wave.counters.last_lds_store = self.count_lds_access();
        Some(())
    }
}

/// Loads a register, if all of the memory is defined.
#[inline(always)]
fn fill<const HALVES: usize>(rows: &mut [Row; HALVES], region: &Region, offset: u32) -> Option<()> {
    let (lanes, _): (&[Lanes], _) = region
        .store
        .slice(offset as usize / 4, 32 * HALVES)?
        .as_chunks();
    for (row, lanes) in rows.iter_mut().zip(lanes) {
        (row.lanes, row.undefined) = (*lanes, 0);
    }
    Some(())
}

/// Stores a register, if all of it is defined.
#[inline(always)]
fn drain<const HALVES: usize>(
    rows: &[Row; HALVES],
    region: &mut Region,
    offset: u32,
) -> Option<()> {
    require(rows.iter().all(|row| row.undefined == 0))?;
    let (lanes, _): (&mut [Lanes], _) = region
        .store
        .slice_mut(offset as usize / 4, 32 * HALVES)
        .as_chunks_mut();
    for (lanes, row) in lanes.iter_mut().zip(rows) {
        *lanes = row.lanes;
    }
    Some(())
}
