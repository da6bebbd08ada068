//! The history of a run that somebody watches.

pub(crate) mod blame;
pub(crate) mod flow;

pub use flow::Flow;

use crate::place::Place;
use crate::program::Site;
use crate::story::{Happening, Milestone};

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
    /// What else came of it.
    pub milestones: Vec<Milestone>,
}

impl Step {
    fn instruction(&self) -> Option<(usize, Site)> {
        self.wave.zip(self.site)
    }
}

/// The index of the step that wrote what `place` holds, and what from. `None` if the content
/// is no instruction's: the shader's, or nothing at all.
pub(crate) fn last_write(history: &[Step], place: Place) -> Option<(usize, Vec<Place>)> {
    for (index, step) in history.iter().enumerate().rev() {
        if let Some(sources) = step.flows.iter().find_map(|flow| flow.sources_of(place)) {
            return Some((index, sources));
        }
        let is_replaced = |milestone: &Milestone| match milestone.what {
            Happening::ShaderRan { .. } if matches!(place, Place::Lds { .. }) => true,
            Happening::Trapped { .. } | Happening::ShaderRan { .. } => {
                blame::dies(place, milestone.wave, Happening::Saved)
            }
            what => blame::dies(place, milestone.wave, what),
        };
        if step.milestones.iter().any(is_replaced) {
            return None;
        }
    }
    None
}
