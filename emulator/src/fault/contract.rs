//! What a handler can fail to give the shader, the debugger, the driver or the second level.

use super::item::{Concern, Item};
use crate::vocabulary::{BarrierCounts, BarrierId, Check, Origin, Place, Request, Slot, Word};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ContractFault {
    Breach(Duty),
    WrongWord {
        concern: Concern,
        place: Place,
        mismatch: Mismatch,
    },
    /// `found` is `None` if it is undefined.
    WrongPc {
        found: Option<u64>,
        expected: u64,
    },
    WrongAllocation {
        held: u32,
        owed: u32,
    },
    StaleVccz,
    LdsStoreInFlight {
        writer: usize,
    },
    RequestInvented(Request),
    RequestErased(Request),
    /// The debugger would read `content` from `place`.
    WrongRecord {
        concern: Concern,
        place: Place,
        content: Option<String>,
        mismatch: Mismatch,
    },
    FalseSignal {
        barrier: BarrierId,
        owed: u8,
    },
    /// `leaver` completes the barrier by ending before `reader` has read it.
    ExitRace {
        barrier: BarrierId,
        leaver: usize,
        reader: usize,
        is_after_bypass: bool,
    },
    WrongCount {
        barrier: BarrierId,
        resumer: usize,
        found: BarrierCounts,
        owed: BarrierCounts,
    },
    /// `is_misread` if the bit was already wrong when the save read it.
    WrongCompletion {
        barrier: BarrierId,
        is_owed: bool,
        is_misread: bool,
        is_in_bypass: bool,
    },
    NothingToReport(Departure),
    SaveIgnored(Departure),
    JumpToNowhere {
        target: u64,
    },
    WrongHandOver {
        input: HandOverInput,
        slot: Slot,
        mismatch: Mismatch,
    },
    CarriedStateLost {
        register: &'static str,
        carrier: Slot,
        mismatch: Mismatch,
    },
    SharedTtmp {
        slot: Slot,
        added: Word,
        first_levels: u32,
    },
    WrongParkedPc {
        low: Slot,
        high: Slot,
        found: u64,
        expected: u64,
        is_again: bool,
    },
    NoDoorbell {
        payload: Word,
    },
    InventedCause {
        payload: Word,
        cause: Option<StopCause>,
    },
    Unreported {
        cause: StopCause,
        has_interrupted: bool,
    },
}

/// A word that is not what it should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mismatch {
    pub found: Word,
    pub expected: u32,
    /// Set if `found` is the value of some other word.
    pub origin: Option<Origin>,
}

/// A rule that is either kept or broken, with nothing more to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    AwaitLoads,
    KeepFetchSetting,
    KeepPrivilege,
    NoBarrierWhileStepping,
    ReportBeforeSave,
    ReportBeforeEnd,
    NoInterrupt,
    AwaitInterrupt,
    CallSecondLevel,
    NoCallFromRestore,
    NoSaveWithoutVgprs,
    NoSaveUnasked,
    ReplyInExec,
    ClearSaveRequest,
    NoSaveFromRestore,
    AskBeforeSaved,
    NoEndWithWork,
    FinishSave,
    NoHaltAtEnd,
    IgnoreDebugTrap,
    HaltAfterReport,
    ReportHalt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Departure {
    Return,
    HandOver,
}

/// What the second level takes from a ttmp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HandOverInput {
    Pc,
    PcAndTrapId,
    DebugFlag,
    XnackState,
    Register(&'static str),
    Tma,
}

impl HandOverInput {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pc => "the PC",
            Self::PcAndTrapId => "the PC and trap id",
            Self::DebugFlag => "the debug flag",
            Self::XnackState => "the XNACK state",
            Self::Register(name) => name,
            Self::Tma => "its TMA",
        }
    }
}

/// Why a second level stops a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopCause {
    // An interrupt has a bit for each of these.
    Abort,
    Trap,
    Arithmetic,
    IllegalInstruction,
    MemoryViolation,
    ApertureViolation,
    // Any interrupt will do for these, since the debugger reads the flags.
    STrap,
    SingleStep,
    WatchPoint,
    WaveStart,
    WaveEnd,
}

impl Duty {
    fn item(self) -> Item {
        match self {
            Self::AwaitLoads => Item::rule(Check::LoadInFlight, "return"),
            Self::KeepFetchSetting => Item::rule(Check::Resume, "instruction translation"),
            Self::KeepPrivilege => Item::rule(Check::Dispatch, "privilege"),
            Self::NoBarrierWhileStepping => Item::rule(Check::Erratum, "single step"),
            Self::ReportBeforeSave => Item::rule(Check::Dispatch, "save first"),
            Self::ReportBeforeEnd => Item::rule(Check::Dispatch, "ended first"),
            Self::AwaitInterrupt => Item::rule(Check::LoadInFlight, "interrupt"),
            Self::NoInterrupt => Item::rule(Check::StrayInterrupt, "first level"),
            Self::CallSecondLevel => Item::rule(Check::Dispatch, "not handed over"),
            Self::NoCallFromRestore => Item::rule(Check::Dispatch, "restore"),
            Self::NoSaveWithoutVgprs => Item::rule(Check::Handshake, "released"),
            Self::NoSaveUnasked => Item::rule(Check::Handshake, "unasked"),
            Self::ReplyInExec => Item::rule(Check::Handshake, "destination"),
            Self::ClearSaveRequest => Item::rule(Check::Handshake, "flag"),
            Self::NoSaveFromRestore => Item::rule(Check::Handshake, "bypass"),
            Self::AskBeforeSaved => Item::rule(Check::Handshake, "no record"),
            Self::NoEndWithWork => Item::rule(Check::Handshake, "ended"),
            Self::FinishSave => Item::rule(Check::Handshake, "left"),
            Self::NoHaltAtEnd => Item::rule(Check::Erratum, "halted at the end"),
            Self::IgnoreDebugTrap => Item::rule(Check::Stop, "debug trap"),
            Self::HaltAfterReport => Item::rule(Check::Stop, "runs on"),
            Self::ReportHalt => Item::rule(Check::Stop, "silent"),
        }
    }
}

impl ContractFault {
    pub fn item(&self) -> Item {
        use StopCause::{STrap, SingleStep, WatchPoint, WaveEnd, WaveStart};
        let on_barrier = |check, barrier| Item::new(check, Concern::barrier(barrier));
        match *self {
            Self::Breach(duty) => duty.item(),
            Self::WrongWord { concern, .. } => Item::new(Check::Resume, concern),
            Self::WrongPc { .. } => Item::new(Check::Resume, Concern::Pc),
            Self::WrongAllocation { .. } => Item::rule(Check::Resume, "allocation"),
            Self::StaleVccz => Item::new(Check::Resume, Concern::Vccz),
            Self::LdsStoreInFlight { .. } => Item::new(Check::StoreInFlight, Concern::Lds),
            Self::RequestInvented(request) => Item::rule(Check::RequestInvented, request.name()),
            Self::RequestErased(request @ Request::Save) => {
                Item::rule(Check::SaveLost, request.name())
            }
            Self::RequestErased(request) => Item::rule(Check::HostTrapLost, request.name()),
            Self::WrongRecord { concern, .. } => Item::new(Check::Layout, concern),
            Self::FalseSignal { barrier, .. } => on_barrier(Check::FalseSignal, barrier),
            Self::ExitRace { barrier, .. } => on_barrier(Check::ExitRace, barrier),
            Self::WrongCount { barrier, .. } => on_barrier(Check::BarrierCount, barrier),
            Self::WrongCompletion {
                barrier,
                is_owed: false,
                ..
            } => on_barrier(Check::CompletionInvented, barrier),
            // An item of its own, or it would hide a fault of every save at the same read.
            Self::WrongCompletion {
                barrier,
                is_in_bypass: true,
                ..
            } => on_barrier(Check::CompletionLostInBypass, barrier),
            Self::WrongCompletion { barrier, .. } => on_barrier(Check::CompletionLost, barrier),
            Self::NothingToReport(_) => Item::rule(Check::Dispatch, "nothing to report"),
            Self::SaveIgnored(_) => Item::rule(Check::SaveIgnored, "save request"),
            Self::JumpToNowhere { .. } => Item::rule(Check::OutsideCode, "code"),
            Self::WrongHandOver { input, .. } => Item::rule(Check::HandOver, input.name()),
            Self::CarriedStateLost { register, .. } => {
                Item::new(Check::CarriedState, Concern::Register(register))
            }
            Self::SharedTtmp { .. } => Item::new(Check::SharedTtmp, Concern::Ttmp(None)),
            Self::WrongParkedPc { is_again: true, .. } => {
                Item::rule(Check::ParkedPc, "parked again")
            }
            Self::WrongParkedPc { .. } => Item::new(Check::ParkedPc, Concern::Pc),
            Self::NoDoorbell { .. } => Item::rule(Check::Interrupt, "doorbell"),
            Self::InventedCause { .. } => Item::rule(Check::Interrupt, "invented cause"),
            Self::Unreported {
                cause: STrap | SingleStep | WatchPoint | WaveStart | WaveEnd,
                ..
            } => Item::rule(Check::Interrupt, "trap"),
            Self::Unreported { .. } => Item::rule(Check::Interrupt, "error"),
        }
    }
}
