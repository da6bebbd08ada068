//! Runs vector ALU instructions.

use super::Core;
use super::hazards::VgprUse;
use crate::fault::Abort;
use crate::program::op::{
    Bank, Destination, Half, Indexing, LaneOp, Lanes, Op, RowOp, Source, VectorMove, VectorSource,
};
use crate::registers::Slot;
use crate::tally::Mark;
use crate::word::{Wide, Word, set_bits};

/// A source once its bank and range are known.
#[derive(Clone, Copy)]
enum Input {
    Vgpr(u32),
    Scalar(Word),
}

impl Core<'_> {
    #[inline(always)]
    fn read_sgprs_in_vector_unit(&mut self, op: &Op) {
        let hazards = &mut self.wave.sgpr_hazards;
        if op.pairs_read != 0 && self.setting.chip.has_software_interlocks {
            hazards.read_by_vector |= op.pairs_read;
            if op.pairs_read & hazards.written_by_vector != 0 {
                self.tally.mark(self.site, Mark::SgprHazard);
            }
        }
    }

    fn write_sgprs_from_vector_unit(&mut self, destination: Destination, value: Wide) {
        let hazards = &mut self.wave.sgpr_hazards;
        hazards.written_by_vector |= destination.low.pair_bit() & hazards.read_by_vector;
        self.touch(destination.high.bit());
        self.wave.scalars.write(destination, value);
    }

    /// `offset` is added to the register number.
    #[inline(always)]
    fn input(&mut self, source: VectorSource, bank: Bank, offset: u32) -> Result<Input, Abort> {
        Ok(match source {
            VectorSource::Scalar(source) => Input::Scalar(self.wave.scalars.read_narrow(source)),
            VectorSource::Vgpr(number) => {
                let register = self.wave.banked(bank.vgpr(number)).saturating_add(offset);
                Input::Vgpr(self.read_vgpr(register, VgprUse::AluRead)?)
            }
        })
    }

    /// `None` if it is beyond the allocation, in which case the instruction does nothing.
    #[inline(always)]
    fn output(&mut self, number: u8, offset: u32) -> Result<Option<u32>, Abort> {
        let register = self
            .wave
            .banked(Bank::Destination.vgpr(number))
            .saturating_add(offset);
        Ok(self
            .use_vgpr(register, VgprUse::AluWrite)?
            .then_some(register))
    }

    #[inline(always)]
    fn row_of(&self, input: Input, half: usize) -> (Lanes, u32) {
        match input {
            Input::Vgpr(register) => {
                let row = self.wave.vgprs.row(register, half);
                (row.lanes, row.undefined)
            }
            Input::Scalar(word) => (
                [word.value; 32],
                if word.undefined == 0 { 0 } else { u32::MAX },
            ),
        }
    }

    fn lane_of(&self, input: Input, lane: u32) -> Word {
        match input {
            Input::Vgpr(register) => self.wave.vgprs.lane(register, lane),
            Input::Scalar(word) => word,
        }
    }

    #[inline(always)]
    pub(super) fn vector_move(&mut self, op: &Op, vector_move: &VectorMove) -> Result<(), Abort> {
        self.read_sgprs_in_vector_unit(op);
        let exec = self.exec()?;
        let (source_offset, destination_offset) = match vector_move.indexing {
            Indexing::None => (0, 0),
            indexing => {
                indexing.offsets(self.decided(self.wave.scalars.get(Slot::M0), "a register index")?)
            }
        };
        let input = self.input(vector_move.source, Bank::Source0, source_offset)?;
        let Some(output) = self.output(vector_move.destination, destination_offset)? else {
            return Ok(());
        };
        for half in 0..self.wave.vgprs.halves().min(2) {
            let (lanes, undefined) = self.row_of(input, half);
            let active = (exec >> (32 * half)) as u32;
            self.wave
                .vgprs
                .row_mut(output, half)
                .assign(active, &lanes, undefined);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn rows(&mut self, op: &Op, rows: &RowOp) -> Result<(), Abort> {
        self.read_sgprs_in_vector_unit(op);
        let exec = self.exec()?;
        let a = self.input(rows.sources[0], Bank::Source0, 0)?;
        let b = self.input(rows.sources[1], Bank::Source1, 0)?;
        let c = self.input(rows.sources[2], Bank::Source2, 0)?;
        let Some(output) = self.output(rows.destination, 0)? else {
            return Ok(());
        };
        for half in 0..self.wave.vgprs.halves() {
            let (a, b, c) = (
                self.row_of(a, half),
                self.row_of(b, half),
                self.row_of(c, half),
            );
            let third = match (rows.lanes_below, half) {
                (None, _) => c.0,
                (Some(Half::Low), 0) | (Some(Half::High), 1) => {
                    std::array::from_fn(|lane| (1 << lane) - 1)
                }
                (Some(Half::Low), _) => [u32::MAX; 32],
                (Some(Half::High), _) => [0; 32],
            };
            let lanes = (rows.function)(&a.0, &b.0, &third);
            let active = (exec >> (32 * half)) as u32;
            self.wave
                .vgprs
                .row_mut(output, half)
                .assign(active, &lanes, a.1 | b.1 | c.1);
        }
        Ok(())
    }

    /// The low and high words of each source.
    fn wide_inputs(&mut self, op: &LaneOp) -> Result<[[Input; 2]; 3], Abort> {
        let mut inputs = [[Input::Scalar(Word::defined(0)); 2]; 3];
        for (position, [low, high]) in inputs.iter_mut().enumerate() {
            let (source, bank) = (op.sources[position], Bank::SOURCES[position]);
            *low = self.input(source, bank, 0)?;
            match source {
                _ if !op.wide_sources[position] => {}
                VectorSource::Vgpr(_) => *high = self.input(source, bank, 1)?,
                VectorSource::Scalar(source) => {
                    *high = Input::Scalar(self.wave.scalars.read(source).high());
                }
            }
        }
        Ok(inputs)
    }

    #[inline(never)]
    pub(super) fn lanes(&mut self, op: &Op, lanes: &LaneOp) -> Result<(), Abort> {
        self.read_sgprs_in_vector_unit(op);
        let exec = self.exec()?;
        let is_wave64 = self.wave.size() == 64;
        let inputs = self.wide_inputs(lanes)?;
        let mut outputs = [None; 2];
        for (dword, output) in outputs
            .iter_mut()
            .enumerate()
            .take(lanes.destination_dwords.into())
        {
            let Some(register) = self.output(lanes.destination, dword as u32)? else {
                return Ok(());
            };
            *output = Some(register);
        }
        if is_wave64 {
            if [lanes.mask_in.low, lanes.mask_out]
                .iter()
                .any(|slot| slot.0 % 2 == 1)
            {
                return Err(self.unmodelled(" with an unaligned lane mask"));
            }
            self.touch(lanes.mask_in.high.bit());
        }
        let mask_in = self.wave.scalars.read(lanes.mask_in);
        let mut mask_out = Wide::default();
        for lane in set_bits(exec).map(|lane| lane as u32) {
            let sources = inputs
                .map(|[low, high]| Wide::join(self.lane_of(low, lane), self.lane_of(high, lane)));
            let bit = mask_in.value >> lane & 1 == 1;
            let needed = if lanes.selects {
                &sources[usize::from(bit)..][..1]
            } else {
                &sources
            };
            let is_defined = mask_in.undefined >> lane & 1 == 0
                && needed.iter().all(|source| source.undefined == 0);
            let (result, bit) = (lanes.function)(sources.map(|source| source.value), bit);
            for (dword, register) in outputs.into_iter().flatten().enumerate() {
                let word = Word::defined_if(is_defined, (result >> (32 * dword)) as u32);
                self.wave.vgprs.set_lane(register, lane, word);
            }
            mask_out.value |= u64::from(bit && is_defined) << lane;
            mask_out.undefined |= u64::from(!is_defined) << lane;
        }
        self.write_sgprs_from_vector_unit(
            Destination::register(lanes.mask_out, is_wave64),
            mask_out,
        );
        Ok(())
    }

    #[inline(always)]
    fn lane_number(&mut self, lane: Source) -> Result<u32, Abort> {
        let lanes = self.wave.size() - 1;
        self.decided(
            self.wave.scalars.read_narrow(lane).map(|bits| bits & lanes),
            "a lane number",
        )
    }

    #[inline(never)]
    pub(super) fn read_lane(
        &mut self,
        op: &Op,
        destination: Slot,
        source: u8,
        lane: Option<Source>,
    ) -> Result<(), Abort> {
        self.read_sgprs_in_vector_unit(op);
        let lane = match lane {
            Some(lane) => self.lane_number(lane)?,
            None => self.exec()?.trailing_zeros() % 64,
        };
        let input = self.input(VectorSource::Vgpr(source), Bank::Source0, 0)?;
        let value = Wide::join(self.lane_of(input, lane), Word::defined(0));
        self.write_sgprs_from_vector_unit(Destination::register(destination, false), value);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn write_lane(
        &mut self,
        op: &Op,
        destination: u8,
        source: Source,
        lane: Source,
    ) -> Result<(), Abort> {
        self.read_sgprs_in_vector_unit(op);
        let lane = self.lane_number(lane)?;
        if let Some(register) = self.output(destination, 0)? {
            let word = self.wave.scalars.read_narrow(source);
            self.wave.vgprs.set_lane(register, lane, word);
        }
        Ok(())
    }
}
