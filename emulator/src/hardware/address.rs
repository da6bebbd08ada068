//! Where a vector memory instruction goes.

use super::{Row, Wave};
use crate::chip::Chip;
use crate::program::op::{Access, Addressing, Bank, Vgpr};
use crate::registers::Slot;
use crate::word::{Wide, Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoAddress {
    Undefined,
    /// The buffer's range check fails: a load gives zero and a store is dropped.
    OutsideBuffer,
    Unmodelled,
}

/// A buffer descriptor.
pub(crate) struct Buffer {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    adds_lane: bool,
    /// The element size and index stride, if it is swizzled.
    swizzle: Option<(u64, u64)>,
    range_check: u64,
}

impl Buffer {
    #[inline(always)]
    pub fn read(wave: &Wave, chip: &Chip, first: Slot) -> Result<Buffer, NoAddress> {
        let low = defined(wave.scalars.pair(first))?;
        let high = defined(wave.scalars.pair(first.plus(2)))?;
        let bits = u128::from(high) << 64 | u128::from(low);
        let field = |shift: u32, width| (bits >> shift) as u64 & low_bits(width);
        let scale = |shift| [1, 4, 8, 32][field(shift, 2) as usize];
        if field(126, 2) != 0 {
            return Err(NoAddress::Unmodelled);
        }
        if chip.has_wide_descriptors {
            // Only raw buffers: the guide does not settle the range check of the others.
            let is_raw = field(108, 18) == 0;
            let buffer = Buffer {
                base: field(0, 57),
                stride: 0,
                records: field(57, 45),
                adds_lane: false,
                swizzle: None,
                range_check: 3,
            };
            return is_raw.then_some(buffer).ok_or(NoAddress::Unmodelled);
        }
        Ok(Buffer {
            base: field(0, 48),
            stride: field(48, 14) * scale(114),
            records: field(64, 32),
            adds_lane: field(119, 1) == 1,
            swizzle: match field(62, 2) {
                0 => None,
                1 => Some((4, 8 << field(117, 2))),
                3 => Some((16, 8 << field(117, 2))),
                _ => return Err(NoAddress::Unmodelled),
            },
            range_check: field(124, 2),
        })
    }

    #[inline(always)]
    fn address(
        &self,
        index: u64,
        offset: u64,
        scalar_offset: u64,
        bytes: u64,
    ) -> Result<u64, NoAddress> {
        let is_structured = self.range_check == 0
            || self.range_check == 3 && self.swizzle.is_some() && self.stride != 0;
        let is_inside = match self.range_check {
            _ if is_structured => index < self.records && offset + bytes <= self.stride,
            1 => index < self.records,
            2 => self.records != 0,
            _ => offset + bytes + scalar_offset <= self.records,
        };
        let offset = offset + scalar_offset;
        let position = match self.swizzle {
            None => offset + self.stride * index,
            Some((element, span)) => {
                (index / span * self.stride + offset / element * element) * span
                    + index % span * element
                    + offset % element
            }
        };
        is_inside
            .then_some(self.base + position)
            .ok_or(NoAddress::OutsideBuffer)
    }
}

#[inline(always)]
fn defined(wide: Wide) -> Result<u64, NoAddress> {
    wide.get().ok_or(NoAddress::Undefined)
}

#[inline(always)]
fn unsigned(word: Word) -> Result<u64, NoAddress> {
    word.get().map(u64::from).ok_or(NoAddress::Undefined)
}

#[inline(always)]
fn signed(word: Word) -> Result<i64, NoAddress> {
    unsigned(word).map(|value| (value as i32).into())
}

/// The address of `bytes` bytes for one lane, at the instruction's `offset`.
#[inline(always)]
pub(crate) fn of_lane(
    wave: &Wave,
    chip: &Chip,
    addressing: Addressing,
    lane: u32,
    offset: i32,
    bytes: u32,
) -> Result<u64, NoAddress> {
    let vgpr = |first: u8, next: u16| {
        let vgpr = Vgpr {
            number: u16::from(first) + next,
            bank: Bank::Source0,
        };
        wave.vgprs.lane(wave.readable(wave.banked(vgpr)), lane)
    };
    let (offset, lane_bytes) = (i64::from(offset), 4 * u64::from(lane));
    let start = match addressing {
        Addressing::GlobalByLane { base } => {
            defined(wave.scalars.pair(base))?.wrapping_add(lane_bytes)
        }
        Addressing::Global {
            base: Some(base),
            vgpr: first,
        } => defined(wave.scalars.pair(base))?.wrapping_add(unsigned(vgpr(first, 0))?),
        Addressing::Global {
            base: None,
            vgpr: first,
        } => defined(Wide::join(vgpr(first, 0), vgpr(first, 1)))?,
        Addressing::Lds { vgpr: first } => unsigned(vgpr(first, 0))?,
        Addressing::LdsByLane => {
            unsigned(wave.scalars.get(Slot::M0).map(|bits| bits & 0xFFFF))? + lane_bytes
        }
        Addressing::Scratch {
            offset: scalar,
            vgpr: first,
        } => {
            let vector = first.map_or(Ok(0), |first| signed(vgpr(first, 0)))?;
            let own = offset + vector + signed(wave.scalars.read_narrow(scalar))?;
            let swizzled = (own & !3) * i64::from(wave.size()) + (own & 3);
            return Ok((defined(wave.scratch_base())? + lane_bytes).wrapping_add_signed(swizzled));
        }
        Addressing::Buffer {
            descriptor,
            offset: scalar,
            vgpr: first,
            has_index,
            has_offset,
        } => {
            let buffer = Buffer::read(wave, chip, descriptor)?;
            let index = if has_index {
                unsigned(vgpr(first, 0))?
            } else {
                0
            };
            let vector = if has_offset {
                unsigned(vgpr(first, has_index.into()))?
            } else {
                0
            };
            return buffer.address(
                index + if buffer.adds_lane { lane.into() } else { 0 },
                vector + u64::try_from(offset).map_err(|_| NoAddress::Unmodelled)?,
                unsigned(wave.scalars.read_narrow(scalar))?,
                bytes.into(),
            );
        }
    };
    Ok(start.wrapping_add_signed(offset))
}

/// The address of lane 0 at `offset`, if the lanes move aligned dwords that lie side by side.
#[inline(always)]
pub(crate) fn of_row(wave: &Wave, chip: &Chip, access: &Access, offset: i32) -> Option<u64> {
    let counts_up = |first: u8| {
        counts_up(
            wave.vgprs
                .register(wave.readable(wave.banked(Bank::Source0.vgpr(first)))),
        )
        .is_some()
    };
    let address = |lane| of_lane(wave, chip, access.addressing, lane, offset, 4).ok();
    let is_row = match access.addressing {
        Addressing::GlobalByLane { .. } | Addressing::LdsByLane => true,
        Addressing::Scratch { vgpr, .. } => vgpr.is_none(),
        Addressing::Lds { vgpr }
        | Addressing::Global {
            base: Some(_),
            vgpr,
        } => counts_up(vgpr),
        Addressing::Global { base: None, .. } => false,
        Addressing::Buffer {
            descriptor,
            has_index,
            has_offset,
            ..
        } => {
            let buffer = Buffer::read(wave, chip, descriptor).ok()?;
            let is_by_lane = buffer.adds_lane && buffer.stride == 4 && buffer.swizzle.is_none();
            is_by_lane && !has_index && !has_offset && u64::from(wave.size()) <= buffer.records
        }
    };
    if !is_row || access.part.bytes != 4 {
        return None;
    }
    address(0).filter(|start| start % 4 == 0)
}

/// The value of lane 0, if each lane of a register holds 4 more than the one before.
#[inline(always)]
pub(super) fn counts_up(rows: &[Row]) -> Option<u32> {
    let start = rows.first()?.lanes[0];
    let mut strays = u32::from(start > u32::MAX - 256);
    for (row, half) in rows.iter().zip(0..) {
        let expected: [u32; 32] =
            std::array::from_fn(|lane| start.wrapping_add(128 * half + 4 * lane as u32));
        strays |= row.undefined | u32::from(row.lanes != expected);
    }
    (strays == 0).then_some(start)
}
