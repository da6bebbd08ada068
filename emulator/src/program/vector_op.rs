//! The operands of vector ALU and memory instructions.

use cwsr_isa::Dpp;

use super::meaning::Meaning;
use super::scalar_op::{Indexing, Source};
use crate::vocabulary::Slot;

/// The piece of a register that a memory instruction moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub bytes: u8,
    pub signed: bool,
    pub half: Option<Half>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    Low,
    High,
}

impl Half {
    pub fn of(is_high: bool) -> Half {
        if is_high { Half::High } else { Half::Low }
    }

    /// Where it starts in a word.
    pub fn shift(self) -> u32 {
        16 * self as u32
    }
}

impl Part {
    pub const DWORD: Part = Part {
        bytes: 4,
        signed: false,
        half: None,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum VectorSource {
    Vgpr(Vgpr),
    Scalar(Source),
    /// Half of a mask of the lanes below each lane.
    LanesBelow(Half),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorMove {
    pub destination: Vgpr,
    pub source: VectorSource,
    pub indexing: Indexing,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneOp {
    pub meaning: Meaning,
    pub destination: Vgpr,
    pub destination_dwords: u8,
    pub sources: [VectorSource; 3],
    pub wide_sources: [bool; 3],
    /// A pair, of which wave32 uses the low half.
    pub mask_in: Source,
    pub mask_out: Slot,
    /// The result goes to EXEC as well.
    pub also_sets_exec: bool,
    /// The result is the same whatever the two sources hold, if they are one register.
    pub cancels: bool,
    /// Bits of the instruction that its meaning gets in place of a flag.
    pub immediate: u8,
    pub packing: Packing,
    pub shuffle: Shuffle,
}

/// How 16-bit numbers lie in the registers. The meaning works on them extended to 32 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Packing {
    None,
    /// Where there is no half, the operand has 32 bits.
    One {
        sources: [Option<Half>; 3],
        result: Option<Half>,
        /// Else the other half of the destination becomes zero.
        keeps_other: bool,
        is_signed: bool,
    },
    /// With the halves of the sources that go into each half of the result.
    Both {
        low: [Half; 3],
        high: [Half; 3],
        is_signed: bool,
    },
}

/// How a lane comes to read its first source from another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    None,
    Dpp(Dpp),
    Chosen {
        source_lane: SourceLane,
        fetches_inactive: bool,
        /// A lane that finds no source takes 0, and else writes nothing.
        reads_zero: bool,
    },
}

/// From a lane, the wave's size and the lane's other two sources.
pub(crate) type SourceLane = fn(u32, u32, u32, u32) -> Whence;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Whence {
    Lane(u32),
    Nowhere,
    Undefined,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Swap {
    /// The destination and the source.
    pub registers: [Vgpr; 2],
    pub indexing: Indexing,
    /// If it is not 0, every other run of so many lanes of the source goes that far up.
    pub lane_distance: u8,
    pub halves: Option<[Half; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub addressing: Addressing,
    pub direction: Direction,
    pub part: Part,
    pub dwords: u8,
    /// For each dword, its register and its offset in bytes.
    pub data: [(Vgpr, i32); 4],
    /// Its scope lets a cache of the CU or shader engine answer.
    pub is_near: bool,
    /// Flat instructions count as LDS accesses as well.
    pub is_flat: bool,
    /// A move between memory and LDS with a counter of its own. Its register has the LDS addresses.
    pub is_asynchronous: bool,
    pub form: AccessForm,
}

/// The accesses that usually copy whole registers, which has a short cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessForm {
    Load,
    Store,
    LoadToLds,
    /// Several dwords of scratch.
    LoadRows,
    StoreRows,
    /// Several dwords that follow one another, in memory and in the registers.
    LoadLanes,
    StoreLanes,
    Other,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Direction {
    Load,
    Store,
    /// From memory to LDS, at the address in M0 unless it is asynchronous.
    LoadToLds,
    StoreFromLds,
    Atomic {
        meaning: Meaning,
        second: Option<Vgpr>,
        result: Option<Vgpr>,
    },
}

/// A VGPR field, with the operand position that picks its bank or its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vgpr {
    pub number: u16,
    pub position: Position,
}

impl Vgpr {
    pub fn plus(self, count: u8) -> Vgpr {
        Vgpr {
            number: self.number + u16::from(count),
            ..self
        }
    }
}

/// In the order of the bank bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    Destination,
    Source0,
    Source1,
    Source2,
}

impl Position {
    /// The bit of M0 that adds the index to this operand.
    #[inline(always)]
    pub fn index_bit(self) -> u32 {
        12 + (self as u32 + 3) % 4
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Addressing {
    GlobalByLane {
        base: Slot,
    },
    /// Without a base, the VGPR starts a pair.
    Global {
        base: Option<Slot>,
        vgpr: Vgpr,
    },
    Scratch {
        offset: Source,
        vgpr: Option<Vgpr>,
    },
    Buffer {
        descriptor: Slot,
        offset: Source,
        index: Option<Vgpr>,
        vgpr: Option<Vgpr>,
    },
    LdsByLane,
    Lds {
        vgpr: Vgpr,
    },
}

impl Addressing {
    #[inline(always)]
    pub fn is_lds(self) -> bool {
        matches!(self, Self::LdsByLane | Self::Lds { .. })
    }

    pub fn is_buffer(self) -> bool {
        matches!(self, Self::Buffer { .. })
    }

    /// The register with the offset or the address, and that with the index or the high half.
    #[inline(always)]
    pub fn vgprs(self) -> [Option<Vgpr>; 2] {
        match self {
            Self::GlobalByLane { .. } | Self::LdsByLane => [None, None],
            Self::Global { base, vgpr } => [Some(vgpr), base.is_none().then(|| vgpr.plus(1))],
            Self::Scratch { vgpr, .. } => [vgpr, None],
            Self::Buffer { index, vgpr, .. } => [vgpr, index],
            Self::Lds { vgpr } => [Some(vgpr), None],
        }
    }
}
