//! The operands of scalar ALU instructions.

use super::meaning::Meaning;
use crate::vocabulary::Slot;

/// A scalar operand: the OR of a register pair and a constant, with unused parts zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub low: Slot,
    pub high: Slot,
    pub constant: u64,
}

impl Source {
    pub const ZERO: Source = Source::constant(0);

    pub const fn constant(constant: u64) -> Source {
        Source {
            low: Slot::ZERO,
            high: Slot::ZERO,
            constant,
        }
    }

    pub const fn register(low: Slot, wide: bool) -> Source {
        let high = if wide { low.plus(1) } else { Slot::ZERO };
        Source {
            low,
            high,
            constant: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Destination {
    pub low: Slot,
    pub high: Slot,
}

impl Destination {
    pub const NONE: Destination = Destination::register(Slot::SINK, false);
    pub const EXEC: Destination = Destination::register(Slot::EXEC, true);

    pub const fn register(low: Slot, wide: bool) -> Destination {
        Destination {
            low,
            high: if wide { low.plus(1) } else { Slot::SINK },
        }
    }
}

/// What the short cut reads comes first, to share a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct ScalarOp {
    pub form: ScalarForm,
    pub destination: Destination,
    pub scc_in: Slot,
    pub scc_out: Slot,
    /// Each half of a result comes from the same half of the operands.
    pub keeps_halves_apart: bool,
    pub a: Source,
    pub b: Source,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarForm {
    /// No operand has more than 32 bits, and SCC is not read.
    Narrow,
    NarrowWithScc,
    Wide,
    /// The result is the first operand.
    Move,
}

/// What M0 adds to the register numbers of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Indexing {
    None,
    Source,
    Destination,
    Both,
    /// Bits 9:0 to the source and bits 25:16 to the destination.
    Split,
    /// Bits 25:16 to the destination alone.
    HighToDestination,
}

impl Indexing {
    #[inline(always)]
    pub fn offsets(self, m0: u32) -> (u32, u32) {
        match self {
            Self::None => (0, 0),
            Self::Source => (m0, 0),
            Self::Destination => (0, m0),
            Self::Both => (m0, m0),
            Self::Split => (m0 & 0x3FF, m0 >> 16 & 0x3FF),
            Self::HighToDestination => (0, m0 >> 16 & 0x3FF),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct IndexedMove {
    pub source: Source,
    pub destination: Slot,
    pub wide: bool,
    pub indexing: Indexing,
}
