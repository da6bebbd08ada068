//! Names for every word that a wave's state can be kept in.

use std::fmt;
use std::mem::discriminant;

use super::slot::Slot;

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
    /// One lane of an AccVGPR.
    AccVgpr {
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

/// The word of a shader's that a value belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub place: Place,
    /// The shader has since put another value there.
    pub is_outdated: bool,
    /// The case has several waves.
    pub is_among_others: bool,
}

impl Place {
    pub(crate) fn scalar(wave: usize, slot: Slot) -> Place {
        Place::Scalar {
            wave,
            number: slot.0,
        }
    }

    /// The place `count` further on: the next lanes, or the next words or registers.
    pub fn advanced(mut self, count: u32) -> Place {
        match &mut self {
            Place::Scalar { number, .. } => *number = number.wrapping_add(count as u8),
            Place::Hardware { .. } => {}
            Place::Vgpr { lane, .. }
            | Place::AccVgpr { lane, .. }
            | Place::Scratch { lane, .. } => *lane += count,
            Place::Record { offset_bytes, .. } | Place::Lds { offset_bytes, .. } => {
                *offset_bytes += 4 * count;
            }
        }
        self
    }

    /// A bit that all the places of one [`Flow`](super::Flow)'s run have, and few others.
    #[inline(always)]
    pub(crate) fn footprint(self) -> u64 {
        if let Place::Scalar { number, .. } = self {
            return 1 << (number % 32);
        }
        1 << match self {
            Place::Vgpr { register, .. } => 32 + register % 16,
            Place::AccVgpr { register, .. } => 48 + register % 8,
            Place::Record { .. } => 56,
            _ => 57,
        }
    }

    /// How far `self` is advanced from `first`, if it is.
    #[inline(always)]
    pub(crate) fn distance_from(self, first: Place) -> Option<u32> {
        // A slice asks this of every step of a run, mostly about scalar registers.
        match (self, first) {
            (
                Place::Scalar { wave, number },
                Place::Scalar {
                    wave: owner,
                    number: first,
                },
            ) => number
                .checked_sub(first)
                .filter(|_| wave == owner)
                .map(u32::from),
            _ if discriminant(&self) != discriminant(&first) => None,
            _ => self.distance_from_like(first),
        }
    }

    fn distance_from_like(self, first: Place) -> Option<u32> {
        let count = self.position().checked_sub(first.position())?;
        (first.advanced(count) == self).then_some(count)
    }

    fn position(self) -> u32 {
        match self {
            Place::Scalar { number, .. } => number.into(),
            Place::Hardware { .. } => 0,
            Place::Vgpr { lane, .. }
            | Place::AccVgpr { lane, .. }
            | Place::Scratch { lane, .. } => lane,
            Place::Record { offset_bytes, .. } | Place::Lds { offset_bytes, .. } => {
                offset_bytes / 4
            }
        }
    }
}

/// What each hardware register is called on the newest chip that has its id.
#[rustfmt::skip]
const COMMON_NAMES: [(u8, &str); 18] = [
    (1, "MODE"), (2, "STATUS"), (3, "TRAPSTS"), (4, "STATE_PRIV"), (5, "GPR_ALLOC"), (6, "LDS_ALLOC"),
    (7, "IB_STS"), (17, "EXCP_FLAG_PRIV"), (18, "EXCP_FLAG_USER"), (19, "TRAP_CTRL"),
    (20, "SCRATCH_BASE_LO"), (21, "SCRATCH_BASE_HI"), (22, "XNACK_MASK"), (23, "HW_ID1"), (24, "HW_ID2"),
    (26, "SCHED_MODE"), (33, "XNACK_STATE_PRIV"), (34, "XNACK_MASK"),
];

/// The name within the wave or group. `Program::name_of` knows one chip's own names.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Place::Scalar { number, .. } => Slot(number).fmt(formatter),
            Place::Hardware { id, .. } => match COMMON_NAMES.iter().find(|row| row.0 == id) {
                Some((_, name)) => formatter.write_str(name),
                None => write!(formatter, "hwreg({id})"),
            },
            Place::Vgpr { register, lane, .. } => write!(formatter, "v{register} lane {lane}"),
            Place::AccVgpr { register, lane, .. } => write!(formatter, "a{register} lane {lane}"),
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
