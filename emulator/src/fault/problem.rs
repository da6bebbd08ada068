//! One thing that is wrong, and where it showed.

use super::contract::ContractFault;
use super::damage::Damage;
use super::hardware::{HardwareFault, Stray};
use super::item::Item;
use super::progress::ProgressFault;
use crate::vocabulary::{Place, Site};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub problem: Problem,
    pub wave: usize,
    pub site: Site,
    /// Sets apart the stretches of wrong registers that show at one instruction.
    pub stretch: u8,
    pub related: Vec<Related>,
    /// Set if `site` is only where the fault showed, and a trace can find where it was made.
    pub subject: Option<Subject>,
    pub damage: Damage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Hardware(HardwareFault),
    Contract(ContractFault),
    Progress(ProgressFault),
}

/// Another instruction that has a part in a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Related {
    pub wave: usize,
    pub site: Site,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    UnawaitedLoad,
    UnawaitedStore,
    LastStore,
    InFlight,
    EarlierUse,
    EarlierWrite,
    StartOfWaitStates,
    MisreadCount,
    EarlyExit,
    LateRead,
    /// The branch that led from a restore into a save.
    Bypass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// What `owner` had in `from` when it last trapped should be in `to` now.
    Lost {
        owner: usize,
        from: Place,
        to: Place,
    },
    /// This word of a record was wrong at the relaunch after this preemption.
    Recorded { place: Place, preemption: usize },
}

impl Fault {
    pub fn new(problem: impl Into<Problem>, wave: usize, site: Site) -> Self {
        Fault {
            problem: problem.into(),
            wave,
            site,
            stretch: 0,
            related: Vec::new(),
            subject: None,
            damage: Damage::ONCE,
        }
    }

    pub fn noting(mut self, wave: usize, site: Site, role: Role) -> Self {
        self.related.push(Related { wave, site, role });
        self
    }

    pub fn about(self, subject: Subject) -> Self {
        Fault {
            subject: Some(subject),
            ..self
        }
    }

    pub fn with(self, damage: Damage) -> Self {
        Fault { damage, ..self }
    }

    pub fn item(&self) -> Item {
        match &self.problem {
            Problem::Hardware(fault) => fault.item(),
            Problem::Contract(fault) => fault.item(),
            Problem::Progress(fault) => fault.item(),
        }
    }

    /// An address that is far out has another cause than one that is just beyond its area.
    pub fn is_far_astray(&self) -> bool {
        matches!(
            self.problem,
            Problem::Hardware(HardwareFault::StrayAccess {
                to: Stray::Elsewhere { .. },
                ..
            })
        )
    }

    /// Whether it is the same fault, happening again.
    pub fn is_like(&self, other: &Fault) -> bool {
        self.site == other.site && self.stretch == other.stretch && self.item() == other.item()
    }
}

impl From<HardwareFault> for Problem {
    fn from(fault: HardwareFault) -> Problem {
        Problem::Hardware(fault)
    }
}

impl From<ContractFault> for Problem {
    fn from(fault: ContractFault) -> Problem {
        Problem::Contract(fault)
    }
}

impl From<ProgressFault> for Problem {
    fn from(fault: ProgressFault) -> Problem {
        Problem::Progress(fault)
    }
}
