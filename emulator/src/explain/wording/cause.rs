//! The words for why an instruction is blamed, and for what a fault comes to.

use std::fmt;

use crate::explain::edit::{Action, Suggestion};
use crate::explain::route::Reason;
use crate::fault::{Concern, Fault, HardwareFault, Problem};
use crate::program::Program;
use crate::vocabulary::{Check, Kind, Omission, Place};

/// Can follow an instruction, after a colon.
impl fmt::Display for Omission {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Skipped => "skipped, because MODE.VSKIP is 1",
            Self::NoLanes => "without effect, because EXEC is 0",
            Self::DroppedAfterError => "dropped, because vector stores fail after an XNACK error",
            Self::OutsideMemory => {
                "dropped, because its address is outside its buffer or the wave's memory"
            }
            Self::OutsideAllocation => "dropped, because the wave does not hold that VGPR",
        })
    }
}

pub(in crate::explain) fn reason(reason: Reason, program: &Program) -> String {
    let name = |place| program.name_of(place);
    match reason {
        Reason::Omitted(omission) => format!("this is {omission}"),
        Reason::Overwrites(place) => {
            format!("this overwrites {}, which has no other copy", name(place))
        }
        Reason::CopiesNeighbour { neighbour, left } => {
            format!(
                "this copies {}, but nothing copies {}",
                name(neighbour),
                name(left)
            )
        }
        Reason::StoresNeighbour(place) => format!(
            "this stores the word next to that of {}, which nothing stores",
            name(place)
        ),
        Reason::Cached(place) => {
            format!("this stores {place}, but a cache can hide that from the restore")
        }
        Reason::Misloads { from, home } => {
            format!("this loads {from}, and nothing loads the word from {home}")
        }
        Reason::CopiesLast(place) => format!(
            "this copies {}, but the copying stops too soon",
            name(place)
        ),
        Reason::JumpsOver(place) => {
            format!("this jumps over the code that would copy {}", name(place))
        }
        Reason::Misplaces { to, home } => {
            format!("this stores the word at {to}, but it belongs at {home}")
        }
        Reason::Changes(place) => format!(
            "the value is right before this, and wrong in {} after it",
            name(place)
        ),
        Reason::HighWord(place) => format!(
            "the address is out by a multiple of 4 GiB; this makes the last change to its high word, {}",
            name(place)
        ),
        Reason::Unwritten(place @ (Place::Record { .. } | Place::Scratch { .. })) => {
            format!("this reads {place}, which the save never wrote")
        }
        Reason::Unwritten(place) => {
            format!("this reads {}, which nothing has written yet", name(place))
        }
        Reason::LastCopied(place) => format!(
            "this copies the word to {}, and nothing takes it from there",
            name(place)
        ),
        Reason::LastWritten(place) => format!("this is the last write to {}", name(place)),
    }
}

/// For the instruction at which an edit ends the fault, in all sample cases if `is_complete`.
pub(in crate::explain) fn lead(edit: &Suggestion, is_complete: bool) -> String {
    let mnemonic = edit
        .code
        .first()
        .and_then(|line| line.0.split_whitespace().next());
    let side = if edit.action == Action::InsertAfter {
        "after"
    } else {
        "before"
    };
    let scope = if is_complete {
        "the finding goes away"
    } else {
        "the smallest case passes"
    };
    match (edit.action, mnemonic) {
        (_, None) => format!("{scope} without this"),
        (Action::Replace(_), _) => format!("{scope} if this is changed"),
        (_, Some(name)) if is_complete => {
            format!("an instruction such as {name} is missing {side} this")
        }
        (_, Some(name)) => format!("{scope} with an extra {name} {side} this"),
    }
}

/// With no wave and no values.
pub(in crate::explain) fn summary(fault: &Fault, program: &Program) -> String {
    let item = fault.item();
    let state = match item.concern {
        Concern::Ttmp(Some(slot)) | Concern::TrapAddress(slot) => {
            let name = program.family.scalar_name(slot);
            name.strip_suffix("_lo")
                .map_or(name.clone(), str::to_ascii_uppercase)
        }
        Concern::Sgpr | Concern::Vgpr | Concern::SharedVgpr | Concern::AccVgpr => {
            format!("{}s", item.concern.name())
        }
        other => other.name().to_owned(),
    };
    match (item.check, item.concern) {
        (Check::Resume, Concern::Rule(_)) => without_wave(fault, program),
        (Check::Resume | Check::CarriedState, _) => {
            format!("a wave resumes with the wrong {state}")
        }
        (Check::Layout, _) => format!("the save area has the wrong {state}"),
        (Check::Endless, _) => "a loop never ends".to_owned(),
        (Check::Stuck, Concern::Barrier(_)) => format!("a wave waits for ever at the {state}"),
        (Check::Stuck, _) => "the waves wait for ever".to_owned(),
        (Check::OutsideMemory, _) if is_stray_store(fault) => {
            "the handler writes outside the wave's memory".to_owned()
        }
        (Check::OutsideMemory, _) => "the handler reads outside the wave's memory".to_owned(),
        (Check::ScratchOverrun, _) => "the handler writes beyond its scratch reserve".to_owned(),
        (Check::HandOver, _) => format!("the second level gets a wrong value for {state}"),
        (Check::ParkedPc, _) => "a parked wave has the wrong PC for the debugger".to_owned(),
        (Check::Interrupt, _) => "the second level does not tell the host what happened".to_owned(),
        (Check::ExitRace, _) => {
            format!("a wave's exit completes the {state} before another has saved it")
        }
        (Check::FalseSignal | Check::BarrierCount, _) => {
            format!("the {state} comes back with the wrong count")
        }
        _ => without_wave(fault, program),
    }
}

/// For the messages that have no values, and start with their wave.
fn without_wave(fault: &Fault, program: &Program) -> String {
    super::fault::told_of(fault, "a wave", program)
}

fn is_stray_store(fault: &Fault) -> bool {
    matches!(
        fault.problem,
        Problem::Hardware(HardwareFault::StrayAccess { is_store: true, .. })
    )
}

/// What the symptoms of one cause do to the user.
pub(in crate::explain) fn harm<'a>(faults: impl Iterator<Item = &'a Fault>) -> String {
    const DEBUGGER: &str = "a debugger is misled";
    let mut harms = Vec::new();
    for fault in faults {
        let item = fault.item();
        let harm = match item.check.kind() {
            _ if matches!(item.concern, Concern::TrapAddress(_)) => {
                "a later trap follows a wrong pointer"
            }
            _ if item.check == Check::HostTrapLost => "a profiler or debugger loses a host trap",
            _ if item.check == Check::ParkedPc => DEBUGGER,
            Kind::StateLost if item.concern == Concern::Pc => {
                "the shader goes on at the wrong instruction"
            }
            Kind::StateLost => "the shader computes wrong results",
            Kind::Barrier => "the shader's waves pass a barrier too early, or wait at it for ever",
            Kind::Hang => "the GPU hangs",
            Kind::ScratchOverrun => "the shader's stack is overwritten",
            Kind::OutOfBounds if is_stray_store(fault) => {
                "other memory is overwritten, or the queue faults"
            }
            Kind::OutOfBounds => "the queue can fault, or the wave gets wrong data",
            Kind::MissingWait => "the shader computes wrong results when the timing is unlucky",
            Kind::UndefinedUse => "the handler's behaviour is unpredictable",
            Kind::Layout => DEBUGGER,
            Kind::Protocol => {
                "a save or a trap goes wrong, which can hang the queue or lose the trap"
            }
        };
        if !harms.contains(&harm) {
            harms.push(harm);
        }
    }
    match harms[..] {
        [DEBUGGER] => format!("only {DEBUGGER}"),
        _ => harms.join("; "),
    }
}
