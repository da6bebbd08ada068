//! A case: a group of waves, their state, and what happens to them.
//!
//! These types are the stored format. Users keep cases, so a field keeps its name and meaning,
//! and a new one needs a default that leaves old cases as they were.

mod summary;
mod text;
mod validate;

use serde::{Deserialize, Serialize};

pub(crate) use text::{Address, Anchor, MAX_ANCHOR_INSTRUCTIONS, Schedule};
pub use validate::CaseError;

use crate::names::named_enum;
use crate::scenario::Scenario;
use crate::shader::Encoding;

pub(crate) const MAX_WAVES: usize = 64;
pub(crate) const MAX_GROUPS: usize = 8;
pub(crate) const MAX_PREEMPTIONS: usize = 16;
pub(crate) const MAX_EVENTS: usize = 16;

/// Everything that decides a run, apart from the handler and the [`Model`](crate::Model).
///
/// A case is read and written through serde. Every field has a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scenario: Option<Scenario>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) seed: u32,
    /// In each group.
    pub(crate) waves: u32,
    #[serde(skip_serializing_if = "is_one")]
    pub(crate) groups: u32,
    pub(crate) wave_size: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) dynamic: Option<bool>,
    pub(crate) vgprs: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lds_bytes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) named_barriers: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) second_level: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scratch: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tma: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) schedule: Schedule,
    #[serde(rename = "preemption")]
    pub(crate) preemptions: Vec<Preemption>,
}

/// One wave32 with 32 VGPRs, saved and restored once.
impl Default for Case {
    fn default() -> Case {
        Case {
            scenario: None,
            seed: 0,
            waves: 1,
            groups: 1,
            wave_size: 32,
            dynamic: None,
            vgprs: 32,
            lds_bytes: 0,
            named_barriers: 0,
            second_level: false,
            scratch: None,
            tma: None,
            schedule: Schedule::default(),
            preemptions: vec![Preemption::default()],
        }
    }
}

/// The shader runs, the waves are saved, and they are restored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    #[serde(skip_serializing_if = "is_default")]
    pub sets_banks: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub barrier: Option<OneOrEach<BarrierState>>,
    /// By group.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_barrier: Option<OneOrEach<BarrierState>>,
    #[serde(skip_serializing_if = "is_default")]
    pub first_wave: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub save_area: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub restore_area: Option<Address>,
    #[serde(skip_serializing_if = "is_default")]
    pub pool_full: Vec<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub free_blocks: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub traps: Vec<Trap>,
    #[serde(skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub(crate) enum OneOrEach<T> {
    One(T),
    Each(Vec<T>),
}

impl<T: Copy> OneOrEach<T> {
    pub fn get(&self, index: usize) -> T {
        match self {
            Self::One(value) => *value,
            Self::Each(values) => values[index],
        }
    }
}

/// What the shader leaves in the registers whose bits have meanings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fields {
    #[default]
    Mixed,
    Ones,
    Zeros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BarrierState {
    #[default]
    Idle,
    Signalled,
    /// The barrier has completed, and the wave has yet to wait for it.
    Completed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    }
}

impl Cause {
    pub fn ends_wave(self) -> bool {
        matches!(self, Self::Released | Self::End)
    }

    pub fn is_host_trap(self) -> bool {
        matches!(self, Self::HostTrap | Self::HaltedHostTrap)
    }
}

/// When the save request arrives, as against the trap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SaveTiming {
    #[default]
    With,
    /// Just after the handler has first read the flags.
    During,
    After,
}

/// Something that happens during a restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Event {
    pub what: EventKind,
    #[serde(default)]
    pub wave: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<Anchor>,
}

named_enum! {
    pub enum EventKind ("event") {
        /// A save request for every wave.
        Save = "save",
        HostTrap = "host-trap",
        Release = "release",
    }
}

impl Case {
    /// The scenario that the case was drawn for, if it says.
    pub fn scenario(&self) -> Option<Scenario> {
        self.scenario
    }

    /// The waves of all groups together.
    pub fn wave_count(&self) -> usize {
        self.waves as usize * self.groups as usize
    }

    /// The lanes of a wave.
    pub fn wave_size(&self) -> u32 {
        self.wave_size
    }

    /// The LDS of each group.
    pub fn lds_bytes(&self) -> u32 {
        self.lds_bytes
    }

    /// Whether the waves have dynamic VGPRs.
    pub fn is_dynamic(&self) -> bool {
        self.dynamic.unwrap_or_else(|| {
            self.scenario.is_some_and(Scenario::needs_dynamic_vgprs)
                || (self.preemptions.iter()).any(|preemption| {
                    !preemption.pool_full.is_empty() || preemption.vgprs.is_some()
                })
        })
    }

    pub(crate) fn vgprs_of(&self, preemption: usize, wave: usize) -> u32 {
        let own = self
            .preemptions
            .get(preemption)
            .and_then(|it| it.vgprs.as_ref());
        own.map_or(self.vgprs, |vgprs| vgprs.get(wave))
    }

    pub(crate) fn most_vgprs_of(&self, wave: usize) -> u32 {
        (0..self.preemptions.len())
            .map(|at| self.vgprs_of(at, wave))
            .max()
            .unwrap_or(self.vgprs)
    }

    pub(crate) fn tma(&self) -> u64 {
        self.tma.map_or(0x7F00_0000_1800, |address| address.0)
    }

    /// Zero if the waves have no scratch.
    pub(crate) fn scratch_of(&self, wave: usize) -> u64 {
        match self.scratch.map_or(0x7E01_2345_6700, |address| address.0) {
            0 => 0,
            first => first + wave as u64 * validate::SCRATCH_STRIDE_BYTES,
        }
    }

    pub(crate) fn pc(&self, preemption: usize) -> u64 {
        let own = self.preemptions.get(preemption).and_then(|it| it.pc);
        own.map_or(0x7D43_8765_4320 + 0x104 * preemption as u64, |address| {
            address.0
        })
    }

    /// Where the records are written. A save event can add a preemption that the case lacks.
    pub(crate) fn save_area(&self, preemption: usize) -> u64 {
        let own = self.preemptions.get(preemption).and_then(|it| it.save_area);
        own.map_or(0x7C10_0000_0000 + ((preemption as u64) << 32), |address| {
            address.0
        })
    }

    pub(crate) fn restore_area(&self, preemption: usize) -> u64 {
        let own = self
            .preemptions
            .get(preemption)
            .and_then(|it| it.restore_area);
        own.map_or(0x7B20_0000_0000 + ((preemption as u64) << 32), |address| {
            address.0
        })
    }

    /// Orders cases by how much there is to read.
    pub(crate) fn size(&self) -> (usize, usize, u32) {
        let vgprs: u32 = (0..self.wave_count())
            .map(|wave| self.most_vgprs_of(wave))
            .sum();
        (
            self.wave_count(),
            self.preemptions.len(),
            self.lds_bytes + vgprs * self.wave_size,
        )
    }
}

impl Preemption {
    pub fn trap_of(&self, wave: usize) -> Option<Trap> {
        self.traps
            .iter()
            .find(|trap| trap.wave as usize == wave)
            .copied()
    }

    pub fn ends(&self, wave: usize) -> bool {
        self.trap_of(wave)
            .is_some_and(|trap| trap.cause.ends_wave())
    }

    pub fn anchor_of(&self, event: &Event) -> Anchor {
        let is_refused = self.pool_full.contains(&event.wave);
        event.at.unwrap_or(if is_refused {
            Anchor::Refusal(1)
        } else {
            Anchor::Instruction(1)
        })
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_one(count: &u32) -> bool {
    *count == 1
}
