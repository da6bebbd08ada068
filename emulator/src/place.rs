//! Names for every word that a wave's state can be kept in.

use std::fmt;

use crate::registers::{Hwreg, Slot};

/// One word of a register or memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields say what they are")]
#[non_exhaustive]
pub enum Place {
    /// A scalar register by its operand number, with SCC as 124.
    Scalar { wave: usize, number: u8 },
    /// A hardware register by its id.
    Hardware { wave: usize, id: u8 },
    /// One lane of a VGPR.
    Vgpr {
        wave: usize,
        register: u32,
        lane: u32,
    },
    /// A word of the wave's current save record.
    Record { wave: usize, offset_bytes: u32 },
    /// A word of one lane's scratch.
    Scratch {
        wave: usize,
        lane: u32,
        offset_bytes: u32,
    },
    /// A word of a group's LDS.
    Lds { group: usize, offset_bytes: u32 },
}

impl Place {
    pub(crate) fn scalar(wave: usize, slot: Slot) -> Place {
        Place::Scalar {
            wave,
            number: slot.0,
        }
    }

    pub(crate) fn hardware(wave: usize, register: Hwreg) -> Place {
        Place::Hardware {
            wave,
            id: register.id(),
        }
    }

    /// The place `count` further on: the next lanes, or the next words or registers.
    pub fn advanced(mut self, count: u32) -> Place {
        match &mut self {
            Place::Scalar { number, .. } => *number = number.wrapping_add(count as u8),
            Place::Hardware { .. } => {}
            Place::Vgpr { lane, .. } | Place::Scratch { lane, .. } => *lane += count,
            Place::Record { offset_bytes, .. } | Place::Lds { offset_bytes, .. } => {
                *offset_bytes += 4 * count;
            }
        }
        self
    }

    /// How far `self` is advanced from `first`, if it is.
    pub(crate) fn distance_from(self, first: Place) -> Option<u32> {
        let count = self.position().checked_sub(first.position())?;
        (first.advanced(count) == self).then_some(count)
    }

    fn position(self) -> u32 {
        match self {
            Place::Scalar { number, .. } => number.into(),
            Place::Hardware { .. } => 0,
            Place::Vgpr { lane, .. } | Place::Scratch { lane, .. } => lane,
            Place::Record { offset_bytes, .. } | Place::Lds { offset_bytes, .. } => {
                offset_bytes / 4
            }
        }
    }
}

/// The name within the wave or group.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Place::Scalar { number, .. } => Slot(number).fmt(formatter),
            Place::Hardware { id, .. } => match Hwreg::with_id(id) {
                Some(register) => formatter.write_str(register.name()),
                None => write!(formatter, "hwreg({id})"),
            },
            Place::Vgpr { register, lane, .. } => write!(formatter, "v{register} lane {lane}"),
            Place::Record { offset_bytes, .. } => write!(formatter, "record+{offset_bytes:#x}"),
            Place::Scratch {
                lane, offset_bytes, ..
            } => {
                write!(formatter, "scratch+{offset_bytes} lane {lane}")
            }
            Place::Lds { offset_bytes, .. } => write!(formatter, "LDS+{offset_bytes:#x}"),
        }
    }
}
