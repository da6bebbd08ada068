//! The rules of the chip that an instruction can break.

use super::item::{Concern, Item};
use crate::vocabulary::{Check, Site, Slot, Unknown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HardwareFault {
    ScalarInFlight(Slot),
    VgprInFlight(u32),
    LdsInFlight,
    /// A scalar load from what a vector store may not have written yet.
    LoadAfterStore,
    ConcurrentScalarStores,
    ExpertMode {
        vgpr: u32,
    },
    WaitStates {
        rule: &'static str,
        found: u32,
        needed: u32,
    },
    UnsettledRegister(&'static str),
    NotIdle(&'static str),
    ReplayState(&'static str),
    PendingVectorException,
    /// A round of the poll for the save reply has no sleep that is long enough.
    BusyPoll,
    /// A descriptor for the record lacks the ATC or MTYPE bits that came with its address.
    MemoryType,
    MixedClause {
        intruder: Site,
    },
    FatalHalt(&'static str),
    Undefined(Decision),
    ReleasedVgpr(u32),
    VgprBeyondBlocks {
        vgpr: u32,
        most: u32,
    },
    /// In bytes of a lane.
    ScratchOverrun {
        start: u32,
        end: u32,
        reserve: u32,
    },
    ScratchDisabled,
    UnalignedScratch {
        bytes: u32,
    },
    StrayAccess {
        is_store: bool,
        to: Stray,
    },
    StaticAllocation,
    Padding,
    /// With the guide's rule, as the instruction tables give it.
    Forbidden(&'static str),
    LeftImage,
}

/// A word that a run took from what the model does not know, and that could have been any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct UnknownRead {
    pub source: Unknown,
    pub wave: usize,
    pub index: u32,
    pub site: Site,
    pub value: u32,
}

/// Where an access goes that the wave may not make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stray {
    BeyondM0 { address: u64, limit: u64 },
    BeyondLds { address: u64, size_bytes: u32 },
    NearRecord { offset: i64, size_bytes: u32 },
    Elsewhere { address: u64 },
}

/// What an undefined value must not decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Address,
    Allocation,
    Banks,
    BarrierCompletion,
    BarrierId,
    BarrierMembers,
    Branch,
    Jump,
    LaneNumber,
    Lanes,
    RegisterIndex,
    ScratchEnable,
    VectorSkip,
}

impl Decision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "an address",
            Self::Allocation => "an allocation",
            Self::Banks => "the VGPR banks",
            Self::BarrierCompletion => "whether a barrier is complete",
            Self::BarrierId => "a barrier id",
            Self::BarrierMembers => "a barrier's members",
            Self::Branch => "a branch",
            Self::Jump => "a jump",
            Self::LaneNumber => "a lane number",
            Self::Lanes => "which lanes are active",
            Self::RegisterIndex => "a register index",
            Self::ScratchEnable => "whether scratch is enabled",
            Self::VectorSkip => "whether vector instructions run",
        }
    }
}

impl HardwareFault {
    pub fn item(self) -> Item {
        match self {
            Self::ScalarInFlight(slot) => Item::new(Check::LoadInFlight, Concern::scalar(slot)),
            Self::VgprInFlight(_) => Item::new(Check::LoadInFlight, Concern::Vgpr),
            Self::LdsInFlight => Item::new(Check::LoadInFlight, Concern::Lds),
            Self::LoadAfterStore => Item::rule(Check::StoreInFlight, "memory"),
            Self::ConcurrentScalarStores => Item::rule(Check::Erratum, "scalar stores"),
            Self::ExpertMode { .. } => Item::new(Check::ExpertMode, Concern::Vgpr),
            Self::WaitStates { .. } => Item::rule(Check::TooSoon, "wait states"),
            Self::UnsettledRegister(name) | Self::NotIdle(name) => {
                Item::new(Check::TooSoon, Concern::Register(name))
            }
            Self::ReplayState(name) => Item::new(Check::ReplayState, Concern::Register(name)),
            Self::PendingVectorException => Item::rule(Check::Erratum, "vector exception"),
            Self::BusyPoll => Item::rule(Check::Priority, "sleep"),
            Self::MemoryType => Item::rule(Check::Handshake, "memory type"),
            Self::MixedClause { .. } => Item::rule(Check::Illegal, "clause"),
            Self::FatalHalt(name) => Item::new(Check::FatalHalt, Concern::Register(name)),
            Self::Undefined(decision) => Item::rule(Check::Undefined, decision.name()),
            Self::ReleasedVgpr(_) | Self::VgprBeyondBlocks { .. } => {
                Item::new(Check::OutsideVgprs, Concern::Vgpr)
            }
            Self::ScratchOverrun { .. } => Item::rule(Check::ScratchOverrun, "scratch"),
            Self::ScratchDisabled => Item::rule(Check::OutsideMemory, "scratch"),
            Self::UnalignedScratch { .. } => Item::rule(Check::Illegal, "alignment"),
            Self::StrayAccess {
                to: Stray::BeyondM0 { .. } | Stray::BeyondLds { .. },
                ..
            } => Item::new(Check::OutsideMemory, Concern::Lds),
            Self::StrayAccess { .. } => Item::rule(Check::OutsideMemory, "memory"),
            Self::StaticAllocation => Item::rule(Check::Illegal, "allocation"),
            Self::Padding => Item::rule(Check::Illegal, "code"),
            Self::Forbidden(_) => Item::rule(Check::Illegal, "operand"),
            Self::LeftImage => Item::rule(Check::OutsideCode, "code"),
        }
    }
}
