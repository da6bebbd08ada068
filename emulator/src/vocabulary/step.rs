//! One step of a run that somebody watches.

use super::flow::Flow;
use super::place::Place;
use super::site::Site;
use super::story::Milestone;

/// One handler instruction, one turn of a shader, or one event.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The wave that acted. `None` for an event.
    pub wave: Option<usize>,
    /// The handler instruction, if it was one.
    pub site: Option<Site>,
    /// What the instruction wrote.
    pub flows: Vec<Flow>,
    /// Why the instruction had no effect, if it had none.
    pub omission: Option<Omission>,
    /// What else came of it.
    pub milestones: Vec<Milestone>,
    /// That of all its flows, or every bit if it has milestones. It lets a search pass most steps by.
    pub(crate) footprint: u64,
}

impl Step {
    /// Its flows, unless it is sure that none reads or writes `place`.
    #[inline]
    pub(crate) fn flows_near(&self, place: Place) -> &[Flow] {
        match self.footprint & place.footprint() {
            0 => &[],
            _ => &self.flows,
        }
    }
}

/// Why an instruction that moves data moved none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Omission {
    /// MODE.VSKIP is set.
    Skipped,
    /// EXEC is 0.
    NoLanes,
    /// Vector stores fail after an XNACK error.
    DroppedAfterError,
    /// It stores outside its buffer, or outside the wave's memory.
    OutsideMemory,
    /// It writes a VGPR that the wave does not hold.
    OutsideAllocation,
}
