//! The dependencies and errata that a family leaves to software.

/// Sorts of instruction, a bit for each. An instruction can be of several.
pub(crate) mod sort {
    pub const SCALAR_ALU: u32 = 1 << 0;
    pub const VECTOR_ALU: u32 = 1 << 1;
    pub const SCALAR_MEMORY: u32 = 1 << 2;
    pub const VECTOR_MEMORY: u32 = 1 << 3;
    pub const LDS: u32 = 1 << 4;
    pub const BRANCH: u32 = 1 << 5;
    pub const GET_REGISTER: u32 = 1 << 6;
    pub const SET_REGISTER: u32 = 1 << 7;
    pub const SET_FLAGS: u32 = 1 << 8;
    /// Writes the bit that skips vector instructions, as a register or with an instruction of its own.
    pub const SET_SKIP_BIT: u32 = 1 << 9;
    pub const SET_SKIP: u32 = 1 << 10;
    pub const GET_MODE: u32 = 1 << 11;
    pub const RETURN: u32 = 1 << 12;
    pub const MESSAGE: u32 = 1 << 13;
    pub const INDEXED_MOVE: u32 = 1 << 14;
    pub const READ_LANE: u32 = 1 << 15;
    pub const READ_ACCUMULATOR: u32 = 1 << 16;
    pub const WRITE_ACCUMULATOR: u32 = 1 << 17;
    pub const LOAD_TO_LDS: u32 = 1 << 18;
    pub const VECTOR: u32 = VECTOR_ALU | VECTOR_MEMORY | LDS;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hazards {
    pub wait_states: &'static [&'static [WaitStates]],
    /// Once a vector instruction has read an SGPR pair, a write to it needs a wait before a read.
    pub has_sgpr_hazard: bool,
    /// The sequences of memory instructions, scalar writes and branches that LLVM pads.
    pub has_memory_hazards: bool,
    /// `s_sethalt` and `s_setprio` do not show in the next instruction.
    pub has_delayed_state: bool,
    /// The wave must be idle to touch the XNACK registers.
    pub needs_idle_for_xnack: bool,
    /// A scalar store should be waited for before the next.
    pub needs_scalar_store_waits: bool,
    /// An enabled arithmetic exception stays pending until `v_clrexcp`.
    pub keeps_vector_exceptions: bool,
    /// `s_barrier` with single-stepping on raises a false exception.
    pub steps_at_barriers: bool,
    pub may_not_acknowledge_lds_stores: bool,
}

impl Hazards {
    pub(super) const NONE: Hazards = Hazards {
        wait_states: &[],
        has_sgpr_hazard: false,
        has_memory_hazards: false,
        has_delayed_state: false,
        needs_idle_for_xnack: false,
        needs_scalar_store_waits: false,
        keeps_vector_exceptions: false,
        steps_at_barriers: false,
        may_not_acknowledge_lds_stores: false,
    };
}

/// So many instructions must come between one of the `first` sorts and one of the `then` sorts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WaitStates {
    pub first: u32,
    pub then: u32,
    pub link: Link,
    pub count: u32,
    pub is_warning: bool,
}

pub(super) const fn between(first: u32, then: u32, link: Link, count: u32) -> WaitStates {
    WaitStates {
        first,
        then,
        link,
        count,
        is_warning: false,
    }
}

/// What the two must have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Nothing,
    HardwareRegister,
    /// The first writes M0.
    M0,
    /// The first writes a register that the second reads.
    Sgpr,
    LaneNumber,
    Vgpr,
}
