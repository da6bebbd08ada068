//! Instructions in the form that execution wants: operands resolved, meaning attached.

use super::meaning::Meaning;
pub(crate) use super::scalar_op::*;
pub(crate) use super::vector_op::*;
use crate::vocabulary::{Bits, Site, Slot};

/// What every run of it reads comes first, to share a cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Op {
    /// Bits of [`attention`].
    pub attention: u32,
    /// What running it adds to the coverage: [`Op::RAN`], and a bit for each
    /// [`Warning`](crate::vocabulary::Warning) that it earns whenever it runs.
    pub marks: u16,
    pub size_words: u32,
    pub repeats: Repeats,
    /// For how many wait states after it some later instruction may come too soon.
    pub window: u8,
    pub kind: Kind,
    /// Bits of [`crate::family::sort`].
    pub sorts: u32,
    /// The scalar registers that it may read and write, by the [`Slot::bit`] of their names. Those
    /// that an indexed move reaches through M0 are left out.
    pub reads: u128,
    pub writes: u128,
}

/// An instruction together with those after it that do the same to the next registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Repeats {
    pub count: u8,
    /// In bytes, from one access's offset to the next.
    pub offset_step: u16,
}

impl Repeats {
    pub const ONCE: Repeats = Repeats {
        count: 1,
        offset_step: 0,
    };
}

impl Op {
    pub const RAN: u16 = 1 << 13;
}

/// What can make an instruction need more than its own work. An instruction has the bits that
/// concern it and a running wave those that hold now, so one test finds the usual case.
pub(crate) mod attention {
    /// Every instruction has it. Somebody watches, or wait states are being counted.
    pub const EVERYTHING: u32 = 1 << 0;
    /// Every wave has it. The instruction is unusual in itself.
    pub const ALWAYS: u32 = 1 << 1;
    /// Vector instructions may be skipped for some inputs, banked, or left to software to order.
    pub const VECTORS: u32 = 1 << 2;
    /// There may be replay state, or a switch changes how memory works.
    pub const MEMORY: u32 = 1 << 3;
    /// Every wave has it. The instruction can concern other waves or the host.
    pub const SHARED: u32 = 1 << 4;
    /// Wait states matter after the instruction only if M0 moves its result to another VGPR.
    pub const INDEXED: u32 = 1 << 5;
    /// Some scalar register may be in flight.
    pub const IN_FLIGHT: u32 = 1 << 6;
    /// An access stays in a cache, and caches can be stale.
    pub const CACHED: u32 = 1 << 7;

    /// Every wave has it. The instruction names a register that lies elsewhere on this chip.
    pub const ALIASED: u32 = 1 << 8;
    /// Vector instructions are skipped.
    pub const SKIPPED: u32 = 1 << 9;
    /// The wave has signalled a trap barrier, so others can change its status register.
    pub const AT_TRAP_BARRIER: u32 = 1 << 10;

    /// A wave of so many SGPRs, 16 at least, lacks one that the instruction names.
    pub const fn beyond(sgprs: u32) -> u32 {
        1 << (10 + sgprs / 16)
    }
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
    /// With the wait states that it makes.
    Nop(u32),
    /// With the number of instructions in it.
    Clause(u8),
    DsNop,
    Wait(Wait),
    WaitAlu(u16),
    ScalarAccess(ScalarAccess),
    VectorMove(VectorMove),
    Swap(Swap),
    /// Two vector instructions in one, of which the first writes nothing that the second reads.
    Both {
        halves: Box<[Kind; 2]>,
        needs_wave32: bool,
    },
    Lanes(LaneOp),
    /// `lane` is `None` for the first active one.
    ReadLane {
        destination: Slot,
        source: Vgpr,
        lane: Option<Source>,
    },
    WriteLane {
        destination: Vgpr,
        source: Source,
        lane: Source,
    },
    ClearException,
    Access(Access),
    Cache(CacheControl),
    /// Sets the bit that skips vector instructions to bit `bit` of `source`.
    SetSkip {
        source: Source,
        bit: Source,
    },
    /// Sets those that are given: the mode bit, the index in M0 and the operands that it goes to.
    SetIndexing {
        is_on: Option<bool>,
        index: Option<Source>,
        operands: Option<u8>,
    },
    ReadClock(Destination),
    /// `s_getreg_b32` of so many bits of a register that exists and is not modelled.
    ReadUnknown {
        destination: Slot,
        width: u32,
    },
    System(System),
    /// `s_code_end`.
    Padding,
    /// The guide forbids it, for this reason.
    Forbidden(&'static str),
    Unmodelled,
    Branch(Branch),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    pub condition: Condition,
    pub target: Site,
    /// Only one of its two ways can still lead to `s_rfe`.
    pub decides_return: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Condition {
    Always,
    Scc(bool),
    /// Taken if the wave-sized mask there is zero, or if it is not.
    MaskIsZero(Slot, bool),
}

/// The values that the counters must fall to. [`Wait::ANY`] leaves a counter alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wait {
    pub loads: u32,
    pub stores: u32,
    pub lds: u32,
    pub scalar: u32,
    pub alu: bool,
    /// For all asynchronous moves between memory and LDS.
    pub asynchronous: bool,
}

impl Wait {
    pub const ANY: u32 = u32::MAX;
    pub const NOTHING: Wait = Wait {
        loads: Self::ANY,
        stores: Self::ANY,
        lds: Self::ANY,
        scalar: Self::ANY,
        alu: false,
        asynchronous: false,
    };
    pub const IDLE: Wait = Wait {
        loads: 0,
        stores: 0,
        lds: 0,
        scalar: 0,
        alu: true,
        asynchronous: true,
    };
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum CacheControl {
    Vector { counts_as_store: bool },
    WriteBackScalar,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarAccess {
    pub is_store: bool,
    /// An atomic counts as a store.
    pub atomic: Option<ScalarAtomic>,
    pub data: Slot,
    pub dwords: u8,
    pub part: Part,
    /// An address, or with `is_buffer` the first register of a descriptor.
    pub base: Slot,
    pub is_buffer: bool,
    pub register_offset: Source,
    pub offset_bytes: i32,
    pub is_near: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarAtomic {
    pub meaning: Meaning,
    /// What it compares with follows its data.
    pub has_second: bool,
    /// The old value replaces its data.
    pub returns: bool,
}

/// An instruction that reaches beyond the wave's own registers and memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum System {
    GetRegister {
        destination: Slot,
        field: Bits,
    },
    SetRegister {
        source: Source,
        field: Bits,
        form: SetForm,
    },
    SetBanks(u8),
    Allocate(Source),
    ReleaseVgprs,
    Signal {
        barrier: Source,
        tells_if_first: bool,
    },
    AwaitBarrier(Source),
    /// Signals the one barrier and waits for it.
    Meet,
    GetBarrier {
        destination: Slot,
        barrier: Source,
    },
    InitBarrier(Source),
    /// A message that returns a value.
    Ask {
        destination: Destination,
        message: Message,
    },
    /// A message whose reply, if it has one, lands in EXEC.
    Tell(Message),
    Sleep,
    /// Goes to `target`, counted from the next instruction if relative, and leaves a link.
    Jump {
        target: Source,
        is_relative: bool,
        link: Destination,
    },
    Return {
        target: Source,
        mode: Option<Source>,
    },
    End {
        saved: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SetForm {
    Plain,
    /// `s_setreg_imm32_b32`, which ignores the field for the bank bits.
    Immediate,
    /// `s_sethalt` and `s_setprio`, which the next instruction may not see yet.
    Delayed,
    /// A message, which sets bits that `s_setreg` cannot.
    Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    Interrupt,
    /// Doorbell, dispatch or shader engine: some number that identifies nothing here.
    Identifier,
    Clock,
    Tma,
    Tba,
    SaveWave,
    ClusterBarrier,
}
