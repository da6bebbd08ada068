//! Instructions in the form that execution wants: operands resolved, meaning attached.

use super::Site;
use crate::registers::{Hwreg, Slot, state};

#[derive(Clone, Debug)]
pub(crate) struct Op {
    pub kind: Kind,
    pub size_words: u32,
    /// The scalar registers that it names, none of which may be the target of a load in flight.
    pub touched: u128,
    /// The SGPR pairs that it reads and writes in an ALU, for the hazard check.
    pub pairs_read: u64,
    pub pairs_written: u64,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Kind {
    Scalar(ScalarOp),
    /// The result goes to EXEC, and `destination` gets EXEC as it was before or is after.
    SaveExec {
        op: ScalarOp,
        keeps_old: bool,
    },
    IndexedMove(IndexedMove),
    Branch(Branch),
    Nop,
    DsNop,
    Wait(Wait),
    WaitAlu(u16),
    ScalarLoad(ScalarLoad),
    VectorMove(VectorMove),
    Rows(RowOp),
    Lanes(LaneOp),
    /// `lane` is `None` for the first active one.
    ReadLane {
        destination: Slot,
        source: u8,
        lane: Option<Source>,
    },
    WriteLane {
        destination: u8,
        source: Source,
        lane: Source,
    },
    Access(Access),
    CacheControl {
        counts_as_store: bool,
    },
    System(System),
    /// `s_code_end`.
    Illegal,
    Unmodelled,
}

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

    pub fn register(low: Slot, wide: bool) -> Source {
        let high = if wide { low.plus(1) } else { Slot::ZERO };
        Source {
            low,
            high,
            constant: 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Destination {
    pub low: Slot,
    pub high: Slot,
}

impl Destination {
    pub const NONE: Destination = Destination {
        low: Slot::SINK,
        high: Slot::SINK,
    };

    pub fn register(low: Slot, wide: bool) -> Destination {
        Destination {
            low,
            high: if wide { low.plus(1) } else { Slot::SINK },
        }
    }
}

/// From two operands and SCC to a result and SCC.
pub(crate) type ScalarFunction = fn(u64, u64, bool) -> (u64, bool);

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarOp {
    pub function: ScalarFunction,
    pub a: Source,
    pub b: Source,
    pub destination: Destination,
    pub scc_in: Slot,
    pub scc_out: Slot,
    pub spread: Spread,
}

/// How undefined bits of the operands reach the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    /// Each result bit depends on at most one bit of each operand.
    Bitwise,
    /// Each result bit is a bit of `a`, and `b` says which.
    Steered,
    /// A bit affects its own place and those above.
    Upward,
    Everywhere,
}

/// What M0 adds to the register numbers of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Indexing {
    None,
    Source,
    Destination,
    Both,
    /// M0[9:0] to the source and M0[25:16] to the destination.
    Split,
}

impl Indexing {
    pub fn offsets(self, m0: u32) -> (u32, u32) {
        match self {
            Self::None => (0, 0),
            Self::Source => (m0, 0),
            Self::Destination => (0, m0),
            Self::Both => (m0, m0),
            Self::Split => (m0 & 0x3FF, m0 >> 16 & 0x3FF),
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    pub condition: Condition,
    pub target: Site,
    /// Only one of its two ways can still lead to `s_rfe`.
    pub decides_return: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    Scc(bool),
    /// Taken if the wave-sized mask there is zero, or if it is not.
    MaskIsZero(Slot, bool),
}

/// The values that the counters must fall to. [`Wait::ANY`] leaves a counter alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    pub loads: u32,
    pub stores: u32,
    pub lds: u32,
    pub scalar: u32,
    pub alu: bool,
}

impl Wait {
    pub const ANY: u32 = u32::MAX;
    pub const NOTHING: Wait = Wait {
        loads: Self::ANY,
        stores: Self::ANY,
        lds: Self::ANY,
        scalar: Self::ANY,
        alu: false,
    };
    pub const IDLE: Wait = Wait {
        loads: 0,
        stores: 0,
        lds: 0,
        scalar: 0,
        alu: true,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarLoad {
    pub destination: Slot,
    pub dwords: u8,
    pub part: Part,
    /// An address, or with `is_buffer` the first register of a descriptor.
    pub base: Slot,
    pub is_buffer: bool,
    pub register_offset: Source,
    pub offset_bytes: i32,
    pub is_near: bool,
}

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

impl Part {
    pub const DWORD: Part = Part {
        bytes: 4,
        signed: false,
        half: None,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum VectorSource {
    Vgpr(u8),
    Scalar(Source),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorMove {
    pub destination: u8,
    pub source: VectorSource,
    pub indexing: Indexing,
}

/// Half a wave64 register, or all of a wave32 one.
pub(crate) type Lanes = [u32; 32];
pub(crate) type RowFunction = fn(&Lanes, &Lanes, &Lanes) -> Lanes;

/// A 32-bit operation that treats all lanes alike, and so runs a row at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowOp {
    /// If set, the third source is this half of the mask of the lanes below each lane.
    pub lanes_below: Option<Half>,
    pub function: RowFunction,
    pub destination: u8,
    pub sources: [VectorSource; 3],
}

/// From three operands and the lane's bit of a mask to a result and a mask bit.
pub(crate) type LaneFunction = fn([u64; 3], bool) -> (u64, bool);

/// An operation with masks or 64-bit operands, which runs a lane at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneOp {
    pub function: LaneFunction,
    pub destination: u8,
    pub destination_dwords: u8,
    pub sources: [VectorSource; 3],
    pub wide_sources: [bool; 3],
    /// A pair, of which wave32 uses the low half.
    pub mask_in: Source,
    pub mask_out: Slot,
    /// The mask picks one of two sources, and the other may be undefined.
    pub selects: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub addressing: Addressing,
    pub is_store: bool,
    pub part: Part,
    pub dwords: u8,
    /// For each dword, its register and its offset in bytes.
    pub data: [(Vgpr, i32); 4],
    /// Its scope lets a cache of the CU or shader engine answer.
    pub is_near: bool,
    /// Flat instructions count on DScnt as well.
    pub is_flat: bool,
}

/// A VGPR field, with the operand position that picks its bank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vgpr {
    pub number: u16,
    pub bank: Bank,
}

/// In the order of MODE.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Bank {
    Destination,
    Source0,
    Source1,
    Source2,
}

impl Bank {
    pub const SOURCES: [Bank; 3] = [Bank::Source0, Bank::Source1, Bank::Source2];

    pub fn vgpr(self, number: u8) -> Vgpr {
        Vgpr {
            number: number.into(),
            bank: self,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Addressing {
    GlobalByLane {
        base: Slot,
    },
    /// Without a base, the VGPR starts a pair.
    Global {
        base: Option<Slot>,
        vgpr: u8,
    },
    Scratch {
        offset: Source,
        vgpr: Option<u8>,
    },
    Buffer {
        descriptor: Slot,
        offset: Source,
        vgpr: u8,
        has_index: bool,
        has_offset: bool,
    },
    LdsByLane,
    Lds {
        vgpr: u8,
    },
}

impl Addressing {
    pub fn is_lds(self) -> bool {
        matches!(self, Self::LdsByLane | Self::Lds { .. })
    }

    /// The first address VGPR, and how many there are.
    pub fn vgprs(self) -> (u8, u8) {
        match self {
            Self::GlobalByLane { .. } | Self::LdsByLane => (0, 0),
            Self::Global { base, vgpr } => (vgpr, if base.is_some() { 1 } else { 2 }),
            Self::Scratch { vgpr, .. } => (vgpr.unwrap_or(0), vgpr.is_some().into()),
            Self::Buffer {
                vgpr,
                has_index,
                has_offset,
                ..
            } => (vgpr, u8::from(has_index) + u8::from(has_offset)),
            Self::Lds { vgpr } => (vgpr, 1),
        }
    }
}

/// An instruction that reaches beyond the wave's own registers and memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum System {
    GetRegister {
        destination: Slot,
        field: RegisterField,
    },
    SetRegister {
        source: Source,
        field: RegisterField,
        form: SetForm,
    },
    SetBanks(u8),
    Allocate(Source),
    Signal {
        barrier: Source,
        tells_if_first: bool,
    },
    AwaitBarrier(Source),
    GetBarrier {
        destination: Slot,
        barrier: Source,
    },
    InitBarrier(Source),
    Ask {
        destination: Destination,
        message: Message,
    },
    Interrupt,
    Sleep,
    /// Goes to `target`, counted from the next instruction if relative, and leaves a link.
    Jump {
        target: Source,
        is_relative: bool,
        link: Destination,
    },
    Return(Source),
    End {
        saved: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterField {
    pub register: Hwreg,
    pub shift: u32,
    /// In the register's own bit positions.
    pub mask: u32,
}

impl RegisterField {
    pub fn has_scc(self) -> bool {
        self.register == Hwreg::State && self.mask & state::SCC != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SetForm {
    Plain,
    /// `s_setreg_imm32_b32`, which ignores the field for the bank bits.
    Immediate,
    /// `s_sethalt` and `s_setprio`, which the next instruction does not see yet.
    Delayed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    /// Doorbell, dispatch or shader engine: some number that identifies nothing here.
    Identifier,
    Tma,
    Tba,
    SaveWave,
    ClusterBarrier,
}
