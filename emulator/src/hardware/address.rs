//! Where the lanes of a memory instruction go.

use super::access::Transfer;
use super::buffer::Buffer;
use super::core::{Core, Held};
use super::locate::Address;
use crate::fault::{Abort, Decision};
use crate::program::op::{Addressing, Source};
use crate::value::{Cells, Formula, Number, ROW_WORDS, Value};
use crate::vocabulary::{Slot, low_bits};

/// A number for each of some lanes in a row.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub first: i64,
    pub step: i64,
}

impl Steps {
    pub const ZERO: Steps = Steps { first: 0, step: 0 };

    #[inline(always)]
    pub fn at(self, index: u32) -> i64 {
        self.first + self.step * i64::from(index)
    }

    /// What `count` plain words hold, if they go up or down evenly.
    #[inline(always)]
    pub fn of(cells: &Cells, index: usize, count: u32, is_signed: bool) -> Option<Steps> {
        #[inline(never)]
        fn scan(cells: &Cells, index: usize, count: usize) -> Option<Formula> {
            let words = &mut [0; 2 * ROW_WORDS][..count];
            cells.read_plain(index, words)?;
            Formula::of(words)
        }
        let count = count as usize;
        let known = cells.even_words(index, count);
        let formula = known.or_else(|| scan(cells, index, count))?;
        let steps = Steps {
            first: number(formula.first, is_signed),
            step: (formula.step as i32).into(),
        };
        let last = number(formula.skip(count - 1).first, is_signed);
        (steps.at(count as u32 - 1) == last).then_some(steps)
    }
}

#[inline(always)]
fn number(word: u32, is_signed: bool) -> i64 {
    match is_signed {
        true => i64::from(word as i32),
        false => word.into(),
    }
}

/// Some lanes in a row, and what their address registers hold.
#[derive(Clone, Copy)]
pub(super) struct LaneNumbers {
    pub first: u32,
    pub count: u32,
    pub offsets: Steps,
    pub indices: Steps,
    /// The base, where it comes from VGPRs.
    pub base: Value,
}

/// How far the first of some lanes is from the base, and each from the one before.
#[derive(Clone, Copy)]
pub(super) struct Positions {
    pub first: u64,
    /// 0 if the steps differ.
    pub step_bytes: i64,
}

impl LaneNumbers {
    /// The one definition of each mode's arithmetic. `scalar` is the mode's scalar offset, with
    /// M0 as that of LDS by lane. `None` if some lane fails a buffer's range check, so that a load
    /// gives zero and a store is dropped.
    #[inline(always)]
    pub fn positions(
        &self,
        addressing: &Addressing,
        buffer: &Buffer,
        wave_size: u32,
        scalar: u32,
        offset_bytes: i32,
        bytes: u32,
    ) -> Option<Positions> {
        let own = self.offsets.first + i64::from(offset_bytes);
        let lane_bytes = 4 * i64::from(self.first);
        let step = self.offsets.step;
        let (first, step_bytes) = match addressing {
            Addressing::GlobalByLane { .. } | Addressing::LdsByLane => {
                (own + i64::from(scalar) + lane_bytes, 4)
            }
            Addressing::Global { .. } | Addressing::Lds { .. } => (own, step),
            // The dwords of the lanes of a wave alternate.
            Addressing::Scratch { .. } => {
                let own = own + i64::from(scalar as i32);
                let first = (own & !3) * i64::from(wave_size) + (own & 3) + lane_bytes;
                (first, if step == 0 { 4 } else { 0 })
            }
            Addressing::Buffer { index, .. } => {
                let mut indices = self.indices;
                if buffer.adds_lane {
                    indices.first += i64::from(self.first);
                    indices.step += 1;
                }
                // If the numbers only rise, the last lane is the first to be out of range.
                let last = self.count - 1;
                let last_offset = (own + step * i64::from(last)) as u64;
                let last_index = indices.at(last) as u64;
                if step | indices.step < 0
                    || !buffer.has(
                        last_index,
                        index.is_some(),
                        last_offset,
                        scalar.into(),
                        bytes,
                    )
                {
                    return None;
                }
                let first = buffer.position(indices.first as u64, own as u64 + u64::from(scalar));
                let step = step + buffer.stride as i64 * indices.step;
                (
                    first as i64,
                    if buffer.swizzle.is_none() { step } else { 0 },
                )
            }
        };
        Some(Positions {
            first: first as u64,
            step_bytes,
        })
    }
}

/// The address of the first of some lanes, and the bytes from each to the next.
pub(super) struct Reach {
    pub address: Address,
    pub step_bytes: i64,
}

impl Core<'_> {
    #[inline(always)]
    pub(super) fn defined_address(&mut self, value: Value) -> Result<Value, Abort> {
        if value.undefined() != 0 {
            return Err(self.undefined_use(Decision::Address));
        }
        Ok(value)
    }

    #[inline(always)]
    pub(super) fn decided_offset(&mut self, value: Value) -> Result<u64, Abort> {
        self.decided(value, Decision::Address)
    }

    #[inline(always)]
    pub(super) fn has_signed_offsets(&self, addressing: &Addressing) -> bool {
        match addressing {
            Addressing::Scratch { .. } => true,
            Addressing::Global { base: Some(_), .. } => self.family.memory.has_negative_offsets,
            _ => false,
        }
    }

    /// What `count` lanes of an address register hold, if they go up or down evenly.
    fn steps(
        &mut self,
        held: Option<Held>,
        [first, count]: [u32; 2],
        is_signed: bool,
    ) -> Result<Option<Steps>, Abort> {
        let vectors = &self.wave.vectors;
        Ok(match held {
            None => Some(Steps::ZERO),
            Some(held) if count == 1 => {
                let word = self.decided_offset(vectors.get(held.word(first)))?;
                Some(Steps {
                    first: number(word as u32, is_signed),
                    step: 0,
                })
            }
            Some(held) if first + count > held.words => None,
            Some(held) => Steps::of(vectors, held.word(first), count, is_signed),
        })
    }

    /// `None` unless the lanes lie evenly, as a single one does.
    pub(super) fn lane_numbers(
        &mut self,
        transfer: &Transfer,
        first: u32,
        count: u32,
    ) -> Result<Option<LaneNumbers>, Abort> {
        let addressing = &transfer.access.addressing;
        let mut numbers = LaneNumbers {
            first,
            count,
            offsets: Steps::ZERO,
            indices: Steps::ZERO,
            base: Value::ZERO,
        };
        let is_pair = matches!(addressing, Addressing::Global { base: None, .. });
        if let (true, 1, [Some(low), Some(high)]) = (is_pair, count, transfer.address_vgprs) {
            let word = |held: Held| self.wave.vectors.get(held.word(first));
            numbers.base = word(low).join(word(high));
            return Ok(Some(numbers));
        }
        let [vgpr, second_vgpr] = transfer.address_vgprs;
        let offsets = self.steps(vgpr, [first, count], self.has_signed_offsets(addressing))?;
        let seconds = self.steps(second_vgpr, [first, count], false)?;
        Ok(offsets.zip(seconds).and_then(|(offsets, seconds)| {
            numbers.offsets = offsets;
            match is_pair {
                true if seconds.step != 0 => return None,
                true => numbers.base = Value::of((seconds.first as u64) << 32),
                false => numbers.indices = seconds,
            }
            Some(numbers)
        }))
    }

    #[inline(always)]
    pub(super) fn m0_mask(&self) -> u32 {
        low_bits(self.family.lds.m0_bits) as u32
    }

    /// The LDS address that M0 holds.
    fn lds_base(&mut self) -> Result<u32, Abort> {
        let m0 = Source::register(Slot::M0, false);
        self.decided_source(&m0, self.m0_mask(), Decision::Address)
    }

    /// Where in LDS the lanes of a move between that and memory are, before the instruction's offset.
    pub(super) fn lds_side(
        &mut self,
        transfer: &Transfer,
        first: u32,
        count: u32,
    ) -> Result<Option<Steps>, Abort> {
        if transfer.access.is_asynchronous {
            return self.steps(Some(transfer.data[0]), [first, count], false);
        }
        let step = if transfer.dwords == 1 { 4 } else { 16 };
        Ok(Some(Steps {
            first: i64::from(self.lds_base()?) + step * i64::from(first),
            step,
        }))
    }

    /// Reads the scalar operands, and gives the addresses of `bytes` bytes at an offset.
    pub(super) fn reach(
        &mut self,
        addressing: &Addressing,
        numbers: &LaneNumbers,
        offset_bytes: i32,
        bytes: u32,
    ) -> Result<Option<Reach>, Abort> {
        let (base, scalar) = match *addressing {
            Addressing::GlobalByLane { base }
            | Addressing::Global {
                base: Some(base), ..
            } => (self.named(base, true), 0),
            Addressing::Global { base: None, .. } | Addressing::Lds { .. } => (numbers.base, 0),
            Addressing::LdsByLane => (Value::ZERO, self.lds_base()?),
            Addressing::Scratch { ref offset, .. } => {
                let scalar = self.decided_source(offset, u32::MAX, Decision::Address)?;
                (self.wave.scratch_base(), scalar)
            }
            Addressing::Buffer {
                descriptor,
                ref offset,
                ..
            } => {
                self.learn_buffer(descriptor)?;
                let scalar = self.decided_source(offset, u32::MAX, Decision::Address)?;
                (self.recorder.known_buffer.buffer.base, scalar)
            }
        };
        let base = self.defined_address(base)?;
        let (buffer, lanes) = (&self.recorder.known_buffer.buffer, self.wave.size());
        let positions = numbers.positions(addressing, buffer, lanes, scalar, offset_bytes, bytes);
        Ok(positions.map(|positions| Reach {
            address: Address {
                is_lds: addressing.is_lds(),
                heeds_m0: addressing.is_lds(),
                base,
                position: positions.first,
                is_near: false,
            },
            step_bytes: positions.step_bytes,
        }))
    }
}
