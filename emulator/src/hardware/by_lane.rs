//! Moves the data of any access, a lane at a time.

use super::access::Transfer;
use super::address::{LaneNumbers, Reach};
use super::core::{Core, Held};
use super::locate::{Address, widen};
use crate::fault::Abort;
use crate::program::op::{Addressing, Direction, Half, Vgpr};
use crate::value::{Number, Residence, Value};
use crate::vocabulary::{low_bits, set_bits};

/// The lanes of one dword that lead nowhere: the first address, and how many.
type Strays = Option<(Address, u32)>;

/// One lane's part of one register.
#[derive(Clone, Copy)]
struct Piece<'a> {
    addressing: &'a Addressing,
    numbers: &'a LaneNumbers,
    offset_bytes: i32,
    bytes: u32,
    is_near: bool,
}

impl Core<'_> {
    fn numbers_of_lane(&mut self, transfer: &Transfer, lane: u32) -> Result<LaneNumbers, Abort> {
        let numbers = self.lane_numbers(transfer, lane, 1)?;
        Ok(numbers.expect("one lane always lies evenly"))
    }

    #[inline(never)]
    pub(super) fn move_by_lane(&mut self, transfer: &Transfer) -> Result<(), Abort> {
        let (access, part) = (transfer.access, transfer.access.part);
        let mut strays = [None; 4];
        self.recorder.single_lanes += u64::from(transfer.exec.lanes.count_ones());
        for lane in set_bits(self.decided_lanes(transfer.exec)).map(|lane| lane as u32) {
            // The address is read before any of the result lands on it.
            let numbers = self.numbers_of_lane(transfer, lane)?;
            let in_lds = match transfer.bypasses_vgprs() {
                true => self.lds_side(transfer, lane, 1)?,
                false => None,
            };
            for (dword, strays) in strays.iter_mut().enumerate().take(transfer.dwords) {
                self.recorder.sources.clear();
                let held = transfer.data[dword];
                let piece = Piece {
                    addressing: &transfer.access.addressing,
                    numbers: &numbers,
                    offset_bytes: transfer.offset_bytes(dword),
                    bytes: part.bytes.into(),
                    is_near: access.is_near,
                };
                let in_lds = in_lds.map(|it| it.first.wrapping_add(piece.offset_bytes.into()));
                match in_lds {
                    Some(position) => self.move_with_lds(transfer, piece, position, strays)?,
                    None if transfer.is_store() => {
                        let mut word = self.lane_as_source(held, lane);
                        if part.half == Some(Half::High) {
                            word = word >> 16;
                        }
                        self.move_bytes(piece, Some(word), strays)?;
                    }
                    None => {
                        let loaded = self.move_bytes(piece, None, strays)?;
                        let old = self.wave.vectors.get(held.word(lane));
                        self.set_lane(held, lane, widen(part, loaded, old));
                    }
                }
            }
        }
        for (address, words) in strays.into_iter().flatten() {
            self.stray(address, transfer.is_store(), words)?;
        }
        Ok(())
    }

    fn move_with_lds(
        &mut self,
        transfer: &Transfer,
        piece: Piece,
        position: i64,
        strays: &mut Strays,
    ) -> Result<(), Abort> {
        // An address from M0 takes whole dwords.
        let is_exact = transfer.access.is_asynchronous;
        let bytes = if is_exact { piece.bytes } else { 4 };
        if is_exact && position % i64::from(bytes) != 0 {
            return Err(self.unmodelled(" with an unaligned LDS address"));
        }
        let address = Address::in_lds(position as u64 & !u64::from(bytes - 1));
        if transfer.is_store() {
            let word = self.read_bytes(address, bytes)?;
            self.move_bytes(piece, Some(word.unwrap_or(Value::UNDEFINED)), strays)?;
            return word.map_or_else(|| self.stray(address, false, 1), |_| Ok(()));
        }
        let loaded = self.move_bytes(piece, None, strays)?;
        let word = widen(transfer.access.part, loaded, loaded);
        // Lanes beyond the allocation are masked.
        if !self.write_bytes(address, bytes, word, None) {
            self.out_of_range();
        }
        Ok(())
    }

    fn lane_as_source(&mut self, held: Held, lane: u32) -> Value {
        if self.is_watched() {
            self.recorder
                .sources
                .push((self.vector_place(held, lane), false));
        }
        self.wave.vectors.get(held.word(lane))
    }

    fn set_lane(&mut self, held: Held, lane: u32, value: Value) {
        self.wave.vectors.set(held.word(lane), value);
        if self.is_watched() {
            self.flow_from_sources(self.vector_place(held, lane), None);
        }
    }

    /// Stores a piece, or loads it if there is nothing to store.
    fn move_bytes(
        &mut self,
        piece: Piece,
        stored: Option<Value>,
        strays: &mut Strays,
    ) -> Result<Value, Abort> {
        let mut loaded = Value::ZERO;
        let mut done = 0;
        while done < piece.bytes {
            let offset_bytes = piece.offset_bytes + done as i32;
            let left = piece.bytes - done;
            let reach = self.reach(piece.addressing, piece.numbers, offset_bytes, left)?;
            let Some(Reach { mut address, .. }) = reach else {
                let flag = self.family.roles.buffer_out_of_range;
                self.wave.registers.set_all(flag, true);
                break;
            };
            address.is_near = piece.is_near;
            let bytes = (piece.bytes - done).min(4 - (address.sample() % 4) as u32);
            let is_own = if let Some(value) = stored {
                let is_cached = self.environment.has_stale_caches && piece.is_near;
                let cache = (is_cached && !address.is_lds).then_some(Residence::VectorCache);
                if !address.is_lds && !self.is_in_second_level() {
                    self.wave.counters.note_stored(address.sample(), bytes);
                }
                self.write_bytes(address, bytes, value.field(8 * done, 32), cache)
            } else {
                let word = self.read_bytes(address, bytes)?;
                let part = word.unwrap_or(Value::UNDEFINED).masked(low_bits(8 * bytes));
                loaded = match done {
                    0 => part,
                    _ => loaded | part << u64::from(8 * done),
                };
                word.is_some()
            };
            if !is_own {
                strays.get_or_insert((address, 0)).1 += 1;
            }
            done += bytes;
        }
        Ok(loaded)
    }

    #[inline(never)]
    pub(super) fn atomic(&mut self, transfer: &Transfer) -> Result<(), Abort> {
        let Direction::Atomic {
            meaning,
            second,
            result,
        } = transfer.access.direction
        else {
            return Ok(());
        };
        let mut exec = transfer.exec;
        let dwords = transfer.dwords;
        let registers = |first: Option<Vgpr>| {
            (0..dwords as u8).filter_map(move |dword| Some(first?.plus(dword)))
        };
        let seconds: Vec<Held> = registers(second)
            .map(|vgpr| self.memory_data(vgpr))
            .collect::<Result<_, _>>()?;
        let results: Vec<Held> = registers(result)
            .map(|vgpr| self.memory_destination(vgpr, &mut exec))
            .collect::<Result<_, _>>()?;
        let written = results.iter().filter(|_| exec.lanes != 0);
        let access = transfer.access;
        self.count(access, &access.direction, written.map(|held| held.register));
        if self.drops(transfer.access.addressing) {
            return Ok(());
        }
        let mut strays = None;
        for lane in set_bits(self.decided_lanes(exec)).map(|lane| lane as u32) {
            self.recorder.sources.clear();
            let numbers = self.numbers_of_lane(transfer, lane)?;
            let piece = |dword| Piece {
                addressing: &transfer.access.addressing,
                numbers: &numbers,
                offset_bytes: transfer.offset_bytes(dword),
                bytes: 4,
                // An atomic is done where all can see it.
                is_near: false,
            };
            let mut old = Value::ZERO;
            for dword in (0..dwords).rev() {
                old = self.move_bytes(piece(dword), None, &mut None)?.join(old);
            }
            let [data, second] = [&transfer.data[..dwords], &seconds].map(|registers| {
                let words = registers.iter().rev();
                words.fold(Value::ZERO, |high, held| {
                    self.wave.vectors.get(held.word(lane)).join(high)
                })
            });
            let (new, _) = meaning.of(&[old, data, second, Value::ZERO]);
            for dword in 0..dwords {
                let word = new.field(32 * dword as u32, 32);
                self.move_bytes(piece(dword), Some(word), &mut strays)?;
            }
            for (&held, dword) in results.iter().zip(0..) {
                self.set_lane(held, lane, old.field(32 * dword, 32));
            }
        }
        strays.map_or(Ok(()), |(address, words)| self.stray(address, true, words))
    }
}
