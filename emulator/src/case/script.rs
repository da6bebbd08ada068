//! What happens to the waves in one preemption.

use serde::{Deserialize, Serialize};

use super::pin::Pin;
use super::text::{Address, Anchor, OneOrEach, is_default};
use crate::family::Encoding;
use crate::vocabulary::named_enum;

/// The shader runs, the waves are saved, and they are restored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Preemption {
    #[serde(skip_serializing_if = "is_default")]
    pub vgprs: Option<OneOrEach<u32>>,
    #[serde(skip_serializing_if = "is_default")]
    pub fields: Fields,
    #[serde(skip_serializing_if = "is_default")]
    pub pc: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub instruction: Option<Encoding>,
    /// Draws the opcode and operands of `instruction`, and the instruction after it.
    #[serde(skip_serializing_if = "is_default")]
    pub variant: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub sets_banks: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub barrier: Option<OneOrEach<BarrierState>>,
    /// By group.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_barrier: Option<OneOrEach<BarrierState>>,
    /// The signal that completes the cluster barrier is still on its way at the save.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_in_flight: bool,
    /// With traps off: the entry asks for a barrier, and comes before the save request.
    #[serde(skip_serializing_if = "is_default")]
    pub entry_barrier: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub early_entry: bool,
    /// A reply that is polled for comes before the first poll, if it can.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt_reply: bool,
    /// It comes only once the wave has nothing new to do.
    #[serde(skip_serializing_if = "is_default")]
    pub late_reply: bool,
    /// The waves are relaunched on other compute units.
    #[serde(skip_serializing_if = "is_default")]
    pub moves: bool,
    /// The signals on each named barrier, which all waves of the group are members of.
    #[serde(skip_serializing_if = "is_default")]
    pub named_signals: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub first_wave: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub save_area: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub restore_area: Option<Address>,
    /// The debugger gives the registers and LDS in the records new values.
    #[serde(skip_serializing_if = "is_default")]
    pub edit: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub edited_pc: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub pool_full: Vec<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub free_blocks: u32,
    /// Those of one wave come at one entry.
    #[serde(skip_serializing_if = "is_default")]
    pub traps: Vec<Trap>,
    #[serde(skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
    #[serde(skip_serializing_if = "is_default")]
    pub pins: Vec<Pin>,
}

/// What the shader leaves in the registers whose bits have meanings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fields {
    #[default]
    Mixed,
    Ones,
    Zeros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BarrierState {
    #[default]
    Idle,
    Signalled,
    /// The barrier has completed, and the wave has yet to wait for it.
    Completed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Trap {
    #[serde(default)]
    pub wave: u32,
    pub cause: Cause,
    #[serde(default)]
    pub save: SaveTiming,
}

named_enum! {
    /// What a wave does, or what happens to it, around a save request.
    pub enum Cause ("cause") {
        STrap = "s_trap",
        HostTrap = "host-trap",
        MemoryViolation = "memory-violation",
        IllegalInstruction = "illegal-instruction",
        WaveStart = "wave-start",
        WaveEnd = "wave-end",
        SingleStep = "single-step",
        /// Single-stepping is on, but the save request hid its flag.
        MissedStep = "missed-step",
        Arithmetic = "arithmetic",
        AddressWatch = "address-watch",
        PerfSnapshot = "perf-snapshot",
        Halted = "halted",
        HaltedHostTrap = "halted-host-trap",
        /// A halted wave traps on a fetch fault, long before the save.
        HaltedFault = "halted-fault",
        Released = "released",
        End = "end",
        /// A translation has failed for good, and the wave is halted.
        XnackError = "xnack-error",
        /// Any exceptions, flagged or enabled, in a wave that may be halted.
        Any = "any",
    }
}

impl Cause {
    pub fn ends_wave(self) -> bool {
        matches!(self, Self::Released | Self::End)
    }

    /// A store can still fault after the VGPRs are released, and the end is still to come.
    pub fn can_follow_release(self) -> bool {
        matches!(self, Self::MemoryViolation | Self::WaveEnd)
    }

    pub fn is_host_trap(self) -> bool {
        matches!(self, Self::HostTrap | Self::HaltedHostTrap)
    }

    pub fn halts(self) -> bool {
        matches!(
            self,
            Self::Halted | Self::HaltedHostTrap | Self::HaltedFault | Self::XnackError
        )
    }
}

/// When the save request arrives, as against the trap.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SaveTiming {
    #[default]
    With,
    /// Just after the handler has first read the flags.
    During,
    After,
}

/// Something that happens while a wave is in the handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Event {
    pub what: EventKind,
    #[serde(default)]
    pub wave: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<Anchor>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub during: Path,
}

impl Event {
    pub fn in_restore(what: EventKind, wave: u32, at: Anchor) -> Event {
        Event {
            what,
            wave,
            at: Some(at),
            during: Path::Restore,
        }
    }
}

/// The way by which a wave came into the handler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Path {
    #[default]
    Restore,
    /// A trap, and the save that it may lead to.
    Trap,
}

named_enum! {
    pub enum EventKind ("event") {
        /// A save request: during a restore for every wave, and during a trap for that wave.
        Save = "save",
        HostTrap = "host-trap",
        Release = "release",
    }
}

impl Preemption {
    pub fn traps_of(&self, wave: usize) -> impl Iterator<Item = Trap> + Clone {
        self.traps
            .iter()
            .filter(move |trap| trap.wave as usize == wave)
            .copied()
    }

    pub fn ends(&self, wave: usize) -> bool {
        self.traps_of(wave).any(|trap| trap.cause.ends_wave())
    }

    pub fn anchor_of(&self, event: &Event) -> Anchor {
        let is_refused = event.during == Path::Restore && self.pool_full.contains(&event.wave);
        event.at.unwrap_or(if is_refused {
            Anchor::Refusal(1)
        } else {
            Anchor::Instruction(1)
        })
    }

    pub fn describe(&self, event: &Event) -> String {
        let path = if event.during == Path::Trap {
            "'s trap"
        } else {
            ""
        };
        format!(
            "{} at {} of wave {}{path}",
            event.what,
            self.anchor_of(event),
            event.wave
        )
    }
}
