//! The ways in which a run fails to start or to end.

use super::item::{Concern, Item};
use crate::vocabulary::{BarrierCounts, BarrierId, Check, Site};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ProgressFault {
    /// The driver puts the TMA over the handler's end.
    TooLarge {
        bytes: u64,
        limit: u64,
    },
    Endless {
        instructions: u32,
    },
    /// Every unfinished wave, the likeliest cause first.
    Stuck(Vec<Blocked>),
    TrapsForEver,
    PollsAtTopPriority,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Blocked {
    pub wave: usize,
    /// `None` in the shader.
    pub site: Option<Site>,
    pub obstacle: Obstacle,
    pub has_save_request: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Shader,
    Barrier(BarrierId, BarrierCounts),
    SaveMessage,
    Allocation,
    Loop,
}

impl ProgressFault {
    pub fn item(&self) -> Item {
        match self {
            Self::TooLarge { .. } => Item::rule(Check::OutsideCode, "size"),
            Self::Endless { .. } => Item::rule(Check::Endless, "loop"),
            Self::Stuck(waves) => match waves[0].obstacle {
                Obstacle::Shader => Item::rule(Check::Stuck, "shader"),
                Obstacle::Barrier(barrier, _) => Item::new(Check::Stuck, Concern::barrier(barrier)),
                Obstacle::SaveMessage => Item::rule(Check::Stuck, "save message"),
                Obstacle::Allocation => Item::rule(Check::Stuck, "allocation"),
                Obstacle::Loop => Item::rule(Check::Stuck, "loop"),
            },
            Self::TrapsForEver => Item::rule(Check::SaveIgnored, "save request"),
            Self::PollsAtTopPriority => Item::rule(Check::Priority, "save message"),
        }
    }
}
