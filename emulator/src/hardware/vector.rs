//! Runs vector ALU instructions.

use super::core::{Core, Exec, Held};
use super::hazards::VgprUse;
use super::rows::{RowInput, lanes_below, run_on_rows};
use crate::fault::{Abort, Decision};
use crate::program::op::{
    Destination, Half, Indexing, LaneOp, Shuffle, Source, VectorMove, VectorSource, Vgpr,
};
use crate::value::{Cells, Formula, Number, ROW_WORDS, Value};
use crate::vocabulary::{Slot, set_bits, stretches};

/// One word of a source, once its bank and range are known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    Vgpr(Held),
    Scalar(Value),
    LanesBelow(Half),
}

const NO_INPUT: Input = Input::Scalar(Value::ZERO);

impl Input {
    #[inline(always)]
    fn lane(&self, vectors: &Cells, lane: u32) -> Value {
        match *self {
            Input::Vgpr(held) => vectors.get(held.word(lane)),
            Input::Scalar(value) => value,
            Input::LanesBelow(half) => lanes_below(half, lane).into(),
        }
    }

    /// `None` unless it can be plain, and has a word of its own for each of `lanes`.
    fn as_rows(&self, lanes: u32) -> Option<RowInput> {
        match *self {
            Input::Vgpr(held) => {
                (held.words >= lanes).then_some(RowInput::Words(held.first_word as u32))
            }
            Input::Scalar(value) if value.is_plain() => Some(RowInput::All(value.sample() as u32)),
            Input::Scalar(_) => None,
            Input::LanesBelow(half) => Some(RowInput::LanesBelow(half)),
        }
    }
}

impl Core<'_> {
    /// `offset` is added to the register number.
    fn input(&mut self, source: &VectorSource, offset: u32) -> Result<Input, Abort> {
        Ok(match *source {
            VectorSource::Scalar(source) => Input::Scalar(self.read(source)),
            VectorSource::LanesBelow(half) => Input::LanesBelow(half),
            VectorSource::Vgpr(vgpr) => {
                let register = self.number_of(vgpr, true)?.saturating_add(offset);
                Input::Vgpr(self.read_vgpr(register, VgprUse::AluRead)?)
            }
        })
    }

    /// `None` if it is beyond the allocation, in which case the instruction does nothing.
    fn output(&mut self, vgpr: Vgpr, offset: u32) -> Result<Option<Held>, Abort> {
        let register = self.number_of(vgpr, true)?.saturating_add(offset);
        self.use_vgpr(register, VgprUse::AluWrite)
    }

    /// A register that is both read and written.
    pub(super) fn swapped(&mut self, vgpr: Vgpr, offset: u32) -> Result<Option<Held>, Abort> {
        self.input(&VectorSource::Vgpr(vgpr), offset)?;
        self.output(vgpr, offset)
    }

    pub(super) fn decided_index(&mut self) -> Result<u32, Abort> {
        let m0 = self.get(Slot::M0);
        Ok(self.decided(m0, Decision::RegisterIndex)? as u32)
    }

    /// Tells the trace that the active lanes of `output` are made from `inputs` and the scalars read.
    #[cold]
    fn flow_lanes(&mut self, output: Held, exec: u64, inputs: &[Input]) {
        let halves = [exec & 0xFFFF_FFFF, exec & !0xFFFF_FFFF];
        let is_shared = self.wave.allocation.shared_vgprs != 0;
        let parts = if is_shared { halves } else { [exec, 0] };
        for (lane, count) in parts.into_iter().flat_map(stretches) {
            let vgprs = inputs.iter().filter_map(|input| match *input {
                Input::Vgpr(held) => Some((self.vector_place(held, lane), true)),
                _ => None,
            });
            let scalars = self.recorder.sources.iter().map(|source| (source.0, false));
            let sources = scalars.chain(vgprs).collect();
            self.flow(self.vector_place(output, lane), count, sources);
        }
    }

    pub(super) fn vector_move(&mut self, op: &VectorMove) -> Result<(), Abort> {
        let exec = self.exec()?;
        let (source_offset, destination_offset) = match op.indexing {
            Indexing::None => (0, 0),
            indexing => indexing.offsets(self.decided_index()?),
        };
        let input = self.input(&op.source, source_offset)?;
        let Some(output) = self.output(op.destination, destination_offset)? else {
            return Ok(());
        };
        let rows = exec.whole_rows();
        if rows != 0 && input.as_rows(0).is_some() {
            for first in (0..rows).map(|row| (row * ROW_WORDS) as u32) {
                let vectors = &mut self.wave.vectors;
                match input {
                    Input::Vgpr(held) => {
                        vectors.copy_rows_within(output.word(first), held.word(first), 1)
                    }
                    _ => {
                        let word = input.lane(vectors, 0).sample() as u32;
                        vectors.set_row_to(output.word(first), Formula::even(word, 0));
                    }
                }
            }
        } else if let Some(RowInput::All(word)) = input.as_rows(0)
            && !exec.is_free
            && output.words == self.wave.size()
        {
            for (lane, count) in stretches(exec.lanes) {
                let words = output.word(lane)..output.word(lane) + count as usize;
                self.wave.vectors.fill(words, Formula::even(word, 0));
            }
        } else {
            for lane in set_bits(exec.lanes).map(|lane| lane as u32) {
                let value = input.lane(&self.wave.vectors, lane);
                self.write_lane_if(self.is_active(exec, lane), output, lane, value);
            }
        }
        if self.is_watched() {
            self.flow_lanes(output, exec.lanes, &[input]);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn lanes(&mut self, op: &LaneOp) -> Result<(), Abort> {
        let exec = self.exec()?;
        let mut operands = LaneOperands {
            lows: [
                self.input(&op.sources[0], 0)?,
                self.input(&op.sources[1], 0)?,
                self.input(&op.sources[2], 0)?,
            ],
            highs: None,
            outputs: [None; 2],
        };
        // A scalar pair is one input. A pair of VGPRs is two.
        if op.wide_sources != [false; 3] {
            let highs = operands.highs.insert([NO_INPUT; 3]);
            for (at, source) in op.sources.iter().enumerate() {
                if op.wide_sources[at] && matches!(source, VectorSource::Vgpr(_)) {
                    highs[at] = self.input(source, 1)?;
                }
            }
        }
        if op.cancels && is_one_register(op, &operands.lows) {
            operands.lows = [NO_INPUT; 3];
            operands.highs = None;
        }
        for dword in 0..op.destination_dwords.min(2) {
            let Some(held) = self.output(op.destination, dword.into())? else {
                return Ok(());
            };
            operands.outputs[usize::from(dword)] = Some(held);
        }
        let mask_in = match op.mask_in == Source::ZERO {
            true => Value::ZERO,
            false => self.mask_in(op)?,
        };
        let mask_out = match self.each_row(op, exec, &operands, mask_in) {
            Some(mask) => Value::of(mask),
            None => self.each_lane(op, exec, &operands, mask_in)?,
        };
        if self.is_watched() && matches!(op.shuffle, Shuffle::None) {
            let inputs = [operands.lows, operands.highs.unwrap_or([NO_INPUT; 3])];
            for (held, inputs) in operands.outputs.into_iter().flatten().zip(inputs) {
                self.flow_lanes(held, exec.lanes, &inputs);
            }
        }
        if op.mask_out.is_real() || op.also_sets_exec {
            self.write_mask(op, mask_out)?;
        }
        Ok(())
    }

    /// Whether a lane mask is a pair.
    fn is_pair(&mut self, mask: Slot) -> Result<bool, Abort> {
        match self.wave.size() {
            64 if mask.0 % 2 == 1 => Err(self.unmodelled(" with an unaligned lane mask")),
            lanes => Ok(lanes == 64),
        }
    }

    #[inline(never)]
    fn mask_in(&mut self, op: &LaneOp) -> Result<Value, Abort> {
        let mut source = op.mask_in;
        if !self.is_pair(source.low)? {
            source.high = Slot::ZERO;
        }
        let operands = self.recorder.uses.read;
        let mask = self.control(source);
        self.recorder.uses.carry_in = self.recorder.uses.read & !operands;
        Ok(mask)
    }

    #[inline(never)]
    fn write_mask(&mut self, op: &LaneOp, mask: Value) -> Result<(), Abort> {
        let destination = Destination::register(op.mask_out, self.is_pair(op.mask_out)?);
        self.write_fresh(destination, mask);
        if op.also_sets_exec {
            self.write_fresh(Destination::EXEC, mask);
        }
        Ok(())
    }

    fn each_row(
        &mut self,
        op: &LaneOp,
        exec: Exec,
        operands: &LaneOperands,
        mask_in: Value,
    ) -> Option<u64> {
        let rows = exec.whole_rows();
        let lanes = (rows * ROW_WORDS) as u32;
        let output = match operands.outputs {
            [None, None] => None,
            [Some(held), None] if held.words >= lanes => Some(held.first_word),
            _ => return None,
        };
        if rows == 0 || operands.highs.is_some() || !mask_in.is_plain() {
            return None;
        }
        let [a, b, c] = operands.lows.each_ref().map(|input| input.as_rows(lanes));
        let vectors = &mut self.wave.vectors;
        run_on_rows(
            &op.meaning,
            vectors,
            &[a?, b?, c?],
            mask_in.sample(),
            output,
            rows,
        )
    }

    fn lane_number(&mut self, lane: Source) -> Result<u32, Abort> {
        self.recorder.uses.lane_number = self.family.place_of(lane.low, self.wave.allocation.sgprs);
        self.decided_source(&lane, self.wave.size() - 1, Decision::LaneNumber)
    }

    pub(super) fn read_lane(
        &mut self,
        destination: Slot,
        source: Vgpr,
        lane: Option<Source>,
    ) -> Result<(), Abort> {
        let mut exec = Exec::NONE;
        let lane = match lane {
            Some(lane) => self.lane_number(lane)?,
            None => {
                exec = self.exec()?;
                if exec.is_free {
                    0
                } else {
                    exec.lanes.trailing_zeros() % 64
                }
            }
        };
        let register = self.number_of(source, true)?;
        let held = self.read_vgpr(register, VgprUse::AluRead)?;
        if self.is_watched() {
            self.recorder
                .sources
                .push((self.vector_place(held, lane), false));
        }
        let value = match exec.is_free {
            true => self.first_active_lane(exec, held),
            false => self.wave.vectors.get(held.word(lane)),
        };
        self.write_half(destination, value, None);
        Ok(())
    }

    #[cold]
    fn first_active_lane(&self, exec: Exec, held: Held) -> Value {
        let word = |lane| self.wave.vectors.get(held.word(lane));
        (0..self.wave.size()).rev().fold(word(0), |later, lane| {
            self.is_active(exec, lane).blend(word(lane), later)
        })
    }

    pub(super) fn write_lane(
        &mut self,
        destination: Vgpr,
        source: Source,
        lane: Source,
    ) -> Result<(), Abort> {
        let value = self.read(source);
        let lane = self.lane_number(lane)?;
        if let Some(held) = self.output(destination, 0)? {
            self.wave.vectors.set(held.word(lane), value);
            if self.is_watched() {
                self.flow_from_sources(self.vector_place(held, lane), None);
            }
        }
        Ok(())
    }
}

pub(super) struct LaneOperands {
    pub lows: [Input; 3],
    highs: Option<[Input; 3]>,
    pub outputs: [Option<Held>; 2],
}

impl LaneOperands {
    /// One lane of the source at a position.
    pub fn lane(&self, vectors: &Cells, at: usize, lane: u32) -> Value {
        let low = self.lows[at].lane(vectors, lane);
        match &self.highs {
            Some(highs) => low.join(highs[at].lane(vectors, lane)),
            None => low,
        }
    }
}

#[inline(always)]
fn is_one_register(op: &LaneOp, inputs: &[Input; 3]) -> bool {
    match (&op.sources, inputs) {
        ([VectorSource::Scalar(a), VectorSource::Scalar(b), _], _) => a == b,
        (_, [Input::Vgpr(a), Input::Vgpr(b), _]) => a == b,
        _ => false,
    }
}
