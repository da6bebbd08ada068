//! Runs any vector ALU instruction a lane at a time, with its shuffle and its 16-bit halves.

use smallvec::smallvec;

use super::core::{Core, Exec, Held};
use super::vector::{Input, LaneOperands};
use crate::fault::{Abort, Decision};
use crate::program::op::{Half, Indexing, LaneOp, Packing, Shuffle, Swap, Whence};
use crate::value::{Number, Value};
use crate::vocabulary::{Slot, Sources, low_bits, set_bits};

/// What a lane reads as its first source.
#[derive(Clone, Copy)]
struct Fetched {
    value: Value,
    /// 0 if the lane writes nothing.
    is_enabled: Value,
    lane: u32,
}

fn half_of(word: Value, half: Half, is_signed: bool) -> Value {
    let bits = word.field(half.shift(), 16);
    if is_signed {
        bits.signed(16).low()
    } else {
        bits
    }
}

fn with_half(word: Value, half: Half, bits: Value) -> Value {
    word.merge(bits << u64::from(half.shift()), 0xFFFF << half.shift())
}

/// The result and the flag of one lane, whose destination held `old`.
fn evaluate(op: &LaneOp, mut inputs: [Value; 4], old: impl Fn() -> Value) -> (Value, Value) {
    match op.packing {
        Packing::None => op.meaning.of(&inputs),
        Packing::One {
            sources,
            result,
            keeps_other,
            is_signed,
        } => {
            for (input, half) in inputs.iter_mut().zip(sources) {
                *input = half.map_or(*input, |half| half_of(*input, half, is_signed));
            }
            let (bits, flag) = op.meaning.of(&inputs);
            let rest = || if keeps_other { old() } else { Value::ZERO };
            (result.map_or(bits, |it| with_half(rest(), it, bits)), flag)
        }
        Packing::Both {
            low,
            high,
            is_signed,
        } => {
            let [low, high] = [low, high].map(|halves| {
                let input = |at: usize| half_of(inputs[at], halves[at], is_signed);
                op.meaning.of(&[input(0), input(1), input(2), inputs[3]]).0
            });
            (with_half(low, Half::High, high), Value::ZERO)
        }
    }
}

impl Core<'_> {
    /// Whether a lane is active, as 0 or 1.
    pub(super) fn is_active(&self, exec: Exec, lane: u32) -> Value {
        match exec.is_free {
            true => self.wave.lane_mask(Slot::EXEC).field(lane, 1),
            false => Value::of(exec.lanes >> lane & 1),
        }
    }

    /// Where that depends on the inputs, the lane gets a select between the old value and the new.
    pub(super) fn write_lane_if(&mut self, is_enabled: Value, held: Held, lane: u32, value: Value) {
        let (vectors, word) = (&mut self.wave.vectors, held.word(lane));
        if is_enabled == true.into() {
            vectors.set(word, value);
        } else if is_enabled != Value::ZERO {
            vectors.set(word, is_enabled.blend(value, vectors.get(word)));
        }
    }

    /// Returns the mask that comes out.
    #[inline(never)]
    pub(super) fn each_lane(
        &mut self,
        op: &LaneOp,
        exec: Exec,
        operands: &LaneOperands,
        mask_in: Value,
    ) -> Result<Value, Abort> {
        let lanes = || set_bits(exec.lanes).map(|lane| lane as u32);
        // A shuffle reads all lanes before it writes any.
        let mut shuffled = Vec::new();
        for lane in lanes().filter(|_| !matches!(op.shuffle, Shuffle::None)) {
            shuffled.push(self.fetch(op, exec, operands, lane)?);
        }
        let mut mask_out = Value::ZERO;
        for (position, lane) in lanes().enumerate() {
            let vectors = &self.wave.vectors;
            let fetched = shuffled.get(position).copied().unwrap_or_else(|| Fetched {
                value: operands.lane(vectors, 0, lane),
                is_enabled: self.is_active(exec, lane),
                lane,
            });
            let inputs = [
                fetched.value,
                operands.lane(vectors, 1, lane),
                operands.lane(vectors, 2, lane),
                mask_in.field(lane, 1) | u64::from(op.immediate),
            ];
            let old = |held: Held| vectors.get(held.word(lane));
            let (result, flag) =
                evaluate(op, inputs, || operands.outputs[0].map_or(Value::ZERO, old));
            for (held, dword) in operands.outputs.into_iter().flatten().zip(0..) {
                self.write_lane_if(fetched.is_enabled, held, lane, result.field(32 * dword, 32));
            }
            if flag != Value::ZERO {
                mask_out = mask_out | (flag & fetched.is_enabled) << u64::from(lane);
            }
            if self.is_watched() && !shuffled.is_empty() && fetched.is_enabled != Value::ZERO {
                self.flow_shuffled(operands, lane, fetched.lane);
            }
        }
        Ok(mask_out)
    }

    fn fetch(
        &mut self,
        op: &LaneOp,
        exec: Exec,
        operands: &LaneOperands,
        lane: u32,
    ) -> Result<Fetched, Abort> {
        let lanes = self.wave.size();
        let mut is_enabled = self.is_active(exec, lane);
        let (whence, fetches_inactive, reads_zero) = match op.shuffle {
            Shuffle::None => (Whence::Lane(lane), true, false),
            Shuffle::Dpp(dpp) => {
                let is_masked_in = dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4);
                is_enabled = is_enabled & u64::from(is_masked_in & 1);
                let source = dpp.lanes.source_lane(lane).filter(|&it| it < lanes);
                let whence = source.map_or(Whence::Nowhere, Whence::Lane);
                (whence, dpp.fetch_inactive, dpp.bound_ctrl)
            }
            Shuffle::Chosen {
                source_lane,
                fetches_inactive,
                reads_zero,
            } => {
                let mut selector = |at| {
                    let value = operands.lane(&self.wave.vectors, at, lane);
                    Ok(self.decided(value, Decision::LaneNumber)? as u32)
                };
                let whence = source_lane(lane, lanes, selector(1)?, selector(2)?);
                (whence, fetches_inactive, reads_zero)
            }
        };
        let (value, is_valid, lane) = match whence {
            Whence::Undefined => (Value::UNDEFINED, true.into(), lane),
            Whence::Nowhere => (Value::ZERO, false.into(), lane),
            Whence::Lane(source) => (
                operands.lane(&self.wave.vectors, 0, source),
                self.is_active(exec, source) | u64::from(fetches_inactive),
                source,
            ),
        };
        Ok(Fetched {
            value: is_valid.blend(value, Value::ZERO),
            is_enabled: is_enabled & (is_valid | u64::from(reads_zero)),
            lane,
        })
    }

    #[cold]
    fn flow_shuffled(&mut self, operands: &LaneOperands, lane: u32, source_lane: u32) {
        let lanes = [source_lane, lane, lane];
        let vgprs = operands
            .lows
            .iter()
            .zip(lanes)
            .filter_map(|(input, lane)| match *input {
                Input::Vgpr(held) => Some((self.vector_place(held, lane), false)),
                _ => None,
            });
        let scalars = self.recorder.sources.iter().map(|source| (source.0, false));
        let sources = Sources::from_iter(scalars.chain(vgprs));
        for held in operands.outputs.into_iter().flatten() {
            self.flow(self.vector_place(held, lane), 1, sources.clone());
        }
    }

    pub(super) fn swap(&mut self, op: &Swap) -> Result<(), Abort> {
        let exec = self.exec()?;
        let distance = u32::from(op.lane_distance);
        let (source_offset, destination_offset) = match op.indexing {
            Indexing::None => (0, 0),
            indexing => indexing.offsets(self.decided_index()?),
        };
        let destination = self.swapped(op.registers[0], destination_offset)?;
        let source = self.swapped(op.registers[1], source_offset)?;
        let (Some(destination), Some(source)) = (destination, source) else {
            return Ok(());
        };
        if distance != 0 && self.decided_lanes(exec) != low_bits(self.wave.size()) {
            return Err(self.unmodelled(" with inactive lanes"));
        }
        for lane in set_bits(exec.lanes).map(|lane| lane as u32) {
            if lane & distance != 0 {
                continue;
            }
            let is_active = self.is_active(exec, lane);
            let ends = [(destination, lane + distance), (source, lane)];
            let old = ends.map(|(held, lane)| self.wave.vectors.get(held.word(lane)));
            for (own, other) in [(0, 1), (1, 0)] {
                let (held, lane) = ends[own];
                let new = op.halves.map_or(old[other], |halves| {
                    let word = self.wave.vectors.get(held.word(lane));
                    with_half(word, halves[own], half_of(old[other], halves[other], false))
                });
                self.write_lane_if(is_active, held, lane, new);
                if self.is_watched() {
                    let from = self.vector_place(ends[other].0, ends[other].1);
                    self.flow(self.vector_place(held, lane), 1, smallvec![(from, false)]);
                }
            }
        }
        Ok(())
    }
}
