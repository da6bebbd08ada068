//! Finds the operands of an instruction that needs no care, with no check that could report.
//!
//! Each function returns `None`, having changed nothing, unless all that steers the instruction is
//! plain and nothing is in flight to its registers. The work itself is the same code as otherwise.

use super::address::{LaneNumbers, Steps};
use super::core::Core;
use super::memory::{Area, LDS_LIMIT_MASK};
use super::rows::{RowInput, run_on_rows};
use super::scalars::Scalars;
use crate::family::Allocation;
use crate::program::op::{
    Access, AccessForm, Addressing, Direction, IndexedMove, Indexing, LaneOp, ScalarForm, ScalarOp,
    Source, VectorMove, VectorSource, Vgpr,
};
use crate::value::{Formula, Number, Plain, ROW_WORDS, Transposition, Value};
use crate::vocabulary::{Slot, Warning};

const M0: Source = Source::register(Slot::M0, false);

#[inline(always)]
fn require(holds: bool) -> Option<()> {
    if holds { Some(()) } else { None }
}

#[inline(always)]
fn run_narrow(op: &ScalarOp, scalars: &mut Scalars, scc: u32) -> Option<()> {
    let a = Plain(scalars.plain_word(&op.a)?.into());
    let b = Plain(scalars.plain_word(&op.b)?.into());
    let (result, scc) = (op.meaning.plain)(a, b, Plain(0), Plain(scc.into()));
    scalars.set(op.destination.low, Value::of(result.0));
    scalars.set(op.scc_out, Value::of(scc.0));
    Some(())
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn plain_scalar(&mut self, op: &ScalarOp) -> Option<()> {
        let scalars = &mut self.wave.scalars;
        let scc_in = Source::register(op.scc_in, false);

        if op.form == ScalarForm::Narrow {
            return run_narrow(op, scalars, 0);
        }
        if op.form == ScalarForm::Move {
            scalars.copy(op.destination.low, op.a.low, op.a.constant as u32);
            scalars.copy(op.destination.high, op.a.high, (op.a.constant >> 32) as u32);
            return Some(());
        }
        let scc = scalars.plain_word(&scc_in)?;
        if op.form == ScalarForm::NarrowWithScc {
            return run_narrow(op, scalars, scc);
        }
        let a = Plain(scalars.plain_pair(&op.a)?);
        let b = Plain(scalars.plain_pair(&op.b)?);
        let (result, scc) = (op.meaning.plain)(a, b, Plain(0), Plain(scc.into()));
        scalars.set(op.destination.low, Value::of(result.0));
        scalars.set(op.destination.high, Value::of(result.0 >> 32));
        scalars.set(op.scc_out, Value::of(scc.0));
        Some(())
    }

    #[inline(always)]
    pub(super) fn plain_indexed_move(&mut self, op: &IndexedMove) -> Option<()> {
        let wave = &mut *self.wave;
        let m0 = wave.scalars.plain_word(&M0)?;
        // The index is even, and so small that no sum wraps.
        require(
            op.wide
                && op.destination.is_real()
                && m0 & !0x7E == 0
                && wave.counters.scalars_in_flight == 0,
        )?;
        let (from, to) = op.indexing.offsets(m0);
        let source = op.source.low.plus(from as u8);
        let destination = op.destination.plus(to as u8);
        require(source.0.max(destination.0) < wave.allocation.named_sgprs())?;
        wave.scalars.copy_pair(destination, source);
        Some(())
    }

    /// 1 or 2, if all the lanes of the wave are active.
    #[inline(always)]
    fn full_rows(&self) -> Option<usize> {
        let scalars = &self.wave.scalars;
        let is_full = |slot| scalars.bits(slot) == u32::MAX && scalars.details(slot) == 0;
        require(is_full(Slot::EXEC))?;
        if self.wave.size() == 32 {
            return Some(1);
        }
        require(is_full(Slot::EXEC_HI))?;
        Some(2)
    }

    /// The first word of a register of the wave's own that no load is heading for.
    #[inline(always)]
    fn idle_vgpr(&self, register: u32) -> Option<usize> {
        let wave = &*self.wave;
        let allocation = &wave.allocation;
        let Some(loads) = wave.loads_into.get(register as usize) else {
            let number = register.checked_sub(Allocation::FIRST_ACC)?;
            require(number < allocation.acc_vgprs)?;
            return Some(((allocation.vgprs + number) * allocation.lanes) as usize);
        };
        require(register < allocation.vgprs)?;
        require(wave.counters.loads.has_finished(loads.memory))?;
        require(wave.counters.lds.has_finished(loads.lds))?;
        Some((register * allocation.lanes) as usize)
    }

    /// The same for an operand of the ALU, `offset` further on.
    #[inline(always)]
    fn idle_operand(&self, vgpr: Vgpr, offset: u32) -> Option<usize> {
        let mut register = self.in_bank(vgpr) + offset;
        if self.is_indexing {
            let m0 = self.wave.scalars.plain_word(&M0)?;
            register += (m0 & 0xFF) * (m0 >> vgpr.position.index_bit() & 1);
        }
        self.idle_vgpr(register)
    }

    #[inline(never)]
    pub(super) fn plain_vector_move(&mut self, op: &VectorMove) -> Option<()> {
        let rows = self.full_rows()?;
        let (mut source_offset, mut destination_offset) = (0, 0);
        if op.indexing != Indexing::None {
            let m0 = self.wave.scalars.plain_word(&M0)?;
            require(m0 < Allocation::FIRST_ACC)?;
            (source_offset, destination_offset) = op.indexing.offsets(m0);
        }
        let output = self.idle_operand(op.destination, destination_offset)?;
        match &op.source {
            VectorSource::Vgpr(vgpr) => {
                let input = self.idle_operand(*vgpr, source_offset)?;
                let vectors = &mut self.wave.vectors;
                vectors.copy_row_within(output, input);
                if rows == 2 {
                    vectors.copy_row_within(output + ROW_WORDS, input + ROW_WORDS);
                }
            }
            VectorSource::Scalar(source) => {
                let formula = Formula::even(self.wave.scalars.plain_word(source)?, 0);
                for row in 0..rows {
                    self.wave
                        .vectors
                        .set_row_to(output + row * ROW_WORDS, formula);
                }
            }
            VectorSource::LanesBelow(_) => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn row_input(&self, source: &VectorSource) -> Option<RowInput> {
        Some(match source {
            VectorSource::Vgpr(vgpr) => RowInput::Words(self.idle_operand(*vgpr, 0)?),
            VectorSource::Scalar(source) => RowInput::All(self.wave.scalars.plain_word(source)?),
            VectorSource::LanesBelow(half) => RowInput::LanesBelow(*half),
        })
    }

    #[inline(never)]
    pub(super) fn plain_lanes(&mut self, op: &LaneOp) -> Option<()> {
        let (meaning, rows) = (op.meaning.rows?, self.full_rows()?);
        let inputs = [
            self.row_input(&op.sources[0])?,
            self.row_input(&op.sources[1])?,
            self.row_input(&op.sources[2])?,
        ];
        let output = match op.destination_dwords {
            0 => None,
            1 => Some(self.idle_operand(op.destination, 0)?),
            _ => return None,
        };
        let wave = &mut *self.wave;
        let mask_in = match rows {
            1 => wave.scalars.plain_word(&op.mask_in)?.into(),
            _ => wave.scalars.plain_pair(&op.mask_in)?,
        };
        let is_aligned = rows == 1 || (op.mask_in.low.0 | op.mask_out.0).is_multiple_of(2);
        require(is_aligned && !op.also_sets_exec && op.wide_sources == [false; 3])?;
        let mask = run_on_rows(meaning, &mut wave.vectors, &inputs, mask_in, output, rows)?;
        wave.scalars.set(op.mask_out, Value::of(mask));
        if rows == 2 {
            wave.scalars.set(op.mask_out.plus(1), Value::of(mask >> 32));
        }
        Some(())
    }

    /// The word that one lane of a register is.
    #[inline(always)]
    fn idle_lane(&self, vgpr: Vgpr, lane: &Source) -> Option<usize> {
        let lane = self.wave.scalars.plain_word(lane)? & (self.wave.size() - 1);
        Some(self.idle_operand(vgpr, 0)? + lane as usize)
    }

    #[inline(always)]
    pub(super) fn plain_read_lane(&mut self, to: Slot, from: Vgpr, lane: &Source) -> Option<()> {
        let value = self.wave.vectors.get(self.idle_lane(from, lane)?);
        self.wave.scalars.set(to, value);
        Some(())
    }

    #[inline(always)]
    pub(super) fn plain_write_lane(
        &mut self,
        to: Vgpr,
        from: &Source,
        lane: &Source,
    ) -> Option<()> {
        let word = self.idle_lane(to, lane)?;
        let value = self.wave.scalars.get(from.low);
        let value = Value::from_parts(
            value.sample() | from.constant,
            value.undefined(),
            value.term(),
        );
        self.wave.vectors.set(word, value);
        Some(())
    }

    #[inline(always)]
    pub(super) fn plain_access(&mut self, access: &Access) -> Option<()> {
        // Each is a function of its own, in which the direction and the size are constants.
        macro_rules! rows {
            ($form:ident) => {{
                #[inline(never)]
                fn run(core: &mut Core, access: &Access) -> Option<()> {
                    core.move_rows(access, AccessForm::$form)
                }
                run(self, access)
            }};
        }
        match access.form {
            AccessForm::Load => rows!(Load),
            AccessForm::Store => rows!(Store),
            AccessForm::LoadToLds => rows!(LoadToLds),
            AccessForm::LoadRows => rows!(LoadRows),
            AccessForm::StoreRows => rows!(StoreRows),
            AccessForm::LoadLanes => rows!(LoadLanes),
            AccessForm::StoreLanes => rows!(StoreLanes),
            AccessForm::Other => None,
        }
    }

    #[inline(always)]
    fn idle_steps(&self, vgpr: Vgpr, is_signed: bool) -> Option<Steps> {
        let first_word = self.idle_vgpr(self.in_bank(vgpr))?;
        Steps::of(&self.wave.vectors, first_word, self.wave.size(), is_signed)
    }

    /// The base in this run and the position of lane 0, if lanes of `lane_bytes` are side by side.
    /// Only the base may have a term.
    #[inline(always)]
    fn row_address(
        &self,
        addressing: &Addressing,
        offset_bytes: i32,
        lane_bytes: i32,
    ) -> Option<[u64; 2]> {
        let scalars = &self.wave.scalars;
        let pair = |low: Slot| {
            require((scalars.details(low) | scalars.details(low.plus(1))) as u32 == 0)?;
            Some(scalars.bits_of_pair(low, low.plus(1)))
        };
        // Given in each arm, so that the mode is known there.
        macro_rules! at {
            ($base:expr, $offsets:expr, $scalar:expr) => {{
                let lanes = self.wave.size();
                let numbers = LaneNumbers {
                    first: 0,
                    count: lanes,
                    offsets: $offsets,
                    indices: Steps::ZERO,
                    base: Value::ZERO,
                };
                let buffer = &self.known_buffer.buffer;
                // If a lane's last dword is in range, so are those before it.
                let last = offset_bytes + lane_bytes - 4;
                let found = numbers.positions(addressing, buffer, lanes, $scalar, last, 4)?;
                require(found.step_bytes == lane_bytes.into())?;
                Some([$base, found.first.wrapping_sub(lane_bytes as u64 - 4)])
            }};
        }
        match *addressing {
            Addressing::GlobalByLane { base } => at!(pair(base)?, Steps::ZERO, 0),
            Addressing::Global { base, vgpr } => {
                let offsets = self.idle_steps(vgpr, self.has_signed_offsets(addressing))?;
                let base = match base {
                    Some(base) => pair(base)?,
                    None => {
                        let high = self.idle_steps(vgpr.plus(1), false)?;
                        require(high.step == 0 && !self.environment.is_followed)?;
                        (high.first as u64) << 32
                    }
                };
                at!(base, offsets, 0)
            }
            Addressing::LdsByLane => at!(0, Steps::ZERO, scalars.plain_word(&M0)? & self.m0_mask()),
            Addressing::Lds { vgpr } => at!(0, self.idle_steps(vgpr, false)?, 0),
            Addressing::Scratch {
                ref offset,
                vgpr: None,
            } => {
                let base = self.wave.scratch_sample()?;
                at!(base, Steps::ZERO, scalars.plain_word(offset)?)
            }
            Addressing::Buffer {
                descriptor,
                ref offset,
                index: None,
                vgpr,
            } => {
                require(self.known_buffer.is_in(scalars, descriptor))?;
                let offsets = match vgpr {
                    Some(vgpr) => self.idle_steps(vgpr, false)?,
                    None => Steps::ZERO,
                };
                let base = self.known_buffer.buffer.base.sample();
                at!(base, offsets, scalars.plain_word(offset)?)
            }
            _ => None,
        }
    }

    /// Copies whole registers, or a row into LDS, from or to as many rows of memory.
    #[inline(always)]
    fn move_rows(&mut self, access: &Access, form: AccessForm) -> Option<()> {
        use AccessForm::*;
        let direction = match form {
            Store | StoreRows | StoreLanes => &Direction::Store,
            LoadToLds => &Direction::LoadToLds,
            _ => &Direction::Load,
        };
        let dwords = match form {
            Load | Store | LoadToLds => 1,
            _ => u32::from(access.dwords),
        };
        let is_transposed = matches!(form, LoadLanes | StoreLanes);
        let is_store = matches!(direction, Direction::Store);
        let has_vgprs = !matches!(direction, Direction::LoadToLds);
        let (vgpr, offset_bytes) = access.data[0];
        let register = self.in_bank(vgpr);
        let rows = self.full_rows()?;
        let words = rows * ROW_WORDS * dwords as usize;
        let bytes = 4 * words as u32;
        let other = if has_vgprs {
            for dword in 1..dwords {
                self.idle_vgpr(register + dword)?;
            }
            self.idle_vgpr(register)?
        } else {
            let m0 = self.wave.scalars.plain_word(&M0)? & self.m0_mask();
            let address = u64::from(m0).wrapping_add_signed(offset_bytes.into());
            let start = self.lds.region.offset_of(address, bytes)?;
            require(start % 4 == 0)?;
            start as usize / 4
        };
        let is_lds = access.addressing.is_lds();
        let lane_bytes = if is_transposed { 4 * dwords as i32 } else { 4 };
        let [base, position] = self.row_address(&access.addressing, offset_bytes, lane_bytes)?;
        let (area, start) = self.area_at(is_lds, base.wrapping_add(position), bytes)?;
        require(start % 4 == 0)?;
        if is_lds {
            require(self.wave.counters.pending_lds_transfer(!is_store).is_none())?;
            if self.family.lds.is_limited_by_m0 {
                require(start + bytes <= self.wave.scalars.plain_word(&M0)? & LDS_LIMIT_MASK)?;
            }
        } else {
            if is_store {
                let is_within =
                    area != Area::Scratch || start + bytes <= self.wave.memory.reserve_bytes;
                require(is_within && !self.wave.drops_vector_stores)?;
            }
            if self.environment.is_followed {
                self.decide_row_base(&access.addressing, position, area);
            }
            if self.wave.launch.allows_replay {
                self.spoil_xnack_mask();
            }
            if access.is_near {
                self.recorder.warn(self.site, Warning::CuScope);
            }
        }
        let results = if has_vgprs && !is_store { dwords } else { 0 };
        self.count(access, direction, register..register + results);
        let (mut from, mut to) = (start as usize / 4, other);
        if is_store {
            self.note_stored(area, start, bytes);
            (from, to) = (to, from);
        }
        let transposition = Transposition {
            dwords: dwords as usize,
            lanes: self.wave.size() as usize,
            is_to_registers: !is_store,
        };
        let (source, destination) = self.cells_of(area, has_vgprs, is_store);
        match dwords {
            1 => destination.copy_rows(to, source, from, rows),
            _ if is_transposed => destination.copy_lanes(to, source, from, transposition),
            _ => destination.copy(to, source, from, words),
        }
        Some(())
    }

    #[inline(never)]
    fn decide_row_base(&mut self, addressing: &Addressing, position: u64, area: Area) {
        let base = match *addressing {
            Addressing::GlobalByLane { base }
            | Addressing::Global {
                base: Some(base), ..
            } => self.wave.scalars.pair(base),
            Addressing::Scratch { .. } => self.wave.scratch_base(),
            _ => self.known_buffer.buffer.base,
        };
        self.decide_base(base, position, Some(area));
    }
}
