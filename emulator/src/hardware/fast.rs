//! A second, fast loop for the common instructions when nothing about them is in doubt.
//!
//! It reports nothing. Whenever a check would have anything to say, or a case is unusual, it
//! stops before that instruction and leaves it to the general loop, which is the reference.
//! A replay uses only the general loop, and the tests hold the two against each other.

use multiversion::multiversion;

use super::counters::Ticket;
use super::memory::{Lds, Region};
use super::recorder::{Mark, warning_bit};
use super::wave::Wave;
use crate::program::common;
use crate::program::fast_forms::{FastOp, Form, Indexed, Narrow, Operands, RowAccess};
use crate::program::op::Wait;
use crate::value::{Number, Plain};
use crate::vocabulary::Hwreg::{ScratchHigh, ScratchLow};
use crate::vocabulary::{Site, Slot, Warning};

/// What the fast loop needs beside the wave.
pub(super) struct Track<'a> {
    pub ops: &'a [FastOp],
    pub marks: &'a mut [u8],
    pub lds: &'a mut Lds,
    /// All ones on a chip with the SGPR hazard.
    pub hazard_mask: u64,
}

/// Returns how many instructions it ran. It looks at `most` only at a backward branch, and so
/// may overshoot by the length of the program.
///
/// The wave must have no term, no scalar in flight, its banks at zero, and DEP_MODE off.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(super) fn run(wave: &mut Wave, track: Track<'_>, most: u32) -> u32 {
    match wave.size() {
        32 => run_with_lanes::<32>(wave, track, most),
        _ => run_with_lanes::<64>(wave, track, most),
    }
}

#[inline(always)]
fn run_with_lanes<const LANES: usize>(wave: &mut Wave, track: Track<'_>, most: u32) -> u32 {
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
        let mut fast = Fast::<LANES> {
            wave,
            lds,
            op,
            site,
            marks,
            hazard_mask,
        };
        match fast.execute(left >= 0) {
            Some(next) => site = next,
            None => break,
        }
    }
    wave.pc = site;
    (i64::from(most) - left - 1) as u32
}

/// One instruction. A method that returns `None` has changed nothing.
struct Fast<'a, const LANES: usize> {
    wave: &'a mut Wave,
    lds: &'a mut Lds,
    op: &'a FastOp,
    site: Site,
    marks: &'a mut u8,
    hazard_mask: u64,
}

#[inline(always)]
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

impl<const LANES: usize> Fast<'_, LANES> {
    const ROW_BYTES: u32 = 4 * LANES as u32;

    /// Returns where to go on.
    #[inline(always)]
    fn execute(&mut self, may_loop: bool) -> Option<Site> {
        const CARRY_OUT: [Slot; 2] = [Slot::ZERO, Slot::SCC];
        match self.op.form {
            Form::Other => return None,
            Form::Nop => {}
            Form::Move(ref operands) => {
                let (bits, undefined) = self.operand(operands.a);
                self.wave
                    .scalars
                    .set_untracked(operands.destination, bits, undefined);
                self.track_pairs(self.op.pairs_read, self.op.pairs_written);
            }
            Form::Add(ref operands) => self.scalar(operands, CARRY_OUT, common::add)?,
            Form::AddWithCarry(ref operands) => {
                self.scalar(operands, [Slot::SCC; 2], common::add)?
            }
            Form::Subtract(ref operands) => self.scalar(operands, CARRY_OUT, common::subtract)?,
            Form::And(ref operands) => {
                self.scalar(operands, CARRY_OUT, |a, b, _| common::and(a, b))?
            }
            Form::Less(ref operands) => self.compare(operands, Plain::less)?,
            Form::Equal(ref operands) => self.compare(operands, Plain::equals)?,
            Form::Scalar(ref operands, ref meaning) => {
                self.scalar(
                    operands,
                    [operands.scc_in, operands.scc_out],
                    |a, b, scc| (meaning.plain)(a, b, Plain(0), scc),
                )?;
            }
            Form::MovePair(ref indexed) => {
                let [source, destination] = self.indexed(indexed, 0x7E)?;
                require(source.max(destination) < Slot::SGPRS.into())?;
                let words =
                    [0, 1].map(|half| self.wave.scalars.get_untracked(Slot(source as u8 + half)));
                for ((bits, undefined), half) in words.into_iter().zip(0..) {
                    self.wave.scalars.set_untracked(
                        Slot(destination as u8 + half),
                        bits,
                        undefined,
                    );
                }
                self.track_pairs(1 << (source / 2), 1 << (destination / 2));
            }
            Form::Branch {
                slot,
                wanted,
                target,
                decides_return,
            } => {
                return self.branch(
                    self.defined(slot)? == wanted,
                    target,
                    decides_return,
                    may_loop,
                );
            }
            Form::WaitIdle => self.wave.wait(&Wait::IDLE),
            Form::Wait(ref wait) => self.wave.wait(wait),
            Form::MoveRow(ref indexed) => {
                let [source, destination] = self.indexed(indexed, 0x3FF)?;
                let row = *self.row(source)?;
                self.set_row(destination, &row)?;
            }
            Form::Splat { value, destination } => {
                self.require_all_lanes()?;
                self.set_row(destination, &[value; LANES])?;
            }
            Form::AddToRow {
                constant,
                source,
                destination,
            } => {
                let row = self.row(source)?.map(|word| word.wrapping_add(constant));
                self.set_row(destination, &row)?;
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

    /// The bits and the undefined bits.
    #[inline(always)]
    fn operand(&self, operand: Narrow) -> (u32, u32) {
        let (bits, undefined) = self.wave.scalars.get_untracked(operand.slot);
        (bits | operand.constant, undefined)
    }

    #[inline(always)]
    fn defined(&self, slot: Slot) -> Option<u32> {
        let (bits, undefined) = self.wave.scalars.get_untracked(slot);
        (undefined == 0).then_some(bits)
    }

    #[inline(always)]
    fn indexed(&self, indexed: &Indexed, allowed: u32) -> Option<[u32; 2]> {
        let m0 = self.defined(Slot::M0).filter(|m0| m0 & !allowed == 0)?;
        Some([
            indexed.source + (m0 & indexed.source_mask),
            indexed.destination + (m0 & indexed.destination_mask),
        ])
    }

    #[inline(always)]
    fn track_pairs(&mut self, read: u64, written: u64) {
        if self.wave.sgpr_hazards.track(read, written) {
            *self.marks |= warning_bit(Warning::SgprHazard);
        }
    }

    #[inline(always)]
    fn scalar(
        &mut self,
        operands: &Operands,
        [scc_in, scc_out]: [Slot; 2],
        meaning: impl Fn(Plain, Plain, Plain) -> (Plain, Plain),
    ) -> Option<()> {
        let (a, b) = (self.operand(operands.a), self.operand(operands.b));
        let scc = if scc_in == Slot::ZERO {
            (0, 0)
        } else {
            self.wave.scalars.get_untracked(scc_in)
        };
        require(a.1 | b.1 | scc.1 == 0)?;
        let (result, scc) = meaning(Plain(a.0.into()), Plain(b.0.into()), Plain(scc.0.into()));
        self.wave
            .scalars
            .set_untracked(operands.destination, result.0 as u32, 0);
        self.wave.scalars.set_untracked(scc_out, scc.0 as u32, 0);
        self.track_pairs(self.op.pairs_read, self.op.pairs_written);
        Some(())
    }

    #[inline(always)]
    fn compare(
        &mut self,
        operands: &Operands,
        relation: impl Fn(Plain, Plain) -> Plain,
    ) -> Option<()> {
        let (a, b) = (self.operand(operands.a), self.operand(operands.b));
        require(a.1 | b.1 == 0)?;
        self.wave.scalars.set_untracked(
            Slot::SCC,
            relation(Plain(a.0.into()), Plain(b.0.into())).0 as u32,
            0,
        );
        self.track_pairs(self.op.pairs_read, 0);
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
    fn require_all_lanes(&self) -> Option<()> {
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

    /// What a register holds, if all lanes are active and defined.
    #[inline(always)]
    fn row(&self, register: u32) -> Option<&[u32; LANES]> {
        self.require_all_lanes()?;
        self.wave.vectors.plain_row(self.settled(register)?)
    }

    #[inline(always)]
    fn set_row(&mut self, register: u32, row: &[u32; LANES]) -> Option<()> {
        self.wave.vectors.set_row(self.settled(register)?, row)
    }

    #[inline(always)]
    fn write_lane(&mut self, source: Narrow, lane: Narrow, destination: u32) -> Option<()> {
        let (word, lane, read) = (self.operand(source), self.operand(lane), self.op.pairs_read);
        require(u64::from(word.1 | lane.1) | read & self.wave.sgpr_hazards.written_by_vector == 0)?;
        let index = self.settled(destination)? + lane.0 as usize % LANES;
        self.wave.vectors.set_row(index, &[word.0])?;
        self.track_pairs(read, 0);
        self.wave.sgpr_hazards.read_by_vector |= read & self.hazard_mask;
        Some(())
    }

    /// The first word in the record.
    #[inline(always)]
    fn global(&self, access: &RowAccess) -> Option<usize> {
        let [low, high] = [0, 1].map(|half| {
            self.wave
                .scalars
                .get_untracked(access.address.slot.plus(half))
        });
        require(low.1 | high.1 == 0)?;
        let address = u64::from(high.0) << 32 | u64::from(low.0);
        Self::row_in(
            &self.wave.memory.record,
            address.wrapping_add_signed(access.offset_bytes.into()),
        )
    }

    /// The first word in the scratch reserve.
    #[inline(always)]
    fn scratch(&self, access: &RowAccess) -> Option<usize> {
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
        require(own < memory.reserve_bytes / LANES as u32)?;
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
    fn load(&mut self, access: &RowAccess, index: usize, is_scratch: bool) -> Option<()> {
        self.require_all_lanes()?;
        let first = self.settled(access.register)?;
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
        vectors.set_row(first, region.cells.plain_row::<LANES>(index)?)?;
        counters.last_load = counters.loads.issue(self.site);
        loads_into[access.register as usize][0] = counters.last_load;
        self.note_scope(access);
        Some(())
    }

    #[inline(always)]
    fn store(&mut self, access: &RowAccess, index: usize, is_scratch: bool) -> Option<()> {
        self.require_all_lanes()?;
        let first = self.settled(access.register)?;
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
        region
            .cells
            .set_row(index, vectors.plain_row::<LANES>(first)?)?;
        counters.store_queue().issue(self.site);
        let address = region.base.sample() + 4 * index as u64;
        counters.note_stored(address..address + u64::from(Self::ROW_BYTES));
        self.note_scope(access);
        Some(())
    }

    /// The first word in LDS, if the lanes' addresses count up, and the first of the data register.
    #[inline(always)]
    fn lds_row(&self, access: &RowAccess) -> Option<(usize, usize)> {
        let row = self.row(access.address.constant)?;
        let counting: [u32; LANES] =
            std::array::from_fn(|lane| row[0].wrapping_add(4 * lane as u32));
        let counters = &self.wave.counters;
        require(
            *row == counting
                && row[0] < 1 << 31
                && counters.loads.has_finished(counters.last_lds_fill),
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
    fn load_lds(&mut self, access: &RowAccess) -> Option<()> {
        let (index, first) = self.lds_row(access)?;
        self.wave
            .vectors
            .set_row(first, self.lds.region.cells.plain_row::<LANES>(index)?)?;
        self.wave.counters.last_lds_load = self.count_lds_access();
        self.wave.loads_into[access.register as usize][1] = self.wave.counters.last_lds_load;
        Some(())
    }

    #[inline(always)]
    fn store_lds(&mut self, access: &RowAccess) -> Option<()> {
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
