//! Finds the operands of an instruction that needs no care, with no check that could report.
//!
//! Each function returns `None`, having changed nothing, unless all that steers the instruction is
//! plain and nothing is in flight to its registers. The work itself is the same code as otherwise.
//! Some also run the [`Repeats`](crate::program::op::Repeats) of an instruction, all or none.

use super::core::Core;
use super::rows::{RowInput, run_on_formulas, run_on_rows};
use super::scalars::Scalars;
use crate::family::Allocation;
use crate::program::Algebra;
use crate::program::op::{
    Destination, IndexedMove, Indexing, Kind, LaneOp, ScalarForm, ScalarOp, Source, VectorMove,
    VectorSource, Vgpr,
};
use crate::value::{Formula, Number, Plain, ROW_WORDS, Value};
use crate::vocabulary::Slot;

pub(super) const M0: Source = Source::register(Slot::M0, false);

#[inline(always)]
pub(super) fn require(holds: bool) -> Option<()> {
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
        if op.form == ScalarForm::Narrow {
            return run_narrow(op, scalars, 0);
        }
        std::hint::cold_path();
        let scc_in = Source::register(op.scc_in, false);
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

    /// For an instruction that names VCC or another register at the top of the allocation.
    #[inline(never)]
    pub(super) fn plain_renamed(&mut self, kind: &Kind) -> Option<()> {
        let family = self.family;
        let sgprs = self.wave.allocation.sgprs;
        let rename = |slot: &mut Slot| family.place_of(*slot, sgprs).map(|place| *slot = place);
        let written_pair = match *kind {
            Kind::Scalar(mut op) => {
                let name = op.destination.low;
                let Destination { low, high } = &mut op.destination;
                let slots = [
                    low,
                    high,
                    &mut op.a.low,
                    &mut op.a.high,
                    &mut op.b.low,
                    &mut op.b.high,
                ];
                slots.into_iter().try_for_each(rename)?;
                self.plain_scalar(&op)?;
                op.destination.high.is_real().then_some(name)
            }
            Kind::Lanes(mut op) => {
                let name = op.mask_out;
                let sources = op.sources.iter_mut().filter_map(|source| match source {
                    VectorSource::Scalar(source) => Some(source),
                    _ => None,
                });
                for source in sources.chain([&mut op.mask_in]) {
                    rename(&mut source.low)?;
                    rename(&mut source.high)?;
                }
                rename(&mut op.mask_out)?;
                self.plain_lanes(&op)?;
                (self.wave.size() == 64).then_some(name)
            }
            _ => return None,
        };
        if let Some(name) = written_pair {
            self.update_vccz(name);
        }
        Some(())
    }

    #[inline(never)]
    pub(super) fn plain_indexed_move(&mut self, op: &IndexedMove, repeats: u8) -> Option<()> {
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
        let last = u32::from(source.0.max(destination.0)) + 2 * u32::from(repeats - 1);
        require(last < wave.allocation.named_sgprs().into())?;
        for repeat in 0..repeats {
            wave.scalars
                .copy_pair(destination.plus(2 * repeat), source.plus(2 * repeat));
        }
        Some(())
    }

    /// 1 or 2, if all the lanes of the wave are active.
    #[inline(always)]
    pub(super) fn full_rows(&self) -> Option<usize> {
        let scalars = &self.wave.scalars;
        let is_full = |slot| scalars.bits(slot) == u32::MAX && scalars.details(slot) == 0;
        require(is_full(Slot::EXEC))?;
        if self.wave.size() == 32 {
            return Some(1);
        }
        require(is_full(Slot::EXEC_HI))?;
        Some(2)
    }

    /// The first word of `count` registers of the wave's own that no load is heading for.
    #[inline(always)]
    pub(super) fn idle_vgprs(&self, first: u32, count: u32) -> Option<usize> {
        let wave = &*self.wave;
        let allocation = &wave.allocation;
        let end = first + count;
        // In this form the compiler sees that a register starts a row.
        let word_of =
            |register: u32| register as usize * (allocation.lanes as usize / ROW_WORDS) * ROW_WORDS;
        if end > allocation.vgprs {
            let number = first.checked_sub(Allocation::FIRST_ACC)?;
            require(number + count <= allocation.acc_vgprs)?;
            return Some(word_of(allocation.vgprs + number));
        }
        let counters = &wave.counters;
        if count == 1 || counters.is_loading_vgprs() {
            for loads in wave.loads_into.get(first as usize..end as usize)? {
                require(counters.loads.has_finished(loads.memory))?;
                require(counters.lds.has_finished(loads.lds))?;
            }
        }
        Some(word_of(first))
    }

    /// The same for an operand of the ALU, `offset` further on.
    #[inline(always)]
    fn idle_operands(&self, vgpr: Vgpr, offset: u32, count: u32) -> Option<usize> {
        let mut register = self.in_bank(vgpr) + offset;
        if self.is_indexing {
            let m0 = self.wave.scalars.plain_word(&M0)?;
            register += (m0 & 0xFF) * (m0 >> vgpr.position.index_bit() & 1);
        }
        self.idle_vgprs(register, count)
    }

    #[inline(always)]
    fn idle_operand(&self, vgpr: Vgpr) -> Option<usize> {
        self.idle_operands(vgpr, 0, 1)
    }

    #[inline(never)]
    pub(super) fn plain_vector_move(&mut self, op: &VectorMove, repeats: u8) -> Option<()> {
        let rows = self.full_rows()?;
        let (mut source_offset, mut destination_offset) = (0, 0);
        if op.indexing != Indexing::None {
            let m0 = self.wave.scalars.plain_word(&M0)?;
            require(m0 < Allocation::FIRST_ACC)?;
            (source_offset, destination_offset) = op.indexing.offsets(m0);
        }
        let output = self.idle_operands(op.destination, destination_offset, repeats.into())?;
        match &op.source {
            VectorSource::Vgpr(vgpr) => {
                let input = self.idle_operands(*vgpr, source_offset, repeats.into())?;
                let rows = rows * usize::from(repeats);
                self.wave.vectors.copy_rows_within(output, input, rows);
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
            VectorSource::Vgpr(vgpr) => RowInput::Words(self.idle_operand(*vgpr)? as u32),
            VectorSource::Scalar(source) => RowInput::All(self.wave.scalars.plain_word(source)?),
            VectorSource::LanesBelow(half) => RowInput::LanesBelow(*half),
        })
    }

    #[inline(never)]
    pub(super) fn plain_lanes(&mut self, op: &LaneOp) -> Option<()> {
        let rows = self.full_rows()?;
        require(!op.also_sets_exec && op.wide_sources == [false; 3])?;
        self.even_lanes(op, rows)
            .or_else(|| self.lanes_by_row(op, rows))
    }

    #[inline(always)]
    fn even_lanes(&mut self, op: &LaneOp, rows: usize) -> Option<()> {
        require(matches!(
            op.meaning.algebra,
            Algebra::Linear | Algebra::Bitwise
        ))?;
        require(op.destination_dwords == 1 && !op.mask_out.is_real())?;
        let [a, b, c] = &op.sources;
        let inputs = [
            self.even_input(a, rows)?,
            self.even_input(b, rows)?,
            self.even_input(c, rows)?,
        ];
        require(op.meaning.stays_even(&inputs, rows * ROW_WORDS))?;
        let output = self.idle_operand(op.destination)?;
        run_on_formulas(&op.meaning, &mut self.wave.vectors, inputs, output, rows);
        Some(())
    }

    #[inline(always)]
    fn even_input(&self, source: &VectorSource, rows: usize) -> Option<Formula> {
        self.row_input(source)?.even(&self.wave.vectors, rows)
    }

    #[inline(never)]
    fn lanes_by_row(&mut self, op: &LaneOp, rows: usize) -> Option<()> {
        let inputs = [
            self.row_input(&op.sources[0])?,
            self.row_input(&op.sources[1])?,
            self.row_input(&op.sources[2])?,
        ];
        let output = match op.destination_dwords {
            0 => None,
            1 => Some(self.idle_operand(op.destination)?),
            _ => return None,
        };
        let wave = &mut *self.wave;
        let mask_in = match rows {
            1 => wave.scalars.plain_word(&op.mask_in)?.into(),
            _ => wave.scalars.plain_pair(&op.mask_in)?,
        };
        let is_aligned = rows == 1 || (op.mask_in.low.0 | op.mask_out.0).is_multiple_of(2);
        require(is_aligned)?;
        let mask = run_on_rows(
            &op.meaning,
            &mut wave.vectors,
            &inputs,
            mask_in,
            output,
            rows,
        )?;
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
        Some(self.idle_operand(vgpr)? + lane as usize)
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
}
